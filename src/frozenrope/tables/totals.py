"""Several records as one: counts are summed, and each other field has its own rule."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np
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
        most = [name for name in sums if sums[name] == "most" and rows.parts]
        totals = summed(rows.frame.drop(most), by, roles)
        if most:
            owners, parts_scope = split(scope, [*map(column_node, [*most, str(roles.weight)])])
            totals = totals.with_columns(summed(parts_scope.rows.frame, by[owners], roles)[most])
    return RowSet(totals.select(rows.names), totals.height, rows.kind, _with_series(roles, keys))


def _with_series(roles: Roles, keys: Sequence[Node]) -> Roles:
    """From one year to the next, a total is followed by the one that shares its other keys."""
    others = [each for each in keys if column_names(each) != [roles.year]]
    names = tuple(each.name for each in others if isinstance(each, ColumnNode))
    if roles.identity in names:
        return roles
    return evolve(roles, series=names if len(names) == len(others) else None, order=roles.year)


def summed(frame: pl.DataFrame, keys: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    named, sums = {f"{KEY} {i}": key for i, key in enumerate(keys)}, dict(roles.sums)
    # Each row's group goes by its first row, which is far quicker to group by than words.
    keyed = frame.with_columns(**named)
    keyed = keyed.with_columns(
        keyed[list(named)].with_row_index(KEY).select(pl.first(KEY).over(list(named)))
    )
    rules = {name: sums.get(name, "same") for name in frame.columns}
    is_first = keyed[KEY] == pl.int_range(frame.height, eager=True)
    combined = (_combined(keyed[name], how) for name, how in rules.items())
    totals = keyed.group_by(KEY).agg(e for e in combined if e is not None).sort(KEY)
    firsts = keyed.filter(is_first)
    others = (
        _of_labels(keyed, name, how, firsts, roles)
        for name, how in rules.items()
        if name not in totals
    )
    totals = totals.with_columns(*others, *firsts[list(named)])
    for name in {roles.name, roles.identity} & set(frame.columns):
        words = [as_strings(totals[key]).fill_null("unknown") for key in named]
        by_key = pl.concat_str(map(pl.lit, words), separator=" ")
        totals = totals.with_columns(pl.col(str(name)).fill_null(by_key))
    return totals.select(frame.columns)


def _combined(column: pl.Series, how: Rule) -> pl.Expr | None:
    """For the rules that Polars has an aggregate for."""
    cells = pl.col(column.name)
    match how:
        case "count":
            return whole_sum(column.name) if column.has_nulls() else cells.sum()
        case "first":
            return cells.min()
        case "last":
            return cells.max()
        case "any":
            return cells.any(ignore_nulls=False)
    return None


def _of_labels(
    keyed: pl.DataFrame, name: str, how: Rule, firsts: pl.DataFrame, roles: Roles
) -> pl.Series:
    """A group whose rows all agree keeps their value, and only the others need any work."""
    group, compared = keyed[KEY], [name, *([roles.year] if how == "season" and roles.year else [])]
    differs = reduce(or_, (keyed[n].ne_missing(keyed[n].gather(group)) for n in compared))
    is_mixed = np.zeros(keyed.height, bool)
    is_mixed[group.filter(differs).to_numpy()] = True
    own, at = firsts[name], pl.Series(is_mixed).gather(firsts[KEY])
    if not at.any() or how in ("same", "season"):
        return own.clear(len(own)).zip_with(at, own)
    weight, cells = str(roles.weight), pl.col(name)
    mixed = keyed[[KEY, name, *([] if how == "joined" else [weight])]].filter(
        is_mixed[group.to_numpy()]
    )
    known = mixed.drop_nulls(name)
    if how == "joined":
        each = known.unique(maintain_order=True).with_columns(cells.str.split(JOINER)).explode(name)
        found = (
            each.unique(maintain_order=True)
            .group_by(KEY)
            .agg(cells)
            .with_columns(cells.list.join(JOINER))
        )
    else:
        weights = known.group_by(KEY, name, maintain_order=True).agg(pl.sum(weight))
        found = weights.group_by(KEY).agg(cells.get(pl.col(weight).arg_max()))
    return own.clone().scatter(at.arg_true(), found.sort(KEY)[name])
