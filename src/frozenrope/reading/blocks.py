"""A text file as blocks of whole lines in UTF-8, which threads can work on side by side."""

import io
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from frozenrope.core.errors import FileError
from frozenrope.reading import opening
from frozenrope.reading.opening import LONGEST_LINE, encoding_of, format_of, unpacked

# A block is fetched by the thread that uses it, so that it lands in that core's cache.
Fetch: TypeAlias = Callable[[], bytes]

CACHED = 2**18  # bytes
OVERLONG = 4 * (LONGEST_LINE + 2)  # bytes, of which a character may take four


def first_bytes(path: Path) -> bytes:
    with unpacked(path) as file:
        return file.read(opening.BLOCK_SIZE)


def decoded(data: bytes, encoding: str) -> io.TextIOWrapper:
    """Bytes as lines of text, each ending in a plain newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding)
    except LookupError:
        raise FileError(f"There is no encoding {encoding!r}.") from None


def blocks_of_lines(path: Path, encoding: str, size: int) -> Iterator[Fetch]:
    is_plain = _is_plain(path, encoding)
    if encoding != "ascii":
        return _in_place(path, size) if is_plain else _recoded(path, encoding, size)
    # An ASCII start says nothing of the bytes to come. Latin-1 hands them on as they are.
    raw = _in_place(path, size) if is_plain else _recoded(path, "latin-1", size, to="latin-1")
    return (partial(_in_utf8, fetch, path) for fetch in raw)


def may_have_long_line(block: bytes) -> bool:
    half = LONGEST_LINE // 2
    return any(block.find(b"\n", at - half, at) < 0 for at in range(half, len(block), half))


def has_leading_zero(block: bytes, separator: str) -> bool:
    """Whether a cell may start as 007 does, which a parser of numbers would not report."""
    everything = np.frombuffer(block, np.uint8)
    for start in range(0, len(block), CACHED):
        some = everything[start : start + CACHED + 2]
        before, first, second = some[:-2], some[1:-1], some[2:]
        starts_a_cell = (before <= ord('"')) | (before == ord(separator))
        if (starts_a_cell & (first == ord("0")) & (second - ord("0") < 10)).any():
            return True
    return bool(re.match(rb"0\d", block))


def _in_utf8(fetch: Fetch, path: Path) -> bytes:
    block = fetch()
    return block if block.isascii() else block.decode(encoding_of(block, path)).encode()


def _is_plain(path: Path, encoding: str) -> bool:
    """Whether the file is unpacked, and its lines end in line feeds that can be found as bytes."""
    if format_of(path) != "text" or not re.fullmatch("(?i)ascii|utf-?8(-sig)?", encoding):
        return False
    return b"\n" in _read(path, 0, LONGEST_LINE)


def _in_place(path: Path, size: int) -> Iterator[Fetch]:
    with path.open("rb") as file:
        while file.peek(1):
            start = file.tell()
            file.seek(size, os.SEEK_CUR)
            file.readline(OVERLONG)
            yield partial(_read, path, start, file.tell() - start)


def _recoded(path: Path, encoding: str, size: int, to: str = "utf-8") -> Iterator[Fetch]:
    with unpacked(path) as file, io.TextIOWrapper(file, encoding) as text:
        while lines := text.read(size):
            yield partial(str.encode, lines + text.readline(OVERLONG), to)


def _read(path: Path, start: int, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)
