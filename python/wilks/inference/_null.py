"""A null hypothesis, reduced to independent equalities and placed in the parameter space."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from math import inf, isclose, isfinite, isinf, remainder, tau
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._cache import cached, cached_property
from .._columns import Array, as_numbers
from .._constraints import Equal
from .._core import hypotheses as core
from .._traced_estimates import EstimateTrace
from .._verdicts import in_words
from ._space import Space

if TYPE_CHECKING:
    from .._result import Fit

_FAR = 1e12  # stands in for an infinite estimate where slopes are needed

_FLAWS = (
    "",
    "{} contradicts the other nulls, the fit's constraints or the model: no parameters meet them all",
    "no parameters were found that meet {}",
    "{} touches zero without crossing it; write it so that it has a slope there, as a - b for (a - b)**2",
)


class Null:
    """Values of single estimates are kept apart from other equalities, since they may lie on an edge.

    `compiled` adds equalities that serve only to place the null.
    """

    def __init__(self, fit: Fit, nulls: Sequence[Any], compiled: _core.Constraints | None = None) -> None:
        self.fit, self.space = fit, Space(fit)
        self.own = core.constraints_of(fit.source.procedure)
        self.values: dict[int, float] = {}
        self.arrays: dict[str, Array] = {}  # the multivariate parameters that have all their values
        self.formulas: dict[int, str] = {}  # the labels of nodes
        self.is_whole = True  # no value stands outside those
        self.words: list[str] = []
        for k, null in enumerate(nulls):
            self._read(null, f"nulls[{k}]")
        self.stated = dict(self.values)  # with those that follow from the others

        self.point = fit.estimate.estimates.copy()  # becomes one that meets the null
        if fit.status != "converged":
            self.point = np.nan_to_num(self.point, nan=1.0, posinf=_FAR, neginf=-_FAR)
        self.own_rank = 0  # of the fit's equalities
        self.gradients = np.empty((0, self.space.size))  # of the formulas
        self.forced: dict[int, float] = {}  # the estimates that the null puts on an edge
        self.forced_constraints: set[int] = set()  # and the fit's inequalities
        self.inward = np.empty(0)  # the gradient of one such
        has_ties = self.space.sums or self.space.symmetric
        if self.formulas or self.own or compiled or (has_ties and not self.is_whole):
            self._sift(compiled)
        else:
            self._place_values()

    @property
    def rank(self) -> int:
        return len(self.values) + len(self.formulas)

    @property
    def text(self) -> str:
        return in_words(list(dict.fromkeys(self.words)))

    @property
    def involved(self) -> set[int]:
        if not self.formulas:
            return set(self.stated)
        return self.stated.keys() | set(np.flatnonzero(self.gradients.any(axis=0)).tolist())

    @cached_property
    def trace(self) -> EstimateTrace:
        return EstimateTrace(self.space.shapes)

    def constraints(self, done: Iterable[int] = ()) -> _core.Constraints | None:
        """The equalities, without the values of the estimates that are `done`."""
        texts = {k: self._text(k) for k in sorted(self.values.keys() - set(done))}
        if not texts and not self.formulas:
            return None

        def build() -> _core.Constraints | None:
            return self._compile({self._node(k): text for k, text in texts.items()} | self.formulas)

        if self.formulas:
            return build()
        # Values alone need no trace to be known again.
        return cached(("values", self.space.size, *((k, self.values[k], texts[k]) for k in texts)), build)

    def normals(self) -> tuple[Array, Array]:
        """Of the fit's own equalities and of the null's, where it holds: unit rows, in units of `scales`."""
        own = np.empty((0, self.space.size))
        if self.own:
            own = core.linearise(self.own, self.point)[1][np.logical_not(core.describe(self.own)[1])]
        values = np.zeros((len(self.values), self.space.size))
        values[range(len(values)), list(self.values)] = 1
        return _unit(own * self.scales), _unit(np.vstack([values, self.gradients]) * self.scales)

    @property
    def scales(self) -> Array:
        """A typical change of each estimate."""
        errors = self.fit.estimate.errors
        return np.where(errors > 0, errors, np.where(self.point == 0, 1, np.abs(self.point)))

    def procedure(self, done: Iterable[int] = ()) -> _core.Procedure:
        """A search under the fit's constraints and those."""
        return _core.Procedure(0, _joined(self.own, self.constraints(done)))

    def _text(self, index: int) -> str:
        return f"{self.space.label(index)} = {self.values[index]:.10g}"

    def _estimate(self, index: int) -> Any:
        return self.trace.apply("parameter", index=index)

    def _node(self, index: int, far: bool = False) -> int:
        estimate, value = self._estimate(index), self.values[index]
        if isinf(value) and not far:
            return self.trace.id(1 / estimate)
        return self.trace.id(estimate - (np.sign(value) * _FAR if isinf(value) else value))

    def _compile(self, labels: Mapping[int, str]) -> _core.Constraints | None:
        if not labels:
            return None
        graph, size = self.trace.graph, self.space.size
        return cached(
            ("null", graph.fingerprint(), size, *labels.items()),
            lambda: _core.Constraints(
                graph, list(labels), size, [False] * len(labels), list(labels.values())
            ),
        )

    def _read(self, null: Any, label: str) -> None:
        if isinstance(null, Equal):
            self._read_equal(null, label)
        elif hasattr(null, "items"):
            for name, value in null.items():
                self._read_value(name, value)
        elif isinstance(null, list | tuple):
            for k, part in enumerate(null):
                self._read(part, f"{label}[{k}]")
        else:
            raise TypeError(
                f"a null is a wk.Equal or a mapping from parameters to values, not {type(null).__name__}"
            )

    def _read_value(self, name: str, value: Any) -> None:
        space = self.space
        if name not in space.shapes:
            raise ValueError(
                f"the null has {name!r}, which is not a free parameter; those are "
                f"{in_words(list(space.shapes)) or 'none'}"
            )
        if type(value) in (int, float) and not space.shapes[name] and not space.kinds:
            self._set(space.firsts[name], float(value))
            self.words.append(f"{name} = {value:.10g}")
            self.is_whole = False
            return
        values = np.asarray(as_numbers(value, f"the null value of {name}"), float)
        places = space.places(name)
        if kind := space.kinds.get(name):
            self.arrays[name] = values = kind.sized(
                name, kind.checked(name, values), max(places.shape, default=1)
            )
            if kind.rank == 2:
                places = np.maximum(places, places.T)
        elif values.ndim and values.shape != places.shape:
            raise ValueError(f"the null value of {name} has shape {values.shape}, not {places.shape}")
        self.is_whole &= name in self.arrays
        for index, number in zip(
            places.ravel().tolist(), np.broadcast_to(values, places.shape).ravel().tolist(), strict=True
        ):
            self._set(index, number)
        self.words.append(f"{name} = {float(values):.10g}" if values.ndim == 0 else f"{name} as given")

    def _set(self, index: int, value: float) -> None:
        if index in self.space.angles and isfinite(value):
            value = remainder(value, tau)
        low, high = self.space.lows[index], self.space.highs[index]
        if not low <= value <= high:
            raise ValueError(
                f"the null value {value} of {self.space.label(index)} is outside its range, {low:g} to "
                f"{high:g}"
            )
        if not isclose(other := self.values.setdefault(index, value), value, rel_tol=1e-12):
            raise ValueError(
                f"the nulls contradict each other: {self.space.label(index)} is both {other} and {value}"
            )

    def _read_equal(self, null: Equal, label: str) -> None:
        nodes = self.trace.call(null.function, label)
        labels = {}
        for j, node in enumerate(nodes):
            if self.trace.graph.number(node) != 0:
                labels[node] = label if len(nodes) == 1 else f"{label}[{j}]"
        if (compiled := self._compile(labels)) is None:
            return
        is_linear = core.is_linear(compiled)
        # An irregular point, at which no slope vanishes by chance.
        probe = np.zeros(self.space.size) if is_linear else 0.5 + 0.3 * np.sin(1 + np.arange(self.space.size))
        offsets, slopes = core.linearise(compiled, probe)
        for j, (node, text) in enumerate(labels.items()):
            if not compiled.varies(j):
                raise ValueError(
                    f"{text} has no slope in any free parameter; return a difference such as a - b, not a "
                    "comparison"
                )
            involved, value = np.flatnonzero(slopes[j]), None
            if len(involved) == 1:
                index = int(involved[0])
                value = (
                    0 - offsets[j] / slopes[j, index]
                    if is_linear
                    else self._edge_that_meets(compiled, j, index)
                )
            if value is None:
                self.formulas[node] = text
            else:
                self._set(index, float(value))
                self.is_whole = False
            self.words.append(f"{text} = 0" if value is None else self._text(index))

    def _edge_that_meets(self, compiled: _core.Constraints, j: int, index: int) -> float | None:
        """As infinity does 1 / df."""
        point = self.fit.estimate.estimates.copy()
        low, high = self.space.lows[index], self.space.highs[index]
        for point[index] in (low, high) if (low, high) != (-inf, inf) else ():
            if core.linearise(compiled, point)[0][j] == 0:
                return float(point[index])
        return None

    def _place_values(self) -> None:
        space = self.space
        for index, value in self.values.items():
            self.point[index] = value
        for cells, _ in space.sums:
            self.values.pop(cells[self.point[cells].argmax()], None)
        self.forced = {
            k: value for k, value in self.values.items() if value in (space.lows[k], space.highs[k])
        }
        self.edges = len(self.forced)
        for index, value in list(self.forced.items())[:1]:
            self.inward = np.eye(1, space.size, index)[0] * (1 if value == space.lows[index] else -1)

    def _implied(self, others: _core.Constraints | None) -> dict[int, str]:
        """The equalities that the model meets by itself, as far as they bear on the others."""
        trace, space = self.trace, self.space
        implied = [sum(map(self._estimate, places)) - total for places, total in space.sums]
        if others and space.symmetric:
            beside = self.point * (1 + 0.01 * np.sin(np.arange(space.size)))
            is_read = np.count_nonzero(core.linearise(others, beside)[1], axis=0) > 0
            for places in map(space.places, space.symmetric):
                pairs = np.argwhere(np.triu(is_read[places] & is_read[places.T], 1))
                implied += [
                    self._estimate(int(places[i, j])) - self._estimate(int(places[j, i])) for i, j in pairs
                ]
        return {trace.id(value): "the model" for value in implied}

    def _sift(self, further: _core.Constraints | None) -> None:
        """Drops what follows from the model, the fit's constraints and earlier nulls."""
        values = list(self.values)
        stated = self._compile({self._node(k, far=True): self._text(k) for k in values})
        others = _joined(self.own, stated, self._compile(self.formulas), further)
        implied = self._implied(others)
        everything = _joined(self._compile(implied), others)
        assert everything is not None
        labels, is_inequality = core.describe(everything)
        scales = self.scales
        kept, self.point, flaw, culprit = core.independent(everything, self.point, scales)
        if flaw:
            raise ValueError(_FLAWS[flaw].format(labels[culprit]))
        self.point[values] = np.clip([self.values[k] for k in values], -_FAR, _FAR)

        first_value = len(implied) + (len(core.describe(self.own)[0]) if self.own else 0)
        first_formula, is_kept = first_value + len(values), set(kept)
        self.values = {k: self.values[k] for j, k in enumerate(values, first_value) if j in is_kept}
        self.formulas = dict(
            item for j, item in enumerate(self.formulas.items(), first_formula) if j in is_kept
        )
        self.own_rank = sum(len(implied) <= j < first_value for j in kept)
        heights, slopes = core.linearise(everything, self.point)
        self.gradients = slopes[[j for j in kept if j >= first_formula]]

        # What may grow from zero: the distances to the edges, and the fit's inequalities.
        lows, highs = self.space.lows.clip(-_FAR), self.space.highs.clip(max=_FAR)
        sides: list[tuple[int, float | None, Array, float]] = []
        for sign, ends, true_ends in ((1, lows, self.space.lows), (-1, highs, self.space.highs)):
            gaps = sign * (self.point - ends) / scales
            for k in np.flatnonzero(gaps < 1e-9).tolist():
                sides.append((k, true_ends[k], sign * np.eye(1, len(scales), k)[0], gaps[k]))
        for j in np.flatnonzero(is_inequality[:first_value]).tolist():
            sides.append((j - len(implied), None, slopes[j], heights[j] / (np.abs(slopes[j]) @ scales or 1)))
        self._place(
            sides, slopes[kept] * scales, first_null=sum(j < first_value for j in kept), scales=scales
        )

    def _place(
        self,
        sides: list[tuple[int, float | None, Array, float]],
        slopes: Array,
        first_null: int,
        scales: Array,
    ) -> None:
        """Finds the sides that equalities with these slopes hold at zero, and how many edges that makes."""
        basis = np.linalg.qr(slopes.T)[0] if sides else slopes.T
        normals = []
        for index, end, gradient, gap in sides:
            unit = gradient * scales / (np.linalg.norm(gradient * scales) or 1)
            parts = unit @ basis
            if (
                gap > 1e-9
                or np.linalg.norm(unit - basis @ parts) > 1e-7
                or np.linalg.norm(parts[first_null:]) < 1e-7
            ):
                continue
            if gap < -1e-9:
                what = (
                    f"the fit's constraints[{index}]"
                    if end is None
                    else f"the range of {self.space.label(index)}"
                )
                raise ValueError(f"the null contradicts {what}")
            if end is None:
                self.forced_constraints.add(index)
            else:
                self.forced[index] = float(end)
            normals.append(parts[first_null:])
            self.inward = gradient
        self.edges = int(np.linalg.matrix_rank(normals, tol=1e-7)) if normals else 0


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-300))


def _joined(*parts: _core.Constraints | None) -> _core.Constraints | None:
    given = list(filter(None, parts))
    if len(given) < 2:
        return given[0] if given else None
    return core.constraints_of(reduce(_core.profile.constrain, given, _core.Procedure(0, None)))
