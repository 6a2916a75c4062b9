import numpy as np

from benchmarks.jobs import Argument, Input, Job, Output
from benchmarks.scene import scene

OPERATIONS = 7 + 8 + 48  # gathering, filters, interpolation


def arguments(width: int, height: int) -> list[Argument]:
    return [Input(scene(width, height)[1]), np.float32(0.1), Output(np.float32, (width, height))]


JOB = Job(arguments, sizes=[(1536, 2560)], operations=OPERATIONS, gpu_sizes=[(4608, 7680)], tolerance=2e-6)
