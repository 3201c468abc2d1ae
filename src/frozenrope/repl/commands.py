"""The commands that start with a colon, and the one way in for every entry."""

import ast
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, NoReturn

from frozenrope.core.display import Grid, as_text, terminal_width
from frozenrope.core.errors import FileError, FrozenropeError, counted, listed, nearest
from frozenrope.files.writers import save
from frozenrope.repl import lookups
from frozenrope.repl.entries import is_command, without_let
from frozenrope.repl.output import attempt, say
from frozenrope.repl.session import Session

OPTIONS = {
    "check": "type-check each entry, and refuse an ill-typed one",
    "t": "print each result's type",
    "s": "print each entry's time and memory",
}
VECTORS = ("runs_per_game", "win_percentage")


class Quit(BaseException):
    """The user asked to leave."""


class Command(NamedTuple):
    argument: str  # as help shows it; in brackets if it may be left out
    summary: str
    run: Callable[[Session, str], str]


def enter(session: Session, entry: str) -> bool:
    """Run a command or some Python, print what comes of it, and say whether it succeeded."""
    if is_command(entry):
        return attempt(lambda: _dispatch(session, entry))
    return attempt(lambda: session.run(without_let(entry)))


def _dispatch(session: Session, entry: str) -> None:
    word, *rest = entry.strip()[1:].split(maxsplit=1) or ["help"]
    word = "help" if word == "?" else word
    matches = [name for name in COMMANDS if name.startswith(word) and not name.endswith("!")]
    matches = [word] if word in COMMANDS else matches
    if not matches:
        raise FrozenropeError(
            f"There is no command :{word}. {nearest(f':{word}', (f':{n}' for n in COMMANDS))}"
        )
    if len(matches) > 1:
        raise FrozenropeError(
            f":{word} is ambiguous: it starts {listed(f':{n}' for n in matches)}."
        )
    command = COMMANDS[matches[0]]
    if not rest and command.argument and not command.argument.startswith("["):
        raise FrozenropeError(f"Write :{matches[0]} {command.argument}")
    if output := command.run(session, "".join(rest)):
        say(output)


def _type(session: Session, expression: str) -> str:
    try:
        ast.parse(expression, mode="eval")
    except SyntaxError as error:
        raise FrozenropeError(
            f":type takes an expression, and this is not one: {error.msg}."
        ) from None
    return session.type_of(expression)


def _options(words: str) -> set[str]:
    for word in words.split():
        if word.removeprefix("+") not in OPTIONS:
            raise FrozenropeError(
                f"There is no option {word}. {nearest(word, (f'+{o}' for o in OPTIONS))}"
            )
    return {word.removeprefix("+") for word in words.split()}


def _set(session: Session, words: str) -> str:
    session.options |= _options(words)
    rows = [[f"+{o}", "on" if o in session.options else "off", what] for o, what in OPTIONS.items()]
    return "" if words else as_text([Grid(["", "", ""], rows, (0, 1, 2))])


def _unset(session: Session, words: str) -> str:
    session.options -= _options(words)
    return ""


def _show(session: Session, what: str) -> str:
    if not "bindings".startswith(what):
        raise FrozenropeError("Write :show bindings")
    names = [n for n in dict.fromkeys([*VECTORS, *session.bindings()]) if n in session.namespace]

    def line(name: str, cases: list[str]) -> str:
        value = session.namespace[name]
        plain = inspect.isroutine(value) or inspect.isclass(value)
        first, *more = f"{name} :: {cases[0]}{'' if plain else f' = {value!r}'}".splitlines()
        return (
            first
            if len(first) < terminal_width() and not more
            else f"{first[: terminal_width() - 1]}…"
        )

    return "\n".join(map(line, names, session.verdict(names).types))


def _path(text: str) -> Path:
    return Path(text.strip("'\"")).expanduser()


def _load(session: Session, name: str) -> str:
    session.loaded_file = _path(name).absolute()
    return _reload(session, "")


def _reload(session: Session, _: str) -> str:
    if session.loaded_file is None:
        raise FrozenropeError("Nothing has been loaded; write :load FILE")
    session.run_file(session.loaded_file, as_main=False)
    return f"Loaded {session.loaded_file.name}."


def _season(session: Session, year: str) -> str:
    if not year.isdecimal():
        raise FrozenropeError(f"Write :season YEAR, such as :season 1998, not {year!r}.")
    session.execute(
        "\n".join(f"{v} = frozenrope.season({int(year)}).{v}" for v in VECTORS), "<season>"
    )
    return f"{listed(VECTORS)} are now {year}'s."


def _save(session: Session, name: str) -> str:
    path = _path(name)
    if path.is_file() and path.read_bytes() not in (b"", session.saved_files.get(path.resolve())):
        raise FileError(f"{path} exists already; to replace it, write :save! {name}")
    return _overwrite(session, name)


def _overwrite(session: Session, name: str) -> str:
    path, content = _path(name), session.script().encode()
    save(path, lambda to: to.write_bytes(content))
    session.saved_files[path.resolve()] = content
    wrote = f"Wrote {counted(len(session.statements_to_save()), 'statement')} to {path}."
    if not session.failed_midway:
        return wrote
    failures = [repr(each) for each in dict.fromkeys(session.failed_midway)]
    return (
        f"{wrote} It lacks whatever {listed(failures, most=len(failures))} did before failing, "
        "so it may print something else."
    )


def _help(session: Session, _: str) -> str:
    rows = [[f":{name} {each.argument}", each.summary] for name, each in COMMANDS.items()]
    rows += [[f":set +{option}", what] for option, what in OPTIONS.items()]
    return as_text(
        [
            Grid(["", ""], rows, (0, 1)),
            "Any unique prefix works, as in :t. Anything else is Python, with an optional let "
            "before a binding; `it` is the last result.",
        ]
    )


def _quit(session: Session, _: str) -> NoReturn:
    raise Quit


COMMANDS = {
    "type": Command("EXPR", "an expression's static type; nothing is run", _type),
    "info": Command("NAME", "its type, how to call it, or a class's fields", lookups.info),
    "doc": Command("NAME", "its documentation, or a stat's formula", lookups.doc),
    "browse": Command(
        "[NAME]", "the library by topic, or a namespace such as Team", lookups.browse
    ),
    "show": Command("bindings", "what has been bound, with types", _show),
    "load": Command("FILE", "run a Python file here, except its __main__ block", _load),
    "reload": Command("", "load that file again", _reload),
    "season": Command("YEAR", "rebind runs_per_game and win_percentage", _season),
    "save": Command("FILE", "write what has succeeded as a script", _save),
    "save!": Command("FILE", "the same, over a file that exists", _overwrite),
    "set": Command("[+OPTION]", "turn options on, or list them", _set),
    "unset": Command("+OPTION", "turn options off", _unset),
    "help": Command("", "this list (also :?)", _help),
    "quit": Command("", "leave (also Ctrl-D)", _quit),
}
