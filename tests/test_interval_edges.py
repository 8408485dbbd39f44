"""Intervals of quantities that have a pole, or are level or infinite in a part of the space."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from profile_reference import DROP, supremum
from scipy import integrate, stats

import wilks as wk

EVERYTHING = (-np.inf, np.inf)


def _line(seed, rows=15):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows) + [0, 3, 2000][seed % 3]
    return x, rng.normal() + 0.3 * (x - x.mean()) + rng.normal(size=rows)


def _fieller(x, y):
    """The least interval that holds Fieller's set for the root of a line."""
    rows, centred = len(x), x - x.mean()
    slope = centred @ y / (centred @ centred)
    room = np.sum((y - y.mean() - slope * centred) ** 2) * np.expm1(2 * DROP / rows)
    square = slope**2 - room / (centred @ centred)
    if square < 0:
        return EVERYTHING
    return x.mean() + np.sort(np.roots([square, 2 * y.mean() * slope, y.mean() ** 2 - room / rows]))


def _root_of_line(params):
    return -params["mu:x0"] / params["mu:x1"]


def test_a_ratio_against_fieller():
    for seed in range(200):
        x, y = _line(seed)
        ratio = wk.fit(wk.Normal(mu=wk.Linear(np.c_[np.ones(len(x)), x])), y).derive(_root_of_line)
        expected = _fieller(x, y)
        assert_allclose(ratio.confint(), expected, rtol=1e-6)
        assert_allclose(ratio.confint(0.975, alternative="less").high, expected[1], rtol=1e-6)


def test_a_ratio_in_many_groups():
    y = np.random.default_rng(0).normal(0.5, 1, (40, 12))
    half = y.std(axis=1) * np.sqrt(np.expm1(2 * DROP / 12))
    low, high = y.mean(axis=1) - half, y.mean(axis=1) + half
    has_pole = low * high < 0
    assert 5 < has_pole.sum() < 35
    found = wk.fit_many(wk.Normal, y).derive(lambda mu: [1 / mu, mu]).confint()
    assert_allclose(found.low, np.c_[np.where(has_pole, -np.inf, 1 / high), low], rtol=1e-7)
    assert_allclose(found.high, np.c_[np.where(has_pole, np.inf, 1 / low), high], rtol=1e-7)


@pytest.mark.parametrize(
    ("model", "constraints", "power"),
    [
        (wk.Normal, [], 2),
        (wk.Normal(mu=wk.Param(bounds=(0, None))), [], 1),
        (wk.Normal, [wk.AtLeast(lambda mu: mu)], 1),
    ],
)
def test_a_pole_that_is_not_passed(model, constraints, power):
    y = np.array([-1.0, 0.2, 0.5, 2])
    high = y.mean() + y.std() * np.sqrt(np.expm1(2 * DROP / 4))
    found = wk.fit(model, y, constraints=constraints).derive(lambda mu: 1 / mu**power).confint()
    assert found.low == pytest.approx(1 / high**power)
    assert found.high > 1e8


@pytest.mark.parametrize("truth", [wk.GEV(30, 3, -0.25), wk.GenPareto(1, -0.2)], ids=repr)
@pytest.mark.parametrize("seed", [1, 2, 4, 5, 6, 9, 10])
def test_an_event_that_may_be_impossible(truth, seed):
    y = truth.rvs(40, rng=seed)
    fit, event = wk.fit(type(truth), y), y.max() + 0.2 * np.ptp(y)
    chance = fit.derive(lambda dist: dist.sf(event)).confint()
    assert (chance.low, chance.reach) == (0, ("open", "crossing"))
    assert fit.derive(lambda dist: dist.isf(chance.high)).confint().high == pytest.approx(event)
    for g, expected in [
        (lambda dist: dist.cdf(event), (1 - chance.high, 1)),
        (lambda dist: 1 / dist.sf(event), (1 / chance.high, np.inf)),
        (lambda dist: -dist.logsf(event), (-np.log(chance.high), np.inf)),
    ]:
        found = fit.derive(g).confint()
        assert_allclose(found, expected, rtol=1e-6)
        assert found.reach == ("crossing", "open")


def test_a_quantity_that_is_infinite_in_the_whole_set():
    fit = wk.fit(wk.Lomax, wk.Lomax(2, 1).rvs(40, rng=8))
    assert fit.confint("shape").high < 2
    assert fit.derive(lambda dist: dist.std()).confint() == (np.inf, np.inf)
    fit = wk.fit(wk.GEV, wk.GEV(30, 3, 0.2).rvs(40, rng=7))
    assert fit.confint("shape").low > 0
    assert fit.derive(lambda dist: dist.support()[1]).confint() == (np.inf, np.inf)


def test_an_end_just_beyond_that_of_a_limit():
    y = wk.GenGamma(2, 1.5, 3).rvs(10, rng=11)
    fit = wk.fit(wk.GenGamma, y)
    high = fit.derive(lambda dist: dist.isf(0.01)).confint().high

    def terms(p):
        a, c = 1 / p[0] ** 2, p[0] / p[1]
        return stats.gengamma.logpdf(y, a, c, 0, high / stats.gengamma.isf(0.01, a, c))

    assert fit.loglik - supremum(terms, [-0.1, 0.5]) == pytest.approx(DROP, abs=1e-4)


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_a_region_that_runs_to_a_limit(seed):
    y = np.random.default_rng(seed).normal(size=30)
    fit = wk.fit(wk.StudentT, y)
    edge = fit.region("df", "scale", points=12)
    assert fit.params["df"] < np.inf and edge.is_open
    for df, scale in zip(edge.x, edge.y, strict=True):
        height = supremum(lambda p, df=df, scale=scale: stats.t.logpdf(y, df, p[0], scale), [0])
        fall, cut = fit.loglik - height, stats.chi2.ppf(0.95, 2) / 2
        assert fall == pytest.approx(cut, abs=1e-4) or (df > 1e6 and fall < cut)


def test_a_deviation_that_is_an_integral():
    y = wk.Gompertz(0.5, 2).rvs(30, rng=1)
    fit = wk.fit(wk.Gompertz, y)
    low = fit.derive(lambda dist: dist.std()).confint().low
    grid = np.linspace(0, 8, 2001)

    def terms(p):
        shape = np.exp(p[0])
        tail = stats.gompertz.sf(grid, shape)
        mean, square = integrate.simpson(tail, x=grid), integrate.simpson(2 * grid * tail, x=grid)
        return stats.gompertz.logpdf(y, shape, 0, low / np.sqrt(square - mean**2))

    assert fit.loglik - supremum(terms, [-2]) == pytest.approx(DROP, abs=1e-5)


def test_constraints_in_an_array():
    y, bounds = np.arange(5.0), [wk.AtLeast(lambda mu: mu - 3), wk.AtLeast(lambda sigma: 9 - sigma)]
    assert wk.fit(wk.Normal, y, constraints=np.array(bounds)).confint("mu").low == pytest.approx(3)
    assert wk.fit_many(wk.Normal, [y], constraints=np.array(bounds)).params["mu"] == pytest.approx([3])


def test_what_a_loaded_fit_and_a_misplaced_level_say():
    fit = wk.fit(wk.Normal, np.arange(5.0))
    loaded = wk.from_dict(fit.to_dict())
    for interval in (loaded.confint, loaded.derive(lambda mu: mu).confint):
        with pytest.raises(ValueError, match=r"method='wald'.*holds no rows"):
            interval()
    with pytest.raises(TypeError, match="level="):
        fit.confint(0.9)


@pytest.mark.parametrize(("rows", "seed"), [(30, 0), (300, 2)])
def test_an_event_that_is_impossible_in_the_whole_set(rows, seed):
    y = wk.GenPareto(1e-4, -0.3).rvs(rows, rng=seed)
    fit, event = wk.fit(wk.GenPareto, y), 3 * y.max()
    assert fit.derive(lambda dist: dist.support()[1]).confint().high < event
    assert fit.derive(lambda dist: dist.logsf(event)).confint() == (-np.inf, -np.inf)


def test_a_probability_that_underflows_and_a_floor():
    y = np.random.default_rng(0).normal(size=30)
    fit, events = wk.fit(wk.Normal, y), np.r_[20:37:0.5, 39]
    logs = fit.derive(lambda dist: dist.logsf(events)).confint()
    assert_allclose(fit.derive(lambda dist: dist.sf(events)).confint(), np.exp(logs), rtol=1e-5, atol=1e-300)
    high = y.mean() + y.std() * np.sqrt(np.expm1(2 * DROP / 30))
    assert fit.derive(lambda mu: np.maximum(mu, -0.2)).confint() == (-0.2, pytest.approx(high))


def test_a_ratio_of_the_means_of_two_columns():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=25)
        y = 1 + 0.35 * (x - x.mean()) + rng.normal(size=25)
        other = y - 0.6 + x - x.mean()
        may_be_zero = abs(other.mean()) < other.std() * np.sqrt(np.expm1(2 * DROP / 25))
        found = (
            wk.fit(wk.MultivariateNormal, np.c_[y, other]).derive(lambda mean: mean[0] / mean[1]).confint()
        )
        assert (found == EVERYTHING) == may_be_zero
