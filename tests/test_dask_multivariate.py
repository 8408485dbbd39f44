"""The multivariate normal on Dask collections."""

import numpy as np
import pytest
from dask_cases import FRAME, LAZY, assert_same, both, lazy, message_of, on_this_thread  # noqa: F401

import wilks as wk

COLUMNS = ["x", "t", "life"]


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_matrix(offset):
    rows = FRAME[COLUMNS].to_numpy() + offset
    fit = wk.fit(wk.MultivariateNormal, lazy(rows))
    assert_same(fit, wk.fit(wk.MultivariateNormal, rows))
    np.testing.assert_allclose(fit.params["cov"], np.cov(rows.T - offset, bias=True), rtol=1e-10)
    assert fit.rounds == 2


def test_tables_and_options():
    expected = wk.fit(wk.MultivariateNormal, FRAME[COLUMNS])
    for y in (LAZY[COLUMNS], {name: LAZY[name] for name in COLUMNS}):
        assert_same(wk.fit(wk.MultivariateNormal, y), expected)
    both(wk.MultivariateNormal, COLUMNS, constraints=[wk.Equal(lambda cov: cov[0, 1])])
    for policy in ("omit", "marginalize"):
        both(wk.MultivariateNormal, ["x", "holes", "t"], weights="w", nan_policy=policy)


def test_errors_are_those_in_memory():
    def change(frame):
        return frame.assign(one=1.0, debt=frame["w"] - (frame["u"] > 8), far=frame["x"] / (frame["u"] < 8))

    for y, options in [
        (["x", "holes"], {}),
        (["holes", "far"], {"nan_policy": "marginalize"}),
        (COLUMNS, {"weights": "debt"}),
        (["x", "one"], {"kind": wk.EstimationError}),
    ]:
        ours, plain = (
            message_of(wk.MultivariateNormal, y, data=change(one), **options) for one in (LAZY, FRAME)
        )
        assert ours == plain


def test_other_families_say_why_not():
    assert "only MultivariateNormal" in message_of(wk.MultivariateT, LAZY[COLUMNS])


def test_a_likelihood_ratio():
    ours, plain = (
        wk.lr_test(
            *(wk.fit(wk.MultivariateNormal(mean), COLUMNS, data=data) for mean in ([0, 5, 0.93], None))
        )
        for data in (LAZY, FRAME)
    )
    assert ours.statistic == pytest.approx(plain.statistic, abs=1e-8)
