"""The multivariate normal and t."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf, nan
from typing import Any, ClassVar

import numpy as np

from .. import _core
from .._cache import cached_property
from .._columns import Array
from .._slots import Slot
from ..special import LOG_SQRT_2PI, log1pmx, stirling_error
from ._model import MultivariateModel
from ._parameters import CENTRE, DEGREES, SCATTER, Kind
from ._rows import Rows


class Elliptical(MultivariateModel):
    """The last two slots are a centre and a scatter matrix. The normal has infinite degrees of freedom."""

    @property
    def _df(self) -> float:
        return float(self._values.get("df", inf))

    @property
    def _centre(self) -> Array:
        return [*self._values.values()][-2]

    @property
    def _scatter(self) -> Array:
        return [*self._values.values()][-1]

    @cached_property
    def _factor(self) -> Array:
        return np.linalg.cholesky(self._scatter)

    def _log_densities(self, rows: Array) -> Array:
        from scipy.linalg import solve_triangular

        z = solve_triangular(self._factor, (rows - self._centre).T, lower=True, check_finite=False)
        squares = np.einsum("ji,ji->i", z, z)
        normal_peak = -self._dimension * LOG_SQRT_2PI - np.log(np.diag(self._factor)).sum()
        if self._df == inf:
            return np.asarray(normal_peak - squares / 2)
        a, b = self._df / 2, self._dimension / 2
        lift = a * log1pmx(b / a) + (b - 0.5) * np.log1p(b / a) + (stirling_error(a + b) - stirling_error(a))
        return np.asarray(normal_peak + lift - (a + b) * np.log1p(squares / self._df))

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Array:
        deviations = rng.standard_normal((*size, self._dimension)) @ self._factor.T
        if self._df < inf:
            deviations /= np.sqrt(rng.chisquare(self._df, (*size, 1)) / self._df)
        return np.asarray(self._centre + deviations)

    def mean(self) -> Array:
        """The mean of each column; NaN if it does not exist."""
        return self._centre * (1 if self._df > 1 else nan)

    def cov(self) -> Array:
        """The covariance matrix; infinite or NaN where it does not exist."""
        if self._df > 2:
            return self._scatter / (1 - 2 / self._df)
        return np.where(np.eye(self._dimension, dtype=bool) & (self._df > 1), inf, nan)


class MultivariateNormal(Elliptical):
    """The multivariate normal distribution. Its fit can take rows with missing values.

    Parameters
    ----------
    mean : array-like or Param, optional
        A vector, or one number for every column. Left out, it is free.
    cov : array-like or Param, optional
        A positive definite matrix, or its diagonal, or one variance for every column. Its estimate has the
        divisor n.
    """

    kinds: ClassVar[Mapping[str, Kind]] = {"mean": CENTRE, "cov": SCATTER}
    core = _core.MULTIVARIATE_NORMAL
    marginalizes = True

    def __init__(self, mean: Slot = None, cov: Slot = None) -> None:
        super().__init__(mean, cov)

    def to_scipy(self) -> Any:
        """The same distribution, frozen, from ``scipy.stats``."""
        from scipy import stats

        # Given the matrix itself, scipy would take columns of very different units for a singularity.
        return stats.multivariate_normal(self._centre, stats.Covariance.from_cholesky(self._factor))


class MultivariateT(Elliptical):
    """The multivariate t distribution. As `df` grows it tends to the normal.

    Parameters
    ----------
    df : float or Param, optional
        The degrees of freedom. Left out, they are free; a Param may bound them.
    loc : array-like or Param, optional
        The centre: a vector, or one number for every column.
    shape : array-like or Param, optional
        A positive definite matrix, or its diagonal. The covariance is ``shape * df / (df - 2)``.
    """

    kinds: ClassVar[Mapping[str, Kind]] = {"df": DEGREES, "loc": CENTRE, "shape": SCATTER}
    core = _core.MULTIVARIATE_T

    def __init__(self, df: Slot = None, loc: Slot = None, shape: Slot = None) -> None:
        super().__init__(df, loc, shape)

    def at(self, estimates: Mapping[str, Any], rows: Rows) -> MultivariateModel:
        df, loc, shape = self._filled(estimates, rows).values()
        return MultivariateNormal(loc, shape) if estimates.get("df") == inf else MultivariateT(df, loc, shape)

    def to_scipy(self) -> Any:
        """The same distribution, frozen, from ``scipy.stats``."""
        from scipy import stats

        return stats.multivariate_t(self._centre, self._scatter, self.params["df"])
