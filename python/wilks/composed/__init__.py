"""Models that are made of other models."""

from .mixture import Mixture
from .shifted import Shifted
from .transformed import Transformed
from .truncated import Truncated
from .zero_inflated import ZeroInflated

__all__ = ["Mixture", "Shifted", "Transformed", "Truncated", "ZeroInflated"]
