"""The peer of a job that only moves data: a plain copy of its input to its output."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.machines import Gpu, Machine
from benchmarks.native import Buffer, Call, Value


class Memcpy:
    side = "memcpy"

    def __init__(self, machine: Machine, threads: int) -> None:
        self.machine, self.threads = machine, threads
        self.description = "cuMemcpyDtoDAsync" if isinstance(machine, Gpu) else f"memcpy on {threads} threads"

    def bind(self, arguments: list[Value]) -> Call:
        src, dst = (value for value in arguments if isinstance(value, Buffer))
        if isinstance(gpu := self.machine, Gpu):
            size = ctypes.c_size_t(src.bytes.size)
            return lambda: gpu.call("cuMemcpyDtoDAsync_v2", dst.device, src.device, size, None)

        parts = zip(np.array_split(dst.bytes, self.threads), np.array_split(src.bytes, self.threads), strict=True)
        own, *others = [(to.ctypes.data, origin.ctypes.data, origin.size) for to, origin in parts]
        pool = ThreadPoolExecutor(self.threads)

        def copy() -> None:
            running = [pool.submit(ctypes.memmove, *part) for part in others]  # ctypes lets go of the GIL
            ctypes.memmove(*own)
            for part in running:
                part.result()

        return copy
