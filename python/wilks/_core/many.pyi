from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Estimator, Procedure
from .profile import Quantity

_Doubles: TypeAlias = NDArray[np.float64]
_Forms: TypeAlias = Sequence[Sequence[Quantity | None]]
_Field: TypeAlias = tuple[NDArray[Any], NDArray[Any] | None]

def group_rows(
    keys: NDArray[Any], threads: int, /
) -> tuple[NDArray[np.int64], NDArray[np.uint32] | None]: ...
def rank_keys(keys: NDArray[Any], threads: int, /) -> tuple[NDArray[np.uint32], NDArray[np.int64]]: ...
def is_as_before(
    loglik: float, estimates: _Doubles, earlier_loglik: float, earlier: _Doubles, errors: _Doubles, /
) -> bool: ...

class Layout:
    @staticmethod
    def grid(shape: Sequence[int], rows: int, /) -> Layout: ...
    @staticmethod
    def ragged(starts: NDArray[np.int64], order: NDArray[np.uint32] | None, /) -> Layout: ...

class Batch:
    def fit(
        self, threads: int, /
    ) -> tuple[_Doubles, _Doubles, _Doubles, _Doubles, _Doubles, NDArray[np.uint8]]: ...
    def measure(
        self,
        threads: int,
        forms: _Forms,
        form_of: NDArray[np.int32],
        before: tuple[_Doubles, _Doubles, _Doubles],
        values: _Doubles,
        errors: _Doubles,
        /,
    ) -> bool: ...
    def profile(
        self,
        threads: int,
        forms: _Forms,
        form_of: NDArray[np.int32],
        before: tuple[_Doubles, _Doubles, _Doubles],
        drop: float,
        directions: Sequence[int],
        ends: _Doubles,
        reaches: NDArray[np.uint8],
        /,
    ) -> bool: ...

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
    def find_forms(self, form_of: NDArray[np.int32], /) -> list[list[tuple[list[int], list[list[int]]]]]: ...
    def procedure_of(self, group: int, /) -> Procedure | None: ...
