"""Nulls on a boundary, and those that have no chi-square distribution."""

import numpy as np
import pytest
from scipy import optimize, stats

import wilks as wk

RNG = np.random.default_rng(5)
COUNTS = RNG.negative_binomial(4, 4 / 6, 300) * (RNG.random(300) > 0.04)
STEADY = RNG.binomial(6, 0.5, 200)
HEAVY = RNG.standard_t(9, 400)
Y = RNG.normal(0.2, 1, 50)
X = np.linspace(0, 3, 50)


def half(statistic, df=1):
    return (stats.chi2.sf(statistic, df) + (stats.chi2.sf(statistic, df - 1) if df > 1 else 0)) / 2


def check(result, statistic, df=1, rel=1e-6):
    assert statistic > 0.1
    assert (result.boundary, result.df) == (True, df)
    assert result.statistic == pytest.approx(statistic, rel=rel)
    assert result.pvalue == pytest.approx(half(result.statistic, df))


@pytest.mark.parametrize("null", [{"theta": np.inf}, wk.Equal(lambda theta: 1 / theta)])
def test_overdispersion(null):
    fit, mu = wk.fit(wk.NegativeBinomial, COUNTS), COUNTS.mean()
    check(fit.test(null), 2 * (fit.loglik - stats.poisson.logpmf(COUNTS, mu).sum()))
    dean = np.sum((COUNTS - mu) ** 2 - COUNTS) ** 2 / (2 * len(COUNTS) * mu**2)
    check(fit.test(null, kind="score"), dean, rel=1e-5)
    with pytest.raises(ValueError, match="limit"):
        fit.test(null, kind="wald")
    for kind in ("lr", "score"):
        result = wk.fit(wk.NegativeBinomial, STEADY).test(null, kind=kind)
        assert (result.statistic, result.pvalue) == (0, 1)


def test_extra_zeros():
    fit, mu, n = wk.fit(wk.ZeroInflated(wk.Poisson), COUNTS), COUNTS.mean(), len(COUNTS)
    null, p0 = {"zero_prob": 0}, np.exp(-mu)
    check(fit.test(null), 2 * (fit.loglik - stats.poisson.logpmf(COUNTS, mu).sum()))
    van_den_broek = (np.sum(COUNTS == 0) - n * p0) ** 2 / (n * p0 * (1 - p0) - n * mu * p0**2)
    check(fit.test(null, kind="score"), van_den_broek, rel=1e-5)
    check(fit.test(null, kind="wald"), (fit.params["zero_prob"] / fit.se["zero_prob"]) ** 2)
    check(fit.test(null, {"mu": 2}), 2 * (fit.loglik - stats.poisson.logpmf(COUNTS, 2).sum()), df=2)
    for kind in ("lr", "wald", "score"):
        assert wk.fit(wk.ZeroInflated(wk.Poisson), STEADY).test(null, kind=kind).pvalue == 1


def test_normal_tails():
    fit = wk.fit(wk.StudentT, HEAVY)
    normal = stats.norm.logpdf(HEAVY, HEAVY.mean(), HEAVY.std()).sum()
    check(fit.test({"df": np.inf}), 2 * (fit.loglik - normal))
    check(fit.test({"df": np.inf}, kind="score"), len(HEAVY) * stats.kurtosis(HEAVY) ** 2 / 24, rel=1e-5)
    centred = stats.norm.logpdf(HEAVY, 0, np.sqrt(np.mean(HEAVY**2))).sum()
    check(fit.test({"df": np.inf, "loc": 0}), 2 * (fit.loglik - centred), df=2)
    assert not fit.test({"df": 5}).boundary


def test_multivariate_normal_tails():
    rows = HEAVY.reshape(-1, 2)
    fit, centred = wk.fit(wk.MultivariateT, rows), rows - rows.mean(axis=0)
    cov = np.cov(rows.T, ddof=0)
    normal = stats.multivariate_normal(rows.mean(axis=0), cov).logpdf(rows).sum()
    check(fit.test({"df": np.inf}), 2 * (fit.loglik - normal))
    mardia = len(rows) * (np.mean(np.sum(centred @ np.linalg.inv(cov) * centred, axis=1) ** 2) - 8) ** 2 / 64
    check(fit.test({"df": np.inf}, kind="score"), mardia, rel=1e-4)
    tied = wk.Equal(lambda loc: loc[0] - loc[1])
    smaller = wk.fit(wk.MultivariateNormal, rows, constraints=[wk.Equal(lambda mean: mean[0] - mean[1])])
    check(fit.test({"df": np.inf}, tied), 2 * (fit.loglik - smaller.loglik), df=2)


@pytest.mark.parametrize("kind", ["lr", "wald", "score"])
def test_bounds_and_inequalities_make_a_test_one_sided(kind):
    def fits(y):
        yield wk.fit(wk.Normal(mu=wk.Param(bounds=(0, None)), sigma=1), y)
        yield wk.fit(wk.Normal(sigma=1), y, constraints=[wk.AtLeast(lambda mu: mu)])
        yield wk.maximize(lambda mu: -0.5 * (y - mu) ** 2, {"mu": 1.0}, bounds={"mu": (0, None)})

    for fit in fits(Y):
        check(fit.test({"mu": 0}, kind=kind), len(Y) * Y.mean() ** 2, rel=1e-5)
        assert not fit.test({"mu": 0.5}, kind=kind).boundary
        with pytest.raises(ValueError, match=r"range|contradicts"):
            fit.test({"mu": -1}, kind=kind)
    for fit in fits(-Y):
        assert fit.test({"mu": 0}, kind=kind).pvalue == 1


def test_an_order_restriction():
    rows = np.c_[Y + 0.3, HEAVY[:50]]
    fit = wk.fit(wk.MultivariateNormal(cov=1), rows, constraints=[wk.AtLeast(lambda mean: mean[0] - mean[1])])
    expected = len(rows) * np.diff(rows.mean(axis=0))[0] ** 2 / 2
    for kind in ("lr", "wald", "score"):
        check(fit.test(wk.Equal(lambda mean: mean[1] - mean[0]), kind=kind), expected)


def test_a_known_signal_on_a_background():
    y = np.r_[np.abs(HEAVY), np.linspace(2.9, 3.1, 12)]
    signal, background = wk.Normal(3, 0.1), wk.Exponential
    plain = stats.expon.logpdf(y, 0, y.mean()).sum()
    for parts in ({"signal": signal, "background": background}, {"background": background, "signal": signal}):
        fit = wk.fit(wk.Mixture(parts), y)
        for null in ({"signal.fraction": 0}, {"background.fraction": 1}):
            check(fit.test(null), 2 * (fit.loglik - plain))


def test_data_that_the_null_rules_out():
    for fit, null in [
        (wk.fit(wk.Bernoulli, [0, 0, 1]), {"p": 0}),
        (wk.fit(wk.Uniform, X), {"high": 2}),
        (wk.fit(wk.ZeroInflated(wk.Gamma), X), {"zero_prob": 0}),
        (wk.fit(wk.Multinomial, [3, 4, 1]), {"p": [0.5, 0.5, 0]}),
    ]:
        result = fit.test(null)
        assert (result.statistic, result.pvalue) == (np.inf, 0)
    assert wk.fit(wk.Bernoulli, [0, 0, 0]).test({"p": 0}).pvalue == 1


def test_an_impossible_cell_is_no_degree_of_freedom():
    fit = wk.fit(wk.Multinomial, [30, 20, 0])
    for kind, power in (("lr", "log-likelihood"), ("score", "pearson"), ("wald", "neyman")):
        result = fit.test({"p": [0.5, 0.5, 0]}, kind=kind)
        assert (result.statistic, result.pvalue) == pytest.approx(
            tuple(stats.power_divergence([30, 20], lambda_=power))
        )


def test_limits_that_take_two_parameters_or_lie_inside():
    y = stats.lomax(6).rvs(400, random_state=1)
    fit = wk.fit(wk.Lomax, y)
    expected = 2 * (fit.loglik - stats.expon.logpdf(y, 0, y.mean()).sum())
    for null in ({"shape": np.inf}, {"shape": np.inf, "scale": np.inf}):
        check(fit.test(null), expected)
    inside = wk.fit(wk.GenGamma, y).test({"a": np.inf})
    assert (inside.df, inside.boundary) == (1, False)


def test_a_nuisance_parameter_at_its_limit():
    y = stats.uniform.rvs(size=80, random_state=2)
    fit, t2 = wk.fit(wk.StudentT, y), 80 * (y.mean() - 0.45) ** 2 / y.var()
    for kind, expected in {"lr": 80 * np.log1p(t2 / 80), "wald": t2, "score": t2 / (1 + t2 / 80)}.items():
        assert fit.test({"loc": 0.45}, kind=kind).statistic == pytest.approx(expected, rel=1e-6)
    held = optimize.minimize(lambda p: -stats.t.logpdf(y, 4, p[0], np.exp(p[1])).sum(), [0.5, -1])
    assert fit.test({"df": 4}).statistic == pytest.approx(2 * (fit.loglik + held.fun), abs=1e-6)


def decay(x, *, a=1.0, b=1.0):
    return a * np.exp(-b * x)


HARD = {
    "two edges": (wk.ZeroInflated(wk.NegativeBinomial), COUNTS, {}, {"zero_prob": 0, "theta": np.inf}),
    "a nuisance edge": (wk.ZeroInflated(wk.NegativeBinomial), STEADY, {}, {"zero_prob": 0}),
    "a component": (wk.Mixture([wk.Normal, wk.Normal]), np.r_[Y, Y + 4], {}, {"0.fraction": 0}),
    "a count component": (wk.Mixture([wk.Poisson, wk.Poisson]), COUNTS, {}, {"1.fraction": 0}),
    "equal components": (
        wk.Mixture([wk.Poisson, wk.Poisson]),
        COUNTS,
        {},
        wk.Equal(lambda params: params["0.mu"] - params["1.mu"]),
    ),
    "a curve": (wk.Normal(mu=decay), Y + 2 * np.exp(-X), {"data": {"x": X}}, {"a": 0}),
    "no direction": (wk.VonMises, Y, {}, {"kappa": 0}),
    "a support": (wk.Uniform, X, {}, {"high": 3.1}),
    "a threshold": (wk.Shifted(wk.Weibull), 1 + RNG.weibull(2, 80), {}, {"loc": 0}),
    "a finite set": (wk.Gamma(shape=wk.Param(choices=[1, 2, 3])), 0.1 + X, {}, {"shape": 1}),
}


@pytest.mark.parametrize("kind", ["lr", "wald", "score"])
@pytest.mark.parametrize("case", HARD)
def test_hard_nulls_ask_for_the_bootstrap(case, kind):
    model, y, options, null = HARD[case]
    with pytest.raises(ValueError, match="bootstrap"):
        wk.fit(model, y, **options).test(null, kind=kind)


@pytest.mark.parametrize("null", [{"share": 0}, {"centre": 0}])
def test_a_function_may_lose_a_parameter_too(null):
    y = np.r_[HEAVY, Y + 4]

    def f(share, centre):
        return np.log((1 - share) * stats.norm.pdf(y) + share * stats.norm.pdf(y, centre))

    with pytest.raises(ValueError, match="without meaning"):
        wk.maximize(f, {"share": 0.3, "centre": 2.0}, bounds={"share": (0, 1)}).test(null)


def test_a_score_that_vanishes_to_first_order_is_refused():
    for model, y, null in [
        (wk.Rice, np.hypot(HEAVY[:50] + 2, Y), {"nu": 0}),
        (wk.ExGaussian, Y + stats.expon.rvs(size=50, random_state=1), {"tau": 0}),
    ]:
        fit = wk.fit(model, y)
        assert fit.test(null).boundary
        with pytest.raises(ValueError, match="positive definite"):
            fit.test(null, kind="score")


def test_a_fraction_beside_a_component_whose_end_moves():
    rng = np.random.default_rng(3)
    y = np.r_[stats.genpareto.rvs(0.1, size=300, random_state=rng), rng.normal(3, 0.2, 40)]
    fit = wk.fit(wk.Mixture({"tail": wk.GenPareto, "peak": wk.Normal(3, 0.2)}), y)

    def cost(p):
        return -np.log(0.95 * stats.genpareto.pdf(y, p[0], 0, p[1]) + 0.05 * stats.norm.pdf(y, 3, 0.2)).sum()

    expected = 2 * (fit.loglik + optimize.minimize(cost, [0.1, 1], method="Nelder-Mead").fun)
    assert fit.test({"peak.fraction": 0.05}).statistic == pytest.approx(expected, abs=1e-3)
    with pytest.raises(ValueError, match="no chi-square"):
        fit.test({"peak.fraction": 0})
