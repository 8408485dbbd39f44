"""Formulas, with the levels and transforms that they have learnt."""

from __future__ import annotations

import ast
import datetime
from collections.abc import Mapping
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
from ..regression._formula import Formula, _parse
from ..regression._materializer import Materializer
from ..regression._matrix import Matrix
from ._expressions import LEARNING, Expression
from ._plain import Node, as_json

MAX_TERMS = 10_000
MAX_FACTORS = 10  # of one term; formulaic considers every subset of them

_METHODS = {"lookup": "column", "literal": "number", "python": "expression"}


def write_source(formula: Formula) -> dict[str, Any]:
    """For a pickle: the text, which may call anything, and what it took from its scope."""
    modules = {name: one.__name__ for name, one in formula.context.items() if isinstance(one, ModuleType)}
    scope = {name: one for name, one in formula.context.items() if name not in modules}
    return {"text": formula.text, "scope": scope, "modules": modules}


def read_source(state: Mapping[str, Any]) -> Formula:
    modules = {name: import_module(module) for name, module in state["modules"].items()}
    return Formula(state["text"], state["scope"] | modules)


def write_learnt(learnt: ModelSpec) -> dict[str, Any]:
    return {"transforms": learnt.transform_state, "levels": _levels(learnt)}


def read_learnt(state: Mapping[str, Any], formula: Formula) -> ModelSpec:
    return _specification(_parse(formula.text)[0], state["levels"], state["transforms"])


def _levels(learnt: ModelSpec) -> dict[str, list[Any]]:
    return {expr: state["levels"] for expr, (_, state) in learnt.encoder_state.items() if "levels" in state}


def _specification(terms: Any, levels: Mapping[str, list[Any]], transforms: Any) -> ModelSpec:
    encoders = {expr: (Factor.Kind.CATEGORICAL, {"levels": own}) for expr, own in levels.items()}
    return ModelSpec(formula=terms, na_action="ignore", transform_state=transforms, encoder_state=encoders)


def write_terms(formula: Formula, learnt: ModelSpec, columns: list[str]) -> dict[str, Any]:
    """For a dict: terms from the stated set of transforms."""
    factors = list(dict.fromkeys(factor for term in learnt.formula for factor in term.factors))
    constants = {name: _plain(value) for name, value in formula.context.items()}
    levels, used = _levels(learnt), set()
    written = []
    for factor in factors:
        state = {"kind": _METHODS[factor.eval_method.value], "text": factor.expr, "levels": None}
        if factor.expr in levels:
            state["levels"] = list(map(_write_level, levels[factor.expr]))
        if state["kind"] == "expression":
            expression = Expression(factor.expr, columns, constants)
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
    is_listed = isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index)
    return value.tolist() if is_listed else list(value) if isinstance(value, tuple | range) else value


def _write_constant(value: Any) -> Any:
    return list(map(_write_constant, map(_plain, value))) if isinstance(value, list) else _write_level(value)


def _read_constant(node: Node) -> Any:
    return list(map(_read_constant, node)) if isinstance(node.value, list) else _read_level(node)


def _write_level(level: Any) -> Any:
    """A level's type shows in the names of its columns, and JSON does not tell 1.0 from 1."""
    level = _plain(level)
    if isinstance(level, str | int | None):
        return level
    if isinstance(level, float):
        return {"number": level}
    if isinstance(level, pd.Interval):
        return {"interval": [_write_level(level.left), _write_level(level.right)], "closed": level.closed}
    if isinstance(level, datetime.date):
        return {"time" if isinstance(level, datetime.datetime) else "date": level.isoformat()}
    raise ValueError(
        f"the formula has the value {level!r:.60}, but a dict holds only text, numbers, dates and intervals; "
        "turn it into text, or pickle the fit"
    )


def _read_level(node: Node) -> Any:
    if isinstance(node.value, str | int | None):
        return node.value
    if "interval" in node:
        return pd.Interval(*map(_read_level, node["interval"].items(2, 2)), closed=node["closed"].text())
    if "time" in node:
        return pd.Timestamp(node["time"].text(40))
    return datetime.date.fromisoformat(node["date"].text()) if "date" in node else node["number"].number()


def _write_state(call: ast.Call, transforms: Mapping[str, Any]) -> dict[str, Any]:
    state = transforms.get(format_expr(call).replace('"', r'\\\\"'), {})  # formulaic's key
    return {
        key: [one[k] for k in range(len(one))] if isinstance(one, dict) else one for key, one in state.items()
    }


def _read_state(node: Node, call: ast.Call) -> dict[str, Any]:
    """All of it, since a transform would learn what is missing from the new rows."""
    name, raw = (
        ast.unparse(call.func),
        [*call.args[2:], *(word.value for word in call.keywords if word.arg == "raw")],
    )
    if name == "poly" and raw and ast.unparse(raw[0]) in ("True", "1"):
        return {}
    parts = {key: node[key] for key in LEARNING[name]}
    is_kept = {key: isinstance(part.value, bool | None) and key != "alpha" for key, part in parts.items()}
    if "knots" in parts:
        parts["knots"].items(1, 1000)
    return {key: part.value if is_kept[key] else part.array()[()] for key, part in parts.items()}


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
        self.text, self.columns = node["text"].text(), node["columns"].texts()
        self.context, self.names_in_expressions = {}, []
        self._constants = {name: _read_constant(node["constants"][name]) for name in node["constants"].keys()}  # noqa: SIM118
        self._expressions: dict[str, tuple[Expression, list[dict[str, Any]]]] = {}
        self._levels: dict[str, list[Any]] = {}
        factors = list(map(self._read_factor, node["factors"].items(1, MAX_TERMS)))
        terms = [
            Term([factors[place.whole(0, len(factors) - 1)] for place in term.items(1, MAX_FACTORS)])
            for term in node["terms"].items(1, MAX_TERMS)
        ]
        self._terms = SimpleFormula(terms, _ordering="none")

    def _read_factor(self, node: Node) -> Factor:
        kind, text = node["kind"].one_of(_METHODS.values()), node["text"].text()
        if kind == "column":
            node["text"].one_of(self.columns)
        elif kind == "number" and not text.replace(".", "", 1).isdecimal():
            node["text"].fail("a number")
        elif kind == "expression":
            expression = Expression(text, self.columns, self._constants)
            states = node["learnt"].items(len(expression.learning), len(expression.learning))
            self._expressions[text] = expression, list(map(_read_state, states, expression.learning))
        if not node["levels"].is_null:
            self._levels[text] = list(map(_read_level, node["levels"].items(1)))
        return Factor(text, eval_method=next(method for method, own in _METHODS.items() if own == kind))

    def variables_in(self, data: Any) -> list[str]:
        return self.columns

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
        except (
            Exception
        ) as error:  # formulaic and pandas have many kinds for terms and levels that do not fit
            raise DataError(f"the formula {self.text!r} cannot be evaluated: {error}") from error
        return result.__wrapped__, None
