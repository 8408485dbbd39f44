"""The entry points."""

from __future__ import annotations

from math import isfinite
from typing import Any

import numpy as np

from .._columns import Array, Column, check_indexes, check_lengths, read_column
from .._model import Model
from .._result import Fit
from ..multivariate._model import MultivariateModel
from ..multivariate._rows import Rows, read_columns
from . import _multivariate, _univariate


def kl_divergence(p: Any, q: Any) -> Any:
    """The Kullback-Leibler divergence of `q` from `p`: the mean of ``log(p / q)`` under `p`, in nats.

    Parameters
    ----------
    p, q : distribution
        Models with every slot fixed, such as ``fit.dist``. Both are discrete or both continuous. Parameters
        that are arrays broadcast.

    Returns
    -------
    float or ndarray
        It is infinite if `p` has mass where `q` has none, or if its tails are too heavy for `q`.

    Examples
    --------
    >>> round(kl_divergence(Normal(0, 1), Normal(1, 1)), 12)
    0.5
    """
    _check_distribution(p, "p", "; a sample has no density, but cross_entropy(sample, q) takes one")
    return _kind_of_both(p, q).divergence(p, q)


def cross_entropy(p: Any, q: Any, *, weights: Any = None) -> Any:
    """The mean of ``-log(q)`` under `p`, in nats. ``cross_entropy(p, p)`` is the entropy.

    Parameters
    ----------
    p : distribution or array-like
        A model with every slot fixed, or a sample: a vector, or rows if `q` is multivariate. For a sample it
        is minus the mean log-likelihood, which the maximum likelihood estimate minimises.
    q : distribution
        Parameters that are arrays broadcast against those of `p`, or have a value for each row of a sample.
    weights : array-like, optional
        The frequencies of a sample's rows.

    Returns
    -------
    float or ndarray
        It is infinite if `p` has mass where `q` has none.
    """
    if not isinstance(p, Model | MultivariateModel | Fit | type) and not hasattr(p, "cdf"):
        return _from_sample(p, q, weights)
    _check_distribution(p, "p")
    if weights is not None:
        raise ValueError("weights are for the rows of a sample, but p is a distribution")
    return _kind_of_both(p, q).cross_entropy(p, q)


def _check_distribution(model: Any, role: str, hint: str = "") -> None:
    if not isinstance(model, Model | MultivariateModel):
        hint = "; pass fit.dist" if isinstance(model, Fit) else hint * hasattr(model, "__len__")
        what = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
        raise TypeError(f"{role} must be a distribution such as wk.Normal(0, 1), not {what}{hint}")


def _kind_of_both(p: Any, q: Any) -> Any:
    _check_distribution(q, "q")
    if isinstance(p, Model) != isinstance(q, Model):
        raise ValueError(f"{p!r} and {q!r} cannot be compared: only one of them is multivariate")
    return _univariate if isinstance(p, Model) else _multivariate


def _from_sample(y: Any, q: Any, weights: Any) -> float:
    _check_distribution(q, "q")
    is_vector = isinstance(q, Model)
    columns: list[Column] = [read_column(y, None, "p")] if is_vector else read_columns(y, None, q.discrete)
    frequencies = None if weights is None else read_column(weights, None, "weights")
    check_lengths(columns)
    check_indexes([("p", y), ("weights", weights)])
    terms = q.logpdf(columns[0].values if is_vector else np.column_stack([values for _, values in columns]))
    if terms.shape != columns[0].values.shape:
        raise ValueError(f"the parameters of {q!r} must be numbers, or have a value for each row of p")
    if frequencies is not None:
        used = _checked_rows(columns, frequencies)
        return -float(np.average(terms[used], weights=frequencies.values[used]))
    with np.errstate(invalid="ignore"):
        total = float(terms.sum())
    if not isfinite(total):  # as any value that is missing or infinite makes it
        _checked_rows(columns, None)
    return -total / len(terms)


def _checked_rows(columns: list[Column], frequencies: Column | None) -> Array:
    """Whether each row counts."""
    rows = Rows(columns, frequencies, "raise", 1)
    if error := rows.breach([]):
        raise type(error)(str(error).replace("pass nan_policy='omit' to drop", "drop"))
    if not (used := rows.used()).any():
        raise rows.unusable()
    return used
