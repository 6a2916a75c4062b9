from collections.abc import Callable

import halide as hl

from benchmarks.peers import Peer, float_lanes, luma, total


def sobel(at: Callable[[int, int], hl.Expr]) -> hl.Expr:
    weights = {-1: 1 / 12, 0: 2 / 12, 1: 1 / 12}
    return total(hl.f32(i * weight) * at(i, j) for j, weight in weights.items() for i in (-1, 1))


def define() -> Peer:
    x, y, xi, yi, yo = hl.vars("x y xi yi yo")
    gray, p, q, dst = hl.funcs("gray p q dst")
    src = hl.ImageParam(hl.Float(32), 3, "src")
    gray[x, y] = luma(src, x, y)
    p[x, y] = sobel(lambda i, j: gray[x + i, y + j])
    q[x, y] = sobel(lambda i, j: gray[x + j, y + i])

    def window_sum(first: hl.Func, second: hl.Func) -> hl.Expr:
        product = hl.Func(first.name() + second.name())
        product[x, y] = first[x, y] * second[x, y]
        return total(product[x + i, y + j] for i in (-1, 0, 1) for j in (-1, 0, 1))

    pp, qq, pq = window_sum(p, p), window_sum(q, q), window_sum(p, q)
    dst[x, y] = pp * qq - pq * pq - hl.f32(0.04) * (pp + qq) * (pp + qq)

    def schedule_cpu(target: hl.Target) -> None:
        dst.split(y, yo, yi, 32).parallel(yo).vectorize(x, float_lanes(target))
        for func in gray, p, q:
            func.store_at(dst, yo).compute_at(dst, yi).vectorize(x, float_lanes(target))
        p.compute_with(q, x)

    def schedule_gpu() -> None:
        dst.gpu_tile(x, y, xi, yi, 62, 14).unroll(xi, 2)
        gray.compute_at(dst, x).tile(x, y, xi, yi, 3, 2).unroll(xi).unroll(yi).gpu_threads(x, y)
        gray.in_().compute_at(q, x).vectorize(x, 2).unroll(x).unroll(y)
        for func in p, q:
            func.compute_at(dst, x).unroll(x, 2).gpu_threads(x, y)
            func.in_().compute_at(dst, xi).vectorize(x, 2).unroll(x).unroll(y)
        p.compute_with(q, x)

    return Peer([src], dst, schedule_cpu, schedule_gpu)
