import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise

OPERATIONS = 3 * 4 * 3  # channels, sweeps, and a blend in each


def arguments(width: int, height: int) -> list[Argument]:
    return [noise(np.float32, (width, height, 3), 0, 1), np.float32(0.1), Output(np.float32, (width, height, 3))]


JOB = Job(arguments, sizes=[(1536, 2560)], operations=OPERATIONS, tolerance=2e-6, fixed="halide")
