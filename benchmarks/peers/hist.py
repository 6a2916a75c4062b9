import halide as hl

from benchmarks.peers import Peer, float_lanes, luma

BINS = 256


def define() -> Peer:
    x, y, c, xi, yi = hl.vars("x y c xi yi")
    gray, row_counts, counts, running, equalized, dst = hl.funcs("gray row_counts counts running equalized dst")
    src = hl.ImageParam(hl.UInt(8), 3, "src")
    column, row, step = hl.RDom([(0, src.width())]), hl.RDom([(0, src.height())]), hl.RDom([(1, BINS - 1)]).x
    gray[x, y] = luma(src, x, y)
    row_counts[x, y] = 0
    row_counts[hl.i32(hl.clamp(gray[column, y], 0, 255)), y] += 1
    counts[x] = 0
    counts[x] += row_counts[x, row]
    running[x] = counts[0]
    running[step] = running[step - 1] + counts[step]

    equalized[x] = hl.clamp(running[x] * (255.0 / hl.f32(src.width() * src.height())), 0, 255)
    e = equalized[hl.u8(hl.clamp(gray[x, y], 0, 255))]
    v = (src[x, y, 0] - gray[x, y]) * hl.f32(0.713) + 128 - 128
    u = (src[x, y, 2] - gray[x, y]) * hl.f32(0.564) + 128 - 128
    channels = [e + hl.f32(1.4) * v, e - hl.f32(0.343) * u - hl.f32(0.711) * v, e + hl.f32(1.765) * u]
    dst[x, y, c] = hl.mux(c, [hl.u8(hl.clamp(channel, 0, 255)) for channel in channels])
    dst.output_buffer().dim(2).set_bounds(0, 3)

    def schedule_cpu(target: hl.Target) -> None:
        lanes = float_lanes(target)
        scratch = gray.clone_in(row_counts)
        table = row_counts.in_().compute_root().vectorize(x, lanes).parallel(y, 4)
        scratch.compute_at(table, y).vectorize(x, lanes)
        row_counts.compute_at(table, y).vectorize(x, lanes).update().reorder(y, column).unroll(y)
        counts.compute_root().vectorize(x, lanes)
        counts.update().split(x, x, xi, 4 * lanes).reorder(xi, row, x).vectorize(xi, lanes).unroll(xi).parallel(x)
        running.compute_root()
        equalized.compute_root().vectorize(x, lanes)
        dst.reorder(c, x, y).unroll(c).parallel(y, 8).vectorize(x, 2 * lanes)

    def schedule_gpu() -> None:
        warp, lane = hl.RVar("warp"), hl.RVar("lane")
        table = row_counts.in_().compute_root().split(x, x, xi, 64).vectorize(xi, 2).unroll(x)
        table.gpu_lanes(xi).gpu_blocks(y)
        row_counts.compute_at(table, y).store_in(hl.MemoryType.GPUShared)
        row_counts.split(x, x, xi, 64).vectorize(xi, 2).unroll(x).gpu_lanes(xi)
        row_counts.update().split(column, warp, lane, 32).reorder(lane, warp, y).atomic().gpu_lanes(lane)
        counts.compute_root().gpu_tile(x, xi, 16).update().gpu_tile(x, xi, 16)
        whole = equalized.compute_root().gpu_single_thread()
        running.compute_at(whole, hl.Var.outermost())
        dst.reorder(c, x, y).unroll(c).gpu_tile(x, y, xi, yi, 128, 4).vectorize(xi, 4)
        whole.in_().compute_at(dst, x).split(x, x, xi, 64).vectorize(xi, 2).gpu_threads(xi, x)

    return Peer([src], dst, schedule_cpu, schedule_gpu)
