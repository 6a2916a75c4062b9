import halide as hl

from benchmarks.peers import Line, Peer, float_lanes, resample

LEVELS = 10
CLAMPED = 3  # the level whose coordinates are clamped, which keeps the finer ones from growing a wide border


def reduce(at: Line, i: hl.Var) -> hl.Expr:
    return (at(2 * i - 1) + 2.0 * at(2 * i) + at(2 * i + 1)) * 0.25


def enlarge(at: Line, i: hl.Var) -> hl.Expr:
    return (at(i / 2) + at((i + 1) / 2)) * 0.5


def define() -> Peer:
    x, y, c, xi, yi, yo, dx, dy = hl.vars("x y c xi yi yo dx dy")
    src, dst = hl.ImageParam(hl.Float(32), 3, "src"), hl.Func("dst")
    src.dim(2).set_bounds(0, 4)
    edge = hl.BoundaryConditions.repeat_edge(src)
    down = [hl.Func("down_0")]
    down[0][x, y, c] = hl.select(c < 3, edge[x, y, c] * edge[x, y, 3], edge[x, y, 3])
    narrow = []
    for level in range(1, LEVELS):
        finer = down[-1]
        if level - 1 == CLAMPED:
            finer = hl.Func("clamped")
            last_x, last_y = src.width() / 2**CLAMPED, src.height() / 2**CLAMPED
            finer[x, y, c] = down[-1][hl.clamp(x, 0, last_x), hl.clamp(y, 0, last_y), c]
        narrow.append(resample(finer, reduce, 0, f"narrow_{level}"))
        down.append(resample(narrow[-1], reduce, 1, f"down_{level}"))

    filled = [hl.Func(f"filled_{level}") for level in range(LEVELS)]
    filled[-1][x, y, c] = down[-1][x, y, c]
    wide = {}
    for level in reversed(range(LEVELS - 1)):
        wide[level] = resample(filled[level + 1], enlarge, 0, f"wide_{level}")
        coarse = resample(wide[level], enlarge, 1, f"coarse_{level}")
        filled[level][x, y, c] = down[level][x, y, c] + (1.0 - down[level][x, y, 3]) * coarse[x, y, c]
    dst[x, y, c] = filled[0][x, y, c] / filled[0][x, y, 3]
    for d, extent in enumerate([src.width(), src.height(), 3]):
        dst.output_buffer().dim(d).set_bounds(0, extent)

    def schedule_cpu(target: hl.Target) -> None:
        lanes = float_lanes(target)
        for func in down[1:-1]:
            func.compute_root().reorder(x, c, y).split(y, yo, yi, 8).parallel(yo).vectorize(x, lanes)
            func.never_partition([c, yi, yo])
        rows = down[0].clone_in(narrow[0]).store_at(down[1], yo).compute_at(down[1], yi)
        rows.reorder(c, x, y).unroll(c).vectorize(x, lanes).never_partition([y])
        dst.split(x, x, xi, lanes).split(y, yo, yi, 32).reorder(xi, c, x, yi, yo)
        dst.vectorize(xi).unroll(c).parallel(yo).never_partition([yi, yo])
        for func in filled[1:]:
            func.store_at(dst, yo).compute_at(dst, yi).vectorize(x, lanes).never_partition_all()

    def schedule_gpu() -> None:
        for func in down[1:]:
            func.compute_root().never_partition_all().reorder(c, x, y).unroll(c).gpu_tile(x, y, xi, yi, 16, 16)
        for func in *filled[3::2], dst:
            func.compute_root().never_partition_all().reorder(c, x, y).unroll(c)
            func.tile(x, y, xi, yi, 32, 32, hl.TailStrategy.Auto if func is dst else hl.TailStrategy.RoundUp)
            func.tile(xi, yi, dx, dy, 2, 2).unroll(dx).unroll(dy).gpu_blocks(x, y).gpu_threads(xi, yi)
        for func, columns, rows in (filled[2], 1, 1), (wide[1], 2, 1), (filled[1], 2, 2):
            func.compute_at(dst, x).never_partition_all().reorder(c, x, y).unroll(c)
            func.tile(x, y, dx, dy, columns, rows).unroll(dx).unroll(dy).gpu_threads(x, y)

    return Peer([src], dst, schedule_cpu, schedule_gpu)
