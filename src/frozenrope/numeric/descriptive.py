"""Averages and spreads. Each is computed exactly and rounded once."""

import decimal
import math
from fractions import Fraction
from typing import Generic, NamedTuple, SupportsFloat, TypeVar

import numpy as np

from frozenrope.core.errors import FrozenropeError, counted
from frozenrope.numeric.exact import exact_products
from frozenrope.numeric.inputs import (
    Array,
    Sample,
    Vector,
    finite_vector,
    paired,
    read_only,
    require_finite,
    vector,
    whole_number,
)
from frozenrope.numeric.solver import WIDE

N = TypeVar("N", float, Fraction)

LONGEST_RANGE = 10**6


class Spread(NamedTuple, Generic[N]):
    """A pair of samples in five numbers, rough or exact. The spreads divide by n."""

    x_average: N
    y_average: N
    x_variance: N
    y_variance: N
    covariance: N


def spread_of(products: list[list[N]], x_origin: N, y_origin: N) -> Spread[N]:
    """From the cross-products of (1, x − x_origin, y − y_origin)."""
    (n, x, y), (_, xx, xy), (_, _, yy) = products
    x, y = x / n, y / n
    return Spread(x_origin + x, y_origin + y, xx / n - x * x, yy / n - y * y, xy / n - x * y)


def exact_spread(x: Array, y: Array) -> Spread[Fraction]:
    require_finite(x, "xs")
    require_finite(y, "ys")
    return spread_of(exact_products([x, y]).tolist(), Fraction(0), Fraction(0))


def average(xs: Sample) -> float:
    """The arithmetic mean.

    >>> average([3, 4, 8])
    5.0
    """
    x = finite_vector(xs, "xs")
    _require_values(x, 1, "An average")
    return float(_average_and_variance(x)[0])


def variance(xs: Sample, *, ddof: int = 1) -> float:
    """The average squared distance from the average, over n − 1; `ddof=0` divides by n.

    >>> variance([1, 2, 3])
    1.0
    """
    return rounded(_variance(finite_vector(xs, "xs"), ddof))


def standard_deviation(xs: Sample, *, ddof: int = 1) -> float:
    """The square root of the variance.

    >>> standard_deviation([2, 4, 6])
    2.0
    """
    return _root(_variance(finite_vector(xs, "xs"), ddof))


def covariance(xs: Sample, ys: Sample, *, ddof: int = 1) -> float:
    """How two samples vary together, over n − 1; `ddof=0` divides by n.

    >>> covariance([1, 2, 3], [2, 4, 6])
    2.0
    """
    x, y = paired(xs, ys)
    return rounded(_correction(x, ddof, "A covariance") * exact_spread(x, y).covariance)


def pearson_r(xs: Sample, ys: Sample) -> float:
    """The correlation, from −1 to 1; NaN if either sample is constant.

    >>> pearson_r([1, 2, 3], [12, 11, 10])
    -1.0
    """
    square = _signed_r_squared(xs, ys)
    return math.nan if square is None else math.copysign(_root(abs(square)), square)


def r_squared(xs: Sample, ys: Sample) -> float:
    """The share of the variance of `ys` that a line on `xs` explains.

    >>> r_squared([1, 2, 3], [1, 3, 2])
    0.25
    """
    square = _signed_r_squared(xs, ys)
    return math.nan if square is None else float(abs(square))


def z_scores(xs: Sample, *, ddof: int = 1) -> Vector:
    """Each value's distance from the average, in standard deviations; NaN if all are equal.

    >>> z_scores([2, 4, 6])
    array([-1.,  0.,  1.])
    """
    x = finite_vector(xs, "xs")
    correction = _correction(x, ddof, "A z-score")
    centre, spread = _average_and_variance(x)
    distances = (x - float(centre)) - float(centre - Fraction(float(centre)))
    return read_only(distances / (_root(correction * spread) or math.nan))


def enum_from_then_to(first: SupportsFloat, then: SupportsFloat, to: SupportsFloat) -> Vector:
    """Haskell's `[first, then .. to]`, which runs to within half a step of `to`.

    >>> enum_from_then_to(3.3, 3.4, 3.6)
    array([3.3, 3.4, 3.5, 3.6])
    """
    ends = vector([first, then, to], "first, then, to")
    require_finite(ends, "first, then, to")
    start, second, stop = (Fraction(repr(end)) for end in ends.tolist())  # as typed: 0.1 is 1/10
    step = second - start
    if not step:
        raise FrozenropeError("first and then are equal, so the sequence would never end.")
    count = math.floor((stop - start) / step + Fraction(3, 2))
    if count > LONGEST_RANGE:
        raise FrozenropeError(f"That is {count:,} values; take a step that gives under a million.")
    return read_only(np.array([float(start + i * step) for i in range(count)]))


def rounded(exact: SupportsFloat) -> float:
    try:
        return float(exact)
    except OverflowError:
        raise FrozenropeError("The result is too large for a float; use larger units.") from None


def _average_and_variance(x: Array) -> tuple[Fraction, Fraction]:
    (n, total), (_, squares) = exact_products([x])
    return total / n, squares / n - (total / n) ** 2


def _variance(x: Array, ddof: int) -> Fraction:
    return _correction(x, ddof, "A variance") * _average_and_variance(x)[1]


def _signed_r_squared(xs: Sample, ys: Sample) -> Fraction | None:
    x, y = paired(xs, ys)
    _require_values(x, 2, "A correlation")
    s = exact_spread(x, y)
    both = s.x_variance * s.y_variance
    return s.covariance * abs(s.covariance) / both if both else None


def _correction(x: Array, ddof: int, what: str) -> Fraction:
    """What turns a divisor of n into one of n − ddof."""
    ddof = whole_number(ddof, "ddof", 0)
    _require_values(x, ddof + 1, what)
    return Fraction(len(x), len(x) - ddof)


def _require_values(x: Array, least: int, what: str) -> None:
    if len(x) < least:
        raise FrozenropeError(f"{what} takes at least {counted(least, 'value')}; xs has {len(x)}.")


def _root(square: Fraction) -> float:
    return float(WIDE.sqrt(WIDE.divide(decimal.Decimal(square.numerator), square.denominator)))
