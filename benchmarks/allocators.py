"""Gives a side another allocator: a pool for Halide, or a counter for either."""

import ctypes

from benchmarks.build import Workshop
from benchmarks.native import Pipeline, Value
from benchmarks.recipe import PACKAGE


class Context(ctypes.Structure):
    """An hls_context_t."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("user", "cuda_stream", "allocate", "release")),
        ("rest", ctypes.c_void_p * 12),
    )


class Allocators:
    def __init__(self, workshop: Workshop) -> None:
        self.library = workshop.load_c(PACKAGE / "allocators.c")
        self.library.take_peak.restype = ctypes.c_size_t

    def functions(self, kind: str) -> list[ctypes.c_void_p]:
        return [ctypes.cast(self.library[f"{kind}_{verb}"], ctypes.c_void_p) for verb in ("allocate", "release")]

    def halide_with(self, kind: str, pipeline: Pipeline, side: str) -> Pipeline:
        twin, (allocate, release) = pipeline.twin(side), self.functions(kind)
        twin.library.halide_set_custom_malloc(allocate)
        twin.library.halide_set_custom_free(release)
        return twin

    def peak_heap(self, pipeline: Pipeline, arguments: list[Value]) -> int:
        """The most bytes that one call holds at once."""
        if pipeline.is_halide:
            self.halide_with("counted", pipeline, pipeline.side).bind(arguments)()
        else:
            pipeline.bind(arguments, Context(None, None, *self.functions("counted")))()
        return int(self.library.take_peak())
