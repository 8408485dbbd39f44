"""Exceptions that both our callers and scipy's catch."""

from __future__ import annotations

from scipy.stats import FitError

from .._errors import DataError, EstimationError
from .._result import Fit
from .._verdicts import explain


class NothingToFitError(ValueError, RuntimeError):
    """scipy raises the one or the other, depending on the distribution."""


class NoEstimateError(EstimationError, FitError):
    """There is no verified maximum."""

    def __init__(self, message: str, fit: Fit) -> None:
        RuntimeError.__init__(self, message, fit)  # FitError's would refuse the fit
        self.fit, self.status = fit, fit.status


class NoSupportError(NoEstimateError, DataError):
    """No values of the free parameters were found under which the data are possible."""


def translate(error: EstimationError, name: str, fixed: dict[str, float]) -> NoEstimateError:
    if error.fit.estimate.is_constant or error.status == "unidentified":
        reason = explain(error.fit)
    elif error.status == "unbounded":
        reason = "No estimate exists: the likelihood keeps rising, and has no regular maximum."
    else:
        reason = "The search ended without a verified maximum."
    remedy = "" if "loc" in fixed else " The location is free: if the data have a known origin, pass floc=."
    return NoEstimateError(f"{name}: {error.status}. {reason}{remedy}", error.fit)


def outside_support(name: str, fixed: dict[str, float]) -> str:
    held = ", ".join(f"{parameter}={value:g}" for parameter, value in fixed.items())
    return f"some of the data lie outside the support of {name}{' with ' * bool(held)}{held}"
