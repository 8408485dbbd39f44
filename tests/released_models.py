"""Models as the release before saved fits pickled them: by their attributes.

With that release on the path, running this file wrote the sample, which is never renewed. So the names of the
functions here, which it refers to, stay as they are.
"""

import pickle
from pathlib import Path

import numpy as np
from scipy import special

import wilks as wk

SAMPLE = Path(__file__).parent / "saved" / "by-attributes.pickle"

_EVEN = (np.arange(60) + 0.5) / 60
Y = special.gammaincinv(3, _EVEN)
X = 1 + np.arange(60) * 37 % 60 / 60
DATA = {"x": X, "n": np.full(60, 12), "g": np.resize(["a", "b"], 60)}
POINTS = np.column_stack([Y, X + Y / 3])
TWO = np.r_[Y[::2], Y[1::2] + 20]


@wk.family(start=wk.real, rate=wk.positive, support=lambda start: (start, np.inf))
def Waiting(y, start, rate):
    return np.log(rate) - rate * (y - start)


def decay(x, *, top=1, rate=1):
    return top * np.exp(-rate * x)


def box_cox(y, *, lam):
    return special.boxcox(y, lam)


def mean_is_three(shape, scale):
    return shape * scale - 3


def distributions():
    parts = [Waiting(1, 2), wk.Shifted(wk.Gamma(2, 1), 1)]
    return {
        "plain": wk.Weibull(2, 3),
        "arrays": wk.Normal([1.0, 2], 1),
        "circular": wk.VonMises(0, 1),
        "own": Waiting(1, 2),
        "composed": wk.ZeroInflated(wk.Mixture(parts, [0.25, 0.75]), 0.5),
        "truncated": wk.Truncated(wk.Normal(0, 1), 0, 2),
        "logarithm": wk.Transformed(wk.Normal(0, 1), np.log),
        "limit": wk.fit(wk.StudentT, _EVEN).dist,
        "threshold": wk.fit(wk.Shifted(wk.LogNormal), Y).dist,
        "threshold limit": wk.fit(wk.Shifted(wk.Gamma), -Y).dist,
        "fitted mixture": wk.fit(wk.Mixture([wk.Normal] * 2), TWO).dist,
        "regression": wk.fit(wk.Gamma(scale=wk.Linear("x")), Y, data=DATA).dist,
        "multivariate": wk.MultivariateNormal([0, 1], np.eye(2)),
        "multivariate t": wk.MultivariateT(4, [0, 1], np.eye(2)),
        "dirichlet": wk.Dirichlet([1, 2.0]),
        "multinomial": wk.Multinomial([0.2, 0.8], trials=4),
    }


def fits():
    """The arguments of `wk.fit`."""
    models = {
        "family": wk.Gamma,
        "prior": wk.Weibull(shape=wk.Param(prior=wk.Gamma(2, 1), bounds=(0.1, 9), start=2)),
        "choices": wk.Gamma(wk.Param(choices=[1, 3, 5])),
        "own family": Waiting,
        "own shifted": wk.Truncated(Waiting(0), upper=30),
        "shifted": wk.Shifted(wk.Weibull),
        "box cox": wk.Transformed(wk.Normal, box_cox),
        "curve": wk.Normal(mu=decay),
        "formula": wk.Gamma(scale=wk.Linear("center(x) + np.log(x) + g", exposure="n")),
        "matrix": wk.Gamma(scale=wk.Linear(np.column_stack([X**0, X]), prior=wk.Normal(0, 2))),
    }
    return {name: {"model": model, "y": Y} for name, model in models.items()} | {
        "mixture": {"model": wk.Mixture([wk.Normal] * 2), "y": TWO},
        "named mixture": {"model": wk.Mixture({"a": wk.Gamma, "b": wk.Normal}), "y": TWO},
        "own mixture": {"model": wk.Mixture([Waiting(0), wk.Normal]), "y": TWO},
        "zeros": {"model": wk.ZeroInflated(wk.Poisson), "y": np.round(Y) * (X > 1.3)},
        "trials": {"model": wk.Binomial(trials="n"), "y": np.round(Y)},
        "censored": {"model": wk.Weibull(), "y": wk.Censored.right(Y, observed=X > 1.2)},
        "constrained": {"model": wk.Gamma(), "y": Y, "constraints": [wk.Equal(mean_is_three)]},
        "free multivariate": {"model": wk.MultivariateT(df=5), "y": POINTS},
    }


def values_of(dist):
    if isinstance(dist, wk.Model):
        return np.hstack([dist.logpdf(1.5), dist.cdf(1.5), dist.ppf(0.7), dist.mean(), dist.std()]).tolist()
    density = dist.logpmf([1, 3]) if dist.discrete else dist.logpdf([0.3, 0.7])
    return np.hstack([density, dist.mean()]).tolist()


def _write():
    # Each is used first, since what a model has cached is among its attributes.
    dists = {name: (dist, values_of(dist)) for name, dist in distributions().items()}
    calls = {name: (call, wk.fit(**call, data=DATA).loglik) for name, call in fits().items()}
    with SAMPLE.open("xb") as file:
        pickle.dump({"distributions": dists, "fits": calls, "domain": wk.interval(1, 2)}, file, 5)


if __name__ == "__main__":
    import released_models  # under the name by which the tests know it

    released_models._write()
