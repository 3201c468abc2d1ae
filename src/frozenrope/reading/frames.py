"""Anybody's data frame, as a table."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core import FrozenropeError
from frozenrope.numeric import DataFrame, require_aligned
from frozenrope.reading.batches import ROW, Batch
from frozenrope.reading.convert import as_remembered, tidy_words
from frozenrope.reading.infer import Notation
from frozenrope.reading.layout import Options
from frozenrope.reading.tidying import Conventions, read_rows
from frozenrope.tables.rows import (
    ROWS,
    RowSet,
    among,
    normalised_name,
    numbered,
    python_value,
    resolve,
)
from frozenrope.tables.verbs import Table, rows_in, with_rows

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = DataFrame | Mapping[str, Iterable[object]]
"""A pandas or Polars frame, or a dictionary of columns."""


@frozen(eq=False)
class RawFrame:
    """A frame's columns, each copied when it is first wanted, so that later changes miss it."""

    names: tuple[str, ...]
    text_names: Sequence[str]
    column: Callable[[str], pl.Series]
    index: pl.Series  # what the frame's owner calls each row
    unnamed: Collection[str] = ()
    kept_whole: Collection[Path] = ()
    are_exact: bool = False

    @property
    def headings(self) -> list[dict[str, str]]:
        return [{name: name for name in self.names}] if len(self.names) > 1 else []

    def batches(self, wanted: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Batch]:
        positions = pl.int_range(len(self.index), dtype=pl.UInt32, eager=True).alias(ROW)
        yield Batch(
            pl.DataFrame([*(without_categories(self.column(n)) for n in wanted), positions])
        )


def frame_table(
    frame: object,
    needed: Iterable[str] | None,
    conventions: Conventions,
    options: Options | None = None,
    remembered: Sequence[Notation] = (),
) -> Table[Any]:
    """The needed columns of a frame, or all. Any that are remembered are read as they were."""
    raw, options = raw_frame(frame), options or Options()
    names = None if needed is None else [resolve(name, raw.names) for name in needed]
    (table,) = read_rows(raw, names, conventions, options)
    rows = rows_in(table)
    kept = rows.positions if rows.row_numbers is None else rows.row_numbers
    for notation in remembered:
        for name in among([normalised_name(notation.column)], rows.names):
            cells = as_remembered(without_categories(raw.column(name))[kept], notation)
            rows = evolve(rows.with_columns([cells]), faults=toolz.dissoc(rows.faults, name))
    return with_rows(table, evolve(rows, row_numbers=raw.index[kept]))


def rows_as_before(
    frame: object, names: Sequence[str], notations: Sequence[Notation], labels: Collection[str]
) -> RowSet:
    """Every row of a frame, with each cell read on its own as an earlier column's were."""
    raw, earlier = raw_frame(frame), {normalised_name(each.column): each for each in notations}

    def read(name: str) -> pl.Series:
        cells = without_categories(raw.column(resolve(name, raw.names))).alias(name)
        notation = earlier.get(normalised_name(name))
        is_words = cells.dtype == pl.String and name in labels
        return (
            as_remembered(cells, notation) if notation and not is_words else tidy_words(cells)
        ).alias(name)

    return RowSet(pl.DataFrame(list(map(read, names))), len(raw.index), ROWS)


def raw_frame(frame: object) -> RawFrame:
    pandas = sys.modules.get("pandas")
    if isinstance(frame, pl.DataFrame):
        return _of_columns(dict(zip(numbered(frame.columns), frame, strict=True)), series_of)
    if pandas and isinstance(frame, pandas.DataFrame):
        return _of_pandas(frame)
    if not (isinstance(frame, Mapping) and all(map(is_column, frame.values()))):
        raise not_a_frame(frame)
    given = dict(zip(numbered([*map(str, frame)]), frame.values(), strict=True))
    if any(isinstance(cells, Mapping) for cells in given.values()):
        raise FrozenropeError("Each column must be a list, not a mapping; use to_dict('list').")
    require_aligned(**given)
    columns = {name: series_of(name, cells) for name, cells in given.items()}
    if len({len(cells) for cells in columns.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(cells):,}" for name, cells in columns.items())
        raise FrozenropeError(f"The columns differ in length: {lengths}.")
    return _of_columns(columns, lambda name, cells: cells)


def not_a_frame(given: object) -> FrozenropeError:
    kind = type(given).__name__
    hints = {"LazyFrame": "call .collect()", "Season": "use its .teams", "function": "call it"}
    hint = hints.get(kind, "for a file, use read_table")
    return FrozenropeError(f"A table or a data frame is needed, and this is a {kind}; {hint}.")


def is_column(cells: object) -> bool:
    return isinstance(cells, Iterable) and not isinstance(cells, str | bytes)


def without_categories(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Decimal:
        return cells.cast(pl.Float64)
    return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum) else cells


def series_of(name: str, cells: Iterable[object]) -> pl.Series:
    if isinstance(cells, pl.Series):
        return _copied(cells.alias(name))
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubM" and not np.ma.isMaskedArray(cells):
        array = np.asarray(cells, _time_unit(dtype) if dtype.kind == "M" else None)
        return _copied(pl.Series(name, array, nan_to_null=True))
    if getattr(dtype, "storage", None) == "pyarrow" and str(dtype) in ("str", "string"):
        return pl.Series(name, cells)  # through Arrow, with no Python object for each
    to_numpy = getattr(cells, "to_numpy", None)  # pandas has several spellings of missing
    given = to_numpy(dtype=object, na_value=None).tolist() if to_numpy else list(cells)
    kinds: set[type] = set(map(type, given)) - {type(None)}
    if kinds in (set(), {str}, {bool}):
        return pl.Series(name, given, pl.Boolean if bool in kinds else pl.String)
    if kinds in ({int}, {float}) and (typed := _typed(name, given)) is not None:
        return typed.fill_nan(None) if float in kinds else typed
    items = [_plain(item) for item in given]
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {int, float} and all(abs(each) <= 2**53 for each in items if isinstance(each, int)):
        return pl.Series(name, items, pl.Float64, strict=False)
    if len(kinds) == 1 and (typed := _typed(name, items)) is not None:
        return typed
    return pl.Series(name, [_text(item, kinds) for item in items], pl.String)


def _copied(cells: pl.Series) -> pl.Series:
    """Polars may share the caller's array. Taking every row copies it, more quickly than NumPy."""
    is_shareable = cells.dtype.is_numeric() or cells.dtype.is_temporal() or cells.dtype.is_nested()
    return cells[np.arange(len(cells), dtype=np.uint32)] if is_shareable else cells


def _time_unit(dtype: np.dtype[np.generic]) -> str:
    return "datetime64[ns]" if dtype == "datetime64[ns]" else "datetime64[us]"


def _plain(item: object) -> object:
    item = python_value(item)
    if isinstance(item, Fraction) or type(item).__name__ == "Decimal":
        item = float(str(item) if not isinstance(item, Fraction) else item)
    return None if isinstance(item, float) and item != item else item


def _typed(name: str, items: Sequence[object]) -> pl.Series | None:
    try:
        cells = pl.Series(name, items)
    except (OverflowError, TypeError, pl.exceptions.PolarsError):
        return None
    return None if cells.dtype in (pl.Object, pl.Int128) or cells.dtype.is_nested() else cells


def _text(item: object, kinds: Collection[type]) -> str | None:
    """A cell of a column of mixed types, as the text that a file would hold."""
    if isinstance(item, bool) and (int in kinds or float in kinds):
        return str(int(item))
    if isinstance(item, float):  # its point is no thousands mark, whatever other cells show
        text = repr(item)
        return f"{text}0" if len(text.partition(".")[2]) == 3 else text
    return None if item is None else str(item)


def _of_columns(
    columns: Mapping[str, pl.Series], own: Callable[[str, pl.Series], pl.Series]
) -> RawFrame:
    if not columns:
        raise FrozenropeError("The frame has no columns.")
    text = [
        n for n, cells in columns.items() if cells.dtype in (pl.String, pl.Categorical, pl.Enum)
    ]
    positions = pl.int_range(len(next(iter(columns.values()))), eager=True)
    return RawFrame(tuple(columns), text, cache(lambda n: own(n, columns[n])), positions)


def _of_pandas(frame: "pd.DataFrame") -> RawFrame:
    levels = frame.index.names
    if frame.index.dtype.kind in "iu" and levels == [None]:
        index = pl.Series(frame.index.to_numpy(copy=True))
    else:
        index = pl.int_range(len(frame), eager=True)
        if not any(level in frame.columns for level in levels):
            frame = frame.reset_index(allow_duplicates=True)
    names = numbered([str(name) for name in frame.columns])
    columns = {name: cells for name, (_, cells) in zip(names, frame.items(), strict=True)}
    text = [name for name, cells in columns.items() if cells.dtype.kind in "OUT"]
    return RawFrame(names, text, cache(lambda name: series_of(name, columns[name])), index)
