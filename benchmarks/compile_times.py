"""How long each compiler takes from source to object, and `hlsc check` to answer."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from benchmarks import halide_compiler
from benchmarks.build import Workshop
from benchmarks.jobs import Entry
from benchmarks.machines import Cpu
from benchmarks.markdown import Row, join, summary, table
from benchmarks.native import Call

TARGETS = {"cpu": "CPU", "cuda": "CUDA"}


@dataclass(frozen=True)
class CompileTimes:
    name: str
    is_app: bool
    seconds: dict[tuple[str, str], float]  # by target, and "hlsc", "Halide" or "check"

    def ratio(self, target: str) -> float:
        return self.seconds[target, "hlsc"] / self.seconds[target, "Halide"]


class Stopwatch:
    def __init__(self, workshop: Workshop, rounds: int) -> None:
        self.rounds = rounds
        self.workshops = {"cpu": workshop, "cuda": replace(workshop, target="cuda", avx2=False)}
        for each in self.workshops.values():
            _ = each.halide_runtime  # so that Halide's one-time set-up does not count against the first job

    def steps(self, entry: Entry, workshop: Workshop) -> dict[str, Call]:
        source, name, job = entry
        assert workshop.hlsc
        check = partial(subprocess.check_call, [workshop.hlsc, "check", source, "-target", workshop.target])
        steps: dict[str, Call] = {"hlsc": partial(workshop.compile_ours, source, name), "check": check}
        if "halide" in job.peers_on(workshop.target):
            recipe = workshop.recipe(name, job, job.sizes[0])
            arguments = job.arguments(*recipe.size) if recipe.size else []
            steps["Halide"] = partial(halide_compiler.compile_peer, recipe, arguments, workshop.folder / "peer.o")
        return steps

    def run(self, entry: Entry) -> Iterator[CompileTimes]:
        print(f"{entry.name}: compiling", file=sys.stderr)
        steps = {
            (target, kind): step
            for target, workshop in self.workshops.items()
            for kind, step in self.steps(entry, workshop).items()
        }
        clock = Cpu()
        rounds = [{key: clock.seconds(step) for key, step in steps.items()} for _ in range(self.rounds)]
        medians = {key: statistics.median(times[key] for times in rounds) for key in steps}
        yield CompileTimes(entry.name, entry.job.is_app, medians)


def row(times: CompileTimes) -> Row:
    cells = {"Job": f"`{times.name}`"}
    for target, heading in TARGETS.items():
        cells[f"{heading}: hlsc, s"] = f"{times.seconds[target, 'hlsc']:.2f}"
        if (target, "Halide") in times.seconds:
            cells[f"{heading}: Halide, s"] = f"{times.seconds[target, 'Halide']:.2f}"
            cells[f"{heading}: ratio"] = f"{times.ratio(target):.2f}"
    return cells | {"Check, ms": " / ".join(f"{times.seconds[target, 'check'] * 1e3:.0f}" for target in TARGETS)}


def tables(results: list[CompileTimes]) -> str:
    apps = [times for times in results if times.is_app]
    means = [
        summary(f"Time over Halide's, {heading}", [(times.name, times.ratio(target)) for times in apps])
        for target, heading in TARGETS.items()
    ]
    return join("\n\n", join("\n", *means), table([row(times) for times in results]))
