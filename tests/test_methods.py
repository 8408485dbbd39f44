import numpy as np
import pytest
from least_squares_problems import PROBLEMS, as_loglik
from scipy import special, stats

import wilks as wk
from wilks import _core

SECANT = ["bfgs", "dfp", "lbfgs"]
NAMED = [*SECANT, "gradient", "scoring", "bhhh"]
FOR_FUNCTIONS = [*SECANT, "gradient", "newton", "auto"]
SAMPLE = np.random.default_rng(0).gamma(2.5, 3.0, 400)


@pytest.mark.parametrize("unit", [1, 1e-12, 1e15])
@pytest.mark.parametrize("method", ["newton", *NAMED])
def test_every_method_reaches_the_gamma_fit(method, unit):
    shape, _, scale = stats.gamma.fit(SAMPLE, floc=0)
    fit = wk.fit(wk.Gamma, SAMPLE * unit, start={"shape": 0.7, "scale": 9 * unit}, method=method)
    assert fit.params == pytest.approx({"shape": shape, "scale": scale * unit}, rel=1e-7, abs=0)
    assert fit.estimate.newton_steps == (fit.iterations if method == "newton" else 0)
    assert len(fit.history) == fit.iterations + 1 > 2
    assert fit.history[0].params == {"shape": 0.7, "scale": 9 * unit}
    assert np.diff([iterate.loglik for iterate in fit.history]).min() > -1e-9


@pytest.mark.parametrize("method", NAMED)
def test_the_path_is_free_of_units(method):
    y = np.random.default_rng(1).logistic(3, 2, 200)
    fits = [
        wk.fit(wk.Logistic, y * unit, start={"loc": unit, "scale": 5 * unit}, method=method)
        for unit in (1, 1e9)
    ]
    small, large = ([iterate.params["loc"] for iterate in fit.history[:4]] for fit in fits)
    assert np.array(large) / 1e9 == pytest.approx(small, rel=1e-6)
    assert fits[1].params["loc"] / 1e9 == pytest.approx(stats.logistic.fit(y)[0], rel=1e-6)
    assert fits[1].estimate.newton_steps == 0


@pytest.mark.parametrize("method", ["scoring", "bhhh"])
def test_the_first_step_follows_the_information(method):
    shape, scale = 2.0, 4.0
    scores = np.array([shape * (np.log(SAMPLE / scale) - special.digamma(shape)), SAMPLE / scale - shape])
    expected = [[shape**2 * special.polygamma(1, shape), shape], [shape, shape]]
    direction = np.linalg.solve(expected if method == "scoring" else scores @ scores.T, scores.sum(1))
    first = wk.fit(wk.Gamma, SAMPLE, start={"shape": shape, "scale": scale}, method=method).history[1].params
    step = np.log([first["shape"] / shape, first["scale"] / scale])
    assert step / np.linalg.norm(step) == pytest.approx(direction / np.linalg.norm(direction), rel=1e-7)


@pytest.mark.parametrize("method", SECANT)
def test_secant_updates(method):
    rng = np.random.default_rng(2)
    diagonal, steps = rng.uniform(0.5, 2, 5), rng.normal(size=(8, 5))
    falls = np.array([stats.wishart.rvs(9, np.eye(5), random_state=rng) @ step for step in steps])
    for count in range(1, 9):
        inverse = _core.secant_inverse(method, diagonal, steps[:count], falls[:count])
        assert inverse @ falls[count - 1] == pytest.approx(steps[count - 1], abs=1e-12)
        assert inverse == pytest.approx(inverse.T, abs=1e-14)
        assert np.linalg.eigvalsh(inverse).min() > 0


def test_dfp_and_bfgs_are_dual():
    step, fall, diagonal = np.array([[1.0, 2, -1]]), np.array([[3.0, 1, 0.5]]), np.array([1.0, 2, 5])
    bfgs = _core.secant_inverse("bfgs", diagonal, step, fall)
    dfp = _core.secant_inverse("dfp", 1 / diagonal, fall, step)
    assert bfgs @ dfp == pytest.approx(np.eye(3), abs=1e-13)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("method", [*SECANT, "newton"])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_more_garbow_hillstrom(problem, method, exact):
    residuals, start, least = PROBLEMS[problem]
    loglik, gradient = as_loglik(residuals)
    fit = wk.maximize(loglik, {"x": start}, gradient=gradient if exact else None, method=method)
    assert fit.status == "converged"
    assert -fit.loglik == pytest.approx(least, rel=1e-5, abs=1e-12)


@pytest.mark.parametrize("method", [*SECANT, "gradient"])
@pytest.mark.parametrize("problem", ["rosenbrock", "beale", "helical_valley", "wood", "brown_dennis"])
def test_methods_converge_by_themselves(problem, method):
    residuals, start, _ = PROBLEMS[problem]
    loglik, gradient = as_loglik(residuals)
    assert wk.maximize(loglik, {"x": start}, gradient=gradient, method=method).estimate.newton_steps == 0


@pytest.mark.parametrize("start", [{"a": 0, "b": 0}, {"a": 1, "b": -1}])
@pytest.mark.parametrize("method", FOR_FUNCTIONS)
def test_a_saddle_is_left(method, start):
    fit = wk.maximize(lambda a, b: 4 * a * b - a**4 - b**4, start, method=method)
    assert fit.loglik == pytest.approx(2)


@pytest.mark.parametrize("method", NAMED)
def test_a_minimum_between_two_modes_is_left(method):
    fit = wk.fit(wk.StudentT(df=1, scale=1), [-5.0, 5.0], start={"loc": 0}, method=method)
    assert abs(fit.params["loc"]) == pytest.approx(np.sqrt(24))


@pytest.mark.parametrize("method", FOR_FUNCTIONS)
@pytest.mark.parametrize("rise", [lambda a: a, np.log, lambda a: -np.exp(-a), lambda a: a * a])
def test_a_likelihood_that_rises_for_ever(method, rise):
    with pytest.raises(wk.EstimationError, match="as a grows") as caught:
        wk.maximize(lambda a, b: rise(a) - (b - 1) ** 2, {"a": 1, "b": 0}, method=method)
    assert caught.value.status == "unbounded"


@pytest.mark.parametrize("method", [*FOR_FUNCTIONS, "bhhh"])
def test_separation(method):
    x = np.linspace(-1, 2, 20)
    with pytest.raises(wk.EstimationError, match="b grows") as caught:
        wk.maximize(lambda a, b: special.log_expit(np.sign(x) * (a + b * x)), {"a": 0, "b": 0}, method=method)
    assert caught.value.status == "unbounded"


@pytest.mark.parametrize("method", [*FOR_FUNCTIONS, "bhhh"])
@pytest.mark.parametrize("mean", [np.add, np.multiply])
def test_a_ridge(method, mean):
    def loglik(a, b, sigma):
        return -np.log(sigma) - ((SAMPLE - mean(a, b)) / sigma) ** 2 / 2

    with pytest.raises(wk.EstimationError, match="determine a and b:") as caught:
        wk.maximize(loglik, {"a": 1, "b": 2, "sigma": 3}, method=method)
    assert caught.value.status == "unidentified"


@pytest.mark.parametrize("method", NAMED)
def test_bounds_and_edges(method):
    fit = wk.fit(wk.Gamma(shape=wk.Param(bounds=(0.5, 2))), SAMPLE, start={"shape": 0.7}, method=method)
    assert fit.status == "boundary"
    assert fit.params == pytest.approx({"shape": 2, "scale": SAMPLE.mean() / 2})
    assert wk.fit(wk.Bernoulli, np.ones(30), start={"p": 0.3}, method=method).params == {"p": 1}


@pytest.mark.parametrize("method", ["bfgs", "dfp", "lbfgs", "gradient", "bhhh"])
def test_a_step_outside_the_support_is_shortened(method):
    y = stats.genextreme.rvs(0.3, size=300, random_state=3)
    c, loc, scale = stats.genextreme.fit(y)
    fit = wk.fit(wk.GEV, y, start={"loc": 1, "scale": 4, "shape": 0.2}, method=method)
    assert fit.params == pytest.approx({"loc": loc, "scale": scale, "shape": -c}, abs=2e-4)
    assert fit.estimate.newton_steps == 0
