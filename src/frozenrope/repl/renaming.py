"""Fresh names for what is bound again.

A prompt lets any name be bound again, but mypy allows that only of a plain variable. So a function,
class, import or declared variable that is bound again is spelt anew from there on: f, then f_2.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import count

from frozenrope.repl.scopes import (
    DECLARED,
    DEFINED,
    Definition,
    bindings,
    bound_names,
    captured_name,
    mentions,
    names_declared_global,
    names_shadowed_in_classes,
    own_scope,
    unbound_reads,
    walrus_names,
)


class Renamer:
    """A script's globals, as far as the script has been written."""

    def __init__(
        self, preloaded: Mapping[str, str | None], taken: Collection[str], pinned: Collection[str]
    ) -> None:
        self.imported: set[str] = set()  # the preloaded names that the script needs
        self._preloaded, self._taken, self._pinned = preloaded, set(taken), pinned
        self._ways: dict[str, str] = {}  # how each name is bound at present
        self._spellings: dict[str, str] = {}  # for the renamed names only
        self._watched: defaultdict[str, set[str]] = defaultdict(set)  # spellings still looked up

    def rename(self, statement: ast.stmt, skipped: Collection[str]) -> list[str]:
        """Respell a statement in place, and give the lines that hide the change when it runs.

        `skipped` holds the names that the statement might have bound at the prompt, but did not.
        """
        replaced = _replaced_names(statement).difference(skipped)
        self.need(_needed_names(statement))
        before = dict(self._spellings)
        ways = dict(bindings(statement))
        for name, way in ways.items():
            if name in replaced:
                self._bind(name, way)
            else:  # the name keeps its spelling, since its old value may still be in use
                self.need([name])
                self._ways.setdefault(name, way)
        repairs = self._restore_name(statement)
        self._respell_mentions(statement, before)
        self._respell_binders(statement)
        return repairs + [
            f"globals()[{old!r}] = {self._spelling(name)}  # for what looks up the older name"
            for name in ways
            if name not in skipped
            for old in sorted(self._watched[name] - {self._spelling(name)})
        ]

    def need(self, names: Collection[str]) -> None:
        """Import those of these names that still have their preloaded values."""
        for name in names:
            if name in self._preloaded and name not in self._ways:
                origin = self._preloaded[name]
                self.imported.add(name)
                self._ways[name] = f"{origin}.{name}" if origin else name

    def watch(self, names: Collection[str]) -> None:
        """Keep these names up to date under their own spelling, whatever they are renamed to."""
        for name in names:
            self._watched[name].add(name)

    def _spelling(self, name: str) -> str:
        return self._spellings.get(name, name)

    def _bind(self, name: str, way: str) -> None:
        earlier = self._ways.get(name)
        mypy_allows = earlier is None or (earlier == way and way not in (DECLARED, DEFINED))
        if not mypy_allows and name not in self._pinned:
            candidates = (f"{name}_{number}" for number in count(2))
            self._spellings[name] = next(each for each in candidates if each not in self._taken)
            self._taken.add(self._spellings[name])
        self._ways[name] = way

    def _restore_name(self, statement: ast.stmt) -> list[str]:
        """A renamed function or class must still print and pickle under the name it was given."""
        if not isinstance(statement, Definition) or statement.name not in self._spellings:
            return []
        self.watch([statement.name])
        fresh = self._spellings[statement.name]
        return [f"{fresh}.__name__ = {fresh}.__qualname__ = {statement.name!r}"]

    def _respell_mentions(self, statement: ast.stmt, before: Mapping[str, str]) -> None:
        early = _early_reads(statement)
        for node, deferred in list(mentions(statement)):
            name = node.id
            node.id = before.get(name, name) if node in early else self._spelling(name)
            if deferred:
                self._watched[name].add(node.id)

    def _respell_binders(self, statement: ast.stmt) -> None:
        """Respell the names that the syntax tree holds as plain strings."""
        for node in own_scope(statement):
            if isinstance(node, Definition):
                node.name = self._spelling(node.name)
            elif isinstance(node, ast.alias):
                node.asname = self._spellings.get(node.asname or node.name, node.asname)
        for node in ast.walk(statement):
            if isinstance(node, ast.Global):
                node.names = [self._spelling(name) for name in node.names]


def _needed_names(statement: ast.stmt) -> set[str]:
    """The globals whose earlier values a statement may use."""
    names = {each.id for each in unbound_reads([statement])}
    return names | names_declared_global(statement) | names_shadowed_in_classes(statement)


def _replaced_names(statement: ast.stmt) -> set[str]:
    """The names that a statement binds with no use for the old value, except in its early reads."""
    early = _early_reads(statement)
    late = {each.id for each in unbound_reads([statement]) if each not in early}
    mixed = walrus_names(statement) & {each.id for each in early}
    captured = {captured_name(each) for each in ast.walk(statement)}
    return set(bound_names(statement)) - late - mixed - captured


def _early_reads(statement: ast.stmt) -> set[ast.Name]:
    """The reads that come before a statement binds anything, such as the right side of `=`."""
    match statement:
        case ast.Assign(value=first) | ast.AnnAssign(value=first) | ast.For(iter=first) if first:
            return set(unbound_reads([first]))
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return set(unbound_reads([statement], deferred=False))
    return set()
