"""A table in another shape: wide, long, or one row for each of its columns."""

from collections.abc import Mapping, Sequence
from typing import Never

import numpy as np
import polars as pl

from frozenrope.core import FrozenropeError, show
from frozenrope.tables.expressions import Scope
from frozenrope.tables.rows import (
    DTYPES,
    ROWS,
    Cell,
    RowSet,
    as_strings,
    finite,
    grouping_of,
    numbered,
    numbers_of,
)
from frozenrope.tables.stats import Term
from frozenrope.tables.verbs.printing import values_of
from frozenrope.tables.verbs.selection import only

COMMONEST = 3
QUARTILES = {"min": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "max": 1}


def widened(
    summary: Mapping[str, pl.Series], rows: int, across: int, is_a_count: bool
) -> dict[str, pl.Series]:
    """A summary whose figures are last, with a column for each value of some of its keys.

    The keys of `rows` come first, and then those `across`. A row's name may follow.
    """
    *keys, figures = summary.values()
    down = [*keys[:rows], *keys[rows + across :]]
    heads = pl.DataFrame([c.alias(str(i)) for i, c in enumerate(keys[rows : rows + across])])
    by_row, by_column = grouping_of(down).by_appearance(), grouping_of(heads)
    at = np.full((len(by_column.sizes), len(by_row.sizes)), len(figures))
    at[by_column.numbers, by_row.numbers] = np.arange(len(figures))
    column_keys = heads[by_column.firsts].with_row_index().sort(heads.columns, nulls_last=True)
    in_order = column_keys.drop_in_place("index")
    cells = figures.extend_constant(0 if is_a_count else None, 1)
    words = (column_keys.select(pl.all().cast(pl.String).fill_null("unknown"))).rows()
    own = [*summary][:rows] + [*summary][rows + across : -1]
    names = numbered([*own, *map(", ".join, words)])
    columns = [*(each[by_row.firsts] for each in down), *(cells[at[i]] for i in in_order)]
    return dict(zip(names, columns, strict=True))


def lengthened(
    rows: RowSet, stats: Sequence[Term[Never]], kept: Sequence[Term[Never]], name: str, value: str
) -> RowSet:
    """A row for each stat of each row."""
    if name == value or {name, value} & {term.name for term in kept}:
        raise FrozenropeError(
            f"A column is already called {name!r} or {value!r}; pass name= and value=."
        )
    scope = Scope(rows)
    columns = [values_of(term, scope) for term in stats]
    known = [each for each in columns if each.count()]
    for odd in (
        e
        for e in known
        if e.dtype != known[0].dtype and not (e.dtype.is_numeric() and known[0].dtype.is_numeric())
    ):
        raise FrozenropeError(
            f"{known[0].name} and {odd.name} hold unlike values, so can't be one column."
        )
    row, stat = np.divmod(np.arange(rows.height * len(stats)), len(stats))
    values = pl.concat(
        (each.to_frame(value) for each in known or columns[:1]), how="vertical_relaxed"
    ).dtypes[0]
    stack = pl.concat(each.cast(values).alias(value) for each in columns)
    long = only(rows, kept).take(row) if kept else RowSet(pl.DataFrame(), len(row), ROWS)
    names = pl.Series(name, [term.name for term in stats])[stat]
    return long.with_columns([names, stack[stat * rows.height + row]])


def description(frame: pl.DataFrame) -> dict[str, list[Cell]]:
    """Each column's type and unknowns, and its quartiles, its range or its commonest values."""
    described = [_described(finite(cells)) for cells in frame]
    names = ("column", "type", "unknown", *QUARTILES, "values")
    return {name: [each.get(name) for each in described] for name in names}


def _described(cells: pl.Series) -> dict[str, Cell]:
    kind = next(
        (k.__name__ for k, dtype in DTYPES.items() if cells.dtype == dtype), str(cells.dtype)
    )
    found: dict[str, Cell] = {"column": cells.name, "type": kind, "unknown": cells.null_count()}
    known = cells.drop_nulls()
    if cells.dtype.is_numeric():
        figures = (
            np.quantile(numbers_of(known), [*QUARTILES.values()]).tolist() if len(known) else []
        )
        return (
            found
            | {"type": "int" if cells.dtype.is_integer() else "float"}
            | dict(zip(QUARTILES, figures, strict=False))
        )
    if known.is_empty():
        return found
    if cells.dtype.is_temporal():
        return found | {"values": f"{show(known.min())} to {show(known.max())}"}
    counts = (
        as_strings(known)
        .alias("cell")
        .value_counts()
        .sort("count", "cell", descending=[True, False])
    )
    words = [f"{cell} ({count:,})" for cell, count in counts.head(COMMONEST).rows()]
    more = f", and {counts.height - COMMONEST:,} more" if counts.height > COMMONEST else ""
    return found | {"values": ", ".join(words) + more}
