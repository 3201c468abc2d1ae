"""The records that any table may yield."""

from collections.abc import Iterable, Sequence
from datetime import date
from operator import attrgetter
from typing import Generic, TypeAlias, TypeVar

import polars as pl
from attrs import frozen

from frozenrope.core.display import Block, Grid, show
from frozenrope.core.errors import FrozenropeError
from frozenrope.core.value import Value
from frozenrope.tables.columns import resolve

Cell: TypeAlias = str | float | date | None
R_co = TypeVar("R_co", covariant=True)


@frozen(eq=False, repr=False)
class Row(Value):
    """One row of a user's table. `row["name"]` is a cell, and `dict(row)` all of them."""

    names: tuple[str, ...]
    cells: tuple[Cell, ...]

    def __getitem__(self, name: str) -> Cell:
        return self.cells[self.names.index(resolve(name, self.names))]

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def keys(self) -> tuple[str, ...]:
        return self.names

    def _blocks(self) -> Sequence[Block]:
        pairs = zip(self.names, map(show, self.cells), strict=True)
        return [Grid(["", ""], list(pairs), words=(0, 1))]


@frozen
class Pair(Generic[R_co]):
    """One player's or team's season, and the next."""

    now: R_co
    next: R_co


@frozen
class SetAside:
    """Something that was left out, and why."""

    label: str
    reason: str


def row_of(**cells: Cell) -> Row:
    return Row(tuple(cells), tuple(cells.values()))


def subject_of(record: object) -> str:
    """The name of a record's type, as stats know it."""
    return f"Pair[{subject_of(record.now)}]" if isinstance(record, Pair) else type(record).__name__


def record_frame(record: object, names: Iterable[str]) -> pl.DataFrame:
    """Some of a record's fields, as a frame of one row."""

    def cell(of: object, name: str) -> object:
        if isinstance(of, Pair):
            side, _, rest = name.partition(".")
            return cell(of.next if side == "next" else of.now, rest)
        try:
            return of[name] if isinstance(of, Row) else attrgetter(name)(of)
        except AttributeError:
            raise FrozenropeError(
                f"{name!r} is read from a table or one of its records, not a {type(of).__name__}."
            ) from None

    return pl.DataFrame([pl.Series(name, [cell(record, name)]) for name in dict.fromkeys(names)])
