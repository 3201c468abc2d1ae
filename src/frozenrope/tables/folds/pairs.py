"""Turning a formula of single rows into one of the first or the second row of each pair.

A table of pairs has every column twice, as `now.hits` and `next.hits`. Those are its two *sides*.
"""

from collections.abc import Hashable
from typing import Final, Literal, TypeAlias

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core import FrozenropeError, NotApplicable
from frozenrope.tables.expressions import (
    Call,
    ColumnNode,
    Named,
    Node,
    Scope,
    column_node,
    make_rewriter,
    needs_other_rows_error,
    rewrite_formula,
    unnamed,
)
from frozenrope.tables.folds.windows import Window
from frozenrope.tables.rows import RowSet, concat_rows, grouping_of, strip_prefix

Side: TypeAlias = Literal["now", "next"]

SIDES: Final = ("now", "next")


@frozen(eq=False, repr=False)
class WindowOnSide(Window):
    """A window's value for one side of each pair, computed among the single rows of all the pairs.

    The window is a field and not an operand, because its columns are not those of the pairs.
    """

    window: Node
    side: Side

    def cells(self, scope: Scope) -> pl.Series:
        singles, positions = unpair(scope.rows)
        return Scope(singles, windows=scope.windows).cells(self.window)[positions[self.side]]


def unpair(pairs: RowSet) -> tuple[RowSet, pl.DataFrame]:
    """Return each distinct row of some pairs, and the positions among them of each pair's sides."""
    if pairs.roles.single is None or pairs.kind.single is None:
        raise needs_other_rows_error("these rows", "add the stat with with_columns before pairing")
    names_now = strip_prefix(dict.fromkeys(pairs.names), "now")
    names = [name for name in names_now if f"next.{name}" in pairs.names]
    sides = [pairs.select_as({f"{side}.{name}": name for name in names}) for side in SIDES]
    interleaving = np.arange(2 * pairs.height).reshape(2, -1).T.ravel()  # now, next, now, next…
    rows = concat_rows(sides).take(interleaving)
    duplicates = grouping_of(rows.frame).by_appearance()
    origins = {
        name: origin._replace(formula=_off_side_if_possible(origin.formula))
        for name, origin in sides[0].origins.items()
    }
    singles = evolve(rows, kind=pairs.kind.single, roles=pairs.roles.single, origins=origins)
    by_pair = duplicates.numbers.reshape(-1, 2)
    positions = pl.DataFrame({"now": by_pair[:, 0], "next": by_pair[:, 1]})
    return singles.take(duplicates.firsts), positions


def on_side(formula: Node, side: Side) -> Node:
    """Return a formula of single rows as the same formula of one side of a pair."""

    def move_to_side(part: Node) -> Node | None:
        if isinstance(part, Named):
            inner = unnamed(part)
            moved = WindowOnSide((), part, side) if inner.looks_across_rows else rewrite(inner)
            return Named((moved,), part.name if side == "now" else f"next {part.name}")
        if isinstance(part, Call):
            return evolve(part, sides=(side, *part.sides))
        return column_node(f"{side}.{part.name}") if isinstance(part, ColumnNode) else None

    rewrite = make_rewriter(move_to_side)
    return rewrite(formula)


def off_side(formula: Node) -> Node:
    """Return a formula of the `now` side of a pair as one of single rows, which undoes `on_side`.

    Raise `NotApplicable` if the formula reads anything but that side.
    """

    def move_off_side(part: Node) -> Node | None:
        inner = unnamed(part)
        if isinstance(inner, WindowOnSide) and inner.side == "now":
            return inner.window
        if isinstance(part, ColumnNode) and part.name.startswith("now."):
            return column_node(part.name.removeprefix("now."))
        if isinstance(part, Call) and part.sides[:1] == ("now",):
            return evolve(part, sides=part.sides[1:])
        if isinstance(part, WindowOnSide | ColumnNode | Call):
            raise NotApplicable(
                "A forecast needs a model of .next on .now alone, but this one also uses a stat of "
                "the next season, such as an exposure. Use predict, and give a value for that stat."
            )
        return None

    return rewrite_formula(formula, move_off_side)


def _off_side_if_possible(formula: Hashable | None) -> Node | None:
    try:
        return off_side(formula) if isinstance(formula, Node) else None
    except FrozenropeError:
        return None
