"""What a race measured, and the ratios that follow from it."""

from dataclasses import dataclass, field

import numpy as np

from benchmarks.jobs import Array, Job, Size
from benchmarks.recipe import EXPERT

Samples = dict[str, Array]  # for each side, its seconds in each round


def halide_side(schedule: str) -> str:
    return "halide" if schedule == EXPERT else f"halide-{schedule}"


def pooled(side: str) -> str:
    return f"{side}+pool"


@dataclass(frozen=True)
class Ratio:
    of_medians: float
    low: float  # the quartiles of the rounds' own ratios
    high: float

    @staticmethod
    def between(times: Array, base: Array) -> "Ratio":
        low, high = np.percentile(times / base, [25, 75])
        return Ratio(float(np.median(times) / np.median(base)), float(low), float(high))


@dataclass(frozen=True)
class Result:
    name: str
    job: Job
    size: Size
    moved_bytes: int
    times: Samples
    second_times: Samples  # of each peer in the final, with its own allocator
    heat_times: Samples  # of Halide's sides, if a heat chose among them
    absent: dict[str, str]  # why a side did not race
    tried_exact: bool
    peak_heap: dict[str, int] = field(default_factory=dict)

    def median(self, side: str) -> float:
        return float(np.median(self.times[side]))

    def fastest(self, sides: list[str]) -> str | None:
        return min(sides, key=self.median, default=None)

    def speed(self, side: str, peer: str) -> Ratio:
        return Ratio.between(self.times[peer], self.times[side])

    @property
    def schedules(self) -> list[str]:
        """hlsc's sides: the default schedule, then the labelled ones."""
        return [side for side in self.times if side.partition("-")[0] == "hlsc"]

    @property
    def best_halide(self) -> str | None:
        return self.fastest([side for side in self.second_times if side.startswith("halide")])

    @property
    def best_pooled(self) -> str | None:
        return self.fastest([side for side in self.times if side.endswith(pooled(""))])
