"""What is timed. The module NAME holds `JOB`, the arguments of the algorithm NAME in examples/NAME.hls.

For algorithms of other names it holds `JOBS`, which has a job for each.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from benchmarks import unseen

Array = NDArray[Any]
Size = tuple[int, ...]
PeerKind = Literal["halide", "blas", "memcpy", "remap", "pillow", "grid_sample", "interpolate"]


@dataclass(frozen=True)
class Input:
    values: Array  # the last axis is the first dimension
    interleaved: bool = False  # the innermost dimension in memory is the algorithm's last

    @property
    def extents(self) -> tuple[int, ...]:
        return self.values.shape[::-1]


@dataclass(frozen=True)
class Output:
    dtype: DTypeLike
    extents: tuple[int, ...]  # innermost first
    mins: tuple[int, ...] = ()  # 0 where left out
    interleaved: bool = False


Argument = Input | Output | np.generic


@dataclass(frozen=True)
class Work:
    """What one call does, for a job whose speed is also quoted as a rate."""

    amount: Callable[..., int]  # from a size
    unit: str  # of 10^9 of that amount in a second


@dataclass(frozen=True)
class Outliers:
    """The points at which rounding may tip a decision, such as the choice of a bin."""

    share: float  # of the output
    tolerance: float


@dataclass(frozen=True)
class Job:
    arguments: Callable[..., list[Argument]]  # from a size, in the C function's order
    sizes: list[Size]
    operations: int = 0  # for each point of a size, counted as docs/benchmarks.md says
    gpu_sizes: list[Size] = field(default_factory=list)  # also raced on a GPU, whose L2 cache may hold `sizes`
    tolerance: float = 0  # of a difference: in levels for integers, and for floats a share of the largest magnitude
    outliers: Outliers | None = None
    fixed: Literal["halide", "both"] | None = None  # the sides that are compiled for one size
    leeway: dict[str, float] = field(default_factory=dict)  # the tolerance of a side that weighs or rounds otherwise
    peers: tuple[PeerKind, ...] = ("halide",)
    gpu_peers: tuple[PeerKind, ...] = ()  # if they differ
    cubic: bool = False  # the filter that a peer warps with, in place of a linear one
    reference: Callable[..., Array] | None = None  # the output from the inputs, in NumPy; otherwise Halide's counts
    work: Work | None = None

    @property
    def is_app(self) -> bool:
        """Whether it is one of Halide's apps, which the geometric means are over."""
        return self.peers == ("halide",)

    def peers_on(self, target: str) -> tuple[PeerKind, ...]:
        return self.gpu_peers if target == "cuda" and self.gpu_peers else self.peers


class Entry(NamedTuple):
    source: Path
    name: str  # of the algorithm
    job: Job


def noise(dtype: DTypeLike, extents: tuple[int, ...], low: float, high: float, seed: int = 0) -> Input:
    """Seeded values in [low, high)."""
    return Input(np.random.default_rng((*extents, seed)).uniform(low, high, extents[::-1]).astype(dtype))


def levels(dtype: type[np.unsignedinteger[Any]], image: Array) -> Input:
    """An image in [0, 1], scaled to the range of the type."""
    return Input(np.rint(image * np.iinfo(dtype).max).astype(dtype))


def photograph(width: int, height: int) -> Input:
    """Noise in 8-bit RGB."""
    return Input(noise(np.uint8, (3, width, height), 0, 256).values, interleaved=True)


def from_fixed(whole: Array, parts: Array) -> tuple[Array, Array]:
    """The float maps that OpenCV's fixed-point pair stands for."""
    u, v = whole[..., 0] + (parts & 31) / 32, whole[..., 1] + (parts >> 5) / 32
    return u.astype(np.float32), v.astype(np.float32)


def spell(size: Size) -> str:
    return "x".join(map(str, size))


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def load(name: str) -> dict[str, Job]:
    """The jobs of NAME.hls, by algorithm."""
    module = importlib.import_module(f"benchmarks.{'unseen' if name in unseen.NAMES else 'jobs'}.{name}")
    return dict(module.JOBS) if hasattr(module, "JOBS") else {name: module.JOB}
