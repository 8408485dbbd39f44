"""Fits of every kind, for the tests of saving."""

import json
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import wilks as wk

SAMPLES = Path(__file__).parent / "saved"
ROWS = 60


def table(seed, rows):
    rng = np.random.default_rng(seed)
    x, group = rng.uniform(1, 3, rows), np.resize(["b", "a", "c"], rows)
    columns = {"x": x, "g": group, "dose": np.resize([0.5, 1.0], rows), "time (h)": rng.uniform(1, 2, rows)}
    columns |= {"n": rng.integers(5, 9, rows), "y": rng.weibull(3, rows) * (1 + x)}
    columns |= {"hits": rng.binomial(columns["n"], 0.2 * x), "share": rng.beta(2, 3, rows)}
    return pd.DataFrame(columns).assign(band=pd.cut(x, [0, 2, 4]))


DATA = table(0, ROWS)
NEW = table(1, 6).assign(x=np.linspace(1.2, 2.8, 6))
Y, X = DATA["y"].to_numpy(), DATA["x"].to_numpy()
MATRIX = np.column_stack([np.ones(ROWS), X])
POINTS = np.column_stack([Y, X])
EVEN = np.linspace(0, 1, ROWS)


def kumaraswamy():
    @wk.family(a=wk.positive, b=wk.positive, support=(0, 1))
    def Kumaraswamy(y, a, b):
        return np.log(a * b) + (a - 1) * np.log(y) + (b - 1) * np.log1p(-(y**a))

    @Kumaraswamy.define
    def start(y, a):
        return {"a": 1 if a is None else a, "b": 1 / y.mean()}

    return Kumaraswamy


def skewed():
    """Its density holds an integral."""
    inner = kumaraswamy()

    @wk.family(a=wk.positive, support=(0, 1))
    def Larger(y, a):
        return np.log(2) + inner(a, 2).logpdf(y) + inner(a, 2).logcdf(y)

    return Larger


def terms(mu, sigma):
    return -np.log(sigma) - 0.5 * ((Y - mu) / sigma) ** 2


def regression(formula, **options):
    knots, pivot = [1.8, 2.2], 2.0  # noqa: F841  (formulas name them)
    return wk.fit(wk.Weibull(scale=wk.Linear(formula)), "y", data=DATA, **options)


def with_gaps():
    data = DATA.assign(x=DATA["x"].mask(DATA.index == 3), g=DATA["g"].mask(DATA.index == 5))
    y = wk.Censored.right("y", observed=Y < 4)
    model = wk.Weibull(scale=wk.Linear("center(x) + g"))
    return wk.fit(model, y, data=data, weights="n", truncation=(0.1, None), nan_policy="omit")


# Each gives a fit, and the arguments of a prediction if it has predictors.
CASES = {
    "plain": lambda: (wk.fit(wk.Gamma, Y), None),
    "prior": lambda: (wk.fit(wk.Weibull(wk.Param(prior=wk.Gamma(2, 1), bounds=(0.5, None))), Y), None),
    "limit": lambda: (wk.fit(wk.StudentT, EVEN), None),
    "half normal": lambda: (wk.fit(wk.SkewNormal, EVEN**3), None),
    "kink": lambda: (wk.fit(wk.Uniform, Y), None),
    "intervals": lambda: (wk.fit(wk.Normal, wk.Censored(np.floor(Y), np.ceil(Y))), None),
    "sandwich": lambda: (wk.fit(wk.Gamma, Y).with_cov("sandwich"), None),
    "constrained": lambda: (
        wk.fit(
            wk.Gamma,
            Y,
            constraints=[
                wk.Equal(lambda shape, scale: shape * scale - 3),
                wk.AtLeast(lambda shape: shape - 1),
            ],
        ),
        None,
    ),
    "formula": lambda: (regression("np.log(x) * g + I((x - pivot) ** 2) + C(dose, Treatment(1.0))"), {}),
    "splines": lambda: (regression("bs(x, knots=knots) + poly(`time (h)`, 2) + scale(n) + band"), {}),
    "gaps": lambda: (with_gaps(), {}),
    "matrix": lambda: (
        wk.fit(wk.Poisson(wk.Linear(MATRIX, exposure=DATA["time (h)"].to_numpy())), DATA["hits"]),
        {"data": MATRIX[:6], "exposure": np.arange(1.0, 7)},
    ),
    "trials": lambda: (
        wk.fit(wk.Binomial(wk.Linear("x", link="probit"), trials=DATA["n"]), "hits", data=DATA),
        {"trials": 4},
    ),
    "curve": lambda: (wk.fit(wk.Normal(lambda x, *, b=1, c=0.1: b * np.exp(c * x)), "y", data=DATA), {}),
    "mixture": lambda: (wk.fit(wk.Mixture([wk.Normal, wk.Normal]), np.r_[Y + 9, Y[:30]]), None),
    "composed": lambda: (
        wk.fit(wk.ZeroInflated(wk.Truncated(wk.Shifted(wk.Gamma, -1), upper=9)), np.r_[Y, 0, 0, 0]),
        None,
    ),
    "logarithm": lambda: (wk.fit(wk.Transformed(wk.Normal, np.log), Y), None),
    "box cox": lambda: (wk.fit(wk.Transformed(wk.Normal, lambda y, *, lam: special.boxcox(y, lam)), Y), None),
    "own family": lambda: (wk.fit(kumaraswamy(), DATA["share"]), None),
    "own integral": lambda: (wk.fit(skewed(), DATA["share"]), None),
    "multivariate": lambda: (wk.fit(wk.MultivariateNormal, POINTS).with_cov("sandwich"), None),
    "multivariate constrained": lambda: (
        wk.fit(wk.MultivariateNormal, POINTS, constraints=[wk.Equal(lambda cov: cov[0, 1])]),
        None,
    ),
    "multinomial": lambda: (wk.fit(wk.Multinomial, [[3, 1, 2], [2, 2, 2], [1, 4, 1]]), None),
    "maximize": lambda: (wk.maximize(terms, {"mu": 2, "sigma": 1}, bounds={"sigma": (0.1, None)}), None),
}


@cache
def case(name):
    return CASES[name]()


def answers(fit, arguments):
    """What a fit must give without its data."""
    numbers = [
        *fit.params.values(),
        *fit.se.values(),
        fit.cov(),
        fit.loglik,
        fit.aic,
        fit.bic,
        fit.multipliers,
    ]
    if arguments is not None:
        dist = fit.predict(**{"data": NEW, **arguments})
        numbers += [dist.mean(), dist.cdf(2)]
    elif isinstance(dist := getattr(fit, "dist", None), wk.Model):
        numbers += [dist.logpdf([0.3, 3]), dist.cdf([0.3, 3])]
    elif dist is not None:
        numbers += [dist.mean(), dist.cov()]
    return np.concatenate(numbers, axis=None)


def sample(name, suffix):
    return SAMPLES / f"{name.replace(' ', '-')}.{suffix}"


def write_samples():
    """Only those that are missing: a sample stands for what users have stored, and is never renewed."""
    SAMPLES.mkdir(exist_ok=True)
    for name in CASES:
        if not sample(name, "json").exists():
            fit, arguments = case(name)
            numbers = list(map(str, answers(fit, arguments).tolist()))
            sample(name, "json").write_text(json.dumps({"saved": fit.to_dict(), "answers": numbers}) + "\n")
            sample(name, "pickle").write_bytes(pickle.dumps(fit, 5))
