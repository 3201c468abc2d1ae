"""The records that any table may yield, and the types that stats know them by."""

import sys
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from types import MemberDescriptorType
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from attrs import frozen

from frozenrope.core import Block, FrozenropeError, Grid, Value, show
from frozenrope.tables.rows.cells import Cell, resolve

T = TypeVar("T")
R_co = TypeVar("R_co", covariant=True)


@frozen(eq=False, repr=False)
class Row(Value):
    """One row of a user's table. `row["name"]` is a cell, and `dict(row)` all of them."""

    names: tuple[str, ...]
    cells: tuple[Cell, ...]
    _faults: tuple[tuple[str, str], ...] = ()  # why a column's text can't be used as a number

    def __getitem__(self, name: str) -> Cell:
        return self.cells[self.names.index(resolve(name, self.names))]

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and (self.names, self.cells) == (other.names, other.cells)

    def __hash__(self) -> int:
        return hash(self.cells)

    def keys(self) -> tuple[str, ...]:
        return self.names

    def _blocks(self) -> Sequence[Block]:
        pairs = zip(self.names, map(show, self.cells), strict=True)
        return [Grid(["", ""], list(pairs), words=(0, 1))]


@frozen
class Pair(Generic[R_co]):
    """One season, and the next of the same series."""

    now: R_co
    next: R_co


class PairOf(NamedTuple):
    subject: "Subject"


Subject: TypeAlias = type | PairOf  # the type of record that a stat applies to


def subject_of(record: object) -> Subject:
    return PairOf(subject_of(record.now)) if isinstance(record, Pair) else type(record)


def applies_to(subject: Subject | None, rows: Subject) -> bool:
    """Whether a stat of one subject can be asked of rows of another."""
    if isinstance(subject, PairOf) and isinstance(rows, PairOf):
        return applies_to(subject.subject, rows.subject)
    if isinstance(subject, type) and isinstance(rows, type):
        return issubclass(rows, subject)
    return subject is None


def subject_name(subject: Subject) -> str:
    if isinstance(subject, PairOf):
        return f"Pair[{subject_name(subject.subject)}]"
    return subject.__name__


def field_of(record: object, name: str) -> object:
    """A record's cell by the name of its column, such as `now.hits`."""
    if isinstance(record, Row):
        return record[name]
    try:
        if "." not in name:
            return getattr(record, name)
        head, _, rest = name.partition(".")
        return field_of(getattr(record, head), rest)
    except AttributeError:
        raise FrozenropeError(
            f"A {type(record).__name__} has no field {name!r}; "
            "call the stat on a table that has that column."
        ) from None


def fault_of(record: object, name: str) -> str | None:
    """Why a record's cell can't be used as a number, if its table knew of a reason."""
    if isinstance(record, Pair):
        side, _, rest = name.partition(".")
        return fault_of(record.next if side == "next" else record.now, rest)
    if isinstance(record, Row):
        return dict(record._faults).get(resolve(name, record.names))
    return None


def is_of_counts(subject: Subject | None) -> bool:
    """Whether its numbers are known to be counts, as those that a user declared are not."""
    if isinstance(subject, PairOf):
        return is_of_counts(subject.subject)
    return subject is not None and not hasattr(subject, "_declared")


def under(cells: Mapping[str, T], side: str) -> dict[str, T]:
    """The entries whose names have a prefix, without it."""
    prefix = f"{side}."
    return {k.removeprefix(prefix): v for k, v in cells.items() if k.startswith(prefix)}


class Chunk(NamedTuple):
    """Some rows as Python's values, a column at a time, to make records of."""

    height: int
    cells: Mapping[str, Sequence[Cell]]
    faults: Mapping[str, Sequence[str | None]]  # why a cell's text can't be used as a number

    def under(self, side: str) -> "Chunk":
        return Chunk(self.height, under(self.cells, side), under(self.faults, side))


def rows_of_chunk(chunk: Chunk) -> Iterator[Row]:
    cells = zip(*chunk.cells.values(), strict=True) if chunk.cells else [()] * chunk.height
    faults = (
        tuple((name, why) for name, why in zip(chunk.faults, whys, strict=True) if why)
        for whys in zip(*chunk.faults.values(), strict=True)
    )
    return map(Row, repeat(tuple(chunk.cells)), cells, faults if chunk.faults else repeat(()))


@frozen
class Shape:
    """A class of records, with its fields. Those that are records too have shapes of their own."""

    record: type
    fields: tuple[tuple[str, "Shape | None"], ...]
    enums: tuple[tuple[str, Callable[[Any], Any]], ...] = ()  # the columns that hold their values

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(
            f"{name}.{column}" if inner else name
            for name, inner in self.fields
            for column in (inner.columns if inner else [name])
        )

    def __call__(self, chunk: Chunk) -> list[Any]:  # of `record`
        """Records with these cells. No constructor is run: it may change them, and is slow."""
        members = {
            n: [x if x is None else enum(x) for x in chunk.cells[n]] for n, enum in self.enums
        }
        chunk = chunk._replace(cells={**chunk.cells, **members})
        columns = {
            n: inner(chunk.under(n)) if inner else chunk.cells[n] for n, inner in self.fields
        }
        if issubclass(self.record, tuple):
            return [tuple.__new__(self.record, row) for row in zip(*columns.values(), strict=True)]
        records = list(map(object.__new__, repeat(self.record, chunk.height)))
        for name, cells in columns.items():
            if isinstance(slot := getattr(self.record, name, None), MemberDescriptorType):
                _run(map(slot.__set__, records, cells))
            else:
                _run(map(object.__setattr__, records, repeat(sys.intern(name)), cells))
        return records


def _run(steps: Iterable[None]) -> None:
    deque(steps, maxlen=0)


def stats_of(subject: Subject | None) -> Mapping[str, Hashable]:
    """The formulas of a record's own stats, by name."""
    return getattr(subject, "_formulas", {})
