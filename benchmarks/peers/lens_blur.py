import halide as hl

from benchmarks.peers import Peer, doubled, halve, resample, total

LEVELS = 8


def uniform(*keys: hl.Expr | int) -> hl.Expr:
    """A hash of the keys in [0, 1), so that both sides draw the same samples."""
    state = hl.u32(0)
    for key in keys:
        mixed = state + hl.u32(key)
        state = (hl.u32(1040796640) * mixed + hl.u32(1121052041)) * mixed + hl.u32(576942909)
    return hl.f32(hl.i32((state ^ (state >> 16)) >> 9)) / 2**23


def define() -> Peer:
    x, y, z, c, xi, yi, zi, t = hl.vars("x y z c xi yi zi t")
    cost, confidence, depth, radius, tallest, widest = hl.funcs("cost confidence depth radius tallest widest")
    opaque, offsets, accepted, sums, dst = hl.funcs("opaque offsets accepted sums dst")
    views = [hl.ImageParam(hl.UInt(8), 3, name) for name in ("left", "right")]
    depths, focus, samples = (hl.Param(hl.Int(32), name) for name in ("depths", "focus", "samples"))
    scale = hl.Param(hl.Float(32), "scale")
    for parameter, low, high in (depths, 1, 64), (focus, 1, 32), (scale, 0.0, 1.0), (samples, 1, 64):
        parameter.set_range(low, high)
    left, right = map(hl.BoundaryConditions.repeat_edge, views)

    gaps = [hl.f32(hl.min(*(hl.absd(left[x, y, k], right[x + 2 * z + i, y, k]) for i in (0, 1)))) for k in range(3)]
    cost[x, y, z] = total(gap * gap for gap in gaps)
    layer = hl.RDom([(0, depths)])
    mean = hl.sum(cost[x, y, layer] / depths)
    confidence[x, y] = hl.sum(cost[x, y, layer] * cost[x, y, layer]) / depths - mean * mean

    push = [hl.Func(f"push_{level}") for level in range(LEVELS)]
    push[0][x, y, z, c] = hl.mux(c, [cost[x, y, z] * confidence[x, y], confidence[x, y]])
    for level in range(1, LEVELS):
        halved = resample(resample(push[level - 1], halve, 0, f"narrow_{level}"), halve, 1, f"halved_{level}")
        extents = [hl.Range(0, extent / 2**level) for extent in (views[0].width(), views[0].height())]
        push[level][x, y, z, c] = hl.BoundaryConditions.repeat_edge(halved, extents)[x, y, z, c]
    pull = [hl.Func(f"pull_{level}") for level in range(LEVELS)]
    pull[-1][x, y, z, c] = push[-1][x, y, z, c]
    for level in reversed(range(LEVELS - 1)):
        pull[level][x, y, z, c] = (doubled(pull[level + 1])[x, y, z, c] + push[level][x, y, z, c]) * 0.5

    depth[x, y] = hl.argmin(pull[0][x, y, layer, 0] / pull[0][x, y, layer, 1])[0]
    radius[x, y] = scale * hl.f32(hl.abs(depth[x, y] - focus))
    reach = hl.i32(scale * hl.max(depths - focus, focus))
    near = hl.RDom([(-reach, 2 * reach + 1)])
    tallest[x, y] = hl.maximum(radius[x, y + near])
    widest[x, y] = hl.maximum(tallest[x + near, y])

    draws = [hl.i32(2.0 * widest[x, y] * (uniform(axis, 0, z, y, x) - 0.5)) for axis in (0, 1)]
    offsets[x, y, z] = tuple(hl.clamp(draw, -reach, reach) for draw in draws)
    u, v = offsets[x, y, z][0], offsets[x, y, z][1]
    own, other = (hl.f32(u * u + v * v) < r * r for r in (radius[x, y], radius[x + u, y + v]))
    accepted[x, y, z] = hl.select(other & (own | (depth[x + u, y + v] < depth[x, y])), 1.0, 0.0)

    opaque[x, y, c] = hl.mux(c, [*(hl.f32(left[x, y, k]) for k in range(3)), 255.0])
    draw = hl.RDom([(0, samples)])
    sums[x, y, c] = opaque[x, y, c]
    sums[x, y, c] += accepted[x, y, draw] * opaque[x + offsets[x, y, draw][0], y + offsets[x, y, draw][1], c]
    dst[x, y, c] = sums[x, y, c] / sums[x, y, 3]
    dst.output_buffer().dim(2).set_bounds(0, 3)

    def schedule_cpu(_: hl.Target) -> None:
        push[0].compute_root().reorder(c, z, x, y).bound(c, 0, 2).unroll(c).vectorize(x, 16).parallel(y, 4)
        for func in cost, confidence:
            func.compute_at(push[0], x).vectorize(x)
        pull[1].compute_root().fuse(z, c, t).parallel(t)
        for func in *push[1:], *pull[2:]:
            func.compute_at(pull[1], t)
        for func in push[1:]:
            func.vectorize(x, 8)
        for func in *pull[1:], depth:
            func.tile(x, y, xi, yi, 8, 2).vectorize(xi).unroll(yi)
        depth.compute_root().parallel(y, 8)
        opaque.compute_root().reorder(c, x, y).unroll(c).vectorize(x, 8).parallel(y, 8)
        dst.reorder(c, x, y).unroll(c).vectorize(x, 8).parallel(y)
        for func in tallest, widest:
            func.compute_at(dst, y).vectorize(x, 8)
        sums.compute_at(dst, x).vectorize(x).unroll(c).update().reorder(c, x, draw).vectorize(x).unroll(c)
        accepted.compute_at(sums, draw).unroll(x)
        offsets.compute_at(sums, draw).vectorize(x)

    def schedule_gpu() -> None:
        push[0].compute_root().reorder(c, z, x, y).bound(c, 0, 2).unroll(c).gpu_tile(x, y, xi, yi, 16, 16)
        for func in cost, confidence:
            func.compute_at(push[0], xi)
        for func in *push[1:], *pull[1:]:
            func.compute_root().gpu_tile(x, y, z, xi, yi, zi, 8, 8, 8)
        for func in depth, tallest, widest:
            func.compute_root().gpu_tile(x, y, xi, yi, 16, 16)
        for func in opaque, dst:
            func.compute_root().reorder(c, x, y).unroll(c).gpu_tile(x, y, xi, yi, 16, 16)
        sums.compute_at(dst, xi).unroll(c).update().reorder(c, draw).unroll(c)
        for func in accepted, offsets:
            func.compute_at(sums, draw)

    return Peer([*views, depths, focus, scale, samples], dst, schedule_cpu, schedule_gpu)
