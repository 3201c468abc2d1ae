"""A frame, and what was left out of it, as blocks to print."""

from collections.abc import Sequence
from typing import Never

import polars as pl
import toolz

from frozenrope.core.display import Block, Grid, Style, show
from frozenrope.core.errors import listed
from frozenrope.tables.expression import Column, labels, numbers
from frozenrope.tables.records import SetAside
from frozenrope.tables.stat import Stat, Term

WHOLE, ENDS = 32, 8  # a league's teams print whole; a longer table shows this many at each end
MOST_REASONS = 12
LARGEST_RATE = 1.5


def grid_of(frame: pl.DataFrame, terms: Sequence[Term[Never]]) -> list[Block]:
    long = frame.height > WHOLE
    shown = pl.concat([frame.head(ENDS), frame.tail(ENDS)]) if long else frame
    columns = [_cells(term, shown) for term in terms]
    styles = [_style(term, cells) for term, cells in zip(terms, columns, strict=True)]
    texts = [[show(cell, style) for cell in c] for style, c in zip(styles, columns, strict=True)]
    rows = list(zip(*texts, strict=True))
    if long:
        rows.insert(ENDS, ("…",) * len(terms))
    words = [i for i, cells in enumerate(columns) if not cells.dtype.is_numeric()]
    return [Grid([term.heading or term.name for term in terms], rows, words)] if terms else []


def set_aside_lines(set_aside: Sequence[SetAside]) -> list[str]:
    by_reason = list(toolz.groupby(lambda each: each.reason, set_aside).items())
    lines = [
        f"Set aside: {listed((each.label for each in items), most=MOST_REASONS)} ({reason})."
        for reason, items in by_reason[:MOST_REASONS]
    ]
    if len(by_reason) > MOST_REASONS or any(len(each) > MOST_REASONS for _, each in by_reason):
        lines.append(f"All {len(set_aside):,} are in .set_aside.")
    return lines


def _style(term: Term[Never], cells: pl.Series) -> Style:
    """A user's own column gets a fixed number of places, if that hides none of its digits."""
    if term.style != "general" or not cells.dtype.is_float():
        return term.style
    if (cells.abs() < LARGEST_RATE).all() and (cells.round(3) == cells).all():
        return "rate"
    return "decimal" if (cells.round(2) == cells).all() else "general"


def _cells(term: Term[Never], frame: pl.DataFrame) -> pl.Series:
    if term.style != "general" or (isinstance(term, Stat) and not isinstance(term.node, Column)):
        return pl.Series(numbers(term.node, frame))
    return labels(term.node, frame)
