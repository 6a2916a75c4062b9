"""The speeds of the main race, as an SVG bar chart."""

import math
import statistics
from html import escape

from benchmarks.report import speeds
from benchmarks.results import Result

WIDTH, LEFT, RIGHT, TOP, BOTTOM, ROW = 720, 130, 50, 72, 30, 30
SERIES = (("Halide's best schedule", "#1f66b3"), ("the same, with a pooled allocator", "#8fbce6"))


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def draw(results: list[Result], machine: str) -> str | None:
    """Bars grow from 1 on a logarithmic axis, so that a loss is as long as the same gain."""
    series = [ratios for ratios in (speeds(results), speeds(results, with_pool=True)) if ratios]
    if not series:
        return None
    rows = [(pairs[0][0], [ratio for _, ratio in pairs]) for pairs in zip(*series, strict=True)]
    rows.sort(key=lambda row: -row[1][0])
    rows.append(("geometric mean", [statistics.geometric_mean(ratio for _, ratio in ratios) for ratios in series]))
    powers = [math.log2(ratio) for _, ratios in rows for ratio in ratios]
    low, high = math.floor(min(0, min(powers) - 0.2)), max(1, math.ceil(max(powers)))
    bottom = TOP + ROW * len(rows)

    def place(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log2(ratio) - low) / (high - low)

    parts = [box(0, 0, WIDTH, bottom + BOTTOM, "white"), text(12, 20, "hlsc's speed over Halide's", weight="bold")]
    parts.append(text(12, 38, machine))
    for i, (legend, colour) in enumerate(SERIES[: len(series)]):
        parts += [box(12 + 180 * i, 48, 10, 10, colour), text(28 + 180 * i, 57, legend)]
    for tick in (2.0**power for power in range(low, high + 1)):
        parts.append(box(place(tick) - 0.5, TOP, 1, bottom - TOP, "#444" if tick == 1 else "#ddd"))
        parts.append(text(place(tick), bottom + 16, f"{tick:g}x", "middle"))
    for line, (name, ratios) in enumerate(rows):
        top, thickness = TOP + ROW * line + 3, (ROW - 6) / len(series)
        parts.append(text(LEFT - 8, top + 16, name, "end", "bold" if line == len(rows) - 1 else "normal"))
        for i, ratio in enumerate(ratios):
            (start, end), y = sorted([place(1), place(ratio)]), top + thickness * i
            x, anchor = (end + 4, "start") if ratio >= 1 else (start - 4, "end")
            parts.append(box(start, y, end - start, thickness - 1, SERIES[i][1]))
            parts.append(text(x, y + thickness / 2 + 4, f"{ratio:.2f}", anchor))
    frame = f'width="{WIDTH}" height="{bottom + BOTTOM}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])
