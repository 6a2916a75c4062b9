import numpy as np

from benchmarks.jobs import Argument, Job, Output, Work, noise


def arguments(width: int, height: int) -> list[Argument]:
    return [noise(np.float32, (width, height), 0, 1), Output(np.float32, (height, width))]


JOB = Job(
    arguments,
    sizes=[(4096, 4096)],
    operations=0,
    gpu_sizes=[(8192, 8192)],
    peers=("memcpy",),
    reference=np.transpose,
    work=Work(lambda width, height: 2 * 4 * width * height, "GB/s"),  # read and written
)
