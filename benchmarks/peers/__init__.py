"""The same jobs in Halide, with the strategies of Halide's own apps. The module NAME holds `define`."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce

import halide as hl

Line = Callable[[hl.Expr], hl.Expr]  # the samples along one axis


@dataclass(frozen=True)
class Peer:
    """An algorithm with no schedule yet, and the functions that apply the expert's."""

    inputs: list[hl.ImageParam | hl.Param]
    output: hl.Func
    schedule_cpu: Callable[[hl.Target], None] | None = None
    schedule_gpu: Callable[[], None] | None = None


def float_lanes(target: hl.Target) -> int:
    return int(target.natural_vector_size(hl.Float(32)))


def total(terms: Iterable[hl.Expr]) -> hl.Expr:
    """Unlike `sum`, starts from no zero, which would have to be of the terms' type."""
    return reduce(operator.add, terms)


def luma(image: hl.Func | hl.ImageParam, x: hl.Var, y: hl.Var) -> hl.Expr:
    return hl.f32(0.299) * image[x, y, 0] + hl.f32(0.587) * image[x, y, 1] + hl.f32(0.114) * image[x, y, 2]


def halve(at: Line, i: hl.Var) -> hl.Expr:
    return (at(2 * i - 1) + 3.0 * (at(2 * i) + at(2 * i + 1)) + at(2 * i + 2)) / 8.0


def double(at: Line, i: hl.Var) -> hl.Expr:
    """Vectorizes to two dense loads, which a select between the neighbours would not."""
    return hl.lerp(at((i - 1) / 2), at((i + 1) / 2), hl.f32(3 - 2 * (i % 2)) / 4.0)


def resample(source: hl.Func, rule: Callable[[Line, hl.Var], hl.Expr], axis: int, name: str) -> hl.Func:
    """A func with the variables of `source`, made by `rule` along one of its axes."""
    result, point = hl.Func(name), source.args()
    result[point] = rule(lambda i: source[[*point[:axis], i, *point[axis + 1 :]]], point[axis])
    return result


def doubled(source: hl.Func) -> hl.Func:
    return resample(resample(source, double, 0, f"{source.name()}_wide"), double, 1, f"{source.name()}_doubled")
