"""Formulas, with the levels and transforms that they have learnt."""

from __future__ import annotations

import ast
import datetime
from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.materializers import FormulaMaterializer
from formulaic.parser.types import Factor, Term
from formulaic.utils.code import format_expr

from .._errors import DataError
from ..regression._formula import Formula
from ..regression._materializer import Materializer
from ..regression._matrix import Matrix
from ..regression._probe import Probe
from ._expressions import Expression
from ._plain import Node, as_json

MAX_FACTORS = 8  # of one term; formulaic compares every two subsets of them
# Of all the formulas in a dict.
MAX_TERMS = 10_000
MAX_SUBSET_PAIRS = 500_000
MAX_CHARACTERS = 500_000
MAX_LEVELS = 200_000
MAX_KNOTS = 5000

_METHODS = {"lookup": "column", "literal": "number", "python": "expression"}
_TIMES: dict[str, Callable[[str], Any]] = {
    "date": datetime.date.fromisoformat,
    "time": pd.Timestamp,
    "clock": datetime.time.fromisoformat,
    "duration": pd.Timedelta,
}


def write_source(formula: Formula) -> dict[str, Any]:
    """For a pickle: the text, which may call anything, and what it took from its scope."""
    modules = {name: one.__name__ for name, one in formula.context.items() if isinstance(one, ModuleType)}
    scope = {name: one for name, one in formula.context.items() if name not in modules}
    return {"text": formula.text, "scope": scope, "modules": modules}


def read_source(state: Mapping[str, Any]) -> Formula:
    modules = {name: import_module(module) for name, module in state["modules"].items()}
    return Formula(state["text"], state["scope"] | modules)


def write_learnt(learnt: ModelSpec) -> dict[str, Any]:
    return {"transforms": dict(learnt.transform_state), "levels": _levels(learnt)}


def read_learnt(state: Mapping[str, Any], formula: Formula) -> ModelSpec:
    return _specification(formula.terms, state["levels"], state["transforms"])


def check_saved(state: dict[str, Any], probe: Probe) -> None:
    """The saved terms have an interpreter of their own, which must make the columns that were fitted."""
    if culprit := probe.difference(SavedFormula(Node(as_json(state), "the formula", is_pickle=False))):
        raise ValueError(
            f"{culprit} would not give the same values once it is loaded. "
            "Compute the column beforehand, or pickle the fit"
        )


def _levels(learnt: ModelSpec) -> dict[str, list[Any]]:
    return {expr: state["levels"] for expr, (_, state) in learnt.encoder_state.items() if "levels" in state}


def _specification(terms: Any, levels: Mapping[str, list[Any]], transforms: Any) -> ModelSpec:
    encoders = {expr: (Factor.Kind.CATEGORICAL, {"levels": own}) for expr, own in levels.items()}
    return ModelSpec(formula=terms, na_action="ignore", transform_state=transforms, encoder_state=encoders)


def write_terms(formula: Formula, learnt: ModelSpec, columns: list[str]) -> dict[str, Any]:
    """For a dict: terms from the stated set of transforms."""
    factors = list(dict.fromkeys(factor for term in learnt.formula for factor in term.factors))
    constants = {name: _plain(value) for name, value in formula.context.items()}
    levels, known, used = _levels(learnt), dict.fromkeys(columns), set()
    written = []
    for factor in factors:
        state = {"kind": _METHODS[factor.eval_method.value], "text": factor.expr, "levels": None}
        if factor.expr in levels:
            state["levels"] = list(map(_write_level, levels[factor.expr]))
        if state["kind"] == "expression":
            expression = Expression(factor.expr, known, constants)
            state["learnt"] = [_write_state(call, learnt.transform_state) for call in expression.learning]
            used |= expression.used
        written.append(state)
    places = {factor: place for place, factor in enumerate(factors)}
    return {
        "text": formula.text,
        "columns": columns,
        "constants": {name: _write_constant(constants[name]) for name in sorted(used)},
        "factors": written,
        "terms": [[places[factor] for factor in term.factors] for term in learnt.formula],
    }


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":  # tolist may give numbers
        times = pd.Index(np.ravel(value)).tolist()
        return times if value.ndim else times[0]
    is_listed = isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index)
    return value.tolist() if is_listed else list(value) if isinstance(value, tuple | range) else value


def _write_constant(value: Any) -> Any:
    return list(map(_write_constant, map(_plain, value))) if isinstance(value, list) else _write_level(value)


def _read_constant(node: Node) -> Any:
    return list(map(_read_constant, _listed(node))) if isinstance(node.value, list) else _read_level(node)


def _listed(node: Node, least: int = 0) -> list[Node]:
    items = node.items(least, MAX_LEVELS)
    node.spend(len(items), MAX_LEVELS, "levels and constants")
    return items


def _write_level(level: Any) -> Any:
    """A level's type shows in the names of its columns, and JSON does not tell 1.0 from 1."""
    level = _plain(level)
    if isinstance(level, bool | None):
        return level
    for kind in (str, int, float):
        # A member of an Enum may print otherwise than its value.
        if isinstance(level, kind) and kind(level) == level and str(kind(level)) == str(level):
            return {"number": float(level)} if kind is float else kind(level)
    if isinstance(level, pd.Period):
        return {"period": level.ordinal, "frequency": level.freqstr}
    if isinstance(level, pd.Timedelta):
        return {"duration": level.isoformat()}
    if isinstance(level, datetime.time):
        return {"clock": level.isoformat()}
    if isinstance(level, pd.Interval):
        return {"interval": [_write_level(level.left), _write_level(level.right)], "closed": level.closed}
    if isinstance(level, datetime.date):
        return {"time" if isinstance(level, datetime.datetime) else "date": level.isoformat()}
    raise ValueError(
        f"the formula has the value {level!r:.60}, but a dict holds only text, numbers, times and intervals; "
        "turn it into text, or pickle the fit"
    )


def _read_level(node: Node) -> Any:
    if isinstance(node.value, str | int | None):
        return node.value
    if "interval" in node:
        return pd.Interval(*map(_read_level, node["interval"].items(2, 2)), closed=node["closed"].text())
    if "period" in node:
        return pd.Period(ordinal=node["period"].whole(-(2**62), 2**62), freq=node["frequency"].text(20))
    kind = next((kind for kind in _TIMES if kind in node), None)
    return _TIMES[kind](node[kind].text(60)) if kind else node["number"].number()


def _write_state(call: ast.Call, transforms: Mapping[str, Any]) -> dict[str, Any]:
    state = transforms.get(format_expr(call).replace('"', r'\\\\"'), {})  # formulaic's key
    return {
        key: [one[k] for k in range(len(one))] if isinstance(one, dict) else one for key, one in state.items()
    }


def _read_state(node: Node, keys: tuple[str, ...]) -> dict[str, Any]:
    """All of it, since a transform would learn what is missing from the new rows."""
    parts = {key: node[key] for key in keys}
    is_kept = {key: isinstance(part.value, bool | None) and key != "alpha" for key, part in parts.items()}
    if "knots" in parts:
        node.spend(len(parts["knots"].items(1, 1000)), MAX_KNOTS, "knots")
    return {key: part.value if is_kept[key] else part.array()[()] for key, part in parts.items()}


def _read_term(node: Node, factors: list[Factor]) -> Term:
    places = node.items(1, MAX_FACTORS)
    node.spend(1, MAX_TERMS, "terms")
    node.spend(4 ** len(places), MAX_SUBSET_PAIRS, "pairs of subsets of a term's factors")
    return Term([factors[place.whole(0, len(factors) - 1)] for place in places])


class _Interpreter(FormulaMaterializer):  # type: ignore[misc]
    """Takes the place of formulaic's eval."""

    INTERFACE_EXPLICIT_OVERRIDES = False

    def _evaluate(self, expr: str, metadata: Any, spec: Any) -> Any:
        expression, learnt = self.params["expressions"][expr]
        return expression.evaluate(self.layered_context, learnt), set()


class _SavedMaterializer(Materializer, _Interpreter):
    pass


class SavedFormula(Formula):
    """Its text is only shown, never parsed."""

    def __init__(self, node: Node) -> None:
        self.state = {
            key: as_json(node[key].value) for key in ("text", "columns", "constants", "factors", "terms")
        }
        self.text, self._columns = node["text"].text(), dict.fromkeys(node["columns"].texts())
        self.context, self.names_in_expressions = {}, []
        self._constants = {name: _read_constant(node["constants"][name]) for name in node["constants"].keys()}  # noqa: SIM118
        self._expressions: dict[str, tuple[Expression, list[dict[str, Any]]]] = {}
        self._levels: dict[str, list[Any]] = {}
        factors = list(map(self._read_factor, node["factors"].items(1, MAX_TERMS)))
        terms = [_read_term(term, factors) for term in node["terms"].items(1, MAX_TERMS)]
        self._terms = SimpleFormula(terms, _ordering="none")

    def _read_factor(self, node: Node) -> Factor:
        kind, text = node["kind"].one_of(_METHODS.values()), node["text"].text()
        node.spend(1, MAX_TERMS, "factors")
        node.spend(len(text), MAX_CHARACTERS, "characters in factors")
        if kind == "column":
            node["text"].one_of(self._columns)
        elif kind == "number" and not text.replace(".", "", 1).isdecimal():
            node["text"].fail("a number")
        elif kind == "expression":
            expression = Expression(text, self._columns, self._constants)
            states = node["learnt"].items(len(expression.learning), len(expression.learning))
            self._expressions[text] = expression, list(map(_read_state, states, expression.learning.values()))
        if not node["levels"].is_null:
            self._levels[text] = list(map(_read_level, _listed(node["levels"], 1)))
        return Factor(text, eval_method=next(method for method, own in _METHODS.items() if own == kind))

    def variables_in(self, data: Any) -> list[str]:
        return list(self._columns)

    def evaluate(
        self, variables: Mapping[str, pd.Series], rows: int, learnt: Any = None, whole: int = 0
    ) -> tuple[Matrix, Any]:
        options = {
            "rows": rows,
            "whole": whole or rows,
            "in_expressions": (),
            "expressions": self._expressions,
        }
        specification = _specification(self._terms, self._levels, {})
        try:
            with np.errstate(all="ignore"):
                result = _SavedMaterializer(variables, {}, **options).get_model_matrix(specification)
        except DataError:
            raise
        except Exception as error:  # formulaic and pandas have many kinds
            raise DataError(f"the formula {self.text!r} cannot be evaluated: {error}") from error
        return result.__wrapped__, None
