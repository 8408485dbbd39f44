"""A univariate model with the data of all groups."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from .._censored import Censored
from .._columns import Array, Column, as_numbers, is_pandas, label_of, look_up
from .._errors import DataError
from .._fillings import Regressed
from .._problem import Problem, kinds_of_intervals
from .._schemes import Known
from ..regression import Linear
from ..regression._covariates import Covariates
from ..regression._matrix import check_hessian
from ._designs import of_rows
from ._given import Given
from ._groups import Grid, Groups, Ragged, numbers_of


def problem_on(groups: Groups, given: Given, nan_policy: str) -> GroupedProblem:
    return (GridProblem if isinstance(groups, Grid) else GroupedProblem)(groups, given, nan_policy)


class GroupedProblem(Problem):
    """Its columns are arranged as its groups hold them."""

    def __init__(self, groups: Groups, given: Given, nan_policy: str) -> None:
        self.groups = groups
        self.has_two_ends = isinstance(given.y, Censored) and given.y.form == "interval"
        self._variables: dict[str, Any] = {}  # of each slot's formula
        super().__init__(*given, nan_policy)
        if isinstance(groups, Ragged):
            groups.check_rows(self.columns[0].label, len(self.columns[0].values))
        sources: list[tuple[str, Any]] = []

        def noted(role: str, source: Any) -> Any:
            column = given.data[source] if isinstance(source, str) else source
            sources.append((label_of(source, role), column))
            return column

        self.given = given.replaced(noted)  # with only the columns that were read
        groups.check_indexes(sources)
        self._sources = []
        for covariates in self.covariates.values():
            if covariates._probe and (self.omit or covariates.matrix.rows != groups.shared_rows):
                covariates._probe.check("fitting the groups together")

    def _covariates_of(self, name: str, slot: Linear, data: Any) -> Covariates:
        covariates = super()._covariates_of(name, slot, data)
        if slot.formula is not None:
            self._variables[name] = covariates._variables
        return covariates

    def _kinds_of_intervals(self) -> frozenset[str]:
        return kinds_of_intervals(self.columns[0], self.columns[1], allow_missing=True)

    def with_covariates(self, covariates: dict[str, Covariates]) -> Problem:
        one = copy(self)
        one.covariates = covariates
        one.shapes = dict.fromkeys(one.spelt_out(self.blueprint.shapes), ())
        return one

    def of_group(self, group: int) -> Problem:
        one = self.with_covariates({})
        one.columns = [Column(label, self.groups.take(values, group)) for label, values in self.columns]
        one.arrays = tuple(column.values for column in one.columns)
        if self.has_two_ends:
            kinds_of_intervals(*one.columns[:2])  # refuses a missing end
        slots = {name: self._own_slot(name, one.arrays) for name in self.model.slots}
        one.model = self.given.with_slots(slots).model
        if not self.covariates:
            return one
        complete = one.complete_rows()
        if complete is not None and not complete.any():
            raise one.data_error()
        for slot, whole in self.covariates.items():
            rows = self.groups.rows_of(group, whole.matrix.rows)
            one.covariates[slot] = of_rows(
                whole, self._variables.get(slot, {}), rows, one.columns[0], complete
            )
        one.shapes = dict.fromkeys(one.spelt_out(self.blueprint.shapes), ())
        return one

    def _own_slot(self, name: str, arrays: tuple[Array, ...]) -> Any:
        """With a group's rows in the place of arrays for all groups."""
        slot, filling = self.model.slots[name], self.blueprint.fillings[name]

        def own(given: Any, known: Known | None) -> Any:
            return (
                arrays[known.position]
                if known and known.op == "column" and not isinstance(given, str)
                else given
            )

        if isinstance(filling, Regressed):
            slot = copy(slot)
            slot.offset, slot.exposure = (
                own(slot.offset, filling.offset),
                own(slot.exposure, filling.exposure),
            )
        return own(slot, filling) if isinstance(filling, Known) else slot


class GridProblem(GroupedProblem):
    groups: Grid

    def _read(self, source: Any, data: Any, role: str) -> Column:
        if isinstance(source, str):
            role, source = f"column {source!r}", look_up(source, data, role)
        return Column(role, self.groups.arrange(numbers_of(source, role), source, role))

    def _read_pair(self, parts: Mapping[str, Any], data: Any) -> list[Column]:
        return [
            Column(label, self.groups.fold(as_numbers(values, label) if self.has_two_ends else values))
            for label, values in super()._read_pair(parts, data)
        ]

    def _add(self, column: Column) -> int:
        return super()._add(Column(column.label, self.groups.fold(column.values)))

    def _regress(self, name: str, slot: Linear, data: Any) -> Regressed:
        """A design that differs between the groups is made for all of their rows, one group after another."""
        slot = copy(slot)
        for role in ("offset", "exposure"):
            if isinstance(source := getattr(slot, role), str):
                setattr(slot, role, look_up(source, data, f"the {role} of {name}"))
        if slot.formula is not None:
            sources = {one: look_up(one, data, name) for one in slot.formula.variables_in(data)}
            shared = {one: source for one, source in sources.items() if self._is_shared(one, source)}
            if shared and (varying := [one for one in sources if one not in shared]):
                from ._formulas import pinned_to_axis  # needs formulaic

                slot.formula = pinned_to_axis(slot.formula, self._arranged(shared), varying, self.groups.rows)
            data = data if data is None else self._arranged(sources)
        elif isinstance(slot.matrix, Mapping):
            slot.matrix = self._arranged(slot.matrix)
        elif len(getattr(slot.matrix, "shape", ())) > 2:
            matrix, label = as_numbers(slot.matrix, name), f"a column of the design of {name}"
            columns = [self.groups.arrange(column, None, label) for column in np.moveaxis(matrix, -1, 0)]
            slot.matrix = self.groups.flatten(np.stack(columns, axis=-1))
        return super()._regress(name, slot, data)

    def _arrange(self, name: str, source: Any) -> Array:
        return self.groups.arrange(np.asanyarray(source), source, f"column {name!r}")

    def _is_shared(self, name: str, source: Any) -> bool:
        return self._arrange(name, source).size == self.groups.rows

    def _arranged(self, sources: Mapping[str, Any]) -> dict[str, Any]:
        arranged = {name: self._arrange(name, source) for name, source in sources.items()}
        is_shared = all(values.size == self.groups.rows for values in arranged.values())
        variables = {}
        for name, values in arranged.items():
            source = sources[name]
            if is_shared and np.shape(source) == (values.size,):
                variables[name] = source  # with its categories, if it has any
            elif is_pandas(source) and source.ndim == 1:
                variables[name] = source.array.take(
                    self.groups.flatten(self.groups.fold(np.arange(len(source))))
                )
            else:
                variables[name] = values.ravel() if is_shared else self.groups.flatten(values)
        return variables

    def _build_matrices(self) -> None:
        """Levels and transforms are learnt wherever the covariates are complete, whatever the response."""
        for name, covariates in self.covariates.items():
            marks = [column.values for column in covariates.marks(omit=False)]
            complete = ~np.asarray(np.isnan(marks).any(axis=0)) if marks else None
            if complete is not None and not complete.any():
                raise DataError(f"no row has all the covariates of {name}")
            rows, all_rows = self.groups.rows, int(np.prod(self.groups.full_shape))
            rows = all_rows if all_rows in covariates.lengths().values() else rows
            covariates.build(Column("the axis of y", np.broadcast_to(0.0, rows)), complete)
        self.shapes = dict.fromkeys(self.spelt_out(self.shapes), ())
        check_hessian(len(self.shapes))
