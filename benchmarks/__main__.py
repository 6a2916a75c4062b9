"""Builds the examples and their peers, checks their outputs, and times them in turn."""

import argparse
import itertools
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks import jobs, race, report
from benchmarks.blas import OpenBlas, find_cublas
from benchmarks.build import ROOT, Library, build_halide, build_ours, find_ours, library_path
from benchmarks.imaging import GridSample, Interpolate, Pillow, Remap
from benchmarks.machines import Cpu, Gpu, Machine
from benchmarks.memcpy import Memcpy
from benchmarks.native import BenchmarkError, PeerMissingError, Pipeline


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
    mode.add_argument("--calls", action="store_true", help="in place of the jobs, time one call on a 16x16 image")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.jobs if name not in jobs.names()]:
        parser.error(f"no job is called {unknown[0]}; choose from {', '.join(jobs.names())}")
    if options.calls and (options.jobs or options.size or options.target != "cpu"):
        parser.error("--calls has its own jobs and size, and runs on the cpu")
    options.jobs = options.jobs or jobs.names()
    for name in options.jobs if options.size else []:
        if len(usual := next(iter(jobs.load(name).values())).sizes[0]) != len(options.size):
            parser.error(f"{name} takes a size of {len(usual)} numbers, such as {jobs.spell(usual)}")
    return options


def libraries(source: Path, name: str, job: jobs.Job, options: argparse.Namespace) -> dict[str, Library]:
    folder = options.work / options.target
    has_halide = "halide" in job.peers_on(options.target)
    if options.prebuilt:
        halide = library_path(folder, name, "halide")
        return find_ours(name, folder) | ({"halide": Library(halide)} if has_halide and halide.exists() else {})
    ours = build_ours(source, name, options.target, options.hlsc, folder)
    return ours | ({"halide": build_halide(name, job, options.target, folder)} if has_halide else {})


def library_peers(name: str, job: jobs.Job, machine: Machine, options: argparse.Namespace) -> Iterator[race.Contestant]:
    makers: dict[jobs.PeerKind, Callable[[], race.LibraryPeer]] = {
        "blas": lambda: find_cublas(options.cublas) if isinstance(machine, Gpu) else OpenBlas(options.threads),
        "memcpy": lambda: Memcpy(machine, options.threads),
        "remap": lambda: Remap(job.cubic, options.threads),
        "pillow": lambda: Pillow(options.threads),
        "grid_sample": lambda: GridSample(job.cubic),
        "interpolate": Interpolate,
    }
    for make in (makers[kind] for kind in job.peers_on(options.target) if kind != "halide"):
        try:
            peer = make()
        except PeerMissingError as error:
            print(f"{name}: the peer is missing, so hlsc runs without it: {error}")
        else:
            print(f"{name}: the peer is {peer.description}")
            yield peer


def check_outputs(job: jobs.Job, arguments: list[jobs.Argument], course: race.Course) -> str:
    """Says what was found right."""
    if job.reference:
        inputs = [value.values if isinstance(value, jobs.Input) else value for value in arguments]
        values = [value for value in inputs if not isinstance(value, jobs.Output)]
        expected = job.reference(*values)
        for side in course.calls:
            wanted = np.reshape(values[0], expected.shape) if side == Memcpy.side else expected
            race.check(course, side, [wanted], "NumPy", job.leeway.get(side, job.tolerance))
        return f"NumPy agrees with {' and '.join(course.calls)}"
    if "halide" not in course.calls:
        return "there is no peer to check the output against"
    for side in course.calls.keys() - {"halide"}:
        race.check_against_halide(course, side, job.tolerance, job.outliers)
    return "the outputs agree"


def run_job(
    source: Path, name: str, job: jobs.Job, machine: Machine, options: argparse.Namespace
) -> Iterator[report.Result]:
    built = libraries(source, name, job, options)
    pipelines = [Pipeline(library.path, name, side) for side, library in built.items()]
    for pipeline in pipelines:
        machine.prepare(pipeline)
    contestants = [*pipelines, *library_peers(name, job, machine, options)]
    ours = [side for side in built if side != "halide"]
    peers = [contestant.side for contestant in contestants if contestant.side not in ours]

    for size in [options.size] if options.size else job.sizes + (job.gpu_sizes if options.target == "cuda" else []):
        arguments = job.arguments(*size)
        with race.lay_out(machine, contestants, arguments) as course:
            print(f"{name} at {jobs.spell(size)}: {check_outputs(job, arguments, course)}", file=sys.stderr)
            if options.check:
                continue
            sides = ours + peers + peers  # against itself, a peer shows how much is noise
            times = race.time_in_turn(machine, [course.calls[side] for side in sides], options.rounds)
        rivals: Sequence[str | None] = peers if peers else [None]
        for side, peer in itertools.product(ours, rivals):
            own = [seconds for wanted in (side, peer) for s, seconds in zip(sides, times, strict=True) if s == wanted]
            compile_seconds = [built[s].compile_seconds for s in (side, peer) if s in built]
            work = None if peer == "halide" else job.work
            yield report.Result(name, side.partition("-")[2], size, own, compile_seconds, peer, work)


def run(options: argparse.Namespace) -> int:
    folder = options.work / options.target
    folder.mkdir(parents=True, exist_ok=True)
    chosen = [(options.examples / f"{file}.hls", *entry) for file in options.jobs for entry in jobs.load(file).items()]
    if options.peers_only:
        for _, name, job in chosen:
            if "halide" in job.peers_on(options.target):
                print(build_halide(name, job, options.target, folder).path)
        return 0

    machine = Gpu() if options.target == "cuda" else Cpu()
    if isinstance(machine, Gpu) and not machine.has_clock() and not options.check:
        raise BenchmarkError("this driver gives no timings, so pass --check")
    if not options.hlsc and not options.prebuilt:
        subprocess.run([ROOT / "build.sh"], check=True)
        options.hlsc = ROOT / "build/bin/hlsc"
    os.environ["HLS_NUM_THREADS"] = os.environ["HL_NUM_THREADS"] = str(options.threads)
    heading = f"{machine.describe()}, {options.threads} host threads, medians of {options.rounds} rounds\n"
    if options.calls:
        from benchmarks.calls import race_calls  # the GPU bundle has no Halide to import

        print(heading, race_calls(options.hlsc, folder, options.rounds), sep="\n")
        return 0

    status = 0
    results: list[report.Result] = []
    for source, name, job in chosen:
        try:
            results += run_job(source, name, job, machine, options)
        except (BenchmarkError, MemoryError, subprocess.CalledProcessError) as error:
            print(f"{name}: error: {error}", file=sys.stderr)
            status = 1
    if results:
        print(heading)
        print(report.tables(results))
    return status


if __name__ == "__main__":
    try:
        sys.exit(run(parse_options()))
    except (BenchmarkError, subprocess.CalledProcessError, OSError) as failure:
        sys.exit(f"error: {failure}")
