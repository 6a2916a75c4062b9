import numpy as np

from benchmarks.jobs import Argument, Array, Job, Output, Work, noise


def arguments(width: int, height: int, depth: int) -> list[Argument]:
    a, b = noise(np.float32, (depth, height), -1, 1), noise(np.float32, (width, depth), -1, 1, seed=1)
    return [a, b, Output(np.float32, (width, height))]


def product(a: Array, b: Array) -> Array:
    return a.astype(np.float64) @ b.astype(np.float64)


JOB = Job(
    arguments,
    sizes=[(1024, 1024, 1024), (4096, 4096, 4096), (1000, 1100, 900)],
    operations=2,
    tolerance=2e-5,  # passes sums in f32, in any order, and fails inputs rounded to TF32
    peers=("blas",),
    reference=product,
    work=Work(lambda width, height, depth: 2 * width * height * depth, "GFLOP/s"),
)
