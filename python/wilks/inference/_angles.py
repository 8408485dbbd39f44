"""The estimates that are directions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._row_source import RowSource

if TYPE_CHECKING:
    from .._result import Fit


def angles_of(fit: Fit) -> list[int]:
    """Directions are reported in (-pi, pi], which tears apart neighbours on both sides of pi."""
    source = fit.source
    law = source.problem.model.law if isinstance(source, RowSource) else getattr(source, "law", None)
    if law is None or not law.periodic:
        return []
    return [k for k, name in enumerate(source.shapes) if name.rpartition(".")[2] == "mu"]
