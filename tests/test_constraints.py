"""Constrained estimates against closed forms and scipy.optimize."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import wilks as wk

Y = np.random.default_rng(1).normal(3, 2, 200)
POSITIVE = np.random.default_rng(2).gamma(2.5, 3, 300)
METHODS = ["auto", "newton", "scoring", "bhhh", "bfgs", "dfp", "lbfgs", "gradient"]


def values(mapping):
    return np.concatenate([np.ravel(value) for value in mapping.values()])


def gamma_with_mean(y, mean):
    """The shape, by the one-dimensional likelihood equation, and its observed information."""
    gap = np.log(mean) - np.log(y).mean() + y.mean() / mean - 1
    shape = optimize.brentq(lambda a: np.log(a) - special.digamma(a) - gap, 1e-9, 1e6, xtol=1e-300)
    return shape, len(y) * (special.polygamma(1, shape) - 1 / shape)


def test_a_fit_has_no_multipliers_of_the_one_before():
    assert len(wk.fit(wk.Gamma, POSITIVE, constraints=[wk.Equal(lambda shape: shape - 3)]).multipliers) == 1
    assert len(wk.fit(wk.Gamma, POSITIVE).multipliers) == 0


@pytest.mark.parametrize("mu", [0.0, 3.1, -50.0, 1e7])
def test_fixed_mean(mu):
    at = mu
    fit = wk.fit(wk.Normal, Y, constraints=[wk.Equal(lambda mu: mu - at)])
    variance = np.mean((Y - mu) ** 2)
    assert fit.status == "converged"
    assert fit.params["mu"] == pytest.approx(mu, rel=1e-15, abs=1e-30)
    assert fit.params["sigma"] == pytest.approx(np.sqrt(variance), rel=1e-12)
    assert np.isnan(fit.se["mu"])
    assert fit.se["sigma"] == pytest.approx(np.sqrt(variance / (2 * len(Y))), rel=1e-7)
    assert_allclose(fit.multipliers, [np.sum(Y - mu) / variance], rtol=1e-9)
    assert fit.loglik == pytest.approx(stats.norm(mu, np.sqrt(variance)).logpdf(Y).sum(), rel=1e-13)
    assert fit.aic == pytest.approx(2 - 2 * fit.loglik)
    assert "without standard error: mu." in " ".join(fit.summary().split())


@pytest.mark.parametrize("target", [1e-6, 0.1, 1e6])
def test_far_from_the_data(target):
    fit = wk.fit(wk.Normal, Y, constraints=wk.Equal(lambda sigma: sigma - target))
    assert_allclose(values(fit.params), [Y.mean(), target], rtol=1e-12)
    assert_allclose(fit.multipliers, [len(Y) * (Y.var() / target**3 - 1 / target)], rtol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_nonlinear_equality_by_every_method(method):
    constraint = wk.Equal(lambda shape, scale: shape * scale - 10)
    fit = wk.fit(
        wk.Gamma, POSITIVE, constraints=[constraint], method=method, start={"shape": 0.7, "scale": 9}
    )
    shape, information = gamma_with_mean(POSITIVE, 10)
    assert_allclose(values(fit.params), [shape, 10 / shape], rtol=1e-11)
    assert fit.params["shape"] * fit.params["scale"] == pytest.approx(10, rel=1e-15)
    tangent = np.array([1, -10 / shape**2])
    assert_allclose(fit.cov(), np.outer(tangent, tangent) / information, rtol=1e-7)
    assert len(fit.history) == fit.iterations + 1
    for params, loglik in fit.history[:: len(fit.history) // 3]:
        assert loglik == pytest.approx(
            stats.gamma(params["shape"], 0, params["scale"]).logpdf(POSITIVE).sum()
        )


@pytest.mark.parametrize("unit", [1e-150, 1e-9, 1.0, 1e12, 1e150])
@pytest.mark.parametrize("factor", [1e-100, 1.0, -1e100])
def test_free_of_units(unit, factor):
    fit = wk.fit(wk.Normal, Y * unit, constraints=[wk.Equal(lambda mu, sigma: factor * (mu - sigma))])
    mu = (np.sqrt(Y.mean() ** 2 + 4 * np.mean(Y**2)) - Y.mean()) / 2
    assert_allclose(values(fit.params) / unit, [mu, mu], rtol=1e-12)
    assert_allclose(fit.multipliers * unit * factor, [np.sum(Y - mu) / mu**2], rtol=1e-9)
    information = len(Y) * (3 * np.mean(Y**2) / mu**4 - 2 * Y.mean() / mu**3 - 1 / mu**2)
    assert_allclose(values(fit.se) / unit, information**-0.5, rtol=1e-7)


def test_large_offset():
    y = Y + 1e9
    fit = wk.fit(wk.Normal, y, constraints=[wk.Equal(lambda mu: mu - (1e9 + 2))])
    assert fit.params["mu"] == 1e9 + 2
    assert fit.params["sigma"] == pytest.approx(np.sqrt(np.mean((y - (1e9 + 2)) ** 2)), rel=1e-7)


def test_inequalities_bind_or_have_no_effect():
    slack, binding = wk.AtLeast(lambda sigma: 9 - sigma), wk.AtLeast(lambda mu: mu - 4)
    free = wk.fit(wk.Normal, Y, constraints=[slack])
    assert (free.status, free.parameter_count, list(free.multipliers)) == ("converged", 2, [0])
    assert_allclose(values(free.params), [Y.mean(), Y.std()], rtol=1e-13)
    assert_allclose(values(free.se), Y.std() / np.sqrt([200, 400]), rtol=1e-8)

    fit = wk.fit(wk.Normal, Y, constraints=[slack, binding])
    assert (fit.status, fit.parameter_count, fit.params["mu"]) == ("boundary", 1, 4)
    assert_allclose(fit.multipliers, [0, np.sum(Y - 4) / np.mean((Y - 4) ** 2)], rtol=1e-10)
    assert "constraints[1] binds" in " ".join(fit.summary().split())


@pytest.mark.parametrize("gap", [1.0, 1e-3, 1e-6, 0.0])
def test_parallel_inequalities(gap):
    fit = wk.fit(wk.Normal, Y, constraints=[wk.AtLeast(lambda mu: [mu - (9 - gap), mu - 9])])
    assert (fit.params["mu"], fit.parameter_count) == (9, 1)
    assert fit.multipliers.sum() == pytest.approx(np.sum(Y - 9) / np.mean((Y - 9) ** 2), rel=1e-9)
    assert fit.multipliers[0] == 0 if gap else "redundant" in fit.summary()


def test_everything_fixed():
    fit = wk.fit(wk.Normal, Y, constraints=[wk.Equal(lambda mu, sigma: (mu * sigma - 6, mu - sigma - 1))])
    assert_allclose(values(fit.params), [3, 2], rtol=1e-15)
    assert np.isnan(values(fit.se)).all()
    assert fit.parameter_count == 0
    score = [np.sum(Y - 3) / 4, np.sum((Y - 3) ** 2) / 8 - len(Y) / 2]
    assert_allclose(np.array([[2, 3], [1, -1]]).T @ fit.multipliers, score, rtol=1e-9)


def test_with_a_bound():
    model = wk.Normal(sigma=wk.Param(bounds=(None, 1.5)))
    fit = wk.fit(model, Y, constraints=[wk.Equal(lambda mu, sigma: mu - sigma**2)])
    assert (fit.status, fit.parameter_count) == ("boundary", 0)
    assert_allclose(values(fit.params), [2.25, 1.5], rtol=1e-15)
    assert_allclose(fit.multipliers, [np.sum(Y - 2.25) / 2.25], rtol=1e-10)


def test_with_an_edge():
    zeros = np.zeros(20)
    fit = wk.fit(wk.Bernoulli, zeros, constraints=[wk.AtLeast(lambda p: 0.5 - p)])
    assert (fit.status, fit.params["p"], fit.loglik) == ("boundary", 0, 0)
    fit = wk.fit(wk.Bernoulli, zeros, constraints=[wk.AtLeast(lambda p: p - 0.1)])
    assert_allclose([fit.params["p"], fit.multipliers[0]], [0.1, -20 / 0.9], rtol=1e-10)


def test_constant_data_with_a_fixed_spread():
    fit = wk.fit(wk.Normal, np.full(9, 4.0), constraints=[wk.Equal(lambda sigma: sigma - 1e-3)])
    assert_allclose(values(fit.params), [4, 1e-3], rtol=1e-14)


def test_limits():
    y = np.random.default_rng(3).uniform(-1, 2, 300)
    fit = wk.fit(wk.StudentT, y, constraints=[wk.Equal(lambda loc: loc), wk.AtLeast(lambda df: df - 3)])
    assert fit.status == "boundary"
    assert_allclose(values(fit.params), [np.inf, 0, np.sqrt(np.mean(y**2))], rtol=1e-12, atol=1e-30)
    assert_allclose(fit.multipliers, [y.sum() / np.mean(y**2), 0], rtol=1e-9)

    fit = wk.fit(wk.StudentT, y, constraints=[wk.AtLeast(lambda df: 30 - df)])
    peer = stats.t.fit(y, f0=30, optimizer=lambda *a, **k: optimize.fmin(*a, **k, xtol=1e-10, ftol=1e-13))
    assert_allclose(values(fit.params), peer, rtol=1e-6)


def test_after_a_subsample():
    y = 2 * np.random.default_rng(4).weibull(1.5, 30_000)
    fit = wk.fit(wk.Weibull, y, constraints=[wk.Equal(lambda shape: np.log(shape / 1.4))])
    assert_allclose(values(fit.params), [1.4, np.mean(y**1.4) ** (1 / 1.4)], rtol=1e-12)


@wk.family(a=wk.real, b=wk.real, c=wk.positive)
def Sum(y, a, b, c):
    return -0.5 * ((y - a - b) / c) ** 2 - np.log(c)


def test_identified_by_the_constraint_alone():
    fit = wk.fit(Sum, Y, constraints=[wk.Equal(lambda a, b: a - 2 * b)])
    assert_allclose(values(fit.params), [2 * Y.mean() / 3, Y.mean() / 3, Y.std()], rtol=1e-12)
    assert fit.se["b"] == pytest.approx(Y.std() / np.sqrt(len(Y)) / 3, rel=1e-8)
    with pytest.raises(wk.EstimationError, match="determine a and b") as caught:
        wk.fit(Sum, Y, constraints=[wk.Equal(lambda c: c - 1)])
    assert caught.value.status == "unidentified"


def test_ridge_that_is_curved_in_the_coordinates():
    with pytest.raises(wk.EstimationError, match="determine low and high"):
        wk.fit(wk.Uniform, Y, constraints=[wk.AtLeast(lambda low, high: high - low - 20)])


def test_end_of_the_support():
    fit = wk.fit(wk.Uniform, POSITIVE, constraints=[wk.Equal(lambda low, high: low + high - 60)])
    assert_allclose(values(fit.params), [POSITIVE.min(), 60 - POSITIVE.min()], rtol=1e-14)


def test_choices():
    fit = wk.fit(wk.Normal(mu=wk.Param(choices=[1, 2, 3])), Y, constraints=[wk.AtLeast(lambda mu: 2.5 - mu)])
    assert_allclose(values(fit.params), [2, np.sqrt(np.mean((Y - 2) ** 2))], rtol=1e-12)


def test_kink_in_another_parameter():
    fit = wk.fit(wk.Laplace, Y[1:], constraints=[wk.Equal(lambda scale: scale - 1)])
    assert fit.params == {"loc": np.median(Y[1:]), "scale": pytest.approx(1, rel=1e-15)}


def test_leaves_a_constrained_minimum():
    circle = wk.Equal(lambda a, b: a**2 + b**2 - 1)
    for start in (0.0, -np.sqrt(0.5)):
        fit = wk.fit(Sum(c=1), Y, constraints=[circle], start={"a": start, "b": start}, method="newton")
        assert_allclose(values(fit.params), np.sqrt(0.5), rtol=1e-12)


@wk.family(a=wk.real, b=wk.real, c=wk.real, d=wk.positive)
def Bowl(y, a, b, c, d):
    return (
        -((y - a) ** 2) - (a + b - y**2 / 9) ** 2 - (c - b + y) ** 2 / 3 + 2 * np.log(d) - d * (1 + y**2) / 9
    )


@pytest.mark.parametrize("seed", [*range(10), 108, 1185])
def test_random_convex_problems_against_slsqp(seed):
    rng = np.random.default_rng(seed)
    inside = np.append(rng.normal(0, 2, 3), rng.uniform(0.5, 3))
    planes, centre = rng.normal(size=(6, 4)), inside + rng.normal(size=4)
    slack, radius = rng.uniform(0, 1, 5), np.sum((inside - centre) ** 2) + 0.5

    def equal(a, b, c, d):
        return planes[0] @ (np.array([a, b, c, d]) - inside)

    def at_least(a, b, c, d):
        x = np.array([a, b, c, d])
        return [*(planes[1:] @ (x - inside) + slack), radius - np.sum((x - centre) ** 2)]

    def cost(x):
        a, b, c, d = x
        terms = (Y - a) ** 2 + (a + b - Y**2 / 9) ** 2 + (c - b + Y) ** 2 / 3 + d * (1 + Y**2) / 9
        return terms.mean() - 2 * np.log(d)

    fit = wk.fit(Bowl, Y, constraints=[wk.Equal(equal), wk.AtLeast(at_least)])
    peer = optimize.minimize(
        cost,
        inside,
        method="SLSQP",
        jac="cs",
        bounds=[(None, None)] * 3 + [(1e-9, None)],
        constraints=[
            {"type": "eq", "fun": lambda x: equal(*x)},
            {"type": "ineq", "fun": lambda x: at_least(*x)},
        ],
        options={"ftol": 1e-14},
    )
    x = values(fit.params)
    assert_allclose(x, peer.x, atol=1e-5)

    def all_values(x):
        return np.array([equal(*x), *at_least(*x)])

    binds = fit.multipliers != 0
    assert_allclose(all_values(x)[binds], 0, atol=1e-14)
    assert (all_values(x)[~binds] > 0).all() and (fit.multipliers[1:] <= 0).all()
    assert fit.parameter_count == 4 - binds.sum()
    steps = x + 1e-30j * np.eye(4)
    score = [-len(Y) * cost(step).imag * 1e30 for step in steps]
    assert_allclose([all_values(step).imag @ fit.multipliers * 1e30 for step in steps], score, atol=1e-8)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (
            [wk.Equal(lambda mu: mu - 1), wk.Equal(lambda mu: mu - 2)],
            r"\[0\] and constraints\[1\].*contradict",
        ),
        ([wk.AtLeast(lambda mu: mu - 2), wk.AtLeast(lambda mu: 1 - mu)], "contradict"),
        ([wk.Equal(lambda sigma: sigma + 1)], "contradict"),
        ([wk.Equal(lambda sigma: sigma)], "contradict"),
        ([wk.Equal(lambda mu: mu**2 + 1)], "contradict"),
        ([wk.Equal(lambda mu, sigma: [mu - 1, sigma - 1, mu + sigma - 3])], "contradict"),
        ([wk.Equal(lambda mu: [mu - 1, 2 * mu - 2])], r"\[0\]\[0\] and constraints\[0\]\[1\] are redundant"),
        (
            [wk.Equal(lambda mu, sigma: [sigma - 1, mu - 2, np.exp(mu) - np.exp(2)])],
            r"\. constraints\[0\]\[1\] and",
        ),
        ([wk.Equal(lambda mu: np.log(-1 - mu**2))], "not finite at the start"),
    ],
)
def test_impossible_constraints(constraints, message):
    with pytest.raises(wk.EstimationError, match=message) as caught:
        wk.fit(wk.Normal, Y, constraints=constraints)
    assert caught.value.status == "failed"


def test_contradicts_a_bound():
    with pytest.raises(wk.EstimationError, match="contradict"):
        wk.fit(wk.Normal(mu=wk.Param(bounds=(0, 1))), Y, constraints=[wk.Equal(lambda mu: mu - 2)])


def test_best_of_two_feasible_points():
    fit = wk.fit(wk.Exponential, POSITIVE, constraints=[wk.Equal(lambda scale: (scale - 2) * (scale - 16))])
    assert stats.expon(0, 16).logpdf(POSITIVE).sum() > stats.expon(0, 2).logpdf(POSITIVE).sum()
    assert fit.params["scale"] == pytest.approx(16, rel=1e-15)


def test_start_counts_despite_a_closed_form():
    fit = wk.fit(wk.Normal, Y, constraints=[wk.Equal(lambda mu: np.log(mu - 1000))], start={"mu": 1100})
    assert fit.params["mu"] == pytest.approx(1001, rel=1e-15)


@pytest.mark.parametrize("seed", range(8))
def test_constrained_kink_is_right_or_refused(seed):
    y = np.round(np.random.default_rng(seed).laplace(3, 1.5, 40))
    best = max(stats.laplace(loc, loc / 3).logpdf(y).sum() for loc in np.linspace(1, 6, 501))
    try:
        fit = wk.fit(wk.Laplace, y, constraints=[wk.Equal(lambda loc, scale: loc - 3 * scale)])
    except wk.EstimationError as error:
        assert error.status == "failed"
    else:
        assert fit.loglik >= best - 1e-9


@pytest.mark.parametrize("unit", [1e3, 1e9, 1e12])
def test_constraint_that_curves_within_a_standard_error(unit):
    fit = wk.fit(wk.Normal, Y * unit, constraints=[wk.Equal(lambda mu: mu**2 - 2)])
    assert abs(fit.params["mu"]) == pytest.approx(np.sqrt(2), rel=1e-15)
    with pytest.raises(wk.EstimationError):
        wk.fit(wk.Normal, Y * unit, constraints=[wk.Equal(lambda mu: mu**2 + 1)])


def test_a_kinked_constraint_is_blamed():
    with pytest.raises(wk.EstimationError, match="Each must be smooth"):
        wk.fit(wk.Normal, Y, constraints=[wk.AtLeast(lambda mu, sigma: 1 - np.maximum(mu, sigma))])


def test_a_constraint_in_the_style_of_scipy_is_refused_whole():
    with pytest.raises(TypeError, match="AtLeast, not dict"):
        wk.fit(wk.Normal, Y, constraints={"type": "eq", "fun": lambda x: x[0]})


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_a_slack_that_only_a_curved_constraint_knows(unit):
    least = Y.mean() + 1
    fit = wk.maximize(
        lambda mu, slack: -((Y - mu) ** 2) / 2,
        {"mu": 1, "slack": 0},
        constraints=[wk.Equal(lambda mu, slack: mu - least - (slack / unit) ** 2)],
    )
    assert fit.params["mu"] == pytest.approx(least, rel=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_a_noisy_function_under_a_curved_constraint(seed):
    y = np.random.default_rng(seed).gamma(5, 1, 40)
    fit = wk.maximize(
        lambda shape, scale: stats.gamma.logpdf(y, shape, 0, scale).astype(np.float32),
        {"shape": 6, "scale": 1},
        constraints=[wk.Equal(lambda shape, scale: shape * scale - 4)],
    )
    peer = optimize.minimize_scalar(lambda a: -stats.gamma.logpdf(y, a, 0, 4 / a).sum(), bounds=(0.5, 20))
    assert abs(fit.params["shape"] - peer.x) < 0.02 * fit.se["shape"]
    assert fit.params["shape"] * fit.params["scale"] == pytest.approx(4, rel=1e-14)


def test_redundancy_is_reported_though_some_starts_collapse():
    y = np.random.default_rng(1).normal(3, 2, 50)
    whole = wk.Equal(lambda params: params["0.fraction"] + params["1.fraction"] - 1)
    with pytest.raises(wk.EstimationError, match="is redundant"):
        wk.fit(wk.Mixture([wk.Normal, wk.Normal]), np.r_[y, 1.5 * y + 12], constraints=[whole])
