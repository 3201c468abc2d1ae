"""A table's cells, and a margin of what is known about each row but is not a column of it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import polars as pl
from attrs import evolve, field, frozen

from frozenrope.core.errors import FrozenropeError
from frozenrope.core.value import Value
from frozenrope.numeric.inputs import Array, Indices, Mask
from frozenrope.tables.columns import folded, resolve

# How a field of several rows becomes one: added up, the least, the greatest, whether any is true,
# the value that all share or else unknown, that value but only within one season, the one of most
# of the games, or every label joined as in BOS/OAK.
Sums: TypeAlias = Literal["count", "first", "last", "any", "same", "season", "usual", "joined"]
Selection: TypeAlias = Indices | Mask | slice | pl.Series


class Mark(Enum):
    """The keys of a margin, beside `Faults` and the nodes whose values are fixed."""

    ROW = "the row's number in its file or frame"
    PARTS = "the rows that it is the sum of"
    TOTAL = "an id, if other rows of the table are its parts"
    WITHIN = "the ids of the totals that it is a part of"
    UNTIED = "whether it is a total whose parts can't be told from the other rows"
    AT = "where it is in the context"
    NOW = "where a pair's first row is in the source"
    NEXT = "where a pair's second row is in the source"


@frozen
class Faults:
    """The key of the reasons why a text column's cells can't be used as numbers."""

    column: str
    error: type[FrozenropeError] = field(default=FrozenropeError, eq=False)


@frozen
class Notation:
    """How a column's numbers were written, so that new rows can be read the same way."""

    column: str
    decimal_mark: Literal[".", ","] = "."
    in_thirds: bool = False
    has_tenths: bool = False  # fractions such as .5, which show that .1 is no third
    is_mark_assumed: bool = False  # its cells, such as 1,234, could have been read with the other


@frozen
class Roles:
    """What some columns mean to the verbs."""

    name: str | None = None
    ids: tuple[str, ...] = ()  # the first tells apart two rows of one name
    person: str | None = None  # the id that tells apart two people of one name
    elders: frozenset[str] = frozenset()  # people who can't be Jr., though no suffix says so
    identity: str | None = None  # what stays the same from one season to the next
    year: str | None = None
    order: str | None = None  # what an identity's rows follow each other by
    weight: str | None = None  # how much of a season a row is
    places: tuple[str, ...] = ()  # labels, such as the team, in which a row's parts may differ
    sums: tuple[tuple[str, Sums], ...] = ()
    absent: tuple[tuple[str, str], ...] = ()  # columns that the source lacked, each with the mend


@frozen(eq=False, repr=False)
class Store(Value):
    frame: pl.DataFrame
    height: int  # a frame of no columns doesn't know it
    roles: Roles = field(factory=Roles)
    margin: tuple[tuple[Hashable, pl.Series], ...] = ()
    notations: tuple[Notation, ...] = ()
    source: "Store | None" = None  # the rows that pairs were made of
    context: "Store | None" = None  # the rows that these were sliced from, which windows look at

    @staticmethod
    def of(frame: pl.DataFrame, roles: Roles | None = None) -> "Store":
        return Store(frame, frame.height, roles or Roles())

    @cached_property
    def marks(self) -> Mapping[Hashable, pl.Series]:
        return dict(self.margin)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.frame.columns)

    @property
    def faults(self) -> list[tuple[Faults, pl.Series]]:
        return [(key, reasons) for key, reasons in self.margin if isinstance(key, Faults)]

    def column(self, name: str) -> pl.Series:
        if mend := dict(self.roles.absent).get(name):
            raise FrozenropeError(mend)
        return self.frame[resolve(name, self.names)]

    def numbers(self, name: str) -> Array:
        """A column as float64, with NaN where it is missing."""
        return np.asarray(self.numeric(name).cast(pl.Float64).to_numpy(), np.float64)

    def numeric(self, name: str) -> pl.Series:
        """A column that must hold numbers, or an error that names the cell which is not one."""
        cells = self.column(name)
        if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
            return self._text_as_numbers(cells.cast(pl.String))
        if not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
            raise FrozenropeError(f"Column {cells.name!r} holds {cells.dtype} values, not numbers.")
        return cells

    def take(self, rows: Selection) -> "Store":
        """Some rows, by their positions, a mask or a slice. A null position gives a blank row."""
        if isinstance(rows, slice):
            rows = np.arange(self.height)[rows]
        if isinstance(rows, np.ndarray):
            rows = pl.Series(rows)
        if rows.dtype == pl.Boolean:
            if rows.all(ignore_nulls=False):
                return self
            rows = rows.arg_true()
        frame = self.frame[rows] if self.names else self.frame
        margin = tuple((key, cells.gather(rows)) for key, cells in self.margin)
        return evolve(self, frame=frame, height=len(rows), margin=margin)

    @property
    def positions(self) -> pl.Series:
        return pl.arange(0, self.height, eager=True)

    def in_context(self) -> "Store":
        """The rows, such that any which are taken from them remember the rest."""
        if Mark.AT in self.marks:
            return self
        return evolve(self.marked({Mark.AT: self.positions}), context=self)

    def on_their_own(self) -> "Store":
        return self if self.context is None else evolve(self.unmarked([Mark.AT]), context=None)

    def marked(self, marks: Mapping[Hashable, pl.Series]) -> "Store":
        return evolve(self, margin=tuple({**self.marks, **marks}.items()))

    def unmarked(self, keys: Iterable[Hashable]) -> "Store":
        dropped = set(keys)
        return evolve(self, margin=tuple(each for each in self.margin if each[0] not in dropped))

    def with_columns(self, columns: Iterable[pl.Series]) -> "Store":
        by_name = {cells.name: cells for cells in (*self.frame, *columns)}
        return evolve(self, frame=pl.DataFrame(list(by_name.values())))

    def renamed(self, names: Mapping[str, str]) -> "Store":
        """Only these columns, under new names, with what is known of them and of the rows."""
        frame = pl.DataFrame([self.frame[old].alias(new) for old, new in names.items()])
        faults = [
            (evolve(k, column=names[k.column]), c) for k, c in self.faults if k.column in names
        ]
        kept = Mark.ROW, Mark.TOTAL, Mark.WITHIN, Mark.UNTIED
        of_rows = [each for each in self.margin if each[0] in kept]
        was = self.roles
        roles = Roles(
            name=names.get(was.name or ""),
            ids=tuple(names[each] for each in was.ids if each in names),
            person=names.get(was.person or ""),
            elders=was.elders,
            year=names.get(was.year or ""),
            places=tuple(names[each] for each in was.places if each in names),
        )
        notations = (evolve(n, column=names[n.column]) for n in self.notations if n.column in names)
        return Store(frame, self.height, roles, (*faults, *of_rows), tuple(notations))

    def _text_as_numbers(self, text: pl.Series) -> pl.Series:
        for key, reasons in self.faults:
            if key.column == text.name and reasons.count():
                raise key.error(reasons.drop_nulls()[0])
        numbers = text.cast(pl.Float64, strict=False)
        for word in text.filter(numbers.is_null()).drop_nulls()[:1]:
            raise FrozenropeError(
                f"Column {text.name!r} holds {word!r:.60}, which is not a number; "
                f"to fit its values as categories, write category({text.name!r})."
            )
        return numbers


def end_to_end(stores: Sequence[Store]) -> Store:
    """All the rows, with columns matched by name and missing where a store lacks them."""
    if len(stores) == 1:
        return stores[0]
    if len({id(store.context and store.context.frame) for store in stores}) > 1:
        stores = [store.on_their_own() for store in stores]
    first, *rest = stores
    spelling = {folded(name): name for store in reversed(stores) for name in store.names}
    alike = [_spelled(store, spelling) for store in stores]
    try:
        frame = pl.concat([store.frame for store in alike], how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise FrozenropeError(f"A column holds unlike kinds of value: {cause}.") from None

    def joined(key: Hashable) -> pl.Series:
        parts = [
            store.marks.get(key, pl.repeat(None, store.height, eager=True)).to_frame("cells")
            for store in alike
        ]
        return pl.concat(parts, how="vertical_relaxed").to_series()

    # A fixed value that some of the stores lack would be mistaken for an unknown one.
    keys = dict.fromkeys(key for store in alike for key in store.marks)
    kept = [k for k in keys if isinstance(k, Mark | Faults) or all(k in s.marks for s in alike)]
    source = first.source if all(store.source is first.source for store in rest) else None
    margin = tuple((key, joined(key)) for key in kept)
    height = sum(store.height for store in stores)
    return evolve(first, frame=frame, height=height, margin=margin, source=source)


def _spelled(store: Store, spelling: Mapping[str, str]) -> Store:
    wanted = {name: spelling[folded(name)] for name in store.names}
    changes = {old: new for old, new in wanted.items() if new not in store.names}
    margin = tuple(
        (evolve(k, column=changes.get(k.column, k.column)) if isinstance(k, Faults) else k, cells)
        for k, cells in store.margin
    )
    return evolve(store, frame=store.frame.rename(changes), margin=margin)
