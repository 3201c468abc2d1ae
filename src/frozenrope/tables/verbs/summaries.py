"""The work of `summarise`: running folds by group, and laying out the results as columns."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Never, TypeVar

import polars as pl

from frozenrope.core import FrozenropeError, counted, listed
from frozenrope.tables.expressions import Apply, Scope, column_node, walk
from frozenrope.tables.folds import (
    ALWAYS,
    Count,
    Groups,
    Lifted,
    Total,
    reads_stint_places,
    reducers_of,
)
from frozenrope.tables.rows import Cell, Provenance, RowSet, as_labels, as_strings
from frozenrope.tables.stats import Condition, Fold, Held, Source, Stat, Term
from frozenrope.tables.verbs.absent_values import absent_value_notes

R = TypeVar("R")

KNOWN_ROWS_HINT = (
    "To add up only the known values, add .where(~stat.is_missing()) to the end of the fold."
)
COUNTED_IN_EACH_NOTE = "A traded player is counted once in each group that he played for."
BLANK_PREDICTIONS = (
    "A total is blank if any of its rows lacks a value that the model needs. To total the rows "
    "that were fitted, use model.rows; for other rows, add .where(~model.predicted.is_missing())."
)


class FoldsByGroup(NamedTuple):
    """The results of some folds, with a row for each group."""

    keys: pl.DataFrame
    results: dict[str, pl.Series]  # by the name of each fold
    provenance: Provenance  # with a note of the rows that the folds could not use


def run_folds(
    source: Source[R], folds: Sequence[Fold[R, Cell]], keys: Sequence[Term[R]]
) -> FoldsByGroup:
    """Check that some folds apply to a source, and return their results for each group."""
    _require_folds(folds)
    folds = list(map(source._accept, folds))
    require_distinct_names([term.name for term in (*keys, *folds)])
    groups = source._run_folds([key._node for key in keys], [fold._node for fold in folds])
    results = {fold.name: groups.figures.labels(fold._node) for fold in folds}
    provenance = noting_unknown_values(folds, groups).noting(_small_group_notes(folds, groups))
    if isinstance(source, Held):  # a scan has no one set of rows in which to look
        scope = Scope(source._rows)
        provenance = provenance.noting(absent_values_in_folds(folds, scope))
        counts_rows = any(
            part == Count((ALWAYS,)) for fold in folds for part in reducers_of(fold._node)
        )
        if counts_rows and reads_stint_places(scope, *(key._node for key in keys)):
            provenance = provenance.noting([COUNTED_IN_EACH_NOTE])
    return FoldsByGroup(groups.keys, results, provenance)


def absent_values_in_folds(folds: Sequence[Fold[R, Cell]], scope: Scope) -> list[str]:
    """Return a note for each word that the folds' conditions look for, and that no row has."""
    notes = (note for fold in folds for note in absent_value_notes(fold._node, scope))
    return list(dict.fromkeys(notes))


def _small_group_notes(folds: Sequence[Fold[R, Cell]], groups: Groups) -> Iterator[str]:
    """Yield a note for each of the user's functions that had no answer for some groups."""
    for fold in folds:
        functions = (part for part in reducers_of(fold._node) if isinstance(part, Lifted))
        if count := max((part.undefined_count(groups.figures) for part in functions), default=0):
            yield (
                f"{fold.name} is undefined in {counted(count, 'group')}, where the rows are too "
                "few or all alike."
            )


def key_columns(
    source: Source[R],
    keys: Sequence[Term[R]],
    groups: pl.DataFrame,
    others: Collection[str],
    naming_key_count: int | None = None,
) -> dict[str, pl.Series]:
    """Return the columns that a summary starts with: its keys, and a name if a key is an id.

    `groups` has the keys' values, and `others` the names of the columns that will follow. Only the
    first `naming_key_count` keys, if that is given, can bring a name.
    """
    names = [*(key.name for key in keys), *others]
    require_distinct_names(names)
    columns = {
        key.name: cells.cast(pl.Boolean) if isinstance(key, Condition) else as_labels(cells)
        for key, cells in zip(keys, groups, strict=True)
    }
    if isinstance(source, Held) and source._rows.roles.identity and "name" not in names:
        columns |= latest_names_by_id(
            source._rows, keys[:naming_key_count], groups[:, :naming_key_count]
        )
    return columns


def latest_names_by_id(
    rows: RowSet, labels: Sequence[Term[Never]], keys: pl.DataFrame
) -> dict[str, pl.Series]:
    """Return a column "name" of each group's latest name, or nothing if no label is the rows' id.

    `keys` has a row for each group, and a column for each label.
    """
    roles = rows.roles
    id_column = roles.identity or next(iter(roles.ids), None)
    if not (id_column and roles.name) or any(label.name == "name" for label in labels):
        return {}
    label_nodes = [label._node for label in labels]
    if column_node(id_column) not in label_nodes:
        return {}
    group_ids = as_strings(keys.to_series(label_nodes.index(column_node(id_column))))
    ids = as_strings(rows.frame[id_column])
    is_latest = ids.is_last_distinct() & ids.is_not_null()
    latest_names = rows.frame[roles.name].filter(is_latest)
    return {"name": group_ids.replace_strict(ids.filter(is_latest), latest_names, default=None)}


def name_keyword_folds(
    folds: Sequence[Fold[R, Cell]], named: Mapping[str, Fold[R, Cell]]
) -> list[Fold[R, Cell]]:
    """Return the folds given by position, and then those given by keyword, named as the keyword."""
    _require_folds([*folds, *named.values()])
    return [*folds, *(fold.named(name) for name, fold in named.items())]


def noting_unknown_values(folds: Sequence[Fold[R, Cell]], groups: Groups) -> Provenance:
    """Return the groups' provenance, with a note of how many rows were unknown for each fold."""
    counts = {
        fold.name: max(map(groups.unknown_counts.__getitem__, reducers_of(fold._node)), default=0)
        for fold in folds
    }
    if not any(counts.values()):
        return groups.provenance
    blank_totals = [
        reducer
        for reducer in reducers_of(*(fold._node for fold in folds))
        if type(reducer) is Total  # and not the totals inside a pooled rate
        and groups.unknown_counts[reducer]
        and groups.figures.cells(reducer).has_nulls()
    ]
    blank_names = {fold.name for fold in folds if set(reducers_of(fold._node)) & set(blank_totals)}
    uneven_names = {fold.name for fold in folds if _has_uneven_parts(fold, groups)}
    note = _unknown_values_note(counts, blank_names, uneven_names)
    if any(part.belongs_to_model for part in walk(*blank_totals)):
        return groups.provenance.leading_with(BLANK_PREDICTIONS).noting([note])
    return groups.provenance.noting([f"{note} {KNOWN_ROWS_HINT}" if blank_totals else note])


def _has_uneven_parts(fold: Fold[R, Cell], groups: Groups) -> bool:
    """Return whether a fold's parts leave out different rows, as two averages may."""
    reducers = reducers_of(fold._node)
    return len({(part.condition, groups.unknown_counts[part]) for part in reducers}) > 1


def _unknown_values_note(
    counts: Mapping[str, int], blank_names: Collection[str], uneven_names: Collection[str]
) -> str:
    """Return a note of which folds left their unknown rows out, and which were made blank."""
    left_out = [
        f"{counted(count, 'row')} from {name}"
        for name, count in counts.items()
        if count and name not in blank_names and name not in uneven_names
    ]
    blank = [
        f"{name} has {counted(count, 'unknown value')}"
        for name, count in counts.items()
        if name in blank_names
    ]
    sentences = []
    if left_out:
        sentences.append(f"Left out {listed(left_out)}, where a value is unknown.")
    for name, count in counts.items():
        if count and name in uneven_names and name not in blank_names:
            sentences.append(
                f"Each part of {name} leaves out its own unknown rows, up to {count:,}, so the "
                "parts may cover different rows."
            )
    if blank:
        sentences.append(f"A total is blank if any of its values is unknown, and {listed(blank)}.")
    return " ".join(sentences)


def require_distinct_names(names: Sequence[str]) -> None:
    """Raise an error if two columns would have the same name."""
    repeated = [name for name in names if names.count(name) > 1]
    if repeated:
        raise FrozenropeError(
            f"Two columns would be called {repeated[0]!r}; rename one with .named(...)."
        )


def is_rate(stat: object) -> bool:
    """Return whether a stat has a division in it, and can be pooled."""
    if not isinstance(stat, Stat):
        return False
    try:
        stat.pooled()
    except FrozenropeError:
        return False
    return any(isinstance(part, Apply) and part.operator == "/" for part in walk(stat._node))


def _require_folds(folds: Sequence[object]) -> None:
    if rates := [stat for stat in folds if isinstance(stat, Stat) and is_rate(stat)]:
        raise FrozenropeError(
            f"summarise takes folds, and {rates[0].name} is a stat. Add .pooled() for the whole "
            "group's rate, as a league's is worked out, or .average() to count each row alike."
        )
    if not folds or not all(isinstance(fold, Fold) for fold in folds):
        raise FrozenropeError(
            "summarise takes folds, such as stat.total(), stat.average() or count(), and then by=."
        )
