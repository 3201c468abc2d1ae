"""Window functions, which look at other rows: a group's figure, and a lag."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import and_
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core import FrozenropeError, Value, listed, show
from frozenrope.numeric import Array, Indices, Mask
from frozenrope.tables.expressions import (
    Call,
    ColumnNode,
    Node,
    Scope,
    column_names,
    column_node,
    needs_other_rows,
    order_key,
    outermost,
    renamed,
    rewritten,
    walk,
)
from frozenrope.tables.folds.groups import grouped, key_frame
from frozenrope.tables.folds.reducers import ALWAYS
from frozenrope.tables.folds.stints import require_unambiguous
from frozenrope.tables.rows import (
    Grouping,
    Provenance,
    RowSet,
    grouping_of,
    one_group,
    positions_in,
    resolve,
)

Gaps: TypeAlias = Literal["skip", "missing"]
"""Whether a lag goes back by rows and skips a gap, or by value and is missing there."""
Side: TypeAlias = Literal["now", "next"]

VALUE = "value"


@frozen(eq=False, repr=False)
class Window(Node):
    looks_across_rows = reads_as_written = True

    def learned(self, scope: Scope) -> "GroupFigures | None":
        """What a model keeps of it. One that follows an order is always computed afresh."""
        return None


@frozen(eq=False, repr=False)
class Over(Window):
    """A fold, which is the first operand, on the rows that share the others."""

    def cells(self, scope: Scope) -> pl.Series:
        fold, *keys = self.operands
        require_unambiguous(scope, *keys)
        groups = grouped([(scope, Provenance())], keys, [fold])
        figures = groups.figures.cells(fold)
        if not keys:
            return figures.new_from_index(0, scope.height)
        return figures[positions_in(groups.keys, key_frame(keys, scope))]

    def learned(self, scope: Scope) -> "GroupFigures":
        keys = key_frame([ALWAYS, *self.operands[1:]], scope)
        seen = keys.with_columns(value=scope.cells(self)).unique(maintain_order=True)
        single = seen.filter(pl.struct(keys.columns).is_unique())
        return GroupFigures(self, single.drop(VALUE), single[VALUE])


@frozen(eq=False, repr=False)
class GroupFigures(Value):
    """What a model keeps of an `Over`: each group's figure in the fitted rows."""

    window: Window
    keys: pl.DataFrame
    figures: pl.Series

    def found(self, scope: Scope) -> tuple[pl.Series, pl.DataFrame]:
        """Where each row's figure is, and what it was looked up by."""
        keys = key_frame([ALWAYS, *self.window.operands[1:]], scope)
        return positions_in(self.keys, keys), keys

    def __call__(self, scope: Scope) -> pl.Series:
        """Each row's figure, which is computed afresh only for a group that was never seen."""
        require_unambiguous(scope, *self.window.operands[1:])
        at, keys = self.found(scope)
        is_new = at.is_null() & keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        if not is_new.any():
            return self.figures[at]
        fresh = scope.knowing(toolz.dissoc(scope.learned, self.window)).cells(self.window)
        return pl.select(pl.when(is_new).then(fresh).otherwise(self.figures[at])).to_series()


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
        require_unambiguous(scope, *keys, *order)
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
        for tie in np.sort(rows.at[rows.is_tied])[:1].tolist():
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
        earlier = pl.Series(self._earlier(scope)).cast(pl.UInt32, strict=False)
        return scope.cells(self.operands[0])[earlier]

    def numbers(self, scope: Scope) -> Array:
        return np.append(scope.numbers(self.operands[0]), np.nan)[self._earlier(scope)]

    def _earlier(self, scope: Scope) -> Indices:
        """For each row, the position of the one whose value it takes, or else -1."""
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
        order, gaps = rows.order.to_series(), self.gaps
        _, (first, *others) = self.keys_and_order(scope.rows)
        is_yearly = (
            isinstance(first, ColumnNode)
            and order.dtype.is_numeric()
            and scope.rows.column(first.name).name == scope.rows.roles.year
        )
        if gaps is None and not others and (is_yearly or not self.order_count):
            gaps = "missing"
        if gaps == "skip" or (gaps is None and (others or not order.dtype.is_numeric())):
            return np.arange(len(order))
        if others or not (order.dtype.is_numeric() or order.dtype == pl.Date):
            raise FrozenropeError("gaps='missing' takes one order, of whole numbers or of dates.")
        values, steps = order.to_physical(), np.empty(len(order))
        steps[1:] = (values[1:] - values[:-1]).cast(pl.Float64)
        steps[rows.series.starts] = 1
        if gaps is None and (steps != 1).any():
            at = int((steps != 1).argmax())
            raise FrozenropeError(
                f"The order goes from {show(order[at - 1])} to {show(order[at])}. Pass gaps='skip' "
                "to go back by rows, or gaps='missing' to go back by value."
            )
        if order.dtype.is_float() and (steps % 1).any():
            raise FrozenropeError(
                "gaps='missing' takes an order of whole numbers; use gaps='skip'."
            )
        return np.cumsum(steps.clip(max=abs(self.steps) + 1).astype(np.intp))


@frozen(eq=False, repr=False)
class OfSide(Window):
    """A window's value for one row of each pair, among the rows that were paired."""

    window: Node
    side: Side

    def cells(self, scope: Scope) -> pl.Series:
        pairing = scope.rows.pairing
        if pairing is None:
            raise needs_other_rows("these pairs", "add the stat with with_columns before pairing")
        source = Scope(pairing.source, learned=scope.learned)
        return source.cells(self.window)[pairing.at[self.side]]


def on_side(formula: Node, side: Side) -> Node:
    """A formula of single rows, as one of the first or the second row of a pair."""

    def rule(part: Node) -> Node | None:
        if part.looks_across_rows:
            return OfSide((), part, side)
        if isinstance(part, Call):
            return evolve(part, sides=(side, *part.sides))
        return column_node(f"{side}.{part.name}") if isinstance(part, ColumnNode) else None

    return rewritten(formula, rule)


def off_side(formula: Node) -> Node:
    """The inverse, for a formula of first rows alone."""

    def rule(part: Node) -> Node | None:
        if isinstance(part, OfSide) and part.side == "now":
            return part.window
        if isinstance(part, ColumnNode) and part.name.startswith("now."):
            return column_node(part.name.removeprefix("now."))
        if isinstance(part, Call) and part.sides[:1] == ("now",):
            return evolve(part, sides=part.sides[1:])
        if isinstance(part, OfSide | ColumnNode | Call):
            raise FrozenropeError(
                "A forecast needs a model of .next on .now alone, and this one uses more."
            )
        return None

    return rewritten(formula, rule)


def group_figures(scope: Scope, *nodes: Node) -> tuple[GroupFigures, ...]:
    """What a model keeps of some formulas' windows; for pairs, of the rows that were paired."""
    found = []
    for each in walk(*nodes):
        if isinstance(each, Window) and (learned := each.learned(scope)):
            found.append(learned)
        elif isinstance(each, OfSide) and scope.rows.pairing:
            found += group_figures(Scope(scope.rows.pairing.source), each.window)
    return tuple(toolz.unique(found, key=lambda each: each.window))


def sees_own_value(formula: Node, columns: Collection[str], year: str | None) -> bool:
    """Whether a window in a formula gives a row something of its own values of these columns."""

    def reads(window: Node, names: Collection[str]) -> bool:
        parts = walk(window.operands[0], stop=_is_a_lag)
        return any(isinstance(each, ColumnNode) and each.name in names for each in parts)

    def reaches_other_side(window: Node, side: Side) -> bool:
        if isinstance(window, Lag):
            return window.steps == (-1 if side == "now" else 1)
        return isinstance(window, Over) and year not in column_names(*window.operands[1:])

    def sees(window: Node) -> bool:
        if not isinstance(window, OfSide):
            return window.looks_across_rows and not _is_a_lag(window) and reads(window, columns)
        own = {name.partition(".")[2] for name in columns if name.startswith(window.side)}
        other = {name.partition(".")[2] for name in columns if not name.startswith(window.side)}
        reaching = (each for each in walk(window.window) if reaches_other_side(each, window.side))
        return sees_own_value(window.window, own, year) or any(reads(e, other) for e in reaching)

    return any(map(sees, walk(formula, stop=_is_a_lag)))


def windows_behind(formula: Node, rows: RowSet) -> list[Node]:
    """A formula's windows, and those that went into a column which it reads without a lag."""
    unlagged = (each for each in walk(formula, stop=_is_a_lag) if isinstance(each, ColumnNode))
    read = {resolve(each.name, rows.names) for each in unlagged}
    earlier = (each for name, each in rows.roles.windows if name in read and isinstance(each, Node))
    own = outermost(lambda each: each.looks_across_rows, formula)
    spelled = (renamed(each, lambda name: resolve(name, rows.names)) for each in own)
    return list(toolz.unique([*spelled, *earlier]))


def _is_a_lag(node: Node) -> bool:
    return isinstance(node, Lag) and node.steps != 0
