import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import special, stats
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

import wilks as wk

RNG = np.random.default_rng(0)
CODES = RNG.integers(0, 3, 300)
LABELS = np.array(["ash", "elm", "oak"])[CODES]
X = RNG.normal(size=(300, 4)) @ RNG.normal(size=(4, 4)) * (1 + CODES[:, None]) + CODES[:, None]
WEIGHTS = RNG.integers(0, 4, 300)


@parametrize_with_checks([wk.BayesClassifier(), wk.BayesClassifier(wk.MultivariateNormal)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_normals_are_gaussian_naive_bayes(weights):
    ours = wk.BayesClassifier(wk.Normal).fit(X, LABELS, weights)
    theirs = GaussianNB(var_smoothing=0).fit(X, LABELS, weights)
    np.testing.assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-10)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_a_multivariate_normal_is_quadratic_discriminant_analysis():
    priors = [0.5, 0.3, 0.2]
    ours = wk.BayesClassifier(wk.MultivariateNormal, priors=priors).fit(X, LABELS)
    theirs = QuadraticDiscriminantAnalysis(priors=priors).fit(X, LABELS)
    assert (ours.predict(X) == theirs.predict(X)).mean() > 0.99  # some versions divide by n - 1
    classes = [X[k == CODES] for k in range(3)]
    densities = [stats.multivariate_normal(x.mean(0), np.cov(x.T, ddof=0)).logpdf(X) for x in classes]
    expected = special.softmax(np.transpose(densities) + np.log(priors), axis=1)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-10)


def test_a_model_for_each_feature():
    x = np.column_stack([X[:, 0] > 0, np.exp(X[:, 1])])
    ours = wk.BayesClassifier([wk.Bernoulli, wk.LogNormal]).fit(x, LABELS)
    flags = BernoulliNB(alpha=1e-12).fit(x[:, :1], LABELS).predict_joint_log_proba(x[:, :1])
    sizes = GaussianNB(var_smoothing=0, priors=[1 / 3] * 3).fit(X[:, 1:2], LABELS)
    expected = special.softmax(flags + sizes.predict_joint_log_proba(X[:, 1:2]), axis=1)
    np.testing.assert_allclose(ours.predict_proba(x), expected, atol=1e-10)


@pytest.mark.parametrize(
    "model", [wk.Gumbel, wk.StudentT, wk.Mixture([wk.Normal(sigma=3), wk.Normal(sigma=9)])]
)
def test_each_feature_gets_its_own_fit(model):
    ours = wk.BayesClassifier(model).fit(X, LABELS)
    dists = [[wk.fit(model, column).dist for column in X[k == CODES].T] for k in range(3)]
    assert ours.distributions_[2][1].params == pytest.approx(dists[2][1].params, rel=1e-6)
    terms = [sum(dist.logpdf(x) for dist, x in zip(own, X.T, strict=True)) for own in dists]
    expected = np.transpose(terms) + np.log(np.bincount(CODES) / 300)
    np.testing.assert_allclose(ours.predict_joint_log_proba(X), expected, rtol=1e-6)
    np.testing.assert_allclose(ours.predict_joint_log_proba(np.tile(X, (10, 1)))[-300:], expected, rtol=1e-6)


def test_loss_moves_the_threshold():
    sick = CODES == 2
    ours = wk.BayesClassifier(loss=[[0, 1], [9, 0]]).fit(X, sick)
    np.testing.assert_array_equal(ours.predict(X), ours.predict_proba(X)[:, 1] > 0.1)


@pytest.mark.parametrize("model", [wk.Normal, wk.MultivariateNormal])
def test_constant_features(model):
    plain = wk.BayesClassifier(model).fit(X, LABELS)
    padded = np.column_stack([np.full(300, 0.1), X])
    ours = wk.BayesClassifier(model).fit(padded, LABELS)
    np.testing.assert_allclose(ours.predict_proba(padded + np.eye(5)[0]), plain.predict_proba(X))

    padded[CODES > 0, 0] = RNG.normal(size=(CODES > 0).sum())
    np.testing.assert_array_equal(ours.fit(padded, LABELS).predict(padded) == "ash", CODES == 0)
    with pytest.raises(wk.EstimationError, match="class ash"):
        wk.BayesClassifier(model, smoothing=0).fit(padded, LABELS)


@pytest.mark.parametrize("model", [wk.Poisson, wk.Bernoulli, wk.Multinomial])
def test_unseen_counts_stay_possible(model):
    ours = wk.BayesClassifier(model).fit([[1, 0], [1, 0], [0, 1], [0, 1]], [0, 0, 1, 1])
    np.testing.assert_allclose(ours.predict_proba([[1, 1], [1, 0]]), [[0.5, 0.5], [1, 0]], atol=1e-6)


def test_a_row_outside_every_support():
    ours = wk.BayesClassifier(wk.Gamma).fit(np.exp(X / 9), LABELS)
    with pytest.raises(wk.DataError, match="row 1 of X is outside the support"):
        ours.predict([[1, 1, 1, 1], [1, -1, 1, 1]])


def test_a_pickle_holds_no_rows():
    ours = wk.BayesClassifier(wk.Logistic).fit(np.tile(X, (20, 1)), np.tile(LABELS, 20))
    saved = pickle.dumps(ours)
    assert len(saved) < 5000
    np.testing.assert_array_equal(pickle.loads(saved).predict_proba(X), ours.predict_proba(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": [0.5, 0.5]}, "3 probabilities"),
        ({"priors": [0.5, 0.6, np.nan]}, "3 probabilities"),
        ({"loss": np.eye(2)}, "3 by 3"),
        ({"model": [wk.Normal]}, "4 features"),
        ({"model": wk.Gamma}, "feature 0 of class ash.*Gamma needs values > 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        wk.BayesClassifier(**options).fit(X, LABELS)


def test_objects_are_no_classes():
    with pytest.raises(ValueError, match="Unknown label type"):
        wk.BayesClassifier().fit(np.eye(4), [object(), object()] * 2)


def test_only_the_classifier_needs_scikit_learn():
    code = (
        "import sys; sys.modules['sklearn'] = None; from wilks import *; import wilks; wilks.BayesClassifier"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ImportError: BayesClassifier needs the package sklearn" in ended.stderr


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("as_list", [False, True])
def test_many_sparse_features(weights, as_list, monkeypatch):
    counts = np.random.default_rng(1).poisson(0.02, (300, 400))
    monkeypatch.setattr(wk._classifier, "fit", None)  # no feature is fitted alone
    model = wk.BayesClassifier([wk.Poisson] * 400 if as_list else wk.Poisson, smoothing=1e-3)
    model.fit(counts, LABELS, weights)
    own = np.ones(300) if weights is None else weights
    kept = counts[:, own @ counts > 0]
    for k, found in enumerate(model.predict_joint_log_proba(counts).T):
        means = np.average(kept, 0, own * (k == CODES))
        means = np.where(means > 0, means, np.average(kept, 0, own) * 1e-3 / 1.001)
        expected = np.log(model.priors_[k]) + stats.poisson.logpmf(kept, means).sum(axis=1)
        np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_moments_agree_with_verified_fits(weights):
    wide = np.c_[X, 1e12 + X[:, 0], 1e-130 * X[:, 1], 1e130 * X[:, 2]]
    model = wk.BayesClassifier().fit(wide, LABELS, weights)
    for k, dists in enumerate(model.distributions_):
        for column, dist in zip(wide[k == CODES].T, dists, strict=True):
            fit = wk.fit(wk.Normal, column, weights=None if weights is None else weights[k == CODES])
            assert dist.params == pytest.approx(fit.params, rel=1e-12, abs=0)
    bounded = wk.BayesClassifier(wk.Normal(sigma=wk.Param(bounds=(50, None)))).fit(X, LABELS)
    assert bounded.distributions_[0][0].params["sigma"] == 50
