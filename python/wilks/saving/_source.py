"""What a `Fit` knows of its model once the data are gone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from .. import _core
from .._blueprint import Blueprint
from .._cache import cached_property
from .._curves import Curve
from .._fillings import Filling, Predicted, Regressed, Structure
from .._law import Law
from .._model import Model, differs_by_row
from .._schemes import EXACT, Known
from .._shapes import Shapes
from .._slots import Param
from ..multivariate._parameters import Kind
from ..regression import Linear
from ..regression._covariates import Covariates
from ..regression._links import link_for
from ..regression._new_rows import NewRows

FROM_DICT = "a fit from a dict holds no rows: use the original or its pickle"


@dataclass(eq=False)
class SavedSource:
    """That of a fit of a function, and the base of the others."""

    title: str
    shapes: Shapes
    parameter_count: int
    parameter_names: list[str]  # only those on an edge
    omitted_rows: int
    limit: str | None
    lack: str  # why there are no data
    procedure: _core.Procedure = field(default_factory=lambda: _core.Procedure(0, None))
    threads: int = 0

    def refuse(self, purpose: str) -> NoReturn:
        raise ValueError(f"{purpose} needs the data, but {self.lack}")

    def subject(self) -> NoReturn:
        self.refuse("this")

    def diagnosis(self) -> None:
        """The estimate's remark holds it."""

    @property
    def distribution(self) -> Any:
        raise AttributeError("a fit of a function has no distribution: only its log-likelihood is known")


@dataclass(eq=False, kw_only=True)
class SavedMultivariateSource(SavedSource):
    distribution: Any = None

    @property
    def kinds(self) -> Mapping[str, Kind]:
        """Those of the estimates, as far as the distribution still has them."""
        return {name: kind for name, kind in self.distribution.kinds.items() if name in self.shapes}


@dataclass(eq=False, kw_only=True)
class SavedRowSource(SavedSource):
    model: Model
    law: Law  # the model's, or the limit that it has become
    values: dict[str, Any]  # a number for each free parameter of that law, and coefficients for each Linear
    covariates: Mapping[str, Covariates]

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
        rows: Any = NewRows(self.model, self.covariates, data, given)
        values = dict(self.values)
        for name in self.law.domains:
            slot = self.model.slots.get(name)
            if isinstance(slot, Linear):
                predictor = rows.product(name, values[name]) + rows.shift(name, None)
                values[name] = link_for(slot.link, self.model.law.domains[name]).parameter_at(predictor)
            elif isinstance(slot, Curve):
                values[name] = slot(rows.arguments(name, Predicted(slot, ())), self.values)
            elif not isinstance(slot, Param | float | None):
                values[name] = rows.slot(name, None)
        return self.model.at(self.law, values)

    def residuals(self, rng: Any) -> NoReturn:
        self.refuse("a residual")
