"""Regressions on correlated columns. glum and scikit-learn compute no standard errors."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from lifelines import WeibullAFTFitter
from peers import covariates, glm_peers, loglik_of
from scipy import sparse, special

import wilks as wk


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_tall(race, rng, rows, family):
    x, eta = covariates(rng, rows(10**6), 20)
    design, binary = sm.add_constant(x), family == "binomial"
    y = rng.binomial(1, special.expit(eta)) if binary else rng.poisson(np.exp(eta))
    peer = sm.Logit if binary else sm.Poisson

    def statsmodels():
        result = peer(y, design).fit(disp=0)
        return result, result.bse

    race(
        lambda: wk.fit((wk.Bernoulli if binary else wk.Poisson)(wk.Linear(design)), y),
        *glm_peers(race, family, x, y, 5),
        race.peer("statsmodels", statsmodels, 10, lambda result: result[0].llf, warm_up=False),
    )


def test_wide_logistic(race, rng, rows):
    x, eta = covariates(rng, rows(10**5), 299)
    design, y = sm.add_constant(x), rng.binomial(1, special.expit(eta))
    race(lambda: wk.fit(wk.Bernoulli(wk.Linear(design)), y), *glm_peers(race, "binomial", x, y, 2))


def test_poisson_with_a_large_factor(race, rng, rows):
    x, eta = covariates(rng, rows(10**6), 5)
    levels = rows(2000)
    code = rng.integers(0, levels, len(x))
    y = rng.poisson(np.exp(eta + rng.normal(0, 0.3, levels)[code]))
    frame = pd.DataFrame(x, columns=list("abcde")).assign(level=pd.Categorical(code))
    dummies = sparse.csr_array((np.ones(len(x)), (np.arange(len(x)), code)))[:, 1:]
    _, *learners = glm_peers(race, "poisson", sparse.hstack([x, dummies], format="csr"), y, 2)
    race(
        lambda: wk.fit(wk.Poisson(wk.Linear("a + b + c + d + e + level")), y, data=frame),
        race.peer(
            "glum",
            lambda: GeneralizedLinearRegressor(family="poisson", alpha=0, drop_first=True).fit(frame, y),
            2,
            lambda model: loglik_of("poisson", y, model.predict(frame)),
            warm_up=False,
        ),
        *learners,
    )


def test_censored_weibull_from_a_formula(race, rng, rows):
    x, eta = covariates(rng, rows(10**5), 10)
    time, end = np.exp(eta) * rng.weibull(1.5, len(x)), rng.exponential(2, len(x))
    frame = pd.DataFrame(x).add_prefix("x")
    formula = " + ".join(frame)
    frame = frame.assign(time=np.minimum(time, end), died=time < end)
    race(
        lambda: wk.fit(wk.Weibull(scale=wk.Linear(formula)), wk.Censored.right("time", "died"), data=frame),
        race.peer(
            "lifelines",
            lambda: WeibullAFTFitter().fit(frame, "time", "died", formula=formula),
            20,
            lambda fitter: fitter.log_likelihood_,
        ),
    )
