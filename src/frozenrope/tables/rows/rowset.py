"""`RowSet`, the inside of a table: its cells, and what is known of each column and row."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeAlias, TypeVar

import polars as pl
from attrs import evolve, field, frozen

from frozenrope.core import FrozenMapping, FrozenropeError
from frozenrope.numeric import Indices, Mask
from frozenrope.tables.rows.building import Chunk, build_plain_rows
from frozenrope.tables.rows.cells import as_strings
from frozenrope.tables.rows.column_names import resolve
from frozenrope.tables.rows.origins import Origin
from frozenrope.tables.rows.records import R_co, Row, Subject
from frozenrope.tables.rows.roles import Roles, rename_roles

T = TypeVar("T")

Selection: TypeAlias = Indices | Mask | slice | pl.Series
"""A choice of rows: their positions, a mask or a slice."""

# Records are built so many at a time. Larger chunks have less overhead for each record, but take
# more memory and delay the first record.
RECORDS_PER_CHUNK = 500

# The column that says which row a part belongs to. The NUL keeps it from any user's names.
OWNER = "\x00owner"

EMPTY: Mapping[Any, Any] = FrozenMapping({})


@frozen
class Kind(Generic[R_co]):
    """A kind of record, with how to build and name one. Kinds are equal when their subjects are."""

    subject: Subject
    noun: str = field(eq=False)  # what one record is called in a message, such as "row"
    build: Callable[[Chunk], Iterable[R_co]] = field(eq=False)
    label: Callable[["RowSet"], pl.Series] = field(eq=False)  # gives what each row is called
    # The columns that a record is built from. A plain `Row` lists none, and takes them all.
    fields: tuple[str, ...] = field(default=(), eq=False)
    # For a kind of pair, the kind of the records that were paired.
    single: "Kind[object] | None" = field(default=None, eq=False)


@frozen(eq=False)
class Fault:
    """The reader's reasons why the cells of a text column can't be used as numbers.

    The error is put off until someone asks for the column's numbers, since most never will.
    """

    reasons: pl.Series  # one for each row, and null where the cell is fine
    error: type[FrozenropeError] = FrozenropeError


@frozen(eq=False)
class Parts:
    """The rows that some of a table's rows are the sums of, such as a traded season's stints."""

    ids: pl.Series  # an id for each of the table's rows, and null if it has no parts
    # A row for each part, with the id of the row that owns it under OWNER. In any column that this
    # frame lacks, a part has the same value as its owner.
    frame: pl.DataFrame

    @cached_property
    def links(self) -> list[pl.Series]:
        """Two columns, in the rows' order: each part's owner's position, and its own in `frame`."""
        owner_positions = self.ids.is_not_null().arg_true()
        owners = pl.DataFrame({OWNER: self.ids[owner_positions], "row": owner_positions})
        parts = self.frame[[OWNER]].with_row_index("part")
        return owners.join(parts, on=OWNER, maintain_order="left_right").drop(OWNER).get_columns()


@frozen(eq=False)
class RowSet:
    """A frame of cells, with the facts that must follow its rows and columns through every verb."""

    frame: pl.DataFrame
    height: int  # kept apart, because a frame of no columns doesn't know its height
    kind: Kind[Any]  # only the table that holds these rows knows their static type
    roles: Roles = field(factory=Roles)
    row_numbers: pl.Series | None = None  # each row's number in its file or frame, for messages
    faults: Mapping[str, Fault] = EMPTY
    notations: Mapping[str, Hashable] = EMPTY  # a reader's record of how each column was written
    origins: Mapping[str, Origin] = EMPTY  # only of the columns that depend on other rows
    parts: Parts | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(self.frame.columns)

    @property
    def name_column(self) -> str | None:
        """The column that holds each row's name, or else the first column of text."""
        if self.roles.name in self.names:
            return self.roles.name
        return next((cells.name for cells in self.frame if cells.dtype == pl.String), None)

    @cached_property
    def positions(self) -> pl.Series:
        """The position of each row, from 0."""
        return pl.int_range(self.height, dtype=pl.get_index_type(), eager=True)

    def column(self, name: str) -> pl.Series:
        """Return the column that a user's name means, or raise an error if the source lacked it."""
        if hint := dict(self.roles.absent).get(name):
            raise FrozenropeError(hint)
        return self.frame.get_column(resolve(name, self.names))

    def numeric_column(self, name: str) -> pl.Series:
        """Return a column as numbers, or raise an error that names a cell which is not one."""
        cells = self.column(name)
        if hint := dict(self.roles.meaningless).get(cells.name):
            raise FrozenropeError(hint)
        if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
            return self._parse_numbers(cells.cast(pl.String))
        if not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
            raise FrozenropeError(f"Column {cells.name!r} holds {cells.dtype} values, not numbers.")
        return cells

    def are_mixed(self, key: str) -> pl.Series:
        """Return a mask of the rows that span several values of a key, as a career spans years."""
        cells = self.frame[key]
        last_year = self.roles.last_year_column(key)
        if last_year in self.names:
            return (cells < self.frame[last_year]).fill_null(False)
        if last_year is not None:  # that column was dropped, so any row may span several years
            return cells.is_not_null()
        are_marked = as_strings(cells).str.contains(self.roles.several)
        if self.parts is None or self.parts_lack(key):
            return are_marked.fill_null(False)
        return are_marked.fill_null(self.parts.ids.is_not_null())

    def parts_lack(self, key: str) -> bool:
        """Return whether there are parts, and a key came from another table and is not on them."""
        return self.parts is not None and key not in self.parts.frame.columns

    def has_mixed(self, key: str) -> bool:
        """Return whether any row spans several values of a key."""
        if key not in self._has_mixed_cache:
            may_span = key in self.roles.spannable_keys and key in self.names
            self._has_mixed_cache[key] = may_span and self.are_mixed(key).any()
        return self._has_mixed_cache[key]

    def are_short_lines(self) -> pl.Series:
        """Return a mask of the parts of qualified seasons that are too short to qualify."""
        rule = self.roles.qualifying
        if rule is None or not rule.has_short_lines:
            return pl.repeat(False, self.height, eager=True)
        return ~self.frame[rule.flag].fill_null(True)

    @property
    def spans_years(self) -> bool:
        """Whether any row is a total of several years."""
        return any(self.has_mixed(first_year) for first_year, _ in self.roles.spans)

    @cached_property
    def _has_mixed_cache(self) -> dict[str, bool]:
        return {}

    def records(self) -> Iterator[Any]:
        """Yield each row as a record of its kind."""
        columns = list(map(self.frame.get_column, self.kind.fields or self.names))
        for start in range(0, self.height, RECORDS_PER_CHUNK):
            height = min(RECORDS_PER_CHUNK, self.height - start)
            cells = {column.name: column.slice(start, height).to_list() for column in columns}
            faults = {
                name: fault.reasons.slice(start, height).to_list()
                for name, fault in self.faults.items()
            }
            yield from self.kind.build(Chunk(height, cells, faults))

    def take(self, rows: Selection) -> "RowSet":
        """Return the rows at some positions, a mask or a slice. A null gives a blank row."""
        positions = self.positions[rows] if isinstance(rows, slice) else pl.Series(rows)
        if positions.dtype == pl.Boolean:
            if positions.all(ignore_nulls=False):
                return self
            positions = positions.arg_true()
        # Polars takes a plain slice without copying.
        selection = rows if isinstance(rows, slice) and not rows.step else positions
        return RowSet(
            frame=self.frame[selection] if self.names else self.frame,
            height=len(positions),
            kind=self.kind,
            roles=self.roles,
            row_numbers=None if self.row_numbers is None else self.row_numbers[positions],
            faults={
                name: Fault(fault.reasons[positions], fault.error)
                for name, fault in self.faults.items()
            },
            notations=self.notations,
            origins=self.origins,
            parts=self.parts and Parts(self.parts.ids[positions], self.parts.frame),
        )

    def with_columns(self, columns: Iterable[pl.Series]) -> "RowSet":
        """Return the rows with these columns added, each replacing any column of the same name."""
        by_name = self.frame.to_dict() | {cells.name: cells for cells in columns}
        return evolve(self, frame=pl.DataFrame(list(by_name.values())))

    def select_as(self, new_names: Mapping[str, str]) -> "RowSet":
        """Return plain rows that have only the columns in `new_names`, each under its new name."""

        def rename(by_column: Mapping[str, T]) -> dict[str, T]:
            return {new: by_column[old] for old, new in new_names.items() if old in by_column}

        def rename_parts(parts: Parts) -> Parts:
            columns = pl.DataFrame(rename(parts.frame.to_dict()))
            return Parts(parts.ids, pl.DataFrame([*columns, parts.frame[OWNER]]))

        # If no row spans several years, the year stays a plain key when the last year is dropped.
        spans = tuple(span for span in self.roles.spans if self.has_mixed(span[0]))
        roles = evolve(self.roles, spans=spans)
        if roles.name in new_names and roles.person and roles.person not in new_names:
            names = self.frame.select(roles.name, roles.person).drop_nulls().unique().to_series()
            roles = evolve(
                roles, namesakes=tuple(names.filter(names.is_duplicated()).unique().sort())
            )
        return RowSet(
            frame=pl.DataFrame(rename(self.frame.to_dict())),
            height=self.height,
            kind=ROWS,
            roles=rename_roles(roles, new_names),
            row_numbers=self.row_numbers,
            faults=rename(self.faults),
            notations=rename(self.notations),
            origins={
                name: origin.renamed(new_names.get) for name, origin in rename(self.origins).items()
            },
            parts=self.parts and rename_parts(self.parts),
        )

    def _parse_numbers(self, text: pl.Series) -> pl.Series:
        """Return a text column as floats, or raise an error that names a cell which isn't one."""
        fault = self.faults.get(text.name)
        if fault and fault.reasons.count():
            raise fault.error(fault.reasons.drop_nulls()[0])
        numbers = text.cast(pl.Float64, strict=False)
        words = text.filter(numbers.is_null()).drop_nulls()
        if len(words) and not numbers.count():
            raise FrozenropeError(
                f"Column {text.name!r} holds text such as {words[0]!r:.60}, not numbers. To use it "
                f"in a model, write category({text.name!r}); to put the rows in its order, "
                f".sort_by({text.name!r}); for its values, category({text.name!r})(table)."
            )
        if len(words):
            raise FrozenropeError(
                f"Column {text.name!r} holds {words[0]!r:.60}, which is not a number; "
                f"to fit its values as categories, write category({text.name!r}), or if it means "
                f"unknown, read the rows with missing=[{words[0]!r:.60}]."
            )
        return numbers


def parts_with_owners(rows: RowSet, names: Sequence[str]) -> tuple[pl.Series, pl.DataFrame]:
    """Return the position of the row that owns each part, and these columns of the parts."""
    if rows.parts is None:
        return rows.positions.clear(), rows.frame[list(names)].clear()
    parts = rows.parts.frame
    owners, part_positions = rows.parts.links
    columns = [
        parts[name][part_positions] if name in parts.columns else rows.frame[name][owners]
        for name in names
    ]
    return owners, pl.DataFrame(columns)


def _label_plain_rows(rows: RowSet) -> pl.Series:
    """Return what each row is called: its year and its name where it has them, or else "row 7"."""
    if rows.name_column is None:
        return _label_by_number(rows)
    names = as_strings(rows.frame[rows.name_column])
    if names.has_nulls():
        names = names.fill_null(_label_by_number(rows))
    if rows.roles.year not in rows.names:
        return names
    years = as_strings(rows.frame[rows.roles.year])
    label = pl.concat_str([pl.lit(years), pl.lit(names)], separator=" ", ignore_nulls=True)
    return pl.select(label).to_series()


def _label_by_number(rows: RowSet) -> pl.Series:
    numbers = rows.positions if rows.row_numbers is None else rows.row_numbers
    return "row " + numbers.cast(pl.String)


# The kind of plain rows, which is the kind of any table that has no record class.
ROWS = Kind[Row](Row, "row", build_plain_rows, _label_plain_rows)
