import halide as hl

from benchmarks.peers import Line, Peer, resample

CELL = 8


def binomial(at: Line, i: hl.Var) -> hl.Expr:
    return at(i - 2) + 4 * at(i - 1) + 6 * at(i) + 4 * at(i + 1) + at(i + 2)


def define() -> Peer:
    x, y, z, c, xi, yi, zi = hl.vars("x y z c xi yi zi")
    grid, sliced, dst = hl.funcs("grid sliced dst")
    src, range_step = hl.ImageParam(hl.Float(32), 2, "src"), hl.Param(hl.Float(32), "range_step")
    cell = hl.RDom([(0, CELL), (0, CELL)])
    edge = hl.BoundaryConditions.repeat_edge(src)
    value = hl.clamp(edge[CELL * x + cell.x - CELL // 2, CELL * y + cell.y - CELL // 2], 0.0, 1.0)
    grid[x, y, z, c] = 0.0
    grid[x, y, hl.i32(value * (1.0 / range_step) + 0.5), c] += hl.mux(c, [value, 1.0])
    along_z = resample(grid, binomial, 2, "along_z")
    along_x = resample(along_z, binomial, 0, "along_x")
    along_y = resample(along_x, binomial, 1, "along_y")

    level = hl.clamp(src[x, y], 0.0, 1.0) * (1.0 / range_step)
    i, j, k = x / CELL, y / CELL, hl.i32(level)

    def in_plane(plane: hl.Expr) -> hl.Expr:
        rows = [
            hl.lerp(along_y[i, r, plane, c], along_y[i + 1, r, plane, c], hl.f32(x % CELL) / CELL) for r in (j, j + 1)
        ]
        return hl.lerp(*rows, hl.f32(y % CELL) / CELL)

    sliced[x, y, c] = hl.lerp(in_plane(k), in_plane(k + 1), level - k)
    dst[x, y] = sliced[x, y, 0] / sliced[x, y, 1]

    def schedule_cpu(_: hl.Target) -> None:
        along_x.compute_root().reorder(c, x, z, y).parallel(y).vectorize(x, 8).unroll(c)
        along_z.compute_at(along_x, y).reorder(c, x, z, y).vectorize(x, 8).unroll(c)
        grid.compute_at(along_x, y).vectorize(x, 8).update().reorder(c, cell.x, cell.y, x, y).unroll(c)
        dst.split(y, y, yi, 8).parallel(y).vectorize(x, 8)
        along_y.compute_at(dst, y).store_in(hl.MemoryType.Stack).reorder_storage(c, z, x, y)
        along_y.reorder(c, x, y, z).vectorize(x, 8).unroll(c)

    def schedule_gpu() -> None:
        along_z.compute_root().reorder(c, z, x, y).gpu_tile(x, y, xi, yi, 8, 8)
        grid.compute_at(along_z, x).reorder(c, z, x, y).gpu_threads(x, y)
        grid.update().reorder(c, cell.x, cell.y, x, y).gpu_threads(x, y).unroll(c)
        for func in along_x, along_y:
            func.compute_root().reorder_storage(c, x, y, z).reorder(c, x, y, z).vectorize(c)
            func.unroll(y, 2, hl.TailStrategy.RoundUp).gpu_tile(x, y, z, xi, yi, zi, 32, 8, 1, hl.TailStrategy.RoundUp)
        dst.gpu_tile(x, y, xi, yi, 32, 8)
        sliced.compute_at(dst, xi).vectorize(c)

    return Peer([src, range_step], dst, schedule_cpu, schedule_gpu)
