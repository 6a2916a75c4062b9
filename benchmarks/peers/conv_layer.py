import halide as hl

from benchmarks.peers import Peer, float_lanes

CHANNELS = 128


def define() -> Peer:
    o, x, y, n, oo, oi, xo, xi, yo, yi, t = hl.vars("o x y n oo oi xo xi yo yi t")
    sums, dst = hl.funcs("sums dst")
    src, weights = hl.ImageParam(hl.Float(32), 4, "src"), hl.ImageParam(hl.Float(32), 4, "weights")
    offsets = hl.ImageParam(hl.Float(32), 1, "offsets")
    r = hl.RDom([(0, CHANNELS), (0, 3), (0, 3)])
    k, i, j = r.x, r.y, r.z
    sums[o, x, y, n] = offsets[o]
    sums[o, x, y, n] += weights[o, i, j, k] * src[k, x + i, y + j, n]
    dst[o, x, y, n] = hl.max(0.0, sums[o, x, y, n])

    def schedule_cpu(target: hl.Target) -> None:
        lanes = float_lanes(target)
        vectors, positions = (4, 5) if lanes == 16 else (3, 4)
        dst.split(o, oo, oi, vectors * lanes).split(x, xo, xi, positions).reorder(oi, xi, xo, y, n, oo)
        dst.vectorize(oi, lanes).unroll(oi).unroll(xi).parallel(y).parallel(n).parallel(oo)
        sums.compute_at(dst, xo).vectorize(o, lanes).unroll(o).unroll(x).unroll(y)
        sums.update().reorder(o, x, y, k, i, j, n).vectorize(o, lanes).unroll(o).unroll(x).unroll(y).unroll(k, 2)
        loaded, broadcast = weights.in_(), src.in_()
        loaded.compute_at(sums, k).vectorize(loaded.args()[0], lanes).unroll(loaded.args()[0]).unroll(loaded.args()[3])
        broadcast.compute_at(sums, x).unroll(broadcast.args()[0])

    def schedule_gpu() -> None:
        chunk, pair, within = hl.RVar("chunk"), hl.RVar("pair"), hl.RVar("within")
        dst.split(x, xo, xi, 5).split(y, yo, yi, 5).split(o, oo, oi, 32).reorder(xi, yi, oi, xo, yo, oo, n)
        dst.gpu_lanes(oi).unroll(xi).unroll(yi).fuse(oo, n, t).gpu_blocks(xo, yo, t)
        sums.compute_at(dst, xo).store_in(hl.MemoryType.Register).gpu_lanes(o).unroll(x).unroll(y)
        update = sums.update().split(k, chunk, pair, 16).split(pair, pair, within, 2)
        update.reorder(o, within, x, y, i, j, pair, chunk).gpu_lanes(o)
        update.unroll(within).unroll(x).unroll(y).unroll(i).unroll(j)
        patch = src.in_().compute_at(sums, chunk)
        channel, column, row, _ = patch.args()
        patch.vectorize(channel, 2).split(column, xo, xi, 4).fuse(channel, xi, t).gpu_lanes(t).unroll(xo).unroll(row)

    return Peer([src, weights, offsets], dst, schedule_cpu, schedule_gpu)
