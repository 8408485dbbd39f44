"""Models with sufficient statistics iterate without reading the rows."""

import pytest

import wilks as wk
from wilks._problem import Problem


def row_steps(family):
    listing = Problem(family, [0.2, 0.5], None, None, None, "raise").blueprint.estimator.disassemble()
    return [line.split()[0] for line in listing.splitlines() if line.startswith(" ")]


@pytest.mark.parametrize("family", [wk.Normal, wk.LogNormal, wk.Gamma, wk.Beta, wk.Poisson])
def test_no_step_runs_on_rows(family):
    assert row_steps(family) == []


def test_derivatives_share_the_logarithm_and_the_exponential():
    steps = row_steps(wk.Weibull)
    assert (steps.count("log"), steps.count("exp")) == (1, 1)
