"""Models that are made of other models."""

from .shifted import Shifted

__all__ = ["Shifted"]
