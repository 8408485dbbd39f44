"""The bias of an estimate, to order 1/n."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import _core
from .._columns import Array
from .._shapes import named
from ._array_bias import multivariate_bias
from ._subject import subject_of

if TYPE_CHECKING:
    from .._result import Fit

_REFUSAL = "this fit has no Cox-Snell bias"


def bias(fit: Fit) -> dict[str, Any]:
    """The bias of each estimate to order 1/n, by the formula of Cox and Snell, on the scale of `params`.

    It is evaluated at the estimates, and takes the model to be right.

    Raises
    ------
    ValueError
        If the model is not regular, the estimate is on a boundary or has a prior, the data are censored in a
        way that they do not tell, or the fit is of a function.
    """
    return named(fit.source.shapes, _bias(fit))


def bias_corrected(fit: Fit) -> dict[str, Any]:
    """The estimates less their `bias`, which leaves one of order 1/n². They may lie outside their range."""
    return named(fit.source.shapes, fit.estimate.estimates - _bias(fit))


def _bias(fit: Fit) -> Array:
    subject = subject_of(fit, "the Cox-Snell bias")
    if fit.status == "boundary":
        raise ValueError(f"{_REFUSAL}: its estimate is on a boundary, where the expansion does not hold")
    try:
        if isinstance(subject, _core.RowSubject):
            return _core.covariance.cox_snell_bias(subject, fit.estimate, fit.source.procedure)
        if isinstance(subject, _core.MultivariateSubject):
            return multivariate_bias(fit)
    except ValueError as error:
        raise ValueError(f"{_REFUSAL}: {error}") from None
    raise ValueError(f"{_REFUSAL}: that is an integral over a model, which a function does not give")
