"""Rows that sum up a league, a team or a career, which must never be fitted as one of its parts.

A row is one if the column that names the rows says so beyond doubt, or if it is marked out and
most of its figures are the other rows' sums or averages.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from frozenrope.reading.cells import tidied
from frozenrope.reading.header import count_numbers
from frozenrope.reading.parts import Part, Raw
from frozenrope.reading.roles import DOUBTFUL, RANKS, SURE, YEARS, naming_columns
from frozenrope.reading.strays import ROW
from frozenrope.tables.columns import among
from frozenrope.tables.provenance import SetAside

Place: TypeAlias = tuple[Path | None, int]

MOST_MARKED = 2_000  # if more rows than this share a mark, it doesn't mark them out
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
    naming = naming_columns(raw.names) or [*raw.text_names, *raw.names[:1]]
    return [*naming, *among(YEARS, raw.names)[:1], *among(RANKS, raw.names)]


def marked_rows(parts: Iterable[Part], raw: Raw) -> Marked:
    known, years = naming_columns(raw.names), among(YEARS, raw.names)[:1]
    naming = known or [name for name in raw.text_names if name not in years]
    # A row with none of the first of these has no name, and one without the second has no rank.
    ranks = among(RANKS, raw.names) + ([] if known else [*raw.names[:1]])
    sure: dict[str, dict[Place, str]] = {name: {} for name in (*naming, *years)}
    worded: dict[Place, str | None] = {}
    bare: dict[Place, str | None] = {}
    echoes: set[Place] = set()
    rows = 0
    for part in parts:
        rows += part.frame.height
        is_unnamed = pl.repeat(True, part.frame.height, eager=True)
        for name in (*naming, *years):
            cells = part.frame[name]
            speaks = (
                cells.set(~is_unnamed, None)
                if name in known[1:] and cells.dtype == pl.String
                else cells
            )
            words = _words_of_totals(speaks)
            if len(sure[name]) <= MOST_MARKED or name in known:
                sure[name] |= _found(part, speaks, words.filter(words.str.contains(SURE)))
            worded |= _found(part, speaks, words) if len(worded) <= MOST_MARKED else {}
            if name in (known or naming[:1]):
                is_unnamed &= cells.is_null()
        is_bare = pl.any_horizontal(
            pl.lit(is_unnamed) & bool(naming), *(pl.col(r).is_null() for r in ranks)
        )
        if len(bare) <= MOST_MARKED:
            found = part.frame.select(pl.col(ROW).filter(is_bare).head(MOST_MARKED + 1)).to_series()
            bare |= dict.fromkeys(((part.path, row) for row in found), None)
        echoes |= {(part.path, row) for row in _echoes(part, raw.headings)}

    trusted = [*known, *years] or []
    trusted += [n for n in naming if not known and sure[n] and _names_the_rows(parts, n, sure[n])][
        :1
    ]
    labels = {place: word for name in trusted for place, word in sure[name].items()}
    totals = {place: SetAside(word, "a total or an average") for place, word in labels.items()}
    if len(totals) == rows:  # a table of nothing but totals is data
        return Marked({}, {}, echoes)
    few = (each for each in (bare, worded) if len(each) <= MOST_MARKED)
    doubtful = {place: word for each in few for place, word in each.items() if place not in totals}
    return Marked(totals, doubtful, echoes)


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


def _words_of_totals(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return pl.Series([], dtype=pl.String)
    distinct = cells.drop_nulls().unique()
    return distinct.filter(distinct.str.contains(SURE) | distinct.str.contains(DOUBTFUL))


def _found(part: Part, cells: pl.Series, words: pl.Series) -> dict[Place, str]:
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
