"""Compiles .hls programs, and calls them on NumPy, PyTorch and other arrays without a copy.

filters = hlsc.compile("blur.hls")
dst = filters.blur(src)
"""

import importlib
from typing import TYPE_CHECKING

from ._axes import Axes, axes
from ._errors import ArgumentError, CompileError, CompileWarning, RunError
from ._native import layout_copies, set_num_threads
from ._native import version as __version__
from ._program import Pipeline, Program, compile

if TYPE_CHECKING:
    from . import dask as dask
else:

    def __getattr__(name: str) -> object:
        if name == "dask":  # it needs Dask, which is optional
            return importlib.import_module("hlsc.dask")
        raise AttributeError(f"module 'hlsc' has no attribute {name!r}")


__all__ = [
    "ArgumentError",
    "Axes",
    "CompileError",
    "CompileWarning",
    "Pipeline",
    "Program",
    "RunError",
    "__version__",
    "axes",
    "compile",
    "layout_copies",
    "set_num_threads",
]
