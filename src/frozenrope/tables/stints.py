"""Counting each season once, and crediting each of its stints to where it was played.

A row may hold its parts in the margin, or a table may have rows for both a total and its parts.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core.errors import FrozenropeError, counted
from frozenrope.numeric.inputs import Array
from frozenrope.tables.columns import folded
from frozenrope.tables.keys import as_strings
from frozenrope.tables.nodes import JOINER, Node, column_names, numbers
from frozenrope.tables.store import Mark, Store

SEVERAL_PLACES = r"^(TOT|TOTAL|MLB|\d+ ?(TM|LG)S?|\d+ (TEAMS|LEAGUES)|- - -|-+)$"


def counted_once(rows: Store, keys: Sequence[Node] = ()) -> tuple[Store, list[str]]:
    """The rows that a fit or a fold takes when it groups by these keys, with any note."""
    if not is_by_place(rows, keys):
        return _without_parts(rows)
    kept = _without_totals(rows)
    split = with_places_known(_exploded(kept))
    moved = rows.height - kept.height + (kept.marks[Mark.PARTS].count() if _has_parts(kept) else 0)
    note = f"Credited the stints of {counted(moved, 'row')} to where each was played."
    return split, [note] if moved else []


def is_by_place(rows: Store, keys: Sequence[Node]) -> bool:
    return bool({*map(folded, column_names(*keys))} & {*map(folded, rows.roles.places)})


def with_places_known(rows: Store) -> Store:
    """The rows, with a place such as BOS/OAK or 2TM unknown, since it is no one place."""

    def known(name: str) -> pl.Series:
        places = rows.frame[name]
        if places.dtype != pl.String:
            return places
        if Mark.TOTAL in rows.marks:
            is_several = places.str.to_uppercase().str.contains(SEVERAL_PLACES)
            return places.set(
                (is_several & rows.marks[Mark.TOTAL].is_not_null()).fill_null(False), None
            )
        return places.set(places.str.contains(JOINER).fill_null(False), None)

    return rows.with_columns(known(name) for name in rows.roles.places if name in rows.names)


def met_in_part(rows: Store, condition: Node) -> list[str]:
    """A note, if a condition on places holds for only some of the stints of some rows."""
    if not (_has_parts(rows) and is_by_place(rows, [condition])):
        return []
    several = rows.take(rows.marks[Mark.PARTS].is_not_null())
    split = _exploded(several.marked({Mark.ROW: several.positions}))
    truths = pl.DataFrame({"row": split.marks[Mark.ROW], "met": numbers(condition, split) == 1})
    mixed = truths.n_unique() - several.height
    note = f"It holds for only some stints of {counted(mixed, 'row')}; stints=True has those apart."
    return [note] if mixed else []


def also_in(rows: Store, other: Store) -> pl.Series:
    """Which rows of seasons have a stint that the other rows have too."""
    roles = rows.roles
    if not (roles.identity and roles.order):
        return pl.repeat(False, rows.height, eager=True)
    named = (roles.identity, roles.order, roles.year, roles.weight, *roles.places)
    keys = list(dict.fromkeys(filter(None, named)))
    at = rows.positions
    ours, theirs = _exploded(rows.marked({Mark.ROW: at})), _exploded(other)
    stints = ours.frame.select(*map(as_strings, ours.frame[keys]), at=ours.marks[Mark.ROW])
    others = pl.DataFrame(map(as_strings, theirs.frame[keys]))
    return at.is_in(stints.join(others, on=keys, how="semi", nulls_equal=True)["at"].implode())


def beside_their_totals(rows: Store, keys: pl.DataFrame) -> Store:
    """The rows, without any stint that has other keys than a total which includes it."""
    if Mark.TOTAL not in rows.marks:
        return rows
    totals = keys.with_columns(total=rows.marks[Mark.TOTAL]).drop_nulls("total")
    stints = keys.with_columns(total=rows.marks[Mark.WITHIN]).with_row_index().explode("total")
    covered = stints.join(totals, on="total", how="semi")["index"]
    together = stints.join(totals, on=totals.columns, how="semi", nulls_equal=True)["index"]
    at = rows.positions.cast(pl.UInt32)
    return rows.take(~at.is_in(covered.implode()) | at.is_in(together.implode()))


@frozen
class Once(Node):
    """Its operand, but false for the parts of any total that the operand holds for."""

    def numbers(self, rows: Store) -> Array:
        truth = numbers(self.operands[0], rows)
        return np.where(_is_covered(rows, pl.Series(truth == 1)), 0, truth)


def _is_covered(rows: Store, among: pl.Series) -> pl.Series:
    totals = rows.marks[Mark.TOTAL].filter(among).drop_nulls().implode()
    is_covered = rows.marks[Mark.WITHIN].list.eval(pl.element().is_in(totals)).list.any()
    return is_covered.fill_null(False)


def _has_parts(rows: Store) -> bool:
    return Mark.PARTS in rows.marks and bool(rows.marks[Mark.PARTS].count())


def _require_only_totals(rows: Store) -> None:
    if rows.marks[Mark.TOTAL].has_nulls():
        raise FrozenropeError(
            "With no column of names, rows such as TOT can't be tied to their stints, and would "
            "count twice; add the names, drop those rows with where, or read with tidy=False."
        )


def _without_parts(rows: Store) -> tuple[Store, list[str]]:
    if Mark.TOTAL not in rows.marks:
        return rows, []
    if Mark.UNTIED in rows.marks and rows.marks[Mark.UNTIED].any():
        _require_only_totals(rows)
    kept = rows.take(~_is_covered(rows, rows.marks[Mark.TOTAL].is_not_null()))
    left_out = rows.height - kept.height
    note = f"Took traded players' totals, and not the {counted(left_out, 'row')} that they add up."
    return kept, [note] if left_out else []


def _without_totals(rows: Store) -> Store:
    if Mark.TOTAL not in rows.marks:
        return rows
    with_parts = rows.marks[Mark.WITHIN].explode().drop_nulls().implode()
    return rows.take(~rows.marks[Mark.TOTAL].is_in(with_parts).fill_null(False))


def _exploded(rows: Store) -> Store:
    """A row for each part. A figure that was added to the whole row is unknown for its parts."""
    if not _has_parts(rows):
        return rows
    parts = rows.marks[Mark.PARTS]
    counts = parts.list.len().fill_null(1).to_numpy()
    wholes = rows.unmarked([Mark.PARTS]).take(np.repeat(np.arange(rows.height), counts))
    is_part = pl.Series(np.repeat(parts.is_not_null().to_numpy(), counts))
    own = parts.explode().struct.unnest()

    def cells(whole: pl.Series) -> pl.Series:
        if whole.name in own.columns:
            return own[whole.name].cast(whole.dtype).zip_with(is_part, whole)
        return whole.set(is_part, None) if whole.dtype.is_numeric() else whole

    split = wholes.with_columns(map(cells, wholes.frame))
    margin = tuple(
        (
            key,
            values.set(is_part & ~key.holds_for(split, wholes), None)
            if isinstance(key, Node)
            else values,
        )
        for key, values in split.margin
    )
    return evolve(split, margin=margin)
