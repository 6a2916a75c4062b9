"""How a pipeline divides over chunks. It is worked out on stand-ins that have the arrays' shapes, and no elements."""

import bisect
import contextlib
import itertools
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
_FAR = 1 << 20  # more than any halo


class Axis(NamedTuple):
    name: str
    origin: int
    extent: int
    start: int
    """Of what is needed, as is `end`."""
    end: int

    def is_all_needed(self) -> bool:
        return self.start <= self.origin and self.origin + self.extent <= self.end


class Input(NamedTuple):
    array: Any
    axes: list[Axis]
    edges: list[list[int]]
    """Where its chunks start and end, in the algorithm's coordinates."""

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


def _as_axes(measured: Mapping[str, Sequence[tuple[str, int, int, int, int]]]) -> dict[str, list[Axis]]:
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
        default = tuple(self._default_chunks(axis) for axis in axes)
        if isinstance(asked, Mapping):
            if unknown := asked.keys() - {axis.name for name in self.outputs for axis in self.axes[name]}:
                self._refuse(f"chunks has {unknown.pop()!r}, which is not the name of an output's axis")
            asked = tuple(asked.get(axis.name, sizes) for axis, sizes in zip(axes, default, strict=True))
        shape = tuple(axis.extent for axis in axes)
        chunks = default if asked is None else da.core.normalize_chunks(asked, shape, dtype=self.dtype_of(output))
        return tuple((a.extent,) if self.is_fixed(output, a) else sizes for a, sizes in zip(axes, chunks, strict=True))

    def _default_chunks(self, axis: Axis) -> tuple[int, ...]:
        for source in self.inputs.values():
            for model, sizes in zip(source.axes, source.array.chunks, strict=True):
                if model.name != axis.name or len(sizes) == 1 or not model.extent or not axis.extent:
                    continue
                if model.extent == axis.extent:
                    return tuple(sizes)
                count = -(-max(axis.extent, model.extent) // max(sizes))
                return tuple(da.core.normalize_chunks((-(-axis.extent // count),), (axis.extent,))[0])
        return (axis.extent,)

    def regions(self, group: Sequence[str], region: Sequence[Extent]) -> dict[str, Axes]:
        """Every output's argument, if those of the group cover `region` and the others as little as they can."""
        regions = {}
        for name in self.outputs:
            axes = self.axes[name]
            least = [(axis.origin, axis.extent if self.is_fixed(name, axis) else 0) for axis in axes]
            ranges = region if name in group else least
            regions[name] = Axes(tuple(r[1] for r in ranges), tuple(a.name for a in axes), tuple(r[0] for r in ranges))
        return regions

    def needs(self, regions: dict[str, Axes]) -> dict[str, list[Axis]]:
        return _as_axes(self.pipeline._function.measure((), self.values | regions))

    def check_divides(self, group: Sequence[str]) -> None:
        """A halo may span a small array, so this asks about single points: one in the middle, and one far away."""
        probes = []
        for distance in (0, _FAR):
            point = [
                (a.origin, a.extent) if self.is_fixed(group[0], a) else (a.origin + a.extent // 2 + distance, 1)
                for a in self.axes[group[0]]
            ]
            with contextlib.suppress(RunError):  # a coordinate may overflow out there
                probes.append(_as_axes(self.pipeline._function.probe((), self.values | self.regions(group, point))))
        for name, source in self.inputs.items():
            split = [i for i, sizes in enumerate(source.array.chunks) if len(sizes) > 1]
            if split and probes and all(probe[name][i].is_all_needed() for probe in probes for i in split):
                along = " and ".join(source.axes[i].name for i in split)
                raise RunError(
                    f"{self.pipeline.__name__}: each chunk of {group[0]} would need every chunk of {name}, because "
                    f"each point needs all of {name} along {along}. Divide {name} along another axis, or if it fits "
                    f"in memory, pass {name}.rechunk(-1)."
                )
