"""The records that any table may yield, and the types that stats know them by."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from attrs import frozen

from frozenrope.core import Block, FrozenropeError, Grid, Value, show
from frozenrope.tables.cells import Cell, resolve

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
