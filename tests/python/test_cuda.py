"""CUDA arrays and streams, on the GPU or on the simulator that HLS_CUDA_DRIVER names. It needs only NumPy.

With the argument `save`, it pickles its pipelines beside itself, and from then on needs no compiler.
"""

import contextlib
import ctypes
import functools
import os
import pickle
import sys
import unittest
from pathlib import Path

import numpy as np

import hlsc

try:
    import torch
except ImportError:
    torch = None

SOURCE = """
algorithm slope(src: f32[x, y], gain: f32 = 1) -> (dst: f32[x, y]) {
    let edge = repeat_edge(src);
    func dst(x, y) = (edge(x + 1, y) - edge(x, y - 1)) * gain;
}
"""
SAVED = Path(__file__).with_name("pipelines.pickle")
IMAGE = np.random.default_rng(0).random((70, 90), np.float32)


@functools.cache
def pipelines():
    if SAVED.exists():
        return pickle.loads(SAVED.read_bytes())
    arch = "x86-64-v3" if os.uname().machine == "x86_64" else "native"
    return {target: hlsc.compile(source=SOURCE, target=target, arch=arch).slope for target in ("cpu", "cuda")}


def expected(image, gain=1):
    edge = np.pad(image, 1, "edge")
    return (edge[1:-1, 2:] - edge[:-2, 1:-1]) * np.float32(gain)


@functools.cache
def driver():
    library = ctypes.CDLL(os.environ.get("HLS_CUDA_DRIVER", "libcuda.so.1"))
    assert library.cuInit(0) == 0
    return library


def call(name, *arguments):
    assert getattr(driver(), name)(*arguments) == 0, name


def made(kind, name, *arguments):
    result = kind()
    call(name, ctypes.byref(result), *arguments)
    return result


@contextlib.contextmanager
def on(gpu):
    call("cuCtxPushCurrent_v2", made(ctypes.c_void_p, "cuDevicePrimaryCtxRetain", gpu))
    yield
    made(ctypes.c_void_p, "cuCtxPopCurrent_v2")


class Tensor(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (("data", ctypes.c_void_p), ("kind", ctypes.c_int), ("gpu", ctypes.c_int))

    @classmethod
    def of(cls, capsule):
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        return cls.from_address(pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor"))


def download(address, shape, gpu=0):
    host = np.empty(shape, np.float32)
    with on(gpu):
        call(
            "cuMemcpyDtoH_v2", ctypes.c_void_p(host.ctypes.data), ctypes.c_uint64(address), ctypes.c_size_t(host.nbytes)
        )
    return host


class DeviceArray:
    """A library that has nothing but DLPack from before 1.0. Its arrays are views of dense ones."""

    def __init__(self, host, view=lambda array: array, gpu=0):
        self.host, self.view, self.gpu, self.streams = host, view, gpu, []
        size = ctypes.c_size_t(host.nbytes)
        with on(gpu):
            self.address = made(ctypes.c_uint64, "cuMemAlloc_v2", size)
            call("cuMemcpyHtoD_v2", self.address, ctypes.c_void_p(host.ctypes.data), size)
            call("cuCtxSynchronize")

    def __dlpack_device__(self):
        return 2, self.gpu

    def __dlpack__(self, stream):
        self.streams.append(stream)
        capsule = self.view(self.host).__dlpack__()
        tensor = Tensor.of(capsule)
        tensor.data, tensor.kind, tensor.gpu = tensor.data - self.host.ctypes.data + self.address.value, 2, self.gpu
        return capsule

    def read(self):
        return self.view(download(self.address.value, self.host.shape, self.gpu))


class WithoutTorch(unittest.TestCase):
    def test_host_arrays_go_there_and_back(self):
        np.testing.assert_array_equal(pipelines()["cuda"](IMAGE, 2), expected(IMAGE, 2))

    def test_device_arrays_with_any_strides_on_either_target(self):
        for target in ("cuda", "cpu"):
            for view in (lambda a: a, lambda a: a[3:, 5:], lambda a: a[::2, ::3].T):
                src, dst = DeviceArray(IMAGE, view), DeviceArray(np.zeros_like(IMAGE), view)
                self.assertIs(pipelines()[target](src, dst=dst), dst)
                np.testing.assert_array_equal(dst.read(), expected(view(IMAGE)))
                self.assertEqual(src.streams, [1])

    def test_dense_device_arrays_are_not_copied(self):
        copies = hlsc.layout_copies()
        pipelines()["cuda"](DeviceArray(IMAGE), dst=DeviceArray(IMAGE))
        self.assertEqual(hlsc.layout_copies(), copies)

    def test_a_result_stays_on_its_inputs_gpu(self):
        for gpu in range(made(ctypes.c_int, "cuDeviceGetCount").value):
            with on(0):
                result = pipelines()["cuda"](DeviceArray(IMAGE, gpu=gpu))
            self.assertEqual(result.__dlpack_device__(), (2, gpu))
            capsule = result.__dlpack__()
            np.testing.assert_array_equal(download(Tensor.of(capsule).data, IMAGE.shape, gpu), expected(IMAGE))
            np.testing.assert_array_equal(
                pipelines()["cuda"](result, dst=np.empty_like(IMAGE)), expected(expected(IMAGE))
            )

    def test_two_gpus_in_one_call(self):
        if made(ctypes.c_int, "cuDeviceGetCount").value < 2:
            self.skipTest("there is one GPU")
        with self.assertRaisesRegex(hlsc.ArgumentError, "dst is on GPU 1, but an earlier array is on GPU 0"):
            pipelines()["cuda"](DeviceArray(IMAGE), dst=DeviceArray(IMAGE, gpu=1))

    def test_the_callers_stream(self):
        src, dst = DeviceArray(IMAGE), DeviceArray(np.zeros_like(IMAGE))
        with on(0):
            stream = made(ctypes.c_void_p, "cuStreamCreate", 1)  # not ordered against the default stream
            pipelines()["cuda"](src, dst=dst, stream=stream.value)
            if "HLS_CUDA_DRIVER" in os.environ:  # the simulator runs nothing until it is waited for
                self.assertFalse(dst.read().any())
            call("cuStreamSynchronize", stream)
        self.assertEqual(src.streams + dst.streams, [stream.value] * 2)
        np.testing.assert_array_equal(dst.read(), expected(IMAGE))


@unittest.skipUnless(torch and torch.cuda.is_available(), "this needs PyTorch with a GPU")
class WithTorch(unittest.TestCase):
    def late(self):
        """The image, from a kernel that is queued behind a slow one on the current stream."""
        src, image = torch.zeros(IMAGE.shape, device="cuda"), torch.from_numpy(IMAGE).cuda()
        torch.cuda.synchronize()
        torch.cuda._sleep(200_000_000)
        return src.copy_(image)

    def test_a_tensor_gives_a_tensor(self):
        src, copies = torch.from_numpy(IMAGE).cuda(), hlsc.layout_copies()
        result = pipelines()["cuda"](src, 2)
        self.assertEqual((result.device, hlsc.layout_copies()), (src.device, copies))
        np.testing.assert_array_equal(result.cpu(), expected(IMAGE, 2))
        for target in ("cuda", "cpu"):
            np.testing.assert_array_equal(pipelines()[target](src.T[1:, ::2]).cpu(), expected(IMAGE.T[1:, ::2]))

    def test_the_current_stream_is_the_default_and_nothing_waits(self):
        pipelines()["cuda"](self.late())  # loading the kernels may wait
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            result = pipelines()["cuda"](self.late())
            self.assertFalse(stream.query())
            np.testing.assert_array_equal(result.cpu(), expected(IMAGE))

    def test_another_stream_follows_the_current_one(self):
        stream = torch.cuda.Stream()
        for given in (stream, stream.cuda_stream):
            result = pipelines()["cuda"](self.late(), stream=given)
            stream.synchronize()
            np.testing.assert_array_equal(result.cpu(), expected(IMAGE))


if __name__ == "__main__":
    if sys.argv[1:] == ["save"]:
        SAVED.write_bytes(pickle.dumps(pipelines()))
    else:
        unittest.main()
