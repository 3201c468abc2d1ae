"""A sheet's rows as columns of text, a block at a time.

The `csv` module says what a file means. Polars is far faster, but takes a short row or a stray
quotation mark in silence, so its reading of a block stands only where it can be seen to be right.
"""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import TypeVar

import polars as pl

from frozenrope.core.errors import FileError
from frozenrope.files import opening
from frozenrope.files.blocks import Block, blocks_of, may_have_long_line
from frozenrope.files.header import count_numbers
from frozenrope.files.sheets import Sheet
from frozenrope.files.workbooks import worksheet_rows
from frozenrope.tables.columns import HIDDEN, ROW

A = TypeVar("A")
B = TypeVar("B")

NOTE = f"{HIDDEN}note"  # the text of a row that is not as wide as the table
NO_NOTE = pl.lit(None, pl.String).alias(NOTE)
LAST = "\x1e"  # a cell added to each line, which lands under NOTE only if the line is whole
SOUND = f"{HIDDEN}sound"
MOST_THREADS, AHEAD = 4, 12  # these bound the blocks in memory, whatever the number of cores


def text_columns(sheet: Sheet, wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Every row under the header, with its number as a spreadsheet would show it."""
    for frame in _numbered(sheet, wanted):
        yield frame[frame[ROW].search_sorted(sheet.header_row, "right") :]


def _numbered(sheet: Sheet, wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
    if sheet.encoding is None:
        yield _by_rows(sheet, wanted, worksheet_rows(sheet.path, sheet.worksheet), 1)
        return
    row = 1
    read = _ahead(partial(_at_once, sheet, wanted), blocks_of(sheet.path, sheet.encoding))
    for block, quick in read:
        if quick is None:
            rows = _records(sheet, block, (later for later, _ in read), row)
            frame = _by_rows(sheet, wanted, rows, row)
        else:
            frame = quick.with_row_index(ROW, row)
        row += frame.height
        yield frame


def _at_once(sheet: Sheet, wanted: Sequence[str], block: Block) -> pl.DataFrame | None:
    """Polars' reading, if each line proves to be one row with the header's number of cells."""
    data = block()
    if b"\0" in data or may_have_long_line(data):
        return None
    marked, lines = _with_cell(data, (sheet.separator + LAST).encode())
    cells = pl.selectors.by_name(*wanted)
    padded = (cells.str.starts_with(sign) for sign in " \ufeff")  # which would hide a quotation
    sound = (pl.col(NOTE) == LAST) & ~pl.any_horizontal(padded).fill_null(False)
    schema = dict.fromkeys([*sheet.names, NOTE], pl.String)
    try:
        rows = pl.scan_csv(
            marked, has_header=False, separator=sheet.separator, schema=schema, null_values=[""]
        )
        frame = rows.select(cells, sound.alias(SOUND), NO_NOTE).collect()
    except (pl.exceptions.PolarsError, OSError):
        return None
    return frame if frame.drop_in_place(SOUND).sum() == frame.height == lines else None


def _with_cell(data: bytes, cell: bytes) -> tuple[bytes, int]:
    """The lines with one more cell on each, and how many they are."""
    end = b"\r\n" if b"\r" in data else b"\n"
    ended = data if data.endswith(b"\n") else data + end
    marked = ended.replace(end[:1], cell + end[:1])  # one byte is far quicker to find than two
    return marked, (len(marked) - len(ended)) // len(cell)


def _records(sheet: Sheet, block: Block, later: Iterator[Block], row: int) -> Iterator[list[str]]:
    """A block's rows. A quoted cell that runs past its end brings in the next block's too."""
    waiting = deque(io.StringIO(block().decode(), newline=None))

    def lines() -> Iterator[str]:
        while waiting:
            yield waiting.popleft()
            if not waiting:
                waiting.extend(io.StringIO(next(later, bytes)().decode(), newline=None))

    for cells in opening.records(sheet.path, lines(), sheet.separator, row):
        yield cells
        if not waiting:
            return


def _by_rows(
    sheet: Sheet, wanted: Sequence[str], rows: Iterable[list[str]], first: int
) -> pl.DataFrame:
    places = [*map(sheet.names.index, wanted), len(sheet.header)]
    fitted = (_fitted(sheet, number, row) for number, row in enumerate(rows, first))
    cells = [[row[place] or None for place in places] for row in fitted]
    schema = dict.fromkeys([*wanted, NOTE], pl.String)
    return pl.DataFrame(cells, schema, orient="row").with_row_index(ROW, first)


def _fitted(sheet: Sheet, number: int, row: list[str]) -> list[str]:
    """A row as the header's number of cells and a note, of which one or the other is blank."""
    width = len(sheet.header)
    if not any(row[width:]) and (len(row) >= width or sheet.encoding is None or not any(row)):
        return (row + [""] * (width + 1))[: width + 1]
    most_in_a_note = 1 if len(row) < width else 0  # figures, such as a footer's year
    if number > sheet.header_row and count_numbers(row) > most_in_a_note:
        raise FileError(
            f"{sheet.path}, row {number} has {len(row)} cells and the header {width}; "
            "mend the row, or quote the cell that holds a separator."
        )
    return [""] * width + [", ".join(filter(None, row))]


def _ahead(function: Callable[[A], B], items: Iterator[A]) -> Iterator[tuple[A, B]]:
    """Each item with its result, in order, while threads work on the next few."""
    threads = min(pl.thread_pool_size() + 1, MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        started = ((item, pool.submit(function, item)) for item in items)
        running = deque(islice(started, AHEAD))
        while running:
            item, result = running.popleft()
            running.extend(islice(started, 1))
            yield item, result.result()
