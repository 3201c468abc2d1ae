"""What is inside a table: its cells, what its columns mean, and what is known of each row."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, TypeAlias, TypeVar

import numpy as np
import polars as pl
from attrs import evolve, field, frozen

from frozenrope.core import FrozenMapping, FrozenropeError
from frozenrope.numeric import Indices, Mask
from frozenrope.tables.rows.cells import as_strings, normalised_name, resolve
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
OWNER = "\x00owner"  # no user's column is called this
EMPTY: Mapping[Any, Any] = FrozenMapping({})


@frozen
class Kind(Generic[R_co]):
    """A kind of record. Two kinds are equal when their subjects are."""

    subject: Subject
    noun: str = field(eq=False)
    build: Callable[[Chunk], Iterable[R_co]] = field(eq=False)
    label: Callable[["RowSet"], pl.Series] = field(eq=False)
    fields: tuple[str, ...] = field(default=(), eq=False)  # the columns that a record is made of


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
    places: tuple[str, ...] = ()  # the labels in which a row's parts may differ
    places_hint: str = ""  # what to do where that makes a key ambiguous
    sums: tuple[tuple[str, Rule], ...] = ()
    absent: tuple[tuple[str, str], ...] = ()  # columns that the source lacked, each with a hint
    selected: tuple[tuple[tuple[Subject, Hashable], str], ...] = ()  # a typed stat, and its column
    windows: tuple[tuple[str, Hashable], ...] = ()  # a column, and a window that went into it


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


@frozen(eq=False)
class Pairing:
    """The rows that pairs were made of, and where each pair's two are among them."""

    source: "RowSet"
    at: pl.DataFrame  # with the columns "now" and "next"


@frozen(eq=False)
class RowSet:
    frame: pl.DataFrame
    height: int  # a frame of no columns doesn't know it
    kind: Kind[Any]  # only the table that holds these rows knows its type
    roles: Roles = field(factory=Roles)
    row_numbers: pl.Series | None = None  # in their file or frame
    faults: Mapping[str, Fault] = EMPTY
    notations: Mapping[str, Hashable] = EMPTY  # a reader's record of how each column was written
    computed: Mapping[Hashable, pl.Series] = EMPTY  # the values of windows, which rows then keep
    parts: Parts | None = None
    pairing: Pairing | None = None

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
        return pl.Series(np.arange(self.height, dtype=np.uint32))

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
            {node: cells[at] for node, cells in self.computed.items()},
            self.parts and Parts(self.parts.ids[at], self.parts.frame),
            self.pairing and Pairing(self.pairing.source, self.pairing.at[at]),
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
        roles = Roles(
            name=names.get(was.name or ""),
            names=was.names,
            ids=tuple(names[each] for each in was.ids if each in names),
            person=names.get(was.person or ""),
            year=names.get(was.year or ""),
            places=tuple(names[each] for each in was.places if each in names),
            places_hint=was.places_hint,
        )
        return RowSet(
            *(renamed(self.frame), self.height, ROWS, roles, self.row_numbers),
            *(kept(self.faults), kept(self.notations)),
            parts=parts
            and Parts(parts.ids, pl.DataFrame([*renamed(parts.frame), parts.frame[OWNER]])),
        )

    def _text_as_numbers(self, text: pl.Series) -> pl.Series:
        if (fault := self.faults.get(text.name)) and fault.reasons.count():
            raise fault.error(fault.reasons.drop_nulls()[0])
        numbers = text.cast(pl.Float64, strict=False)
        for word in text.filter(numbers.is_null()).drop_nulls()[:1]:
            raise FrozenropeError(
                f"Column {text.name!r} holds {word!r:.60}, which is not a number; "
                f"to fit its values as categories, write category({text.name!r})."
            )
        return numbers


def end_to_end(sets: Sequence[RowSet]) -> RowSet:
    """All the rows, with columns matched by name and missing where a set lacks them."""
    if len(sets) == 1:
        return sets[0]
    spelling = {normalised_name(name): name for each in reversed(sets) for name in each.names}
    alike = [_spelled(each, spelling) for each in sets]
    first = alike[0]

    def joined(cells: Iterable[pl.Series | None]) -> pl.Series:
        filled = (
            pl.repeat(None, rows.height, eager=True) if each is None else each
            for each, rows in zip(cells, sets, strict=True)
        )
        return _stacked([each.to_frame("cells") for each in filled]).to_series()

    errors = {name: fault.error for each in alike for name, fault in each.faults.items()}
    reasons = [{name: fault.reasons for name, fault in each.faults.items()} for each in alike]
    # A window's value that some of the sets lack would be mistaken for an unknown one.
    shared = [node for node in first.computed if all(node in each.computed for each in alike)]
    has_numbers = any(each.row_numbers is not None for each in alike)
    return evolve(
        first,
        frame=_stacked([each.frame for each in alike]),
        height=sum(each.height for each in sets),
        row_numbers=joined(each.row_numbers for each in alike) if has_numbers else None,
        faults={n: Fault(joined(each.get(n) for each in reasons), e) for n, e in errors.items()},
        computed={node: joined(each.computed[node] for each in alike) for node in shared},
        parts=_stacked_parts(alike),
        pairing=_stacked_pairing([each.pairing for each in alike]),
    )


def _stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise FrozenropeError(f"A column holds unlike kinds of value: {cause}.") from None


def _stacked_parts(sets: Sequence[RowSet]) -> Parts | None:
    """Each row's id becomes its position, so that those of different sets can't clash."""
    names = {name for each in sets if each.parts for name in each.parts.frame.columns}
    ids, frames, start = [], [], 0
    for each in sets:
        owners, frame = parts_with_owners(each, [n for n in each.names if n in names])
        ids.append((each.positions + start).set(~each.positions.is_in(owners.implode()), None))
        frames.append(frame.with_columns((owners + start).alias(OWNER)))
        start += each.height
    return Parts(pl.concat(ids), _stacked(frames)) if names else None


def parts_with_owners(rows: RowSet, names: Sequence[str]) -> tuple[pl.Series, pl.DataFrame]:
    """The position of each part's row, and these columns of the parts."""
    if rows.parts is None:
        return rows.positions.clear(), rows.frame[list(names)].clear()
    own, (owners, at) = rows.parts.frame, rows.parts.links
    return owners, pl.DataFrame(
        [own[n][at] if n in own.columns else rows.frame[n][owners] for n in names]
    )


def _stacked_pairing(pairings: Sequence[Pairing | None]) -> Pairing | None:
    known = [
        each for each in pairings if each and pairings[0] and each.source is pairings[0].source
    ]
    is_one_source = len(known) == len(pairings)
    return Pairing(known[0].source, pl.concat(each.at for each in known)) if is_one_source else None


def _spelled(rows: RowSet, spelling: Mapping[str, str]) -> RowSet:
    wanted = {name: spelling[normalised_name(name)] for name in rows.names}
    names = {old: old if new in rows.names else new for old, new in wanted.items()}
    if tuple(names.values()) == rows.names:
        return rows
    return evolve(rows.renamed(names), kind=rows.kind, computed=rows.computed)


def _row_labels(rows: RowSet) -> pl.Series:
    numbers = rows.positions if rows.row_numbers is None else rows.row_numbers
    numbered, name = "row " + numbers.cast(pl.String), rows.name_column
    if name is None:
        return numbered
    years = [as_strings(rows.frame[year]) for year in [rows.roles.year] if year in rows.names]
    words = map(pl.lit, [*years, as_strings(rows.frame[name]).fill_null(numbered)])
    return pl.select(pl.concat_str(words, separator=" ", ignore_nulls=True)).to_series()


ROWS = Kind[Row](Row, "row", rows_of_chunk, _row_labels)
