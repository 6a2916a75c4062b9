"""The tables of the main race."""

import math

import numpy as np

from benchmarks.build import EXACT
from benchmarks.jobs import Array, spell
from benchmarks.limits import Limits
from benchmarks.markdown import Row, figure, join, summary, table
from benchmarks.recipe import AUTOSCHEDULERS, EXPERT
from benchmarks.results import Ratio, Result, halide_side, pooled

MILLISECONDS = ("ms", 1e3)


def verdict(speed: Ratio, self_race: Ratio) -> str:
    noise = max(self_race.high, 1 / self_race.low)
    return "faster" if speed.of_medians > noise else "slower" if speed.of_medians < 1 / noise else "tie"


def duel(ours: Array, theirs: Array, again: Array, peer: str, unit: tuple[str, float] = MILLISECONDS) -> Row:
    speed, self_race = Ratio.between(theirs, ours), Ratio.between(again, theirs)
    return {
        f"hlsc, {unit[0]}": figure(float(np.median(ours)) * unit[1]),
        f"{peer}, {unit[0]}": figure(float(np.median(theirs)) * unit[1]),
        "Speed": f"{speed.of_medians:.2f}",
        "Spread": f"{speed.low:.2f}-{speed.high:.2f}",
        "Self-race": f"{self_race.low:.2f}-{self_race.high:.2f}",
        "Verdict": verdict(speed, self_race),
    }


def label_cells(result: Result, side: str = "hlsc") -> Row:
    label = side.partition("-")[2]
    return {"Job": f"`{result.name}` as `{label}`" if label else f"`{result.name}`", "Size": spell(result.size)}


def race_cells(result: Result, side: str, peer: str | None, heading: str) -> Row:
    if not peer:
        return {"hlsc, ms": figure(result.median(side) * 1e3)}
    return duel(result.times[side], result.times[peer], result.second_times[peer], heading)


def exact_cost(result: Result) -> float:
    return result.median(EXACT) / result.median("hlsc") if EXACT in result.times else 1


def exact_cells(result: Result, side: str) -> Row:
    if side != "hlsc" or not result.tried_exact:
        return {}
    return {"Exact": f"{exact_cost(result):.2f}" if EXACT in result.times else "same code"}


def app_row(result: Result, side: str) -> Row:
    row = label_cells(result, side) | race_cells(result, side, result.best_halide, "Halide")
    if result.best_pooled:
        row["Speed, pooled"] = f"{result.speed(side, result.best_pooled).of_medians:.2f}"
    return row | exact_cells(result, side)


def library_row(result: Result, side: str, peer: str | None) -> Row:
    row = label_cells(result, side) | {"Peer": (peer or "missing").replace("halide", "Halide")}
    row |= race_cells(result, side, peer, "Peer") | exact_cells(result, side)
    if work := result.job.work:
        rates = [figure(work.amount(*result.size) / result.median(each) / 1e9) for each in (side, peer) if each]
        row["Rates"] = f"{' and '.join(rates)} {work.unit}"
    return row


def halide_row(result: Result) -> Row:
    times = result.heat_times | result.times

    def cell(side: str) -> str:
        return figure(float(np.median(times[side])) * 1e3) if side in times else ""

    row = {"Job": f"`{result.name}`"}
    for schedule in EXPERT, *AUTOSCHEDULERS:
        if (side := halide_side(schedule)) in times or side in result.absent:
            row[f"{schedule.capitalize()}, ms"] = result.absent.get(side) or join(" / ", cell(side), cell(pooled(side)))
    return row


def limit_row(result: Result, limits: Limits) -> Row:
    operations = result.job.operations * math.prod(result.size)
    cause, seconds = max(limits.seconds(result.moved_bytes, operations).items(), key=lambda pair: pair[1])
    row = label_cells(result) | {"MB": figure(result.moved_bytes / 1e6), "GFLOP": figure(operations / 1e9)}
    row |= {"Limit, ms": figure(seconds * 1e3), "Set by": cause}
    for heading, side in ("hlsc", "hlsc"), ("Peer", result.fastest(list(result.second_times))):
        row[f"{heading}'s share"] = f"{seconds / result.median(side):.0%}" if side else ""
    return row


def heap_row(result: Result) -> Row:
    heap, best = result.peak_heap, result.best_halide
    sides = {"hlsc": "hlsc", "Halide's expert": "halide", "Halide's best": best}
    row = label_cells(result) | {
        f"{who}, KiB": f"{heap[side] / 1024:.0f}" for who, side in sides.items() if side and side in heap
    }
    if best:
        row["Ratio"] = f"{heap['hlsc'] / heap[best]:.2f}" if heap[best] else ""
        row["With the buffers"] = f"{(heap['hlsc'] + result.moved_bytes) / (heap[best] + result.moved_bytes):.2f}"
    return row


def speeds(results: list[Result], with_pool: bool = False) -> list[tuple[str, float]]:
    """For each of Halide's apps, hlsc's speed over Halide's best."""
    peers = [(result, result.best_pooled if with_pool else result.best_halide) for result in results]
    return [
        (result.name, result.speed("hlsc", peer).of_medians) for result, peer in peers if peer and result.job.is_app
    ]


def titled(title: str, rows: list[Row]) -> str:
    return f"{title}\n\n{table(rows)}" if rows else ""


def tables(results: list[Result], limits: Limits | None) -> str:
    apps = [result for result in results if result.job.is_app]
    means = join(
        "\n",
        summary("Speed over Halide's best", speeds(apps)),
        summary("With Halide given a pool", speeds(apps, with_pool=True)),
        summary("Time under `-exact`", [(result.name, exact_cost(result)) for result in apps if result.tried_exact]),
    )
    against_libraries = [
        library_row(result, side, peer)
        for result in results
        if not result.job.is_app
        for side in result.schedules
        for peer in [*result.second_times] or [""]
    ]
    return join(
        "\n\n",
        means,
        table([app_row(result, side) for result in apps for side in result.schedules]),
        titled("Halide's schedules, without and with the pool:", [halide_row(app) for app in apps if app.best_pooled]),
        titled("Against libraries:", against_libraries),
        titled("The machine's limit:", [limit_row(result, limits) for result in results] if limits else []),
        titled("Peak heap memory:", [heap_row(result) for result in results if result.peak_heap]),
    )
