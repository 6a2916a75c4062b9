import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise

OPERATIONS = 3 + 16 + 28 + 3  # premultiplying, down, up, dividing


def arguments(width: int, height: int) -> list[Argument]:
    return [noise(np.float32, (width, height, 4), 0, 1), Output(np.float32, (width, height, 3))]


JOB = Job(arguments, sizes=[(1536, 2560)], operations=OPERATIONS, gpu_sizes=[(3072, 5120)], tolerance=2e-6)
