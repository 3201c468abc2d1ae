"""The names that a saved script must not rename, because that could change what it does."""

import ast
import re
from collections.abc import Iterator, Sequence

from frozenrope.repl.scopes import (
    Definition,
    bound_names,
    captured_name,
    mentions,
    names_declared_global,
    names_shadowed_in_classes,
    own_scope,
    surely_bound_names,
)

# Any other decorator might keep the name that it is given, as a registry does.
PLAIN_DECORATORS = {"dataclass", "frozen", "define"}


def pinned_names(statements: Sequence[ast.stmt]) -> set[str]:
    if any(looks_names_up(each) or _imports_everything(each) for each in statements):
        return set(bound_names(*statements))
    # The script updates a name's older spellings after each statement. That is too late for a
    # function that reads one while a block, such as a loop, is binding the name.
    read_indirectly = {name for each in statements for name in _read_indirectly(each)}
    bound_in_blocks = {
        name for each in statements for name in set(bound_names(each)) - surely_bound_names(each)
    }
    unsafe = {name for each in statements for name in _unsafe_names(each)}
    return unsafe | (read_indirectly & bound_in_blocks)


def looks_names_up(statement: ast.stmt) -> bool:
    """Whether a statement may reach globals by their text, as `eval` does."""
    calls = (each for each in ast.walk(statement) if isinstance(each, ast.Call))
    bare_calls = {each.func for each in calls if not each.args}
    return any(
        name.id in ("eval", "exec", "globals")
        or (name.id in ("dir", "locals", "vars") and name in bare_calls)
        for name, _ in mentions(statement)
    )


def words_in_strings(statement: ast.stmt) -> set[str]:
    """Any of these may be a name that a library looks up, as pandas does in `query("x > @k")`."""
    constants = (each.value for each in ast.walk(statement) if isinstance(each, ast.Constant))
    return {
        word for each in constants if isinstance(each, str) for word in re.findall(r"\w+", each)
    }


def _imports_everything(statement: ast.stmt) -> bool:
    return any(isinstance(each, ast.alias) and each.name == "*" for each in ast.walk(statement))


def _read_indirectly(statement: ast.stmt) -> set[str]:
    deferred = {each.node.id for each in mentions(statement) if each.deferred}
    return deferred | words_in_strings(statement)


def _unsafe_names(statement: ast.stmt) -> Iterator[str]:
    yield from names_declared_global(statement) | names_shadowed_in_classes(statement)
    yield from (name.id for name, _ in mentions(statement) if isinstance(name.ctx, ast.Del))
    for node in own_scope(statement):
        if captured := captured_name(node):
            yield captured
        elif isinstance(node, ast.alias) and "." in node.name and not node.asname:
            yield node.name.partition(".")[0]  # `import a.b as a_2` would bind b, and not a
        elif isinstance(node, Definition) and (node is not statement or _is_told_its_name(node)):
            yield node.name  # it could be used before the script gives it its `__name__` back


def _is_told_its_name(node: Definition) -> bool:
    """Whether a decorator or a metaclass of unknown effect sees the name as it is defined."""
    decorators = {
        ast.unparse(each).partition("(")[0].split(".")[-1] for each in node.decorator_list
    }
    has_keywords = isinstance(node, ast.ClassDef) and bool(node.keywords)
    return has_keywords or not decorators <= PLAIN_DECORATORS
