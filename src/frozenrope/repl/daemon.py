"""The process that keeps mypy warm. It answers lines of JSON until its input ends."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from mypy.dmypy_server import Server, process_start_options
from mypy.modulefinder import BuildSource
from mypy.nodes import ExpressionStmt
from mypy.server.update import FineGrainedBuildManager

from frozenrope.repl.notation import written

MODULE = "frozenrope_prompt"
STUBS = Path(__file__).with_name("stubs")
LIBRARY = "import frozenrope.prelude\n"  # in every script, so that it stays loaded
FLAGS = [
    "--config-file=",  # the answers don't depend on the folder
    "--check-untyped-defs",
    "--ignore-missing-imports",
    "--disable-error-code=var-annotated",
    "--hide-error-codes",
    "--no-error-summary",
]
# The library's own imports that none of its signatures mention, and that take seconds to read.
UNREAD = (
    "scipy",
    "openpyxl",
    "uniplot",
    "chardet",
    "clevercsv",
    "tqdm",
    "plotly",
    "mypy",
    "wcwidth",
)


def serve(folder: Path) -> None:
    path = folder / f"{MODULE}.py"
    daemon = _started(path)
    for line in sys.stdin:
        text, first_line = json.loads(line)
        path.write_text(f"{text}\n{LIBRARY}", encoding="utf-8")
        daemon.manager.fscache.flush()
        daemon.flush_cache()
        # Naming the one file that changes spares a look at the hundreds that don't.
        messages = daemon.update([(MODULE, str(path))], [])
        print(json.dumps(_answer(daemon, messages, first_line)), flush=True)


def _started(path: Path) -> FineGrainedBuildManager:
    options = process_start_options(FLAGS, allow_sources=False)
    options.export_types = True
    # mypy refuses a search path inside site-packages, so it reads a copy of the stubs.
    options.mypy_path = [str(shutil.copytree(STUBS, path.with_name("stubs")))]
    skipped: dict[str, object] = {"follow_imports": "skip", "follow_imports_for_stubs": True}
    options.per_module_options |= {f"{package}.*": skipped for package in UNREAD}
    path.write_text(LIBRARY)
    server = Server(options, str(path.with_name("status")))
    report = server.check([BuildSource(str(path), MODULE)], True, False, 80)
    if server.fine_grained_manager is None:
        raise SystemExit(str(report))
    return server.fine_grained_manager


def _answer(
    daemon: FineGrainedBuildManager, messages: list[str], first_line: int
) -> tuple[list[str], list[list[str]]]:
    """The errors from a line on, and the type of each bare expression there."""
    if daemon.blocking_error:
        return [message.partition(": error: ")[2] or message for message in messages], []
    found = re.findall(rf"{MODULE}\.py:(\d+): error: (.*)", "\n".join(messages))
    tree, known = daemon.graph[MODULE].tree, daemon.manager.all_types
    statements = [each for each in tree.defs if each.line >= first_line] if tree else []
    asked = [each.expr for each in statements if isinstance(each, ExpressionStmt)]
    return (
        [text for line, text in found if int(line) >= first_line],
        [written(known[each]) if each in known else ["Never"] for each in asked],
    )


if __name__ == "__main__":
    try:
        serve(Path(sys.argv[1]))
    finally:
        shutil.rmtree(sys.argv[1], ignore_errors=True)  # in case the prompt was killed
        os._exit(0)  # tearing mypy's objects down takes seconds
