"""Many families fitted to the same data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import inf, pi
from typing import Any, Literal, TypeAlias

import numpy as np

from . import families
from ._censored import Censored, is_scipy_censored
from ._columns import Array, read_column
from ._comparison import Comparison
from ._errors import DataError, EstimationError
from ._family import Family
from ._fit import fit
from ._law import Law
from ._model import Model, title_of
from ._problem import Problem, as_model
from ._result import Fit
from ._row_source import RowSource
from ._verdicts import explain
from .composed import Shifted
from .composed.normalisation import check_mass

Candidate: TypeAlias = Model | type[Family]


def compare(
    y: Any,
    models: Iterable[Candidate] | Mapping[str, Candidate] | None = None,
    *,
    discrete: bool | None = None,
    data: Any = None,
    weights: Any = None,
    truncation: tuple[Any, Any] | None = None,
    nan_policy: Literal["raise", "omit"] = "raise",
    threads: int | None = None,
) -> Comparison:
    """Fit several models to the same data, and rank them by AIC.

    Parameters
    ----------
    y : array-like, str or Censored
        The observations, as for `fit`.
    models : list or dict, optional
        Univariate families and models, all discrete or all continuous; a dict names them. By default, every
        built-in family whose support holds the data, but for circular ones and those that need `trials`.
    discrete : bool, optional
        Which kind of families to try. By default it is the discrete ones if the data are whole numbers >= 0.
    data, weights, truncation, nan_policy, threads
        As for `fit`.

    Returns
    -------
    Comparison
        It prints as a table, and maps names to fits. ``.best`` is the first, and ``.failures`` has the reason
        for each model without an estimate.

    Raises
    ------
    DataError
        If the data are bad, or no model's support holds them.
    EstimationError
        If no model has an estimate.
    ValueError
        If the models' likelihoods are not comparable.
    """
    if not (isinstance(y, Censored) or is_scipy_censored(y) or isinstance(y, str)):
        y = read_column(y, data, "y").values
    observed = {"data": data, "weights": weights, "truncation": truncation, "nan_policy": nan_policy}
    # The normal's support holds everything, so what it rejects is bad for every model.
    sample = Problem(families.Normal, y, **observed)
    if sample.first_row([rule.broken for rule in sample.blueprint.rules]) or not sample.first_row([True]):
        raise sample.data_error()

    remark = ""
    if models is None:
        if discrete is None:
            discrete = _are_counts(sample)
            remark = "The data are whole numbers; discrete=False tries densities." if discrete else ""
        candidates = _built_in(discrete)
    else:
        candidates = _named(models)
        discrete = _common_kind(candidates, discrete)

    fits: dict[str, Fit] = {}
    errors: dict[str, DataError | EstimationError] = {}
    for name, model in candidates.items():
        try:
            _check_one_turn(model, candidates, sample)
            fits[name] = fit(model, y, threads=threads, **observed)
        except (DataError, EstimationError) as error:
            errors[name] = error
        else:
            check_mass(fits[name], model.law, is_needed=True)
    if not fits:  # the Poisson's support is that of all counts, so its complaint is the general one
        raise _first_error({"Poisson": errors["Poisson"]} | errors if "Poisson" in errors else errors)
    _check_same_rows(fits)
    failures = {
        name: f"{error.status}. {explain(error.fit)}" if isinstance(error, EstimationError) else str(error)
        for name, error in errors.items()
        if models is not None or isinstance(error, EstimationError)
    }
    return Comparison(fits, failures, discrete, remark)


def _are_counts(sample: Problem) -> bool:
    """Bins alone say nothing of the values in them. Times to an event are often whole, and are no counts."""
    scheme = sample.blueprint.structure.scheme
    if "exact" not in scheme.kinds or scheme.form == "right":
        return False
    value = sample.blueprint.trace.apply("column", index=0)
    return not sample.first_row([np.isfinite(value) & ((value < 0) | (np.floor(value) != value))])


def _built_in(discrete: bool) -> dict[str, Model]:
    models = {name: getattr(families, name)() for name in families.__all__}
    suitable = {
        name: model
        for name, model in models.items()
        if model.law.discrete == discrete
        and not model.law.periodic
        and not any(domain.known for domain in model.law.domains.values())
    }
    # The geometric family counts trials, from 1. Counts from 0 are its failures.
    return suitable | _named([Shifted(families.Geometric, loc=-1)] if discrete else [])


def _named(models: Iterable[Candidate] | Mapping[str, Candidate]) -> dict[str, Model]:
    if isinstance(models, Mapping):
        return {str(name): as_model(model) for name, model in models.items()}
    if isinstance(models, str) or not isinstance(models, Iterable):
        raise TypeError(
            "models must be a list or a dict of families and models, as in [wk.Gamma, wk.Weibull]"
        )
    named: dict[str, Model] = {}
    for model in map(as_model, models):
        name = title_of(model)
        if name in named:
            raise ValueError(f"two of the models are called {name}; pass a dict to name them")
        named[name] = model
    return named


def _common_kind(models: Mapping[str, Model], discrete: bool | None) -> bool:
    """Whether the models are discrete. A density changes with the units, and a probability does not."""
    if not models:
        raise ValueError("models is empty: there is nothing to compare")
    kinds = {_kind(model.law): name for name, model in reversed(list(models.items()))}
    if len(kinds) > 1:
        described = " and ".join(f"{name} gives {kind}" for kind, name in kinds.items())
        raise ValueError(f"{described}: their likelihoods cannot be compared; compare each kind by itself")
    [(kind, name)] = kinds.items()
    if discrete is not None and discrete != models[name].law.discrete:
        raise ValueError(f"discrete={discrete}, but {name} gives {kind}")
    return models[name].law.discrete


def _kind(law: Law) -> str:
    if law.discrete:
        return "probabilities"
    return "a density with a point mass" if law.has_atom else "a density"


def _check_one_turn(model: Model, rivals: Mapping[str, Model], sample: Problem) -> None:
    """A circular density repeats, so over more than one turn it has more mass than its rivals."""
    if not model.law.periodic or all(rival.law.periodic for rival in rivals.values()):
        return
    angles: Array = sample.arrays[0][np.isfinite(sample.arrays[0])]
    if angles.max(initial=-inf) - angles.min(initial=inf) > 2 * pi:
        raise DataError(
            "the data span more than one turn, so it cannot be compared with densities on the line"
        )


def _check_same_rows(fits: Mapping[str, Fit]) -> None:
    """With nan_policy="omit", a model's own columns may cost it rows."""
    used = {name: _omitted(result) for name, result in fits.items()}
    first, *others = used
    for other in others:
        if not np.array_equal(used[first], used[other]):
            raise DataError(
                f"{first} and {other} omit different rows, so their likelihoods cannot be compared; "
                "drop the incomplete rows first"
            )


def _omitted(result: Fit) -> Array:
    source = result.source
    if not source.omitted_rows or not isinstance(source, RowSource):
        return np.array([], int)
    return np.flatnonzero(np.any([array != array for array in source.problem.arrays], axis=0))


def _first_error(errors: Mapping[str, DataError | EstimationError]) -> Exception:
    for error in errors.values():
        if isinstance(error, EstimationError):
            return EstimationError(f"No model has an estimate. {error}", error.fit)
    return next(iter(errors.values()))
