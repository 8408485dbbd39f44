import runpy
from pathlib import Path

import pytest
from scipy import stats


def test_nile(capsys):
    example = runpy.run_path(str(Path(__file__).parent.parent / "examples" / "nile.py"))
    volumes = example["since_the_drop"]["volume"]
    assert tuple(example["best"].params.values()) == pytest.approx(stats.norm.fit(volumes), rel=1e-12)
    assert f"100-year low {stats.norm.ppf(0.01, *stats.norm.fit(volumes)):.0f}" in capsys.readouterr().out
