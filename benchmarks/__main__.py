"""Builds the examples and their peers, checks their outputs, and times them in turn."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import jobs, race, report
from benchmarks.blas import Cublas, OpenBlas, PeerMissingError, find_cublas
from benchmarks.build import ROOT, Library, build_halide, build_ours, library_path
from benchmarks.machines import Cpu, Gpu, Machine
from benchmarks.memcpy import Memcpy
from benchmarks.native import BenchmarkError, Pipeline


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def extents(text: str) -> jobs.Size:
    return tuple(map(positive, text.split("x")))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(jobs.names())}; all by default")
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="for both sides")
    parser.add_argument("--rounds", type=positive, default=21, help="samples of each side (default: %(default)s)")
    parser.add_argument("--size", type=extents, help="in place of each job's own: 640x480, or 64x48x32 for sgemm")
    parser.add_argument("--cublas", type=Path, help="the library to load, in place of searching for one")
    parser.add_argument("--hlsc", type=Path, help="a compiler in bin/, beside its lib/; by default build.sh builds one")
    parser.add_argument("--examples", type=Path, default=ROOT / "examples", help="the folder that holds each JOB.hls")
    parser.add_argument("--work", type=Path, default=ROOT / "build/benchmarks", help="where the libraries are kept")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="compare the outputs, and time nothing")
    mode.add_argument("--peers-only", action="store_true", help="build Halide's side, and run nothing")
    mode.add_argument("--prebuilt", action="store_true", help="build nothing, and race what --work holds")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.jobs if name not in jobs.names()]:
        parser.error(f"no job is called {unknown[0]}; choose from {', '.join(jobs.names())}")
    options.jobs = options.jobs or jobs.names()
    for name in options.jobs if options.size else []:
        if len(usual := jobs.load(name).sizes[0]) != len(options.size):
            parser.error(f"{name} takes a size of {len(usual)} numbers, such as {jobs.spell(usual)}")
    return options


def libraries(name: str, options: argparse.Namespace) -> dict[str, Library]:
    folder = options.work / options.target
    if options.prebuilt:
        paths = {side: library_path(folder, name, side) for side in ("hlsc", "halide")}
        return {side: Library(path) for side, path in paths.items() if side == "hlsc" or path.exists()}
    ours = build_ours(name, options.target, options.hlsc, options.examples, folder)
    if jobs.load(name).peer != "halide":
        return {"hlsc": ours}
    return {"hlsc": ours, "halide": build_halide(name, options.target, folder)}


def library_peer(name: str, machine: Machine, options: argparse.Namespace) -> OpenBlas | Cublas | Memcpy | None:
    kind = jobs.load(name).peer
    if kind == "halide":
        return None
    peer: OpenBlas | Cublas | Memcpy
    try:
        if kind == "memcpy":
            peer = Memcpy(machine, options.threads)
        else:
            peer = find_cublas(options.cublas) if isinstance(machine, Gpu) else OpenBlas(options.threads)
    except PeerMissingError as error:
        print(f"{name}: the peer is missing, so hlsc runs alone: {error}")
        return None
    print(f"{name}: the peer is {peer.description}")
    return peer


def check_outputs(job: jobs.Job, arguments: list[jobs.Argument], course: race.Course) -> str:
    """Says what was found right."""
    if job.reference:
        inputs = [argument.values for argument in arguments if isinstance(argument, jobs.Input)]
        expected = job.reference(*inputs)
        for side in course.calls:
            wanted = inputs[0].reshape(expected.shape) if side == Memcpy.side else expected
            race.check(course, side, [wanted], "NumPy", job.tolerance)
        return f"NumPy agrees with {' and '.join(course.calls)}"
    if "halide" not in course.calls:
        return "there is no peer to check the output against"
    race.check_against_halide(course, job.tolerance)
    return "the outputs agree"


def run_job(name: str, machine: Machine, options: argparse.Namespace) -> Iterator[report.Result]:
    job, built = jobs.load(name), libraries(name, options)
    pipelines = [Pipeline(library.path, name, side) for side, library in built.items()]
    for pipeline in pipelines:
        machine.prepare(pipeline)
    contestants: list[race.Contestant] = [*pipelines]
    if library := library_peer(name, machine, options):
        contestants.append(library)
    peer = contestants[1].side if len(contestants) > 1 else None
    compile_seconds = [library.compile_seconds for library in built.values()]

    for size in [options.size] if options.size else job.sizes + (job.gpu_sizes if options.target == "cuda" else []):
        arguments = job.arguments(*size)
        with race.lay_out(machine, contestants, arguments) as course:
            print(f"{name} at {jobs.spell(size)}: {check_outputs(job, arguments, course)}", file=sys.stderr)
            if not options.check:
                sides = ["hlsc", peer, peer] if peer else ["hlsc"]  # against itself, the peer shows how much is noise
                times = race.time_in_turn(machine, [course.calls[side] for side in sides], options.rounds)
                yield report.Result(name, size, times, compile_seconds, peer, job.work)


def run(options: argparse.Namespace) -> int:
    folder = options.work / options.target
    folder.mkdir(parents=True, exist_ok=True)
    if options.peers_only:
        for name in options.jobs:
            if jobs.load(name).peer == "halide":
                print(build_halide(name, options.target, folder).path)
        return 0

    machine = Gpu() if options.target == "cuda" else Cpu()
    if isinstance(machine, Gpu) and not machine.has_clock() and not options.check:
        raise BenchmarkError("this driver gives no timings, so pass --check")
    if not options.hlsc and not options.prebuilt:
        subprocess.run([ROOT / "build.sh"], check=True)
        options.hlsc = ROOT / "build/bin/hlsc"
    os.environ["HLS_NUM_THREADS"] = os.environ["HL_NUM_THREADS"] = str(options.threads)

    status = 0
    results: list[report.Result] = []
    for name in options.jobs:
        try:
            results += run_job(name, machine, options)
        except (BenchmarkError, MemoryError, subprocess.CalledProcessError) as error:
            print(f"{name}: error: {error}", file=sys.stderr)
            status = 1
    if results:
        print(f"{machine.describe()}, {options.threads} host threads, medians of {options.rounds} rounds\n")
        print(report.tables(results))
    return status


if __name__ == "__main__":
    try:
        sys.exit(run(parse_options()))
    except (BenchmarkError, subprocess.CalledProcessError, OSError) as failure:
        sys.exit(f"error: {failure}")
