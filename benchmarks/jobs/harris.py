import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise

OPERATIONS = 5 + 2 * 11 + 3 + 3 * 8 + 7  # luma, derivatives, products, sums, response


def arguments(width: int, height: int) -> list[Argument]:
    return [noise(np.float32, (width, height, 3), 0, 1), Output(np.float32, (width - 6, height - 6), mins=(3, 3))]


JOB = Job(arguments, sizes=[(1536, 2560)], operations=OPERATIONS, gpu_sizes=[(3072, 5120)], tolerance=2e-6)
