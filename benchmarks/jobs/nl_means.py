import numpy as np

from benchmarks.jobs import Argument, Input, Job, Output
from benchmarks.scene import scene

PATCH = SEARCH = 7
OPERATIONS = SEARCH * SEARCH * (8 + 2 * (PATCH - 1) + 15 + 7) + 9  # error, sums, weight, accumulators; division


def arguments(width: int, height: int) -> list[Argument]:
    src, strength = Input(scene(width, height)), np.float32(0.12)
    return [src, np.int32(PATCH), np.int32(SEARCH), strength, Output(np.float32, (width, height, 3))]


JOB = Job(arguments, sizes=[(1536, 2560)], operations=OPERATIONS, tolerance=1e-5)
