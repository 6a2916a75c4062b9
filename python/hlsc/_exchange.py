"""Borrowing and making the arrays that are not plain NumPy's, and keeping their CUDA streams in order."""

import sys
from typing import Any

import numpy as np

from ._errors import ArgumentError

_ON_GPU = (2, 13)  # DLPack's kDLCUDA and kDLCUDAManaged
_DEFAULT_STREAM = 1  # as DLPack spells it
_ADVICE = {
    "dask": "; use hlsc.dask.apply",
    "xarray": "; pass hlsc.axes(a.data, a.dims)",
    "zarr": "; use hlsc.dask.apply with dask.array.from_zarr",
}


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        raise ArgumentError("NumPy has no bfloat16: install ml_dtypes, or pass PyTorch tensors") from None
    bfloat: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return bfloat


def _is_tensor(array: Any) -> bool:
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ()))


def _check_tensor(tensor: Any, is_output: bool) -> None:
    """Autograd must not go wrong unnoticed."""
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise BufferError("it requires a gradient, which a pipeline does not have; pass its .detach()")
    if torch._C._is_tracing():
        raise BufferError("torch.jit.trace cannot record a pipeline")
    if tensor.is_neg():
        raise BufferError("it is a negated view; pass its .resolve_neg()")
    if is_output and not tensor.is_inference():
        torch.autograd.graph.increment_version(tensor)


def _is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in _ON_GPU


class Exchange:
    """What one call has learned of its arrays."""

    __slots__ = ("_algorithm", "_convert", "_is_chosen", "_new_tensor", "_stream", "must_wait")

    def __init__(self, algorithm: str, stream: Any) -> None:
        self._algorithm = algorithm
        self._is_chosen = stream is not None
        self._stream = None if stream is None else self._handle_of(stream)
        self._convert: Any = None
        self._new_tensor: Any = None
        self.must_wait = False
        """Whether an array's owner would not know to wait for the call's stream."""

    def _handle_of(self, stream: Any) -> int:
        handle = stream.__cuda_stream__()[1] if hasattr(stream, "__cuda_stream__") else stream
        handle = getattr(handle, "cuda_stream", getattr(handle, "ptr", handle))  # PyTorch's, CuPy's
        if type(handle) is not int or not 0 <= handle < 2**64:
            raise ArgumentError(f"{self._algorithm}: stream must be a CUDA stream or its handle, but is {stream!r}")
        return handle

    @property
    def stream(self) -> int:
        return self._stream or 0

    def lend(self, array: Any, name: str, is_output: bool) -> Any:
        """A DLPack capsule, or the bits of NumPy's bfloat16."""
        try:
            if array is not None and array is self._new_tensor:
                return self._lend_tensor(array)
            if _is_tensor(array):
                _check_tensor(array, is_output)
                return self._lend_tensor(array)
            if isinstance(array, np.ndarray) and array.dtype.name == "bfloat16":
                return array.view(np.uint16)
            if hasattr(array, "__dlpack__"):
                return self._lend_other(array)
        except (BufferError, RuntimeError) as error:
            raise ArgumentError(f"{self._algorithm}: {name} cannot be used: {error}") from error
        library = type(array).__module__.partition(".")[0]
        advice = _ADVICE.get(library, "; a shape must be a tuple" if is_output else "")
        raise ArgumentError(
            f"{self._algorithm}: {name} must be an array with DLPack or the buffer protocol, "
            f"but is of type {type(array).__name__}{advice}"
        )

    def _lend_tensor(self, tensor: Any) -> Any:
        torch = sys.modules["torch"]
        if tensor.is_cuda:
            current = torch.cuda.current_stream(tensor.device)
            if self._stream is None:
                self._stream = current.cuda_stream
            elif self._stream != current.cuda_stream:
                ours = (
                    torch.cuda.ExternalStream(self._stream, tensor.device)
                    if self._stream > _DEFAULT_STREAM
                    else torch.cuda.default_stream(tensor.device)
                )
                ours.wait_stream(current)
                tensor.record_stream(ours)  # or the allocator could reuse it under our kernels
        # A tensor's own __dlpack__ takes longer than the rest of a small call.
        return torch.utils.dlpack.to_dlpack(tensor)

    def _lend_other(self, array: Any) -> Any:
        options = {}
        if _is_on_gpu(array):
            self._stream = self.stream
            self.must_wait |= not self._is_chosen
            options["stream"] = self._stream or _DEFAULT_STREAM
        try:
            return array.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # DLPack says that this is how to tell a producer from before 1.0
            return array.__dlpack__(**options)

    def empty(self, like: Any, shape: list[int], dtype: str) -> Any:
        """A result that `finish` can make an array of that kind. None asks for memory on the GPU."""
        if _is_tensor(like):
            self._new_tensor = like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
            return self._new_tensor
        if hasattr(like, "__dlpack__") and not isinstance(like, np.ndarray):
            package = sys.modules.get(type(like).__module__.partition(".")[0])
            namespace = like.__array_namespace__() if hasattr(like, "__array_namespace__") else package
            self._convert = getattr(namespace, "from_dlpack", None)
        if _is_on_gpu(like):
            self.must_wait = True
            return None
        return np.empty(shape, numpy_dtype(dtype))

    def finish(self, result: Any, name: str) -> Any:
        if not self._convert:
            return result
        advice = f"{self._algorithm}: the library of the first input cannot hold {name} as it is, so pass {name}"
        try:
            converted = self._convert(result)
        except BufferError as error:
            raise ArgumentError(advice) from error
        # JAX narrows 64-bit types unless it is told not to.
        if isinstance(result, np.ndarray) and getattr(converted, "itemsize", result.itemsize) != result.itemsize:
            raise ArgumentError(advice)
        return converted
