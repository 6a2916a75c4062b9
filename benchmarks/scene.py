"""A photograph at any size, for the jobs whose speed depends on their data."""

import struct
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

PHOTOGRAPH = Path(__file__).resolve().parent.parent / "examples/images/coffee.png"
GRAIN = 0.01  # the deviation of the noise, which stands in for the detail that enlarging cannot add


@cache
def read_png(path: Path) -> NDArray[Any]:
    """Rows of 8-bit RGB. The GPU bundle has NumPy, but no image library."""
    data, at, chunks = path.read_bytes(), 8, dict[bytes, bytes]()
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + length]
        at += length + 12
    width, height, *form = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    if form != [8, 2, 0, 0, 0]:
        raise OSError(f"{path} is not a PNG of 8-bit RGB without interlacing")
    lines = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1)
    filters, residues = lines[:, :1], lines[:, 1:].reshape(height, width, 3)
    image = np.zeros((height + 1, width + 1, 3), np.int32)
    for diagonal in range(width + height - 1):  # its pixels are predicted only from earlier diagonals
        y = np.arange(max(0, diagonal - width + 1), min(height, diagonal + 1))
        x = diagonal - y
        left, above, corner = near = np.array([image[y + 1, x], image[y, x + 1], image[y, x]])
        paeth = np.choose(abs(left + above - corner - near).argmin(axis=0), near)
        predicted = np.choose(filters[y], [0, left, above, (left + above) // 2, paeth])
        image[y + 1, x + 1] = (residues[y, x] + predicted) % 256
    return image[1:, 1:]


def stretch(image: NDArray[Any], axis: int, extent: int) -> NDArray[Any]:
    positions = np.linspace(0, image.shape[axis] - 1, extent, dtype=np.float32)
    below = np.minimum(positions.astype(np.intp), image.shape[axis] - 2)
    weights = (positions - below).astype(np.float32).reshape(-1, *[1] * (image.ndim - 1 - axis))
    stretched: NDArray[Any] = (1 - weights) * image.take(below, axis) + weights * image.take(below + 1, axis)
    return stretched


def scene(width: int, height: int, seed: int = 0) -> NDArray[Any]:
    """Planes of red, green and blue, as f32 in [0, 1]. The seed changes only the noise."""
    planes = read_png(PHOTOGRAPH).transpose((2, 0, 1) if width >= height else (2, 1, 0)).astype(np.float32) / 255
    image = stretch(stretch(planes, 2, width), 1, height)
    image += GRAIN * np.random.default_rng((width, height, seed)).standard_normal(image.shape, np.float32)
    return image.clip(0, 1)
