"""The expressions that a saved formula may hold. They are interpreted here, and never reach Python's eval."""

from __future__ import annotations

import ast
import datetime
import operator
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import numpy as np
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names

from ..regression._materializer import categorical

MAX_LENGTH = 10_000
MAX_DEPTH = 100
MAX_DEGREE = 100
_MOST_EXACT, _MOST_EXACT_POWER = 2**128, 1000  # of the two sides of an operator

# With the keys of what each learns from the training rows.
_SCALE, _CUBIC = ("center", "ddof", "scale"), ("constraints", "cyclic", "knots", "lower_bound", "upper_bound")
_LEARNING = {
    **dict.fromkeys(("center", "scale", "standardize"), _SCALE),
    **dict.fromkeys(("cr", "cs", "cc"), _CUBIC),
    "bs": ("knots", "lower_bound", "upper_bound"),
    "poly": ("alpha", "norms2"),
}
_NUMPY = """abs absolute sign sqrt cbrt square power exp exp2 expm1 log log2 log10 log1p sin cos tan
    arcsin arccos arctan arctan2 hypot sinh cosh tanh arcsinh arccosh arctanh deg2rad floor ceil
    minimum maximum""".split()  # noqa: SIM905
_CONTRASTS = {"Treatment": "treatment", "Sum": "sum", "Helmert": "helmert", "Diff": "diff", "Poly": "poly"}
_OF_CONTRASTS = {
    **{name: TRANSFORMS[name] for name in _CONTRASTS},
    **{f"contr.{name}": getattr(TRANSFORMS["contr"], name) for name in (*_CONTRASTS.values(), "SAS")},
}
# The functions of columns, with how many they take.
_ELEMENTWISE: dict[str, tuple[Any, int]] = {
    **{f"np.{name}": (getattr(np, name), getattr(np, name).nin) for name in _NUMPY},
    **{name: (TRANSFORMS[name], 1) for name in ("I", "log", "log2", "log10", "exp", "exp2")},
    "abs": (np.abs, 1),
    "np.clip": (np.clip, 3),
    "np.where": (np.where, 3),
}
_OF_ONE_COLUMN = {**{name: TRANSFORMS[name] for name in _LEARNING}, "C": categorical}
_CONSTANTS = {"np.pi": np.pi, "np.e": np.e, "np.inf": np.inf, **_OF_CONTRASTS}
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Expression:
    """One factor of a formula, checked. `constants` are what the formula took from the scope around it."""

    def __init__(self, text: str, columns: dict[str, None], constants: Mapping[str, Any]) -> None:
        self.text, self._columns, self._constants = text, columns, constants
        self._aliases: dict[str, str] = {}
        self.learning: dict[ast.Call, tuple[str, ...]] = {}  # with the keys of what each call has learnt
        self.used: set[str] = set()  # of the constants
        try:
            if len(text) > MAX_LENGTH:
                raise SyntaxError(f"it has more than {MAX_LENGTH:,} characters")
            plain = sanitize_variable_names(text, ChainMap({}, columns), self._aliases)
            self._tree = ast.parse(plain, mode="eval").body
        except (SyntaxError, RecursionError, MemoryError, IndexError) as error:
            raise ValueError(f"the term {text!r:.100} cannot be read: {error}") from None
        level: list[ast.AST] = [self._tree]
        for _ in range(MAX_DEPTH):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise ValueError(f"the term {text!r:.100} is nested more than {MAX_DEPTH} deep")
        self._check(self._tree)

    def _refuse(self, node: ast.AST) -> ValueError:
        return ValueError(
            f"the term {self.text!r:.100} has {ast.unparse(node):.60}, which is none of the transforms that "
            f"a dict can hold: arithmetic, comparisons, Q, {', '.join([*_OF_ONE_COLUMN, *_ELEMENTWISE])}. "
            "Compute the column beforehand, or pickle the fit"
        )

    def _column(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name(name) if self._aliases.get(name, name) in self._columns:
                return self._aliases.get(name, name)
            case ast.Call(ast.Name("Q"), [ast.Constant(str(name))], []) if name in self._columns:
                return name
        return None

    def _function(self, call: ast.Call) -> str:
        name = ast.unparse(call.func)
        if name.partition(".")[0] in (*self._columns, *self._constants) or any(
            word.arg is None or word.arg.startswith("_") for word in call.keywords
        ):
            raise self._refuse(call)
        return name

    def _check(self, node: ast.AST) -> None:
        """Of a place where a column may stand."""
        parts: list[ast.expr] = []
        match node:
            case _ if self._column(node) is not None:
                pass
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                parts = [left, right]
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                parts = [operand]
            case ast.Call(_, args, []) if _ELEMENTWISE.get(self._function(node), (0, -1))[1] == len(args):
                parts = args
            case ast.Call(_, [first, *_]) if (name := self._function(node)) in _OF_ONE_COLUMN:
                if node is not self._tree and _LEARNING.get(name) != _SCALE:  # the columns would multiply
                    raise ValueError(f"the term {self.text!r:.100} has {name}() inside another expression")
                parts = [first]
                args, keywords = self._options(node, 1)
                sizes = [] if name not in ("poly", "bs") else [*args[:1], *args[2:3], keywords.get("degree")]
                if any(isinstance(size, int | float) and size > MAX_DEGREE for size in sizes):
                    raise ValueError(f"the term {self.text!r:.100} has a degree above {MAX_DEGREE}")
                if name in _LEARNING:
                    is_raw = name == "poly" and any([*args[1:2], keywords.get("raw")])
                    self.learning[node] = () if is_raw else _LEARNING[name]
            case _ if not isinstance(self._option(node), int | float | str | datetime.date | None):
                raise self._refuse(node)  # a list here would be a value for each training row
        for part in parts:
            self._check(part)

    def _options(self, call: ast.Call, first: int) -> tuple[list[Any], dict[str, Any]]:
        named = {str(word.arg): self._option(word.value) for word in call.keywords}
        return list(map(self._option, call.args[first:])), named

    def _option(self, node: ast.AST) -> Any:
        """The value of what depends on no column."""
        match node:
            case ast.Constant(int() | float() | str() | None as value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return -number
            case ast.List(items) | ast.Tuple(items):
                return list(map(self._option, items))
            case ast.Name(name) if name in self._constants and name not in self._columns:
                self.used.add(name)
                return self._constants[name]
            case ast.Name() | ast.Attribute() if ast.unparse(node) in _CONSTANTS:
                return _CONSTANTS[ast.unparse(node)]
            case ast.Call() if (name := self._function(node)) in _OF_CONTRASTS:
                args, keywords = self._options(node, 0)
                return _OF_CONTRASTS[name](*args, **keywords)
        raise self._refuse(node)

    def evaluate(self, columns: Mapping[str, Any], learnt: list[dict[str, Any]]) -> Any:
        """`learnt` has a state for each call in `learning`."""
        states = dict(zip(self.learning, learnt, strict=True))

        def value(node: ast.AST) -> Any:
            match node:
                case _ if (column := self._column(node)) is not None:
                    return columns[column]
                case ast.Compare(left, [relation], [right]):
                    return _OPERATORS[type(relation)](value(left), value(right))
                case ast.BinOp(left, op, right):
                    return _arithmetic(op, value(left), value(right))
                case ast.UnaryOp(sign, operand):
                    return _OPERATORS[type(sign)](value(operand))
                case ast.Call(function, args) if (name := ast.unparse(function)) in _ELEMENTWISE:
                    return _ELEMENTWISE[name][0](*map(value, args))
                case ast.Call(function, [first, *_]):
                    options, keywords = self._options(node, 1)
                    state = {"_state": dict(states[node])} if node in states else {}
                    return _OF_ONE_COLUMN[ast.unparse(function)](value(first), *options, **keywords, **state)
            return self._option(node)

        return value(self._tree)


def _arithmetic(op: ast.operator, left: Any, right: Any) -> Any:
    """Whole numbers and text can grow without bound: large ones become doubles, and text is only joined."""
    most = _MOST_EXACT_POWER if isinstance(op, ast.Pow) else _MOST_EXACT
    if isinstance(left, int) and isinstance(right, int) and max(abs(left), abs(right)) > most:
        left = float(left)
    if not isinstance(op, ast.Add) and any(
        np.asarray(side).dtype.kind not in "biuf" for side in (left, right)
    ):
        raise TypeError("arithmetic needs numbers")
    return _OPERATORS[type(op)](left, right)
