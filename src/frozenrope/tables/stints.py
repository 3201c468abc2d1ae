"""Counting each season once, and crediting each of its stints to where it was played.

A row may hold its parts in the margin, or a table may have rows for both a total and its parts.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.core.errors import counted
from frozenrope.tables.columns import folded
from frozenrope.tables.nodes import JOINER, Node, column_names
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


def _has_parts(rows: Store) -> bool:
    return Mark.PARTS in rows.marks and bool(rows.marks[Mark.PARTS].count())


def _without_parts(rows: Store) -> tuple[Store, list[str]]:
    if Mark.TOTAL not in rows.marks:
        return rows, []
    totals = rows.marks[Mark.TOTAL].drop_nulls().implode()
    is_covered = rows.marks[Mark.WITHIN].list.eval(pl.element().is_in(totals)).list.any()
    kept = rows.take(~is_covered.fill_null(False))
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
