"""Looking inside a traded season, whose parts are the player's stints with each team.

A table shows such a season as one row, with a team such as OAK/BOS. Whatever needs one team for the
whole row is refused as ambiguous. Choosing rows by team doesn't, and is the job of `lines.py`. Nor
does a sum of counts by team or by league, in which each stint is credited to its own team. For that
sum, the row is split into its stints:

1. `sums_over_stints` decides whether a reducer needs the split.
2. `split_into_stints` replaces each traded season by its stints. Any other row is its own stint.
3. `stint_keys` and `stint_samples` give each stint's group, and what it adds to the group's sum.

A *place* is a key such as the team or the league. A *count* is a stat whose values on the stints
add up to its value on the season, as hits do and batting average doesn't. A *test* is a condition
such as `home_runs >= 20`. Here it is asked of the whole season, unless it reads a place. Where that
would change a group's figure, `lines_if_keys_need_them` has already split the season.

Two verbs look inside a season too. `extend_columns_to_parts` gives the stints a table's new
columns, and `shares_a_stint` finds the rows that two tables would both count.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError
from frozenrope.tables.expressions import (
    ColumnNode,
    LiteralColumn,
    Node,
    Scope,
    column_node,
    group_key,
    mixed_keys_read,
    outermost,
    spannable_keys_read,
    walk,
)
from frozenrope.tables.folds.reducers import ALWAYS, Count, Reducer, SampleColumns, Sum
from frozenrope.tables.rows import (
    BEFORE_TOTALS_HINT,
    DROPPED_COLUMN,
    ID_HEADINGS,
    JOINED_HINT,
    OWNER,
    Parts,
    Roles,
    RowSet,
    among,
    as_strings,
    is_crossed,
    parts_with_owners,
)

# How near, in relative and in absolute terms, the sum of a stat over a row's stints must be to the
# row's own value, for the stat to be a count. It admits the rounding of a sum of floats.
ADDITIVITY_TOLERANCE = 1e-9

# A placeholder condition, whose values are given to the scope that evaluates it.
IS_COUNTED = column_node("counted")


class Stints(NamedTuple):
    """A table's rows, with each row that has parts replaced by those parts."""

    owners: pl.Series  # the position in the table of the row that each stint belongs to
    scope: Scope


def reads_stint_places(scope: Scope, *nodes: Node) -> bool:
    """Return whether these formulas read a place, such as the team, in which some stints differ."""
    rows = scope.rows if scope.has_rows else None
    if rows is None or rows.parts is None or not rows.parts.ids.count():
        return False
    return any(key in rows.roles.places for node in nodes for key in mixed_keys_read(node, rows))


def sums_over_stints(scope: Scope, keys: Sequence[Node], reducer: Reducer) -> bool:
    """Return whether a reducer must run on stints, and not on whole rows.

    It must if it is a sum of counts, and it or one of the group's keys reads a place in which some
    row's stints differ.
    """
    if not (isinstance(reducer, Sum) and reads_stint_places(scope, *keys, *reducer.operands)):
        return False
    rows = scope.rows
    addends = reducer.operands[1:]
    # The largest subformulas that are tests or read no place. An addend that reads none is one.
    pieces = outermost(lambda node: node.is_predicate or not _reads_places(rows, node), *addends)
    if not _reads_places(rows, *addends):
        return all(is_additive(scope, piece) for piece in pieces)
    # The addend is like when(team.eq("BOS"), hits, 0), in which only the hits need to add up.
    counts = [piece for piece in pieces if not piece.is_predicate]
    if not any(count.columns for count in counts):
        return False  # it would add up only tests and constants, once for each stint
    return all(is_additive(scope, count) for count in counts)


def split_into_stints(scope: Scope, nodes: Sequence[Node], in_order: bool = True) -> Stints:
    """Return the rows with each traded season replaced by its stints, ready to evaluate `nodes`.

    Only the columns that those formulas read are kept. With `in_order`, a season's stints stand
    where it stood. Without, they come after all the other rows, which is quicker.
    """
    rows = scope.rows
    names = _columns_needed(rows, nodes)
    part_owners, parts = parts_with_owners(rows, names)
    if rows.parts is None:
        is_whole = pl.repeat(True, rows.height, eager=True)
    else:
        is_whole = rows.parts.ids.is_null()
    frame = pl.concat([rows.frame[names].filter(is_whole), parts], how="vertical_relaxed")
    owners = pl.concat([rows.positions.filter(is_whole), part_owners.alias(rows.positions.name)])
    if not in_order:
        return _as_stints(scope, nodes, owners, frame)
    order = np.argsort(owners.to_numpy(), kind="stable")
    return _as_stints(scope, nodes, owners[order], frame[order] if names else frame)


def stint_keys(keys: Sequence[Node], scope: Scope, stints: Stints) -> pl.DataFrame:
    """Return each stint's keys. A key that reads no place has the whole row's value."""

    def values_for(key: Node) -> pl.Series:
        if _reads_places(scope.rows, key):
            return group_key(key, stints.scope)
        return group_key(key, scope)[stints.owners]

    return pl.DataFrame([values_for(key).alias(f"key {i}") for i, key in enumerate(keys)])


def stint_samples(
    reducer: Reducer, stints: Stints, keys: pl.DataFrame, table_scope: Scope
) -> SampleColumns:
    """Return what each stint adds to a sum, as `Reducer.samples` does for whole rows.

    `Count` counts seasons and not stints. So a season with two stints in one group, such as two
    teams of one league, is counted once there. `keys` has each stint's group, and `table_scope` has
    the rows before they were split.
    """
    if not isinstance(reducer, Count):
        return reducer.samples(stints.scope)
    picked = pl.Series("picked", stints.scope.numbers(reducer.condition), nan_to_null=True)
    cases = pl.DataFrame([*keys, picked, stints.owners.alias(OWNER)])
    # Of a season's stints that share a group and an answer to the condition, only the first counts.
    is_first = cases.to_struct().is_first_distinct()
    _require_condition_same_on_stints(reducer.condition, stints, is_first, table_scope)
    picked_once = picked.zip_with(is_first, pl.zeros(len(picked), eager=True))
    samples = Count((IS_COUNTED,)).samples(Scope(len(picked), {IS_COUNTED: picked_once}))
    if reducer.condition == ALWAYS:
        # The second column marks the rows whose condition is unknown, and there can be none.
        return samples._replace(columns=samples.columns[:1])
    return samples


def extend_columns_to_parts(scope: Scope, formulas: Mapping[str, Node], result: RowSet) -> RowSet:
    """Return `result` with its new columns computed for the stints of its traded seasons too.

    `result` was made from the rows of `scope`, and has a new column for each of `formulas`. Each
    formula is evaluated again on each stint, so that the column can later be summed by team. But a
    boolean, or a label that crosses several labels, is copied from the whole season. A formula of
    figures that only whole seasons have, such as looked-up ones, is not given to the stints.
    """
    rows = scope.rows
    result = evolve(result, roles=_roles_with_copied_keys(rows, formulas, result))
    if result.parts is None:
        return result
    owners, parts = parts_only(scope, list(formulas.values()))

    def values_on_parts(name: str, formula: Node) -> pl.Series:
        on_whole_rows = result.frame[name]
        if on_whole_rows.dtype == pl.Boolean or is_crossed(parts.cells(formula)):
            return on_whole_rows[owners]
        return parts.cells(formula).alias(name)

    unchanged = [
        name for name in result.parts.frame.columns if name in result.names and name not in formulas
    ]
    _, old_columns = parts_with_owners(result, unchanged)
    new_columns = [
        values_on_parts(name, formula)
        for name, formula in formulas.items()
        if not _needs_whole_seasons(rows, formula)
    ]
    frame = pl.DataFrame([*old_columns, *new_columns, owners.alias(OWNER)])
    # The new frame names each owner by its position, so the positions become the rows' ids.
    ids = rows.positions.set(result.parts.ids.is_null(), None)
    return evolve(result, parts=Parts(ids, frame))


def shares_a_stint(rows: RowSet, other: RowSet) -> pl.Series:
    """Return whether each row has a stint that is in `other` too. An untraded row is one stint.

    Two stints are the same if they agree in player, order, year, weight (such as games) and places.
    """
    roles = rows.roles
    if not (roles.identity and roles.order):
        return pl.repeat(False, rows.height, eager=True)
    names = filter(None, (roles.identity, roles.order, roles.year, roles.weight, *roles.places))
    keys = [column_node(name) for name in dict.fromkeys(names)]
    stints = split_into_stints(Scope(rows), keys)
    other_stints = split_into_stints(Scope(other), keys)
    frame = pl.DataFrame([as_strings(cells) for cells in stints.scope.rows.frame])
    other_frame = pl.DataFrame([as_strings(cells) for cells in other_stints.scope.rows.frame])
    with_owners = frame.with_columns(stints.owners.alias(OWNER))
    shared = with_owners.join(other_frame, other_frame.columns, "semi", nulls_equal=True)
    return rows.positions.is_in(shared[OWNER].implode())


def figures_of_whole_seasons(rows: RowSet) -> tuple[str, ...]:
    """Return the columns of numbers that the stints lack, such as those that `lookup` added.

    A whole season's count would be wrong on a stint, and it can't be told from any other number.
    """
    if rows.parts is None:
        return ()
    on_stints = {*rows.parts.frame.columns, *among(ID_HEADINGS, rows.names)}
    numeric = (cells.name for cells in rows.frame if cells.dtype.is_numeric())
    return tuple(name for name in numeric if name not in on_stints)


def _needs_whole_seasons(rows: RowSet, formula: Node) -> bool:
    """Return whether a formula needs values that were given for whole seasons, or their records."""
    names = {rows.column(name).name for name in formula.columns}
    is_given = isinstance(formula, LiteralColumn) or any(n.reads_the_record for n in walk(formula))
    return is_given or not names.isdisjoint(figures_of_whole_seasons(rows))


def _reads_places(rows: RowSet, *nodes: Node) -> bool:
    """Return whether any of these formulas reads a place, such as the team or the league."""
    keys = (key for node in nodes for key in spannable_keys_read(node, rows))
    return any(key in rows.roles.places for key in keys)


def is_additive(scope: Scope, stat: Node) -> bool:
    """Return whether a stat's value on each row is the sum of its values on that row's parts."""
    owner_column, parts = parts_only(scope, [stat])
    owners = owner_column.to_numpy()
    on_whole_rows = scope.numbers(stat)[owners]
    sums = np.bincount(owners, parts.numbers(stat), scope.height)[owners]
    is_close = np.isclose(sums, on_whole_rows, ADDITIVITY_TOLERANCE, ADDITIVITY_TOLERANCE)
    return bool((is_close | np.isnan(on_whole_rows)).all())


def _require_condition_same_on_stints(
    condition: Node, stints: Stints, is_first: pl.Series, table_scope: Scope
) -> None:
    """Raise an error if a season is split among groups, and a stint disagrees with it on a test.

    A season of 20 home runs, 10 for each of two teams, is not a season of 20 for either team.
    """
    rows = table_scope.rows
    counted_owners = stints.owners.filter(is_first).to_numpy()
    is_divided = np.bincount(counted_owners, minlength=rows.height) > 1
    # The condition is evaluated twice. `by_season` is given the whole season's answer to each test.
    # `by_stint` is given only what a stint can't compute, such as a rank, and so tests each stint.
    by_season = stints.scope
    whole_row_values = {
        node: cells
        for node, cells in by_season.given.items()
        if node.has_windows or node.takes_whole_row(rows)
    }
    by_stint = Scope(by_season.rows, whole_row_values)
    differs = (by_stint.numbers(condition) == 1) != (by_season.numbers(condition) == 1)
    ambiguous_rows = stints.owners.filter(differs & is_divided[stints.owners.to_numpy()])
    if len(ambiguous_rows):
        label = rows.kind.label(rows.take(ambiguous_rows[:1]))[0]
        raise FrozenropeError(
            f"{label} is split among several groups, and the condition gives one answer for the "
            "whole row and another for a part of it, so the result is ambiguous; "
            f"{rows.roles.places_hint or BEFORE_TOTALS_HINT}."
        )


def _roles_with_copied_keys(source: RowSet, formulas: Mapping[str, Node], result: RowSet) -> Roles:
    """Return `result`'s roles, with each copy of a place or of a span's first year marked as one.

    If `club` is a copy of `team`, then OAK/BOS must be as ambiguous in `club` as it is in `team`.
    A column that a formula has overwritten loses its old role.
    """
    roles = result.roles
    # For each new column that merely copies a column, the name of the one that it copies.
    originals = {
        name: source.column(formula.name).name
        for name, formula in formulas.items()
        if isinstance(formula, ColumnNode)
    }
    copies = {original: name for name, original in originals.items()}
    kept_places = [name for name in roles.places if name not in formulas]
    new_places = [name for name, original in originals.items() if original in source.roles.places]
    kept_spans = [span for span in roles.spans if span[0] not in formulas]
    # A copied span ends at the copy of its last year. With no such copy it ends at the original if
    # the rows are records, which keep all their fields, and otherwise its end has been dropped.
    new_spans = [
        (name, copies.get(last_year, last_year if result.kind.fields else DROPPED_COLUMN))
        for name, original in originals.items()
        for first_year, last_year in source.roles.spans
        if original == first_year and source.has_mixed(first_year)
    ]
    return evolve(roles, places=(*kept_places, *new_places), spans=(*kept_spans, *new_spans))


def parts_only(scope: Scope, nodes: Sequence[Node]) -> Stints:
    """Return the stints of the traded seasons alone, ready to evaluate these formulas."""
    owners, parts = parts_with_owners(scope.rows, _columns_needed(scope.rows, nodes))
    return _as_stints(scope, nodes, owners, parts)


def _columns_needed(rows: RowSet, nodes: Sequence[Node]) -> list[str]:
    """Return the columns that these formulas read, and a span's last year if its first is one."""
    names = [rows.column(name).name for node in nodes for name in sorted(node.columns)]
    last_years = [
        last_year
        for first_year, last_year in rows.roles.spans
        if first_year in names and last_year in rows.names
    ]
    return list(dict.fromkeys([*names, *last_years]))


def _as_stints(
    scope: Scope, nodes: Sequence[Node], owners: pl.Series, frame: pl.DataFrame
) -> Stints:
    """Return a frame of stints as a scope in which `nodes` can be evaluated.

    Some subformulas are about the whole season: a test that reads no place, a node such as a window
    that has one value for a whole row, and a formula that is already stored as a column. Those are
    evaluated on the rows of `scope`, and each stint is given its owner's value.
    """
    rows = scope.rows

    def belongs_to_whole_row(node: Node) -> bool:
        is_test_of_season = node.is_predicate and not _reads_places(rows, node)
        is_known = node in scope.given or scope.column_of(node) is not None
        return is_test_of_season or is_known or node.takes_whole_row(rows)

    def label_as_owners(stints: RowSet) -> pl.Series:
        assert stints.row_numbers is not None  # they are set to the owners below
        return rows.kind.label(rows.take(stints.row_numbers))

    values = {node: scope.cells(node)[owners] for node in outermost(belongs_to_whole_row, *nodes)}
    kind = evolve(rows.kind, label=label_as_owners)
    roles = rows.roles
    if any(rows.parts_lack(name) and rows.has_mixed(name) for name in frame.columns):
        roles = evolve(roles, places_hint=JOINED_HINT)
    stints = RowSet(frame, len(owners), kind, roles, row_numbers=owners)
    return Stints(owners, Scope(stints, values))
