"""Fits of the scipy families that are among ours."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from math import inf, isfinite, isnan, nan, pi, remainder
from typing import Any

import numpy as np
from scipy import stats

from .._cache import CACHE_SIZE
from .._errors import DataError, EstimationError
from .._family import Family, FormulaLaw
from .._fit import fit
from .._law import Law
from .._model import Model
from .._result import Fit
from .._slots import FREE
from ..composed.shifted import ShiftedLaw
from . import generic
from .edges import covering, is_ordinary, near_limit
from .errors import NoEstimateError, NoSupportError, outside_support, translate
from .forms import FORMS, MIRROR_IMAGES, Form
from .request import Request, domains_of, mirror
from .tied import TiedLaw

# The mean error of the log-density up to which a finite point stands for a limit.
_NEAR = 1e-3


def estimate(request: Request) -> dict[str, float]:
    name = request.dist.name
    try:
        with np.errstate(all="ignore"):
            if name in MIRROR_IMAGES:
                return mirror(_estimate(request.mirrored(getattr(stats, MIRROR_IMAGES[name]))))
            return _estimate_circular(request) if name == "vonmises" else _estimate(request)
    except NoEstimateError:
        raise
    except EstimationError as error:
        if error.status == "failed" and not error.fit.loglik > -inf:
            raise NoSupportError(outside_support(name, request.fixed), error.fit) from None
        raise translate(error, name, request.fixed) from None
    except DataError as error:
        request.check_finite()
        y = "loc - data" if name in MIRROR_IMAGES else "data - loc"
        where = f"; with y = {y}, {error}" if "loc" in request.fixed else f"; {error}"
        raise DataError(outside_support(name, request.fixed) + where) from None


def _estimate_circular(request: Request) -> dict[str, float]:
    """As in scipy, angles are in radians and the scale is not estimated."""
    if request.fixed.get("scale", 1) != 1:
        raise ValueError("vonmises takes angles in radians, so fscale must be 1; vonmises_line has a scale")
    request = replace(request, fixed=request.fixed | {"scale": 1})
    form = FORMS["vonmises"][0]
    _, ours = _best_fit(request, form, _determined(form, request, request.fixed))
    values = form.scipys(ours, request.names)
    return values | {"loc": remainder(values["loc"], 2 * pi)}


def _estimate(request: Request) -> dict[str, float]:
    request = request.from_origin()
    form, fixed = _form_for(request)
    try:
        result, ours = _best_fit(request, form, fixed)
    except EstimationError as error:
        # A tied law has no limits to explain a search that runs off, and a ridge still has a highest value.
        if error.status == "unbounded" and not isinstance(form.law, TiedLaw):
            raise
        with suppress(EstimationError, DataError):
            return generic.estimate(request)
        raise
    values = form.scipys(ours, request.names) | request.fixed
    if is_ordinary(request, values):
        return covering(request, values)
    values, discrepancy = near_limit(request, form, values, result.dist)
    if discrepancy < _NEAR:
        return values
    # scipy's formula overflows far from the limit, so the answer is the best point that it can evaluate.
    return generic.estimate(request, values if isfinite(discrepancy) else None)


def _determined(form: Form, request: Request, values: dict[str, float]) -> dict[str, float]:
    """Those of our parameters that follow from some of scipy's."""
    ours = form.ours({name: np.float64(values.get(name, nan)) for name in request.domains})
    return {name: float(value) for name, value in ours.items() if not isnan(value)}


def _form_for(request: Request) -> tuple[Form, dict[str, float]]:
    """With its fixed values. Our own parameters where possible, for the closed forms and limits in them."""
    for form in FORMS[request.dist.name]:
        fixed = _determined(form, request, request.fixed)
        if len(form.law.domains) - len(fixed) == len(request.domains) - len(request.fixed):
            return form, fixed
    form = _tied_form(request.dist.name)
    return form, _determined(form, request, request.fixed)


@cache
def _tied_form(name: str) -> Form:
    law = TiedLaw(name, FORMS[name][-1], domains_of(getattr(stats, name)))
    return Form(law, lambda *values: values, lambda *values: values)


def _best_fit(request: Request, form: Form, fixed: dict[str, float]) -> tuple[Fit, dict[str, float]]:
    """The fit, and the values of all of its slots. Guesses add a search, and never replace ours."""
    model = _model(form.law, *form.ranges.items(), *fixed.items())
    guessed = _determined(form, request, request.guesses | request.fixed) if request.guesses else {}
    start = {name: value for name, value in guessed.items() if name not in fixed and isfinite(value)}
    fits = []
    if start:
        with suppress(EstimationError, ValueError):
            fits.append(fit(model, request.response, start=start))
    try:
        fits.insert(0, fit(model, request.response))
    except EstimationError:
        if not fits:
            raise
    best = max(fits, key=lambda result: result.loglik)
    return best, {name: np.float64(value) for name, value in (best.params | fixed).items()}


@lru_cache(CACHE_SIZE)
def _model(law: Law, *slots: tuple[str, Any]) -> Model | type[Family]:
    model = Model(law, dict(slots))
    if isinstance(law, ShiftedLaw) and model.slots["loc"] == 0:  # bare, its ends and edges are exact
        model = Model(law.inner, law.to_inner(model.slots))
    is_open = all(slot is FREE for slot in model.slots.values())
    return model.law.family if is_open and isinstance(model.law, FormulaLaw) else model
