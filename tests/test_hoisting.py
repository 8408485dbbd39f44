"""How sums over rows are rearranged: what that saves, and what it must not change."""

import numpy as np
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


def test_a_logarithm_that_is_only_summed_has_no_step_of_its_own():
    steps = row_steps(wk.Cauchy)
    assert (steps.count("log1p_sum"), steps.count("log1p")) == (1, 0)


@pytest.mark.parametrize(
    "level", [np.floor, lambda x: 1.0 * (x >= 1), lambda x: 1.0 * (x == 2), lambda x: np.sign(x - 1)]
)
def test_a_quotient_is_exact_where_it_meets_a_jump(level):
    @wk.family(slope=wk.real)
    def Steps(y, slope):
        return slope * level(y / 49)

    y = np.array([49.0, 98, 10, 147, 60])  # 49 * (1 / 49) is less than 1
    assert wk.likelihood(Steps, y).value([1.0]) == level(y / 49).sum()


def test_a_floor_sees_the_roundings_of_numpy():
    @wk.family(slope=wk.real)
    def Steps(y, slope):
        return slope * np.floor(0.7 * y + 0.1 * (y + 3))

    y = np.arange(-2000.0, 2000) / 8
    assert wk.likelihood(Steps, y).value([1.0]) == np.floor(0.7 * y + 0.1 * (y + 3)).sum()
