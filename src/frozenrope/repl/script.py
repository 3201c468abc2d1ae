"""What succeeded at the prompt, as a script: one for `:save` to write, and one for mypy to read."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

import toolz

from frozenrope.prelude import ORIGINS
from frozenrope.repl.checker import mypy_version
from frozenrope.repl.pinning import looks_names_up, pinned_names, words_in_strings
from frozenrope.repl.renaming import Renamer
from frozenrope.repl.scopes import bound_names, mentions

Echo = Literal["str", "repr"]

NUMPY_PRINTING = (
    "from numpy import set_printoptions",
    "",
    'set_printoptions(legacy="1.25")  # 0.5 and not np.float64(0.5), as at the prompt',
)


class Statement(NamedTuple):
    source: str
    echo: Echo | None = None  # for a result that became `it`, the function that gives its text
    skipped: frozenset[str] = frozenset()  # names that it might have bound, but did not


class Script(NamedTuple):
    header: str
    parts: tuple[str, ...]  # one for each statement

    @property
    def text(self) -> str:
        return "\n".join([self.header, *self.parts]) + "\n"

    def first_line(self, part: int) -> int:
        return "\n".join([self.header, *self.parts[:part]]).count("\n") + 2


def script_to_check(statements: Sequence[Statement]) -> Script:
    """A script for mypy. It is never run, so every name that mypy objects to is renamed."""
    sources = _with_prints(statements)
    renamer = Renamer(ORIGINS, _words(sources), pinned=())
    parts = tuple(
        _renamed(source, each.skipped, renamer)[0]
        for source, each in zip(sources, statements, strict=True)
    )
    return Script(_header(sources, renamer.imported, setup=()), parts)


def script_to_save(statements: Sequence[Statement], setup: Sequence[str]) -> Script:
    """A script that does what the prompt did. A name is renamed only where that is safe."""
    sources = _with_prints(statements)
    nodes = [node for source in sources for node in ast.parse(source).body]
    renamer = Renamer(ORIGINS, _words(sources), pinned_names(nodes))
    quoted = set(toolz.mapcat(words_in_strings, nodes))
    renamer.watch(quoted)
    if any(map(looks_names_up, nodes)):
        renamer.need(quoted)
    parts = tuple(
        "\n".join(_renamed(source, each.skipped, renamer))
        for source, each in zip(sources, statements, strict=True)
    )
    return Script(_header(sources, renamer.imported, setup), parts)


def _renamed(source: str, skipped: frozenset[str], renamer: Renamer) -> list[str]:
    """The source with its fresh names, and then the lines that hide them when it runs."""
    if _is_future_import(source):
        return [""]  # Python allows it only at the top, so the header has it
    tree = ast.parse(source)
    before = _names(tree)
    repairs = [line for node in tree.body for line in renamer.rename(node, skipped)]
    return [source if _names(tree) == before else ast.unparse(tree), *repairs]


def _names(tree: ast.Module) -> list[str]:
    return [*bound_names(tree), *(name.id for name, _ in mentions(tree))]


def _with_prints(statements: Sequence[Statement]) -> list[str]:
    """Each statement's source, with a `print` for its result, which is kept in `it` if wanted."""
    nodes = [ast.parse(each.source).body[0] for each in statements]
    is_shadowed = not {"print", "repr"}.isdisjoint(bound_names(*nodes))
    prefix = '__import__("builtins").' if is_shadowed else ""
    always_wanted = any(map(_reads_it_indirectly, nodes))
    wanted, sources = False, []
    for (source, echo, _), node in zip(reversed(statements), reversed(nodes), strict=True):
        if echo is None:
            sources.append(source)
        elif wanted or always_wanted:
            sources.append(f"it = {source}\n{_printed('it', echo, prefix)}")
        else:
            sources.append(_printed(_as_argument(source, node), echo, prefix))
        reads_it = any(name.id == "it" for name, _ in mentions(node))
        wanted = reads_it or (wanted and echo is None)
    return sources[::-1]


def _reads_it_indirectly(node: ast.stmt) -> bool:
    deferred = (name.id for name, is_deferred in mentions(node) if is_deferred)
    return "it" in deferred or looks_names_up(node)


def _as_argument(source: str, node: ast.stmt) -> str:
    """A tuple needs its brackets, or `print` would take it for several arguments."""
    is_tuple = isinstance(node, ast.Expr) and isinstance(node.value, ast.Tuple)
    return ast.unparse(node) if is_tuple else source


def _printed(value: str, echo: Echo, prefix: str) -> str:
    return f"{prefix}print({prefix}repr({value}))" if echo == "repr" else f"{prefix}print({value})"


def _header(sources: Sequence[str], imported: Iterable[str], setup: Sequence[str]) -> str:
    futures = toolz.unique(filter(_is_future_import, sources))
    imports = _imports({name: ORIGINS[name] for name in imported})
    return "\n".join([_pragma(), *futures, *imports, *setup, ""])


@cache
def _pragma() -> str:
    """The comment that lets a variable take a new type. mypy 2 renamed the option."""
    if mypy_version().startswith("1."):
        return "# mypy: allow-redefinition-new, local-partial-types"
    return "# mypy: allow-redefinition"


def _imports(origins: Mapping[str, str | None]) -> list[str]:
    by_origin = toolz.groupby(lambda name: origins[name] or "", sorted(origins))
    lines = [(module, f"import {module}") for module in by_origin.pop("", [])]
    lines += [(o, f"from {o} import {', '.join(names)}") for o, names in sorted(by_origin.items())]
    # The user's own mypy doesn't see our stubs for toolz.
    untyped = "  # type: ignore[import-untyped, unused-ignore]"
    return [line + untyped if module == "toolz" else line for module, line in lines]


def _is_future_import(source: str) -> bool:
    return source.startswith("from __future__ ")


def _words(sources: Sequence[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(sources)))
