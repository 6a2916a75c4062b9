"""Where a race runs: how buffers get there and back, and how time is told."""

import ctypes
import os
import time
from pathlib import Path

from benchmarks.native import BenchmarkError, Buffer, Call, Pipeline


def cpu_facts() -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


class Cpu:
    def __init__(self, avx2: bool = False) -> None:
        self.vectors = "AVX-512" if "avx512f" in cpu_facts()["flags"] and not avx2 else "AVX2"

    def describe(self) -> str:
        facts = cpu_facts()
        return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']}) with {self.vectors}"

    def prepare(self, pipeline: Pipeline) -> None:
        pass

    def upload(self, buffer: Buffer) -> None:
        pass

    def download(self, buffer: Buffer) -> None:
        pass

    def free(self, buffer: Buffer) -> None:
        pass

    def seconds(self, work: Call) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start


class Gpu:
    """Keeps buffers resident, and times with events on the default stream, where both sides launch."""

    def __init__(self) -> None:
        try:
            self.driver = ctypes.CDLL(os.environ.get("HLS_CUDA_DRIVER") or "libcuda.so.1")  # as the runtime does
        except OSError as error:
            raise BenchmarkError(f"racing on cuda needs a GPU and its driver: {error}") from error
        self.device, self.primary_context = ctypes.c_int(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", ctypes.byref(self.device), 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(self.primary_context), self.device)
        self.call("cuCtxSetCurrent", self.primary_context)

    def has_clock(self) -> bool:
        return hasattr(self.driver, "cuEventElapsedTime")  # the simulator has none

    def call(self, function: str, *arguments: object) -> None:
        if status := self.driver[function](*arguments):
            raise BenchmarkError(f"{function} failed with CUDA error {status}")

    def describe(self) -> str:
        name = ctypes.create_string_buffer(256)
        self.call("cuDeviceGetName", name, len(name), self.device)
        return name.value.decode()

    def prepare(self, pipeline: Pipeline) -> None:
        """Halide makes a context of its own. hlsc's runtime uses the current one, so that both share the buffers."""
        if not pipeline.is_halide:
            self.call("cuCtxSetCurrent", self.primary_context)  # not the one that an earlier job's Halide made
            return
        context = ctypes.c_void_p()
        pipeline.check(pipeline.library.halide_cuda_acquire_context(None, ctypes.byref(context), True))
        pipeline.check(pipeline.library.halide_cuda_release_context(None))
        self.call("cuCtxSetCurrent", context)
        # Without this, Halide frees its intermediates after every call, which waits for the GPU.
        pipeline.check(pipeline.library.halide_reuse_device_allocations(None, True))

    def upload(self, buffer: Buffer) -> None:
        host, size = ctypes.c_void_p(buffer.bytes.ctypes.data), ctypes.c_size_t(buffer.bytes.size)
        if not buffer.device:
            self.call("cuMemAlloc_v2", ctypes.byref(buffer.device), size)
        self.call("cuMemcpyHtoD_v2", buffer.device, host, size)

    def download(self, buffer: Buffer) -> None:
        host, size = ctypes.c_void_p(buffer.bytes.ctypes.data), ctypes.c_size_t(buffer.bytes.size)
        self.call("cuCtxSynchronize")
        self.call("cuMemcpyDtoH_v2", host, buffer.device, size)

    def free(self, buffer: Buffer) -> None:
        self.call("cuMemFree_v2", buffer.device)

    def seconds(self, work: Call) -> float:
        start, end, milliseconds = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_float()
        for event in start, end:
            self.call("cuEventCreate", ctypes.byref(event), 0)
        self.call("cuEventRecord", start, None)
        work()
        self.call("cuEventRecord", end, None)
        self.call("cuEventSynchronize", end)
        self.call("cuEventElapsedTime", ctypes.byref(milliseconds), start, end)
        for event in start, end:
            self.call("cuEventDestroy_v2", event)
        return milliseconds.value / 1000


Machine = Cpu | Gpu
