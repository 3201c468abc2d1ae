"""What a model remembers of stats that look at other rows, such as payroll over the average.

Worked out afresh on a few of the fitted rows, such a stat would have other values than in the fit.
"""

from collections.abc import Hashable, Sequence

import polars as pl
from attrs import field, frozen

from frozenrope.core.value import Value
from frozenrope.numeric.inputs import Array
from frozenrope.tables.across import OfSeason, Window
from frozenrope.tables.columns import folded
from frozenrope.tables.keys import comparable
from frozenrope.tables.nodes import Node, cells, column_names, numbers, windows
from frozenrope.tables.store import Mark, Store

AT, ROW = "\x00at", "\x00row"


@frozen(eq=False, repr=False)
class Seen(Value):
    window: Node
    rows: pl.DataFrame  # what tells each fitted row apart
    values: pl.Series


@frozen
class AsSeen(Window):
    """Its operand, with the fit's values wherever the rows are the fit's."""

    seen: tuple[Seen, ...] = field(hash=False)

    def numbers(self, rows: Store) -> Array:
        return numbers(self.operands[0], as_seen(rows, self.seen))


def seen_in(rows: Store, nodes: Sequence[Node]) -> tuple[Seen, ...]:
    """Each window's values; for pairs, those on the seasons that were paired."""

    def seen(window: Node) -> Seen | None:
        source = rows
        if isinstance(window, OfSeason) and rows.source is not None:
            window, source = window.window, rows.source
        known = _told_apart(window, source)
        if known is None:
            return None
        is_first = known.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        return Seen(window, known.filter(is_first), cells(window, source).filter(is_first))

    return tuple(each for each in map(seen, dict.fromkeys(windows(*nodes))) if each is not None)


def as_seen(rows: Store, seen: Sequence[Seen]) -> Store:
    """The rows with the fit's values, if all were in the fit and have no values of their own."""
    marks: dict[Hashable, pl.Series] = {}
    for each in seen:
        at = None if each.window in rows.marks else _positions(rows, each)
        if at is not None:
            marks[each.window] = each.values.gather(at).fill_null(cells(each.window, rows))
    return rows.marked(marks) if marks else rows


def remembering(node: Node, seen: tuple[Seen, ...]) -> Node:
    return AsSeen((node,), seen) if seen else node


def _positions(rows: Store, seen: Seen) -> pl.Series | None:
    given = _told_apart(seen.window, rows)
    if given is None or given.columns != seen.rows.columns:
        return None
    ours, theirs = map(pl.DataFrame, zip(*map(comparable, given, seen.rows), strict=True))
    numbered = theirs.with_row_index(AT)
    both = ours.join(numbered, on=ours.columns, how="left", nulls_equal=True, maintain_order="left")
    return None if both[AT].has_nulls() else both[AT]


def _told_apart(window: Node, rows: Store) -> pl.DataFrame | None:
    """What a window looks at, with whose season each row is, or else its place in its file."""
    roles = rows.roles
    whose = [roles.identity, roles.order, roles.year] if roles.identity else []
    names = dict.fromkeys([*column_names(window), *filter(None, whose)])
    if not {*map(folded, names)} <= {*map(folded, rows.names)}:
        return None
    columns = [rows.column(name).alias(name) for name in names]
    if whose:
        return pl.DataFrame(columns)
    return (
        pl.DataFrame([*columns, rows.marks[Mark.ROW].alias(ROW)])
        if Mark.ROW in rows.marks
        else None
    )
