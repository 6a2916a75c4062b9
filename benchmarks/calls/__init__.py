"""The cost of one call on a 16x16 image, beside Halide's."""

import ctypes
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import build, jobs, race, report
from benchmarks.calls.peers import compile_peer
from benchmarks.halide_compiler import compile_runtime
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


def race_calls(hlsc: Path, folder: Path, rounds: int) -> str:
    """The table of results."""
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", PACKAGE / "repeat.c", "-o", folder / "repeat.so"], check=True)
    loop = ctypes.CDLL(str((folder / "repeat.so").resolve()))
    compile_runtime("cpu", folder / "halide_runtime.o")
    rows = []
    for name in NAMES:
        build.build_ours(PACKAGE / "small.hls", name, "cpu", hlsc, folder)
        compile_peer(name, folder / "peer.o")
        build.link(build.library_path(folder, name, "halide"), folder / "peer.o", folder / "halide_runtime.o")
        sides = [Batched(Pipeline(build.library_path(folder, name, s), name, s), s, loop) for s in ("hlsc", "halide")]
        arguments: list[jobs.Argument] = [jobs.noise(np.uint16, (18, 18), 0, 1 << 12), jobs.Output(np.uint16, (16, 16))]
        with race.lay_out(Cpu(), sides, arguments) as course:
            race.check_against_halide(course, "hlsc", 0)
            times = race.time_in_turn(Cpu(), [course.calls[side] for side in ("hlsc", "halide", "halide")], rounds)
        rows.append(report.race_cells(report.Result(name, "", (16, 16), times, [], "halide", None), 1e9 / BATCH))
    return report.table(("Job", "Size", "hlsc, ns", "Halide, ns", *report.RACE), rows)
