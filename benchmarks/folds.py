"""Folds on a million seeded rows in 2,000 groups."""

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.timing import race
from frozenrope import column, count, from_frame


def grouped():
    random = np.random.default_rng(6)
    columns = {"key": random.integers(2000, size=1_000_000), "x": random.normal(71, 5, 1_000_000)}
    table, frame, pandas_frame = from_frame(columns), pl.DataFrame(columns), pd.DataFrame(columns)
    x, theirs = column("x"), pl.col("x")
    folds = x.average(), x.standard_deviation(), x.total(), count()
    aggregates = {"a": theirs.mean(), "s": theirs.std(), "t": theirs.sum(), "n": pl.len()}
    contenders = {
        "frozenrope": lambda: table.summarise(*folds, by="key").to_polars(),
        "Polars": lambda: frame.group_by("key").agg(**aggregates).sort("key"),
        "pandas": lambda: (
            pandas_frame.groupby("key")["x"].agg(["mean", "std", "sum", "size"]).reset_index()
        ),
    }
    race("summarise: average, deviation, total and count", contenders, runs=9, rounds=9)
    contenders = {
        "frozenrope": lambda: x.average().over("key")(table),
        "Polars": lambda: frame.select(theirs.mean().over("key")).to_series(),
        "pandas": lambda: pandas_frame.groupby("key")["x"].transform("mean"),
    }
    race("over: each row's group average", contenders, runs=9, rounds=9)
