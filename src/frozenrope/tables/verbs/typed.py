"""Any rows, as those of a declared record."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any

import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError, nearest
from frozenrope.tables.rows import (
    DTYPES,
    ROWS,
    Kind,
    RowSet,
    Shape,
    finite,
    resolve,
    roles_of,
    spelling,
)
from frozenrope.tables.stats import Declared, declared_fields


def as_records(rows: RowSet, record: type) -> RowSet:
    """Each field from the column of its heading or its name, which must be of its type."""
    fields = declared_fields(record)
    if not fields:
        raise FrozenropeError(f"into takes a subclass of Record with fields, not {record!r:.60}.")
    columns = [_column_for(field, record, rows.names) for field in fields]
    if len(set(columns)) < len(columns):
        twice = next(name for name in columns if columns.count(name) > 1)
        raise FrozenropeError(f"Two fields of {record.__name__} would be the column {twice!r}.")
    by_column = dict(zip(columns, fields, strict=True))
    typed = rows.with_columns(
        _typed(rows, name, record, field) for name, field in by_column.items()
    )
    return of_record(typed, record, {name: field.name for name, field in by_column.items()})


def of_record(rows: RowSet, record: type, fields: Mapping[str, str]) -> RowSet:
    """Rows whose columns have their fields' types already, given the field of each column."""
    own, names = rows.renamed(fields), [field.name for field in declared_fields(record)]
    by_field, by_heading = roles_of(names, own.roles.names), own.roles
    roles = evolve(
        by_heading,
        name=by_heading.name or by_field.name,
        ids=by_heading.ids or by_field.ids,
        person=by_heading.person or by_field.person,
        year=by_heading.year or by_field.year,
    )
    origins = {name: origin._replace(formula=None) for name, origin in own.origins.items()}
    kind = kind_of(Shape(record, tuple((name, None) for name in names)))
    return evolve(own, kind=kind, roles=roles, faults={}, notations={}, origins=origins)


def kind_of(shape: Shape) -> Kind[Any]:
    return Kind(shape.record, f"{shape.record.__name__} record", shape, ROWS.label, shape.columns)


def _column_for(field: Declared, record: type, names: Sequence[str]) -> str:
    for name in (field.heading, field.name):
        if spelling(name, names) in names:
            return resolve(name, names)
    raise FrozenropeError(
        f"The table has no column {field.heading!r}, for the field {record.__name__}.{field.name}. "
        f"{nearest(field.heading, names)}"
    )


def _typed(rows: RowSet, name: str, record: type, field: Declared) -> pl.Series:
    cells, own = finite(rows.frame[name]), f"the field {record.__name__}.{field.name}"
    typed = _converted(cells, field)
    if typed.null_count() > cells.null_count():
        at = (typed.is_null() & cells.is_not_null()).arg_true()[0]
        kind = "innings, in whole thirds" if field.is_innings else field.type.__name__
        raise FrozenropeError(
            f"Column {name!r} has {cells[at]!r:.40} in {_label(rows, at)}, and {own} is {kind}."
        )
    if cells.has_nulls() and not field.is_optional:
        raise FrozenropeError(
            f"Column {name!r} is unknown in {_label(rows, cells.is_null().arg_true()[0])}, and "
            f"{own} can't be; declare it as Column[{field.type.__name__} | None]."
        )
    return typed


def _converted(cells: pl.Series, field: Declared) -> pl.Series:
    """The cells in a field's type, and null wherever that would change one."""
    dtype, is_a_number = DTYPES[field.type], cells.dtype.is_numeric()
    if field.is_innings and is_a_number:
        outs = 3 * cells.cast(pl.Float64)
        return cells.cast(dtype).set(((outs - outs.round()).abs() > 1e-6).fill_null(False), None)
    if cells.dtype == dtype or (field.type is str and cells.dtype in (pl.Enum, pl.Categorical)):
        return cells
    are_alike = is_a_number if field.type in (int, float, bool) else False
    are_alike |= field.type in (date, datetime) and cells.dtype in (pl.Date, pl.Datetime)
    if not are_alike:
        return pl.Series(cells.name, dtype=dtype).clear(len(cells))
    typed = cells.cast(dtype, strict=False)
    is_changed = (typed.cast(cells.dtype) != cells).fill_null(False)
    return typed.set(is_changed, None) if is_changed.any() else typed


def _label(rows: RowSet, at: int) -> str:
    numbers = rows.positions if rows.row_numbers is None else rows.row_numbers
    return str(rows.kind.label(evolve(rows, row_numbers=numbers).take(slice(at, at + 1)))[0])
