"""The tables of results, in Markdown."""

import statistics
from dataclasses import dataclass

import numpy as np

from benchmarks.jobs import Array, Size, Work, spell

RACE = ("Ratio", "Spread", "Self-race", "Verdict")
HALIDE_HEADINGS = ("Job", "Size", "hlsc, ms", "Halide, ms", *RACE, "Compile, s")
RATE_HEADINGS = ("Job", "Size", "hlsc, ms", "Peer, ms", *RACE, "Peer", "Unit", "hlsc's rate", "Peer's rate", "Share")


@dataclass(frozen=True)
class Ratio:
    of_medians: float
    low: float  # the quartiles of the rounds' own ratios
    high: float

    @staticmethod
    def between(times: Array, base: Array) -> "Ratio":
        low, high = np.percentile(times / base, [25, 75])
        return Ratio(float(np.median(times) / np.median(base)), float(low), float(high))

    def spread(self) -> str:
        return f"{self.low:.2f}-{self.high:.2f}"


@dataclass(frozen=True)
class Result:
    job: str
    label: str  # of hlsc's schedule, or empty
    size: Size
    times: list[Array]  # hlsc's, then if there is a peer, the peer's twice
    compile_seconds: list[float | None]
    peer: str | None
    work: Work | None

    def ratio(self) -> Ratio | None:
        return Ratio.between(self.times[0], self.times[1]) if len(self.times) > 1 else None


def verdict(ratio: Ratio, self_race: Ratio) -> str:
    noise = max(self_race.high, 1 / self_race.low)
    return "slower" if ratio.of_medians > noise else "faster" if ratio.of_medians < 1 / noise else "tie"


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def race_cells(result: Result, units_per_second: float = 1e3) -> list[str]:
    row = [f"{result.job} as {result.label}" if result.label else result.job, spell(result.size)]
    row += [figure(np.median(times) * units_per_second) for times in result.times[:2]]
    if ratio := result.ratio():
        self_race = Ratio.between(result.times[2], result.times[1])
        return [*row, f"{ratio.of_medians:.2f}", ratio.spread(), self_race.spread(), verdict(ratio, self_race)]
    return row + [""] * (1 + len(RACE))


def compile_cell(result: Result) -> str:
    return " / ".join(f"{seconds:.2f}" for seconds in result.compile_seconds if seconds is not None)


def rate_cells(result: Result, work: Work) -> list[str]:
    rates = [figure(work.amount(*result.size) / np.median(times) / 1e9) for times in result.times[:2]]
    ratio = result.ratio()
    return [result.peer or "missing", work.unit, *rates, *([f"{1 / ratio.of_medians:.0%}"] if ratio else ["", ""])]


def table(headings: tuple[str, ...], body: list[list[str]]) -> str:
    rows = [list(headings), *body]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def tables(results: list[Result]) -> str:
    parts = []
    if against_halide := [result for result in results if not result.work]:
        parts += [table(HALIDE_HEADINGS, [[*race_cells(result), compile_cell(result)] for result in against_halide])]
    if ratios := [ratio.of_medians for result in against_halide if not result.label and (ratio := result.ratio())]:
        parts += [f"Geometric mean of hlsc's time over Halide's: {statistics.geometric_mean(ratios):.2f}"]
    if rated := [race_cells(result) + rate_cells(result, result.work) for result in results if result.work]:
        parts += [table(RATE_HEADINGS, rated)]
    return "\n\n".join(parts)
