"""Which global names a statement binds, and which it reads."""

import ast
import re
import symtable
from collections.abc import Iterator

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

# The ways to bind a name. An import's way is the dotted name of what it imports.
VARIABLE, DEFINED, DELETED = "<variable>", "<defined>", "<deleted>"
TYPE_MAKERS = (
    *("TypeVar", "ParamSpec", "TypeVarTuple", "NewType"),
    *("NamedTuple", "namedtuple", "TypedDict", "Enum"),
)


def bindings(statement: ast.stmt) -> dict[str, str]:
    """Each name that a statement may bind in its own scope, and the way that it binds it."""
    found: dict[str, str] = {}
    for node in _own_scope(statement):
        match node:
            case ast.Assign([ast.Name(name)], value) if _is_a_type(name, value):
                found[name] = DEFINED
            case ast.AnnAssign(ast.Name(name)):
                found[name] = DEFINED
            case _ if isinstance(node, Definition):
                found[node.name] = DEFINED
            case ast.Import(aliases):
                found |= {a.asname or a.name.partition(".")[0]: _imported(a) for a in aliases}
            case ast.ImportFrom(module, aliases):
                found |= {a.asname or a.name: f"{module}.{a.name}" for a in aliases}
            case ast.Name(name, ast.Del()):
                found[name] = DELETED
            case ast.Name(name, ast.Store()) | ast.MatchAs(name=str(name)):
                found.setdefault(name, VARIABLE)
    return found


def reads(statement: ast.stmt, source: str) -> frozenset[str]:
    """The globals whose earlier values a statement may use, now or when its functions run."""
    names = set(_globals(symtable.symtable(source, "<entry>", "exec")))
    if isinstance(statement, ast.For):  # its body sees only the loop's own values of its targets
        names -= _names_in(statement.target) - _names_in(statement.iter)
    if isinstance(statement, Definition):  # it finds itself, and not an older value
        names -= {statement.name} - _names_in(getattr(statement, "args", statement))
    for node in _own_scope(statement):
        if isinstance(node, ast.AugAssign | ast.Delete):
            names |= _names_in(node)
    # These look names up by their text.
    return frozenset(re.findall(r"\w+", source) if names & {"eval", "exec"} else names)


def is_redefinition(earlier: str | None, way: str) -> bool:
    """Whether mypy objects. It lets only a plain variable be bound again, or an import repeat."""
    return earlier is not None and (earlier != way or way == DEFINED)


def _is_a_type(name: str, value: ast.expr) -> bool:
    """Whether an assignment makes a type, which mypy would not let be one if it were a variable."""
    if isinstance(value, ast.Call):
        return getattr(value.func, "attr", getattr(value.func, "id", "")) in TYPE_MAKERS
    is_a_union = isinstance(value, ast.BinOp) and isinstance(value.op, ast.BitOr)
    is_in_cap_words = name[0].isupper() and not name.isupper()
    return is_in_cap_words and (is_a_union or isinstance(value, ast.Subscript | ast.Name))


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    is_function = isinstance(scope, symtable.Function)
    for symbol in scope.get_symbols():
        if symbol.is_referenced() and (symbol.is_global() or not is_function):
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from _globals(inner)


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _imported(alias: ast.alias) -> str:
    return alias.name if alias.asname else alias.name.partition(".")[0]


def _own_scope(node: ast.AST) -> Iterator[ast.AST]:
    """A node and, in order, those inside it that can bind a name in the same scope."""
    pending = [node]
    while pending:  # a long sum or chain of `elif` is too deep for recursion
        each = pending.pop()
        yield each
        if isinstance(each, ast.comprehension):
            pending += reversed(each.ifs)  # its target is private, but `:=` binds outside it
        elif not isinstance(each, Definition | ast.Lambda):
            pending += reversed(list(ast.iter_child_nodes(each)))
