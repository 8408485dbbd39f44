"""The core's profiler on a fit, with its failures in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._columns import Array
from .._errors import EstimationError
from ._quantities import Quantities
from ._subject import subject_of

if TYPE_CHECKING:
    from .._result import Fit

REACHES = ("crossing", "open", "singular", "undefined", "failed", "higher")  # in the core's order


class Profiler:
    def __init__(self, fit: Fit, drop: float, purpose: str) -> None:
        """The ends lie where the profile has fallen by `drop`."""
        self._fit = fit
        self._core = _core.profile.Profiler(
            subject_of(fit, purpose), fit.estimate, fit.source.procedure, drop
        )

    def _check(self, quantities: Quantities) -> None:
        for k, quantity in enumerate(quantities.flat):
            if quantity.is_stepped(self._fit.estimate.limits):
                raise ValueError(
                    f"{quantities.label_of(k)} changes only by jumps, as a quantile of counts does, so "
                    "that it has no profile to follow; derive a smooth quantity, such as dist.sf(k)"
                )

    def _error(self, message: str) -> EstimationError:
        error = EstimationError(message, self._fit)
        error.status = "failed"
        return error

    def _higher(self, label: str) -> EstimationError:
        with np.printoptions(precision=8):
            found = self._fit._named(self._core.estimates())
            return self._error(
                f"The profile of {label} has led to a point whose log-likelihood is higher than the fit's by "
                f"{self._core.height() - self._fit.estimate.value:.3g}, so that the fit is only a "
                f"local maximum. Fit again with start={found!r:.600}."
            )

    def ends(
        self, quantities: Quantities, direction: int, shown: Sequence[int] = ()
    ) -> tuple[Array, list[str], Array]:
        """Each one's end, how that came about, and the estimates at the positions `shown` there."""
        self._check(quantities)
        values, codes, points = self._core.ends(quantities.flat, direction, shown)
        reaches = [REACHES[code] for code in codes]
        if reaches and reaches[-1] == "higher":
            raise self._higher(quantities.label_of(len(reaches) - 1))
        if reaches and reaches[-1] == "failed":
            side, label = "upper" if direction > 0 else "lower", quantities.label_of(len(reaches) - 1)
            raise self._error(
                f"The {side} end for {label} could not be verified: on the way to it, no maximum was found "
                "over the other parameters, or the quantity is undefined or not smooth. method='wald' and "
                "method='bootstrap' need no profile."
            )
        return values, reaches, points

    def heights(self, quantities: Quantities, values: Array) -> Array:
        self._check(quantities)
        heights = self._core.heights(quantities.flat[0], values)
        if heights is None:
            raise self._higher(quantities.label)
        return heights
