"""Paragraphs and grids, laid out for a terminal or a notebook."""

import math
import re
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from html import escape
from typing import Literal, TypeAlias

from attrs import frozen

from frozenrope.core.errors import counted

Style: TypeAlias = Literal[
    "general", "rate", "tenths", "decimal", "percent", "innings", "signed", "p", "whole", "date"
]

DASH = "-"
GAP = "  "
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
MARKUP = re.compile(r"[\\`*_\[\]<>|&~$]")
ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
PLAIN = {"²": "^2", "…": "~", "–": "-", "−": "-", "≥": ">=", "≤": "<=", "×": "*", "λ": "rope"}


@frozen
class Grid:
    """Rows of text under headers. The columns in `words` align left, and the numbers right.

    Where they don't all fit, those in `spare` are given up first.
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)
    spare: Sequence[int] = ()


Block: TypeAlias = str | Grid


def show(value: object, style: Style = "general") -> str:
    """A figure as a person writes it.

    >>> show(0.7812, "rate"), show(2 / 3, "innings"), show(1981.14333), show(None)
    ('.781', '0.2', '1981.14', '-')
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return DASH
    if not isinstance(value, float) or math.isinf(value):
        return str(value)
    match style:
        case "rate":
            return re.sub(r"^(-?)0\.", r"\1.", f"{value:z.3f}")
        case "tenths":
            return f"{value:z.1f}"
        case "decimal":
            return f"{value:z.2f}"
        case "percent":
            return f"{value:.1%}"
        case "innings":
            return "{}.{}".format(*divmod(round(3 * value), 3))
        case "date":
            return str(date(1970, 1, 1) + timedelta(days=math.floor(value)))
        case "whole":
            return str(round(value))
        case "signed":
            return f"{value:+.4f}" if 1e-4 <= abs(value) < 1e6 else f"{value:+.2g}"
        case "p":
            return "<.0001" if value < 1e-4 else f"{value:.4f}".removeprefix("0")
        case "general":
            return f"{value + 0.0:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value + 0.0:.6g}"


def inert(text: str) -> str:
    """Text with no control characters, so that a name can't steer the terminal."""
    return CONTROL.sub(" ", text)


def encodable(text: str) -> bool:
    """Whether standard output can write this text."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "replace").decode(encoding) == text


def in_ascii(text: str) -> str:
    """The nearest ASCII: Acuña is Acuna."""
    letters = unicodedata.normalize("NFKD", text.translate(str.maketrans(PLAIN)))
    return "".join(c if c.isascii() else "?" for c in letters if not unicodedata.combining(c))


def printable(text: str) -> str:
    """Text that standard output can write."""
    return text if encodable(text) else in_ascii(text)


def terminal_width() -> int:
    return max(shutil.get_terminal_size((100, 24)).columns, 20)


def as_text(blocks: Iterable[Block]) -> str:
    """Blocks as lines no wider than the terminal."""
    width = terminal_width()
    return "\n".join(
        printable(line)
        for block in blocks
        for line in (_wrapped(block, width) if isinstance(block, str) else _aligned(block, width))
    )


def as_html(blocks: Iterable[Block]) -> str:
    """Blocks as an HTML fragment, in which every cell stays text."""

    def text(words: str) -> str:
        return escape(words).replace("$", "<span>$</span>")  # notebooks read $…$ as mathematics

    def row(tag: str, cells: Sequence[str], words: Sequence[int]) -> str:
        sides = ("left" if i in words else "right" for i in range(len(cells)))
        inner = (
            f'<{tag} style="text-align:{side}">{text(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(inner)}</tr>"

    def html(block: Block) -> str:
        if isinstance(block, str):
            return f"<p>{text(block)}</p>" if block else ""
        head = row("th", block.headers, block.words) if any(block.headers) else ""
        body = "".join(row("td", cells, block.words) for cells in block.rows)
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"

    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(html, blocks))}</div>'


def as_markdown(grid: Grid) -> str:
    """A grid as a Markdown table, in which every cell stays text."""

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    def escaped(cells: Iterable[str]) -> str:
        return line(MARKUP.sub(lambda m: ENTITIES.get(m[0], f"\\{m[0]}"), inert(c)) for c in cells)

    rule = line(":--" if i in grid.words else "--:" for i in range(len(grid.headers)))
    return "".join([escaped(grid.headers), rule, *map(escaped, grid.rows)])


def _wrapped(paragraph: str, width: int) -> list[str]:
    return textwrap.wrap(printable(inert(paragraph)), width, subsequent_indent=GAP) or [""]


def _aligned(grid: Grid, width: int) -> list[str]:
    """A grid's lines. To fit, it shortens its longest words, and then gives up columns."""
    from wcwidth import wcswidth

    source = [grid.headers, *grid.rows] if any(grid.headers) else grid.rows
    rows = [[printable(inert(cell)) for cell in row] for row in source]
    sizes = [max(map(wcswidth, column)) for column in zip(*rows, strict=True)]

    shown = list(range(len(sizes)))

    def excess() -> int:
        return sum(sizes[i] for i in shown) + len(GAP) * (len(shown) - 1) - width

    for i in sorted(grid.words, key=lambda i: -sizes[i]) if rows else ():
        if sizes[i] > width // 3:
            sizes[i] = max(sizes[i] - max(excess(), 0), width // 3)
    spare, over = set(grid.spare), excess()
    for i in sorted(shown, key=lambda i: (i in spare, i), reverse=True)[:-1]:
        if over > 0:
            shown.remove(i)
            over -= sizes[i] + len(GAP)

    def padded(i: int, cell: str) -> str:
        cell = cell if wcswidth(cell) <= sizes[i] else cell[: sizes[i]] + "…"
        while wcswidth(cell) > sizes[i]:
            cell = cell[:-2] + "…"
        space = " " * (sizes[i] - wcswidth(cell))
        return cell + space if i in grid.words else space + cell

    lines = [GAP.join(padded(i, row[i]) for i in shown).rstrip() for row in rows]
    hidden = len(sizes) - len(shown)
    return lines + (_wrapped(f"… and {counted(hidden, 'more column')}", width) if hidden else [])
