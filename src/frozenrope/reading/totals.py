"""Rows that sum up a league, a team or a career, which must never be fitted as one of its parts.

A row is one if the column that names the rows says so beyond doubt, or if it is marked out and
most of its figures are the other rows' sums or averages.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl
from toolz import merge, unique

from frozenrope.reading.cells import tidied
from frozenrope.reading.header import count_numbers
from frozenrope.reading.parts import Part, Raw
from frozenrope.reading.roles import (
    OTHER_SUMMARY,
    RANKS,
    SUMMING_UP,
    SURE,
    SURE_ANYWHERE,
    YEARS,
    naming_columns,
)
from frozenrope.reading.strays import ROW
from frozenrope.tables.columns import among
from frozenrope.tables.provenance import SetAside

Place: TypeAlias = tuple[Path | None, int]

MOST_MARKED = 2_000  # if more rows than this share a mark, it doesn't mark them out
FIRST_COLUMNS = 3
MOSTLY_DISTINCT = 0.75


class Marked(NamedTuple):
    sure: dict[Place, SetAside]
    doubtful: dict[Place, str | None]  # each with its word, if it has one
    echoes: set[Place]  # rows that have a column's own name in it


def naming_of(raw: Raw) -> list[str]:
    """The columns that a row's label is made of."""
    return [*(naming_columns(raw.names) or raw.text_names)[:1], *among(YEARS, raw.names)[:1]]


def witnesses(raw: Raw) -> list[str]:
    """The columns that can mark a row out, which even a partial read loads."""
    return [*_speakers(raw), *among(RANKS, raw.names)]


def marked_rows(parts: Iterable[Part], raw: Raw) -> Marked:
    known, years = naming_columns(raw.names), among(YEARS, raw.names)[:1]
    worded: dict[str, dict[Place, str]] = {name: {} for name in _speakers(raw)}
    bare: dict[Place, str | None] = {}
    echoes: set[Place] = set()
    rows = 0
    for part in parts:
        rows += part.frame.height
        for cells in _speaking(part, list(worded), known):
            if len(worded[cells.name]) <= MOST_MARKED or cells.name in known:
                worded[cells.name] |= _with_words_of_totals(part, cells)
        if len(bare) <= MOST_MARKED:
            bare |= dict.fromkeys((part.path, row) for row in _bare_rows(part, raw))
        echoes |= {(part.path, row) for row in _echoes(part, raw.headings)}

    sure = {
        name: _matching(SURE if name in (*known, *years) else SURE_ANYWHERE, each)
        for name, each in worded.items()
    }
    others = (n for n in worded if not known and sure[n] and _names_the_rows(parts, n, sure[n]))
    labels = merge(sure[name] for name in (*known, *years, *islice(others, 1)))
    totals = {place: SetAside(word, "a total or an average") for place, word in labels.items()}
    if len(totals) == rows:  # a table of nothing but totals is data
        return Marked({}, {}, echoes)
    kinds: list[Mapping[Place, str | None]] = [bare, *worded.values()]
    marks = merge(each for each in kinds if len(each) <= MOST_MARKED)
    return Marked(totals, {at: word for at, word in marks.items() if at not in totals}, echoes)


def other_summaries(
    marked: Mapping[Place, str | None], totals: Mapping[Place, SetAside]
) -> list[Place]:
    """The rows such as Min and Median, in the files that have a row of averages."""
    averages = _matching("(?i)average|avg|mean", {at: each.label for at, each in totals.items()})
    paths = {path for path, _ in averages}
    return [place for place in _matching(OTHER_SUMMARY, marked) if place[0] in paths]


def repeated_headers(parts: Iterable[Part], raw: Raw, echoes: set[Place]) -> dict[Place, SetAside]:
    """The rows that mostly repeat the header, or the row of groups above it.

    A header in another order stays, to be refused when its columns are used.
    """

    def repeats(row: Mapping[str, object], heading: Mapping[str, str]) -> bool:
        written = {name: str(row[name] or "").strip('\ufeff" ').casefold() for name in heading}
        others = [word for name, word in written.items() if word != heading[name].casefold()]
        is_reordered = bool({each.casefold() for each in heading.values()} & set(others))
        return 3 * len(others) < len(heading) and not is_reordered and not count_numbers(others)

    return {
        (part.path, row[ROW]): SetAside(f"row {row[ROW]}", "the header again")
        for part in parts
        for row in part.frame.filter(pl.col(ROW).is_in(rows_in(part, echoes))).iter_rows(named=True)
        if any(repeats(row, heading) for heading in raw.headings)
    }


def rows_in(part: Part, places: Iterable[Place]) -> list[int]:
    return [row for path, row in places if path == part.path]


def _speakers(raw: Raw) -> list[str]:
    """The columns in which a word such as Total is looked for."""
    known = naming_columns(raw.names)
    first = raw.names[:FIRST_COLUMNS]
    if known:
        others = [name for name in first if name in raw.text_names]
    else:  # a column of numbers may have a word far down
        others = [name for name in raw.names if name in (*first, *raw.text_names)]
    return list(unique([*known, *others, *among(YEARS, raw.names)[:1]]))


def _speaking(part: Part, names: Sequence[str], known: Sequence[str]) -> Iterator[pl.Series]:
    """Those columns' words. A team called TOT says nothing of a row that has a player's name."""
    for cells in (part.frame[name] for name in names if part.frame.schema[name] == pl.String):
        better = known[: known.index(cells.name)] if cells.name in known else ()
        for name in better:
            cells = cells.set(part.frame[name].is_not_null(), None)
        is_beside_names = known and cells.name not in known  # and then MLB is a league or a level
        yield cells.replace("MLB", None) if is_beside_names else cells


def _bare_rows(part: Part, raw: Raw) -> pl.Series:
    """The rows that have no name, or no rank."""
    known, years = naming_columns(raw.names), among(YEARS, raw.names)[:1]
    names = known or [name for name in raw.text_names if name not in years][:1]
    ranks = among(RANKS, raw.names) + ([] if known else [*raw.names[:1]])
    is_unnamed = pl.all_horizontal(bool(names), *(pl.col(name).is_null() for name in names))
    is_bare = pl.any_horizontal(is_unnamed, *(pl.col(rank).is_null() for rank in ranks))
    return part.frame.select(pl.col(ROW).filter(is_bare).head(MOST_MARKED + 1)).to_series()


def _matching(pattern: str, words: Mapping[Place, str | None]) -> dict[Place, str]:
    matches = pl.Series(words.values(), dtype=pl.String).str.contains(pattern)
    found = zip(words.items(), matches, strict=True)
    return {place: word for (place, word), is_match in found if word and is_match}


def _with_words_of_totals(part: Part, cells: pl.Series) -> dict[Place, str]:
    distinct = cells.drop_nulls().unique()
    words = distinct.filter(distinct.str.contains(SUMMING_UP))
    if words.is_empty():
        return {}
    at = cells.is_in(words.implode()).fill_null(False).arg_true()
    places = ((part.path, row) for row in part.frame[ROW][at])
    return dict(zip(places, tidied(cells[at]), strict=True))


def _names_the_rows(parts: Iterable[Part], name: str, totals: Mapping[Place, str]) -> bool:
    """Whether a column of words has a different one in most of the rows that aren't totals."""
    if len(totals) > MOST_MARKED:
        return False
    hashes = np.concatenate(
        [p.frame[name].cast(pl.String).drop_nulls().hash().to_numpy() for p in parts]
    )
    others = len(hashes) - len(totals)
    distinct = len(np.unique(hashes)) - len(set(totals.values()))
    return others > max(len(totals), 1) and distinct >= MOSTLY_DISTINCT * others


def _echoes(part: Part, headings: Sequence[Mapping[str, str]]) -> Iterator[int]:
    for cells in (each for each in part.columns if each.dtype == pl.String):
        words = {each[cells.name] for each in headings if cells.name in each}
        spellings = [case(word) for word in words for case in (str, str.lower, str.upper)]
        yield from part.frame[ROW].filter(cells.is_in(spellings).fill_null(False))
