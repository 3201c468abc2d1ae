"""A table that is read a batch at a time, and only when asked."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol

import numpy as np
from attrs import evolve, frozen
from typing_extensions import TypeVar

from frozenrope.core import Block, counted, listed
from frozenrope.tables.expressions import (
    Node,
    Scope,
    column_names,
    columns_read,
    has_windows,
    needs_other_rows,
)
from frozenrope.tables.rows import Cell, Provenance, Row, Subject, resolve
from frozenrope.tables.stats import Condition, ConditionLike, Fold, Keys, Source, condition_of
from frozenrope.tables.verbs.selection import unknown_note
from frozenrope.tables.verbs.summaries import with_names
from frozenrope.tables.verbs.table import Table, checked_terms, pivot_table, stacked, summary_table

R = TypeVar("R", default=Row)
S = TypeVar("S")


class Reader(Protocol):
    """Rows kept somewhere else."""

    @property
    def title(self) -> str: ...
    @property
    def columns(self) -> tuple[str, ...]: ...
    @property
    def subject(self) -> Subject: ...
    def read(self, needed: Sequence[str] | None) -> Iterable[Table[Any]]:
        """The batches, which can be gone through again. The first says what was set aside."""


@frozen(eq=False, repr=False)
class Scan(Source[R]):
    """A lazy `Table`. Fitting or folding one reads only the columns used, in batches."""

    reader: Reader
    conditions: tuple[Condition[R], ...] = ()

    @property
    def subject(self) -> Subject:
        return self.reader.subject

    @property
    def columns(self) -> tuple[str, ...]:
        return self.reader.columns

    def where(self, condition: ConditionLike[R]) -> "Scan[R]":
        """The rows that meet a condition."""
        condition = condition_of(condition)
        condition.require_subject(self.subject)
        self._names([condition.node])
        return evolve(self, conditions=(*self.conditions, condition))

    def summarise(
        self, /, *folds: Fold[R, Cell], by: "Keys[R]" = (), **named: Fold[R, Cell]
    ) -> Table[Row]:
        """As for a table. Only quantiles and `fold` need their columns in memory."""
        keys = checked_terms(by, self, least=0)
        return summary_table(self, with_names(folds, named), keys)

    def pivot(self, fold: Fold[R, Cell], *, rows: "Keys[R]", columns: "Keys[R]") -> Table[Row]:
        """As for a table."""
        return pivot_table(self, fold, checked_terms(rows, self), checked_terms(columns, self))

    def batches(self, columns: Iterable[str] | None = None) -> Iterator[Table[R]]:
        """Tables that hold these columns, or all, one batch of rows after another."""
        return iter(self._batches(columns))

    def collect(self, *columns: str) -> Table[R]:
        """These columns, or all, in memory. A declared record always has all of its own."""
        return stacked(list(self.batches(columns or None)))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            hint = "; call .collect() first, for a table" if hasattr(Table, name) else ""
            raise AttributeError(f"A scan has no {name!r}{hint}.")

    def _batches(self, columns: Iterable[str] | None) -> Iterable[Table[R]]:
        tested = columns_read(*(each.node for each in self.conditions))
        needed = (
            None
            if columns is None or tested is None
            else [resolve(n, self.columns) for n in (*columns, *tested)]
        )
        return Filtered(self.reader.read(needed), self.conditions)

    def _names(self, nodes: Sequence[Node]) -> list[str] | None:
        if has_windows(*nodes):
            raise needs_other_rows("a scan's batches", "use scan.collect() first")
        names = [resolve(name, self.columns) for name in column_names(*nodes)]
        return None if columns_read(*nodes) is None else names

    def _tables(self, needed: Sequence[Node], at_once: bool) -> Iterable[Table[R]]:
        batches = self._batches(self._names(needed))
        return [stacked(list(batches))] if at_once else batches

    def _blocks(self) -> Sequence[Block]:
        covers = (self.reader.title, *(f"where {each.name}" for each in self.conditions))
        what = f"A scan of {counted(len(self.columns), 'column')}"
        return [Provenance(covers).headline(what), listed(self.columns, most=40)]


@frozen(eq=False)
class Filtered(Generic[S]):
    """Batches that meet some conditions. The last, which is empty, notes the rows left out."""

    batches: Iterable[Table[S]]
    conditions: tuple[Condition[S], ...]

    def __iter__(self) -> Iterator[Table[S]]:
        unknown, batch = [0] * len(self.conditions), None
        for batch in self.batches:
            for i, condition in enumerate(self.conditions):
                truth = Scope(batch._rows).numbers(condition.node)
                unknown[i] += int(np.isnan(truth).sum())
                batch = batch._narrowed(batch._rows.take(truth == 1), f"where {condition.name}")
            yield batch
        counts = zip(unknown, self.conditions, strict=True)
        notes = tuple(note for count, each in counts for note in unknown_note(count, each.name))
        if batch is not None and notes:
            yield evolve(batch._taken(slice(0)), provenance=Provenance(notes=notes))
