"""Other libraries at their best usual settings, for the races that share them."""

import math

import jax
import jax.numpy as jnp
import numba
import numpy as np
from glum import GeneralizedLinearRegressor
from iminuit import Minuit
from jax.scipy.special import gammaln
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import wilks as wk

jax.config.update("jax_enable_x64", True)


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


def jax_weibull(y, log_shape, log_scale):
    log_y = jnp.log(y)
    z = jnp.exp(log_shape) * (log_y - log_scale)
    return log_shape + z - jnp.exp(z) - log_y


def jax_student(y, log_df, loc, log_scale):
    df = jnp.exp(log_df)
    peak = gammaln((df + 1) / 2) - gammaln(df / 2) - jnp.log(df * jnp.pi) / 2 - log_scale
    return peak - (df + 1) / 2 * jnp.log1p(((y - loc) * jnp.exp(-log_scale)) ** 2 / df)


def jax_kumaraswamy(y, log_a, log_b):
    a, b, log_y = jnp.exp(log_a), jnp.exp(log_b), jnp.log(y)
    return log_a + log_b + (a - 1) * log_y + (b - 1) * jnp.log1p(-jnp.exp(a * log_y))


def declare_and_fit_kumaraswamy(y):
    @wk.family(a=wk.positive, b=wk.positive, support=(0, 1))
    def Kumaraswamy(y, a, b):
        return np.log(a * b) + (a - 1) * np.log(y) + (b - 1) * np.log1p(-(y**a))

    return wk.fit(Kumaraswamy, y)


@numba.njit(parallel=True, fastmath=True)
def student_loss(y, df, loc, scale):
    total = 0.0
    for i in numba.prange(len(y)):
        total += math.log1p(((y[i] - loc) / scale) ** 2 / df)
    peak = math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2 - math.log(scale)
    return (df + 1) / 2 * total - len(y) * peak


def minuit_student(y):
    search = Minuit(lambda df, loc, scale: student_loss(y, df, loc, scale), 5, y.mean(), y.std())
    search.errordef = Minuit.LIKELIHOOD
    search.limits["df", "scale"] = (0, None)
    search.strategy = 0  # its fastest, since Hesse follows anyway
    return search.migrad().hesse()


def covariates(rng, rows, columns):
    """Neighbouring columns have the correlation 0.8. Also returns a predictor of variance 1/2."""
    x = rng.normal(size=(rows, columns))
    for j in range(1, columns):
        x[:, j] = 0.8 * x[:, j - 1] + 0.6 * x[:, j]
    eta = x @ rng.normal(size=columns)
    return x, eta * (0.7 / eta.std())


def loglik_of(family, y, mean):
    return (stats.bernoulli if family == "binomial" else stats.poisson).logpmf(y, mean).sum()


def glm_peers(race, family, x, y, ratio):
    def loglik(model):
        return loglik_of(
            family, y, model.predict_proba(x)[:, 1] if hasattr(model, "classes_") else model.predict(x)
        )

    def learner(solver):
        options = {"solver": solver, "tol": 1e-6, "max_iter": 5000}
        return (
            LogisticRegression(C=np.inf, **options)
            if family == "binomial"
            else PoissonRegressor(alpha=0, **options)
        )

    yield race.peer(
        "glum", lambda: GeneralizedLinearRegressor(family=family, alpha=0).fit(x, y), ratio, loglik
    )
    for solver in ("lbfgs", "newton-cholesky"):
        yield race.peer(
            f"scikit-learn {solver}", lambda s=solver: learner(s).fit(x, y), ratio, loglik, warm_up=False
        )
