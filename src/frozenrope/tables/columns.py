"""A frame's columns: finding one by name, and reading it as numbers, labels or dates."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
import polars as pl

from frozenrope.core.errors import FileError, FrozenropeError, listed, nearest
from frozenrope.numeric.inputs import Array

# Columns that users never see say where each row came from, for error messages.
HIDDEN = "\x00"
FILE, ROW = f"{HIDDEN}file", f"{HIDDEN}row"
PERCENT = f"{HIDDEN}percent "  # and a name: that column was written with percent signs

PATTERN = re.compile(r"\*|\^.*\$")
PLAYER_NAMES = ("name", "player", "player_name", "player name", "last_name, first_name")
TEAM_NAMES = ("team", "tm", "team_name", "team name", "club")
YEAR_NAMES = ("year", "season", "yearid", "game_year")


def folded(name: str) -> str:
    """A name without its letter case and spacing, by which columns are matched."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def visible(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(HIDDEN)]


def texts(frame: pl.DataFrame) -> list[pl.Series]:
    """The visible columns that hold text."""
    return [c for c in frame if c.dtype == pl.String and not c.name.startswith(HIDDEN)]


def resolve(name: str, names: Sequence[str]) -> str:
    """The one column that a user's name means."""
    if name in names:
        return name
    matches = [each for each in names if folded(each) == folded(name)]
    if len(matches) > 1:
        raise FrozenropeError(
            f"{name!r} could mean {listed(map(repr, matches))}; write it exactly."
        )
    if not matches:
        raise FrozenropeError(f"There is no column {name!r}. {nearest(name, visible(names))}")
    return matches[0]


def numbered(names: Sequence[str]) -> tuple[str, ...]:
    """Names, with a number on any that is a twin or that Polars would take for a pattern."""
    numbers = {
        n: count(1) for n, times in Counter(names).items() if times > 1 or PATTERN.fullmatch(n)
    }
    return tuple(f"{name} ({next(numbers[name])})" if name in numbers else name for name in names)


def among(wanted: Sequence[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of the wanted names, best first."""
    found = {folded(name): name for name in names}
    return [found[name] for name in wanted if name in found]


def naming_columns(names: Iterable[str]) -> list[str]:
    """The columns that say whose row it is."""
    return among(PLAYER_NAMES + TEAM_NAMES, names)


def witnesses(names: Sequence[str]) -> list[str]:
    """The columns that tell a total or a footer from data, which even a partial read loads."""
    shown = visible(names)
    chosen = list(dict.fromkeys([*naming_columns(names), *shown[:1]]))
    return chosen if len(chosen) > 1 else shown[:2]


def as_numbers(frame: pl.DataFrame, name: str) -> Array:
    """A column as float64, with NaN where it is missing."""
    cells = frame[resolve(name, frame.columns)]
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        text = cells.cast(pl.String)
        cells = text.cast(pl.Float64, strict=False)
        if cells.null_count() > text.null_count():
            raise _bad_cell(frame, text, cells, "a number", _number_mend(text, cells))
    elif not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
        raise FrozenropeError(f"Column {cells.name!r} holds {cells.dtype} values, not numbers.")
    return np.asarray(cells.cast(pl.Float64).to_numpy(), np.float64)


def as_days(frame: pl.DataFrame, name: str) -> Array:
    """A column of dates, as days since 1970."""
    cells = frame[resolve(name, frame.columns)]
    if cells.dtype not in (pl.Date, pl.Datetime):
        text = cells.cast(pl.String)
        cells = text.str.extract(r"^(\d{4}-\d\d-\d\d)").str.to_date("%Y-%m-%d", strict=False)
        if cells.null_count() > text.null_count():
            raise _bad_cell(frame, text, cells, "a date", "write dates as 2024-07-01")
    return np.asarray(cells.cast(pl.Date).cast(pl.Int64).cast(pl.Float64).to_numpy(), np.float64)


def as_labels(cells: pl.Series) -> pl.Series:
    """Cells as categories, in which 2014.0 is 2014, midnight is a date and NaN is missing."""
    if cells.dtype in (pl.Categorical, pl.Enum):
        return cells.cast(pl.String)
    if cells.dtype == pl.Datetime and (cells.dt.truncate("1d") == cells).all():
        return cells.dt.date()
    if not cells.dtype.is_float():
        return cells
    known = cells.fill_nan(None)
    whole = known.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(known).all() else known


def place(frame: pl.DataFrame, row: int, name: str = "") -> str:
    """Where a cell came from. After a join, a column may have an origin of its own."""
    own = name if ROW + name in frame.columns else ""
    if ROW + own not in frame.columns:
        return f"position {row}"
    file = f"{frame[FILE + own][row]}, " if FILE + own in frame.columns else ""
    return f"{file}row {frame[ROW + own][row]}"


def repeats(frame: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    """The positions of the rows whose keys an earlier row has."""
    return frame.select(~pl.struct(keys).is_first_distinct()).to_series().arg_true()


def _bad_cell(
    frame: pl.DataFrame, text: pl.Series, parsed: pl.Series, wanted: str, mend: str
) -> FrozenropeError:
    row = int((parsed.is_null() & text.is_not_null()).arg_true()[0])
    where = place(frame, row, text.name)
    family = FileError if FILE in frame.columns else FrozenropeError
    return family(f"{where}, column {text.name!r}: {text[row]!r:.60} is not {wanted}; {mend}.")


def _number_mend(text: pl.Series, parsed: pl.Series) -> str:
    if parsed.null_count() == len(parsed):
        return f"to fit its values as categories, write category({text.name!r})"
    if text.str.ends_with("%").any():
        return "give all of the column's cells a percent sign, or none"
    return "correct the cell or leave it blank"
