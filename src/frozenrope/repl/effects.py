"""Whether a statement that failed may first have changed or printed something.

A saved script leaves failed statements out, so `:save` names those that may matter. The test errs
on the side of naming one: it clears only statements that had nothing with an effect in reach.
"""

import ast
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from frozenrope import prelude
from frozenrope.repl.scopes import mentions

SCALARS = (type(None), bool, int, float, complex, str, bytes, range)
CONTAINERS = (list, tuple, set, frozenset)
LIBRARY_EFFECTS = {"save", "show", "write_table"}
EFFECTFUL_NAMES = {
    *LIBRARY_EFFECTS,
    *("breakpoint", "help", "input", "open", "print"),
    *("__import__", "delattr", "eval", "exec", "getattr", "globals", "locals", "setattr", "vars"),
}
# A container's methods that its immutable counterpart lacks are the ones that change it.
MUTATORS = {*dir(list), *dir(set), *dir(dict)} - {
    *dir(tuple),
    *dir(frozenset),
    *dir(MappingProxyType),
}
EFFECTFUL_ATTRIBUTES = LIBRARY_EFFECTS | MUTATORS


def may_have_had_effects(statement: ast.stmt, namespace: Mapping[str, object]) -> bool:
    """For a failed statement that rebound no name, whether it may have done anything else."""
    if any(map(_is_effectful_syntax, ast.walk(statement))):
        return True
    names = {name.id for name, _ in mentions(statement) if not isinstance(name.ctx, ast.Store)}
    preloaded = prelude.names()
    return not all(_is_harmless_name(name, namespace, preloaded) for name in names)


def _is_effectful_syntax(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(attr=name) if name in EFFECTFUL_ATTRIBUTES:
            return True
        case ast.Attribute(ctx=context) | ast.Subscript(ctx=context):
            return not isinstance(context, ast.Load)
        case ast.alias(name="*"):
            return True
    return isinstance(node, ast.AugAssign | ast.Delete)


def _is_harmless_name(
    name: str, namespace: Mapping[str, object], preloaded: Mapping[str, object]
) -> bool:
    is_preloaded = name in preloaded and namespace.get(name) is preloaded[name]
    if is_preloaded or name not in namespace:  # the second is a builtin, or a misspelling
        return name not in EFFECTFUL_NAMES
    return _is_plain_data(namespace[name])


def _is_plain_data(value: object) -> bool:
    """Whether using a value runs none of the user's code, and uses up no iterator."""
    if type(value) is dict:
        return all(map(_is_frozen, [*value, *value.values()]))
    if isinstance(value, CONTAINERS) and type(value) in CONTAINERS:
        return all(map(_is_frozen, value))
    return _is_frozen(value)


def _is_frozen(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return not value.flags.writeable
    return type(value) in SCALARS or type(value).__module__.startswith("frozenrope.")
