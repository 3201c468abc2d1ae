"""Anybody's data frame, as a tidy table."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, SupportsFloat, TypeAlias

import numpy as np
import polars as pl

from frozenrope.core.errors import FileError, FrozenropeError
from frozenrope.numeric.inputs import DataFrame, require_aligned
from frozenrope.tables.cells import EITHER_WAY, DecimalMark, in_thirds, mark_shown, parsed
from frozenrope.tables.columns import (
    ROW,
    YEAR_NAMES,
    among,
    place,
    resolve,
    visible,
    witnesses,
)
from frozenrope.tables.kinds import ROWS
from frozenrope.tables.records import Row, SetAside
from frozenrope.tables.table import Table
from frozenrope.tables.totals import labelled_totals, nameless_totals

if TYPE_CHECKING:
    import pandas as pd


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
    labelled = labelled_totals(frame)
    total = labelled.is_not_null()
    data = frame.filter(~total) if total.any() else frame
    data, notes = with_numbers(data, mark or _mark_of(data))
    nameless = nameless_totals(data, total.shift(fill_value=False).filter(~total), at_end)
    set_aside = [
        SetAside(label.strip(), "a total or an average") for label in labelled.drop_nulls()
    ]
    set_aside += [SetAside(place(data, row), "a total with no name") for row in nameless.arg_true()]
    kept = data.filter(~nameless) if nameless.any() else data
    return Table(kept, ROWS, notes=notes, set_aside=tuple(set_aside))


def with_numbers(frame: pl.DataFrame, mark: DecimalMark) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Every row, with its text read as numbers where it can be; and a note of any reading made."""
    columns, notes = [], []
    for name in visible(frame.columns):
        cells = parsed(frame[name], mark) if frame.schema[name] == pl.String else frame[name]
        thirds = in_thirds(cells)
        columns.append(cells if thirds is None else thirds)
        notes += [] if thirds is None else [f"{name} is read as innings: .1 and .2 are thirds."]
    return frame.with_columns(columns), tuple(notes)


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
    if isinstance(frame, pl.DataFrame):
        columns = [frame[name] for name in wanted_columns(frame.columns, needed)]
        return pl.DataFrame(columns).with_row_index(ROW)
    if pandas and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame, needed)
    if isinstance(frame, Mapping) and all(map(is_column, frame.values())):
        given = {str(name): cells for name, cells in frame.items()}
        require_aligned(**given)
        columns = [_series(name, cells) for name, cells in given.items()]
        if len({len(cells) for cells in columns}) > 1:
            lengths = ", ".join(f"{cells.name} has {len(cells):,}" for cells in columns)
            raise FrozenropeError(f"The columns differ in length: {lengths}.")
        return to_polars(pl.DataFrame(columns), needed)
    mend = "call .collect() first" if isinstance(frame, pl.LazyFrame) else "for a file, read_table"
    raise FrozenropeError(
        f"A table or a data frame is needed, not a {type(frame).__name__}; {mend}."
    )


def is_column(cells: object) -> bool:
    return isinstance(cells, Iterable) and not isinstance(cells, str | bytes)


def _from_pandas(frame: "pd.DataFrame", needed: Iterable[str] | None) -> pl.DataFrame:
    levels = frame.index.names
    if frame.index.dtype.kind in "iu" and levels == [None]:
        rows = pl.Series(ROW, frame.index.to_numpy())
    else:
        rows = pl.int_range(len(frame), eager=True).alias(ROW)
        if not any(level in frame.columns for level in levels):
            frame = frame.reset_index()
    names = [str(name) for name in frame.columns]
    wanted = wanted_columns(names, needed)
    if twice := [name for name in wanted if names.count(name) > 1]:
        raise FrozenropeError(f"The frame has two columns called {twice[0]!r}; rename one.")
    return pl.DataFrame([*(_series(n, frame.iloc[:, names.index(n)]) for n in wanted), rows])


def _series(name: str, cells: Iterable[object]) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells.alias(name)
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubM" and not np.ma.isMaskedArray(cells):
        return pl.Series(name, np.array(cells))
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
    exact = isinstance(item, str | int | np.integer) or not isinstance(item, SupportsFloat)
    return repr(float(item)) if isinstance(item, SupportsFloat) and not exact else str(item)


def _mark_of(frame: pl.DataFrame) -> DecimalMark:
    text = [frame[name] for name in visible(frame.columns) if frame.schema[name] == pl.String]
    if mark := mark_shown(cell for cells in text for cell in cells.drop_nulls().unique()):
        return mark
    for cells in text:
        for row in cells.str.contains(EITHER_WAY).arg_true()[:1]:
            raise FileError(
                f"{place(frame, row)}, column {cells.name!r}: {cells[row]!r} may hold a decimal "
                "mark or a thousands mark, and no other cell says which; "
                "pass decimal='.' or decimal=','."
            )
    return "."
