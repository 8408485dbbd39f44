"""Models and what fills their slots. Values for each row go into a pickle, and never into a dict."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._columns import Indexed
from .._curves import Curve
from .._model import Model
from .._slots import FREE, Param, Slot, checked_slot
from ..multivariate import Dirichlet, Multinomial, MultivariateNormal, MultivariateT
from ..multivariate._model import MultivariateModel
from ..regression import Linear
from ..regression._covariates import Covariates
from ..regression._links import LINKS
from ._laws import class_of, read_law, write_law
from ._linear import SavedCovariates, read_formula, write_design
from ._plain import Node
from ._programs import parameters_in, read_function, write_call

_MULTIVARIATE = {own.__name__: own for own in (Dirichlet, Multinomial, MultivariateNormal, MultivariateT)}
_SLOTS = ("free", "fixed", "column", "rows", "linear", "curve")


class ModelWriter:
    def __init__(
        self, is_pickle: bool, with_rows: bool, covariates: Mapping[str, Covariates] | None = None
    ) -> None:
        self._is_pickle, self._with_rows, self._covariates = is_pickle, with_rows, covariates or {}

    def model(self, model: Model | MultivariateModel) -> dict[str, Any]:
        if isinstance(model, Model):
            slots = {name: self.slot(slot, name) for name, slot in model.slots.items()}
            state = {"law": write_law(model.law, self._is_pickle), "slots": slots}
            is_subclass = self._is_pickle and not type(model).__module__.startswith("wilks.")
            return (
                state | {"class": type(model)}
                if is_subclass and type(model) is not class_of(model.law)
                else state
            )
        family = next(name for name, own in _MULTIVARIATE.items() if isinstance(model, own))
        slots = {
            name: self.slot(slot) if isinstance(slot, Param) else {"kind": "fixed", "value": slot}
            for name, slot in model.slots.items()
        }
        return {"multivariate": family, "slots": slots, "trials": getattr(model, "trials", None)}

    def slot(self, slot: Slot, name: str = "") -> Any:
        if slot is None:
            return None
        if isinstance(slot, Param):
            return self._param(slot)
        if isinstance(slot, str):
            return {"kind": "column", "name": slot}
        if isinstance(slot, Linear):
            return self._linear(slot, self._covariates.get(name))
        if isinstance(slot, Curve):
            parameters = [{"name": own, "default": self.slot(one)} for own, one in slot.defaults.items()]
            program = write_call(slot.function, len(slot.columns), list(slot.defaults))
            return {"kind": "curve", "columns": slot.columns, "parameters": parameters, **program}
        if np.ndim(slot) == 0:
            return {"kind": "fixed", "value": float(slot)}
        if isinstance(slot, Indexed) and self._with_rows:
            labels = {"index": slot.index, "dimensions": slot.dimensions}
            return {"kind": "rows", "values": np.asarray(slot), **labels}
        return {"kind": "rows", "values": slot} if self._with_rows else {"kind": "rows"}

    def _param(self, param: Param) -> dict[str, Any]:
        if param.start is None and param == FREE:
            return {"kind": "free"}
        return {
            "kind": "free",
            "start": None if param.start is None else np.asarray(param.start, float),
            "bounds": [None if end is None else float(end) for end in param.bounds],
            "prior": param.prior and self.model(param.prior),
            "choices": param.choices,
        }

    def _linear(self, linear: Linear, covariates: Covariates | None) -> dict[str, Any]:
        state = {
            "kind": "linear",
            "link": linear.link,
            "offset": self.slot(linear.offset),
            "exposure": self.slot(linear.exposure),
            "prior": linear.prior and self.model(linear.prior),
            **write_design(linear, covariates, self._is_pickle),
        }
        return state | {"matrix": linear.matrix} if self._with_rows else state


def read_model(node: Node, covariates: dict[str, SavedCovariates] | None = None) -> Any:
    """That of a fit fills `covariates`."""
    if "multivariate" in node:
        return _read_multivariate(node)
    law = read_law(node["law"])
    if set(node["slots"].keys()) != set(law.domains):
        node["slots"].fail(f"a mapping of the slots {list(law.domains)!r:.200}")
    slots = {}
    for name, domain in law.domains.items():
        slots[name] = slot = read_slot(node["slots"][name], name)
        if not node.is_pickle:
            checked_slot(name, domain, slot)
        if isinstance(slot, Linear) and covariates is not None:
            covariates[name] = SavedCovariates(name, slot, node["slots"][name])
    kind = node["class"].value if node.is_pickle and "class" in node else class_of(law)
    return kind._unchecked(law, slots)


def _read_multivariate(node: Node) -> MultivariateModel:
    family: Any = _MULTIVARIATE[node["multivariate"].one_of(_MULTIVARIATE)]
    slots: dict[str, Any] = {}
    for name in family.kinds:
        saved = node["slots"][name]
        slots[name] = (
            _read_param(saved) if saved["kind"].one_of(_SLOTS[:2]) == "free" else saved["value"].array()
        )
        if not node.is_pickle and np.ndim(slots[name]) != (rank := family.kinds[name].rank):
            saved.fail(f"a fixed value of {rank} dimensions")
    trials = {} if node["trials"].is_null else {"trials": node["trials"].whole(0, 2**63)}
    model: MultivariateModel = family(**slots, **trials)
    # The constructor may have normalised them once more.
    model.slots |= {
        name: slot
        for name, slot in slots.items()
        if np.shape(slot) == getattr(model.slots[name], "shape", ())
    }
    return model


def read_slot(node: Node, name: str, kinds: tuple[str, ...] = _SLOTS) -> Slot:
    kind = node["kind"].one_of(kinds)
    if kind == "free":
        return _read_param(node)
    if kind == "fixed":
        return node["value"].number()
    if kind == "column":
        return node["name"].text()
    if kind == "linear":
        return _read_linear(node)
    if kind == "curve":
        defaults = {
            one["name"].text(): _optional(one["default"], ("free", "fixed"))
            for one in parameters_in(node["parameters"])
        }
        parameters_in(node["columns"])
        return Curve(read_function(node, "curve", node["columns"].texts(), defaults), name)
    if not (node.is_pickle and "values" in node):
        return np.empty(0)  # by which a prediction knows to ask for new values
    if "index" not in node:
        return node["values"].value
    indexed = node["values"].value.view(Indexed)
    indexed.index, indexed.dimensions = node["index"].value, node.value.get("dimensions")
    return indexed


def _optional(node: Node, kinds: tuple[str, ...]) -> Slot:
    return None if node.is_null else read_slot(node, "", kinds)


def _read_param(node: Node) -> Param:
    if len(node.keys()) == 1:
        return FREE
    lower, upper = (end.optional_number() for end in node["bounds"].items(2, 2))
    start: Any = None if node["start"].is_null else node["start"].array()
    return Param(
        start=start if start is None or start.ndim else float(start),
        bounds=(lower, upper),
        prior=None if node["prior"].is_null else read_model(node["prior"]),
        choices=None if node["choices"].is_null else node["choices"].numbers(),
    )


def _read_linear(node: Node) -> Linear:
    link: Any = None if node["link"].is_null else node["link"].one_of(LINKS)
    offset, exposure = (_optional(node[role], ("fixed", "column", "rows")) for role in ("offset", "exposure"))
    prior = None if node["prior"].is_null else read_model(node["prior"])
    matrix = node["matrix"].value if node.is_pickle and "matrix" in node else np.empty((0, 0))
    linear = Linear(matrix, link=link, offset=offset, exposure=exposure, prior=prior)
    if formula := read_formula(node):
        linear.formula, linear.matrix = formula, None
    return linear
