"""Finding a column by its name, and comparing cells without loss: long ids, dates and times."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache
from itertools import count
from numbers import Integral
from typing import SupportsFloat, TypeAlias, cast

import numpy as np
import polars as pl

from frozenrope.core import FrozenropeError, listed, nearest, show
from frozenrope.numeric import Array
from frozenrope.tables.rows.zones import zoned

Key: TypeAlias = str | float | date | time
"""A value that rows can be grouped by, or compared with."""
Cell: TypeAlias = Key | None
"""One value of a table, or None where it is missing."""

DTYPES: Mapping[type, type[pl.DataType]] = {
    int: pl.Int64,
    float: pl.Float64,
    str: pl.String,
    bool: pl.Boolean,
    date: pl.Date,
    datetime: pl.Datetime,
    time: pl.Time,
}
MICROSECONDS_IN_A_DAY = 86_400_000_000
PATTERN = re.compile(r"\*|\^.*\$")
CROSSED = "\x00label "
FEW = 20  # cells, which show most columns of floats not to be whole
EXACT = 2**53  # floats hold every whole number up to here

JOINER = "/"  # between the labels of a row's parts, as in A/B


@lru_cache(2**12)
def normalised_name(name: str) -> str:
    """A name without its letter case and spacing, by which columns are matched."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def resolve(name: str, names: Sequence[str]) -> str:
    """The one column that a user's name means."""
    if name in names:
        return name
    matches = [each for each in names if normalised_name(each) == normalised_name(name)]
    matches = matches or [each for each in names if _spaced(each) == _spaced(name)]
    if len(matches) > 1:
        raise FrozenropeError(
            f"{name!r} could mean {listed(map(repr, matches))}; write it exactly."
        )
    if not matches:
        raise FrozenropeError(f"There is no column {name!r}. {nearest(name, names)}")
    return matches[0]


def spelling(name: str, names: Sequence[str]) -> str:
    """The same; or the name as it is, if it means no one column."""
    is_there = name in names or any(_spaced(each) == _spaced(name) for each in names)
    with suppress(FrozenropeError):
        return resolve(name, names) if is_there else name
    return name


@lru_cache(2**12)
def _spaced(name: str) -> str:
    return normalised_name(name.replace("_", " "))


def numbered(names: Sequence[str]) -> tuple[str, ...]:
    """Names, with a number on any that is a twin or that Polars would take for a pattern."""
    numbers = {
        n: count(1) for n, times in Counter(names).items() if times > 1 or PATTERN.fullmatch(n)
    }
    return tuple(f"{name} ({next(numbers[name])})" if name in numbers else name for name in names)


def among(wanted: Sequence[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of the wanted names, best first."""
    found = {normalised_name(name): name for name in names}
    return [found[name] for name in wanted if name in found]


def as_key(value: object) -> Key:
    """A value to compare with, as a plain Python one."""
    if type(value).__name__ == "datetime64" and hasattr(value, "astype"):
        value = value.astype("datetime64[us]").item()
    if isinstance(value, str | bool | date | time):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, SupportsFloat) and getattr(value, "ndim", 0) == 0:
        return float(value)
    raise FrozenropeError(
        f"Compare with text, numbers or dates, not {value!r:.40}; for None, .is_missing()."
    )


def as_labels(cells: pl.Series) -> pl.Series:
    """Cells as categories, in which 2014.0 is 2014, midnight is a date and NaN is missing."""
    if cells.dtype == pl.Categorical or is_crossed(cells):
        return as_strings(cells)
    if _is_naive(cells) and (cells.dt.truncate("1d") == cells).all():
        return cells.dt.date()
    if not cells.dtype.is_float():
        return cells
    known = finite(cells)
    if any(each % 1 for each in known.head(FEW).to_list() if each is not None):
        return known
    whole = known.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(known).all() else known


def finite(cells: pl.Series) -> pl.Series:
    """The cells, with NaN and the infinities missing."""
    if not cells.dtype.is_float() or math.isfinite(cells.sum()):
        return cells
    return cells.set(~cells.is_finite().fill_null(True), None)


def as_strings(cells: pl.Series) -> pl.Series:
    """One spelling for each value, whatever its type and its neighbours."""
    if cells.dtype.is_float():
        known = finite(cells)
        whole = known.cast(pl.Int128, strict=False).cast(pl.String)
        return whole.zip_with((known % 1 == 0) & whole.is_not_null(), known.cast(pl.String))
    if isinstance(cells.dtype, pl.Datetime):
        if cells.dtype.time_zone:
            return cells.dt.convert_time_zone("UTC").dt.to_string("%F %T%.f UTC")
        return cells.dt.to_string("%F %T%.f").str.strip_suffix(" 00:00:00")
    if is_crossed(cells):
        words = (_quoted(as_strings(part)) for part in cells.struct.unnest())
        return pl.select(pl.concat_str(words, separator=", ").alias(cells.name)).to_series()
    if cells.dtype.is_nested():
        return pl.Series(cells.name, map(str, cells.to_list()), pl.String)
    return cells.cast(pl.String)


def crossed(labels: Sequence[pl.Series]) -> pl.Series:
    """Several labels as one, which groups and sorts as they do in turn, and is written "a, b"."""
    parts = pl.DataFrame([cells.alias(f"{CROSSED}{i}") for i, cells in enumerate(labels)])
    are_known = pl.all_horizontal(pl.all().is_not_null())
    return parts.select(pl.when(are_known).then(pl.struct(pl.all()))).to_series()


def is_crossed(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.Struct) and cells.dtype.fields[0].name.startswith(CROSSED)


def _quoted(words: pl.Series) -> pl.Series:
    """As in a CSV file, so that different labels are never written alike."""
    quoted = '"' + words.str.replace_all('"', '""', literal=True) + '"'
    return quoted.zip_with(words.str.contains(', |"').fill_null(False), words)


def comparable(a: pl.Series, b: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Two columns in one type, in which cells are equal just when their values are."""
    if a.dtype == b.dtype and not is_crossed(a):
        return finite(a), finite(b)
    if a.dtype.is_numeric() and b.dtype.is_numeric() and fits_a_float(a) and fits_a_float(b):
        return finite(a.cast(pl.Float64)), finite(b.cast(pl.Float64))
    if a.dtype.is_temporal() and b.dtype.is_temporal():
        _require_alike_zones(a, b)
    if pl.Boolean in (a.dtype, b.dtype):
        return _truths(a), _truths(b)
    return as_strings(a), as_strings(b)


def is_among(cells: pl.Series, keys: Sequence[Key]) -> pl.Series:
    """Whether each cell is one of the keys; null where the cell is missing."""
    found = pl.repeat(False, len(cells), eager=True)
    for kind in dict.fromkeys(map(type, keys)):
        found |= _is_among_alike(cells, [key for key in keys if type(key) is kind])
    return found.set(cells.is_null(), None) if cells.has_nulls() else found


def orderable(a: pl.Series, b: pl.Series) -> tuple[pl.Series, pl.Series] | None:
    """Times or whole numbers in one type that keeps their order; None for other numbers."""
    if a.dtype.is_temporal() or b.dtype.is_temporal():
        return _times_alike(a, b)
    if all(each.dtype.is_integer() or _holds_long_ids(each) for each in (a, b)):
        return (a, b) if a.dtype == b.dtype != pl.String else (a.cast(pl.Int128), b.cast(pl.Int128))
    return None


def fits_a_float(cells: pl.Series) -> bool:
    """Whether floats hold these values without loss."""
    if cells.dtype.is_integer():
        return all(abs(end) <= EXACT for end in (cells.min(), cells.max()) if isinstance(end, int))
    return cells.dtype.is_float() or cells.dtype == pl.Boolean


def series_of_keys(keys: Sequence[Key]) -> pl.Series:
    is_long = any(isinstance(key, int) and abs(key) >= 2**63 for key in keys)
    return pl.Series(list(map(str, keys)) if is_long else keys)


def _is_among_alike(cells: pl.Series, keys: Sequence[Key]) -> pl.Series:
    wanted = series_of_keys(keys)
    if wanted.dtype.is_temporal() or cells.dtype.is_temporal():
        cells, wanted = _times_alike(cells, wanted)
    elif cells.dtype == pl.String and wanted.dtype.is_float():
        cells = cells.cast(pl.Float64, strict=False)
    elif wanted.dtype == pl.String and {*wanted.str.to_lowercase()} <= {"true", "false"}:
        cells, wanted = _truths(cells), _truths(wanted)
    else:
        cells, wanted = comparable(cells, wanted)
    return cells.is_in(wanted.implode()).fill_null(False)


def _truths(cells: pl.Series) -> pl.Series:
    return as_strings(cells).str.to_lowercase().replace({"1": "true", "0": "false"})


def _holds_long_ids(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and bool(cells.str.contains(r"^-?\d{16,38}$").all())


def _is_naive(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone is None


def _times_alike(a: pl.Series, b: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Beside a plain date a moment counts as its day, and beside a time of day as that."""
    a, b = _as_times(a, b), _as_times(b, a)
    if pl.Time in (a.dtype, b.dtype):
        if pl.Date in (a.dtype, b.dtype):
            raise FrozenropeError("A date has no time of day to compare; compare dates with dates.")
        return a.dt.time(), b.dt.time()
    if b.dtype == pl.Date:
        return a.dt.date(), b
    _require_alike_zones(a, b)
    if a.dtype == pl.Date or a.dtype != b.dtype:
        return _moments(a), _moments(b)
    return a, b


def _moments(cells: pl.Series) -> pl.Series:
    if getattr(cells.dtype, "time_zone", None):
        cells = cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return cells.cast(pl.Datetime("us"))


def _as_times(cells: pl.Series, other: pl.Series) -> pl.Series:
    if cells.dtype.is_temporal():
        return cells
    if not cells.count():
        return cells.cast(other.dtype)

    def parsed(text: str) -> date | time:
        try:
            if other.dtype == pl.Time and ":" in text[:3]:
                return time.fromisoformat(text.zfill(5))
            return datetime.fromisoformat(text.replace(" UTC", "Z"))
        except ValueError:
            raise FrozenropeError(
                f"{text!r:.60}, in {cells.name or 'the comparison'}, is not a date; "
                "write dates as 2024-07-01."
            ) from None

    text = cells.cast(pl.String)
    distinct = text.drop_nulls().unique(maintain_order=True)
    return as_labels(text.replace_strict(distinct, pl.Series([parsed(each) for each in distinct])))


def _require_alike_zones(a: pl.Series, b: pl.Series) -> None:
    if len({getattr(each.dtype, "time_zone", None) is None for each in (a, b)}) > 1:
        raise FrozenropeError(
            "One of these times has a time zone and the other has none; give both one, or neither."
        )


def same_cells(a: pl.DataFrame, b: pl.DataFrame) -> bool:
    """Whether two frames have equal columns. 1 equals 1.0, but not "1"."""

    def is_same(x: pl.Series, y: pl.Series) -> bool:
        is_comparable = x.dtype == y.dtype or (x.dtype.is_numeric() and y.dtype.is_numeric())
        return finite(x).equals(finite(y)) if is_comparable else x.to_list() == y.to_list()

    return a.columns == b.columns and all(map(is_same, a, b))


class BadCell(Exception):
    """A value that can't stand in a column with the others."""

    def __init__(self, at: int, value: object, why: str) -> None:
        super().__init__(f"{value!r:.40}, {why}")
        self.at = at


def series_of_cells(values: Sequence[object]) -> pl.Series:
    """Python's values as a column, with None and NaN missing. They must be of one kind."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds <= DTYPES.keys():
        values = list(map(_plain_cell, count(), values))
        kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 and not kinds <= {bool, int, float}:
        first = next(each for each in values if each is not None)
        at = next(i for i, e in enumerate(values) if not (e is None or type(e) is type(first)))
        raise BadCell(at, values[at], f"which is not of the same kind as {first!r:.40}")
    if datetime in kinds:
        return _series_of_moments(cast("Sequence[datetime | None]", values))  # as was just seen
    cells = pl.Series(values, dtype=pl.Float64 if float in kinds else None, strict=False)
    if int in kinds and float not in kinds and (cells.dtype != pl.Int64 or cells.has_nulls()):
        for at, value in enumerate(values):
            if isinstance(value, int) and not -(2**63) <= value < 2**63:
                raise BadCell(at, value, "which is too long for a whole number; give it as text")
    return finite(cells)


def _series_of_moments(values: Sequence[datetime | None]) -> pl.Series:
    has_zone = {value.tzinfo is not None: at for at, value in enumerate(values) if value}
    if len(has_zone) > 1:
        at = has_zone[False]
        raise BadCell(at, values[at], "which has no time zone, where others have one")
    return zoned(values) if True in has_zone else pl.Series(values)


def python_value(value: object) -> object:
    """NumPy's scalar as Python's, and NumPy's or pandas' mark of a missing value as None."""
    if value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, np.float32 | np.float16):
        return float(str(value))  # as it was written
    return value.item() if isinstance(value, np.generic) else value


def _plain_cell(at: int, value: object) -> object:
    value = python_value(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, datetime):
        return datetime.combine(value.date(), value.timetz())
    try:
        return None if value is None else as_key(value)
    except FrozenropeError:
        raise BadCell(at, value, "which is no number, text, truth, date or time") from None


def days_between(a: pl.Series, b: pl.Series) -> Array:
    """The days from `b` to `a`, with any part of a day as a fraction."""
    a, b = _as_times(a, b), _as_times(b, a)
    if pl.Time in (a.dtype, b.dtype):
        if a.dtype != b.dtype:
            raise FrozenropeError("A time of day can be taken only from another time of day.")
        gaps = (a.cast(pl.Int64) - b.cast(pl.Int64)) / 1000
    else:
        _require_alike_zones(a, b)
        gaps = _moments(a).cast(pl.Int64) - _moments(b).cast(pl.Int64)
    return np.asarray(gaps.to_numpy() / MICROSECONDS_IN_A_DAY, np.float64)


def numbers_of(cells: pl.Series) -> Array:
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean) and cells.count():
        hint = "subtract dates to get days" if cells.dtype.is_temporal() else "see category(...)"
        raise FrozenropeError(f"{show(cells.drop_nulls()[0])!r:.40} is not a number; {hint}.")
    floats = cells.cast(pl.Float64)  # Polars fills blanks far more quickly than it converts them
    return (floats.fill_null(math.nan) if floats.has_nulls() else floats).to_numpy()
