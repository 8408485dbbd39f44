"""The Dirichlet and the multinomial: shares of a whole, and counts that fall into such shares."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from math import inf
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._columns import Array, as_numbers
from .._errors import DataError
from .._slots import Param, Slot
from ..special import LOG_SQRT_2PI, deviance, gammaln, log_factorial_rest, stirling_error, xlogy
from ._model import MultivariateModel
from ._parameters import CONCENTRATION, PROBABILITIES, Kind
from ._rows import Rows, Rule

# That of rows which were once floats, since a density does not see their type.
_SHARE_TOLERANCE = 1e-6


class _OnSimplex(MultivariateModel):
    """The covariance is a multiple of that of one trial with the mean shares as its probabilities."""

    least_dimension = 2

    @abstractmethod
    def _shares_and_multiple(self) -> tuple[Array, float]: ...

    def var(self) -> Array:
        """The variance of each column."""
        shares, multiple = self._shares_and_multiple()
        return np.asarray(multiple * shares * (1 - shares))

    def cov(self) -> Array:
        """The covariance matrix, which is singular."""
        shares, multiple = self._shares_and_multiple()
        return np.asarray(multiple * (np.diag(shares) - np.outer(shares, shares)))


class Dirichlet(_OnSimplex):
    """The Dirichlet distribution of positive shares that sum to one.

    Parameters
    ----------
    alpha : array-like or Param, optional
        A positive concentration for each column. Left out, it is free.
    """

    kinds: ClassVar[Mapping[str, Kind]] = {"alpha": CONCENTRATION}
    core = _core.DIRICHLET

    def __init__(self, alpha: Slot = None) -> None:
        super().__init__(alpha)

    def data_error(self, rows: Rows) -> DataError | None:
        tolerance = rows.sample.share_tolerance
        whole = f"each row must sum to 1 within {tolerance:.1g}; divide the rows by their sums"
        return rows.breach([Rule(lambda y: y <= 0, "Dirichlet shares must be > 0")]) or rows.breach_of_totals(
            Rule(lambda totals: np.abs(totals - 1) > tolerance, whole)
        )

    def _shares_and_multiple(self) -> tuple[Array, float]:
        total = self._values["alpha"].sum()
        return self._values["alpha"] / total, 1 / (total + 1)

    def logpdf(self, x: ArrayLike) -> Any:
        """The log of the density of each row: the last axis holds the shares."""
        points = as_numbers(x, "x", any_format=True)
        if points.dtype.char == "e" and points.ndim:  # whose rounding a fit allows for too
            sums = points.sum(axis=-1, keepdims=True, dtype=float)
            is_whole = np.abs(sums - 1) <= 4 * np.sqrt(points.shape[-1]) * np.finfo(np.float16).eps
            points = points / np.where(is_whole, sums, 1)
        return super().logpdf(points)

    def _log_densities(self, rows: Array) -> Array:
        alpha, sums = self._values["alpha"], rows.sum(axis=1)
        total, shares = alpha.sum(), rows / sums[:, None]

        def rest(a: Any) -> Any:  # what the deviances leave of a log-gamma
            return stirling_error(a) - 0.5 * np.log(a) + LOG_SQRT_2PI

        result = rest(total) - (rest(alpha) + deviance(alpha, total * shares) + np.log(shares)).sum(axis=1)
        if (on_face := (rows == 0).any(axis=1)).any():
            powers = xlogy(alpha - 1, shares[on_face]).sum(axis=1)
            result[on_face] = gammaln(total) - gammaln(alpha).sum() + powers
        return np.where((rows >= 0).all(axis=1) & (np.abs(sums - 1) <= _SHARE_TOLERANCE), result, -inf)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
        return rng.dirichlet(self._values["alpha"], size)

    def mean(self) -> Array:
        """The mean of each column."""
        return self._shares_and_multiple()[0]

    def to_scipy(self) -> Any:
        """The same distribution, frozen, from ``scipy.stats``, which takes points as columns."""
        from scipy import stats

        return stats.dirichlet(self._values["alpha"])


class Multinomial(_OnSimplex):
    """Counts of trials that each fall into one of several cells.

    Parameters
    ----------
    p : array-like or Param, optional
        The cells' probabilities, which sum to one. Left out, they are free.
    trials : int, optional
        The total of every row. Without it, each row has its own total in a fit and in `logpmf`, and the
        moments and random rows are those of a single trial.
    """

    kinds: ClassVar[Mapping[str, Kind]] = {"p": PROBABILITIES}
    core = _core.MULTINOMIAL
    discrete = True

    def __init__(self, p: Slot = None, *, trials: int | None = None) -> None:
        if trials is not None and not (isinstance(trials, Real) and trials >= 0 and trials % 1 == 0):
            raise ValueError(f"trials must be None or one whole number >= 0, not {trials!r:.60}")
        super().__init__(p)
        self.trials = None if trials is None else int(trials)

    def __repr__(self) -> str:
        plain = super().__repr__()
        return plain if self.trials is None else f"{plain[:-1]}, trials={self.trials})".replace("(, ", "(")

    def at(self, estimates: Mapping[str, Any], rows: Rows) -> MultivariateModel:
        totals = rows.totals()[rows.used()]
        return Multinomial(**self._filled(estimates, rows), trials=None if np.ptp(totals) else int(totals[0]))

    def check(self, rows: Rows) -> None:
        if self.trials is None:
            return
        rule = Rule(lambda totals: totals != self.trials, f"each row must sum to trials={self.trials}")
        if error := rows.breach_of_totals(rule):
            raise self.data_error(rows) or error

    def data_error(self, rows: Rows) -> DataError | None:
        error = rows.breach([Rule(lambda y: (y < 0) | (y % 1 > 0), "counts must be whole numbers >= 0")])
        if error or isinstance(p := self.slots["p"], Param):
            return error
        impossible = [column for column, share in zip(rows.columns, p, strict=True) if share == 0]
        return rows.breach([Rule(lambda y: y > 0, "its probability is fixed at 0")], impossible)

    @property
    def _count(self) -> int:
        return 1 if self.trials is None else self.trials

    def _shares_and_multiple(self) -> tuple[Array, float]:
        return self._values["p"], self._count

    def _log_densities(self, rows: Array) -> Array:
        totals = rows.sum(axis=1)
        cells = log_factorial_rest(rows) + deviance(rows, totals[:, None] * self._values["p"])
        possible = ((rows >= 0) & (rows % 1 == 0)).all(axis=1) & (
            self.trials is None or totals == self.trials
        )
        return np.where(possible, log_factorial_rest(totals) - cells.sum(axis=1), -inf)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
        return rng.multinomial(self._count, self._values["p"], size)

    def logpmf(self, x: ArrayLike) -> Any:
        """The log of the probability of each row of counts."""
        return self.logpdf(x)

    def pmf(self, x: ArrayLike) -> Any:
        """The probability of each row of counts."""
        return self.pdf(x)

    def mean(self) -> Array:
        """The mean of each column."""
        return self._count * self._values["p"]

    def to_scipy(self) -> Any:
        """The same distribution, frozen, from ``scipy.stats``."""
        from scipy import stats

        return stats.multinomial(self._count, self._values["p"])
