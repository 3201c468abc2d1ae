"""Text as people write it in baseball tables, to numbers: .329, 8.5%, 1,234, 0,302 and 6.2 IP."""

import re
from typing import Literal, TypeAlias

import polars as pl

from frozenrope.tables.columns import folded, texts

DecimalMark: TypeAlias = Literal[".", ","]

NO_TEXT = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "null", "NULL"]
NO_NUMBER = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "---", "- - -", "—", "–"]
INNINGS = {"ip", "inn", "innings", "innings pitched", "innings_pitched", "p_formatted_ip"}
LEAGUE = re.compile(r"league|(^|[^a-z])lg")

HEAD = 500  # cells
LOOKS_NUMERIC = r"^[-+−(]?\$?[-−]?[.,]?[0-9][0-9.,\s]*([eE][-+]?[0-9]+)?\s?%?\)?$"
EITHER_WAY = r"^[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # a thousand or so, or one and a bit


def marks_shown(cells: pl.Series) -> list[DecimalMark]:
    """The decimal marks of the cells that can be read only one way.

    >>> marks_shown(pl.Series(["1.234", "0,302"])), marks_shown(pl.Series(["1.234", "12"]))
    ([','], [])
    """
    marks: list[DecimalMark] = [".", ","]
    return [mark for mark in marks if _shows(cells, mark).any()]


def parsed(text: pl.Series, mark: DecimalMark) -> pl.Series:
    """A column as numbers if every cell is one, and otherwise as tidy text.

    In a column of numbers with a stray word, the numbers are left as plain text, so that the
    column still works on rows that leave the word out.
    """
    if mark == "." and (plain := _as_numbers(text)) is not None:
        return plain
    cells = text.drop_nulls().unique()
    tidy = (
        cells.str.normalize("NFC")
        .str.replace_all("[\u00a0\u202f]", " ")
        .str.strip_chars(" \t\r\n\0")
    )
    canonical = _canonical(tidy, _own_mark(tidy, mark))
    numeric = canonical.cast(pl.Float64, strict=False).count()
    is_league = LEAGUE.search(folded(text.name)) or tidy.is_in(["AL", "NL"]).any()
    if 2 * numeric >= canonical.count() and (numeric or not is_league):
        result = text.replace(cells, canonical)
        return result if (numbers := _as_numbers(result)) is None else numbers
    blanks = [each for each in NO_TEXT if not (is_league and each == "NA")]
    words = tidy.str.replace(r"^'([-=+@])", "$1")  # the guard that keeps text from being a formula
    words = words.set(words.is_in(blanks), None)
    if set(words.drop_nulls().str.to_lowercase()) <= {"true", "false"} and words.count():
        return text.replace(cells, words).str.to_lowercase() == "true"
    return text if words.equals(cells) else text.replace(cells, words)


def with_plain_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame, with each column of text that holds nothing but plain numbers converted."""
    return frame.with_columns(c for c in map(_as_numbers, texts(frame)) if c is not None)


def in_thirds(cells: pl.Series) -> pl.Series | None:
    """Innings with 6.2 as 6⅔, or None if these are not innings written that way."""
    if folded(cells.name) not in INNINGS or not (
        cells.dtype.is_float() or cells.dtype == pl.String
    ):
        return None
    text = cells.cast(pl.String)
    if text.str.contains(r"^[0-9]*\.([3-9]|[0-9]+[1-9])").any():
        return None
    thirds = text.str.replace(r"\.10*$", "." + "3" * 20).str.replace(r"\.20*$", "." + "6" * 20)
    if thirds.equals(text):
        return None
    return thirds if cells.dtype == pl.String else thirds.cast(pl.Float64)


def _as_numbers(text: pl.Series) -> pl.Series | None:
    """Numbers, if every cell is a plain one. Codes such as 007 are returned as they are."""
    if (whole := _cast(text, pl.Int64())) is not None and whole.count():
        return text if text.str.contains("^0[0-9]").any() else whole
    return None if (floats := _cast(text, pl.Float64())) is None else floats.fill_nan(None)


def _cast(text: pl.Series, dtype: pl.DataType) -> pl.Series | None:
    """The cells as this type, if all convert. Most columns that don't are told by their head."""
    for cells in (text.head(HEAD), text):
        converted = cells.cast(dtype, strict=False)
        if converted.null_count() > cells.null_count():
            return None
    return converted


def _grammar(mark: DecimalMark) -> str:
    point, gap = (r"\.", "[, ]") if mark == "." else (",", "[. ]")
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+)"
    return f"^[-+]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+| ?%)?$"


def _shows(text: pl.Series, mark: DecimalMark) -> pl.Series:
    """Which cells are numbers with this decimal mark and not with the other."""
    other: DecimalMark = "," if mark == "." else "."
    return text.str.contains(_grammar(mark)) & ~text.str.contains(_grammar(other))


def _own_mark(cells: pl.Series, usual: DecimalMark) -> DecimalMark:
    """A column's decimal mark: the file's, unless its own cells plainly show the other."""
    if _shows(cells, ".").any():
        return "."
    return "," if 2 * _shows(cells, ",").sum() > len(cells) else usual


def _canonical(cells: pl.Series, mark: DecimalMark) -> pl.Series:
    """Each number as Python would write it, each blank as null, and anything else unchanged."""
    bare = (
        cells.str.replace("^[−–]", "-")
        .str.replace(r"^\((\$?[0-9.,]+)\)$", "-$1")
        .str.replace(r"^(-?)\$", "$1")
    )
    blank = cells.str.to_lowercase().is_in(NO_NUMBER)
    number, percent = bare.str.contains(_grammar(mark)), bare.str.ends_with("%")
    if (number & ~percent & bare.str.contains("[1-9]")).any():  # beside 8.5%, what would 9.1 be?
        number &= ~percent
    plain = bare.str.replace_all("[, ]" if mark == "." else "[. ]", "").str.replace(",", ".")
    return plain.str.replace("%", "e-2").zip_with(number, cells).set(blank, None)
