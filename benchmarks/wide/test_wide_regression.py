"""Fits with predictors, and what is read from them."""

import numpy as np
import pandas as pd
import peers
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import WeibullAFTFitter
from scipy import optimize, special, stats

import wilks as wk

FORMULA = "a + b + c + C(site)"


@pytest.fixture
def frame(rng, n):
    x, eta = peers.covariates(rng, n, 3)
    time, end = np.exp(eta) * rng.weibull(1.5, n), rng.exponential(3, n)
    return pd.DataFrame(x, columns=list("abc")).assign(
        site=pd.Categorical(rng.choice(list("xyz"), n)),
        claims=rng.poisson(np.exp(eta)),
        time=np.minimum(time, end),
        died=time < end,
    )


def statsmodels_peer(race, make):
    def fit():
        result = make()
        return result, result.bse

    return race.peer("statsmodels", fit, 2, lambda fitted: fitted[0].llf)


def test_logistic(race, rng, n):
    x, eta = peers.covariates(rng, n, 5)
    design, y = sm.add_constant(x), rng.binomial(1, special.expit(eta))
    race(
        lambda: wk.fit(wk.Bernoulli(wk.Linear(design)), y),
        statsmodels_peer(race, lambda: sm.Logit(y, design).fit(disp=0)),
        *peers.glm_peers(race, "binomial", x, y, 2),
    )


def test_least_squares(race, rng, n):
    x, eta = peers.covariates(rng, n, 5)
    design, y = sm.add_constant(x), rng.normal(eta)
    race(
        lambda: wk.fit(wk.Normal(wk.Linear(design)), y),
        statsmodels_peer(race, lambda: sm.OLS(y, design).fit()),
    )


def test_poisson_formula(race, frame):
    race(
        lambda: wk.fit(wk.Poisson(wk.Linear(FORMULA)), "claims", data=frame),
        statsmodels_peer(race, lambda: smf.poisson(f"claims ~ {FORMULA}", frame).fit(disp=0)),
    )


def test_survival_formula(race, frame):
    race(
        lambda: wk.fit(wk.Weibull(scale=wk.Linear(FORMULA)), wk.Censored.right("time", "died"), data=frame),
        race.peer(
            "lifelines",
            lambda: WeibullAFTFitter().fit(frame, "time", "died", formula=FORMULA),
            2,
            lambda fitter: fitter.log_likelihood_,
            warm_up=len(frame) < 10**6,
        ),
    )


def test_curve(race, rng, n):
    def decay(x, *, top, rate, floor):
        return top * np.exp(-rate * x) + floor

    def by_position(x, top, rate, floor):
        return decay(x, top=top, rate=rate, floor=floor)

    def loglik(result):
        residuals = y - by_position(x, *result[0])
        return stats.norm.logpdf(residuals, 0, np.sqrt(np.mean(residuals**2))).sum()

    x = rng.uniform(0, 10, n)
    y = rng.normal(by_position(x, *rng.uniform(0.75, 1.33, 3) * [5, 0.5, 1]), 0.3)
    start = {"top": 3, "rate": 1, "floor": 0.5}
    race(
        lambda: wk.fit(wk.Normal(mu=decay), y, data={"x": x}, start=start),
        race.peer("curve_fit", lambda: optimize.curve_fit(by_position, x, y, [*start.values()]), 2, loglik),
    )


@pytest.mark.parametrize("entry", ["predict", "summary"])
def test_results(race, frame, entry):
    ours = wk.fit(wk.Poisson(wk.Linear(FORMULA)), "claims", data=frame)
    theirs = smf.poisson(f"claims ~ {FORMULA}", frame).fit(disp=0)
    calls = {
        "predict": (lambda: ours.predict(frame).mean(), lambda: theirs.predict(frame)),
        "summary": (ours.summary, lambda: str(theirs.summary())),
    }[entry]
    race(calls[0], race.peer("statsmodels", calls[1], 2))
