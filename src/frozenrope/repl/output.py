"""What the prompt prints: results, and errors without our own frames."""

import ast
import contextlib
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

import toolz

from frozenrope.core.display import inert, printable
from frozenrope.core.errors import FrozenropeError

PACKAGE = Path(__file__).parents[1]


def say(text: str) -> None:
    print(printable(text), flush=True)


def attempt(action: Callable[[], None]) -> bool:
    """Whether an action succeeded. If not, its error has been printed."""
    try:
        action()
    except BrokenPipeError:
        raise
    except Exception as error:
        _report(error)
        return False
    return True


def _report(error: Exception) -> None:
    """A library error as one line; any other with its traceback, less our frames."""
    sys.stdout.flush()
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, error.__traceback__
    described = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = described
    while link:
        link.stack[:] = [f for f in link.stack if _is_theirs(f.filename)]
        link = link.__cause__ or link.__context__
    if isinstance(error, FrozenropeError):
        in_files = [f for f in described.stack if f.name == "<module>" and f.filename[0] != "<"]
        where = f"{in_files[-1].filename}:{in_files[-1].lineno}: " if in_files else ""
        text = f"{where}error: {inert(str(error))}"
    else:
        text = "".join(described.format()).rstrip()
    print(printable(text), file=sys.stderr, flush=True)


def _is_theirs(filename: str) -> bool:
    plumbing = (ast.__file__, contextlib.__file__, inspect.getfile(toolz.pipe))
    return not Path(filename).is_relative_to(PACKAGE) and filename not in plumbing
