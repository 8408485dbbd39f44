"""How low does the Nile run once in a hundred years?

The data are the river's annual flow at Aswan from 1871 to 1970, in units of 10^8 m^3. They are in the public
domain, were analysed by G. W. Cobb in "The problem of the Nile: conditional solution to a changepoint
problem" (Biometrika 65, 1978), and come with statsmodels.
"""

from statsmodels.datasets import nile

import wilks as wk

flows = nile.load_pandas().data
since_the_drop = flows[flows["year"] > 1898]  # the changepoint that Cobb found

fits = [wk.fit(family, "volume", data=since_the_drop) for family in (wk.Normal, wk.Gamma, wk.Weibull)]
best = min(fits, key=lambda fit: fit.aic)

print(best, end="\n\n")
for fit in fits:
    print(f"{fit.dist!r:42}  AIC {fit.aic:.1f}   100-year low {fit.dist.ppf(0.01):.0f}")
