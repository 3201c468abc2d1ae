"""Fits to data in memory. The large inputs are seeded random numbers."""

import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import statsmodels.api as sm

from benchmarks.timing import race
from frozenrope import Team, bootstrap, fit, fit_each, least_squares, teams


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
