"""A text file or a worksheet, as columns of text that Polars reads.

Polars is fast but takes a short row or a stray quotation mark in silence. So it reads a file
directly only if the file is regular; any other is first written out regularly, row by row.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from attrs import frozen

from frozenrope.core.errors import FileError, listed, nearest
from frozenrope.files import opening
from frozenrope.files.header import column_names, count_numbers, header_index
from frozenrope.files.workbooks import worksheet_rows, worksheet_titles
from frozenrope.tables.cells import DecimalMark, marks_shown
from frozenrope.tables.columns import HIDDEN, ROW

SPILL = f"{HIDDEN}spill"  # one column past the last: a note's text, or a cell too many
SAMPLE_ROWS = 100
SMALL = 2**26  # bytes; a scan checks a file this small throughout, and a larger at both ends
ENDS = 2**20


@frozen
class Options:
    """What a user says of a file, where it can't be told from the file."""

    encoding: str | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None
    header: int | None = None

    def __attrs_post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise FileError(f"decimal is '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n'
        ):
            raise FileError(f"separator is one character, such as ';', not {self.separator!r}.")


@frozen
class Sheet:
    """Where a file's table is, and how it is written. A worksheet has no encoding."""

    path: Path
    above: tuple[tuple[str, ...], ...]
    header: tuple[str, ...]
    mark: DecimalMark | None
    encoding: str | None = None
    separator: str = ","
    worksheet: str = ""
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return column_names(self.header)


def sheet_of(path: Path, options: Options, thorough: bool) -> Sheet:
    if opening.format_of(path) == "xlsx":
        return _worksheet_of(path, options)
    whole = thorough or (path.stat().st_size <= SMALL and opening.format_of(path) == "text")
    encoding = options.encoding or opening.encoding_of(path, -1 if whole else ENDS)
    separator = options.separator or opening.separator_of(path, encoding)
    rows = list(islice(opening.records(path, encoding, separator), SAMPLE_ROWS))
    at = header_index(path, rows, options.header)
    header, body = rows[at], [row for row in rows[at + 1 :] if any(row)]
    row_names = [row[0] for row in body if len(row) == len(header) + 1 and row[-1]]
    if body and separator != "," and len(set(row_names)) == len(body):
        header = ["", *header]  # R's write.table gives its row names no heading
    shown = marks_shown(pl.Series(list({cell for row in body for cell in row}), dtype=pl.String))
    mark = options.decimal or (shown[0] if len(shown) == 1 else "." if separator == "," else None)
    return Sheet(path, tuple(map(tuple, rows[:at])), tuple(header), mark, encoding, separator)


@contextmanager
def text_columns(sheet: Sheet, thorough: bool) -> Iterator[pl.LazyFrame]:
    """Every row under the header, with its number as a spreadsheet would show it."""
    with TemporaryDirectory(prefix="frozenrope-") as folder:
        path, separator, skipped = (
            _plain(sheet, Path(folder)),
            sheet.separator,
            len(sheet.above) + 1,
        )
        if path is None or not _is_regular(path, sheet, thorough):
            path, separator, skipped = Path(folder) / "regular", ",", 0
            _write_regular(sheet, path)
        yield pl.scan_csv(
            path,
            has_header=False,
            separator=separator,
            skip_lines=skipped,
            schema=dict.fromkeys([*sheet.names, SPILL], pl.String),
            null_values=[""],
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            glob=False,
        ).with_row_index(ROW, len(sheet.above) + 2)


def _plain(sheet: Sheet, folder: Path) -> Path | None:
    """The file as unpacked UTF-8 with a line for each row of its head, if it can be."""
    head = "".join(cell for row in (*sheet.above, sheet.header) for cell in row)
    if sheet.encoding is None or "\n" in head:
        return None
    if opening.format_of(sheet.path) == "text" and re.fullmatch(
        "(?i)utf-?8(-sig)?", sheet.encoding
    ):
        with sheet.path.open("rb") as file:
            if not re.search(b"\r[^\n]", file.read(ENDS)):
                return sheet.path
    with (folder / "plain").open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(opening.lines(sheet.path, sheet.encoding))
    return folder / "plain"


def _is_regular(path: Path, sheet: Sheet, thorough: bool) -> bool:
    """Whether each line under the header is exactly its number of cells, each plainly quoted."""
    mark = f"\\x{ord(sheet.separator):02x}"
    cell = rf'(?:"(?:[^"\r]|"")*"|(?:[^"{mark}\s][^"{mark}\r]*)?)'
    line = pl.first().str.strip_suffix("\r")
    regular = line.str.contains(f"^(?:{cell}{mark}){{{len(sheet.header) - 1}}}{cell}$")
    regular &= line.str.len_bytes() <= opening.LONGEST_LINE
    source: Path | bytes = path
    if not thorough and path.stat().st_size > SMALL:
        with path.open("rb") as file:
            head = file.read(ENDS).rpartition(b"\n")[0]
            file.seek(-ENDS, 2)
            source = head + b"\n" + file.read().partition(b"\n")[2]
    body = pl.scan_lines(source, glob=False).slice(len(sheet.above) + 1)
    return bool(body.select(regular.all() & (pl.len() > 0)).collect().item())


def _write_regular(sheet: Sheet, target: Path) -> None:
    width, first = len(sheet.header), len(sheet.above) + 2
    if sheet.encoding is None:
        rows = worksheet_rows(sheet.path, sheet.worksheet)
    else:
        rows = opening.records(sheet.path, sheet.encoding, sheet.separator)

    def regular(number: int, row: list[str]) -> list[str]:
        if not any(row[width:]) and (len(row) >= width or sheet.encoding is None or not any(row)):
            return (row + [""] * width)[: width + 1]
        if count_numbers(row) > 1 or (len(row) > width and count_numbers(row)):
            raise FileError(
                f"{sheet.path}, row {number} has {len(row)} cells and the header {width}; "
                "mend the row, or quote the cell that holds a separator."
            )
        return [""] * width + [", ".join(filter(None, row))]

    with target.open("w", encoding="utf-8", newline="") as file:
        body = (regular(*each) for each in enumerate(islice(rows, first - 1, None), first))
        csv.writer(file, lineterminator="\n").writerows(body)


def _worksheet_of(path: Path, options: Options) -> Sheet:
    """The named worksheet, or else the first that holds a table of figures."""
    titles = worksheet_titles(path)
    if options.sheet not in (None, *titles):
        raise FileError(
            f"{path} has no sheet {options.sheet!r}. {nearest(str(options.sheet), titles)}"
        )
    samples = {
        title: list(islice(worksheet_rows(path, title), SAMPLE_ROWS))
        for title in titles
        if options.sheet in (None, title)
    }
    tables = [t for t, rows in samples.items() if sum(bool(count_numbers(r)) for r in rows) > 1]
    title = (tables or list(samples))[0]
    rows, others = samples[title], [each for each in samples if each != title]
    at = header_index(path, rows, options.header)
    note = f"Read sheet {title!r} of {path.name}; for {listed(map(repr, others))}, pass sheet=."
    header = (*rows[at], *[""] * (max(map(len, rows[at:])) - len(rows[at])))
    above, notes = tuple(map(tuple, rows[:at])), (note,) * bool(others)
    return Sheet(path, above, header, ".", worksheet=title, notes=notes)
