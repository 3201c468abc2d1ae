"""Tables of records, and tables made from records."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, TypeVar

import attrs
import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError
from frozenrope.reading.headings import roles_of
from frozenrope.tables.rows import (
    DTYPES,
    ROWS,
    BadCell,
    Kind,
    Names,
    Provenance,
    RowSet,
    Shape,
    series_of_cells,
)
from frozenrope.tables.stats import Declared, declared_fields
from frozenrope.tables.verbs import Table

R = TypeVar("R")


def declared_table(
    rows: RowSet, record: type, names: Mapping[str, str], provenance: Provenance
) -> Table[Any]:
    """Rows whose columns are as a record declares them, with the name of each column's field."""
    fields = [each.name for each in declared_fields(record)]
    own = rows.renamed(names)
    by_field, by_heading = roles_of(fields, own.roles.names), own.roles
    roles = evolve(
        by_heading,
        name=by_heading.name or by_field.name,
        ids=by_heading.ids or by_field.ids,
        person=by_heading.person or by_field.person,
        year=by_heading.year or by_field.year,
    )
    kind = _kind_of(Shape(record, tuple((name, None) for name in fields)))
    typed = evolve(own, kind=kind, roles=roles, faults={}, notations={})
    return Table(typed, tuple(getattr(record, name) for name in fields), provenance=provenance)


def records_table(
    records: Sequence[R], record: type[R], names: Names, marked: Callable[[RowSet], RowSet]
) -> Table[R]:
    """Records of one class: a `Record`, an attrs class, a dataclass or a named tuple."""
    if fields := declared_fields(record):
        frame = pl.DataFrame([_declared_cells(records, e).alias(e.heading) for e in fields])
        rows = RowSet(frame, len(records), ROWS, roles_of(frame.columns, names))
        return declared_table(
            marked(rows), record, {e.heading: e.name for e in fields}, Provenance()
        )
    shape = _shape_of(record, records[0] if records else None)
    frame = frame_of_records(records, shape.columns)
    return Table(
        marked(RowSet(frame, len(records), _kind_of(shape), roles_of(frame.columns, names)))
    )


def frame_of_records(records: Sequence[object], columns: Iterable[str]) -> pl.DataFrame:
    return pl.DataFrame([_cells(records, name) for name in columns])


def _kind_of(shape: Shape) -> Kind[Any]:
    return Kind(shape.record, f"{shape.record.__name__} record", shape, ROWS.label, shape.columns)


def _shape_of(record: type, example: object) -> Shape:
    if not (names := _field_names(record)):
        raise FrozenropeError(
            f"A {record.__name__} is no record; give a Record, an attrs class, a dataclass or a "
            "NamedTuple. For dictionaries, use from_frame."
        )
    values = {name: getattr(example, name, None) for name in names}
    inner = {n: _shape_of(type(v), v) for n, v in values.items() if _field_names(type(v))}
    return Shape(record, tuple((name, inner.get(name)) for name in names))


def _field_names(record: type) -> tuple[str, ...]:
    if attrs.has(record):
        return tuple(attrs.fields_dict(record))
    if dataclasses.is_dataclass(record):
        return tuple(each.name for each in dataclasses.fields(record))
    return getattr(record, "_fields", ()) if issubclass(record, tuple) else ()


def _cells(records: Sequence[object], name: str) -> pl.Series:
    try:
        return series_of_cells(list(map(attrgetter(name), records))).alias(name)
    except BadCell as bad:
        raise FrozenropeError(f"The {name} of record {bad.at} is {bad}.") from None
    except AttributeError:
        raise FrozenropeError(f"Some of the records have no {name}.") from None


def _declared_cells(records: Sequence[object], field: Declared) -> pl.Series:
    cells, dtype = _cells(records, field.name), DTYPES[field.type]
    is_wrong = cells.is_null() & (not field.is_optional)
    if cells.dtype != dtype and not (field.type is float and cells.dtype.is_integer()):
        values = map(attrgetter(field.name), records)
        is_wrong |= (
            pl.Series(
                [not isinstance(e, field.type) or type(e) is datetime for e in values],
                dtype=pl.Boolean,
            )
            & cells.is_not_null()
        )
    for at in is_wrong.arg_true()[:1]:
        raise FrozenropeError(
            f"The {field.name} of record {at} is {getattr(records[at], field.name)!r:.40}, "
            f"and must be {field.type.__name__}{' or None' * field.is_optional}."
        )
    return cells if cells.dtype == dtype else cells.cast(dtype)
