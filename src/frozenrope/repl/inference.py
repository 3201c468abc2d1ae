"""Types and errors from mypy's incremental checker.

This file and `notation.py` use parts of mypy that are not a stable interface. Only the daemon
imports them, so a mypy that changes those parts costs the prompt nothing but its types.
"""

import re
import shutil
from pathlib import Path

from mypy.dmypy_server import Server, process_start_options
from mypy.modulefinder import BuildSource
from mypy.nodes import ExpressionStmt
from mypy.options import Options

from frozenrope.repl.notation import written

MODULE = "frozenrope_prompt"
STUBS = Path(__file__).with_name("stubs")
# Every script ends with this line, so that mypy keeps the library loaded between questions.
IMPORT_LIBRARY = "import frozenrope.prelude\n"
FLAGS = [
    "--config-file=",  # so that the answers don't depend on the working folder
    "--check-untyped-defs",
    "--ignore-missing-imports",
    "--disable-error-code=var-annotated",
    "--hide-error-codes",
    "--no-error-summary",
]
# These packages take mypy seconds to read, and none of the library's signatures mentions them.
SKIPPED_PACKAGES = (
    "scipy",
    "python_calamine",
    "selectolax",
    "uniplot",
    "chardet",
    "clevercsv",
    "plotly",
    "mypy",
    "wcwidth",
)


class WarmMypy:
    """A mypy that reads the library once, and then checks one script after another."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{MODULE}.py"
        self._path.write_text(IMPORT_LIBRARY, encoding="utf-8")
        server = Server(_options(folder), str(folder / "status"))
        report = server.check([BuildSource(str(self._path), MODULE)], True, False, 80)
        if server.fine_grained_manager is None:
            raise RuntimeError(f"{report.get('out', '')}{report.get('err', '')}")
        self._build = server.fine_grained_manager
        self._try_known_answers()

    def check(self, script: str, first_line: int) -> tuple[list[str], list[list[str]]]:
        """The errors from a line on, and the type of each bare expression there."""
        self._path.write_text(f"{script}\n{IMPORT_LIBRARY}", encoding="utf-8")
        self._build.manager.fscache.flush()
        self._build.flush_cache()
        # Naming the one file that changed saves mypy from looking at hundreds of others.
        messages = self._build.update([(MODULE, str(self._path))], [])
        if self._build.blocking_error:
            return [message.partition(": error: ")[2] or message for message in messages], []
        found = re.findall(rf"{MODULE}\.py:(\d+): error: (.*)", "\n".join(messages))
        return [text for line, text in found if int(line) >= first_line], self._types(first_line)

    def _types(self, first_line: int) -> list[list[str]]:
        tree, known = self._build.graph[MODULE].tree, self._build.manager.all_types
        statements = [each for each in tree.defs if each.line >= first_line] if tree else []
        asked = [each.expr for each in statements if isinstance(each, ExpressionStmt)]
        # mypy records no type for an expression that can't be reached.
        return [written(known[each]) if each in known else ["Never"] for each in asked]

    def _try_known_answers(self) -> None:
        """Fail at once if mypy has changed in a way that gives wrong answers and no exception."""
        errors, types = self.check("[(1, 'a')]\nlen(1)", 1)
        if len(errors) != 1 or types != [["[(int, str)]"], ["int"]]:
            raise RuntimeError("a question with a known answer got another")


def _options(folder: Path) -> Options:
    options = process_start_options(FLAGS, allow_sources=False)
    options.export_types = True
    # mypy refuses a search path inside site-packages, so it reads a copy of the stubs.
    options.mypy_path = [str(shutil.copytree(STUBS, folder / "stubs"))]
    skipped: dict[str, object] = {"follow_imports": "skip", "follow_imports_for_stubs": True}
    options.per_module_options |= {f"{package}.*": skipped for package in SKIPPED_PACKAGES}
    return options
