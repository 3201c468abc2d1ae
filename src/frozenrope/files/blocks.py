"""A text file as blocks of whole lines in UTF-8, which threads can work on side by side."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

from frozenrope.files.opening import LONGEST_LINE, decoded, format_of

Block: TypeAlias = Callable[[], bytes]  # fetched by the thread that uses it, into that core's cache

BLOCK_SIZE = 2**23
OVERLONG = 4 * (LONGEST_LINE + 2)  # bytes, of which a character may take four


def blocks_of(path: Path, encoding: str) -> Iterator[Block]:
    return _in_place(path) if _is_plain(path, encoding) else _recoded(path, encoding)


def may_have_long_line(block: bytes) -> bool:
    half = LONGEST_LINE // 2
    return any(block.find(b"\n", at - half, at) < 0 for at in range(half, len(block), half))


def _is_plain(path: Path, encoding: str) -> bool:
    """Whether the file is unpacked UTF-8 whose lines end in line feeds."""
    if format_of(path) != "text" or not re.fullmatch("(?i)utf-?8(-sig)?", encoding):
        return False
    return b"\n" in _read(path, 0, LONGEST_LINE)


def _in_place(path: Path) -> Iterator[Block]:
    with path.open("rb") as file:
        while file.peek(1):
            start = file.tell()
            file.seek(BLOCK_SIZE, os.SEEK_CUR)
            file.readline(OVERLONG)
            yield partial(_read, path, start, file.tell() - start)


def _recoded(path: Path, encoding: str) -> Iterator[Block]:
    with decoded(path, encoding) as text:
        while lines := text.read(BLOCK_SIZE):
            yield (lines + text.readline(OVERLONG)).encode


def _read(path: Path, start: int, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(size)
