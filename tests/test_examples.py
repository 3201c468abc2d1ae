"""Each study, run as a user would, against answers worked out elsewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(script, *arguments):
    return subprocess.run(
        [sys.executable, ROOT / script, *arguments], capture_output=True, text=True, check=True
    ).stdout


def numbers(text):
    return [float(each) for each in re.findall(r"-?\d+\.\d+", text)]


def assert_says(text, expected, within):
    for figure in expected:
        assert pytest.approx(figure, abs=within) in numbers(text)


def test_the_books_figures():
    book = [
        0.06702070689192714,
        0.22742671114723823,
        0.42848883182301967,
        0.4955095387149468,
        0.5625302456068739,
    ]
    assert numbers(run("examples/chapter.py"))[2:] == pytest.approx(book, abs=1e-14)


@pytest.mark.parametrize(
    ("name", "expected", "within"),
    [
        (
            "offense",
            [
                0.510004,
                0.729177,
                0.838103,
                0.894655,
                820.66,
                767.98,
                873.34,
                860.28,
                0.76795,
                794.8,
            ],
            1e-9,
        ),
        ("pythagorean", [1.83308233], 1e-9),
        ("runs_per_win", [0.000625807, 9.86], 1e-10),
        (
            "linear_weights",
            [0.55615, 0.77286, 1.20910, 1.49853, 0.33918, 0.13091, 0.07963, -3.07424],
            6e-6,
        ),
        ("ageing", [27.04], 1e-9),
    ],
)
def test_studies(name, expected, within):
    assert_says(run(f"examples/{name}.py"), expected, within)


def test_strikeouts_repeat_and_averages_do_not():
    strikeouts, *_, average = numbers(run("examples/what_repeats.py"))[1::2]
    assert strikeouts > 2 * average


def test_dask_partitions_give_the_one_process_answer():
    assert run("examples/many_machines.py").endswith("The same as in one process: True\n")


def test_swings_on_a_known_plane(saved):
    swings = [(year, 65 + i, 6 + i * i % 5) for year in (2024, 2025) for i in range(9)]
    rows = [f"{y},{s},{n},{40 + 0.75 * s - 0.5 * n + 1.25 * (y - 2024)}\n" for y, s, n in swings]
    path = saved("year,avg_swing_speed,avg_swing_length,exit_velocity_avg\n" + "".join(rows))
    text = run("examples/swings.py", path)
    assert_says(text, [0.75, -0.5], 1e-9)
    assert "bias 1.25" in text


def test_swings_on_savants_file(reference):
    text = run("examples/swings.py", reference / "savant/leaderboard_2024_2025.csv")
    assert_says(
        text,
        [46.0429154, 0.6847561, -0.7931741, 2.8030434, 0.0454541, 0.3137684, 0.3118176, 1.4999952],
        2e-5,
    )


def test_one_command_redraws_the_manuals_pictures(tmp_path):
    run("scripts/draw_pictures.py", tmp_path)
    assert {p.name for p in tmp_path.iterdir()} == {p.name for p in ROOT.glob("docs/pictures/*")}
