"""How constraints are read, traced and joined."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import wilks as wk
from wilks import _core
from wilks._constraints import compile_constraints
from wilks._traced_estimates import EstimateTrace

Y = np.random.default_rng(1).normal(3, 2, 200)


@pytest.mark.parametrize(
    ("constraint", "error", "message"),
    [
        (wk.Equal(lambda mean: mean), ValueError, "'mean', which is not a free parameter; those are: mu"),
        (wk.Equal(lambda params: params["sigma"]), ValueError, "'sigma', which is not a free parameter"),
        (wk.Equal(lambda mu: 3.0), ValueError, "involves no free parameter"),
        (wk.AtLeast(lambda mu: mu >= 1), ValueError, "not a comparison"),
        (wk.Equal(lambda mu: None), wk.TraceError, "not NoneType"),
        (lambda mu: mu, TypeError, "must be a wk.Equal or a wk.AtLeast"),
    ],
)
def test_bad_constraints(constraint, error, message):
    with pytest.raises(error, match=message):
        wk.fit(wk.Normal(sigma=2), Y, constraints=[constraint])


def test_ways_to_name_parameters():
    for function in [
        lambda params: params["mu"] - 1,
        lambda mu, /, at=1: mu - at,
        lambda *, mu: mu - 1,
        lambda sigma, **others: others["mu"] - 1,
    ]:
        assert wk.fit(wk.Normal, Y, constraints=[wk.Equal(function)]).params["mu"] == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda v, m, s: [v[0] - v[1], v.sum() - 1, np.sum(m), m[0, 1], v.mean(), np.prod(v), m.max()],
        lambda v, m, s: (v @ m @ v, np.diag(m), np.trace(m), np.arange(3.0) @ m, np.dot(v, v)),
        lambda v, m, s: [np.exp(v), special.gammaln(m), np.log(np.diag(m)), np.sqrt(np.outer(v, v))],
        lambda v, m, s: [s * v, v / s, s - np.ones(3), np.ones(3) * s, np.maximum(s, v), np.hypot(s, v)],
        lambda v, m, s: [np.diff(v), np.cumsum(v), m.sum(axis=0), m.mean(1), m[np.triu_indices(3)], m.T],
        lambda v, m, s: [np.where(v > 0.5, v, s), np.clip(v, 0.3, 0.6), abs(-v), np.linalg.norm(v), v.var()],
        lambda v, m, s: [np.exp(np.array([s, v[0]])), np.exp(np.concatenate([v, m[0]])), np.append(v, s)],
        lambda v, m, s: [np.hstack([s, v]), np.einsum("ij,j", m, v), special.expit(v), np.maximum(0 * v, 1)],
    ],
)
def test_arrays_of_estimates(function):
    trace = EstimateTrace({"v": (3,), "m": (3, 3), "s": ()})
    x = np.random.default_rng(5).uniform(0.1, 1, 13)
    expected = np.concatenate([np.ravel(part) for part in function(x[:3], x[3:12].reshape(3, 3), x[12])])
    # As settings, the estimates can be given values without a fit.
    apply = trace.apply
    trace.apply = lambda op, *args, **options: apply(op.replace("parameter", "setting"), *args, **options)
    found = [_core.Function(trace.graph, node, 1)([np.zeros(1)], x)[0] for node in trace.call(function, "f")]
    assert_allclose(found, expected, rtol=1e-13)


def test_untouched_estimates_get_no_nodes():
    trace = EstimateTrace({"mean": (316,), "cov": (316, 316)})
    (node,) = trace.call(lambda mean, cov: cov[3, 4] - np.diag(cov)[7] * mean[0], "f")
    assert node < 10


def test_further_constraints_follow_those_of_a_fit():
    fit = wk.fit(wk.Normal, Y, constraints=[wk.Equal(lambda sigma: np.log(sigma))])
    further = compile_constraints([wk.Equal(lambda mu: mu - 2)], fit.source.shapes)
    procedure = _core.profile.constrain(fit.source.procedure, further)
    estimate = fit.source.subject().search(None, procedure)
    assert_allclose(estimate.estimates, [2, 1], rtol=1e-12)
    assert_allclose(estimate.multipliers, [np.sum((Y - 2) ** 2 - 1), np.sum(Y - 2)], rtol=1e-8)
