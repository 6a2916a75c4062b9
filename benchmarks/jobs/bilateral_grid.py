import numpy as np

from benchmarks.jobs import Argument, Input, Job, Output
from benchmarks.scene import scene


def arguments(width: int, height: int) -> list[Argument]:
    return [Input(scene(width, height)[1]), np.float32(0.1), Output(np.float32, (width, height))]


JOB = Job(arguments, sizes=[(1536, 2560)], gpu_sizes=[(4608, 7680)], tolerance=1e-5)
