"""Designs: their storage, their conditioning, and those that have no estimate."""

import tracemalloc

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, sparse, special
from test_regression import assert_agrees_with, simulated, values

import wilks as wk


def counts(rows=3000, columns=11, seed=0):
    rng = np.random.default_rng(seed)
    design = sm.add_constant(rng.normal(size=(rows, columns - 1)) + rng.normal(size=(rows, 1)))
    design = design.astype(np.float32).astype(float)
    return design, rng.poisson(np.exp(design @ rng.normal(0, 0.1, columns)))


def failure(model, y, **options):
    with pytest.raises(wk.EstimationError) as caught:
        wk.fit(model, y, **options)
    assert caught.value.fit.summary()
    return caught.value.status, str(caught.value).split(". ", 1)[1]


@pytest.mark.parametrize(
    "stored",
    [
        np.asfortranarray,
        lambda design: design.astype(np.float32),
        lambda design: np.repeat(design, 2, axis=1)[:, ::2],
        lambda design: design[::-1].copy()[::-1],
        lambda design: design.astype(">f8"),
        np.ndarray.tolist,
        sparse.csc_matrix,
        pd.DataFrame,
    ],
)
def test_storage_changes_nothing(stored):
    design, y = counts(9000)
    fit = wk.fit(wk.Poisson(wk.Linear(stored(design))), y)
    assert fit.params == pytest.approx(wk.fit(wk.Poisson(wk.Linear(design)), y).params, rel=1e-9)


def test_many_rows_give_the_same_bits_on_any_threads_and_are_not_copied():
    design, y = counts(100_000)
    design.flags.writeable = False
    tracemalloc.start()
    fits = [wk.fit(wk.Poisson(wk.Linear(design)), y, threads=threads) for threads in (1, 2, 5)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < design.nbytes / 10
    assert all((fit.params, fit.se) == (fits[0].params, fits[0].se) for fit in fits)
    assert_agrees_with(fits[0], sm.Poisson(y, design).fit(values(fits[0].params) + 0.01, disp=0))


@pytest.mark.parametrize("kind", ["factor", "scattered"])
def test_sparse_columns_in_two_slots_agree_with_dense_ones(kind):
    rng = np.random.default_rng(0)
    if kind == "factor":
        rare = sparse.csr_array(np.eye(210)[rng.integers(0, 210, 6000), 1:])
    else:
        rare = sparse.random(6000, 209, 0.02, random_state=1)
    design = sparse.hstack([rare, np.column_stack([rng.normal(2000, 1, 6000), np.ones(6000)])])
    y, weights = rng.normal(size=6000), rng.integers(0, 3, 6000)
    ours, dense = (
        wk.likelihood(wk.Normal(wk.Linear(matrix), wk.Linear(matrix)), y, weights=weights)
        for matrix in (design, design.toarray())
    )
    at = rng.normal(0, 1e-4, 422)
    for method in ("value", "gradient", "hessian", "scores"):
        np.testing.assert_allclose(
            getattr(ours, method)(at), getattr(dense, method)(at), rtol=1e-9, atol=1e-9
        )

    fit = wk.fit(wk.Normal(wk.Linear(design)), y)
    peer = sm.OLS(y, design.toarray()).fit(method="qr")
    np.testing.assert_allclose((values(fit.params)[:-1] - peer.params) / peer.bse, 0, atol=1e-7)
    np.testing.assert_allclose(
        fit.cov()[:-1, :-1], peer.cov_params() * peer.df_resid / 6000, rtol=1e-6, atol=1e-10
    )


def test_a_factor_with_thousands_of_levels_has_its_closed_form():
    rng = np.random.default_rng(0)
    level = np.arange(60_000) % 1500
    y = rng.poisson(3, len(level))
    fit = wk.fit(wk.Poisson(wk.Linear("C(level)")), y, data={"level": level})
    totals = np.bincount(level, y)
    np.testing.assert_allclose(values(fit.params)[1:], np.log(totals[1:] / totals[0]), atol=1e-10)
    np.testing.assert_allclose(values(fit.se)[1:], np.sqrt(1 / totals[1:] + 1 / totals[0]), rtol=1e-6)


def exact_least_squares(design, y):
    with mpmath.workdps(120):
        scales = np.abs(design).max(axis=0)
        x = mpmath.matrix(design.tolist()) * mpmath.diag([1 / mpmath.mpf(scale) for scale in scales])
        y = mpmath.matrix(y.tolist())
        inverse = (x.T * x) ** -1
        estimate = inverse * (x.T * y)
        sigma = mpmath.norm(y - x * estimate) / mpmath.sqrt(len(y))
        errors = [sigma * mpmath.sqrt(inverse[j, j]) for j in range(x.cols)]
    return np.array(estimate.T.tolist()[0], float) / scales, np.array(errors, float) / scales


def hard_designs():
    rng = np.random.default_rng(0)
    longley = sm.datasets.longley.load_pandas()
    yield "longley", sm.add_constant(longley.exog.to_numpy()), longley.endog.to_numpy()
    year, (a, b, noise) = np.arange(1980.0, 2030), rng.normal(size=(3, 50))
    yield "cubic years", np.vander(year, 4), (year - 2000) ** 2 / 100 + noise
    stamps = 1.7e18 + 1e9 * np.arange(50.0)
    yield "timestamps", np.column_stack([np.ones(50), stamps]), np.arange(50) + noise
    yield "extreme units", np.column_stack([np.ones(50), 1e-160 * a, 1e160 * b]), a + b + noise
    yield "tiny responses", np.column_stack([np.ones(50), a]), 1e-170 * (a + noise)
    yield "near twins", np.column_stack([a, a + 1e-8 * b]), a + noise
    yield "little noise", np.column_stack([np.ones(50), a]), 1e6 * a + 1e-3 * noise
    yield "large offset", np.column_stack([np.ones(50), a]), 1e9 + a + noise


@pytest.mark.parametrize(("design", "y"), [pytest.param(*case[1:], id=case[0]) for case in hard_designs()])
def test_hard_designs_against_exact_arithmetic(design, y):
    fit = wk.fit(wk.Normal(wk.Linear(design)), y)
    estimate, errors = exact_least_squares(design, y)
    np.testing.assert_allclose((values(fit.params)[:-1] - estimate) / errors, 0, atol=1e-5)
    np.testing.assert_allclose(values(fit.se)[:-1], errors, rtol=1e-6)


def test_repeated_entries_of_a_sparse_matrix_add_up():
    rng = np.random.default_rng(0)
    columns = np.repeat(rng.integers(0, 300, 4000), 2)
    design = sparse.csr_array((rng.normal(size=8000), columns, 2 * np.arange(4001)), shape=(4000, 300))
    y = rng.normal(size=4000)
    scores = wk.likelihood(wk.Normal(wk.Linear(design), 1), y).scores(np.zeros(300))
    np.testing.assert_allclose(scores, design.toarray() * y[:, None], atol=1e-13)


def test_sparse_columns_that_only_look_collinear():
    rng = np.random.default_rng(0)
    data = {
        "g": np.arange(30_000) % 40,
        "t": 1.7e9 + rng.integers(0, 100, 30_000),
        "y": rng.normal(size=30_000),
    }
    fit = wk.fit(wk.Normal(wk.Linear("C(g) * t")), "y", data=data)
    slope = np.polyfit(data["t"][::40] - 1.7e9, data["y"][::40], 1)[0]
    np.testing.assert_allclose(fit.params["mu:t"], slope, rtol=1e-5)


@pytest.mark.parametrize("rows", [60, 50_000])
@pytest.mark.parametrize(
    ("formula", "named"),
    [
        ("x + z + I(0.1 * x + 3)", "mu:Intercept, mu:x and mu:I(0.1 * x + 3) are collinear"),
        ("x + z + I(1e9 * x - z / 3)", "mu:x and mu:I(1000000000.0 * x - z / 3) are collinear"),
        ("x + z + I(0 * x + 7)", "mu:Intercept and mu:I(0 * x + 7) are collinear"),
        ("x + z + I(0 * x)", "mu:I(0 * x) is zero in every row"),
        ("x + C(g) + I(g == 7)", "mu:C(g)[T.7] and mu:I(g == 7) are collinear"),
    ],
)
def test_exact_collinearity_names_its_columns(rows, formula, named):
    rng, data = simulated(rows)
    data["g"] = np.arange(rows) % (10 if rows < 100 else 300)
    status, message = failure(wk.Poisson(wk.Linear(formula)), rng.poisson(2, rows), data=data)
    assert status == "unidentified"
    assert named in message


def test_a_ridge_across_slots_names_its_coefficients():
    @wk.family(a=wk.real, b=wk.real)
    def Sum(y, a, b):
        return -0.5 * (y - a - b) ** 2

    rng, data = simulated()
    status, message = failure(Sum(wk.Linear("z + x"), wk.Linear("0 + x")), rng.normal(size=300), data=data)
    assert status == "unidentified"
    assert "a:x" in message and "b:x" in message and "a:z" not in message


@pytest.mark.parametrize("rows", [50, 30_000])
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_separation(link, rows):
    rng, data = simulated(rows)
    status, message = failure(wk.Bernoulli(wk.Linear("x + z", link=link)), data.x + data.z > 0, data=data)
    assert status == "unbounded"
    assert "p:x grows" in message and "p:z grows" in message and "prior=" in message

    data["rare"] = np.arange(rows) < 2
    y = (rng.random(rows) < special.expit(data.x)) | data.rare
    status, message = failure(wk.Bernoulli(wk.Linear("x + rare + z", link=link)), y, data=data)
    assert status == "unbounded"
    assert "rising as p:rare grows." in message


@pytest.mark.parametrize("family", [wk.Poisson, wk.NegativeBinomial])
@pytest.mark.parametrize(("rows", "levels"), [(100, 4), (30_000, 400)])
def test_a_level_with_only_zero_counts(family, rows, levels):
    rng, data = simulated(rows)
    data["g"] = np.arange(rows) % levels
    y = rng.negative_binomial(2, 0.4, rows) * (data.g != 2)
    status, message = failure(family(wk.Linear("x + C(g)")), y, data=data)
    assert status == "unbounded"
    assert "rising as mu:C(g)[T.2] falls." in message


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_far_rows_that_agree_are_no_separation(link):
    rng, data = simulated(200)
    y = rng.random(200) < special.expit(2 * data.x)
    model = wk.Bernoulli(wk.Linear("x", link=link))
    fit = wk.fit(model, np.r_[y, 1, 0], data={"x": np.r_[data.x, 2000, -2000]})
    assert fit.params == pytest.approx(wk.fit(model, y, data=data).params, rel=1e-6)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_verdicts_on_small_samples_agree_with_a_linear_programme(link):
    rng = np.random.default_rng(0)
    for _ in range(60):
        design = np.column_stack([np.ones(15), rng.normal(size=(15, 2)), np.arange(15) < 3])
        y = rng.random(15) < special.expit(design[:, 1])
        signed = design * (2 * y - 1)[:, None]
        gain = -optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(15), bounds=(-1, 1)).fun
        model = wk.Bernoulli(wk.Linear(design, link=link))
        if gain > 1e-7:
            assert failure(model, y)[0] == "unbounded"
        else:
            assert wk.fit(model, y).status == "converged"


@pytest.mark.parametrize(
    "model", [wk.Weibull(scale=wk.Linear("x + rare")), wk.LogNormal(wk.Linear("x + rare"))]
)
def test_a_level_that_is_all_censored(model):
    rng, data = simulated(20_000)
    data["rare"] = np.arange(20_000) < 1
    status, message = failure(model, wk.Censored.right(rng.weibull(2, 20_000), ~data.rare), data=data)
    assert status == "unbounded" and ":rare grows." in message


@pytest.mark.parametrize("family", [wk.Laplace, wk.Uniform])
def test_maxima_that_are_not_smooth_are_refused(family):
    rng, data = simulated(100)
    status, message = failure(family(wk.Linear("x")), data.x + rng.random(100), data=data)
    assert status == "failed" and "not smooth" in message


def test_an_exact_fit_is_unbounded():
    _, data = simulated(30)
    assert failure(wk.Normal(wk.Linear("x + z")), 0.1 + data.x / 3 - data.z, data=data)[0] == "unbounded"


def test_a_hessian_beyond_the_memory_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"1,000,000 parameters takes 8,000\.0 GB"):
        wk.fit(wk.Poisson(wk.Linear(sparse.eye(10, 10**6))), np.ones(10))


@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
def test_missing_and_infinite_entries_of_a_matrix(stored):
    rng = np.random.default_rng(0)
    design = np.eye(210)[np.arange(2100) % 210] * rng.uniform(1, 2, (2100, 1))
    y, whole = rng.normal(size=2100), np.arange(2100) != 1300
    design[1300, 3] = np.nan
    model = wk.Normal(wk.Linear(stored(design)))
    with pytest.raises(wk.DataError, match=r"'x3' of the design of mu has nan in row 1300.*omit"):
        wk.fit(model, y)
    fit = wk.fit(model, y, nan_policy="omit")
    assert fit.params == pytest.approx(wk.fit(wk.Normal(wk.Linear(design[whole])), y[whole]).params)
    assert "1 row with missing" in fit.summary() and len(fit.residuals()) == 2099

    design[1300, 3] = np.inf
    with pytest.raises(wk.DataError, match="'x3' of the design of mu has inf in row 1300"):
        wk.fit(wk.Normal(wk.Linear(stored(design))), y, nan_policy="omit")
    with pytest.raises(wk.DataError, match="has inf in row 1300"):
        wk.likelihood(wk.Normal(wk.Linear(stored(design))), y)


def test_bad_arguments():
    design, y = counts(50, 3)
    with pytest.raises(wk.DataError, match="has 50 rows, but y has 49"):
        wk.fit(wk.Poisson(wk.Linear(design)), y[1:])
    with pytest.raises(wk.DataError, match=r"has 0\.0 in row 0: an exposure must be > 0"):
        wk.fit(wk.Poisson(wk.Linear(design, exposure=np.arange(50.0))), y)
    with pytest.raises(wk.DataError, match="a weight must be"):
        wk.fit(wk.Poisson(wk.Linear(design)), y, weights=-np.ones(50))
    with pytest.raises(ValueError, match="start has 'mu:x9'"):
        wk.fit(wk.Poisson(wk.Linear(design)), y, start={"mu:x9": 1})
    with pytest.raises(ValueError, match="link must be one of"):
        wk.Linear(design, link="sqrt")
    with pytest.raises(TypeError, match="whole number"):
        wk.fit(wk.Binomial(trials=wk.Linear(design)), y)


def test_advice_fits_what_runs_off():
    rng, data = simulated()
    model = wk.Bernoulli(wk.Linear("x + z", prior=wk.Normal(0, 1)))
    status, message = failure(model, np.zeros(300), data=data)
    assert status == "unbounded" and "leaves the intercept free" in message and "prior=" not in message

    data["single"] = np.arange(300) == 0
    both = wk.Linear("x + single")
    status, message = failure(wk.Normal(both, both), rng.normal(size=300), data=data)
    assert status == "unbounded" and "leaves no spread" in message and "separation" not in message
