"""Several records as one: counts are summed, and each other field has its own rule."""

from collections.abc import Sequence

import polars as pl
from attrs import evolve

from frozenrope.tables.cells import as_strings
from frozenrope.tables.expr import JOINER, ColumnNode, Node, Scope, column_names, column_node
from frozenrope.tables.folds import key_frame, split_keys
from frozenrope.tables.parts import looks_inside, require_unambiguous, split
from frozenrope.tables.rows import Roles, RowSet, Rule

KEY = "\x00key"  # no user's column is called this


def whole_sum(name: str) -> pl.Expr:
    """A sum that is unknown if any part is."""
    return pl.when(pl.col(name).null_count() == 0).then(pl.col(name).sum()).alias(name)


def totals_by(rows: RowSet, keys: Sequence[Node]) -> RowSet:
    """One row for each value of the keys, in order of first appearance. They have no parts.

    A group whose rows have no one name or id is called by its key.
    """
    scope, roles, sums = Scope(rows), rows.roles, dict(rows.roles.sums)
    require_unambiguous(scope, *keys, may_differ=True)
    if looks_inside(scope, *keys):
        parts = split(
            scope, [*keys, *(column_node(n) for n in rows.names if n not in dict(roles.absent))]
        )
        blanks = (rows.frame[name].gather(parts.owners) for name, _ in roles.absent)
        frame, by = parts.scope.rows.frame.with_columns(blanks), split_keys(keys, scope, parts)
        totals = summed(frame.select(rows.names), by, roles)
    else:
        by = key_frame(keys, scope)
        totals = summed(rows.frame, by, roles)
        if rows.parts and (most := [name for name in sums if sums[name] == "most"]):
            owners, parts_scope = split(scope, [*map(column_node, [*most, str(roles.weight)])])
            totals = totals.with_columns(summed(parts_scope.rows.frame, by[owners], roles)[most])
    return RowSet(totals, totals.height, rows.kind, _with_series(roles, keys))


def _with_series(roles: Roles, keys: Sequence[Node]) -> Roles:
    """From one year to the next, a total is followed by the one that shares its other keys."""
    others = [each for each in keys if column_names(each) != [roles.year]]
    names = tuple(each.name for each in others if isinstance(each, ColumnNode))
    if roles.identity in names:
        return roles
    return evolve(roles, series=names if len(names) == len(others) else None, order=roles.year)


def summed(frame: pl.DataFrame, keys: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    named, sums = {f"{KEY} {i}": key for i, key in enumerate(keys)}, dict(roles.sums)
    combined = [_combined(name, sums.get(name, "same"), roles) for name in frame.columns]
    totals = frame.with_columns(**named).group_by(list(named), maintain_order=True).agg(combined)
    for name in {roles.name, roles.identity} & set(frame.columns):
        words = [as_strings(totals[key]).fill_null("unknown") for key in named]
        by_key = pl.concat_str(map(pl.lit, words), separator=" ")
        totals = totals.with_columns(pl.col(str(name)).fill_null(by_key))
    return totals.select(frame.columns)


def _combined(name: str, how: Rule, roles: Roles) -> pl.Expr:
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
        case "usual" | "most":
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
