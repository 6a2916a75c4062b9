#!/usr/bin/env python3
"""Writes the entries of docs/modules.md from the comments in stdlib/modules. With --check, only compares them."""

import argparse
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MODULES = ROOT / "stdlib/modules"
PAGE = ROOT / "docs/modules.md"
ENTRIES = re.compile(r"(<!-- entries of (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
PUBLIC_ITEM = re.compile(r"^((?:///.*\n)*)(?:fn ([a-zA-Z]\w*\(.*?\))(?= [={])|const ([a-zA-Z]\w*))", re.MULTILINE)


def uncommented(comment: str) -> str:
    return re.sub(r"^/+ ?", "", comment, flags=re.MULTILINE).strip()


def section(path: Path) -> str:
    """A file's opening comment gives its heading and introduction."""
    text = path.read_text()
    parts = ["### " + uncommented(text.partition("\n\n")[0])]
    for comment, signature, constant in PUBLIC_ITEM.findall(text):
        if not comment:
            sys.exit(f"{path.relative_to(ROOT)}: `{signature or constant}` has no /// comment")
        parts += [f"#### `{(signature or constant).replace(' = _absent', '?')}`", uncommented(comment)]
    return "\n\n".join(parts)


def entries(module: str) -> str:
    files = re.findall(r'^import "(.*)";', (MODULES / f"{module}.hls").read_text(), re.MULTILINE)
    return "\n\n".join(section(MODULES / name) for name in files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is stale, and write nothing")
    only_check = parser.parse_args().check

    page = PAGE.read_text()
    if missing := {path.stem for path in MODULES.glob("*.hls")} - {found[2] for found in ENTRIES.finditer(page)}:
        sys.exit(f"docs/modules.md has no place for the entries of: {', '.join(sorted(missing))}")
    fresh = ENTRIES.sub(lambda found: f"{found[1]}\n{entries(found[2])}\n\n{found[3]}", page)
    if not only_check:
        PAGE.write_text(fresh)
    elif fresh != page:
        sys.exit("docs/modules.md is stale: run scripts/document_modules.py")


if __name__ == "__main__":
    main()
