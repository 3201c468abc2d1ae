"""Regression on baseball data, with pure functions and frozen records.

The exports are listed in `__init__.pyi`. Each loads on first use, so that averaging a list
imports neither Polars nor SciPy.
"""

import lazy_loader

__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if "." not in name]  # the rest are the modules they come from


def __dir__() -> list[str]:
    return __all__
