"""The estimates that are directions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._row_source import RowSource

if TYPE_CHECKING:
    from .._result import Fit


def angles_of(fit: Fit) -> list[int]:
    """Directions are reported in (-pi, pi], which tears apart neighbours on both sides of pi."""
    if not isinstance(fit.source, RowSource) or not fit.source.problem.model.law.periodic:
        return []
    return [k for k, name in enumerate(fit.source.shapes) if name.rpartition(".")[2] == "mu"]
