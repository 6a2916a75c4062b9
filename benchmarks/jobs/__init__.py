"""What is timed. The module NAME holds `JOB`, the arguments of examples/NAME.hls and of its peer."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Size = tuple[int, ...]


@dataclass(frozen=True)
class Input:
    values: Array  # the last axis is the first dimension


@dataclass(frozen=True)
class Output:
    dtype: DTypeLike
    extents: tuple[int, ...]  # innermost first
    mins: tuple[int, ...] = ()  # 0 where left out


Argument = Input | Output | np.generic


@dataclass(frozen=True)
class Work:
    """What one call does, for a job whose speed is also quoted as a rate."""

    amount: Callable[..., int]  # from a size
    unit: str  # of 10^9 of that amount in a second


@dataclass(frozen=True)
class Job:
    arguments: Callable[..., list[Argument]]  # from a size, in the C function's order
    sizes: list[Size]
    gpu_sizes: list[Size] = field(default_factory=list)  # also raced on a GPU, whose L2 cache may hold `sizes`
    tolerance: float = 0  # of the difference between two outputs, as a share of the largest magnitude in them
    peer: Literal["halide", "blas", "memcpy"] = "halide"
    reference: Callable[..., Array] | None = None  # the output from the inputs, in NumPy; otherwise Halide's counts
    work: Work | None = None


def noise(dtype: DTypeLike, extents: tuple[int, ...], low: float, high: float, seed: int = 0) -> Input:
    """Seeded values in [low, high)."""
    return Input(np.random.default_rng((*extents, seed)).uniform(low, high, extents[::-1]).astype(dtype))


def spell(size: Size) -> str:
    return "x".join(map(str, size))


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def load(name: str) -> Job:
    job: Job = importlib.import_module(f"{__name__}.{name}").JOB
    return job
