"""Every kind of column that pandas and Polars have, through a table and each stored format."""

from datetime import datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import FileError, FrozenropeError, category, column

RANDOM, N = np.random.default_rng(31), 12
WHOLE = RANDOM.integers(1, 100, N).tolist()
NIGHTS = [datetime(2024, 7, 31, 19, 10, n) - timedelta(days=3 * n) for n in range(N)]
MONTHS = RANDOM.choice(["Apr", "May", "Jun"], N).tolist()
INTEGERS = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]


def at(hours):
    return [night.replace(tzinfo=timezone(timedelta(hours=hours))) for night in NIGHTS]


IN_SEATTLE = [night.replace(tzinfo=ZoneInfo("America/Los_Angeles")) for night in NIGHTS]
TENTHS, LONG = [n / 10 + 0.05 for n in range(N)], [2**62 + n for n in WHOLE]
TENTHS = [round(x, 2) for x in TENTHS]
# Each has its values, and its dtype in Polars and in pandas.
KINDS = {
    **{name: (WHOLE, getattr(pl, name), name) for name in INTEGERS},
    "long ids": (LONG, pl.Int64, "Int64"),
    "float32": (TENTHS, pl.Float32, "float32"),
    "nullable float32": (TENTHS, pl.Float32, "Float32"),
    "float64": (RANDOM.normal(size=N).tolist(), pl.Float64, "float64"),
    "decimal ids": (list(map(Decimal, LONG)), pl.Decimal(38, 0), object),
    "decimal": ([Decimal(n) / 4 for n in WHOLE], pl.Decimal(9, 2), object),
    "boolean": ([n > 50 for n in WHOLE], pl.Boolean, "boolean"),
    "text": ([f"Peña {n}" for n in WHOLE], pl.String, "string"),
    "category": (MONTHS, pl.Categorical, "category"),
    "ordered": (
        MONTHS,
        pl.Enum(["Apr", "May", "Jun"]),
        pd.CategoricalDtype(["Apr", "May", "Jun"], True),
    ),
    "ordered numerals": (
        ["10", "NA"] * 6,
        pl.Enum(["NA", "10"]),
        pd.CategoricalDtype(["NA", "10"], True),
    ),
    "date": ([night.date() for night in NIGHTS], pl.Date, object),
    "time": ([time(19, n, 1) for n in range(N)], pl.Time, object),
    **{unit: (NIGHTS, pl.Datetime(unit), f"datetime64[{unit}]") for unit in ("ms", "us", "ns")},
    "zone": (IN_SEATTLE, pl.Datetime("us", "America/Los_Angeles"), None),
    "offset": (at(-7), None, None),
    "part of an hour": (at(5.5), None, None),
    "two offsets": (at(-7)[:6] + at(-4)[6:], None, object),
    "duration": ([timedelta(minutes=n) for n in WHOLE], pl.Duration("us"), "timedelta64[us]"),
    "bytes": ([b"ab"] * N, pl.Binary, object),
    "NUL": (["a\0b"] * N, pl.String, object),
    "list": ([[n] for n in WHOLE], pl.List(pl.Int64), None),
    "struct": ([{"n": n} for n in WHOLE], pl.Struct({"n": pl.Int64}), None),
}
ONLY_PARQUET = ("duration", "bytes", "NUL", "list", "struct")
CASES = [
    (kind, library)
    for kind in KINDS
    for library in ("polars", "pandas")
    if (KINDS[kind][1] if library == "polars" else kind not in ("list", "struct"))
]
each_case = pytest.mark.parametrize(("kind", "library"), CASES)


def given(kind, library):
    values, in_polars, in_pandas = KINDS[kind]
    values = [*values[:-1], None]
    if library == "polars":
        frame = pl.DataFrame({"n": range(N), "x": pl.Series(values, dtype=in_polars)})
    else:
        frame = pd.DataFrame({"n": range(N), "x": pd.Series(values, dtype=in_pandas)})
    return values, fr.from_frame(frame)


def assert_holds(cells, values):
    assert cells == values
    for cell, value in zip(cells, values, strict=True):
        assert not isinstance(value, datetime) or cell.date() == value.date()


@each_case
def test_through_a_table(kind, library):
    values, table = given(kind, library)
    assert_holds([row["x"] for row in table], values)
    assert fr.from_frame(table.to_polars()) == table
    if kind not in (
        "date",
        "list",
        "struct",
    ):  # pandas holds a date as a time, and a list as an array
        assert_holds([None if pd.isna(x) else x for x in table.to_pandas()["x"]], values)
        assert fr.from_frame(table.to_pandas()) == table


@each_case
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_through_a_file(kind, library, suffix, tmp_path):
    (values, table), path = given(kind, library), tmp_path / f"rows{suffix}"
    if kind in ONLY_PARQUET and suffix != ".parquet":
        with pytest.raises(FileError, match=r"Column 'x' holds .* write \.parquet"):
            fr.write_table(table, path)
        assert not list(tmp_path.iterdir())
    else:
        fr.write_table(table, path)
        assert_holds([row["x"] for row in fr.read_table(path)], values)
        assert fr.read_table(path) == table == fr.scan_table(path).collect()


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_ordered_values_keep_their_order(library):
    table, month = given("ordered", library)[1][:-1], category("x")
    by_month = table.summarise(n=fr.count(), by="x")
    assert month(by_month) == ("Apr", "May", "Jun") == month(by_month[::-1].sort_by("x"))
    assert month.lag(1, order="x")(by_month) == (None, "Apr", "May")
    assert table.pivot(fr.count(), rows=column("n") > 99, columns="x").columns[1:] == (
        "Apr",
        "May",
        "Jun",
    )
    assert fr.fit("n", month, table).terms == ("intercept", "x = May", "x = Jun")
    assert month(table.top(1, "x")) == ("Jun",) and month.eq("May").count()(table) == MONTHS[
        :-1
    ].count("May")
    assert table != fr.from_frame(table.to_polars().cast({"x": pl.String}))
    assert month(table[:1] + fr.from_frame({"n": [1], "x": ["Jul"]})) == (MONTHS[0], "Jul")


def test_pandas_bins_and_named_ranges(tmp_path):
    frame = pd.DataFrame(
        {"age": pd.cut([30, 7, 100], [5, 10, 50, 200])}, pd.RangeIndex(2020, 2026, 2, name="year")
    )
    assert fr.from_frame(frame).sort_by("age")["year"].tolist() == [2022, 2020, 2024]
    pytest.importorskip("pyarrow")
    frame["age"] = pd.Categorical(["May", "Apr", "Jun"], ["Apr", "May", "Jun"], ordered=True)
    frame.to_parquet(tmp_path / "years.parquet")
    with pytest.raises(FileError, match="ordered categories in 'age'"):
        fr.read_table(tmp_path / "years.parquet")
    loaded = fr.from_frame(pd.read_parquet(tmp_path / "years.parquet"))
    assert loaded.sort_by("age")["year"].tolist() == [2022, 2020, 2024]
    frame.assign(age=1).to_parquet(tmp_path / "years.parquet")
    assert fr.read_table(tmp_path / "years.parquet")["year"].tolist() == [2020, 2022, 2024]
    pd.DataFrame({"start": at(5.5)}).to_parquet(tmp_path / "nights.parquet")
    with pytest.raises(FileError, match=r"\+05:30"):
        fr.read_table(tmp_path / "nights.parquet")


def test_a_night_game_stays_in_its_month():
    class Game(fr.Record):
        start: fr.Column[datetime]

    games = [Game(at(-7)[0]), Game(at(-4)[0])]
    assert (
        Game.start.month(fr.from_records(games)).tolist()
        == [7, 7]
        == list(map(Game.start.month, games))
    )
    with pytest.raises(FrozenropeError, match="no time zone"):
        fr.from_records([*games, Game(NIGHTS[0])])


def test_a_float32_is_the_number_that_was_written():
    table = fr.from_frame({"x": np.array([0.7], np.float32)})
    assert (column("x").eq(0.7) & (column("x") >= 0.7) & (column("x") <= 0.7)).count()(table) == 1


def test_a_number_that_is_too_long():
    class Id(fr.Record):
        n: fr.Column[int]

    with pytest.raises(FrozenropeError, match=r"record 1 .* too long"):
        fr.from_records([Id(1), Id(2**70)])


@pytest.mark.parametrize(
    "failure", [KeyboardInterrupt(), pl.exceptions.ComputeError("No space left")]
)
def test_a_write_that_fails_leaves_the_old_file_alone(failure, tmp_path, monkeypatch):
    def fail(_, file):
        file.write(b"PAR1")
        raise failure

    (path := tmp_path / "rows.parquet").write_text("old")
    monkeypatch.setattr(pl.DataFrame, "write_parquet", fail)
    with pytest.raises((KeyboardInterrupt, FileError)):
        fr.write_table(fr.teams(2014), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
