"""A slice of benchmarks/simulation.py."""

import pytest
from simulation import TABLES, Study


@pytest.mark.parametrize("name", TABLES)
def test_no_replicate_fails(name):
    head, *rows = TABLES[name](Study(seed=1, scale=0.01))
    assert rows
    for row in rows:
        assert len(row) == len(head)
        assert row[-1].startswith("0 of"), row
