"""Keeps a run's tables and chart: beside the libraries, and on request in the manual."""

import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.native import BenchmarkError


@dataclass(frozen=True)
class Page:
    name: str
    text: str
    chart: str | None

    def with_chart_in(self, folder: Path) -> str:
        """Writes the chart, and gives the text of a page in that folder."""
        if not self.chart:
            return self.text
        (folder / f"speed-{self.name}.svg").write_text(self.chart)
        return f"![hlsc's speed over Halide's](speed-{self.name}.svg)\n\n{self.text}"

    def save(self, folder: Path) -> None:
        path = folder / f"{self.name}.md"
        path.write_text(self.with_chart_in(folder) + "\n")
        print(f"The results are in {path}", file=sys.stderr)

    def publish(self, document: Path) -> None:
        """Replaces what lies between the document's two markers of this name."""
        opening, closing = f"<!-- {self.name} -->\n", f"<!-- /{self.name} -->\n"
        before, _, rest = document.read_text().partition(opening)
        _, found, after = rest.partition(closing)
        if not found:
            raise BenchmarkError(f"{document} has no {opening.strip()} followed by {closing.strip()}")
        document.write_text(f"{before}{opening}\n{self.with_chart_in(document.parent)}\n\n{closing}{after}")
