import math

import halide as hl

from benchmarks.peers import Peer, float_lanes


def tap_tables(extent: hl.Expr, size: hl.Param, i: hl.Var, k: hl.Var) -> tuple[hl.Expr, hl.RDom, list[hl.Func]]:
    """Where the window of output `i` starts, its taps, and the table of its weights with the funcs that make it."""
    kernel, area, weights = hl.Func(), hl.Func(), hl.Func()
    scale = hl.f64(extent) / size
    widening = hl.max(scale, 1)
    count = hl.min(hl.i32(hl.ceil(6 * widening)), extent)
    taps = hl.RDom([(0, count)])
    centre = (hl.f64(2 * i + 1) * scale - 1) / 2
    first = hl.clamp(hl.i32(hl.floor(centre - 3 * widening)) + 1, 0, extent - count)

    distance = hl.abs(hl.f32(first + k - centre)) / hl.f32(widening)
    angle = hl.f32(math.pi) * distance
    lobes = 3 * hl.fast_sin(angle) * hl.fast_sin(angle / 3) / (angle * angle)
    kernel[i, k] = hl.select(distance < hl.f32(1e-4), 1.0, distance < 3, lobes, 0.0)
    area[i] = hl.sum(kernel[i, taps])
    weights[i, k] = kernel[i, k] / area[i]
    return first, taps, [weights, kernel, area]


def define() -> Peer:
    x, y, c, i, k, xi, yi, yo = hl.vars("x y c i k xi yi yo")
    along_y, along_x, dst = hl.funcs("along_y along_x dst")
    src = hl.ImageParam(hl.UInt(8), 3, "src")
    width, height = hl.Param(hl.Int(32), "width"), hl.Param(hl.Int(32), "height")
    first_x, kx, tables_x = tap_tables(src.width(), width, x, k)
    first_y, ky, tables_y = tap_tables(src.height(), height, y, k)

    # The first pass treats a row as plain bytes, so that it need not separate the channels.
    along_y[i, y] += tables_y[0][y, ky] * hl.f32(src[i / 3, first_y + ky, i % 3])
    along_x[x, y, c] += tables_x[0][x, kx] * along_y[3 * (first_x + kx) + c, y]
    dst[x, y, c] = hl.u8(hl.clamp(along_x[x, y, c] + 0.5, 0.0, 255.0))
    for image in src, dst.output_buffer():
        image.dim(0).set_stride(3).set_min(0)
        image.dim(1).set_min(0)
        image.dim(2).set_stride(1).set_bounds(0, 3)

    def schedule_cpu(target: hl.Target) -> None:
        lanes = float_lanes(target)
        for (weights, *parts), along in (tables_x, x), (tables_y, y):
            weights.compute_root().reorder(k, along).vectorize(along, lanes)
            for func in parts:
                func.compute_at(weights, along).vectorize(along)

        # A strip is transposed between the passes, so that the second has a row in each lane and needs no gathers.
        dst.split(y, yo, yi, lanes).reorder(c, x, yi, yo).parallel(yo).vectorize(x, lanes).unroll(c)
        rows = along_y.in_().compute_at(dst, yo).vectorize(i, 8 * lanes)
        along_y.compute_at(rows, i).vectorize(i).update().reorder(i, ky).vectorize(i)
        columns = rows.in_().compute_at(dst, yo).reorder_storage(y, i)
        columns.split(i, i, xi, 4).reorder(y, xi, i).vectorize(y).vectorize(xi)
        sums = along_x.in_().compute_at(dst, yo).reorder_storage(y, c, x)
        sums.split(x, x, xi, 4).reorder(y, c, xi, x).vectorize(y).unroll(c).unroll(xi)
        along_x.compute_at(sums, x).reorder_storage(y, c, x).vectorize(y).unroll(c).unroll(x)
        along_x.update().reorder(y, c, x, kx).vectorize(y).unroll(c).unroll(x)

    return Peer([src, width, height], dst, schedule_cpu)
