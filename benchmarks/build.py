"""Builds each side of a job as a shared library that holds its own runtime."""

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.jobs import Job, Size, spell
from benchmarks.native import PeerMissingError
from benchmarks.recipe import AUTOSCHEDULER_SECONDS, EXPERT, PACKAGE, Recipe

ROOT = PACKAGE.parent
GPU = "sm_80"  # the oldest with cp.async; tests/gpu/assemble.sh names it too
EXACT = "hlsc -exact"


def link(library: Path, *parts: Path) -> None:
    whole: list[str | Path] = ["-Wl,--whole-archive", *parts, "-Wl,--no-whole-archive"]
    subprocess.run(["cc", "-shared", "-o", library, *whole, "-lpthread", "-ldl", "-lm"], check=True)


def run_autoscheduler(recipe: Recipe, code: Path) -> str:
    """Why it gave no object, or nothing if it did. It has a process to itself, because it may crash or never end."""
    print(f"{recipe.name}: running {recipe.schedule}, whose outcome is kept", file=sys.stderr)
    command = [sys.executable, "-P", "-m", "benchmarks.halide_compiler", json.dumps(asdict(recipe)), str(code)]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "HL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.run(command, env=environment, capture_output=True, text=True)
    if child.returncode == -signal.SIGPROF:
        return f"none in {AUTOSCHEDULER_SECONDS:g} s"
    if child.returncode:
        print(child.stderr[-2000:], file=sys.stderr)
        if child.returncode in (Recipe.REFUSED, -signal.SIGABRT, -signal.SIGSEGV):
            return "failed"
        child.check_returncode()  # an interruption, say, which must not be kept as the outcome
    return ""


@dataclass(frozen=True)
class Workshop:
    """The libraries of one target. Without `hlsc` it builds nothing, and has only those that it finds."""

    work: Path
    target: str
    avx2: bool
    threads: int
    hlsc: Path | None

    @cached_property
    def folder(self) -> Path:
        folder = self.work / (f"{self.target}-avx2" if self.avx2 else self.target)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def library(self, name: str, side: str) -> Path:
        return self.folder / f"{name}.{side}.so"

    def load_c(self, source: Path, *options: str) -> ctypes.CDLL:
        library = self.folder / f"{source.stem}.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", *options, source, "-o", library], check=True)
        return ctypes.CDLL(str(library.resolve()))

    def compile_ours(self, source: Path, name: str, *options: str) -> Path:
        """The object, which the next one from that source replaces."""
        assert self.hlsc
        machine = ["-gpu", GPU] if self.target == "cuda" else ["-arch", "x86-64-v3"] if self.avx2 else []
        chosen = ["-algorithm", name, "-target", self.target, *machine, *options]
        subprocess.run([self.hlsc, source, *chosen, "-o", self.folder], check=True)
        return self.folder / f"{source.stem}.o"

    def ours(self, source: Path, name: str, labelled: bool = False, exact: bool = False) -> dict[str, Path]:
        """By side: the default schedule, each labelled one, and the default under -exact if that changes its code."""
        if not self.hlsc:
            found = [path.name.split(".")[1] for path in sorted(self.folder.glob(f"{name}.hlsc-*.so"))]
            return {side: self.library(name, side) for side in ["hlsc", *(found if labelled else [])]}

        runtime = self.hlsc.parent.parent / "lib/libhlsrt.a"
        built = {"hlsc": self.library(name, "hlsc")}
        link(built["hlsc"], code := self.compile_ours(source, name), runtime)
        if exact and code.read_bytes() != self.compile_ours(source, name, "-exact").read_bytes():
            built[EXACT] = self.library(name, "exact")
            link(built[EXACT], code, runtime)
        labels = re.findall(rf"^schedule +{name} +for +{self.target} +as +(\w+)", source.read_text(), re.MULTILINE)
        for label in labels if labelled else []:
            built[f"hlsc-{label}"] = self.linked(source, name, f"hlsc-{label}", "-schedule", label)
        return built

    def linked(self, source: Path, name: str, side: str, *options: str) -> Path:
        assert self.hlsc
        library = self.library(name, side)
        link(library, self.compile_ours(source, name, *options), self.hlsc.parent.parent / "lib/libhlsrt.a")
        return library

    def automatic(self, source: Path, name: str) -> Path:
        return self.linked(source, name, "automatic", "-schedule", "auto")

    @cached_property
    def halide_runtime(self) -> Path:
        from benchmarks import halide_compiler  # the GPU bundle has no Halide to import

        path = self.folder / "halide_runtime.o"
        halide_compiler.compile_runtime(self.target, self.avx2, path)
        return path

    def recipe(self, name: str, job: Job, size: Size, schedule: str = EXPERT) -> Recipe:
        # An autoscheduler plans for the job's usual size, as the expert did.
        planned = size if job.fixed else () if schedule == EXPERT else job.sizes[0]
        threads = 0 if schedule == EXPERT else self.threads
        return Recipe(name, self.target, self.avx2, schedule, bool(job.fixed), planned, threads)

    def halide(self, name: str, job: Job, size: Size, schedule: str = EXPERT) -> Path:
        """Built once for each recipe. A failure of an autoscheduler is kept too."""
        recipe = self.recipe(name, job, size, schedule)
        side = "halide" if recipe.is_expert else f"{schedule}-{self.threads}"
        path = self.library(f"{name}-{spell(size)}" if job.fixed else name, side)
        if not self.hlsc:
            if not path.exists():
                raise PeerMissingError(f"there is no {path}")
            return path

        record = path.with_suffix(".built")  # the fingerprint, then any failure
        fingerprint, _, failure = record.read_text().partition("\n") if record.exists() else ("", "", "")
        limit = re.fullmatch(r"none in (\S+) s", failure)
        has_longer = limit and float(limit[1]) < AUTOSCHEDULER_SECONDS
        if fingerprint != recipe.fingerprint() or has_longer or not (failure or path.exists()):
            record.unlink(missing_ok=True)
            failure = self.build_halide(recipe, job, path)
            record.write_text(f"{recipe.fingerprint()}\n{failure}")
        if failure:
            raise PeerMissingError(failure)
        return path

    def build_halide(self, recipe: Recipe, job: Job, path: Path) -> str:
        from benchmarks import halide_compiler

        code = path.with_suffix(".o")
        if recipe.is_expert:
            halide_compiler.compile_peer(recipe, job.arguments(*recipe.size) if recipe.size else [], code)
        elif failure := run_autoscheduler(recipe, code):
            return failure
        link(path, code, self.halide_runtime)
        return ""
