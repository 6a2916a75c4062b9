"""Turns a peer into an object file. It is the only module outside peers/ and calls/ that needs Halide."""

import importlib
import time
from pathlib import Path

import halide as hl

from benchmarks import jobs
from benchmarks.peers import Peer

# A kernel's host code is built here and may run elsewhere.
CUDA_TARGET = "x86-64-linux-sse41-avx-avx2-f16c-fma-cuda-cuda_capability_86"


def halide_target(target: str) -> hl.Target:
    return hl.Target(CUDA_TARGET) if target == "cuda" else hl.get_host_target()


def compile_runtime(target: str, path: Path) -> None:
    hl.compile_standalone_runtime(str(path), halide_target(target))


def fix_layouts(peer: Peer, arguments: list[jobs.Argument]) -> None:
    for parameter, argument in zip([*peer.inputs, peer.output.output_buffer()], arguments, strict=True):
        if isinstance(argument, jobs.Input | jobs.Output):
            stride = 1
            for d, extent in enumerate(argument.extents):
                parameter.dim(d).set_bounds(0, extent).set_stride(stride)
                stride *= extent


def compile_peer(name: str, job: jobs.Job, target: str, path: Path) -> float:
    """Writes an object that defines the C function `name`, and returns the seconds that Halide took."""
    define = importlib.import_module(f"benchmarks.peers.{name}").define
    machine = halide_target(target).with_feature(hl.TargetFeature.NoRuntime)
    arguments = job.arguments(*job.sizes[0]) if job.fixed else []
    start = time.perf_counter()
    peer: Peer = define()
    if job.fixed:
        fix_layouts(peer, arguments)
    if target == "cuda" and peer.schedule_gpu:
        peer.schedule_gpu()
    else:
        peer.schedule_cpu(machine)
    peer.output.compile_to_object(str(path), peer.inputs, name, machine)
    return time.perf_counter() - start
