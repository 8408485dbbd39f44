"""Formulas: formulaic parses them, evaluates their transforms and decides which levels get a column."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.transforms import TRANSFORMS

from .._columns import Array, Column, as_numbers, column_names, look_up, nan_where
from .._errors import DataError
from ._learning import LEARNING_TRANSFORMS
from ._materializer import Materializer, categorical
from ._matrix import Matrix, is_coded
from ._probe import Probe

# Numbers in a column of objects, as databases deliver them, are not levels.
_BOXED_NUMBERS = ("decimal", "floating", "mixed-integer-float")

_BACKTICKS = re.compile("`([^`]*)`")


class Formula:
    """A formula, with what it takes from the scope in which it was written."""

    def __init__(self, text: str, scope: Mapping[str, Any]) -> None:
        self.text = text
        _, columns, others = _parse(text)
        # A bare name is always a column, so that a stray variable cannot stand in for one.
        wanted = [name for name in others if name not in columns and name not in TRANSFORMS]
        self.context = {name: scope[name] for name in wanted if name in scope}
        self.names_in_expressions = list(others)

    def __repr__(self) -> str:
        return repr(self.text)

    def variables_in(self, data: Any) -> list[str]:
        """The columns that it reads."""
        _, columns, others = _parse(self.text)
        present = () if data is None else column_names(data)
        known = {*self.context, *TRANSFORMS, *dir(builtins)}
        values = [name for name, is_value in others.items() if is_value and name not in columns]
        return [*columns, *(name for name in values if name in present or name not in known)]

    def read(self, names: list[str], data: Any) -> dict[str, pd.Series]:
        if names and data is None:
            raise DataError(f"the formula {self.text!r} needs a table of its columns, as data=")
        for name in names:
            if name in self.names_in_expressions and re.search(rf"(?<![\w.]){name}\s*\(", self.text):
                raise DataError(f"column {name!r} hides the function {name}() in {self.text!r}; rename it")
        return {name: _as_series(look_up(name, data, f"the formula {self.text!r}"), name) for name in names}

    @staticmethod
    def factors_among(variables: Mapping[str, pd.Series]) -> set[str]:
        return {name for name, series in variables.items() if series.dtype.kind == "O"}

    @staticmethod
    def conformed(variables: Mapping[str, pd.Series], factors: set[str]) -> dict[str, pd.Series]:
        """New variables as levels or as numbers, whichever they were in the training rows."""
        result = dict(variables)
        for name, series in variables.items():
            if name in factors and series.dtype.kind != "O":
                result[name] = series.astype(object)
            elif name not in factors and series.dtype.kind == "O":
                result[name] = _as_series(as_numbers(series, f"column {name!r}"), name)
        return result

    @staticmethod
    def missing_marks(variables: Mapping[str, pd.Series]) -> list[Column]:
        """For each variable that lacks a value, numbers that are NaN where it does."""
        marks = ((name, _missing_marks(series)) for name, series in variables.items())
        return [Column(f"column {name!r}", values) for name, values in marks if values is not None]

    @staticmethod
    def with_stand_ins(variables: Mapping[str, pd.Series], complete: Array) -> dict[str, pd.Series]:
        rows = np.where(complete, np.arange(len(complete)), complete.argmax())
        return {name: series.take(rows).set_axis(series.index) for name, series in variables.items()}

    @property
    def terms(self) -> Any:
        return _parse(self.text)[0]

    def materializer(self, variables: Mapping[str, pd.Series], rows: int, whole: int = 0) -> Materializer:
        """`whole` counts the rows of all partitions, if these are one."""
        context, others = {**self.context, **LEARNING_TRANSFORMS, "C": categorical}, _parse(self.text)[2]
        return Materializer(variables, context, rows=rows, whole=whole or rows, in_expressions=others)

    def evaluate(
        self, variables: Mapping[str, pd.Series], rows: int, learnt: Any = None, whole: int = 0
    ) -> tuple[Matrix, Any]:
        """The matrix, and the levels and transforms that were learnt from these rows or from earlier ones."""
        materializer = self.materializer(variables, rows, whole)
        options = {"na_action": "ignore"} if learnt is None else {}
        try:
            with np.errstate(all="ignore"):
                result = materializer.get_model_matrix(learnt or self.terms, **options)
        except FormulaicError as error:
            hint = "; give Linear an offset= or an exposure= instead" if "name 'offset'" in str(error) else ""
            raise DataError(f"the formula {self.text!r} cannot be evaluated: {error}{hint}") from error
        return result.__wrapped__, result.model_spec

    def probe(self, variables: Mapping[str, pd.Series], matrix: Matrix, learnt: Any) -> Probe:
        return Probe(self, variables, matrix, learnt)


@lru_cache(256)
def _parse(text: str) -> tuple[Any, list[str], dict[str, bool]]:
    """The terms, the bare names, and the names in expressions with whether they are used as values."""
    try:
        terms = formulaic.Formula(text)
    except (FormulaicError, SyntaxError) as error:
        if "`.`" in str(error):
            raise ValueError(
                f"the '.' in {text!r} is not supported: name the columns, or give Linear a table of them"
            ) from None
        reason = str(error).partition("\n")[0]  # the rest repeats the formula in a terminal's colours
        hint = " A name with spaces goes in backticks." if "Missing operator" in reason else ""
        raise ValueError(f"{text!r} is not a formula: {reason}{hint}") from None
    if not isinstance(terms, formulaic.SimpleFormula):
        raise ValueError(
            f"Linear takes only the right-hand side of a formula, in one part, not {text!r}; "
            "the response is the second argument of fit"
        )
    if len(terms) == 0:
        raise ValueError(f"the formula {text!r} has no terms")
    columns: dict[str, None] = {}
    others: dict[str, bool] = {}
    for factor in (factor for term in terms for factor in term.factors):
        if factor.eval_method.value == "lookup":
            columns[factor.expr] = None
        elif factor.eval_method.value == "python":
            quoted = _BACKTICKS.sub(lambda match: f"Q({match[1]!r})", factor.expr)
            called = set()
            for node in ast.walk(ast.parse(quoted, mode="eval")):
                match node:
                    case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
                        columns[name] = None
                        called.add(node.func)
                    case ast.Call():
                        called.add(node.func)
                    case ast.Name(name):
                        others[name] = others.get(name, False) or node not in called
    return terms, list(columns), others


def _as_series(source: Any, name: str) -> pd.Series:
    """A column of any table, with its categories and without its index."""
    if isinstance(source, pd.DataFrame):
        raise DataError(f"data has {source.shape[1]} columns named {name!r}")
    if not isinstance(source, pd.Series | pd.Categorical):
        if np.ndim(source) != 1 if isinstance(source, np.ndarray) else not hasattr(source, "__len__"):
            raise DataError(f"column {name!r} needs one value for each row")
        if is_coded(source):
            source = source.to_pandas()
        elif not isinstance(source, np.ndarray | list | tuple):
            source = np.asarray(source)
    series = source
    if not (isinstance(source, pd.Series) and source.name == name and _counts_rows(source.index)):
        series = pd.Series(source.array if isinstance(source, pd.Series) else source, name=name, copy=False)
    if series.dtype.kind == "O" and pd.api.types.infer_dtype(series) in _BOXED_NUMBERS:
        return pd.Series(as_numbers(series, f"column {name!r}"), name=name, copy=False)
    return series


def _counts_rows(index: pd.Index) -> bool:
    return isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)


def _missing_marks(series: pd.Series) -> Array | None:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        values = series.to_numpy()
        return values if values.dtype.kind == "f" and len(values) and np.isnan(values.min()) else None
    missing = np.asarray(series.array.isna())
    return nan_where(missing) if missing.any() else None
