"""Profile intervals against iminuit's MINOS."""

import numpy as np
from peers import minuit_student

import wilks as wk


def test_student_t_intervals(race, rows):
    """Both sides begin with a finished fit."""
    y = 3 + 2 * np.random.default_rng(0).standard_t(5, rows(10**5))
    fit, search = wk.fit(wk.StudentT, y), minuit_student(y)

    found = race(fit.confint, race.peer("iminuit MINOS, numba", lambda: search.minos(cl=0.95), 20))

    for name, interval in found.items():
        errors = search.merrors[name]
        theirs = search.values[name] + np.array([errors.lower, errors.upper])
        np.testing.assert_allclose(interval, theirs, atol=0.02 * (interval.high - interval.low))
