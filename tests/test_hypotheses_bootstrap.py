"""The bootstrap test, against distributions of the likelihood ratio that are known exactly."""

import numpy as np
import pytest
from scipy import stats

import wilks as wk

RNG = np.random.default_rng(21)
Y = RNG.normal(0.6, 1, 6)
X = np.linspace(0, 3, 40)
NOISE = RNG.normal(size=40)
COUNTS = RNG.poisson(3, 1200)


def agrees(result, exact):
    assert result.failed == 0
    assert abs(result.pvalue - exact) < 4 * np.sqrt(exact * (1 - exact) / result.replicates)


def test_a_small_sample_gets_the_t_test():
    fit, exact = wk.fit(wk.Normal, Y), stats.ttest_1samp(Y, 0.2).pvalue
    result = fit.test({"mu": 0.2}, kind="bootstrap", n=20_000, rng=1)
    agrees(result, exact)
    assert abs(fit.test({"mu": 0.2}).pvalue - exact) > 0.02
    assert result.statistic == fit.test({"mu": 0.2}).statistic
    assert result == fit.test({"mu": 0.2}, kind="bootstrap", n=20_000, rng=1, threads=1)
    assert "20000 samples" in repr(result)


def test_a_coefficient_gets_the_t_test_by_either_way():
    data = {"x": X[::5], "y": NOISE[:8] + 0.4 * X[::5]}
    exact = stats.linregress(data["x"], data["y"]).pvalue
    large = wk.fit(wk.Normal(mu=wk.Linear("x")), "y", data=data)
    agrees(large.test({"mu:x": 0}, kind="bootstrap", n=3000, rng=2), exact)
    agrees(wk.lr_test(wk.fit(wk.Normal, data["y"]), large, kind="bootstrap", n=3000, rng=2), exact)


def test_many_counts_are_the_same_data_for_a_plain_model_and_a_regression():
    design = np.c_[np.ones(1200), np.arange(1200) % 2]
    small, large = wk.fit(wk.Poisson, COUNTS), wk.fit(wk.Poisson(mu=wk.Linear(design)), COUNTS)
    agrees(wk.lr_test(small, large, kind="bootstrap", n=500, rng=3), wk.lr_test(small, large).pvalue)


def test_the_end_of_a_support():
    y = X[1:]
    agrees(
        wk.fit(wk.Uniform(low=0), y).test({"high": 3.1}, kind="bootstrap", n=5000, rng=4), (3 / 3.1) ** len(y)
    )


def test_a_prior_enters_each_replicate():
    fit = wk.fit(wk.Normal(mu=wk.Param(prior=wk.Normal(0.2, 0.5)), sigma=1), Y)
    exact = 2 * stats.norm.sf(abs(Y.mean() - 0.2) * np.sqrt(len(Y)))
    agrees(fit.test({"mu": 0.2}, kind="bootstrap", n=3000, rng=5), exact)


def test_censored_data():
    lives = RNG.weibull(1.1, 300)
    edges = np.array([0, 0.2, 0.5, 1, 2, np.inf])
    forms = [
        {"y": wk.Censored.right(np.minimum(lives, 1.5), observed=lives < 1.5)},
        {"y": wk.Censored(edges[:-1], edges[1:]), "weights": np.histogram(lives, edges)[0]},
    ]
    for options in forms:
        fit = wk.fit(wk.Weibull, **options, constraints=[wk.AtLeast(lambda shape, scale: 9 - shape * scale)])
        agrees(fit.test({"shape": 1.05}, kind="bootstrap", n=300, rng=6), fit.test({"shape": 1.05}).pvalue)


def test_the_number_of_components():
    one = wk.fit(wk.Poisson, y := np.r_[COUNTS[:60], COUNTS[60:90] + 6])
    two = wk.fit(wk.Mixture([wk.Poisson] * 2), y)
    within, between = (
        two.test({"1.fraction": 0}, kind="bootstrap", n=60, rng=7),
        wk.lr_test(one, two, kind="bootstrap", n=60, rng=7),
    )
    assert within.statistic == pytest.approx(between.statistic)
    assert within.pvalue == between.pvalue == 1 / (1 + between.replicates)
    assert between.replicates + between.failed == 60


def test_a_curve_that_may_be_absent():
    def bump(x, *, height=1.0, place=wk.Param(start=1.5, bounds=(0, 3))):  # noqa: B008
        return height * np.exp(-4 * (x - place) ** 2)

    y = NOISE + 3 * np.exp(-4 * (X - 1) ** 2)
    fit = wk.fit(wk.Normal(mu=bump), y, data={"x": X})
    result = fit.test({"height": 0}, kind="bootstrap", n=60, rng=8)
    assert result.statistic == pytest.approx(2 * (fit.loglik - wk.fit(wk.Normal(mu=0), y).loglik))
    assert result.pvalue < 0.05


def test_what_cannot_be_simulated():
    fit = wk.maximize(lambda mu: -0.5 * (Y - mu) ** 2, {"mu": 0.0})
    with pytest.raises(ValueError, match="function"):
        fit.test({"mu": 0}, kind="bootstrap")
    with pytest.raises(ValueError, match="one order"):
        wk.lr_test(wk.fit(wk.Normal(mu=0), Y), wk.fit(wk.Normal, Y[::-1]), kind="bootstrap")
    with pytest.raises(ValueError, match="replicates"):
        wk.fit(wk.Normal, Y).test({"mu": 0}, kind="bootstrap", n=0)
