"""Fits of the scipy families that are among ours."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import inf, isfinite, isnan, nan, pi, remainder

import numpy as np
from scipy import stats

from .._errors import DataError, EstimationError
from .._fit import fit
from .._model import Model
from .._result import Fit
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
        y = "loc - data" if name in MIRROR_IMAGES else "data - loc"
        where = f"; with y = {y}, {error}" if "loc" in request.fixed else f"; {error}"
        raise DataError(outside_support(name, request.fixed) + where) from None


def _estimate_circular(request: Request) -> dict[str, float]:
    """As in scipy, angles are in radians and the scale is not estimated."""
    if request.fixed.get("scale", 1) != 1:
        raise ValueError("vonmises takes angles in radians, so fscale must be 1; vonmises_line has a scale")
    request = replace(request, fixed=request.fixed | {"scale": 1})
    form = FORMS["vonmises"][0]
    values = form.scipys(_best_fit(request, form)[1], request.names)
    return values | {"loc": remainder(values["loc"], 2 * pi)}


def _estimate(request: Request) -> dict[str, float]:
    request = request.from_origin()
    form = _form_for(request)
    try:
        result, ours = _best_fit(request, form)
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
    ours = form.ours({name: np.float64(values.get(name, nan)) for name in request.names})
    return {name: float(value) for name, value in ours.items() if not isnan(value)}


def _form_for(request: Request) -> Form:
    """Our own parameters where possible, because closed forms and limits are declared in them."""
    for form in FORMS[request.dist.name]:
        if len(form.law.domains) - len(_determined(form, request, request.fixed)) == len(request.free):
            return form
    return _tied_form(request.dist.name)


@cache
def _tied_form(name: str) -> Form:
    law = TiedLaw(name, FORMS[name][-1], domains_of(getattr(stats, name)))
    return Form(law, lambda *values: values, lambda *values: values)


def _best_fit(request: Request, form: Form) -> tuple[Fit, dict[str, float]]:
    """The fit, and the values of all of its slots. Guesses add a search, and never replace ours."""
    fixed = _determined(form, request, request.fixed)
    model = Model(form.law, {**form.ranges, **fixed})
    if isinstance(form.law, ShiftedLaw) and fixed.get("loc") == 0:  # bare, its ends and edges are exact
        model = Model(form.law.inner, form.law.to_inner(model.slots))
    guessed = _determined(form, request, request.guesses | request.fixed)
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
