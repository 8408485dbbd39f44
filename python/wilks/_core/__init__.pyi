import enum
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import covariance as covariance
from . import empirical as empirical
from . import hypotheses as hypotheses
from . import many as many
from . import partitioned as partitioned
from . import profile as profile
from . import replicas as replicas
from . import resampling as resampling
from . import service as service

_Doubles: TypeAlias = NDArray[np.float64]
_Columns: TypeAlias = tuple[NDArray[Any], ...]

OPS: dict[str, int]

def instruction_set() -> str: ...
def map_kernel(name: str, operands: Sequence[ArrayLike], /) -> _Doubles: ...
def jet_kernel(
    name: str, operands: Sequence[ArrayLike], order: int, /
) -> dict[tuple[int, ...], _Doubles]: ...
def reduce_kernel(name: str, operands: Sequence[ArrayLike], /) -> float: ...
def pack_kernel(matrix: NDArray[Any], centres: _Doubles | None, /) -> _Doubles: ...
def cross_product_kernel(a: _Doubles, b: _Doubles | None, w: _Doubles | None, /) -> _Doubles: ...
def multiply_kernel(a: _Doubles, m: _Doubles, shape: str, /) -> _Doubles: ...

class Graph:
    def constant(self, value: float, /) -> int: ...
    def make(self, op: int, args: tuple[int, ...], index: int, flag: bool, /) -> int: ...
    def mean(self, x: int, /) -> int: ...
    def standard_deviation(self, x: int, /) -> int: ...
    def derivative(self, f: int, leaf: int, /) -> int: ...
    def substitute(self, body: int, level: int, value: int, /) -> int: ...
    def number(self, node: int, /) -> float | None: ...
    def on_rows(self, node: int, /) -> bool: ...
    def on_parameters(self, node: int, /) -> bool: ...
    def fingerprint(self) -> bytes: ...

class Function:
    def __init__(self, graph: Graph, output: int, columns: int, /) -> None: ...
    def __call__(self, columns: Sequence[NDArray[Any]], settings: Sequence[float], /) -> _Doubles: ...

class Edge(enum.Enum):
    none = 0
    space = 1
    support = 2

class ParameterSpecification:
    def __init__(
        self,
        leaf: int,
        lower: int,
        upper: int,
        lower_edge: Edge,
        upper_edge: Edge,
        least: float,
        most: float,
        kinked: bool,
        whole: bool,
        choices: Sequence[float],
        guesses: Sequence[int],
    ) -> None: ...

class Outcome:
    def __init__(
        self,
        log_density: int,
        lower: int,
        upper: int,
        discrete: bool,
        log_mass: int,
        rule: Sequence[tuple[int, int]],
    ) -> None: ...

class LeastSquares:
    def __init__(self, residual: int, sigma: int) -> None: ...

class LinearSpecification:
    def __init__(self, unit_free: bool, log_prior: int) -> None: ...

class Trend:
    def __init__(self, parameter: int, residual: int, is_least_squares: bool) -> None: ...

class SparseRows:
    def __init__(self, starts: NDArray[Any], indices: NDArray[Any], values: _Doubles | None, /) -> None: ...

class Design:
    is_finite: bool
    collinear: list[list[int]]
    intercept: int
    def __init__(
        self,
        rows: int,
        panels: Sequence[NDArray[Any]],
        dense_places: Sequence[int],
        sparse: SparseRows | None,
        sparse_places: Sequence[int],
        /,
    ) -> None: ...
    def choose_coordinates(
        self,
        columns: _Columns,
        weights: int,
        omit_missing: bool,
        threads: int,
        basis: int,
        precision: float,
        /,
    ) -> None: ...
    def coordinates(self, coefficients: _Doubles, /) -> _Doubles: ...
    def coefficients(self, coordinates: _Doubles, /) -> _Doubles: ...
    def influence(self, direction: _Doubles, /) -> _Doubles: ...

class Specification:
    def __init__(
        self,
        graph: Graph,
        columns: int,
        responses: int,
        parameters: Sequence[ParameterSpecification],
        log_density: int,
        log_prior: int,
        degenerate: int,
        outside: Sequence[int],
        invalid: Sequence[int],
        outcome: Outcome | None,
        regular: bool,
        magnitude: int,
        range: int,
        is_too_wide: int,
        is_constant: int,
        starts: Sequence[Sequence[int]],
        closed_form: bool,
        singular: bool,
        reported: Sequence[int],
        approach: Sequence[int],
        curve: LeastSquares | None,
        linear: Sequence[LinearSpecification],
        trend: Trend | None,
    ) -> None: ...

class NaturalModel:
    def __init__(self, specification: Specification, /) -> None: ...

class NaturalLikelihood:
    def __init__(
        self,
        model: NaturalModel,
        columns: _Columns,
        settings: Sequence[float],
        weights: int,
        omit_missing: bool,
        threads: int,
        designs: tuple[Design, ...],
        /,
    ) -> None: ...
    def has_valid_rows(self) -> bool: ...
    def evaluate(self, x: _Doubles, order: int, /) -> tuple[float, _Doubles, _Doubles]: ...
    def expected_information(self, x: _Doubles, /) -> _Doubles: ...
    def terms_and_scores(self, x: _Doubles, /) -> _Doubles: ...

class Constraints:
    def __init__(
        self,
        graph: Graph,
        values: Sequence[int],
        estimates: int,
        is_inequality: Sequence[bool],
        labels: Sequence[str],
        /,
    ) -> None: ...
    def varies(self, value: int, /) -> bool: ...

class Procedure:
    def __init__(self, method: int, constraints: Constraints | None, /) -> None: ...
    @property
    def is_constrained(self) -> bool: ...

class Estimate:
    remark: str
    multipliers: _Doubles
    active_constraints: int
    status: str
    culprits: list[tuple[int, int]]
    is_constant: bool
    value: float
    loglik: float
    observations: float
    iterations: int
    newton_steps: int
    passes: int
    parameters: _Doubles
    limits: list[int]
    estimates: _Doubles
    errors: _Doubles
    correlation: _Doubles
    history: list[float]
    directions: _Doubles
    def mark_failed(self) -> None: ...
    @staticmethod
    def unidentified(size: int, observations: float, /) -> Estimate: ...

class Estimator:
    def __init__(self, specification: Specification, limits: Sequence[Estimator], /) -> None: ...
    def fit(
        self,
        columns: _Columns,
        settings: Sequence[float],
        weights: int,
        omit_missing: bool,
        threads: int,
        start: _Doubles | None,
        procedure: Procedure,
        designs: tuple[Design, ...],
        /,
    ) -> Estimate: ...
    def disassemble(self) -> str: ...

class Subject:
    def is_current(self, estimate: Estimate, /) -> bool: ...
    def search(self, start: _Doubles | None, procedure: Procedure, /) -> Estimate: ...

class RowSubject(Subject):
    def __init__(
        self,
        estimator: Estimator,
        columns: _Columns,
        settings: Sequence[float],
        weights: int,
        omit_missing: bool,
        threads: int,
        designs: tuple[Design, ...],
        /,
    ) -> None: ...

class FunctionSubject(Subject):
    def __init__(
        self,
        f: Callable[..., Any],
        gradient: Callable[..., Any] | None,
        shapes: dict[str, tuple[int, ...]],
        start: _Doubles,
        bounds: tuple[_Doubles, _Doubles] | None,
        /,
    ) -> None: ...
    def fit(self, procedure: Procedure, /) -> Estimate: ...
    def scores(self, parameters: _Doubles, /) -> _Doubles: ...

def secant_inverse(method: str, diagonal: _Doubles, steps: _Doubles, changes: _Doubles, /) -> _Doubles: ...

class MultivariateSample:
    share_tolerance: float
    def __init__(
        self, columns: _Columns, has_weights: bool, omit_missing: bool, marginalize: bool, threads: int, /
    ) -> None: ...

class MultivariateSlot:
    def __init__(self, value: _Doubles, is_fixed: bool, least: float, most: float, /) -> None: ...

class MultivariateEstimate(Estimate):
    rows: int
    columns: list[int]
    flaw: str

class MultivariateSubject(Subject):
    def locate(self, point: Sequence[MultivariateSlot], /) -> _Doubles: ...

class MultivariateModel: ...

class MultivariateFamily:
    def model(self, slots: Sequence[MultivariateSlot], marginalize: bool, /) -> MultivariateModel: ...
    def fit(
        self, sample: MultivariateSample, slots: Sequence[MultivariateSlot], procedure: Procedure, /
    ) -> MultivariateEstimate: ...
    def subject(
        self, sample: MultivariateSample, slots: Sequence[MultivariateSlot], estimate: MultivariateEstimate, /
    ) -> MultivariateSubject: ...

MULTIVARIATE_NORMAL: MultivariateFamily
MULTIVARIATE_T: MultivariateFamily
DIRICHLET: MultivariateFamily
MULTINOMIAL: MultivariateFamily

class MultivariateLikelihood:
    def __init__(
        self, family: MultivariateFamily, sample: MultivariateSample, slots: Sequence[MultivariateSlot], /
    ) -> None: ...
    def has_valid_rows(self) -> bool: ...
    def evaluate(
        self, point: Sequence[MultivariateSlot], order: int, /
    ) -> tuple[float, _Doubles, _Doubles]: ...
    def expected_information(self, point: Sequence[MultivariateSlot], /) -> _Doubles: ...
    def scores(self, point: Sequence[MultivariateSlot], /) -> _Doubles: ...
