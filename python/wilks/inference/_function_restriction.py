"""A Python function under a null."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from .._columns import Array
from .._function_source import FunctionSource
from ._outcome import needs_bootstrap
from ._restriction import MEANINGLESS, SETTLED, Restriction

if TYPE_CHECKING:
    from .._result import Fit

_FLAT = 1e-6  # of the slope that the same direction has at the fit
_MOST_WAYS = 50  # of a lone sum, whose check takes four times their square in calls


class FunctionRestriction(Restriction):
    """Values are fixed in its calls, so that the arguments which they disable have no effect at all."""

    def prepare(self) -> None:
        super().prepare()
        assert isinstance(self.fit.source, FunctionSource)
        self.source = self.fit.source
        self.free = np.arange(self.space.size)  # the estimates that the search under the null has

    def search(self) -> Fit | None:
        self.subject  # noqa: B018  (checks the data)
        null = self.null
        with np.errstate(all="ignore"):
            is_finite = np.isfinite(np.sum(self.source.f(**self._arguments(null.point))))
        if is_finite and not null.own and not null.formulas and len(null.values) < self.space.size:
            return self._search_the_rest()
        # Short of the constraints, such a parameter keeps a trace of its effect, which a search would chase.
        if is_finite and self._loses_a_direction():
            raise needs_bootstrap(MEANINGLESS, is_function=True)
        source, procedure = self.source, null.procedure()
        estimate = self.subject.search(self.fit.estimate.parameters, procedure)
        if estimate.status not in SETTLED:
            estimate = self.subject.search(None, procedure)
        parts = source.f, source.gradient, source.shapes, source.start, source.bounds
        return type(self.fit)(FunctionSource(*parts, procedure, estimate), estimate)

    def _arguments(self, point: Array) -> dict[str, Any]:
        return {name: point[self.space.places(name)] for name in self.space.shapes}

    def _search_the_rest(self) -> Fit:
        null, space, source = self.null, self.space, self.source
        self.free = free = np.setdiff1d(self.free, list(null.values))
        fixed = self._arguments(null.point)
        is_free = {name: np.isin(space.places(name), free) for name in space.shapes}
        partly = {name: mask for name, mask in is_free.items() if mask.any() and not mask.all()}
        shapes = {
            name: (int(mask.sum()),) if name in partly else space.shapes[name]
            for name, mask in is_free.items()
            if mask.any()
        }

        def completed(rest: dict[str, Any]) -> dict[str, Any]:
            whole = {
                name: value.copy() for name, value in fixed.items() if name in partly or name not in rest
            }
            for name, mask in partly.items():
                whole[name][mask] = rest[name]
            return rest | whole

        def f(**rest: Any) -> Any:
            return source.f(**completed(rest))

        def gradient(**rest: Any) -> Any:
            assert source.gradient is not None
            slopes = source.gradient(**completed(rest))
            if hasattr(slopes, "keys"):
                slopes = np.concatenate([np.ravel(slopes[name]) for name in space.shapes])
            return np.ravel(slopes)[free]

        bounds, procedure = (space.lows[free], space.highs[free]), null.procedure(null.values)
        parts = f, source.gradient and gradient, shapes, null.point[free], bounds, procedure
        estimate = FunctionSource(*parts, source.estimate).subject().search(None, procedure)
        return type(self.fit)(FunctionSource(*parts, estimate), estimate)

    def _loses_a_direction(self) -> bool:
        """Whether some way along the null changes no term, although it does at the fit."""
        null, scales = self.null, self.null.scales
        _, lengths, basis = np.linalg.svd(np.vstack(null.normals()))
        ways = basis[np.count_nonzero(lengths > 1e-9) :] * scales
        if not len(ways) or (isnan(self.fit.estimate.observations) and len(ways) > _MOST_WAYS):
            return False
        here, there = (self._slopes(point, ways) for point in (null.point, self.fit.estimate.estimates))
        if not (np.isfinite(here).all() and np.isfinite(there).all()):
            return False
        _, sizes, axes = np.linalg.svd(there, full_matrices=False)
        if len(sizes) < len(ways) or not sizes[-1] > 1e-9 * sizes[0]:
            return False
        return bool(np.linalg.svd(here @ axes.T / sizes, compute_uv=False)[-1] < _FLAT)

    def _slopes(self, point: Array, ways: Array) -> Array:
        """A column for each way: the slopes of the terms, or of a lone sum at as many points nearby."""
        space = self.space
        if not isnan(self.fit.estimate.observations):
            return np.asarray(self.source.subject().scores(point.clip(space.lows, space.highs)) @ ways.T)

        def height(at: Array) -> float:
            return float(np.sum(self.source.f(**self._arguments(at.clip(space.lows, space.highs)))))

        with np.errstate(all="ignore"):
            return np.array(
                [[height(near + way) - height(near - way) for way in ways / 2] for near in point + ways / 2]
            )

    def whole_estimates(self, best: Fit) -> Array:
        return self._completed(best.estimate.estimates)

    def whole_point(self, best: Fit) -> tuple[Array, list[int]]:
        parameters, held = super().whole_point(best)
        return self._completed(parameters), self.free[held].tolist()

    def _completed(self, values: Array) -> Array:
        whole = self.null.point.copy()
        whole[self.free] = values
        return whole
