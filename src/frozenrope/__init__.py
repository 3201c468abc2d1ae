"""Regression on baseball data, with pure functions and frozen records.

The exports are listed in `__init__.pyi`. Each loads on first use, so that averaging a list
imports neither Polars nor SciPy.
"""

import ast
from importlib import import_module
from importlib.resources import files

_MODULES = {
    name.name: f"{__name__}.{line.module}"
    for line in ast.parse((files(__name__) / "__init__.pyi").read_text("utf-8")).body
    if isinstance(line, ast.ImportFrom)
    for name in line.names
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(_MODULES[name]), name))


def __dir__() -> list[str]:
    return __all__
