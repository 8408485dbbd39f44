"""Tails without a closed form, of densities that are smooth and fall off as a normal's does.

A rule with fixed nodes is an ordinary formula: it runs in vector code, and so do its derivatives.
"""

from collections.abc import Callable

import numpy as np

from .._expr import Value

# Once a log-density has fallen by this much, what is left of the tail is below rounding.
DROP = 38


def normal_reach(z: Value) -> Value:
    """How far beyond `z` the standard normal log-density has fallen by `DROP`."""
    return 2 * DROP / (np.sqrt(z**2 + 2 * DROP) + z)


def log_mass(logpdf: Callable[[Value], Value], start: Value, reach: Value) -> Value:
    """The log of the mass from `start` to ``start + reach``, in either direction, by Gauss and Legendre."""
    nodes, weights = np.polynomial.legendre.leggauss(28)
    height = logpdf(start)
    average = sum(
        weight / 2 * np.exp(logpdf(start + (1 + node) / 2 * reach) - height)
        for node, weight in zip(nodes, weights, strict=True)
    )
    # So far out, the differences of the log-density are mere rounding, and the fall is exponential.
    return height + np.log(abs(reach)) + np.log(np.where(height < -1e14, 1 / DROP, average))
