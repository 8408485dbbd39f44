"""A likelihood to evaluate, for samplers and other optimisers."""

from __future__ import annotations

from typing import Any, Literal

from ._family import Family
from ._model import Model
from ._natural import Likelihood
from ._procedure import thread_count
from .multivariate import is_multivariate
from .multivariate._likelihood import MultivariateLikelihood
from .partitioned import multivariate_problem_of, problem_of


def likelihood(
    model: Model | type[Family],
    y: Any,
    *,
    data: Any = None,
    weights: Any = None,
    truncation: tuple[Any, Any] | None = None,
    nan_policy: Literal["raise", "omit", "marginalize"] = "raise",
    threads: int | None = None,
) -> Likelihood:
    """The log-likelihood of a model with its exact derivatives, for a sampler or another optimiser.

    Parameters
    ----------
    model, y, data, weights, truncation, nan_policy, threads
        As for `fit`.

    Returns
    -------
    Likelihood
        With ``.value``, ``.gradient``, ``.hessian``, ``.scores`` and ``.information``.

    Raises
    ------
    DataError
        If the data break a rule of the model.
    """
    if is_multivariate(model):
        if truncation is not None:
            raise ValueError("truncation is for univariate models")
        return MultivariateLikelihood(multivariate_problem_of(model, y, data, weights, nan_policy, threads))
    return Likelihood(problem_of(model, y, data, weights, truncation, nan_policy)[0], thread_count(threads))
