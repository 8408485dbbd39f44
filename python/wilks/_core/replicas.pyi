from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from . import FunctionSubject, MultivariateEstimate, MultivariateModel, Procedure, _Columns, _Doubles
from .many import Batch, Layout, _Field
from .resampling import Resampling

class Reweighting:
    def __init__(self, frequencies: NDArray[Any], clusters: NDArray[Any], /) -> None: ...

def redraw_terms(subject: FunctionSubject, reweighting: Reweighting, /) -> Resampling: ...
def redraw_rows(
    model: MultivariateModel, original: MultivariateEstimate, columns: _Columns, reweighting: Reweighting, /
) -> Resampling: ...
def simulate_elliptical(
    model: MultivariateModel,
    original: MultivariateEstimate,
    df: float,
    centre: _Doubles,
    factor: _Doubles,
    rows: int,
    missing: NDArray[Any],
    /,
) -> Resampling: ...
def simulate_dirichlet(
    model: MultivariateModel, original: MultivariateEstimate, alpha: _Doubles, rows: int, /
) -> Resampling: ...
def simulate_counts(
    model: MultivariateModel, original: MultivariateEstimate, p: Sequence[float], trials: float, /
) -> Resampling: ...
def batch(
    layout: Layout,
    size: int,
    procedure: Procedure,
    model: MultivariateModel,
    columns: list[_Field],
    has_weights: bool,
    omit_missing: bool,
    trials: float,
    warm_starts: _Doubles | None,
    /,
) -> Batch: ...
