"""A slice of benchmarks/sweep.py: every family, across units, offsets and censoring."""

import pytest
from sweep import TRUTHS, make_case, outcome


@pytest.mark.parametrize(("position", "name"), list(enumerate(TRUTHS)))
def test_no_fit_is_wrong_or_lost(position, name):
    numbers = [position + len(TRUTHS) * round_ for round_ in range(12)]
    outcomes = [
        outcome(make_case(number, most_rows=120), with_scipy=number == position) for number in numbers
    ]
    assert not {"below truth", "below scipy", "failed", "unidentified"} & set(outcomes), outcomes
    assert outcomes.count("converged") >= 3, outcomes
