"""wk.likelihood: its interface, and its derivatives for random formulas against mpmath."""

import random
from types import SimpleNamespace

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import wilks as wk

Y = np.random.default_rng(0).gamma(3, 2, 50)
SHAPE, SCALE = 2.5, 1.7
POINT = {"shape": SHAPE, "scale": SCALE}


def gamma_scores(y):
    return np.c_[np.log(y / SCALE) - special.digamma(SHAPE), (y / SCALE - SHAPE) / SCALE]


def test_gamma_against_its_textbook_derivatives():
    likelihood, n = wk.likelihood(wk.Gamma, Y), len(Y)
    information = n * np.array([[special.polygamma(1, SHAPE), 1 / SCALE], [1 / SCALE, SHAPE / SCALE**2]])
    hessian = -information
    hessian[1, 1] = n * SHAPE / SCALE**2 - 2 * Y.sum() / SCALE**3
    assert likelihood.names == ["shape", "scale"]
    assert likelihood.value(POINT) == pytest.approx(stats.gamma.logpdf(Y, SHAPE, 0, SCALE).sum(), rel=1e-14)
    np.testing.assert_allclose(likelihood.scores(POINT), gamma_scores(Y), rtol=1e-12)
    np.testing.assert_allclose(likelihood.gradient(POINT), gamma_scores(Y).sum(0), rtol=1e-13)
    np.testing.assert_allclose(likelihood.hessian(POINT), hessian, rtol=1e-13)
    np.testing.assert_allclose(likelihood.information(POINT), information, rtol=1e-10)


@pytest.mark.parametrize(
    "point",
    [[SHAPE, SCALE], np.array([SHAPE, SCALE]), {"scale": SCALE, "shape": SHAPE}, pd.Series(POINT).iloc[::-1]],
    ids=["list", "array", "mapping", "series"],
)
def test_forms_of_a_point(point):
    np.testing.assert_allclose(wk.likelihood(wk.Gamma, Y).gradient(point), gamma_scores(Y).sum(0), rtol=1e-13)


@pytest.mark.parametrize("point", [[1], [1, 2, 3], [[1, 2]], {"shape": 1}, POINT | {"rate": 1}], ids=str)
def test_wrong_point_names_the_parameters(point):
    with pytest.raises(ValueError, match=r"\['shape', 'scale'\]"):
        wk.likelihood(wk.Gamma, Y).value(point)


@pytest.mark.parametrize(
    ("model", "point"),
    [
        (wk.Gamma, [-1, 1]),
        (wk.Gamma, [1, 0]),
        (wk.Gamma, [np.nan, 1]),
        (wk.Gamma, [1, np.inf]),
        (wk.Gamma(shape=wk.Param(bounds=(2, 3))), [4, 1]),
        (wk.GEV, [1, 1, -0.5]),  # ends at 3, below most of the data
    ],
    ids=str,
)
def test_impossible_point(model, point):
    likelihood = wk.likelihood(model, Y)
    assert likelihood.value(point) == -np.inf
    assert np.isnan(likelihood.gradient(point)).all()
    assert np.isnan(likelihood.hessian(point)).all()


def test_information_out_of_range():
    assert np.isnan(wk.likelihood(wk.Normal, Y).information([0, -1])).all()


def test_fixed_slots_weights_and_missing_rows():
    table = {"y": np.r_[Y, np.nan, 1], "count": np.r_[np.arange(1, 51), 1, 0]}
    likelihood = wk.likelihood(wk.Gamma(shape=SHAPE), "y", data=table, weights="count", nan_policy="omit")
    scores, counts = gamma_scores(Y)[:, 1:], table["count"][:50]
    assert likelihood.names == ["scale"]
    np.testing.assert_allclose(likelihood.scores(SCALE), scores, rtol=1e-12)
    np.testing.assert_allclose(likelihood.gradient(SCALE), counts @ scores, rtol=1e-13)
    np.testing.assert_allclose(likelihood.information(SCALE), [[counts.sum() * SHAPE / SCALE**2]], rtol=1e-10)


def test_bad_data_are_refused_at_once():
    with pytest.raises(wk.DataError, match="y has -2 in row 1"):
        wk.likelihood(wk.Gamma, [1, -2])


SHARED = "exp log log1p expm1 sqrt sin tanh".split()  # noqa: SIM905
TRACED = SimpleNamespace(
    **{name: getattr(np, name) for name in SHARED},
    where=np.where,
    gammaln=special.gammaln,
    expit=special.expit,
    ndtr=special.ndtr,
    xlogy=special.xlogy,
    deviance=wk.special.deviance,
)
EXACT = SimpleNamespace(
    **{name: getattr(mp, name) for name in SHARED},
    where=lambda condition, a, b: a if condition else b,
    gammaln=mp.loggamma,
    expit=mp.sigmoid,
    ndtr=mp.ncdf,
    xlogy=lambda x, y: x * mp.log(y),
    deviance=lambda x, m: x * mp.log(x / m) + m - x,
)
# P is a positive formula and R a real one. The shapes are those that get simplified or moved out of sums.
GRAMMAR = {
    "P": (
        "y; y; b; c; 1; 2.5; y / b; y * c",
        "P + P; P * P; P / P; P * P; P / P; 1 + P; 1 / P; sqrt(P); P ** 2; P ** -1; P ** -0.5; P ** c; "
        "P ** 1.5; exp(tanh(R)); exp(-P / 9); expit(R / 9); ndtr(sin(R)); 1 - expit(sin(R)); log1p(P); "
        "1 - exp(-P); 1 + R ** 2; abs(-P); where(y < 1.1, P, P)",
    ),
    "R": (
        "y; a; a; b; -1; 0; 0.3; y - a; (y - a) / b; a - c * y; log(y)",
        "R + R; R - R; R * R; R / P; R + R; R - R; R * R; R / P; P * R; -R; R ** 2; R ** 3; R - P; log(P); "
        "log(P); log(P); expm1(-P); gammaln(P); xlogy(R, P); deviance(P, P); sin(R); "
        "where(y > 0.9, R, R); where(a < 0, log(-c), R)",
    ),
}


def random_formula(choose, kind, depth):
    forms = GRAMMAR[kind][depth > 0].split("; ")
    expand = (
        random_formula(choose, s, depth - choose([1, 1, 2])) if s in GRAMMAR else s for s in choose(forms)
    )
    return f"({''.join(expand)})"


@pytest.mark.parametrize("seed", range(150))
def test_random_formula(seed):
    choose, rng = random.Random(seed).choice, np.random.default_rng(seed)
    text = " + ".join(random_formula(choose, "R", 1 + seed % 4) for _ in range(1 + seed % 3))
    traced, exact = (eval(f"lambda y, a, b, c: {text}", dict(vars(library))) for library in (TRACED, EXACT))
    y, weights = rng.uniform(0.4, 2, 5), choose([None, rng.uniform(0.5, 2, 5)])
    point = rng.uniform(0.5, 1.5, 3)
    support = choose([(0, np.inf), (-np.inf, np.inf)])
    family = wk.family(a=wk.real, b=wk.positive, c=choose([wk.real, wk.positive]), support=support)(traced)
    likelihood = wk.likelihood(family, y, weights=weights)

    def total(*parameters):
        return mp.fdot([1] * 5 if weights is None else weights, [exact(mp.mpf(x), *parameters) for x in y])

    def derivative(orders):
        return float(mp.diff(total, [mp.mpf(x) for x in point], tuple(map(int, orders))))

    unit = np.eye(3)
    hessian = np.zeros((3, 3))
    for i, j in zip(*np.triu_indices(3), strict=True):
        hessian[i, j] = hessian[j, i] = derivative(unit[i] + unit[j])
    gradient, value = [derivative(row) for row in unit], derivative([0, 0, 0])
    tolerance = {"rtol": 0, "atol": 1e-12 * (1 + abs(value) + abs(hessian).max()), "err_msg": text}
    np.testing.assert_allclose(likelihood.value(point), value, **tolerance)
    np.testing.assert_allclose(likelihood.gradient(point), gradient, **tolerance)
    np.testing.assert_allclose(likelihood.hessian(point), hessian, **tolerance)
    by_row = np.average(likelihood.scores(point), axis=0, weights=weights)
    np.testing.assert_allclose(by_row * (5 if weights is None else weights.sum()), gradient, **tolerance)
