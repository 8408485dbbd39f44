"""A univariate model with the data of all groups."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np

from .._censored import Censored
from .._columns import Column, as_numbers, check_indexes, look_up
from .._errors import DataError
from .._fillings import Regressed
from .._problem import Problem, kinds_of_intervals
from .._schemes import Known
from ..regression import Linear
from ..regression._matrix import check_hessian
from ._designs import GroupCovariates
from ._groups import Grid, Groups, Ragged, numbers_of


class GroupedProblem(Problem):
    """Its columns are arranged as its groups hold them."""

    def __init__(self, groups: Groups, model: Any, y: Any, *options: Any) -> None:
        self.groups = groups
        self.has_two_ends = isinstance(y, Censored) and y.form == "interval"
        super().__init__(model, y, *options)
        label, values = self.columns[0]
        if len(values) != groups.rows:
            raise DataError(
                f"by has {groups.rows} keys, but {label} has {len(values)} rows; "
                "pass a key for each row, or the names of columns in data"
            )
        if isinstance(groups, Ragged):
            check_indexes(self._sources + groups.sources)
            groups.sources = []
        self._sources = []

    def _kinds_of_intervals(self) -> frozenset[str]:
        return kinds_of_intervals(self.columns[0], self.columns[1], allow_missing=True)

    def of_group(self, group: int, kept_columns: list[list[int]]) -> Problem:
        """The problem of one group, whose designs have the kept columns."""
        one = object.__new__(Problem)
        own = ("groups", "has_two_ends")
        vars(one).update({name: value for name, value in vars(self).items() if name not in own})
        one.columns = [Column(label, self.groups.take(values, group)) for label, values in self.columns]
        one.arrays = tuple(column.values for column in one.columns)
        if self.has_two_ends:
            one._kinds_of_intervals()  # refuses a missing end
        one.model = copy(self.model)
        one.model.slots = self.model.slots | {
            name: one.arrays[filling.position]
            for name, filling in self.blueprint.fillings.items()
            if isinstance(filling, Known) and isinstance(self.model.slots[name], np.ndarray)
        }
        one.covariates = {
            slot: GroupCovariates(whole, self.groups.rows_of(group, whole.matrix.rows), kept)
            for (slot, whole), kept in zip(self.covariates.items(), kept_columns, strict=True)
        }
        if not all(kept_columns):
            raise one.data_error()
        if one.covariates:
            one.shapes = dict.fromkeys(one.spelt_out(self.blueprint.shapes), ())
        return one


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
            names = slot.formula.variables_in(data)
            data = data if data is None else self._variables({one: look_up(one, data, name) for one in names})
        elif isinstance(slot.matrix, Mapping):
            slot.matrix = self._variables(slot.matrix)
        elif len(getattr(slot.matrix, "shape", ())) > 2:
            matrix, label = as_numbers(slot.matrix, name), f"a column of the design of {name}"
            columns = [self.groups.arrange(column, None, label) for column in np.moveaxis(matrix, -1, 0)]
            slot.matrix = self.groups.flatten(np.stack(columns, axis=-1))
        return super()._regress(name, slot, data)

    def _variables(self, sources: Mapping[str, Any]) -> dict[str, Any]:
        arranged = {
            name: self.groups.arrange(np.asanyarray(source), source, f"column {name!r}")
            for name, source in sources.items()
        }
        is_shared = all(values.size == self.groups.rows for values in arranged.values())
        variables = {}
        for name, values in arranged.items():
            source = sources[name]
            if is_shared and np.shape(source) == (values.size,):
                variables[name] = source  # with its categories, if it has any
            elif hasattr(source, "iloc") and source.ndim == 1:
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
