"""The test of one fit within another."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import wilks as wk

RNG = np.random.default_rng(8)
COUNTS = RNG.negative_binomial(8, 0.8, 300) * (RNG.random(300) > 0.08)
LIVES = RNG.lognormal(0, 0.9, 200)
HEAVY = RNG.standard_t(7, 300)
FRAME = pd.DataFrame({"x": RNG.normal(size=300), "z": RNG.normal(size=300), "y": HEAVY, "count": COUNTS})


def test_nested_regressions_agree_with_statsmodels():
    small, large = wk.fit(wk.Normal, HEAVY), wk.fit(wk.Normal(mu=wk.Linear("x + z")), "y", data=FRAME)
    result = wk.lr_test(small, large)
    theirs = smf.ols("y ~ x + z", FRAME).fit().compare_lr_test(smf.ols("y ~ 1", FRAME).fit())
    assert (result.statistic, result.pvalue, result.df) == pytest.approx(theirs)


ZIP, ZINB = wk.ZeroInflated(wk.Poisson), wk.ZeroInflated(wk.NegativeBinomial)
ON_X = wk.Linear(FRAME[["x"]].assign(one=1).to_numpy())


@pytest.mark.parametrize(
    ("small", "large", "y", "df", "boundary"),
    [
        (wk.Exponential, wk.Weibull, LIVES, 1, False),
        (wk.LogNormal, wk.GenGamma, LIVES, 1, False),
        (wk.Normal, wk.SkewNormal, HEAVY, 1, False),
        (wk.StudentT(df=4), wk.StudentT, HEAVY, 1, False),
        (wk.Exponential, wk.Lomax, LIVES, 1, True),
        (wk.Normal, wk.StudentT, HEAVY, 1, True),
        (wk.Normal(mu=0), wk.StudentT, HEAVY, 2, True),
        (wk.Normal(mu=-1), wk.Normal(mu=wk.Param(bounds=(-1, None))), HEAVY, 1, True),
        (wk.Poisson, wk.NegativeBinomial, COUNTS, 1, True),
        (wk.Poisson, wk.NegativeBinomial(mu=ON_X), COUNTS, 2, True),
        (wk.Poisson, ZIP, COUNTS, 1, True),
        (wk.ZeroInflated(wk.Poisson, zero_prob=0), ZIP, COUNTS, 1, True),
        (ZIP, ZINB, COUNTS, 1, True),
        (wk.MultivariateNormal, wk.MultivariateT, HEAVY.reshape(-1, 2), 1, True),
        (wk.MultivariateNormal(mean=0), wk.MultivariateNormal, HEAVY.reshape(-1, 2), 2, False),
    ],
)
def test_a_boundary_is_recognised(small, large, y, df, boundary):
    small, large = wk.fit(small, y), wk.fit(large, y)
    result, statistic = wk.lr_test(small, large), 2 * (large.loglik - small.loglik)
    tails = [stats.chi2.sf(statistic, k) if k else 0 for k in (df, df - boundary)]
    assert (result.df, result.boundary) == (df, boundary)
    assert (result.statistic, result.pvalue) == pytest.approx((statistic, np.mean(tails)))


def test_constraints_count_and_binding_bounds_do_not():
    ordered = wk.fit(wk.Gamma, LIVES, constraints=[wk.AtLeast(lambda shape, scale: scale - shape)])
    equal = wk.fit(wk.Gamma, LIVES, constraints=[wk.Equal(lambda shape, scale: scale - shape)])
    assert (wk.lr_test(equal, ordered).df, wk.lr_test(equal, ordered).boundary) == (1, True)
    assert not wk.lr_test(equal, wk.fit(wk.Gamma, LIVES)).boundary
    steady = RNG.binomial(4, 0.5, 100)
    assert wk.lr_test(wk.fit(wk.Poisson, steady), wk.fit(wk.NegativeBinomial, steady)).pvalue == 1


@pytest.mark.parametrize(
    ("small", "large", "y", "words"),
    [
        (wk.Weibull, wk.Exponential, LIVES, "wrong order"),
        (wk.Gamma, wk.Weibull, LIVES, "as many parameters"),
        (wk.LogNormal(mu=0), wk.Normal, LIVES, "not nested"),
        (wk.Poisson, wk.Normal, COUNTS, "densities"),
        (wk.Normal(mu=0), wk.Normal(mu=wk.Param(prior=wk.Normal(0, 1))), HEAVY, "priors"),
        (wk.Poisson, ZINB, COUNTS, "bootstrap"),
        (wk.Poisson, wk.ZeroInflated(wk.Poisson, zero_prob=ON_X), COUNTS, "bootstrap"),
        (wk.Poisson, wk.Mixture([wk.Poisson] * 2), COUNTS, "bootstrap"),
        (wk.LogNormal, wk.Shifted(wk.LogNormal), LIVES, "bootstrap"),
    ],
)
def test_refusals(small, large, y, words):
    with pytest.raises(ValueError, match=words):
        wk.lr_test(wk.fit(small, y), wk.fit(large, y))


@pytest.mark.parametrize(
    "options",
    [
        {"y": LIVES + 1e-3},
        {"y": LIVES[1:]},
        {"y": LIVES, "weights": np.resize([0.5, 1.5], 200)},
        {"y": wk.Censored.right(LIVES, observed=LIVES < 5)},
        {"y": LIVES, "truncation": (0.01, None)},
    ],
)
def test_other_data_are_refused(options):
    with pytest.raises(ValueError, match="same data"):
        wk.lr_test(wk.fit(wk.Exponential, LIVES), wk.fit(wk.Weibull, **options))


def test_other_omitted_rows_are_refused_even_if_their_values_agree():
    frame = FRAME.assign(hit=1.0 * (np.arange(300) % 3 > 0))
    frame.loc[1, "x"] = frame.loc[2, "z"] = np.nan
    small, large = (
        wk.fit(wk.Bernoulli(p=wk.Linear(terms)), "hit", data=frame, nan_policy="omit")
        for terms in ("x", "z + y")
    )
    with pytest.raises(ValueError, match="row 1"):
        wk.lr_test(small, large)


def test_a_reused_array_is_refused():
    y = LIVES.copy()
    small = wk.fit(wk.Exponential, y)
    y *= 2
    with pytest.raises(wk.DataError, match="changed"):
        wk.lr_test(small, wk.fit(wk.Weibull, y))


def test_other_forms_of_the_same_data_are_accepted():
    small = wk.fit(wk.Poisson, COUNTS)
    expected = wk.lr_test(small, wk.fit(wk.NegativeBinomial, COUNTS)).pvalue
    values, weights = np.unique(COUNTS, return_counts=True)
    for options in [
        {"y": COUNTS.tolist()},
        {"y": COUNTS.astype(np.float32)},
        {"y": "count", "data": pl.DataFrame({"count": COUNTS})},
        {"y": np.sort(COUNTS)},
        {"y": values, "weights": weights},
        {"y": np.r_[np.nan, COUNTS], "nan_policy": "omit"},
        {"y": np.r_[np.nan, COUNTS], "weights": np.r_[0, np.ones(len(COUNTS))]},
        {"y": wk.Censored(COUNTS, COUNTS)},
    ]:
        assert wk.lr_test(small, wk.fit(wk.NegativeBinomial, **options)).pvalue == pytest.approx(expected)
    limited = wk.fit(wk.Exponential, wk.Censored.above(LIVES, 3))
    assert (
        wk.lr_test(
            limited, wk.fit(wk.Weibull, wk.Censored.right(np.minimum(LIVES, 3), observed=LIVES < 3))
        ).df
        == 1
    )
    assert wk.lr_test(wk.fit(wk.Exponential, LIVES.astype(np.float32)), wk.fit(wk.Weibull, LIVES)).df == 1


def test_functions():
    small = wk.maximize(lambda s: stats.norm.logpdf(HEAVY, 0, s), {"s": 1.0})
    large = wk.maximize(lambda m, s: stats.norm.logpdf(HEAVY, m, s), {"m": 0.0, "s": 1.0})
    result = wk.lr_test(small, large)
    assert result.statistic == pytest.approx(300 * np.log(np.mean(HEAVY**2) / HEAVY.var()), rel=1e-6)
    assert wk.lr_test(small, large, boundary=True).pvalue == pytest.approx(result.pvalue / 2)
