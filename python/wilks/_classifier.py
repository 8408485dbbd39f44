"""A scikit-learn classifier from a maximum likelihood fit for each class."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from ._columns import Array, check_indexes, read_column
from ._core import many
from ._errors import DataError, EstimationError
from ._extras import needs
from ._fit import fit
from ._fit_many import fit_many
from ._labels import encode
from ._model import Model
from ._problem import as_model
from .families import Normal
from .many._run import fit_stretches
from .multivariate import Multinomial, MultivariateNormal, MultivariateT, is_multivariate

with needs("sklearn", "BayesClassifier"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data

# Entries that are handled at once, which stay in the cache.
_TILE = 1 << 15
# From so many on, the rows of a feature outweigh what it costs to treat that feature apart.
_MANY_ROWS = 5000
# A column whose variance, beside earlier ones, is a smaller share of its own depends on them.
_COLLINEAR = 1e-10


class _Factor(NamedTuple):
    """Of a class's density. A univariate distribution of several features has arrays as its parameters."""

    positions: Array
    dist: Any

    def apart(self) -> Iterator[tuple[int, Model]]:
        dist = self.dist
        for k, j in enumerate(self.positions):
            own = {name: float(slot[k]) for name, slot in dist.slots.items() if np.ndim(slot)}
            yield j, dist.at(dist.law, own)

    def by_tiles(self, X: Array) -> Array:
        """The log-density of each row. The parameters are repeated once, for a tile of rows."""
        height = min(len(X), max(1, _TILE // len(self.positions)))
        dist, total = self.dist, np.empty(len(X))
        slots = {name: np.tile(slot, (height, 1)) for name, slot in dist.slots.items() if np.ndim(slot)}
        tiled = dist.at(dist.law, slots) if slots else dist
        for first in range(0, len(X), height):
            rows = slice(min(first, len(X) - height), first + height)  # the last overlaps, to be as high
            tile = X[rows] if len(self.positions) == X.shape[1] else X[rows].take(self.positions, axis=1)
            total[rows] = tiled.logpdf(tile).sum(axis=1)
        return total


class BayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts the class of least expected loss, from a maximum likelihood fit for each class.

    Parameters
    ----------
    model : family, model, or list of them
        A univariate model is fitted to each feature (naive Bayes), and a list has one for each feature. A
        multivariate model is fitted to the rows.
    priors : array-like, optional
        The classes' probabilities, in the order of `classes_`. By default, their shares of the sample.
    loss : array-like, optional
        ``loss[i][j]`` is the cost of predicting class `j` when the truth is `i`. By default, every mistake
        costs the same. It changes `predict`, and not the probabilities.
    smoothing : float
        Where a class alone has no estimate, as with a constant feature, or one that makes a count impossible,
        the whole sample joins it with this share of its weight. Other fits are left as they are.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    priors_ : ndarray
        Their probabilities.
    features_ : ndarray
        The positions of the features in use. One that is constant over the whole sample is left out, and for
        the multivariate normal and t, so is a linear function of earlier ones.
    distributions_ : list
        For each class, its fitted distribution, or a list with one for each of `features_`. It is None for a
        class without weight.
    """

    def __init__(
        self, model: Any = Normal, *, priors: Any = None, loss: Any = None, smoothing: float = 1e-9
    ) -> None:
        self.model = model
        self.priors = priors
        self.loss = loss
        self.smoothing = smoothing

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits each class to its rows of `X`. Sample weights are frequencies."""
        check_indexes([("X", X), ("sample_weight", sample_weight)])
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        if not 0 <= self.smoothing < 1:
            raise ValueError(f"smoothing must be at least 0 and below 1, not {self.smoothing!r}")
        self.classes_, labels = _classes(y)
        weights = _checked_weights(sample_weight, len(X))
        totals = np.bincount(labels, weights, len(self.classes_))
        self.priors_ = self._checked_priors(totals)
        self._loss = self._checked_loss()

        # With the rows sorted by class, and the features contiguous, every fit reads one stretch of memory.
        order = np.argsort(labels.astype(np.min_scalar_type(len(totals))), kind="stable")
        if weights is not None:
            order = order[weights[order] > 0]
            weights = weights[order]
        columns = _transposed(X, order)
        ends = np.cumsum(np.bincount(labels[order], minlength=len(totals)))
        parts = [slice(start, stop) for start, stop in zip([0, *ends], ends, strict=False)]
        fit_all = self._fit_rows if is_multivariate(self.model) else self._fit_features
        fit_all(columns, weights, parts)
        return self

    def _fit_features(self, columns: Array, weights: Array | None, parts: list[slice]) -> None:
        varies = columns.min(axis=1) < columns.max(axis=1)
        self.features_ = np.flatnonzero(varies)
        self._factors: list[list[_Factor] | None] = _each_class(lambda k, part: [], parts)
        for model, positions in _alike(self.model, varies):
            y = columns if len(positions) == len(columns) else columns[positions]
            params, status = _fit_each(model, y, weights, parts)
            for k, (factors, part) in enumerate(zip(self._factors, parts, strict=True)):
                if factors is None:
                    continue
                own = {name: values[k] for name, values in params.items()}
                is_regular = self._smooth(model, own, status[k], y, weights, part)
                if is_regular.any():
                    dist = model.at(model.law, {name: values[is_regular] for name, values in own.items()})
                    factors.append(_Factor(positions[is_regular], dist))
                for j in positions[~is_regular]:
                    dist = self._fit_class(model, columns[j], weights, k, part, f"feature {j} of ")
                    factors.append(_Factor(np.array([j]), dist))

    def _smooth(
        self,
        model: Model,
        params: dict[str, Array],
        status: Array,
        y: Array,
        weights: Array | None,
        part: slice,
    ) -> Array:
        """Mends a class's `params` as `_estimate` would. Returns which features then share a distribution."""
        if not params.keys() <= model.slots.keys():  # a mixture's fractions are no slots
            return np.zeros(len(y), bool)
        is_regular: Array = status == "converged"
        if not self.smoothing or is_regular.all():
            return is_regular
        needs_all = ~is_regular & (status != "invalid") & ((status != "boundary") | _is_discrete(model))
        if needs_all.any():
            joined = self._joined(weights, y.shape[1], part)
            smoothed = fit_many(model, y[needs_all], weights=joined, on_failure="ignore", progress=False)
            for name, values in smoothed.params.items():
                params[name][needs_all] = values
            is_regular[needs_all] = smoothed.status == "converged"
        return is_regular

    def _fit_rows(self, columns: Array, weights: Array | None, parts: list[slice]) -> None:
        model = self.model() if isinstance(self.model, type) else self.model

        def fit_classes(features: Array, y: Array) -> None:
            def fit_class(k: int, part: slice) -> list[_Factor]:
                return [_Factor(features, self._fit_class(model, y, weights, k, part, ""))] if y.size else []

            self.features_, self._factors = features, _each_class(fit_class, parts)

        try:
            fit_classes(np.arange(len(columns)), columns.T)
        except EstimationError:
            is_free = not any(np.ndim(value) for value in model.params.values())
            if not (isinstance(model, MultivariateNormal | MultivariateT) and is_free):
                raise
            if len(features := _independent(columns)) == len(columns):
                raise
            fit_classes(features, columns[features].T)

    @property
    def distributions_(self) -> list[Any]:
        """For each class, its distribution, or a list with one for each of `features_`."""

        def of_class(factors: list[_Factor]) -> Any:
            if factors and is_multivariate(factors[0].dist):
                return factors[0].dist
            by_feature = dict(pair for factor in factors for pair in factor.apart())
            return [by_feature[j] for j in self.features_.tolist()]

        return [None if factors is None else of_class(factors) for factors in self._factors]

    def _fit_class(self, model: Any, y: Array, weights: Array | None, k: int, part: slice, what: str) -> Any:
        try:
            result = self._estimate(partial(fit, model), y, weights, part)
        except (DataError, EstimationError) as error:
            where = f"{what}class {self.classes_[k]!s:.60}, with rows counted within the class"
            error.args = (f"In {where}: {error}", *error.args[1:])
            raise
        if isinstance(model, Multinomial):  # new rows may have other totals than these happen to share
            return Multinomial(result.dist.params["p"], trials=model.trials)
        return result.dist

    def _estimate(self, fit_to: Callable[..., Any], y: Array, weights: Array | None, part: slice) -> Any:
        try:
            result = fit_to(y[part], weights=None if weights is None else weights[part])
            if not (self.smoothing and result.status == "boundary" and _is_discrete(result.dist)):
                return result
        except EstimationError:
            if not self.smoothing:
                raise
        return fit_to(y, weights=self._joined(weights, len(y), part))

    def _joined(self, weights: Array | None, rows: int, part: slice) -> Array:
        """The weights of a class that the whole sample has joined."""
        own = np.ones(rows) if weights is None else weights
        joined = own * (self.smoothing * own[part].sum() / own.sum())
        joined[part] += own[part]
        return np.asarray(joined)

    def _checked_priors(self, totals: Array) -> Array:
        if self.priors is None:
            return np.asarray(totals / totals.sum())
        priors = np.array(self.priors, float)
        if priors.shape != totals.shape or not (priors >= 0).all() or abs(priors.sum() - 1) > 1e-6:
            raise ValueError(f"priors must be {len(totals)} probabilities that sum to 1, one for each class")
        return priors

    def _checked_loss(self) -> Array | None:
        if self.loss is None:
            return None
        loss, count = np.array(self.loss, float), len(self.classes_)
        if loss.shape != (count, count) or not np.isfinite(loss).all():
            raise ValueError(f"loss must be a finite {count} by {count} matrix: true classes by predictions")
        return loss

    def predict_joint_log_proba(self, X: Any) -> Array:
        """The log of the prior times the density, for each row and class."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        with np.errstate(divide="ignore"):
            joint = np.repeat(np.log(self.priors_)[:, None], len(X), axis=1)
        columns = cache(lambda: _transposed(X, None))
        for total, factors in zip(joint, self._factors, strict=True):
            if factors is None:
                total[:] = -np.inf
            for factor in factors or ():
                if is_multivariate(factor.dist):
                    total += factor.dist.logpdf(
                        X if len(factor.positions) == X.shape[1] else X[:, factor.positions]
                    )
                elif len(X) < _MANY_ROWS:
                    total += factor.by_tiles(X)
                else:
                    for j, dist in factor.apart():
                        total += dist.logpdf(columns()[j])
        return joint.T

    def _log_odds(self, X: Any) -> Array:
        """Against each row's likeliest class."""
        joint = self.predict_joint_log_proba(X)
        highest = joint.max(axis=1, keepdims=True)
        if not (is_finite := np.isfinite(highest)).all():
            raise DataError(
                f"row {is_finite.argmin()} of X is outside the support of every class, or on a pole of a "
                "density, so it has no posterior; choose a model whose support holds it"
            )
        return np.asarray(joint - highest)

    def predict_log_proba(self, X: Any) -> Array:
        """The log of each class's posterior probability, for each row."""
        odds = self._log_odds(X)
        return np.asarray(odds - np.log(np.exp(odds).sum(axis=1, keepdims=True)))

    def predict_proba(self, X: Any) -> Array:
        """Each class's posterior probability, for each row."""
        odds = np.exp(self._log_odds(X))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """The class of least expected loss, for each row."""
        odds = self._log_odds(X)
        merit = odds if self._loss is None else -(np.exp(odds) @ self._loss)
        return np.asarray(self.classes_[merit.argmax(axis=1)])


def _classes(y: Array) -> tuple[Array, Array]:
    """The sorted labels, and the position of each row's among them."""
    if not (are_whole := y.dtype.kind in "biu"):
        check_classification_targets(y)
    labels, examples = many.rank_keys(encode(y, 1, as_keys=True).ordinals(), 1)
    # Whole numbers are classes, though scikit-learn warns if most of them are distinct.
    if are_whole and 2 * len(examples) > len(y):
        check_classification_targets(y)
    return y[examples], labels


def _each_class(
    fit_class: Callable[[int, slice], list[_Factor]], parts: list[slice]
) -> list[list[_Factor] | None]:
    return [fit_class(k, part) if part.stop > part.start else None for k, part in enumerate(parts)]


def _fit_each(
    model: Model, y: Array, weights: Array | None, parts: list[slice]
) -> tuple[dict[str, Array], Array]:
    """The estimates and the verdicts, with a row for each class and a column for each row of `y`."""
    starts = np.add.outer(np.arange(0, y.size, y.shape[1]), [part.start for part in parts])
    repeated = None if weights is None else np.tile(weights, len(y))
    fits = fit_stretches(model, y.ravel(), repeated, np.append(starts, y.size))
    params = {name: values.reshape(starts.shape).T.copy() for name, values in fits.params.items()}
    return params, fits.status.reshape(starts.shape).T


def _alike(models: Any, wanted: Array) -> list[tuple[Model, Array]]:
    """Each model, with the positions of the wanted features that have it."""
    if not isinstance(models, list | tuple):
        return [(as_model(models), np.flatnonzero(wanted))] * bool(wanted.any())
    if len(models) != len(wanted):
        raise ValueError(f"model lists {len(models)} models, but X has {len(wanted)} features")
    groups: dict[int, list[int]] = {}
    for j in np.flatnonzero(wanted).tolist():
        groups.setdefault(id(models[j]), []).append(j)
    return [(as_model(models[positions[0]]), np.array(positions)) for positions in groups.values()]


def _is_discrete(dist: Any) -> bool:
    return bool(dist.discrete if is_multivariate(dist) else dist.law.discrete or dist.law.has_atom)


def _checked_weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = read_column(sample_weight, None, "sample_weight").values.astype(float)
    if len(weights) != rows:
        raise DataError(f"sample_weight has {len(weights)} rows, but X has {rows}")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise DataError("sample_weight must be finite and >= 0, and the weights must not all be zero")
    return weights


def _transposed(X: Array, order: Array | None) -> Array:
    columns = np.empty((X.shape[1], len(X if order is None else order)), X.dtype)
    step = max(64, _TILE // X.shape[1])
    for first in range(0, columns.shape[1], step):
        rows = slice(first, first + step)
        columns[:, rows] = (X[rows] if order is None else X[order[rows]]).T
    return columns


def _independent(columns: Array) -> Array:
    """The positions of the columns that are no linear function of earlier ones."""
    centred = columns - columns[:, :1].astype(float)
    centred -= centred.mean(axis=1, keepdims=True)
    sizes = np.maximum(centred.max(axis=1), -centred.min(axis=1))
    centred /= np.where(sizes > 0, sizes, 1)[:, None]
    gram = centred @ centred.T
    squares, kept = np.diag(gram).copy(), []
    for j in range(len(gram)):
        if gram[j, j] > _COLLINEAR * squares[j]:
            kept.append(j)
            gram[j:, j:] -= np.outer(gram[j:, j], gram[j, j:] / gram[j, j])
    return np.array(kept, int)
