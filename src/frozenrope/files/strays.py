"""Rows under the header that are not data: blanks, notes, footers and the header again."""

import polars as pl

from frozenrope.core.errors import FileError
from frozenrope.files.header import count_numbers
from frozenrope.files.sheets import SPILL, Sheet
from frozenrope.tables.columns import ROW, visible
from frozenrope.tables.records import SetAside

LONGEST_FOOTER = 50  # rows


def without_strays(
    frame: pl.DataFrame, sheet: Sheet, at_end: bool
) -> tuple[pl.DataFrame, tuple[SetAside, ...]]:
    """The rows that may be data, and the others but the blank ones."""
    names = visible(frame.columns)
    blank, spilt = (
        pl.all_horizontal(_exactly(name).is_null() for name in names),
        pl.col(SPILL).is_not_null(),
    )
    for row in frame.filter(spilt & ~blank)[ROW][:1]:
        raise FileError(f"{sheet.path}, row {row} has more cells than the header.")
    found = {row: _note(text) for row, text in frame.filter(spilt).select(ROW, SPILL).iter_rows()}
    found |= {row: SetAside(f"row {row}", "the header again") for row in _headers(frame, sheet)}
    if at_end:
        found |= _footer(frame, len(names))
    stray = frame.select(blank | pl.col(ROW).is_in(list(found))).to_series()
    kept = frame.filter(~stray) if stray.any() else frame
    return kept.drop(SPILL), tuple(found[row] for row in sorted(found))


def title_lines(sheet: Sheet) -> tuple[SetAside, ...]:
    return tuple(_note(", ".join(filter(None, row))) for row in sheet.above if any(row))


def _exactly(name: str) -> pl.Expr:
    """A column by a name that Polars must not take for a pattern, such as `*`."""
    return pl.selectors.by_name(name).as_expr()


def _note(text: str) -> SetAside:
    return SetAside(repr(text if len(text) <= 60 else f"{text[:59]}…"), "not a row of the table")


def _headers(frame: pl.DataFrame, sheet: Sheet) -> pl.Series:
    """The rows that repeat the header. One in another order stays, to be refused when used."""
    named = [(n, h) for n, h in zip(sheet.names, sheet.header, strict=True) if h and n in frame]
    rows = frame if named else frame.clear()
    for name, heading in named:
        cells, size = rows[name], len(heading.encode())
        cells = cells.filter(cells.str.len_bytes().is_between(size, size + 8)).unique()  # for speed
        alike = cells.filter(
            cells.str.strip_chars('\ufeff" ').str.to_lowercase() == heading.lower()
        )
        rows = rows.filter(rows[name].is_in(alike.implode())) if len(alike) else rows.clear()
    return rows[ROW]


def _footer(frame: pl.DataFrame, width: int) -> dict[int, SetAside]:
    """The last rows, as far back as they hold only a word or two in a wider table."""
    found = {}
    for row in reversed(frame.tail(LONGEST_FOOTER).rows(named=True)):
        cells = [row[name] for name in visible(row) if row[name]]
        if count_numbers(cells) or len(cells) > min(2, (width - 1) // 2 or width - 1):
            break
        if cells:
            found[row[ROW]] = _note(", ".join(cells))
    return found
