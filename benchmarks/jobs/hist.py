import numpy as np

from benchmarks.jobs import Argument, Job, Outliers, Output, levels
from benchmarks.scene import scene

OPERATIONS = 5 + 4 + 28  # luma, counting, recolouring


def arguments(width: int, height: int) -> list[Argument]:
    return [levels(np.uint8, scene(width, height)), Output(np.uint8, (width, height, 3))]


# Where luma is a whole number, rounding picks the bin, and a full bin is several levels from its neighbour.
JOB = Job(
    arguments,
    sizes=[(1536, 2560)],
    operations=OPERATIONS,
    gpu_sizes=[(4608, 7680)],
    tolerance=1,
    outliers=Outliers(1e-4, 8),
)
