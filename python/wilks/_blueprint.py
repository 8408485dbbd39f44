"""Traces a model into the specification that the core compiles."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import lru_cache
from math import isnan, nan, prod
from typing import Any

import numpy as np

from . import _core
from ._cache import CACHE_SIZE, cached, cached_property
from ._domains import Domain, real
from ._expr import Expr, Trace, Value, Values
from ._fillings import Predicted, Regressed, Structure, can_leave, filling_rules, weight_rules
from ._law import Limit
from ._ranges import describe_parameter, describe_predictor, is_regular
from ._schemes import EXACT, Known, Observation, Scheme
from ._slots import FREE, MAX_CHOICES, Param
from .regression._trend import trend_of

_WIDEST = 1e145  # its square is still a double, with room for a narrow peak


class Blueprint:
    """A traced model, with its limits."""

    def __init__(
        self, structure: Structure, larger: Blueprint | None = None, limit: Limit | None = None
    ) -> None:
        self.structure = structure
        self._origin = larger, limit
        self.law = law = structure.law
        self.trace = Trace()
        self.fillings = dict(zip(law.domains, structure.fillings, strict=True))
        self.regressed = {name: one for name, one in self.fillings.items() if isinstance(one, Regressed)}
        self.free: dict[str, Param] = {}  # a linear predictor counts as one
        self.domains: dict[str, Domain] = {}  # of the free parameters
        self.leaves: dict[str, Expr] = {}
        self.pinned: dict[str, Expr] = {name: known.leaf(self.trace) for name, known in structure.pinned}
        self.values = {name: self._fill(name) for name in law.domains}  # of the slots
        self.observation = Observation(structure.scheme, self.trace, law, self.values)
        self.rules = weight_rules(self.trace, structure.weights)
        for name, filling in self.fillings.items():
            self.rules += filling_rules(self.trace, name, law.domains[name], filling)
        self.rules += self.observation.rules

        # For each slot and parameter of the largest model, the one that it is here, or its value here.
        self.sources: dict[str, str | float] = {name: name for name in self._named}
        self.largest: Blueprint = self if larger is None else larger.largest
        approach = []
        if larger is not None and limit is not None:
            self.sources = {name: self._source(source, limit) for name, source in larger.sources.items()}
            near = {**self.values, **self.pinned, **limit.near(self._central_values()), **self.leaves}
            approach = [near[name] for name in larger.free]
        self.reported = self._report()
        self.shapes: dict[str, tuple[int, ...]] = dict.fromkeys(self.reported, ())
        with self.trace.summaries():
            self._sample, self._trend = self._detrend()
            self._fields = self._specify(approach)
        self.limits = [self._limit(limit) for limit in law.limits() if self._can_reach(limit)]

    def _fill(self, name: str) -> Expr:
        filling, domain = self.fillings[name], self.law.domains[name]
        if isinstance(filling, Known):
            return filling.leaf(self.trace, domain.is_positive)
        if isinstance(filling, Param):
            return self._add_parameter(name, domain, filling)
        if isinstance(filling, Regressed):
            self.leaves[name] = self.trace.apply("predictor", index=filling.design)
            self.free[name], self.domains[name] = FREE, real
            return self.trace.lift(filling.link.parameter(self.leaves[name] + filling.shift(self.trace)))
        parameters = {}
        for own, default in filling.curve.defaults.items():
            if own != name and own in self.fillings:
                raise ValueError(f"the function for {name} has a parameter {own!r}, like a slot; rename it")
            param = default if isinstance(default, Param) else Param(start=default)
            made = self.pinned | self.leaves
            parameters[own] = made[own] if own in made else self._add_parameter(own, real, param)
        return self.trace.lift(
            filling.curve([known.leaf(self.trace) for known in filling.columns], parameters)
        )

    def _add_parameter(self, name: str, domain: Domain, param: Param) -> Expr:
        self.leaves[name] = self.trace.apply("parameter", index=len(self.free), flag=domain.is_positive)
        self.free[name], self.domains[name] = param, domain
        return self.leaves[name]

    @property
    def _named(self) -> Values:
        return self.values | self.pinned | self.leaves

    def _central_values(self) -> Values:
        """One number for each slot."""
        with self.trace.summaries():
            return {name: value.mean() for name, value in self.values.items()}

    def _out_of_range(self) -> list[Value]:
        """Conditions under which a predictor has left the range of its slot."""
        domains = self.law.domains
        names = (name for name, filling in self.fillings.items() if can_leave(filling, domains[name]))
        return [bad for name in names for bad in domains[name].excludes(self.values[name])]

    def _least_squares(self) -> tuple[int, int] | None:
        """The residual and the index of sigma, if this is least squares with a curve."""
        if self.law.least_squares is None or self.structure.scheme != EXACT or self.regressed:
            return None
        mean, sigma = self.law.least_squares
        if not isinstance(self.fillings[mean], Predicted) or isinstance(self.fillings[sigma], Predicted):
            return None
        residual = self.observation.typical - self.values[mean]
        if sigma in self.free:
            return (residual / np.where(self._magnitude(), self._magnitude(), 1)).id, list(self.free).index(
                sigma
            )
        return (residual / self.values[sigma]).id, -1

    def _magnitude(self) -> Value:
        return np.maximum(self.observation.typical.max(), -self.observation.typical.min())

    def _is_too_wide(self) -> Value:
        y = self.observation.typical
        spread = y.quantile(0.75) - y.quantile(0.25)
        return (spread > 0) & (y.max() - y.min() > _WIDEST * spread)

    def _source(self, source: str | float, limit: Limit) -> str | float:
        return source if not isinstance(source, str) or source in self._named else limit.at.get(source, nan)

    def _report(self) -> Values:
        values = {
            name: self._named[source] if isinstance(source, str) else self.trace.lift(source)
            for name, source in self.sources.items()
        }
        free = list(self.largest.free)
        reported = list(self.largest.law.report(values, [n for n in free if n not in self.regressed]).items())
        # A predictor is reported as it is, before the estimates of the slots that follow it.
        for name in self.regressed:
            later = free[free.index(name) :]
            place = next((k for k, (other, _) in enumerate(reported) if other in later), len(reported))
            reported.insert(place, (name, self.leaves[name]))
        return dict(reported)

    def _reports_parameters(self) -> bool:
        leaves = self._ids(list(self.leaves.values()))
        return not self.regressed and self._ids(list(self.reported.values())) == leaves

    def _can_reach(self, limit: Limit) -> bool:
        for name in self.fillings.keys() - limit.law.domains.keys():
            param = self.fillings[name]
            if isinstance(param, Known) and isnan(limit.at.get(name, 0)):
                continue
            if not isinstance(param, Param) or param.prior is not None or param.choices is not None:
                return False
            if param != FREE and not param.least <= limit.at.get(name, nan) <= param.most:
                return False
        return True

    def _limit(self, limit: Limit) -> Blueprint:
        fillings = tuple(self.fillings.get(name, FREE) for name in limit.law.domains)
        return Blueprint(self.structure._replace(law=limit.law, fillings=fillings), self, limit)

    def _log_prior(self) -> Value:
        priors = ((param.prior, self.leaves[name]) for name, param in self.free.items())
        return sum(prior.logpdf(value) for prior, value in priors if prior is not None)

    def _detrend(self) -> tuple[Expr, tuple[int, int, bool] | None]:
        """The sample that starts and guesses see, and the fields of a _core.Trend if they see residuals."""
        y = self.observation.typical
        for name, one in self.regressed.items():
            # A prior may keep the coefficients far from least squares, which may leave no residual at all.
            if one.prior is None and (trend := trend_of(self.law, name, one.link)):
                shift = one.shift(self.trace)
                residual = self.trace.id(trend.residual(y, self.leaves[name] + shift))
                fields = list(self.free).index(name), residual, self.law.least_squares is not None
                return trend.removed(y, self.leaves[name] + (shift - shift.mean())), fields
        return y, None

    def _starts(self) -> tuple[list[Values], bool]:
        """The starts, and whether they are the one maximum."""
        y = self._sample
        fixed = {name: value.mean() for name, value in self.values.items() if not value.on_parameters}
        is_plain = all(
            filling == FREE or (isinstance(filling, Known) and filling.op == "setting")
            for filling in self.fillings.values()
        )
        if not self.free:
            return [{}], True
        if is_plain and self.structure.scheme == EXACT and (maximum := self.law.closed_form(y, fixed)):
            return [maximum], True
        return self.law.starts(y, fixed), False

    def _describe(self, name: str, starts: list[Values], is_shape: bool) -> dict[str, Any]:
        leaf, seen = self.leaves[name], self.observation
        if name in self.regressed:
            values = [start[name] for start in starts[:1] if name in start]
            return describe_predictor(
                leaf, self.law.domains[name], self.regressed[name], seen, self._sample, values
            )
        return describe_parameter(
            leaf, self.domains[name], self.free[name], seen, self._sample, name in self.law.kinks, is_shape
        )

    def _start_ids(self, start: Values) -> tuple[int, ...]:
        levels = {
            name: one.level(self.trace, start[name]) for name, one in self.regressed.items() if name in start
        }
        return self._ids([{**start, **levels}.get(name, nan) for name in self.free])

    def _linear(self, filling: Regressed) -> tuple[bool, int]:
        """The fields of a _core.LinearSpecification."""
        prior = filling.prior
        log_prior = -1 if prior is None else self.trace.id(prior.logpdf(self.trace.apply("column", index=0)))
        return filling.link.is_unit_free, log_prior

    def _specify(self, approach: list[Value]) -> dict[str, Any]:
        seen, node = self.observation, self.trace.id
        law = self.law
        starts, closed_form = self._starts()
        shapes = self.trace.shapes_among(self.leaves)
        parameters = [self._describe(name, starts, name in shapes) for name in self.free]
        if prod(len(fields["choices"]) or 1 for fields in parameters) > MAX_CHOICES:
            raise ValueError(f"the parameters' choices make more than {MAX_CHOICES:,} combinations")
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
            "outside": self._ids(seen.outside + self._out_of_range()),
            "invalid": self._ids([rule.broken for rule in self.rules]),
            "outcome": seen.outcome,
            "regular": all(is_regular(one, law.closed_ends) for one in parameters),
            "magnitude": node(self._magnitude()),
            "range": node(seen.typical.max() - seen.typical.min()),
            "is_too_wide": node(self._is_too_wide()),
            "is_constant": node(seen.is_constant),
            "starts": list(dict.fromkeys(map(self._start_ids, starts))),
            "closed_form": closed_form,
            "singular": self.law.singular,
            "reported": () if self._reports_parameters() else self._ids(list(self.reported.values())),
            "approach": self._ids(approach),
            "curve": self._least_squares(),
            "linear": [
                self._linear(one) for one in sorted(self.regressed.values(), key=lambda one: one.design)
            ],
            "trend": self._trend,
        }

    def _degenerate(self) -> Value:
        seen = self.observation
        own = self.trace.lift(self.law.degenerate_within(seen.typical, self.values, seen.window)).max()
        return np.maximum(own, seen.has_run_away())

    def _ids(self, values: list[Value]) -> tuple[int, ...]:
        return tuple(map(self.trace.id, values))

    def _specification(self) -> _core.Specification:
        parameters = [_core.ParameterSpecification(**fields) for fields in self._fields["parameters"]]
        outcome = self._fields["outcome"] and _core.Outcome(*self._fields["outcome"])
        curve = self._fields["curve"] and _core.LeastSquares(*self._fields["curve"])
        linear = [_core.LinearSpecification(*fields) for fields in self._fields["linear"]]
        trend = self._fields["trend"] and _core.Trend(*self._fields["trend"])
        built = {
            "parameters": parameters,
            "outcome": outcome,
            "curve": curve,
            "linear": linear,
            "trend": trend,
        }
        fields: dict[str, Any] = self._fields | built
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

    @property
    def parameter_fields(self) -> list[dict[str, Any]]:
        """Those of a _core.ParameterSpecification, for each free parameter."""
        return list(self._fields["parameters"])

    def at_limit(self, limit: Limit) -> Blueprint | None:
        """Whatever the values of the slots that it drops. None if one holds a predictor or a prior."""
        dropped = (self.fillings[name] for name in self.fillings.keys() - limit.law.domains.keys())
        is_plain = all(type(one) is Known or (type(one) is Param and one.prior is None) for one in dropped)
        return self._limit(limit) if is_plain else None

    def fixing(self, names: tuple[str, ...], first_setting: int) -> Blueprint:
        """With further settings for these parameters. It still reports all the estimates."""
        if not names:
            return self
        settings = {name: Known("setting", k) for k, name in enumerate(names, first_setting)}
        fillings = tuple(settings.pop(name, filling) for name, filling in self.fillings.items())
        structure = self.structure._replace(fillings=fillings, pinned=tuple(settings.items()))
        same = None if self.largest is self else Limit(self.law, {}, lambda p: {})
        return cached(("fixing", self, names, first_setting), lambda: Blueprint(structure, self, same))

    def is_current(self) -> bool:
        """Whether users' functions still compute what they did when it was traced."""
        return self.structure.is_pure or blueprint_of(self.structure)._key == self._key

    def observing(self, scheme: Scheme) -> Blueprint:
        structure = self.structure._replace(scheme=scheme)
        return blueprint_of(structure) if self.largest is self else Blueprint(structure, *self._origin)

    def limit_paths(self) -> Iterator[tuple[int, ...]]:
        """The ways to this model, and to all that its limits lead to."""
        yield ()
        for k, limit in enumerate(self.limits):
            yield from ((k, *rest) for rest in limit.limit_paths())

    def limit_at(self, path: list[int]) -> Blueprint:
        return self.limits[path[0]].limit_at(path[1:]) if path else self


_traced_once = lru_cache(CACHE_SIZE)(Blueprint)


@lru_cache(8)  # few, since users' functions keep alive what they have captured
def _traced_as_sketched(structure: Structure, sketch: Hashable) -> Blueprint:
    return Blueprint(structure)


def blueprint_of(structure: Structure) -> Blueprint:
    if structure.is_pure:
        return _traced_once(structure)
    try:
        key = structure, structure.sketch()
        hash(key)
    except Exception:  # the fit may not need the formula at fault, and else says what is wrong with it
        return Blueprint(structure)
    return _traced_as_sketched(*key)
