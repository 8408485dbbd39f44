"""Chooses who fits a scipy distribution."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import engine, forms, generic, request


def fit_like_scipy(
    dist: Any, data: Any, guesses: Sequence[float], keywords: Mapping[str, Any]
) -> tuple[float, ...]:
    if request.is_for_scipy(dist, keywords):
        return tuple(dist.fit(data, *guesses, **keywords))
    asked = request.read(dist, data, guesses, keywords)
    values = engine.estimate(asked) if forms.is_known(dist) else generic.estimate(asked)
    return tuple([float(asked.fixed.get(name, values[name])) for name in asked.domains])
