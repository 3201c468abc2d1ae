"""Concatenating row sets, along with what is known of their rows and columns."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce

import polars as pl
import toolz
from attrs import evolve

from frozenrope.core import FrozenropeError
from frozenrope.tables.rows.column_names import normalised_name
from frozenrope.tables.rows.origins import Origin
from frozenrope.tables.rows.roles import merge_spannable_keys
from frozenrope.tables.rows.rowset import OWNER, Fault, Parts, RowSet, parts_with_owners

PERCENT_HEADING = re.compile(r"(?i)%|pct|percent")
MIN_SCALE_RATIO = 30  # two tables' averages of one rate don't differ by so much in the same units


def concat_rows(row_sets: Sequence[RowSet]) -> RowSet:
    """Return the rows of all the sets in turn, with the kind of the first.

    Columns are matched by normalised name, and are null in the rows of a set that lacks them.
    """
    if len(row_sets) == 1:
        return row_sets[0]
    earliest_spellings = {
        normalised_name(name): name for rows in reversed(row_sets) for name in rows.names
    }
    row_sets = [_respell_columns(rows, earliest_spellings) for rows in row_sets]
    row_numbers = [rows.row_numbers for rows in row_sets]
    has_row_numbers = any(numbers is not None for numbers in row_numbers)
    return evolve(
        row_sets[0],
        frame=_concat_frames([rows.frame for rows in row_sets]),
        height=sum(rows.height for rows in row_sets),
        row_numbers=_concat_optional(row_numbers, row_sets) if has_row_numbers else None,
        faults=_concat_faults(row_sets),
        roles=reduce(merge_spannable_keys, toolz.unique(rows.roles for rows in row_sets)),
        origins=_merge_origins(row_sets),
        parts=_concat_parts(row_sets),
    )


def require_alike_percentages(first: RowSet, second: RowSet) -> None:
    """Raise an error if a column of percentages is out of 1 in one set and out of 100 in the other.

    That happens when only one of two files has percent signs.
    """
    others = {normalised_name(cells.name): cells for cells in second.frame}
    for cells in first.frame:
        other = others.get(normalised_name(cells.name))
        if other is None or not PERCENT_HEADING.search(cells.name):
            continue
        if not (cells.dtype.is_numeric() and other.dtype.is_numeric()):
            continue
        low, high = sorted(pl.select(pl.lit(side).mean()).item() or 0 for side in (cells, other))
        if 0 < MIN_SCALE_RATIO * low < high and low < 1 < high:
            raise FrozenropeError(
                f"{cells.name} averages {low:.3g} in one table and {high:.3g} in the other, so one "
                "is a fraction and the other a percentage. Divide the larger by 100 first."
            )


def _respell_columns(rows: RowSet, spellings: Mapping[str, str]) -> RowSet:
    """Return the rows with each column in its chosen spelling, unless another column has that."""
    wanted = {name: spellings[normalised_name(name)] for name in rows.names}
    new_names = {old: old if new in rows.names else new for old, new in wanted.items()}
    if tuple(new_names.values()) == rows.names:
        return rows
    return evolve(rows.select_as(new_names), kind=rows.kind)


def _concat_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Return frames end to end. Ordered categories whose levels differ become plain text."""
    dtypes_by_name = toolz.merge_with(set, *(dict(frame.schema) for frame in frames))
    clashing_enums = {
        name
        for name, dtypes in dtypes_by_name.items()
        if sum(dtype == pl.Enum for dtype in dtypes) > 1
    }
    if clashing_enums:
        frames = [
            frame.cast(dict.fromkeys(clashing_enums & set(frame.columns), pl.String))
            for frame in frames
        ]
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise FrozenropeError(f"A column holds unlike kinds of value: {cause}.") from None


def _concat_optional(columns: Sequence[pl.Series | None], row_sets: Sequence[RowSet]) -> pl.Series:
    """Return one column of each set end to end, with nulls for a set whose column is None."""
    filled = (
        pl.repeat(None, rows.height, eager=True) if cells is None else cells
        for cells, rows in zip(columns, row_sets, strict=True)
    )
    return _concat_frames([cells.to_frame("cells") for cells in filled]).to_series()


def _concat_faults(row_sets: Sequence[RowSet]) -> dict[str, Fault]:
    def reasons_for(name: str) -> pl.Series:
        reasons = [rows.faults[name].reasons if name in rows.faults else None for rows in row_sets]
        return _concat_optional(reasons, row_sets)

    errors = {name: fault.error for rows in row_sets for name, fault in rows.faults.items()}
    return {name: Fault(reasons_for(name), error) for name, error in errors.items()}


def _concat_parts(row_sets: Sequence[RowSet]) -> Parts | None:
    """Return the parts of all the sets. Each row's id becomes its position, so that none clash."""
    part_columns = {name for rows in row_sets if rows.parts for name in rows.parts.frame.columns}
    if not part_columns:
        return None
    ids: list[pl.Series] = []
    frames: list[pl.DataFrame] = []
    start = 0
    for rows in row_sets:
        names = [name for name in rows.names if name in part_columns]
        owners, parts = parts_with_owners(rows, names)
        has_no_parts = ~rows.positions.is_in(owners.implode())
        ids.append((rows.positions + start).set(has_no_parts, None))
        frames.append(parts.with_columns((owners + start).alias(OWNER)))
        start += rows.height
    return Parts(pl.concat(ids), _concat_frames(frames))


def _merge_origins(row_sets: Sequence[RowSet]) -> dict[str, Origin]:
    """Return each column's origin. It still holds a stat only if it held that stat in every set."""

    def merge(origins: list[Origin]) -> Origin:
        formulas = {origin.formula for origin in origins}
        is_one_stat = len(origins) == len(row_sets) and len(formulas) == 1
        uses = frozenset(use for origin in origins for use in origin.uses)
        return Origin(origins[0].formula if is_one_stat else None, uses)

    return toolz.merge_with(merge, *(rows.origins for rows in row_sets))
