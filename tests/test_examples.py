import runpy
import sys
from pathlib import Path

import lifelines
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

ONE_SIDED_FALL = stats.chi2.ppf(0.9, 1) / 2


@pytest.fixture
def run(monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(Path(__file__).parent.parent / "examples" / f"{name}.py"))

    monkeypatch.setattr(plt, "show", lambda: None)
    yield run
    plt.close("all")


def maximum(loglik, start):
    options = {"xatol": 1e-7, "fatol": 1e-9, "maxfev": 3000}
    found = optimize.minimize(lambda x: -loglik(*x), start, method="Nelder-Mead", options=options)
    assert found.success
    return found.x, -found.fun


def test_nile(run, capsys):
    example = run("nile")
    volumes = example["since_the_drop"]["volume"]
    assert tuple(example["best"].params.values()) == pytest.approx(stats.norm.fit(volumes), rel=1e-12)
    assert f"100-year low {stats.norm.ppf(0.01, *stats.norm.fit(volumes)):.0f}" in capsys.readouterr().out


def test_return_levels(run):
    example = run("return_levels")
    assert (example["trend"].pvalue.notnull() == example["is_land"]).all()
    cell = {"lat": 46, "lon": 5}
    rain = example["rain"].sel(cell).dropna("time")
    y, decades = 86400 * rain.values.astype(float), (rain.year.values - 2020) / 10

    def loglik(level, scale, shape, slope=0):
        loc = level - scale * ((-np.log(0.99)) ** -shape - 1) / shape + slope * decades
        return stats.genextreme.logpdf(y, -shape, loc, scale).sum()

    best, top = maximum(loglik, [90, 9, 0.1, 1])
    low, estimate, high = example["levels"].sel(cell).values
    assert estimate == pytest.approx(best[0], rel=1e-6)
    for end in (low, high):
        _, value = maximum(lambda *rest, end=end: loglik(end, *rest), [best[1], 0.1, best[3]])
        assert 2 * (top - value) == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-5)
    statistic = 2 * (top - maximum(loglik, best[:3])[1])
    assert example["trend"].pvalue.sel(cell).item() == pytest.approx(stats.chi2.sf(statistic, 1), rel=1e-5)


def test_lifetimes(run):
    example = run("lifetimes")
    pumps = example["pumps"].assign(failed=lambda table: table["failed"].notna())
    assert next(iter(example["table"])) == "Weibull"

    def loglik(b10, shape):
        dist = stats.weibull_min
        at = shape, 0, b10 / (-np.log(0.9)) ** (1 / shape)
        seen = np.where(pumps["failed"], dist.logpdf(pumps["age"], *at), dist.logsf(pumps["age"], *at))
        return np.sum(seen - dist.logsf(pumps["entry"], *at))

    best, top = maximum(loglik, [4, 2])
    assert example["b10"].value == pytest.approx(best[0], rel=1e-6)
    assert example["b10_bound"] < best[0]
    _, value = maximum(lambda shape: loglik(example["b10_bound"], shape), [2])
    assert top - value == pytest.approx(ONE_SIDED_FALL, rel=1e-6)

    complete = pumps.dropna(subset="heat").drop(columns="installed")
    theirs = lifelines.WeibullAFTFitter().fit(
        complete, "age", "failed", entry_col="entry", formula="heat + maker"
    )
    assert example["fit"].loglik == pytest.approx(theirs.log_likelihood_, abs=1e-5)
    assert example["fit"].se["scale:heat"] == pytest.approx(
        theirs.standard_errors_["lambda_", "heat"], rel=1e-3
    )


def test_insurance(run, tmp_path):
    example = run("insurance", tmp_path / "tariff.json")
    claims, policies = example["claims"].to_pandas(), example["policies"].to_pandas()
    policies["region"] = policies["region"].astype(str)
    regions = np.searchsorted(["city", "coast", "inland"], claims["region"].astype(str))
    loss, deductible, limit = np.log(claims[["loss", "deductible", "limit"]].to_numpy().T)

    def loglik(sigma, *mus):
        at = np.take(mus, regions), sigma
        seen = np.where(loss < limit, stats.norm.logpdf(loss, *at) - loss, stats.norm.logsf(loss, *at))
        return np.sum(seen - stats.norm.logsf(deductible, *at))

    (sigma, city, _, inland), top = maximum(loglik, [1.4, 7.6, 7.3, 7.3])
    assert example["severity"].loglik == pytest.approx(top, abs=1e-6)

    counts = {"formula": "claims ~ region + age", "data": policies, "exposure": policies["exposure"]}
    poisson = smf.poisson(**counts).fit(disp=0)
    theirs = smf.negativebinomial(**counts).fit([*poisson.params, 0.6], method="newton", disp=0)
    statistic = 2 * (theirs.llf - poisson.llf)
    assert example["overdispersion"].pvalue == pytest.approx(stats.chi2.sf(statistic, 1) / 2, rel=1e-5, abs=0)

    quote = run("insurance_quote", tmp_path / "tariff.json")
    layers = [
        integrate.quad(stats.lognorm(sigma, 0, np.exp(mu)).sf, *ends)[0]
        for mu, *ends in zip((city, inland), quote["deductibles"], quote["limits"], strict=True)
    ]
    assert_allclose(
        quote["premiums"], theirs.predict(pd.DataFrame(quote["applicants"]), exposure=1) * layers, rtol=1e-5
    )


def test_probit(run):
    example = run("probit")
    trips = example["trips"]
    clusters = {"groups": trips["individual"], "use_correction": False}
    theirs = smf.probit("choice ~ mode + ttme + gc", trips).fit(disp=0, cov_type="cluster", cov_kwds=clusters)
    assert_allclose(list(example["fit"].se.values()), theirs.bse, rtol=1e-7)

    names = ["mode[T.bus]", "ttme"]
    bus, wait = theirs.params[names]
    slope = np.array([1 / wait, -bus / wait**2])
    variance = slope @ theirs.cov_params().loc[names, names] @ slope
    assert example["test"].statistic == pytest.approx((bus / wait - 30) ** 2 / variance, rel=1e-7)

    merged = trips.assign(wait=trips["ttme"] + 30 * (trips["mode"] == "bus"))
    restricted = smf.probit("choice ~ I(mode == 'car') + I(mode == 'train') + wait + gc", merged).fit(disp=0)
    assert example["restricted"].loglik == pytest.approx(restricted.llf, abs=1e-8)

    effect = theirs.get_margeff().summary_frame().loc["ttme"]
    assert_allclose([example["effect"].value, example["effect"].se], effect.iloc[:2], rtol=1e-6)


def test_peak(run):
    example = run("peak")
    grid = np.linspace(100, 160, 6001)

    def peak(y, mass):
        z = (y - mass) / 1.8
        return np.exp(np.where(z > -1.5, -(z**2) / 2, 1.5**2 / 2 + 1.5 * z))

    def loglik(y, power, fraction=0, mass=125):
        signal = peak(y, mass) / integrate.simpson(peak(grid, mass), x=grid)
        background = (power - 1) * y**-power / (100 ** (1 - power) - 160 ** (1 - power))
        return np.log(fraction * signal + (1 - fraction) * background).sum()

    events, background = example["events"], example["background"]
    best, _ = maximum(lambda *x: loglik(events, *x), [4, 0.03, 125])
    assert example["search"].params["signal.mass"] == pytest.approx(best[2], abs=1e-4)
    with_peak, without = (maximum(lambda *x: loglik(events, *x), start)[1] for start in ([4, 0.03], [4]))
    assert example["significance"] == pytest.approx(np.sqrt(2 * (with_peak - without)), rel=1e-6)

    _, top = maximum(lambda power, root: loglik(background, power, root**2), [4, 0.05])
    _, value = maximum(lambda power: loglik(background, power, example["limit"]), [4])
    assert top - value == pytest.approx(ONE_SIDED_FALL, rel=1e-5)
