import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise

OPERATIONS = 32 * 49 // 2  # 25 terms in each step, in 16 bits


def arguments(width: int, height: int) -> list[Argument]:
    return [noise(np.uint16, (width, height), 0, 1 << 16), Output(np.uint16, (width, height))]


JOB = Job(arguments, sizes=[(1536, 2560)], operations=OPERATIONS, gpu_sizes=[(4608, 7680)])
