"""Intervals and derived quantities for all groups at once."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from math import inf, prod
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from .. import _core
from .._columns import Array
from .._errors import DataError
from .._progress import Progress, reporting
from .._verdicts import failure
from ..inference._profiler import REACHES
from ..inference._quantities import (
    Quantities,
    check_rows_are_used,
    parameter_quantities,
    positions_of,
    refuse_jumps,
    trace_quantities,
)
from ..inference.intervals import Alternative, Interval, by_name, normal_quantile, tails_of
from ..regression._matrix import check_memory
from ._batch import Form

if TYPE_CHECKING:
    from ._fits import Fits

CHANGED = "the data have changed since fit_many, and this reads them again; fit a copy of a reused array"

_CROSSING, _OPEN, _UNDEFINED, _FAILED = map(REACHES.index, ("crossing", "open", "undefined", "failed"))

# Of an interval in one group: its ends, and their reaches as text.
_INTERVAL_BYTES = 100


class FailureWarning(UserWarning):
    """Some groups of `fit_many` have no estimate, or an interval that could not be verified."""


class Questions(NamedTuple):
    """Arrays of quantities, in each form of the groups."""

    shapes: list[tuple[str, tuple[int, ...]]]  # with their labels
    forms: list[list[_core.profile.Quantity | None]]  # all of them in a row
    form_of: Array

    def for_core(self, fits: Fits) -> tuple[int, Any, Array, tuple[Array, Array, Array]]:
        before = fits.results.loglik, fits.results.estimates, fits.results.errors
        return fits.batch.threads, self.forms, self.form_of, before

    def split(self, fits: Fits, rows: Array) -> list[Any]:
        """From a row for each quantity and a column for each group."""
        parts = np.split(rows, np.cumsum([prod(shape) for _, shape in self.shapes])[:-1])
        return [
            fits.batch.groups.labelled(part.T.reshape(len(fits), *shape), label)
            for (label, shape), part in zip(self.shapes, parts, strict=False)
        ]


def _ask(
    fits: Fits, tracers: Sequence[Callable[[Form], Quantities]], at: Any, given: Mapping[str, Any]
) -> Questions:
    form_of = np.where(np.isnan(fits.results.loglik), np.int32(-1), np.int32(0))
    whole, *others = fits.batch.forms(form_of, at, given)
    asked = [trace(whole) for trace in tracers]
    forms: list[list[Any]] = [[one for quantities in asked for one in quantities.flat]]
    count = len(forms[0]) * len(fits)
    check_memory(_INTERVAL_BYTES * count, f"these are {count:,} values", "Ask for fewer at a time.")
    for form in others:
        forms.append([])
        for trace, quantities in zip(tracers, asked, strict=True):
            try:
                with np.errstate(invalid="ignore"):
                    forms[-1] += trace(form).flat
            except ValueError:  # it names a coefficient that these groups lack
                forms[-1] += [None] * len(quantities.flat)
    return Questions([(one.label, one.shape) for one in asked], forms, form_of)


def _profile(
    fits: Fits, questions: Questions, z: float, sides: list[int], progress: Progress
) -> tuple[Array, Array]:
    if any(one is not None and one.is_stepped([]) for one in questions.forms[0]):
        refuse_jumps("g")
    shape = len(sides), len(questions.forms[0]), len(fits)
    ends, reaches = np.full(shape, np.nan), np.full(shape, _UNDEFINED, np.uint8)
    directions = [side if z > 0 else -side for side in sides]
    with reporting(progress, "groups"):
        if not fits.batch.core().profile(*questions.for_core(fits), z * z / 2, directions, ends, reaches):
            raise DataError(CHANGED)
    is_lost = (reaches >= _FAILED).any(axis=(0, 1))
    if is_lost.any() and fits.on_failure != "ignore":
        first = int(is_lost.argmax())
        message = (
            f"In {is_lost.sum():,} of {len(fits):,} groups an end could not be verified, or its profile led "
            f"to a higher maximum. The first is {fits.batch.groups.describe(first)}; the same call on "
            f"fits[{first}] says why"
        )
        if fits.on_failure == "raise":
            raise failure(message, fits[first])
        warnings.warn(f"{message}. Such ends are NaN", FailureWarning, stacklevel=4)
    return ends, reaches


def _intervals(
    fits: Fits,
    questions: Questions,
    values: Array,
    errors: Array,
    tails: list[tuple[int, float]],
    method: str,
    progress: Progress,
) -> list[Interval]:
    if method not in ("profile", "wald"):
        raise ValueError(
            f"method must be 'profile' or 'wald', not {method!r:.40}; a bootstrap is for one group, fits[i]"
        )
    z, sides = -normal_quantile(tails[0][1]), [side for side, _ in tails]
    if method == "profile" and abs(z) >= 1e-6:  # rounding would hide a smaller fall
        ends, reaches = _profile(fits, questions, z, sides, progress)
    else:
        ends = np.array([values + side * z * errors if method == "wald" else values for side in sides])
        reaches = np.where(np.isnan(ends), np.uint8(_UNDEFINED), np.uint8(_CROSSING))
    found = dict(zip(sides, zip(ends, reaches, strict=True), strict=True))
    for side in {-1, 1} - found.keys():
        is_nan = np.isnan(values)
        found[side] = np.where(is_nan, np.nan, side * inf), np.where(is_nan, _UNDEFINED, _OPEN)
    low, high = (questions.split(fits, found[side][0]) for side in (-1, 1))
    below, above = (questions.split(fits, np.array(REACHES)[found[side][1]]) for side in (-1, 1))
    return [Interval(one[:2], one[2:]) for one in zip(low, high, below, above, strict=True)]


def confint(
    fits: Fits,
    name: str | Sequence[str] | None = None,
    level: float = 0.95,
    method: Literal["profile", "wald"] = "profile",
    *,
    alternative: Alternative = "two-sided",
    progress: Progress = None,
) -> Any:
    """Confidence intervals for parameters in every group.

    Parameters
    ----------
    name, level, method, alternative
        As for `Fit.confint`, but without the bootstrap.
    progress : bool or callable, optional
        As for `fit_many`.

    Returns
    -------
    Interval, or dict of them
        The tuple ``(low, high)`` of arrays over the groups. An end is NaN in a group without an estimate, and
        where it cannot be verified: its ``.reach`` is then ``"failed"`` or ``"higher"``, and the `on_failure`
        of the fits applies.
    """
    tails = tails_of(level, alternative)

    def tracer(one: str) -> Callable[[Form], Quantities]:
        return lambda form: parameter_quantities(one, form.shapes)

    def find(names: list[str]) -> list[Interval]:
        positions = [k for one in names for k in positions_of(one, fits.batch.shapes)[0]]
        questions = _ask(fits, list(map(tracer, names)), None, {})
        values, errors = fits.results.estimates[positions], fits.results.errors[positions]
        return _intervals(fits, questions, values, errors, tails, method, progress)

    return by_name(name, fits.batch.shapes, find)


class DerivedMany:
    """A function of the parameters in every group. `Fits.derive` makes it.

    Its arrays have the shape of the groups, followed by that of the function's value.
    """

    def __init__(self, fits: Fits, questions: Questions, values: Array, errors: Array) -> None:
        self._fits, self._questions, self._values, self._errors = fits, questions, values, errors

    @property
    def value(self) -> Any:
        """Its maximum likelihood estimates."""
        return self._questions.split(self._fits, self._values.copy())[0]

    @property
    def se(self) -> Any:
        """Their standard errors by the delta method."""
        return self._questions.split(self._fits, self._errors.copy())[0]

    def confint(
        self,
        level: float = 0.95,
        method: Literal["profile", "wald"] = "profile",
        *,
        alternative: Alternative = "two-sided",
        progress: Progress = None,
    ) -> Interval:
        """Its confidence intervals. The arguments are those of `Fits.confint`."""
        found = self._values, self._errors
        return _intervals(
            self._fits, self._questions, *found, tails_of(level, alternative), method, progress
        )[0]

    def __repr__(self) -> str:
        return f"DerivedMany(value={self.value!r}, se={self.se!r})"


def derive(
    fits: Fits, g: Callable[..., Any], at: Any = None, *, progress: Progress = None, **given: Any
) -> DerivedMany:
    """A function of the parameters in every group, such as a map of return levels.

    Parameters
    ----------
    g, at, **given
        As for `Fit.derive`. The rows of `at` are the same for all groups. A group that lacks a row's
        level, or a coefficient that `g` names, has NaN there.
    progress : bool or callable, optional
        As for `fit_many`.

    Returns
    -------
    DerivedMany
        With ``.value``, ``.se`` and ``.confint()``.

    Examples
    --------
    >>> wk.fit_many(wk.GEV, maxima, axis=0).derive(lambda dist: dist.isf(0.01)).confint()  # doctest: +SKIP
    """
    check_rows_are_used(g, fits.batch.shapes, at, given)
    questions = _ask(fits, [lambda form: trace_quantities(g, *form)], at, given)
    values, errors = np.full((2, len(questions.forms[0]), len(fits)), np.nan)
    with reporting(progress, "groups"):
        if not fits.batch.core().measure(*questions.for_core(fits), values, errors):
            raise DataError(CHANGED)
    return DerivedMany(fits, questions, values, errors)
