"""The table that `compare` returns."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from functools import cached_property
from math import exp
from typing import Any

from ._distances import Distances, distances
from ._result import Fit
from ._row_source import RowSource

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


class Comparison(Mapping[str, Fit]):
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
        return {name: distances(_source(fit).problem, fit.dist) for name, fit in self.items()}

    def rows(self, statistics: bool = True) -> dict[str, dict[str, Any]]:
        """The table as plain data: for each name, its columns."""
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
        """The table as a pandas DataFrame, indexed by name."""
        import pandas as pd  # type: ignore[import-untyped, unused-ignore]

        return pd.DataFrame.from_dict(self.rows(statistics), orient="index").rename_axis("model")

    def __repr__(self) -> str:
        rows = self.rows(len(_source(self.best).problem.arrays[0]) <= _MOST_ROWS_PRINTED)
        columns = [_aligned(["", *rows], "<")]
        for key, (heading, style) in _COLUMNS.items():
            values = [row[key] for row in rows.values() if key in row]
            if any(value == value for value in values):
                cells = [heading, *(format(value, style) for value in values)]
                columns.append(_aligned(cells, "<" if style == "s" else ">"))
        kind = "Discrete" if self.discrete else "Continuous"
        lines = [f"{kind} models of {self.best.nobs:,} observations, ranked by AIC. {self._remark}".rstrip()]
        lines += ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
        if self.failures:
            lines += ["", "No estimate:"]
        for name, reason in self.failures.items():
            lines += textwrap.wrap(f"{name}: {reason}", 100, initial_indent="  ", subsequent_indent="    ")
        return "\n".join(lines)


def _source(fit: Fit) -> RowSource:
    assert isinstance(fit.source, RowSource)
    return fit.source


def _aligned(cells: list[str], side: str) -> list[str]:
    width = max(map(len, cells))
    return [f"{cell:{side}{width}}" for cell in cells]
