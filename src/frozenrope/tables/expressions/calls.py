"""Any pure function of a record, as a part of a formula."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import polars as pl
from attrs import frozen

from frozenrope.core import FrozenropeError
from frozenrope.tables.expressions.nodes import ONE_RECORD, Node, Scope, column_names, walk
from frozenrope.tables.rows import BadCell, RowSet, series_of_cells


@frozen(eq=False, repr=False)
class Call(Node):
    """It is called once for each row. `sides` leads from a pair to the record that it takes."""

    function: Callable[[Any], object]  # only a table's type ties its records to the function
    sides: tuple[str, ...] = ()

    reads_the_record = is_of_whole_row = True

    def cells(self, scope: Scope) -> pl.Series:
        rows, values = scope.rows, list[object]()
        try:
            for record in rows.records():
                values.append(self.function(reduce(getattr, self.sides, record)))
        except Exception as error:
            raise self._failure(rows, len(values), f"raised {error!r}") from error
        try:
            return series_of_cells(values)
        except BadCell as bad:
            raise self._failure(rows, bad.at, f"gave {bad}") from None

    def _failure(self, rows: RowSet, at: int, what: str) -> FrozenropeError:
        where = "this record" if rows.kind == ONE_RECORD else rows.kind.label(rows)[at]
        if rows.row_numbers is not None and not where.endswith(f"row {rows.row_numbers[at]}"):
            where += f", row {rows.row_numbers[at]}"
        return FrozenropeError(f"On {where}, {name_of(self.function)} {what}.")


@frozen(eq=False, repr=False)
class Truth(Node):
    """A function's answers, which must be true, false or unknown."""

    def cells(self, scope: Scope) -> pl.Series:
        cells = scope.cells(self.operands[0])
        if cells.dtype != pl.Boolean and cells.count():
            raise FrozenropeError(
                f"A condition must give True, False or None, not {cells.drop_nulls()[0]!r:.40}."
            )
        return cells.cast(pl.Boolean)


def name_of(function: object) -> str:
    return str(getattr(function, "__name__", "function")).strip("<>")


def columns_read(*nodes: Node) -> list[str] | None:
    """The columns that some formulas need, or None if a function may need any."""
    return None if any(each.reads_the_record for each in walk(*nodes)) else column_names(*nodes)
