"""From CSV to a model. The season is one pitcher's Savant export, repeated."""

import gzip
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import polars as pl
import psutil
import statsmodels.api as sm

from benchmarks.timing import duration, race, reference
from frozenrope import Column, Record, column, fit, linear_regression, read_table, scan_table

ROWS, SAMPLE = 690_000, "savant/one_pitcher_2025.csv.gz"
FIT = """
import sys, time
from frozenrope import fit, scan_table
start = time.perf_counter()
model = fit("launch_speed", on=["bat_speed"], data=scan_table(sys.argv[1]))
print(time.perf_counter() - start, model.n)
"""


class Pitch(Record):
    launch_speed: Column[float | None]
    bat_speed: Column[float | None]


@contextmanager
def season_file(sample):
    header, *lines = gzip.decompress(sample.read_bytes()).splitlines()
    with TemporaryDirectory() as folder:
        path = Path(folder) / "0.csv"
        path.write_bytes(b"\n".join([header, *islice(cycle(lines), ROWS), b""]))
        yield path


def one_season():
    def ours():
        return fit("launch_speed", on=["bat_speed"], data=scan_table(path)).coefficients

    def declared():
        pitches = scan_table(path, record=Pitch)
        return fit(Pitch.launch_speed, on=[Pitch.bat_speed], data=pitches).coefficients

    def pandas():
        rows = pd.read_csv(path, usecols=["launch_speed", "bat_speed"]).dropna()
        return sm.OLS(rows["launch_speed"], sm.add_constant(rows["bat_speed"])).fit().params

    def polars():
        rows = pl.read_csv(path, columns=["bat_speed", "launch_speed"]).drop_nulls()
        return linear_regression(rows["bat_speed"], rows["launch_speed"])[::-1]

    if not (sample := reference(SAMPLE)):
        return
    with season_file(sample) as path:
        title = f"A season of pitches to a model, {path.stat().st_size / 1e6:.0f} MB"
        contenders = {
            "frozenrope scan_table(record=)": declared,
            "frozenrope scan_table": ours,
            "pandas, statsmodels": pandas,
            "polars.read_csv, unchecked": polars,
        }
        race(title, contenders, runs=3)
        contenders = {
            "frozenrope read_table": lambda: len(read_table(path)),
            "pandas.read_csv": lambda: len(pd.read_csv(path)),
            "polars.read_csv": lambda: len(pl.read_csv(path, infer_schema_length=5_000)),
        }
        race("The same file, every column", contenders, runs=1)
        pitches = read_table(path, record=Pitch)
        contenders = {
            "declared": lambda: (2 * Pitch.bat_speed)(pitches),
            "column": lambda: (2 * column("bat_speed"))(pitches),
        }
        race("A stat of those pitches", contenders, runs=9)


def ten_seasons():
    if not (sample := reference(SAMPLE)):
        return
    with season_file(sample) as path:
        for i in range(1, 10):
            shutil.copy(path, path.with_name(f"{i}.csv"))
        one, ten = _measured(path), _measured(path.with_name("*.csv"))
    assert ten[1] == 10 * one[1], "ten copies should have ten times the rows"
    print("\nTen such files, in a process of their own")
    print(f"  one: {duration(one[0])}, {one[2]:.0f} MB; ten: {duration(ten[0])}, {ten[2]:.0f} MB")


def packed():
    print("\nScans of 20 million rows that pack very small, each in a process of its own")
    with TemporaryDirectory() as folder:
        text, parquet = Path(folder) / "a.csv.gz", Path(folder) / "a.parquet"
        text.write_bytes(
            gzip.compress(b"bat_speed,launch_speed\n" + b"1,3\n2,5\n3,8\n4,9\n" * 5_000_000)
        )
        pl.read_csv(text).write_parquet(parquet, row_group_size=20_000_000)
        for path in (text, parquet):
            taken, rows, peak = _measured(path)
            print(
                f"  {path.suffix}, {path.stat().st_size / 1e3:,.0f} KB: "
                f"{rows:,} rows, {duration(taken)}, {peak:.0f} MB"
            )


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
