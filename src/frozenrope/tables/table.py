"""An immutable table of frozen records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Generic, Never, SupportsIndex, TypeVar, overload

import numpy as np
import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core.display import Block, Style, show
from frozenrope.core.errors import FrozenropeError, counted
from frozenrope.core.value import Value
from frozenrope.numeric.inputs import Vector, whole_number
from frozenrope.tables import joins
from frozenrope.tables.columns import HIDDEN, resolve, visible
from frozenrope.tables.expression import Column, labels, numbers
from frozenrope.tables.kinds import ROWS, Kind, pairs_of
from frozenrope.tables.printing import grid_of, set_aside_lines
from frozenrope.tables.records import Cell, Pair, R_co, Row, SetAside
from frozenrope.tables.search import rows_named
from frozenrope.tables.stat import Condition, Label, Stat, Term, column, require_condition

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R")


@frozen(eq=False, repr=False)
class Table(Value, Generic[R_co]):
    """Rows held as columns. Iterating gives frozen records, and every method gives a new table."""

    frame: pl.DataFrame
    kind: Kind[R_co]
    covers: tuple[str, ...] = ()  # where the rows came from, and each filter since
    notes: tuple[str, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    featured: tuple[Term[Never], ...] = ()  # printed beside the usual columns

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(visible(self.frame.columns))

    @property
    def labels(self) -> tuple[str, ...]:
        """What each row is called, such as "2014 Colorado Rockies"."""
        return tuple(self.kind.label(self.frame))

    def __len__(self) -> int:
        return self.frame.height

    def __iter__(self) -> Iterator[R_co]:
        return (self.kind.build(**cells) for cells in self.to_polars().iter_rows(named=True))

    @overload
    def __getitem__(self, at: int) -> R_co: ...
    @overload
    def __getitem__(self, at: slice) -> "Table[R_co]": ...
    @overload
    def __getitem__(self, at: Stat[R_co] | str) -> Vector: ...
    def __getitem__(self, at: int | slice | Stat[R_co] | str) -> "R_co | Table[R_co] | Vector":
        """A record by position, a slice of the rows, or a stat's or column's numbers."""
        if isinstance(at, Stat | str):
            return (column(at) if isinstance(at, str) else at)(self)
        if not isinstance(at, slice | SupportsIndex):
            raise FrozenropeError(
                "A table takes a position, a slice, a stat or a name in brackets; "
                "for a condition use .where, and for labels or several columns .select."
            )
        if isinstance(at, slice):
            return self._narrowed(self.frame[at], "a slice")
        if not -len(self) <= at < len(self):
            raise IndexError(f"There is no row {at} in a table of {counted(len(self), 'row')}.")
        return self.kind.build(**self.to_polars().row(int(at), named=True))

    def where(self, condition: Condition[R_co]) -> "Table[R_co]":
        """The rows that meet a condition. A row for which it can't be known does not."""
        require_condition(condition)
        truth = numbers(self.term(condition).node, self.frame)
        kept = self._narrowed(self.frame.filter(truth == 1), f"where {condition.name}")
        unknown = int(np.isnan(truth).sum())
        note = f"Left out {counted(unknown, 'row')} where {condition.name} is unknown."
        return evolve(kept, notes=(*self.notes, note)) if unknown else kept

    def sort_by(self, key: Term[R_co] | str, *, descending: bool = False) -> "Table[R_co]":
        """The rows in order of a stat, ties as they were, and missing values last."""
        term = self.term(key)
        cells = labels(term.node, self.frame)
        if cells.dtype == pl.String and cells.cast(pl.Float64, strict=False).count():
            cells = (
                cells
                if isinstance(term, Label)
                else pl.Series(numbers(term.node, self.frame), nan_to_null=True)
            )
        frame = self.frame.sort(
            pl.lit(cells), descending=descending, nulls_last=True, maintain_order=True
        )
        return evolve(self, frame=frame, featured=(*self.featured, term))

    def top(self, count: int, by: Stat[R_co] | str) -> "Table[R_co]":
        """The rows with the highest values of a stat, highest first."""
        stat = self.term(by)
        known = evolve(self, frame=self.frame.filter(~np.isnan(numbers(stat.node, self.frame))))
        ranked = known.sort_by(stat, descending=True)
        best = ranked.frame.head(whole_number(count, "count", 0))
        return ranked._narrowed(best, f"highest {count} by {stat.name}")

    def find(self, name: str) -> "Table[R_co]":
        """One player's or team's rows, by name, part of it, or id, in any case or accent."""
        found = rows_named(self.frame, name, self.kind.identity, self.set_aside)
        return self._narrowed(self.frame.filter(found), name)

    def group_by(self, key: Term[R_co] | str) -> "Mapping[Cell, Table[R_co]]":
        """A table for each value of a key, in order of first appearance."""
        term = self.term(key)
        keyed = self.frame.with_columns(labels(term.node, self.frame).alias(HIDDEN))
        parts = keyed.partition_by(HIDDEN, as_dict=True, include_key=False)
        return MappingProxyType(
            {k: self._narrowed(rows, f"{term.name} {show(k)}") for (k,), rows in parts.items()}
        )

    def total_by(self, key: Term[R_co]) -> "Table[R_co]":
        """One row for each value of a key, such as a career: counts summed, then rates."""
        if self.kind.total is None:
            raise FrozenropeError(
                f"Which columns of a {self.kind.noun} are counts is not known; use group_by."
            )
        term = self.term(key)
        totals = self.kind.total(self.frame, labels(term.node, self.frame))
        summed = self._narrowed(totals, f"totals by {term.name}")
        return evolve(summed, featured=(column("last_year").named("to"),))

    def consecutive(self, by: str | None = None, year: str = "year") -> "Table[Pair[R_co]]":
        """Each season beside the same player's or franchise's next: see `stat.now`, `stat.next`.

        On a user's table, `by` and `year` name the columns.
        """
        identity = by or self.kind.identity
        if identity is None:
            raise FrozenropeError("Say whose seasons to pair, as in consecutive(by='player_id').")
        frame = joins.seasons_beside(self.frame, identity, year)
        return Table(frame, pairs_of(self.kind), self.covers, self.notes, self.set_aside)

    def select(self, *terms: Term[R_co] | str) -> "Table[Row]":
        """A table of just these stats, under their names, to print or to export."""
        chosen = list(toolz.unique(map(self.term, terms), key=lambda term: term.name))
        if len(chosen) < len(set(map(self.term, terms))) or not chosen:
            raise FrozenropeError("Select one stat or more, each with a name of its own.")
        cells = {term.name: labels(term.node, self.frame) for term in chosen}
        table = rows_table(cells, {term.name: term.style for term in chosen})
        return evolve(table, covers=self.covers, notes=self.notes, set_aside=self.set_aside)

    def join(
        self,
        other: "Table[object]",
        on: str | Sequence[str],
        right_on: str | Sequence[str] | None = None,
    ) -> "Table[Row]":
        """The rows that share a key, side by side. Those with no match are set aside and listed."""
        if not isinstance(other, Table):
            raise FrozenropeError("join takes a table; make one with from_frame or scan.collect().")
        keys, right_keys = joins.keys_of(self.frame, on), joins.keys_of(other.frame, right_on or on)
        if keys.width != right_keys.width:
            raise FrozenropeError("on and right_on must name the same number of columns.")
        left, right = joins.matched(keys, right_keys)
        rest = other.frame.select(c for c in other.frame if c.name not in right_keys.columns)
        return Table(
            joins.beside(self.frame[left], rest[right] if rest.width else rest),
            ROWS,
            (*self.covers, f"joined on {', '.join(keys.columns)}", *other.covers),
            (*self.notes, *other.notes),
            self._unmatched(left, "only in the left table")
            + other._unmatched(right, "only in the right table"),
        )

    def to_polars(self) -> pl.DataFrame:
        """The records' fields as a frame. For rates, `select` them first."""
        return pl.DataFrame([self.frame[name] for name in self.columns])

    def to_pandas(self) -> "pd.DataFrame":
        """The same, for pandas, which must be installed."""
        try:
            import pandas as pd
        except ImportError:
            raise FrozenropeError("to_pandas needs pandas: pip install pandas") from None
        return pd.DataFrame({cells.name: cells.to_numpy() for cells in self.to_polars()})

    def term(self, term: Term[R_co] | str) -> Term[R_co]:
        """A term or a column's name, checked against these rows."""
        if isinstance(term, str):
            return column(resolve(term, self.frame.columns))
        if not isinstance(term, Term):
            raise FrozenropeError(f"A stat or a column's name is needed, not {term!r:.40}.")
        term.require_subject(self.kind.subject)
        return term

    def _narrowed(self, frame: pl.DataFrame, how: str) -> "Table[R_co]":
        return evolve(self, frame=frame, covers=(*self.covers, how))

    def _unmatched(self, used: pl.Series, reason: str) -> tuple[SetAside, ...]:
        unused = self.frame.filter(~pl.row_index().is_in(used.implode()))
        return (*self.set_aside, *(SetAside(label, reason) for label in self.kind.label(unused)))

    def _blocks(self) -> Sequence[Block]:
        styled = {term.node: term for term in self.featured}
        usual = self.kind.headline or [styled.get(Column(n), column(n)) for n in self.columns]
        terms = list(toolz.unique([*usual, *self.featured], key=lambda term: term.node))
        return [
            headline(counted(len(self), self.kind.noun), self.covers),
            *grid_of(self.frame, terms),
            *self.notes,
            *set_aside_lines(self.set_aside),
        ]


def headline(what: str, covers: Sequence[str]) -> str:
    return f"{what}: {'; '.join(covers)}" if covers else what


def rows_table(
    cells: Mapping[str, pl.Series | Iterable[Cell]], styles: Mapping[str, Style] | None = None
) -> Table[Row]:
    """A table of results, with the style in which each column prints."""
    frame = pl.DataFrame([pl.Series(name, each, strict=False) for name, each in cells.items()])
    featured = tuple(evolve(column(name), style=style) for name, style in (styles or {}).items())
    return Table(frame.fill_nan(None), ROWS, featured=featured)


def stacked(tables: Sequence[Table[R]]) -> Table[R]:
    """Tables of one kind, end to end."""
    return Table(
        joins.end_to_end([table.frame for table in tables]),
        tables[0].kind,
        tuple(toolz.unique(each for table in tables for each in table.covers)),
        tuple(toolz.unique(each for table in tables for each in table.notes)),
        tuple(each for table in tables for each in table.set_aside),
    )
