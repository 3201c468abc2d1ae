"""Rows that span several teams, leagues or years, and so have no single value of that key."""

from collections.abc import Sequence

import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError, show
from frozenrope.tables.rows.cells import LABEL_SEPARATOR, as_strings
from frozenrope.tables.rows.roles import DROPPED_COLUMN
from frozenrope.tables.rows.rowset import OWNER, RowSet, parts_with_owners

BEFORE_TOTALS_HINT = "use the rows before total_by"
JOINED_HINT = (
    "a join or a lookup keeps the stints of only its first table, so put this column's table first"
)


def key_combinations(rows: RowSet, keys: Sequence[str]) -> pl.DataFrame:
    """Return a row for each combination of the values of these keys that each row spans.

    The row's position is under OWNER. A value is null if the row doesn't say which it spans.
    """
    combinations = rows.positions.to_frame(OWNER)
    for key in keys:
        values = _all_values(rows, key)
        combinations = combinations.join(values, on=OWNER, maintain_order="left_right")
    return combinations


def spanned_values(rows: RowSet, key: str) -> pl.DataFrame:
    """Return each value of a key in each row that spans several, with its position under OWNER.

    The values are those of a row's parts if these have the key, and otherwise are read from its
    cells.
    """
    if rows.parts_lack(key):
        rows = evolve(rows, parts=None)
    owners, parts = parts_with_owners(rows, [key])
    are_mixed = rows.are_mixed(key)
    without_parts = (are_mixed & ~rows.positions.is_in(owners.implode())).arg_true()
    value_lists = _values_written_in_cells(rows, key, without_parts)
    from_cells = pl.DataFrame({OWNER: without_parts, key: value_lists}).explode(key)
    from_parts = pl.DataFrame({OWNER: owners, key: parts[key]}).filter(are_mixed[owners])
    return pl.concat([from_cells, from_parts], how="vertical_relaxed")


def require_not_inside_span(rows: RowSet, key: str, value: str) -> None:
    """Raise an error if a year lies strictly between some row's first year and its last.

    A career has its first year and its last, but may have skipped any year between them.
    """
    last_year = rows.roles.last_year_column(key)
    if last_year in rows.names and value.isdigit():
        is_inside = (rows.frame[key] < int(value)) & (rows.frame[last_year] > int(value))
        if is_inside.any():
            raise ambiguous_key_error(rows, is_inside.arg_true()[0], [key])


def ambiguous_key_error(rows: RowSet, position: int, keys: Sequence[str]) -> FrozenropeError:
    """Return the error for a row that spans several values of one of these keys."""
    row = rows.take(slice(position, position + 1))
    key = next(key for key in keys if row.has_mixed(key))
    label = rows.kind.label(row)[0]
    name = key.replace("_", " ")
    last_year = rows.roles.last_year_column(key)
    if last_year is not None:
        verb = "may span" if last_year == DROPPED_COLUMN else "spans"
        return FrozenropeError(
            f"{label} {verb} several years, so {name} is ambiguous here; {BEFORE_TOTALS_HINT}, or "
            "use first_year and last_year."
        )
    hint = JOINED_HINT if rows.parts_lack(key) else rows.roles.places_hint or BEFORE_TOTALS_HINT
    return FrozenropeError(
        f"{label} has {name} {show(row.frame[key][0])}, so {name} is ambiguous here; {hint}."
    )


def _values_written_in_cells(rows: RowSet, key: str, positions: pl.Series) -> pl.Series:
    """Return a list of the values that each of these rows spans, or null if its cells don't say."""
    cells = rows.frame[key][positions]
    last_year = rows.roles.last_year_column(key)
    if last_year in rows.names:
        return pl.int_ranges(cells, rows.frame[last_year][positions] + 1, eager=True)
    if last_year is None:  # a place: OAK/BOS lists its teams, but a mark such as TOT does not
        text = as_strings(cells)
        return text.set(~text.str.contains(LABEL_SEPARATOR, literal=True), None).str.split(
            LABEL_SEPARATOR
        )
    return pl.Series([[None]], dtype=pl.List(cells.dtype)).new_from_index(0, len(positions))


def _all_values(rows: RowSet, key: str) -> pl.DataFrame:
    """Return each row's one value of a key, or its several, with its position under OWNER."""
    as_written = pl.DataFrame({OWNER: rows.positions, key: rows.frame[key]})
    single_values = as_written.filter(~rows.are_mixed(key))
    return pl.concat([single_values, spanned_values(rows, key)], how="vertical_relaxed")
