"""The work of `where`, `sort_by`, `top` and `bottom`, which choose rows and their order.

If the stat that chose the rows has a window function in it, such as a rank, it is kept as a column.
Otherwise it would be computed again on the chosen rows alone, and print with other values.
"""

import math
from collections.abc import Sequence
from typing import Any, Never

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError, counted, listed
from frozenrope.tables.expressions import (
    ColumnNode,
    Comparison,
    Named,
    Node,
    Scope,
    column_names,
    key_frame,
    outermost,
    rank_key,
    require_unambiguous,
    sort_key,
    walk,
)
from frozenrope.tables.folds import (
    Lines,
    Position,
    RowNumber,
    lines_for_condition,
    lines_for_keys,
    store_columns,
)
from frozenrope.tables.rows import (
    RowSet,
    Subject,
)
from frozenrope.tables.stats import Label, Term
from frozenrope.tables.verbs.absent_values import absent_value_notes
from frozenrope.tables.verbs.arguments import uncross
from frozenrope.tables.verbs.printing import values_of
from frozenrope.tables.verbs.summaries import is_rate

# Text sorts more quickly as integer codes, but making the codes has a cost. They are made only if
# each distinct value has more than so many rows, on average. The value affects only speed.
MIN_ROWS_PER_CODED_VALUE = 10


# A note names no more tied rows than this, and counts any more, so that it fits on a line.
MAX_TIES_NAMED = 3

# A leader in a rate gets a note if he has under this share of the playing time that qualifies. It
# is low enough to pass a reliever's full season, since whoever ranks those has set a minimum
# already.
MIN_SHARE_OF_QUALIFYING = 0.25

PARTIAL_LINES_NOTE = "If a player was traded, only his games for the chosen teams are counted."
UNQUALIFIED_LINES_NOTE = (
    "Some of those lines are too short to qualify. To rank players for a title, filter this table "
    "on qualified again."
)


def filter_rows(rows: RowSet, condition: Term[Never]) -> tuple[RowSet, list[str]]:
    """Return the rows that meet a condition, with notes of unknown rows and of likely typos."""
    whole_rows = Scope(rows)
    lines = lines_for_condition(whole_rows, condition._node)
    scope = lines.scope
    truth = scope.numbers(condition._node)
    unknown_count = int(np.isnan(truth).sum())
    notes = [
        *partial_line_notes(lines, pl.Series(truth != 0)),
        *_with_remarks(untested_rows_notes(unknown_count, condition.name), rows, condition._node),
        *absent_value_notes(condition._node, whole_rows),
    ]
    return _store_windows(scope, _named_windows(condition, scope)).take(truth == 1), notes


def broken_order_notes(before: RowSet, after: RowSet, terms: Sequence[Term[Never]]) -> list[str]:
    """Return a note for each stat in whose order the rows were, until seasons were cut to lines."""

    def is_in_order(term: Term[Never], rows: RowSet) -> bool:
        values = Scope(rows).cells(term._node).drop_nulls()
        return values.is_sorted() or values.is_sorted(descending=True)

    return [
        f"So the rows are no longer in order of {term.name}. Sort them after choosing the team."
        for term in terms
        if is_in_order(term, before) and not is_in_order(term, after)
    ]


def compared_stats(condition: Term[Never], subject: Subject) -> list[Term[Any]]:
    """Return those of a record's stats that a condition compares, so that they can be shown."""
    comparisons = (part for part in walk(condition._node) if isinstance(part, Comparison))
    operands = [operand for comparison in comparisons for operand in comparison.operands]
    if not operands:
        return []
    stats_by_formula = {stat._node: stat for stat in getattr(subject, "_stats", {}).values()}
    return [stats_by_formula[operand] for operand in operands if operand in stats_by_formula]


def sort_rows(rows: RowSet, keys: Sequence[Term[Never]], descending: bool) -> RowSet:
    """Return the rows in order of some keys, with ties as they were and missing values last."""
    scope = Scope(rows)
    _require_qualified_leaders(rows, pl.repeat(True, rows.height, eager=True), keys[0])
    columns = {
        f"key {i}": _faster_sort_key(sort_key(key._node, scope, isinstance(key, Label)), descending)
        for i, key in enumerate(keys)
    }
    frame = pl.DataFrame(columns).with_row_index()
    order = frame.sort(list(columns), descending=descending, nulls_last=True, maintain_order=True)
    return _renumbering(_store_windows(scope, keys)).take(order["index"])


def top_rows(
    rows: RowSet, stat: Term[Never], count: int, per: Sequence[Term[Never]], descending: bool
) -> tuple[RowSet, list[str]]:
    """Return each group's first `count` rows in order of a stat, and notes on them.

    The groups come in order of their keys. A row is left out if it lacks the stat or a key.
    """
    lines = lines_for_keys(Scope(rows), [term._node for term in uncross(per)], [stat._node])
    scope = lines.scope
    rows = scope.rows
    require_unambiguous(scope, stat._node)
    keys = key_frame([term._node for term in per], scope)
    values = rank_key(stat._node, scope).alias("value")
    known = pl.DataFrame([*keys, values, rows.positions.alias("position")]).drop_nulls()
    if per:
        ranked = known.sort("value", descending=descending, maintain_order=True)
        top = ranked.group_by(keys.columns).head(count).sort(keys.columns, maintain_order=True)
    else:  # only the top rows need to be put in order
        top = known.top_k(count, by=["value", "position"], reverse=[not descending, True])
        top = top.sort("value", "position", descending=[descending, False])
    is_chosen = rows.positions.is_in(top["position"].implode())
    _require_qualified_leaders(rows, is_chosen, stat, was_split=lines.is_partial.any())
    names = " or ".join(term.name for term in (stat, *per))
    notes = [
        *partial_line_notes(lines, is_chosen),
        *_with_remarks(_unknown_rows_notes(rows.height - known.height, names), rows, stat._node),
        *_unknown_total_notes(rows, stat, values),
        *_unqualified_leader_notes(rows, is_chosen, stat),
        *_tie_notes(rows, known, top, stat.name),
    ]
    return _renumbering(_store_windows(scope, [*per, stat])).take(top["position"]), notes


def partial_line_notes(lines: Lines, is_chosen: pl.Series) -> list[str]:
    """Return notes that some of the chosen lines are only parts of seasons, if any are."""
    if not (lines.is_partial & is_chosen).any():
        return []
    notes = [PARTIAL_LINES_NOTE]
    if (lines.scope.rows.are_short_lines() & is_chosen).any():
        notes.append(UNQUALIFIED_LINES_NOTE)
    frame = lines.scope.rows.frame
    is_shown = lines.is_partial & is_chosen
    blank = [name for name in lines.unknown_columns if frame[name].filter(is_shown).has_nulls()]
    if not blank:
        return notes
    lacking = (
        f"Traded players' lines lack {listed(blank)}, which can't be divided "
        "among a player's teams. Choose the rows first, and then add any columns."
    )
    return [*notes, lacking]


def _require_qualified_leaders(
    rows: RowSet, is_chosen: pl.Series, stat: Term[Never], was_split: bool = False
) -> None:
    """Raise an error if a row that is ranked by a rate is too short a part of a qualified season.

    `was_split` says that the ranking itself split the seasons into lines, as `per=` does.
    """
    is_short_leader = rows.are_short_lines() & is_chosen
    if not (is_short_leader.any() and is_rate(stat)):
        return
    leaders = rows.take(is_short_leader)
    remedy = (
        "Split the rows with group_by first, and then keep each group's qualified lines."
        if was_split
        else "Test qualified after choosing the team or the league."
    )
    raise FrozenropeError(
        f"{leaders.kind.label(leaders)[0]} qualified over his whole season, but not with this part "
        f"of it, so it can't be ranked with the lines that qualify. {remedy}"
    )


def _unqualified_leader_notes(rows: RowSet, is_chosen: pl.Series, stat: Term[Never]) -> list[str]:
    """Return a note if a leader in a rate played too little for a title, and nobody asked."""
    rule = rows.roles.qualifying
    if rule is None or rule.flag not in rows.names or rows.spans_years:
        return []
    share_of_minimum = pl.col(rule.playing_time) / pl.col(rule.minimum)
    is_brief = rows.frame.select(share_of_minimum < MIN_SHARE_OF_QUALIFYING).to_series()
    if not ((is_brief & is_chosen).any() and is_rate(stat)):
        return []
    return [
        "Some of these players had little playing time. To rank only the regulars, put "
        f".where({rule.for_seasons}) first."
    ]


def _tie_notes(rows: RowSet, ranked: pl.DataFrame, chosen: pl.DataFrame, name: str) -> list[str]:
    """Return a note of any rows that were cut, but tie with the last of their group to be kept."""
    ranked = ranked.filter(ranked["value"].is_in(chosen["value"].implode()))
    if ranked.height == chosen.height:  # as is usual, and quicker to find than by the joins
        return []
    keys_and_value = [column for column in ranked.columns if column != "position"]
    tied = ranked.join(chosen, keys_and_value, "semi").join(chosen, "position", "anti")
    if tied.is_empty():
        return []
    if rows.name_column is None or tied.height > MAX_TIES_NAMED:
        return [
            f"Left out {counted(tied.height, 'row')} with the same {name} as the last one shown."
        ]
    labels = rows.kind.label(rows.take(tied["position"].sort()))
    return [f"Left out {listed(labels)}, with the same {name} as the last one shown."]


def untested_rows_notes(count: int, name: str) -> list[str]:
    """Return a note that rows were left out because a condition is unknown, if any were."""
    rows = counted(count, "row")
    note = f"Left out {rows} that can't be tested for {name}, since a value is unknown."
    return [note] if count else []


def _unknown_rows_notes(count: int, name: str) -> list[str]:
    """Return a note that rows were left out because a stat is unknown, if any were."""
    return [f"Left out {counted(count, 'row')} where {name} is unknown."] if count else []


def _with_remarks(notes: list[str], rows: RowSet, formula: Node) -> list[str]:
    """Return notes on unknown values, with the reason where the table knows why it has blanks."""
    if not notes:
        return []
    names = column_names(formula)
    remarks = [remark for name, remark in rows.roles.remarks if name in names]
    return [" ".join([note, *remarks]) for note in notes]


def _unknown_total_notes(rows: RowSet, stat: Term[Never], values: pl.Series) -> list[str]:
    """Return a note on how to rank careers by a count that wasn't recorded in every season."""
    if not (isinstance(stat._node, ColumnNode) and values.has_nulls() and rows.spans_years):
        return []
    name = rows.column(stat._node.name).name
    if dict(rows.roles.sums).get(name) != "count":
        return []
    return [
        "A total is unknown if any of its seasons is unrecorded, so a leader may be missing here. "
        f"To add up the recorded seasons, put .where(~column({name!r}).is_missing()) before "
        "total_by."
    ]


def _renumbering(rows: RowSet) -> RowSet:
    """Return rows that are about to be reordered, in which `row_number()` will count afresh."""

    def counts_places(formula: object) -> bool:
        parts = walk(formula) if isinstance(formula, Node) else ()
        return any(isinstance(part, RowNumber) and Position(()) in part.operands for part in parts)

    origins = {
        name: origin._replace(formula=None) if counts_places(origin.formula) else origin
        for name, origin in rows.origins.items()
    }
    return evolve(rows, origins=origins)


def _named_windows(condition: Term[Never], scope: Scope) -> list[Term[Never]]:
    """Return the outermost named windows in a condition, which may be the condition itself."""
    if isinstance(condition._node, Named):
        return [condition]

    def is_named_or_stored(part: Node) -> bool:
        return isinstance(part, Named) or scope.column_of(part) is not None

    parts = outermost(is_named_or_stored, condition._node)
    return [Term(part, None, part.name) for part in parts if isinstance(part, Named)]


def _store_windows(scope: Scope, terms: Sequence[Term[Never]]) -> RowSet:
    """Return the rows, with a column for each of these terms that has a window function in it."""
    windows = (term for term in terms if term._node.has_windows)
    return store_columns(
        scope, ((term.name, values_of(term, scope), term._node) for term in windows)
    )


def _faster_sort_key(key: pl.Series, descending: bool) -> pl.Series:
    """Return a key that sorts the same way. Text and nulls make a sort several times slower."""
    if key.dtype == pl.String and key.n_unique() < len(key) / MIN_ROWS_PER_CODED_VALUE:
        return key.cast(pl.Enum(key.unique().drop_nulls().sort())).to_physical()
    return key.fill_null(-math.inf if descending else math.inf) if key.dtype.is_float() else key
