"""Nonlinear least squares with four parameters, against curve_fit from the same start."""

import numpy as np
import pytest
from scipy import optimize, stats

import wilks as wk


def peak(x, *, height, centre, width, floor):
    return height * np.exp(-0.5 * ((x - centre) / width) ** 2) + floor


def growth(x, *, top, middle, rate, floor):
    return top / (1 + np.exp(-rate * (x - middle))) + floor


CURVES = [(peak, (5, 4, 0.8, 1), (3, 4.5, 1.5, 0.5)), (growth, (5, 4, 1.3, 1), (3, 5, 1, 0.5))]


@pytest.mark.parametrize(("curve", "truth", "guess"), CURVES, ids=["peak", "growth"])
def test_least_squares(race, rows, curve, truth, guess):
    names = curve.__code__.co_varnames[1:5]

    def by_position(x, *values):
        return curve(x, **dict(zip(names, values, strict=True)))

    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, rows(10**6))
    y = rng.normal(by_position(x, *truth), 0.3)

    def loglik(result):
        residuals = y - by_position(x, *result[0])
        return stats.norm.logpdf(residuals, 0, np.sqrt(np.mean(residuals**2))).sum()

    race(
        lambda: wk.fit(wk.Normal(mu=curve), y, data={"x": x}, start=dict(zip(names, guess, strict=True))),
        race.peer("curve_fit", lambda: optimize.curve_fit(by_position, x, y, guess), 10, loglik),
    )
