"""A verdict in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ._errors import EstimationError

if TYPE_CHECKING:
    from ._result import Fit


# In the core's order. The last two are for a group or a replicate, where a single fit raises a DataError.
STATUSES = ("converged", "boundary", "unbounded", "unidentified", "failed", "invalid", "empty")
MAXIMA = STATUSES[:2]


def require_maximum(fit: Fit, purpose: str) -> None:
    """The fit of an EstimationError is none."""
    if fit.status not in MAXIMA:
        raise ValueError(f"{purpose} needs a maximum, but this search ended as {fit.status}")


def failure(message: str, fit: Fit) -> EstimationError:
    """For inference that has failed, whatever the verdict on the fit itself."""
    error = EstimationError(message, fit)
    error.status = "failed"
    return error


def verified(fit: Fit, if_unbounded: str = "") -> Fit:
    if fit.estimate.status not in MAXIMA:
        advice = if_unbounded if fit.status == "unbounded" else ""
        raise EstimationError(f"{fit.source.title}: {fit.status}. {explain(fit)}{advice}", fit)
    return fit


def explain(fit: Fit) -> str:
    names = fit.source.parameter_names
    culprits = [(names[index], direction) for index, direction in fit.estimate.culprits]
    if len(fit.estimate.multipliers) and fit.status in MAXIMA:
        return _explain_constrained(fit)
    if fit.status == "converged":
        if exact := [name for name, error in fit.se.items() if np.isnan(error).any()]:
            return (
                f"The maximum is exact. The likelihood is not smooth in {in_words(exact)}: no standard error."
            )
        return "The score is zero and the Hessian is negative definite."
    if fit.status == "boundary":
        edges = [f"{name} = {fit.params[name]}" for name, error in fit.se.items() if np.isnan(error).any()]
        limit = f", where the model becomes {fit.source.limit}" if fit.source.limit else ""
        return f"The supremum is on an edge of the parameter space{limit}: {in_words(edges)}."
    if diagnosis := fit.estimate.remark or fit.source.diagnosis():
        return diagnosis
    if fit.status == "unbounded":
        moves = [f"{name} {'falls' if direction < 0 else 'grows'}" for name, direction in culprits]
        how = f"as {in_words(moves)}" if moves else "towards a singularity"
        return (
            f"No estimate exists: the likelihood keeps rising {how}, and has no regular maximum. "
            "Fix or bound a parameter, or choose a simpler model."
        )
    if fit.status == "unidentified":
        return (
            f"The data do not determine {in_words([name for name, _ in culprits] or names)}: the likelihood "
            "is flat along a ridge. Fix one of them, or choose a simpler model."
        )
    if not np.isfinite(fit.loglik):
        return (
            "The log-likelihood is not finite at any start. Check that the formula is defined for all of "
            "the data, declare its support, or pass start=."
        )
    return (
        "The search ended without a verified maximum. Pass a better start=. If the formula has a kink, "
        "or a support that moves with a parameter, declare it in wk.family."
    )


def _explain_constrained(fit: Fit) -> str:
    sentences = ["The constraints are met; along them the score is zero and the Hessian negative definite."]
    if fit.estimate.remark:
        sentences.append(fit.estimate.remark)
    if edges := [fit.source.parameter_names[index] for index, _ in fit.estimate.culprits]:
        sentences.append(f"On an edge of the parameter space: {in_words(edges)}.")
    if fit.source.limit:
        sentences.append(f"The model has reached its limit, {fit.source.limit}.")
    missing = {name: np.isnan(error) for name, error in fit.se.items()}
    if fixed := [name if nan.all() else f"part of {name}" for name, nan in missing.items() if nan.any()]:
        sentences.append(f"Fixed, or on an edge or a kink, and so without standard error: {in_words(fixed)}.")
    return " ".join(sentences)


def in_words(items: list[str]) -> str:
    shown = items if len(items) <= 12 else [*items[:10], f"{len(items) - 10} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
