from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Estimator, Procedure

_Doubles: TypeAlias = NDArray[np.float64]
_Field: TypeAlias = tuple[NDArray[Any], NDArray[Any] | None]

def group_rows(
    keys: NDArray[Any], threads: int, /
) -> tuple[NDArray[np.int64], NDArray[np.uint32] | None]: ...

class Layout:
    @staticmethod
    def grid(shape: Sequence[int], rows: int, /) -> Layout: ...
    @staticmethod
    def ragged(starts: NDArray[np.int64], order: NDArray[np.uint32] | None, /) -> Layout: ...

class Batch:
    def fit(
        self, threads: int, /
    ) -> tuple[_Doubles, _Doubles, _Doubles, _Doubles, _Doubles, NDArray[np.uint8]]: ...

class RowBatch(Batch):
    def __init__(
        self,
        layout: Layout,
        size: int,
        procedure: Procedure,
        estimator: Estimator,
        columns: list[_Field],
        designs: list[Any],
        settings: Sequence[float],
        weights: int,
        omit_missing: bool,
        never_omitted: int,
        is_rough: bool,
        hides_parameters: bool,
        start: _Doubles | None,
        warm_starts: _Doubles | None,
    ) -> None: ...
    def kept_columns(self, group: int, /) -> list[list[int]]: ...
