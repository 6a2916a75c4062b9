import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise

OPERATIONS = (3 + 3) // 2  # two passes, in 16 bits


def arguments(width: int, height: int) -> list[Argument]:
    return [noise(np.uint16, (width, height), 0, 1 << 12), Output(np.uint16, (width - 2, height - 8))]


JOB = Job(arguments, sizes=[(6410, 4810)], operations=OPERATIONS)
