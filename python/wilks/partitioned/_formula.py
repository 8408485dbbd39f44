"""Gives a formula the same levels and transforms in every partition: those that all rows would give it."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy, deepcopy
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from formulaic import ModelSpec
from formulaic.errors import FormulaicError

from .._columns import Array, as_numbers, is_lazy
from .._errors import DataError
from ..many._formulas import Pinned
from ..regression._formula import Formula
from ..regression._learning import LEARNING_TRANSFORMS
from ..regression._matrix import Matrix, check_hessian
from ._frames import joined
from ._partitions import Partitions, Piece, renumbered
from ._sources import Place
from ._table import Layout, LocalRows, RemoteTable, first_of
from ._transforms import LEARNERS, refuse_transform

Variables: TypeAlias = dict[str, pd.Series]


class Call(NamedTuple):
    """Of a transform that has yet to learn from its first argument."""

    text: str
    name: str
    args: tuple[Any, ...]
    options: dict[str, Any]


class Witnesses(NamedTuple):
    """Rows that show every level of each factor, and the extremes of the numbers in expressions."""

    rows: Array
    variables: Variables


class _Unlearnt(BaseException):
    """Not an Exception, which formulaic would catch."""

    def __init__(self, call: Call, values: Any) -> None:
        self.call, self.values = call, values


class FormulaReader:
    def __init__(self, formula: Formula, places: dict[str, Place], whole: int) -> None:
        self._places, self._whole = places, whole
        self._states: dict[str, Any] = {}
        self.learnt: Any = None
        self.dense = False
        for name, value in formula.context.items():
            if name not in places and (is_lazy(value) or getattr(value, "shape", ())[:1] == (whole,)):
                raise DataError(f"the formula {formula!r} takes {name!r} from outside data; make it a column")
        # A variable of the caller's that has the name of a column is never read, and must not travel.
        self.formula = copy(formula)
        self.formula.context = {name: value for name, value in formula.context.items() if name not in places}

    def _variables(self, piece: Piece) -> Variables:
        return self.formula.read(
            list(self._places), {name: place(piece) for name, place in self._places.items()}
        )

    def marks(self, piece: Piece) -> dict[str, Array]:
        return dict(self.formula.missing_marks(self._variables(piece)))

    def mark(self, label: str, piece: Piece) -> Array:
        variables = {name: one for name, one in self._variables(piece).items() if label == f"column {name!r}"}
        (series,) = variables.values()
        # Numbers are their own marks, also where this partition lacks none.
        if isinstance(series.dtype, np.dtype) and series.dtype.kind == "f":
            return np.asarray(series)
        return dict(self.formula.missing_marks(variables)).get(label, np.broadcast_to(0.0, piece.rows))

    def pinned(self) -> Formula:
        return Pinned(self.formula, self.learnt)

    def matrix_of(self, variables: Variables, rows: int) -> Matrix:
        matrix, _ = self.formula.evaluate(variables, rows, self.learnt, self._whole)
        return (self.dense and matrix.densified()) or matrix

    def __call__(self, piece: Piece, rows: LocalRows) -> Matrix:
        variables, complete = self._variables(piece), rows.complete_rows()
        if complete is not None and complete.any():
            variables = self.formula.with_stand_ins(variables, complete)
        elif complete is not None:
            variables = _taken(self._stand_in, np.zeros(piece.rows, int))
        return self.matrix_of(variables, piece.rows)

    def learn(self, partitions: Partitions, layout: Layout) -> Witnesses | None:
        """A round finds the next transform to learn, or else the levels. None if no row is complete."""
        while isinstance(found := partitions.run(partial(self._survey, layout), self._merge), Call):
            argument = RemoteTable(partitions, Layout([partial(self._argument, layout)], omit=True))
            self._states[found.text] = LEARNERS[found.name](
                argument, found.text, *found.args, **found.options
            )
        if found is None:
            return None
        witnesses: Witnesses = found
        spec = ModelSpec(self.formula.terms, na_action="ignore", transform_state=deepcopy(self._states))
        try:
            _, self.learnt = self.formula.evaluate(witnesses.variables, len(witnesses.rows), spec)
        except DataError as error:
            raise renumbered(error, lambda row: int(witnesses.rows[row])) from None
        for text, state in self.learnt.transform_state.items():
            if state and text not in self._states:
                refuse_transform(text, "it learns from all rows, in a way that is not known here")
        self._stand_in = _taken(witnesses.variables, np.zeros(1, int))
        return witnesses

    def _complete(self, layout: Layout, piece: Piece) -> Witnesses:
        variables, complete = self._variables(piece), LocalRows(layout, piece).complete_rows()
        if complete is None:
            return Witnesses(piece.first_row + np.arange(piece.rows), variables)
        return Witnesses(
            piece.first_row + np.flatnonzero(complete), _taken(variables, np.flatnonzero(complete))
        )

    def _factors(self, among: Witnesses) -> Iterator[Any]:
        """Their values, in one order everywhere. Raises _Unlearnt at the first transform without a state."""
        materializer = self.formula.materializer(among.variables, len(among.rows))
        spies = {name: _spy(name) for name in LEARNERS if name not in among.variables}
        spec = ModelSpec([], na_action="ignore", transform_state=deepcopy(self._states))
        try:
            with np.errstate(all="ignore"):
                yield from materializer.factor_values(self.formula.terms, spies, spec)
        except FormulaicError as error:
            raise DataError(f"the formula {self.formula.text!r} cannot be evaluated: {error}") from error

    def _fewest(self, among: Witnesses) -> Witnesses:
        kept = [np.zeros(1, int)]
        for values in self._factors(among):
            if values.__formulaic_metadata__.kind.value == "categorical":
                kept.append(np.flatnonzero(~pd.Series(values.__wrapped__, copy=False).duplicated()))
                check_hessian(len(kept[-1]))
        for name in self.formula.names_in_expressions:
            if name in among.variables and (numbers := np.asarray(among.variables[name])).dtype.kind in "iuf":
                kept.append(np.array([numbers.argmin(), numbers.argmax(), len(numbers) // 2]))
        rows = np.unique(np.concatenate(kept))
        return Witnesses(among.rows[rows], _taken(among.variables, rows))

    def _survey(self, layout: Layout, piece: Piece) -> Any:
        complete = self._complete(layout, piece)
        try:
            return self._fewest(complete) if len(complete.rows) else None
        except _Unlearnt as unlearnt:
            return unlearnt.call

    def _merge(self, results: list[Any]) -> Any:
        if not isinstance(first := first_of(results), Witnesses):
            return first
        parts = [result for result in results if result is not None]
        variables = {name: joined([part.variables[name] for part in parts]) for name in self._places}
        return self._fewest(Witnesses(np.concatenate([part.rows for part in parts]), variables))

    def _argument(self, layout: Layout, piece: Piece) -> Array:
        complete = self._complete(layout, piece)
        try:
            for _ in self._factors(complete) if len(complete.rows) else ():
                pass
        except _Unlearnt as unlearnt:
            if isinstance(unlearnt.values, dict) or np.ndim(unlearnt.values) != 1:
                refuse_transform(unlearnt.call.text, "its argument has several columns")
            values = as_numbers(unlearnt.values, unlearnt.call.text)
            return np.where(np.isfinite(values), values, np.nan)  # which the sums leave out
        return np.empty(0)


def _spy(name: str) -> Any:
    def transform(values: Any, *args: Any, _state: Any = None, _spec: Any = None, **options: Any) -> Any:
        # formulaic also makes a call without a state, to find the variables of the transform around it.
        if _state or _state is None:
            return LEARNING_TRANSFORMS[name](values, *args, _state=_state, **options)
        text = next(text for text, state in _spec.transform_state.items() if state is _state)
        given = {key: value for key, value in options.items() if not key.startswith("_")}
        raise _Unlearnt(Call(text, name, args, given), values)

    transform.__is_stateful_transform__ = True  # type: ignore[attr-defined]
    transform.get_required_variables = lambda *args, **options: ()  # type: ignore[attr-defined]
    return transform


def _taken(variables: Variables, rows: Array) -> Variables:
    return {name: series.take(rows).reset_index(drop=True) for name, series in variables.items()}
