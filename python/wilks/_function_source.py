"""What a `Fit` of a Python function needs to know of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._cache import cached_property
from ._columns import Array
from ._shapes import entry_names
from ._source import Source


class FunctionSource(Source):
    shapes: dict[str, tuple[int, ...]]
    threads = 1

    def __init__(
        self,
        f: Callable[..., Any],
        gradient: Callable[..., Any] | None,
        shapes: dict[str, tuple[int, ...]],
        start: Array,
        bounds: tuple[Array, Array] | None,
        procedure: _core.Procedure,
        estimate: _core.Estimate,
    ) -> None:
        self.title = getattr(f, "__name__", type(f).__name__)
        self.f, self.gradient = f, gradient
        self.start = start
        self.procedure = procedure
        self.bounds = bounds
        self.shapes = shapes
        self.estimate = estimate

    @cached_property
    def parameter_count(self) -> int:
        return len(self.estimate.parameters)

    @cached_property
    def parameter_names(self) -> list[str]:
        return list(entry_names(self.shapes))

    def subject(self) -> _core.FunctionSubject:
        quietly = np.errstate(all="ignore")
        gradient = None if self.gradient is None else quietly(self.gradient)
        return _core.FunctionSubject(quietly(self.f), gradient, self.shapes, self.start, self.bounds)

    def diagnosis(self) -> str | None:
        if self.estimate.status != "failed":
            return None
        return (
            "The search ended without a verified maximum. Try another start. If f is highest on the edge of "
            "a region where it is undefined, declare that edge with bounds= or constraints=."
        )
