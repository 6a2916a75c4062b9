import numpy as np

from benchmarks.jobs import Argument, Array, Input, Job, Output
from benchmarks.scene import scene

WARM = [[1.6697, -0.2693, -0.4004, -42.4346], [-0.3576, 1.0615, 1.5949, -37.1158], [-0.2175, -1.8751, 6.964, -26.697]]
COOL = [[2.2997, -0.4478, 0.1706, -39.0923], [-0.3826, 1.5906, -0.208, -25.4311], [-0.0888, -0.7344, 2.2832, -20.0826]]
OPERATIONS = (4 + 13 + 24) // 2 + 27  # cap, demosaic and sharpening in 16 bits, and the matrix


def mosaic(width: int, height: int) -> Array:
    """What a 10-bit sensor would record, for the pipeline to give roughly the photograph back."""
    matrix = (np.array(WARM, np.float32) + np.array(COOL, np.float32)) / 2
    linear = 1023 * scene(width, height) ** 2 - matrix[:, 3, None, None]
    raw = np.empty((height, width), np.uint16)
    for x, y, channel in (0, 0, 1), (1, 0, 0), (0, 1, 2), (1, 1, 1):
        response = np.linalg.inv(matrix[:, :3])[channel]
        raw[y::2, x::2] = np.einsum("c,cyx->yx", response, linear[:, y::2, x::2]).clip(0, 1023)
    return raw


def arguments(width: int, height: int) -> list[Argument]:
    return [
        Input(mosaic(width + 32, height + 48)),
        *(Input(np.array(matrix, np.float32)) for matrix in (WARM, COOL)),
        *map(np.float32, (3700, 2, 50, 1)),  # temperature, exponent, contrast, sharpening
        *map(np.int32, (25, 1023)),  # black, white
        Output(np.uint8, (width, height, 3)),
    ]


JOB = Job(arguments, sizes=[(2560, 1920)], operations=OPERATIONS, gpu_sizes=[(7680, 5760)])
