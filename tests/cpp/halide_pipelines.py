"""Has Halide compile the `slope` of on_cpu.hls ahead of time, for the CPU and for CUDA, into the current folder."""

import halide as hl

CPU = hl.get_host_target()
CUDA = CPU.with_feature(hl.TargetFeature.CUDA).with_feature(hl.TargetFeature.CUDACapability80)


def compile_slope(name, target):
    x, y, xi, yi = hl.vars("x y xi yi")
    src = hl.ImageParam(hl.Int(32), 2, "src")
    dst = hl.Func("dst")
    dst[x, y] = 3 * src[x + 2, y + 1] - src[x - 1, y]
    if target.has_gpu_feature():
        dst.gpu_tile(x, y, xi, yi, 8, 4, hl.TailStrategy.GuardWithIf)
    dst.compile_to_file(name, [src], name, target.with_feature(hl.TargetFeature.NoRuntime))


compile_slope("halide_slope", CPU)
compile_slope("halide_gpu_slope", CUDA)
hl.compile_standalone_runtime("halide_runtime.o", CUDA)
