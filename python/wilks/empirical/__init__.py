"""Empirical likelihood: inference without a family."""

from ._likelihood import EmpiricalLikelihood, EmpiricalTest, empirical_likelihood

__all__ = ["EmpiricalLikelihood", "EmpiricalTest", "empirical_likelihood"]
