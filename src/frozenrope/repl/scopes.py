"""Which global names a statement binds and reads, and in what order."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Import = ast.Import | ast.ImportFrom

# The ways to bind a name. An import's way is the dotted name of what it imports.
VARIABLE, DECLARED, DEFINED = "<variable>", "<declared>", "<defined>"


class Mention(NamedTuple):
    node: ast.Name
    deferred: bool  # it is in a function or generator, so it is looked up when that runs


class _Scope(NamedTuple):
    local: frozenset[str] = frozenset()  # the names that hide globals here
    inherited: frozenset[str] = frozenset()  # those that also hide them from the scopes inside
    deferred: bool = False


def own_scope(node: ast.AST) -> Iterator[ast.AST]:
    """A node and, in order, those inside it that can bind a name in the same scope."""
    pending = [node]
    while pending:  # a long sum or chain of `elif` is too deep for recursion
        each = pending.pop()
        yield each
        if isinstance(each, ast.comprehension):
            pending += reversed(each.ifs)  # its target is private, but `:=` binds outside it
        elif not isinstance(each, Definition | ast.Lambda):
            pending += reversed(list(ast.iter_child_nodes(each)))


def bindings(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that a statement may bind in its own scope, and the way that it binds it."""
    declared = set()
    for each in own_scope(node):
        match each:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name, DEFINED
            case ast.Import() | ast.ImportFrom():
                yield from (_imported(each, alias) for alias in each.names if alias.name != "*")
            case ast.AnnAssign(target):
                declared.add(target)
            case ast.Name(name, ast.Store()):
                yield name, DECLARED if each in declared else VARIABLE
            case _ if captured := captured_name(each):
                yield captured, VARIABLE


def bound_names(*nodes: ast.AST) -> list[str]:
    return [name for node in nodes for name, _ in bindings(node)]


def surely_bound_names(node: ast.stmt) -> set[str]:
    """The names that a statement binds whenever it succeeds, as the last thing that it does."""
    is_assignment = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value
    if is_assignment or isinstance(node, Definition | Import):
        return set(bound_names(node)) - walrus_names(node)
    return set()


def captured_name(node: ast.AST) -> str | None:
    """The name that an `except ... as` clause or a pattern binds."""
    if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
        return node.name
    return node.rest if isinstance(node, ast.MatchMapping) else None


def walrus_names(node: ast.AST) -> set[str]:
    """The names that `:=` binds in a statement's own scope."""
    return {each.target.id for each in own_scope(node) if isinstance(each, ast.NamedExpr)}


def names_declared_global(node: ast.AST) -> set[str]:
    return {name for each in ast.walk(node) if isinstance(each, ast.Global) for name in each.names}


def names_shadowed_in_classes(node: ast.AST) -> set[str]:
    """The names that a class body both binds and reads. Such a read may find the global."""
    return {
        read.id
        for each in ast.walk(node)
        if isinstance(each, ast.ClassDef)
        for read in unbound_reads(each.body, deferred=False)
        if read.id in bound_names(*each.body)
    }


def mentions(node: ast.AST) -> Iterator[Mention]:
    """Each mention of a global, in no particular order."""
    pending = [(node, _Scope())]
    while pending:
        each, scope = pending.pop()
        if isinstance(each, ast.Name) and each.id not in scope.local:
            yield Mention(each, scope.deferred)
        outside, inside = _split_at_scope(each)
        pending += zip(outside, repeat(scope))
        if inside:
            pending += zip(inside, repeat(_inner_scope(each, inside, scope)))


def unbound_reads(
    block: Sequence[ast.AST], bound: Iterable[str] = (), deferred: bool = True
) -> Iterator[ast.Name]:
    """The reads that may find a value from before a block. `deferred` includes functions' reads."""
    known = set(bound)
    for node in block:
        match node:
            case ast.For(target, source, body, orelse):
                yield from unbound_reads([source, target], known, deferred)
                yield from unbound_reads(body, known.union(bound_names(target)), deferred)
                yield from unbound_reads(orelse, known, deferred)
            case ast.If(test, body, orelse) | ast.While(test, body, orelse):
                yield from unbound_reads([test, *body], known, deferred)
                yield from unbound_reads(orelse, known, deferred)
            case ast.With(items, body):
                targets = bound_names(*(each.optional_vars for each in items if each.optional_vars))
                yield from unbound_reads(items, known, deferred)
                yield from unbound_reads(body, known.union(targets), deferred)
            case _:
                yield from (each for each in _reads(node, deferred) if each.id not in known)
        if isinstance(node, ast.stmt):
            known |= surely_bound_names(node)


def _reads(node: ast.AST, deferred: bool) -> Iterator[ast.Name]:
    updated = {each.target for each in ast.walk(node) if isinstance(each, ast.AugAssign)}
    own_name = node.name if isinstance(node, Definition) else None
    for name, is_deferred in mentions(node):
        is_read = name in updated or not isinstance(name.ctx, ast.Store)
        # A function's mention of itself finds the new function, and not an older value.
        if is_read and (not is_deferred or (deferred and name.id != own_name)):
            yield name


def _imported(node: Import, alias: ast.alias) -> tuple[str, str]:
    name = alias.asname or alias.name.partition(".")[0]
    if isinstance(node, ast.ImportFrom):
        return name, f"{node.module}.{alias.name}"
    return name, alias.name if alias.asname else name


def _split_at_scope(node: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """The parts of a node that run in the scope around it, and those that run in its own."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, Comprehension):
        first = node.generators[0]
        return [first.iter], [*first.ifs, *(each for each in children if each is not first)]
    if isinstance(node, Definition | ast.Lambda):
        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
        inside = set(body)
        return [each for each in children if each not in inside], body
    return children, []


def _inner_scope(node: ast.AST, body: Sequence[ast.AST], outer: _Scope) -> _Scope:
    local = (outer.inherited | _local_names(node, body)) - names_declared_global(node)
    # A class's methods can't see the names that its body binds.
    inherited = outer.inherited if isinstance(node, ast.ClassDef) else local
    return _Scope(local, inherited, outer.deferred or isinstance(node, Function | ast.GeneratorExp))


def _local_names(node: ast.AST, body: Sequence[ast.AST]) -> set[str]:
    if isinstance(node, Comprehension):
        return set(bound_names(*(each.target for each in node.generators)))
    parameters = ast.walk(node.args) if isinstance(node, Function) else ()
    return {*bound_names(*body), *(each.arg for each in parameters if isinstance(each, ast.arg))}
