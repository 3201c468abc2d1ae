"""The chapter's functions, on short lists and on 10 million numbers."""

import statistics
import tracemalloc

import numpy as np
import polars as pl
from scipy.stats import linregress

from benchmarks.timing import duration, race, seconds
from frozenrope import (
    Batter,
    average,
    batters,
    covariance,
    linear_regression,
    pearson_r,
    season,
    standard_deviation,
)

# Short jobs use no threads, so turns can follow closely enough to share the machine's moods.
QUICK_TURNS = {"runs": 50, "rounds": 60, "settle": 0}


def short():
    xs, ys = season(2014).runs_per_game.tolist(), season(2014).win_percentage.tolist()
    contenders = {
        "frozenrope": lambda: linear_regression(xs, ys),
        "numpy.polyfit": lambda: np.polyfit(xs, ys, 1),
        "statistics": lambda: statistics.linear_regression(xs, ys),
        "scipy.stats.linregress": lambda: linregress(xs, ys)[:2],
    }
    race("linear_regression, lists of 30", contenders, **QUICK_TURNS)
    for name, ours, theirs in [
        ("average", lambda: average(xs), lambda: statistics.mean(xs)),
        ("standard_deviation", lambda: standard_deviation(xs), lambda: statistics.stdev(xs)),
        ("covariance", lambda: covariance(xs, ys), lambda: statistics.covariance(xs, ys)),
        ("pearson_r", lambda: pearson_r(xs, ys), lambda: statistics.correlation(xs, ys)),
    ]:
        race(f"{name}, lists of 30", {"frozenrope": ours, "statistics": theirs}, **QUICK_TURNS)


def long():
    x, y = _long_line("like runs per game", centre=4.3, spread=0.5)
    for name, ours, theirs in [
        ("average", lambda: average(x), x.mean),
        ("standard_deviation", lambda: standard_deviation(x), lambda: x.std(ddof=1)),
        ("covariance", lambda: covariance(x, y), lambda: np.cov(x, y)[0, 1]),
        ("pearson_r", lambda: pearson_r(x, y), lambda: np.corrcoef(x, y)[0, 1]),
    ]:
        race(f"{name} of 10 million", {"frozenrope": ours, "NumPy": theirs}, runs=5, rtol=1e-13)
    z = np.random.default_rng(2).normal(size=len(x))
    contenders = {"frozenrope": lambda: pearson_r(x, z), "NumPy": lambda: np.corrcoef(x, z)[0, 1]}
    race("pearson_r of 10 million unrelated pairs", contenders, runs=3)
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
    return x, y


def records():
    table = batters(2010, 2019)
    taken = min(seconds(lambda: list(map(Batter.ops, table))) for _ in range(3))
    print(f"\nmap(Batter.ops, table), for each record: {duration(taken / len(table))}")
