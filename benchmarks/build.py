"""Builds each side of a job as a shared library that holds its own runtime."""

import hashlib
import importlib.metadata
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.jobs import Job

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE.parent
GPU = "sm_80"  # the oldest with cp.async; tests/gpu/assemble.sh names it too


@dataclass(frozen=True)
class Library:
    path: Path
    compile_seconds: float | None = None  # from source to object, if known


def library_path(folder: Path, name: str, side: str) -> Path:
    return folder / f"{name}.{side}.so"


def link(library: Path, *parts: Path) -> None:
    whole: list[str | Path] = ["-Wl,--whole-archive", *parts, "-Wl,--no-whole-archive"]
    subprocess.run(["cc", "-shared", "-o", library, *whole, "-lpthread", "-ldl", "-lm"], check=True)


def build_ours(source: Path, name: str, target: str, hlsc: Path, folder: Path) -> dict[str, Library]:
    """The algorithm `name` under its default schedule and each labelled one, by side."""
    labels = re.findall(rf"^schedule +{name} +for +{target} +as +(\w+)", source.read_text(), re.MULTILINE)
    sides: dict[str, list[str]] = {"hlsc": []}
    sides |= {f"hlsc-{label}": ["-schedule", label] for label in labels}
    options = ["-algorithm", name, "-target", target, *(["-gpu", GPU] if target == "cuda" else [])]
    built = {}
    for side, schedule in sides.items():
        start = time.perf_counter()
        subprocess.run([hlsc, source, *options, *schedule, "-o", folder], check=True)
        built[side] = Library(library_path(folder, name, side), time.perf_counter() - start)
        link(built[side].path, folder / f"{source.stem}.o", hlsc.parent.parent / "lib/libhlsrt.a")
    return built


def find_ours(name: str, folder: Path) -> dict[str, Library]:
    labelled = [path.name.split(".")[1] for path in sorted(folder.glob(f"{name}.hlsc-*.so"))]
    return {side: Library(library_path(folder, name, side)) for side in ["hlsc", *labelled]}


def fingerprint(name: str) -> str:
    """Changes with whatever the peer's code depends on."""
    sources = [PACKAGE / "halide_compiler.py", PACKAGE / "peers/__init__.py", PACKAGE / f"peers/{name}.py"]
    features = next(line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("flags"))
    parts = [importlib.metadata.version("halide"), features, *(source.read_text() for source in sources)]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def build_halide(name: str, job: Job, target: str, folder: Path) -> Library:
    path = library_path(folder, name, "halide")
    record = path.with_suffix(".built")  # the fingerprint, then the seconds
    if not (path.exists() and record.exists() and record.read_text().startswith(fingerprint(name))):
        from benchmarks import halide_compiler  # the GPU bundle has no Halide to import

        # The runtime comes first, so that Halide's one-time set-up does not count as the peer's compile time.
        runtime, code = folder / "halide_runtime.o", path.with_suffix(".o")
        halide_compiler.compile_runtime(target, runtime)
        seconds = halide_compiler.compile_peer(name, job, target, code)
        link(path, code, runtime)
        record.write_text(f"{fingerprint(name)} {seconds}\n")
    return Library(path, float(record.read_text().split()[1]))
