"""Linear predictors, with what they need to make the same columns for new rows."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, Any

from .._columns import Array, Column
from .._errors import DataError
from .._extras import needs
from ..regression import Linear
from ..regression._covariates import Covariates
from ..regression._matrix import Matrix
from ._plain import Node

if TYPE_CHECKING:
    from ..regression._formula import Formula


class SavedCovariates(Covariates):
    """Those of a fit that was saved. A pickle gives them their matrix back."""

    def __init__(self, slot: str, linear: Linear, node: Node) -> None:
        self.slot, self.formula, self.prior = slot, linear.formula, linear.prior
        self.label = f"the design of {slot}"
        self.names = [f"{slot}:{name}" for name in node["names"].texts()]
        self.sources, self._probe, self._learnt = [], None, None
        self.saved_marks: list[Column] = []
        self._refusal = node["refusal"].text() if "refusal" in node else None
        if self.formula is None:
            keys = node["keys"]
            self._keys = (
                None if keys.is_null else [_key(key) for key in keys.items(len(self.names), len(self.names))]
            )
            return
        from ._formulas import read_learnt

        self._factors = set(node["categorical"].texts())
        if "learnt" in node and node.is_pickle:
            self._names_read, self._learnt = (
                node["columns"].texts(),
                read_learnt(node["learnt"].value, self.formula),
            )
        else:
            self._names_read = self.formula.variables_in(None)
        self._transforms = self._learnt_transforms()

    def _learnt_transforms(self) -> set[str]:
        states = getattr(self._learnt, "transform_state", {})
        return {key for key, state in states.items() if state}

    def marks(self, omit: bool) -> list[Column]:
        return self.saved_marks

    def build(self, response: Column, complete: Array | None) -> None:
        """It has its matrix."""

    def check_repeatable(self) -> None:
        if self._refusal:
            raise DataError(self._refusal)

    def matrix_for(self, data: Any, sources: list[tuple[str, Any]]) -> Matrix:
        self.check_repeatable()
        matrix = super().matrix_for(data, sources)
        if self.formula is None:
            return matrix
        # Another formulaic may spell a transform's key otherwise, and has then learnt it from the new rows.
        if fresh := self._learnt_transforms() - self._transforms:
            raise DataError(
                f"this version of formulaic cannot find what {fresh.pop()} had learnt; fit it again"
            )
        if [f"{self.slot}:{name}" for name in matrix.names] != self.names:
            raise DataError(
                f"the formula {self.formula} gives the columns {matrix.names!r:.200} for these rows, "
                "not those that were fitted: a column has another type, or the saved fit is damaged"
            )
        return matrix


def _key(node: Node) -> Any:
    return node.value if node.is_pickle or isinstance(node.value, str) else node.whole(-(2**63), 2**63)


def write_design(linear: Linear, covariates: Covariates | None, is_pickle: bool) -> dict[str, Any]:
    """Without covariates, for the pickle of a model alone."""
    state = {} if linear.formula is None else _write_formula(linear.formula, covariates, is_pickle)
    if covariates is None:
        return state
    state["names"] = [name.removeprefix(f"{covariates.slot}:") for name in covariates.names]
    if linear.formula is None:
        state["keys"] = keys = covariates._keys
        if not is_pickle and not all(isinstance(key, str | Integral) for key in keys or ()):
            raise ValueError(f"{covariates.label} needs text or whole numbers as the names of its columns")
    else:
        state["categorical"] = sorted(covariates._factors)
    try:
        covariates.check_repeatable()
    except DataError as error:
        if not is_pickle:
            raise
        state["refusal"] = str(error)
    if covariates._probe and not is_pickle:
        from ._formulas import check_saved

        check_saved(state["formula"], covariates._probe)
    return state


def _write_formula(formula: Formula, covariates: Covariates | None, is_pickle: bool) -> dict[str, Any]:
    from . import _formulas

    if isinstance(formula, _formulas.SavedFormula):
        return {"formula": formula.state}
    if covariates is None:
        return {"source": _formulas.write_source(formula)}
    learnt, columns = covariates._learnt, covariates._names_read
    if not is_pickle:
        return {"formula": _formulas.write_terms(formula, learnt, columns)}
    return {
        "source": _formulas.write_source(formula),
        "columns": columns,
        "learnt": _formulas.write_learnt(learnt),
    }


def read_formula(node: Node) -> Any:
    """None for a design that was a matrix."""
    has_source = "source" in node and node.is_pickle
    if not has_source and "formula" not in node:
        return None
    with needs("formula", "a fit with a formula"):
        from . import _formulas
    return (
        _formulas.read_source(node["source"].value) if has_source else _formulas.SavedFormula(node["formula"])
    )
