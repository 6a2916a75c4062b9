"""How a pipeline divides over chunks. It is worked out on stand-ins that have the arrays' shapes, and no elements."""

import bisect
import copy
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from ._axes import Axes
from ._errors import ArgumentError, RunError
from ._exchange import numpy_dtype
from ._program import Pipeline

Chunks = tuple[tuple[int, ...], ...]
Extent = tuple[int, int]  # an origin and an extent
Piece = tuple[tuple[int, int], ...]  # a start and an end along each axis

_KINDS = {"i": "int", "u": "uint", "f": "float", "bf": "bfloat", "bool": "bool"}
_GROWTH = 1 << 16  # much more than any halo
_NEARLY_ALL = 0.9
_MOST_BYTES = 256 << 20  # for one point, beyond which it is no halo either


class Axis(NamedTuple):
    name: str
    origin: int
    extent: int
    start: int
    """Of what is needed, as is `end`."""
    end: int


Measured = dict[str, list[Axis]]


class Input(NamedTuple):
    array: Any
    axes: list[Axis]
    edges: list[list[int]]
    """Where its chunks start and end, in the algorithm's coordinates."""

    def is_all_touched(self, needed: Sequence[Axis]) -> bool:
        """Whether every chunk holds something that is needed, apart from slivers."""
        share = 1.0
        for edges, axis in zip(self.edges, needed, strict=True):
            chunks = itertools.pairwise(edges)
            touched = sum(end - start for start, end in chunks if axis.start < end and start < axis.end)
            share *= touched / max(axis.extent, 1)
        return share > _NEARLY_ALL

    def pieces(self, needed: Sequence[Axis]) -> Iterator[tuple[tuple[int, ...], Piece, Piece]]:
        """For each chunk that is needed: its index, what to cut from it, and where that goes in the needed region."""
        rows = []
        for edges, axis in zip(self.edges, needed, strict=True):
            row = []
            for i in range(bisect.bisect_right(edges, axis.start) - 1, bisect.bisect_left(edges, axis.end)):
                start, end = max(edges[i], axis.start), min(edges[i + 1], axis.end)
                if start < end:
                    row.append((i, (start - edges[i], end - edges[i]), (start - axis.start, end - axis.start)))
            rows.append(row)
        for along in itertools.product(*rows):
            yield tuple(a[0] for a in along), tuple(a[1] for a in along), tuple(a[2] for a in along)


def edges_of(chunks: Chunks, axes: Sequence[Axis]) -> list[list[int]]:
    return [list(itertools.accumulate(sizes, initial=axis.origin)) for sizes, axis in zip(chunks, axes, strict=True)]


def _as_axes(measured: Mapping[str, Sequence[tuple[str, int, int, int, int]]]) -> Measured:
    return {name: [Axis(*axis) for axis in axes] for name, axes in measured.items()}


def _unwrapped(value: Any) -> Axes:
    return value if isinstance(value, Axes) else Axes(value, None)


class Plan:
    def __init__(self, pipeline: Pipeline, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.pipeline = pipeline
        self.parameters = {parameter["name"]: parameter for parameter in pipeline._algorithm["parameters"]}
        self.outputs = [name for name, parameter in self.parameters.items() if parameter["kind"] == "output"]
        names = dict(zip(pipeline.__signature__.parameters, self.parameters, strict=False))  # `lambda_` is `lambda`
        given = dict(zip(self.parameters, arguments, strict=False)) | {names.get(k, k): v for k, v in named.items()}
        for name, value in given.items():
            array, kind = _unwrapped(value).array, self.parameters[name]["kind"] if name in self.parameters else None
            if kind == "output" and not isinstance(array, tuple | None):
                self._refuse(f"{name} is an output, so it can be given only as a shape; to write it, use its .store")
            if kind == "scalar" and isinstance(array, da.Array):
                self._refuse(f"{name} is a scalar, so it must be computed first")

        stand_ins = {name: self._stand_in(value) for name, value in named.items()}
        self.axes = _as_axes(pipeline._function.measure(tuple(map(self._stand_in, arguments)), stand_ins))
        self.values = {name: self._stand_in(value) for name, value in given.items()}
        for name in self.values.keys() - self.axes.keys():  # a scalar may be an array, which its owner may change
            self.values[name] = copy.copy(self.values[name])
        self.inputs: dict[str, Input] = {}
        for name in (name for name in self.axes if name not in self.outputs):
            array = _unwrapped(given[name]).array
            array = array if isinstance(array, da.Array) else da.from_array(np.asarray(array), chunks=-1)
            self.inputs[name] = Input(array, self.axes[name], edges_of(array.chunks, self.axes[name]))

    def _refuse(self, reason: str) -> None:
        raise ArgumentError(f"{self.pipeline.__name__}: {reason}")

    def _stand_in(self, value: Any) -> Any:
        array = _unwrapped(value).array
        if not isinstance(array, da.Array):
            return value
        if np.isnan(array.shape).any():
            self._refuse("the sizes of an array's chunks are unknown; call its compute_chunk_sizes() first")
        if isinstance(array._meta, np.ma.MaskedArray):
            self._refuse("an array is masked, and a pipeline would ignore that; use dask.array.ma.filled")
        stand_in = np.broadcast_to(np.zeros((), array.dtype), array.shape)
        return value._replace(array=stand_in) if isinstance(value, Axes) else stand_in

    def is_fixed(self, output: str, axis: Axis) -> bool:
        return any(d["name"] == axis.name and d["is_demanded"] for d in self.parameters[output]["dimensions"])

    def dtype_of(self, output: str) -> np.dtype[Any]:
        name = self.parameters[output]["type"]
        kind = name.rstrip("0123456789")
        return numpy_dtype(_KINDS[kind] + name.removeprefix(kind))

    def chunks_of(self, output: str, asked: Any) -> Chunks:
        """By default, those of the inputs. A dimension with a demanded range stays whole."""
        axes = self.axes[output]
        default = tuple(self._default_chunks(axes, i) for i in range(len(axes)))
        if isinstance(asked, tuple | list) and len(asked) != len(axes):
            self._refuse(f"chunks has {len(asked)} axes, but {output} has {len(axes)}; give a dict by their names")
        if isinstance(asked, Mapping):
            if unknown := asked.keys() - {axis.name for name in self.outputs for axis in self.axes[name]}:
                self._refuse(f"chunks has {unknown.pop()!r}, which is not the name of an output's axis")
            asked = tuple(asked.get(axis.name, sizes) for axis, sizes in zip(axes, default, strict=True))
        shape = tuple(axis.extent for axis in axes)
        chunks = default if asked is None else da.core.normalize_chunks(asked, shape, dtype=self.dtype_of(output))
        return tuple((a.extent,) if self.is_fixed(output, a) else sizes for a, sizes in zip(axes, chunks, strict=True))

    def _default_chunks(self, axes: Sequence[Axis], position: int) -> tuple[int, ...]:
        """Like the inputs' axis of that name or, if none has the name, at that place from the end."""
        axis, sources = axes[position], list(self.inputs.values())
        models = [
            (a, sizes) for s in sources for a, sizes in zip(s.axes, s.array.chunks, strict=True) if a.name == axis.name
        ]
        back = position - len(axes)
        models = models or [(s.axes[back], s.array.chunks[back]) for s in sources if len(s.axes) >= -back]
        for model, sizes in models:
            if len(sizes) == 1 or not model.extent or not axis.extent:
                continue
            if model.extent == axis.extent:
                return tuple(sizes)
            count = -(-max(axis.extent, model.extent) // max(sizes))
            return tuple(da.core.normalize_chunks((-(-axis.extent // count),), (axis.extent,))[0])
        return (axis.extent,)

    def regions(
        self, group: Sequence[str], region: Sequence[Extent], measured: Measured | None = None
    ) -> dict[str, Axes]:
        """Every output's argument, if those of the group cover `region` and the others as little as they can."""
        regions = {}
        for name in self.outputs:
            axes = (measured or self.axes)[name]
            least = [(axis.origin, axis.extent if self.is_fixed(name, axis) else 0) for axis in axes]
            ranges = region if name in group else least
            regions[name] = Axes(tuple(r[1] for r in ranges), tuple(a.name for a in axes), tuple(r[0] for r in ranges))
        return regions

    def needs(self, regions: dict[str, Axes]) -> Measured:
        return _as_axes(self.pipeline._function.measure((), self.values | regions))

    def _needs_of_middle(self, group: Sequence[str], growth: int) -> Measured:
        """Of one point of the group, if the inputs were so much longer along the axes that are divided."""
        values = dict(self.values)
        for name, (array, axes, _) in self.inputs.items():
            whole = [
                (a.origin, min(a.extent + growth * (len(sizes) > 1), 1 << 30))
                for a, sizes in zip(axes, array.chunks, strict=True)
            ]
            values[name] = _unwrapped(values[name])._replace(whole=tuple(whole))
        grown = _as_axes(self.pipeline._function.probe((), values))
        point = [
            (a.origin, a.extent) if self.is_fixed(group[0], a) else (a.origin + a.extent // 2, min(a.extent, 1))
            for a in grown[group[0]]
        ]
        return _as_axes(self.pipeline._function.probe((), values | self.regions(group, point, grown)))

    def check_divides(self, group: Sequence[str]) -> None:
        """A halo too may span a small array, but it would not grow with it."""
        now, later = self._needs_of_middle(group, 0), self._needs_of_middle(group, _GROWTH)
        for name, source in self.inputs.items():
            divided = [axis for axis, sizes in zip(later[name], source.array.chunks, strict=True) if len(sizes) > 1]
            is_large = math.prod(a.end - a.start for a in now[name]) * source.array.itemsize > _MOST_BYTES
            along = [axis.name for axis in divided if is_large or axis.end - axis.start > _GROWTH // 2]
            if along and source.is_all_touched(now[name]):
                raise RunError(
                    f"{self.pipeline.__name__}: each chunk of {group[0]} would need every chunk of {name}, because "
                    f"{self._reason(group[0], name, along)}. If {name} fits in memory, pass {name}.rechunk(-1)."
                )

    def _reason(self, output: str, source: str, along: list[str]) -> str:
        if fixed := [axis.name for axis in self.axes[output] if self.is_fixed(output, axis) and axis.name in along]:
            return (
                f"{output} demands its range of {fixed[0]}, so is never divided there; write `{fixed[0]} = ...` instead"
            )
        whole = [name for name in self.outputs if all(self.is_fixed(name, axis) for axis in self.axes[name])]
        beside = (
            f", with {whole[0]}, which has a fixed size and is part of every call,"
            if whole and output not in whole
            else ""
        )
        return f"even one point of it{beside} needs the whole of {source} along {' and '.join(along)}"
