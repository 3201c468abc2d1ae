"""Vectors made from a few numbers, or from another vector."""

import math
from fractions import Fraction
from typing import SupportsFloat

import numpy as np

from frozenrope.core.errors import FrozenropeError
from frozenrope.numeric.inputs import Sample, Vector, finite_vector, read_only, rounded
from frozenrope.numeric.samples import moments_of, require_values, square_root

LONGEST_RANGE = 10**6


def z_scores(xs: Sample, *, ddof: int = 1) -> Vector:
    """Each value's distance from the average, in standard deviations; NaN if all are equal.

    >>> z_scores([2, 4, 6])
    array([-1.,  0.,  1.])
    """
    x = finite_vector(xs, "xs")
    sample = moments_of(x)
    require_values(sample, 1, "A z-score", ddof)
    centre = float(sample.x_average)
    distances = (x - centre) - float(sample.x_average - Fraction(centre))
    deviation = rounded(square_root(sample.x_squared_deviations / (sample.n - ddof)))
    return read_only(distances / (deviation or math.nan))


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
