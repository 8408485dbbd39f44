"""A model together with its data, in the form that the core takes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import lru_cache
from math import isnan, nan
from numbers import Real
from typing import Any

import numpy as np

from . import _core
from ._blueprint import Blueprint, blueprint_of
from ._cache import CACHE_SIZE
from ._censored import Censored, from_scipy, is_scipy_censored
from ._columns import Array, Column, check_indexes, check_lengths, read_column, source_of
from ._curves import Curve
from ._domains import positive, real
from ._errors import DataError
from ._expr import Value
from ._family import Family
from ._fillings import Filling, Predicted, Regressed, Structure
from ._law import Law
from ._model import Model, unfilled
from ._schemes import EXACT, Known, Scheme
from ._slots import FREE, Param, checked_value
from .regression import Linear
from .regression._covariates import Covariates
from .regression._links import link_for
from .regression._matrix import check_hessian

# Rows that Python looks at at once, to keep memory flat.
_CHUNK = 1 << 18


def as_model(model: Model | type[Family]) -> Model:
    if isinstance(model, type) and issubclass(model, Family):
        bare: Model = unfilled(model)
        return bare
    if isinstance(model, Model):
        return model
    raise TypeError(
        f"the model must be a family such as wk.Normal, or one made by @wk.family, not {type(model).__name__}"
    )


def _estimable(law: Law, name: str, slot: Param) -> Param:
    if law.domains[name].known:
        raise TypeError(f"{law.name} needs {name}=: a number, an array or the name of a column")
    return slot


@lru_cache(CACHE_SIZE)
def _bare_blueprint(law: Law, scheme: Scheme, columns: int, weights: int) -> Blueprint:
    """Going through the slots each time would take a sixth of a small fit."""
    fillings = tuple(_estimable(law, name, FREE) for name in law.domains)
    return blueprint_of(Structure(law, fillings, scheme, columns, weights))


def is_number(source: Any) -> bool:
    if isinstance(source, np.ndarray):
        return source.ndim == 0
    return source is not None and isinstance(source, float | Real | np.bool_)


def kinds_of_intervals(lower: Column, upper: Column, *, allow_missing: bool = False) -> frozenset[str]:
    """Only the kinds that occur are compiled."""
    check_lengths([lower, upper])
    kinds = set()
    for first in range(0, len(lower.values), _CHUNK):
        low, high = lower.values[first : first + _CHUNK], upper.values[first : first + _CHUNK]
        for column, missing in ((lower, low != low), (upper, high != high)):
            if not allow_missing and missing.any():
                raise DataError(
                    f"{column.label} has nan in row {first + missing.argmax()}: an end of a censored value "
                    "cannot be missing; write -inf or inf for an open end, or drop the row"
                )
        exact, right, left = low == high, high == np.inf, low == -np.inf
        rows = {"exact": exact, "right": right, "left": left, "interval": ~(exact | right | left)}
        kinds |= {kind for kind, found in rows.items() if found.any()}
    return frozenset(kinds)


class Problem:
    def __init__(
        self, model: Model | type[Family], y: Any, data: Any, weights: Any, truncation: Any, nan_policy: str
    ) -> None:
        if nan_policy not in ("raise", "omit"):
            raise ValueError(f"nan_policy must be 'raise' or 'omit', not {nan_policy!r}")
        self.model = as_model(model)
        self._is_bare = self.model is not model  # a family alone, which leaves every slot open
        self.data, self.y = data, y  # for columns that are named later, such as clusters
        self.omit = nan_policy == "omit"
        self.columns: list[Column] = []
        self.settings: list[float] = []
        self.covariates: dict[str, Covariates] = {}  # by slot
        self._sources: list[tuple[str, Any]] = []  # as the user gave them
        scheme = self._read_response(y, data)
        if truncation is not None:
            scheme = scheme._replace(window=self._read_window(truncation, data))
        is_familiar = self._is_bare and self.model.law.pure
        fillings = (
            () if is_familiar else tuple([self._fill(*slot, data) for slot in self.model.slots.items()])
        )
        self.weights = -1 if weights is None else self._add(self._read(weights, data, "weights"))
        if (len(self.columns) > 2 or self.covariates) and is_scipy_censored(y):
            raise DataError(
                "CensoredData reorders its rows, so other columns cannot go with it; use wk.Censored"
            )
        check_lengths(self.columns)
        if len(self._sources) > 1:
            check_indexes(self._sources)
        self.arrays = tuple([column.values for column in self.columns])
        self.blueprint = (
            _bare_blueprint(self.model.law, scheme, len(self.arrays), self.weights)
            if is_familiar
            else blueprint_of(Structure(self.model.law, fillings, scheme, len(self.arrays), self.weights))
        )
        self.shapes = self.blueprint.shapes
        if self.covariates:
            self._build_matrices()

    def _build_matrices(self) -> None:
        complete = self.complete_rows()
        if complete is not None and not complete.any():
            raise self.data_error()
        for covariates in self.covariates.values():
            covariates.build(self.columns[0], complete)
        self.shapes = dict.fromkeys(self.spelt_out(self.shapes), ())
        check_hessian(len(self.shapes))

    def fixing(self, blueprint: Blueprint, values: Mapping[str, float]) -> Problem:
        """The same rows under this model or one of its limits, with some parameters fixed."""
        smaller = copy(self)
        smaller.blueprint = blueprint.fixing(tuple(values), len(self.settings))
        smaller.settings = [*self.settings, *values.values()]
        smaller.model = copy(self.model)
        smaller.model.slots = {name: values.get(name, slot) for name, slot in self.model.slots.items()}
        return smaller

    def complete_rows(self) -> Array | None:
        """Which rows have no missing value, or None if all."""
        if not any(array.dtype.kind == "f" and isnan(array.min()) for array in self.arrays):
            return None
        return ~np.concatenate([missing for _, _, _, missing in self._chunks()])

    def spelt_out(self, names: Iterable[str]) -> list[str]:
        """The names, with those of its coefficients in the place of a linear predictor."""
        return [
            full
            for name in names
            for full in (self.covariates[name].names if name in self.covariates else [name])
        ]

    def by_parameter(self, names: Iterable[str], flat: Array) -> dict[str, Any]:
        """Splits a vector into a number for each parameter, and a vector for each linear predictor."""
        parts, first = {}, 0
        for name in names:
            last = first + len(self.spelt_out([name]))
            parts[name], first = flat[first:last] if name in self.covariates else float(flat[first]), last
        return parts

    def designs(self, threads: int, natural: bool = False) -> tuple[_core.Design, ...]:
        """The designs of the linear predictors, in the coordinates of a search unless they are `natural`."""
        if not self.covariates:
            return ()
        table = self.arrays, self.weights, self.omit, threads
        for covariates in self.covariates.values():
            if not covariates.choose_coordinates(table, natural):
                raise self.data_error()
            # Without a search, the core has no reason to look at the sparse entries.
            if (
                natural
                and covariates.matrix.sparse
                and (error := covariates.data_error(self.counting_rows()))
            ):
                raise error
        return tuple(covariates.design for covariates in self.covariates.values())

    def _read(self, source: Any, data: Any, role: str) -> Column:
        column = read_column(source, data, role)
        if isinstance(source, str):
            _, source = source_of(source, data)
        self._sources.append((column.label, source))
        return column

    def _read_pair(self, parts: Mapping[str, Any], data: Any) -> list[Column]:
        """Two columns, of which one may be given as a number."""
        columns = {role: self._read(part, data, role) for role, part in parts.items() if not is_number(part)}
        if not columns:
            raise DataError(f"one of {' and '.join(parts)} must have a value for each row")
        rows = len(next(iter(columns.values())).values)
        return [
            columns.get(role) or Column(role, np.broadcast_to(float(parts[role]), rows)) for role in parts
        ]

    def _add(self, column: Column) -> int:
        self.columns.append(column)
        return len(self.columns) - 1

    def _fill(self, name: str, slot: Any, data: Any) -> Filling:
        if isinstance(slot, Param):
            return _estimable(self.model.law, name, slot)
        if isinstance(slot, Curve):
            return Predicted(
                slot, tuple(self._known(column, data, f"{name}'s argument") for column in slot.columns)
            )
        if isinstance(slot, Linear):
            return self._regress(name, slot, data)
        try:
            return self._known(slot, data, name)
        except DataError as error:
            if isinstance(slot, str):
                error.args = (
                    f"{error}. Text in a slot names its known values; wk.Linear({slot!r}) fits a formula",
                )
            raise

    def _regress(self, name: str, slot: Linear, data: Any) -> Regressed:
        domain = self.model.law.domains[name]
        if domain.whole:
            raise TypeError(f"{name} is a whole number, so it cannot have a linear predictor")
        for role, domain_of_role in (("offset", real), ("exposure", positive)):
            if is_number(number := getattr(slot, role)):
                checked_value(f"the {role} of {name}", domain_of_role, number)
        link = link_for(slot.link, domain)
        if slot.exposure is not None and link.name not in ("log", "cloglog"):
            raise ValueError(
                f"an exposure needs the link 'log' or 'cloglog', but {name} has {link.name!r}; "
                "offset= adds any column on the scale of the link"
            )
        self.covariates[name] = covariates = self._covariates_of(name, slot, data)
        self._sources += covariates.sources
        marks = tuple(Known("column", self._add(column)) for column in covariates.marks(self.omit))
        offset, exposure = (
            None if source is None else self._known(source, data, f"the {role} of {name}")
            for role, source in (("offset", slot.offset), ("exposure", slot.exposure))
        )
        return Regressed(len(self.covariates) - 1, link, offset, exposure, slot.prior, marks)

    def _known(self, source: Any, data: Any, role: str) -> Known:
        if not is_number(source):
            return Known("column", self._add(self._read(source, data, role)))
        if source != source:
            raise DataError(f"{role} is NaN")
        self.settings.append(float(source))
        return Known("setting", len(self.settings) - 1)

    def _read_response(self, y: Any, data: Any) -> Scheme:
        if type(y) is not np.ndarray and is_scipy_censored(y):
            y = from_scipy(y)
        if not isinstance(y, Censored):
            self.columns.append(self._read(y, data, "y"))
            return EXACT
        (first_role, first), (second_role, second) = y.parts.items()
        if y.form in ("below", "above"):
            self._add(self._read(first, data, first_role))
            kind = "left" if y.form == "below" else "right"
            return Scheme(y.form, self._known(second, data, second_role), frozenset({"exact", kind}))
        self.columns += self._read_pair(y.parts, data)
        kinds = frozenset({"exact", "right"}) if y.form == "right" else self._kinds_of_intervals()
        return EXACT if kinds == EXACT.kinds else Scheme(y.form, Known("column", 1), kinds)

    def _kinds_of_intervals(self) -> frozenset[str]:
        return kinds_of_intervals(self.columns[0], self.columns[1])

    def _covariates_of(self, name: str, slot: Linear, data: Any) -> Covariates:
        return Covariates(name, slot, data)

    def _read_window(self, truncation: Any, data: Any) -> tuple[Known | None, Known | None]:
        if not isinstance(truncation, tuple | list) or len(truncation) != 2:
            raise TypeError("truncation must be (lower, upper), each a number, a column or None")
        lower, upper = (
            None
            if end is None or (is_number(end) and end == far)
            else self._known(end, data, f"the {name} end of truncation")
            for end, far, name in zip(truncation, (-np.inf, np.inf), ("lower", "upper"), strict=True)
        )
        return lower, upper

    def start(self, start: Mapping[str, float] | None) -> Array | None:
        """The user's starting values, with NaN for the parameters that have none. Needs the designs."""
        if start is None and self._is_bare:
            return None
        free = self.blueprint.free
        given = {}
        for name, param in free.items():
            own = self.model.slots.get(name)  # a cached blueprint may hold another fit's start
            if (value := (own if type(own) is Param else param).start) is not None:
                given[name] = value
        if start is None and not given and not any(one.prior for one in self.covariates.values()):
            return None
        if start is not None and not isinstance(start, Mapping):
            raise TypeError(f"start must map names to values, for any of {self.spelt_out(free)!r:.300}")
        start = dict(start or {})
        coordinates = {name: covariates.take_start(start) for name, covariates in self.covariates.items()}
        given.update(self.model.law.unreport(start))
        for name, value in given.items():
            if name not in free or name in coordinates:
                raise ValueError(
                    f"start has {name!r}, but the free parameters are {self.spelt_out(free)!r:.300}"
                )
            checked_value(f"the start of {name}", self.blueprint.domains[name], float(value))
            if not free[name].least <= value <= free[name].most:
                raise ValueError(f"the start of {name} is {value}, outside its bounds {free[name].bounds}")
        values = np.array(
            [one for name in free for one in coordinates.get(name, [given.get(name, nan)])], float
        )
        return None if coordinates and np.isnan(values).all() else values

    def _chunks(self) -> Iterator[tuple[int, list[Array], Array, Array]]:
        """For each chunk: its first row, its columns, the rows with weight, and those with a NaN."""
        for first in range(0, len(self.arrays[0]), _CHUNK):
            chunk = [array[first : first + _CHUNK] for array in self.arrays]
            has_weight = chunk[self.weights] != 0 if self.weights >= 0 else np.ones(len(chunk[0]), bool)
            yield first, chunk, has_weight, np.any([array != array for array in chunk], axis=0)

    def omitted_rows(self, observations: float) -> int:
        if not self.omit:
            return 0
        if self.weights < 0:
            return len(self.arrays[0]) - int(observations)
        return sum(int(missing.sum()) for _, _, _, missing in self._chunks())

    def first_row(self, conditions: list[Value]) -> tuple[int, int] | None:
        """The first row that counts and meets one of the traced conditions, and which of them it meets."""
        trace = self.blueprint.trace
        functions = [
            _core.Function(trace.graph, trace.id(condition), len(self.arrays)) for condition in conditions
        ]
        for first, chunk, has_weight, missing in self._chunks():
            counts = has_weight & ~missing if self.omit else has_weight
            hits = [
                np.flatnonzero((function(chunk, self.settings) != 0) & counts)[:1] for function in functions
            ]
            if found := [(first + int(rows[0]), k) for k, rows in enumerate(hits) if len(rows)]:
                return min(found)
        return None

    def counting_rows(self) -> Array:
        return np.concatenate(
            [has_weight & ~(missing & self.omit) for _, _, has_weight, missing in self._chunks()]
        )

    def broken_rule(self) -> DataError | None:
        rules = self.blueprint.rules
        if found := self.first_row([rule.broken for rule in rules]):
            row, rule = found[0], rules[found[1]]
            label, values = self.columns[rule.column]
            return DataError(f"{label} has {values[row]} in row {row}: {rule.text}")
        return None

    def data_error(self) -> DataError:
        """Why the core found the data invalid or empty."""
        if error := self.broken_rule():
            return error
        for covariates in self.covariates.values() if self.first_row([True]) else ():
            if error := covariates.data_error(self.counting_rows()):
                return error
        if self.first_row([True]):
            return DataError(
                f"{self.columns[0].label} is too large to be summed in doubles; change its units"
            )
        return self._no_rows()

    def _no_rows(self) -> DataError:
        return DataError(
            f"{self.columns[0].label} has no rows left to fit: all are missing or have weight zero"
        )
