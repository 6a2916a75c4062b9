from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ._errors import ArgumentError


class Axes(NamedTuple):
    """An array with names for its axes, which `hlsc.axes` makes."""

    array: Any
    names: tuple[str, ...] | None
    origin: tuple[int, ...] | None = None
    whole: tuple[tuple[int, int], ...] | None = None
    """The origins and extents of a larger array that this is a part of."""


def axes(array: Any, names: str | Sequence[str], *, origin: Mapping[str, int] | None = None) -> Axes:
    """Says which dimension each axis of an array is, outermost first: `axes(photo, "y x c")`.

    `origin` gives the coordinates of its first element, which are 0 along the axes that it leaves out. For an output,
    `array` may be a shape.
    """
    listed = tuple(names.replace(",", " ").split() if isinstance(names, str) else names)
    if not all(isinstance(name, str) for name in listed):
        raise ArgumentError(f'axes are named by strings, as in "y x c", and not by {names!r}')
    if origin is None:
        return Axes(array, listed)
    if unknown := origin.keys() - set(listed):
        raise ArgumentError(f'the origin has {min(unknown)}, which is not among the axes "{" ".join(listed)}"')
    return Axes(array, listed, tuple(origin.get(name, 0) for name in listed))
