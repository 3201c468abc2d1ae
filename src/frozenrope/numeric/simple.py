"""The straight line through a scatter of points."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple, SupportsFloat, overload

from frozenrope.core.errors import FitError
from frozenrope.numeric.descriptive import N, Spread, exact_spread, rounded, spread_of
from frozenrope.numeric.inputs import Array, Sample, Vector, finite_vector, paired, read_only
from frozenrope.numeric.rough import SHORT, origin_of, rough_products, rounding_of
from frozenrope.numeric.solver import COEFFICIENT_TOLERANCE, EPSILON, ERROR_TOLERANCE, FLAT

SHORT_TOLERANCE = 1e-13  # short samples are cheap to redo exactly, so more is asked of them


class Line(NamedTuple):
    """y = gradient · x + intercept.

    >>> gradient, intercept = line = Line(2.0, 1.0)
    >>> line.at(3), line.at([0, 1])
    (7.0, array([1., 3.]))
    """

    gradient: float
    intercept: float

    @overload
    def at(self, x: float) -> float: ...
    @overload
    def at(self, x: Sample) -> Vector: ...
    @overload
    def at(self, x: SupportsFloat) -> float: ...
    def at(self, x: Sample | SupportsFloat) -> float | Vector:
        """The line's height at a number, or at each of many."""
        return at_each(lambda xs: self.gradient * xs + self.intercept, x)


def linear_regression(xs: Sample, ys: Sample) -> Line:
    """The least-squares line, as (gradient, intercept).

    >>> linear_regression([1, 2, 3], [12, 11, 10])
    Line(gradient=-1.0, intercept=13.0)
    """
    x, y = paired(xs, ys)
    if len(x) < 2:
        raise FitError(f"A line takes at least 2 points; xs and ys have {len(x)}.")
    rough = _rough_spread(x, y)
    return _line_of(rough) if rough else _line_of(_varying(exact_spread(x, y)))


def _line_of(s: Spread[N]) -> Line:
    gradient = s.covariance / s.x_variance
    intercept = s.y_average - gradient * s.x_average
    return Line(rounded(gradient), rounded(intercept))


def at_each(curve: Callable[[Array], Array], x: object) -> float | Vector:
    """A curve's height at a number, or at each of many."""
    if isinstance(x, Iterable) and getattr(x, "ndim", None) != 0:
        return read_only(curve(finite_vector(x, "x")))
    return float(curve(finite_vector([x], "x"))[0])


def _varying(s: Spread[Fraction]) -> Spread[Fraction]:
    if s.x_variance <= Fraction(FLAT) ** 2 * (s.x_variance + s.x_average**2):
        raise FitError("xs is constant, so there is no gradient; a line needs two different xs.")
    return s


def _rough_spread(x: Array, y: Array) -> Spread[float] | None:
    """The spread in float64, if `solve_roughly`'s estimate, for one predictor, trusts it."""
    n, origin, rounding = len(x), origin_of((x, y)), rounding_of((x, y))
    products = rough_products((x, y), origin).tolist()
    s = spread_of(products, origin[0], origin[1])
    if not (s.x_variance > 1e-200 + 1e-24 * s.x_average * s.x_average and s.y_variance > 1e-200):
        return None
    gradient = s.covariance / s.x_variance
    x_size, y_size = math.sqrt(products[1][1] / n), math.sqrt(products[2][2] / n)
    size, unexplained = y_size + abs(gradient) * x_size, s.y_variance - gradient * s.covariance
    if not ERROR_TOLERANCE * unexplained > rounding * size * size:
        return None
    tolerance = SHORT_TOLERANCE if n < SHORT else COEFFICIENT_TOLERANCE
    floor = tolerance if n < SHORT else ERROR_TOLERANCE  # of the standard error, for a true zero
    slip, error = rounding * x_size * size / s.x_variance, math.sqrt(unexplained / s.x_variance / n)
    reach, rise = math.hypot(s.x_average, math.sqrt(s.x_variance)), gradient * s.x_average
    intercept_slip = slip * reach + EPSILON * (abs(s.y_average) + abs(rise))
    trusted = slip < max(tolerance * abs(gradient), floor * error) and intercept_slip < max(
        tolerance * abs(s.y_average - rise), floor * error * reach
    )
    return s if trusted else None
