"""Fits of one sample."""

import lifelines
import numpy as np
import peers
import pytest
import surpyval
from scipy import optimize, special, stats
from sklearn.mixture import GaussianMixture

import wilks as wk

AT_ZERO = {"floc": 0}

# With what scipy must fix, and the ratio to reach on 100 rows.
FAMILIES = {
    "Normal": ((3, 2), {}, 1),
    "LogNormal": ((1, 0.7), AT_ZERO, 1),
    "Gamma": ((2.5, 3), AT_ZERO, 1),
    "Beta": ((2, 5), {"floc": 0, "fscale": 1}, 2),
    "Gumbel": ((3, 2), {}, 5),
    "Logistic": ((3, 2), {}, 5),
    "Weibull": ((1.7, 3), AT_ZERO, 50),
    "StudentT": ((4, 3, 2), {}, 100),
    "GEV": ((3, 2, 0.1), {}, 100),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_fit(race, rng, near, n, name):
    family, (values, fixed, small_ratio) = getattr(wk, name), FAMILIES[name]
    truth = near(family, *values)
    y = truth.rvs(n, rng=rng)
    ratio = small_ratio if n == 100 else 2
    rivals = [peers.scipy_peer(race, truth.to_scipy().dist, y, ratio, **fixed)._replace(warm_up=n < 10**6)]
    if name == "StudentT":
        rivals.append(race.peer("iminuit, numba", lambda: peers.minuit_student(y), 2, lambda m: -m.fval))
    if name == "Weibull":
        rivals.append(peers.jax_peer(race, peers.jax_weibull, y, lambda: [0, np.log(y.mean())], 2))
    race(lambda: wk.fit(family, y), *rivals)


def test_own_family(race, rng, near, n):
    y = near(wk.Beta, 2, 5).rvs(n, rng=rng)
    race(
        lambda: peers.declare_and_fit_kumaraswamy(y),
        peers.jax_peer(race, peers.jax_kumaraswamy, y, lambda: [0.0, 0.0], 2),
    )


def test_censored(race, rng, near, n):
    life, end = near(wk.Weibull, 1.6, 900).rvs(n, rng=rng), rng.uniform(200, 2200, n)
    time, failed = np.minimum(life, end), life <= end
    censored = stats.CensoredData.right_censored(time, ~failed)

    def loglik(shape, scale):
        law = stats.weibull_min(shape, 0, scale)
        return law.logpdf(time[failed]).sum() + law.logsf(time[~failed]).sum()

    race(
        lambda: wk.fit(wk.Weibull, wk.Censored.right(time, observed=failed)),
        race.peer("scipy", lambda: stats.weibull_min.fit(censored, floc=0), 2, lambda p: loglik(p[0], p[2])),
        race.peer(
            "lifelines",
            lambda: lifelines.WeibullFitter().fit(time, failed, timeline=[1.0]),
            2,
            lambda fitter: loglik(fitter.rho_, fitter.lambda_),
            warm_up=n < 10**6,
        ),
        race.peer(
            "SurPyval",
            lambda: surpyval.Weibull.fit(x=time, c=(~failed).astype(int)),
            2,
            lambda model: loglik(model.beta, model.alpha),
            warm_up=n < 10**6,
        ),
    )


def test_truncated(race, rng, near, n):
    y = wk.Truncated(near(wk.Weibull, 2.5, 900), 300).rvs(n, rng=rng)

    def loglik(model):
        law = stats.weibull_min(model.beta, 0, model.alpha)
        return law.logpdf(y).sum() - n * law.logsf(300)

    race(
        lambda: wk.fit(wk.Weibull, y, truncation=(300, None)),
        race.peer("SurPyval", lambda: surpyval.Weibull.fit(x=y, tl=300), 2, loglik, warm_up=n < 10**6),
    )


def test_shifted(race, rng, near, n):
    y = 5 + near(wk.LogNormal, 1, 0.5).rvs(n, rng=rng)
    race(lambda: wk.fit(wk.Shifted(wk.LogNormal), y), peers.scipy_peer(race, stats.lognorm, y, 2))


def test_box_cox(race, rng, near, n):
    y = near(wk.Gamma, 4, 2).rvs(n, rng=rng)
    model = wk.Transformed(wk.Normal, lambda y, *, lam: special.boxcox(y, lam))

    def loglik(lam):
        return stats.boxcox_llf(lam, y) - n / 2 * np.log(2 * np.pi * np.e)

    race(
        lambda: wk.fit(model, y), race.peer("scipy", lambda: stats.boxcox_normmax(y, method="mle"), 2, loglik)
    )


def test_mixture(race, rng, near, n):
    y = np.where(rng.random(n) < 0.6, rng.normal(size=n), near(wk.Normal, 6, 0.7).rvs(n, rng=rng))[:, None]
    em = GaussianMixture(2, covariance_type="diag", tol=1e-6)
    race(
        lambda: wk.fit(wk.Mixture([wk.Normal, wk.Normal]), y[:, 0]),
        race.peer("scikit-learn", lambda: em.fit(y), 2, lambda fitted: fitted.score(y) * n),
    )


def test_multivariate_normal(race, rng, n):
    y = rng.normal(size=(n, 5)) @ rng.normal(size=(5, 5))
    law = stats.multivariate_normal
    race(
        lambda: wk.fit(wk.MultivariateNormal, y),
        race.peer("scipy", lambda: law.fit(y), 2, lambda params: law.logpdf(y, *params).sum()),
    )


def test_constrained(race, rng, near, n):
    y = near(wk.Gamma, 2.5, 3).rvs(n, rng=rng)
    mean = 1.02 * y.mean()
    rule = {"type": "eq", "fun": lambda p: p[0] * p[1] - mean}

    def cost(p):
        return -stats.gamma.logpdf(y, p[0], 0, p[1]).mean()

    race(
        lambda: wk.fit(wk.Gamma, y, constraints=[wk.Equal(lambda shape, scale: shape * scale - mean)]),
        race.peer(
            "scipy SLSQP",
            lambda: optimize.minimize(cost, [2, 2], bounds=[(0.1, None)] * 2, constraints=rule),
            2,
            lambda result: -n * cost([result.x[0], mean / result.x[0]]),
        ),
    )


def test_maximize(race, rng, near, n):
    """The peer's Hessian is the one that BFGS has gathered; ours is verified."""
    y = near(wk.Gumbel, 3, 2).rvs(n, rng=rng)

    def loglik(loc, log_scale):
        z = (y - loc) * np.exp(-log_scale)
        return -np.sum(z + np.exp(-z)) - n * log_scale

    race(
        lambda: wk.maximize(loglik, {"loc": 2.0, "log_scale": 0.5}),
        race.peer(
            "scipy BFGS", lambda: optimize.minimize(lambda p: -loglik(*p), [2, 0.5]), 2, lambda r: -r.fun
        ),
    )


@pytest.mark.parametrize(
    ("name", "shapes", "fixed"),
    [("norm", (), {}), ("weibull_min", (1.7,), AT_ZERO), ("gamma", (3,), {}), ("loggamma", (2,), {})],
    ids=["norm", "weibull_min", "gamma", "loggamma"],
)
def test_scipy_fit(race, rng, n, name, shapes, fixed):
    dist = getattr(stats, name)
    y = dist.rvs(*np.multiply(shapes, rng.uniform(1, 1.5)), scale=10, size=n, random_state=rng)
    peer = peers.scipy_peer(race, dist, y, 2, **fixed)._replace(warm_up=n < 10**6)
    race(lambda: wk.scipy_fit(dist, y, **fixed), peer, loglik=peer.loglik)


def test_compare(race, rng, near, n):
    y = near(wk.Weibull, 1.5, 10).rvs(n, rng=rng)
    theirs = [stats.weibull_min, stats.gamma, stats.lognorm, stats.fisk]

    def ranked():
        fitted = [law(*law.fit(y, floc=0)) for law in theirs]
        return max((law.logpdf(y).sum(), stats.ks_1samp(y, law.cdf, method="asymp")[0]) for law in fitted)

    race(
        lambda: wk.compare(y, [wk.Weibull, wk.Gamma, wk.LogNormal, wk.LogLogistic]),
        race.peer("scipy", ranked, 2, lambda best: best[0], warm_up=n < 10**6),
        loglik=lambda table: table.best.loglik,
    )
