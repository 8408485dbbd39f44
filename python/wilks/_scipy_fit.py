"""The one-line move from scipy.stats."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any


def scipy_fit(dist: Any, data: Any, *guesses: float, **keywords: Any) -> tuple[float, ...]:
    """Fit a scipy distribution: a replacement for ``dist.fit(data, *guesses, **keywords)``.

    Parameters
    ----------
    dist : scipy.stats.rv_continuous
        Such as ``scipy.stats.gamma``, or an instance of your own subclass.
    data : array-like or scipy.stats.CensoredData
        An array of any shape is flattened.
    *guesses : float
        Starting values for the shapes. They add a start, so a poor one does no harm.
    **keywords
        ``floc``, ``fscale`` and, for a first shape ``a``, one of ``f0``, ``fa`` and ``fix_a`` fix a
        parameter; all others are free. ``loc`` and ``scale`` are starting values. A call with ``method="MM"``
        or ``optimizer=`` asks for another estimator, and is passed on to ``dist.fit``.

    Returns
    -------
    tuple of float
        The shapes, the location and the scale, as scipy defines them. If the supremum is at a limit of the
        family, as for a t on normal data, it is the finite point at which scipy comes closest to that limit.

    Raises
    ------
    DataError
        A ``ValueError``: the data are not finite, or lie outside the support that the fixed values leave.
    EstimationError
        Also a ``scipy.stats.FitError``: no maximum exists, or none was found.

    Examples
    --------
    >>> from scipy import stats
    >>> scipy_fit(stats.expon, [1.0, 2.0, 6.0], floc=0)
    (0.0, 3.0)
    """
    return _implementation()(dist, data, guesses, keywords)


@cache
def _implementation() -> Callable[..., tuple[float, ...]]:
    """It imports scipy.stats, and an import statement in each call would cost a quarter of a small fit."""
    from ._scipy.dispatch import fit_like_scipy

    return fit_like_scipy
