from collections.abc import Callable
from functools import partial

import halide as hl

from benchmarks.peers import Peer, total

ROUND_UP = hl.TailStrategy.RoundUp
STRIP = 32

Step = tuple[int, int]
ACROSS, DOWN, RISING, FALLING = (1, 0), (0, 1), (1, -1), (1, 1)
RED, BLUE = (1, 0), (0, 1)  # their places in a 2x2 cell. The other two are green.


def mean(a: hl.Expr, b: hl.Expr) -> hl.Expr:
    return hl.u16((hl.u32(a) + b + 1) / 2)


def byte_mean(a: hl.Expr, b: hl.Expr) -> hl.Expr:
    return hl.u8((hl.u16(a) + b + 1) / 2)


def demosaic(planes: hl.Func) -> tuple[hl.Func, list[hl.Func]]:
    """The full-colour image, and the planes of green at the red and the blue sites."""
    x, y, c = planes.args()
    greens = {RED: hl.Func("green_at_red"), BLUE: hl.Func("green_at_blue")}

    # A site is given by its offset from the corner of the cell (x, y).
    def sample(i: int, j: int) -> hl.Expr:
        return planes[x + i // 2, y + j // 2, i % 2 + 2 * (j % 2)]

    def green(i: int, j: int) -> hl.Expr:
        return greens[i % 2, j % 2][x + i // 2, y + j // 2] if (i + j) % 2 else sample(i, j)

    def pair(i: int, j: int, step: Step) -> list[hl.Expr]:
        return [sample(i + side * step[0], j + side * step[1]) for side in (-1, 1)]

    def is_smoother(i: int, j: int, step: Step, other: Step) -> hl.Expr:
        return hl.absd(*pair(i, j, step)) < hl.absd(*pair(i, j, other))

    def estimate(i: int, j: int, step: Step) -> hl.Expr:
        green_between = mean(green(i - step[0], j - step[1]), green(i + step[0], j + step[1]))
        return green(i, j) - green_between + mean(*pair(i, j, step))

    def colour(home: Step, i: int, j: int) -> hl.Expr:
        if (i, j) == home:
            return sample(i, j)
        if i == home[0] or j == home[1]:
            return estimate(i, j, DOWN if i == home[0] else ACROSS)
        return hl.select(is_smoother(i, j, RISING, FALLING), estimate(i, j, RISING), estimate(i, j, FALLING))

    for site, func in greens.items():
        func[x, y] = hl.select(is_smoother(*site, ACROSS, DOWN), mean(*pair(*site, ACROSS)), mean(*pair(*site, DOWN)))

    def interleave(cell: list[list[hl.Expr]]) -> hl.Expr:
        rows = [hl.Func() for _ in cell]
        for row, values in zip(rows, cell, strict=True):
            even, odd = hl.Func(), hl.Func()
            even[x, y], odd[x, y] = values
            row[x, y] = hl.select(x % 2 == 0, even[x / 2, y], odd[x / 2, y])
        return hl.select(y % 2 == 0, *(hl.Expr(row[x, y / 2]) for row in rows))

    channels: list[Callable[[int, int], hl.Expr]] = [partial(colour, RED), green, partial(colour, BLUE)]
    rgb = hl.Func("rgb")
    rgb[x, y, c] = hl.i16(hl.mux(c, [interleave([[at(i, j) for i in (0, 1)] for j in (0, 1)]) for at in channels]))
    return rgb, list(greens.values())


def tone(index: hl.Var, exponent: hl.Param, contrast: hl.Param, black: hl.Param, white: hl.Param) -> hl.Expr:
    t = hl.pow(hl.clamp(hl.f32(index - black) / hl.f32(white - black), 0.0, 1.0), 1.0 / exponent)
    k = 2.0 - hl.pow(2.0, contrast / 100.0)
    low, high = ((2.0 - 2.0 * k) * s * s + k * s for s in (t, 1.0 - t))
    level = hl.u8(hl.clamp(255.0 * hl.select(t > 0.5, 1.0 - high, low) + 0.5, 0.0, 255.0))
    return hl.select(index <= black, hl.u8(0), index > white, hl.u8(255), level)


def define() -> Peer:
    x, y, c, xi, yi, yo, dx, dy = hl.vars("x y c xi yi yo dx dy")
    capped, planes, matrix, corrected, table = hl.funcs("capped planes matrix corrected table")
    toned, amount, columns, dst = hl.funcs("toned amount columns dst")
    raw = hl.ImageParam(hl.UInt(16), 2, "raw")
    warm, cool = (hl.ImageParam(hl.Float(32), 2, name) for name in ("warm", "cool"))
    reals = [hl.Param(hl.Float(32), name) for name in ("temperature", "exponent", "contrast", "sharpening")]
    temperature, exponent, contrast, sharpening = reals
    black, white = hl.Param(hl.Int(32), "black"), hl.Param(hl.Int(32), "white")

    def near(i: int, j: int) -> hl.Expr:
        return raw[x + 16 + i, y + 12 + j]

    capped[x, y] = hl.min(near(0, 0), hl.max(near(-2, 0), near(2, 0), near(0, -2), near(0, 2)))
    planes[x, y, c] = hl.mux(c, [capped[2 * x + i, 2 * y + j] for j in (0, 1) for i in (0, 1)])
    rgb, greens = demosaic(planes)

    weight = (1.0 / temperature - hl.f32(1 / 3200)) / hl.f32(1 / 7000 - 1 / 3200)
    matrix[x, y] = hl.i16(256.0 * (weight * warm[x, y] + (1.0 - weight) * cool[x, y]))
    rows = [matrix[3, j] + total(matrix[i, j] * hl.i32(rgb[x, y, i]) for i in range(3)) for j in range(3)]
    corrected[x, y, c] = hl.mux(c, [hl.i16(row / 256) for row in rows])
    table[x] = tone(x, exponent, contrast, black, white)
    toned[x, y, c] = table[hl.clamp(corrected[x, y, c], 0, 1023)]

    amount[()] = hl.u8_sat(32.0 * sharpening)
    columns[x, y, c] = byte_mean(byte_mean(toned[x, y - 1, c], toned[x, y + 1, c]), toned[x, y, c])
    smooth = byte_mean(byte_mean(columns[x - 1, y, c], columns[x + 1, y, c]), columns[x, y, c])
    detail = hl.i16(toned[x, y, c]) - hl.i16(smooth)
    dst[x, y, c] = hl.u8_sat(hl.i16(toned[x, y, c]) + detail * amount[()] / 32)
    dst.output_buffer().dim(2).set_bounds(0, 3)

    def fix_output(width_step: int, height_step: int) -> None:
        out = dst.output_buffer()
        dst.bound(c, 0, 3).bound(x, 0, out.width() / width_step * width_step)
        dst.bound(y, 0, out.height() / height_step * height_step)

    def schedule_cpu(target: hl.Target) -> None:
        lanes = 2 * target.natural_vector_size(hl.UInt(16))
        fix_output(lanes, STRIP)
        for func in matrix, table, amount:
            func.compute_root()
        dst.reorder(c, x, y).split(y, yi, dy, 2, ROUND_UP).split(yi, yo, yi, STRIP // 2)
        dst.parallel(yo).vectorize(x, lanes, ROUND_UP).unroll(c)
        for func in capped, planes, *greens, toned:
            func.store_at(dst, yo).compute_at(dst, yi)
        for func in capped, planes, *greens:
            func.fold_storage(y, 4)
        row = hl.VarOrRVar(y)  # with any argument to convert, the bindings would take `raw` for a func, and drop this
        capped.prefetch(raw, row, row, hl.i32(2)).tile(x, y, dx, dy, lanes, 2).vectorize(dx).unroll(dy)
        planes.reorder(c, x, y).vectorize(x, lanes, ROUND_UP).unroll(c)
        for func in greens:
            func.vectorize(x, lanes, ROUND_UP)
        greens[1].compute_with(greens[0], x, hl.LoopAlignStrategy.AlignStart)
        toned.reorder(c, x, y).tile(x, y, dx, dy, lanes, 2, ROUND_UP).vectorize(dx).unroll(dy).unroll(c)
        corrected.compute_at(toned, x).reorder(c, x, y).vectorize(x).unroll(c)
        rgb.compute_at(toned, x).reorder(c, x, y).vectorize(x).unroll(y).unroll(c)

    def schedule_gpu() -> None:
        fix_output(2, 2)
        for func in matrix, amount:
            func.compute_root().gpu_single_thread()
        table.compute_root().gpu_tile(x, xi, 32)
        dst.reorder(c, x, y).unroll(x, 2).gpu_tile(x, y, xi, yi, 28, 12)
        capped.compute_at(dst, x).tile(x, y, dx, dy, 2, 2).unroll(dx).unroll(dy).gpu_threads(x, y)
        planes.compute_at(dst, x).reorder(c, x, y).unroll(c).gpu_threads(x, y)
        for func in greens:
            func.compute_at(dst, x).gpu_threads(x, y)
        for func in rgb, corrected, toned:
            func.compute_at(dst, x).reorder(c, x, y).unroll(c).unroll(x, 2).gpu_threads(x, y)

    return Peer([raw, warm, cool, *reals, black, white], dst, schedule_cpu, schedule_gpu)
