"""Right-censored lifetimes, against scipy with CensoredData."""

import numpy as np
import pytest
from scipy import stats

import wilks as wk


@pytest.mark.parametrize(
    ("truth", "ratio"), [(wk.Weibull(1.6, 900), 50), (wk.Gamma(2.4, 350), 20)], ids=["Weibull", "Gamma"]
)
def test_right_censored(race, rows, truth, ratio):
    rng = np.random.default_rng(0)
    life, end = truth.rvs(rows(10**5), rng=rng), rng.uniform(200, 2200, rows(10**5))
    time, failed = np.minimum(life, end), life <= end
    theirs, censored = truth.to_scipy().dist, stats.CensoredData.right_censored(time, ~failed)

    def loglik(params):
        return theirs.logpdf(time[failed], *params).sum() + theirs.logsf(time[~failed], *params).sum()

    race(
        lambda: wk.fit(type(truth), wk.Censored.right(time, observed=failed)),
        race.peer("scipy", lambda: theirs.fit(censored, floc=0), ratio, loglik),
    )
