"""Fits to data in memory. The large inputs are seeded random numbers."""

import statistics
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import statsmodels.api as sm
from scipy.stats import linregress

from benchmarks.timing import race
from frozenrope import (
    Team,
    bootstrap,
    fit,
    fit_each,
    least_squares,
    linear_regression,
    season,
    teams,
)


def short_line():
    xs, ys = season(2014).runs_per_game.tolist(), season(2014).win_percentage.tolist()
    contenders = {
        "frozenrope": lambda: linear_regression(xs, ys),
        "numpy.polyfit": lambda: np.polyfit(xs, ys, 1),
        "statistics": lambda: statistics.linear_regression(xs, ys),
        "scipy.stats.linregress": lambda: linregress(xs, ys)[:2],
    }
    race("linear_regression, lists of 30", contenders, runs=1000)


def long_line():
    _long_line("like runs per game", centre=4.3, spread=0.5)
    _long_line("far from zero, so centred first", centre=2000.0, spread=0.5)


def _long_line(kind, centre, spread):
    random = np.random.default_rng(1)
    x = random.normal(centre, spread, 10_000_000)
    y = 0.07 * x + 0.2 + random.normal(0, 0.05, len(x))
    frame = pl.DataFrame({"x": x, "y": y})
    contenders = {
        "frozenrope": lambda: linear_regression(x, y).gradient,
        "Polars cov / var": lambda: frame.select(pl.cov("x", "y") / pl.col("x").var()).item(),
        "scipy.stats.linregress": lambda: linregress(x, y).slope,
    }
    race(f"linear_regression, 10 million points {kind}", contenders, runs=5)
    tracemalloc.start()
    linear_regression(x, y)
    print(f"  extra memory: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
    tracemalloc.stop()


def wide():
    random = np.random.default_rng(2)
    x = random.normal(size=(1_000_000, 20))
    y = 1 + x @ random.normal(size=20) + random.normal(size=len(x))
    names = [f"x{i}" for i in range(20)]
    frame = pl.DataFrame(x, names).with_columns(y=y)

    def ours():
        result = least_squares(x, y)
        return result.coefficients[1:], result.standard_errors[1:]

    def polars_ds():
        report = frame.select(pds.lin_reg_report(*names, target="y", add_bias=True))
        return report.to_series().struct.unnest().select("beta", "std_err").to_numpy()[:-1].T

    def statsmodels():
        result = sm.OLS(y, sm.add_constant(x)).fit()
        return result.params[1:], result.bse[1:]

    contenders = {"frozenrope": ours, "polars-ds": polars_ds, "statsmodels": statsmodels}
    race("least_squares, 1 million x 20, with standard errors", contenders, runs=3)


def groups():
    random = np.random.default_rng(3)
    n = 1_000_000
    x, key = random.normal(71, 5, n), random.integers(2000, size=n)
    columns = {"key": key, "x": x, "y": 20 + 0.9 * x + random.normal(0, 12, n)}
    frame, pandas_frame = pl.DataFrame(columns), pd.DataFrame(columns)

    def ours():
        table = fit_each("y", on=["x"], data=frame, by="key").coefficients
        return table["x"], table["x se"]

    def polars_ds():
        report = pds.lin_reg_report("x", target="y", add_bias=True).alias("report")
        first = frame.group_by("key").agg(report).sort("key")["report"].list.first()
        return first.struct.field("beta"), first.struct.field("std_err")

    def statsmodels():
        results = [
            sm.OLS(rows["y"], sm.add_constant(rows["x"])).fit()
            for _, rows in pandas_frame.groupby("key")
        ]
        return [r.params["x"] for r in results], [r.bse["x"] for r in results]

    contenders = {"frozenrope": ours, "polars-ds": polars_ds, "pandas, statsmodels": statsmodels}
    race("2,000 groups in 1 million rows, with standard errors", contenders, runs=3)


def resampling():
    table = teams(2000, 2024, exclude=[2020])
    x, y = sm.add_constant(Team.ops(table)), Team.runs(table)

    def ours():
        return tuple(bootstrap(fit(Team.runs, on=[Team.ops], data=table))[Team.ops])

    def statsmodels():
        random = np.random.default_rng(4)
        draws = (random.integers(len(y), size=len(y)) for _ in range(10_000))
        return np.quantile([sm.OLS(y[r], x[r]).fit().params[1] for r in draws], [0.025, 0.975])

    contenders = {"frozenrope": ours, "a statsmodels loop": statsmodels}
    race("10,000 bootstrap fits on 720 rows", contenders, runs=2, rtol=0.003)  # other draws
