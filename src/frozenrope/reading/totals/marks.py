"""Finding the rows that a label, or the lack of a name or a rank, marks as totals or suspects.

The rules are numbered as in this package's docstring. Only a few columns are looked at, so that a
scan of a wide file stays fast.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl
from toolz import dissoc, merge, unique, valfilter, valmap

from frozenrope.reading.formats.batches import ROW, Batch, RawSource
from frozenrope.reading.formats.cells import tidy_text
from frozenrope.reading.formats.headings import (
    ANY_SUMMARY_LABEL,
    POSSIBLE_TOTAL_LABEL,
    RANK_HEADINGS,
    REGRESSION_LABEL,
    STRICT_TOTAL_LABEL,
    TOTAL_LABEL,
)
from frozenrope.reading.totals.clutter import find_clutter_candidates
from frozenrope.reading.totals.row_ids import (
    MAX_MARKED_ROWS,
    Labels,
    RowId,
    Suspects,
    is_among,
    labels_matching,
    row_ids,
)
from frozenrope.tables.rows import YEARS, among, naming_columns

# A label is looked for in this many columns from the left, whatever their headings. The manual
# quotes this figure.
LEADING_COLUMNS = 3

# A column names the rows if at least this share of its cells are distinct. Names can repeat now and
# then, but a column in which Total is one category of several repeats all the time.
MIN_DISTINCT_SHARE = 0.75


class KeyColumns(NamedTuple):
    """The columns that can mark a row out."""

    naming: list[str]  # those whose headings say that they name the rows, best first
    year: list[str]  # the column of years, if there is one
    ranks: list[str]
    labelled: list[str]  # all those in which a label such as Total is looked for


class Marks(NamedTuple):
    """What one pass over the rows finds, before any of it is judged."""

    labels: Mapping[str, Labels]  # for each column, the rows that have a word such as Total there
    anonymous: Sequence[RowId]  # the rows with no name or no rank, unless there are too many
    clutter_candidates: set[RowId]
    row_count: int


class MarkedRows(NamedTuple):
    """The rows that stand out, by what is to be done about them."""

    totals: Labels  # beyond doubt
    suspects: Suspects  # to be tested by their figures
    clutter_candidates: set[RowId]  # to be checked in all of their columns


def columns_that_mark_rows(source: RawSource) -> list[str]:
    """Return the columns that `find_marked_rows` needs, which even a partial read must load."""
    columns = _key_columns(source)
    return [*columns.labelled, *columns.ranks]


def find_marked_rows(batches: Iterable[Batch], source: RawSource) -> MarkedRows:
    """Return the rows that are surely totals, those that may be, and those that may be clutter.

    The batches may be gone through more than once.
    """
    columns = _key_columns(source)
    marks = _collect_marks(batches, source, columns)
    totals = {
        **_totals_by_label(marks.labels, columns),
        **_totals_in_unheaded_names(batches, marks.labels, columns),
        **_totals_without_name(batches, marks.labels, source),
        **_totals_without_rank(batches, marks.labels, columns),
        **_regression_results(marks.labels, columns),
    }
    if len(totals) == marks.row_count:  # a table of nothing but totals is data
        return MarkedRows({}, {}, marks.clutter_candidates)
    clutter_candidates = marks.clutter_candidates | set(marks.anonymous)
    return MarkedRows(totals, _suspects(marks, totals), clutter_candidates)


def _key_columns(source: RawSource) -> KeyColumns:
    naming = naming_columns(source.names)
    year = among(YEARS, source.names)[:1]
    leading = source.names[:LEADING_COLUMNS]
    if naming:
        others = [name for name in leading if name in source.text_names]
    else:  # a leading column that starts with numbers may have a word far down
        others = [name for name in source.names if name in (*leading, *source.text_names)]
    labelled = list(unique([*naming, *others, *year]))
    return KeyColumns(naming, year, among(RANK_HEADINGS, source.names), labelled)


def _collect_marks(batches: Iterable[Batch], source: RawSource, columns: KeyColumns) -> Marks:
    """Return every mark, in one pass. A mark is no longer collected once too many rows have it."""
    labels: dict[str, dict[RowId, str]] = {name: {} for name in columns.labelled}
    anonymous: list[RowId] = []
    clutter_candidates: set[RowId] = set()
    row_count = 0
    for batch in batches:
        row_count += batch.frame.height
        # A naming column is always searched, since its totals are sure however many there are.
        searched = [
            name
            for name, rows in labels.items()
            if len(rows) <= MAX_MARKED_ROWS or name in columns.naming
        ]
        for name, words in batch.words_where(_is_summary_label, searched).items():
            labels[name] |= _rows_with_words(batch, _label_cells(batch, name, columns), words)
        if len(anonymous) <= MAX_MARKED_ROWS:
            anonymous += _anonymous_rows(batch, source, columns)
        clutter_candidates |= find_clutter_candidates(batch, source)
    return Marks(
        labels=valmap(_without_unpaired_min_or_max, labels),
        anonymous=anonymous if len(anonymous) <= MAX_MARKED_ROWS else [],
        clutter_candidates=clutter_candidates,
        row_count=row_count,
    )


def _is_summary_label(words: pl.Series) -> pl.Series:
    return words.str.contains(ANY_SUMMARY_LABEL)


def _label_cells(batch: Batch, name: str, columns: KeyColumns) -> pl.Series:
    """Return a column with null for each cell that can't be the label of its row."""
    cells = batch.frame[name]
    if name in columns.naming:
        # A team called TOT says nothing of a row that has a player's name.
        for better_name in columns.naming[: columns.naming.index(name)]:
            cells = cells.set(batch.frame[better_name].is_not_null(), None)
        return cells
    # Beside a naming column, MLB is a league or a level.
    return cells.replace("MLB", None) if columns.naming else cells


def _rows_with_words(batch: Batch, cells: pl.Series, words: pl.Series) -> dict[RowId, str]:
    indices = cells.is_in(words.implode()).fill_null(False).arg_true()
    rows = row_ids(batch, batch.frame[ROW][indices])
    return dict(zip(rows, tidy_text(cells[indices]), strict=True))


def _anonymous_rows(batch: Batch, source: RawSource, columns: KeyColumns) -> list[RowId]:
    """Return the rows that have no name, or no rank. It stops at one more than the limit."""
    names = columns.naming
    ranks = columns.ranks
    if not columns.naming:  # the first text may be the names, and the first column the ranks
        names = [name for name in source.text_names if name not in columns.year][:1]
        ranks = [*ranks, *source.names[:1]]
    if not any(batch.frame[name].has_nulls() for name in (*names, *ranks)):
        return []
    has_no_name = pl.all_horizontal(bool(names), *(pl.col(name).is_null() for name in names))
    is_anonymous = pl.any_horizontal(has_no_name, *(pl.col(rank).is_null() for rank in ranks))
    numbers = batch.frame.select(pl.col(ROW).filter(is_anonymous).head(MAX_MARKED_ROWS + 1))
    return row_ids(batch, numbers.to_series())


def _without_unpaired_min_or_max(labels: Labels) -> Labels:
    """Return the labels without any Min or Max that has no partner.

    Min is Minnesota and Max is someone's name, unless they come as a pair. Each of the rarer word
    is paired with the nearest of the other.
    """
    minima = list(labels_matching(r"(?i)^min\.?$", labels))
    maxima = list(labels_matching(r"(?i)^max\.?$", labels))
    rarer, commoner = sorted((minima, maxima), key=len)
    paired = {*rarer, *(_nearest_row(row, commoner) for row in rarer)}
    return dissoc(labels, *({*minima, *maxima} - paired))


def _nearest_row(row: RowId, others: Sequence[RowId]) -> RowId:
    """Return the nearest of the other rows, taking one in the same file if there is any."""
    path, number = row
    return min(others, key=lambda other: (other[0] != path, abs(other[1] - number)))


def _totals_by_label(labels: Mapping[str, Labels], columns: KeyColumns) -> Labels:
    """Return the totals by rule 1: a sure label in a naming column or the column of years."""
    names = (*columns.naming, *columns.year)
    return merge(labels_matching(TOTAL_LABEL, labels[name]) for name in names)


def _totals_in_unheaded_names(
    batches: Iterable[Batch], labels: Mapping[str, Labels], columns: KeyColumns
) -> Labels:
    """Return the totals by rule 2: those of the first column that has any and acts as names do."""
    if columns.naming:
        return {}
    for name, column_labels in labels.items():
        pattern = TOTAL_LABEL if name in columns.year else STRICT_TOTAL_LABEL
        totals = labels_matching(pattern, column_labels)
        if totals and _acts_as_names(batches, name, totals):
            return totals
    return {}


def _acts_as_names(batches: Iterable[Batch], name: str, totals: Labels) -> bool:
    """Return whether a column's other cells outnumber its totals, and are mostly distinct."""
    if len(totals) > MAX_MARKED_ROWS:
        return False
    columns = (batch.frame[name].cast(pl.String).drop_nulls() for batch in batches)
    hashes = np.concatenate([cells.hash().to_numpy() for cells in columns])
    other_count = len(hashes) - len(totals)
    distinct_count = len(np.unique(hashes)) - len(set(totals.values()))
    return other_count > len(totals) and distinct_count >= MIN_DISTINCT_SHARE * other_count


def _totals_without_name(
    batches: Iterable[Batch], labels: Mapping[str, Labels], source: RawSource
) -> Labels:
    """Return the totals by rule 3 that have a strict label, such as Totals, and no other text."""
    totals: dict[RowId, str] = {}
    for name, column_labels in labels.items():
        strict = labels_matching(STRICT_TOTAL_LABEL, column_labels)
        others = [other for other in labels if other != name and other in source.text_names]
        if not (others and 0 < len(strict) <= MAX_MARKED_ROWS):
            continue
        # A frame may hold its numbers as text, and those name nobody.
        has_letters = pl.col(others).cast(pl.String).str.contains(r"\p{L}").fill_null(False)
        is_nameless = ~pl.any_horizontal(has_letters)
        nameless = {
            row
            for batch in batches
            for row in row_ids(
                batch, batch.frame.filter(is_among(batch, set(strict)) & is_nameless)[ROW]
            )
        }
        # A word that is also on a row with a name is a category, as "total" is among bets.
        categories = {label for row, label in strict.items() if row not in nameless}
        totals |= {row: label for row, label in strict.items() if label not in categories}
    return totals


def _totals_without_rank(
    batches: Iterable[Batch], labels: Mapping[str, Labels], columns: KeyColumns
) -> Labels:
    """Return the totals by rule 3: a label such as AVG on a row that has no rank."""
    if not columns.ranks:
        return {}
    has_no_rank = pl.col(columns.ranks[0]).is_null()
    unranked = {
        row
        for batch in batches
        for row in row_ids(batch, batch.frame.filter(has_no_rank)[ROW][:MAX_MARKED_ROWS])
    }
    unranked_labels = (
        {row: column_labels[row] for row in unranked & column_labels.keys()}
        for column_labels in labels.values()
    )
    return merge(labels_matching(POSSIBLE_TOTAL_LABEL, rows) for rows in unranked_labels)


def _regression_results(labels: Mapping[str, Labels], columns: KeyColumns) -> Labels:
    """Return the totals by rule 4: labels such as R2 and slope in the best naming column."""
    if not columns.naming:
        return {}
    names = labels[columns.naming[0]]
    has_rounds = labels_matching(r"^R[13]$", names)
    return {} if has_rounds else labels_matching(REGRESSION_LABEL, names)


def _suspects(marks: Marks, totals: Labels) -> Suspects:
    """Return the marked rows that are not sure totals, but for marks that too many rows share.

    A label that moves from column to column is a name, as the Average Joes are at home and away.
    """
    columns = [labels for labels in marks.labels.values() if len(labels) <= MAX_MARKED_ROWS]
    names = {
        label
        for one, other in combinations(filter(None, columns), 2)
        for label in set(dissoc(one, *other).values()) & set(dissoc(other, *one).values())
    }
    labelled = valfilter(lambda label: label not in names, merge(columns))
    return dissoc({**dict.fromkeys(marks.anonymous), **labelled}, *totals)
