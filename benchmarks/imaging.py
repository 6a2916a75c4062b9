"""The library peers of warp and resize: OpenCV and Pillow on the CPU, and PyTorch on a GPU."""

import itertools
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from benchmarks.jobs import Array, from_fixed
from benchmarks.native import Buffer, Call, Detached, PeerMissingError, Value, import_peer


def arrays(arguments: list[Value]) -> list[Array]:
    return [value.array for value in arguments if isinstance(value, Buffer)]


def float_maps(first: Array, second: Array) -> tuple[Array, Array]:
    return (first, second) if first.dtype == np.float32 else from_fixed(first, second)


class Remap:
    side = "OpenCV"

    def __init__(self, cubic: bool, threads: int) -> None:
        self.cv2 = import_peer("cv2")
        self.cv2.setNumThreads(threads)
        self.filter = self.cv2.INTER_CUBIC if cubic else self.cv2.INTER_LINEAR
        self.description = f"remap of OpenCV {self.cv2.__version__}, on {self.cv2.getNumThreads()} threads"

    def bind(self, arguments: list[Value]) -> Call:
        """Takes the form of the maps that is fastest here."""
        src, first, second, dst = arrays(arguments)
        u, v = float_maps(first, second)
        forms = {
            "two float maps": (u, v),
            "a map of float pairs": (np.dstack([u, v]), None),
            "fixed-point maps": self.cv2.convertMaps(u, v, self.cv2.CV_16SC2) if u is first else (first, second),
        }
        remap = partial(self.cv2.remap, src, interpolation=self.filter, dst=dst, borderMode=self.cv2.BORDER_REPLICATE)
        calls = {form: partial(remap, *maps) for form, maps in forms.items()}
        _, fastest = min((timeit.timeit(call, number=1), form) for _ in range(5) for form, call in calls.items())
        print(f"OpenCV is fastest with {fastest}")
        return calls[fastest]


class Pillow:
    """It has no threads, but lets go of the GIL. So each of ours resizes a strip, from the rows that it needs."""

    side = "Pillow"

    def __init__(self, threads: int) -> None:
        self.pillow, self.threads = import_peer("PIL.Image"), threads
        self.pillow.core.set_blocks_max(4 * threads)  # keeps freed memory, as hlsc's runtime does
        self.description = f"Pillow {self.pillow.__version__}, in a strip for each of {threads} threads"

    def bind(self, arguments: list[Value]) -> Call:
        src, dst = arrays(arguments)
        image, (height, width, _) = self.pillow.fromarray(src), dst.shape
        edges = sorted({height * i // self.threads for i in range(self.threads + 1)})
        own, *others = itertools.pairwise(edges)
        pool = ThreadPoolExecutor(self.threads)
        strips: list[Any] = []

        def strip(top: int, bottom: int) -> Any:
            box = (0, top * image.height / height, image.width, bottom * image.height / height)
            return image.resize((width, bottom - top), self.pillow.Resampling.LANCZOS, box)

        def resize() -> None:
            running = [pool.submit(strip, *rows) for rows in others]
            strips[:] = [strip(*own), *(part.result() for part in running)]

        return Detached(resize, lambda: np.vstack([np.asarray(part) for part in strips]))


class Torch:
    """Works in the primary context, on the default stream. It filters only floats, so its images are planes of f32."""

    side = "PyTorch"

    def __init__(self, function: str) -> None:
        self.torch = import_peer("torch")
        if not self.torch.cuda.is_available():
            raise PeerMissingError("PyTorch finds no GPU")
        self.function = getattr(self.torch.nn.functional, function)
        self.description = f"{function} of PyTorch {self.torch.__version__}"

    def upload(self, values: Array) -> Any:
        return self.torch.from_numpy(np.ascontiguousarray(values[None], np.float32)).cuda()

    def bind_image(self, src: Array, function: Callable[[Any], Any]) -> Call:
        image = self.upload(np.moveaxis(src, -1, 0))
        latest: list[Any] = []

        def call() -> None:
            latest[:] = [function(image)]

        def fetch() -> Array:
            planes: Array = latest[0][0].cpu().numpy()
            return np.moveaxis(planes, 0, -1).round().clip(0, 255).astype(np.uint8)

        return Detached(call, fetch)


class GridSample(Torch):
    def __init__(self, cubic: bool) -> None:
        super().__init__("grid_sample")
        self.mode = "bicubic" if cubic else "bilinear"

    def bind(self, arguments: list[Value]) -> Call:
        src, first, second, _ = arrays(arguments)
        height, width, _ = src.shape
        grid = self.upload((2.0 * np.dstack(float_maps(first, second)).astype(np.float64) + 1) / [width, height] - 1)
        warp = partial(self.function, grid=grid, mode=self.mode, padding_mode="border", align_corners=False)
        return self.bind_image(src, warp)


class Interpolate(Torch):
    """Its antialiased cubic, which has two thirds of the taps of Lanczos."""

    def __init__(self) -> None:
        super().__init__("interpolate")

    def bind(self, arguments: list[Value]) -> Call:
        src, dst = arrays(arguments)
        return self.bind_image(src, partial(self.function, size=dst.shape[:2], mode="bicubic", antialias=True))
