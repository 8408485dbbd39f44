"""What a `Fit` knows of its model once the data are gone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from .._blueprint import Blueprint
from .._cache import cached_property
from .._curves import Curve
from .._expr import Trace
from .._fillings import Filling, Predicted, Regressed, Structure
from .._law import Law
from .._model import Model, differs_by_row
from .._procedure import procedure
from .._schemes import EXACT, Known
from .._shapes import Shapes
from .._slots import Param
from .._source import Source
from ..regression import Linear
from ..regression._links import link_for
from ..regression._new_rows import NewRows
from ._families import is_built_in
from ._laws import read_law
from ._linear import SavedCovariates
from ._models import read_model
from ._plain import Node

FROM_DICT = "a fit from a dict holds no rows: use the original or its pickle"


class SavedSource(Source):
    """That of a fit of a function, and the base of the others."""

    def __init__(self, shapes: Shapes, node: Node, lack: str) -> None:
        self.shapes, self.lack, self.procedure = shapes, lack, procedure("auto", (), shapes)
        self.title = node["title"].text()
        self.parameter_count = node["parameter_count"].whole()
        self.parameter_names = [edge.text() for edge in node["edges"]]  # only those on an edge
        self.omitted_rows = node["omitted_rows"].whole(0, 2**63)
        self.limit = None if node["limit"].is_null else node["limit"].text()


class SavedMultivariateSource(SavedSource):
    def __init__(self, shapes: Shapes, node: Node, lack: str) -> None:
        super().__init__(shapes, node, lack)
        self._distribution = fitted = read_model(node["model"])
        if isinstance(fitted, Model) or len(fitted.params) < len(fitted.slots):
            node["model"].fail("a multivariate distribution")
        self.kinds = {name: kind for name, kind in fitted.kinds.items() if name in shapes}

    @property
    def distribution(self) -> Any:
        return self._distribution


class SavedRowSource(SavedSource):
    model: Model
    law: Law  # the model's, or the limit that it has become
    values: dict[str, Any]  # a number for each free parameter of that law, and coefficients for each Linear

    def __init__(self, shapes: Shapes, node: Node, lack: str) -> None:
        super().__init__(shapes, node, lack)
        self.covariates: dict[str, SavedCovariates] = {}
        self.model = read_model(node["model"], self.covariates)
        if not isinstance(self.model, Model):
            node["model"].fail("a univariate model")
        self.law = self.model.law if self.limit is None else read_law(node["limit_law"])
        self.values = {name: node["values"][name].number() for name in node["values"].keys()}  # noqa: SIM118
        estimates = dict(zip(shapes, node["estimates"], strict=True)) if self.covariates else {}
        for name, own in self.covariates.items():
            if any(shapes.get(coefficient) != () for coefficient in own.names):
                node["estimates"].fail(f"estimates with the coefficients of {name}")
            self.values[name] = np.array([estimates[one]["value"].numbers()[0] for one in own.names])
        if not node.is_pickle:
            self._check_values(node["values"])

    def _check_values(self, node: Node) -> None:
        needed: dict[str, tuple[float, float]] = {}
        for name, domain in self.law.domains.items():
            slot = self.model.slots.get(name)
            if isinstance(slot, Curve):
                needed |= dict.fromkeys(slot.defaults, (-np.inf, np.inf))
            elif isinstance(slot, Param | None):
                needed[name] = domain.lower, domain.upper
        if set(node.keys()) != set(needed):
            node.fail(f"a mapping of {list(needed)!r:.200}")
        for name, (lower, upper) in needed.items():
            if not lower <= self.values[name] <= upper:
                node[name].fail(f"from {lower} to {upper}")
        if is_built_in(self.law):
            return
        # What the structure's parts make of each other shows only in a trace.
        trace = Trace()
        p = {name: trace.apply("setting", index=k) for k, name in enumerate(self.law.domains)}
        self.law.logpdf_inside(trace.apply("column"), p)

    @cached_property
    def distribution(self) -> Model:
        if differs_by_row(self.model):
            raise ValueError(
                f"the distribution differs from row to row and needs the data, but {self.lack}. "
                "predict(new_data) gives it for any rows"
            )
        return self.model.at(self.law, self.values)

    @cached_property
    def whole_blueprint(self) -> Blueprint:
        """The model on exact rows, which tells where its parameters may lie."""
        law, column = self.model.law, Known("column", 1)
        fillings: list[Filling] = []
        for k, (name, slot) in enumerate(self.model.slots.items()):
            if isinstance(slot, Linear):
                design = sum(isinstance(one, Regressed) for one in fillings)
                fillings.append(
                    Regressed(design, link_for(slot.link, law.domains[name]), None, None, slot.prior, ())
                )
            elif isinstance(slot, Curve):
                fillings.append(Predicted(slot, (column,) * len(slot.columns)))
            else:
                fillings.append(slot if isinstance(slot, Param) else Known("setting", k))
        return Blueprint(Structure(law, tuple(fillings), EXACT, 2, -1))

    def predict(self, data: Any, given: Mapping[str, Any]) -> Model:
        rows = NewRows(self.model, self.covariates, data, given)
        return self.model.at(self.law, rows.filled(self.law, self.values))

    def residuals(self, rng: Any) -> NoReturn:
        self.refuse("a residual")
