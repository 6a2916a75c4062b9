"""The same jobs in Halide, scheduled by the strategies of Halide's own apps. The module NAME holds `define`."""

import importlib
import time
from dataclasses import dataclass
from pathlib import Path

import halide as hl

# A kernel's host code is built here and may run elsewhere.
CUDA_TARGET = "x86-64-linux-sse41-avx-avx2-f16c-fma-cuda-cuda_capability_86"


@dataclass(frozen=True)
class Peer:
    inputs: list[hl.ImageParam | hl.Param]
    outputs: list[hl.Func]
    strict_floats: bool = True


def halide_target(target: str) -> hl.Target:
    return hl.Target(CUDA_TARGET) if target == "cuda" else hl.get_host_target()


def compile_runtime(target: str, path: Path) -> None:
    hl.compile_standalone_runtime(str(path), halide_target(target))


def compile_peer(name: str, target: str, path: Path) -> float:
    """Writes an object that defines the C function `name`, and returns the seconds that Halide took."""
    define = importlib.import_module(f"{__name__}.{name}").define
    machine = halide_target(target).with_feature(hl.TargetFeature.NoRuntime)
    start = time.perf_counter()
    peer: Peer = define(machine)
    if peer.strict_floats:
        machine = machine.with_feature(hl.TargetFeature.StrictFloat)
    hl.Pipeline(peer.outputs).compile_to_object(str(path), peer.inputs, name, machine)
    return time.perf_counter() - start


def luma(image: hl.Func | hl.ImageParam, x: hl.Var, y: hl.Var) -> hl.Expr:
    return hl.f32(0.299) * image[x, y, 0] + hl.f32(0.587) * image[x, y, 1] + hl.f32(0.114) * image[x, y, 2]
