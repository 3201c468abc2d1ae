"""Asking mypy about the prompt's script, through a child process that ends when we do."""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import NamedTuple

from frozenrope.core.errors import FrozenropeError


class Verdict(NamedTuple):
    errors: list[str]
    types: list[list[str]]  # for each bare expression, a line for each overload


class Checker:
    """Started on the first question, or ahead of it by `warm`."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._folder = ""
        self._owed = 0  # answers not yet read, as after Ctrl-C

    def warm(self) -> None:
        self._send("", 1)

    def ask(self, text: str, first_line: int) -> Verdict:
        process, line = self._send(text, first_line), ""
        while self._owed and process.stdout and (line := process.stdout.readline()):
            self._owed -= 1
        if not line:
            self.close()
            raise FrozenropeError("mypy stopped without an answer; ask again to restart it.")
        return Verdict(*json.loads(line))

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
            shutil.rmtree(self._folder, ignore_errors=True)
        self._process, self._owed = None, 0

    def _send(self, text: str, first_line: int) -> "subprocess.Popen[str]":
        if self._process is None:
            self._folder = tempfile.mkdtemp(prefix="frozenrope-")
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "frozenrope.repl.daemon", self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                start_new_session=True,  # so that Ctrl-C doesn't reach it
            )
        with suppress(OSError):  # a process that has died shows as no answer
            print(json.dumps([text, first_line]), file=self._process.stdin, flush=True)
        self._owed += 1
        return self._process
