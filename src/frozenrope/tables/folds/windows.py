"""Window functions, which look at other rows: a group's figure, and a lag."""

from collections.abc import Sequence
from functools import reduce
from operator import and_
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.core import FrozenropeError, listed, show
from frozenrope.numeric import Array, Indices, Mask
from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    Scope,
    column_node,
    key_frame,
    order_key,
    require_unambiguous,
)
from frozenrope.tables.folds.groups import grouped
from frozenrope.tables.rows import (
    YEARS,
    Grouping,
    Provenance,
    RowSet,
    grouping_of,
    normalised_name,
    one_group,
    positions_in,
)

Gaps: TypeAlias = Literal["skip", "missing"]
"""Whether a lag goes back by rows and skips a gap, or by value and is missing there."""


@frozen(eq=False, repr=False)
class Window(Node):
    looks_across_rows = is_of_whole_row = True


@frozen(eq=False, repr=False)
class Over(Window):
    """A fold, which is the first operand, on the rows that share the others."""

    def cells(self, scope: Scope) -> pl.Series:
        fold, *keys = self.operands
        by = key_frame(keys, scope)
        groups = grouped([(scope, Provenance())], keys, [fold])
        figures = groups.figures.cells(fold)
        if not keys:
            return figures.new_from_index(0, scope.height)
        return figures[positions_in(groups.keys, by)]


class Ordering(NamedTuple):
    """The rows whose keys and order are known: one series after another, each in order."""

    series: Grouping
    order: pl.DataFrame
    height: int  # of all the rows

    @property
    def at(self) -> Indices:
        return self.series.at

    @property
    def is_tied(self) -> Mask:
        """Whether each row is level with the one before it in its series."""
        is_tied = np.zeros(len(self.at), bool)
        is_tied[1:] = reduce(and_, (each[1:] == each[:-1] for each in self.order)).to_numpy()
        is_tied[self.series.starts] = False
        return is_tied

    def on_rows(self, values: pl.Series) -> pl.Series:
        """Values in this order, put back in the rows' own."""
        back = np.full(self.height, len(self.at), np.uint32)
        back[self.at] = np.arange(len(self.at), dtype=np.uint32)
        return values.extend_constant(None, int(len(self.at) < self.height)).rechunk()[back]

    def through_ties(self, values: pl.Series) -> pl.Series:
        """Each row gets the value of the last one that it is tied with."""
        if not (is_tied := self.is_tied).any():
            return values
        lasts = np.flatnonzero(~np.append(is_tied[1:], False))
        return values[pl.Series(lasts[np.cumsum(~is_tied) - 1])]


@frozen(eq=False, repr=False)
class Ordered(Window):
    """Its operands are a formula, then the keys of any order that was given, then any others."""

    order_count: int
    has_keys: bool

    def keys_and_order(self, rows: RowSet) -> tuple[Sequence[Node], Sequence[Node]]:
        order, keys = self.operands[1 : 1 + self.order_count], self.operands[1 + self.order_count :]
        roles = rows.roles
        if not order and not (roles.order and (self.has_keys or roles.series is not None)):
            raise FrozenropeError("Say whose rows follow which, as in by='id', order='year'.")
        if not self.has_keys:
            keys = tuple(column_node(n) for n in roles.series or () if n != roles.year)
        if not order and roles.year in (roles.series or ()):  # these start afresh each year
            keys = (*keys, column_node(str(roles.year)))
        return keys, order or (column_node(str(roles.order)),)

    def ordering(self, scope: Scope) -> Ordering:
        keys, order = self.keys_and_order(scope.rows)
        by = key_frame(keys, scope)
        ranks = pl.DataFrame({f"order {i}": order_key(each, scope) for i, each in enumerate(order)})
        known = ranks.hstack(by).with_row_index("at")
        known = known.drop_nulls() if any(map(pl.Series.has_nulls, known)) else known
        if ranks.width > 1 or not known[ranks.columns[0]].is_sorted():
            known = known.sort(ranks.columns, maintain_order=True)
        series = grouping_of(known[by.columns]) if keys else one_group(known.height)
        if known.height < scope.height or not known["at"].is_sorted():
            series = series._replace(at=known["at"].to_numpy().astype(np.intp)[series.at])
        return Ordering(series, ranks[series.at], scope.height)

    def strict_ordering(self, scope: Scope, verb: str) -> Ordering:
        rows = self.ordering(scope)
        if len(ties := rows.at[rows.is_tied]):
            tie = int(ties.min())
            shared = [
                scope.labels(n)[tie] for each in self.keys_and_order(scope.rows) for n in each
            ]
            raise FrozenropeError(
                f"Several rows are {listed(map(show, shared))}, so {verb} can't tell which comes "
                "before; add a key to by= or order=, or use a table with one row for each."
            )
        return rows


@frozen(eq=False, repr=False)
class Lag(Ordered):
    steps: int
    gaps: Gaps | None

    def cells(self, scope: Scope) -> pl.Series:
        earlier = pl.Series(self._earlier(scope)).cast(pl.get_index_type(), strict=False)
        return scope.keys(self.operands[0])[earlier]

    def numbers(self, scope: Scope) -> Array:
        return np.append(scope.numbers(self.operands[0]), np.nan)[self._earlier(scope)]

    def goes_by_value(self, scope: Scope) -> bool:
        """Whether it finds its row by the order's value, and so is never misled by absent rows."""
        _, (first, *others) = self.keys_and_order(scope.rows)
        if self.gaps is not None or others:
            return self.gaps == "missing"
        return not self.order_count or order_key(first, scope).dtype.is_numeric()

    def _allows_gaps(self, scope: Scope) -> bool:
        rows, first = scope.rows, self.operands[1] if self.order_count else None
        if self.gaps is not None or first is None:
            return True
        name = rows.column(first.name).name if isinstance(first, ColumnNode) else ""
        return name == rows.roles.year if rows.kind.fields else normalised_name(name) in YEARS

    def _earlier(self, scope: Scope) -> Indices:
        """For each row, the position of the one whose value it takes, or else -1."""
        require_unambiguous(scope, self.operands[0])
        rows = self.strict_ordering(scope, "lag")
        places, series, last = self._places(rows, scope), rows.series.groups, len(rows.at) - 1
        wanted, found = places - self.steps, (np.arange(len(places)) - self.steps).clip(0, last)
        # That is the row unless there is a gap on the way, and only then is it searched for.
        missed = np.flatnonzero(places[found] != wanted)
        found[missed] = places.searchsorted(wanted[missed]).clip(max=last)
        is_found = (series[found] == series) & (places[found] == wanted)
        earlier = np.full(scope.height, -1)
        earlier[rows.at] = np.where(is_found, rows.at[found], -1)
        return earlier

    def _places(self, rows: Ordering, scope: Scope) -> Indices:
        """Rising whole numbers, one for each row, among which the lag counts its steps."""
        order = rows.order.to_series()
        if not self.goes_by_value(scope):
            return np.arange(len(order))
        _, (first, *others) = self.keys_and_order(scope.rows)
        require_unambiguous(scope, first)
        if others or not (order.dtype.is_numeric() or order.dtype == pl.Date):
            raise FrozenropeError("gaps='missing' takes one order, of whole numbers or of dates.")
        values, steps = order.to_physical(), np.empty(len(order))
        steps[1:] = (values[1:] - values[:-1]).cast(pl.Float64)
        steps[rows.series.starts] = 1
        if not self._allows_gaps(scope) and (steps != 1).any():
            at = int((steps != 1).argmax())
            raise FrozenropeError(
                f"The order goes from {show(order[at - 1])} to {show(order[at])}. If rows were "
                "filtered out, add the lag with with_columns before where. Otherwise pass "
                "gaps='skip' to go back by rows, or gaps='missing' to go back by value."
            )
        if order.dtype.is_float() and (steps % 1).any():
            raise FrozenropeError(
                "gaps='missing' takes an order of whole numbers; use gaps='skip'."
            )
        return np.cumsum(steps.clip(max=abs(self.steps) + 1).astype(np.intp))
