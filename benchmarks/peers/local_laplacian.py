import halide as hl

from benchmarks.peers import Peer, doubled, halve, luma, resample

LEVELS = 8
VECTORIZED = 5  # the levels from this one up are too small to gain


def pyramid(base: hl.Func) -> tuple[list[hl.Func], list[hl.Func]]:
    """The levels, and each but the last halved along y alone."""
    levels, short = [base], []
    for level in range(1, LEVELS):
        short.append(resample(levels[-1], halve, 1, f"{base.name()}_short_{level}"))
        levels.append(resample(short[-1], halve, 0, f"{base.name()}_{level}"))
    return levels, short


def define() -> Peer:
    x, y, c, k, xi, yi, yo = hl.vars("x y c k xi yi yo")
    table, gray, remapped, dst = hl.funcs("table gray remapped dst")
    src, count = hl.ImageParam(hl.UInt(16), 3, "src"), hl.Param(hl.Int(32), "levels")
    detail, range_gain = hl.Param(hl.Float(32), "detail"), hl.Param(hl.Float(32), "range_gain")
    t = hl.f32(x) / 256.0
    table[x] = detail * t * hl.exp(-t * t / 2.0)
    gray[x, y] = luma(hl.BoundaryConditions.repeat_edge(src), x, y) / 65535.0
    index = hl.clamp(hl.i32(gray[x, y] * hl.f32(count - 1) * 256.0), 0, 256 * (count - 1))
    centre = k * (1.0 / hl.f32(count - 1))
    remapped[x, y, k] = range_gain * (gray[x, y] - centre) + centre + table[index - 256 * k]
    (guides, _), (stacks, short) = pyramid(gray), pyramid(remapped)

    collapsed = [hl.Func(f"collapsed_{level}") for level in range(LEVELS)]
    for level in reversed(range(LEVELS)):
        band, is_top = hl.Func(f"band_{level}"), level == LEVELS - 1
        band[x, y, k] = stacks[level][x, y, k] - (0.0 if is_top else doubled(stacks[level + 1])[x, y, k])
        position = guides[level][x, y] * hl.f32(count - 1)
        below = hl.clamp(hl.i32(position), 0, count - 2)
        weight = position - hl.f32(below)
        blend = (1.0 - weight) * band[x, y, below] + weight * band[x, y, below + 1]
        collapsed[level][x, y] = blend if is_top else doubled(collapsed[level + 1])[x, y] + blend
    scaled = src[x, y, c] * ((collapsed[0][x, y] + hl.f32(0.01)) / (gray[x, y] + hl.f32(0.01)))
    dst[x, y, c] = hl.u16(hl.clamp(scaled, 0.0, 65535.0))
    dst.output_buffer().dim(2).set_bounds(0, 3)

    def schedule_cpu(_: hl.Target) -> None:
        table.compute_root()
        dst.reorder(c, x, y).unroll(c).split(y, yo, y, 64).parallel(yo).vectorize(x, 8)
        collapsed[0].compute_at(dst, y).vectorize(x, 8)
        for func in guides[:VECTORIZED]:
            func.compute_root().parallel(y, 32).vectorize(x, 8)
        for func in stacks[1:VECTORIZED]:
            func.compute_root().reorder_storage(x, k, y).reorder(k, y).split(y, yo, y, 8).parallel(yo).vectorize(x, 8)
        remapped.clone_in(short[0]).store_at(stacks[1], yo).compute_at(stacks[1], y).vectorize(x, 8)
        for func in collapsed[1:VECTORIZED]:
            func.store_at(dst, yo).compute_at(dst, y).fold_storage(y, 4).vectorize(x, 8)
        for level in range(VECTORIZED, LEVELS):
            guides[level].compute_root()
            stacks[level].compute_root().parallel(k)
            collapsed[level].compute_root()

    def schedule_gpu() -> None:
        table.compute_root()
        dst.never_partition_all().gpu_tile(x, y, xi, yi, 16, 8)
        for level in range(LEVELS):
            block = (16, 8) if level <= 3 else (2, 2)
            finer = [guides[level], stacks[level].reorder(k, x, y)] if level else []
            for func in *finer, collapsed[level]:
                func.compute_root().never_partition_all().gpu_tile(x, y, xi, yi, *block)

    return Peer([src, count, detail, range_gain], dst, schedule_cpu, schedule_gpu)
