"""Peaks on a background: in a window, and with densities of one's own."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import optimize, stats

import wilks as wk


@wk.family(centre=wk.real, width=wk.positive)
def Bell(y, centre, width):
    return -(((y - centre) / width) ** 2) / 2 - np.log(width * np.sqrt(2 * np.pi))


@wk.family(centre=wk.real, width=wk.positive)
def BareBell(y, centre, width):
    return -(((y - centre) / width) ** 2) / 2 - np.log(width)


@wk.family(rate=wk.positive, support=(100, 160))
def BareDecay(y, rate):
    return -rate * (y - 100)


def in_window(model):
    return wk.Truncated(model, 100, 160)


def masses(centre):
    rng = np.random.default_rng(centre)
    y = np.r_[100 + rng.exponential(30, 2000), rng.normal(centre, 1.5, 110)]
    return y[(y > 100) & (y < 160)]


def best_loglik(y, centre, is_width_free):
    def loss(x):
        mu, scale, share, sigma = *x[:3], x[3] if is_width_free else 1.5
        peak = stats.norm.pdf(y, mu, sigma) / np.diff(stats.norm.cdf([100, 160], mu, sigma))
        return -np.log(
            share * peak + (1 - share) * np.exp((100 - y) / scale) / scale / -np.expm1(-60 / scale)
        ).sum()

    start = [centre, 30, 0.06, 1.5][: 3 + is_width_free]
    return -optimize.minimize(loss, start, method="Nelder-Mead", options={"fatol": 1e-8}).fun


@pytest.mark.parametrize("centre", [108, 121, 134, 152])
def test_a_narrow_peak_is_found_without_a_starting_rule(centre):
    y = masses(centre)
    fit = wk.fit(wk.Mixture({"s": in_window(Bell(width=1.5)), "b": in_window(BareDecay)}), y)
    assert fit.loglik == pytest.approx(best_loglik(y, centre, False), abs=1e-5)


@pytest.mark.parametrize("centre", [112, 140])
def test_a_peak_with_a_small_fraction_outside_the_window_is_no_spike(centre):
    y, model = masses(centre), wk.Mixture({"s": wk.Normal, "b": wk.Exponential})
    fits = wk.fit(model, y, truncation=(100, 160)), wk.fit(in_window(model), y)
    assert [fit.loglik for fit in fits] == pytest.approx([best_loglik(y, centre, True)] * 2, abs=1e-5)


@pytest.mark.parametrize(
    "call",
    [
        lambda y: wk.fit(wk.Mixture([BareBell(125, 1.5), in_window(wk.Exponential)]), y),
        lambda y: wk.fit_many(wk.Mixture([BareBell(125, 1.5), in_window(wk.Exponential)]), [y, y]),
        lambda y: wk.fit(BareBell(width=15), wk.Censored.above(y, 150)),
        lambda y: wk.fit(BareBell(width=15), y, truncation=(50, None)),
        lambda y: wk.fit(wk.ZeroInflated(BareBell), np.r_[y, 0]),
        lambda y: wk.compare(y, [wk.Normal, BareBell]),
    ],
)
def test_a_missing_constant_is_refused_where_it_matters(call):
    with pytest.raises(ValueError, match=r"BareBell integrates to 2\.507"):
        call(masses(125))


def test_a_missing_constant_passes_where_it_does_not():
    y = masses(125)
    assert list(wk.fit(BareBell, y).params.values()) == pytest.approx(stats.norm.fit(y))
    windowed = wk.fit(BareDecay, y, truncation=(100, 160))
    assert windowed.loglik == pytest.approx(wk.fit(in_window(wk.Exponential), y).loglik)


@pytest.mark.parametrize(("centre", "width"), [(1e9, 1), (1e-9, 1e-12), (125e9, 2e9), (-3e4, 1e-3)])
def test_the_mass_is_found_in_any_units(centre, width):
    z = np.random.default_rng(0).normal(size=100)
    y = wk.Censored.above(centre + width * z, centre + width)
    assert wk.fit(Bell, y).loglik == pytest.approx(wk.fit(wk.Normal, y).loglik, abs=1e-4)


def test_the_components_can_be_read_and_are_drawn():
    fit = wk.fit(wk.Mixture({"s": wk.Normal, "b": in_window(wk.Exponential)}), masses(125))
    peak, params = fit.dist.components["s"], fit.params
    assert peak.params == {"mu": params["s.mu"], "sigma": params["s.sigma"]}
    whole, signal, background = fit.plot("density", ax=Figure().subplots()).lines
    height = params["s.fraction"] * stats.norm.pdf(signal.get_xdata(), params["s.mu"], params["s.sigma"])
    assert signal.get_ydata() == pytest.approx(height)
    assert height + background.get_ydata() == pytest.approx(whole.get_ydata())


def test_an_unbounded_formula_is_asked_for_its_constant():
    with pytest.raises(wk.EstimationError, match="normalising constant"):
        wk.fit(wk.family(rate=wk.real)(lambda y, rate: -rate * y), masses(125))
