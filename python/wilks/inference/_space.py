"""Where the estimates of a fit may lie, as far as a test must know."""

from __future__ import annotations

from math import inf, prod
from typing import TYPE_CHECKING

import numpy as np

from .._blueprint import Blueprint
from .._columns import Array
from .._core import Edge
from .._function_source import FunctionSource
from .._shapes import entry_name, layout_of
from .._slots import FREE
from .._source import Source
from ._angles import angles_of

if TYPE_CHECKING:
    from .._result import Fit


def irregular_names(blueprint: Blueprint) -> set[str]:
    """The parameters that set an end of the support, or take only some values."""
    return {
        name
        for name, fields in zip(blueprint.free, blueprint.parameter_fields, strict=True)
        if fields["whole"]
        or fields["choices"]
        or Edge.support in (fields["lower_edge"], fields["upper_edge"])
    }


class Space:
    """Estimates are counted as in the core: flat, in the order of `params`."""

    def __init__(self, fit: Fit) -> None:
        self.shapes = shapes = fit.source.shapes
        self.firsts, self.size = layout_of(shapes)
        self.lows, self.highs = np.full(self.size, -inf), np.full(self.size, inf)
        self.irregular: set[int] = set()
        self.sums: list[tuple[list[int], float]] = []  # estimates whose total the model fixes
        self.symmetric: set[str] = set()
        self.has_cells = False  # a probability of zero then leaves nothing random about its count
        self.angles = angles_of(fit)
        source = fit.source
        self.blueprint, self.kinds = source.whole_blueprint, source.kinds
        if self.blueprint:
            self._read_slots(self.blueprint, fit.estimate.estimates)
        elif self.kinds:
            self._read_arrays(source)
        elif isinstance(source, FunctionSource) and source.bounds is not None:
            self.lows, self.highs = source.bounds

    def places(self, name: str) -> Array:
        shape = self.shapes[name]
        return self.firsts[name] + np.arange(prod(shape)).reshape(shape)

    def name_of(self, index: int) -> str:
        return next(name for name, first in reversed(self.firsts.items()) if first <= index)

    def label(self, index: int) -> str:
        name = self.name_of(index)
        return entry_name(name, np.unravel_index(index - self.firsts[name], self.shapes[name]))

    def on_edge(self, estimates: Array) -> Array:
        return np.asarray((estimates == self.lows) | (estimates == self.highs))

    def _read_slots(self, blueprint: Blueprint, estimates: Array) -> None:
        for name, fields in zip(blueprint.free, blueprint.parameter_fields, strict=True):
            if (k := self.firsts.get(name)) is not None:
                domain = blueprint.domains[name]
                self.lows[k] = max(domain.lower, fields["least"])
                self.highs[k] = min(domain.upper, fields["most"])
        self.irregular = {self.firsts[name] for name in irregular_names(blueprint) & self.firsts.keys()}
        mixtures: dict[str, list[int]] = {}
        for name in blueprint.reported.keys() & self.firsts.keys():
            if name.endswith(".fraction"):
                mixtures.setdefault(name.removesuffix(".fraction").rpartition(".")[0], []).append(
                    self.firsts[name]
                )
        for group in map(sorted, mixtures.values()):
            self.lows[group], self.highs[group] = self.lows[group].clip(0), self.highs[group].clip(max=1)
            if len(group) > 1:
                self.sums.append((group, round(estimates[group].sum(), 14)))

    def _read_arrays(self, source: Source) -> None:
        for name, kind in self.kinds.items():
            places = self.places(name)
            param = FREE if source.problem is None else source.problem.param(name)
            if kind.rank == 0:
                self.lows[places], self.highs[places] = max(param.least, 0), param.most
            elif kind.rank == 2:
                self.symmetric.add(name)
            elif kind.sums_to_one:
                self.lows[places], self.highs[places] = 0, 1
                self.sums.append((places.tolist(), 1.0))
                self.has_cells = True
