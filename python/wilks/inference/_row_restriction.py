"""A univariate model under a null. Where it can, the null becomes a smaller model: a limit, or one with fixed
slots. That reaches edges, kinks and ends of the support, which a constrained search cannot."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, isinf, isnan, nan
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._blueprint import Blueprint
from .._columns import Array
from .._core import hypotheses as core
from .._fillings import Predicted
from .._function_source import FunctionSource
from .._problem import Problem
from .._row_source import RowSource
from .._verdicts import MAXIMA, require_maximum
from ..composed.mixture_law import MixtureLaw
from ._function_restriction import FunctionRestriction
from ._null import Null
from ._restriction import MEANINGLESS, ArrayRestriction, Restriction
from ._space import irregular_names

if TYPE_CHECKING:
    from .._result import Fit


class RowRestriction(Restriction):
    def prepare(self) -> None:
        assert self.space.blueprint is not None
        self.whole = self.space.blueprint
        self.names = {self.space.name_of(k): k for k in self.null.stated}
        self.values = {name: self.null.stated[k] for name, k in self.names.items()}
        self.done: set[int] = set()  # the values that the smaller model has by itself
        self.models = self._without_components() or self._limits() or [self.whole]
        if self.models[0] is not self.whole:
            self._count_limit()
        self.fixed = {
            name: value
            for name, value in self.values.items()
            if self.names[name] in self.null.values.keys() - self.done
            and self._can_fix(name)
            and not isinf(value)
        }
        for name, value in self.fixed.items():
            param = self.whole.free[name]
            if (param.choices and value not in param.choices) or any(
                self.whole.domains[name].excludes(value)
            ):
                raise ValueError(f"the null value {value} is not one that {name} can take")
            self.prior += 0 if param.prior is None else float(param.prior.logpdf(value))
            self.done.add(self.names[name])

    @property
    def problem(self) -> Problem:
        """A fit that was saved without its data has none."""
        assert isinstance(self.fit.source, RowSource)
        return self.fit.source.problem

    def _can_fix(self, name: str) -> bool:
        """If it is free in each smaller model, and reported as it is: like components change places."""
        whole = self.whole
        is_own = name in whole.free and name not in whole.regressed and name in whole.reported
        return (
            is_own
            and (
                whole.trace.id(whole.reported[name]) == whole.leaves[name].id
                or (name == "mu" and whole.law.periodic)
            )
            and all(name in model.free for model in self.models)
        )

    def _without_components(self) -> list[Blueprint]:
        fractions = {
            self.space.name_of(k).removesuffix(".fraction"): (k, end)
            for k, end in self.null.forced.items()
            if self.space.name_of(k).endswith(".fraction") and end in (0, 1)
        }
        if not fractions:
            return []
        model, law = self.whole, self.whole.law
        parts = [part.name for part in law.free] if isinstance(law, MixtureLaw) else []
        alone = {name for name, (_, end) in fractions.items() if end == 1}
        for name in parts if fractions.keys() <= set(parts) else [None]:
            if name is not None and (name in alone or not (alone or name in fractions)):
                continue
            limit = model.law.without(name) if name and isinstance(model.law, MixtureLaw) else None
            if limit is None or (smaller := model.at_limit(limit)) is None:
                raise ValueError(
                    "this component cannot be taken out of the model; fit the mixture without it, and use "
                    "wk.lr_test(small, large, kind='bootstrap')"
                )
            model = smaller
        self.done = {k for k, _ in fractions.values()}
        if not isinstance(model.law, MixtureLaw) or len(model.law.free) == 1:
            self.done |= {self.space.firsts[f"{name}.fraction"] for name in parts}
        return [model]

    def _limits(self) -> list[Blueprint]:
        """Those at the values that are no distribution of the family itself."""
        domains = self.whole.domains
        beyond = {
            name: value
            for name, value in self.values.items()
            if isinf(value)
            or (
                name in domains
                and not domains[name].closed
                and value in (domains[name].lower, domains[name].upper)
            )
        }
        if not beyond:
            return []
        self.models = [self.whole]
        found = [one for one in self.whole.limits if beyond.items() <= one.sources.items()]
        if not found or not all(map(self._can_fix, beyond)):
            # A constraint on the reciprocal then lets the search choose among the limits.
            reached = {
                (name.rpartition(".")[2], end)
                for one in self.whole.limits
                for name, end in one.sources.items()
            }
            for name, value in beyond.items():
                if not isinf(value) or (name.rpartition(".")[2], value) not in reached:
                    self.refuse_limit(self.names[name])
            return []
        for name, value in self.values.items():
            if not isinstance(end := found[0].sources.get(name, name), str):
                found = [one for one in found if one.sources[name] == value]
                if not found:
                    raise ValueError(f"the nulls contradict each other: in that limit, {name} is {end}")
                self.done.add(self.names[name])
        return found

    def _count_limit(self) -> None:
        model = self.models[0]
        lost = len(self.whole.free) - len(model.free)
        self.df += lost - len(self.done & self.null.values.keys())
        # A limit that is reached from two sides lies inside the family.
        is_inside = len(self.models) == 2 and model.law.name == self.models[1].law.name
        self.edges = int(not is_inside) + len(self.null.forced.keys() - self.done)
        self.settled |= {
            k for name, k in self.space.firsts.items() if not isinstance(model.sources.get(name, name), str)
        }
        self.settled |= self.done
        if lost > 1:
            self.obstacle = MEANINGLESS
        elif model.law.has_moving_end and not self.whole.law.has_moving_end:
            self.obstacle = f"the limit {model.law.name} has an end of its support that the family lacks"

    @property
    def may_lose_parameters(self) -> bool:
        is_curve = any(isinstance(filling, Predicted) for filling in self.whole.fillings.values())
        return (
            is_curve
            or self.edges > 0
            or not self.whole.law.pure
            or any("." in name for name in self.whole.free)
        )

    @property
    def is_singular(self) -> bool:
        is_declared = any(
            self.values.items() & one.sources.items()
            for one in self.whole.limits
            if "Mixture" not in self.whole.law.name
        )
        return super().is_singular or is_declared

    def score(self, best: Fit, information: int) -> tuple[float, int]:
        if self.is_singular and not any(map(isinf, self.values.values())):
            raise ValueError(
                "the score test needs an information matrix that is positive definite at the null, and at "
                "this limit it is not; use kind='lr'"
            )
        return super().score(best, information)

    def search(self) -> Fit | None:
        procedure = self.null.procedure(self.done)
        fits = [fit for model in self.models if (fit := self._search(model, procedure))]
        return max(fits, key=lambda fit: (fit.status in MAXIMA, fit.estimate.value), default=None)

    def _search(self, model: Blueprint, procedure: _core.Procedure) -> Fit | None:
        subject, source, estimate = self.subject, self.fit.source, self.fit.estimate
        assert isinstance(source, RowSource)
        problem, start = source.problem, None if estimate.limits else estimate.parameters
        if model is not self.whole or self.fixed:
            if not self.whole.is_current():
                raise ValueError(
                    "a function in the model has changed since the fit, and a test calls it again"
                )
            problem = problem.fixing(model, self.fixed)
            subject = source.like(problem, estimate, procedure).subject()
            is_kept = [name not in self.fixed for name in problem.spelt_out(self.whole.free)]
            start = start[is_kept] if start is not None and model is self.whole else None
        found = subject.search(start, procedure)
        is_settled = not problem.blueprint.free or bool(self.null.forced.keys() & self.done)
        if found.status == "invalid" or (is_settled and found.loglik == -inf and not found.remark):
            return None
        return type(self.fit)(source.like(problem, found, procedure), found)

    def whole_point(self, best: Fit) -> tuple[Array, list[int]]:
        assert isinstance(best.source, RowSource)
        model = best.source.problem.blueprint.limit_at(best.estimate.limits)
        values = self.problem.by_parameter(model.free, best.estimate.parameters) | self.fixed
        ends = {name: end for name in self.whole.free if not isinstance(end := model.sources[name], str)}
        if len(ends) > 1 or any(map(isnan, ends.values())):
            raise ValueError(
                "there is no score test here, since several parameters move together as the model becomes "
                f"{model.law.name}; use kind='lr'"
            )
        fields = dict(zip(self.whole.free, self.whole.parameter_fields, strict=True))
        held = irregular_names(self.whole)
        if not self.edges:
            names = self.problem.spelt_out(model.free)
            stopped = {names[i] for i in core.held(best.estimate)}
            held |= ends.keys() | {name for name in stopped & fields.keys() if not fields[name]["kinked"]}
        parameters = np.hstack([(values | ends).get(name, nan) for name in self.whole.free])
        return parameters, [
            i for i, name in enumerate(self.problem.spelt_out(self.whole.free)) if name in held
        ]


def restriction_of(fit: Fit, nulls: Sequence[Any]) -> Restriction:
    require_maximum(fit, "a test")
    if not nulls:
        raise TypeError("test needs a null: a wk.Equal, or a mapping such as {'shape': 1}")
    null = Null(fit, nulls)
    if null.rank == 0:
        raise ValueError("the null restricts nothing: the model, with its constraints, meets it anyway")
    if null.own is None and len(fit.estimate.multipliers):
        fit.source.require_data("a test under constraints, which are not saved,")
    if null.space.blueprint:
        return RowRestriction(null)
    if null.space.kinds.keys() != fit.source.shapes.keys() or "df" in map(null.space.name_of, null.involved):
        fit.source.require_data("this test, for which it matters where the bounds were,")
    return FunctionRestriction(null) if isinstance(fit.source, FunctionSource) else ArrayRestriction(null)
