from dataclasses import dataclass

import halide as hl

from benchmarks.peers import Peer, float_lanes


@dataclass(frozen=True)
class Pass:
    swept: hl.Func
    along: hl.RDom
    transposed: hl.Func


def define() -> Peer:
    x, y, c, xo, yo, xi, yi, t = hl.vars("x y c xo yo xi yi t")
    src, gain = hl.ImageParam(hl.Float(32), 3, "src"), hl.Param(hl.Float(32), "gain")

    def filter_columns(image: hl.Func | hl.ImageParam, height: hl.Expr, name: str) -> Pass:
        swept, transposed = hl.Func(f"{name}_swept"), hl.Func(name)
        down = hl.RDom([(1, height - 1)])
        up = height - 1 - down
        swept[x, y, c] = hl.undef(hl.Float(32))
        swept[x, 0, c] = image[x, 0, c]
        swept[x, down, c] = (1.0 - gain) * swept[x, down - 1, c] + gain * image[x, down, c]
        swept[x, up, c] = (1.0 - gain) * swept[x, up + 1, c] + gain * swept[x, up, c]
        transposed[x, y, c] = swept[y, x, c]
        return Pass(swept, down, transposed)

    first = filter_columns(src, src.height(), "turned")
    second = filter_columns(first.transposed, src.width(), "dst")

    def schedule_cpu(target: hl.Target) -> None:
        lanes = float_lanes(target)
        for each in first, second:
            out = each.transposed.compute_root().tile(x, y, xo, yo, x, y, lanes, 4 * lanes).split(y, y, yi, lanes)
            out.vectorize(x).fuse(yo, c, t).parallel(t)  # Halide 21 is slower with `yi` vectorized too
            each.swept.compute_at(out, t).update(0).vectorize(x)
            for sweep in 1, 2:
                each.swept.update(sweep).reorder(x, each.along).vectorize(x)

    def schedule_gpu() -> None:
        for each in first, second:
            out = each.transposed.compute_root().tile(x, y, xi, yi, 32, 32).gpu_blocks(y, c).gpu_lanes(xi)
            each.swept.compute_at(out, y).store_in(hl.MemoryType.Heap).update(0).gpu_lanes(x)
            for sweep in 1, 2:
                each.swept.update(sweep).unroll(each.along, 8).gpu_lanes(x)
            tile = each.swept.in_().compute_at(out, x).store_in(hl.MemoryType.GPUShared)
            tile.align_storage(x, 33).gpu_lanes(x)

    return Peer([src, gain], second.transposed, schedule_cpu, schedule_gpu)
