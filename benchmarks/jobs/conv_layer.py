import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise

CHANNELS = 128
OPERATIONS = 2 * 9 * CHANNELS * CHANNELS


def arguments(width: int, height: int, images: int) -> list[Argument]:
    return [
        noise(np.float32, (CHANNELS, width + 2, height + 2, images), -1, 1),
        noise(np.float32, (CHANNELS, 3, 3, CHANNELS), -1, 1),
        noise(np.float32, (CHANNELS,), -1, 1),
        Output(np.float32, (CHANNELS, width, height, images)),
    ]


JOB = Job(arguments, sizes=[(100, 80, 5)], operations=OPERATIONS, tolerance=1e-5, fixed="both")
