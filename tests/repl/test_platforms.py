"""What differs between systems: where history is kept, and how memory is measured."""

import shutil
from pathlib import Path

import psutil
import pytest

from frozenrope.repl import usage
from frozenrope.repl.history import state_folder

HOME = Path("home").absolute()


@pytest.mark.parametrize(
    ("platform", "environment", "folder"),
    [
        ("linux", {}, ".local/state/frozenrope"),
        ("linux", {"XDG_STATE_HOME": str(HOME / "state")}, "state/frozenrope"),
        ("linux", {"XDG_STATE_HOME": ""}, ".local/state/frozenrope"),
        ("linux", {"XDG_STATE_HOME": "relative"}, ".local/state/frozenrope"),
        ("darwin", {}, "Library/Application Support/frozenrope"),
        ("win32", {"LOCALAPPDATA": str(HOME / "Local")}, "Local/frozenrope/frozenrope"),
        ("win32", {}, "AppData/Local/frozenrope/frozenrope"),
    ],
)
def test_the_state_folder(platform, environment, folder):
    assert state_folder(platform, environment, HOME) == HOME / folder


def test_memory_agrees_with_psutil():
    assert usage.resident_bytes() == pytest.approx(psutil.Process().memory_info().rss, rel=0.05)


@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_memory_on_a_system_without_proc(monkeypatch):
    monkeypatch.setattr(usage, "Path", lambda _: Path("nowhere"))
    assert usage.resident_bytes() == pytest.approx(psutil.Process().memory_info().rss, rel=0.05)
