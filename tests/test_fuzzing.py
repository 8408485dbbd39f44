"""Seeded random formulas and damaged dicts: an answer or a clear error, never a crash or a hang.

WILKS_FUZZ multiplies the number of cases.
"""

import copy
import json
import os
import pickle
import random
import warnings
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose
from saved_cases import CASES, NEW, case, sample
from scipy import special

import wilks as wk

EFFORT = int(os.environ.get("WILKS_FUZZ", "1"))

# Smooth, defined everywhere and of moderate growth, so that NumPy's own answer is accurate.
UNARY = [
    np.negative,
    np.tanh,
    np.sin,
    np.cos,
    np.arctan,
    np.arcsinh,
    special.erf,
    special.expit,
    special.ndtr,
    lambda x: np.exp(np.tanh(x)),
    lambda x: np.exp(np.sin(x)) - 1,
    lambda x: np.log(1 + x**2),
    lambda x: np.log(1 - special.expit(np.cos(x))),
    lambda x: np.log(special.ndtr(np.sin(x))),
    lambda x: np.sqrt(x * x + 1),
    lambda x: (2 + np.cos(x)) ** -3,
    lambda x: special.gammaln(2 + np.sin(x)),
]
BINARY = [
    np.add,
    np.subtract,
    np.logaddexp,
    lambda x, z: x * np.tanh(z),
    lambda x, z: -x / -(2 + np.sin(z)),
    lambda x, z: special.expit(x) ** np.cos(z),
    lambda x, z: np.log(np.exp(np.sin(x)) * (1 + z**2)),
    lambda x, z: special.gammainc(2 + np.sin(x), 2 + np.cos(z)),
]
WILD_UNARY = [
    np.log,
    np.exp,
    np.sqrt,
    np.abs,
    np.sign,
    np.floor,
    np.log1p,
    np.tan,
    special.gammaln,
    special.ndtri,
]
WILD_BINARY = [
    np.multiply,
    np.divide,
    np.power,
    np.maximum,
    special.xlogy,
    lambda x, z: np.where(x < z, x, -z),
]


def random_formula(rng, unary, binary, constants):
    steps = []
    for count in range(3, 3 + rng.randint(2, 25)):
        function, arity = rng.choice([(rng.choice(unary), 1), (rng.choice(binary), 2)])
        places = [rng.randrange(max(0, count - 6), count) for _ in range(arity)]
        if arity == 2 and rng.random() < 0.2:
            places[rng.randrange(2)] = np.float64(rng.choice(constants))
        steps.append((function, places))

    def formula(y, a, b):
        values = [y, a, b]
        for function, places in steps:
            values.append(function(*(values[k] if isinstance(k, int) else k for k in places)))
        return values[-1] + values[-2] * values[len(values) // 2] - (y - a) ** 2 - b**2

    return formula


@pytest.mark.parametrize("seed", range(60 * EFFORT))
def test_a_random_formula_agrees_with_numpy(seed):
    formula = random_formula(random.Random(seed), UNARY, BINARY, [0, 1, -1, 2, 0.5])
    rng = np.random.default_rng(seed)
    y, point = rng.normal(size=20), rng.normal(size=2)
    family = wk.family(a=wk.real, b=wk.real)(formula)
    likelihood = wk.likelihood(family, y)

    def slopes(function):
        return np.array([function(point + h) - function(point - h) for h in 1e-5 * np.eye(2)]) / 2e-5

    assert_allclose(family(*point).logpdf(y), formula(y, *point), rtol=1e-11, atol=1e-11)
    assert_allclose(likelihood.value(point), formula(y, *point).sum(), rtol=1e-11, atol=1e-10)
    assert_allclose(likelihood.gradient(point), slopes(lambda p: formula(y, *p).sum()), rtol=1e-6, atol=1e-5)
    assert_allclose(likelihood.hessian(point), slopes(likelihood.gradient), rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("seed", range(60 * EFFORT))
def test_a_wild_formula_gets_a_maximum_or_a_verdict(seed):
    constants = [0, 1, -1, 1e300, 1e-300, np.inf, np.nan]
    formula = random_formula(random.Random(seed), UNARY + 2 * WILD_UNARY, BINARY + 2 * WILD_BINARY, constants)
    y = np.random.default_rng(seed).uniform(0.1, 3, 10)
    with np.errstate(all="ignore"), suppress(wk.EstimationError):
        fit = wk.fit(wk.family(a=wk.real, b=wk.positive)(formula), y)
        assert np.isfinite(fit.loglik)
        assert pickle.loads(pickle.dumps(fit)).summary() == fit.summary()


def deep(y, a):
    for _ in range(3000):
        y = np.tanh(y * a + 0.1)
    return y


def wide(y, a):
    return sum(np.cos(k * y + a) for k in range(3000))


def product_under_a_log(y, a):
    factor, total = np.exp(1e-5 * y), 1
    for _ in range(40_000):
        total = total * factor
    return a * np.log(total)


@pytest.mark.parametrize("formula", [deep, wide, product_under_a_log])
def test_a_huge_formula_agrees_with_numpy(formula):
    y = np.linspace(0.1, 1, 5)
    found = wk.likelihood(wk.family(a=wk.real)(formula), y).value([0.7])
    assert found == pytest.approx(formula(y, 0.7).sum(), rel=1e-9)


def test_an_endless_formula_is_refused():
    @wk.family(a=wk.real)
    def Endless(y, a):
        while True:
            y = y * a

    with pytest.raises(ValueError, match="too large"):
        wk.fit(Endless, [1.0, 2.0])


ODD_VALUES = [
    None,
    True,
    0,
    1,
    -1,
    2,
    3,
    40,
    2**31,
    10**400,
    0.5,
    -1e308,
    "",
    "nan",
    "-inf",
    "x",
    "\ud800",
    [],
    {},
]


def places_in(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list) and key != "history":
            yield from places_in(item)


def damaged(saved, others, rng):
    saved = copy.deepcopy(saved) | {"checksum": None}  # which would hide the other checks
    for _ in range(rng.choice([1, 1, 2, 4])):
        parent, key = rng.choice(list(places_in(rng.choice([saved, saved.get("model") or saved, saved]))))
        donor, its_key = rng.choice(others)
        alike = [one[own] for one, own in rng.sample(others, 300) if own == key]
        action = rng.randrange(6)
        if action == 0:
            del parent[key]
        elif action == 1 and isinstance(parent, list):
            parent.insert(key, copy.deepcopy(parent[key]))
        elif action == 1 and isinstance(parent[key], str):
            parent[key] = parent[key][: rng.randrange(len(parent[key]) + 1)]
        else:
            choices = {2: [donor[its_key]], 3: ODD_VALUES}.get(action, alike or ODD_VALUES)
            parent[key] = copy.deepcopy(rng.choice(choices))
        if not isinstance(saved.get("model"), dict):
            break
    return saved


@pytest.fixture(scope="module")
def samples():
    loaded = {name: json.loads(sample(name, "json").read_text())["saved"] for name in CASES}
    return loaded, [place for saved in loaded.values() for place in places_in(saved)]


@pytest.mark.parametrize("name", CASES)
def test_a_damaged_dict_gives_an_answer_or_a_clear_error(name, samples):
    rng, arguments = random.Random(name), case(name)[1]
    for _ in range(60 * EFFORT):
        saved = damaged(samples[0][name], samples[1], rng)
        try:
            fit = wk.from_dict(saved)
        except ValueError as error:
            assert any(words in str(error) for words in ("damaged", "no saved fit", "upgrade wilks"))
            continue
        fit.summary(), fit.history, fit.confint(method="wald")
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            fit.cov(), fit.derive(lambda params: next(iter(params.values()), 0))
            if saved["kind"] == "univariate":
                dist = fit.predict(**{"data": NEW, **(arguments or {})})
                dist.logpdf(0.5), repr(dist)
                if name != "own integral":  # its quantile nests three deep, and takes seconds
                    dist.cdf(0.5), dist.ppf(0.5)
