"""What succeeded at the prompt, as a script for `:save` to write and as modules for mypy."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import toolz

from frozenrope.prelude import ORIGINS
from frozenrope.repl.checker import MODULE, Question
from frozenrope.repl.names import DELETED, VARIABLE, bindings, is_redefinition, reads

Echo = Literal["str", "repr"]

PRAGMA = "# mypy: allow-redefinition"  # lets a variable take a new type
NUMPY_PRINTING = (
    "from numpy import set_printoptions",
    "",
    'set_printoptions(legacy="1.25")  # 0.5 and not np.float64(0.5), as at the prompt',
)


class Statement(NamedTuple):
    source: str
    binds: Mapping[str, str]
    reads: frozenset[str]
    preloaded: frozenset[str] = frozenset()  # those of its reads that had their preloaded values
    echo: Echo | None = None  # for a result that became `it`, the function that gives its text


def statement_of(source: str) -> Statement:
    node = ast.parse(source).body[0]
    return Statement(source, bindings(node), reads(node, source))


def script_to_save(statements: Sequence[Statement], setup: Sequence[str]) -> str:
    """What was typed, after the imports that it needs, with a `print` for each result."""
    futures = toolz.unique(each.source for each in statements if _is_future_import(each))
    imports = _imports({name: ORIGINS[name] for each in statements for name in each.preloaded})
    # The user's own mypy may not have our stubs for toolz.
    untyped = "  # type: ignore[import-untyped, unused-ignore]"
    header = [line + untyped if line.split()[1] == "toolz" else line for line in imports]
    body = _with_prints([each for each in statements if not _is_future_import(each)])
    return "\n".join([PRAGMA, *futures, *header, *setup, "", *body, ""])


def defined_twice(statements: Sequence[Statement]) -> list[str]:
    """The names of a saved script that mypy will refuse to see bound again."""
    ways = {name: _preloaded_way(name) for each in statements for name in each.preloaded}
    twice = []
    for name, way in (bound for each in statements for bound in each.binds.items()):
        if way != DELETED:
            twice += [name] if is_redefinition(ways.get(name), way) else []
            ways[name] = way
    return list(dict.fromkeys(twice))


def modules_to_check(known: Sequence[Statement], asked: Sequence[Statement]) -> Question:
    """The statements as a chain of modules, in which no name is defined twice.

    A prompt lets anything be defined again, and mypy does not. So a redefinition starts a new
    module, which takes from the earlier ones whatever else it needs.
    """
    origins, modules, variables = dict(ORIGINS), list[str](), set[str]()
    first_module = first_line = seen = 0
    for run in _runs([*known, *asked]):
        header, body = _inherited(run, origins, variables), [_checked_source(each) for each in run]
        if seen <= len(known):
            above = "\n".join([*header, *body[: len(known) - seen]])
            first_module, first_line = len(modules), above.count("\n") + 2
        seen += len(run)
        ways = _ways(run)
        # Another module would see each type that a variable has had, and not only its last.
        own = {name for name, way in ways.items() if way == VARIABLE}
        latest = [f"{name}__last = {name}" for name in sorted(own)]
        variables = variables - ways.keys() | own
        is_last = seen == len(known) + len(asked)
        origins |= dict.fromkeys(ways, f"{MODULE}{len(modules)}")
        origins = {name: origin for name, origin in origins.items() if ways.get(name) != DELETED}
        modules.append("\n".join([*header, *body, *([] if is_last else latest)]))
    return Question(modules, first_module, first_line)


def _runs(statements: Sequence[Statement]) -> Iterator[list[Statement]]:
    """The statements, cut before each one that defines a name again."""
    run: list[Statement] = []
    ways: dict[str, str] = {}
    for each in statements:
        if any(is_redefinition(ways.get(name), way) for name, way in each.binds.items()):
            yield run
            run, ways = [], {}
        run.append(each)
        ways = dict.fromkeys(each.reads, VARIABLE) | ways | _ways([each])
    yield run


def _ways(run: Sequence[Statement]) -> dict[str, str]:
    return toolz.merge({**each.binds, **({"it": VARIABLE} if each.echo else {})} for each in run)


def _inherited(
    run: Sequence[Statement], origins: Mapping[str, str | None], variables: Collection[str]
) -> list[str]:
    """The lines that bring in what these statements read. A variable must stay one."""
    lines, ways = [PRAGMA], _ways(run)
    for name in sorted({name for each in run for name in each.reads} & origins.keys()):
        origin = origins[name]
        if ways.get(name, VARIABLE) != VARIABLE:
            continue
        if origin is None:
            lines.append(f"import {name}")
        elif name in variables or name in ways:
            spelling = f"{name}__last" if name in variables else name
            lines.append(f"from {origin} import {spelling} as {name}__was; {name} = {name}__was")
        else:
            lines.append(f"from {origin} import {name}")
    return lines


def _checked_source(statement: Statement) -> str:
    if _is_future_import(statement) or statement.source.startswith("del "):
        return "pass"
    return f"it = {statement.source}" if statement.echo else statement.source


def _with_prints(statements: Sequence[Statement]) -> list[str]:
    """Each statement's source, with a `print` for its result, which is kept in `it` if wanted."""
    is_shadowed = not {"print", "repr"}.isdisjoint(_ways(statements))
    prefix = '__import__("builtins").' if is_shadowed else ""
    readers = (each.source for each in statements if "it" in each.reads)
    is_read_later = any(re.search(r"\b(def|lambda)\b", source) for source in readers)
    is_wanted, sources = False, []
    for each in reversed(statements):
        if each.echo is None:
            sources.append(each.source)
        elif is_wanted or is_read_later:
            sources.append(f"it = {each.source}\n{_printed('it', each.echo, prefix)}")
        else:
            sources.append(_printed(_as_argument(each.source), each.echo, prefix))
        is_wanted = "it" in each.reads or (is_wanted and each.echo is None)
    return sources[::-1]


def _as_argument(source: str) -> str:
    """A tuple needs its brackets, or `print` would take it for several arguments."""
    call = ast.parse(f"f({source})", mode="eval").body
    return (
        source
        if isinstance(call, ast.Call) and len(call.args) == 1 and source[-1] != ","
        else f"({source})"
    )


def _imports(origins: Mapping[str, str | None]) -> list[str]:
    by_origin = toolz.groupby(lambda name: origins[name] or "", sorted(origins))
    modules = [f"import {module}" for module in by_origin.pop("", [])]
    return modules + [f"from {o} import {', '.join(each)}" for o, each in sorted(by_origin.items())]


def _preloaded_way(name: str) -> str:
    origin = ORIGINS[name]
    return VARIABLE if origin == "frozenrope.prelude" else f"{origin}.{name}" if origin else name


def _is_future_import(statement: Statement) -> bool:
    return statement.source.startswith("from __future__ ")


def _printed(value: str, echo: Echo, prefix: str) -> str:
    return f"{prefix}print({prefix}repr({value}))" if echo == "repr" else f"{prefix}print({value})"
