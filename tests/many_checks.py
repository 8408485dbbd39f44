"""Compares many fits with `fit`, group by group."""

import numpy as np
import pytest

import wilks as wk


def outcome(call):
    """The status that `fit_many` should give for this call of `fit`, and the fit if there is one."""
    try:
        fit = call()
    except wk.EstimationError as error:
        return error.status, None
    except wk.DataError as error:
        return "empty" if "no rows left" in str(error) else "invalid", None
    return fit.status, fit


def assert_like_fit(fits, fit_group, rel=0.0):
    """`fit_group` takes a group's index. With `rel` zero, the bits must be the same."""
    for index in np.ndindex(fits.shape):
        status, fit = outcome(lambda index=index: fit_group(*index))
        assert np.asarray(fits.status)[index] == status, index
        params, errors = (
            {name: np.asarray(values)[index] for name, values in results.items()}
            for results in (fits.params, fits.se)
        )
        if fit is None:
            assert np.isnan([*params.values(), *errors.values(), np.asarray(fits.loglik)[index]]).all()
            with pytest.raises((wk.EstimationError, wk.DataError)):
                fits[index]
            continue
        lacking = dict.fromkeys(params, np.nan)
        close = {"rel": rel, "abs": rel, "nan_ok": True}
        assert params == pytest.approx(lacking | fit.params, **close), index
        assert errors == pytest.approx(lacking | fit.se, **close), index
        assert np.asarray(fits.loglik)[index] == pytest.approx(fit.loglik, **close)
        assert np.asarray(fits.nobs)[index] == pytest.approx(fit.nobs)
        assert fits[index].params == pytest.approx(fit.params, **close), index
