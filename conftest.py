"""Shared by the tests and the docstring examples."""

import os
from pathlib import Path

import pytest
from hypothesis import Phase, settings

import frozenrope
from tests.inputs import game, write_lahman

# Shrinking a failure that reads files can take many minutes, so examples are shown as found.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _one_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "92")


@pytest.fixture(autouse=True)
def _examples_start_as_the_prompt_does(request, monkeypatch):
    """A docstring's example has every public name, an empty folder, and two small inputs."""
    if isinstance(request.node, pytest.DoctestItem):
        folder, example = request.getfixturevalue("tmp_path"), request.node.dtest
        monkeypatch.chdir(folder)
        names = {name: getattr(frozenrope, name) for name in dir(frozenrope)}
        names |= {"Path": Path, "a_game_log": folder / "log.txt", "a_lahman_folder": folder}
        example.globs.update(names | example.globs)
        if "a_game_log" in example.docstring:
            days = [(4, "BS1", "TRO", 9, 1), (5, "BS1", "TRO", 2, 4), (6, "TRO", "BS1", 0, 3)]
            (folder / "log.txt").write_text("".join(game(18710500 + d, *r) for d, *r in days))
        if "a_lahman_folder" in example.docstring:
            write_lahman(folder, lambda year: year == 1871)


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("FROZENROPE_REFERENCE_DATA")
    if not folder:
        pytest.skip("FROZENROPE_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="stats.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
