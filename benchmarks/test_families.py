"""A million rows of each family that test_engine.py leaves out, against scipy.stats."""

import numpy as np
import pytest
from scipy import stats

import wilks as wk

ROWS = 10**6
SPECIAL, GENERIC = 2, 50  # the ratios to beat where scipy has a special path, and where it has none
AT_ZERO = {"floc": 0}

CONTINUOUS = [
    (wk.Exponential(3), AT_ZERO, SPECIAL),
    (wk.Rayleigh(3), AT_ZERO, SPECIAL),
    (wk.Pareto(2.5, 3), AT_ZERO, SPECIAL),
    (wk.InverseGaussian(3, 5), AT_ZERO, SPECIAL),
    (wk.Laplace(3, 2), {}, SPECIAL),
    (wk.Uniform(-1, 3), {}, SPECIAL),
    (wk.VonMises(1, 2), {"fscale": 1}, SPECIAL),
    (wk.InverseGamma(3.5, 3), AT_ZERO, GENERIC),
    (wk.LogLogistic(3.5, 3), AT_ZERO, GENERIC),
    (wk.Lomax(2.5, 3), AT_ZERO, GENERIC),
    (wk.Gompertz(0.2, 3), AT_ZERO, GENERIC),
    (wk.BirnbaumSaunders(0.6, 3), AT_ZERO, GENERIC),
    (wk.GenPareto(2, 0.2), AT_ZERO, GENERIC),
    (wk.Rice(5, 2), AT_ZERO, GENERIC),
    (wk.Nakagami(2, 5), AT_ZERO, GENERIC),
    (wk.Burr12(3, 1.5, 2), AT_ZERO, GENERIC),
    (wk.GenGamma(1.5, 2, 3), AT_ZERO, GENERIC),
    (wk.Cauchy(3, 2), {}, GENERIC),
    (wk.SkewNormal(3, 2, 3), {}, GENERIC),
    (wk.GenNormal(3, 2, 2.6), {}, GENERIC),
    (wk.ExGaussian(3, 1, 2), {}, GENERIC),
    (wk.JohnsonSU(0.5, 1.2, 3, 2), {}, GENERIC),
]

# scipy.stats.fit needs bounds for the shapes of a discrete family. Its theta is a whole number, as here.
DISCRETE = [
    (wk.Bernoulli(0.3), [(0, 1)]),
    (wk.Binomial(0.3, 20), [(20, 20), (0, 1)]),
    (wk.BetaBinomial(2, 3, 20), [(20, 20), (0.1, 10), (0.1, 10)]),
    (wk.Poisson(4), [(0.1, 10)]),
    (wk.NegativeBinomial(4, 2), [(1, 10), (0, 1)]),
    (wk.Geometric(0.2), [(0, 1)]),
    (wk.Zipf(2.5), [(1.1, 10)]),
    (wk.DiscreteUniform(17), [(1, 1), (2, 50)]),
]


def names(cases):
    return [type(case[0]).__name__ for case in cases]


@pytest.mark.parametrize(("truth", "fixed", "ratio"), CONTINUOUS, ids=names(CONTINUOUS))
def test_continuous(race, rows, truth, fixed, ratio):
    y, theirs = truth.rvs(rows(ROWS), rng=0), truth.to_scipy().dist
    peer = race.peer(
        "scipy",
        lambda: theirs.fit(y, **fixed),
        ratio,
        loglik=lambda params: theirs.logpdf(y, *params).sum(),
        warm_up=ratio == SPECIAL,
    )
    race(lambda: wk.fit(type(truth), y), peer)


@pytest.mark.parametrize(("truth", "bounds"), DISCRETE, ids=names(DISCRETE))
def test_discrete(race, rows, truth, bounds):
    y, theirs = truth.rvs(rows(ROWS), rng=0), truth.to_scipy().dist
    model = type(truth)(**{name: value for name, value in truth.params.items() if name == "trials"})
    peer = race.peer(
        "scipy",
        lambda: stats.fit(theirs, y, bounds),
        GENERIC,
        loglik=lambda result: np.sum(theirs.logpmf(y, *result.params)),
        warm_up=False,
    )
    race(lambda: wk.fit(model, y), peer)
