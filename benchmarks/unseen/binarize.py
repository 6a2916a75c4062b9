import halide as hl
import numpy as np

from benchmarks.jobs import Argument, Job, Outliers, Output, levels
from benchmarks.peers import Peer
from benchmarks.scene import scene


def arguments(width: int, height: int) -> list[Argument]:
    return [levels(np.uint8, scene(width, height)[1]), np.int32(15), Output(np.uint8, (width, height))]


JOB = Job(arguments, sizes=[(1536, 2560)], outliers=Outliers(share=1e-4, tolerance=255))


def define() -> Peer:
    x, y = hl.vars("x y")
    table, dst = hl.funcs("table dst")
    src, radius = hl.ImageParam(hl.UInt(8), 2, "src"), hl.Param(hl.Int(32), "radius")
    radius.set_range(1, 127)
    xs, ys = src.dim(0), src.dim(1)
    columns, rows = (hl.RDom([(axis.min(), axis.extent())]) for axis in (xs, ys))
    v = hl.u32(hl.BoundaryConditions.constant_exterior(src, hl.u8(0))[x, y])
    table[x, y] = v, v * v
    table[x, rows] = tuple(table[x, rows][k] + table[x, rows - 1][k] for k in range(2))
    table[columns, y] = tuple(table[columns, y][k] + table[columns - 1, y][k] for k in range(2))

    left, right = hl.max(x - radius, xs.min()) - 1, hl.min(x + radius, xs.max())
    top, bottom = hl.max(y - radius, ys.min()) - 1, hl.min(y + radius, ys.max())
    share = 1 / hl.f32((right - left) * (bottom - top))
    mean, square = (
        hl.f32(table[right, bottom][k] - table[left, bottom][k] - table[right, top][k] + table[left, top][k]) * share
        for k in range(2)
    )
    threshold = mean * (hl.f32(0.8) + hl.sqrt(hl.max(square - mean * mean, 0)) * hl.f32(0.2 / 128))
    dst[x, y] = hl.u8(hl.select(hl.f32(src[x, y]) > threshold, 255, 0))
    return Peer([src, radius], dst)
