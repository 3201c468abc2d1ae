"""Gathering the evidence of a batch's columns, by the rules in `evidence.py`.

Most columns are *uniform*: they hold numbers, dates or booleans already, or only ordinary words.
One cell then speaks for all. In the other columns, each distinct cell is examined once. The
distinct cells of all those columns are stacked in one frame, since every call to Polars has a fixed
cost. That frame is called `distinct` below, and has these columns:

    column   the name of the column that the cell is from
    raw      the cell's text
    tidy     the same after `tidy_text`
    index    the index in the batch of the first row that has it
    count    the number of rows that have it
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from frozenrope.numeric import Mask
from frozenrope.reading.columns.evidence import MAX_STRAY_FRACTIONS, Evidence, Sighting, Sign
from frozenrope.reading.columns.innings import classify_fractions, sample_of_thirds
from frozenrope.reading.formats.batches import Batch
from frozenrope.reading.formats.cells import (
    ACCOUNTING_ZERO,
    DOTTED_DATE,
    EUROPEAN_DATE,
    ISO_DATE,
    ISO_DATETIME,
    ISO_ZONED_DATETIME,
    LONE_SYMBOL,
    MAY_NEED_TIDYING,
    MISSING_NUMBER_WORDS,
    MISSING_TEXT,
    NON_ISO_DATE,
    NUMBER_LIKE,
    TIME_OF_DAY,
    TRUTH_WORDS,
    DecimalMark,
    fractions_as_decimals,
    parse_non_iso_dates,
    standardise_number_text,
    tidy_text,
)
from frozenrope.reading.formats.options import Options
from frozenrope.tables.rows import grouping_of, utc_offsets_of

SignMasks: TypeAlias = Mapping[Sign, pl.Series]
"""For each sign, whether each distinct cell shows it. A null means that it does not."""

Findings: TypeAlias = Iterator[tuple[str, Evidence]]
"""Pieces of evidence, each with its column's name. A column's pieces are to be added up."""

# This many values are checked first. Most columns of decimals show there that they aren't innings.
FRACTION_TRIAL_ROWS = 200

# A cell that doesn't match this is an ordinary word, and shows no other sign.
SPECIAL_CELL = "|".join(
    [MAY_NEED_TIDYING, NUMBER_LIKE, LONE_SYMBOL, NON_ISO_DATE, "^'|^[AN]L$"]
    + [f"(?i:^{pl.escape_regex(word)}$)" for word in (*MISSING_NUMBER_WORDS, *TRUTH_WORDS)]
)
# A score, a count, a record or a height, such as 3-2. It is an ordinary word too.
SCORE = r"^[0-9]{1,3}-[0-9]{1,3}$"

SIGN_OF_DTYPE = {pl.Boolean: Sign.BOOLEAN, pl.Date: Sign.DATE, pl.Datetime: Sign.DATETIME}
TEMPORAL_PATTERNS = {
    Sign.DATE: ISO_DATE,
    Sign.DATETIME: ISO_DATETIME,
    Sign.ZONED_DATETIME: ISO_ZONED_DATETIME,
    Sign.TIME_OF_DAY: TIME_OF_DAY,
}


class ParsedNumbers(NamedTuple):
    """Some cells as text that Python can parse, with a null for each that is not a number."""

    with_point: pl.Series  # if the decimal mark is a point
    with_comma: pl.Series  # if it is a comma
    plain: pl.Series  # by the first of those that works, or else as a fraction such as 5 1/3
    values: pl.Series  # `plain` as floats
    is_ambiguous: pl.Series  # whether both marks work, and give different numbers


def survey_batches(
    batches: Iterable[Batch], names: Sequence[str] | None, options: Options
) -> dict[str, Evidence]:
    """Return the evidence of the named columns, or of all, added up over the batches."""
    evidence: dict[str, Evidence] = defaultdict(Evidence)
    for batch in batches:
        wanted = [cells.name for cells in batch.columns] if names is None else names
        for name, batch_evidence in survey_batch(batch, wanted, options).items():
            evidence[name] += batch_evidence
    return evidence


def survey_batch(batch: Batch, names: Sequence[str], options: Options) -> dict[str, Evidence]:
    """Return the evidence of the named columns of one batch."""
    columns = {cells.name: cells for cells in map(batch.frame.get_column, names) if cells.count()}
    special = batch.words_where(_is_special, columns)
    evidence: dict[str, Evidence] = defaultdict(Evidence)
    if special:
        texts = [columns[name] for name in special]
        for name, finding in _survey_text(texts, batch, options.decimal):
            evidence[name] += finding
    for name, cells in columns.items():
        if name not in special:
            may_be_innings = options.says_innings(name) or name in options.possible_innings
            evidence[name] = _survey_uniform(cells, batch, may_be_innings)
        evidence[name] += Evidence(dtypes=frozenset([cells.dtype]), may_be_ours=batch.may_be_ours)
    return {name: evidence[name] for name in names}


def _is_special(words: pl.Series) -> pl.Series:
    """Return whether each cell may show any sign but `WORD`."""
    is_special = words.str.contains(SPECIAL_CELL)
    return is_special & ~words.str.contains(SCORE) if is_special.any() else is_special


def _format_sign(batch: Batch) -> Sign:
    return Sign.FROM_POINT_FORMAT if batch.implies_decimal_points else Sign.FROM_OTHER_FORMAT


def _survey_uniform(cells: pl.Series, batch: Batch, may_be_innings: bool) -> Evidence:
    """Return the evidence of a column that holds only ordinary words, or is not text at all."""
    first_index = 0 if cells[0] is not None else int(cells.is_not_null().arg_max() or 0)
    every_cell = Sighting(cells.count(), batch.location(first_index), str(cells[first_index]))
    if not cells.dtype.is_numeric():
        return Evidence({SIGN_OF_DTYPE.get(type(cells.dtype), Sign.WORD): every_cell})
    is_float = cells.dtype.is_float()
    signs = [Sign.NUMBER, Sign.UNPADDED]
    if cells[first_index] or (cells != 0).any():
        signs.append(Sign.NONZERO_WITHOUT_PERCENT)
    if is_float:
        signs.append(Sign.NOT_INTEGER)
    if batch.was_text:
        signs.append(Sign.PARSED_EARLY)
    if is_float and batch.was_text:
        signs += [Sign.DECIMAL_POINT, Sign.CLEAR_DECIMAL, _format_sign(batch)]
    evidence = Evidence(dict.fromkeys(signs, every_cell))
    if is_float and (may_be_innings or batch.was_text):
        return evidence + _survey_fractions(cells, batch, may_be_innings)
    return evidence


def _survey_fractions(values: pl.Series, batch: Batch, may_be_innings: bool) -> Evidence:
    """Return the evidence of whether a column of floats holds innings.

    If the first rows settle that it does not, the rest are not counted. A column that is named as
    innings, or as what may be innings, is always counted in full.
    """
    indices_of = classify_fractions(values.head(FRACTION_TRIAL_ROWS))
    if may_be_innings or len(indices_of[Sign.OTHER_FRACTION]) <= MAX_STRAY_FRACTIONS:
        indices_of = classify_fractions(values)
    firsts = {sign: int(indices[0]) for sign, indices in indices_of.items() if len(indices)}
    sightings = {
        sign: Sighting(len(indices_of[sign]), batch.location(index), str(values[index]))
        for sign, index in firsts.items()
    }
    thirds = values[indices_of[Sign.INNINGS_FRACTION]]
    return Evidence(sightings, sample_of_thirds(thirds.to_numpy()))


def _survey_text(texts: Sequence[pl.Series], batch: Batch, mark: DecimalMark | None) -> Findings:
    """Yield the evidence of columns of text. `mark` is the decimal mark, if the user gave one."""
    distinct = pl.concat(map(_distinct_cells, texts))
    raw = distinct["raw"]
    tidy = tidy_text(raw)
    distinct = distinct.with_columns(tidy=tidy)
    lower = tidy.str.to_lowercase()
    is_number_like = tidy.str.contains(NUMBER_LIKE)
    is_boolean = lower.is_in(TRUTH_WORDS)
    is_missing = lower.is_in(MISSING_NUMBER_WORDS)
    masks = {
        Sign.BOOLEAN: is_boolean,
        Sign.WORD: ~is_number_like & ~is_missing & ~is_boolean,
        Sign.SYMBOL: tidy.str.contains(LONE_SYMBOL) & ~is_missing,
        Sign.LEAGUE: tidy.is_in(["AL", "NL"]),
        Sign.NEEDS_TIDYING: (tidy != raw) | tidy.is_in(MISSING_TEXT) | tidy.str.starts_with("'"),
    }
    for name, symbols in _filter_by_column(distinct, tidy, masks[Sign.SYMBOL]):
        yield name, Evidence(symbols=frozenset(symbols))
    yield from _survey_number_like(distinct.filter(is_number_like), batch, mark)
    yield from _survey_non_iso_dates(distinct.filter(tidy.str.contains(NON_ISO_DATE)), batch)
    yield from _tally(distinct, masks, batch)


def _distinct_cells(cells: pl.Series) -> pl.DataFrame:
    """Return one column's part of `distinct`, in order of first appearance and without `tidy`."""
    groups = grouping_of([cells]).by_appearance()
    indices = groups.firsts
    names = pl.Series([cells.name]).new_from_index(0, len(indices))
    distinct = pl.DataFrame(
        {"raw": cells[indices], "index": indices, "count": groups.sizes, "column": names}
    )
    return distinct.filter(distinct["raw"].is_not_null()) if cells.has_nulls() else distinct


def _tally(distinct: pl.DataFrame, masks: SignMasks, batch: Batch) -> Findings:
    """Yield each column's count of the rows that show each sign, with the first such cell."""
    names, counts, row_indices, texts = distinct["column", "count", "index", "tidy"]
    shows = np.array([_to_mask(mask) for mask in masks.values()])  # signs by distinct cells
    start = 0
    for size, name in names.rle().struct.unnest().rows():  # a column's cells are consecutive
        column_shows = shows[:, start : start + size]
        totals = column_shows @ counts.to_numpy()[start : start + size]
        firsts = start + column_shows.argmax(axis=1)
        sightings = {
            sign: Sighting(total, batch.location(row_indices[first]), texts[first])
            for sign, total, first in zip(masks, totals.tolist(), firsts.tolist(), strict=True)
            if total
        }
        yield name, Evidence(sightings)
        start += size


def _to_mask(flags: pl.Series) -> Mask:
    return (flags.fill_null(False) if flags.has_nulls() else flags).to_numpy()


def _filter_by_column(
    distinct: pl.DataFrame, values: pl.Series, is_wanted: pl.Series
) -> Iterator[tuple[str, pl.Series]]:
    """Yield each column that has any wanted cell, with the `values` of those cells."""
    for name in set(distinct["column"].filter(is_wanted)):
        yield name, values.filter(is_wanted & (distinct["column"] == name))


def _survey_non_iso_dates(distinct: pl.DataFrame, batch: Batch) -> Findings:
    """Yield the evidence of whether dates such as 7/1/2024 have the day or the month first."""
    if distinct.is_empty():
        return
    day_first = parse_non_iso_dates(distinct["tidy"], is_day_first=True)
    month_first = parse_non_iso_dates(distinct["tidy"], is_day_first=False)
    # With dots the month is never taken to come first, but 4.5.2026 may still mean that it does.
    with_slashes = distinct["tidy"].str.replace(DOTTED_DATE, "$1/$2/$3")
    other_order = parse_non_iso_dates(with_slashes, is_day_first=False)
    is_european = distinct["tidy"].str.contains(EUROPEAN_DATE)
    masks = {
        Sign.NON_ISO_DATE: day_first.is_not_null() | month_first.is_not_null(),
        Sign.DAY_FIRST: day_first.is_not_null() & other_order.is_null(),
        Sign.MONTH_FIRST: month_first.is_not_null() & day_first.is_null(),
        Sign.AMBIGUOUS_DATE_ORDER: (day_first != other_order) & ~is_european,
    }
    yield from _tally(distinct, masks, batch)


def _survey_number_like(distinct: pl.DataFrame, batch: Batch, mark: DecimalMark | None) -> Findings:
    """Yield the evidence of the cells that may be numbers, or dates or times in ISO form."""
    if distinct.is_empty():
        return
    tidy = distinct["tidy"]
    numbers = _parse_both_ways(tidy, mark)
    masks = {
        **_kind_masks(tidy, numbers),
        **_spelling_masks(distinct["raw"], tidy, numbers),
        **_decimal_mark_masks(tidy, numbers, batch),
    }
    # `write_table` adds an exponent to say that 6.1 is a decimal, and not 6⅓ innings.
    is_not_innings = numbers.is_ambiguous | masks[Sign.PERCENT] | tidy.str.contains("[eE$€£]")
    possible_innings = numbers.values.set(is_not_innings, None)
    for sign, indices in classify_fractions(possible_innings).items():
        masks[sign] = pl.Series(np.bincount(indices, minlength=distinct.height) > 0)
    yield from _tally(distinct, masks, batch)
    for name, thirds in _filter_by_column(distinct, possible_innings, masks[Sign.INNINGS_FRACTION]):
        yield name, Evidence(thirds=sample_of_thirds(thirds.to_numpy()))
    for name, times in _filter_by_column(distinct, tidy, masks[Sign.ZONED_DATETIME]):
        offsets = (utc_offsets_of(datetime.fromisoformat(time)) for time in times)
        yield name, Evidence(utc_offsets=frozenset(offsets))


def _parse_both_ways(tidy: pl.Series, mark: DecimalMark | None) -> ParsedNumbers:
    """Return the cells' numbers under each decimal mark. A given `mark` is used for both."""
    with_point = standardise_number_text(tidy, mark or ".")
    with_comma = standardise_number_text(tidy, mark or ",")
    plain = with_point.fill_null(with_comma).fill_null(fractions_as_decimals(tidy))
    is_ambiguous = (with_point != with_comma).fill_null(False)
    return ParsedNumbers(with_point, with_comma, plain, plain.cast(pl.Float64), is_ambiguous)


def _kind_masks(tidy: pl.Series, numbers: ParsedNumbers) -> SignMasks:
    """Return which cells are numbers, dates or times, and which are words after all."""
    is_parsed = numbers.plain.is_not_null()
    is_number = is_parsed | tidy.str.contains(ACCOUNTING_ZERO)
    # What only looks like a date, such as 2024-13-45, is a word.
    dates = tidy.str.head(len("2024-07-01")).str.to_date("%F", strict=False)
    is_real = dates.is_not_null() | tidy.str.contains(TIME_OF_DAY)
    temporal = {
        sign: tidy.str.contains(pattern) & is_real for sign, pattern in TEMPORAL_PATTERNS.items()
    }
    would_cast = tidy.str.strip_prefix("'").cast(pl.Float64, strict=False).is_not_null()
    return {
        **temporal,
        Sign.NUMBER: is_number,
        Sign.WORD: ~pl.select(pl.any_horizontal(is_number, *temporal.values())).to_series(),
        Sign.FALSE_NUMBER: ~is_parsed & would_cast,
    }


def _spelling_masks(raw: pl.Series, tidy: pl.Series, numbers: ParsedNumbers) -> SignMasks:
    """Return the signs of how each number is written, apart from its decimal mark."""
    is_number = numbers.plain.is_not_null()
    is_integer = numbers.plain.str.contains(r"^[-+]?\d+$")
    is_percent = is_number & tidy.str.contains("%")
    may_be_code = tidy.str.contains(r"^(0\d+|-?\d{19,})$")  # 19 digits may not fit in 64 bits
    would_lose_digits = tidy.str.starts_with("0") | tidy.cast(pl.Int64, strict=False).is_null()
    return {
        Sign.NOT_INTEGER: is_number & ~numbers.is_ambiguous & ~is_integer,
        Sign.FORMATTED: is_number & ((numbers.plain != tidy) | numbers.is_ambiguous),
        Sign.CODE: may_be_code & would_lose_digits,
        Sign.PERCENT: is_percent,
        Sign.NONZERO_WITHOUT_PERCENT: ~is_percent & (numbers.values != 0),
        # An accounting format ends each number with one space or a bracket.
        Sign.UNPADDED: is_number & ~raw.str.contains(r"(\S |\))$"),
    }


def _decimal_mark_masks(tidy: pl.Series, numbers: ParsedNumbers, batch: Batch) -> SignMasks:
    """Return the signs of which decimal mark each number has."""
    is_number = numbers.plain.is_not_null()
    shows_point = numbers.with_point.is_not_null() & numbers.with_comma.is_null()
    shows_comma = numbers.with_comma.is_not_null() & numbers.with_point.is_null()
    if batch.is_from_sheet:
        shows_point |= numbers.is_ambiguous & tidy.str.contains(".", literal=True)
    may_be_list_or_version = tidy.str.contains(r"^[1-9][.,][1-9]$")
    return {
        Sign.DECIMAL_POINT: shows_point,
        Sign.DECIMAL_COMMA: shows_comma,
        Sign.AMBIGUOUS_MARK: numbers.is_ambiguous,
        Sign.CLEAR_DECIMAL: (shows_point | shows_comma) & ~may_be_list_or_version,
        Sign.HAS_COMMA: is_number & tidy.str.contains(",", literal=True),
        _format_sign(batch): is_number & tidy.str.contains("[.,]"),
    }
