"""What earlier releases pickled still opens, and does all that a new one does."""

import pickle

import pytest
from numpy.testing import assert_allclose
from released_models import DATA, SAMPLE, X, distributions, values_of

import wilks as wk

pytest.importorskip("numpy._core.numeric", reason="the stored arrays are those of NumPy 2")
STORED = pickle.loads(SAMPLE.read_bytes())


def restored(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("name", STORED["distributions"])
def test_a_distribution_gives_the_values_that_it_gave(name):
    dist, values = STORED["distributions"][name]
    for one in (dist, restored(dist)):
        assert_allclose(values_of(one), values, rtol=1e-9)
    assert_allclose(dist.rvs(rng=0), restored(dist).rvs(rng=0))
    assert repr(dist) == repr(restored(dist))


def test_a_distribution_serves_as_a_new_one_does():
    for name, fresh in distributions().items():
        if isinstance(fresh, wk.Model) and name not in ("composed", "circular"):  # an atom, an arc
            old, new = (wk.Truncated(one, upper=9) for one in (STORED["distributions"][name][0], fresh))
            assert_allclose(old.cdf(1.5), new.cdf(1.5), rtol=1e-5)


@pytest.mark.parametrize("name", STORED["fits"])
def test_a_model_fits_as_it_did_and_its_fit_is_saved(name):
    call, loglik = STORED["fits"][name]
    fit = wk.fit(**call, data=DATA)
    assert fit.loglik == pytest.approx(loglik, rel=1e-8)
    assert wk.fit(**restored(call), data=DATA).loglik == pytest.approx(loglik, rel=1e-8)
    assert restored(fit).to_frame().equals(fit.to_frame())
    loaded = wk.from_dict(fit.to_dict())
    rows = {"matrix": X[:, None] ** [0, 1], "free multivariate": None}.get(name, DATA)
    assert_allclose(loaded.predict(rows).mean(), fit.predict(rows).mean(), rtol=1e-12)


def test_a_domain():
    assert STORED["domain"] == wk.interval(1, 2)
