"""The automatic schedule against the written one, what `hlsc tune` makes of it, and Halide's autoschedulers."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import markdown, race, unseen
from benchmarks.allocators import Allocators
from benchmarks.build import Workshop
from benchmarks.jobs import Argument, Entry, Input, Output
from benchmarks.machines import Cpu
from benchmarks.native import BenchmarkError, PeerMissingError, Pipeline
from benchmarks.recipe import AUTOSCHEDULERS

WRITTEN, AUTOMATIC, TUNED = "Written", "Automatic", "Tuned"


@dataclass(frozen=True)
class Standing:
    name: str
    seconds: dict[str, float]  # by side
    absent: dict[str, str]

    def speed(self, side: str, *rivals: str) -> tuple[str, float]:
        """Over the fastest of the rivals that raced."""
        return self.name, min(self.seconds[rival] for rival in rivals if rival in self.seconds) / self.seconds[side]

    def row(self) -> markdown.Row:
        cells = {side: markdown.figure(seconds * 1e3) for side, seconds in self.seconds.items()} | self.absent
        sides = [side for side in (WRITTEN, AUTOMATIC, TUNED, *AUTOSCHEDULERS) if side in cells]
        return {"Job": f"`{self.name}`"} | {f"{side}, ms": cells[side] for side in sides}


def command_line(header: Path, name: str, arguments: list[Argument], folder: Path) -> Iterator[str]:
    """The arguments as hlsc takes them, with the inputs saved in the folder."""
    prototype = re.findall(rf"\bint {name}\(([^)]*)\)", header.read_text())[0]
    for parameter, argument in zip(re.findall(r"(\w+)(?:,|$)", prototype), arguments, strict=True):
        if isinstance(argument, Input):
            np.save(folder / parameter, argument.values)
            yield f"{parameter}={folder / parameter}.npy"
        elif isinstance(argument, Output):
            mins = [*argument.mins, *[0] * len(argument.extents)]
            ranges = (f"{first}..{first + n}" for first, n in zip(mins, argument.extents, strict=False))
            yield f"-region={parameter}={','.join(ranges)}"
        else:
            yield f"{parameter}={argument}"


def tuned(entry: Entry, arguments: list[Argument], workshop: Workshop, budget: int) -> Path:
    """A source whose schedule is what the tuner made of the automatic one."""
    assert workshop.hlsc
    source = workshop.folder / f"{entry.name}_tuned.hls"
    with tempfile.TemporaryDirectory() as folder:
        call = command_line(workshop.folder / f"{entry.source.stem}.h", entry.name, arguments, Path(folder))
        command = [str(workshop.hlsc), "tune", str(entry.source), "-schedule", "auto", "-budget", str(budget), *call]
        schedule = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    source.write_text(f'import "{entry.source.resolve()}";\n\n{schedule}')
    return source


def run(entry: Entry, workshop: Workshop, options: argparse.Namespace) -> Standing:
    source, name, job = entry
    size = options.size or job.sizes[0]
    arguments, absent = job.arguments(*size), dict[str, str]()
    sides = {
        WRITTEN: workshop.ours(source, name)["hlsc"],
        AUTOMATIC: workshop.automatic(source, name),
        TUNED: workshop.linked(tuned(entry, arguments, workshop, options.budget), name, "tuned"),
    }
    pipelines = [Pipeline(path, name, side) for side, path in sides.items()]
    for schedule in AUTOSCHEDULERS if name in unseen.NAMES and not options.quick else ():
        try:
            peer = Pipeline(workshop.halide(name, job, size, schedule), name, "halide")
            pipelines.append(Allocators(workshop).halide_with("pool", peer, f"halide-{schedule}"))
        except PeerMissingError as error:
            absent[schedule] = str(error)

    with race.lay_out(Cpu(), pipelines, arguments) as course:
        expected = race.results(course, WRITTEN, 0)
        for side in AUTOMATIC, TUNED:
            race.check(course, side, expected, "the written schedule", 0)
        for side in [side for side in course.calls if side not in sides]:
            try:
                race.check(course, side, expected, "hlsc", job.tolerance, job.outliers)
            except BenchmarkError as error:
                print(f"{side} is left out: {error}", file=sys.stderr)
                absent[side.removeprefix("halide-")] = "fails the check"
                del course.calls[side]
        times = race.time_in_turn(Cpu(), course.calls, options.rounds)
    medians = {side.removeprefix("halide-"): float(np.median(each)) for side, each in times.items()}
    return Standing(name, medians, absent)


def tables(standings: list[Standing]) -> str:
    new = [standing for standing in standings if standing.name in unseen.NAMES]
    apps = [standing for standing in standings if standing not in new]
    means = markdown.join(
        "\n",
        markdown.summary("Automatic over written, Halide's apps", [each.speed(AUTOMATIC, WRITTEN) for each in apps]),
        markdown.summary("Tuned over written, Halide's apps", [each.speed(TUNED, WRITTEN) for each in apps]),
        markdown.summary(
            "Automatic over the best of the others, unseen programs",
            [each.speed(AUTOMATIC, WRITTEN, TUNED, *AUTOSCHEDULERS) for each in new],
        ),
        markdown.summary("Tuned over written, unseen programs", [each.speed(TUNED, WRITTEN) for each in new]),
        markdown.summary("Tuned over automatic", [each.speed(TUNED, AUTOMATIC) for each in standings]),
    )
    return markdown.join("\n\n", means, *(markdown.table([each.row() for each in part]) for part in (apps, new)))
