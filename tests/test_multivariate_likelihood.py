"""The derivatives of the multivariate families, through wk.likelihood."""

import numpy as np
import pytest
from multivariate_cases import CASES, every_case, problem
from multivariate_reference import slopes
from numpy.testing import assert_allclose

import wilks as wk


@every_case
def test_derivatives(name):
    family, y, options = problem(name, 300)
    dist, point, terms = CASES[name]
    y = y[~np.isnan(y).all(axis=1)]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    likelihood = wk.likelihood(family, y, weights=weights, **options)
    scores = slopes(lambda p: terms(y, p), point, 2e-4)
    assert len(likelihood.names) == len(point)
    assert likelihood.value(point) == pytest.approx(weights @ terms(y, point), rel=1e-13)
    assert likelihood.value(dist.params) == pytest.approx(likelihood.value(point), rel=1e-14)
    assert_allclose(likelihood.scores(point), scores, atol=1e-8)
    assert_allclose(likelihood.gradient(point), weights @ scores, atol=1e-6)
    assert_allclose(likelihood.hessian(point), slopes(likelihood.gradient, point, 2e-4), rtol=1e-8, atol=1e-8)
    assert likelihood.value(-point) == -np.inf
    assert np.isnan(likelihood.hessian(-point)).all()


@every_case
def test_expected_information_is_the_variance_of_the_score(name):
    family, y, options = problem(name, 200_000)
    likelihood = wk.likelihood(family, y, **options)
    scores, information = likelihood.scores(CASES[name][1]), likelihood.information(CASES[name][1])
    sizes = np.sqrt(np.diag(information))
    assert_allclose((scores.T @ scores - information) / np.outer(sizes, sizes), 0, atol=0.03)
