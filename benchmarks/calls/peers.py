"""The pipelines of small.hls in Halide, with the same schedules."""

from pathlib import Path

import halide as hl

from benchmarks.halide_compiler import halide_target


def compile_peer(name: str, path: Path) -> None:
    x, y, yi = hl.vars("x y yi")
    rows, dst = hl.funcs("rows dst")
    src = hl.ImageParam(hl.UInt(16), 2, "src")
    rows[x, y] = (src[x, y] + src[x + 1, y] + src[x + 2, y]) / 3
    dst[x, y] = 65535 - src[x, y] if name == "invert" else (rows[x, y] + rows[x, y + 1] + rows[x, y + 2]) / 3
    dst.vectorize(x, 16)
    if name == "blur_stored":
        rows.compute_root().vectorize(x, 16)
    if name == "blur_parallel":
        dst.split(y, y, yi, 8).parallel(y)
        rows.compute_at(dst, y).vectorize(x, 16)
    dst.compile_to_object(str(path), [src], name, halide_target("cpu").with_feature(hl.TargetFeature.NoRuntime))
