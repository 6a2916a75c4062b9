"""All that decides the code of a Halide peer."""

import hashlib
import importlib.metadata
import os
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from benchmarks import unseen
from benchmarks.jobs import Size
from benchmarks.machines import cpu_facts

PACKAGE = Path(__file__).resolve().parent
EXPERT = "expert"
AUTOSCHEDULERS = ("Mullapudi2016", "Adams2019")
AUTOSCHEDULER_SECONDS = float(os.environ.get("AUTOSCHEDULER_SECONDS", 50))


@dataclass(frozen=True)
class Recipe:
    REFUSED: ClassVar = 3  # the exit status of a child in which Halide reported an error

    name: str
    target: str
    avx2: bool
    schedule: str = EXPERT
    fixed: bool = False  # whether the code takes only `size`
    size: Size = ()  # empty if the code does not depend on it
    threads: int = 0  # that an autoscheduler plans for

    @property
    def is_expert(self) -> bool:
        return self.schedule == EXPERT

    @property
    def package(self) -> str:
        return "unseen" if self.name in unseen.NAMES else "peers"

    def fingerprint(self) -> str:
        files = "halide_compiler.py", "peers/__init__.py", f"{self.package}/{self.name}.py"
        sources = [PACKAGE / file for file in files]
        parts = [repr(self), importlib.metadata.version("halide"), cpu_facts()["flags"], *map(Path.read_text, sources)]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]
