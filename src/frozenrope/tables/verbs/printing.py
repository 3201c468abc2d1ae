"""Some rows as a grid to print."""

from collections.abc import Sequence
from typing import Never

import numpy as np
import polars as pl

from frozenrope.core import Grid, Style, show
from frozenrope.tables.expressions import ColumnNode, Scope
from frozenrope.tables.folds import with_windows_stored
from frozenrope.tables.rows import RowSet
from frozenrope.tables.stats import Condition, Stat, Term

WHOLE, ENDS = 32, 8  # a table of more rows shows only so many at each end
LARGEST_RATE = 1.5


def grid_of(
    rows: RowSet, terms: Sequence[Term[Never]], spare: Sequence[int], most: float = WHOLE
) -> list[Grid]:
    windows = [term.node for term in terms if term.node.has_windows]
    is_long, rows = rows.height > most, with_windows_stored(Scope(rows), *windows)
    shown = Scope(rows.take(np.r_[:ENDS, rows.height - ENDS : rows.height]) if is_long else rows)
    columns = [
        pl.Series(shown.numbers(term.node)) if _is_a_figure(term, shown) else values_of(term, shown)
        for term in terms
    ]
    styles = [_style(term, cells) for term, cells in zip(terms, columns, strict=True)]
    texts = [[show(cell, style) for cell in c] for style, c in zip(styles, columns, strict=True)]
    lines = list(zip(*texts, strict=True))
    if is_long:
        lines.insert(ENDS, ("…",) * len(terms))
    words = [i for i, cells in enumerate(columns) if not cells.dtype.is_numeric()]
    names = [term.heading or term.name for term in terms]
    # A column that was added under a stat's name is told from it by quotation marks.
    headings = [
        repr(name) if names.count(name) > 1 and term.subject is None else name
        for name, term in zip(names, terms, strict=True)
    ]
    return [Grid(headings, lines, words, spare)] if terms else []


def values_of(term: Term[Never], scope: Scope) -> pl.Series:
    """A term as a column under its name: whole numbers as integers, and a condition as booleans."""
    if isinstance(term, Condition):
        return pl.Series(term.name, scope.numbers(term.node), nan_to_null=True) == 1
    return scope.labels(term.node).alias(term.name)


def _is_a_figure(term: Term[Never], scope: Scope) -> bool:
    if not scope.cells(term.node).dtype.is_numeric():
        return False
    return term.style != "general" or (
        isinstance(term, Stat) and not isinstance(term.node, ColumnNode)
    )


def _style(term: Term[Never], cells: pl.Series) -> Style:
    """A user's own column gets a fixed number of places, if that hides none of its digits."""
    if term.style != "general" or not cells.dtype.is_float():
        return term.style
    known = cells.drop_nans()
    if (known % 1 == 0).all():
        return "general"
    if (known.abs() < LARGEST_RATE).all() and (known.round(3) == known).all():
        return "rate"
    if (known.round(1) == known).all():
        return "tenths"
    return "decimal" if (known.round(2) == known).all() else "general"
