import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wilks as wk

RNG = np.random.default_rng(4)
LIVES = 10 * RNG.weibull(1.7, 300)
COUNTS = RNG.negative_binomial(2, 0.3, 300)
FEW = [wk.Weibull, wk.Gamma, wk.LogNormal]


def reference_statistics(y, cdf):
    ordered = cdf(np.sort(y))
    odd = 2 * np.arange(1, len(y) + 1) - 1
    ad = -len(y) - np.mean(odd * (np.log(ordered) + np.log1p(-ordered[::-1])))
    return stats.kstest(y, cdf).statistic, ad, stats.cramervonmises(y, cdf).statistic


def test_the_table_agrees_with_scipy():
    peers = {"Weibull": stats.weibull_min, "Gamma": stats.gamma, "LogNormal": stats.lognorm}
    loglik = pd.Series({name: -dist.nnlf(dist.fit(LIVES, floc=0), LIVES) for name, dist in peers.items()})
    loglik = loglik.sort_values(ascending=False)
    comparison = wk.compare(LIVES, FEW)
    frame = comparison.to_frame()
    assert list(frame.index) == list(comparison) == list(loglik.index)
    assert comparison.best is comparison[loglik.index[0]]
    odds = np.exp(loglik - loglik.max())
    expected = {
        "parameters": 2,
        "aic": 4 - 2 * loglik,
        "bic": 2 * np.log(300) - 2 * loglik,
        "delta": 2 * (loglik.max() - loglik),
        "weight": odds / odds.sum(),
    }
    for column, values in expected.items():
        np.testing.assert_allclose(frame[column], values, atol=1e-5)
    for name, fit in comparison.items():
        reference = reference_statistics(LIVES, fit.dist.to_scipy().cdf)
        np.testing.assert_allclose(frame.loc[name, ["ks", "ad", "cvm"]].astype(float), reference, rtol=1e-9)


@pytest.mark.parametrize(
    ("y", "tried", "left_out"),
    [
        (LIVES, {"Weibull", "Normal", "Pareto"}, {"Beta", "VonMises", "Poisson"}),
        (LIVES - 5, {"Normal", "GEV"}, {"Weibull", "Exponential"}),
        (np.append(LIVES, 0), {"Exponential", "Normal"}, {"Gamma", "LogNormal"}),
        (LIVES / 100, {"Beta", "Gamma"}, {"VonMises"}),
        (COUNTS, {"Poisson", "Shifted(Geometric, loc=-1)"}, {"Geometric", "Zipf", "Normal", "Binomial"}),
        (COUNTS + 1.0, {"NegativeBinomial", "Geometric", "Zipf"}, {"Bernoulli", "Gamma"}),
        (COUNTS - 3, {"Normal"}, {"Poisson"}),
    ],
)
def test_the_support_chooses_the_families(y, tried, left_out):
    comparison = wk.compare(y)
    assert tried <= comparison.keys()
    assert not left_out & {*comparison, *comparison.failures}
    assert {fit.nobs for fit in comparison.values()} == {len(y)}
    assert {fit.dist.law.discrete for fit in comparison.values()} == {comparison.discrete}


def test_the_kind_is_stated_and_can_be_overridden():
    assert "Discrete" in repr(wk.compare(COUNTS))
    assert "discrete=False" in repr(wk.compare(COUNTS))
    assert "Continuous" in repr(wk.compare(COUNTS + 1, discrete=False))
    with pytest.raises(wk.DataError, match="whole numbers"):
        wk.compare(LIVES, discrete=True)


def test_likelihoods_of_different_things_are_not_compared():
    with pytest.raises(ValueError, match="cannot be compared"):
        wk.compare(COUNTS, [wk.Poisson, wk.Normal])
    with pytest.raises(ValueError, match="discrete=True, but Normal"):
        wk.compare(COUNTS, [wk.Normal], discrete=True)
    assert "one turn" in wk.compare(LIVES, [wk.Normal, wk.VonMises]).failures["VonMises"]
    assert "VonMises" in wk.compare(LIVES / 10, [wk.Normal, wk.VonMises])
    data = {"y": LIVES, "spread": np.append(np.ones(299), np.nan)}
    with pytest.raises(wk.DataError, match="different rows"):
        wk.compare("y", [wk.Normal, wk.Normal(sigma="spread")], data=data, nan_policy="omit")


def test_models_without_an_estimate_are_listed_with_the_reason():
    y = np.random.default_rng(0).weibull(0.5, 200) + 1
    comparison = wk.compare(y, {"plain": wk.Weibull, "shifted": wk.Shifted(wk.Weibull), "beta": wk.Beta})
    assert list(comparison) == ["plain"]
    assert comparison.failures["shifted"].startswith("unbounded")
    assert "Beta needs values < 1" in comparison.failures["beta"]
    assert "shifted: unbounded" in repr(comparison)
    with pytest.raises(KeyError, match="no estimate"):
        comparison["shifted"]
    with pytest.raises(wk.EstimationError, match="No model has an estimate"):
        wk.compare([1.5] * 5, FEW)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1.5, np.nan, 2], {}, "nan in row 1"),
        ([1.5, np.inf], {}, "must be finite"),
        ([], {}, "empty"),
        (["a", "b"], {}, "text"),
        ([np.nan], {"nan_policy": "omit"}, "no rows left"),
        ([1.5, 2], {"weights": [1, -1]}, "weight"),
        ([1.5, 2], {"truncation": (1.7, None)}, "truncation"),
        ([-1.5, 2], {"models": FEW}, "Weibull needs values > 0"),
    ],
)
def test_bad_data_raise_one_error(y, options, message):
    with pytest.raises(wk.DataError, match=message):
        wk.compare(y, **options)


def test_bad_lists_of_models():
    with pytest.raises(ValueError, match="empty"):
        wk.compare(LIVES, [])
    with pytest.raises(ValueError, match="pass a dict"):
        wk.compare(LIVES, [wk.Gamma, wk.Gamma])
    with pytest.raises(TypeError, match="list or a dict"):
        wk.compare(LIVES, wk.Gamma)


def test_weights_are_repeated_rows_and_missing_rows_are_left_out():
    weights = np.random.default_rng(1).integers(0, 4, 300)
    data = {"y": np.append(LIVES, np.nan), "w": np.append(weights, 2)}
    weighted = wk.compare("y", FEW, data=data, weights="w", nan_policy="omit")
    pd.testing.assert_frame_equal(weighted.to_frame(), wk.compare(LIVES.repeat(weights), FEW).to_frame())


def test_statistics_of_truncated_data_are_conditional():
    seen = LIVES[(LIVES > 4) & (LIVES <= 20)]
    comparison = wk.compare(seen, FEW, truncation=(4, 20))
    cdf = comparison["Gamma"].dist.to_scipy().cdf
    reference = reference_statistics(seen, lambda y: (cdf(y) - cdf(4)) / (cdf(20) - cdf(4)))
    np.testing.assert_allclose(comparison.statistics["Gamma"], reference, rtol=1e-9)


def test_counts_have_only_the_largest_gap():
    grid = np.arange(COUNTS.max() + 1)
    gaps = stats.ecdf(COUNTS).cdf.evaluate(grid) - stats.poisson.cdf(grid, COUNTS.mean())
    assert wk.compare(COUNTS).statistics["Poisson"].ks == pytest.approx(abs(gaps).max())


def test_censored_data():
    censored = stats.CensoredData.right_censored(np.minimum(LIVES, 15), LIVES > 15)
    comparison = wk.compare(censored, FEW)
    reference = stats.weibull_min.fit(censored, floc=0)
    assert comparison["Weibull"].params == pytest.approx({"shape": reference[0], "scale": reference[2]}, 1e-4)
    assert comparison.statistics["Weibull"] == comparison["Weibull"].goodness_of_fit(2).statistics


def test_printing_a_large_comparison_does_not_sort():
    comparison = wk.compare(np.tile(LIVES, 100), FEW)
    assert "AIC" in repr(comparison)
    assert "ks" not in comparison.to_frame(statistics=False)
    assert "statistics" not in vars(comparison)
