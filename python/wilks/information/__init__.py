"""How far one distribution is from another."""

from ._divergence import cross_entropy, kl_divergence

__all__ = ["cross_entropy", "kl_divergence"]
