import numpy as np

from benchmarks.jobs import Argument, Array, Job, Output, Work, photograph


def arguments(width: int, height: int) -> list[Argument]:
    third = width // 3, height // 3
    return [photograph(width, height), *map(np.int32, third), Output(np.uint8, (3, *third), interleaved=True)]


def resized_rows(image: Array, size: int) -> Array:
    scale = len(image) / size
    rows = []
    for centre in (np.arange(size) + 0.5) * scale - 0.5:
        distances = (np.arange(len(image)) - centre) / max(scale, 1)
        near = abs(distances) < 3
        weights = np.sinc(distances[near]) * np.sinc(distances[near] / 3)
        rows.append(np.einsum("k,k...", weights / weights.sum(), image[near]))
    return np.array(rows)


def resized(src: Array, width: int, height: int) -> Array:
    return resized_rows(resized_rows(src, height).swapaxes(0, 1).copy(), width).swapaxes(0, 1).clip(0, 255)


JOBS = {
    "resize_lanczos": Job(
        arguments,
        sizes=[(3840, 2160)],
        operations=3 * 2 * (18 // 3 + 18 // 9),  # 18 taps, for a third of the points and then for a ninth
        gpu_sizes=[(7680, 4320)],
        tolerance=0.501,
        leeway={"Pillow": 12, "PyTorch": 32},  # Pillow clips to u8 between its passes, and PyTorch has a cubic
        peers=("halide", "pillow"),
        gpu_peers=("interpolate",),
        reference=resized,
        work=Work(lambda width, height: width * height, "Gpixel/s"),  # of the input
    )
}
