"""Our types for toolz: they match it, and the prompt uses them."""

import subprocess
import sys
from pathlib import Path

import pytest

from frozenrope import prelude

ROOT = Path(__file__).parents[2]
SETUP = """
wins, names = {"BOS": 71}, ["Ruth", "Aaron"]
def add(a: int, b: int) -> int: return a + b
"""


def test_the_stubs_match_toolz():
    options = ["--concise", "--mypy-config-file", "pyproject.toml"]
    options += ["--allowlist", "stubs/allowlist.txt"]
    command = [sys.executable, "-m", "mypy.stubtest", "toolz", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_top_level_and_the_one_copy_of_the_stubs():
    wanted = ["pyproject.toml", "src", "tests", "repl_startup.py", "README.md", "stubs"]
    wanted += ["docs", "examples", "benchmarks", "scripts"]
    assert [name for name in wanted if not (ROOT / name).exists()] == []
    assert list((ROOT / "src").rglob("toolz*")) == []


def test_every_preloaded_function_has_a_type(say):
    names = [name for name, origin in prelude.ORIGINS.items() if origin == "toolz"]
    answers = [say(f":type {name}") for name in names]
    assert len(answers) > 50
    assert [each for each in answers if " -> " not in each] == []


@pytest.mark.parametrize(
    ("expression", "written"),
    [
        ("groupby(len, names)", "dict int [str]"),
        ("groupby(lambda club: club.wins, teams(2014))", "dict int [TeamSeason]"),
        ("groupby(0, names)", "dict Any [str]"),
        ("valmap(float, wins)", "dict str float"),
        ("valmap(len, groupby(len, names))", "dict int int"),
        ("keymap(len, wins)", "dict int int"),
        ("valfilter(lambda n: n > 81, wins)", "dict str int"),
        ("juxt(average, variance)([1.0])", "(float, float)"),
        ("pipe([1.0], juxt(average, len, max))", "(float, int, float)"),
        ("juxt(add, add)(1, 2)", "(int, int)"),
        (
            "toolz.pipe('a', juxt(len, str.upper, str.split, str.isupper))",
            "(int, str, [str], bool)",
        ),
        ("toolz.pipe(1, str, len, str, len, str, len, float)", "float"),
        ("take(1, names)", "Iterator str"),
        ("drop(1, names)", "Iterator str"),
        ("iterate(lambda x: x / 2, 1.0)", "Iterator float"),
        ("unique(names, key=len)", "Iterator str"),
        ("first(teams(2014))", "TeamSeason"),
        ("nth(1, names)", "str"),
        ("concat([[1], [2]])", "Iterator int"),
        ("mapcat(str.split, names)", "Iterator str"),
        ("frequencies(names)", "dict str int"),
        ("sliding_window(2, names)", "Iterator (str, str)"),
        ("partition(3, names)", "Iterator (str, ...)"),
        ("reduceby(str, add, [1])", "dict str int"),
        ("reduceby(len, lambda n, name: n + len(name), names, 0)", "dict int int"),
        ("merge(wins, wins)", "dict str int"),
        ("merge([wins])", "dict str int"),
        ("merge_with(average, wins, wins)", "dict str float"),
        ("compose_left(add, str)", "(int, int) -> str"),
        ("identity(names)", "[str]"),
        ("complement(add)", "(int, int) -> bool"),
        ("get(0, names)", "str"),
        ("pluck('BOS', [wins])", "Iterator int"),
        ("topk(1, names, key=len)", "(str, ...)"),
        ("memoize(add)", "(int, int) -> int"),
        ("flip(add, 1)", "int -> int"),
    ],
)
def test_types_at_the_prompt(say, expression, written):
    assert say(f"{SETUP}\n:type {expression}") == f"{expression} :: {written}"


@pytest.mark.parametrize("call", ["take(names, 1)", "valmap(len, wins)", "compose_left(add, len)"])
def test_a_wrong_call_is_ill_typed(say, call):
    assert "ill-typed" in say(f"{SETUP}\n:type {call}")
