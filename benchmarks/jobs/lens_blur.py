import numpy as np

from benchmarks.jobs import Argument, Job, Outliers, Output, levels
from benchmarks.scene import scene

DEPTHS = SAMPLES = 32
OPERATIONS = 48 * DEPTHS + 36 + 65 * SAMPLES  # costs and pyramids, maxima, sampling


def arguments(width: int, height: int) -> list[Argument]:
    """The right view sees the scene on a slope, so that every depth occurs."""
    shifts = np.arange(height) * 2 * DEPTHS // height
    columns = (np.arange(width) - shifts[:, None]).clip(0)
    right = np.take_along_axis(scene(width, height, seed=1), columns[None], axis=2)
    views = [levels(np.uint8, view) for view in (scene(width, height), right)]
    focus, scale, samples = np.int32(13), np.float32(0.5), np.int32(SAMPLES)
    return [*views, np.int32(DEPTHS), focus, scale, samples, Output(np.float32, (width, height, 3))]


# Rounding settles a near-tie between two depths, which changes the samples of the pixels around it.
JOB = Job(
    arguments,
    sizes=[(192, 320)],
    operations=OPERATIONS,
    gpu_sizes=[(768, 1280)],
    tolerance=2e-6,
    outliers=Outliers(1e-3, 0.25),
)
