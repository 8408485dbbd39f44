"""The main entry point."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from . import _core
from ._family import Family
from ._model import Model
from ._problem import Problem
from ._procedure import Method, procedure, thread_count
from ._progress import Progress, reporting
from ._result import Fit
from ._verdicts import verified
from .composed.normalisation import check_mass, needs_unit_mass
from .multivariate import is_multivariate
from .multivariate._source import MultivariateSource
from .partitioned import multivariate_problem_of, problem_of
from .regression._diagnosis import rough_slots

_OWN_FORMULA = (
    " If the family is your own, check that it returns the log of the density, normalising constant included."
)


def fit(
    model: Model | type[Family],
    y: Any,
    *,
    data: Any = None,
    weights: Any = None,
    truncation: tuple[Any, Any] | None = None,
    constraints: Any = (),
    start: Mapping[str, Any] | None = None,
    method: Method = "auto",
    nan_policy: Literal["raise", "omit", "marginalize"] = "raise",
    threads: int | None = None,
    progress: Progress = None,
) -> Fit:
    """Fit a model by maximum likelihood.

    Parameters
    ----------
    model : family or model
        Such as ``wk.Weibull``, or ``wk.Weibull(shape=2)`` to fix a parameter.
    y : array-like, str or Censored
        The observations, or the name of their column in `data`.
    data : mapping or table, optional
        A dict of arrays, or a pandas, Polars, Arrow or Dask table. Dask collections are never collected:
        their workers take the sums.
    weights : array-like or str, optional
        Frequencies: weight 2 is the row twice.
    truncation : (lower, upper), optional
        A row was seen only if ``lower < y <= upper``. An end is a number, a column or None. It describes
        the sampling, so ``fit.dist`` is the whole distribution.
    constraints : sequence of Equal and AtLeast
        Restrictions on functions of the parameters.
    start : mapping, optional
        Starting values for any of the free parameters. They are rarely needed.
    method : {"auto", "newton", "scoring", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"}
        A named method iterates from one start on all rows, even if a closed form exists.
    nan_policy : {"raise", "omit", "marginalize"}
        Whether a missing value is an error, drops its row or, for the multivariate normal, is integrated out.
    threads : int, optional
        At most this many; by default, every processor that the process may use, or ``WILKS_NUM_THREADS``.
        The result does not depend on it.
    progress : bool or callable, optional
        True shows a bar. A callable gets ``(done, total)``: the steps so far, and None until the last call.
        By default, a long fit shows a bar on a terminal or in a notebook.

    Returns
    -------
    Fit
        A verified maximum, with the status ``"converged"`` or ``"boundary"``.

    Raises
    ------
    DataError
        If the data break a rule of the model.
    EstimationError
        If no maximum exists, or none could be verified.
    """
    if progress is not None:
        with reporting(progress, "steps"):
            return fit(
                model,
                y,
                data=data,
                weights=weights,
                truncation=truncation,
                constraints=constraints,
                start=start,
                method=method,
                nan_policy=nan_policy,
                threads=threads,
            )
    if is_multivariate(model):
        if truncation is not None:
            raise ValueError("truncation is for univariate models")
        return fit_multivariate(
            model,
            y,
            data=data,
            weights=weights,
            constraints=constraints,
            start=start,
            method=method,
            nan_policy=nan_policy,
            threads=threads,
        )
    problem, source = problem_of(model, y, data, weights, truncation, nan_policy)
    how = procedure(method, constraints, problem.shapes)
    return fit_problem(problem, source, start, how, thread_count(threads))


def fit_problem(problem: Problem, source: Any, start: Any, how: _core.Procedure, count: int) -> Fit:
    designs = problem.designs(count)
    options = problem.start(start), how
    if designs and not how.is_constrained and any(design.collinear for design in designs):
        if error := problem.broken_rule():
            raise error
        estimate = _core.Estimate.unidentified(len(problem.shapes), problem.counting_rows().sum())
    else:
        estimate = problem.blueprint.estimator.fit(
            problem.arrays, problem.settings, problem.weights, problem.omit, count, *options, designs
        )
        # Without smoothness, the curvature says nothing of why a search has stopped.
        is_judged = designs and estimate.status in ("unbounded", "unidentified") and not estimate.is_constant
        if is_judged and rough_slots(problem):
            estimate.mark_failed()
    if estimate.status in ("invalid", "empty"):
        raise problem.data_error()
    result = Fit(source(problem, estimate, how, count), estimate)
    law = problem.model.law
    if law.pure:
        return verified(result)
    check_mass(verified(result, _OWN_FORMULA), law, needs_unit_mass(problem.blueprint.structure.scheme))
    return result


def fit_multivariate(
    model: Any,
    y: Any,
    *,
    data: Any,
    weights: Any,
    constraints: Any,
    start: Mapping[str, Any] | None,
    method: str,
    nan_policy: str,
    threads: int | None,
) -> Fit:
    problem = multivariate_problem_of(model, y, data, weights, nan_policy, threads)
    slots, search = problem.slots(start), procedure(method, constraints, problem.shapes)
    estimate = problem.model.core.fit(problem.rows.sample, slots, search)
    # A column may seem constant only because its squares are too small for doubles.
    if estimate.status == "invalid" or (
        estimate.flaw == "constant" and problem.rows.has_spread(estimate.columns)
    ):
        raise problem.data_error()
    return verified(Fit(MultivariateSource(problem, estimate, search, start), estimate))
