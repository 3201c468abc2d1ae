"""The records that any table may yield, and the subjects by which stats know their types."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from attrs import frozen

from frozenrope.core import Block, FrozenropeError, Grid, Value, show
from frozenrope.tables.rows.cells import Cell
from frozenrope.tables.rows.column_names import resolve

R_co = TypeVar("R_co", covariant=True)


@frozen(eq=False, repr=False)
class Row(Value):
    """One row of a table that has no record type, such as a file or a summary.

    `row["name"]` is the cell in that column, which is `None` if the value is unknown. The name is
    matched as in `column`. `dict(row)` gives all the cells. A row is immutable, and two rows are
    equal if they have the same columns and cells.

    A column's name is checked only when the program runs. To have a type checker check it, declare
    a `Record` and use `Table.into`.

    Raises:
        FrozenropeError: If the name in brackets is not one of the row's columns.

    Examples:
        >>> row = from_frame({"Tm": ["COL", "DET"], "R": [755, 757]})[0]
        >>> row["r"]
        755
        >>> dict(row)
        {'Tm': 'COL', 'R': 755}
    """

    _names: tuple[str, ...]
    _cells: tuple[Cell, ...]
    _faults: tuple[tuple[str, str], ...] = ()  # columns, each with why its text is not a number

    def __getitem__(self, name: str) -> Cell:
        if not isinstance(name, str):  # as when Python tries to loop over the row
            raise FrozenropeError('Ask a row for a cell by name, as row["HR"], or use dict(row).')
        return self._cells[self._names.index(resolve(name, self._names))]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and (self._names, self._cells) == (other._names, other._cells)

    def __hash__(self) -> int:
        return hash(self._cells)

    def keys(self) -> tuple[str, ...]:
        """Return the names of the row's columns, in order. This is what makes `dict(row)` work.

        Examples:
            >>> teams(2024).select(Team.name, Team.ops)[0].keys()
            ('name', 'OPS')
        """
        return self._names

    def _blocks(self) -> Sequence[Block]:
        lines = zip(self._names, map(show, self._cells), strict=True)
        return [Grid(["", ""], list(lines), words=(0, 1))]


@frozen
class Pair(Generic[R_co]):
    """Two consecutive seasons of one player or team, which is a record of `Table.consecutive`.

    To make a stat of pairs from a stat of seasons, add `.now` or `.next` to it, as in
    `Team.wins.next`.

    Attributes:
        now: The record of the earlier season.
        next: The record of the season one year later.

    Examples:
        >>> pair = teams(2023, 2024).find("Royals").consecutive()[0]
        >>> pair.now.wins, pair.next.wins
        (56, 86)
    """

    now: R_co
    next: R_co


class PairOf(NamedTuple):
    """The subject of pairs of records. It stands for `Pair[R]`, whose R is lost at run time."""

    subject: "Subject"


Subject: TypeAlias = type | PairOf
"""The type of record that a stat applies to."""


def subject_of(record: object) -> Subject:
    """Return a record's subject: its class, or for a pair, `PairOf` the subject of its rows."""
    return PairOf(subject_of(record.now)) if isinstance(record, Pair) else type(record)


def applies_to(stat_subject: Subject | None, row_subject: Subject) -> bool:
    """Return whether a stat of one subject can be asked of rows of another. None applies to all."""
    if isinstance(stat_subject, PairOf) and isinstance(row_subject, PairOf):
        return applies_to(stat_subject.subject, row_subject.subject)
    if isinstance(stat_subject, type) and isinstance(row_subject, type):
        return issubclass(row_subject, stat_subject)
    return stat_subject is None


def subject_name(subject: Subject) -> str:
    """Return a subject as a type annotation would write it, such as `Pair[TeamSeason]`."""
    if isinstance(subject, PairOf):
        return f"Pair[{subject_name(subject.subject)}]"
    return subject.__name__


def stats_of(subject: Subject | None) -> Mapping[str, Hashable]:
    """Return the formulas of the stats that a record type defines, by name."""
    return getattr(subject, "_formulas", {})


def sources_of(subject: Subject | None) -> Mapping[str, Sequence[tuple[Hashable, float]]]:
    """Return what each stored part of a record's rates was calculated from, by the part's name.

    Each source is a formula, with how much a unit of it adds to the part. That is NaN if it
    varies, and infinite if the part changes only in jumps.
    """
    if isinstance(subject, PairOf):
        return sources_of(subject.subject)
    return getattr(subject, "_sources", {})


def has_only_counts(subject: Subject | None) -> bool:
    """Return whether a record's numbers are known to be counts, as the library's own records' are.

    Nothing is known of a `Record` that a user declared, nor of a column of any row.
    """
    if isinstance(subject, PairOf):
        return has_only_counts(subject.subject)
    return subject is not None and not hasattr(subject, "_declared")


def field_of(record: object, name: str) -> object:
    """Return a record's cell by the name of its column, which may be a path such as `now.hits`."""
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
    """Return why a record's cell can't be used as a number, or None if no reason is known."""
    if isinstance(record, Pair):
        side, _, rest = name.partition(".")
        return fault_of(record.next if side == "next" else record.now, rest)
    if isinstance(record, Row):
        return dict(record._faults).get(resolve(name, record._names))
    return None
