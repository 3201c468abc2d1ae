"""Entries and commands, in this process, with one warm mypy."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("expression", "written"),
    [
        ("linear_regression", "Sample -> Sample -> Line"),
        ("season(2014).line", "Line"),
        ("Team.ops", "Stat TeamSeason"),
        ("1 / 0", "float"),
        ("runs_per_game", "Vector"),
        ("pipe(2014, teams, Team.ops, average)", "float"),
        ("teams(2014)[0].hits", "Maybe int"),
        ("[(1, 'a')]", "[(int, str)]"),
        ("lambda: Team.ops.next > 1", "() -> Condition (Pair TeamSeason)"),
    ],
)
def test_types(say, expression, written):
    assert say(f":t {expression}") == f"{expression} :: {written}"


def test_type_runs_nothing(say):
    say(":type open('made', 'w')")
    assert not Path("made").exists()


def test_type_knows_the_latest_binding(say):
    say("x = 1\nx = 'a'\ndef f(a: int) -> int: return a\ndef f(a: str) -> bool: return True\n2.5")
    assert say(":t x\n:t f\n:t it") == "x :: str\nf :: str -> bool\nit :: float"
    assert say("season = season(2014)\n:t season") == "season :: Season"
    assert "not defined" in say("y = 1 / 0\n:t y")


def test_check_refuses_before_running(say):
    assert "ill-typed" in say(":set +check\nx = [print('ran'), average('a')]")
    assert "NameError" in say(":unset +check\nx")
    assert "ill-typed" in say(":set +check\nfit(Team.runs, on=[Batter.ops], data=teams(2014))")
    assert say("xs = []\nxs.append(1)\nlen(xs)") == "1"


def test_options(say):
    assert (
        say(":set +t\n1 + 1\nlet (a, b) = 1, 'b'\n:unset +t\n3")
        == "2\nit :: int\na :: int\nb :: str\n3"
    )
    assert all(word in say(":set +s\n1") for word in ("secs", "MB"))


@pytest.mark.parametrize(
    ("entry", "part"),
    [
        (":i variance", "Called as variance(xs, *, ddof=1)"),
        (":info Season", "teams :: Table[TeamSeason]"),
        (":doc average", "arithmetic mean"),
        (":doc Team.avg", "AVG = hits / at_bats"),
        (":browse", "linear_regression :: Sample -> Sample -> Line"),
        (":b Team", "Team.league :: Label TeamSeason"),
        ("x = 2\n:show bindings", "x :: int = 2"),
        (
            ":season 1919\nround(linear_regression(runs_per_game, win_percentage)[0], 9)",
            "0.169486108",
        ),
        (":season 1800", "1871 to 2025"),
        (":?", ":reload"),
        (":tpye 1", "Did you mean ':type'"),
        (":s", "ambiguous"),
        (":set +x", "no option +x"),
        (":t x = 1", "not one"),
        (":doc avrage", "Did you mean 'average'"),
        (":reload", "Nothing has been loaded"),
        (":load nowhere.py", "can't be read"),
    ],
)
def test_commands(say, entry, part):
    assert part in say(entry)


def test_load_and_reload(say):
    for body, kind in (("1", "int"), ("'a'", "str")):
        Path("m.py").write_text(
            f"def f() -> {kind}:\n    return {body}\nif __name__ == '__main__':\n    1 / 0\n"
        )
        assert say(":load m.py" if kind == "int" else ":r") == "Loaded m.py."
        assert say("f()\n:t f()") == f"{body}\nf() :: {kind}"


def test_a_library_error_is_a_line_and_a_bug_is_a_traceback(say):
    assert say("average([])") == "error: An average takes at least 1 value; xs has 0."
    traceback = say("def f(x):\n    return 1 / x\npipe(0, f)")
    assert "return 1 / x" in traceback
    assert traceback.count("File ") == 2


EXPLORATION = """
let (gradient, intercept) = linear_regression(runs_per_game, win_percentage)
round(gradient, 4), round(intercept, 4)
it[0] * 2
broken = 1 / 0
x = 1
x = [x, 2]
x
def scale(cost: float) -> float:

    return 2 * cost
def twice(y: float) -> float:
    return scale(scale(y))
twice(1)
def scale(cost: float, by: int = 3) -> float:
    return by * cost
twice(1), scale(cost=1, by=5)
total: int = 0
for n in x:
    total += n
else:
    print(total)
total = 4.5
:season 1998
season = season(2014)
round(average(runs_per_game) + total, 3), season.year
from attrs import frozen
@frozen
class Club:
    wins: int
[Club(w).wins for w in take(2, [1, 2, 3])]
"""


def test_a_saved_session_prints_the_same_and_passes_mypy(say):
    said = [line for line in say(EXPLORATION).splitlines() if line[0] in "([0123456789"]
    assert said[3:6] == ["4", "(9, 5)", "3"]
    say(":save study.py")
    run = subprocess.run([sys.executable, "study.py"], capture_output=True, text=True, check=True)
    assert run.stdout.splitlines() == said
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "study.py"], capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout


def test_save_warns_of_a_block_that_failed_midway(say):
    assert "lacks whatever 'for i in (1, 0): 1 / i'" in say("for i in (1, 0): 1 / i\n:save s.py")


def test_save_replaces_only_its_own_work(say):
    Path("mine.py").write_text("precious = 1\n")
    assert ":save!" in say(":save mine.py")
    assert Path("mine.py").read_text() == "precious = 1\n"
    say(":save! mine.py\nlater = 2\n:save mine.py")
    assert "later = 2" in Path("mine.py").read_text()
