"""One job at one size: checks the sides' outputs, then times them in turn."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from benchmarks.jobs import Argument, Array, Input, Outliers, Output
from benchmarks.machines import Machine
from benchmarks.native import BenchmarkError, Buffer, Call, Detached, Value

SAMPLE_SECONDS = 0.03

Key = TypeVar("Key")


class Contestant(Protocol):
    side: str

    def bind(self, arguments: list[Value]) -> Call: ...


class LibraryPeer(Contestant, Protocol):
    description: str


@dataclass(frozen=True)
class Course:
    """A job's buffers on a machine, and each side's call on them."""

    machine: Machine
    arguments: list[Value]
    outputs: list[Buffer]
    calls: dict[str, Call]

    @property
    def moved_bytes(self) -> int:
        """The least that a call can move: each input read once, and each output written once."""
        return sum(value.bytes.size for value in self.arguments if isinstance(value, Buffer))


def allocate(argument: Argument) -> Value:
    if isinstance(argument, Output):
        return Buffer(argument.dtype, argument.extents, argument.mins, argument.interleaved)
    if isinstance(argument, Input):
        buffer = Buffer(argument.values.dtype, argument.extents, interleaved=argument.interleaved)
        buffer.array[...] = argument.values
        return buffer
    return argument


@contextmanager
def lay_out(machine: Machine, contestants: Sequence[Contestant], arguments: list[Argument]) -> Iterator[Course]:
    values = [allocate(argument) for argument in arguments]
    buffers = [value for value in values if isinstance(value, Buffer)]
    for buffer in buffers:
        machine.upload(buffer)
    outputs = buffers[-sum(isinstance(argument, Output) for argument in arguments) :]
    yield Course(machine, values, outputs, {contestant.side: contestant.bind(values) for contestant in contestants})
    for buffer in buffers:
        machine.free(buffer)


def results(course: Course, side: str, filler: int) -> list[Array]:
    for output in course.outputs:
        output.bytes.fill(filler)
        course.machine.upload(output)
    call = course.calls[side]
    call()
    if isinstance(call, Detached):
        return [call.fetch()]
    for output in course.outputs:
        course.machine.download(output)
    return [output.array.copy() for output in course.outputs]


def compare(ours: Array, theirs: Array, names: tuple[str, str], tolerance: float, share: float = 0) -> None:
    """Fails if more than `share` of the points differ by more than `tolerance`."""
    limit = tolerance * float(np.abs(theirs).max()) if ours.dtype.kind == "f" else tolerance
    close = np.abs(np.subtract(ours, theirs, dtype=np.float64)) <= limit if tolerance else ours == theirs
    if (count := np.count_nonzero(~close)) > math.ceil(share * close.size):
        first = tuple(int(i) for i in np.unravel_index(close.argmin(), close.shape))
        raise BenchmarkError(
            f"the outputs differ by more than {limit:g} at {count} of {close.size} points; "
            f"at offset {first[::-1]} {names[0]} has {ours[first]} and {names[1]} has {theirs[first]}"
        )


def check(
    course: Course, side: str, expected: list[Array], source: str, tolerance: float, outliers: Outliers | None = None
) -> None:
    for ours, theirs in zip(results(course, side, 0xFF), expected, strict=True):
        compare(ours, theirs, (side, source), tolerance, outliers.share if outliers else 0)
        if outliers:
            compare(ours, theirs, (side, source), outliers.tolerance)


def halide_results(course: Course) -> list[Array]:
    # The filler is not that of `check`, so an element that neither side writes is a disagreement.
    return results(course, "halide", 0)


def sample(machine: Machine, call: Call, repeats: int) -> float:
    def work() -> None:
        for _ in range(repeats):
            call()

    call()  # untimed: the other side's threads go to sleep, and the caches hold what this side leaves in them
    return machine.seconds(work) / repeats


def time_in_turn(machine: Machine, calls: dict[Key, Call], rounds: int) -> dict[Key, Array]:
    """For each call, its seconds in each round."""
    repeats = {key: math.ceil(SAMPLE_SECONDS / sample(machine, call, 1)) for key, call in calls.items()}
    samples = [[sample(machine, call, repeats[key]) for key, call in calls.items()] for _ in range(rounds)]
    return dict(zip(calls, np.array(samples).T, strict=True))
