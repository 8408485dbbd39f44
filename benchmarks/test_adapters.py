import numpy as np
import pytest
from scipy import stats

import wilks as wk


def test_compare(race, rows):
    y = 10 * np.random.default_rng(0).weibull(1.5, rows(10**6))
    race(
        lambda: wk.compare(y),
        race.peer(
            "one scipy Weibull fit",
            lambda: stats.weibull_min.fit(y, floc=0),
            ratio=1,
            loglik=lambda params: -stats.weibull_min.nnlf(params, y),
        ),
        loglik=lambda comparison: comparison["Weibull"].loglik,
    )


@pytest.mark.parametrize(
    ("name", "shapes", "fixed"),
    [("weibull_min", (1.7,), {"floc": 0}), ("gamma", (3,), {}), ("t", (4,), {}), ("genextreme", (-0.1,), {})],
    ids=["weibull", "gamma_with_location", "t", "genextreme"],
)
def test_scipy_fit(race, rows, name, shapes, fixed):
    dist = getattr(stats, name)
    y = dist.rvs(*shapes, scale=10, size=rows(10**5), random_state=0)

    def loglik(params):
        return -dist.nnlf(params, y)

    race(
        lambda: wk.scipy_fit(dist, y, **fixed),
        race.peer("scipy", lambda: dist.fit(y, **fixed), ratio=50, loglik=loglik),
        loglik=loglik,
    )
