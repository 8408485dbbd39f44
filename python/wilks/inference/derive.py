"""Functions of the parameters, with their errors and intervals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from .. import _core
from .._model import Model
from .._pickled import Pickled
from .._row_source import RowSource
from .._traced_estimates import EstimateTrace
from .._verdicts import require_maximum
from ._quantities import check_rows_are_used, distributions_of, trace_quantities
from ._subject import subject_of
from ._traced_distribution import Rows, TracedDistribution
from .confint import intervals
from .intervals import Alternative, Interval, Method, Target
from .profiles import Profile, profile_of

if TYPE_CHECKING:
    from .._result import Fit


class Derived(Pickled):
    """A function of a fit's parameters. `Fit.derive` makes it."""

    def __init__(self, fit: Fit, target: Target) -> None:
        self._fit, self._target = fit, target

    @property
    def value(self) -> Any:
        """Its maximum likelihood estimate: a number or an array."""
        return self._target.quantities.shaped(self._target.values)

    @property
    def se(self) -> Any:
        """Its standard error by the delta method; NaN if it depends on a parameter that has none."""
        return self._target.quantities.shaped(self._target.errors)

    def confint(
        self,
        level: float = 0.95,
        method: Method | None = None,
        *,
        alternative: Alternative = "two-sided",
        **options: Any,
    ) -> Interval:
        """Its confidence interval, for each value by itself. The arguments are those of `Fit.confint`."""
        return intervals(self._fit, [self._target], level, method, alternative, options)[0]

    def profile(self, values: Any = None, *, level: float = 0.95, points: int = 41) -> Profile:
        """Its profile log-likelihood. The arguments are those of `Fit.profile`."""
        return profile_of(self._fit, self._target, values, level, points)

    def __repr__(self) -> str:
        return f"Derived(value={self.value!r}, se={self.se!r})"


def _saved_distribution(
    fit: Fit, at: Any, given: Mapping[str, Any], trace: EstimateTrace
) -> TracedDistribution:
    """A fit without its data knows only the law at its estimate, and none of the limits."""
    source: Any = fit.source
    own = {name: value for name, value in source.values.items() if name not in source.covariates}
    leaves = {name: trace.estimate(name) for name in fit.params}
    if source.limit is None:
        leaves = source.law.unreport(leaves)
    else:
        leaves = {name: leaves[name] for name, value in own.items() if fit.params.get(name) == value}
    if own.keys() - leaves.keys():
        source.refuse("dist, at a limit whose parameters are not among the estimates,")
    rows = Rows(source.model, source.covariates, at, given, trace)
    return rows.distribution(source.law, {name: leaves[name] for name in own})


def _distributions(
    fit: Fit, at: Any, given: Mapping[str, Any], trace: EstimateTrace
) -> Iterator[tuple[tuple[int, ...], Any]]:
    if isinstance(fit.source, RowSource):
        yield from distributions_of(fit.source.problem, at, given)(trace)
    elif isinstance(fit.source.model, Model):
        yield (), _saved_distribution(fit, at, given, trace)
    else:
        raise TypeError(
            f"g can take dist only in a fit of a univariate family, not of {fit.source.title}; "
            "write it in the parameters"
        )


def derive(fit: Fit, g: Callable[..., Any], at: Any = None, **given: Any) -> Derived:
    """A function of the parameters, such as a return level or a ratio, with its error and interval.

    Parameters
    ----------
    g : callable
        A smooth NumPy formula that returns a number or an array. It names free parameters as its arguments,
        or takes ``params``, a mapping of them all, or ``dist``, the fitted distribution.
    at : table, mapping or matrix, optional
        For ``dist`` in a model with predictors: the covariates, as for `predict`. It then has a distribution
        for each row, or just one for a mapping of single values.
    **given
        Offsets, exposures and known slots for those rows, as for `predict`.

    Returns
    -------
    Derived
        With ``.value``, ``.se``, ``.confint()`` and ``.profile()``.

    Examples
    --------
    >>> wk.fit(wk.GEV, maxima).derive(lambda dist: dist.ppf(0.99)).confint()  # doctest: +SKIP
    """
    require_maximum(fit, "derive")
    shapes, estimate = fit.source.shapes, fit.estimate
    check_rows_are_used(g, shapes, at, given)
    quantities = trace_quantities(g, shapes, partial(_distributions, fit, at, given))
    is_on_edge = fit.status == "boundary" and not estimate.limits and fit.source.problem is not None
    needs_subject = is_on_edge or any(one.reads_parameters(estimate.limits) for one in quantities.flat)
    subject = subject_of(fit, "this function") if needs_subject else None
    is_observed = fit.cov_kind == "observed"
    found = _core.profile.measure(quantities.flat, estimate, estimate.correlation, subject, is_observed)
    return Derived(fit, Target(quantities, found[0], found[1]))
