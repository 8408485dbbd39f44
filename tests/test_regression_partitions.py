"""A large factor with all its levels in place of the intercept."""

import numpy as np
import pytest
import statsmodels.api as sm
from test_regression import values
from test_regression_designs import failure

import wilks as wk

_rng = np.random.default_rng(0)
_u = np.round(5 * _rng.normal(size=12_000))
DATA = {
    "g": np.arange(12_000) % 600,
    "h": _rng.integers(0, 210, 12_000),
    "u": _u,
    "year": 2000 + _u,
    "stamp": 1.7e9 + _u,
    "y": _rng.poisson(np.exp(1 + 0.04 * _u)),
}


@pytest.mark.parametrize(
    ("terms", "centred"),
    [
        ("year + I(year**2) + I(year**3)", "u + I(u**2) + I(u**3)"),
        ("stamp", "u"),
        ("C(h) + stamp", "C(h) + u"),
    ],
)
def test_large_offsets_cost_nothing(terms, centred):
    fit, plain = (
        wk.fit(wk.Poisson(wk.Linear(formula)), "y", data=DATA)
        for formula in (f"0 + C(g) + {terms}", f"C(g) + {centred}")
    )
    assert fit.loglik == pytest.approx(plain.loglik, abs=1e-7)
    assert values(fit.params)[-1] == pytest.approx(values(plain.params)[-1], rel=1e-6)
    assert values(fit.se)[-1] == pytest.approx(values(plain.se)[-1], rel=1e-6)
    np.testing.assert_allclose(fit.predict(DATA).mean(), plain.dist.mean(), rtol=1e-6)


def test_the_levels_undo_the_centres():
    data = {name: column[:2000] for name, column in DATA.items()}
    design = np.column_stack([np.eye(210)[data["h"]], data["year"]])
    model = wk.Normal(wk.Linear("0 + C(h) + year"), 1)
    fit, peer = wk.fit(model, "y", data=data), sm.OLS(data["y"], design).fit(method="qr")
    np.testing.assert_allclose(values(fit.params), peer.params, rtol=1e-8)
    np.testing.assert_allclose(fit.cov(), peer.normalized_cov_params, rtol=1e-6)
    assert wk.fit(model, "y", data=data, start=fit.params).params == pytest.approx(fit.params)


def test_true_verdicts_name_their_columns():
    status, message = failure(wk.Poisson(wk.Linear("0 + C(g) + stamp + I(g == 7)")), "y", data=DATA)
    assert status == "unidentified" and "mu:I(g == 7) and mu:C(g)[7] are collinear" in message
    status, message = failure(wk.Poisson(wk.Linear("0 + C(g) + stamp + u")), "y", data=DATA)
    assert status == "unidentified" and "mu:stamp, mu:u" in message
    y = DATA["y"] * (DATA["g"] != 7)
    status, message = failure(wk.Poisson(wk.Linear("0 + C(g) + year")), y, data=DATA)
    assert status == "unbounded" and "rising as mu:C(g)[7] falls." in message
