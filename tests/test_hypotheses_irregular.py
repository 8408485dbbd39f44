"""Nulls whose lack of a chi-square does not show in their names, and tests of fits without their data."""

import numpy as np
import pytest
from scipy import stats

import wilks as wk

RNG = np.random.default_rng(7)
X = np.linspace(0, 5, 400)
DECAY = 1 + 2 * np.exp(-X) + 0.3 * RNG.normal(size=400)
WAITS = stats.weibull_min.rvs(1.1, size=300, random_state=RNG)


def end_is(value):
    return wk.Equal(lambda scale, shape: -scale / shape - value)


@pytest.mark.parametrize("unit", [1, 1e-8, 1e8])
@pytest.mark.parametrize("kind", ["lr", "wald", "score"])
def test_a_steep_end_has_no_chi_square(kind, unit):
    y = unit * stats.genpareto.rvs(-0.7, size=500, random_state=1)
    fit = wk.fit(wk.GenPareto, y)
    for null in end_is(unit / 0.7), {"scale": unit, "shape": -0.7}:
        with pytest.raises(ValueError, match="falls too steeply"):
            fit.test(null, kind=kind)
    with pytest.raises(ValueError, match="falls too steeply"):
        wk.fit(wk.GenPareto(shape=-0.7), y).test({"scale": unit}, kind=kind)


def test_other_nulls_and_gentle_ends_keep_it():
    y = stats.genpareto.rvs(-0.7, size=500, random_state=1)
    fit = wk.fit(wk.GenPareto, y)
    assert fit.test({"shape": -0.7}).df == 1
    assert fit.test({"scale": 1, "shape": -0.7}, kind="bootstrap", n=99, rng=0).pvalue > 0.01
    with pytest.raises(ValueError, match="falls too steeply"):
        wk.lr_test(wk.fit(wk.GenPareto, y, constraints=[end_is(1 / 0.7)]), fit)
    gentle = wk.fit(wk.GenPareto, stats.genpareto.rvs(-0.3, size=500, random_state=1))
    assert gentle.test(end_is(1 / 0.3)).pvalue > 0.01


def test_a_slope_moves_the_steep_end_of_each_row():
    y, data = stats.genextreme.rvs(0.65, size=400, random_state=2), {"x": X}
    fit = wk.fit(wk.GEV(loc=wk.Linear("x")), y, data=data)
    null = {"loc:x": 0}
    for call in (
        lambda: fit.test(null),
        lambda: wk.lr_test(wk.fit(wk.GEV(loc=wk.Linear("1")), y, data=data), fit),
        lambda: wk.from_dict(fit.to_dict()).test(null, kind="wald"),
    ):
        with pytest.raises(ValueError, match="falls too steeply"):
            call()
    assert fit.test({"shape": -0.65}).df == 1


@pytest.mark.parametrize("total", [np.sum, np.asarray])
@pytest.mark.parametrize(
    "null",
    [lambda v: v[1], lambda v: v[2], lambda v: [v[1], v[0] - v[3] - 1]],
    ids=["size", "rate", "formula"],
)
def test_a_function_that_loses_a_parameter_is_refused_in_few_calls(null, total):
    calls = []

    def f(v):
        calls.append(1)
        assert len(calls) < 50_000
        return total(-0.5 * ((DECAY - v[0] - v[1] * np.exp(-v[2] * X)) / v[3]) ** 2 - np.log(v[3]))

    fit = wk.maximize(f, {"v": [0.0, 1, 1, 1]})
    with pytest.raises(ValueError, match=r"without meaning.*simulate"):
        fit.test(wk.Equal(null))


@pytest.mark.parametrize("form", [None, dict, np.hstack])
def test_one_entry_of_an_argument_is_fixed(form):
    design = np.c_[np.ones(400), X, np.sin(7 * X)]

    def gradient(b, s):
        z = (DECAY - design @ b) / s
        parts = design.T @ z / s, (z @ z - 400) / s
        return dict(zip("bs", parts, strict=True)) if form is dict else form(parts)

    fit = wk.maximize(
        lambda b, s: stats.norm.logpdf(DECAY, design @ b, s),
        {"b": np.zeros(3), "s": 1.0},
        gradient=form and gradient,
    )
    small, large = (np.linalg.lstsq(design[:, :k], DECAY)[1][0] for k in (2, 3))
    assert fit.test(wk.Equal(lambda b: b[2])).statistic == pytest.approx(
        400 * np.log(small / large), abs=1e-6
    )


def test_lr_test_finds_a_bound_under_another_name():
    small = wk.fit(wk.Exponential, WAITS)
    result = wk.lr_test(small, wk.fit(wk.Weibull(wk.Param(bounds=(1, None))), WAITS))
    assert result.statistic > 0
    assert result.pvalue == pytest.approx(stats.chi2.sf(result.statistic, 1) / 2)
    assert not wk.lr_test(small, wk.fit(wk.Weibull(wk.Param(bounds=(0.5, 4))), WAITS)).boundary


def test_lr_test_finds_the_bound_of_a_function():
    def f(scale, shape=1.0):
        return stats.weibull_min.logpdf(WAITS, shape, 0, scale)

    large = wk.maximize(f, {"scale": 1.0, "shape": 1.5}, bounds={"shape": (1, None)})
    assert wk.lr_test(wk.maximize(f, {"scale": 1.0}), large).boundary


def test_lr_test_finds_that_a_curve_loses_its_rate():
    large = wk.fit(wk.Normal(lambda x, *, mu, a=1, k=1: mu + a * np.exp(-k * x)), DECAY, data={"x": X})
    with pytest.raises(ValueError, match="without meaning"):
        wk.lr_test(wk.fit(wk.Normal, DECAY), large)


def test_bootstrap_of_box_and_cox_at_the_power_zero():
    fit = wk.fit(wk.Transformed(wk.Normal, lambda y, *, lam: (y**lam - 1) / lam), np.exp(DECAY - 1))
    null = wk.fit(wk.LogNormal, np.exp(DECAY - 1))
    result = fit.test({"lam": 0}, kind="bootstrap", n=49, rng=0)
    assert result.failed == 0
    assert result.statistic == pytest.approx(2 * (fit.loglik - null.loglik))


@pytest.mark.parametrize(
    ("make", "null"),
    [
        (lambda: wk.fit(wk.Weibull, WAITS), {"shape": 1}),
        (lambda: wk.fit(wk.Weibull, WAITS), wk.Equal(lambda shape, scale: shape * scale - 1)),
        (lambda: wk.fit(wk.VonMises, DECAY + 1.6), {"mu": -3.1}),
        (
            lambda: wk.fit(wk.Gamma(scale=wk.Linear("x")), WAITS, data={"x": X[:300]}).with_cov("sandwich"),
            {"scale:x": 0, "shape": 1},
        ),
        (lambda: wk.fit(wk.MultivariateNormal, np.c_[X, DECAY]), {"mean": [2.5, 1.4]}),
        (lambda: wk.fit(wk.Multinomial, [[20, 30, 41]]), {"p": [0.2, 0.3, 0.5]}),
    ],
)
def test_wald_needs_no_data(make, null):
    fit = make()
    ours, loaded = (one.test(null, kind="wald") for one in (fit, wk.from_dict(fit.to_dict())))
    assert (loaded.df, loaded.pvalue) == (ours.df, pytest.approx(ours.pvalue))


@pytest.mark.parametrize(
    ("make", "null"),
    [
        (lambda: wk.fit(wk.Weibull(wk.Param(bounds=(1, None))), WAITS), {"shape": 1}),
        (lambda: wk.fit(wk.Weibull, WAITS, constraints=[wk.AtLeast(lambda shape: shape - 1)]), {"shape": 1}),
        (
            lambda: wk.fit(wk.Normal(lambda x, *, a=1, k=1: a * np.exp(-k * x)), DECAY, data={"x": X}),
            {"a": 0},
        ),
        (lambda: wk.maximize(lambda m: -((DECAY - m) ** 2), {"m": 1.0}, bounds={"m": (0, None)}), {"m": 0}),
    ],
)
def test_wald_says_when_only_the_data_could_vouch_for_it(make, null):
    with pytest.raises(ValueError, match="needs the data"):
        wk.from_dict(make().to_dict()).test(null, kind="wald")


COUNTS = RNG.poisson(np.exp(1 + 0.05 * X))
DESIGN = np.c_[np.ones(400), X, np.sin(7 * X)]
RISING = [wk.AtLeast(lambda params: params["mu:x1"])]


@pytest.mark.parametrize(
    ("small", "large", "options", "is_boundary"),
    [
        (wk.Poisson, wk.Poisson(wk.Linear("x1")), {"data": {"x1": X}, "constraints": RISING}, True),
        (wk.Poisson(wk.Linear(DESIGN[:, ::2])), wk.Poisson(wk.Linear(DESIGN)), {"constraints": RISING}, True),
        (wk.Poisson(wk.Linear(DESIGN[:, :2])), wk.Poisson(wk.Linear(DESIGN)), {"constraints": RISING}, False),
        (wk.Truncated(wk.Poisson, None, 50), wk.Truncated(wk.ZeroInflated(wk.Poisson), None, 50), {}, True),
        (wk.Exponential, wk.Weibull, {"constraints": [wk.AtLeast(lambda shape: shape - 1)]}, True),
        (wk.Exponential, wk.Burr12, {}, True),
        (wk.Exponential, wk.GenGamma, {}, False),
    ],
)
def test_lr_test_finds_boundaries_across_forms(small, large, options, is_boundary):
    y = WAITS if small is wk.Exponential else COUNTS
    assert wk.lr_test(wk.fit(small, y), wk.fit(large, y, **options)).boundary == is_boundary


def test_each_component_on_its_limit_is_an_edge():
    y = COUNTS * (1 + 4 * (X > 2))
    small, large = (wk.fit(wk.Mixture([family] * 2), y) for family in (wk.Poisson, wk.NegativeBinomial))
    with pytest.raises(ValueError, match="several parameters lie on a boundary"):
        wk.lr_test(small, large)


@pytest.mark.parametrize(
    "options",
    [
        {"model": wk.Weibull(wk.Param(bounds=(1.5, None)))},
        {"model": wk.Weibull, "constraints": [wk.AtLeast(lambda shape: shape - 1.5)]},
    ],
)
def test_wald_does_not_take_an_estimate_on_a_bound_as_known(options):
    with pytest.raises(ValueError, match="there is none for shape"):
        wk.fit(y=WAITS, **options).test(wk.Equal(lambda shape, scale: shape - 1.5 * scale), kind="wald")
