"""The methods of distributions, and the likelihood as a function."""

import jax
import jax.numpy as jnp
import numpy as np
import peers
import pytest

import wilks as wk

FAMILIES = {"Normal": (3, 2), "Gamma": (2.5, 3), "Weibull": (1.7, 3), "StudentT": (4, 3, 2), "Poisson": (4,)}


@pytest.mark.parametrize("method", ["logpdf", "cdf", "ppf", "rvs"])
@pytest.mark.parametrize("name", FAMILIES)
def test_method(race, rng, near, n, name, method):
    ours = near(getattr(wk, name), *FAMILIES[name])
    theirs = ours.to_scipy()
    if method == "rvs":
        race(lambda: ours.rvs(n, rng=rng), race.peer("scipy", lambda: theirs.rvs(n, random_state=rng), 2))
        return
    x = rng.random(n) if method == "ppf" else ours.rvs(n, rng=rng)
    method = "logpmf" if (name, method) == ("Poisson", "logpdf") else method
    result = race(lambda: getattr(ours, method)(x), race.peer("scipy", lambda: getattr(theirs, method)(x), 2))
    np.testing.assert_allclose(result[:100], getattr(theirs, method)(x[:100]), rtol=1e-9)


@pytest.mark.parametrize("method", ["value", "gradient", "hessian"])
def test_likelihood(race, rng, near, n, method):
    truth = near(wk.StudentT, 4, 3, 2)
    y, point = truth.rvs(n, rng=rng), np.array([*truth.params.values()])

    def value(p, rows):
        return peers.jax_student(rows, jnp.log(p[0]), p[1], jnp.log(p[2])).sum()

    theirs = jax.jit({"value": value, "gradient": jax.grad(value), "hessian": jax.hessian(value)}[method])
    ours, rows = getattr(wk.likelihood(wk.StudentT, y), method), jnp.asarray(y)
    result = race(lambda: ours(point), race.peer("JAX", lambda: np.asarray(theirs(point, rows)), 2))
    np.testing.assert_allclose(result, theirs(point, rows), rtol=1e-7)
