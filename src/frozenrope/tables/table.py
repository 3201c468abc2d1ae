"""An immutable table of frozen records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Never, SupportsIndex, TypeVar, overload

import numpy as np
import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core.display import Block, Style, show
from frozenrope.core.errors import FrozenropeError, counted, listed
from frozenrope.core.value import FrozenMapping
from frozenrope.numeric.inputs import Vector, whole_number
from frozenrope.tables import joins, selection
from frozenrope.tables.columns import numbered, resolve
from frozenrope.tables.grouping import key_frame, ready_to_group
from frozenrope.tables.keys import as_labels
from frozenrope.tables.kinds import ROWS, Kind, pairs_of
from frozenrope.tables.nodes import Column, column_node, fixed, numbers, renamed
from frozenrope.tables.people import rows_named
from frozenrope.tables.printing import grid_of
from frozenrope.tables.provenance import Provenance, SetAside
from frozenrope.tables.records import Cell, Pair, R_co, Row, Subject, applies_to
from frozenrope.tables.stat import (
    Condition,
    Fold,
    Keys,
    Label,
    Quantity,
    Stat,
    Term,
    column,
    require_condition,
    terms_of,
)
from frozenrope.tables.stints import also_in, counted_once
from frozenrope.tables.store import Mark, Selection, Store, end_to_end
from frozenrope.tables.summaries import summarised
from frozenrope.tables.terms import Held, Source
from frozenrope.tables.totals import summed

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R")
S = TypeVar("S")
K = TypeVar("K")

ALWAYS_SHOWN = 2  # of a kind's usual columns, when those that were asked for need the room


@frozen(eq=False, repr=False)
class Table(Held[R_co]):
    """Rows held as columns. Iterating gives frozen records, and every method gives a new table."""

    kind: Kind[R_co]
    featured: tuple[Term[Never], ...] = ()  # printed beside the usual columns

    @property
    def subject(self) -> Subject:
        return self.kind.subject

    @property
    def columns(self) -> tuple[str, ...]:
        return self._store.names

    @property
    def labels(self) -> tuple[str, ...]:
        """What each row is called, such as "2014 Colorado Rockies"."""
        return tuple(self.kind.label(self._store))

    @property
    def notes(self) -> tuple[str, ...]:
        return self.provenance.notes

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        return self.provenance.set_aside

    @property
    def frame(self) -> pl.DataFrame:
        """A copy of the cells, as `to_polars` gives."""
        return self._store.frame.clone()

    def __len__(self) -> int:
        return self._store.height

    def __iter__(self) -> Iterator[R_co]:
        store = self._store
        own = store.frame.select(self.kind.fields) if self.kind.fields else store.frame
        faults = [(key.column, reasons.to_list()) for key, reasons in store.faults]
        for i, cells in enumerate(own.iter_rows(named=True)):
            yield self.kind.build(
                cells, tuple((n, why[i]) for n, why in faults if why[i]) if faults else ()
            )

    @overload
    def __getitem__(self, at: int) -> R_co: ...
    @overload
    def __getitem__(self, at: slice) -> "Table[R_co]": ...
    @overload
    def __getitem__(self, at: Stat[R_co] | str) -> Vector: ...
    def __getitem__(self, at: int | slice | Quantity[R_co] | str) -> "R_co | Table[R_co] | Vector":
        """A record by position, a slice of the rows, or a stat's or column's numbers."""
        if isinstance(at, Quantity | str) and not isinstance(at, Condition):
            return self._term(at)._of_table(self)
        if not isinstance(at, slice | SupportsIndex):
            raise FrozenropeError(
                "A table takes a position, a slice, a stat or a name in brackets; "
                "for a condition use .where, and for labels or several columns .select."
            )
        if isinstance(at, slice):
            return self._narrowed(self._store.in_context().take(at), "a slice")
        if not -len(self) <= at < len(self):
            raise IndexError(f"There is no row {at} in a table of {counted(len(self), 'row')}.")
        return next(iter(self._taken(np.array([at % len(self)]))))

    def where(self, condition: Condition[R_co]) -> "Table[R_co]":
        """The rows that meet a condition. A row for which it can't be known does not."""
        require_condition(condition)
        kept, notes = selection.meeting(self._store, self._term(condition))
        return self._narrowed(kept, f"where {condition.name}", notes)

    def sort_by(
        self, key: "Keys[R_co]", *more: Term[R_co] | str, descending: bool = False
    ) -> "Table[R_co]":
        """The rows in order of one key or several, ties as they were, and missing values last."""
        terms = self._terms([*terms_of(key), *more])
        ordered = selection.in_order(self._store, terms, descending)
        return evolve(self, store=ordered, featured=(*self.featured, *terms))

    def top(self, count: int, by: Quantity[R_co] | str) -> "Table[R_co]":
        """The rows with the highest values of a stat, highest first."""
        return self._ranked(count, by, "highest")

    def bottom(self, count: int, by: Quantity[R_co] | str) -> "Table[R_co]":
        """The rows with the lowest values of a stat, lowest first."""
        return self._ranked(count, by, "lowest")

    def find(self, name: str) -> "Table[R_co]":
        """One player's or team's rows, by name, part of it, or id, however it is written."""
        found = rows_named(self._store, name, self.provenance)
        return self._narrowed(self._store.in_context().take(found), str(name))

    @overload
    def group_by(self, key: Label[R_co, K]) -> "Mapping[K, Table[R_co]]": ...  # type: ignore[overload-overlap]  # a label's own type of key must win
    @overload
    def group_by(self, key: Term[R_co] | str) -> "Mapping[Cell, Table[R_co]]": ...  # type: ignore[overload-overlap]  # and one key must win over several
    @overload
    def group_by(
        self, key: "Keys[R_co]", *more: Term[R_co] | str
    ) -> "Mapping[tuple[Cell, ...], Table[R_co]]": ...
    def group_by(self, key: "Keys[R_co]", *more: Term[R_co] | str) -> object:
        """A table for each value of a key, or each tuple of several, in order of appearance."""
        terms = self._terms([*terms_of(key), *more])
        rows, notes = selection.by_place(self._store, [term.node for term in terms])
        keys = pl.DataFrame(map(as_labels, key_frame([term.node for term in terms], rows)))
        groups = keys.with_row_index().group_by(keys.columns, maintain_order=True).agg("index")
        is_single = isinstance(key, Term | str) and not more

        def entry(cells: tuple[Cell, ...], members: pl.Series) -> tuple[object, Table[R_co]]:
            how = ", ".join(f"{t.name} {show(c)}" for t, c in zip(terms, cells, strict=True))
            group = self._narrowed(rows.take(members).on_their_own(), how, notes)
            return cells[0] if is_single else cells, group

        return FrozenMapping(dict(map(entry, groups.drop("index").rows(), groups["index"])))

    def total_by(self, key: "Keys[R_co]", *more: Term[R_co] | str) -> "Table[R_co]":
        """One row for each value of the keys, such as a career: counts summed, then rates."""
        if not (self._store.roles.identity and isinstance(self.subject, type)):
            raise FrozenropeError(
                f"Which columns of a {self.kind.noun} are counts is not known; use summarise."
            )
        terms = self._terms([*terms_of(key), *more])
        nodes = [term.node for term in terms]
        rows, notes = ready_to_group(self._store, nodes)
        totals = summed(rows, list(key_frame(nodes, rows)))
        table = self._narrowed(totals, f"totals by {listed(term.name for term in terms)}", notes)
        ends = [name for name, how in rows.roles.sums if how == "last"]
        return evolve(table, featured=tuple(column(name).named("to") for name in ends))

    def summarise(self, *folds: Fold[R_co], by: "Keys[R_co]" = ()) -> "Table[Row]":
        """A row for each group, in order of its keys, with a column for each fold."""
        return summary_table(self, folds, self._terms(by, least=0))

    def consecutive(
        self, by: "Keys[R_co] | None" = None, year: str = "year"
    ) -> "Table[Pair[R_co]]":
        """Each season beside the same player's or franchise's next: see `stat.now`, `stat.next`.

        On a user's table, `by` and `year` name the columns.
        """
        roles = self._store.roles
        identity = roles.identity if by is None else by
        if identity is None:
            raise FrozenropeError("Say whose seasons to pair, as in consecutive(by='player_id').")
        pairs, shared = joins.seasons_beside(self._store, self._terms(identity), year)
        note = f"Left out {counted(shared, 'row')} that share a year, so that none is the season."
        provenance = self.provenance.noting([note] if shared else [])
        return Table(pairs, pairs_of(self.kind, roles), provenance=provenance)

    def with_columns(self, *stats: Term[R_co]) -> "Table[R_co]":
        """The table with these stats fixed on its rows, each also a column under its name."""
        terms = self._terms(stats)
        store = selection.with_values(self._store, terms, self.kind.fields)
        shown = [selection.as_column(term) for term in terms]
        return evolve(self, store=store, featured=(*self.featured, *shown))

    def select(self, *terms: Term[R_co] | str) -> "Table[Row]":
        """A table of just these stats, under their names, to print or to export."""
        chosen = selection.distinctly_named(self._terms(terms, least=0))
        styles = {term.node: term.style for term in self.featured}
        styled = (
            t if t.style != "general" else evolve(t, style=styles.get(t.node, t.style))
            for t in chosen
        )
        featured = tuple(map(selection.as_column, styled))
        return Table(
            selection.only(self._store, chosen), ROWS, featured, provenance=self.provenance
        )

    def lookup(
        self, other: "Table[S]", on: "Keys[R_co]", right_on: "Keys[S] | None" = None
    ) -> "Table[R_co]":
        """Every row, with the columns of its one match in another table, or else missing ones."""
        keys, right_keys = self._terms(on), _keys_of(other, on, right_on)
        right, _ = counted_once(other._store, [key.node for key in right_keys])
        right = right.unmarked(joins.OF_TRADES)
        left_side, right_side = joins.keyed(self._store, keys, right, right_keys)
        found = joins.single_matches(left_side, right_side, [key.name for key in keys])
        store = joins.beside(self._store, right.take(found), right_keys)
        lacking, shared = found.null_count(), int(left_side.is_shared.sum())
        note = f"No match in the other table for {counted(lacking, 'row')} of {len(self):,}"
        note += f", {shared:,} of them under a name that two people share." if shared else "."
        styles = {term.node: term for term in other.featured}
        added = (styles.get(column_node(n), column(n)) for n in store.names[len(self.columns) :])
        provenance = self.provenance.noting([note] if lacking else [])
        return Table(store, self.kind, (*self.featured, *added), provenance=provenance)

    def join(
        self, other: "Table[S]", on: "Keys[R_co]", right_on: "Keys[S] | None" = None
    ) -> "Table[Row]":
        """The rows that share a key, side by side. Those with no match are set aside and listed."""
        keys, right_keys = self._terms(on), _keys_of(other, on, right_on)
        left_side, right_side = joins.keyed(self._store, keys, other._store, right_keys)
        left, right = joins.matches(left_side, right_side, [key.name for key in keys])
        ours = self._store.renamed(dict(zip(self.columns, self.columns, strict=True)))
        if Mark.PARTS in self._store.marks:
            ours = ours.marked({Mark.PARTS: self._store.marks[Mark.PARTS]})
        provenance = (
            self._unmatched(left, left_side, "left")
            + Provenance((f"joined on {', '.join(key.name for key in keys)}",))
            + other._unmatched(right, right_side, "right")
        )
        store = joins.beside(ours.take(left), other._store.take(right), right_keys)
        return Table(store, ROWS, provenance=provenance)

    def stack(self, other: "Table[R_co]") -> "Table[R_co]":
        """These rows and then those of another table of the same kind; `+` does the same."""
        if not isinstance(other, Table) or other.kind != self.kind:
            what = f"{other.kind.noun}s" if isinstance(other, Table) else type(other).__name__
            raise FrozenropeError(f"A table of {self.kind.noun}s can't be stacked on {what}.")
        for label in other._taken(also_in(other._store, self._store))[:1].labels:
            raise FrozenropeError(f"Both tables have {label}, which would be counted twice.")
        both = stacked([self, other])
        return evolve(both, store=selection.still_fixed(both._store, [self._store, other._store]))

    __add__ = stack

    def to_polars(self) -> pl.DataFrame:
        """The records' fields as a frame. For rates, `select` them first."""
        return self.frame

    def to_pandas(self) -> "pd.DataFrame":
        """The same, for pandas, which must be installed."""
        try:
            import pandas as pd
        except ImportError:
            raise FrozenropeError("to_pandas needs pandas: pip install pandas") from None
        return pd.DataFrame({cells.name: cells.to_numpy() for cells in self._store.frame})

    def _term(self, term: Term[R_co] | str) -> Term[R_co]:
        (checked,) = self._terms(term)
        return checked

    def _terms(self, keys: "Keys[R_co]", least: int = 1) -> list[Term[R_co]]:
        return checked_terms(keys, self.subject, self.columns, least)

    def _taken(self, rows: Selection) -> "Table[R_co]":
        return evolve(self, store=self._store.take(rows))

    def _narrowed(self, store: Store, how: str, notes: Iterable[str] = ()) -> "Table[R_co]":
        return evolve(self, store=store, provenance=self.provenance.narrowed(how).noting(notes))

    def _ranked(self, count: int, by: Quantity[R_co] | str, end: str) -> "Table[R_co]":
        stat, count = self._term(by), whole_number(count, "count", 0)
        store = fixed(self._store, stat.node).in_context()
        is_known = ~np.isnan(numbers(stat.node, store))
        ranked = selection.in_order(store.take(is_known), [stat], descending=end == "highest")
        notes = selection.unknown_note(int((~is_known).sum()), stat.name)
        best = self._narrowed(ranked.take(slice(count)), f"{end} {count} by {stat.name}", notes)
        return evolve(best, featured=(*self.featured, stat))

    def _unmatched(self, used: pl.Series, keyed: joins.Keyed, side: str) -> Provenance:
        is_unused = ~pl.int_range(len(self), eager=True).is_in(used.cast(pl.Int64).implode())
        reasons = [
            "two people share the name" if is_shared else f"only in the {side} table"
            for is_shared in keyed.is_shared.filter(is_unused)
        ]
        unused = tuple(map(SetAside, self._taken(is_unused).labels, reasons))
        return self.provenance + Provenance(set_aside=unused)

    def _blocks(self) -> Sequence[Block]:
        styled = {term.node: term for term in self.featured}
        usual = self.kind.headline or [styled.get(column_node(n), column(n)) for n in self.columns]
        terms = list(toolz.unique([*usual, *self.featured], key=lambda term: term.node))
        spare = [i for i in range(ALWAYS_SHOWN, len(terms)) if terms[i].node not in styled]
        return [
            self.provenance.headline(counted(len(self), self.kind.noun)),
            *grid_of(self._store, terms, spare),
            *self.provenance.lines(),
        ]


def checked_terms(
    keys: "Keys[R]", subject: Subject, columns: Sequence[str], least: int = 1
) -> list[Term[R]]:
    """Terms that apply to these rows, with their columns spelled as the rows have them."""
    if isinstance(keys, str):
        return [column(resolve(keys, columns))]
    if isinstance(keys, Sequence):
        if len(keys) < least:
            raise FrozenropeError("Give one stat or more.")
        return [term for key in keys for term in checked_terms(key, subject, columns)]
    (term,) = terms_of(keys)
    term.require_subject(subject)
    is_a_name = isinstance(term.node, Column) and term.subject is None
    return [
        evolve(term, node=renamed(term.node, lambda n: resolve(n, columns))) if is_a_name else term
    ]


def rows_table(
    cells: Mapping[str, pl.Series | Iterable[Cell]],
    styles: Mapping[str, Style] | None = None,
    provenance: Provenance | None = None,
) -> Table[Row]:
    """A table of results, with the style in which each column prints."""
    names = dict(zip(cells, numbered(list(cells)), strict=True))
    frame = pl.DataFrame([pl.Series(names[n], each, strict=False) for n, each in cells.items()])
    featured = (evolve(column(names[n]), style=style) for n, style in (styles or {}).items())
    return Table(
        Store.of(frame.fill_nan(None)), ROWS, tuple(featured), provenance=provenance or Provenance()
    )


def summary_table(
    source: Source[R], folds: Sequence[Fold[R]], keys: Sequence[Term[R]]
) -> Table[Row]:
    columns, provenance = summarised(source, folds, keys)
    by = f"by {listed(key.name for key in keys)}" if keys else "summarised"
    styles = {each.name: each.style for each in (*keys, *folds) if each.style != "general"}
    return rows_table(columns, styles, provenance.narrowed(by))


def stacked(tables: Sequence[Table[R]]) -> Table[R]:
    """Tables of one kind, end to end."""
    store = end_to_end([table._store for table in tables])
    provenance = sum((table.provenance for table in tables), Provenance())
    return Table(store, tables[0].kind, tables[0].featured, provenance=provenance)


def _keys_of(other: Table[S], on: "Keys[Never]", right_on: "Keys[S] | None") -> list[Term[S]]:
    """The other table's keys. A stat that doesn't apply there means the column of its name."""
    if not isinstance(other, Table):
        raise FrozenropeError("This takes a table; make one with from_frame or scan.collect().")
    if right_on is not None:
        return other._terms(right_on)

    def theirs(key: Term[Never]) -> Term[S]:
        if applies_to(key.subject, other.subject):
            return other._term(Term(key.node, None, key.name))
        field = key.node.name if isinstance(key.node, Column) else key.name
        has_name = any(key.name.casefold() == each.casefold() for each in other.columns)
        return other._term(key.name if has_name else field)

    return [theirs(key) for key in terms_of(on)]
