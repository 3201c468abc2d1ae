"""A formula of single rows, as one of the first or the second row of each pair."""

from collections.abc import Hashable
from contextlib import suppress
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
    needs_other_rows,
    rewriting,
    rewritten,
    unnamed,
)
from frozenrope.tables.folds.windows import Window
from frozenrope.tables.rows import RowSet, end_to_end, grouping_of, under

Side: TypeAlias = Literal["now", "next"]

SIDES: Final = ("now", "next")


@frozen(eq=False, repr=False)
class OfSide(Window):
    """A window's value for one row of each pair, among the rows that the pairs hold."""

    window: Node
    side: Side

    def cells(self, scope: Scope) -> pl.Series:
        singles, at = unpaired(scope.rows)
        return Scope(singles, windows=scope.windows).cells(self.window)[at[self.side]]


def unpaired(pairs: RowSet) -> tuple[RowSet, pl.DataFrame]:
    """Each row that some pair holds, once; and where each pair's two are among those."""
    if pairs.roles.single is None or pairs.kind.single is None:
        raise needs_other_rows("these rows", "add the stat with with_columns before pairing")
    shared = [
        name for name in under(dict.fromkeys(pairs.names), "now") if f"next.{name}" in pairs.names
    ]
    sides = [pairs.renamed({f"{side}.{name}": name for name in shared}) for side in SIDES]
    in_turn = np.arange(2 * pairs.height).reshape(2, -1).T.ravel()
    both = end_to_end(sides).take(in_turn)
    alike = grouping_of(both.frame).by_appearance()
    origins = {
        name: origin._replace(formula=_of_singles(origin.formula))
        for name, origin in sides[0].origins.items()
    }
    singles = evolve(both, kind=pairs.kind.single, roles=pairs.roles.single, origins=origins)
    at = alike.numbers.reshape(-1, 2)
    return singles.take(alike.firsts), pl.DataFrame({"now": at[:, 0], "next": at[:, 1]})


def on_side(formula: Node, side: Side) -> Node:
    """A formula of single rows, as one of the first or the second row of a pair."""

    def rule(part: Node) -> Node | None:
        if isinstance(part, Named):
            inner = unnamed(part)
            sided = OfSide((), part, side) if inner.looks_across_rows else rewrite(inner)
            return Named((sided,), part.name if side == "now" else f"next {part.name}")
        if isinstance(part, Call):
            return evolve(part, sides=(side, *part.sides))
        return column_node(f"{side}.{part.name}") if isinstance(part, ColumnNode) else None

    rewrite = rewriting(rule)
    return rewrite(formula)


def off_side(formula: Node) -> Node:
    """The inverse, for a formula of first rows alone."""

    def rule(part: Node) -> Node | None:
        inner = unnamed(part)
        if isinstance(inner, OfSide) and inner.side == "now":
            return inner.window
        if isinstance(part, ColumnNode) and part.name.startswith("now."):
            return column_node(part.name.removeprefix("now."))
        if isinstance(part, Call) and part.sides[:1] == ("now",):
            return evolve(part, sides=part.sides[1:])
        if isinstance(part, OfSide | ColumnNode | Call):
            raise NotApplicable(
                "A forecast needs a model of .next on .now alone, and this one uses more."
            )
        return None

    return rewritten(formula, rule)


def _of_singles(formula: Hashable | None) -> Node | None:
    with suppress(FrozenropeError):
        return off_side(formula) if isinstance(formula, Node) else None
    return None
