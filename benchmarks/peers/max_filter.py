import halide as hl

from benchmarks.peers import Peer

RADIUS = 26
LAYERS = 6


def define() -> Peer:
    x, y, c, t, xo, xi, yi = hl.vars("x y c t xo xi yi")
    layers, layer_for, heights, columns, dst = hl.funcs("layers layer_for heights columns dst")
    src = hl.ImageParam(hl.Float(32), 3, "src")
    layers[x, y, c, t] = hl.BoundaryConditions.repeat_edge(src)[x, y, c]
    build = hl.RDom([(-RADIUS, src.height() + RADIUS), (1, LAYERS - 1)])
    row, layer = build.x, build.y
    span = hl.clamp(1 << hl.u32(layer - 1), 0, 2 * RADIUS)  # the clamps are for Halide's bounds inference
    layers[x, row, c, layer] = hl.max(layers[x, row, c, layer - 1], layers[x, row + hl.i32(span), c, layer - 1])

    layer_for[t] = 31 - hl.count_leading_zeros(2 * t + 1)
    chosen = hl.clamp(layer_for[t], 0, LAYERS - 1)
    covered = hl.clamp(1 << chosen, 0, 2 * RADIUS)
    columns[x, y, c, t] = hl.max(layers[x, y - t, c, chosen], layers[x, y + t + 1 - covered, c, chosen])
    j, i = hl.RDom([(0, RADIUS + 1)]), hl.RDom([(-RADIUS, 2 * RADIUS + 1)])
    heights[x] = hl.sum(hl.select(hl.f32(x * x + j * j) < (RADIUS + 0.25) ** 2, 1, 0))
    dst[x, y, c] = hl.maximum(columns[x + i, y, c, hl.clamp(heights[i], 0, RADIUS + 1)])

    def schedule_cpu(_: hl.Target) -> None:
        for func in heights, layer_for:
            func.compute_root()
        dst.split(x, xo, x, 256).reorder(x, y, xo, c).fuse(xo, c, t).parallel(t).vectorize(x, 8)
        layers.compute_at(dst, t).vectorize(x, 8).update().reorder(x, row, layer, c).vectorize(x, 8)
        columns.compute_at(dst, y).vectorize(x, 8)

    def schedule_gpu() -> None:
        for func in heights, layer_for:
            func.compute_root()
        dst.gpu_tile(x, y, xi, yi, 32, 8).gpu_blocks(c)
        layers.compute_root().reorder(c, t, x, y).gpu_tile(x, y, xi, yi, 16, 16, hl.TailStrategy.RoundUp)
        layers.update().split(x, xo, xi, 32, hl.TailStrategy.RoundUp).reorder(row, layer, xi, xo, c)
        layers.update().gpu_blocks(xo, c).gpu_threads(xi)

    return Peer([src], dst, schedule_cpu, schedule_gpu)
