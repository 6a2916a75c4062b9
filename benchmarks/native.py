"""Calls compiled pipelines. hlsc and Halide share a buffer layout and a C signature, so one caller serves both."""

import ctypes
import importlib
import math
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from benchmarks.jobs import Array

ALIGNMENT = 128  # that of Halide's own buffers
TYPE_CODES = {"i": 0, "u": 1, "f": 2}

Call = Callable[[], object]


class BenchmarkError(Exception):
    pass


class PeerMissingError(Exception):
    pass


def import_peer(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise PeerMissingError(f"Python cannot import {module}: {error}") from error


@dataclass(frozen=True)
class Detached:
    """The call of a peer that makes an output of its own, which `fetch` converts outside the timing."""

    call: Call
    fetch: Callable[[], Array]

    def __call__(self) -> None:
        self.call()


class Dimension(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int32) for name in ("min", "extent", "stride", "flags"))


class Descriptor(ctypes.Structure):
    """An hls_buffer_t, or a halide_buffer_t."""

    _fields_ = (
        ("device", ctypes.c_uint64),
        ("device_interface", ctypes.c_void_p),
        ("host", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("dimensions", ctypes.c_int32),
        ("dim", ctypes.POINTER(Dimension)),
        ("padding", ctypes.c_void_p),
    )


class Buffer:
    """Dense memory that both sides use, each through a descriptor of its own."""

    def __init__(
        self, dtype: DTypeLike, extents: tuple[int, ...], mins: tuple[int, ...] = (), interleaved: bool = False
    ) -> None:
        if min(extents) < 1:
            raise BenchmarkError("the size is too small for this job")
        size = math.prod(extents) * np.dtype(dtype).itemsize
        block = np.empty(size + ALIGNMENT, np.uint8)
        start = -block.ctypes.data % ALIGNMENT
        self.bytes: Array = block[start : start + size]
        self.array: Array = self.bytes.view(dtype).reshape(extents[::-1])
        self.dims = (Dimension * len(extents))()
        for d, extent in enumerate(extents):
            position = d - 1 if interleaved else d
            self.dims[position] = Dimension(mins[d] if d < len(mins) else 0, extent, math.prod(extents[:d]))
        self.device = ctypes.c_uint64()  # the address of its copy on a GPU

    def describe(self) -> Descriptor:
        code, bits = TYPE_CODES[self.array.dtype.kind], 8 * self.array.itemsize
        return Descriptor(0, None, self.array.ctypes.data, 0, code, bits, 1, len(self.dims), self.dims)


Value = Buffer | np.generic

# Halide's own handler aborts.
halide_errors: list[str] = []
keep_halide_error = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p)(
    lambda _, message: halide_errors.append(message.decode().strip())
)


class Pipeline:
    """One side's library. `side` starts with "hlsc" or "halide"."""

    def __init__(self, path: Path, name: str, side: str) -> None:
        self.library, self.name, self.side = ctypes.CDLL(str(path.resolve())), name, side
        self.path, self.is_halide = path, side.startswith("halide")
        if self.is_halide:
            self.library.halide_set_error_handler(keep_halide_error)

    def twin(self, side: str) -> "Pipeline":
        """The same code with a runtime of its own, which the loader gives only to another file."""
        with tempfile.NamedTemporaryFile(dir=self.path.parent) as copy:
            shutil.copyfile(self.path, copy.name)
            twin = Pipeline(Path(copy.name), self.name, side)
        twin.path = self.path
        return twin

    def set_threads(self, count: int) -> None:
        self.library["halide_set_num_threads" if self.is_halide else "hls_set_num_threads"](count)

    def check(self, status: int) -> None:
        if status == 0:
            return
        if self.is_halide:
            message = f"Halide's {self.name} failed: {halide_errors.pop() if halide_errors else 'it gave no reason'}"
        else:
            self.library.hls_last_error.restype = ctypes.c_char_p
            message = self.library.hls_last_error().decode()
        raise BenchmarkError(f"{message} (error {status})")

    def pass_buffer(self, buffer: Buffer) -> Any:
        pointer = ctypes.pointer(buffer.describe())
        if buffer.device:
            wrap = self.library["halide_cuda_wrap_device_ptr" if self.is_halide else "hls_cuda_wrap"]
            self.check(wrap(None, pointer, buffer.device))
        return pointer

    def bind(self, arguments: list[Value], context: ctypes.Structure | None = None) -> Call:
        """The call with these arguments, ready to repeat."""
        function = self.library[f"{self.name}_with" if context else self.name]
        values: list[Any] = [ctypes.pointer(context)] if context else []
        values += [
            self.pass_buffer(value) if isinstance(value, Buffer) else np.ctypeslib.as_ctypes(np.asarray(value))
            for value in arguments
        ]
        return lambda: self.check(function(*values))
