"""One or two samples, as the sums that the chapter's formulas are written in."""

import math
from fractions import Fraction

from frozenrope.core.errors import FitError, FrozenropeError, counted
from frozenrope.numeric.collinearity import FLAT
from frozenrope.numeric.design import Design
from frozenrope.numeric.exact import sums_with_one
from frozenrope.numeric.inputs import Array, Sample, paired, require_finite, vector, whole_number
from frozenrope.numeric.precision import in_float64, is_short
from frozenrope.numeric.solution import Solution
from frozenrope.numeric.solver import ERROR_TOLERANCE, Doubt
from frozenrope.numeric.summary import as_fraction

ONE, X, Y = 0, 1, 2  # the rows and columns of the sums
ROOT_BITS = 128
FLAT_BITS = -2 * int(math.log2(FLAT))


class SampleMoments:
    """A view of the cross-products of (1, xs, ys), each figure a fraction made when asked for."""

    def __init__(self, n: int, sums: list[list[int]], exponent: int) -> None:
        self.n, self._sums, self._exponent = n, sums, exponent

    @property
    def x_total(self) -> Fraction:
        return as_fraction(self._sums[ONE][X], 1, self._exponent)

    @property
    def x_average(self) -> Fraction:
        return Fraction(self._sums[ONE][X], self._sums[ONE][ONE])

    @property
    def y_average(self) -> Fraction:
        return Fraction(self._sums[ONE][Y], self._sums[ONE][ONE])

    @property
    def x_squared_deviations(self) -> Fraction:
        return self._deviations(X, X, 1)

    @property
    def multiplied_deviations(self) -> Fraction:
        return self._deviations(X, Y, 1)

    @property
    def x_variance(self) -> Fraction:
        return self._deviations(X, X, self.n - 1)

    @property
    def y_variance(self) -> Fraction:
        return self._deviations(Y, Y, self.n - 1)

    @property
    def covariance(self) -> Fraction:
        return self._deviations(X, Y, self.n - 1)

    @property
    def is_x_constant(self) -> bool:
        """Whether xs varies by no more than its own rounding."""
        return self._centred(X, X) << FLAT_BITS <= self._sums[ONE][ONE] * self._sums[X][X]

    def _centred(self, a: int, b: int) -> int:
        return self._sums[ONE][ONE] * self._sums[a][b] - self._sums[ONE][a] * self._sums[ONE][b]

    def _deviations(self, a: int, b: int, divisor: int) -> Fraction:
        return as_fraction(self._centred(a, b), self._sums[ONE][ONE] * divisor, self._exponent)


def moments_of(xs: Sample, *ys: Sample) -> SampleMoments:
    """The moments of one sample or a pair: exact, unless they are long and float64 will do."""
    columns = paired(xs, *ys) if ys else (vector(xs, "xs"),)
    n = len(columns[0])
    if not is_short(n, len(columns)):
        names = ("xs",) if ys else ()
        if trusted := in_float64(Design(names, columns[:-1], columns[-1]), _keeps_every_figure):
            sums, exponent = trusted[0].exactly()
            return SampleMoments(n, sums.tolist(), exponent)
    return SampleMoments(n, *_exact_sums(columns))


def require_values(sample: SampleMoments, least: int, what: str, ddof: int = 0) -> None:
    needed = least + whole_number(ddof, "ddof", 0)
    if sample.n < needed:
        raise FrozenropeError(
            f"{what} takes at least {counted(needed, 'value')}; xs has {sample.n}."
        )


def require_varying(pair: SampleMoments) -> None:
    if pair.n < 2:
        raise FitError(f"A line takes at least 2 points; xs and ys have {pair.n}.")
    if pair.is_x_constant:
        raise FitError("xs is constant, so there is no gradient; a line needs two different xs.")


def square_root(square: Fraction) -> Fraction:
    """The root, to far more bits than a float holds."""
    top, bottom = square.as_integer_ratio()
    return Fraction(math.isqrt(top * bottom << 2 * ROOT_BITS), bottom << ROOT_BITS)


def _exact_sums(columns: tuple[Array, ...]) -> tuple[list[list[int]], int]:
    try:
        return sums_with_one(columns)
    except FrozenropeError:  # the sums refuse what is not finite, but can't say where it is
        for column, name in zip(columns, ("xs", "ys"), strict=False):
            require_finite(column, name)
        raise


def _keeps_every_figure(solution: Solution, doubt: Doubt) -> bool:
    """An average or a covariance near zero has no standard error to hide its rounding behind."""
    is_relative = doubt.slips[-1] <= ERROR_TOLERANCE * abs(solution.coefficients[-1])
    return bool(doubt.in_all <= 1 and is_relative)
