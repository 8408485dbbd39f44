"""The entry point for many groups."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from ._censored import is_scipy_censored
from ._errors import DataError
from ._family import Family
from ._model import Model
from ._problem import as_model
from ._procedure import Method, thread_count
from ._progress import Progress
from .many import Fits
from .many._batch import Options
from .many._given import Given
from .many._multivariate import multivariate_batch
from .many._row_batch import row_batch
from .many._run import fit_batch
from .multivariate import is_multivariate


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
    options = Options(constraints, method, nan_policy, thread_count(threads))
    if is_multivariate(model):
        if truncation is not None:
            raise ValueError("truncation is for univariate models")
        batch = multivariate_batch(model, y, data, weights, axis, by, start, options)
        return fit_batch(batch, on_failure, progress)
    given = Given(as_model(model), y, data, weights, truncation)
    if not given.is_lazy(by):
        return fit_batch(row_batch(given, axis, by, start, options), on_failure, progress)
    from .partitioned._many import fit_partitions  # which imports Dask

    # The workers already use the processors.
    return fit_partitions(given, axis, by, start, on_failure, options._replace(threads=threads or 1))
