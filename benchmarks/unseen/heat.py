import halide as hl
import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise
from benchmarks.peers import Peer


def arguments(*extents: int) -> list[Argument]:
    return [noise(np.float32, extents, 0, 1), np.float32(0.1), Output(np.float32, extents)]


JOB = Job(arguments, sizes=[(256, 256, 128)], tolerance=2e-6)


def define() -> Peer:
    x, y, z = hl.vars("x y z")
    src, rate = hl.ImageParam(hl.Float(32), 3, "src"), hl.Param(hl.Float(32), "rate")
    u = hl.BoundaryConditions.repeat_edge(src)
    for s in range(4):
        step = hl.Func(f"step_{s}")
        around = u[x - 1, y, z] + u[x + 1, y, z] + u[x, y - 1, z] + u[x, y + 1, z] + u[x, y, z - 1] + u[x, y, z + 1]
        step[x, y, z] = u[x, y, z] + rate * (around - 6 * u[x, y, z])
        u = step
    return Peer([src, rate], u)
