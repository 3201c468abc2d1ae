"""Tables of records, and tables made from records."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from enum import Enum
from operator import attrgetter
from types import NoneType
from typing import Any, TypeVar

import attrs
import polars as pl
from attrs import evolve

from frozenrope.core import FrozenropeError, listed
from frozenrope.tables.rows import (
    DTYPES,
    ROWS,
    BadCell,
    Names,
    Provenance,
    RowSet,
    Shape,
    as_innings,
    roles_of,
    series_of_cells,
)
from frozenrope.tables.stats import Declared, declared_fields
from frozenrope.tables.verbs import Table, kind_of, of_record, table_of_records

R = TypeVar("R")


def declared_table(
    rows: RowSet, record: type, names: Mapping[str, str], provenance: Provenance
) -> Table[Any]:
    """Rows whose columns are as a record declares them, with the name of each column's field."""
    return table_of_records(of_record(rows, record, names), provenance)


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
    columns = {name: _values(records, name) for name in shape.columns}
    enums = {name: kind for name, values in columns.items() if (kind := _enum_of(values))}
    frame = pl.DataFrame(
        [_exact_cells(values, name, name in enums) for name, values in columns.items()]
    )
    shape = evolve(shape, enums=tuple(enums.items()))
    return Table(
        marked(RowSet(frame, len(records), kind_of(shape), roles_of(frame.columns, names)))
    )


def frame_of_records(records: Sequence[object], columns: Iterable[str]) -> pl.DataFrame:
    return pl.DataFrame([_cells(_values(records, name), name) for name in columns])


def _shape_of(record: type, example: object) -> Shape:
    if not (names := _field_names(record)):
        raise FrozenropeError(
            f"A {record.__name__} is no record; give a Record, an attrs class, a dataclass or a "
            "NamedTuple. For dictionaries, use from_frame."
        )
    if hidden := _other_attributes(example, names):
        raise FrozenropeError(
            f"A {record.__name__} holds {listed(hidden)} beside its fields, which a table would "
            "lose; make each a field or a property, and leave out cache_hash."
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


def _other_attributes(record: object, fields: Sequence[str]) -> list[str]:
    """What a record holds that is no field, and that its class would not work out again."""
    kind = type(record)
    slots = (slot for base in kind.__mro__ for slot in vars(base).get("__slots__", ()))
    held = [name for name in getattr(record, "__dict__", ()) if not hasattr(kind, name)]
    held += [slot for slot in slots if "hash" in slot or not hasattr(kind, "__getattr__")]
    return [
        n
        for n in held
        if n not in (*fields, "__weakref__", "__dict__", "__orig_class__") and hasattr(record, n)
    ]


def _values(records: Sequence[object], name: str) -> list[Any]:
    try:
        return list(map(attrgetter(name), records))
    except AttributeError:
        raise FrozenropeError(f"Some of the records have no {name}.") from None


def _cells(values: Sequence[object], name: str) -> pl.Series:
    try:
        return series_of_cells(values).alias(name)
    except BadCell as bad:
        raise FrozenropeError(f"The {name} of record {bad.at} is {bad}.") from None


def _enum_of(values: Sequence[object]) -> type[Enum] | None:
    kinds = set(map(type, values)) - {NoneType}
    return next((kind for kind in kinds if issubclass(kind, Enum) and len(kinds) == 1), None)


def _exact_cells(values: Sequence[Any], name: str, is_an_enum: bool) -> pl.Series:
    """A field's column, from which each value can be had again. An enum's has its values."""
    values = [x if x is None else x.value for x in values] if is_an_enum else values
    cells = _cells(values, name)
    if not set(map(type, values)) <= {*DTYPES, NoneType}:
        for at, (value, cell) in enumerate(zip(values, cells, strict=True)):
            if isinstance(value, Enum) or (cell is not None and cell != value):
                raise FrozenropeError(
                    f"The {name} of record {at} is {value!r:.40}, which a table can't give back "
                    "as it is; make it a plain number or text."
                )
    return cells


def _declared_cells(records: Sequence[object], field: Declared) -> pl.Series:
    cells, dtype = _cells(_values(records, field.name), field.name), DTYPES[field.type]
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
    if field.is_innings and cells.dtype.is_float():
        cells = cells.replace({x: as_innings(x) for x in cells.drop_nulls().unique()})
    return cells if cells.dtype == dtype else cells.cast(dtype)
