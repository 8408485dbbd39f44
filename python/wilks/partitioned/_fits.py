"""The results of `fit_many` on Dask collections, where each partition fits its own groups."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from math import prod
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np

from .._cache import cached_property
from .._columns import is_lazy
from .._result import Fit
from .._verdicts import STATUSES
from ..inference._profiler import REACHES
from ..inference.intervals import Interval
from ..many._batch import DetachedBatch
from ..many._fits import Fits, Results
from ..many._groups import Groups
from ..many._run import report_failures


def each_leaf(function: Callable[..., Any], *trees: Any) -> Any:
    """Maps over the arrays in dicts and tuples of one form."""
    if isinstance(first := trees[0], Mapping):
        return {key: each_leaf(function, *(tree[key] for tree in trees)) for key in first}
    if isinstance(first, tuple):
        return tuple(each_leaf(function, *parts) for parts in zip(*trees, strict=True))
    return function(*trees)


def results_of(fits: Fits) -> tuple[Any, ...]:
    """The fields of its results, with the groups first and in their shape."""
    return tuple(np.reshape(field.T, fits.shape + field.shape[:-1]) for field in fits.results)


class PartitionedBatch(DetachedBatch, ABC):
    """One whose rows are on the workers."""

    @abstractmethod
    def map(self, function: Callable[[Fits], Any]) -> Any:
        """Fits each partition, and joins the arrays over its groups that the function makes of the fits."""


class PartitionedFits(Fits):
    """Its results are in memory. Inference fits the partitions again."""

    batch: PartitionedBatch

    def _map(self, function: Callable[[Fits], Any]) -> Any:
        joined = each_leaf(np.asarray, self._computed(self.batch.map(function)))
        return each_leaf(self._labelled, joined)

    def _labelled(self, values: Any, name: str | None = None) -> Any:
        return self.batch.groups.with_labels(values, name)

    @staticmethod
    def _computed(tree: Any) -> Any:
        from dask.base import compute

        return compute(tree)[0]  # type: ignore[no-untyped-call]

    def confint(self, *args: Any, **options: Any) -> Any:
        return self._intervals(methodcaller("confint", *args, **options))

    def _intervals(self, function: Callable[[Fits], Any]) -> Any:
        """Like `_map`, for an Interval or a dict of them. Their reaches travel as numbers."""
        found = self._map(partial(_then, partial(_under, self.on_failure, function), _as_numbers))
        return (
            {name: _as_interval(one) for name, one in found.items()}
            if isinstance(found, dict)
            else _as_interval(found)
        )

    def derive(self, *args: Any, **options: Any) -> Any:
        return PartitionedDerived(self, methodcaller("derive", *args, **options))


def reported(batch: PartitionedBatch, results: Results, on_failure: str, stacklevel: int) -> Fits:
    fits = PartitionedFits(batch, results, on_failure)
    report_failures(fits, stacklevel)
    return fits


class PartitionedDerived:
    """A function of the parameters of each group, as `Fits.derive` gives it."""

    def __init__(self, fits: PartitionedFits, derive: Callable[[Fits], Any]) -> None:
        self._fits, self._derive = fits, derive

    @cached_property
    def _estimates(self) -> Any:
        return self._fits._map(partial(_then, self._derive, attrgetter("value", "se")))

    @property
    def value(self) -> Any:
        return self._estimates[0]

    @property
    def se(self) -> Any:
        return self._estimates[1]

    def confint(self, *args: Any, **options: Any) -> Any:
        return self._fits._intervals(partial(_then, self._derive, methodcaller("confint", *args, **options)))


def _then(first: Callable[[Fits], Any], second: Callable[[Any], Any], fits: Fits) -> Any:
    return second(first(fits))


def _under(on_failure: str, function: Callable[[Fits], Any], fits: Fits) -> Any:
    return function(Fits(fits.batch, fits.results, on_failure))


def _as_numbers(found: Any) -> Any:
    if isinstance(found, dict):
        return {name: _as_numbers(one) for name, one in found.items()}
    return *found, *((np.asarray(reach)[..., None] == REACHES).argmax(axis=-1) for reach in found.reach)


def _as_interval(numbers: tuple[Any, ...]) -> Interval:
    return Interval(numbers[:2], (_in_words(REACHES, "undefined", codes) for codes in numbers[2:]))


def _in_words(words: tuple[str, ...], missing: str, codes: Any) -> Any:
    """For an array of any kind."""
    if hasattr(codes, "dims"):
        return codes.copy(data=_in_words(words, missing, codes.data))
    if is_lazy(codes):
        return codes.map_blocks(partial(_in_words, words, missing), meta=np.array(words))
    return np.array(words)[np.nan_to_num(codes, nan=words.index(missing)).astype(int)]


def as_results(fields: tuple[Any, ...], groups: Groups) -> Results:
    """The inverse of `results_of`."""
    count, dimensions = prod(groups.shape), len(groups.shape)
    *numbers, status = (np.reshape(field, (count, *field.shape[dimensions:])).T for field in fields)
    return Results._make([*numbers, status.astype(np.uint8)])


class LazyFits(PartitionedFits):
    """The fits along an axis of a Dask array. Every array of results is a Dask array, until `compute`."""

    def __init__(self, batch: PartitionedBatch, on_failure: str) -> None:
        self.batch, self.on_failure = batch, on_failure
        self._fields = Results(*batch.map(results_of))

    def compute(self) -> Fits:
        """Fit all groups, and return the same `Fits` with its results in memory."""
        return reported(
            self.batch, as_results(self._computed(tuple(self._fields)), self.batch.groups), self.on_failure, 4
        )

    @cached_property
    def _in_memory(self) -> Fits:
        return self.compute()

    @property
    def results(self) -> Results:  # type: ignore[override]
        return self._in_memory.results

    def to_frame(self) -> Any:
        return self._in_memory.to_frame()

    def _map(self, function: Callable[[Fits], Any]) -> Any:
        return each_leaf(self._labelled, self.batch.map(function))

    def _by_name(self, field: Any) -> dict[str, Any]:
        return {name: self._labelled(field[..., k], name) for k, name in enumerate(self.batch.shapes)}

    @property
    def params(self) -> dict[str, Any]:
        return self._by_name(self._fields.estimates)

    @property
    def se(self) -> dict[str, Any]:
        return self._by_name(self._fields.errors)

    @property
    def loglik(self) -> Any:
        return self._labelled(self._fields.loglik, "loglik")

    @cached_property
    def status(self) -> Any:
        return self._labelled(_in_words(STATUSES, "failed", self._fields.status), "status")

    @property
    def ok(self) -> Any:
        return self._labelled(self._fields.have_estimate(), "ok")

    @cached_property
    def nobs(self) -> Any:
        return self._labelled(self._fields.observations, "nobs")

    def __len__(self) -> int:
        return prod(self.shape)

    def __getitem__(self, index: int | tuple[int, ...]) -> Fit:
        """The `Fit` of a group, whose rows alone are computed."""
        return self.batch.fit_of(self._position(index), None)

    def __repr__(self) -> str:
        grid = " x ".join(map(str, self.shape))
        return f"{self.batch.title}: {len(self):,} lazy fits ({grid}); compute() runs them"
