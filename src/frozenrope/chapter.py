"""The functions of the Haskell chapter.

`moments_of` gives a sample's sums as fractions, so each formula below is rounded only at its end.
"""

import math

from frozenrope.numeric.inputs import Sample, rounded
from frozenrope.numeric.line import Line
from frozenrope.numeric.samples import moments_of, require_values, require_varying, square_root


def average(xs: Sample) -> float:
    """The arithmetic mean.

    >>> average([3, 4, 8])
    5.0
    """
    sample = moments_of(xs)
    require_values(sample, 1, "An average")
    return rounded(sample.x_total / sample.n)


def variance(xs: Sample, *, ddof: int = 1) -> float:
    """The average squared distance from the average, over n − 1; `ddof=0` divides by n.

    >>> variance([1, 2, 3])
    1.0
    """
    sample = moments_of(xs)
    require_values(sample, 1, "A variance", ddof)
    return rounded(sample.x_squared_deviations / (sample.n - ddof))


def standard_deviation(xs: Sample, *, ddof: int = 1) -> float:
    """The square root of the variance.

    >>> standard_deviation([2, 4, 6])
    2.0
    """
    sample = moments_of(xs)
    require_values(sample, 1, "A standard deviation", ddof)
    return rounded(square_root(sample.x_squared_deviations / (sample.n - ddof)))


def covariance(xs: Sample, ys: Sample, *, ddof: int = 1) -> float:
    """How two samples vary together, over n − 1; `ddof=0` divides by n.

    >>> covariance([1, 2, 3], [2, 4, 6])
    2.0
    """
    pair = moments_of(xs, ys)
    require_values(pair, 1, "A covariance", ddof)
    return rounded(pair.multiplied_deviations / (pair.n - ddof))


def pearson_r(xs: Sample, ys: Sample) -> float:
    """The correlation, from −1 to 1; NaN if either sample is constant.

    >>> pearson_r([1, 2, 3], [12, 11, 10])
    -1.0
    """
    pair = moments_of(xs, ys)
    require_values(pair, 2, "A correlation")
    deviations = square_root(pair.x_variance * pair.y_variance)
    return rounded(pair.covariance / deviations) if deviations else math.nan


def r_squared(xs: Sample, ys: Sample) -> float:
    """The share of the variance of `ys` that a line on `xs` explains.

    >>> r_squared([1, 2, 3], [1, 3, 2])
    0.25
    """
    pair = moments_of(xs, ys)
    require_values(pair, 2, "A correlation")
    variances = pair.x_variance * pair.y_variance
    return rounded(pair.covariance**2 / variances) if variances else math.nan


def linear_regression(xs: Sample, ys: Sample) -> Line:
    """The least-squares line, as (gradient, intercept).

    >>> linear_regression([1, 2, 3], [12, 11, 10])
    Line(gradient=-1.0, intercept=13.0)
    """
    pair = moments_of(xs, ys)
    require_varying(pair)
    gradient = pair.covariance / pair.x_variance
    intercept = pair.y_average - gradient * pair.x_average
    return Line(rounded(gradient), rounded(intercept))
