"""Profiles by SciPy's optimisers."""

import numpy as np
from scipy import optimize, stats

DROP = stats.chi2.ppf(0.95, 1) / 2


def supremum(terms, start):
    """The maximum of the sum of the terms."""

    def loss(p):
        with np.errstate(all="ignore"):
            return np.nan_to_num(-np.sum(terms(p)), nan=1e10, posinf=1e10)

    rough = optimize.minimize(loss, start, method="Nelder-Mead", options={"xatol": 1e-2, "fatol": 1e-2})
    return -optimize.minimize(loss, rough.x, method="BFGS", options={"gtol": 1e-4}).fun


def root(function, low, high):
    return optimize.brentq(function, low, high, xtol=1e-14)
