"""Estimates are one flat vector in the core, and numbers or arrays by name for users."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, count
from math import prod
from typing import Any, TypeAlias

import numpy as np

from ._columns import Array

Shapes: TypeAlias = Mapping[str, tuple[int, ...]]  # in the core's order


def layout_of(shapes: Shapes) -> tuple[dict[str, int], int]:
    """Where each estimate begins in the vector, and the vector's length."""
    if not any(shapes.values()):
        return dict(zip(shapes, count())), len(shapes)
    *firsts, size = accumulate(map(prod, shapes.values()), initial=0)
    return dict(zip(shapes, firsts, strict=True)), size


def named(shapes: Shapes, flat: Array) -> dict[str, Any]:
    """The vector as a float or a new array for each name."""
    if not any(shapes.values()):
        return dict(zip(shapes, flat.tolist()))  # noqa: B905  (the keyword costs a twentieth of a small fit)
    values, first = {}, 0
    for name, shape in shapes.items():
        last = first + prod(shape)
        values[name] = flat[first:last].reshape(shape).copy() if shape else float(flat[first])
        first = last
    return values


def entry_name(name: str, index: Iterable[Any]) -> str:
    """Such as ``cov[0, 1]``, or the name alone for a number."""
    return f"{name}{list(map(int, index)) or ''}"


def entry_names(shapes: Shapes) -> Iterator[str]:
    """One for each place in the vector."""
    return (entry_name(name, index) for name, shape in shapes.items() for index in np.ndindex(shape))
