import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

import wilks as wk


@pytest.mark.parametrize(("gap", "tolerance"), [(6, 1e-9), (3, 1e-10)], ids=["apart", "overlapping"])
def test_two_normals(race, rows, gap, tolerance):
    """The tolerances take EM to within 0.001 of the maximum; at its default it stops far short."""
    rng = np.random.default_rng(0)
    n = rows(10**6)
    y = np.where(rng.random(n) < 0.6, rng.normal(0, 1, n), rng.normal(gap, 0.7, n))
    column = y[:, None]
    peer = GaussianMixture(2, covariance_type="diag", tol=tolerance, max_iter=1000, random_state=0)
    race(
        lambda: wk.fit(wk.Mixture([wk.Normal, wk.Normal]), y),
        race.peer(
            "scikit-learn",
            lambda: peer.fit(column),
            ratio=10,
            loglik=lambda fitted: fitted.score(column) * n,
            warm_up=False,
        ),
    )
