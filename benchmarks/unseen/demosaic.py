import halide as hl
import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise
from benchmarks.peers import Peer


def arguments(width: int, height: int) -> list[Argument]:
    return [noise(np.uint16, (width, height), 0, 1024), Output(np.uint16, (width - 4, height - 4, 3), mins=(2, 2))]


JOB = Job(arguments, sizes=[(2560, 1920)])


def define() -> Peer:
    x, y, c = hl.vars("x y c")
    m, green, in_row, in_column, opposite, rgb, dst = hl.funcs("m green in_row in_column opposite rgb dst")
    raw = hl.ImageParam(hl.UInt(16), 2, "raw")
    m[x, y] = hl.i16(raw[x, y])
    across = {i: m[x - i, y] + m[x + i, y] for i in (1, 2)}
    down = {j: m[x, y - j] + m[x, y + j] for j in (1, 2)}
    corners = m[x - 1, y - 1] + m[x + 1, y - 1] + m[x - 1, y + 1] + m[x + 1, y + 1]
    green[x, y] = 8 * m[x, y] + 4 * (across[1] + down[1]) - 2 * (across[2] + down[2])
    in_row[x, y] = 10 * m[x, y] + 8 * across[1] - 2 * (across[2] + corners) + down[2]
    in_column[x, y] = 10 * m[x, y] + 8 * down[1] - 2 * (down[2] + corners) + across[2]
    opposite[x, y] = 12 * m[x, y] + 4 * corners - 3 * (across[2] + down[2])
    own, g, row, column, other = 16 * m[x, y], *(hl.Expr(f[x, y]) for f in (green, in_row, in_column, opposite))
    sites = [(own, row, column, other), (g, own, own, g), (other, column, row, own)]
    is_left, is_top = x % 2 == 0, y % 2 == 0
    rgb[x, y] = tuple(hl.select(is_top, hl.select(is_left, *at[:2]), hl.select(is_left, *at[2:])) for at in sites)
    dst[x, y, c] = hl.u16(hl.clamp((hl.mux(c, [rgb[x, y][k] for k in range(3)]) + 8) >> 4, 0, 1023))
    dst.output_buffer().dim(2).set_bounds(0, 3)
    return Peer([raw], dst)
