"""An independent maximum: Nelder-Mead on a log-likelihood written with scipy, and differences for errors."""

import numpy as np
from scipy import optimize
from statsmodels.tools.numdiff import approx_hess3


def assert_is_maximum(fit, loglik, *, errors=True):
    """`loglik(**params)` agrees with the fit, and a search from the estimate finds nothing higher."""
    names, estimate = list(fit.params), np.array(list(fit.params.values()))
    se = np.array(list(fit.se.values()))
    units = np.where(np.isfinite(se), se, 0.01 * np.abs(estimate))

    def value(steps):
        with np.errstate(all="ignore"):
            result = loglik(**dict(zip(names, estimate + units * steps, strict=True)))
        return result if np.isfinite(result) else -1e300

    origin = np.zeros(len(names))
    np.testing.assert_allclose(fit.loglik, value(origin), rtol=1e-10, atol=1e-9)
    simplex = np.vstack([origin, 0.3 * np.eye(len(names))])
    found = optimize.minimize(
        lambda steps: -value(steps),
        origin,
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "fatol": 1e-10, "xatol": 1e-5},
    )
    assert -found.fun <= fit.loglik + 1e-8
    if errors:
        covariance = np.linalg.inv(-approx_hess3(origin, value, epsilon=2e-3))
        np.testing.assert_allclose(np.sqrt(np.diag(covariance)), 1, rtol=1e-3)
