"""Sums and products of ratios of counts, rounded once, so that equal ratios are equal numbers."""

from typing import TypeVar

import numpy as np

from frozenrope.numeric import Array, Mask
from frozenrope.tables.rows import EXACT

N = TypeVar("N", float, Array)


def combined(sign: str, left: tuple[N, N], right: tuple[N, N]) -> tuple[N, N]:
    """Two fractions, each a top and a bottom, as one."""
    (a, b), (c, d) = left, right
    if sign in "*/":
        return (a * c, b * d) if sign == "*" else (a * d, b * c)
    return (a * d + c * b if sign == "+" else a * d - c * b), b * d


def is_exact(top: N, bottom: N) -> Mask | bool:
    """Whether both are whole numbers that a float holds."""
    if isinstance(top, float):
        return (
            top.is_integer()
            and bottom.is_integer()
            and abs(top) < EXACT
            and 0 < abs(bottom) < EXACT
        )
    are_whole = (np.rint(top) == top) & (np.rint(bottom) == bottom) & (bottom != 0)
    return np.asarray(are_whole & (abs(top) < EXACT) & (abs(bottom) < EXACT))
