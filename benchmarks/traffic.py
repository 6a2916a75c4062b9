"""What the automatic CUDA schedules move to and from global memory, on the simulator, beside the written ones."""

import argparse
import ctypes
from typing import NamedTuple

from benchmarks import markdown, race
from benchmarks.build import Workshop
from benchmarks.jobs import Entry, Size, spell
from benchmarks.machines import Gpu
from benchmarks.native import Pipeline

SIZES = {2: (256, 192), 3: (20, 16, 1)}  # by rank: a few blocks each way, which is all that the simulator has time for
SECTOR_BYTES = 32
SECTORS_READ, SECTORS_WRITTEN = 3, 4  # of hls_sim_counter


class Traffic(NamedTuple):
    name: str
    size: Size
    least: int
    written: int
    automatic: int


def run(entry: Entry, simulator: Gpu, workshop: Workshop, options: argparse.Namespace) -> Traffic:
    source, name, job = entry
    size = options.size or SIZES[len(job.sizes[0])]
    libraries = {"written": workshop.ours(source, name)["hlsc"], "automatic": workshop.automatic(source, name)}
    sides = [Pipeline(path, name, side) for side, path in libraries.items()]
    simulator.driver.hls_sim_count.restype = ctypes.c_uint64

    def moved() -> int:
        count = sum(int(simulator.driver.hls_sim_count(counter)) for counter in (SECTORS_READ, SECTORS_WRITTEN))
        simulator.driver.hls_sim_reset_counts()
        return SECTOR_BYTES * count

    with race.lay_out(simulator, sides, job.arguments(*size)) as course:
        moved()
        expected, written = race.results(course, "written", 0), moved()
        race.check(course, "automatic", expected, "the written schedule", 0)
        return Traffic(name, size, course.moved_bytes, written, moved())


def tables(counts: list[Traffic]) -> str:
    headings = "Buffers, MB", "Written, MB", "Automatic, MB"
    rows = [
        {"Job": f"`{name}`", "Size": spell(size)}
        | {heading: markdown.figure(n / 1e6) for heading, n in zip(headings, moved, strict=True)}
        for name, size, *moved in counts
    ]
    ratios = [(count.name, count.automatic / count.written) for count in counts]
    return markdown.join("\n\n", markdown.summary("Automatic over written", ratios), markdown.table(rows))
