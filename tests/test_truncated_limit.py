"""A normal that is cut off below becomes an exponential."""

import numpy as np
import pytest
from profile_reference import DROP, supremum
from scipy import stats

import wilks as wk


@pytest.mark.parametrize("seed", range(8))
def test_the_limit_is_the_estimate_if_the_data_spread_more_than_it(seed):
    y = 2 + np.random.default_rng(seed).exponential(size=60)
    fit = wk.fit(wk.Truncated(wk.Normal, 2), y)
    assert (fit.status == "boundary") == (y.std() > y.mean() - 2)
    if fit.status == "boundary":
        assert fit.params == {"mu": -np.inf, "sigma": np.inf}
        assert fit.loglik == pytest.approx(stats.expon.logpdf(y, 2, y.mean() - 2).sum())
        assert wk.from_dict(fit.to_dict()).dist.mean() == pytest.approx(y.mean())
    mu = fit.confint("mu").high
    height = supremum(lambda p: stats.norm.logpdf(y, mu, p[0]) - stats.norm.logsf(2, mu, p[0]), [2])
    assert fit.loglik - height == pytest.approx(DROP, abs=1e-5)
