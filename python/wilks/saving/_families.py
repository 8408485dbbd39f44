"""Families: the built-in ones by name, and users' by their traced formulas."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import combinations
from typing import Any

from .. import families
from .._domains import Domain
from .._expr import Value
from .._family import LEADING, ByName, Family, FormulaLaw
from .._law import Law
from ..families._all_or_none import AllOrNone
from ..families._centred_uniform import CentredUniform
from ..families._gumbel_of_minima import GumbelOfMinima
from ..families._half_normal import half_normal
from ..families._johnson_limits import OffsetNormal, shifted_log_normal
from ..families._power_law import PowerLaw
from ..families._shifted_exponential import ShiftedExponential
from ._code import read_code, write_code
from ._plain import Node, as_json
from ._programs import Function, Program, parameters_in, read_function, write_call, write_function

_BY_NAME: Mapping[str, type[Family]] = {
    **{name: getattr(families, name) for name in families.__all__},
    # Those that are only the limits of others.
    "AllOrNone": AllOrNone,
    "CentredUniform": CentredUniform,
    "GumbelOfMinima": GumbelOfMinima,
    "LeftHalfNormal": half_normal(-1),
    "LeftLogNormal": shifted_log_normal(-1),
    "OffsetNormal": OffsetNormal,
    "PowerLaw": PowerLaw,
    "RightHalfNormal": half_normal(1),
    "RightLogNormal": shifted_log_normal(1),
    "ShiftedExponential": ShiftedExponential,
}
_NAME_OF = {family.formula_law: name for name, family in _BY_NAME.items()}

_OF_DISTRIBUTION = ("logpdf", "support", "logcdf", "logsf", "ppf", "isf", "rough_ppf", "mean", "std")
_OF_SEARCH = ("start", "closed_form", "degenerate")
_UNTRACED = ("limits", "variate", "draw", "to_scipy")
_FLAGS = ("closed", "whole", "known")  # of a domain
# A starting rule is traced for every set of fixed parameters, up to so many of them.
_MOST_FIXED = 3


def is_built_in(law: Law) -> bool:
    return law in _NAME_OF


def write_family(law: FormulaLaw, is_pickle: bool) -> dict[str, Any]:
    if is_built_in(law):
        return {"kind": "family", "name": _NAME_OF[law]}
    state = _write_formulas(law, is_pickle)
    if is_pickle:
        state["home"] = law.family.__module__, law.family.__qualname__
        state["code"] = {
            role: write_code(law.formulas[role].function) for role in _UNTRACED if role in law.formulas
        }
    return state


def _write_formulas(law: FormulaLaw, is_pickle: bool) -> dict[str, Any]:
    formulas = {}
    for role, formula in law.formulas.items():
        if role in _OF_DISTRIBUTION:
            formulas[role] = write_call(formula.function, LEADING[role], formula.names)
        elif role in _OF_SEARCH and is_pickle:
            formulas[role] = {"cases": list(_write_cases(formula, role))}
        else:
            continue
        formulas[role]["takes"] = formula.names
    return {
        "kind": "own",
        "name": law.name,
        "parameters": [_write_domain(name, domain) for name, domain in law.domains.items()],
        "support": [float(end) for end in law.ends],
        "discrete": bool(law.discrete),
        "singular": bool(law.singular),
        "kinks": list(law.kinks),
        "formulas": formulas,
    }


def _write_domain(name: str, domain: Domain) -> dict[str, Any]:
    return {"name": name, **{key: getattr(domain, key) for key in ("lower", "upper", *_FLAGS)}}


def _write_cases(formula: ByName, role: str) -> Iterator[dict[str, Any]]:
    if role == "degenerate":
        yield _write_case(formula, formula.names)
        return
    for count in range(_MOST_FIXED + 1):
        for fixed in combinations(formula.names, count):
            yield _write_case(formula, list(fixed))


def _write_case(formula: ByName, fixed: list[str]) -> dict[str, Any]:
    case: dict[str, Any] = {"fixed": fixed}

    def call(y: Value, *values: Value) -> list[Value]:
        result = formula(dict(zip(fixed, values, strict=True)), y)
        if not isinstance(result, Mapping | list | tuple | None):
            return [result]
        points = [result] if isinstance(result, Mapping) else result or []
        case["points"] = [list(point) for point in points]
        return [value for point in points for value in point.values()]

    program = write_function(call, 1 + len(fixed), summarises=True)
    return case | program


def read_built_in(node: Node) -> FormulaLaw:
    return _BY_NAME[node["name"].one_of(_BY_NAME)].formula_law


def read_own(node: Node) -> FormulaLaw:
    if node.is_pickle and (original := _original(node.value)):
        return original
    domains = {one["name"].text(): _read_domain(one) for one in parameters_in(node["parameters"])}
    node["parameters"].items(1, 1000)
    law = FormulaLaw(node["name"].text(), domains)
    lower, upper = node["support"].numbers(2).tolist()
    if not lower < upper:
        node["support"].fail("a lower and a higher end")
    law.ends, law.pure = (lower, upper), True
    law.discrete, law.singular = node["discrete"].flag(), node["singular"].flag()
    law.kinks = tuple(node["kinks"].texts())
    roles = _OF_DISTRIBUTION + _OF_SEARCH * node.is_pickle
    for role in roles:
        if role == "logpdf" or role in node["formulas"]:
            law.define(role, _read_formula(node["formulas"][role], role))
    if node.is_pickle:
        for role, code in node["code"].value.items():
            if function := read_code(code):
                law.define(role, function)
    module, qualname = node["home"].value if node.is_pickle else ("wilks.saving", law.name)
    type(law.name, (Family,), {"formula_law": law, "__module__": module, "__qualname__": qualname})
    return law


def _original(state: dict[str, Any]) -> FormulaLaw | None:
    """The family itself, if this process has it or can import it, and its formulas are still the same."""
    module, qualname = state["home"]
    with suppress(ImportError):
        import_module(module)
    saved = as_json({key: value for key, value in state.items() if key not in ("version", "home", "code")})
    for family in Family.__subclasses__():
        is_named = (family.__module__, family.__qualname__) == (module, qualname)
        if is_named and as_json(_write_formulas(family.formula_law, True)) == saved:
            return family.formula_law
    return None


def _read_domain(node: Node) -> Domain:
    lower, upper = node["lower"].number(), node["upper"].number()
    if not lower < upper:
        node["lower"].fail("below the upper end")
    return Domain(lower, upper, *(node[key].flag() for key in _FLAGS))


def _read_formula(node: Node, role: str) -> Function:
    leading, names = ["_y"] * LEADING[role], dict.fromkeys(node["takes"].texts())
    if role in _OF_SEARCH:
        cases = {tuple(case["fixed"].texts()): case for case in node["cases"]}
        return Function(role, partial(_run_case, cases, list(names), role), leading, names)
    if role == "support":
        return Function(role, Program(node, len(names), 2), leading, names)
    return read_function(node, role, leading, names)


def _run_case(cases: dict[tuple[str, ...], Node], names: list[str], role: str, inputs: list[Value]) -> Any:
    fixed = {name: value for name, value in zip(names, inputs[1:], strict=True) if value is not None}
    if tuple(fixed) not in cases:
        if role == "closed_form":
            return None
        fixed = {}
    case = cases[tuple(fixed)]
    values = iter(Program(case, 1 + len(fixed))([inputs[0], *fixed.values()]))
    if "points" not in case:
        return next(values)
    points = [dict(zip(point.texts(), values, strict=False)) for point in case["points"]]
    return points if role == "start" else next(iter(points), None)
