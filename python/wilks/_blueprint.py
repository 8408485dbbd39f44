"""Traces a model into the specification that the core compiles."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property, lru_cache
from math import inf, nan, prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._cache import CACHE_SIZE, cached
from ._expr import Expr, Trace, Value, Values
from ._law import Law, Limit
from ._ranges import describe_parameter, is_regular
from ._schemes import EXACT, Known, Observation, Rule, Scheme, missing_rule
from ._slots import FREE, MAX_CHOICES, Param

Filling: TypeAlias = Param | Known


class Structure(NamedTuple):
    """All of a fit that is not numbers. Fits of one structure share their compiled model."""

    law: Law
    fillings: tuple[Filling, ...]
    scheme: Scheme
    columns: int
    weights: int  # their column, or -1


class Blueprint:
    """A traced model, with its limits."""

    def __init__(
        self, structure: Structure, larger: Blueprint | None = None, limit: Limit | None = None
    ) -> None:
        self.structure = structure
        self.law = law = structure.law
        self.trace = Trace()
        self.fillings = dict(zip(law.domains, structure.fillings, strict=True))
        self.free = {name: filling for name, filling in self.fillings.items() if isinstance(filling, Param)}
        self.values = {name: self._leaf(name) for name in law.domains}
        self.observation = Observation(structure.scheme, self.trace, law, self.values)
        self.rules = self._column_rules() + self.observation.rules

        # For each parameter of the largest model, the one that it is here, or its value in this limit.
        self.sources: dict[str, str | float] = {name: name for name in law.domains}
        self.largest: Blueprint = self if larger is None else larger.largest
        approach = []
        if larger is not None and limit is not None:
            self.sources = {name: self._source(source, limit) for name, source in larger.sources.items()}
            near = {**self.values, **limit.near(self.values)}
            approach = [near[name] for name in larger.free]
        self.reported = self._report()
        self.shapes: dict[str, tuple[int, ...]] = dict.fromkeys(self.reported, ())
        with self.trace.summaries():
            self._fields = self._specify(approach)
        self.limits = [self._limit(limit) for limit in law.limits() if self._can_reach(limit)]

    def _leaf(self, name: str) -> Expr:
        filling, positive = self.fillings[name], self.law.domains[name].is_positive
        if isinstance(filling, Known):
            return filling.leaf(self.trace, positive)
        return self.trace.apply("parameter", index=list(self.free).index(name), flag=positive)

    def _column_rules(self) -> list[Rule]:
        rules = []
        if (column := self.structure.weights) >= 0:
            weight = self.trace.apply("column", index=column)
            rules.append(missing_rule(weight, column))
            rules += [
                Rule(bad, column, "a weight must be finite and >= 0") for bad in (weight < 0, weight >= inf)
            ]
        for name, filling in self.fillings.items():
            if isinstance(filling, Known) and filling.op == "column":
                value, domain = self.values[name], self.law.domains[name]
                rules.append(missing_rule(value, filling.position))
                rules += [
                    Rule(bad, filling.position, f"{name} must be {domain}") for bad in domain.excludes(value)
                ]
        return rules

    def _source(self, source: str | float, limit: Limit) -> str | float:
        return source if not isinstance(source, str) or source in self.values else limit.at.get(source, nan)

    def _report(self) -> Values:
        values = {
            name: self.values[source] if isinstance(source, str) else self.trace.lift(source)
            for name, source in self.sources.items()
        }
        return self.largest.law.report(values, list(self.largest.free))

    def _reports_parameters(self) -> bool:
        return self._ids(list(self.reported.values())) == self._ids([self.values[name] for name in self.free])

    def _can_reach(self, limit: Limit) -> bool:
        for name in self.fillings.keys() - limit.law.domains.keys():
            param = self.free.get(name)
            if param is None or param.prior is not None or param.choices is not None:
                return False
            if param != FREE and not param.least <= limit.at.get(name, nan) <= param.most:
                return False
        return True

    def _limit(self, limit: Limit) -> Blueprint:
        fillings = tuple(self.fillings.get(name, FREE) for name in limit.law.domains)
        return Blueprint(self.structure._replace(law=limit.law, fillings=fillings), self, limit)

    def _log_prior(self) -> Value:
        priors = ((param.prior, self.values[name]) for name, param in self.free.items())
        return sum(prior.logpdf(value) for prior, value in priors if prior is not None)

    def _starts(self) -> tuple[list[Values], bool]:
        """The starts, and whether they are the one maximum."""
        y = self.observation.typical
        fixed = {name: value.mean() for name, value in self.values.items() if name not in self.free}
        is_plain = all(param == FREE for param in self.free.values()) and not any(
            value.on_rows for value in self.values.values()
        )
        if not self.free:
            return [{}], True
        if is_plain and self.structure.scheme == EXACT and (maximum := self.law.closed_form(y, fixed)):
            return [maximum], True
        return self.law.starts(y, fixed), False

    def _specify(self, approach: list[Value]) -> dict[str, Any]:
        seen, node = self.observation, self.trace.id
        support, law = self.law.support(self.values), self.law
        parameters = [
            describe_parameter(self.values[name], law.domains[name], param, seen, support, name in law.kinks)
            for name, param in self.free.items()
        ]
        if prod(len(fields["choices"]) or 1 for fields in parameters) > MAX_CHOICES:
            raise ValueError(f"the parameters' choices make more than {MAX_CHOICES:,} combinations")
        starts, closed_form = self._starts()
        for start in starts:
            if unknown := start.keys() - self.values.keys():
                raise TypeError(
                    f"the start of {self.law.name} has {unknown.pop()!r}, which is not a parameter"
                )
        return {
            "columns": self.structure.columns,
            "responses": 2 if self.structure.scheme.form == "interval" else 1,
            "parameters": parameters,
            "log_density": node(seen.log_density),
            "log_prior": node(self._log_prior()),
            "degenerate": node(self._degenerate()),
            "outside": self._ids(seen.outside),
            "invalid": self._ids([rule.broken for rule in self.rules]),
            "outcome": seen.outcome if all(map(is_regular, parameters)) and not law.has_atom else None,
            "magnitude": node(np.maximum(seen.typical.max(), -seen.typical.min())),
            "is_constant": node(seen.is_constant),
            "starts": list(
                dict.fromkeys(self._ids([start.get(name, nan) for name in self.free]) for start in starts)
            ),
            "closed_form": closed_form,
            "singular": self.law.singular,
            "reported": () if self._reports_parameters() else self._ids(list(self.reported.values())),
            "approach": self._ids(approach),
        }

    def _degenerate(self) -> Value:
        return self.trace.lift(self.law.degenerate(self.observation.typical, self.values)).max()

    def _ids(self, values: list[Value]) -> tuple[int, ...]:
        return tuple(map(self.trace.id, values))

    def _specification(self) -> _core.Specification:
        parameters = [_core.ParameterSpecification(**fields) for fields in self._fields["parameters"]]
        outcome = self._fields["outcome"] and _core.Outcome(*self._fields["outcome"])
        fields: dict[str, Any] = self._fields | {"parameters": parameters, "outcome": outcome}
        return _core.Specification(self.trace.graph, **fields)

    @cached_property
    def _key(self) -> Hashable:
        return self.trace.graph.fingerprint(), repr(self._fields), *(limit._key for limit in self.limits)

    @cached_property
    def estimator(self) -> _core.Estimator:
        return cached(
            ("estimator", self._key),
            lambda: _core.Estimator(self._specification(), [limit.estimator for limit in self.limits]),
        )

    @cached_property
    def natural_model(self) -> _core.NaturalModel:
        return cached(("natural", self._key), lambda: _core.NaturalModel(self._specification()))

    def limit_at(self, path: list[int]) -> Blueprint:
        return self.limits[path[0]].limit_at(path[1:]) if path else self


_traced_once = lru_cache(CACHE_SIZE)(Blueprint)


def blueprint_of(structure: Structure) -> Blueprint:
    """A user's formula is traced for every fit, because a value that it captures may have changed."""
    for filling in structure.fillings:
        if type(filling) is Param and filling.prior is not None and not filling.prior.law.pure:
            return Blueprint(structure)
    return _traced_once(structure) if structure.law.pure else Blueprint(structure)
