"""From the names that users give to lines of text, or a plain reason why not."""

import csv
import glob
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Literal, TypeAlias

import polars as pl

from frozenrope.core.errors import FileError, FrozenropeError

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]
Format: TypeAlias = Literal["text", "gzip", "zip", "parquet", "xlsx"]

LONGEST_LINE, MOST_COLUMNS = 100_000, 2_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SEPARATORS = ",;\t|"
SNIFFED = 3_000  # characters
HTML = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?<(!doctype|!--|html|head|body|title|meta|h1|div|table)", re.I
)


def paths_of(given: Paths) -> tuple[Path, ...]:
    """The files that some names and glob patterns mean, each once."""
    names = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(names, Iterable) or hasattr(names, "columns") or hasattr(names, "read"):
        raise FileError(f"A path is needed, not a {type(given).__name__}; for a frame, from_frame.")
    paths = {path.resolve(): path for name in names for path in _matches(name)}
    if not paths:
        raise FileError("No file was named.")
    return tuple(paths.values())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a library raises about a file into one line that names the file."""
    try:
        yield
    except FrozenropeError:
        raise
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "the encoding given")
        raise FileError(f"{path} is not all text in {encoding}; name its encoding=.") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise FileError(f"{path} can't be read: {cause.rstrip('.')}.") from None


def format_of(path: Path) -> Format:
    """What a file holds, by its first bytes: its extension may be anything."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise FileError(f"{path} is an old or locked Excel file; save it as plain .xlsx or CSV.")
    if magic == b"PK\x03\x04":
        with zipfile.ZipFile(path) as archive:
            return "xlsx" if "xl/workbook.xml" in archive.namelist() else "zip"
    return "parquet" if magic == b"PAR1" else "gzip" if magic[:2] == b"\x1f\x8b" else "text"


@contextmanager
def binary(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """A text file's bytes, unpacked."""
    packing = format_of(path)
    if packing in ("xlsx", "parquet"):
        raise FileError(f"{path} is {packing}, where text is needed; save it as CSV.")
    if packing != "zip":
        with gzip.open(path) if packing == "gzip" else path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        members = [n for n in archive.namelist() if not re.search("/$|^__MACOSX/", n)]
        if len(members) != 1:
            raise FileError(f"{path} is a zip of {len(members)} files; unpack it first.")
        with archive.open(members[0]) as member:
            yield member


def encoding_of(path: Path, examined: int = -1) -> str:
    """The encoding that the file's first bytes, or all of them, are in."""
    import chardet

    with binary(path) as file:
        data = file.read(examined)
    found = chardet.detect(data, max_bytes=len(data) + (examined < 0), include_encodings=ENCODINGS)
    if found["encoding"] is None:
        raise FileError(f"{path} is not a table: it is neither text, Parquet nor xlsx.")
    return found["encoding"]


@contextmanager
def decoded(path: Path, encoding: str) -> Iterator[IO[str]]:
    try:
        "".encode(encoding)
    except LookupError:
        raise FileError(f"There is no encoding {encoding!r}.") from None
    with binary(path) as file, io.TextIOWrapper(file, encoding) as text:
        yield text


def lines(path: Path, encoding: str) -> Iterator[str]:
    """A file's lines, each ending in a plain newline. An overlong one comes in parts."""
    with decoded(path, encoding) as text:
        yield from iter(lambda: text.readline(LONGEST_LINE + 2), "")


def _cleaned(path: Path, lines: Iterable[str], first: int = 1) -> Iterator[str]:
    """Lines without byte-order marks or NULs."""
    for number, line in enumerate(lines, first):
        if len(line) > LONGEST_LINE + 1:
            raise FileError(f"{path}, line {number} is over {LONGEST_LINE:,} characters long.")
        yield line.lstrip("\ufeff").replace("\0", "")


def separator_of(path: Path, encoding: str) -> str:
    """The character between cells, from the first lines."""
    from clevercsv import Detector

    sample = ""
    for line in islice(filter(str.strip, _cleaned(path, lines(path, encoding))), 200):
        if len(sample) > SNIFFED and sample.count("\n") > 2:
            break
        sample += line.rstrip("\n") + "\n"
    if not sample:
        raise FileError(f"{path} is empty.")
    if HTML.match(sample):
        raise FileError(
            f"{path} is an HTML page, not a table; the site may have sent an error. Export again."
        )
    if re.match(r'\s*\[?\s*\{\s*"', sample):
        raise FileError(f"{path} is JSON, not a table; the site may have sent an error.")
    dialect = Detector().detect(sample, delimiters=list(SEPARATORS))
    return (dialect and dialect.delimiter) or ","


def records(path: Path, lines: Iterable[str], separator: str, row: int = 1) -> Iterator[list[str]]:
    """The rows of cells in a file's lines from this row on, without the spaces around them."""
    reader = csv.reader(
        _cleaned(path, lines, row), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            row += 1
            yield [cell.strip() for cell in cells]
    except csv.Error:
        raise FileError(
            f"{path}, row {row}: a quotation mark is not closed, or text follows it."
        ) from None


def _matches(name: PathLike) -> list[Path]:
    if not isinstance(name, str | os.PathLike):
        raise FileError(f"A path is needed, not a {type(name).__name__}.")
    if re.match(r"\w+://", os.fspath(name)):
        raise FileError(f"{name} is an address, and nothing here uses the network; download it.")
    path = Path(name).expanduser()
    if os.path.isdir(path):  # noqa: PTH112  # unlike Path's, it is False for an impossible name
        raise FileError(f"{path} is a folder; name its files, as in '{path / '*.csv'}'.")
    if os.path.exists(path):  # noqa: PTH110
        return [path]
    found = [Path(each) for each in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207  # the pattern may be absolute
    if not any(each.is_file() for each in found):
        raise FileError(f"There is no file {str(path)!r:.300}.")
    return [each for each in found if each.is_file()]
