"""Tests of nulls inside the parameter space, against closed forms, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats

import wilks as wk

RNG = np.random.default_rng(11)
Y = RNG.normal(0.3, 2, 60)
LIVES = 3 * RNG.weibull(1.3, 120)
FRAME = pd.DataFrame({"x": RNG.normal(size=300), "z": RNG.normal(size=300), "w": RNG.normal(size=300)})
FRAME["count"] = RNG.poisson(np.exp(0.5 + 0.3 * FRAME.x + 0.06 * FRAME.z))
ROWS = RNG.normal(size=(50, 3)) @ RNG.normal(size=(3, 3)) + 0.2
KINDS = ["lr", "wald", "score"]


def normal_statistics(y, mu):
    t2 = len(y) * (y.mean() - mu) ** 2 / y.var()
    return {"lr": len(y) * np.log1p(t2 / len(y)), "wald": t2, "score": t2 / (1 + t2 / len(y))}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "null",
    [{"mu": 1}, wk.Equal(lambda mu: 2 - 2 * mu), wk.Equal(lambda mu, sigma: (mu - 1) * (1 + 0 * sigma))],
)
def test_a_normal_mean(kind, null):
    result = wk.fit(wk.Normal, Y).test(null, kind=kind)
    expected = normal_statistics(Y, 1)[kind]
    assert (result.kind, result.df, result.boundary) == (kind, 1, False)
    assert result.statistic == pytest.approx(expected, rel=1e-7)
    assert result.pvalue == pytest.approx(stats.chi2.sf(expected, 1), rel=1e-6)
    assert "mu = 1" in repr(result)


@pytest.mark.parametrize("kind", KINDS)
def test_units_and_offsets_do_not_matter(kind):
    fit = wk.fit(wk.Normal, 1e6 + 1e-2 * Y)
    assert fit.test({"mu": 1e6 + 1e-2}, kind=kind).statistic == pytest.approx(
        normal_statistics(Y, 1)[kind], rel=1e-6
    )


def test_the_score_test_survives_an_indefinite_hessian():
    fit, ratio = wk.fit(wk.Normal(mu=0), Y), np.mean(Y**2) / 100
    assert fit.test({"sigma": 10}, kind="score").statistic == pytest.approx(len(Y) * (ratio - 1) ** 2 / 2)
    with pytest.raises(ValueError, match="positive definite"):
        fit.test({"sigma": 10}, kind="score", information="observed")
    ratio = np.mean(Y**2) / 4
    observed = fit.test({"sigma": 2}, kind="score", information="observed")
    assert observed.statistic == pytest.approx(len(Y) * (ratio - 1) ** 2 / (3 * ratio - 1))


def test_regression_coefficients_agree_with_statsmodels():
    fit = wk.fit(wk.Poisson(mu=wk.Linear("x + z + w")), "count", data=FRAME)
    large, small = (
        smf.glm(f"count ~ {terms}", FRAME, family=sm.families.Poisson()).fit(tol=1e-13)
        for terms in ("x + z + w", "x")
    )
    null = {"mu:z": 0, "mu:w": 0}
    assert fit.test(null).statistic == pytest.approx(2 * (large.llf - small.llf), rel=1e-7)
    assert fit.test(null, kind="wald").pvalue == pytest.approx(
        large.wald_test("z = 0, w = 0", scalar=True).pvalue, rel=1e-6
    )
    theirs = small.score_test(FRAME[["z", "w"]].to_numpy())
    score = fit.test(null, kind="score")
    assert (score.statistic, score.pvalue, score.df) == pytest.approx(
        (*np.ravel([theirs.statistic, theirs.pvalue]), 2), rel=1e-6
    )

    robust = fit.with_cov("sandwich").test(wk.Equal(lambda params: params["mu:z"] - params["mu:w"]))
    theirs = smf.glm("count ~ x + z + w", FRAME, family=sm.families.Poisson()).fit(cov_type="HC0")
    assert robust.kind == "wald"
    assert robust.pvalue == pytest.approx(theirs.wald_test("z = w", scalar=True).pvalue, rel=1e-5)


def test_a_curved_null_with_censoring():
    y = wk.Censored.right(np.minimum(LIVES, 4), observed=LIVES < 4)

    def loglik(shape, scale):
        dist = stats.weibull_min(shape, 0, scale)
        return dist.logpdf(LIVES[LIVES < 4]).sum() + (LIVES >= 4).sum() * dist.logsf(4)

    fit = wk.fit(wk.Weibull, y)
    null = wk.Equal(lambda shape, scale: scale * np.log(2) ** (1 / shape) - 2)
    best = optimize.minimize_scalar(lambda k: -loglik(k, 2 / np.log(2) ** (1 / k)), (1, 1.5))
    lr = fit.test(null)
    assert lr.statistic == pytest.approx(2 * (fit.loglik + best.fun), abs=1e-7)
    score = fit.test(null, kind="score")
    assert "observed information" in score.reference
    assert score.statistic == pytest.approx(lr.statistic, rel=0.25)


@pytest.mark.parametrize("kind", KINDS)
def test_redundant_nulls_count_once(kind):
    fit = wk.fit(wk.Gamma, LIVES)
    equal, ratio = (
        wk.Equal(lambda shape, scale: shape - scale),
        wk.Equal(lambda shape, scale: shape / scale - 1),
    )
    once, twice = fit.test(equal, kind=kind), fit.test(equal, ratio, equal, kind=kind)
    assert (twice.df, twice.statistic) == (1, pytest.approx(once.statistic))
    point = fit.test({"shape": 1.6, "scale": 1.6}, kind=kind)
    again = fit.test(equal, {"shape": 1.6}, {"scale": 1.6}, kind=kind)
    assert (again.df, again.statistic) == (2, pytest.approx(point.statistic))


@pytest.mark.parametrize(
    ("nulls", "error", "words"),
    [
        ((), TypeError, "needs a null"),
        (({},), ValueError, "restricts nothing"),
        ((wk.AtLeast(lambda mu: mu),), TypeError, "Equal or a mapping"),
        (({"mean": 0},), ValueError, "not a free parameter"),
        (({"sigma": -1},), ValueError, "outside its range"),
        (({"sigma": 0},), ValueError, "no limit"),
        (({"mu": np.inf},), ValueError, "no limit"),
        (({"mu": np.nan},), ValueError, "outside its range"),
        (({"mu": [1, 2]},), ValueError, "shape"),
        (({"mu": 0}, {"mu": 1}), ValueError, "contradict"),
        (({"mu": 0, "sigma": 1}, wk.Equal(lambda mu, sigma: mu - sigma)), ValueError, "contradicts"),
        ((wk.Equal(lambda mu, sigma: mu**2 + sigma**2 + 1),), ValueError, "no parameters were found"),
        ((wk.Equal(lambda mu, sigma: (mu - sigma) ** 2),), ValueError, "without crossing"),
        ((wk.Equal(lambda mu: mu > 0),), ValueError, "no slope"),
    ],
)
def test_bad_nulls(nulls, error, words):
    with pytest.raises(error, match=words):
        wk.fit(wk.Normal, Y).test(*nulls)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fit_keeps_its_own_constraints(kind):
    tied = [wk.Equal(lambda params: params["mu:z"] - params["mu:w"])]
    fit = wk.fit(wk.Poisson(mu=wk.Linear("x + z + w")), "count", data=FRAME, constraints=tied)
    merged = wk.fit(wk.Poisson(mu=wk.Linear("x + s")), "count", data=FRAME.assign(s=FRAME.z + FRAME.w))
    result = fit.test({"mu:z": 0, "mu:w": 0}, kind=kind)
    assert (result.df, result.statistic) == (
        1,
        pytest.approx(merged.test({"mu:s": 0}, kind=kind).statistic, rel=1e-6),
    )
    with pytest.raises(ValueError, match="restricts nothing"):
        fit.test(tied[0], kind=kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_prior_gives_the_posterior(kind):
    fit = wk.fit(wk.Normal(mu=wk.Param(prior=wk.Normal(2, 0.5)), sigma=2), Y)
    precision = len(Y) / 4 + 4
    mode = (Y.sum() / 4 + 8) / precision
    assert fit.test({"mu": 1}, kind=kind).statistic == pytest.approx(precision * (mode - 1) ** 2)


def test_a_kink_has_a_ratio_but_no_wald_test():
    fit = wk.fit(wk.Laplace, Y)
    spreads = [np.abs(Y - centre).mean() for centre in (1, np.median(Y))]
    assert fit.test({"loc": 1}).statistic == pytest.approx(2 * len(Y) * np.log(spreads[0] / spreads[1]))
    assert fit.test({"loc": 1}, kind="score").statistic == pytest.approx(
        np.sign(Y - 1).sum() ** 2 / len(Y), rel=1e-5
    )
    with pytest.raises(ValueError, match="standard errors"):
        fit.test({"loc": 1}, kind="wald")


@pytest.mark.parametrize("kind", KINDS)
def test_a_direction_has_no_ends(kind):
    angles = stats.vonmises(2).rvs(100, random_state=1)
    expected = wk.fit(wk.VonMises, angles).test({"mu": 0.2}, kind=kind).statistic
    turned = wk.fit(wk.VonMises, (angles + 3 + np.pi) % (2 * np.pi) - np.pi)
    for mu in (3.2, 3.2 - 2 * np.pi):
        assert turned.test({"mu": mu}, kind=kind).statistic == pytest.approx(expected, rel=1e-6)


def test_users_families_and_functions():
    @wk.family(mu=wk.real, sigma=wk.positive)
    def Gauss(y, mu, sigma):
        return -0.5 * ((y - mu) / sigma) ** 2 - np.log(sigma) - 0.5 * np.log(2 * np.pi)

    function = wk.maximize(lambda theta: stats.norm.logpdf(Y, theta[0], theta[1]), {"theta": [0.0, 1.0]})
    for kind, expected in normal_statistics(Y, 0.5).items():
        assert wk.fit(Gauss, Y).test({"mu": 0.5}, kind=kind).statistic == pytest.approx(expected, rel=1e-6)
        result = function.test(wk.Equal(lambda theta: theta[0] - 0.5), kind=kind)
        if kind == "score":  # a function has only the observed information
            expected /= 1 - 2 * expected / len(Y)
        assert result.statistic == pytest.approx(expected, rel=1e-5)
    named = wk.maximize(lambda mu, sigma: stats.norm.logpdf(Y, mu, sigma), {"mu": 0.0, "sigma": 1.0})
    for kind in KINDS:
        expected = function.test(wk.Equal(lambda theta: theta[0] - 0.5), kind=kind).statistic
        assert named.test({"mu": 0.5}, kind=kind).statistic == pytest.approx(expected, rel=1e-5)
    point = function.test({"theta": [0, 2]})
    assert (point.df, point.statistic) == (
        2,
        pytest.approx(2 * (function.loglik - stats.norm.logpdf(Y, 0, 2).sum())),
    )


@pytest.mark.parametrize(
    "null",
    [
        {"mean": 0},
        {"mean": [0, 0, 0]},
        wk.Equal(lambda mean: [mean[0] + mean[1], mean[0] - mean[1], mean[2]]),
    ],
)
def test_hotelling(null):
    n, mean = len(ROWS), ROWS.mean(axis=0)
    t2 = n * mean @ np.linalg.solve(np.cov(ROWS.T, ddof=0), mean)
    fit = wk.fit(wk.MultivariateNormal, ROWS)
    for kind, expected in {"lr": n * np.log1p(t2 / n), "wald": t2, "score": t2 / (1 + t2 / n)}.items():
        result = fit.test(null, kind=kind)
        assert (result.df, result.statistic) == (3, pytest.approx(expected, rel=1e-6))


def test_a_symmetric_matrix_counts_each_entry_once():
    fit, r = wk.fit(wk.MultivariateNormal, ROWS), np.corrcoef(ROWS.T)
    diagonal = wk.Equal(lambda cov: cov[~np.eye(3, dtype=bool)])
    result = fit.test(diagonal)
    assert (result.df, result.statistic) == (3, pytest.approx(-len(ROWS) * np.log(np.linalg.det(r))))
    assert fit.test(diagonal, kind="score").statistic == pytest.approx(len(ROWS) * np.sum(np.triu(r, 1) ** 2))
    s = np.cov(ROWS.T, ddof=0)
    result = fit.test({"cov": np.eye(3)})
    assert (result.df, result.statistic) == (
        6,
        pytest.approx(len(ROWS) * (np.trace(s) - np.log(np.linalg.det(s)) - 3)),
    )


def test_multinomial_tests_are_the_classical_ones():
    counts, p = np.array([18, 31, 9, 42]), np.array([0.2, 0.3, 0.2, 0.3])
    fit = wk.fit(wk.Multinomial, counts)
    for null in ({"p": p}, wk.Equal(lambda p, given=p: p - given)):
        for kind, power in (("lr", "log-likelihood"), ("score", "pearson"), ("wald", "neyman")):
            theirs, ours = stats.power_divergence(counts, 100 * p, lambda_=power), fit.test(null, kind=kind)
            assert (ours.df, ours.statistic, ours.pvalue) == pytest.approx((3, *theirs), rel=1e-6)


def test_a_null_above_the_fit_is_an_error():
    fit = wk.maximize(lambda a: -((a**2 - 1) ** 2) + a / 4, {"a": -1.0})
    with pytest.raises(wk.EstimationError, match="local maximum") as caught:
        fit.test({"a": 1})
    assert caught.value.fit.params["a"] == pytest.approx(1)


def test_a_changed_function_is_refused():
    power = [1]
    fit = wk.fit(wk.Normal(mu=lambda x, *, b=1.0: b * x ** power[0]), "z", data=FRAME)
    power[0] = 2
    with pytest.raises(ValueError, match="changed"):
        fit.test({"b": 0})


def test_changed_data_are_refused():
    y = Y.copy()
    fit = wk.fit(wk.Normal, y)
    y += 1
    with pytest.raises(wk.DataError, match="changed"):
        fit.test({"mu": 0})
