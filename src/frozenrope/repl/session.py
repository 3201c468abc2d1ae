"""A prompt's state, and running Python in it: for terminal, pipe, `-e` and scripts alike."""

import __future__

import ast
import importlib.util
import linecache
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from frozenrope import prelude
from frozenrope.core.errors import FileError, FrozenropeError
from frozenrope.plots.picture import Plot
from frozenrope.repl.checker import Checker, Verdict
from frozenrope.repl.entries import source_of
from frozenrope.repl.output import say
from frozenrope.repl.scopes import bound_names
from frozenrope.repl.script import Script, Statement, script_of
from frozenrope.repl.usage import reporting_usage

UNKNOWN_TYPE = "?"
MAIN_GUARD = "__name__ == '__main__'"


class Session:
    def __init__(self, namespace: dict[str, object]) -> None:
        namespace.update(prelude.names())
        self.namespace = namespace
        self.succeeded: list[Statement] = []
        self.unfinished: list[str] = []  # blocks that failed, perhaps after changing something
        self.options: set[str] = set()
        self.loaded: Path | None = None
        self.saved: dict[Path, bytes] = {}
        self.checker = Checker()
        self._entries = 0
        self._future_flags = 0

    def script(self, more: Sequence[Statement] = ()) -> Script:
        return script_of([*self.succeeded, *more], prelude.ORIGINS)

    def verdict(self, sources: Sequence[str]) -> Verdict:
        """What mypy makes of some statements, after all that has succeeded. Nothing is run.

        If mypy gives no types, each is `?`, so that a listing of names can still be printed.
        """
        script = self.script([Statement(source) for source in sources])
        verdict = self.checker.ask(script.text, script.first_line(len(self.succeeded)))
        return verdict._replace(types=verdict.types or [[UNKNOWN_TYPE] for _ in sources])

    def signatures(self, expressions: Sequence[str]) -> list[str]:
        """`expression :: type` for each."""
        verdict = self.verdict(expressions)
        _refuse_errors(verdict)
        return list(map(_signature, expressions, verdict.types))

    def type_of(self, expression: str) -> str:
        """`expression :: type`, or an error that says why mypy gave none."""
        verdict = self.verdict([expression])
        if verdict.failure:
            raise FrozenropeError(verdict.failure)
        _refuse_errors(verdict)
        return _signature(expression, verdict.types[0])

    def run(self, source: str) -> None:
        """Run an entry, under the options that are set."""
        self._entries += 1
        with reporting_usage() if "s" in self.options else nullcontext():
            start = len(self.succeeded)
            self.execute(source, f"<entry {self._entries}>")
            if "t" in self.options and (names := self.bindings(start)):
                say("\n".join(self.signatures(names)))

    def run_file(self, path: Path, as_main: bool) -> None:
        try:
            source = importlib.util.decode_source(path.read_bytes())
        except (OSError, UnicodeError) as error:
            raise FileError(f"{path} can't be read: {getattr(error, 'strerror', error)}.") from None
        self.execute(source, str(path), is_file=True, as_main=as_main)

    def execute(self, source: str, name: str, is_file: bool = False, as_main: bool = True) -> None:
        """Run statements one by one, printing each expression's value and noting each success."""
        lines = source.split("\n")
        linecache.cache[name] = (len(source), None, [f"{line}\n" for line in lines], name)
        tree = ast.parse(source, name)
        body = tree.body[is_file and ast.get_docstring(tree) is not None :]
        body = [node for node in body if as_main or not _is_main_guard(node)]
        if "check" in self.options:
            self._check([source_of(node, lines) for node in body])
        for node in body:
            try:
                value = self._evaluate(node, name)
            except BaseException:
                if hasattr(node, "body") and not isinstance(node, ast.FunctionDef | ast.ClassDef):
                    self.unfinished.append(lines[node.lineno - 1].strip())
                raise
            if value is not None:
                say(str(value) if isinstance(value, Plot) else repr(value))
                self.namespace["it"] = value
            self.succeeded.append(Statement(source_of(node, lines), value is not None))

    def bindings(self, start: int = 0) -> list[str]:
        """The names bound since some statement, imports aside."""
        names = [
            name
            for source, echoed in self.succeeded[start:]
            for node in ast.parse(source).body
            if not isinstance(node, ast.Import | ast.ImportFrom)
            for name in (*bound_names(node), *["it"] * echoed)
        ]
        return [name for name in dict.fromkeys(names) if name in self.namespace]

    def _check(self, sources: Sequence[str]) -> None:
        verdict = self.verdict(sources)
        if verdict.failure:
            raise FrozenropeError(f"{verdict.failure} To run entries unchecked, :unset +check.")
        _refuse_errors(verdict)

    def _evaluate(self, node: ast.stmt, name: str) -> object:
        if isinstance(node, ast.Expr):
            return eval(
                compile(ast.Expression(node.value), name, "eval", self._future_flags),
                self.namespace,
            )
        code = compile(ast.Module([node], []), name, "exec", self._future_flags)
        self._future_flags |= code.co_flags & __future__.annotations.compiler_flag
        exec(code, self.namespace)
        return None


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == MAIN_GUARD


def _signature(expression: str, cases: Sequence[str]) -> str:
    return "\n".join(f"{expression} :: {case}" for case in cases)


def _refuse_errors(verdict: Verdict) -> None:
    if not verdict.errors:
        return
    text = "; ".join(dict.fromkeys(verdict.errors))
    if 'parameter "R" of' in text:
        text += " (its stats and its table are not all of one record)"
    raise FrozenropeError(f"ill-typed: {text}")
