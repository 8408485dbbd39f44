"""The table that `compare` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import exp
from typing import Any

from . import plots
from ._cache import cached_property
from ._distances import Distances, distances
from ._pickled import Pickled
from ._result import Fit
from ._row_source import RowSource
from ._tables import Table
from .inference._subject import subject_of

# Up to this many rows, the printed table has the fit statistics too.
_MOST_ROWS_PRINTED = 20_000

_COLUMNS = {  # the heading and the format
    "parameters": ("k", "d"),
    "loglik": ("loglik", ".2f"),
    "aic": ("AIC", ".2f"),
    "delta": ("delta", ".2f"),
    "weight": ("weight", ".3f"),
    "bic": ("BIC", ".2f"),
    "ks": ("KS", ".4f"),
    "ad": ("AD", ".3f"),
    "cvm": ("CvM", ".3f"),
    "status": ("status", "s"),
}


class Comparison(Mapping[str, Fit], Pickled):
    """Fits to the same data by name, from the lowest AIC to the highest. `wilks.compare` makes it.

    Attributes
    ----------
    discrete : bool
        Whether the likelihoods are of probabilities, and not of densities.
    failures : dict
        The reason, for each model that has no estimate.
    """

    def __init__(
        self, fits: Mapping[str, Fit], failures: dict[str, str], discrete: bool, remark: str
    ) -> None:
        self._fits = dict(sorted(fits.items(), key=lambda item: item[1].aic))
        self.failures = failures
        self.discrete = discrete
        self._remark = remark

    def __getitem__(self, name: str) -> Fit:
        if name in self.failures:
            raise KeyError(f"{name} has no estimate: {self.failures[name]}")
        if name not in self._fits:
            raise KeyError(f"{name!r} is none of {list(self)}")
        return self._fits[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

    @property
    def best(self) -> Fit:
        """The fit with the lowest AIC."""
        return next(iter(self.values()))

    @property
    def weights(self) -> dict[str, float]:
        """The Akaike weights: ``exp(-delta / 2)``, scaled to add up to 1."""
        odds = {name: exp((self.best.aic - fit.aic) / 2) for name, fit in self.items()}
        return {name: value / sum(odds.values()) for name, value in odds.items()}

    @cached_property
    def statistics(self) -> dict[str, Distances]:
        """For each fit, ``ks``, ``ad`` and ``cvm``. They sort the data, so they are computed on demand."""
        subject_of(self.best, "a fit statistic")
        return {name: distances(_source(fit)) for name, fit in self.items()}

    def rows(self, statistics: bool = True) -> dict[str, dict[str, Any]]:
        """The table as plain data: for each name, its columns.

        Parameters
        ----------
        statistics : bool
            Whether to include ``ks``, ``ad`` and ``cvm``, which sort the data.
        """
        weights = self.weights
        return {
            name: {
                "parameters": fit.parameter_count,
                "loglik": fit.loglik,
                "aic": fit.aic,
                "delta": fit.aic - self.best.aic,
                "weight": weights[name],
                "bic": fit.bic,
                **(self.statistics[name]._asdict() if statistics else {}),
                "status": fit.status,
            }
            for name, fit in self.items()
        }

    def to_frame(self, statistics: bool = True) -> Any:
        """The table as a pandas DataFrame, indexed by name. `statistics` is as for `rows`."""
        import pandas as pd  # type: ignore[import-untyped, unused-ignore]

        return pd.DataFrame.from_dict(self.rows(statistics), orient="index").rename_axis("model")

    plot = plots.plot_comparison

    def _table(self) -> Table:
        try:
            rows = self.rows(len(_source(self.best).problem.arrays[0]) <= _MOST_ROWS_PRINTED)
        except (TypeError, ValueError):  # the statistics need the rows as they were, in memory
            rows = self.rows(False)
        keys = [key for key in _COLUMNS if any(key in row and row[key] == row[key] for row in rows.values())]
        kind = "Discrete" if self.discrete else "Continuous"
        return Table(
            f"{kind} models of {self.best.nobs:,} observations, ranked by AIC. {self._remark}".rstrip(),
            ["", *(_COLUMNS[key][0] for key in keys)],
            [[name, *(format(row[key], _COLUMNS[key][1]) for key in keys)] for name, row in rows.items()],
            ["No estimate:"] * bool(self.failures)
            + [f"{name}: {why}" for name, why in self.failures.items()],
            words=(0, len(keys)),
        )

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()


def _source(fit: Fit) -> RowSource:
    assert isinstance(fit.source, RowSource)
    return fit.source
