"""Where the table is in a text file or a workbook, and how it is written."""

from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl
from attrs import frozen

from frozenrope.core.errors import FileError, listed, nearest
from frozenrope.files import opening
from frozenrope.files.header import column_names, count_numbers, header_index
from frozenrope.files.workbooks import worksheet_rows, worksheet_titles
from frozenrope.tables.cells import DecimalMark, marks_shown

SAMPLE_ROWS = 100
SMALL, HEAD = 2**26, 2**20  # bytes; a scan tells a larger file's encoding from its head alone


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

    @cached_property
    def names(self) -> tuple[str, ...]:
        return column_names(self.header)

    @property
    def header_row(self) -> int:
        return len(self.above) + 1


def sheet_of(path: Path, options: Options, thorough: bool) -> Sheet:
    if opening.format_of(path) == "xlsx":
        return _worksheet_of(path, options)
    whole = thorough or (path.stat().st_size <= SMALL and opening.format_of(path) == "text")
    encoding = options.encoding or opening.encoding_of(path, -1 if whole else HEAD)
    separator = options.separator or opening.separator_of(path, encoding)
    records = opening.records(path, opening.lines(path, encoding), separator)
    rows = list(islice(records, SAMPLE_ROWS))
    at = header_index(path, rows, options.header)
    header, body = rows[at], [row for row in rows[at + 1 :] if any(row)]
    row_names = [row[0] for row in body if len(row) == len(header) + 1 and row[-1]]
    if body and separator != "," and len(set(row_names)) == len(body):
        header = ["", *header]  # R's write.table gives its row names no heading
    shown = marks_shown(pl.Series(list({cell for row in body for cell in row}), dtype=pl.String))
    mark = options.decimal or (shown[0] if len(shown) == 1 else "." if separator == "," else None)
    return Sheet(path, tuple(map(tuple, rows[:at])), tuple(header), mark, encoding, separator)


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
