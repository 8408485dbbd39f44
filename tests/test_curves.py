"""Nonlinear predictors."""

import numpy as np
import pytest
from oracle import assert_is_maximum
from scipy import optimize, stats

import wilks as wk


def decay(x, *, height, rate, floor):
    return height * np.exp(-rate * x) + floor


def decay_data(rows, seed=0, unit=1.0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, rows)
    return {"x": x, "y": unit * (decay(x, height=5, rate=0.7, floor=1) + rng.normal(0, 0.2, rows))}


def least_squares(data, sigma=1):
    def residuals(b):
        return (data["y"] - decay(data["x"], height=b[0], rate=b[1], floor=b[2])) / sigma

    return optimize.least_squares(residuals, [5, 0.7, 1], xtol=1e-15, ftol=1e-15, gtol=1e-15, jac="3-point")


@pytest.mark.parametrize("rows", [30, 50_000])
@pytest.mark.parametrize("start", [None, {"height": 100, "rate": 0.01, "floor": 0}, {"rate": 3}])
def test_least_squares_from_poor_starts_or_none(rows, start):
    data = decay_data(rows)
    fit, best = wk.fit(wk.Normal(mu=decay), "y", data=data, start=start), least_squares(data)
    assert list(fit.params) == ["height", "rate", "floor", "sigma"]
    np.testing.assert_allclose(list(fit.params.values()), [*best.x, np.sqrt(2 * best.cost / rows)], rtol=1e-7)
    np.testing.assert_allclose(fit.dist.mean(), data["y"] - best.fun, rtol=1e-7)


def test_known_errors_for_each_row():
    data = decay_data(60)
    data["error"] = np.linspace(0.1, 0.5, 60)
    fit = wk.fit(wk.Normal(decay, "error"), "y", data=data, start={"rate": 0.1})
    np.testing.assert_allclose(list(fit.params.values()), least_squares(data, data["error"]).x, rtol=1e-7)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_do_not_matter(unit):
    start = {"height": unit, "rate": 1, "floor": unit}
    fit = wk.fit(wk.Normal(decay), "y", data=decay_data(40, unit=unit), start=start)
    plain = wk.fit(wk.Normal(decay), "y", data=decay_data(40))
    assert (fit.params["rate"], fit.se["rate"]) == pytest.approx(
        (plain.params["rate"], plain.se["rate"]), rel=1e-7
    )


def test_curves_in_two_slots_share_a_parameter():
    rng = np.random.default_rng(1)
    x = rng.uniform(1, 5, 300)
    y = rng.normal(2 * x**1.5, 0.3 * x**1.5)
    model = wk.Normal(lambda x, *, a=1, power=1: a * x**power, lambda x, *, s=1, power: s * x**power)
    fit = wk.fit(model, y, data={"x": x})
    assert_is_maximum(fit, lambda a, power, s: stats.norm.logpdf(y, a * x**power, s * x**power).sum())


def test_a_curve_in_another_family_stays_in_its_range():
    rng = np.random.default_rng(2)
    dose = rng.uniform(0.1, 10, 400)
    y = rng.poisson(8 * dose / (2 + dose))
    fit = wk.fit(wk.Poisson(lambda dose, *, top, half: top * dose / (half + dose)), y, data={"dose": dose})
    assert_is_maximum(fit, lambda top, half: stats.poisson.logpmf(y, top * dose / (half + dose)).sum())


def test_a_default_may_bound_a_parameter():
    capped = wk.Param(start=0.1, bounds=(0, 0.5))
    model = wk.Normal(
        lambda x, *, height, rate=capped, floor: decay(x, height=height, rate=rate, floor=floor)
    )
    fit = wk.fit(model, "y", data=decay_data(80))
    assert fit.status == "boundary" and fit.params["rate"] == 0.5


def test_redundant_parameters_are_named():
    with pytest.raises(wk.EstimationError, match="do not determine a and b"):
        wk.fit(wk.Normal(lambda x, *, a=1, b=2, c=0: a * b * x + c), "y", data=decay_data(50))


def test_bad_columns_are_named():
    data = decay_data(20)
    with pytest.raises(wk.DataError, match="no column 'time'"):
        wk.fit(wk.Normal(lambda time, *, a: a * time), "y", data=data)
    data["x"][4] = np.nan
    with pytest.raises(wk.DataError, match="column 'x' has nan in row 4"):
        wk.fit(wk.Normal(decay), "y", data=data)
    assert wk.fit(wk.Normal(decay), "y", data=data, nan_policy="omit").nobs == 19


def test_flags_and_text_are_options_and_not_parameters():
    def curve(x, *, height, rate, floor, falling=True, shape="exponential"):
        return decay(x, height=height, rate=rate if falling and shape == "exponential" else 0, floor=floor)

    data = decay_data(30)
    fit = wk.fit(wk.Normal(mu=curve), "y", data=data)
    np.testing.assert_allclose(list(fit.params.values())[:-1], least_squares(data).x, rtol=1e-7)


@pytest.mark.parametrize("mean", [lambda x, *, a, b: a + b * x, wk.Linear("x")])
def test_an_exact_fit_is_called_so_and_its_remedy_works(mean):
    x = decay_data(400)["x"]
    with pytest.raises(wk.EstimationError, match="passes through every observation"):
        wk.fit(wk.Normal(mu=mean), 1 + 0.3 * x, data={"x": x})
    fit = wk.fit(wk.Normal(mu=mean, sigma=1), 1 + 0.3 * x, data={"x": x})
    np.testing.assert_allclose(list(fit.params.values()), [1, 0.3], rtol=1e-12)
