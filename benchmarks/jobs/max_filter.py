import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise

OPERATIONS = 3 * (5 + 28 + 52)  # in each channel: layers, columns, and their maximum


def arguments(width: int, height: int) -> list[Argument]:
    return [noise(np.float32, (width, height, 3), 0, 1), Output(np.float32, (width, height, 3))]


JOB = Job(arguments, sizes=[(1536, 2560)], operations=OPERATIONS)
