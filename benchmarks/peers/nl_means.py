import halide as hl

from benchmarks.peers import Peer, float_lanes


def define() -> Peer:
    x, y, c, dx, dy, xi, yi, xo, yo = hl.vars("x y c dx dy xi yi xo yo")
    errors, columns, distance, weight, opaque, sums, dst = hl.funcs("errors columns distance weight opaque sums dst")
    src, strength = hl.ImageParam(hl.Float(32), 3, "src"), hl.Param(hl.Float(32), "strength")
    patch, search = hl.Param(hl.Int(32), "patch"), hl.Param(hl.Int(32), "search")
    edge = hl.BoundaryConditions.repeat_edge(src)
    channel, within = hl.RDom([(0, 3)]), hl.RDom([(-(patch / 2), patch)])
    gap = edge[x, y, channel] - edge[x + dx, y + dy, channel]
    errors[x, y, dx, dy] = hl.sum(gap * gap)
    columns[x, y, dx, dy] = hl.sum(errors[x, y + within, dx, dy])
    distance[x, y, dx, dy] = hl.sum(columns[x + within, y, dx, dy])
    weight[x, y, dx, dy] = hl.fast_exp(distance[x, y, dx, dy] * (-1.0 / (strength * strength * patch * patch)))
    opaque[x, y, c] = hl.mux(c, [edge[x, y, 0], edge[x, y, 1], edge[x, y, 2], 1.0])
    shift = hl.RDom([(-(search / 2), search)] * 2)
    sums[x, y, c] = 0.0
    sums[x, y, c] += weight[x, y, shift.x, shift.y] * opaque[x + shift.x, y + shift.y, c]
    dst[x, y, c] = hl.clamp(sums[x, y, c] / sums[x, y, 3], 0.0, 1.0)
    dst.output_buffer().dim(2).set_bounds(0, 3)

    def schedule_cpu(target: hl.Target) -> None:
        lanes = float_lanes(target)
        dst.reorder(c, x, y).tile(x, y, xo, yo, x, y, 16, 8).parallel(yo).vectorize(x, lanes)
        errors.compute_at(dst, xo).hoist_storage(dst, yo).vectorize(x, lanes)
        columns.compute_at(dst, xo).hoist_storage(dst, yo).reorder(y, x).vectorize(x, lanes)
        sums.compute_at(dst, x).bound(c, 0, 4).reorder(c, x, y).unroll(c).vectorize(x, lanes)
        sums.update().reorder(c, x, y, shift.x, shift.y).unroll(c).vectorize(x, lanes)
        distance.compute_at(sums, x).vectorize(x, lanes)

    def schedule_gpu() -> None:
        dst.reorder(c, x, y).unroll(c).gpu_tile(x, y, xi, yi, 32, 16)
        sums.compute_root().reorder(c, x, y).unroll(c).gpu_tile(x, y, xi, yi, 32, 16)
        sums.update().reorder(c, shift.x, x, y, shift.y).unroll(c).tile(x, y, xi, yi, 32, 16)
        sums.update().gpu_blocks(x, y).gpu_threads(xi, yi)
        # With a patch of 7, a tile of `errors` is 128 x 32, which the threads divide evenly.
        distance.compute_at(sums, shift.y).tile(x, y, xi, yi, 122, 26).tile(xi, yi, xo, yo, xi, yi, 32, 16)
        distance.gpu_blocks(x, y, dx).gpu_threads(xi, yi)
        for func in errors, columns:
            func.compute_at(distance, x).tile(x, y, xi, yi, 32, 16).gpu_threads(xi, yi)

    return Peer([src, patch, search, strength], dst, schedule_cpu, schedule_gpu)
