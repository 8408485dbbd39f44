"""The entry point for many groups."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from .._censored import Censored, is_scipy_censored
from .._columns import Array, as_numbers, look_up
from .._errors import DataError, EstimationError
from .._family import Family
from .._model import Model
from .._problem import as_model
from .._procedure import Method, thread_count
from .._progress import Progress, reporting
from ..composed.normalisation import has_own_parts, needs_unit_mass
from ..multivariate import is_multivariate
from ..partitioned._given import Given
from ._batch import Batch, RowBatch
from ._fits import STATUSES, Fits, Results
from ._groups import Grid, Groups, Ragged, is_xarray, numbers_of
from ._inference import FailureWarning
from ._multivariate import MultivariateBatch
from ._problem import GridProblem, GroupedProblem


def fit_many(
    model: Model | type[Family],
    y: Any,
    *,
    axis: int | str | None = None,
    by: Any = None,
    data: Any = None,
    weights: Any = None,
    truncation: tuple[Any, Any] | None = None,
    constraints: Any = (),
    start: Mapping[str, Any] | Fits | None = None,
    method: Method = "auto",
    nan_policy: Literal["raise", "omit", "marginalize"] = "raise",
    on_failure: Literal["warn", "ignore", "raise"] = "warn",
    threads: int | None = None,
    progress: Progress = None,
) -> Fits:
    """Fit a model to each of many groups, with the answer and the verdict that `fit` would give.

    Parameters
    ----------
    model : family or model
        As for `fit`.
    y : array-like, str or Censored
        An array of any shape, or with `by`, a column. It may be a name in `data`. For a multivariate model,
        its last axis holds the columns, or it lists their names.
    axis : int or str, optional
        The axis along which a group's rows lie, by default the last; for an xarray, also its name. Any other
        column is then a vector along that axis, or an array that broadcasts against `y`.
    by : array-like, str or list of them, optional
        A key for each row, or the name of their column in `data`, or several of those. The rows may come in
        any order. Null keys make a group of their own.
    data, weights, truncation, constraints, method, nan_policy, threads
        As for `fit`. For an xarray, `data` is by default its coordinates.
    start : mapping or Fits, optional
        Starting values, each a number or an array over the groups; or earlier fits, which are matched by key.
        A group that its own start does not lead quickly to a maximum is fitted afresh.
    on_failure : {"warn", "ignore", "raise"}
        A group without an estimate gets NaN and its status. Unless it is merely empty, one `FailureWarning`
        counts such groups, or nothing happens, or the error of the first is raised.
    progress : bool or callable, optional
        As for `fit`; it counts groups.

    Returns
    -------
    Fits
        For a Dask array, its results are Dask arrays, and ``compute()`` brings them into memory.

    Examples
    --------
    >>> wk.fit_many(wk.GEV, maxima, axis=0).params["shape"]  # doctest: +SKIP
    >>> wk.fit_many(wk.LogNormal, "latency", by=["host", "route"], data=table).to_frame()  # doctest: +SKIP
    """
    if on_failure not in ("warn", "ignore", "raise"):
        raise ValueError(f"on_failure must be 'warn', 'ignore' or 'raise', not {on_failure!r}")
    if by is not None and axis is not None:
        raise TypeError("pass axis= for an array or by= for a table, but not both")
    if is_scipy_censored(y):
        raise DataError("CensoredData reorders its rows, so they cannot be grouped; use wk.Censored")
    count = thread_count(threads)
    options: dict[str, Any] = {"constraints": constraints, "method": method, "nan_policy": nan_policy}
    batch: Batch
    if is_multivariate(model):
        if truncation is not None:
            raise ValueError("truncation is for univariate models")
        batch = MultivariateBatch(model, y, axis, by, data, weights, start, options, count)
    elif (given := Given(as_model(model), y, data, weights, truncation)).is_lazy(by):
        from ..partitioned._many import fit_partitions  # which calls this function for each partition

        return fit_partitions(given, axis, by, start, on_failure, options | {"threads": threads})
    else:
        problem = _problem(model, y, axis, by, data, count, weights, truncation, nan_policy)
        batch = RowBatch(problem, *split_start(start, problem.groups), method, constraints, count)
    with reporting(progress, "groups"):
        fits = Fits(batch, Results(*batch.core().fit(count)), on_failure)
    _raise_if_unfit_for_all(fits)
    if isinstance(batch, RowBatch):
        _check_own_density(fits, batch.problem)
    if on_failure != "ignore":
        report_failures(fits, on_failure == "raise")
    return fits


def _problem(
    model: Any, y: Any, axis: Any, by: Any, data: Any, threads: int, *options: Any
) -> GroupedProblem:
    if by is not None:
        data = _or_coordinates(data, y)
        return GroupedProblem(Ragged(by, data, threads), model, y, data, *options)
    response = _response(y, data)
    return GridProblem(
        Grid(response, -1 if axis is None else axis), model, y, _or_coordinates(data, response), *options
    )


def _or_coordinates(data: Any, response: Any) -> Any:
    return dict(response.coords) if data is None and is_xarray(response) else data


def _response(y: Any, data: Any) -> Any:
    """The array that gives the grid its shape and labels."""
    parts = list(y.parts.values()) if isinstance(y, Censored) else [y]
    found = [look_up(part, data, "y") if isinstance(part, str) else part for part in parts]
    shaped = [part if hasattr(part, "shape") else numbers_of(part, "y") for part in found]
    return max(shaped, key=lambda part: (len(part.shape), np.prod(part.shape)))


def split_start(start: Any, groups: Groups) -> tuple[dict[str, Any], dict[str, Array]]:
    """The values that all groups share, and those that are given for each."""
    if isinstance(start, Fits):
        return {}, start.starts_for(groups)
    if start is not None and not isinstance(start, Mapping):
        raise TypeError(f"start must be earlier Fits, or map names to values, not {type(start).__name__}")
    shared, own = {}, {}
    for name, value in (start or {}).items():
        if np.ndim(value) == 0:
            shared[name] = value
        elif np.shape(value) == groups.shape:
            own[name] = as_numbers(value, f"the start of {name}").ravel()
        else:
            raise ValueError(
                f"the start of {name} has shape {np.shape(value)}, but the groups have {groups.shape}"
            )
    return shared, own


def _raise_if_unfit_for_all(fits: Fits) -> None:
    """An error that is not about the data, such as a method that the model rules out, has failed them all."""
    is_failed = fits.results.status == STATUSES.index("failed")
    if is_failed.any() and np.isnan(fits.results.loglik).all():
        with suppress(DataError, EstimationError):
            fits[int(is_failed.argmax())]


def _check_own_density(fits: Fits, problem: GroupedProblem) -> None:
    """One group's fit shows whether a density of the user's lacks a constant that matters."""
    has_estimate = ~np.isnan(fits.results.loglik)
    if has_estimate.any() and has_own_parts(
        problem.model.law, needs_unit_mass(problem.blueprint.structure.scheme)
    ):
        fits[int(has_estimate.argmax())]


def report_failures(fits: Fits, must_raise: bool, stacklevel: int = 3) -> None:
    status = fits.results.status
    is_bad = (status > STATUSES.index("boundary")) & (status != STATUSES.index("empty"))
    if not is_bad.any():
        return
    first = int(is_bad.argmax())
    counts = {name: count for name, count in fits.counts().items() if name in STATUSES[2:-1]}
    message = (
        f"{sum(counts.values()):,} of {len(fits):,} groups have no estimate "
        f"({', '.join(f'{count:,} {name}' for name, count in counts.items())}). "
        f"The first is {fits.batch.groups.describe(first)}"
    )
    if must_raise:
        fits[first]  # raises
    if status[first] == STATUSES.index("invalid") and type(fits) is Fits:
        try:
            fits.batch.fit_of(first, None)
        except DataError as error:
            message += f" ({error})"
    warnings.warn(
        f"{message}; fits[{first}] raises its reason, and on_failure='ignore' silences this",
        FailureWarning,
        stacklevel=stacklevel,
    )
