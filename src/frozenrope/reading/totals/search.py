"""The search for totals and clutter, from the cheap checks to the costly ones.

The rules that are cited by number are in this package's `__init__.py`.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import polars as pl
from attrs import evolve

from frozenrope.reading.columns.convert import convert_column
from frozenrope.reading.columns.evidence import Sign
from frozenrope.reading.columns.infer import Content, Reading, infer_readings
from frozenrope.reading.columns.survey import survey_batches
from frozenrope.reading.formats.batches import Batch, BatchCache, RawSource
from frozenrope.reading.formats.headings import (
    DOUBTFUL_TOTAL_LABEL,
    STATISTIC_LABEL,
    SUBTOTAL_LABEL,
)
from frozenrope.reading.formats.options import Options
from frozenrope.reading.totals.arithmetic import AddingUp, find_rows_that_add_up
from frozenrope.reading.totals.clutter import confirm_clutter
from frozenrope.reading.totals.marks import find_marked_rows
from frozenrope.reading.totals.row_ids import (
    RowId,
    Suspects,
    group_by_file,
    labels_matching,
)
from frozenrope.tables.rows import SetAside


class Findings(NamedTuple):
    set_aside: dict[RowId, SetAside]  # each with its label, and the reason to leave it out
    kept_totals: Suspects  # by rule 7


def find_rows_to_set_aside(
    batches: BatchCache,
    load_all_columns: Callable[[], BatchCache],
    source: RawSource,
    options: Options,
) -> Findings:
    """Return the rows that are totals or clutter, and those that are kept but may be totals.

    `batches` need hold only the columns of labels and ranks (`marks.columns_that_mark_rows`).
    `load_all_columns` is called only if those leave some row in doubt.
    """
    marked = find_marked_rows(batches, source)
    set_aside = {row: _describe_total(row, label) for row, label in marked.totals.items()}
    if marked.clutter_candidates:
        set_aside |= confirm_clutter(load_all_columns(), source, marked.clutter_candidates)
    suspects = {row: label for row, label in marked.suspects.items() if row not in set_aside}
    if not suspects:
        return Findings(set_aside, {})
    confirmed, subtotals = _confirm_suspects(
        load_all_columns(), suspects, set_aside, source, options
    )
    doubtful = labels_matching(DOUBTFUL_TOTAL_LABEL, {row: suspects[row] for row in confirmed})
    totals = (row for row in confirmed if row not in doubtful)
    set_aside |= {row: _describe_total(row, suspects[row]) for row in totals}
    statistics = _other_statistics(suspects, set_aside)
    set_aside |= {row: _describe_total(row, suspects[row]) for row in statistics}
    kept = {*doubtful, *subtotals, *labels_matching(SUBTOTAL_LABEL, suspects)} - set_aside.keys()
    return Findings(set_aside, {row: suspects[row] for row in kept})


def _describe_total(row: RowId, label: str | None) -> SetAside:
    if label is None:
        _, number = row
        return SetAside(f"row {number}", "a total with no name")
    return SetAside(label, "a total or an average")


def _confirm_suspects(
    batches: BatchCache,
    suspects: Suspects,
    set_aside: Mapping[RowId, SetAside],
    source: RawSource,
    options: Options,
) -> AddingUp:
    """Return the suspects whose figures sum up the rows that have not been set aside (rule 5)."""
    readings = _readings_of_figures(batches, suspects, set_aside, source, options)
    dropped = group_by_file(set_aside)

    def rows_that_add_up(readings: Mapping[str, Reading]) -> AddingUp:
        converted = (_convert_figures(batch.drop_rows(dropped), readings) for batch in batches)
        return find_rows_that_add_up(converted, suspects, list(readings))

    found = rows_that_add_up(readings)
    if any(reading.notation.in_thirds for reading in readings.values()):
        # A spreadsheet adds 6.1 and 5.2 innings as decimals, so its total may be 11.3.
        more = rows_that_add_up({name: _as_decimals(readings[name]) for name in readings})
        return AddingUp(found.totals + more.totals, found.subtotals + more.subtotals)
    return found


def _readings_of_figures(
    batches: BatchCache,
    suspects: Suspects,
    set_aside: Iterable[RowId],
    source: RawSource,
    options: Options,
) -> dict[str, Reading]:
    """Return the readings of the columns of numbers in which some suspect has a number.

    They are inferred from the ordinary rows alone, since a total may be written in another way.
    """
    suspect_rows = group_by_file(suspects)
    suspect_batches = (batch.keep_rows(suspect_rows) for batch in batches)
    evidence = survey_batches(suspect_batches, source.names, options)
    names = [name for name in source.names if evidence[name][Sign.NUMBER]]
    not_ordinary = group_by_file([*set_aside, *suspects])
    readings = infer_readings(
        batches,
        load_all_columns=lambda: batches,  # these batches already have every column
        dropped=not_ordinary,
        names=names,
        options=options,
    )
    return {
        name: reading
        for name, reading in readings.items()
        if reading.evidence[Sign.NUMBER] and reading.content != "text"
    }


def _convert_figures(batch: Batch, readings: Mapping[str, Reading]) -> Batch:
    """Return the batch with these columns as floats, or as text with its numbers in Python's form.

    The readings come from the ordinary rows, but a suspect may have a word or a fraction in a
    column of integers. So each column is converted in the most lenient way.
    """

    def convert(cells: pl.Series) -> pl.Series:
        content: Content = "numbers with words" if cells.dtype == pl.String else "floats"
        return convert_column(cells, evolve(readings[cells.name], content=content))

    return batch.replace_columns(convert(batch.frame[name]) for name in readings)


def _as_decimals(reading: Reading) -> Reading:
    return evolve(reading, notation=evolve(reading.notation, in_thirds=False))


def _other_statistics(suspects: Suspects, set_aside: Mapping[RowId, SetAside]) -> list[RowId]:
    """Return the suspects such as Min and Median, in files that have a row of averages (rule 6)."""
    labels = {row: entry.label for row, entry in set_aside.items()}
    paths_with_averages = {path for path, _ in labels_matching("(?i)average|avg|mean", labels)}
    statistics = labels_matching(STATISTIC_LABEL, suspects)
    return [(path, number) for path, number in statistics if path in paths_with_averages]
