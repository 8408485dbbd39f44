"""The structure of a univariate model: a tree with families as its leaves."""

from __future__ import annotations

from math import isclose
from typing import Any

import numpy as np

from .._expr import RULES
from .._family import ByName, FormulaLaw
from .._law import Law
from .._model import Model
from .._renamed import Renamed
from ..composed import Mixture, Shifted, Transformed, Truncated, ZeroInflated
from ..composed.base import Modifier
from ..composed.mixture_law import Component, MixtureLaw
from ..composed.shifted import ShiftedLaw
from ..composed.transformation import Argument, Ends
from ..composed.transformed import TransformedLaw, _Transformation
from ..composed.truncated import TruncatedLaw
from ..composed.zero_inflated import ZeroInflatedLaw
from ._families import read_built_in, read_own, write_family
from ._plain import Node
from ._programs import Function, Program, parameters_in, read_function, spend_steps, write_call

# Each composition traces the formulas inside it several times.
MAX_DEPTH = 6
MAX_COMPONENTS = 1000
_STEPS_OF_LAW = 25

_CLASSES: dict[type[Law], type[Model]] = {
    ShiftedLaw: Shifted,
    TruncatedLaw: Truncated,
    ZeroInflatedLaw: ZeroInflated,
    TransformedLaw: Transformed,
    MixtureLaw: Mixture,
}
_KINDS = ("family", "own", "renamed", "Shifted", "Truncated", "ZeroInflated", "Transformed", "Mixture")
_UFUNCS = {name: function for name in RULES if isinstance(function := getattr(np, name, None), np.ufunc)}


def class_of(law: Law) -> type[Model]:
    return law.family if isinstance(law, FormulaLaw) else _CLASSES.get(type(law), Model)


def write_law(law: Law, is_pickle: bool) -> dict[str, Any]:
    if isinstance(law, FormulaLaw):
        return write_family(law, is_pickle)
    if isinstance(law, MixtureLaw):
        components = [_write_component(part, is_pickle) for part in law.components]
        return {"kind": "Mixture", "components": components, "ordered": law.is_list}
    if isinstance(law, Renamed):
        inner = write_law(law.inner, is_pickle)
        return {"kind": "renamed", "of": inner, "names": dict(law.names), "prefix": law.prefix}
    assert isinstance(law, Modifier)
    state = {"kind": law.title, "of": write_law(law.inner, is_pickle)}
    if isinstance(law, TruncatedLaw):
        state["ends"] = list(law.own)
    return state | _write_transformation(law.transformation) if isinstance(law, TransformedLaw) else state


def _write_component(part: Component, is_pickle: bool) -> dict[str, Any]:
    return {
        "name": part.name,
        "of": write_law(part.law.inner, is_pickle),
        "fraction": part.fraction,
        "share": part.stick,
        "like": part.kind,
        "free": part.estimated,
        "by_row": part.by_row,
    }


def _write_transformation(transformation: _Transformation) -> dict[str, Any]:
    g, support, defaults = transformation
    name, names = getattr(g, "__name__", "g"), [own for own, _ in defaults]
    ends: Any
    if isinstance(support, Ends):
        ends = [
            {"name": end.name, "sign": end.sign} if isinstance(end, Argument) else float(end)
            for end in support
        ]
    else:
        takes = ByName(support, 0, names).names
        ends = {"takes": takes, **write_call(support, 0, takes)}
    return {
        "name": name,
        "g": None if _UFUNCS.get(name) is g else write_call(g, 1, names),
        "parameters": [{"name": own, "start": start} for own, start in defaults],
        "support": ends,
    }


def read_law(node: Node) -> Law:
    spend_steps(node, _STEPS_OF_LAW)
    kind = node["kind"].one_of(_KINDS)
    if kind in ("family", "own"):
        return read_built_in(node) if kind == "family" else read_own(node)
    if kind == "renamed":
        inner = read_law(node["of"])
        names = {name: node["names"][name].text() for name in node["names"].keys()}  # noqa: SIM118
        law = Renamed(inner, names, node["prefix"].text())
        if list(law.to_inner(law.domains)) != list(inner.domains):
            node["names"].fail("a different name for each slot")
        return law
    if node.depth == MAX_DEPTH and not node.is_pickle:
        node.fail(f"within at most {MAX_DEPTH} compositions")
    if kind == "Mixture":
        return _read_mixture(node)
    inner = read_law(node["of"].composed())
    if kind == "Truncated":
        return TruncatedLaw(inner, tuple(end.one_of(("lower", "upper")) for end in node["ends"]))
    if kind == "Transformed":
        return TransformedLaw(inner, _read_transformation(node.composed()))
    return ShiftedLaw(inner) if kind == "Shifted" else ZeroInflatedLaw(inner)


def _read_mixture(node: Node) -> MixtureLaw:
    parts = tuple(
        Component(
            name := one["name"].text(),
            Renamed(read_law(one["of"].composed()), {}, f"{name}."),
            one["fraction"].optional_number(),
            None if one["share"].is_null else one["share"].one_of((f"{name}.share", f"{name}.fraction")),
            one["like"].text(),
            tuple(one["free"].texts()),
            tuple(one["by_row"].texts()),
        )
        for one in node["components"].items(2, 2**31 if node.is_pickle else MAX_COMPONENTS)
    )
    law = MixtureLaw(parts, node["ordered"].flag())
    if len({part.name for part in parts if "." not in part.name}) < len(parts):
        node["components"].fail("components of different names")
    if [part for part in parts if part.stick] != law.free[:-1]:
        node["components"].fail("components with a share for each free one but the last")
    adds_up = law.remainder >= 0 if law.free else isclose(law.remainder, 0, abs_tol=1e-9)
    if not adds_up or any((part.fraction or 0) < 0 for part in parts):
        node["components"].fail("components whose fractions add up to 1")
    for group in law.groups:
        slots = group[0].law.inner.domains.keys()
        if any(
            one.law.inner.domains.keys() != slots or {*one.estimated, *one.by_row} - slots for one in group
        ):
            node["components"].fail("components that have the same slots if they are alike")
    return law


def _read_transformation(node: Node) -> _Transformation:
    defaults = {
        one["name"].text(): one["start"].optional_number() for one in parameters_in(node["parameters"])
    }
    g: Any
    if node["g"].is_null:
        g = _UFUNCS[node["name"].one_of([name for name, ufunc in _UFUNCS.items() if ufunc.nin == 1])]
        node["parameters"].items(0, 0)
    else:
        g = read_function(node["g"], node["name"].text(), ["_y"], defaults)
    saved = node["support"]
    if isinstance(saved.value, dict):
        takes = dict.fromkeys(saved["takes"].texts())
        support: Any = Function("support", Program(saved, len(takes), 2), [], takes)
    else:
        support = Ends(*(_read_end(end, defaults) for end in saved.items(2, 2)))
    return _Transformation(g, support, tuple(defaults.items()))


def _read_end(node: Node, names: dict[str, Any]) -> float | Argument:
    if isinstance(node.value, dict):
        return Argument(node["name"].one_of(names), node["sign"].whole(-1, 1))
    return node.number()
