"""The estimates that are directions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._model import Model

if TYPE_CHECKING:
    from .._result import Fit


def angles_of(fit: Fit) -> list[int]:
    """Directions are reported in (-pi, pi], which tears apart neighbours on both sides of pi."""
    source = fit.source
    if not isinstance(source.model, Model) or not source.model.law.periodic:
        return []
    return [k for k, name in enumerate(source.shapes) if name.rpartition(".")[2] == "mu"]
