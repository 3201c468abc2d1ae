"""What the prompt starts with: the library, toolz, and 2014's runs and wins."""

import builtins
from importlib import import_module

import toolz

import frozenrope

YEAR = 2014

_SEASON = frozenrope.season(YEAR)
runs_per_game = _SEASON.runs_per_game
win_percentage = _SEASON.win_percentage

# The module that each name is imported from, or None for a module itself. Later ones win, so
# `pipe` and `compose` are our typed ones.
ORIGINS: dict[str, str | None] = {
    **{
        n: "toolz"
        for n, value in vars(toolz).items()
        if callable(value) and n not in vars(builtins) and n[0] != "_"
    },
    "partial": "functools",
    "reduce": "functools",
    **dict.fromkeys(dir(frozenrope), "frozenrope"),
    "frozenrope": None,
    "toolz": None,
    "runs_per_game": __name__,
    "win_percentage": __name__,
}


def names() -> dict[str, object]:
    """Every preloaded name, with its value."""
    return {
        name: getattr(import_module(origin), name) if origin else import_module(name)
        for name, origin in ORIGINS.items()
    }
