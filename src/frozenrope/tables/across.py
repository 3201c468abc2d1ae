"""Stats that look at other rows: a group's figure, an earlier season's, a running total."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.core.display import show
from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.numeric.inputs import Array
from frozenrope.tables.columns import folded
from frozenrope.tables.grouping import divides, grouped, key_frame, ready_to_group
from frozenrope.tables.keys import as_labels
from frozenrope.tables.nodes import (
    Column,
    Node,
    cells,
    column_names,
    column_node,
    numbers,
    rewritten,
)
from frozenrope.tables.provenance import Provenance
from frozenrope.tables.stints import is_by_place, with_places_known
from frozenrope.tables.store import Mark, Store

VALUE = "value"
MOST_POSITIONS = 2**16


@frozen
class Window(Node):
    looks_across_rows = True

    def across(self, rows: Store) -> Array:
        raise NotImplementedError

    def numbers(self, rows: Store) -> Array:
        context = context_for(self, rows)
        if context is None:
            return self.across(rows)
        return np.take(numbers(self, context), rows.marks[Mark.AT].to_numpy())

    def of_record(self, record: object) -> float:
        raise needs_other_rows("one record", "call the stat on the whole table")


@frozen
class Over(Window):
    """A fold, which is the first operand, on the rows that share the others."""

    def across(self, rows: Store) -> Array:
        fold, *keys = self.operands
        groups = grouped([(rows, Provenance())], keys, [fold])
        figures = numbers(fold, groups.figures)
        if not keys:
            return np.full(rows.height, figures[0])
        return _looked_up(_own_keys(keys, rows), groups.keys.with_columns(value=figures))

    def holds_for(self, parts: Store, wholes: Store) -> pl.Series:
        same = pl.repeat(True, parts.height, eager=True)
        for key in self.operands[1:]:
            same &= cells(key, parts).eq_missing(cells(key, wholes))
        return same


@frozen
class Ordered(Window):
    """Its operands are a stat, then any order that was given, then any keys."""

    has_order: bool
    has_keys: bool

    def sides(self, rows: Store) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The keys and then the order: of every row, and with the stat of the rows that count."""
        stat, *rest = self.operands
        order, keys = (rest[:1], rest[1:]) if self.has_order else ([], rest)
        roles = rows.roles
        if not order:
            if not (roles.identity and roles.order):
                raise FrozenropeError(
                    "Say whose rows follow which, as in by='player_id', order='year'."
                )
            order = [column_node(roles.order)]
        if roles.identity and not self.has_keys:
            keys = [column_node(roles.identity)]
        if not self.has_order and roles.year not in (None, roles.order):  # games, within a season
            keys = [*keys, column_node(str(roles.year))]
        counting, _ = ready_to_group(rows, keys, [stat, *order])
        for each in order:
            if isinstance(each, Column) and rows.column(each.name).dtype == pl.String:
                rows.numeric(each.name)  # dates such as 7/1/2024 would sort wrongly as text
        source = _in_own_order(key_frame([*keys, *order], counting)).with_columns(
            value=numbers(stat, counting)
        )
        return _in_own_order(_own_keys([*keys, *order], rows)), source.drop_nulls()


@frozen
class Lag(Ordered):
    """By value where the order is whole numbers, such as years, and otherwise by position."""

    steps: int

    def across(self, rows: Store) -> Array:
        own, source = self.sides(rows)
        *keys, order = own.columns
        _require_single(source.drop(VALUE))
        if own.schema[order].is_integer():
            moved = source.with_columns(pl.col(order).cast(pl.Int64) + self.steps)
        else:
            earlier = pl.col(VALUE).shift(self.steps)
            moved = source.sort(order).with_columns(earlier.over(keys) if keys else earlier)
        return _looked_up(own, moved)

    def holds_for(self, parts: Store, wholes: Store) -> pl.Series:
        """Last year's rate goes with each of this year's stints. A count would be counted twice."""
        return pl.repeat(divides(self.operands[0]), parts.height, eager=True)


@frozen
class LaggedLabel(Lag):
    def cells(self, rows: Store) -> pl.Series:
        if (context := context_for(self, rows)) is not None:
            return cells(self, context).gather(rows.marks[Mark.AT])
        label = self.operands[0]
        positions = self.across(rows.marked({label: rows.positions}))
        return cells(label, rows).gather(pl.Series(positions, nan_to_null=True).cast(pl.Int64))

    def holds_for(self, parts: Store, wholes: Store) -> pl.Series:
        return pl.repeat(True, parts.height, eager=True)


@frozen
class Cumulative(Ordered):
    """Rows that tie in the order all get the total that includes them all."""

    def across(self, rows: Store) -> Array:
        own, source = self.sides(rows)
        *keys, order = own.columns
        steps = source.group_by(own.columns).agg(pl.col(VALUE).sum()).sort(order)
        running = pl.col(VALUE).cum_sum()
        return _looked_up(own, steps.with_columns(running.over(keys) if keys else running))


@frozen
class OfSeason(Window):
    """A window's value for one season of each pair, among the rows that were paired."""

    window: Node
    mark: Mark

    def across(self, rows: Store) -> Array:
        if rows.source is None:
            raise needs_other_rows("these pairs", "fix the stat with with_columns before pairing")
        return np.take(numbers(self.window, rows.source), rows.marks[self.mark].to_numpy())


def on_side(node: Node, mark: Mark) -> Node:
    """A formula of single seasons, as one of the first or the second season of a pair."""

    def rule(part: Node) -> Node | None:
        if part.looks_across_rows:
            return OfSeason((), part, mark)
        return column_node(f"{mark.name.lower()}.{part.name}") if isinstance(part, Column) else None

    return rewritten(node, rule)


def context_for(window: Node, rows: Store) -> Store | None:
    """The rows that these were sliced from, if the window's columns are as they were there."""
    context = rows.context
    if context is None or Mark.AT not in rows.marks:
        return None
    theirs, at = {folded(name) for name in context.names}, rows.marks[Mark.AT]
    is_unchanged = all(
        folded(name) in theirs and context.column(name).gather(at).equals(rows.column(name))
        for name in column_names(window)
    )
    return context if is_unchanged else None


def needs_other_rows(given: str, mend: str) -> FrozenropeError:
    return FrozenropeError(
        f"This stat looks at other rows, which are not at hand in {given}; {mend}."
    )


def _own_keys(keys: Sequence[Node], rows: Store) -> pl.DataFrame:
    return key_frame(keys, with_places_known(rows) if is_by_place(rows, keys) else rows)


def _in_own_order(keys: pl.DataFrame) -> pl.DataFrame:
    order = keys.to_series(-1)
    return keys.with_columns(
        as_labels(order.cast(pl.Float64) if order.dtype == pl.String else order)
    )


def _looked_up(own: pl.DataFrame, values: pl.DataFrame) -> Array:
    """The value for each row's keys, or NaN. Small whole numbers are their own positions."""
    key = own.to_series()
    if own.width == 1 and key.dtype == values.dtypes[0] == pl.Int64 and 0 < key.count() == len(key):
        at, known = key.to_numpy(), values.drop_nulls(key.name)
        if at.view(np.uint64).max() < MOST_POSITIONS:
            known = known.filter(pl.col(key.name).is_between(0, MOST_POSITIONS - 1))
            by_position = np.full(MOST_POSITIONS, np.nan)
            by_position[known[key.name].to_numpy()] = known[VALUE].to_numpy()
            return np.asarray(by_position[at])  # `take` would copy positions that are read-only
    known = values.with_columns(pl.col(c.name).cast(c.dtype, strict=False) for c in own)
    found = own.join(known, on=own.columns, how="left", maintain_order="left")[VALUE]
    return np.asarray(found.to_numpy(), np.float64)


def _require_single(keys: pl.DataFrame) -> None:
    for repeated in keys.filter(keys.is_duplicated()).head(1).iter_rows():
        raise FrozenropeError(
            f"Several rows are {listed(map(show, repeated))}, so lag can't tell which comes "
            "before; add a key to by=, or use a table with one row for each."
        )
