import halide as hl

from benchmarks.peers import Peer


def define() -> Peer:
    x, y, xi, yi, row = hl.vars("x y xi yi row")
    rows, dst = hl.funcs("rows dst")
    src = hl.ImageParam(hl.UInt(16), 2, "src")
    rows[x, y] = (src[x, y] + src[x + 1, y] + src[x + 2, y]) / 3
    dst[x, y] = (rows[x, y] + rows[x, y + 1] + rows[x, y + 2]) / 3

    def schedule_cpu(_: hl.Target) -> None:
        dst.split(y, y, yi, 32).parallel(y).vectorize(x, 16)
        rows.store_at(dst, y).compute_at(dst, x).vectorize(x, 16)

    def schedule_gpu() -> None:
        dst.vectorize(x, 2).split(y, y, row, 8).reorder(row, x).unroll(row).gpu_tile(x, y, xi, yi, 32, 1)

    return Peer([src], dst, schedule_cpu, schedule_gpu)
