"""Folds by group, as columns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Never, TypeVar

import polars as pl

from frozenrope.core import FrozenropeError, counted, listed
from frozenrope.tables.expressions import column_node
from frozenrope.tables.folds import Groups, Total, reducers_of
from frozenrope.tables.rows import Cell, Provenance, RowSet, as_labels, as_strings
from frozenrope.tables.stats import Condition, Fold, Held, Source, Term

R = TypeVar("R")


def summarised(
    source: Source[R],
    folds: Sequence[Fold[R, Cell]],
    keys: Sequence[Term[R]],
    named: int | None = None,
) -> tuple[dict[str, pl.Series], Provenance]:
    """A column for each key and each fold, and notes of what the folds could not use."""
    groups, figures, provenance = folded(source, folds, keys)
    return key_columns(source, keys, groups, figures, named) | figures, provenance


def folded(
    source: Source[R], folds: Sequence[Fold[R, Cell]], keys: Sequence[Term[R]]
) -> tuple[pl.DataFrame, dict[str, pl.Series], Provenance]:
    """Each group's keys, and a column for each fold."""
    require_folds(folds)
    for fold in folds:
        fold.require_subject(source.subject)
    require_distinct([term.name for term in (*keys, *folds)])
    groups = source._grouped([key.node for key in keys], [fold.node for fold in folds])
    figures = {fold.name: groups.figures.labels(fold.node) for fold in folds}
    return groups.keys, figures, groups.provenance.noting(unused_note(folds, groups))


def key_columns(
    source: Source[R],
    keys: Sequence[Term[R]],
    groups: pl.DataFrame,
    others: Collection[str],
    named: int | None = None,
) -> dict[str, pl.Series]:
    """If a key, among the first `named` or all, says who a row is, a name follows the keys."""
    names = [*(key.name for key in keys), *others]
    require_distinct(names)
    columns = {
        key.name: cells.cast(pl.Boolean) if isinstance(key, Condition) else as_labels(cells)
        for key, cells in zip(keys, groups, strict=True)
    }
    if isinstance(source, Held) and source._rows.roles.identity and "name" not in names:
        columns |= names_of(source._rows, keys[:named], groups[:, :named])
    return columns


def require_distinct(names: Sequence[str]) -> None:
    if twice := [name for name in names if names.count(name) > 1]:
        raise FrozenropeError(
            f"Two columns would be called {twice[0]!r}; rename one with .named(...)."
        )


def with_names(
    folds: Sequence[Fold[R, Cell]], named: Mapping[str, Fold[R, Cell]]
) -> list[Fold[R, Cell]]:
    require_folds([*folds, *named.values()])
    return [*folds, *(fold.named(name) for name, fold in named.items())]


def require_folds(folds: Sequence[object]) -> None:
    if not folds or not all(isinstance(each, Fold) for each in folds):
        raise FrozenropeError(
            "summarise takes folds, such as stat.average() or count(), and then by=."
        )


def unused_note(folds: Sequence[Fold[R, Cell]], groups: Groups) -> list[str]:
    counts = {
        f.name: max((groups.unknown[r] for r in reducers_of(f.node)), default=0) for f in folds
    }
    each = [f"{counted(count, 'row')} for {name}" for name, count in counts.items() if count]
    totals = (r for r in reducers_of(*(f.node for f in folds)) if type(r) is Total)
    hint = " To total the known rows, add .where(~stat.is_missing())."
    is_spoilt = any(groups.unknown[r] and groups.figures.cells(r).has_nulls() for r in totals)
    return [f"Unknown: {listed(each)}.{hint * is_spoilt}"] if each else []


def names_of(
    rows: RowSet, labels: Sequence[Term[Never]], keys: pl.DataFrame
) -> dict[str, pl.Series]:
    """A column of each key's latest name, if one of the labels says who a row is."""
    frame, roles = rows.frame, rows.roles
    who = roles.identity or next(iter(roles.ids), None)
    at = next((i for i, label in enumerate(labels) if label.node == column_node(who or "")), None)
    if at is None or not (who and roles.name) or any(label.name == "name" for label in labels):
        return {}
    ids = as_strings(frame[who])
    is_latest = ids.is_last_distinct() & ids.is_not_null()
    latest = ids.filter(is_latest), frame[roles.name].filter(is_latest)
    return {"name": as_strings(keys.to_series(at)).replace_strict(*latest, default=None)}
