"""Every kind of fit gives inference a subject that repeats it."""

import threading

import numpy as np
import pytest

import wilks as wk
from wilks._procedure import procedure
from wilks.inference._subject import subject_of

RNG = np.random.default_rng(3)
NORMAL = RNG.normal(size=(80, 3)) @ RNG.normal(size=(3, 3)) + 100
HEAVY = RNG.normal(size=(300, 2)) / np.sqrt(RNG.chisquare(4, size=(300, 1)))
GAPS = np.where(RNG.random(NORMAL.shape) < 0.1, np.nan, NORMAL)
SHARES = RNG.dirichlet([2, 3, 4], 50)
TIED = [wk.Equal(lambda mean: mean[0] - mean[1])]

CASES = {
    "normal": (wk.MultivariateNormal, NORMAL, {}),
    "nearly collinear": (wk.MultivariateNormal, NORMAL[:, :1] + 1e-5 * NORMAL, {}),
    "fixed mean": (wk.MultivariateNormal(mean=100), NORMAL, {}),
    "fixed cov": (wk.MultivariateNormal(cov=2), NORMAL, {}),
    "constrained": (wk.MultivariateNormal, NORMAL, {"constraints": TIED}),
    "incomplete": (wk.MultivariateNormal, GAPS, {"nan_policy": "marginalize"}),
    "t": (wk.MultivariateT, HEAVY, {}),
    "t at its limit": (wk.MultivariateT, RNG.random((100, 2)), {}),
    "dirichlet": (wk.Dirichlet, SHARES, {}),
    "fixed dirichlet": (wk.Dirichlet([2, 3, 4]), SHARES, {}),
    "multinomial": (wk.Multinomial, np.array([[3.0, 9, 4], [1, 2, 0]]), {}),
    "empty cell": (wk.Multinomial, np.array([[3.0, 9, 0], [1, 2, 0]]), {}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_multivariate_subject_repeats_the_fit(case):
    model, y, options = CASES[case]
    y = y.copy()
    fit = wk.fit(model, y, **options)
    subject = subject_of(fit, "a test")
    again = subject.search(None if fit.estimate.limits else fit.estimate.parameters, fit.source.procedure)
    assert again.loglik == pytest.approx(fit.loglik, abs=1e-7)
    assert again.parameters == pytest.approx(fit.estimate.parameters, abs=1e-5)
    y[:] = np.roll(y, 1, axis=1) + ("dirichlet" not in case)
    with pytest.raises(wk.DataError, match="changed"):
        subject_of(fit, "a test")


def test_searches_of_one_subject_share_their_parameters():
    fit = wk.fit(wk.MultivariateNormal, NORMAL)
    subject = subject_of(fit, "a test")
    tied = subject.search(None, procedure("auto", TIED, fit.source.shapes))
    assert tied.loglik == pytest.approx(wk.fit(wk.MultivariateNormal, NORMAL, constraints=TIED).loglik)
    assert subject.is_current(tied)
    assert subject.is_current(fit.estimate)


def test_a_function_is_called_quietly_on_the_calling_thread():
    y, threads = np.array([1.0, 2.0, 6.0]), set()

    def f(rate):
        threads.add(threading.get_ident())
        return np.log(rate) - rate * y

    fit = wk.maximize(f, {"rate": 1.0})
    again = subject_of(fit, "a test").search(np.array([50.0]), fit.source.procedure)
    assert again.estimates == pytest.approx([1 / 3])
    assert threads == {threading.get_ident()}
