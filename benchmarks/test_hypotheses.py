"""Tests of two coefficients in a regression that is already fitted."""

import numpy as np
import pytest
import statsmodels.api as sm

import wilks as wk

NULL = {"mu:x4": 0, "mu:x5": 0}


@pytest.fixture(params=[10**3, 10**6])
def counts(request, rows):
    rng, count = np.random.default_rng(0), max(rows(request.param), 200)
    x = np.c_[np.ones(count), rng.normal(size=(count, 5))]
    y = rng.poisson(np.exp(x @ [0.5, 0.3, -0.2, 0.1, 0, 0])).astype(float)
    return x, y, wk.fit(wk.Poisson(mu=wk.Linear(x)), y), sm.Poisson(y, x).fit(disp=False)


def test_likelihood_ratio(race, counts):
    x, y, fit, large = counts
    kept = np.ascontiguousarray(x[:, :4])

    def theirs():
        return 2 * (large.llf - sm.Poisson(y, kept).fit(large.params[:4], disp=False).llf)

    result = race(lambda: fit.test(NULL), race.peer("statsmodels", theirs, ratio=2))
    assert result.statistic == pytest.approx(theirs(), abs=1e-6)


def test_score(race, counts):
    x, y, fit, large = counts
    kept = np.ascontiguousarray(x[:, :4])

    def theirs():
        return sm.Poisson(y, kept).fit(large.params[:4], disp=False).score_test(x[:, 4:]).statistic

    result = race(lambda: fit.test(NULL, kind="score"), race.peer("statsmodels", theirs, ratio=2))
    assert result.statistic == pytest.approx(theirs(), rel=1e-6)


def test_wald(race, counts):
    *_, fit, large = counts

    def theirs():
        return large.wald_test(np.eye(6)[4:], scalar=True).statistic

    result = race(lambda: fit.test(NULL, kind="wald"), race.peer("statsmodels", theirs, ratio=2))
    assert result.statistic == pytest.approx(theirs(), rel=1e-6)
