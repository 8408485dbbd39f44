"""Formulas that have learnt before they see the rows of some groups."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.parser.types import Term

from ..regression._formula import Formula
from ..regression._learning import LEARNING_TRANSFORMS
from ..regression._matrix import Matrix


class Pinned(Formula):
    """Unless told otherwise, it learns nothing that it already knows from the rows that it is given."""

    def __init__(self, formula: Formula, learnt: Any) -> None:
        super().__init__(formula.text, formula.context)
        self._learnt = learnt

    def evaluate(
        self, variables: Mapping[str, pd.Series], rows: int, learnt: Any = None, whole: int = 0
    ) -> tuple[Matrix, Any]:
        return super().evaluate(variables, rows, self._learnt if learnt is None else learnt, whole)


def mentions(text: str, names: Iterable[str]) -> bool:
    return any(re.search(rf"(?<![\w.]){re.escape(name)}(?!\w)", text) for name in names)


def learning_factors(formula: Formula) -> list[Any]:
    """Those with a transform that remembers its data."""
    factors = dict.fromkeys(factor for term in formula.terms for factor in term.factors)
    calls = re.compile(rf"(?<![\w.])({'|'.join(LEARNING_TRANSFORMS)})\(")
    return [factor for factor in factors if calls.search(factor.expr)]


def pinned_to_axis(formula: Formula, shared: Mapping[str, Any], varying: list[str], rows: int) -> Formula:
    """Its transforms of what all groups share learn from one group's rows, and not from a copy for each."""
    terms = [Term([one]) for one in learning_factors(formula) if not mentions(one.expr, varying)]
    if not terms or isinstance(formula, Pinned):
        return formula
    variables = formula.read(list(shared), shared)
    _, learnt = formula.evaluate(variables, rows, ModelSpec(SimpleFormula(terms), na_action="ignore"))
    states = learnt.transform_state
    return Pinned(formula, ModelSpec(formula.terms, na_action="ignore", transform_state=states))
