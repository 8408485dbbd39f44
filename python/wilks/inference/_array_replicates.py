"""Replicates of the data of a multivariate model."""

from __future__ import annotations

import numpy as np

from .._columns import Array
from .._core import replicas
from .._core.resampling import Resampling
from ..multivariate._elliptical import Elliptical
from ..multivariate._model import MultivariateModel
from ..multivariate._simplex import Multinomial
from ..multivariate._source import MultivariateSource
from ._replicates import CannotResampleError, require_local, reweighting

MAX_WRITTEN_OUT = 10**8  # values that weights may stand for, or else four times those of the data


def _frequencies(source: MultivariateSource) -> Array:
    """With 0 for the rows that are left out."""
    require_local(source)
    rows = source.rows
    return np.where(rows.used(), rows.weights.values if rows.weights else 1, 0.0)


def by_rows(source: MultivariateSource, clusters: Array | None = None) -> Resampling:
    drawn = reweighting(_frequencies(source), clusters)
    columns = tuple(column.values for column in source.rows.columns)
    return replicas.redraw_rows(source.problem.core_model(), source.estimate, columns, drawn)


def parametric(source: MultivariateSource, dist: MultivariateModel) -> Resampling:
    """Each row keeps its total of trials, and lacks the values that it lacked."""
    frequencies, rows = _frequencies(source), source.rows
    if (frequencies % 1).any():
        raise CannotResampleError("weights that are not whole numbers count no observations to simulate")
    fitted = source.problem.core_model(), source.estimate
    if isinstance(dist, Multinomial):
        return replicas.simulate_counts(*fitted, dist.params["p"], np.nansum(frequencies * rows.totals()))
    count = int(frequencies.sum())
    if count > max(MAX_WRITTEN_OUT // len(rows.columns), 4 * len(frequencies)):
        raise CannotResampleError(
            f"the weights stand for {count:,} rows, and at most {MAX_WRITTEN_OUT:,} values can be simulated"
        )
    if not isinstance(dist, Elliptical):
        return replicas.simulate_dirichlet(*fitted, dist.params["alpha"], count)
    gaps = []
    if rows.nan_policy == "marginalize":
        gaps = [np.repeat(np.isnan(column.values), frequencies.astype(np.int64)) for column in rows.columns]
    return replicas.simulate_elliptical(
        *fitted, dist._df, dist._centre, dist._factor, count, np.flatnonzero(gaps)
    )
