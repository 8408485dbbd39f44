"""Runs the fits of a batch, and reports the groups without an estimate."""

from __future__ import annotations

import warnings
from contextlib import suppress

import numpy as np

from .._columns import Array
from .._errors import DataError, EstimationError
from .._model import Model
from .._procedure import thread_count
from .._progress import Progress, reporting
from ..composed.normalisation import has_own_parts, needs_unit_mass
from ._batch import Batch, DetachedBatch, Options
from ._fits import Fits, Results
from ._given import Given
from ._groups import Ragged
from ._inference import FailureWarning
from ._problem import GroupedProblem
from ._row_batch import RowBatch


def fit_batch(batch: Batch, on_failure: str, progress: Progress = False) -> Fits:
    with reporting(progress, "groups"):
        fits = Fits(batch, Results(*batch.core().fit(batch.threads)), on_failure)
    _raise_if_unfit_for_all(fits)
    if isinstance(batch, RowBatch):
        _check_own_density(fits, batch.problem)
    report_failures(fits, stacklevel=4)
    return fits


def fit_stretches(model: Model, y: Array, weights: Array | None, starts: Array) -> Fits:
    """Of the groups ``y[starts[g] : starts[g + 1]]``, with no word of those that fail."""
    groups = Ragged({"group": np.arange(len(starts) - 1)}, starts, None)
    problem = GroupedProblem(groups, Given(model, y, None, weights, None), "raise")
    return fit_batch(RowBatch(problem, {}, {}, Options((), "auto", "raise", thread_count(None))), "ignore")


def _raise_if_unfit_for_all(fits: Fits) -> None:
    """An error that is not about the data, such as a method that the model rules out, has failed them all."""
    if fits.results.have_estimate().any() or not (is_failed := fits.results.has("failed")).any():
        return
    with suppress(DataError, EstimationError):
        fits[int(is_failed.argmax())]


def _check_own_density(fits: Fits, problem: GroupedProblem) -> None:
    """One group's fit shows whether a density of the user's lacks a constant that matters."""
    is_own = has_own_parts(problem.model.law, needs_unit_mass(problem.blueprint.structure.scheme))
    if is_own and (has_estimate := fits.results.have_estimate()).any():
        fits[int(has_estimate.argmax())]


def report_failures(fits: Fits, stacklevel: int) -> None:
    if fits.on_failure == "ignore":
        return
    is_bad = ~(fits.results.have_estimate() | fits.results.has("empty"))
    if not is_bad.any():
        return
    first = int(is_bad.argmax())
    counts = {
        name: count for name, count in fits.counts().items() if name not in ("converged", "boundary", "empty")
    }
    message = (
        f"{sum(counts.values()):,} of {len(fits):,} groups have no estimate "
        f"({', '.join(f'{count:,} {name}' for name, count in counts.items())}). "
        f"The first is {fits.batch.groups.describe(first)}"
    )
    if fits.on_failure == "raise":
        fits[first]  # raises
    if fits.results.has("invalid")[first] and not isinstance(fits.batch, DetachedBatch):
        try:
            fits.batch.fit_of(first, None)
        except DataError as error:
            message += f" ({error})"
    warnings.warn(
        f"{message}; fits[{first}] raises its reason, and on_failure='ignore' silences this",
        FailureWarning,
        stacklevel=stacklevel,
    )
