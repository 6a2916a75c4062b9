import halide as hl
import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise
from benchmarks.peers import Peer


def arguments(*extents: int) -> list[Argument]:
    return [noise(np.uint8, extents, 0, 256), noise(np.float32, (8, 8), 4, 60), Output(np.int16, extents)]


JOB = Job(arguments, sizes=[(1536, 2560)], tolerance=1)


def define() -> Peer:
    x, y, u, n = hl.vars("x y u n")
    basis, centred, down, across, dst = hl.funcs("basis centred down across dst")
    src, steps = hl.ImageParam(hl.UInt(8), 2, "src"), hl.ImageParam(hl.Float(32), 2, "steps")
    k = hl.RDom([(0, 8)])
    basis[u, n] = hl.select(u == 0, hl.f32(0.125**0.5), 0.5) * hl.cos(hl.f32((2 * n + 1) * u) * hl.f32(np.pi / 16))
    centred[x, y] = hl.f32(src[x, y]) - 128
    down[x, y], across[x, y] = 0.0, 0.0
    down[x, y] += basis[y % 8, k] * centred[x, y / 8 * 8 + k]
    across[x, y] += basis[x % 8, k] * down[x / 8 * 8 + k, y]
    dst[x, y] = hl.i16(hl.round(across[x, y] / steps[x % 8, y % 8]))
    return Peer([src, steps], dst)
