import io
import runpy
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import optimize, stats

import wilks as wk

matplotlib.use("agg")

RNG = np.random.default_rng(0)
HOURS = 900 * RNG.weibull(1.6, 300)
LIMITS = RNG.uniform(100, 2000, 300)
WEIGHTS = RNG.integers(0, 4, 300)
X = RNG.normal(size=300)
TABLE = {"x": X, "y": 1 + X + RNG.normal(size=300), "n": RNG.poisson(np.exp(X)), "t": HOURS * np.exp(X)}
BAD_MATH = r"_cost in $\oops{$"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def ax():
    return Figure().subplots()


def render(axes):
    np.ravel(axes)[0].figure.savefig(io.BytesIO(), format="raw", dpi=30)


def names_in(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_density_over_a_weighted_histogram(ax):
    y = np.where(WEIGHTS == 0, 1e9, HOURS)
    fit = wk.fit(wk.Weibull, [*y, np.nan], weights=[*WEIGHTS, 1], nan_policy="omit")
    assert fit.plot(ax=ax) is ax
    heights, edges, _ = ax.patches[0].get_data()
    np.testing.assert_allclose(heights, np.histogram(np.repeat(HOURS, WEIGHTS), edges, density=True)[0])
    x, curve = ax.lines[0].get_data()
    np.testing.assert_allclose(curve, stats.weibull_min.pdf(x, fit.params["shape"], 0, fit.params["scale"]))


def test_a_truncated_density_is_renormalised(ax):
    fit = wk.fit(wk.Exponential, HOURS[HOURS > 500], truncation=(500, None))
    x, curve = fit.plot("density", ax=ax).lines[0].get_data()
    np.testing.assert_allclose(curve, stats.expon.pdf(x, 500, fit.params["scale"]))


def test_bars_for_counts(ax):
    wk.fit(wk.Poisson, [0, 1, 1, 3]).plot(ax=ax)
    assert [bar.get_height() for bar in ax.patches] == [0.25, 0.5, 0, 0.25]
    np.testing.assert_allclose(ax.lines[0].get_ydata(), stats.poisson.pmf(range(4), 1.25))


def test_rounded_values_make_no_comb(ax):
    wk.fit(wk.Normal, np.tile(np.arange(30) / 10, 1000)).plot(ax=ax)
    np.testing.assert_allclose(ax.patches[0].get_data().values, 1 / 3)


def test_outliers_are_counted(ax):
    wk.fit(wk.Cauchy, [*X, 1e6]).plot(ax=ax)
    assert ax.get_xlim()[1] < 20 and ax.get_title("right") == "1 row beyond the axis"


def test_quantiles_with_their_band(ax):
    wk.fit(wk.Normal, X, weights=WEIGHTS).plot("qq", ax=ax, rng=1)
    y = np.repeat(X, WEIGHTS)
    expected, ordered = ax.lines[1].get_data()
    ranks = np.array([1, len(y)])
    assert set(ordered) <= set(y) and (ordered[0], ordered[-1]) == (y.min(), y.max())
    fitted, order = stats.norm(y.mean(), y.std()), stats.beta(ranks, ranks[::-1])
    np.testing.assert_allclose(expected[[0, -1]], fitted.ppf(order.median()))
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(
        fitted.ppf(order.ppf(0.975)[1])
    )


def test_kaplan_meier_with_entries_weights_and_ties(ax):
    times, died = np.ceil(np.minimum(HOURS, LIMITS) / 20), HOURS < LIMITS
    entries = np.floor(times * np.random.default_rng(1).random(300) ** 3)
    lives = wk.Censored.right(times, died)
    wk.fit(wk.Weibull, lives, weights=WEIGHTS, truncation=(entries, None)).plot(ax=ax)
    kept = WEIGHTS > 0
    theirs = KaplanMeierFitter().fit(times[kept], died[kept], entry=entries[kept], weights=WEIGHTS[kept])
    x, curve = ax.lines[0].get_data()
    np.testing.assert_allclose(curve, theirs.survival_function_at_times(x), atol=1e-12)
    lowest = theirs.confidence_interval_.iloc[:, 0]
    band = ax.collections[0].get_paths()[0].vertices
    assert band[band[:, 0] == x[10], 1].min() == pytest.approx(lowest[x[10]], rel=1e-4)


def test_rare_events_survive_thinning(ax):
    times = np.r_[np.arange(1.0, 6), np.full(150_000, 10)]
    wk.fit(wk.Exponential, wk.Censored.above(times, 10)).plot(ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_ydata()[:6], 1 - np.arange(6) / len(times), rtol=1e-10)
    assert "sample" in ax.get_title("right")


def test_inspections_give_the_isotonic_estimate(ax):
    visits, failed = np.ceil(LIMITS / 250) * 250, np.ceil(LIMITS / 250) * 250 > HOURS
    wk.fit(wk.Weibull, wk.Censored(np.where(failed, -np.inf, visits), np.where(failed, visits, np.inf))).plot(
        ax=ax
    )
    times, curve = ax.lines[0].get_data()
    shares, counts = np.transpose([(failed[visits == t].mean(), (visits == t).sum()) for t in times])
    np.testing.assert_allclose(1 - curve, optimize.isotonic_regression(shares, weights=counts).x, atol=5e-5)
    assert names_in(ax) == ["Turnbull's estimate", "Weibull"]


def test_right_truncation_gives_the_reversed_product_limit(ax):
    y, ends = np.ceil(HOURS / 100), np.ceil(LIMITS / 100)
    y, ends = y[y <= ends], ends[y <= ends]
    times, curve = wk.fit(wk.Weibull, y, truncation=(None, ends)).plot(ax=ax).lines[0].get_data()
    events = np.unique(y)
    factors = np.array([1 - (y == t).sum() / ((y <= t) & (t <= ends)).sum() for t in events])
    np.testing.assert_allclose(1 - curve, [factors[events > t].prod() for t in times], atol=1e-3)


def test_residuals_of_a_regression(ax):
    fit = wk.fit(wk.Normal(mu=wk.Linear("x")), "y", data=TABLE)
    line = np.polyval(np.polyfit(X, TABLE["y"], 1), X)
    x, y = fit.plot(ax=ax).lines[0].get_data()
    np.testing.assert_allclose([x, y], [line, stats.zscore(TABLE["y"] - line)], atol=1e-9)


def test_mahalanobis_distances():
    rows = np.column_stack([X, TABLE["y"], HOURS])
    _, ax = wk.fit(wk.MultivariateNormal, rows).plot()
    centred = rows - rows.mean(axis=0)
    squares = np.einsum("ij,jk,ik->i", centred, np.linalg.inv(np.cov(rows.T, ddof=0)), centred)
    expected, ordered = ax.lines[1].get_data()
    np.testing.assert_allclose(ordered, np.sqrt(np.sort(squares)))
    assert expected[-1] == pytest.approx(stats.chi.ppf(0.5 ** (1 / 300), 3))


CASES = {
    "one value": (lambda: wk.fit(wk.Exponential, [2.0]), "density y"),
    "all zero": (lambda: wk.fit(wk.Poisson, [0, 0]), "probability residual"),
    "wide counts": (lambda: wk.fit(wk.NegativeBinomial, np.ceil(HOURS)), "probability residual"),
    "offset": (lambda: wk.fit(wk.Normal, 1e15 + np.round(X)), "density y"),
    "uniform": (lambda: wk.fit(wk.Uniform, X, weights=np.full(300, 0.01)), "density y"),
    "zeros": (lambda: wk.fit(wk.ZeroInflated(wk.Gamma), HOURS * (X > 0)), "density residual"),
    "angles": (lambda: wk.fit(wk.Mixture([wk.VonMises(0, 1), wk.VonMises(3, 5)]), 9 * X), "density y"),
    "no events": (lambda: wk.fit(wk.Exponential(5), wk.Censored(HOURS, np.inf)), "survival"),
    "tobit": (
        lambda: wk.fit(wk.Normal(wk.Linear("x")), wk.Censored.below("y", 0), data=TABLE),
        "residual survival",
    ),
    "censored counts": (
        lambda: wk.fit(wk.Poisson(wk.Linear("x")), wk.Censored.above("n", 3), data=TABLE),
        "residual residual",
    ),
    "trials": (lambda: wk.fit(wk.Binomial(trials=WEIGHTS + 1), WEIGHTS // 2), "residual residual"),
    "spread": (lambda: wk.fit(wk.Normal(0, wk.Linear("x")), "y", data=TABLE), "residual residual"),
    "shares": (lambda: wk.fit(wk.Dirichlet, RNG.dirichlet([1, 2, 3], 50)), "residual"),
    "cells": (lambda: wk.fit(wk.Multinomial, [[1, 0, 3], [2, 0, 5]]), "residual"),
    "t": (lambda: wk.fit(wk.MultivariateT(df=4), X[:, None], weights=WEIGHTS), "distance"),
}


@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_fit_has_its_pictures(case):
    make, expected = CASES[case]
    axes = np.ravel(make().plot())
    assert [ax.get_ylabel().split()[-1] for ax in axes] == expected.split()
    assert all(np.isfinite(line.get_xydata()).all() for ax in axes for line in ax.lines)


def test_the_path(ax):
    fit = wk.maximize(lambda a, b: -((a - 1) ** 4) - (a - b) ** 2 - a**2, {"a": 3.0, "b": 0.0})
    values = np.array([step.loglik for step in fit.history])
    np.testing.assert_allclose(fit.plot("path").lines[0].get_ydata(), values.max() - values)
    steps = fit.plot("path", params=("b", "a"), ax=ax).lines[0].get_xydata()
    np.testing.assert_allclose(steps[[0, -1]], [[0, 3], [fit.params["b"], fit.params["a"]]], rtol=1e-5)
    with pytest.raises(TypeError, match="only the log-likelihood is known"):
        fit.plot()


def test_the_path_of_a_failure(ax):
    with pytest.raises(wk.EstimationError) as caught:
        wk.fit(wk.Bernoulli(wk.Linear("x")), X > 0, data=TABLE)
    assert len(caught.value.fit.plot("path", ax=ax).lines) == 1


def test_a_profile(ax):
    fit = wk.fit(wk.Exponential, HOURS[:10])
    assert fit.profile("scale").plot(ax=ax) is ax
    x, fall = ax.lines[0].get_data()
    ratios = HOURS[:10].mean() / x
    np.testing.assert_allclose(fall, 10 * (np.log(ratios) - ratios + 1), atol=1e-8)
    assert ax.lines[1].get_ydata()[0] == pytest.approx(-stats.chi2.ppf(0.95, 1) / 2)


def test_a_profile_without_an_end(ax):
    fit = wk.fit(wk.StudentT, np.linspace(0, 1, 50))
    render(fit.profile("df").plot(ax=ax))
    assert names_in(ax)[-1].endswith("inf")


def test_regions_share_their_axes(ax):
    fit = wk.fit(wk.Normal(wk.Linear(pd.DataFrame({"one": 1.0, BAD_MATH: X}))), TABLE["y"])
    regions = [fit.region(*list(fit.params)[:2], level=level, points=12) for level in (0.95, 0.5)]
    for region in regions:
        render(region.plot(ax=ax))
    np.testing.assert_allclose(ax.patches[1].get_xy(), np.column_stack([regions[1].x, regions[1].y]))
    assert names_in(ax) == ["estimate", "95% region", "50% region"]


def test_names_stay_text():
    table = wk.compare(BAD_MATH, {BAD_MATH: wk.Weibull, "_plain": wk.Normal}, data={BAD_MATH: HOURS})
    ranking, curves = axes = table.plot()
    render(axes)
    assert [tick.get_text() for tick in ranking.get_yticklabels()] == [BAD_MATH, "_plain"]
    assert ranking.lines[0].get_xdata() == pytest.approx([0, table["_plain"].aic - table.best.aic])
    assert names_in(curves) == ["data", BAD_MATH, "_plain"] and curves.get_xlabel() == BAD_MATH
    render(wk.fit(wk.Multinomial, {BAD_MATH: [1, 2], "b": [3, 1]}).plot())


def test_what_cannot_be_drawn(monkeypatch):
    y = HOURS.copy()
    fit = wk.fit(wk.Weibull, wk.Censored.above(y, 1000))
    for options, message in (
        ({"kind": "density"}, "censored"),
        ({"kind": "pie"}, "one of"),
        ({"ax": 3}, "axes"),
    ):
        with pytest.raises(ValueError, match=message):
            fit.plot(**options)
    assert not pyplot.get_fignums()
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib", None)
        with pytest.raises(ImportError, match="extra 'plot'"):
            fit.plot()
    y /= 2
    with pytest.raises(wk.DataError, match="changed"):
        fit.plot()


def test_the_readme_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "fit.png")])
    runpy.run_path(str(Path(__file__).parent.parent / "examples" / "readme_picture.py"))
    assert 10_000 < (tmp_path / "fit.png").stat().st_size < 100_000
