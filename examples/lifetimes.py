"""By what age have a tenth of the pumps failed, at the earliest?

The data are a simulated register of pumps. It was opened in 2012, so those that had failed by then are not in
it: truncation. Most still ran when it was read in 2020: censoring. A few lack their temperature.
"""

import numpy as np
import pandas as pd
from matplotlib import pyplot as plt

import wilks as wk

OPENED, READ = pd.Timestamp("2012-01-01"), pd.Timestamp("2020-01-01")

rng = np.random.default_rng(0)
pumps = pd.DataFrame({"maker": pd.Categorical(rng.choice(["A", "B"], 900)), "heat": rng.normal(60, 10, 900)})
days = rng.weibull(2.2, 900) * np.exp(9.5 - 0.02 * pumps["heat"] + 0.3 * (pumps["maker"] == "B"))
pumps["installed"] = pd.Timestamp("2002-01-01") + pd.to_timedelta(rng.integers(0, 6000, 900), "D")
pumps["failed"] = pumps["installed"] + pd.to_timedelta(np.ceil(days), "D")
pumps["failed"] = pumps["failed"].where(pumps["failed"] <= READ)
pumps["heat"] = pumps["heat"].where(rng.random(900) > 0.02)
pumps = pumps[~(pumps["failed"] <= OPENED)].copy()

year = pd.Timedelta(days=365.25)
pumps["age"] = (pumps["failed"].fillna(READ) - pumps["installed"]) / year
pumps["entry"] = ((OPENED - pumps["installed"]) / year).clip(lower=0)
lives = wk.Censored.right("age", observed=pumps["failed"].notna())
seen = {"data": pumps, "truncation": ("entry", None)}

table = wk.compare(lives, [wk.Exponential, wk.Weibull, wk.LogNormal, wk.LogLogistic], **seen)
print(table, end="\n\n")
b10 = table["Weibull"].derive(lambda dist: dist.ppf(0.1))
b10_bound = b10.confint(0.95, alternative="greater").low
print(f"B10 of the fleet: {b10.value:.2f} years, and with 95% confidence at least {b10_bound:.2f}\n")

fit = wk.fit(wk.Weibull(scale=wk.Linear("heat + maker")), lives, nan_policy="omit", **seen)
print(fit, end="\n\n")
hot = fit.derive(lambda dist: dist.ppf(0.1), at={"heat": 80, "maker": ["A", "B"]})
print("B10 at 80 degrees, for makers A and B: at least", hot.confint(alternative="greater").low.round(2))

table.plot()
plt.show()
