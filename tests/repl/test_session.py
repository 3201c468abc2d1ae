"""Entries and commands, in this process, with one warm mypy."""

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


def test_a_loaded_file_knows_its_path(say):
    Path("m.py").write_text("here = __file__\ndef later() -> str:\n    return __file__\n")
    assert say(":set +check\n:load m.py") == "Loaded m.py."
    assert say("here\nlater()").splitlines() == [repr(str(Path("m.py").absolute()))] * 2
    assert "__file__" not in say(":show bindings")


@pytest.mark.parametrize(
    ("entries", "written"),
    [
        ("x: int\nx = 1\nx = 'a'", "str"),
        ("x: int = 1\ndef bump() -> None:\n    global x\n    x += 1\nx = 'a'", "str"),
        ("def x() -> int: return 1\nif False:\n    def x() -> str: return ''", "() -> int"),
        ("def x() -> int: return 1\nif True:\n    def x() -> str: return ''", "() -> str"),
        ("count([1])\nfor count in 'ab': x = count", "str"),
        ("y = [(top := 3)]\nx = top", "int"),
    ],
)
def test_type_follows_what_was_really_bound(say, entries, written):
    assert say(f"{entries}\n:t x").endswith(f"x :: {written}")
