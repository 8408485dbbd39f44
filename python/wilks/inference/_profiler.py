"""The core's profiler on a fit, with its failures in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._columns import Array
from .._errors import EstimationError
from .._shapes import named
from .._verdicts import failure
from ._quantities import Quantities, refuse_jumps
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
                refuse_jumps(quantities.label_of(k))

    def _error(self, message: str) -> EstimationError:
        return failure(message, self._fit)

    def _higher(self, label: str) -> EstimationError:
        with np.printoptions(precision=8):
            found = named(self._fit.source.shapes, self._core.estimates())
            return self._error(
                f"The profile of {label} has led to a point whose log-likelihood is higher than the fit's by "
                f"{self._core.height() - self._fit.estimate.value:.3g}, so that the fit is only a "
                f"local maximum. Fit again with start={found!r:.600}."
            )

    def _reaches(self, codes: list[int], quantities: Quantities, directions: Sequence[int]) -> list[str]:
        """The core has stopped at the first that is an error."""
        reaches = [REACHES[code] for code in codes]
        if not reaches or reaches[-1] not in ("failed", "higher"):
            return reaches
        k, side = divmod(len(reaches) - 1, len(directions))
        if reaches[-1] == "higher":
            raise self._higher(quantities.label_of(k))
        which = "upper" if directions[side] > 0 else "lower"
        raise self._error(
            f"The {which} end for {quantities.label_of(k)} could not be "
            "verified: on the way to it, no maximum was found over the other parameters, or the quantity is "
            "undefined or not smooth. method='wald' and method='bootstrap' need no profile."
        )

    def ends(self, quantities: Quantities, directions: Sequence[int]) -> list[tuple[Array, list[str]]]:
        """For each direction, -1 or 1, the quantities' ends and how each came about."""
        self._check(quantities)
        values, codes = self._core.ends(quantities.flat, directions)
        reaches, count = self._reaches(codes, quantities, directions), len(directions)
        return [(values[side::count], reaches[side::count]) for side in range(count)]

    def summits(self, quantities: Quantities, shown: Sequence[int]) -> tuple[Array, list[str]]:
        """The estimates at the positions `shown` where each quantity is greatest, and how that came about."""
        points, codes = self._core.summits(quantities.flat, shown)
        return points, self._reaches(codes, quantities, [1])

    def heights(self, quantities: Quantities, values: Array) -> Array:
        self._check(quantities)
        heights = self._core.heights(quantities.flat[0], values)
        if heights is None:
            raise self._higher(quantities.label)
        return heights
