"""How the time of an app changes with more threads, and with more pixels."""

import argparse
import math
import sys
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks import markdown, race
from benchmarks.build import Workshop
from benchmarks.jobs import Array, Entry, Size, spell
from benchmarks.limits import Limits
from benchmarks.machines import Cpu
from benchmarks.native import Call, Pipeline
from benchmarks.results import Ratio

SIDES = {"hlsc": "hlsc", "halide": "Halide"}


@dataclass(frozen=True)
class Scaling:
    name: str
    moved_bytes: int
    operations: int
    large_size: Size | None
    times: dict[tuple[str, str], Array]  # by side and case: "usual", "alone" or "large"


def tenfold(size: Size) -> Size:
    width, height = size
    return width * 5 // 2, height * 4


def run(entry: Entry, workshop: Workshop, options: argparse.Namespace) -> Scaling:
    source, name, job = entry
    size = options.size or job.sizes[0]
    sizes = {"usual": size} | ({} if job.fixed == "both" else {"large": tenfold(size)})
    ours = Pipeline(workshop.ours(source, name)["hlsc"], name, "hlsc")
    calls: dict[tuple[str, str], Call] = {}
    with ExitStack() as stack:
        for case, extents in sizes.items():
            sides = [ours, Pipeline(workshop.halide(name, job, extents), name, "halide")]
            course = stack.enter_context(race.lay_out(Cpu(), sides, job.arguments(*extents)))
            race.check(course, "hlsc", race.halide_results(course), "Halide", job.tolerance, job.outliers)
            print(f"{name} at {spell(extents)}: the outputs agree", file=sys.stderr)
            calls |= {(side, case): call for side, call in course.calls.items()}
            if case == "usual":
                moved_bytes = course.moved_bytes
                for twin in (pipeline.twin(pipeline.side) for pipeline in sides):
                    twin.set_threads(1)
                    calls[twin.side, "alone"] = twin.bind(course.arguments)
        times = race.time_in_turn(Cpu(), calls, options.rounds)
    return Scaling(name, moved_bytes, job.operations * math.prod(size), sizes.get("large"), times)


def row(scaling: Scaling, limits: Limits, threads: int) -> markdown.Row:
    def ratios(case: str, heading: str) -> markdown.Row:
        found = {side: Ratio.between(scaling.times[side, case], scaling.times[side, "usual"]) for side in SIDES}
        return {f"{heading}, {SIDES[side]}": f"{ratio.of_medians:.2f}" for side, ratio in found.items()}

    bounds = limits.seconds(scaling.moved_bytes, scaling.operations)
    cells = {"Job": f"`{scaling.name}`", "Limit set by": max(bounds, key=bounds.__getitem__)}
    cells |= ratios("alone", f"Speed on {threads} threads")
    if scaling.large_size:
        cells |= {"Large size": spell(scaling.large_size)} | ratios("large", "Time at it")
    return cells


def table(scalings: list[Scaling], limits: Limits, options: argparse.Namespace) -> str:
    return markdown.table([row(scaling, limits, options.threads) for scaling in scalings])
