"""Lines under a file's header that are not rows of its table: blanks, notes and footers."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from frozenrope.reading.header import count_numbers
from frozenrope.reading.layout import Layout
from frozenrope.tables.provenance import SetAside

# Columns that no file has a name for.
ROW = "\x00row"
NOTE = "\x00note"  # the text of a line that is not as wide as the table

LONGEST_FOOTER = 50  # rows
REMARK = re.compile(r"^[*#`©]|\D:")
PROSE = re.compile(rf"{REMARK.pattern}|(\S+\s+){{3}}")


def without_strays(
    frames: Iterable[pl.DataFrame], layout: Layout, is_tidied: bool
) -> Iterator[tuple[pl.DataFrame, tuple[SetAside, ...]]]:
    """The rows that may be data, and the others but the blank ones. There is always a frame."""
    said = tuple(_note(", ".join(filter(None, row))) for row in layout.above if any(row))
    held = pl.DataFrame(schema={ROW: pl.UInt32, **dict.fromkeys([*layout.names, NOTE], pl.String)})
    keeps_all = layout.is_ours or not is_tidied
    for frame in frames:
        if NOTE not in frame.columns:
            if held.height:
                yield _data(held, keeps_all)
                held = held.clear()
            yield frame, said
            said = ()
            continue
        # The last rows wait, since they are a footer only if no more data comes.
        both = pl.concat([held, frame])
        held = both.tail(LONGEST_FOOTER)
        if both.height > held.height:
            rows, notes = _data(both[: both.height - held.height], keeps_all)
            yield rows, said + notes
            said = ()
    footer = _footer(held, layout.names) if is_tidied else {}
    if layout.is_ours and footer:  # pandas can start a file as we do, but we write no remarks
        is_remark = any(REMARK.search(each.label[1:]) for each in footer.values())
        has_gap = _data(held, keeps_blanks=False)[0].height < held.height
        keeps_all = not (is_remark and has_gap)
        footer = {} if keeps_all else footer
    rows, notes = _data(held.filter(~pl.col(ROW).is_in(list(footer))), keeps_all)
    yield rows, (*said, *notes, *(footer[row] for row in sorted(footer)))


def may_be_a_footer(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return not count_numbers(filled) and len(filled) <= min(2, len(cells) - 1)


def _data(frame: pl.DataFrame, keeps_blanks: bool) -> tuple[pl.DataFrame, tuple[SetAside, ...]]:
    if frame.is_empty():
        return frame.drop(NOTE), ()
    notes = tuple(_note(text) for text in frame[NOTE].drop_nulls() if text)
    is_blank = pl.all_horizontal(pl.exclude(ROW, NOTE).str.strip_chars().fill_null("") == "")
    is_stray = pl.col(NOTE).is_not_null() if keeps_blanks else is_blank
    return frame.filter(~is_stray).drop(NOTE), notes


def _note(text: str) -> SetAside:
    return SetAside(repr(text if len(text) <= 60 else f"{text[:59]}…"), "not a row of the table")


def _footer(frame: pl.DataFrame, names: Sequence[str]) -> dict[int, SetAside]:
    """The last rows of a word or two: those under a blank row, and those that read as prose."""
    found: dict[int, SetAside] = {}
    prose: dict[int, SetAside] = {}
    for row in reversed(frame.rows(named=True)):
        cells = [(row[name] or "").strip() for name in names]
        words = [cell for cell in cells if cell]
        if not may_be_a_footer(cells):
            break
        if not words and not row[NOTE]:
            prose |= found
        elif words:
            found[row[ROW]] = _note(", ".join(words))
            # Beside another cell, four words may be a name, such as Elly De La Cruz.
            if (PROSE if len(words) == 1 else REMARK).search(cells[0]):
                prose[row[ROW]] = found[row[ROW]]
    return prose
