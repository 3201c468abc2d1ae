"""Rows that are sums of parts from different places. Only a sum of counts looks inside one.

Any other use of the place as a key is ambiguous for such a row, and is refused.
"""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError, counted
from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    Scope,
    column_names,
    column_node,
    outermost,
    walk,
)
from frozenrope.tables.rows import (
    OWNER,
    Parts,
    RowSet,
    as_strings,
    normalised_name,
    parts_with_owners,
)


class Split(NamedTuple):
    """Parts as rows of their own."""

    owners: pl.Series  # the position of each one's row
    scope: Scope


def uses_places(rows: RowSet, *nodes: Node) -> bool:
    places = set(map(normalised_name, rows.roles.places))
    parts = walk(*nodes, stop=lambda each: each.reads_as_written)
    return any(isinstance(n, ColumnNode) and normalised_name(n.name) in places for n in parts)


def looks_inside(scope: Scope, *nodes: Node) -> bool:
    """Whether these formulas are about places, and some rows have parts."""
    rows = scope.rows if scope.has_rows else None
    return bool(rows and rows.parts and uses_places(rows, *nodes) and rows.parts.ids.count())


def parts_alone(scope: Scope, nodes: Sequence[Node]) -> Split:
    """The parts of the rows that have them, with what these formulas need."""
    return _split(scope, nodes, *parts_with_owners(scope.rows, _names(scope.rows, nodes)))


def split(scope: Scope, nodes: Sequence[Node], in_order: bool = True) -> Split:
    """Every row, but as its parts if it has them. Out of order is quicker, with the parts last."""
    rows, names = scope.rows, _names(scope.rows, nodes)
    owners, parts = parts_with_owners(rows, names)
    is_whole = (
        pl.repeat(True, rows.height, eager=True) if rows.parts is None else rows.parts.ids.is_null()
    )
    both = pl.concat([rows.frame[names].filter(is_whole), parts], how="vertical_relaxed")
    at = pl.concat([rows.positions.filter(is_whole), owners.alias(rows.positions.name)])
    if not in_order:
        return _split(scope, nodes, at, both)
    order = np.argsort(at.to_numpy(), kind="stable")
    return _split(scope, nodes, at[order], both[order] if names else both)


def adds_up(scope: Scope, count: Node) -> bool:
    """Whether each row's value is the sum of its parts' values, as a count's is."""
    owners, parts = parts_alone(scope, [count])
    at, wholes = owners.to_numpy(), scope.numbers(count)
    sums = np.bincount(at, parts.numbers(count), scope.height)
    return bool((np.isclose(sums[at], wholes[at], 1e-9, 1e-9) | np.isnan(wholes[at])).all())


def require_unambiguous(scope: Scope, *nodes: Node, may_differ: bool = False) -> None:
    """Refuse a key, or a test of places, on which a row's parts don't agree with the row.

    Where they `may_differ`, it is enough that each part's place is known.
    """
    if not looks_inside(scope, *nodes):
        return
    rows = scope.rows

    def is_of_places_alone(node: Node) -> bool:
        names = set(map(normalised_name, column_names(node)))
        return node.reads_as_written or names <= set(map(normalised_name, rows.roles.places))

    for key in (n for n in outermost(is_of_places_alone, *nodes) if uses_places(rows, n)):
        owners, parts = parts_alone(scope, [key])
        own, whole = parts.cells(key), scope.cells(key)[owners]
        is_unclear = own.is_null() & whole.is_not_null() if may_differ else own.ne_missing(whole)
        for at in owners.filter(is_unclear)[:1]:
            row, place = rows.take(slice(at, at + 1)), column_names(key)[0]
            raise FrozenropeError(
                f"{rows.kind.label(row)[0]} has {place} {row.column(place)[0]}, so {place} is "
                f"ambiguous here; {rows.roles.places_hint}."
            )


def with_part_values(scope: Scope, named: Mapping[str, Node], made: RowSet) -> RowSet:
    """Rows that were given these formulas as columns, with the same done for their parts."""
    rows = scope.rows
    if made.parts is None:
        return made
    kept = [n for n in made.parts.frame.columns if n in made.names and n not in named]
    owners, parts = parts_alone(scope, list(named.values()))
    columns = [
        *parts_with_owners(made, kept)[1],
        *(parts.cells(f).alias(n) for n, f in named.items()),
    ]
    frame = pl.DataFrame(
        [
            *(
                c.cast(made.frame[c.name].dtype) if made.frame[c.name].dtype == pl.Boolean else c
                for c in columns
            ),
            owners.alias(OWNER),
        ]
    )
    places = [n for n in made.roles.places if n not in named]
    places += [
        name
        for name, formula in named.items()
        if uses_places(rows, formula) and _is_a_place(rows, formula)
    ]
    ids = rows.positions.set(made.parts.ids.is_null(), None)
    return evolve(made, parts=Parts(ids, frame), roles=evolve(made.roles, places=tuple(places)))


def single_places(rows: RowSet) -> pl.DataFrame:
    """Each row's places, with null where its parts are not all from one."""
    owners, parts = parts_with_owners(rows, rows.roles.places)

    def single(name: str) -> pl.Series:
        differ = owners.filter(parts[name].ne_missing(rows.frame[name][owners]))
        return rows.frame[name].set(rows.positions.is_in(differ.implode()), None)

    return pl.DataFrame(list(map(single, rows.roles.places)))


def unknown_parts(rows: RowSet, places: pl.DataFrame) -> Parts:
    """For rows whose parts aren't at hand: one part each, whose place is null where it is mixed."""
    is_mixed = reduce(operator.or_, (c.ne_missing(rows.frame[c.name]) for c in places))
    frame = places.with_columns(rows.positions.alias(OWNER)).filter(is_mixed)
    return Parts(rows.positions.set(~is_mixed, None), frame)


def met_in_part(scope: Scope, condition: Node) -> list[str]:
    """Notes, if a condition on places says something else of some rows than of their parts."""
    if not looks_inside(scope, condition):
        return []
    owners, parts = parts_alone(scope, [condition])
    is_kept = scope.numbers(condition)[owners.to_numpy()] == 1
    differs = (parts.numbers(condition) == 1) != is_kept
    counts = {
        done: owners.filter(differs & rows).n_unique()
        for done, rows in (("Left out", ~is_kept), ("Kept", is_kept))
    }
    return [
        f"{done} {counted(count, 'traded season')} that met the condition only in part; "
        f"{scope.rows.roles.places_hint}."
        for done, count in counts.items()
        if count
    ]


def also_in(rows: RowSet, other: RowSet) -> pl.Series:
    """Which rows have a part that the other rows have too."""
    roles = rows.roles
    if not (roles.identity and roles.order):
        return pl.repeat(False, rows.height, eager=True)
    named = filter(None, (roles.identity, roles.order, roles.year, roles.weight, *roles.places))
    keys = [column_node(name) for name in dict.fromkeys(named)]
    ours, theirs = split(Scope(rows), keys), split(Scope(other), keys)
    a, b = (pl.DataFrame(map(as_strings, each.scope.rows.frame)) for each in (ours, theirs))
    both = a.with_columns(ours.owners.alias(OWNER)).join(b, b.columns, "semi", nulls_equal=True)
    return rows.positions.is_in(both[OWNER].implode())


def _is_a_place(rows: RowSet, formula: Node) -> bool:
    return all(uses_places(rows, column_node(name)) for name in column_names(formula))


def _names(rows: RowSet, nodes: Sequence[Node]) -> list[str]:
    return list(dict.fromkeys(rows.column(name).name for name in column_names(*nodes)))


def _split(scope: Scope, nodes: Sequence[Node], owners: pl.Series, frame: pl.DataFrame) -> Split:
    rows = scope.rows

    def is_of_whole_row(node: Node) -> bool:
        return node.reads_as_written or (node.is_a_test and not uses_places(rows, node))

    given = {each: scope.cells(each)[owners] for each in outermost(is_of_whole_row, *nodes)}
    return Split(owners, Scope(RowSet(frame, len(owners), rows.kind, rows.roles), given))
