"""Pipelines on Dask arrays. Each chunk of a result fetches what bounds inference says that it needs, and no more."""

import itertools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef

from ._axes import Axes
from ._errors import ArgumentError
from ._plan import Axis, Chunks, Piece, Plan, edges_of
from ._program import Pipeline

__all__ = ["apply"]


@dataclass
class _Job:
    """What the tasks for some outputs share."""

    pipeline: Pipeline
    scalars: dict[str, Any]
    dtypes: dict[str, np.dtype[Any]]
    outputs: Sequence[str]


@dataclass
class _Block:
    """What one task needs of each input, where its pieces go in that, and what it computes."""

    inputs: dict[str, tuple[list[Axis], list[Piece]]]
    regions: dict[str, Axes]


def _slices(piece: Piece) -> tuple[slice, ...]:
    return tuple(itertools.starmap(slice, piece))


def _cut(chunk: Any, piece: Piece) -> Any:
    return np.array(chunk[_slices(piece)])  # a copy, since a view would keep the whole chunk in memory


def _compute(job: _Job, block: _Block, *pieces: Any) -> Any:
    remaining = iter(pieces)
    parts = {}
    for name, (axes, places) in block.inputs.items():
        if len(places) == 1:
            part = np.asarray(next(remaining))
        else:
            part = np.empty([axis.end - axis.start for axis in axes], job.dtypes[name])
            for place in places:
                np.copyto(part[_slices(place)], next(remaining), casting="no")
        whole = tuple((axis.origin, axis.extent) for axis in axes)
        parts[name] = Axes(part, tuple(axis.name for axis in axes), tuple(axis.start for axis in axes), whole)
    results = job.pipeline(**job.scalars, **parts, **block.regions)
    by_name = dict(zip(block.regions, results if len(block.regions) > 1 else [results], strict=True))
    return by_name[job.outputs[0]] if len(job.outputs) == 1 else tuple(by_name[name] for name in job.outputs)


def _compute_together(plan: Plan, outputs: Sequence[str], chunks: Chunks) -> dict[str, da.Array]:
    scalars = {name: value for name, value in plan.values.items() if name not in plan.axes}
    job = _Job(plan.pipeline, scalars, {name: source.array.dtype for name, source in plan.inputs.items()}, outputs)
    arrays = [source.array for source in plan.inputs.values()]
    token = tokenize(plan.pipeline, scalars, arrays, repr(plan.axes), outputs, chunks)
    label = plan.pipeline.__name__
    computed, cut, shared = f"{label}-{token}", f"{label}-halo-{token}", f"{label}-code-{token}"

    tasks: list[Any] = [DataNode(shared, job)]
    cuts: dict[tuple[Any, Piece], Any] = {}
    edges = edges_of(chunks, plan.axes[outputs[0]])
    indices = list(itertools.product(*(range(len(sizes)) for sizes in chunks)))
    for index in indices:
        regions = plan.regions(outputs, [(at[i], at[i + 1] - at[i]) for at, i in zip(edges, index, strict=True)])
        needs = plan.needs(regions)
        block, references = _Block({}, regions), []
        for name, source in plan.inputs.items():
            block.inputs[name] = (needs[name], places := [])
            for position, piece, place in source.pieces(needs[name]):
                key = (source.array.name, *position)
                if piece != tuple((0, sizes[i]) for sizes, i in zip(source.array.chunks, position, strict=True)):
                    if (key, piece) not in cuts:
                        cuts[key, piece] = Task((cut, len(cuts)), _cut, TaskRef(key), piece)
                    key = cuts[key, piece].key
                places.append(place)
                references.append(TaskRef(key))
        tasks.append(Task((computed, *index), _compute, TaskRef(shared), block, *references))

    layer = {task.key: task for task in [*tasks, *cuts.values()]}
    results = {}
    for number, name in enumerate(outputs):
        result = computed if len(outputs) == 1 else f"{label}-{name}-{token}"
        picks = [Task((result, *i), operator.getitem, TaskRef((computed, *i)), number) for i in indices]
        own = layer if len(outputs) == 1 else layer | {task.key: task for task in picks}
        graph = HighLevelGraph.from_collections(result, own, dependencies=arrays)
        results[name] = da.Array(graph, result, chunks, dtype=plan.dtype_of(name))
    return results


def apply(pipeline: Pipeline, /, *arguments: Any, **named: Any) -> Any:
    """A Dask array for each output, with the same bits as a call on the whole arrays.

    It takes the pipeline's own arguments, of which any input may be a Dask array, inside `hlsc.axes` or not. `chunks=`
    sets those of the results, as Dask's own functions take it or as a dict by the axes' names. Raises RunError at once
    if the call would be refused, or if each chunk would need all of an input that has several.
    """
    if not isinstance(pipeline, Pipeline):
        raise ArgumentError(f"apply takes one algorithm first, such as filters.blur, and not {pipeline!r}")
    asked = None if "chunks" in pipeline.__signature__.parameters else named.pop("chunks", None)
    plan = Plan(pipeline, arguments, named)

    # Outputs that are divided alike share their tasks, and so the work that they have in common.
    groups: dict[tuple[Any, Chunks], list[str]] = {}
    for name in plan.outputs:
        ranges = tuple((axis.origin, axis.extent, plan.is_fixed(name, axis)) for axis in plan.axes[name])
        groups.setdefault((ranges, plan.chunks_of(name, asked)), []).append(name)
    results: dict[str, da.Array] = {}
    for (_, chunks), outputs in groups.items():
        plan.check_divides(outputs)
        results |= _compute_together(plan, outputs, chunks)
    return results[plan.outputs[0]] if len(results) == 1 else tuple(results[name] for name in plan.outputs)
