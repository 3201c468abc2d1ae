"""The functions of the Haskell chapter, each built on the others as the book's are.

`exactly` checks the samples, sums them once and rounds the answer once. Nothing is rounded in
between, so each formula can be written just as it is defined. `curried` lets `xs` be given alone.
"""

import math

from frozenrope.numeric import (
    Line,
    Sample,
    Vector,
    at_least,
    curried,
    dot,
    exactly,
    finite_vector,
    length,
    minus,
    read_only,
    require_varying,
    root,
    total,
)


@exactly(at_least(1, "An average"))
def average(xs: Sample) -> float:
    """The arithmetic mean.

    >>> average([3, 4, 8])
    5.0
    """
    return total(xs) / length(xs)


@curried
@exactly(at_least(1, "A covariance"))
def covariance(xs: Sample, ys: Sample, *, ddof: int = 1) -> float:
    """How two samples vary together, over n − 1; `ddof=0` divides by n.

    >>> covariance([1, 2, 3], [2, 4, 6])
    2.0
    """
    return dot(minus(xs, average(xs)), minus(ys, average(ys))) / (length(xs) - ddof)


@exactly(at_least(1, "A variance"))
def variance(xs: Sample, *, ddof: int = 1) -> float:
    """The average squared distance from the average, over n − 1; `ddof=0` divides by n.

    >>> variance([1, 2, 3])
    1.0
    """
    return covariance(xs, xs, ddof=ddof)


@exactly(at_least(1, "A standard deviation"))
def standard_deviation(xs: Sample, *, ddof: int = 1) -> float:
    """The square root of the variance.

    >>> standard_deviation([2, 4, 6])
    2.0
    """
    return root(variance(xs, ddof=ddof))


@curried
@exactly(at_least(2, "A correlation"))
def pearson_r(xs: Sample, ys: Sample) -> float:
    """The correlation, from −1 to 1; NaN if either sample is constant.

    >>> pearson_r([1, 2, 3], [12, 11, 10])
    -1.0
    """
    return covariance(xs, ys) / (standard_deviation(xs) * standard_deviation(ys))


@curried
@exactly(at_least(2, "A correlation"))
def r_squared(xs: Sample, ys: Sample) -> float:
    """The share of the variance of `ys` that a line on `xs` explains.

    >>> r_squared([1, 2, 3], [1, 3, 2])
    0.25
    """
    r = pearson_r(xs, ys)
    return r * r


@curried
@exactly(require_varying)
def linear_regression(xs: Sample, ys: Sample) -> Line:
    """The least-squares line, as (gradient, intercept).

    >>> linear_regression([1, 2, 3], [12, 11, 10])
    Line(gradient=-1.0, intercept=13.0)
    """
    x_average = average(xs)
    y_average = average(ys)
    x_deviation = standard_deviation(xs)
    gradient = covariance(xs, ys) / (x_deviation * x_deviation)
    intercept = y_average - gradient * x_average
    return Line(gradient, intercept)


def z_scores(xs: Sample, *, ddof: int = 1) -> Vector:
    """Each value's distance from the average, in standard deviations; NaN if all are equal.

    >>> z_scores([2, 4, 6])
    array([-1.,  0.,  1.])
    """
    x = finite_vector(xs, "xs")
    deviation = standard_deviation(x, ddof=ddof) or math.nan
    distances = x - average(x)
    return read_only((distances - distances.mean()) / deviation)  # the first average was rounded
