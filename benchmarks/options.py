"""The command line."""

import argparse
import os
from pathlib import Path

from benchmarks import jobs, unseen
from benchmarks.build import ROOT

MODES = {
    "check": "compare the outputs, and time nothing",
    "peers-only": "build Halide's side, and run nothing",
    "prebuilt": "build nothing, and race what --work holds",
    "scale": "time one thread against --threads, and ten times the pixels",
    "schedulers": "race the automatic schedules against the written and the tuned ones, on six more programs too",
    "traffic": "on the simulator, count what the automatic and the written schedules move in global memory",
    "compile-times": "time both compilers, for both targets",
    "calls": "in place of the jobs, time one call on a 16x16 image",
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def extents(text: str) -> jobs.Size:
    return tuple(map(positive, text.split("x")))


def make_parser() -> argparse.ArgumentParser:
    description = "Builds the examples and their peers, checks their outputs, and times them in turn."
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=description)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(jobs.names())}; all by default")
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--avx2", action="store_true", help="keep both compilers to AVX2")
    parser.add_argument("--auto", action="store_true", help="race hlsc's automatic schedules, not the examples' own")
    parser.add_argument("--quick", action="store_true", help="leave out Halide's autoschedulers and hlsc's -exact")
    parser.add_argument("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="for both sides")
    parser.add_argument("--rounds", type=positive, help="samples of each side: 21, 7 with --scale, or 3 compiles")
    parser.add_argument("--budget", type=positive, default=60, help="seconds of tuning for each job of --schedulers")
    parser.add_argument("--size", type=extents, help="in place of each job's own: 640x480, or 64x48x32 for sgemm")
    parser.add_argument("--publish", action="store_true", help="put the results into docs/performance.md")
    parser.add_argument("--cublas", type=Path, help="the library to load, in place of searching for one")
    parser.add_argument("--hlsc", type=Path, help="a compiler in bin/, beside its lib/; by default build.sh builds one")
    parser.add_argument("--examples", type=Path, default=ROOT / "examples", help="the folder that holds each JOB.hls")
    parser.add_argument("--work", type=Path, default=ROOT / "build/benchmarks", help="for the libraries and results")
    modes = parser.add_mutually_exclusive_group()
    for mode, meaning in MODES.items():
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, default="race", help=meaning)
    return parser


def parse() -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    known = jobs.names() + (unseen.NAMES if options.mode == "schedulers" else [])
    if unknown := [name for name in options.jobs if name not in known]:
        parser.error(f"no job is called {unknown[0]}; choose from {', '.join(known)}")
    if options.mode == "calls" and (options.jobs or options.size or options.avx2):
        parser.error("--calls has its own jobs and size, and compiles for this processor")
    if options.mode == "traffic":
        options.target = "cuda"
    if options.target != "cpu" and (options.avx2 or options.mode in ("scale", "schedulers", "compile-times", "calls")):
        parser.error(f"--{'avx2' if options.avx2 else options.mode} does not go with --target {options.target}")
    if options.publish and (options.jobs or options.size or options.quick or options.mode in ("check", "peers-only")):
        parser.error("--publish takes the timings of a whole run")
    if options.publish and options.avx2 and (options.mode != "race" or options.auto):
        parser.error("--publish takes only the examples' race from --avx2")
    if options.auto and options.mode not in ("race", "check"):
        parser.error(f"--auto does not go with --{options.mode}")

    usual = {name: next(iter(jobs.load(name).values())) for name in options.jobs or known}
    if options.avx2 or options.mode in ("scale", "schedulers", "traffic") or (options.auto and not options.jobs):
        if others := [name for name in options.jobs if not usual[name].is_app]:
            parser.error(f"{others[0]} races a library, and these options are for Halide's apps")
        usual = {name: job for name, job in usual.items() if job.is_app}
    for name, job in usual.items() if options.size else ():
        if job.fixed == "both" and options.mode != "traffic" and options.size != job.sizes[0]:
            parser.error(f"{name} takes only the size {jobs.spell(job.sizes[0])}")
        if len(job.sizes[0]) != len(options.size):
            parser.error(f"{name} takes a size of {len(job.sizes[0])} numbers, such as {jobs.spell(job.sizes[0])}")
    options.jobs = list(usual)
    options.rounds = options.rounds or {"scale": 7, "compile-times": 3}.get(options.mode, 21)
    return options
