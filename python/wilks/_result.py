"""The result of a fit."""

from __future__ import annotations

from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from . import _core, _summary, plots, saving
from ._columns import Array
from ._pickled import Pickled
from ._shapes import named
from ._source import Source
from .inference import (
    bias_correction,
    confint,
    covariance,
    derive,
    goodness,
    hypotheses,
    profiles,
    resampling,
)


class Iterate(NamedTuple):
    """A point on the search's path."""

    params: dict[str, Any]
    loglik: float


class Fit(Pickled):
    """A maximum of a likelihood, with its standard errors. `wilks.fit` makes it."""

    cov_kind = "observed"  # what `se` comes from
    clusters: Array | None = None  # a key for each row, if that is the clustered covariance

    def __init__(self, source: Source, estimate: _core.Estimate) -> None:
        self.source = source
        self.estimate = estimate

    @property
    def params(self) -> dict[str, Any]:
        """The estimates of the free parameters, by name."""
        return named(self.source.shapes, self.estimate.estimates)

    @property
    def se(self) -> dict[str, Any]:
        """Their standard errors, of the kind `cov_kind`; NaN on an edge or at a kink."""
        return named(self.source.shapes, self.estimate.errors)

    cov = covariance.cov
    with_cov = covariance.with_cov
    confint = confint.confint
    derive = derive.derive
    profile = profiles.profile
    region = profiles.region
    test = hypotheses.test
    bias = bias_correction.bias
    bias_corrected = bias_correction.bias_corrected
    bootstrap = resampling.bootstrap
    goodness_of_fit = goodness.goodness_of_fit

    @property
    def status(self) -> str:
        """The verdict: ``"converged"`` or ``"boundary"``, unless the fit came from an `EstimationError`."""
        return self.estimate.status

    @property
    def iterations(self) -> int:
        """The steps of the search that found the estimate, on all rows."""
        return self.estimate.iterations

    @property
    def rounds(self) -> int:
        """How often the fit of a Dask collection went to the workers; 0 for data in memory."""
        return self.source.rounds

    @property
    def history(self) -> list[Iterate]:
        """That search's path, from its start."""
        rows = np.reshape(self.estimate.history, (-1, 1 + len(self.estimate.estimates)))
        return [Iterate(named(self.source.shapes, row[1:]), float(row[0])) for row in rows]

    @property
    def loglik(self) -> float:
        """The log-likelihood at the estimate, with all its constants."""
        return self.estimate.loglik

    @property
    def nobs(self) -> float:
        """The number of observations: the sum of the weights, if there are any."""
        count = self.estimate.observations
        return int(count) if count.is_integer() else count

    @property
    def multipliers(self) -> Array:
        """A Lagrange multiplier for each constraint, such that score = Jacobian' @ multipliers."""
        return self.estimate.multipliers.copy()

    @property
    def parameter_count(self) -> int:
        """The free parameters less the bounds and constraints that bind."""
        return self.source.parameter_count - self.estimate.active_constraints

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.parameter_count - 2 * self.loglik

    @property
    def aicc(self) -> float:
        """`aic` corrected for small samples."""
        k = self.parameter_count
        return inf if self.nobs <= k + 1 else self.aic + 2 * k * (k + 1) / (self.nobs - k - 1)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self.parameter_count * log(self.nobs) - 2 * self.loglik

    @property
    def dist(self) -> Any:
        """The fitted distribution. At a limit of the family, it is the limiting one.

        With predictors, its parameters are arrays over the rows that were not omitted.
        """
        return self.source.distribution

    def predict(self, data: Any = None, **given: Any) -> Any:
        """The distribution for each row of new data, with the levels and transforms of the training rows.

        Parameters
        ----------
        data : table, mapping or matrix, optional
            The columns that the model names. For a design that was a matrix: a matrix, or a mapping from
            the slot to it. By default, the training rows.
        **given
            New values for `offset`, `exposure` or a slot such as `trials`. They are needed for what was
            given as an array. `offset` and `exposure` may be mappings from slots to values.

        Returns
        -------
        Model
            Its parameters are arrays, so that its methods give a value for each row.
        """
        return self.dist if data is None and not given else self.source.predict(data, given)

    def residuals(self, *, rng: Any = None) -> Array:
        """Quantile residuals of the rows that were not omitted: standard normal if the model is right.

        For a discrete or censored response, the quantile is drawn at random from the range that it may have.

        Parameters
        ----------
        rng : int or numpy.random.Generator, optional
            For those draws.

        Returns
        -------
        numpy.ndarray
        """
        return self.source.residuals(rng)

    summary = __repr__ = _summary.summary
    _repr_html_ = _summary.html
    to_frame = _summary.to_frame
    plot = plots.plot_fit
    to_dict = saving.to_dict
