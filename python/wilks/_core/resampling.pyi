from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import Design, Estimate, Estimator, Graph, Procedure, Subject
from .profile import Quantity

_Doubles: TypeAlias = NDArray[np.float64]
_Codes: TypeAlias = NDArray[np.int32]
_Columns: TypeAlias = tuple[NDArray[Any], ...]

class Sampler:
    def __init__(
        self, graph: Graph, columns: int, draws: Sequence[tuple[str, Sequence[int]]], output: int, /
    ) -> None: ...
    def draw(self, columns: _Columns, settings: Sequence[float], rows: int, seed: int, /) -> _Doubles: ...

class Replication:
    def __init__(self, count: int, seed: int, threads: int, /) -> None: ...

class Stock:
    def __init__(
        self,
        estimator: Estimator,
        columns: _Columns,
        settings: Sequence[float],
        weights: int,
        designs: tuple[Design, ...],
        all_rows: int,
        origins: NDArray[np.int64] | None,
        /,
    ) -> None: ...

class Coarsening:
    def __init__(
        self, edges: Sequence[float], exits: Sequence[float], staying: Sequence[float], /
    ) -> None: ...

class Resampling: ...

class Redrawing(Resampling):
    def __init__(
        self, stock: Stock, shares: NDArray[Any], observations: float, clusters: ArrayLike, /
    ) -> None: ...

class Simulation(Resampling):
    def __init__(
        self,
        stock: Stock,
        sampler: Sampler,
        columns: _Columns,
        settings: Sequence[float],
        coarsening: Coarsening,
        /,
    ) -> None: ...

class Transform:
    def __init__(self, estimator: Estimator, graph: Graph, outputs: Sequence[int], /) -> None: ...

def bootstrap(
    resampling: Resampling,
    original: Estimate,
    procedure: Procedure,
    angles: Sequence[int],
    quantities: Sequence[Quantity],
    replication: Replication,
    /,
) -> tuple[_Doubles, _Doubles, _Doubles, _Codes]: ...
def distances(subject: Subject, estimate: Estimate, transform: Transform, /) -> list[float]: ...
def null_distances(
    resampling: Resampling,
    original: Estimate,
    procedure: Procedure,
    transforms: Sequence[tuple[Sequence[int], Transform]],
    replication: Replication,
    /,
) -> tuple[_Doubles, _Codes]: ...
