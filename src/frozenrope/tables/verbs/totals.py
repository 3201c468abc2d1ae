"""Several records as one: counts are summed, and each other field has its own rule."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.numeric import Indices
from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    Scope,
    column_names,
    column_node,
    key_frame,
)
from frozenrope.tables.folds import Split, looks_inside, split, split_keys
from frozenrope.tables.rows import (
    BEFORE_TOTALS,
    JOINER,
    Roles,
    RowSet,
    as_strings,
    grouping_of,
    numbers_of,
)


def totals_by(rows: RowSet, keys: Sequence[Node]) -> RowSet:
    """One row for each value of the keys, in order of first appearance. They have no parts.

    A group whose rows have no one name or id is called by its key.
    """
    scope, roles, sums = Scope(rows), rows.roles, dict(rows.roles.sums)
    if looks_inside(scope, *keys):
        parts = split(
            scope, [*keys, *(column_node(n) for n in rows.names if n not in dict(roles.absent))]
        )
        blanks = (rows.frame[name][parts.owners] for name, _ in roles.absent)
        frame, by = parts.scope.rows.frame.with_columns(blanks), split_keys(keys, scope, parts)
        totals = summed(frame.select(rows.names), by, roles)
    else:
        by = key_frame(keys, scope)
        most = [name for name in sums if sums[name] == "most" and rows.parts]
        weighed = split(scope, [*map(column_node, [*most, str(roles.weight)])]) if most else None
        totals = summed(rows.frame, by, roles, weighed)
    roles = evolve(_with_series(roles, keys), places_hint=_hint(roles.places_hint))
    return RowSet(totals.select(rows.names), totals.height, rows.kind, roles)


def _hint(of_seasons: str) -> str:
    if not of_seasons or of_seasons.startswith(BEFORE_TOTALS):
        return of_seasons
    return f"{BEFORE_TOTALS} (for a traded season, {of_seasons})"


def _with_series(roles: Roles, keys: Sequence[Node]) -> Roles:
    """From one year to the next, a total is followed by the one that shares its other keys."""
    others = [each for each in keys if column_names(each) != [roles.year]]
    names = tuple(each.name for each in others if isinstance(each, ColumnNode))
    if roles.identity in names:
        return roles
    return evolve(roles, series=names if len(names) == len(others) else None, order=roles.year)


def summed(
    frame: pl.DataFrame, keys: pl.DataFrame, roles: Roles, parts: Split | None = None
) -> pl.DataFrame:
    """A row for each value of the keys. A label that `parts` has is chosen among those."""
    groups, rules = grouping_of(keys).by_appearance(), dict(roles.sums)
    numbers, firsts = groups.numbers, groups.firsts
    leaders = pl.Series(firsts[numbers], dtype=pl.get_index_type())

    def sums(values: pl.Series) -> pl.Series:
        totals = np.bincount(numbers, numbers_of(values), len(firsts))
        return pl.Series(totals, dtype=pl.Float64, nan_to_null=True)

    def shared(cells: pl.Series, *others: pl.Series) -> pl.Series:
        differs = reduce(or_, (e.ne_missing(e[leaders]) for e in (cells, *others)))
        is_mixed = np.zeros(len(firsts), bool)
        is_mixed[numbers[differs.to_numpy()]] = True
        return cells[pl.Series(firsts, dtype=pl.get_index_type()).set(pl.Series(is_mixed), None)]

    def combined(cells: pl.Series) -> pl.Series:
        match how := rules.get(cells.name, "same"):
            case "count":
                return sums(cells).cast(cells.dtype)
            case "any":  # true if any is true; failing that, unknown if any is unknown
                return (sums(cells.fill_null(False)) > 0) | (sums(cells) > 0)
            case "first" | "last":
                end = np.minimum if how == "first" else np.maximum
                return pl.Series(end.reduceat(cells.to_numpy()[groups.at], groups.starts))
            case "joined":
                return _joined(cells, numbers, len(firsts))
            case "most" if parts:
                own = parts.scope.rows.frame
                at = numbers[parts.owners.to_numpy()]
                return _heaviest(own[cells.name], own[str(roles.weight)], at, len(firsts))
            case "most" | "usual":
                return _heaviest(cells, frame[str(roles.weight)], numbers, len(firsts))
        return shared(cells, *([frame[roles.year]] if how == "season" and roles.year else []))

    totals = pl.DataFrame({cells.name: combined(cells) for cells in frame})
    for name in {roles.name, roles.identity} & set(frame.columns):
        if totals[str(name)].has_nulls():
            words = (pl.lit(as_strings(key).fill_null("unknown")) for key in keys[firsts])
            by_key = pl.concat_str(words, separator=" ")
            totals = totals.with_columns(pl.col(str(name)).fill_null(by_key))
    return totals


def _joined(labels: pl.Series, groups: Indices, count: int) -> pl.Series:
    """Each group's different labels, in order of appearance, as in A/B; unknown if any is."""

    def distinct(rows: pl.DataFrame) -> pl.DataFrame:
        return rows[np.sort(grouping_of(rows).firsts)]

    known = distinct(pl.DataFrame({"group": groups, "label": labels}).drop_nulls())
    if known["label"].str.contains(JOINER, literal=True).any():
        known = distinct(known.with_columns(pl.col("label").str.split(JOINER)).explode("label"))
    found = known.group_by("group").agg("label")
    joined = labels.clear(count).scatter(found["group"], found["label"].list.join(JOINER))
    return joined.scatter(np.unique(groups[labels.is_null().to_numpy()]), None)


def _heaviest(labels: pl.Series, weights: pl.Series, groups: Indices, count: int) -> pl.Series:
    """Each group's label with the most weight, or the earliest of those that tie."""
    pairs = grouping_of([pl.Series(groups), labels])
    firsts = pairs.firsts
    totals = np.bincount(pairs.groups, weights.fill_null(0).to_numpy()[pairs.at])
    totals[labels.is_null().to_numpy()[firsts]] = -1
    own, most, earliest = groups[firsts], np.full(count, -1.0), np.full(count, len(labels))
    np.maximum.at(most, own, totals)
    np.minimum.at(earliest, own, np.where(totals == most[own], firsts, len(labels)))
    return labels[earliest]
