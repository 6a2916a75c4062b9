"""What this machine can do at best: its rates of copying and of arithmetic."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from benchmarks.build import Workshop
from benchmarks.machines import Cpu
from benchmarks.memcpy import Memcpy
from benchmarks.native import Buffer
from benchmarks.recipe import PACKAGE

COPIED_BYTES = 256 << 20  # far beyond the caches
STEPS = 10_000_000
TRIES = 9


@dataclass(frozen=True)
class Limits:
    bytes_per_second: float  # read plus written
    operations_per_second: float

    def seconds(self, moved: int, operations: float) -> dict[str, float]:
        return {"bytes": moved / self.bytes_per_second, "operations": operations / self.operations_per_second}

    def describe(self) -> str:
        return (
            f"copies {self.bytes_per_second / 1e9:.0f} GB/s and computes {self.operations_per_second / 1e9:.0f} GFLOP/s"
        )


def copy_rate(cpu: Cpu, threads: int) -> float:
    src, dst = (Buffer(np.uint8, (COPIED_BYTES,)) for _ in range(2))
    src.bytes.fill(1)  # pages that were never written are all one page
    copy = Memcpy(cpu, threads).bind([src, dst])
    return 2 * COPIED_BYTES / min(cpu.seconds(copy) for _ in range(TRIES))


def fma_rate(cpu: Cpu, workshop: Workshop) -> float:
    extension = "-mavx512f" if cpu.vectors == "AVX-512" else "-mavx2"
    loop = workshop.load_c(PACKAGE / "limits.c", extension, "-mfma").multiply_and_add
    loop.argtypes, loop.restype = [ctypes.c_long], ctypes.c_double
    done: list[float] = []
    with ThreadPoolExecutor(workshop.threads) as pool:
        times = [cpu.seconds(lambda: done.extend(pool.map(loop, [STEPS] * workshop.threads))) for _ in range(TRIES)]
    return sum(done) / TRIES / min(times)


def measure(cpu: Cpu, workshop: Workshop) -> Limits:
    return Limits(copy_rate(cpu, workshop.threads), fma_rate(cpu, workshop))
