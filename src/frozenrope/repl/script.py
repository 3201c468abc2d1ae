"""What succeeded at the prompt, as a script. `:save` writes it, and `:type` has mypy read it.

A prompt lets any name be bound again, and mypy only a plain variable. So a function, a class, an
import or a declared variable that is bound again gets a fresh name from there on: f, then f_2.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import toolz

from frozenrope.repl.checker import mypy_version
from frozenrope.repl.scopes import bound_names, global_uses

VARIABLE, DECLARED, DEFINED = "variable", "declared", "defined"  # or else where it is imported from
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Statement(NamedTuple):
    source: str
    echoed: bool = False  # an expression whose value was printed, and became `it`


class Script(NamedTuple):
    header: str
    parts: tuple[str, ...]  # one for each statement

    @property
    def text(self) -> str:
        return "\n".join([self.header, *self.parts]) + "\n"

    def first_line(self, part: int) -> int:
        return "\n".join([self.header, *self.parts[:part]]).count("\n") + 2


def script_of(statements: Sequence[Statement], preloaded: Mapping[str, str | None]) -> Script:
    sources = list(_printing(statements))
    futures = [each for each in sources if each.startswith("from __future__ ")]
    scope = _Scope(preloaded, " ".join(sources))
    parts = tuple("" if each in futures else scope.add(each) for each in sources)
    imports = [*toolz.unique(futures), *_imports({n: preloaded[n] for n in scope.imported})]
    return Script("\n".join([_pragma(), *imports, ""]), parts)


class _Scope:
    """The script's globals, as far as it has been written."""

    def __init__(self, preloaded: Mapping[str, str | None], everything: str) -> None:
        self.preloaded, self.everything = preloaded, everything
        self.imported: set[str] = set()
        self.bound_as: dict[str, str] = {}
        self.spelling: dict[str, str] = {}
        self.captured: dict[str, set[str]] = {}  # the spellings that earlier functions look up

    def add(self, source: str) -> str:
        tree = ast.parse(source)
        before = ast.dump(tree)
        updates = [line for node in tree.body for line in self._respell(node)]
        return "\n".join([source if ast.dump(tree) == before else ast.unparse(tree), *updates])

    def _respell(self, node: ast.stmt) -> list[str]:
        uses = list(global_uses(node))
        first = getattr(node, "value", None) or getattr(
            node, "iter", None
        )  # evaluated before binding
        early = {name for name, _ in global_uses(first)} if first else set()
        binds = dict(_bindings(node))
        for name, _ in uses:
            if name in early or name.id not in binds or isinstance(node, ast.AugAssign):
                self._import(name.id)
        earlier = dict(self.spelling)
        for bound, how in binds.items():
            self._bind(bound, how, node)
        stale = [
            f"globals()[{old!r}] = {self.spelling[bound]}  # for the functions defined above"
            for bound in binds
            for old in sorted(self.captured.get(bound, set()) - {self.spelling[bound]})
        ]
        for name, later in uses:
            spelled = (earlier if name in early else self.spelling).get(name.id, name.id)
            if later:
                self.captured.setdefault(name.id, set()).add(spelled)
            name.id = spelled
        self._rename_binders(node)
        return stale

    def _import(self, name: str) -> None:
        if name in self.preloaded and name not in self.bound_as:
            self.imported.add(name)
            self.bound_as[name] = ".".join(filter(None, [self.preloaded[name], name]))

    def _bind(self, name: str, how: str, node: ast.stmt) -> None:
        was = self.bound_as.get(name)
        updated = was == DECLARED and how == VARIABLE and not isinstance(node, ast.Assign)
        if was is None or updated or (was == how and how not in (DECLARED, DEFINED)):
            self.spelling.setdefault(name, name)
            self.bound_as.setdefault(name, how)
            return
        fresh = (f"{name}_{i}" for i in count(2))
        self.spelling[name] = next(each for each in fresh if each not in self.everything)
        self.everything += f" {self.spelling[name]}"
        self.bound_as[name] = how

    def _rename_binders(self, node: ast.AST, top: bool = True) -> None:
        """Respell the names that are not `ast.Name`s."""
        if isinstance(node, ast.Global):
            node.names = [self.spelling.get(name, name) for name in node.names]
        elif top and isinstance(node, DEFINITIONS):
            node.name = self.spelling[node.name]
        elif top and isinstance(node, ast.alias):
            for name in bound_names(node):
                node.asname = node.asname if self.spelling[name] == name else self.spelling[name]
        for child in ast.iter_child_nodes(node):
            self._rename_binders(child, top and not isinstance(node, DEFINITIONS))


def _bindings(node: ast.stmt) -> Iterator[tuple[str, str]]:
    """Each name that a statement binds, and how."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            for name in bound_names(alias):
                imported = alias.name if alias.asname else name
                yield name, ".".join(filter(None, [getattr(node, "module", None), imported]))
    else:
        how = (
            DEFINED
            if isinstance(node, DEFINITIONS)
            else DECLARED
            if isinstance(node, ast.AnnAssign)
            else VARIABLE
        )
        yield from ((name, how) for name in bound_names(node))


def _printing(statements: Sequence[Statement]) -> Iterator[str]:
    """Each echo as a `print`, kept in `it` where a later statement uses that."""
    wanted, sources = False, []
    for source, echoed in reversed(statements):
        tree = ast.parse(source)
        if echoed:
            bare = isinstance(getattr(tree.body[0], "value", None), ast.Tuple)
            value = ast.unparse(tree) if bare else source
            source, wanted = f"it = {value}\nprint(it)" if wanted else f"print({value})", False
        wanted |= any(name.id == "it" for name, _ in global_uses(tree))
        sources.append(source)
    return reversed(sources)


@cache
def _pragma() -> str:
    """The comment that lets a variable take a new type. mypy 2 renamed the option."""
    if mypy_version().startswith("1."):
        return "# mypy: allow-redefinition-new, local-partial-types"
    return "# mypy: allow-redefinition"


def _imports(origins: Mapping[str, str | None]) -> list[str]:
    by_origin = toolz.groupby(lambda name: origins[name] or "", sorted(origins))
    modules = {name: f"import {name}" for name in by_origin.pop("", [])}
    members = {o: f"from {o} import {', '.join(names)}" for o, names in sorted(by_origin.items())}
    lines = [*modules.items(), *members.items()]
    untyped = "  # type: ignore[import-untyped, unused-ignore]"
    return [line + untyped * (module == "toolz") for module, line in lines]
