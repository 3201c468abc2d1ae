"""Haskell's ranges of numbers."""

import math
from fractions import Fraction
from typing import SupportsFloat

import numpy as np

from frozenrope.core.errors import FrozenropeError
from frozenrope.numeric.inputs import Vector, finite_vector, read_only

LONGEST_RANGE = 10**6


def enum_from_then_to(first: SupportsFloat, then: SupportsFloat, to: SupportsFloat) -> Vector:
    """Haskell's `[first, then .. to]`, which runs to within half a step of `to`.

    >>> enum_from_then_to(3.3, 3.4, 3.6)
    array([3.3, 3.4, 3.5, 3.6])
    """
    ends = finite_vector([first, then, to], "first, then, to")
    start, second, stop = (Fraction(repr(end)) for end in ends.tolist())  # as typed: 0.1 is 1/10
    step = second - start
    if not step:
        raise FrozenropeError("first and then are equal, so the sequence would never end.")
    count = math.floor((stop - start) / step + Fraction(3, 2))
    if count > LONGEST_RANGE:
        raise FrozenropeError(f"That is {count:,} values; take a step that gives under a million.")
    return read_only(np.array([float(start + i * step) for i in range(count)]))
