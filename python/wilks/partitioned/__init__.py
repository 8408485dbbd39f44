"""Fits of Dask collections: the search runs here, over sums that the workers take."""

from __future__ import annotations

from typing import Any

from .._columns import LazyDataError
from .._problem import Problem
from .._row_source import RowSource
from ..multivariate._problem import Problem as MultivariateProblem


def problem_of(*arguments: Any) -> tuple[Problem, type[RowSource]]:
    """For the arguments of `Problem`, with the kind of source that its fit has."""
    try:
        return Problem(*arguments), RowSource
    except LazyDataError:
        from ._problem import PartitionedProblem, PartitionedSource  # which import Dask
    return PartitionedProblem(*arguments), PartitionedSource


def multivariate_problem_of(*arguments: Any) -> MultivariateProblem:
    try:
        return MultivariateProblem(*arguments)
    except LazyDataError:
        from ._multivariate import PartitionedProblem
    return PartitionedProblem(*arguments)
