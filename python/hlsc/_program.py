"""Compiled files and their algorithms."""

import functools
import inspect
import json
import math
import numbers
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from . import _native
from ._cache import compiled
from ._compiler import Product, Recipe, read_source
from ._errors import CompileError, CompileWarning
from ._signature import Algorithm, docstring_of, signature_of


class _Loader:
    """A program's code, which is loaded at its first use. It pickles with all its sources."""

    def __init__(self, recipe: Recipe, key: str, product: Product) -> None:
        self.recipe, self.key, self.product = recipe, key, product

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_loader, (tuple(self.recipe), self.key, tuple(self.product.fields()))

    @functools.cached_property
    def code(self) -> _native.Code:
        is_for_here = self.key == self.recipe.key()
        return _native.Code((self.product if is_for_here else compiled(self.recipe, self.product.imports)).code)

    def algorithms(self) -> list[Algorithm]:
        described: list[Algorithm] = json.loads(self.product.description)
        return described


@functools.lru_cache(64)  # a worker gets the same program with task after task
def _unpickle_loader(recipe: tuple[Any, ...], key: str, fields: tuple[bytes, ...]) -> _Loader:
    return _Loader(Recipe(*recipe), key, Product.from_fields(list(fields)))


class Pipeline:
    """One algorithm. It takes its parameters in order or by name, and returns its output, or a tuple of several."""

    __module__ = "hlsc"

    def __init__(self, loader: _Loader, algorithm: Algorithm) -> None:
        self._loader, self._algorithm = loader, algorithm
        self.__name__ = self.__qualname__ = algorithm["name"]
        self.__doc__ = docstring_of(algorithm)

    @functools.cached_property
    def _function(self) -> _native.Function:
        return _native.Function(self._loader.code, self.__name__)

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        return self._function.run(arguments, named)

    def __get__(self, instance: object, owner: type | None = None) -> "Pipeline":
        """With this, `help` takes it for a function, and shows its signature."""
        return self

    @property
    def __signature__(self) -> inspect.Signature:
        return signature_of(self._algorithm, self._function.defaults())

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self._loader, self._algorithm)

    def __dask_tokenize__(self) -> object:
        return self.__name__, tuple(self._loader.recipe), sorted(self._loader.product.imports.items())

    def __repr__(self) -> str:
        return f"<hlsc.Pipeline {self.__name__} of {self._loader.recipe.path}>"


class Program:
    """A compiled file. Each of its algorithms is an attribute, and an item: `program.blur`, `program["blur"]`."""

    __module__ = "hlsc"

    def __init__(self, loader: _Loader) -> None:
        self.__loader = loader
        self.__pipelines = {algorithm["name"]: Pipeline(loader, algorithm) for algorithm in loader.algorithms()}
        vars(self).update(self.__pipelines)

    def __getattr__(self, name: str) -> Pipeline:
        raise AttributeError(f"there is no algorithm {name!r}, only {', '.join(self)}", name=name, obj=self)

    def __getitem__(self, name: str) -> Pipeline:
        return self.__pipelines[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__pipelines)

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.__loader,)

    def __repr__(self) -> str:
        return f"<hlsc.Program {self.__loader.recipe.path}: {', '.join(self)}>"


def _as_source(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if hasattr(value, "tolist") and not isinstance(value, type):  # NumPy's and PyTorch's
        return _as_source(value.tolist())
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, float) and math.isfinite(value):
        return repr(value)
    if isinstance(value, tuple):
        return f"({''.join(_as_source(item) + ',' for item in value)})"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_source, value))}]"
    raise CompileError(f"a define is a bool, a finite number, a list or tuple of those, or source text, not {value!r}")


def compile(
    path: str | os.PathLike[str] | None = None,
    target: Literal["cpu", "cuda"] = "cpu",
    schedule: str | None = None,
    defines: Mapping[str, object] | None = None,
    *,
    source: str | None = None,
    include_paths: Iterable[str | os.PathLike[str]] = (),
    algorithm: str | None = None,
    exact: bool = False,
    arch: str = "native",
    gpu: str | None = None,
) -> Program:
    """Compiles a .hls file, or `source`, unless the cache has it. Raises CompileError.

    The options are those of the command line. `defines` override consts, and a string there is source text, such as
    "u8". The imports of `source` are looked for in the current folder.
    """
    if (path is None) == (source is None):
        raise TypeError("compile takes either a path or source=")
    name = str(Path("<source>" if path is None else path).absolute())
    try:
        text = read_source(name) if source is None else source.encode(errors="surrogatepass")
    except OSError as error:
        advice = "; pass text as source=" if "algorithm " in name else ""
        raise CompileError(f"cannot read {os.fspath(path or name)!r}: {error.strerror}{advice}") from error

    chosen = {"target": target, "schedule": schedule, "algorithm": algorithm, "arch": arch, "gpu": gpu}
    folders = [include_paths] if isinstance(include_paths, str | os.PathLike) else include_paths
    options = [f"--{option}={value}" for option, value in chosen.items() if value is not None]
    options += [f"--D={const}={_as_source(value)}" for const, value in sorted((defines or {}).items())]
    options += [f"--I={Path(folder).absolute()}" for folder in folders] + ["--exact"] * exact
    if "," in arch + (gpu or ""):
        raise CompileError("arch and gpu each take one name, and not a list")

    recipe = Recipe(name, text, tuple(options), arch == "native")
    product = compiled(recipe, {})
    if product.warnings:
        warnings.warn(product.warnings.decode(errors="replace").rstrip(), CompileWarning, stacklevel=2)
    return Program(_Loader(recipe, recipe.key(), product))
