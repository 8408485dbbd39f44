"""Why a regression has no estimate, in terms of its columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._columns import Array
from .._schemes import EXACT
from .._verdicts import in_words

if TYPE_CHECKING:
    from .. import _core
    from .._problem import Problem

# A smaller share of a direction is what the search has left unconverged.
_LEAST_SHARE = 1e-3
_MOST_RELATIONS = 5

_PRIOR = "give the coefficients a prior, as in wk.Linear(..., prior=wk.Normal(0, 2.5))"


def diagnose(problem: Problem, estimate: _core.Estimate) -> str | None:
    if estimate.status == "unidentified":
        return _collinearity(problem) or _ridge(problem, estimate)
    if estimate.status == "unbounded":
        return _divergence(problem, estimate)
    if not (rough := rough_slots(problem)):
        return None
    return (
        f"The likelihood of {problem.model.law.name} is not smooth where {in_words(rough)} meets an "
        "observation, and such a maximum cannot be verified for a linear predictor. Choose a smooth family."
    )


def rough_slots(problem: Problem) -> list[str]:
    """Those with a linear predictor in which the density has a kink, or jumps at an end of its support."""
    blueprint, law = problem.blueprint, problem.model.law
    ends = zip(law.support(blueprint.values), law.closed_ends, strict=True)
    jumps = [blueprint.trace.id(end) for end, is_closed in ends if is_closed]
    return [name for name in problem.covariates if name in law.kinks or blueprint.values[name].id in jumps]


def _collinearity(problem: Problem) -> str | None:
    relations, advice = [], f"Drop a column of each such set, or {_PRIOR}."
    for covariates in problem.covariates.values():
        sparse = set(covariates.matrix.sparse_places)
        # A long list is cut short, so the levels of a large factor come last.
        relations += [
            [covariates.names[place] for place in sorted(places, key=sparse.__contains__)]
            for places in covariates.design.collinear
        ]
        if sparse and covariates.design.collinear:
            advice = f"Beside a large factor, a covariate with a large offset needs centring. {advice}"
    sentences = [f"The columns {in_words(names)} are collinear." for names in relations if len(names) > 1]
    if len(sentences) > _MOST_RELATIONS:
        sentences[_MOST_RELATIONS:] = [f"So are {len(sentences) - _MOST_RELATIONS} more sets."]
    if empty := [names[0] for names in relations if len(names) == 1]:
        sentences.append(f"{in_words(empty)} {'is' if len(empty) == 1 else 'are'} zero in every row.")
    return " ".join([*sentences, advice]) if relations else None


def _moves(problem: Problem, direction: Array) -> dict[str, float]:
    """The coefficients that take part in a direction, the most involved first."""
    moves: dict[str, float] = {}
    for name, part in problem.by_parameter(problem.blueprint.free, direction).items():
        if name not in problem.covariates:
            continue
        covariates = problem.covariates[name]
        is_unit_free = problem.blueprint.regressed[name].link.is_unit_free
        if is_unit_free and np.abs(part).max() < _LEAST_SHARE * np.abs(direction).max():
            continue
        influence = covariates.design.influence(part)
        least = _LEAST_SHARE * np.abs(part).max()
        moves |= {covariates.names[k]: influence[k] for k in np.flatnonzero(np.abs(influence) > least)}
    return dict(sorted(moves.items(), key=lambda move: -abs(move[1])))


def _plain_culprits(problem: Problem, estimate: _core.Estimate) -> dict[str, int]:
    names = problem.spelt_out(problem.blueprint.free)
    return {names[k]: direction for k, direction in estimate.culprits if names[k] in problem.blueprint.free}


def _ridge(problem: Problem, estimate: _core.Estimate) -> str:
    moves = (name for direction in estimate.directions.T for name in _moves(problem, direction))
    names = list(dict.fromkeys([*moves, *_plain_culprits(problem, estimate)])) or list(problem.shapes)
    return (
        f"The data do not determine {in_words(names)}: the likelihood is flat along a ridge. "
        f"Drop or fix one of them, or {_PRIOR}."
    )


def _divergence(problem: Problem, estimate: _core.Estimate) -> str | None:
    # A scale that collapses onto an exact fit is no separation, though a dispersion may drift beside one.
    collapses = any(direction < 0 for direction in _plain_culprits(problem, estimate).values())
    moves = _moves(problem, estimate.directions[:, 0]) if estimate.directions.size else {}
    if collapses or not moves:
        return None
    how = in_words([f"{name} {'falls' if move < 0 else 'grows'}" for name, move in moves.items()])
    return f"No estimate exists: the likelihood keeps rising as {how}. {_cause(problem, set(moves))}"


def _cause(problem: Problem, moving: set[str]) -> str:
    involved = [one for one in problem.covariates.values() if moving.intersection(one.names)]
    if moving <= {one.names[one.design.intercept] for one in involved if one.design.intercept >= 0}:
        return (
            "All rows pull the same way, as when every outcome is the same. A prior leaves the intercept "
            f"free, and does not help: fix {in_words([one.slot for one in involved])}, or add data."
        )
    has_priors = all(one.prior is not None for one in involved)
    advice = "Drop or merge them." if has_priors else f"Drop or merge them, or {_PRIOR}."
    law, regressed = problem.model.law, problem.blueprint.regressed
    logged = [one.slot for one in involved if regressed[one.slot].link.name == "log"]
    # Exact values of a density have no sides to lie on.
    if (
        logged
        and problem.blueprint.structure.scheme.kinds == EXACT.kinds
        and not (law.discrete or law.has_atom)
    ):
        return (
            f"These columns single out rows that are too few or too alike to determine {in_words(logged)}, "
            f"as when a row is fitted exactly and leaves no spread. {advice}"
        )
    return f"This is separation: these columns single out rows whose outcomes all lie on one side. {advice}"
