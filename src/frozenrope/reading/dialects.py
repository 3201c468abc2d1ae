"""How a text file's cells are divided, from its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from frozenrope.core.errors import FileError
from frozenrope.reading.header import count_numbers

SEPARATORS = ",;\t|"
WRITTEN = {".csv": ",", ".tsv": "\t"}  # by `write_table`
SNIFFED = 3_000  # characters
HTML = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?<(!doctype|!--|html|head|body|title|meta|h1|div|table)", re.I
)
WHOLLY_QUOTED = re.compile(r'"((?:[^"]|"")*)";*\s*')


def is_ours(data: bytes) -> bool:
    """Whether a file starts as `write_table` writes one: a byte-order mark, and bare line feeds."""
    first = data.partition(b"\n")[0]
    return first.startswith(b"\xef\xbb\xbf") and b"\r" not in first and first[3:4] != b'"'


def separator_of(path: Path, lines: Sequence[str], may_be_ours: bool = False) -> str:
    """The character between the cells of these lines, none of which is blank."""
    from clevercsv import Detector

    if not lines:
        raise FileError(f"{path} is empty.")
    if HTML.match(lines[0]):
        raise error_page(path)
    if re.match(r'\s*\[?\s*\{\s*"', "".join(lines[:3])):
        raise FileError(f"{path} is JSON, not a table; the site may have sent an error.")
    ours = WRITTEN.get(path.suffix.lower()) if may_be_ours else None
    if ours and _is_even(lines, ours):
        return ours
    if _is_spaced(lines):
        return " "
    sample = ""
    for line in lines:
        if len(sample) <= SNIFFED or sample.count("\n") <= 2:
            sample += line.rstrip("\n") + "\n"
    dialect = Detector().detect(sample, delimiters=list(SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def is_wrapped(lines: Sequence[str]) -> bool:
    """Whether a spreadsheet took each line for one cell, and saved it again in quotes."""
    if not any(map(WHOLLY_QUOTED.fullmatch, lines)):
        return False
    inner = list(unwrapped(lines))
    rows = _rows(inner, ",")
    return len(rows[0]) > 1 and _is_even(inner, ",") and any(map(count_numbers, rows))


def unwrapped(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        whole = WHOLLY_QUOTED.fullmatch(line.lstrip("\ufeff"))
        yield whole[1].replace('""', '"') + "\n" if whole else line


def error_page(path: Path) -> FileError:
    return FileError(
        f"{path} is an HTML page, not a table; the site may have sent an error. Export again."
    )


def _rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _is_even(lines: Sequence[str], separator: str) -> bool:
    """Whether this separator gives each line the same number of cells, and leaves no other."""
    rows = _rows(lines, separator)
    is_divided = len(rows[0]) > 1 or not set(SEPARATORS) & set(lines[0])
    return is_divided and len(set(map(len, rows[:-1] or rows))) == 1


def _is_spaced(lines: Sequence[str]) -> bool:
    """Whether spaces divide the cells, as R's `write.table` has them, with or without row names."""
    header, *body = _rows([line.strip() for line in lines], " ")
    if len(header) < 2 or set(SEPARATORS) & set(re.sub('"[^"]*"', "", lines[0])):
        return False
    is_even = {len(row) for row in body} in ({len(header)}, {len(header) + 1})
    is_plain = not any(
        set(";\t|") & set(line) or ", " in re.sub('"[^"]*"', "", line) for line in lines
    )
    return is_even and is_plain and any(map(count_numbers, body))
