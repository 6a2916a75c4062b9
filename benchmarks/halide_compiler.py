"""Turns a peer into an object file. As a program, it lets an autoscheduler do so, within a limit.

python -m benchmarks.halide_compiler RECIPE OBJECT
"""

import importlib
import json
import signal
import sys
from pathlib import Path

import halide as hl

from benchmarks import jobs
from benchmarks.peers import Peer
from benchmarks.recipe import AUTOSCHEDULER_SECONDS, Recipe

AVX2_TARGET = "x86-64-linux-sse41-avx-avx2-f16c-fma"
CUDA_TARGET = f"{AVX2_TARGET}-cuda-cuda_capability_86"  # a kernel's host code is built here and may run elsewhere


def halide_target(target: str, avx2: bool = False) -> hl.Target:
    return hl.Target(CUDA_TARGET) if target == "cuda" else hl.Target(AVX2_TARGET) if avx2 else hl.get_host_target()


def compile_runtime(target: str, avx2: bool, path: Path) -> None:
    hl.compile_standalone_runtime(str(path), halide_target(target, avx2))


def fix_layouts(peer: Peer, arguments: list[jobs.Argument]) -> None:
    for parameter, argument in zip([*peer.inputs, peer.output.output_buffer()], arguments, strict=True):
        if isinstance(argument, jobs.Input | jobs.Output):
            stride = 1
            for d, extent in enumerate(argument.extents):
                parameter.dim(d).set_bounds(0, extent).set_stride(stride)
                stride *= extent


def autoschedule(peer: Peer, arguments: list[jobs.Argument], recipe: Recipe, machine: hl.Target) -> None:
    for parameter, argument in zip([*peer.inputs, peer.output], arguments, strict=True):
        if isinstance(argument, jobs.Input | jobs.Output):
            mins = argument.mins if isinstance(argument, jobs.Output) else ()
            parameter.set_estimates([(mins[d] if d < len(mins) else 0, n) for d, n in enumerate(argument.extents)])
        else:
            parameter.set_estimate(argument.item())
    hl.load_plugin(str(next(Path(hl.__file__).parent.glob(f"lib*/libautoschedule_{recipe.schedule.lower()}.so"))))
    # The limit is on processor time, so that a busy machine leaves no false failure in the cache.
    signal.setitimer(signal.ITIMER_PROF, AUTOSCHEDULER_SECONDS)
    settings = hl.AutoschedulerParams(recipe.schedule, {"parallelism": str(recipe.threads)})
    hl.Pipeline(peer.output).apply_autoscheduler(machine, settings)
    signal.setitimer(signal.ITIMER_PROF, AUTOSCHEDULER_SECONDS)  # as long again for compiling what it found


def compile_peer(recipe: Recipe, arguments: list[jobs.Argument], path: Path) -> None:
    """Writes an object that defines the C function. `arguments` are those for the recipe's size, if it has one."""
    peer: Peer = importlib.import_module(f"benchmarks.{recipe.package}.{recipe.name}").define()
    machine = halide_target(recipe.target, recipe.avx2).with_feature(hl.TargetFeature.NoRuntime)
    if recipe.fixed:
        fix_layouts(peer, arguments)
    if not recipe.is_expert:
        autoschedule(peer, arguments, recipe, machine)
    elif recipe.target == "cuda" and peer.schedule_gpu:
        peer.schedule_gpu()
    else:
        assert peer.schedule_cpu
        peer.schedule_cpu(machine)
    peer.output.compile_to_object(str(path), peer.inputs, recipe.name, machine)


if __name__ == "__main__":
    wanted = Recipe(**json.loads(sys.argv[1]))
    try:
        compile_peer(wanted, jobs.load(wanted.name)[wanted.name].arguments(*wanted.size), Path(sys.argv[2]))
    except hl.HalideError as error:
        print(error, file=sys.stderr)
        sys.exit(Recipe.REFUSED)
