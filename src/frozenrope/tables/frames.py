"""Anybody's data frame, as a tidy table."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from frozenrope.core.errors import FileError, FrozenropeError
from frozenrope.numeric.inputs import DataFrame, require_aligned
from frozenrope.tables.cells import (
    EITHER_WAY,
    HEAD,
    DecimalMark,
    in_thirds,
    marks_shown,
    parsed,
    with_plain_numbers,
)
from frozenrope.tables.columns import (
    PERCENT,
    ROW,
    YEAR_NAMES,
    among,
    folded,
    numbered,
    place,
    resolve,
    texts,
    witnesses,
)
from frozenrope.tables.kinds import ROWS
from frozenrope.tables.records import Row, SetAside
from frozenrope.tables.table import Table
from frozenrope.tables.totals import labelled_totals, nameless_totals

if TYPE_CHECKING:
    import pandas as pd


FEW_CELLS = 100_000

Frame: TypeAlias = DataFrame | Mapping[str, Iterable[object]]


def from_frame(frame: Frame) -> Table[Row]:
    """A pandas or Polars frame, or a dictionary of columns, tidied as `read_table` tidies a file.

    >>> from_frame({"Tm": ["COL", "SDP", "League Average"], "K%": ["20.8%", "21.9%", "20.4%"]})
    2 rows
    Tm     K%
    COL  .208
    SDP  .219
    Set aside: League Average (a total or an average).
    """
    return tidy(to_polars(frame))


def tidy(frame: pl.DataFrame, mark: DecimalMark | None = ".", at_end: bool = True) -> Table[Row]:
    """The rows that are data, with their numbers read. With no `mark`, the cells must show one."""
    frame = frame.with_columns(
        c.cast(pl.String) for c in frame if c.dtype in (pl.Categorical, pl.Enum)
    )
    plain = with_plain_numbers(frame) if mark == "." else frame  # leaves less text to search
    labelled = labelled_totals(plain, at_end)
    total = labelled.is_not_null()
    data = frame.filter(~total) if total.any() else plain  # an average is no whole number
    data = with_numbers(data, mark or _mark_of(data))
    nameless = nameless_totals(data, total.shift(fill_value=False).filter(~total), at_end)
    set_aside = [
        SetAside(label.strip(), "a total or an average") for label in labelled.drop_nulls()
    ]
    set_aside += [SetAside(place(data, row), "a total with no name") for row in nameless.arg_true()]
    kept, notes = with_innings(data.filter(~nameless) if nameless.any() else data)
    return Table(kept, ROWS, notes=notes, set_aside=tuple(set_aside))


def with_numbers(frame: pl.DataFrame, mark: DecimalMark) -> pl.DataFrame:
    """Every row, with its text read as numbers where it can be."""
    text = texts(frame)
    read = [parsed(cells, mark) for cells in text]
    signs = [
        pl.lit(True).alias(PERCENT + folded(before.name))
        for before, after in zip(text, read, strict=True)
        if after.dtype.is_float() and before.drop_nulls().head(HEAD).str.contains("%").any()
    ]
    return frame.with_columns(*read, *signs)


def with_innings(frame: pl.DataFrame) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The frame with its innings as true thirds, and a note of each column so read."""
    thirds = [cells for cells in map(in_thirds, frame) if cells is not None]
    notes = tuple(f"{cells.name} is read as innings: .1 and .2 are thirds." for cells in thirds)
    return frame.with_columns(thirds), notes


def on_one_scale(parts: Iterable[Table[Row]]) -> Iterator[Table[Row]]:
    """The parts of a table, refusing a column that is 20.5% in one and 20.5 in another."""
    signed: set[str] = set()
    unsigned: dict[str, str] = {}
    for part in parts:
        for cells in (part.frame[name] for name in part.columns):
            key = folded(cells.name)
            if PERCENT + key in part.frame.columns:
                signed.add(key)
            elif cells.dtype.is_numeric() and key not in unsigned:
                for row in (cells > 1).arg_true()[:1]:
                    unsigned[key] = f"{place(part.frame, row)}, column {cells.name!r}: {cells[row]}"
            if key in signed and key in unsigned:
                raise FileError(
                    f"{unsigned[key]} has no percent sign, and the column has them elsewhere; "
                    "write it one way."
                )
        yield part


def wanted_columns(names: Sequence[str], needed: Iterable[str] | None) -> list[str]:
    """The columns that some terms need, with those that name the rows; or else all."""
    if needed is None:
        return list(names)
    wanted = {resolve(name, names) for name in needed}
    wanted |= {*witnesses(names), *among(YEAR_NAMES, names)[:1]}
    return [name for name in names if name in wanted]


def to_polars(frame: object, needed: Iterable[str] | None = None) -> pl.DataFrame:
    """A snapshot of a frame, which later changes to the original don't reach."""
    pandas = sys.modules.get("pandas")
    if math.prod(getattr(frame, "shape", (math.inf,))) <= FEW_CELLS:
        needed = None  # any column may be the one that shows a row to be a total
    if isinstance(frame, pl.DataFrame):
        named = dict(zip(numbered(frame.columns), frame, strict=True))
        columns = [named[name].alias(name) for name in wanted_columns([*named], needed)]
        return pl.DataFrame(columns).with_row_index(ROW)
    if pandas and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame, needed)
    if isinstance(frame, Mapping) and all(map(is_column, frame.values())):
        given = {str(name): cells for name, cells in frame.items()}
        if any(isinstance(cells, Mapping) for cells in given.values()):
            raise FrozenropeError("Each column must be a list, not a mapping; use to_dict('list').")
        require_aligned(**given)
        columns = [_series(name, cells) for name, cells in given.items()]
        if len({len(cells) for cells in columns}) > 1:
            lengths = ", ".join(f"{cells.name} has {len(cells):,}" for cells in columns)
            raise FrozenropeError(f"The columns differ in length: {lengths}.")
        return to_polars(pl.DataFrame(columns), needed)
    raise not_a_frame(frame)


def not_a_frame(given: object) -> FrozenropeError:
    kind = type(given).__name__
    mends = {"LazyFrame": "call .collect()", "Season": "use its .teams", "function": "call it"}
    mend = mends.get(kind, "for a file, use read_table")
    return FrozenropeError(f"A table or a data frame is needed, and this is a {kind}; {mend}.")


def is_column(cells: object) -> bool:
    return isinstance(cells, Iterable) and not isinstance(cells, str | bytes)


def _from_pandas(frame: "pd.DataFrame", needed: Iterable[str] | None) -> pl.DataFrame:
    levels = frame.index.names
    if frame.index.dtype.kind in "iu" and levels == [None]:
        rows = pl.Series(ROW, frame.index.to_numpy())
    else:
        rows = pl.int_range(len(frame), eager=True).alias(ROW)
        if not any(level in frame.columns for level in levels):
            frame = frame.reset_index(allow_duplicates=True)
    names = numbered([str(name) for name in frame.columns])
    wanted = wanted_columns(names, needed)
    return pl.DataFrame([*(_series(n, frame.iloc[:, names.index(n)]) for n in wanted), rows])


def _series(name: str, cells: Iterable[object]) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells.alias(name)
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubM" and not np.ma.isMaskedArray(cells):
        return pl.Series(name, np.array(cells, "datetime64[us]" if dtype.kind == "M" else None))
    to_numpy = getattr(cells, "to_numpy", None)  # pandas has several spellings of missing
    items = to_numpy(dtype=object, na_value=None).tolist() if to_numpy else list(cells)
    if set(map(type, items)) <= {str, type(None)}:
        return pl.Series(name, items, pl.String)
    return pl.Series(name, [_text(item) for item in items], pl.String)


def _text(item: object) -> str | None:
    """A cell of a column of mixed types, as the text that a file would hold."""
    if item is None or item is np.ma.masked:
        return None
    if isinstance(item, bool | np.bool_):
        return str(int(item))
    return repr(float(item)) if isinstance(item, np.floating | Fraction) else str(item)


def _mark_of(frame: pl.DataFrame) -> DecimalMark:
    text = texts(frame)
    shown = {cells.name: marks_shown(cells.unique()) for cells in text}
    marks = {mark for each in shown.values() for mark in each}
    for cells in (cells for cells in text if len(marks) != 1 and not shown[cells.name]):
        for row in cells.str.contains(EITHER_WAY).arg_true()[:1]:
            raise FileError(
                f"{place(frame, row)}, column {cells.name!r}: {cells[row]!r} may hold a decimal "
                "mark or a thousands mark, and the other cells don't settle which; "
                "pass decimal='.' or decimal=','."
            )
    return "," if "," in marks else "."
