import halide as hl
import numpy as np

from benchmarks.jobs import Argument, Input, Job, Output
from benchmarks.peers import Peer, total
from benchmarks.scene import scene

x, y, c = hl.vars("x y c")


def arguments(width: int, height: int) -> list[Argument]:
    before, after = (scene(width, height, seed)[1] for seed in range(2))
    return [Input(before), Input(np.roll(after, (1, 1), (0, 1))), Output(np.float32, (width, height, 2))]


JOB = Job(arguments, sizes=[(1536, 2560)], tolerance=1e-3)


def window_sums(name: str, *values: hl.Expr) -> list[hl.Expr]:
    terms, columns, sums = hl.funcs(f"{name}_terms {name}_columns {name}")
    parts = range(len(values))
    terms[x, y] = values
    columns[x, y] = tuple(total(terms[x, y + j][k] for j in range(-3, 4)) for k in parts)
    sums[x, y] = tuple(total(columns[x + i, y][k] for i in range(-3, 4)) for k in parts)
    return [sums[x, y][k] for k in parts]


def define() -> Peer:
    before, after = (hl.ImageParam(hl.Float(32), 2, name) for name in ("before", "after"))
    a, b = map(hl.BoundaryConditions.repeat_edge, (before, after))
    slope, warped, dst = hl.funcs("slope warped dst")
    slope[x, y] = 0.5 * (a[x + 1, y] - a[x - 1, y]), 0.5 * (a[x, y + 1] - a[x, y - 1])
    p, q = slope[x, y][0], slope[x, y][1]
    pp, pq, qq = window_sums("tensor", p * p, p * q, q * q)
    pp, qq = pp + hl.f32(0.01), qq + hl.f32(0.01)

    def solve(name: str, moved: hl.Func) -> list[hl.Expr]:
        step, difference = hl.Func(name), a[x, y] - moved[x, y]
        e, f = window_sums(f"{name}_pull", p * difference, q * difference)
        scale = 1 / (pp * qq - pq * pq)
        step[x, y] = hl.clamp(scale * (qq * e - pq * f), -2, 2), hl.clamp(scale * (pp * f - pq * e), -2, 2)
        return [step[x, y][0], step[x, y][1]]

    u, v = solve("rough", b)
    i, j = (hl.clamp(hl.i32(hl.floor(shift)), -2, 2) for shift in (u, v))
    rows = [hl.lerp(b[x + i, row], b[x + i + 1, row], u - hl.floor(u)) for row in (y + j, y + j + 1)]
    warped[x, y] = hl.lerp(rows[0], rows[1], v - hl.floor(v))
    du, dv = solve("fine", warped)
    dst[x, y, c] = hl.select(c == 0, u + du, v + dv)
    dst.output_buffer().dim(2).set_bounds(0, 2)
    return Peer([before, after], dst)
