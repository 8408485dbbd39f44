"""The kinds of value that a multivariate family's parameters have."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._columns import Array, as_numbers


def _require(holds: Any, name: str, rule: str, values: Array) -> None:
    if not np.all(holds):
        raise ValueError(f"{name} must be {rule}, not {values[~holds].flat[0]}")


def _finite(name: str, values: Array) -> Array:
    _require(np.isfinite(values), name, "finite", values)
    return values


def _positive(name: str, values: Array) -> Array:
    _require(values > 0, name, "> 0", values)
    return values


def _mirrored(matrix: Array) -> Array:
    return np.where(np.tri(len(matrix), dtype=bool), matrix, matrix.T)


def _definite(name: str, matrix: Array) -> Array:
    """A number or a vector stands for a diagonal."""
    _positive(f"the diagonal of {name}", np.diag(matrix) if matrix.ndim == 2 else matrix)
    if _finite(name, matrix).ndim < 2:
        return np.diag(matrix) if matrix.ndim else matrix
    deviations = np.sqrt(np.diag(matrix))
    if np.any(np.abs(matrix - matrix.T) > 1e-7 * np.outer(deviations, deviations)):
        raise ValueError(f"{name} must be symmetric")
    matrix = matrix + (matrix.T - matrix) / 2
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} must be positive definite, but it is singular or indefinite") from None
    return _mirrored(matrix)


def _probabilities(name: str, p: Array) -> Array:
    _require((p >= 0) & (p <= 1), name, "between 0 and 1", p)
    if p.ndim == 0 or abs(p.sum() - 1) > 1e-6:
        raise ValueError(f"{name} must be a vector that sums to 1, but it sums to {p.sum()}")
    return p if abs(p.sum() - 1) < 1e-15 else p / p.sum()


class Kind(NamedTuple):
    rank: int  # a number, a vector or a square matrix
    rule: Callable[[str, Array], Array]
    sums_to_one: bool = False

    def checked(self, name: str, value: Any) -> Array:
        """A valid copy, in which a single number may still stand for every column."""
        values = np.array(as_numbers(value, name), dtype=float)
        if values.ndim > self.rank or values.size == 0 or len(set(values.shape)) > 1:
            wanted = ("a number", "a vector", "a square matrix")[self.rank]
            raise ValueError(f"{name} must be {wanted}, not an array of shape {values.shape}")
        return self.rule(name, values)

    def sized(self, name: str, values: Array, dimension: int) -> Array:
        if values.ndim == 0 and self.rank:
            return values * (np.ones(dimension) if self.rank == 1 else np.eye(dimension))
        if values.shape != (dimension,) * self.rank:
            raise ValueError(f"{name} has shape {values.shape}, which does not fit {dimension} columns")
        return values

    def count(self, dimension: int) -> int:
        """How many of its numbers can vary: a matrix's lower triangle, or all probabilities but the last."""
        return (1, dimension - self.sums_to_one, dimension * (dimension + 1) // 2)[self.rank]

    def entry_names(self, name: str, dimension: int) -> list[str]:
        if self.rank == 2:
            return [f"{name}[{i}, {j}]" for j in range(dimension) for i in range(j, dimension)]
        return [f"{name}[{j}]" for j in range(dimension)] if self.rank else [name]

    def assembled(self, numbers: Array, dimension: int) -> Array:
        """The value whose varying numbers these are."""
        if self.rank == 2:
            upper = np.zeros((dimension, dimension))
            upper[np.triu_indices(dimension)] = numbers
            return _mirrored(upper.T)
        if self.sums_to_one:
            return np.append(numbers, max(0, 1 - numbers.sum()) if numbers.sum() < 1 + 1e-15 else -1)
        return numbers.reshape((dimension,) * self.rank)


DEGREES = Kind(0, _positive)
CENTRE = Kind(1, _finite)
SCATTER = Kind(2, _definite)
CONCENTRATION = Kind(1, lambda name, values: _positive(name, _finite(name, values)))
PROBABILITIES = Kind(1, _probabilities, sums_to_one=True)
