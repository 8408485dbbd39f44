import pickle
import time
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import wilks as wk

RNG = np.random.default_rng(0)
Y = RNG.exponential(3, 12)
NAME = "<script>alert('$a$ & b')</script>"


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def words(result):
    return " ".join(repr(result).split())


def test_the_intervals_are_the_profiles():
    def excess(scale):
        return 2 * len(Y) * (Y.mean() / scale - 1 - np.log(Y.mean() / scale)) - stats.chi2.ppf(0.95, 1)

    ends = [optimize.brentq(excess, Y.mean(), far) for far in (0.1, 100)]
    fit = wk.fit(wk.Exponential, Y)
    assert f"{ends[0]:.5g} {ends[1]:.5g}" in words(fit) and "profile (Wilks) intervals" in words(fit)
    row = fit.to_frame().loc["scale"]
    assert (
        list(row[:4]) == pytest.approx([Y.mean(), Y.mean() / 12**0.5, *ends]) and row["interval"] == "profile"
    )
    row = fit.to_frame(0.5, "wald").loc["scale"]
    assert (row.lower, row.upper) == pytest.approx(stats.norm.interval(0.5, row.estimate, row.se))


def test_an_open_interval_says_so():
    assert "end of the range for df" in words(wk.fit(wk.StudentT, np.linspace(0, 1, 50)))


def test_wald_intervals_are_labelled():
    calls = []
    black_box = wk.maximize(lambda rate: calls.append(1) or np.log(rate) - rate * Y, {"rate": 1.0})
    calls.clear()
    wide = wk.fit(wk.Normal(wk.Linear(RNG.normal(size=(100, 30)))), RNG.normal(size=100))
    for fit in (black_box, wide):
        assert "observed information; Wald intervals" in words(fit)
        assert set(fit.to_frame()["interval"]) == {"wald"}
    assert not calls
    assert "sandwich covariance; Wald intervals" in words(wk.fit(wk.Gamma, Y).with_cov("sandwich"))


def test_the_count_of_steps_ends_a_profile(monkeypatch):
    monkeypatch.setattr(wk._summary, "_MOST_WORK", 60 * wk._summary._LEAST_WORK)
    assert "profile (Wilks)" in words(wk.fit(wk.Gamma, Y))
    searching = wk.fit(wk.StudentT, np.linspace(0, 1, 30))
    assert "Wald intervals. confint() gives" in words(searching)
    assert set(searching.to_frame()["interval"]) == {"profile"}


def test_dear_densities_are_not_profiled():
    y = np.random.default_rng(1).gamma(2, size=200_000)
    assert "profile (Wilks)" in words(wk.fit(wk.Gamma, y))
    assert "Wald intervals. confint() gives" in words(wk.fit(wk.Gamma, wk.Censored(0.9 * y, y)))


def test_the_clock_does_not_change_a_summary(monkeypatch):
    expected, confint = words(wk.fit(wk.Gamma, Y)), wk.Fit.confint
    monkeypatch.setattr(wk.Fit, "confint", lambda *args, **named: time.sleep(1.1) or confint(*args, **named))
    assert words(wk.fit(wk.Gamma, Y)) == expected


@pytest.mark.parametrize("model", [wk.Gamma, wk.StudentT])
def test_stored_and_batched_fits_print_alike(model):
    y = np.linspace(1, 2, 40)
    fit = wk.fit(model, y)
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(wk.fit_many(model, [y, 2 * y])[0]) == repr(fit)
    assert "Wald intervals." in words(wk.from_dict(fit.to_dict()))


def test_changed_data_still_print():
    y = Y.copy()
    fit, table = wk.fit(wk.Gamma, y), wk.compare(y, [wk.Gamma, wk.Weibull])
    y[:] = np.nan
    assert "Wald intervals. There is no profile: the data have changed" in words(fit)
    assert "Weibull" in words(table) and "KS" not in words(table)


def test_a_failure_has_no_intervals():
    with pytest.raises(wk.EstimationError) as caught:
        wk.fit(wk.Normal, [1, 1])
    assert "unbounded" in words(caught.value.fit) and "intervals" not in words(caught.value.fit)
    assert caught.value.fit.to_frame()["lower"].isna().all()


def test_arrays_have_a_row_for_each_entry():
    rows = RNG.normal(size=(40, 2))
    frame = wk.fit(wk.MultivariateNormal, rows).to_frame()
    assert list(frame.index) == ["mean[0]", "mean[1]", "cov[0, 0]", "cov[0, 1]", "cov[1, 0]", "cov[1, 1]"]
    np.testing.assert_allclose(frame.estimate, [*rows.mean(axis=0), *np.cov(rows.T, ddof=0).flat])
    margin = rows[:, 1].std() * np.sqrt(np.expm1(stats.chi2.ppf(0.95, 1) / 40))
    assert frame.upper["mean[1]"] == pytest.approx(rows[:, 1].mean() + margin)


def test_html_holds_names_as_text():
    fit = wk.fit(wk.Normal(wk.Linear(pd.DataFrame({NAME: np.ones(12)}))), Y)
    table = wk.compare(Y, {NAME: wk.Gamma, f"{NAME}!": wk.Beta})
    for result in (fit, table, wk.empirical_likelihood({NAME: Y})):
        page = Page(result)
        assert page.tags <= {"div", "p", "strong", "br", "table", "thead", "tbody", "tr", "th", "td"}
        assert any(text.endswith(NAME) for text in page.texts)
        assert " ".join(page.texts).split() == repr(result).split()


def test_control_characters_stay_text():
    labels = ["a", "a", "b\n\x1b[31m", "b\n\x1b[31m"]
    text = repr(wk.fit(wk.Normal(mu=wk.Linear("C(g)")), [1, 2, 3, 7], data={"g": labels}))
    assert r"mu:C(g)[T.b\n\x1b[31m]" in text and "\x1b" not in text
