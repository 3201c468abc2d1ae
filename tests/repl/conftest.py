"""A session in this process, with one warm mypy for all the tests."""

from contextlib import closing

import pytest

from frozenrope.repl.checker import Checker
from frozenrope.repl.entries import entries
from frozenrope.repl.session import Session
from tests.transcripts import output_of


@pytest.fixture(scope="session")
def checker():
    with closing(Checker()) as warm:
        yield warm


@pytest.fixture
def say(checker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = Session({"__name__": "__main__"})
    session.checker = checker
    return lambda text: "".join(
        output_of(session, each) for each in entries(text.splitlines())
    ).strip()
