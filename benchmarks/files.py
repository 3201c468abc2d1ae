"""From CSV to a model. The file is random numbers in the shape of a Savant export."""

import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import psutil
import statsmodels.api as sm

from benchmarks.timing import duration, race
from frozenrope import fit, read_table, scan_table

ROWS, WIDTH, DISTINCT = 700_000, 118, 35_000
FIT = """
import sys, time
from frozenrope import fit, scan_table
start = time.perf_counter()
model = fit("launch_speed", on=["bat_speed"], data=scan_table(sys.argv[1]))
print(time.perf_counter() - start, model.n)
"""


@contextmanager
def season_file():
    random = np.random.default_rng(5)

    def filler(i):
        if i % 7 == 0:
            return random.choice(["SL", "FF", "Top", "ball"], DISTINCT)
        return random.normal(0, 9, DISTINCT).round(14 if i % 12 == 1 else i % 3)

    def sometimes(values, share):
        return pl.Series(
            np.where(random.random(DISTINCT) < share, values.round(1), np.nan), nan_to_null=True
        )

    bat = random.normal(71, 6, DISTINCT)
    placed = {  # where Savant has them
        1: ("game_date", ["2024-07-25"] * DISTINCT),
        5: ("player_name", [f"Pitcher, Number {i}" for i in random.integers(800, size=DISTINCT)]),
        15: ("des", ["The batter lines out, sharply, to the right fielder."] * DISTINCT),
        52: ("launch_speed", sometimes(20 + 0.9 * bat + random.normal(0, 12, DISTINCT), 0.35)),
        91: ("bat_speed", sometimes(bat, 0.45)),
    }
    frame = pl.DataFrame(dict(placed.get(i) or (f"field_{i}", filler(i)) for i in range(WIDTH)))
    with TemporaryDirectory() as folder:
        path = Path(folder) / "0.csv"
        whole = pl.concat([frame] * (ROWS // DISTINCT))
        whole.write_csv(path, include_bom=True, quote_style="non_numeric")
        yield path


def one_season():
    def ours(read):
        return fit("launch_speed", on=["bat_speed"], data=read(path)).coefficients

    def pandas():
        rows = pd.read_csv(path, usecols=["launch_speed", "bat_speed"]).dropna()
        return sm.OLS(rows["launch_speed"], sm.add_constant(rows["bat_speed"])).fit().params

    with season_file() as path:
        title = f"A season of pitches to a model, {path.stat().st_size / 1e6:.0f} MB"
        race(
            title,
            {"frozenrope scan_table": lambda: ours(scan_table), "pandas, statsmodels": pandas},
            runs=3,
        )
        start = time.perf_counter()
        ours(read_table)
        print(f"  read_table, all {WIDTH} columns, once: {duration(time.perf_counter() - start)}")


def ten_seasons():
    with season_file() as path:
        for i in range(1, 10):
            shutil.copy(path, path.with_name(f"{i}.csv"))
        one, ten = _measured(path), _measured(path.with_name("*.csv"))
    assert ten[1] == 10 * one[1], "ten copies should have ten times the rows"
    print("\nTen such files, in a process of their own")
    print(f"  one: {duration(one[0])}, {one[2]:.0f} MB; ten: {duration(ten[0])}, {ten[2]:.0f} MB")
    print(f"  time for ten over time for one: {ten[0] / one[0]:.1f}x")


def _measured(pattern):
    """Seconds, rows, and the peak of memory that is not mapped from files."""
    child, peak = psutil.Popen([sys.executable, "-c", FIT, str(pattern)], stdout=subprocess.PIPE), 0
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess):
            memory = child.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.01)
    taken, rows = child.stdout.read().split()
    return float(taken), int(rows), peak / 1e6
