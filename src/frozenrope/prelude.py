"""What the prompt starts with: the library, toolz, and 2014's runs and wins."""

import builtins
from importlib import import_module

import toolz

import frozenrope

YEAR = 2014

_SEASON = frozenrope.season(YEAR)
runs_per_game = _SEASON.runs_per_game
win_percentage = _SEASON.win_percentage

_TOOLZ_FUNCTIONS = [
    name
    for name, value in vars(toolz).items()
    if callable(value) and name not in vars(builtins) and not name.startswith("_")
]

# The module that each name is imported from, or None if the name is a module. Where toolz and the
# library share a name, such as `pipe`, the library's comes later and so is the one preloaded.
ORIGINS: dict[str, str | None] = {
    **dict.fromkeys(_TOOLZ_FUNCTIONS, "toolz"),
    "partial": "functools",
    "reduce": "functools",
    "date": "datetime",
    "frozen": "attrs",
    "evolve": "attrs",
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
