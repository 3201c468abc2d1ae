"""Cutting text into entries, and an entry into statements."""

import ast
import codeop
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from textwrap import dedent

CONTINUES = re.compile(r"\s|#|$|(else|elif|except|finally)\b")
LET = re.compile(r"let\s+")


def is_command(entry: str) -> bool:
    return entry.lstrip().startswith(":")


def without_let(entry: str) -> str:
    """An entry as Python: `let x = 1` is `x = 1`.

    >>> without_let("let (a, b) = 1, 2"), without_let("let = 3")
    ('(a, b) = 1, 2', 'let = 3')
    """
    entry = entry.lstrip("\n") if not entry[:1].isspace() else dedent(entry).lstrip("\n")
    if match := LET.match(entry):
        with suppress(SyntaxError, ValueError, IndexError):
            if isinstance(ast.parse(entry[match.end() :]).body[0], ast.Assign | ast.AnnAssign):
                return entry[match.end() :]
    return entry


def entries(lines: Iterable[str]) -> Iterator[str]:
    """Each entry as soon as it is known to be whole. As in a script, a block may hold blank lines.

    >>> list(entries(["def f():", "", "    return 1", ":t f", "f(", ")"]))
    ['def f():\\n\\n    return 1', ':t f', 'f(\\n)']
    """
    held: list[str] = []
    for line in (each.rstrip("\r\n") for each in lines):
        if held and not CONTINUES.match(line) and not _is_open("\n".join(held)):
            yield "\n".join(held)
            held = []
        if not held and (not line.strip() or line.lstrip().startswith("#")):
            continue
        held.append(line)
        if len(held) == 1 and (is_command(line) or not _is_open(line, block=True)):
            yield held.pop()
    if held:
        yield "\n".join(held)


def source_of(node: ast.stmt, lines: list[str]) -> str:
    """A top-level statement as it was written, with its decorators."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    own = [line.encode() for line in lines[first - 1 : node.end_lineno]]  # offsets are in bytes
    own[-1] = own[-1][: node.end_col_offset]
    own[0] = own[0][node.col_offset :]
    return b"\n".join(own).decode()


def _is_open(text: str, block: bool = False) -> bool:
    """Whether text needs more lines; or with `block`, whether it could take more."""
    with warnings.catch_warnings(action="ignore"):
        source = re.sub(r"^let\s+(?=[\w(\[*])", "", without_let(text))
        try:
            return codeop.compile_command(source, symbol="single" if block else "exec") is None
        except (SyntaxError, ValueError):
            return False
