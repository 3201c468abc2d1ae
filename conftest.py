"""Shared by the tests and the docstring examples."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _one_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "92")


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
