"""Whole fits of a million rows, with standard errors, against scipy.stats, JAX and iminuit."""

import math

import jax
import jax.numpy as jnp
import numba
import numpy as np
import pytest
from iminuit import Minuit
from jax.scipy.special import gammaln
from scipy import optimize, stats

import wilks as wk

jax.config.update("jax_enable_x64", True)

ROWS = 10**6


def sample(distribution, size):
    return distribution.rvs(size, random_state=np.random.default_rng(0))


def scipy_peer(race, family, y, ratio, **fixed):
    return race.peer(
        "scipy",
        lambda: family.fit(y, **fixed),
        ratio,
        loglik=lambda params: family.logpdf(y, *params).sum(),
        warm_up=ratio < 1000,
    )


def jax_peer(race, logpdf, y, start, ratio):
    """Jitted value and gradient under L-BFGS-B, then one Hessian. Positive parameters are taken in logs."""
    rows = jnp.asarray(y)

    def loss(x, rows):
        return -jnp.mean(logpdf(rows, *x))

    value_and_gradient, hessian = jax.jit(jax.value_and_grad(loss)), jax.jit(jax.hessian(loss))

    def objective(x):
        value, gradient = value_and_gradient(x, rows)
        return float(value), np.asarray(gradient)

    def fit():
        result = optimize.minimize(objective, start(), jac=True, method="L-BFGS-B")
        return result, np.sqrt(np.diag(np.linalg.inv(hessian(result.x, rows))) / len(y))

    return race.peer("JAX", fit, ratio, loglik=lambda fitted: -len(y) * fitted[0].fun)


@pytest.mark.parametrize(
    ("model", "truth", "fixed", "ratio"),
    [
        pytest.param(wk.Normal, stats.norm(3, 2), {}, 2, id="Normal"),
        pytest.param(wk.LogNormal, stats.lognorm(0.7, 0, 2), {"floc": 0}, 2, id="LogNormal"),
        pytest.param(wk.Gamma, stats.gamma(2.5, 0, 3), {"floc": 0}, 2, id="Gamma"),
        pytest.param(wk.Beta, stats.beta(2, 5), {"floc": 0, "fscale": 1}, 10, id="Beta"),
        pytest.param(wk.Gumbel, stats.gumbel_r(3, 2), {}, 10, id="Gumbel"),
        pytest.param(wk.Logistic, stats.logistic(3, 2), {}, 10, id="Logistic"),
        pytest.param(wk.GEV, stats.genextreme(-0.1, 3, 2), {}, 1000, id="GEV"),
    ],
)
def test_fit(race, rows, model, truth, fixed, ratio):
    y = sample(truth, rows(ROWS))
    race(lambda: wk.fit(model, y), scipy_peer(race, truth.dist, y, ratio, **fixed))


def test_weibull(race, rows):
    y = sample(stats.weibull_min(1.7, 0, 3), rows(ROWS))

    def logpdf(y, log_shape, log_scale):
        log_y = jnp.log(y)
        z = jnp.exp(log_shape) * (log_y - log_scale)
        return log_shape + z - jnp.exp(z) - log_y

    race(
        lambda: wk.fit(wk.Weibull, y),
        scipy_peer(race, stats.weibull_min, y, 100, floc=0),
        jax_peer(race, logpdf, y, lambda: [0, np.log(y.mean())], 30),
    )


@numba.njit(parallel=True, fastmath=True)
def student_loss(y, df, loc, scale):
    total = 0.0
    for i in numba.prange(len(y)):
        total += math.log1p(((y[i] - loc) / scale) ** 2 / df)
    peak = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2 - math.log(scale)
    return (df + 1) / 2 * total - len(y) * peak


def test_student_t(race, rows):
    y = sample(stats.t(4, 3, 2), rows(ROWS))

    def logpdf(y, log_df, loc, log_scale):
        df = jnp.exp(log_df)
        peak = gammaln((df + 1) / 2) - gammaln(df / 2) - jnp.log(df * jnp.pi) / 2 - log_scale
        return peak - (df + 1) / 2 * jnp.log1p(((y - loc) * jnp.exp(-log_scale)) ** 2 / df)

    def minuit():
        search = Minuit(lambda df, loc, scale: student_loss(y, df, loc, scale), 5, y.mean(), y.std())
        search.errordef = Minuit.LIKELIHOOD
        search.limits["df", "scale"] = (0, None)
        search.strategy = 0  # its fastest, since Hesse follows anyway
        return search.migrad().hesse()

    race(
        lambda: wk.fit(wk.StudentT, y),
        scipy_peer(race, stats.t, y, 1000),
        jax_peer(race, logpdf, y, lambda: [np.log(5), y.mean(), np.log(y.std())], 30),
        race.peer("iminuit, numba", minuit, 30, loglik=lambda search: -search.fval),
    )


def test_own_kumaraswamy(race, rows):
    y = sample(stats.beta(1, 5), rows(ROWS)) ** (1 / 2.5)

    def declare_and_fit():
        @wk.family(a=wk.positive, b=wk.positive, support=(0, 1))
        def Kumaraswamy(y, a, b):
            return np.log(a * b) + (a - 1) * np.log(y) + (b - 1) * np.log1p(-(y**a))

        return wk.fit(Kumaraswamy, y)

    def logpdf(y, log_a, log_b):
        a, b, log_y = jnp.exp(log_a), jnp.exp(log_b), jnp.log(y)
        return log_a + log_b + (a - 1) * log_y + (b - 1) * jnp.log1p(-jnp.exp(a * log_y))

    race(declare_and_fit, jax_peer(race, logpdf, y, lambda: [0.0, 0.0], 30))
