import halide as hl
import numpy as np

from benchmarks.jobs import Argument, Job, Output, noise
from benchmarks.peers import Peer

DEPTH = 64


def arguments(tokens: int, heads: int) -> list[Argument]:
    extents = DEPTH, tokens, heads
    return [*(noise(np.float32, extents, -2, 2, seed) for seed in range(3)), Output(np.float32, extents)]


JOB = Job(arguments, sizes=[(1024, 8)], tolerance=1e-4)


def define() -> Peer:
    d, i, j, head = hl.vars("d i j head")
    score, peak, weight, total, mixed, dst = hl.funcs("score peak weight total mixed dst")
    q, k, v = (hl.ImageParam(hl.Float(32), 3, name) for name in "qkv")
    depth, keys = hl.RDom([(0, DEPTH)]), hl.RDom([(k.dim(1).min(), k.dim(1).extent())])
    score[j, i, head] = 0.0
    score[j, i, head] += q[depth, i, head] * k[depth, j, head]
    peak[i, head] = hl.Float(32).min()
    peak[i, head] = hl.max(peak[i, head], score[keys, i, head])
    weight[j, i, head] = hl.fast_exp((score[j, i, head] - peak[i, head]) * 0.125)
    total[i, head] = 0.0
    total[i, head] += weight[keys, i, head]
    mixed[d, i, head] = 0.0
    mixed[d, i, head] += weight[keys, i, head] * v[d, keys, head]
    dst[d, i, head] = mixed[d, i, head] / total[i, head]
    dst.output_buffer().dim(0).set_bounds(0, DEPTH)
    return Peer([q, k, v], dst)
