"""Rows under the header that are not data: blanks, notes, footers and the header again."""

import re
from collections.abc import Iterator

import polars as pl

from frozenrope.files.header import count_numbers
from frozenrope.files.sheets import Sheet
from frozenrope.files.splitting import NOTE
from frozenrope.tables.columns import ROW, visible
from frozenrope.tables.records import SetAside

LONGEST_FOOTER = 50  # rows
PROSE = re.compile(r"^[*#`©]|:|(\S+\s+){3}")


def without_strays(
    frame: pl.DataFrame, sheet: Sheet, at_end: bool
) -> tuple[pl.DataFrame, tuple[SetAside, ...]]:
    """The rows that may be data, and the others but the blank ones."""
    names = visible(frame.columns)
    blank = pl.all_horizontal(pl.col(name).is_null() for name in names)
    found = {row: _note(text) for row, text in frame.select(ROW, NOTE).drop_nulls().iter_rows()}
    found |= {row: SetAside(f"row {row}", "the header again") for row in _headers(frame, sheet)}
    if at_end:
        found |= _footer(frame)
    stray = frame.select(blank | pl.col(ROW).is_in(list(found))).to_series()
    kept = frame.filter(~stray) if stray.any() else frame
    return kept.drop(NOTE), tuple(found[row] for row in sorted(found))


def title_lines(sheet: Sheet) -> tuple[SetAside, ...]:
    return tuple(_note(", ".join(filter(None, row))) for row in sheet.above if any(row))


def _note(text: str) -> SetAside:
    return SetAside(repr(text if len(text) <= 60 else f"{text[:59]}…"), "not a row of the table")


def _headers(frame: pl.DataFrame, sheet: Sheet) -> Iterator[int]:
    """The rows that mostly repeat the header, or the row of groups above it.

    A header in another order stays, to be refused when its columns are used.
    """
    for heading in (*sheet.above[-1:], sheet.header):
        cells = {n: h for n, h in zip(sheet.names, heading, strict=False) if h and n in frame}
        if heading is not sheet.header and len(cells) < 2:  # a title
            continue
        known = {h.casefold() for h in heading}
        probes = [*cells.items()][-2:]  # most rows differ in these, so few are looked at
        alike = (pl.col(n).is_in([h, h.lower(), h.upper()]) for n, h in probes)
        for row in frame.filter(pl.any_horizontal(False, *alike)).iter_rows(named=True):
            written = [(row[n] or "").strip('\ufeff" ').casefold() for n in cells]
            others = [w for w, h in zip(written, cells.values(), strict=True) if w != h.casefold()]
            if (
                3 * len(others) < len(cells)
                and not known.intersection(others)
                and not count_numbers(others)
            ):
                yield row[ROW]


def _footer(frame: pl.DataFrame) -> dict[int, SetAside]:
    """The last rows of a word or two: those under a blank row, and those that read as prose."""
    found: dict[int, SetAside] = {}
    prose: dict[int, SetAside] = {}
    for row in reversed(frame.tail(LONGEST_FOOTER).rows(named=True)):
        cells = [row[name] for name in visible(row) if row[name]]
        if count_numbers(cells) or len(cells) > min(2, len(visible(row)) - 1):
            break
        if not cells and not row[NOTE]:
            prose |= found
        elif cells:
            found[row[ROW]] = _note(", ".join(cells))
            prose |= {row[ROW]: found[row[ROW]]} if PROSE.search(cells[0]) else {}
    return prose
