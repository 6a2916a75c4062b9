"""Numbers and tables, as Markdown."""

import statistics

Row = dict[str, str]  # by heading


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def table(rows: list[Row]) -> str:
    """Has the columns that any row has, in the order of the fullest."""
    headings = list(dict.fromkeys(heading for row in sorted(rows, key=len, reverse=True) for heading in row))
    cells = [headings, *([row.get(heading, "") for heading in headings] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells) if rows else ""


def summary(subject: str, ratios: list[tuple[str, float]]) -> str:
    """A line of a list, from each job's ratio."""
    if not ratios:
        return ""
    mean = statistics.geometric_mean(ratio for _, ratio in ratios)
    ends = [pick(ratios, key=lambda pair: pair[1]) for pick in (min, max)]
    extent = " to ".join(f"{ratio:.2f} (`{name}`)" for name, ratio in ends)
    return f"- {subject}: **{mean:.2f}** in the geometric mean of {len(ratios)}, from {extent}."


def join(separator: str, *parts: str) -> str:
    return separator.join(part for part in parts if part)
