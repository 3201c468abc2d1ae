"""A table's inside, for the packages that are built on tables."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

from attrs import evolve

from frozenrope.core import Grid
from frozenrope.tables.expressions import Node
from frozenrope.tables.rows import RowSet, Selection
from frozenrope.tables.stats import Source
from frozenrope.tables.verbs.table import Table, stacked

R = TypeVar("R")


def rows_in(table: Table[object]) -> RowSet:
    return table._rows


def with_rows(table: Table[R], rows: RowSet) -> Table[R]:
    return evolve(table, rows=rows)


def taken(table: Table[R], at: Selection) -> Table[R]:
    return table._taken(at)


def batches_of(source: Source[R], needed: Sequence[Node]) -> Iterable[Table[R]]:
    """A table, or a scan's batches with the columns that these formulas need."""
    return cast("Iterable[Table[R]]", source._tables(needed, at_once=False))  # all are tables


def in_memory(source: Source[R], needed: Sequence[Node]) -> Table[R]:
    """The same in one table, for what can't be done a batch at a time."""
    return stacked(list(batches_of(source, needed)))


def whole_grids(table: Table[object]) -> list[Grid]:
    """Every row, as the table prints it."""
    return table._grids(math.inf)
