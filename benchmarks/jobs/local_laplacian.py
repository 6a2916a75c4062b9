import numpy as np

from benchmarks.jobs import Argument, Job, Outliers, Output, levels
from benchmarks.scene import scene

OPERATIONS = 12 + 32 + 45 + 34 + 15  # luma, remapping, down, up, recolouring


def arguments(width: int, height: int) -> list[Argument]:
    intensities, detail, range_gain = np.int32(8), np.float32(1), np.float32(1)
    src = levels(np.uint16, scene(width, height))
    return [src, intensities, detail, range_gain, Output(np.uint16, (width, height, 3))]


# Rounding may pick the next entry of the table, which is up to 256 levels away before a pixel's own gain.
JOB = Job(
    arguments,
    sizes=[(1536, 2560)],
    operations=OPERATIONS,
    gpu_sizes=[(3072, 5120)],
    tolerance=1,
    outliers=Outliers(2e-4, 1024),
)
