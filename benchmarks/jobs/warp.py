from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.jobs import Argument, Array, Input, Job, Output, Work, from_fixed, photograph

STRIP = 16  # rows at a time, so that NumPy's temporaries stay in the cache


def lens_map(width: int, height: int) -> tuple[Array, Array]:
    """Brown's radial model. The middle is magnified, and the corners lie outside the image."""
    centre_x, centre_y = (width - 1) / 2, (height - 1) / 2
    dx, dy = np.meshgrid(np.arange(width) - centre_x, np.arange(height) - centre_y)
    stretch = 0.9 + 0.15 * (dx * dx + dy * dy) / (width * width + height * height) * 4
    return (centre_x + dx * stretch).astype(np.float32), (centre_y + dy * stretch).astype(np.float32)


def with_maps(width: int, height: int, *maps: Array) -> list[Argument]:
    return [photograph(width, height), *map(Input, maps), Output(np.uint8, (3, width, height), interleaved=True)]


def float_arguments(width: int, height: int) -> list[Argument]:
    return with_maps(width, height, *lens_map(width, height))


def fixed_arguments(width: int, height: int) -> list[Argument]:
    u, v = (np.rint(32 * along).astype(np.int32) for along in lens_map(width, height))
    whole, parts = np.dstack([u >> 5, v >> 5]), (v & 31) << 5 | u & 31
    return with_maps(width, height, whole.astype(np.int16), parts.astype(np.uint16))


def tent(distance: Array) -> Array:
    return 1 - abs(distance)


def catmull_rom(distance: Array) -> Array:
    d = abs(distance)
    weights: Array = np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2)
    return weights


def warped(radius: int, weight: Callable[[Array], Array], src: Array, u: Array, v: Array) -> Array:
    def taps(at: Array, extent: int) -> list[tuple[Array, Array]]:
        points = [np.floor(at) + i for i in range(1 - radius, radius + 1)]
        return [(point.astype(np.intp).clip(0, extent - 1), weight(at - point)) for point in points]

    height, width, channels = src.shape
    planes = np.ascontiguousarray(src.reshape(-1, channels).T)
    result: Array = np.zeros((channels, *u.shape), np.float32)
    for strip in (slice(top, top + STRIP) for top in range(0, len(u), STRIP)):
        columns = taps(u[strip], width)
        for row, row_weight in taps(v[strip], height):
            for column, column_weight in columns:
                result[:, strip] += row_weight * column_weight * planes.take(row * width + column, axis=1)
    return result.clip(0, 255).transpose(1, 2, 0)


def warped_in_integers(src: Array, whole: Array, parts: Array) -> Array:
    rounded: Array = np.floor(warped(1, tent, src, *from_fixed(whole, parts)) + 0.5)  # no step rounds in f32
    return rounded


warp = partial(
    Job,
    sizes=[(3840, 2160)],
    peers=("remap",),
    gpu_peers=("grid_sample",),
    work=Work(lambda width, height: width * height, "Gpixel/s"),
)

# OpenCV may round coordinates to 1/32, and both peers' cubics have a slope of -0.75 where Catmull-Rom's is -0.5.
JOBS = {
    "warp_linear": warp(
        float_arguments,
        operations=4 + 3 * 11,  # the weights, then each channel
        reference=partial(warped, 1, tent),
        tolerance=0.501,
        leeway={"OpenCV": 9, "PyTorch": 1, "hlsc-textured": 2.5},
    ),
    "warp_cubic": warp(
        float_arguments,
        operations=28 + 3 * 37,
        reference=partial(warped, 2, catmull_rom),
        tolerance=0.501,
        leeway={"OpenCV": 36, "PyTorch": 36},
        cubic=True,
    ),
    "warp_fixed": warp(
        fixed_arguments, operations=4 + 3 * 11, reference=warped_in_integers, leeway={"OpenCV": 1, "PyTorch": 1}
    ),
}
