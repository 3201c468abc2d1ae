"""Parts of a formula that work on text and dates, or that hold values given as a list."""

from collections.abc import Iterable, Mapping, Set
from typing import Literal, TypeAlias

import numpy as np
import polars as pl
import toolz
from attrs import frozen

from frozenrope.core import FrozenropeError, counted
from frozenrope.tables.expressions.nodes import Node, Scope
from frozenrope.tables.rows import (
    BadCell,
    Cell,
    Key,
    as_strings,
    positions_in,
    series_of_cells,
    series_of_keys,
)

DatePart: TypeAlias = Literal["year", "month", "weekday"]


@frozen(eq=False, repr=False)
class OfDate(Node):
    part: DatePart

    def cells(self, scope: Scope) -> pl.Series:
        days = scope.cells(self.operands[0])
        if days.dtype not in (pl.Date, pl.Datetime) and days.count():
            raise FrozenropeError(
                f"{days.name or 'This stat'} is not a date, so it has no {self.part}."
            )
        when = (days if days.count() else days.cast(pl.Date)).dt
        if self.part == "weekday":
            return when.weekday().cast(pl.Int64) - 1
        return (when.year() if self.part == "year" else when.month()).cast(pl.Int64)


@frozen(eq=False, repr=False)
class Mapped(Node):
    """Each key's value. Any other key is unknown."""

    keys: tuple[Key, ...]
    values: tuple[Cell, ...]

    def cells(self, scope: Scope) -> pl.Series:
        cells, values = scope.cells(self.operands[0]), series_of_cells(self.values)
        at = pl.repeat(None, scope.height, dtype=pl.get_index_type(), eager=True)
        for alike in toolz.groupby(
            lambda i: type(self.keys[i]).__name__, range(len(self.keys))
        ).values():
            keys = series_of_keys([self.keys[i] for i in alike]).to_frame("key")
            found = positions_in(keys, cells.to_frame("key"))
            at = at.fill_null(pl.Series(alike, dtype=pl.get_index_type())[found])
        return values[at]


@frozen(eq=False, repr=False)
class Sliced(Node):
    start: int | None
    stop: int | None

    def cells(self, scope: Scope) -> pl.Series:
        text = as_strings(scope.cells(self.operands[0]))
        distinct = text.drop_nulls().unique()
        parts = pl.Series([each[self.start : self.stop] for each in distinct], dtype=pl.String)
        return text.replace(distinct, parts)


@frozen(eq=False)
class Unshared:
    cells: pl.Series


@frozen(eq=False, repr=False)
class Listed(Node):
    """A value for each row of one table. It is equal only to itself."""

    values: Unshared

    is_of_whole_row = True

    def cells(self, scope: Scope) -> pl.Series:
        return self.values.cells


def listed_node(name: str, values: object, height: int) -> Listed:
    if not isinstance(values, Iterable) or isinstance(values, str | Mapping | Set):
        raise FrozenropeError(f"{name}= takes a stat, or a value for each row, not {values!r:.40}.")
    is_plain = type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "fiub"
    try:
        cells = pl.Series(np.array(values)) if is_plain else series_of_cells(list(values))
    except BadCell as bad:
        raise FrozenropeError(f"Value {bad.at} of {name} is {bad}.") from None
    if len(cells) != height:
        raise FrozenropeError(
            f"{name} has {counted(len(cells), 'value')} for {counted(height, 'row')}."
        )
    return Listed(
        (), Unshared(cells.cast(pl.String).cast(pl.Float64) if cells.dtype == pl.Float32 else cells)
    )
