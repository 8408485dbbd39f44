"""The seven methods on one problem (``-s`` prints their passes), and wk.maximize against SciPy."""

import numpy as np
import pytest
from scipy import optimize, special

import wilks as wk


@pytest.mark.parametrize("method", ["newton", "scoring", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"])
def test_student_t(race, rows, benchmark, method):
    y = 3 + 2 * np.random.default_rng(0).standard_t(5, rows(10**5))
    start = {"df": 2, "loc": 0, "scale": 9}
    fit = race(lambda: wk.fit(wk.StudentT, y, start=start, method=method))
    counts = {name: getattr(fit.estimate, name) for name in ("iterations", "passes", "newton_steps")}
    benchmark.extra_info.update(counts)
    print(f"\n{method}: {counts}")
    assert fit.loglik == pytest.approx(wk.fit(wk.StudentT, y).loglik, rel=1e-12)


def logistic_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 10))
    x *= np.sign(x @ np.linspace(-1, 1, 10) + rng.logistic(size=100))[:, None]
    return (lambda b: special.log_expit(x @ b).sum()), (lambda b: special.expit(-(x @ b)) @ x), np.zeros(10)


def rosenbrock():
    def loglik(b):
        valley, distance = b[1:] - b[:-1] ** 2, 1 - b[:-1]
        return -100 * (valley @ valley) - distance @ distance

    def gradient(b):
        pull, slopes = 200 * (b[1:] - b[:-1] ** 2), np.zeros(10)
        slopes[:-1] = 2 * (b[:-1] * (pull - 1) + 1)
        slopes[1:] -= pull
        return slopes

    return loglik, gradient, np.zeros(10)


@pytest.mark.parametrize("problem", [logistic_regression, rosenbrock])
def test_maximize(race, problem):
    loglik, gradient, start = problem()
    race(
        lambda: wk.maximize(loglik, {"b": start}, gradient=gradient),
        race.peer(
            "scipy BFGS",
            lambda: optimize.minimize(lambda b: -loglik(b), start, jac=lambda b: -gradient(b), method="BFGS"),
            ratio=3,
            loglik=lambda result: -result.fun,
        ),
    )
