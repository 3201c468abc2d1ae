"""Several records as one: a traded player's season, a career, a league."""

from collections.abc import Sequence

import polars as pl
from attrs import evolve

from frozenrope.tables.keys import as_strings
from frozenrope.tables.nodes import JOINER
from frozenrope.tables.store import Mark, Roles, Store, Sums

KEY = "\x00key"  # no user's column is called this
PARTS = "\x00parts"


def whole_sum(name: str) -> pl.Expr:
    """A sum that is unknown if any part is."""
    return pl.when(pl.col(name).null_count() == 0).then(pl.col(name).sum()).alias(name)


def summed(rows: Store, keys: Sequence[pl.Series]) -> Store:
    """One row for each value of the keys, in order of first appearance, holding its parts.

    A group whose rows have no one name or id is called by its key.
    """
    roles, sums = rows.roles, dict(rows.roles.sums)
    named = {f"{KEY} {i}": key for i, key in enumerate(keys)}
    frame = rows.frame.with_columns(**named, **{PARTS: _finest_parts(rows, list(sums))})
    combined = [_combined(name, sums.get(name, "same"), roles) for name in rows.names]
    parts = pl.col(PARTS).explode().implode()
    totals = frame.group_by(list(named), maintain_order=True).agg(*combined, parts)
    for name in filter(None, dict.fromkeys([roles.name, roles.identity])):
        words = [as_strings(totals[key]).fill_null("unknown") for key in named]
        by_key = pl.concat_str(map(pl.lit, words), separator=" ")
        totals = totals.with_columns(pl.col(name).fill_null(by_key))
    has_several = pl.col(PARTS).list.len() > 1
    margin = ((Mark.PARTS, totals.select(pl.when(has_several).then(PARTS)).to_series()),)
    return evolve(rows, frame=totals.select(rows.names), height=totals.height, margin=margin)


def _finest_parts(rows: Store, fields: Sequence[str]) -> pl.Series:
    itself = rows.frame.select(pl.concat_list(pl.struct(fields))).to_series()
    parts = rows.marks.get(Mark.PARTS)
    return itself if parts is None else parts.zip_with(parts.is_not_null(), itself)


def _combined(name: str, how: Sums, roles: Roles) -> pl.Expr:
    cells = pl.col(name)
    match how:
        case "count":
            return whole_sum(name)
        case "first":
            return cells.min()
        case "last":
            return cells.max()
        case "any":
            return cells.any(ignore_nulls=False)
        case "usual":
            weights = pl.col(str(roles.weight)).sum().over(name)
            return cells.sort_by(weights, descending=True, maintain_order=True).drop_nulls().first()
        case "season":
            is_one_year = pl.col(roles.year or name).n_unique() == 1
            return pl.when(is_one_year & (cells.n_unique() == 1)).then(cells.first()).alias(name)
        case "same":
            return pl.when(cells.n_unique() == 1).then(cells.first()).alias(name)
        case "joined":
            each = cells.str.split(JOINER).explode().drop_nulls().unique(maintain_order=True)
            return pl.when(cells.count() > 0).then(each.str.join(JOINER)).alias(name)
