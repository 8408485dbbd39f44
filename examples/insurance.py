"""What will new policies cost? Fits frequency and severity, and saves both for `insurance_quote.py`.

The data are a simulated portfolio. A loss below its deductible is never reported: truncation. One above the
policy's limit is recorded as the limit: censoring. The argument is the JSON file to write.
"""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl

import wilks as wk

rng = np.random.default_rng(0)
count = 20_000
policies = pl.DataFrame(
    {
        "region": pl.Series(rng.choice(["city", "coast", "inland"], count), dtype=pl.Categorical),
        "age": rng.integers(18, 80, count),
        "years": rng.uniform(0.05, 1, count),
        "deductible": rng.choice([250, 500, 1000], count),
        "limit": pl.Series(rng.choice([10_000, 50_000, np.nan], count), nan_to_null=True),
    }
).with_columns(pl.col("limit").fill_null(np.inf))  # an empty cell means no limit, not a missing value
in_city, age = (policies["region"] == "city").to_numpy(), policies["age"].to_numpy()
rate = np.exp(-0.8 + 0.4 * in_city - 0.01 * age) * rng.gamma(1.5, 1 / 1.5, count)
owner = np.repeat(np.arange(count), rng.poisson(rate * policies["years"].to_numpy()))
loss = rng.lognormal(7.3 + 0.3 * in_city[owner], 1.4).round(2)
claims = policies[owner].with_columns(policy=owner, loss=pl.min_horizontal(pl.Series(loss), "limit"))
claims = claims.filter(pl.col("loss") > pl.col("deductible"))
policies = policies.with_columns(claims=np.bincount(claims["policy"], minlength=count))

# Severity is that of the loss from the ground up. From payments, add the deductible back first.
severity = wk.fit(
    wk.LogNormal(mu=wk.Linear("region")),
    wk.Censored.above("loss", "limit"),
    truncation=("deductible", None),
    data=claims,
)
print(severity, end="\n\n")

# Frequency is that of all losses, so a policy is exposed only to the share that it would report.
reported = severity.predict(policies).sf(policies["deductible"])
policies = policies.with_columns(exposure=pl.col("years") * reported)
model = wk.NegativeBinomial(mu=wk.Linear("region + age", exposure="exposure"))
frequency = wk.fit(model, "claims", data=policies)
overdispersion = frequency.test({"theta": np.inf})
print(frequency, overdispersion, sep="\n\n")

saved = {"frequency": frequency.to_dict(), "severity": severity.to_dict()}
Path(sys.argv[1] if sys.argv[1:] else "tariff.json").write_text(json.dumps(saved, allow_nan=False))
