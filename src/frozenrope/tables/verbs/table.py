"""An immutable table of frozen records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Never, SupportsIndex, TypeVar, overload

import numpy as np
import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core import (
    Block,
    FrozenMapping,
    FrozenropeError,
    Grid,
    Style,
    counted,
    listed,
    nearest,
    show,
)
from frozenrope.numeric import Indices, Vector, whole_number
from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    Scope,
    column_names,
    column_node,
    key_frame,
    listed_node,
    renamed,
)
from frozenrope.tables.folds import Count, Distinct, also_in
from frozenrope.tables.rows import (
    ROWS,
    Cell,
    Pair,
    Provenance,
    R_co,
    Roles,
    Row,
    RowSet,
    Selection,
    SetAside,
    Subject,
    among,
    applies_to,
    as_labels,
    end_to_end,
    grouping_of,
    hash_of_rows,
    normalised_name,
    numbered,
    resolve,
    same_rows,
)
from frozenrope.tables.stats import (
    Condition,
    ConditionLike,
    Crossed,
    Dates,
    DateStat,
    Fold,
    Held,
    Keys,
    Label,
    NumberLike,
    Quantity,
    Record,
    Source,
    Stat,
    Term,
    TermLike,
    column,
    condition_of,
    terms_of,
)
from frozenrope.tables.verbs.exporting import pandas_frame
from frozenrope.tables.verbs.joins import (
    Keyed,
    beside,
    keyed,
    matches,
    rows_named,
    single_matches,
    years_beside,
)
from frozenrope.tables.verbs.printing import WHOLE, grid_of
from frozenrope.tables.verbs.reshape import description, lengthened, widened
from frozenrope.tables.verbs.selection import (
    as_column,
    best,
    distinctly_named,
    in_order,
    meeting,
    only,
    unknown_note,
    with_values,
)
from frozenrope.tables.verbs.summaries import folded, key_columns, summarised, with_names
from frozenrope.tables.verbs.totals import totals_by
from frozenrope.tables.verbs.typed import as_records

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R")
S = TypeVar("S")
K = TypeVar("K")
D = TypeVar("D", bound=Record)

ALWAYS_SHOWN = 2  # of a kind's usual columns, when those that were asked for need the room


@frozen(eq=False, repr=False)
class Table(Held[R_co]):
    """Rows held as columns. Iterating gives frozen records, and every method gives a new table."""

    _usual: tuple[Term[Never], ...] = ()  # the columns that print; none means all
    featured: tuple[Term[Never], ...] = ()  # printed beside those

    @property
    def subject(self) -> Subject:
        return self._rows.kind.subject

    @property
    def columns(self) -> tuple[str, ...]:
        return self._rows.names

    @property
    def labels(self) -> tuple[str, ...]:
        """What each row is called, such as "2014 Colorado Rockies"."""
        return tuple(self._rows.kind.label(self._rows).to_list())

    @property
    def notes(self) -> tuple[str, ...]:
        return self.provenance.notes

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        return self.provenance.set_aside

    @property
    def frame(self) -> pl.DataFrame:
        """A copy of the cells, as `to_polars` gives."""
        return self._rows.frame.clone()

    def __len__(self) -> int:
        return self._rows.height

    def __iter__(self) -> Iterator[R_co]:
        return self._rows.records()

    def __eq__(self, other: object) -> bool:
        """Whether they give the same answers, whatever their titles and notes."""
        return isinstance(other, Table) and same_rows(self._rows, other._rows)

    def __hash__(self) -> int:
        return hash_of_rows(self._rows)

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
            return self._narrowed(self._rows.take(at), "a slice")
        if not -len(self) <= at < len(self):
            raise IndexError(f"There is no row {at} in a table of {counted(len(self), 'row')}.")
        return next(iter(self._taken(np.array([at % len(self)]))))

    def where(self, condition: ConditionLike[R_co]) -> "Table[R_co]":
        """The rows that meet a condition. A row for which it can't be known does not."""
        condition = condition_of(condition)
        kept, notes = meeting(self._rows, self._term(condition))
        added = (column(name) for name in kept.names[len(self.columns) :])
        table = self._narrowed(kept, f"where {condition.name}", notes)
        return evolve(table, featured=(*self.featured, *added))

    def sort_by(
        self, key: "Keys[R_co]", *more: TermLike[R_co] | str, descending: bool = False
    ) -> "Table[R_co]":
        """The rows in order of one key or several, ties as they were, and missing values last."""
        terms = self._terms([*terms_of(key), *more])
        ordered = in_order(self._rows, terms, descending)
        return evolve(self, rows=ordered)._featuring(terms)

    def top(
        self, count: int, by: NumberLike[R_co] | Dates[R_co] | str, *, per: "Keys[R_co]" = ()
    ) -> "Table[R_co]":
        """The rows with the highest values of a stat, highest first; or of each group, by `per`."""
        return self._ranked(count, by, per, "highest")

    def bottom(
        self, count: int, by: NumberLike[R_co] | Dates[R_co] | str, *, per: "Keys[R_co]" = ()
    ) -> "Table[R_co]":
        """The rows with the lowest values of a stat, lowest first; or of each group, by `per`."""
        return self._ranked(count, by, per, "lowest")

    def find(self, name: str) -> "Table[R_co]":
        """The rows of one person or club, by name, part of it, or id, however it is written."""
        found = rows_named(self._rows, str(name), self.provenance)
        notes = (note for note in self.notes if note != self.provenance.elsewhere)
        own = evolve(self, provenance=evolve(self.provenance, notes=tuple(notes)))
        return own._narrowed(self._rows.take(found), str(name))

    @overload
    def group_by(self, key: Label[R_co, K]) -> "Mapping[K, Table[R_co]]": ...  # type: ignore[overload-overlap]  # a label's own type of key must win
    @overload
    def group_by(self, key: TermLike[R_co] | str) -> "Mapping[Cell, Table[R_co]]": ...  # type: ignore[overload-overlap]  # and one key must win over several
    @overload
    def group_by(
        self, key: "Keys[R_co]", *more: TermLike[R_co] | str
    ) -> "Mapping[tuple[Cell, ...], Table[R_co]]": ...
    def group_by(self, key: "Keys[R_co]", *more: TermLike[R_co] | str) -> object:
        """A table for each value of a key, or each tuple of several, in order of appearance."""
        terms = self._terms([*terms_of(key), *more])
        scope, nodes = Scope(self._rows), [term.node for term in terms]
        keys = pl.DataFrame(list(map(as_labels, key_frame(nodes, scope))))
        groups = grouping_of(keys).by_appearance()
        is_single = not (more or isinstance(key, list | tuple))
        cells = (
            keys[groups.firsts].to_series().to_list() if is_single else keys[groups.firsts].rows()
        )
        places = dict(zip(cells, pairwise([*groups.starts.tolist(), len(self)]), strict=True))
        in_order = evolve(self, rows=self._rows.take(groups.at))
        return Grouped(places, in_order, tuple(term.name for term in terms))

    def total_by(self, key: "Keys[R_co]", *more: TermLike[R_co] | str) -> "Table[R_co]":
        """One row for each value of the keys, such as a career: counts summed, then rates."""
        if not (self._rows.roles.identity and isinstance(self.subject, type)):
            raise FrozenropeError(
                f"Which columns of a {self._rows.kind.noun} are counts is not known; use summarise."
            )
        terms = uncrossed(self._terms([*terms_of(key), *more]))
        totals = totals_by(self._rows, [term.node for term in terms])
        known = {*dict(totals.roles.sums), *column_names(*(term.node for term in terms))}
        added = [c.name for c in totals.frame if c.name not in known and c.dtype.is_numeric()]
        note = f"Left out {listed(added)}, which may not add up; use summarise."
        totals = evolve(totals, frame=totals.frame.drop(added))
        table = self._narrowed(
            totals, f"totals by {listed(term.name for term in terms)}", [note] * bool(added)
        )
        ends = [name for name, how in totals.roles.sums if how == "last"]
        unshown = set(totals.roles.places) - set(totals.roles.ids)
        keys = (e for e in terms if isinstance(e.node, ColumnNode) and e.node.name in unshown)
        return evolve(table, featured=(*keys, *(column(name).named("to") for name in ends)))

    def summarise(
        self, /, *folds: Fold[R_co, Cell], by: "Keys[R_co]" = (), **named: Fold[R_co, Cell]
    ) -> "Table[Row]":
        """A row for each group, in order of its keys, with a column for each fold.

        A keyword names a fold.
        """
        return summary_table(self, with_names(folds, named), self._terms(by, least=0))

    def pivot(
        self, fold: Fold[R_co, Cell], *, rows: "Keys[R_co]", columns: "Keys[R_co]"
    ) -> "Table[Row]":
        """A fold for each value of one key by each of another.

        Where no row has both values, a count is 0 and any other fold is unknown.
        """
        return pivot_table(self, fold, self._terms(rows), self._terms(columns))

    def unpivot(
        self,
        *stats: TermLike[R_co] | str,
        keep: "Keys[R_co] | None" = None,
        name: str = "variable",
        value: str = "value",
    ) -> "Table[Row]":
        """A row for each of these stats of each row, unknown or not, beside the columns to `keep`.

        Either defaults to all the columns that the other doesn't name.
        """
        given, kept = (
            self._terms(stats, least=int(keep is None)),
            self._terms(() if keep is None else keep, least=0),
        )
        used = {term.node for term in (*given, *kept)}
        others = [column(each) for each in self.columns if column_node(each) not in used]
        long = lengthened(
            self._rows,
            distinctly_named(given or others),
            others if keep is None else kept,
            name,
            value,
        )
        return Table(long, provenance=self.provenance.narrowed("unpivoted"))

    def describe(self) -> "Table[Row]":
        """A row for each column: its type and unknowns, and its quartiles or commonest values."""
        covers = Provenance(self.provenance.covers).narrowed(
            f"the columns of {counted(len(self), self._rows.kind.noun)}"
        )
        kept: dict[str, Style] = dict.fromkeys(["unknown", "min", "max", "values"], "general")
        return rows_table(description(self._rows.frame), kept, covers)  # quartiles give way first

    def sample(self, count: int, *, seed: int = 0) -> "Table[R_co]":
        """Some different rows at random, in the table's order. One seed always gives the same."""
        if whole_number(count, "count", 0) > len(self):
            raise FrozenropeError(f"{count:,} different rows can't be drawn from {len(self):,}.")
        drawn = np.random.default_rng(whole_number(seed, "seed", 0)).choice(
            len(self), count, replace=False
        )
        return self._narrowed(self._rows.take(np.sort(drawn)), f"a sample of {count:,}")

    def consecutive(
        self, by: "Keys[R_co] | None" = None, year: str = "year"
    ) -> "Table[Pair[R_co]]":
        """Each season beside the next of the same series: see `stat.now`, `stat.next`.

        On a user's table, `by` and `year` name the columns.
        """
        roles = self._rows.roles
        if by is None and roles.series is None:
            raise FrozenropeError("Say whose seasons to pair, as in consecutive(by='id').")
        if not among([normalised_name(year)], self.columns):
            raise FrozenropeError(
                f"There is no column {year!r}; say which holds the years, with year=. "
                f"{nearest(year, self.columns)}"
            )
        usual = [name for name in roles.series or () if name != roles.year]
        series = self._terms(usual, least=0) if by is None else self._terms(by)
        pairs, shared = years_beside(self._rows, [term.node for term in series], year)
        note = (
            f"Left out {counted(shared, 'row')} that have another of their series in the same year."
        )
        shown = [term for term in self._usual if isinstance(term, Stat | Label | DateStat)]
        rates = [term for term in shown if term.style not in ("general", "whole")][-3:]
        columns = (*(t.now for t in shown[:2]), *(side for t in rates for side in (t.now, t.next)))
        return Table(pairs, columns, provenance=self.provenance.noting([note] if shared else []))

    def with_columns(
        self, /, *stats: TermLike[R_co], **named: TermLike[R_co] | Iterable[Cell]
    ) -> "Table[R_co]":
        """The table with these stats fixed on its rows, each also a column under its name.

        A keyword names a stat, or gives a value for each row.
        """
        given = (
            self._term(each).named(name)
            if isinstance(each, Term) or callable(each)
            else Stat(listed_node(name, each, len(self)), None, name)
            for name, each in named.items()
        )
        terms = self._terms([*stats, *given])
        rows = with_values(self._rows, terms)
        shown = [as_column(term) for term in terms]
        return evolve(self, rows=rows, featured=(*self.featured, *shown))

    def select(
        self, /, *terms: TermLike[R_co] | str, **named: TermLike[R_co] | str
    ) -> "Table[Row]":
        """A table of just these stats, under their names. A keyword names a stat."""
        renamed = (self._term(term).named(name) for name, term in named.items())
        chosen = distinctly_named([*self._terms(terms, least=0), *renamed])
        styles = {term.node: term.style for term in self.featured}
        styled = (
            t if t.style != "general" else evolve(t, style=styles.get(t.node, t.style))
            for t in chosen
        )
        featured = tuple(map(as_column, styled))
        return Table(only(self._rows, chosen), (), featured, provenance=self.provenance)

    def into(self, record: type[D]) -> "Table[D]":
        """The rows as a `Record` of yours. A field takes the column of its heading or name."""
        return table_of_records(as_records(self._rows, record), self.provenance)

    def lookup(
        self, other: "Table[S]", on: "Keys[R_co]", right_on: "Keys[S] | None" = None
    ) -> "Table[R_co]":
        """Every row, with the columns of its one match in another table, or else missing ones."""
        keys, right_keys = _keys_of_both(self, other, on, right_on)
        left, right = keyed(self._rows, [key.node for key in keys], other._rows, right_keys)
        found = single_matches(left, right, [key.name for key in keys])
        rows, notes = beside(self._rows, other._rows.take(found), right_keys)
        lacking = found.null_count()
        shared = int((left.is_shared & (right.tally(right.is_known) > 0)[left.codes]).sum())
        note = f"No match in the other table for {counted(lacking, 'row')} of {len(self):,}"
        note += f", {shared:,} of them under a name that two people share." if shared else "."
        styles = {term.node: term for term in other.featured}
        added = (styles.get(column_node(n), column(n)) for n in rows.names[len(self.columns) :])
        provenance = self.provenance.noting([*notes, note] if lacking else notes)
        return Table(rows, self._usual, (*self.featured, *added), provenance=provenance)

    def join(
        self, other: "Table[S]", on: "Keys[R_co]", right_on: "Keys[S] | None" = None
    ) -> "Table[Row]":
        """The rows that share a key, side by side. Those with no match are set aside and listed."""
        keys, right_keys = _keys_of_both(self, other, on, right_on)
        left, right = keyed(self._rows, [key.node for key in keys], other._rows, right_keys)
        ours, theirs = matches(left, right, [key.name for key in keys])
        plain = self._rows.renamed(dict(zip(self.columns, self.columns, strict=True)))
        rows, notes = beside(plain.take(ours), other._rows.take(theirs), right_keys)
        provenance = (
            self._unmatched(ours, left, right, "left")
            + Provenance((f"joined on {', '.join(key.name for key in keys)}",), tuple(notes))
            + other._unmatched(theirs, right, left, "right")
        )
        return Table(rows, provenance=provenance)

    def stack(self, other: "Table[R_co]") -> "Table[R_co]":
        """These rows and then those of another table of the same kind; `+` does the same."""
        kind = self._rows.kind
        if not isinstance(other, Table) or other._rows.kind != kind:
            what = f"{other._rows.kind.noun}s" if isinstance(other, Table) else type(other).__name__
            raise FrozenropeError(f"A table of {kind.noun}s can't be stacked on {what}.")
        if twice := other._taken(also_in(other._rows, self._rows))[:1].labels:
            raise FrozenropeError(f"Both tables have {twice[0]}, which would be counted twice.")
        return stacked([self, other])

    __add__ = stack

    def to_polars(self) -> pl.DataFrame:
        """The records' fields as a frame. For rates, `select` them first."""
        return self.frame

    def to_pandas(self) -> "pd.DataFrame":
        """The same, for pandas, which must be installed."""
        return pandas_frame(self._rows.frame)

    def _term(self, term: TermLike[R_co] | str) -> Term[R_co]:
        (checked,) = self._terms(term)
        return checked

    def _terms(self, keys: "Keys[R_co]", least: int = 1) -> list[Term[R_co]]:
        return checked_terms(keys, self, least)

    def _taken(self, rows: Selection) -> "Table[R_co]":
        return evolve(self, rows=self._rows.take(rows))

    def _narrowed(self, rows: RowSet, how: str, notes: Iterable[str] = ()) -> "Table[R_co]":
        return evolve(self, rows=rows, provenance=self.provenance.narrowed(how).noting(notes))

    def _ranked(
        self, count: int, by: NumberLike[R_co] | Dates[R_co] | str, per: "Keys[R_co]", end: str
    ) -> "Table[R_co]":
        stat, keys, count = (
            self._term(by),
            self._terms(per, least=0),
            whole_number(count, "count", 0),
        )
        rows, unknown = best(self._rows, stat, count, keys, descending=end == "highest")
        how = f"{end} {count} by {stat.name}" + (
            f" per {listed(key.name for key in keys)}" if keys else ""
        )
        table = self._narrowed(
            rows, how, unknown_note(unknown, " or ".join(each.name for each in (stat, *keys)))
        )
        return table._featuring([*keys, stat])

    def _featuring(self, terms: Sequence[Term[R_co]]) -> "Table[R_co]":
        """With these terms among what prints. One that a column holds prints as that column."""
        scope = Scope(self._rows)
        names = (scope.column_of(term.node) for term in terms)
        shown = (as_column(t, name) if name else t for t, name in zip(terms, names, strict=True))
        styled = {term.node for term in self.featured if term.style != "general"}
        new = (term for term in shown if term.node not in styled or term.style != "general")
        return evolve(self, featured=(*self.featured, *new))

    def _unmatched(self, used: Indices, own: Keyed, other: Keyed, side: str) -> Provenance:
        is_unused = np.bincount(used, minlength=len(self)) == 0
        are_namesakes = own.is_shared | (other.tally(other.is_shared) > 0)[own.codes]
        why = f"only in the {side} table", "two people share the name"
        reasons = (why[is_shared] for is_shared in are_namesakes[is_unused].tolist())
        unused = tuple(map(SetAside, self._taken(is_unused).labels, reasons))
        return self.provenance + Provenance(set_aside=unused)

    def _grids(self, most: float = WHOLE) -> list[Grid]:
        styled = {term.node: term for term in self.featured}
        usual = self._usual or [styled.get(column_node(n), column(n)) for n in self.columns]
        terms = list(toolz.unique([*usual, *self.featured], key=lambda term: term.node))
        spare = [i for i in range(ALWAYS_SHOWN, len(terms)) if terms[i].node not in styled]
        return grid_of(self._rows, terms, spare, most)

    def _blocks(self) -> Sequence[Block]:
        return [
            self.provenance.headline(counted(len(self), self._rows.kind.noun)),
            *self._grids(),
            *self.provenance.lines(),
        ]


@frozen(eq=False, repr=False)
class Grouped(FrozenMapping[Any, Any]):
    """A table for each key, which is cut from the groups' rows only when it is asked for."""

    _in_order: Table[object]
    _names: tuple[str, ...]

    def __getitem__(self, key: object) -> Table[object]:
        rows, cells = self._in_order._rows, key if isinstance(key, tuple) else (key,)
        how = ", ".join(f"{n} {show(c)}" for n, c in zip(self._names, cells, strict=False))
        return self._in_order._narrowed(rows.take(slice(*self._entries[key])), how)


def checked_terms(keys: "Keys[R]", source: Source[R], least: int = 1) -> list[Term[R]]:
    """Terms that apply to these rows, with their columns spelled as the rows have them."""
    columns = source.columns
    if isinstance(keys, str):
        return [column(resolve(keys, columns))]
    if isinstance(keys, Sequence):
        if len(keys) < least:
            raise FrozenropeError("Give one stat or more.")
        return [term for key in keys for term in checked_terms(key, source)]
    term = source._own(terms_of(keys)[0])
    is_a_name = isinstance(term.node, ColumnNode) and term.subject is None
    return [
        evolve(term, node=renamed(term.node, lambda n: resolve(n, columns))) if is_a_name else term
    ]


def rows_table(
    cells: Mapping[str, pl.Series | Iterable[Cell]],
    styles: Mapping[str, Style] | None = None,
    provenance: Provenance | None = None,
    roles: Roles | None = None,
) -> Table[Row]:
    """A table of results, with the style in which each column prints."""
    names = dict(zip(cells, numbered(list(cells)), strict=True))
    frame = pl.DataFrame([pl.Series(names[n], each, strict=False) for n, each in cells.items()])
    featured = (evolve(column(names[n]), style=style) for n, style in (styles or {}).items())
    rows = RowSet(frame.fill_nan(None), frame.height, ROWS, roles or Roles())
    return Table(rows, (), tuple(featured), provenance=provenance or Provenance())


def table_of_records(rows: RowSet, provenance: Provenance) -> Table[Any]:
    stats = tuple(getattr(rows.kind.subject, field) for field in rows.kind.fields)
    return Table(rows, stats, provenance=provenance)


def summary_table(
    source: Source[R], folds: Sequence[Fold[R, Cell]], keys: Sequence[Term[R]]
) -> Table[Row]:
    groups, figures, provenance = folded(source, folds, keys)
    styles = {fold.name: fold.style for fold in folds}
    return keyed_table(source, keys, groups, figures, styles, provenance)


def keyed_table(
    source: Source[R],
    keys: Sequence[Term[R]],
    groups: pl.DataFrame,
    figures: Mapping[str, pl.Series],
    styles: Mapping[str, Style],
    provenance: Provenance,
) -> Table[Row]:
    """Some figures of a source's groups, after their keys."""
    columns = key_columns(source, keys, groups, figures) | dict(figures)
    by = f"by {listed(key.name for key in keys)}" if keys else "summarised"
    given = {key.name: key.style for key in keys} | dict(styles)
    name = "name" if "name" in columns else None
    roles = Roles(name, source._rows.roles.names) if isinstance(source, Table) else None
    special = {name: style for name, style in given.items() if style != "general"}
    return rows_table(columns, special, provenance.narrowed(by), roles)


def pivot_table(
    source: Source[R], fold: Fold[R, Cell], rows: Sequence[Term[R]], across: Sequence[Term[R]]
) -> Table[Row]:
    summary, provenance = summarised(source, [fold], [*rows, *across], named=len(rows))
    cells = widened(summary, len(rows), len(across), isinstance(fold.node, Count | Distinct))
    styles = dict.fromkeys(cells, fold.style) | {key.name: key.style for key in rows}
    how = f"{fold.name} by {listed(key.name for key in (*rows, *across))}"
    return rows_table(cells, toolz.keyfilter(cells.__contains__, styles), provenance.narrowed(how))


def stacked(tables: Sequence[Table[R]]) -> Table[R]:
    """Tables of one kind, end to end."""
    rows = end_to_end([table._rows for table in tables])
    provenance = sum((table.provenance for table in tables), Provenance())
    return evolve(tables[0], rows=rows, provenance=provenance)


def _keys_of_both(
    table: Table[R], other: Table[S], on: "Keys[R]", right_on: "Keys[S] | None"
) -> tuple[list[Term[R]], list[Node]]:
    """A stat that doesn't apply to the other table means the column of its name there."""
    if not isinstance(other, Table):
        raise FrozenropeError("This takes a table; make one with from_frame or scan.collect().")

    def theirs(key: Term[Never]) -> Term[S]:
        if applies_to(key.subject, other.subject):
            return other._term(Term(key.node, None, key.name))
        field = key.node.name if isinstance(key.node, ColumnNode) else key.name
        has_name = any(key.name.casefold() == each.casefold() for each in other.columns)
        return other._term(key.name if has_name else field)

    left = table._terms(on)
    if right_on is None:
        keys = terms_of(on)
        right = [
            theirs(k)
            for key in keys
            for k in ([key] if key.name in other.columns else uncrossed([key]))
        ]
    else:
        right = other._terms(right_on)
    if len(uncrossed(left)) == len(uncrossed(right)):  # else one side has the product as text
        left, right = uncrossed(left), uncrossed(right)
    return left, [key.node for key in right]


def uncrossed(keys: Sequence[Term[R]]) -> list[Term[R]]:
    """A product of labels is the same key as its labels in turn."""
    return [label for key in keys for label in (key.factors if isinstance(key, Crossed) else [key])]
