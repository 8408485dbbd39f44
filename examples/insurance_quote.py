"""Prices a year of cover from the JSON file that `insurance.py` wrote, without the portfolio."""

import json
import sys
from pathlib import Path

import numpy as np

import wilks as wk

saved = json.loads(Path(sys.argv[1] if sys.argv[1:] else "tariff.json").read_text())
frequency, severity = wk.from_dict(saved["frequency"]), wk.from_dict(saved["severity"])

applicants = {"region": ["city", "inland"], "age": [25, 60]}
deductibles, limits = [500, 250], [10_000, 50_000]


def payment(loss, deductible, limit):
    return np.clip(loss, deductible, limit) - deductible


losses = frequency.predict(applicants, exposure=1).mean()
premiums = losses * severity.predict(applicants).expect(payment, deductibles, limits)
print("Pure premiums:", *premiums.round(2))
