"""The prompt in a terminal: ptpython reads each entry, and the session runs it."""

from collections.abc import Iterable
from importlib.metadata import version

from platformdirs import user_state_path
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import AnyFormattedText
from ptpython.prompt_style import ClassicPrompt
from ptpython.python_input import PythonInput
from ptpython.validator import PythonValidator

from frozenrope.core.display import as_text, printable
from frozenrope.prelude import YEAR
from frozenrope.repl.commands import COMMANDS, OPTIONS, enter
from frozenrope.repl.entries import is_command, without_let
from frozenrope.repl.output import say
from frozenrope.repl.session import Session

SUGGESTIONS = f"""\
  linear_regression(runs_per_game, win_percentage)
  plot(season({YEAR}))
  fit(Team.runs, on=[Team.ops], data=teams(2021, 2025))
  :type linear_regression     :browse     :help"""


class Prompt(ClassicPrompt):
    def in_prompt(self) -> AnyFormattedText:
        return [("class:prompt", printable("λ> "))]

    def in2_prompt(self, width: int) -> AnyFormattedText:
        return [("class:prompt.dots", "| ".rjust(width))]


class EntryValidator(PythonValidator):
    def validate(self, document: Document) -> None:
        if not is_command(document.text):
            super().validate(Document(without_let(document.text)))


class EntryCompleter(Completer):
    """Commands and their arguments; and otherwise Python, as ptpython completes it."""

    def __init__(self, python: Completer) -> None:
        self.python = python

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        if not is_command(typed):
            return self.python.get_completions(document, event)
        word, space, rest = typed.lstrip()[1:].partition(" ")
        if not space:
            return _starting(word, {name: each.summary for name, each in COMMANDS.items()})
        takes = next(
            (each.argument for name, each in COMMANDS.items() if name.startswith(word)), ""
        )
        if "OPTION" in takes:
            return _starting(
                rest.rpartition(" ")[2], {f"+{o}": what for o, what in OPTIONS.items()}
            )
        if takes == "bindings":
            return _starting(rest, {takes: ""})
        completer = PathCompleter(expanduser=True) if takes == "FILE" else self.python
        return completer.get_completions(Document(rest), event)


def interact(session: Session) -> None:
    reader = PythonInput(
        lambda: session.namespace,
        history_filename=_history_file(),
        _validator=EntryValidator(),  # ptpython has no public way to let `:t f` through
    )
    reader.completer = EntryCompleter(reader.completer)
    reader.all_prompt_styles["frozenrope"], reader.prompt_style = Prompt(), "frozenrope"
    reader.confirm_exit = False
    release = version("frozenrope")
    say(as_text([f"frozenrope {release}, with {YEAR}'s runs_per_game and win_percentage. Try:"]))
    say(SUGGESTIONS)
    session.checker.warm()
    while True:
        try:
            entry = reader.read()
        except EOFError:
            return
        try:
            enter(session, entry)
        except KeyboardInterrupt:
            say("\rInterrupted.")
        reader.current_statement_index += 1
        reader.signatures = []


def _starting(typed: str, choices: dict[str, str]) -> list[Completion]:
    return [
        Completion(choice, -len(typed), display_meta=meaning)
        for choice, meaning in choices.items()
        if choice.startswith(typed)
    ]


def _history_file() -> str | None:
    """Where history is kept; nowhere, if the home is read-only."""
    try:
        path = user_state_path("frozenrope", ensure_exists=True) / "history"
        path.touch(mode=0o600)
        path.open("a").close()
    except OSError:
        return None
    return str(path)
