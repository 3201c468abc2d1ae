"""The one door through which every file and frame becomes a table.

`read_tables` takes these steps.

1. Load the needed columns, and the few that can mark a row as a total.
2. Find the totals and other rows that are not data (`totals/`).
3. Add up each column's evidence over the remaining rows, and decide how to read it (`columns/`).
4. Convert each batch, when it is asked for.
5. If some rows are a traded player's stints and others their sum, count each season once.
6. If a record was given, check the rows against it.

Every decision is made before any cell is converted, so all of the batches are read in one way.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import toolz
from attrs import evolve, frozen

from frozenrope.core import counted, listed
from frozenrope.reading.columns.convert import convert_column, convert_to_ordered, find_faults
from frozenrope.reading.columns.declared import (
    convert_to_declared,
    match_fields_to_columns,
    require_no_blanks,
)
from frozenrope.reading.columns.evidence import Sign
from frozenrope.reading.columns.infer import Reading, infer_readings
from frozenrope.reading.formats.batches import ROW, Batch, BatchCache, RawSource, RowsByFile
from frozenrope.reading.formats.options import Options
from frozenrope.reading.formats.plain_numbers import cast_plain_numbers
from frozenrope.reading.records import declared_table
from frozenrope.reading.totals import columns_that_mark_rows, find_rows_to_set_aside, group_by_file
from frozenrope.tables.rows import (
    EMPTY,
    ROWS,
    YEARS,
    Names,
    Provenance,
    Row,
    RowSet,
    among,
    infer_roles,
    naming_columns,
    resolve,
)
from frozenrope.tables.stats import Declared
from frozenrope.tables.verbs import Table, rows_in, stacked, with_rows


@frozen
class Conventions:
    """What a reader is told about baseball, of which this package knows little itself.

    A traded player's stints are the *parts* of the row that sums up his season.
    """

    # The rule for when two names are one person.
    names: Names
    # Return whether some rows may be the sums of others. Of text, it needs only the distinct cells.
    has_parts: Callable[[Mapping[str, pl.Series]], bool]
    # Return the rows with each season counted once, and any notes for the user.
    with_parts: Callable[[RowSet], tuple[RowSet, list[str]]]
    # Return every row, with those that are sums marked as such.
    marked: Callable[[RowSet], RowSet]


@frozen(eq=False)
class ConvertedTables:
    """A table for each batch, converted anew on each pass. The first lists what was set aside."""

    batches: Iterable[Batch]
    readings: Mapping[str, Reading] | None  # None takes every column as it is
    dropped: RowsByFile
    provenance: Provenance
    name_rule: Names
    category_orders: Mapping[str, pl.Enum]
    fields: Mapping[str, Declared] = EMPTY  # a record's fields, by column
    is_exact: Callable[[Batch], bool] = lambda _: False  # whether to take fields' cells as they are

    def __iter__(self) -> Iterator[Table[Row]]:
        provenance = self.provenance
        for batch in self.batches:
            rows = self._convert(batch.drop_rows(self.dropped))
            yield Table(rows, provenance=provenance + batch.provenance)
            provenance = Provenance(provenance.covers)

    def _convert(self, batch: Batch) -> RowSet:
        inferred = toolz.dissoc(self.readings or {}, *self.fields, *self.category_orders)
        converted = {
            **{name: convert_column(batch.frame[name], inferred[name]) for name in inferred},
            **self._convert_fields(batch),
            **self._convert_categories(batch),
        }
        names = [cells.name for cells in batch.columns] if self.readings is None else self.readings
        frame = pl.DataFrame(
            {name: converted[name] if name in converted else batch.frame[name] for name in names}
        )
        faults = {
            name: fault
            for name, reading in inferred.items()
            if (fault := find_faults(frame[name], batch, reading))
        }
        notations = {
            name: reading.notation
            for name, reading in inferred.items()
            if reading.evidence[Sign.NUMBER]
        }
        roles = infer_roles(frame.columns, self.name_rule)
        return RowSet(frame, batch.frame.height, ROWS, roles, batch.frame[ROW], faults, notations)

    def _convert_fields(self, batch: Batch) -> dict[str, pl.Series]:
        readings = self.readings or {}
        return {
            name: convert_to_declared(batch, name, readings[name], field, self.is_exact(batch))
            for name, field in self.fields.items()
        }

    def _convert_categories(self, batch: Batch) -> dict[str, pl.Series]:
        """Return the columns of ordered categories, but for any that is declared as not text."""
        names = (cells.name for cells in batch.columns if cells.name in self.category_orders)
        return {
            name: convert_to_ordered(batch, name, self.category_orders[name])
            for name in names
            if name not in self.fields or self.fields[name].type is str
        }


@frozen(eq=False)
class TablesWithSumsMarked:
    """Tables in which a row that sums up others is marked so, even if its file keeps every row."""

    tables: Iterable[Table[Row]]
    conventions: Conventions

    def __iter__(self) -> Iterator[Table[Row]]:
        return (with_rows(table, self.conventions.marked(rows_in(table))) for table in self.tables)


@frozen(eq=False)
class RecordTables:
    """Tables whose columns were read as a record declares, as tables of that record."""

    tables: Iterable[Table[Row]]
    paths: Sequence[Path | None]  # each table's file, for errors
    record: type
    fields: Mapping[str, Declared]  # by column

    def __iter__(self) -> Iterator[Table[Any]]:
        field_names = {column: field.name for column, field in self.fields.items()}
        for table, path in zip(self.tables, self.paths, strict=True):
            rows = rows_in(table)
            numbers = rows.positions if rows.row_numbers is None else rows.row_numbers
            require_no_blanks(Batch(rows.frame.with_columns(numbers.alias(ROW)), path), self.fields)
            yield declared_table(rows, self.record, field_names, table._provenance)


class TidyTables(NamedTuple):
    """Tidy tables, with the file that each came from, or None if that is not one file."""

    tables: Iterable[Table[Row]]
    paths: Sequence[Path | None]


def read_tables(
    source: RawSource,
    needed: Sequence[str] | None,
    conventions: Conventions,
    options: Options,
    is_bounded: bool = False,
) -> Iterable[Table[Any]]:
    """Return a source's rows as one table or more, which can be gone through many times.

    They have at least the `needed` columns, or all if that is None. If the options give a record,
    they are tables of that record, with its every field. If `is_bounded`, batches beyond a fixed
    amount of memory wait on disk.
    """

    def mark_sums(tables: Iterable[Table[Row]]) -> Iterable[Table[Row]]:
        return TablesWithSumsMarked(tables, conventions) if options.tidy else tables

    if options.record is not None:
        fields = match_fields_to_columns(options.record, source.names, "The frame")
        field_options = _options_for_fields(options, fields)
        tidy = _read_tidily(source, list(fields), conventions, field_options, is_bounded, fields)
        return RecordTables(mark_sums(tidy.tables), tidy.paths, options.record, fields)
    if options.tidy and not source.has_exact_cells:
        return mark_sums(_read_tidily(source, needed, conventions, options, is_bounded).tables)
    return mark_sums(_read_verbatim(source, needed, conventions.names, is_bounded))


def _options_for_fields(options: Options, fields: Mapping[str, Declared]) -> Options:
    """Return options in which the record, and no longer a column's name, says what is innings."""
    declared_innings = [column for column, field in fields.items() if field.is_innings]
    undeclared = [column for column, field in fields.items() if field.may_be_innings(column)]
    return evolve(
        options,
        record=None,
        innings=[*declared_innings, *(options.innings or ())],
        possible_innings=tuple(undeclared) if options.innings is None else (),
    )


def _read_tidily(
    source: RawSource,
    needed: Sequence[str] | None,
    conventions: Conventions,
    options: Options,
    is_bounded: bool,
    fields: Mapping[str, Declared] = EMPTY,
) -> TidyTables:
    """Return the needed columns and those that name the rows, by steps 1 to 5."""
    for name in options.innings or ():
        resolve(name, source.names)  # raises an error if there is no such column
    text_fields = [name for name, field in fields.items() if field.type is str]

    def load(names: Sequence[str], as_text: Sequence[str] = ()) -> BatchCache:
        return BatchCache(source.batches(names, [*as_text, *text_fields]), is_bounded)

    kept = _in_source_order(source, source.names if needed is None else needed, _row_labels(source))
    loaded = _in_source_order(source, kept, columns_that_mark_rows(source))
    batches = load(loaded)

    @cache
    def load_all_columns() -> BatchCache:
        return batches if len(loaded) == len(source.names) else load(source.names)

    has_parts = options.tidy and _may_have_parts(batches, source, conventions)
    if has_parts:  # any column may be needed to tie stints to their totals
        batches = load_all_columns()
        kept = list(source.names)

    dropped, of_rows = _rows_to_drop(batches, load_all_columns, source, options)
    readings = infer_readings(batches, load_all_columns, dropped, kept, options)
    if to_reread := [name for name, reading in readings.items() if reading.needs_original_text]:
        batches = load(kept, as_text=to_reread)
        readings = infer_readings(batches, load_all_columns, dropped, kept, options)
    readings = _without_empty_unnamed_columns(readings, source, needed or ())

    def is_exact(batch: Batch) -> bool:
        return not batch.was_text and (batch.path in source.exact_paths or not options.tidy)

    tables = ConvertedTables(
        batches,
        readings,
        dropped,
        of_rows.noting(_notation_notes(readings)),
        conventions.names,
        source.category_orders,
        fields,
        is_exact,
    )
    tidy = TidyTables(tables, batches.paths)
    return _count_each_season_once(tidy, conventions) if has_parts else tidy


def _in_source_order(source: RawSource, *groups: Iterable[str]) -> list[str]:
    """Return the columns that are in any of the groups, in the source's order."""
    chosen = set(toolz.concat(groups))
    return [name for name in source.names if name in chosen]


def _row_labels(source: RawSource) -> list[str]:
    """Return the columns by which a row is called in messages: a name, and any year."""
    names = naming_columns(source.names) or source.text_names
    return [*names[:1], *among(YEARS, source.names)[:1]]


def _may_have_parts(batches: BatchCache, source: RawSource, conventions: Conventions) -> bool:
    return any(
        conventions.has_parts(batch.frame.to_dict() | batch.distinct_words)
        for batch in batches
        if batch.path not in source.exact_paths
    )


def _rows_to_drop(
    batches: BatchCache,
    load_all_columns: Callable[[], BatchCache],
    source: RawSource,
    options: Options,
) -> tuple[RowsByFile, Provenance]:
    """Return the numbers of the rows that are not data, and an account of those and the
    doubtful.
    """
    if not options.tidy:
        return {}, Provenance()
    entries, kept_totals = find_rows_to_set_aside(batches, load_all_columns, source, options)
    rows = [(path, number) for path, number in entries if path not in source.exact_paths]
    in_order = sorted(rows, key=lambda row: (str(row[0]), row[1]))
    kept = Counter(label for row, label in kept_totals.items() if row[0] not in source.exact_paths)
    notes = (_kept_totals_note(kept),) if kept else ()
    set_aside = tuple(entries[row] for row in in_order)
    return group_by_file(rows), Provenance(notes=notes, set_aside=set_aside)


def _kept_totals_note(labels: Counter[str | None]) -> str:
    called = [f"called {listed(map(repr, sorted(filter(None, labels))))}"] if any(labels) else []
    nameless = ["with no name"] if None in labels else []
    return (
        f"Kept {counted(labels.total(), 'row')} {' or '.join(called + nameless)}. If such a row "
        "adds up others, leave it out with where, or it will be counted twice."
    )


def _without_empty_unnamed_columns(
    readings: Mapping[str, Reading], source: RawSource, needed: Collection[str]
) -> dict[str, Reading]:
    """Return the readings but those of columns with no heading and no cells, unless needed."""
    unwanted = set(source.unnamed_columns) - set(needed)
    return {
        name: reading
        for name, reading in readings.items()
        if reading.evidence.sightings or name not in unwanted
    }


def _notation_notes(readings: Mapping[str, Reading]) -> tuple[str, ...]:
    """Return a note for each column that is read in a way that its user might not expect."""
    notations = [reading.notation for reading in readings.values()]
    innings_notes = (
        f"{notation.column} is read as innings: .1 and .2 are thirds."
        for notation in notations
        if notation.in_thirds
    )
    comma_notes = (
        f"{notation.column} is read with a decimal comma, as other columns show."
        for notation in notations
        if notation.is_mark_assumed and notation.decimal_mark == ","
    )
    return (*innings_notes, *comma_notes)


def _count_each_season_once(tidy: TidyTables, conventions: Conventions) -> TidyTables:
    """Return all the rows as one table, since a total and its stints may be in two batches."""
    table = stacked(list(tidy.tables))
    rows, notes = conventions.with_parts(rows_in(table))
    path = tidy.paths[0] if len(set(tidy.paths)) == 1 else None
    return TidyTables([Table(rows, provenance=table._provenance.noting(notes))], [path])


def _read_verbatim(
    source: RawSource, needed: Sequence[str] | None, name_rule: Names, is_bounded: bool
) -> Iterable[Table[Row]]:
    """Return every row as it is, except that a file's columns of plain numbers become numbers."""
    # With no column needed, one is read all the same, to count the rows.
    names = [name for name in source.names if needed is None or name in needed] or source.names[:1]
    batches = BatchCache(source.batches(names, as_text=names), is_bounded)
    dtypes = toolz.dissoc(_plain_number_dtypes(batches, names), *source.category_orders)
    casts = [pl.col(name).cast(dtype) for name, dtype in dtypes.items()]
    typed = BatchCache((batch.replace_columns(casts) for batch in batches), is_bounded)
    return ConvertedTables(typed, None, {}, Provenance(), name_rule, source.category_orders)


def _plain_number_dtypes(batches: BatchCache, names: Sequence[str]) -> dict[str, type[pl.DataType]]:
    """Return a type for each column of a file's text whose every cell is a plain number or null."""
    batch_dtypes: dict[str, set[pl.DataType]] = defaultdict(set)
    for batch in batches:
        if not batch.was_text:
            continue
        parsed = cast_plain_numbers(batch.frame, names)
        for cells in batch.columns:
            if cells.count():
                numbers = parsed[cells.name]
                is_lossless = numbers.count() == cells.count()  # so a cell such as NA keeps it text
                batch_dtypes[cells.name].add(numbers.dtype if is_lossless else cells.dtype)
    return {
        name: pl.Float64 if pl.Float64 in dtypes else pl.Int64
        for name, dtypes in batch_dtypes.items()
        if pl.String not in dtypes
    }
