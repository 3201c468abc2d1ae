"""What is inside a table: its cells, what its columns mean, and what is known of each row."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

import polars as pl
from attrs import evolve, field, frozen

from frozenrope.core import FrozenMapping, FrozenropeError
from frozenrope.numeric import Indices, Mask
from frozenrope.tables.rows.cells import JOINER, as_strings, resolve
from frozenrope.tables.rows.names import Names
from frozenrope.tables.rows.records import Chunk, R_co, Row, Subject, rows_of_chunk

R = TypeVar("R")

# How a field of several rows becomes one: added up, the least, the greatest, whether any is true,
# the value that all share, that value but only within one year, the one with most of the weight
# (among the rows, or among their parts), or every label joined as in A/B.
Rule: TypeAlias = Literal[
    "count", "first", "last", "any", "same", "season", "usual", "most", "joined"
]
Selection: TypeAlias = Indices | Mask | slice | pl.Series

CHUNK = 500  # records, made at a time

YEARS = ("year", "season", "yearid", "year_id", "yr", "game_year")
OWNER = "\x00owner"  # no user's column is called this
GONE = "\x00gone"  # a row's last year, once only its first has been selected
EMPTY: Mapping[Any, Any] = FrozenMapping({})


@frozen
class Kind(Generic[R_co]):
    """A kind of record. Two kinds are equal when their subjects are."""

    subject: Subject
    noun: str = field(eq=False)
    build: Callable[[Chunk], Iterable[R_co]] = field(eq=False)
    label: Callable[["RowSet"], pl.Series] = field(eq=False)
    fields: tuple[str, ...] = field(default=(), eq=False)  # the columns that a record is made of
    single: "Kind[object] | None" = field(default=None, eq=False)  # of pairs: what was paired


@frozen
class Roles:
    """What some columns mean to the verbs. Whoever makes a table says."""

    name: str | None = None
    names: Names = field(factory=Names)  # how those are searched and matched
    ids: tuple[str, ...] = ()  # the first tells apart two rows of one name
    person: str | None = None  # the id that tells apart two people of one name
    identity: str | None = None  # whose each row is, from one year to the next
    year: str | None = None
    series: tuple[str, ...] | None = None  # the usual `by` of a lag
    order: str | None = None  # and its usual `order`
    weight: str | None = None  # how much of a year a row is
    places: tuple[str, ...] = ()  # the labels of which one row may span several, as in A/B
    several: str = JOINER  # a pattern that finds such a cell
    places_hint: str = ""  # what to do where that makes a key ambiguous
    spans: tuple[tuple[str, str], ...] = ()  # the columns of a row's first year and of its last
    sums: tuple[tuple[str, Rule], ...] = ()
    absent: tuple[tuple[str, str], ...] = ()  # columns that the source lacked, each with a hint
    single: "Roles | None" = None  # of pairs: the roles of the rows that were paired


@frozen(eq=False)
class Fault:
    """Why each of a text column's cells can't be used as a number, or null if it can."""

    reasons: pl.Series
    error: type[FrozenropeError] = FrozenropeError


@frozen(eq=False)
class Parts:
    """The rows that some of a table's rows are the sums of."""

    ids: pl.Series  # for each of the table's rows; null if it has no parts
    frame: pl.DataFrame  # each part, with its row's id under OWNER; other columns are as the row's

    @cached_property
    def links(self) -> list[pl.Series]:
        """For each part of each row, in order: the position of the row, and that of the part."""
        at = self.ids.is_not_null().arg_true()
        rows = pl.DataFrame({OWNER: self.ids[at], "row": at})
        parts = self.frame[[OWNER]].with_row_index("part")
        return rows.join(parts, on=OWNER, maintain_order="left_right").drop(OWNER).get_columns()


class Use(NamedTuple):
    """That a value is made from a column, and which of that column's rows it may have seen.

    A clock is a key or an order. On those in `level` it saw no later row, and on those in
    `earlier` only earlier ones.
    """

    column: str | None  # None for a function, which may read any
    is_across_rows: bool = False
    level: frozenset[Hashable] | None = None  # None for the row itself
    earlier: frozenset[Hashable] = frozenset()


class Origin(NamedTuple):
    """How a column that depends on other rows was made."""

    formula: Hashable | None  # the stat that it holds, unless it has since come to mean another
    uses: frozenset[Use]

    def renamed(self, rename: Callable[[str], str | None]) -> "Origin":
        """Without the uses of any column that gets no new name."""
        named = ((use, use.column and rename(use.column)) for use in self.uses)
        kept = (use._replace(column=name) for use, name in named if name or not use.column)
        return Origin(self.formula, frozenset(kept))


@frozen(eq=False)
class RowSet:
    frame: pl.DataFrame
    height: int  # a frame of no columns doesn't know it
    kind: Kind[Any]  # only the table that holds these rows knows its type
    roles: Roles = field(factory=Roles)
    row_numbers: pl.Series | None = None  # in their file or frame
    faults: Mapping[str, Fault] = EMPTY
    notations: Mapping[str, Hashable] = EMPTY  # a reader's record of how each column was written
    origins: Mapping[str, Origin] = EMPTY
    parts: Parts | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.frame.columns)

    @property
    def name_column(self) -> str | None:
        """The column that best says whose each row is."""
        if self.roles.name in self.names:
            return self.roles.name
        return next((cells.name for cells in self.frame if cells.dtype == pl.String), None)

    @cached_property
    def positions(self) -> pl.Series:
        return pl.int_range(self.height, dtype=pl.get_index_type(), eager=True)

    def column(self, name: str) -> pl.Series:
        if hint := dict(self.roles.absent).get(name):
            raise FrozenropeError(hint)
        return self.frame.get_column(resolve(name, self.names))

    def numeric(self, name: str) -> pl.Series:
        """A column that must hold numbers, or an error that names the cell which is not one."""
        cells = self.column(name)
        if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
            return self._text_as_numbers(cells.cast(pl.String))
        if not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
            raise FrozenropeError(f"Column {cells.name!r} holds {cells.dtype} values, not numbers.")
        return cells

    def are_mixed(self, key: str) -> pl.Series:
        """Which rows span several values of a key, as a traded season or a career does."""
        cells, last = self.frame[key], dict(self.roles.spans).get(key)
        if last in self.names:
            return (cells < self.frame[last]).fill_null(False)
        if last is not None:
            return cells.is_not_null()
        are_marked = as_strings(cells).str.contains(self.roles.several)
        return are_marked.fill_null(self.parts.ids.is_not_null() if self.parts else False)

    def has_mixed(self, key: str) -> bool:
        if key not in self._has_mixed:
            may_span = key in self.roles.places or key in dict(self.roles.spans)
            self._has_mixed[key] = may_span and key in self.names and self.are_mixed(key).any()
        return self._has_mixed[key]

    @cached_property
    def _has_mixed(self) -> dict[str, bool]:
        return {}

    def records(self) -> Iterator[Any]:
        columns = list(map(self.frame.get_column, self.kind.fields or self.names))
        for start in range(0, self.height, CHUNK):
            cells = {each.name: each.slice(start, CHUNK).to_list() for each in columns}
            faults = {n: e.reasons.slice(start, CHUNK).to_list() for n, e in self.faults.items()}
            yield from self.kind.build(Chunk(min(CHUNK, self.height - start), cells, faults))

    def take(self, rows: Selection) -> "RowSet":
        """Some rows, by their positions, a mask or a slice. A null position gives a blank row."""
        at = self.positions[rows] if isinstance(rows, slice) else pl.Series(rows)
        if at.dtype == pl.Boolean:
            if at.all(ignore_nulls=False):
                return self
            at = at.arg_true()
        return RowSet(
            self.frame[rows if isinstance(rows, slice) and not rows.step else at]
            if self.names
            else self.frame,
            len(at),
            self.kind,
            self.roles,
            None if self.row_numbers is None else self.row_numbers[at],
            {name: Fault(e.reasons[at], e.error) for name, e in self.faults.items()},
            self.notations,
            self.origins,
            self.parts and Parts(self.parts.ids[at], self.parts.frame),
        )

    def with_columns(self, columns: Iterable[pl.Series]) -> "RowSet":
        by_name = self.frame.to_dict() | {cells.name: cells for cells in columns}
        return evolve(self, frame=pl.DataFrame(list(by_name.values())))

    def renamed(self, names: Mapping[str, str]) -> "RowSet":
        """Only these columns, under new names, as plain rows."""

        def kept(by_column: Mapping[str, R]) -> dict[str, R]:
            return {new: by_column[old] for old, new in names.items() if old in by_column}

        def renamed(frame: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame(kept(frame.to_dict()))

        was, parts = self.roles, self.parts
        was = evolve(was, spans=tuple(span for span in was.spans if self.has_mixed(span[0])))
        roles = Roles(
            name=names.get(was.name or ""),
            names=was.names,
            ids=tuple(names[each] for each in was.ids if each in names),
            person=names.get(was.person or ""),
            year=names.get(was.year or ""),
            places=tuple(names[each] for each in was.places if each in names),
            several=was.several,
            places_hint=was.places_hint,
            spans=tuple((names[a], names.get(z, GONE)) for a, z in was.spans if a in names),
        )
        return RowSet(
            *(renamed(self.frame), self.height, ROWS, roles, self.row_numbers),
            *(kept(self.faults), kept(self.notations)),
            {name: origin.renamed(names.get) for name, origin in kept(self.origins).items()},
            parts=parts
            and Parts(parts.ids, pl.DataFrame([*renamed(parts.frame), parts.frame[OWNER]])),
        )

    def _text_as_numbers(self, text: pl.Series) -> pl.Series:
        if (fault := self.faults.get(text.name)) and fault.reasons.count():
            raise fault.error(fault.reasons.drop_nulls()[0])
        numbers = text.cast(pl.Float64, strict=False)
        if len(words := text.filter(numbers.is_null()).drop_nulls()):
            raise FrozenropeError(
                f"Column {text.name!r} holds {words[0]!r:.60}, which is not a number; "
                f"to fit its values as categories, write category({text.name!r}), or if it means "
                f"unknown, read the rows with missing=[{words[0]!r:.60}]."
            )
        return numbers


def parts_with_owners(rows: RowSet, names: Sequence[str]) -> tuple[pl.Series, pl.DataFrame]:
    """The position of each part's row, and these columns of the parts."""
    if rows.parts is None:
        return rows.positions.clear(), rows.frame[list(names)].clear()
    own, (owners, at) = rows.parts.frame, rows.parts.links
    return owners, pl.DataFrame(
        [own[n][at] if n in own.columns else rows.frame[n][owners] for n in names]
    )


def _row_labels(rows: RowSet) -> pl.Series:
    def numbered() -> pl.Series:
        numbers = rows.positions if rows.row_numbers is None else rows.row_numbers
        return "row " + numbers.cast(pl.String)

    if rows.name_column is None:
        return numbered()
    names = as_strings(rows.frame[rows.name_column])
    names = names.fill_null(numbered()) if names.has_nulls() else names
    if rows.roles.year not in rows.names:
        return names
    words = map(pl.lit, [as_strings(rows.frame[rows.roles.year]), names])
    return pl.select(pl.concat_str(words, separator=" ", ignore_nulls=True)).to_series()


ROWS = Kind[Row](Row, "row", rows_of_chunk, _row_labels)
