"""The basis of a penalised cubic spline in one variable.

A smooth is f(x) = Σ βⱼ Bⱼ(x), where the Bⱼ are cubic B-splines with knots at quantiles of x. Its
penalty is its roughness, ∫ f″(x)² dx. This is the smooth that mgcv calls `bs="bs"`.

The B-splines are recombined into curves that are orthonormal and whose penalty is diagonal (the
Demmler-Reinsch basis). The first two are the constant and the straight line, whose roughness is
zero. A fit treats each other curve's coefficient as a random effect, with a variance in inverse
proportion to the curve's roughness.

A surface is the tensor product of two such marginal bases; see `smooth_columns.py`.
"""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from frozenrope.core import FitError, Value
from frozenrope.numeric.design.inputs import Array, Indices
from frozenrope.numeric.design.linear_algebra import SparseMatrix, qr_triangle

ORDER = 4  # a cubic's degree plus one, and so how many B-splines are not zero at any x
DEGREE = ORDER - 1

# B-splines in each direction, for a curve and for a surface. These are enough for most of
# baseball's curves, and a basis that proves too small is doubled.
INITIAL_BASIS_SIZE = {1: 20, 2: 12}
# A fit that uses more than this share of a direction's degrees of freedom is limited by the basis
# and not by the penalty. That direction is doubled, with any other whose usage is near to it.
MAX_BASIS_USAGE = 0.85
HIGH_BASIS_USAGE = 0.7
# A curve with more cycles than knots can't be followed at all, and its fit is flat. If residuals
# show such a pattern, this many B-splines are tried, which can follow some fifty cycles.
FINE_BASIS_SIZE = 160
BINS_BETWEEN_KNOTS = 16  # for the residuals, so that each of fifty cycles has about five
MIN_AUTOCORRELATION_Z = 3  # noise passes this about once in a thousand fits
# A gap between two values is shortened to this many interquartile ranges. Otherwise one far-off
# value would squeeze all the others between two knots.
MAX_GAP = 100
MIN_KNOT_SPACING = 1e-6  # of the range; closer knots would make the roughness ill-conditioned


@frozen(eq=False, repr=False)
class MarginalBasis(Value):
    """The basis for one variable, which is rescaled so that its training values run from 0 to 1."""

    scale_points: Array  # a row of values and a row of their rescaled values, to interpolate
    scale_slope: float  # of the rescaling, beyond the training values
    requested_size: int  # tied values leave fewer B-splines than this
    knots: Array
    curves: Array  # column j holds the B-spline coefficients of the jth orthonormal curve
    roughness: Array  # of each curve

    @property
    def size(self) -> int:
        return len(self.curves)

    def rescale(self, values: Array) -> Array:
        """Return the values on the scale of the knots."""
        clipped = np.clip(values, self.scale_points[0, 0], self.scale_points[0, -1])
        beyond = (values - clipped) * self.scale_slope
        return np.asarray(np.interp(clipped, *self.scale_points) + beyond)

    def b_splines_at(self, values: Array) -> tuple[Indices, Array]:
        """Return the index of each row's first B-spline that is not zero, and its four heights.

        Beyond the training values, each B-spline continues as a straight line.
        """
        x = self.rescale(values)
        clipped = np.clip(np.nan_to_num(x), 0, 1)
        splines = b_spline_matrix(clipped, self.knots)
        heights = splines.data.reshape(-1, ORDER)

        # At either end, only the two outermost B-splines have a slope.
        low_slope = DEGREE / self.knots[ORDER]
        high_slope = DEGREE / (1 - self.knots[-ORDER - 1])
        overshoot = x - clipped
        outside = np.flatnonzero(overshoot)
        slopes = np.where(
            overshoot[outside, None] < 0,
            [-low_slope, low_slope, 0, 0],
            [0, 0, -high_slope, high_slope],
        )
        heights[outside] += overshoot[outside, None] * slopes
        return splines.indices[::ORDER].astype(np.intp), heights


def marginal_basis(values: Array, weights: Array, requested_size: int, name: str) -> MarginalBasis:
    """Return the basis of about `requested_size` B-splines for these values.

    The knots are at weighted quantiles, so that a row of weight 3 places them as three rows would.
    """
    distinct, positions = np.unique(values, return_inverse=True)
    if len(distinct) < 3:
        raise FitError(
            f"A smooth needs at least 3 different values of {name}, and there are {len(distinct)}."
        )
    scale_points, scale_slope = _rescaling(distinct)
    total_weights = np.asarray(np.bincount(positions, weights), np.float64)
    knot_values = _knot_values(distinct, total_weights, requested_size - 2)
    rescaled = np.interp(knot_values, *scale_points)
    breaks = np.unique((rescaled / MIN_KNOT_SPACING).round()) * MIN_KNOT_SPACING
    knots = np.pad(np.append(breaks[:-1], 1), DEGREE, "edge")
    curves, roughness = _orthonormal_curves(knots, breaks)
    return MarginalBasis(scale_points, scale_slope, requested_size, knots, curves, roughness)


def next_basis_sizes(margins: Sequence[MarginalBasis], usages: Sequence[float]) -> list[int]:
    """Return how many B-splines to try in each direction, given the share that a fit used."""
    is_too_small = max(usages) > MAX_BASIS_USAGE
    return [
        margin.requested_size * (2 if is_too_small and usage > HIGH_BASIS_USAGE else 1)
        for margin, usage in zip(margins, usages, strict=True)
    ]


def has_finer_pattern(
    margin: MarginalBasis, values: Array, residuals: Array, weights: Array
) -> bool:
    """Return whether residuals at nearby values are alike, as when a basis is far too coarse.

    mgcv's `k.check` asks the same. Here the residuals are summed in narrow bins, and the test is of
    the autocorrelation r of the B standardised sums. For noise, r√B is about standard normal.
    """
    breaks = np.unique(margin.knots)
    positions = np.interp(margin.rescale(values), breaks, np.arange(len(breaks)))
    bins = (BINS_BETWEEN_KNOTS * positions).astype(np.intp)
    totals, variances = np.bincount(bins, weights * residuals), np.bincount(bins, weights)
    z = totals[variances > 0] / np.sqrt(variances[variances > 0])
    return bool(np.sqrt(len(z)) * (z[1:] @ z[:-1]) > MIN_AUTOCORRELATION_Z * (z @ z))


def b_spline_matrix(values: Array, knots: Array) -> SparseMatrix:
    """Return the height of each B-spline, with a row for each value."""
    from scipy.interpolate import BSpline

    if not len(values):  # SciPy refuses an empty input
        return b_spline_matrix(np.zeros(1), knots)[:0]
    return BSpline.design_matrix(values, knots, DEGREE, extrapolate=True)


def _knot_values(distinct: Array, weights: Array, count: int) -> Array:
    """Return quantiles of the rows, or of the distinct values if most of those would be tied."""
    shares = np.linspace(0, 1, count)
    of_rows = np.quantile(distinct, shares, method="inverted_cdf", weights=weights)
    if 2 * len(np.unique(of_rows)) < count:
        return np.quantile(distinct, shares, method="nearest")
    return of_rows


def _rescaling(distinct: Array) -> tuple[Array, float]:
    """Return the points and the outer slope of a map onto 0 to 1 that shortens very wide gaps."""
    gaps = np.diff(distinct)
    quarter = len(distinct) // 4
    max_gap = MAX_GAP * (distinct[-1 - quarter] - distinct[quarter])
    wide_gaps = np.flatnonzero(gaps > max_gap)
    corners = distinct[np.unique([0, *wide_gaps, *(wide_gaps + 1), len(gaps)])]
    lengths = np.where(np.isin(corners[:-1], distinct[wide_gaps]), max_gap, np.diff(corners))
    positions = np.append(0, np.cumsum(lengths))
    return np.array([corners, positions / positions[-1]]), float(1 / positions[-1])


def _orthonormal_curves(knots: Array, breaks: Array) -> tuple[Array, Array]:
    """Return the B-spline coefficients of the Demmler-Reinsch curves, and their roughness."""
    from scipy.interpolate import BSpline
    from scipy.linalg import null_space

    # Gauss-Legendre quadrature between the knots is exact for products of cubics. So the
    # cross-products of `heights` are ∫ Bᵢ Bⱼ, and those of `second_derivatives` are ∫ Bᵢ″ Bⱼ″.
    nodes, weights = np.polynomial.legendre.leggauss(ORDER)
    half_widths = np.diff(breaks)[:, None] / 2
    points = (breaks[:-1, None] + half_widths * (nodes + 1)).ravel()
    root_weights = np.sqrt(half_widths * weights).reshape(-1, 1)
    splines = BSpline(knots, np.eye(len(knots) - ORDER), DEGREE)
    heights = splines(points) * root_weights
    second_derivatives = splines(points, nu=2) * root_weights

    # The B-spline coefficients of f(x) = x are the knots' running averages (Greville's abscissae).
    abscissae = np.convolve(knots[1:-1], np.ones(DEGREE) / DEGREE, "valid")
    straight = np.column_stack([np.ones(len(abscissae)), np.sqrt(12) * (abscissae - 0.5)])

    # The rest are made orthonormal in roughness first, which keeps the smoothest curves' digits.
    curved = null_space((heights @ straight).T @ heights)
    curved = curved @ np.linalg.inv(qr_triangle(second_derivatives @ curved))
    _, lengths, rotation = np.linalg.svd(heights @ curved, full_matrices=False)
    curves = np.column_stack([straight, curved @ rotation.T / lengths])
    return curves, np.append([0, 0], lengths**-2.0)
