"""Finding the header among a file's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median_high

from frozenrope.core.errors import FileError
from frozenrope.files.opening import MOST_COLUMNS
from frozenrope.tables.cells import LOOKS_NUMERIC

NUMBER = re.compile(LOOKS_NUMERIC)
YEAR = re.compile(r"(18|19|20)\d\d$")


def count_numbers(row: Sequence[str]) -> int:
    return sum(1 for cell in row if NUMBER.match(cell))


def header_index(path: Path, rows: Sequence[Sequence[str]]) -> int:
    """The fullest row of words above the figures. A year counts as a word."""
    if max(map(len, rows), default=0) > MOST_COLUMNS:
        raise FileError(f"{path} has over {MOST_COLUMNS:,} columns, which is the limit.")
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise FileError(f"{path} is empty.")
    figures = [count_numbers([cell for cell in row if not YEAR.match(cell)]) for row in rows]
    data = [i for i, count in enumerate(figures) if count] or [i for i, n in enumerate(filled) if n]
    usual = median_high(filled[i] for i in data)
    wide = [i for i, n in enumerate(filled) if 4 * n >= 3 * usual]
    wordy = median_high(figures[i] for i in data) // 3
    first_data = next((i for i in wide if figures[i] > wordy), None)
    above = [i for i in wide if first_data is None or i < first_data]
    if not above:
        raise FileError(
            f"{path} has no row of column names above its figures; add one. "
            "For a Retrosheet game log, use read_game_log."
        )
    last_gap = max((i for i in range(first_data or 0) if not filled[i]), default=-1)
    return max(above, key=lambda i: (len(set(rows[i]) - {""}), i > last_gap, -i))


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """A name for each column. Twins are numbered, so that neither is taken for the other."""
    tidy = [re.sub(r"^'(?=[-=+@])", "", " ".join(cell.split())) for cell in header]
    names = [name or f"column {i + 1}" for i, name in enumerate(tidy)]
    total, seen = Counter(names), Counter[str]()

    def numbered(name: str) -> str:
        seen[name] += 1
        return name if total[name] == 1 else f"{name} ({seen[name]})"

    return tuple(map(numbered, names))
