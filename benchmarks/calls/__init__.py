"""The cost of one call on a 16x16 image, beside Halide's."""

import ctypes
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import build, jobs, markdown, race, report
from benchmarks.calls.peers import compile_peer
from benchmarks.machines import Cpu
from benchmarks.native import Buffer, Call, Pipeline, Value

PACKAGE = Path(__file__).resolve().parent
NAMES = ("invert", "blur_stored", "blur_parallel")
BATCH = 2000


@dataclass
class Batched:
    """Makes BATCH calls from C for each call from Python."""

    pipeline: Pipeline
    side: str
    loop: ctypes.CDLL

    def bind(self, arguments: list[Value]) -> Call:
        function = self.pipeline.library[self.pipeline.name]
        buffers = [self.pipeline.pass_buffer(value) for value in arguments if isinstance(value, Buffer)]
        return lambda: self.pipeline.check(self.loop.repeat(function, *buffers, BATCH))


def race_calls(workshop: build.Workshop, rounds: int) -> str:
    """The table of results."""
    loop = workshop.load_c(PACKAGE / "repeat.c")
    rows = []
    for name in NAMES:
        built = workshop.ours(PACKAGE / "small.hls", name) | {"halide": workshop.library(name, "halide")}
        compile_peer(name, workshop.folder / "peer.o")
        build.link(built["halide"], workshop.folder / "peer.o", workshop.halide_runtime)
        sides = [Batched(Pipeline(path, name, side), side, loop) for side, path in built.items()]
        arguments: list[jobs.Argument] = [jobs.noise(np.uint16, (18, 18), 0, 1 << 12), jobs.Output(np.uint16, (16, 16))]
        with race.lay_out(Cpu(), sides, arguments) as course:
            race.check(course, "hlsc", race.halide_results(course), "Halide", 0)
            times = race.time_in_turn(Cpu(), course.calls | {"again": course.calls["halide"]}, rounds)
        rows.append(
            {"Job": f"`{name}`"}
            | report.duel(times["hlsc"], times["halide"], times["again"], "Halide", ("ns", 1e9 / BATCH))
        )
    return markdown.table(rows)
