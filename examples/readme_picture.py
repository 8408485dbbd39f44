"""Draws the picture of the README, from simulated lifetimes, into docs/fit.png or the file given."""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import wilks as wk

data = {"hours": wk.Weibull(shape=1.8, scale=1000).rvs(300, rng=1)}
whole = wk.fit(wk.Weibull, "hours", data=data)
stopped_early = wk.fit(wk.Weibull, wk.Censored.above("hours", 1200), data=data)

figure = Figure(figsize=(11, 3.2), layout="constrained")
axes = figure.subplots(1, 3)
whole.plot(ax=axes[:2])
stopped_early.plot(ax=axes[2])
for ax, title in zip(axes, ["A fit", "Its quantiles", "A test stopped at 1,200 hours"], strict=True):
    ax.set_title(title)
figure.savefig(sys.argv[1] if sys.argv[1:] else Path(__file__).parent.parent / "docs" / "fit.png", dpi=110)
