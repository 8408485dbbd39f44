import enum

import numpy as np
from numpy.typing import NDArray

from . import Estimate, Procedure, RowSubject, Subject

class BadClusters(ValueError): ...

class Kind(enum.Enum):
    observed = 0
    expected = 1
    opg = 2
    sandwich = 3
    clustered = 4

def with_covariance(
    subject: Subject, estimate: Estimate, procedure: Procedure, kind: Kind, clusters: NDArray[np.int64], /
) -> Estimate: ...
def cox_snell_bias(
    subject: RowSubject, estimate: Estimate, procedure: Procedure, /
) -> NDArray[np.float64]: ...
