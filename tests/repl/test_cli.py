"""The command, as a process with no terminal."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import frozenrope
from frozenrope.repl.session import Session


@pytest.fixture
def run(tmp_path):
    def command(*arguments, piped="", **environment):
        done = subprocess.run(
            [sys.executable, "-m", "frozenrope", *arguments],
            input=piped,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | environment,
        )
        return done.returncode, done.stdout, done.stderr

    return command


def test_expressions(run):
    assert run("-e", "len(runs_per_game)", "-e", "it + 1") == (0, "30\n31\n", "")
    status, out, error = run("-e", "season(1800)")
    assert (status, out, error.count("\n")) == (1, "", 1)


def test_piped_blocks_are_whole_and_an_error_sets_the_status(run):
    text = "if False:\n    1\n\nelse:\n    x = [\n1,\n    ]\ns = '''\n:a\n'''\n1 / 0\nx, s\n:q\n2\n"
    status, out, error = run(piped=text)
    assert (status, out) == (1, "([1], '\\n:a\\n')\n")
    assert "ZeroDivisionError" in error
    assert "SyntaxError" in run(piped="f(\n")[2]


def test_a_script_gets_its_arguments_and_stops_at_an_error(run, saved):
    saved('"""Doc."""\nimport sys\nsys.argv[1:], __name__\naverage([])\n2\n', "s.py")
    status, out, error = run("s.py", "-x")
    assert (status, out) == (1, "(['-x'], '__main__')\n")
    assert error.startswith("s.py:4: error: ")
    assert run("-e", "raise SystemExit(3)")[0] == 3


def test_a_saved_script_prints_numpys_numbers_as_the_prompt_did(run, tmp_path):
    status, out, _ = run(piped="[win_percentage.round(1).max()]\n:save s.py\n")
    replay = subprocess.run([sys.executable, tmp_path / "s.py"], capture_output=True, text=True)
    assert (status, out.splitlines()[0], replay.stdout) == (0, "[0.6]", "[0.6]\n")


def test_help_and_version(run):
    assert "-e EXPR" in run("--help")[1]
    assert run("--version")[1].startswith("frozenrope 0.")


def test_a_terminal_that_is_not_utf8(run):
    status, out, _ = run(
        "-e", "plot(season(2014))", "-e", "batters(2023).find('Acuna')", PYTHONIOENCODING="ascii"
    )
    assert (status, out.isascii()) == (0, True)
    assert "Ronald Acuna" in out
    assert "?" not in out


def test_ptpythons_startup_file_has_the_same_names():
    names = runpy.run_path(str(Path(__file__).parents[2] / "repl_startup.py"))
    assert Session({}).namespace.keys() <= names.keys()
    assert names["pipe"] is frozenrope.pipe
    assert len(names["win_percentage"]) == 30


def test_averaging_a_list_imports_nothing_heavy():
    code = "import sys; from frozenrope import average; average([1]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "numpy" in loaded
    assert not {"polars", "scipy", "matplotlib", "mypy", "pandas"} & set(loaded)
