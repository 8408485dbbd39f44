"""The bootstrap and goodness of fit, against scipy."""

import numpy as np
import pytest
from scipy import stats

import wilks as wk

LIVES = 900 * np.random.default_rng(0).weibull(1.7, 200)


def loglik(params):
    return stats.weibull_min.logpdf(LIVES, *params).sum()


@pytest.mark.parametrize("kind", ["parametric", "rows"])
def test_bootstrap(race, rows, kind):
    n = max(2, rows(2000))

    def loop():
        rng, params = np.random.default_rng(1), stats.weibull_min.fit(LIVES, floc=0)
        refits = []
        for _ in range(n):
            y = rng.choice(LIVES, 200) if kind == "rows" else params[2] * rng.weibull(params[0], 200)
            refits.append(stats.weibull_min.fit(y, params[0], floc=0, scale=params[2]))
        return params, np.std(refits, axis=0)

    race(
        lambda: wk.fit(wk.Weibull, LIVES).bootstrap(n, rng=1, kind=kind),
        race.peer("scipy loop", loop, 500, lambda result: loglik(result[0]), warm_up=False),
        loglik=lambda boot: boot.fit.loglik,
    )


def test_goodness_of_fit(race, rows):
    n = max(2, rows(999))

    def ours():
        fit = wk.fit(wk.Weibull, LIVES)
        return fit, fit.goodness_of_fit(n, rng=1)

    def theirs():
        return stats.goodness_of_fit(stats.weibull_min, LIVES, known_params={"loc": 0}, n_mc_samples=n, rng=1)

    race(
        ours,
        race.peer("scipy", theirs, 100, lambda result: loglik(result.fit_result.params), warm_up=False),
        loglik=lambda result: result[0].loglik,
    )
