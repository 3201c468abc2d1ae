"""Rows that span several teams, leagues or years, and so have no one value of that key."""

from collections.abc import Sequence

import polars as pl

from frozenrope.core import FrozenropeError, show
from frozenrope.tables.rows.cells import JOINER, as_strings
from frozenrope.tables.rows.rowset import GONE, OWNER, RowSet, parts_with_owners

BEFORE_TOTALS = "use the rows before total_by"


def alternatives(rows: RowSet, keys: Sequence[str]) -> pl.DataFrame:
    """Every row, as its position under OWNER, with each mix of the values that its keys span.

    A value is null if the row doesn't say which it spans.
    """
    frame = rows.positions.to_frame(OWNER)
    for key in keys:
        frame = frame.join(_values(rows, key), on=OWNER, maintain_order="left_right")
    return frame


def spanned(rows: RowSet, key: str) -> pl.DataFrame:
    """Only the rows that span a key: each one's position, with each value of the key."""
    cells, last = rows.frame[key], dict(rows.roles.spans).get(key)
    owners, stints = parts_with_owners(rows, [key])
    are_mixed = rows.are_mixed(key)
    at = (are_mixed & ~rows.positions.is_in(owners.implode())).arg_true()
    if last in rows.names:
        values = pl.int_ranges(cells[at], rows.frame[last][at] + 1, eager=True)
    elif last is None:
        words = as_strings(cells[at])
        values = words.set(~words.str.contains(JOINER, literal=True), None).str.split(JOINER)
    else:
        values = pl.Series([[None]], dtype=pl.List(cells.dtype)).new_from_index(0, len(at))
    written = pl.DataFrame({OWNER: at, key: values}).explode(key)
    known = pl.DataFrame({OWNER: owners, key: stints[key]}).filter(are_mixed[owners])
    return pl.concat([written, known], how="vertical_relaxed")


def require_no_gap(rows: RowSet, key: str, value: str) -> None:
    """A span of years has its first and its last, but may have skipped any between."""
    last = dict(rows.roles.spans).get(key)
    if last in rows.names and value.isdigit():
        is_between = (rows.frame[key] < int(value)) & (rows.frame[last] > int(value))
        if is_between.any():
            raise ambiguous(rows, is_between.arg_true()[0], [key])


def ambiguous(rows: RowSet, at: int, keys: Sequence[str]) -> FrozenropeError:
    row = rows.take(slice(at, at + 1))
    key = next(key for key in keys if row.has_mixed(key))
    label, name = rows.kind.label(row)[0], key.replace("_", " ")
    if key in dict(rows.roles.spans):
        return FrozenropeError(
            f"{label} {'may span' if dict(rows.roles.spans)[key] == GONE else 'spans'} several "
            f"years, so {name} is ambiguous here; {BEFORE_TOTALS}, "
            "or first_year and last_year."
        )
    return FrozenropeError(
        f"{label} has {name} {show(row.frame[key][0])}, so {name} is ambiguous here; "
        f"{rows.roles.places_hint or BEFORE_TOTALS}."
    )


def _values(rows: RowSet, key: str) -> pl.DataFrame:
    single = pl.DataFrame({OWNER: rows.positions, key: rows.frame[key]})
    both = [single.filter(~rows.are_mixed(key)), spanned(rows, key)]
    return pl.concat(both, how="vertical_relaxed")
