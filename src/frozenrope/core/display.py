"""Figures, paragraphs and grids, laid out for a terminal, a notebook or a document.

A result describes itself as a list of `Block`s, and `as_text` or `as_html` lays those out.
"""

import math
import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from datetime import date, timedelta
from html import escape
from typing import Literal, TypeAlias

from attrs import frozen

from frozenrope.core.errors import counted, listed

Style: TypeAlias = Literal[
    "general", "rate", "tenths", "decimal", "percent", "innings", "signed", "p", "whole", "date"
]
"""How `show` writes a float."""

UNKNOWN = "-"
COLUMN_GAP = "  "
HANGING_INDENT = "  "
ELLIPSIS = "…"
UNIX_EPOCH = date(1970, 1, 1)
OUTS_PER_INNING = 3

# The smallest figure that four decimal places can show.
MAX_PLAIN_EXPONENT = 9  # beyond this, a figure has too many zeros to count
HALF_UP = 1 + 1e-14  # record books round a tie up, so 10 for 32 is .313, where Python gives .312
MIN_FOUR_DECIMALS = 1e-4

# From here up, a signed figure is written with an exponent, since its decimals would be clutter.
MAX_FOUR_DECIMALS = 1e6

# From here up, six significant digits leave no decimals, so a figure is written as a whole number.
MIN_WHOLE_FIGURE = 1e5

# From here up, a float has too few digits to be written out in full, so it gets an exponent.
MAX_WHOLE_FIGURE = 1e15

# The columns and lines that are assumed where output is not to a terminal.
DEFAULT_TERMINAL_SIZE = (100, 24)

# A narrower terminal is treated as this wide, since little could be laid out in less.
MIN_TERMINAL_WIDTH = 20

# A column of words is never cut to less than a third of the terminal, so that names stay readable.
WORD_COLUMN_DIVISOR = 3

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$]")
HTML_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
ASCII_SUBSTITUTES = {
    "²": "^2",
    "…": "~",
    "–": "-",
    "−": "-",
    "≥": ">=",
    "≤": "<=",
    "×": "*",
    "λ": "rope",
}


@frozen
class Grid:
    """Rows of text under headers.

    `words` and `spare` hold the indices of columns. Those in `words` align left, and the others,
    which are numbers, align right. Where not all columns fit, those in `spare` are hidden first.
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    spare: Sequence[int] = ()


Block: TypeAlias = str | Grid
"""A paragraph or a grid."""


def show(value: object, style: Style = "general") -> str:
    """Return a figure as a person writes it, or a dash if it is unknown.

    The style applies only to finite floats. "date" takes a number of days since 1970 began.

    >>> show(0.7812, "rate"), show(2 / 3, "innings"), show(1981.14333), show(None)
    ('.781', '0.2', '1981.14', '-')
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return UNKNOWN
    if not isinstance(value, float) or math.isinf(value):
        return str(value)
    match style:
        case "rate":
            return re.sub(r"^(-?)0\.", r"\1.", f"{value * HALF_UP:z.3f}")
        case "tenths":
            return f"{value:z.1f}"
        case "decimal":
            return f"{value * HALF_UP:z.2f}"
        case "percent":
            return f"{value:.1%}"
        case "innings":
            innings, outs = divmod(round(OUTS_PER_INNING * value), OUTS_PER_INNING)
            return f"{innings}.{outs}"
        case "date":
            return str(UNIX_EPOCH + timedelta(days=math.floor(value)))
        case "whole":
            return str(round(value))
        case "signed":
            suits_decimals = MIN_FOUR_DECIMALS <= abs(value) < MAX_FOUR_DECIMALS
            return f"{value:+.4f}" if suits_decimals else f"{value:+.2g}"
        case "p":
            return "<.0001" if value < MIN_FOUR_DECIMALS else f"{value:.4f}".removeprefix("0")
        case "general":
            is_large = MIN_WHOLE_FIGURE <= abs(value) < MAX_WHOLE_FIGURE
            return f"{value:.0f}" if is_large else f"{value:z.6g}"


def show_digits(value: float, digits: int) -> str:
    """Return a figure to so many significant digits, though never without its units.

    >>> show_digits(0.00333127, 3), show_digits(0.5, 3), show_digits(1690.7, 3)
    ('0.00333', '0.500', '1691')
    """
    if not (math.isfinite(value) and value):
        return show(value)
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    if abs(exponent) > MAX_PLAIN_EXPONENT:
        return scientific
    return f"{value:.{max(digits - 1 - exponent, 0)}f}"


def without_control_characters(text: str) -> str:
    """Return text with a space for each control character, so that it can't steer a terminal."""
    return CONTROL_CHARACTER.sub(" ", text)


def is_encodable(text: str) -> bool:
    """Return whether standard output's encoding can write this text."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "replace").decode(encoding) == text


def printable(text: str) -> str:
    """Return the text itself if standard output can write it, and otherwise the nearest ASCII."""
    return text if is_encodable(text) else _to_ascii(text)


def _to_ascii(text: str) -> str:
    """Return the nearest ASCII: Acuña is Acuna, and a letter with no likeness is "?"."""
    decomposed = unicodedata.normalize("NFKD", text.translate(str.maketrans(ASCII_SUBSTITUTES)))
    letters = (letter for letter in decomposed if not unicodedata.combining(letter))
    return "".join(letter if letter.isascii() else "?" for letter in letters)


def terminal_width() -> int:
    """Return the number of characters that a line of output may have."""
    return max(shutil.get_terminal_size(DEFAULT_TERMINAL_SIZE).columns, MIN_TERMINAL_WIDTH)


def as_text(blocks: Iterable[Block]) -> str:
    """Return blocks as lines that are no wider than the terminal."""
    width = terminal_width()

    def lines_of(block: Block) -> list[str]:
        return _wrap(block, width) if isinstance(block, str) else _grid_lines(block, width)

    return "\n".join(printable(line) for block in blocks for line in lines_of(block))


def _wrap(paragraph: str, width: int) -> list[str]:
    text = printable(without_control_characters(paragraph))
    return textwrap.wrap(text, width, subsequent_indent=HANGING_INDENT) or [""]


def _grid_lines(grid: Grid, width: int) -> list[str]:
    """Return a grid's lines. To fit, it first cuts its longest words, and then hides columns."""
    from wcwidth import wcswidth

    all_rows = [grid.headers, *grid.rows] if any(grid.headers) else grid.rows
    rows = [[printable(without_control_characters(cell)) for cell in row] for row in all_rows]
    if not rows:
        return []
    full_widths = [max(map(wcswidth, column)) for column in zip(*rows, strict=True)]
    widths = _narrow_word_columns(full_widths, grid.words, width)
    shown = _columns_that_fit(widths, set(grid.spare), width)

    def fit_cell(cell: str, column: int) -> str:
        if wcswidth(cell) > widths[column]:
            cell = cell[: widths[column]] + ELLIPSIS
        while wcswidth(cell) > widths[column]:  # some letters are two cells wide
            cell = cell[:-2] + ELLIPSIS
        padding = " " * (widths[column] - wcswidth(cell))
        return cell + padding if column in grid.words else padding + cell

    lines = [
        COLUMN_GAP.join(fit_cell(row[column], column) for column in shown).rstrip() for row in rows
    ]
    hidden = [header for column, header in enumerate(grid.headers) if column not in shown]
    if not hidden:
        return lines
    names = f": {listed(hidden)}" if all(hidden) else ""
    return lines + _wrap(
        f"{ELLIPSIS} no room for {counted(len(hidden), 'more column')}{names}", width
    )


def _line_width(widths: Sequence[int]) -> int:
    return sum(widths) + len(COLUMN_GAP) * (len(widths) - 1)


def _narrow_word_columns(
    full_widths: Sequence[int], word_columns: Sequence[int], max_width: int
) -> list[int]:
    """Return the columns' widths, with the widest columns of words cut until the line fits."""
    widths = list(full_widths)
    min_width = max_width // WORD_COLUMN_DIVISOR
    for column in sorted(word_columns, key=lambda column: -full_widths[column]):
        if widths[column] > min_width:
            excess = max(_line_width(widths) - max_width, 0)
            widths[column] = max(widths[column] - excess, min_width)
    return widths


def _columns_that_fit(widths: Sequence[int], spare: Collection[int], max_width: int) -> list[int]:
    """Return the columns to show. Spare ones are hidden first, from the right, and one stays."""
    by_priority = sorted(range(len(widths)), key=lambda column: (column in spare, column))
    excess = _line_width(widths) - max_width
    while excess > 0 and len(by_priority) > 1:
        excess -= widths[by_priority.pop()] + len(COLUMN_GAP)
    return sorted(by_priority)


def as_html(blocks: Iterable[Block]) -> str:
    """Return blocks as an HTML fragment, in which no text can act as markup."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html_block, blocks))}</div>'


def _html_block(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{_escape_html(block)}</p>" if block else ""
    head = _html_row("th", block.headers, block.words) if any(block.headers) else ""
    body = "".join(_html_row("td", cells, block.words) for cells in block.rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _html_row(tag: str, cells: Sequence[str], word_columns: Sequence[int]) -> str:
    sides = ("left" if column in word_columns else "right" for column in range(len(cells)))
    elements = (
        f'<{tag} style="text-align:{side}">{_escape_html(cell)}</{tag}>'
        for side, cell in zip(sides, cells, strict=True)
    )
    return f"<tr>{''.join(elements)}</tr>"


def _escape_html(text: str) -> str:
    return escape(text).replace("$", "<span>$</span>")  # notebooks read $…$ as mathematics


def as_markdown(grid: Grid) -> str:
    """Return a grid as a Markdown table, in which no text can act as markup."""
    header = map(_escape_markdown, grid.headers)
    alignments = (":--" if column in grid.words else "--:" for column in range(len(grid.headers)))
    body = (map(_escape_markdown, row) for row in grid.rows)
    return "".join(map(_markdown_row, [header, alignments, *body]))


def _markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def _escape_markdown(text: str) -> str:
    def escape_character(match: re.Match[str]) -> str:
        return HTML_ENTITIES.get(match[0], f"\\{match[0]}")

    return MARKDOWN_SYNTAX.sub(escape_character, without_control_characters(text))
