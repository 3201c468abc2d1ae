"""The `frozenrope` command."""

import argparse
import gc
import io
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

from frozenrope.repl.checker import Checker

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if options.expressions and options.script:
        _parser().error("give either -e or a script")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if options.declare:
            return _declare(*options.declare)
        return _run(options.expressions, options.script, options.arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would report the pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="frozenrope",
        description="Regression on baseball data. With no arguments it opens a prompt, or runs "
        "what is piped in. Results are printed, and any error makes the exit status 1.",
        epilog="example: frozenrope -e 'season(2014)'",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('frozenrope')}")
    parser.add_argument(
        "-e",
        dest="expressions",
        action="append",
        metavar="EXPR",
        help="run an entry, which may be a :command; can be repeated",
    )
    parser.add_argument(
        "--declare", nargs=2, metavar=("NAME", "FILE"), help="print a Record class for a file"
    )
    parser.add_argument(
        "script", nargs="?", type=Path, help="a Python file to run with the prelude"
    )
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's own arguments")
    return parser


def _declare(name: str, file: str) -> int:
    from frozenrope.repl.declare import declaration
    from frozenrope.repl.output import attempt

    return 0 if attempt(lambda: print(declaration(name, Path(file)))) else 1


def _run(expressions: list[str] | None, script: Path | None, arguments: list[str]) -> int:
    checker = Checker()
    if any(re.match(r"\s*:[tib]", each) for each in expressions or ()):
        checker.warm()  # so that mypy starts while the library loads

    # These take half a second to import, which --help should not wait for. What they make
    # lasts until the exit, so the garbage collector need never look at it.
    gc.disable()
    from frozenrope.repl.commands import Quit, enter
    from frozenrope.repl.entries import entries
    from frozenrope.repl.output import attempt
    from frozenrope.repl.session import Session

    gc.freeze()
    gc.enable()

    # Entries run in a fresh `__main__`, because that is where pickle looks for the user's classes.
    module = sys.modules["__main__"] = ModuleType("__main__")
    session, status = Session(vars(module), checker), 0
    session.print_numpy_plainly()
    sys.path.insert(0, str(script.absolute().parent) if script else "")
    with closing(session.checker), suppress(Quit):
        if script:
            sys.argv = [str(script), *arguments]
            return 0 if attempt(lambda: session.run_file(script)) else 1
        if expressions is None and sys.stdin.isatty():
            from frozenrope.repl.terminal import interact

            interact(session)
            return 0
        for entry in entries(_lines(expressions)):
            if not enter(session, entry):
                status = 1
    return status


def _lines(expressions: list[str] | None) -> Iterable[str]:
    if expressions is None:
        return io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "surrogateescape")
    return "\n".join(expressions).split("\n")
