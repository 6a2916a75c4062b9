"""The peers of sgemm: OpenBLAS and cuBLAS."""

import ctypes
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.native import BenchmarkError, Buffer, Call, PeerMissingError, Value

CBLAS_ROW_MAJOR, CBLAS_NO_TRANS = 101, 111
CUBLAS_OP_N = 0
CUBLAS_DEFAULT_MATH = 0  # sgemm stays in f32. The pedantic mode would too, but may rule out the fastest kernels.
CUBLAS_VERSIONS = (13, 12)


def operands(arguments: list[Value]) -> tuple[Buffer, Buffer, Buffer, int, int, int]:
    """The row-major matrices of dst = a b, then dst's rows and columns, and the length of each sum."""
    a, b, dst = (value for value in arguments if isinstance(value, Buffer))
    (rows, depth), (_, columns) = a.array.shape, b.array.shape
    return a, b, dst, rows, columns, depth


class OpenBlas:
    side = "OpenBLAS"

    def __init__(self, threads: int) -> None:
        # Importing the package would load it globally, where its symbols could displace those of NumPy's own copy.
        package = importlib.util.find_spec("scipy_openblas32")
        if not package or not package.origin:
            raise PeerMissingError("the Python package scipy-openblas32 is not installed")
        for override in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
            os.environ.pop(override, None)
        os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
        # Idle workers spin for 2^22 cycles: from one call to the next, but not far into the other side's turn.
        os.environ["OPENBLAS_THREAD_TIMEOUT"] = "22"
        self.library = ctypes.CDLL(str(Path(package.origin).parent / "lib/libscipy_openblas.so"))
        self.library.scipy_openblas_set_num_threads(threads)  # the variable alone stops at the number of processors

        config, kernel = self.library.scipy_openblas_get_config, self.library.scipy_openblas_get_corename
        config.restype = kernel.restype = ctypes.c_char_p
        version, used = " ".join(config().decode().split()[:2]), self.library.scipy_openblas_get_num_threads()
        self.description = f"{version}, with its {kernel().decode()} kernel on {used} threads"

    def bind(self, arguments: list[Value]) -> Call:
        a, b, dst, rows, columns, depth = operands(arguments)
        a_at, b_at, dst_at = (ctypes.c_void_p(buffer.array.ctypes.data) for buffer in (a, b, dst))
        shape = (CBLAS_ROW_MAJOR, CBLAS_NO_TRANS, CBLAS_NO_TRANS, rows, columns, depth)
        values = (*shape, ctypes.c_float(1), a_at, depth, b_at, columns, ctypes.c_float(0), dst_at, columns)
        sgemm = self.library.scipy_cblas_sgemm
        sgemm.restype = None
        return lambda: sgemm(*values)


class Cublas:
    """Works in the CUDA context that is current when it is made, on the default stream."""

    side = "cuBLAS"

    def __init__(self, path: str) -> None:
        # The environment outranks the math mode.
        os.environ["NVIDIA_TF32_OVERRIDE"] = os.environ["CUBLAS_EMULATE_SINGLE_PRECISION"] = "0"
        self.library, self.handle = ctypes.CDLL(path), ctypes.c_void_p()
        self.call("cublasCreate_v2", ctypes.byref(self.handle))
        self.call("cublasSetStream_v2", self.handle, None)
        self.call("cublasSetMathMode", self.handle, CUBLAS_DEFAULT_MATH)
        version = [ctypes.c_int() for _ in ("major", "minor", "patch")]
        for kind, part in enumerate(version):
            self.call("cublasGetProperty", kind, ctypes.byref(part))
        self.description = f"cuBLAS {'.'.join(str(part.value) for part in version)} with TF32 off, from {path}"

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            raise BenchmarkError(f"{function} failed with cuBLAS status {status}")

    def bind(self, arguments: list[Value]) -> Call:
        a, b, dst, rows, columns, depth = operands(arguments)
        one, zero = (ctypes.pointer(ctypes.c_float(value)) for value in (1, 0))  # a new handle reads them on the host
        # cuBLAS is column-major, so it sees each matrix transposed, and dst' = b' a'.
        shape = (CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, depth)
        values = (*shape, one, b.device, columns, a.device, depth, zero, dst.device, columns)
        return lambda: self.call("cublasSgemm_v2", self.handle, *values)


def cublas_candidates() -> Iterator[str]:
    """Newest first: in NVIDIA's Python packages, in a CUDA installation, and wherever the loader looks."""
    toolkits = [os.environ[name] for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ] + ["/usr/local/cuda"]
    for version in CUBLAS_VERSIONS:
        name = f"libcublas.so.{version}"
        paths = [path for folder in sys.path for path in Path(folder).glob(f"nvidia/*/lib/{name}")]
        paths += [Path(toolkit, "lib64", name) for toolkit in toolkits]
        yield from (str(path) for path in paths if path.exists())
        yield name


def find_cublas(chosen: Path | None) -> Cublas:
    """The first that starts: one may load, and yet be too new for the driver."""
    failures = []
    for path in [str(chosen.resolve())] if chosen else cublas_candidates():
        try:
            return Cublas(path)
        except (OSError, AttributeError) as error:
            failures.append(str(error))
        except BenchmarkError as error:
            failures.append(f"{path}: {error}")
    raise PeerMissingError("\n  ".join(["no cuBLAS could be started", *failures]))
