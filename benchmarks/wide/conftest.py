"""Every entry point at three sizes, on fresh seeds and values: ``python -m pytest benchmarks/wide``."""

import pytest


@pytest.fixture(params=[10**2, 10**4, 10**6], ids=["1e2", "1e4", "1e6"])
def n(request):
    return request.param


@pytest.fixture
def near(rng):
    """A family's distribution, with parameters within a third of those given."""
    return lambda family, *values: family(*(value * rng.uniform(0.75, 1.33) for value in values))
