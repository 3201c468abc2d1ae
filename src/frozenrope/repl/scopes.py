"""Which global names a statement binds and reads."""

import ast
from collections.abc import Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def bound_names(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    match node:
        case (
            ast.Name(name, ast.Store())
            | ast.FunctionDef(name)
            | ast.AsyncFunctionDef(name)
            | ast.ClassDef(name)
        ):
            yield name
        case ast.alias(name, alias) if name != "*":
            yield alias or name.partition(".")[0]
        case _ if not isinstance(node, (ast.Lambda, *COMPREHENSIONS)):
            for child in ast.iter_child_nodes(node):
                yield from bound_names(child)


def global_uses(
    node: ast.AST, local: frozenset[str] = frozenset(), later: bool = False
) -> Iterator[tuple[ast.Name, bool]]:
    """Each mention of a global, and whether it is in a function, which looks it up when called."""
    if isinstance(node, ast.Name):
        if node.id not in local:
            yield node, later
        return
    inner, body = local, list(ast.iter_child_nodes(node))
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        body = list(node.body) if isinstance(node.body, list) else [node.body]
        inner |= {name for each in body for name in bound_names(each)}
        if not isinstance(node, ast.ClassDef):
            inner |= {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        inner -= {n for each in ast.walk(node) if isinstance(each, ast.Global) for n in each.names}
    elif isinstance(node, COMPREHENSIONS):
        inner |= {name for each in node.generators for name in bound_names(each.target)}
        outermost = node.generators[0]
        yield from global_uses(outermost.iter, local, later)
        body = [*(each for each in body if each is not outermost), *outermost.ifs]
        for child in body:
            yield from global_uses(child, inner, later)
        return
    for child in ast.iter_child_nodes(node):
        if child in body:
            yield from global_uses(child, inner, later or isinstance(node, FUNCTIONS))
        else:
            yield from global_uses(child, local, later)
