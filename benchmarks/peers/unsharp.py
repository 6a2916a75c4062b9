import math
from collections.abc import Callable

import halide as hl

from benchmarks.peers import Peer, float_lanes, luma

TAPS = [math.exp(-i * i / 4.5) / (1.5 * math.sqrt(2 * math.pi)) for i in range(4)]


def gaussian(at: Callable[[int], hl.Expr]) -> hl.Expr:
    return sum((hl.f32(TAPS[i]) * (at(-i) + at(i)) for i in range(1, 4)), start=hl.f32(TAPS[0]) * at(0))


def define() -> Peer:
    x, y, c, xi, yi, yo = hl.vars("x y c xi yi yo")
    gray, columns, blurred, gain, dst = hl.funcs("gray columns blurred gain dst")
    src = hl.ImageParam(hl.Float(32), 3, "src")
    gray[x, y] = luma(hl.BoundaryConditions.repeat_edge(src), x, y)
    columns[x, y] = gaussian(lambda i: gray[x, y + i])
    blurred[x, y] = gaussian(lambda i: columns[x + i, y])
    gain[x, y] = (2 * gray[x, y] - blurred[x, y]) / gray[x, y]
    dst[x, y, c] = gain[x, y] * src[x, y, c]
    dst.output_buffer().dim(2).set_bounds(0, 3)

    def schedule_cpu(target: hl.Target) -> None:
        dst.split(y, yo, yi, 32).reorder(x, c, yi, yo).parallel(yo).vectorize(x, float_lanes(target))
        for func in gray, columns, gain:
            func.store_at(dst, yo).compute_at(dst, yi).vectorize(x, float_lanes(target))

    def schedule_gpu() -> None:
        dst.bound(c, 0, 3).reorder(c, x, y).unroll(c).gpu_tile(x, y, xi, yi, 32, 32)
        gain.compute_at(dst, xi)
        columns.compute_at(dst, x).unroll(x, 2).gpu_threads(x, y)
        gray.compute_at(dst, x).tile(x, y, xi, yi, 2, 2).unroll(xi).unroll(yi).gpu_threads(x, y)

    return Peer([src], dst, schedule_cpu, schedule_gpu)
