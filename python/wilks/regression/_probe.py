"""Finds terms of a formula that depend on other rows, which new rows cannot reproduce."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._cache import cached_property
from .._errors import DataError
from ._matrix import Matrix

if TYPE_CHECKING:
    from ._formula import Formula

_SPREAD_ROWS, _MOST_ROWS = 5, 15
_ROUNDING = 1e-9


class Probe:
    """A few training rows, each of which must give the same columns when it is on its own."""

    def __init__(
        self, formula: Formula, variables: Mapping[str, pd.Series], matrix: Matrix, learnt: Any
    ) -> None:
        rows = np.linspace(0, matrix.rows - 1, min(matrix.rows, _SPREAD_ROWS)).astype(int).tolist()
        # A term that clips or thresholds may show only at the extremes.
        for name in formula.names_in_expressions:
            if (
                rows
                and name in variables
                and (values := np.asarray(variables[name].array)).dtype.kind in "iuf"
            ):
                rows += [int(values.argmin()), int(values.argmax())]
        rows = list(dict.fromkeys(rows))[:_MOST_ROWS]
        self._formula, self._learnt, self._names = formula, learnt, matrix.names
        self._variables = {name: series.array.take(rows) for name, series in variables.items()}
        self._expected = matrix.take(rows)

    def check(self, purpose: str) -> None:
        if self._culprit:
            raise DataError(
                f"{self._culprit} depends on more than its own row of the data, so that {purpose} would "
                "change its meaning. Use center(x) or scale(x), which remember the training rows, or "
                "compute the column beforehand"
            )

    @cached_property
    def _culprit(self) -> str | None:
        # Each row twice, since a function may take a single row for a number.
        found = (self.difference(self._formula, [row, row]) for row in range(len(self._expected)))
        return next(filter(None, found), None)

    def difference(self, formula: Formula, rows: list[int] | None = None) -> str | None:
        """What a formula makes otherwise of some of these rows, by default all, than the fit did."""
        rows = rows or list(range(len(self._expected)))
        variables = {
            name: pd.Series(values.take(rows), name=name) for name, values in self._variables.items()
        }
        sizes = np.where(np.isfinite(self._expected), np.abs(self._expected), 0).max(axis=0, initial=0)
        units = np.maximum(sizes, 1e-300)
        try:
            found = formula.evaluate(variables, len(rows), self._learnt)[0].take(list(range(len(rows))))
            with np.errstate(over="ignore"):
                agrees = np.isclose(found / units, self._expected[rows] / units, 0, _ROUNDING, True).all(
                    axis=0
                )
        except ValueError:
            return f"a term of the formula {formula.text!r}"
        return None if agrees.all() else f"{self._names[agrees.argmin()]} in the formula"
