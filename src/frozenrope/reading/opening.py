"""From the names that users give to bytes and rows of text, or a plain reason why not."""

import csv
import glob
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal, TypeAlias

import polars as pl

from frozenrope.core.errors import FileError, FrozenropeError
from frozenrope.core.saving import PathLike

Paths: TypeAlias = PathLike | Iterable[PathLike]
"""A file, a glob pattern, or a list of those."""
Format: TypeAlias = Literal["text", "gzip", "zip", "parquet", "workbook"]

LONGEST_LINE, MOST_COLUMNS = 100_000, 2_000
BLOCK_SIZE = 2**23  # bytes
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp949", "cp932", "gb18030", "big5"),
)
BARE_GUESS = 0.06  # a few names such as Peña get less than this as Chinese, and Chinese gets more
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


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
def errors_naming(path: Path) -> Iterator[None]:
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
        return "workbook"
    if magic == b"PK\x03\x04":
        with zipfile.ZipFile(path) as archive:
            return "workbook" if WORKBOOK_PARTS & set(archive.namelist()) else "zip"
    if magic == b"PAR1":
        return "parquet"
    return "gzip" if magic.startswith(b"\x1f\x8b") else "text"


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """A text file's bytes, unpacked."""
    packing = format_of(path)
    if packing in ("workbook", "parquet"):
        raise FileError(f"{path} is a {packing} file, where text is needed; save it as CSV.")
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


def encoding_of(data: bytes, path: Path) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    if found["encoding"] is None:
        raise FileError(f"{path} is not a table: it is neither text, Parquet nor a workbook.")
    return found["encoding"] if found["confidence"] > BARE_GUESS else "cp1252"


def records(path: Path, lines: Iterable[str], separator: str, row: int = 1) -> Iterator[list[str]]:
    """The rows of cells in a file's lines, which start at this row."""
    reader = csv.reader(
        _cleaned(path, lines, row), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for cells in reader:
            row += 1
            yield [cell if cell.strip() else "" for cell in cells]
    except csv.Error:
        raise FileError(
            f"{path}, row {row}: a quotation mark is not closed, or text follows it."
        ) from None


def _cleaned(path: Path, lines: Iterable[str], first: int) -> Iterator[str]:
    """Lines without byte-order marks or NULs."""
    for number, line in enumerate(lines, first):
        if len(line) > LONGEST_LINE + 1:
            raise FileError(f"{path}, line {number} is over {LONGEST_LINE:,} characters long.")
        yield line.lstrip("\ufeff").replace("\0", "")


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
