"""A map of 100-year daily rainfall, in a climate with a trend.

The data are simulated annual maxima, as a climate model writes them: single precision, in kg m-2 s-1, stamped
with dates, with the ocean masked and some years missing.
"""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import pyplot as plt

import wilks as wk

rng = np.random.default_rng(0)
time = pd.date_range("1951", "2021", freq="YE")
grid = xr.Dataset(coords={"time": time, "lat": np.arange(40.0, 52), "lon": np.arange(-10.0, 10)})
wetting = 3e-7 * (grid.lat - 40) * (grid.time.dt.year - 1985)  # none in the south
noise = xr.DataArray(wk.GEV(0, 1e-4, 0.1).rvs((70, 12, 20), rng=rng), grid.coords, ["time", "lat", "lon"])
is_land = grid.lon > -4 + 3 * np.sin(grid.lat / 2)
rain = (noise + 4e-4 + wetting).where(is_land).where(rng.random(noise.shape) > 0.03).astype("float32")

# A formula cannot guess the unit of a date, so the year gets a coordinate of its own.
rain = rain.assign_coords(year=rain.time.dt.year)
steady = wk.fit_many(wk.GEV, rain, axis="time", nan_policy="omit")
trending = wk.fit_many(wk.GEV(loc=wk.Linear("year")), rain, axis="time", nan_policy="omit")
print(trending, end="\n\n")  # the ocean's cells are "empty"

trend = wk.lr_test(steady, trending)
print(trend)

mm_a_day = trending.derive(lambda dist: 86400 * dist.isf(1 / 100), at={"year": 2020})
low, high = mm_a_day.confint()
levels = xr.concat([low, mm_a_day.value, high], pd.Index(["lower", "estimate", "upper"], name="95%"))

maps = levels.rename("100-year rainfall in 2020, mm a day").plot(col="95%", robust=True)
cells = trend.pvalue.to_series().loc[lambda pvalue: pvalue < 0.05].reset_index()
maps.axs[0, 1].plot(cells["lon"], cells["lat"], "w.")  # where the trend is significant
plt.show()
