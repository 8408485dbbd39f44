import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import wilks as wk


def test_groups_that_lack_a_level_have_fewer_degrees_of_freedom():
    rng = np.random.default_rng(0)
    key, level, y = np.repeat([0, 1, 2], 30), np.tile(["a", "b", "c"], 30), rng.normal(size=90)
    level[:30], level[60:] = np.tile(["b", "c"], 15), "a"
    table = {"key": key, "level": level, "y": y}
    models = wk.Normal, wk.Normal(mu=wk.Linear("level"))
    result = wk.lr_test(*(wk.fit_many(model, "y", by="key", data=table) for model in models))
    assert_allclose(result.df, [1, 2, np.nan])
    for group, df in ((0, 1), (1, 2)):
        ratio = stats.f_oneway(*(y[(key == group) & (level == one)] for one in set(level[key == group])))[0]
        statistic = 30 * np.log1p(ratio * df / (29 - df))
        assert result.pvalue[group] == pytest.approx(stats.chi2.sf(statistic, df))
    assert "of the 2 groups tested" in repr(result)


def test_a_null_on_a_boundary_is_as_for_one_fit():
    counts = np.random.default_rng(0).negative_binomial(20, 0.9, (12, 60)).astype(float)
    counts[3] = np.nan
    small, large = (
        wk.fit_many(model, counts, nan_policy="omit") for model in (wk.Poisson, wk.NegativeBinomial)
    )
    result = wk.lr_test(small, large)
    assert result.boundary and np.any(result.pvalue == 1)
    assert_allclose(
        result.pvalue, [np.nan if k == 3 else wk.lr_test(small[k], large[k]).pvalue for k in range(12)]
    )


def test_computed_fits_of_a_dask_array():
    y = np.random.default_rng(0).normal(size=(4, 30))
    lazy = [wk.fit_many(model, da.from_array(y, (2, 30))) for model in (wk.Normal(mu=0), wk.Normal)]
    with pytest.raises(TypeError, match="compute"):
        wk.lr_test(*lazy)
    statistic = 30 * np.log((y**2).mean(axis=1) / y.var(axis=1))
    assert_allclose(wk.lr_test(*(fits.compute() for fits in lazy)).statistic, statistic)


def test_fits_that_do_not_belong_together_are_refused():
    y = np.random.default_rng(0).normal(size=(4, 30))
    small, large = wk.fit_many(wk.Normal(mu=0), y), wk.fit_many(wk.Normal, y)
    for other, message in ((y[:3], "same groups"), (y[:, :20], "30 and 20"), (y + 1, "same data")):
        with pytest.raises(ValueError, match=message):
            wk.lr_test(small, wk.fit_many(wk.Normal, other))
    with pytest.raises(ValueError, match="wrong order"):
        wk.lr_test(large, small)
    with pytest.raises(ValueError, match="bootstrap"):
        wk.lr_test(small, large, kind="bootstrap")
    with pytest.raises(TypeError, match="two of"):
        wk.lr_test(small[0], large)
    prior = wk.Param(prior=wk.Gamma(50, 0.1))
    with pytest.raises(ValueError, match="priors"):
        wk.lr_test(*(wk.fit_many(wk.Normal(mu, prior), y + 1) for mu in (0, None)))
