"""Cutting piped text into entries."""

import codeop

import pytest

from frozenrope.repl.entries import entries

# The first line, a line to repeat, and the last line.
LONG_ENTRIES = {
    "list": ("xs = [", "1,", "]"),
    "indented list": ("xs = [", "    1,", "]"),
    "let": ("let xs = [", "1,", "]"),
    "rows": ("xs = [", "(1, [2], {3: 4}),", "]"),
    "brackets in strings and comments": ("xs = [", r"""']', "\")", '\\', # ] ' """, "]"),
    "string": ("text = '''", "it's (a) 'line' ]", "'''"),
    "string with backslashes": ("text = 'a\\", "b\\", "'"),
    "backslashes": ("text = \\", "'a' \\", "'b'"),
    "list in a block": ("if True:\n    xs = [", "1,", "]"),
    "block": ("if True:", "    x = 1", "else: pass"),
}


def long_entry(name, length):
    first, middle, last = LONG_ENTRIES[name]
    return "\n".join([first, *[middle] * length, last])


@pytest.mark.parametrize("name", LONG_ENTRIES)
def test_a_long_entry_is_whole_and_is_parsed_in_proportion(name, monkeypatch):
    parsed, compile_command = [], codeop.compile_command

    def counting(source, symbol):
        parsed.append(len(source))
        return compile_command(source, symbol=symbol)

    monkeypatch.setattr(codeop, "compile_command", counting)
    entry = long_entry(name, 3000)
    assert list(entries([*entry.split("\n"), "next", ":quit"])) == [entry, "next", ":quit"]
    assert sum(parsed) < 3 * len(entry)


def test_a_forgotten_bracket_does_not_swallow_the_rest():
    assert list(entries(["f(1", "x = 2", "y = 3", "y"])) == ["f(1\nx = 2", "y = 3", "y"]


def test_an_entry_is_given_before_more_lines_are_read():
    lines = iter([*long_entry("list", 100).split("\n"), "first", "second"])
    next(entries(lines))
    assert list(lines) == ["second"]
