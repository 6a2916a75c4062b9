"""The main race: gathers a job's sides, checks them, and times them."""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from benchmarks import jobs, race
from benchmarks.allocators import Allocators
from benchmarks.blas import OpenBlas, find_cublas
from benchmarks.build import Workshop
from benchmarks.imaging import GridSample, Interpolate, Pillow, Remap
from benchmarks.jobs import Entry, Job, Size
from benchmarks.machines import Gpu, Machine
from benchmarks.memcpy import Memcpy
from benchmarks.native import BenchmarkError, PeerMissingError, Pipeline
from benchmarks.recipe import AUTOSCHEDULERS, EXPERT
from benchmarks.results import Result, Samples, halide_side, pooled

HEAT_ROUNDS = 3
HEAT_MARGIN = 1.5  # a schedule of Halide's that is this much slower than another in the heat goes no further


def halide_schedules(job: Job, options: argparse.Namespace) -> list[str]:
    if "halide" not in job.peers_on(options.target):
        return []
    searches = job.is_app and options.target == "cpu" and not options.quick and options.mode != "check"
    return [EXPERT, *(AUTOSCHEDULERS if searches else ())]


class Suite:
    def __init__(self, machine: Machine, workshop: Workshop, options: argparse.Namespace) -> None:
        self.machine, self.workshop, self.options = machine, workshop, options
        self.on_cpu = options.target == "cpu"

    @cached_property
    def allocators(self) -> Allocators:
        return Allocators(self.workshop)

    def library_peers(self, name: str, job: Job) -> Iterator[race.Contestant]:
        machine, threads = self.machine, self.options.threads
        makers: dict[jobs.PeerKind, Callable[[], race.LibraryPeer]] = {
            "blas": lambda: find_cublas(self.options.cublas) if isinstance(machine, Gpu) else OpenBlas(threads),
            "memcpy": lambda: Memcpy(machine, threads),
            "remap": lambda: Remap(job.cubic, threads),
            "pillow": lambda: Pillow(threads),
            "grid_sample": lambda: GridSample(job.cubic),
            "interpolate": Interpolate,
        }
        for make in (makers[kind] for kind in job.peers_on(self.options.target) if kind != "halide"):
            try:
                peer = make()
            except PeerMissingError as error:
                print(f"{name}: the peer is missing, so hlsc runs without it: {error}")
            else:
                print(f"{name}: the peer is {peer.description}")
                yield peer

    def halide_peers(self, name: str, job: Job, size: Size, absent: dict[str, str]) -> Iterator[Pipeline]:
        for schedule in halide_schedules(job, self.options):
            side = halide_side(schedule)
            try:
                pipeline = Pipeline(self.workshop.halide(name, job, size, schedule), name, side)
            except PeerMissingError as error:
                absent[side] = str(error)
                continue
            yield pipeline
            if self.on_cpu and job.is_app:
                yield self.allocators.halide_with("pool", pipeline, pooled(side))

    def check(self, job: Job, arguments: list[jobs.Argument], course: race.Course, absent: dict[str, str]) -> str:
        """Says what was found right. An autoscheduler's code that is wrong only loses its place in the race."""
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
        experts = race.halide_results(course)
        for side in [side for side in course.calls if side != "halide"]:
            try:
                race.check(course, side, experts, "Halide", job.tolerance, job.outliers)
            except BenchmarkError as error:
                if not any(schedule in side for schedule in AUTOSCHEDULERS):
                    raise
                print(f"{side} is left out: {error}", file=sys.stderr)
                absent[side] = "fails the check"
                del course.calls[side]
        return "the outputs agree"

    def time(self, job: Job, course: race.Course) -> tuple[Samples, Samples, Samples]:
        """Each side's samples, a second set for each peer, which shows how much is noise, and those of the heat."""
        peers = [side for side in course.calls if not side.startswith("hlsc")]
        heat: Samples = {}
        if job.is_app and len(peers) > 2:
            heat = race.time_in_turn(self.machine, {side: course.calls[side] for side in peers}, HEAT_ROUNDS)
            groups = [[side for side in peers if side.endswith(pooled("")) == wanted] for wanted in (False, True)]
            cuts = [HEAT_MARGIN * min(heat[side].min() for side in group) for group in groups]
            peers = [side for group, cut in zip(groups, cuts, strict=True) for side in group if heat[side].min() <= cut]
        ours = [side for side in course.calls if side.startswith("hlsc")]
        twice = [side for side in peers if not side.endswith(pooled(""))]
        turns = [(side, 0) for side in ours + peers] + [(side, 1) for side in twice]
        times = race.time_in_turn(self.machine, {turn: course.calls[turn[0]] for turn in turns}, self.options.rounds)
        return {side: times[side, 0] for side in ours + peers}, {side: times[side, 1] for side in twice}, heat

    def run(self, entry: Entry) -> Iterator[Result]:
        (source, name, job), options = entry, self.options
        exact = self.on_cpu and not options.quick and options.mode != "prebuilt" and not options.auto
        workshop = self.workshop
        built = {"hlsc": workshop.automatic(source, name)} if options.auto else workshop.ours(source, name, True, exact)
        ours = [Pipeline(path, name, side) for side, path in built.items()]
        self.machine.prepare(ours[0])
        libraries = list(self.library_peers(name, job))

        for size in [options.size] if options.size else job.sizes + ([] if self.on_cpu else job.gpu_sizes):
            absent: dict[str, str] = {}
            halides = list(self.halide_peers(name, job, size, absent))
            for pipeline in halides:
                self.machine.prepare(pipeline)
            arguments = job.arguments(*size)
            with race.lay_out(self.machine, [*ours, *halides, *libraries], arguments) as course:
                print(f"{name} at {jobs.spell(size)}: {self.check(job, arguments, course, absent)}", file=sys.stderr)
                if options.mode == "check":
                    continue
                result = Result(name, job, size, course.moved_bytes, *self.time(job, course), absent, exact)
                for pipeline in [*ours, *halides] if self.on_cpu else []:
                    if pipeline.side in ("hlsc", "halide", result.best_halide):
                        result.peak_heap[pipeline.side] = self.allocators.peak_heap(pipeline, course.arguments)
            yield result
