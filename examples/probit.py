"""How many minutes would travellers wait for a plane rather than take the bus?

Each of 210 travellers between Sydney, Canberra and Melbourne has a row for each of four modes, so the rows
come in clusters. The data are in the public domain, are from W. H. Greene and D. Hensher, "Multinomial logit
and discrete choice models" (1997), and come with statsmodels. `ttme` is the wait at the terminal in minutes,
and `gc` the generalised cost in dollars. The sample was drawn by choice, which this example ignores.
"""

import numpy as np
from statsmodels.datasets import modechoice

import wilks as wk

trips = modechoice.load_pandas().data
trips["mode"] = trips["mode"].map({1: "air", 2: "train", 3: "bus", 4: "car"})

model = wk.Bernoulli(p=wk.Linear("mode + ttme + gc", link="probit"))
fit = wk.fit(model, "choice", data=trips).with_cov("clustered", cluster="individual")
print(fit, end="\n\n")


def minutes(params):
    return params["p:mode[T.bus]"] / params["p:ttme"]


patience = fit.derive(minutes)
print(f"The plane is worth a wait of {patience.value:.1f} minutes ({patience.se:.1f})\n")

half_an_hour = wk.Equal(lambda params: minutes(params) - 30)
test = fit.test(half_an_hour)
restricted = wk.fit(model, "choice", data=trips, constraints=[half_an_hour])
print(test, restricted.with_cov("clustered", cluster="individual"), sep="\n\n", end="\n\n")


def marginal_effect(dist, params):
    """The slope of the probability in the wait, averaged over the rows."""
    normal = wk.Normal(0, 1)
    return np.mean(normal.pdf(normal.ppf(dist.mean()))) * params["p:ttme"]


effect = fit.derive(marginal_effect, at=trips)
print(f"A minute's wait changes the chance of a mode by {effect.value:.4f} ({effect.se:.4f})")
