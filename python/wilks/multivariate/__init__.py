from typing import Any

from .._result import Fit

__all__: list[str] = []


def is_multivariate(model: object) -> bool:
    return False


def fit_multivariate(model: Any, y: Any, **options: Any) -> Fit:
    raise NotImplementedError
