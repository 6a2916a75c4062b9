"""Runs the mode that the command line asks for."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from benchmarks import chart, jobs, limits, publish, report, scale, schedulers, traffic, unseen
from benchmarks.build import ROOT, Workshop
from benchmarks.jobs import Entry
from benchmarks.machines import Cpu, Gpu
from benchmarks.native import BenchmarkError, PeerMissingError
from benchmarks.options import parse
from benchmarks.suite import Suite, halide_schedules

Row = TypeVar("Row")


class Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.failed = options, False
        self.entries = [
            Entry((unseen.FOLDER if file in unseen.NAMES else options.examples) / f"{file}.hls", *job)
            for file in options.jobs
            for job in jobs.load(file).items()
        ]
        hlsc = None if options.mode == "prebuilt" else options.hlsc or ROOT / "build/bin/hlsc"
        self.workshop = Workshop(options.work, options.target, options.avx2, options.threads, hlsc)

    def each_job(self, rows_of: Callable[[Entry], Iterable[Row]]) -> list[Row]:
        """A job that fails does not stop the others."""
        rows: list[Row] = []
        for entry in self.entries:
            try:
                rows += rows_of(entry)
            except (BenchmarkError, MemoryError, subprocess.CalledProcessError) as error:
                print(f"{entry.name}: error: {error}", file=sys.stderr)
                self.failed = True
        return rows

    def build_peers(self) -> None:
        for _, name, job in self.entries:
            for schedule in halide_schedules(job, self.options):
                with suppress(PeerMissingError):
                    print(self.workshop.halide(name, job, self.options.size or job.sizes[0], schedule))

    def measure(self) -> None:
        options, workshop = self.options, self.workshop
        if workshop.hlsc and not options.hlsc:
            subprocess.run([ROOT / "build.sh"], check=True)
        if workshop.hlsc and options.mode == "traffic":
            os.environ["HLS_CUDA_DRIVER"] = str(workshop.hlsc.parent.parent / "lib/libhlssim.so")
        machine = Gpu() if options.target == "cuda" else Cpu(options.avx2)
        if isinstance(machine, Gpu) and not machine.has_clock() and options.mode not in ("check", "traffic"):
            raise BenchmarkError("this driver gives no timings, so pass --check")
        os.environ["HLS_NUM_THREADS"] = os.environ["HL_NUM_THREADS"] = str(options.threads)
        heading = f"{machine.describe()}, {options.threads} host threads, medians of {options.rounds} rounds."
        section, picture = options.mode, None

        if options.mode == "check":
            self.each_job(Suite(machine, workshop, options).run)
            return
        if options.mode == "calls":
            from benchmarks.calls import race_calls  # the GPU bundle has no Halide to import

            body = race_calls(workshop, options.rounds)
        elif options.mode == "traffic":
            assert isinstance(machine, Gpu)
            heading = "The bytes of the sectors that each warp's requests touch, with no cache."
            body = traffic.tables(self.each_job(lambda entry: [traffic.run(entry, machine, workshop, options)]))
        elif options.mode == "schedulers":
            body = schedulers.tables(self.each_job(lambda entry: [schedulers.run(entry, workshop, options)]))
        elif options.mode == "compile-times":
            from benchmarks import compile_times

            body = compile_times.tables(self.each_job(compile_times.Stopwatch(workshop, options.rounds).run))
        else:
            best = limits.measure(machine, workshop) if isinstance(machine, Cpu) else None
            heading += f" It {best.describe()}." if best else ""
            if options.mode == "scale":
                assert best
                body = scale.table(self.each_job(lambda entry: [scale.run(entry, workshop, options)]), best, options)
            else:
                results = self.each_job(Suite(machine, workshop, options).run)
                section, body = workshop.folder.name + ("-auto" if options.auto else ""), report.tables(results, best)
                picture = chart.draw(results, f"{machine.describe()}, {options.threads} host threads")

        if body:
            page = publish.Page(section, f"{heading}\n\n{body}", picture)
            print(page.text)
            page.save(workshop.folder)
            if options.publish and self.failed:
                raise BenchmarkError("a job failed, so nothing was published")
            if options.publish:
                page.publish(ROOT / "docs/performance.md")


if __name__ == "__main__":
    try:
        run = Run(parse())
        run.build_peers() if run.options.mode == "peers-only" else run.measure()
    except (BenchmarkError, subprocess.CalledProcessError, OSError) as failure:
        sys.exit(f"error: {failure}")
    sys.exit(run.failed)
