"""Is there a peak on the falling background, and how large could one be where there is none?

The data are simulated masses in a window from 100 to 160 GeV.
"""

import numpy as np
from matplotlib import pyplot as plt
from scipy import special

import wilks as wk

WINDOW = 100, 160


@wk.family(mass=wk.real, width=wk.positive, tail=wk.positive)
def Peak(y, mass, width, tail):
    """A Gaussian core that turns into an exponential `tail` widths below its centre."""
    z = (y - mass) / width
    area = width * (np.exp(-(tail**2) / 2) / tail + np.sqrt(2 * np.pi) * special.ndtr(tail))
    return np.where(z > -tail, -(z**2) / 2, tail**2 / 2 + tail * z) - np.log(area)


@wk.family(power=wk.real, support=WINDOW)
def PowerLaw(y, power):
    """It lacks its normalising constant, which `Truncated` supplies."""
    return -power * np.log(y / WINDOW[0])


def spectrum(mass=None):
    """Each part is normalised in the window, so that the fractions are those of the events seen."""
    parts = {"signal": Peak(mass, width=1.8, tail=1.5), "background": PowerLaw}
    return wk.Mixture({name: wk.Truncated(part, *WINDOW) for name, part in parts.items()})


rng = np.random.default_rng(0)
background = wk.Truncated(wk.Pareto(shape=3, scale=100), *WINDOW).rvs(5000, rng=rng)
events = np.concatenate([background, wk.Truncated(Peak(125, 1.8, 1.5), *WINDOW).rvs(150, rng=rng)])

search = wk.fit(spectrum(), events)
print(search, end="\n\n")

# The significance is local: it holds for a mass that was named in advance. With the mass free,
# search.test({"signal.fraction": 0}, kind="bootstrap") allows for having looked everywhere.
at_125 = wk.fit(spectrum(mass=125), events)
test = at_125.test({"signal.fraction": 0})
significance = wk.Normal(0, 1).isf(test.pvalue)
low, high = at_125.confint("signal.fraction", level=0.6827)
print(f"At 125 GeV: a fraction of {low:.2%} to {high:.2%}, at {significance:.1f} sigma")

quiet = wk.fit(spectrum(mass=125), background)
limit = quiet.confint("signal.fraction", level=0.95, alternative="less").high
print(f"Without the peak: under {limit * len(background):.0f} signal events, at 95% confidence")

search.plot("density")
plt.show()
