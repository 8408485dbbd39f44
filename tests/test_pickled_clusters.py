import pickle

import numpy as np
import pandas as pd
import pytest

import wilks as wk

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.normal(size=40), "b": RNG.normal(size=40), "firm": RNG.integers(0, 8, 40)})
FRAME.index = [f"customer {k}" for k in RNG.permutation(40)]


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (wk.Normal, FRAME["a"]),
        (wk.Normal(mu=wk.Linear("b")), wk.Censored.above("a", 1)),
        (wk.MultivariateNormal, ["a", "b"]),
    ],
)
def test_a_pickled_fit_still_checks_the_index(model, y):
    fit = wk.fit(model, y, data=FRAME)
    saved = pickle.dumps(pickle.loads(pickle.dumps(fit)))
    loaded = pickle.loads(saved)
    assert b"customer" not in saved
    for labels in (FRAME["firm"], FRAME["firm"].to_numpy()):
        np.testing.assert_allclose(loaded.cov(cluster=labels), fit.cov(cluster="firm"))
    with pytest.raises(wk.DataError, match="another index"):
        loaded.cov(cluster=FRAME["firm"].sort_index())
    with pytest.raises(wk.DataError, match="a pickle keeps only"):
        loaded.cov(cluster="firm")
