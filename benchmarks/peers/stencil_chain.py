import itertools

import halide as hl

from benchmarks.peers import Peer, total

STEPS = 32
OFFSETS = range(-2, 3)


def define() -> Peer:
    x, y, xo, yo, xi, yi, dx, dy, t = hl.vars("x y xo yo xi yi dx dy t")
    src = hl.ImageParam(hl.UInt(16), 2, "src")
    step = [hl.Func(f"step_{s}") for s in range(STEPS + 1)]
    step[0][x, y] = hl.BoundaryConditions.repeat_edge(src)[x, y]
    for before, after in itertools.pairwise(step):
        after[x, y] = total((i + 3) * (j + 3) * before[x + i, y + j] for i in OFFSETS for j in OFFSETS)

    def schedule_cpu(target: hl.Target) -> None:
        lanes = target.natural_vector_size(hl.UInt(16))
        for last in 10, 21, 32:
            border = 4 * (STEPS - last)
            step[last].compute_root().tile(x, y, xo, yo, xi, yi, (1536 + border) // 4, (2560 + border) // 4)
            step[last].fuse(xo, yo, t).parallel(t).vectorize(xi, lanes)
            for func in step[last - 10 : last]:
                func.store_at(step[last], t).compute_at(step[last], yi).vectorize(x, lanes)

    def schedule_gpu() -> None:
        for before, after in itertools.pairwise(step):
            after.compute_root().gpu_tile(x, y, xi, yi, 60, 12).tile(xi, yi, dx, dy, 2, 2).unroll(dx).unroll(dy)
            shared = before.in_().compute_at(after, x).tile(x, y, dx, dy, 2, 2)
            shared.vectorize(dx).unroll(dy).gpu_threads(x, y)
            shared.in_().compute_at(after, xi).vectorize(x, 2).unroll(x).unroll(y)

    return Peer([src], step[STEPS], schedule_cpu, schedule_gpu)
