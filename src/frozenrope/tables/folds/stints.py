"""A traded season is the sum of its stints, and a sum of counts by team or league credits each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import toolz
from attrs import evolve

from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    Scope,
    column_node,
    key_cells,
    keys_read,
    mixed_keys,
    outermost,
)
from frozenrope.tables.folds.reducers import ALWAYS, Count, Reducer, Sum
from frozenrope.tables.rows import (
    GONE,
    OWNER,
    Parts,
    RowSet,
    ambiguous,
    as_strings,
    is_crossed,
    parts_with_owners,
)

COUNTED = column_node("counted")


class Split(NamedTuple):
    """Parts as rows of their own."""

    owners: pl.Series  # the position of each one's row
    scope: Scope


def uses_places(rows: RowSet, *nodes: Node) -> bool:
    return any(key in rows.roles.places for node in nodes for key in keys_read(node, rows))


def looks_inside(scope: Scope, *nodes: Node) -> bool:
    """Whether these formulas are about places in which some row's stints differ."""
    rows = scope.rows if scope.has_rows else None
    if rows is None or rows.parts is None or not rows.parts.ids.count():
        return False
    return any(key in rows.roles.places for node in nodes for key in mixed_keys(node, rows))


def credits_stints(scope: Scope, keys: Sequence[Node], reducer: Reducer) -> bool:
    """Whether it is a sum of counts, by or within places, on rows that have stints."""
    if not (isinstance(reducer, Sum) and looks_inside(scope, *keys, *reducer.operands)):
        return False
    # In when(place.eq(...), count, 0), it is the count that must add up.
    summed = reducer.operands[1:]
    counts = outermost(lambda n: n.is_a_test or not uses_places(scope.rows, n), *summed)
    is_chosen = uses_places(scope.rows, *summed)
    if is_chosen and all(not n.columns or n.is_a_test for n in counts):
        return False  # it would add up tests, once for each stint
    return all(adds_up(scope, each) for each in counts if not (is_chosen and each.is_a_test))


def stint_samples(
    reducer: Reducer, stints: Split, keys: pl.DataFrame, whole: Scope
) -> tuple[list[pl.Series], int]:
    """A sum's samples. A season is counted once in each group that it has a stint in."""
    if not isinstance(reducer, Count):
        return reducer.samples(stints.scope)
    picks, owners = reducer.operands[0], stints.owners
    truth = pl.Series("truth", stints.scope.numbers(picks), nan_to_null=True)
    is_first = pl.DataFrame([*keys, truth, owners.alias(OWNER)]).to_struct().is_first_distinct()
    _require_same_on_stints(picks, stints, is_first, whole)
    once = Scope(len(truth), {COUNTED: truth.zip_with(is_first, pl.zeros(len(truth), eager=True))})
    samples, unknown = Count((COUNTED,)).samples(once)
    return (samples[:1] if picks == ALWAYS else samples), unknown


def _require_same_on_stints(picks: Node, stints: Split, is_first: pl.Series, whole: Scope) -> None:
    """A season of 20 home runs, in two groups, is not such a season in either."""
    rows, scope = whole.rows, stints.scope
    is_divided = np.bincount(stints.owners.filter(is_first).to_numpy(), minlength=rows.height) > 1
    own = Scope(
        scope.rows, toolz.keyfilter(lambda n: n.has_windows or n.takes_whole_row(rows), scope.given)
    )
    differs = (own.numbers(picks) == 1) != (scope.numbers(picks) == 1)
    if len(unclear := stints.owners.filter(differs & is_divided[stints.owners.to_numpy()])):
        raise ambiguous(rows, unclear[0], rows.roles.places[::-1])


def split_keys(keys: Sequence[Node], scope: Scope, stints: Split) -> pl.DataFrame:
    """The keys of rows that were split. Only a key of places differs among one row's stints."""

    def cells(key: Node) -> pl.Series:
        if uses_places(scope.rows, key):
            return key_cells(key, stints.scope)
        return key_cells(key, scope)[stints.owners]

    return pl.DataFrame([cells(key).alias(f"key {i}") for i, key in enumerate(keys)])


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


def with_part_values(scope: Scope, named: Mapping[str, Node], made: RowSet) -> RowSet:
    """Rows that were given these formulas as columns, with the same done for their stints.

    A copy of a key that a row may span is such a key too.
    """
    rows, roles = scope.rows, made.roles
    copies = {n: rows.column(f.name).name for n, f in named.items() if isinstance(f, ColumnNode)}
    places = [name for name in roles.places if name not in named]
    places += [name for name, old in copies.items() if old in rows.roles.places]
    ends = {old: name for name, old in copies.items()}
    spans = [span for span in roles.spans if span[0] not in named] + [
        (name, ends.get(last, last if made.kind.fields else GONE))
        for name, old in copies.items()
        for first, last in rows.roles.spans
        if old == first and rows.has_mixed(first)
    ]
    made = evolve(made, roles=evolve(roles, places=tuple(places), spans=tuple(spans)))
    if made.parts is None:
        return made
    kept = [n for n in made.parts.frame.columns if n in made.names and n not in named]
    owners, parts = parts_alone(scope, list(named.values()))

    def own(name: str, formula: Node) -> pl.Series:
        whole = made.frame[name]
        is_shared = whole.dtype == pl.Boolean or is_crossed(parts.cells(formula))
        return whole[owners] if is_shared else parts.cells(formula).alias(name)

    columns = [*parts_with_owners(made, kept)[1], *(own(n, f) for n, f in named.items())]
    ids = rows.positions.set(made.parts.ids.is_null(), None)
    return evolve(made, parts=Parts(ids, pl.DataFrame([*columns, owners.alias(OWNER)])))


def also_in(rows: RowSet, other: RowSet) -> pl.Series:
    """Which rows have a part that the other rows have too."""
    roles = rows.roles
    if not (roles.identity and roles.order):
        return pl.repeat(False, rows.height, eager=True)
    named = filter(None, (roles.identity, roles.order, roles.year, roles.weight, *roles.places))
    keys = [column_node(name) for name in dict.fromkeys(named)]
    ours, theirs = split(Scope(rows), keys), split(Scope(other), keys)
    a, b = (pl.DataFrame([*map(as_strings, side.scope.rows.frame)]) for side in (ours, theirs))
    both = a.with_columns(ours.owners.alias(OWNER)).join(b, b.columns, "semi", nulls_equal=True)
    return rows.positions.is_in(both[OWNER].implode())


def _names(rows: RowSet, nodes: Sequence[Node]) -> list[str]:
    read = [rows.column(name).name for node in nodes for name in sorted(node.columns)]
    lasts = [last for first, last in rows.roles.spans if first in read and last in rows.names]
    return list(dict.fromkeys([*read, *lasts]))


def _split(scope: Scope, nodes: Sequence[Node], owners: pl.Series, frame: pl.DataFrame) -> Split:
    rows = scope.rows

    def is_of_whole_row(node: Node) -> bool:
        is_a_test = node.is_a_test and not uses_places(rows, node)
        return is_a_test or node.takes_whole_row(rows) or scope.column_of(node) is not None

    def labels(stints: RowSet) -> pl.Series:
        assert stints.row_numbers is not None  # they are the owners
        return rows.kind.label(rows.take(stints.row_numbers))

    given = {each: scope.cells(each)[owners] for each in outermost(is_of_whole_row, *nodes)}
    stints = RowSet(frame, len(owners), evolve(rows.kind, label=labels), rows.roles, owners)
    return Split(owners, Scope(stints, given))
