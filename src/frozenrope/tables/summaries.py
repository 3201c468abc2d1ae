"""Folds by group, as columns."""

from collections.abc import Sequence
from typing import TypeVar

import polars as pl

from frozenrope.core import FrozenropeError, counted, listed
from frozenrope.tables.cells import as_labels
from frozenrope.tables.folds import Groups, reducers_of
from frozenrope.tables.provenance import Provenance
from frozenrope.tables.stat import Condition, Fold, Term
from frozenrope.tables.terms import Source

R = TypeVar("R")


def summarised(
    source: Source[R], folds: Sequence[Fold[R]], keys: Sequence[Term[R]]
) -> tuple[dict[str, pl.Series], Provenance]:
    """A column for each key and each fold, and notes of what the folds could not use."""
    _require_folds(folds)
    for fold in folds:
        fold.require_subject(source.subject)
    names = [each.name for each in (*keys, *folds)]
    for name in (name for name in names if names.count(name) > 1):
        raise FrozenropeError(f"Two columns would be called {name!r}; rename one with .named(...).")
    groups = source._grouped([key.node for key in keys], [fold.node for fold in folds])
    columns = {
        key.name: cells.cast(pl.Boolean) if isinstance(key, Condition) else as_labels(cells)
        for key, cells in zip(keys, groups.keys, strict=True)
    }
    columns |= {fold.name: groups.figures.labels(fold.node) for fold in folds}
    return columns, groups.provenance.noting(_unknown_note(folds, groups))


def _require_folds(folds: Sequence[object]) -> None:
    if not folds or not all(isinstance(each, Fold) for each in folds):
        raise FrozenropeError(
            "summarise takes folds, such as stat.average() or count(), and then by=."
        )


def _unknown_note(folds: Sequence[Fold[R]], groups: Groups) -> list[str]:
    counts = {
        f.name: max((groups.unknown[r] for r in reducers_of(f.node)), default=0) for f in folds
    }
    each = [f"{counted(count, 'row')} for {name}" for name, count in counts.items() if count]
    return [f"Unknown: {listed(each)}."] if each else []
