"""A table that is read a batch at a time, and only when asked."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from attrs import evolve, frozen

from frozenrope.core.display import Block
from frozenrope.core.errors import counted, listed
from frozenrope.core.value import Value
from frozenrope.tables.columns import resolve
from frozenrope.tables.expression import column_names
from frozenrope.tables.kinds import ROWS
from frozenrope.tables.records import Row
from frozenrope.tables.stat import Condition, require_condition
from frozenrope.tables.table import Table, headline, stacked


class Source(Protocol):
    """Rows kept somewhere else."""

    @property
    def title(self) -> str: ...
    @property
    def columns(self) -> tuple[str, ...]: ...
    def read(self, needed: Sequence[str] | None) -> Iterator[Table[Row]]: ...


@frozen(eq=False, repr=False)
class Scan(Value):
    """A lazy `Table[Row]`. Fitting one reads only the columns used, in batches."""

    source: Source
    conditions: tuple[Condition[Row], ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.source.columns

    @property
    def covers(self) -> tuple[str, ...]:
        return (self.source.title, *(f"where {each.name}" for each in self.conditions))

    def where(self, condition: Condition[Row]) -> "Scan":
        """The rows that meet a condition."""
        require_condition(condition)
        condition.require_subject(ROWS.subject)
        for name in column_names(condition.node):
            resolve(name, self.columns)
        return evolve(self, conditions=(*self.conditions, condition))

    def batches(self, columns: Iterable[str] | None = None) -> Iterator[Table[Row]]:
        """Tables that hold these columns, or all, one batch of rows after another."""
        tested = [name for each in self.conditions for name in column_names(each.node)]
        needed = (
            None if columns is None else [resolve(n, self.columns) for n in (*columns, *tested)]
        )
        for batch in self.source.read(needed):
            for condition in self.conditions:  # a batch's own count of unknowns would mislead
                batch = evolve(batch.where(condition), notes=batch.notes)
            yield evolve(batch, covers=self.covers)

    def collect(self, *columns: str) -> Table[Row]:
        """These columns, or all, in memory."""
        return stacked(list(self.batches(columns or None)))

    def _blocks(self) -> Sequence[Block]:
        what = f"A scan of {counted(len(self.columns), 'column')}"
        return [headline(what, self.covers), listed(self.columns, most=40)]
