"""One solver, from cross-products to coefficients, in float64 or in 120 digits.

It is Gram-Schmidt on the cross-products of (1, predictors, response). What is left of the response
once the other columns are taken out is the residual, and what was taken out is the fit. Leading
axes hold a stack of problems, such as one for each player.
"""

import decimal
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from frozenrope.core.errors import FitError, listed
from frozenrope.core.value import Value
from frozenrope.numeric.exact import Exact
from frozenrope.numeric.inputs import Array

EPSILON = sys.float_info.epsilon
FLAT = 2 * EPSILON  # a spread this small beside the values themselves is only their rounding
COLLINEAR = 1e-14  # likewise for what other terms leave unexplained
COEFFICIENT_TOLERANCE = 1e-11  # float64 must promise this much, or the sums are redone exactly
ERROR_TOLERANCE = 1e-9  # likewise, as a share of a standard error
WIDE = decimal.Context(prec=120, traps=[], Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
NOISE = Decimal("1e-40")  # a length this small, relative to the response, is a zero in WIDE


@frozen(eq=False, repr=False)
class Solution(Value):
    """All that inference needs. Sums of squares are kept as lengths, which don't overflow."""

    n: Array
    coefficients: Array
    whitener: Array  # triangular W such that X·W is orthonormal, and so (XᵀX)⁻¹ = W·Wᵀ
    effects: Array  # the response's coordinates along those orthonormal columns
    residual_norm: Array
    spreads: Array  # each column's length, about its average where there is an intercept

    @property
    def residual_standard_error(self) -> Array:
        freedom = self.n - self.coefficients.shape[-1]
        return np.asarray(self.residual_norm / np.sqrt(np.where(freedom > 0, freedom, np.nan)))

    @property
    def standard_errors(self) -> Array:
        return self.residual_standard_error[..., None] * norm(self.whitener)

    @np.errstate(invalid="ignore")
    def r_squared(self, intercept: bool) -> Array:
        explained = norm(self.effects[..., intercept:])
        return np.asarray((explained / np.hypot(explained, self.residual_norm)) ** 2)


class Factors(NamedTuple):
    """Columns made orthogonal. The arrays hold floats or Decimals."""

    basis: Array  # column j says which mix of columns is the part of j that is new
    lengths: Array  # the lengths of those parts
    effects: Array
    sizes: Array  # the columns' own lengths
    spreads: Array


def norm(values: Array) -> Array:
    """Euclidean length along the last axis."""
    return np.asarray(np.hypot.reduce(values, axis=-1, initial=0.0))


def triangle_of(matrix: Array) -> Array:
    """A small triangular matrix whose columns have the same lengths and angles as these."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def orthogonalise(products: Array, keep_first: bool) -> Factors:
    """Take each column in turn out of all the later ones. The first is the intercept's."""
    left = products.copy() if keep_first else products[..., 1:, 1:].copy()
    size = left.shape[-1]
    basis = left * 0 + np.eye(size, dtype=int)
    sizes = spreads = _root_diagonal(left)
    for j in range(size - 1):
        later = slice(j + 1, None)
        shares = left[..., j, None, later] / left[..., j, j, None, None]
        left[..., later, later] -= left[..., later, j, None] * shares
        basis[..., : j + 1, later] -= basis[..., : j + 1, j, None] * shares
        if keep_first and j == 0:
            spreads = _root_diagonal(left)
    lengths = _root_diagonal(left)
    return Factors(basis, lengths, left[..., :-1, -1] / lengths[..., :-1], sizes, spreads)


def solve_exactly(products: Exact, n: int, names: Sequence[str], intercept: bool) -> Solution:
    """The solution, correct to the last digit, or an error that names the terms at fault."""
    with decimal.localcontext(WIDE):
        wide = np.array([[Decimal(f.numerator) / f.denominator for f in row] for row in products])
        basis, lengths, effects, sizes, spreads = factors = orthogonalise(wide, intercept)
        _require_independent(factors, ["the intercept"] * intercept + list(names), intercept)
        zero = NOISE * sizes[-1]
        solution = Solution(
            np.array(float(n)),
            np.where(abs(basis[:-1, -1]) * sizes[:-1] > zero, -basis[:-1, -1], 0).astype(float),
            (basis[:-1, :-1] / lengths[:-1]).astype(float),
            np.where(abs(effects) > zero, effects, 0).astype(float),
            np.array(lengths[-1] if lengths[-1] > zero else 0, dtype=float),
            spreads[:-1].astype(float),
        )
    if not np.isfinite(solution.coefficients).all():
        raise FitError("A coefficient is too large for a float; use units of more alike sizes.")
    return solution


@np.errstate(all="ignore")
def solve_roughly(
    products: Array, origin: Array, n: Array, intercept: bool, rounding: float
) -> tuple[Solution, NDArray[np.bool_]]:
    """The solution in float64, and whether an estimate of its rounding error says to trust it."""
    basis, lengths, effects, sizes, spreads = orthogonalise(products, intercept)
    unshifted, uncentred = basis.copy(), sizes.copy()
    if intercept:
        unshifted[..., 0, :] -= np.einsum("...i,...ij->...j", origin, basis[..., 1:, :])
        uncentred[..., 1:] += abs(origin) * sizes[..., :1]
    whitener = unshifted[..., :-1, :-1] / lengths[..., None, :-1]
    solution = Solution(
        n, -unshifted[..., :-1, -1], whitener, effects, lengths[..., -1], spreads[..., :-1]
    )
    # Each cross-product is off by about `rounding` times the lengths of its two columns.
    amplified = basis * sizes[..., None] / lengths[..., None, :]
    sensitivity = norm(whitener @ amplified[..., :-1, :-1].mT)
    slips = rounding * sensitivity * norm(basis[..., -1] * sizes)[..., None]
    if intercept:
        slips[..., 0] += EPSILON * norm(origin * basis[..., 1:, -1])
    allowed = np.maximum(
        COEFFICIENT_TOLERANCE * abs(solution.coefficients),
        ERROR_TOLERANCE * solution.standard_errors,  # a true zero has no digits to get right
    )
    trusted = (
        (slips <= allowed).all(-1)
        & (rounding * (amplified**2).sum(-2) < ERROR_TOLERANCE).all(-1)
        & (norm(whitener) * uncentred[..., :-1] < 0.01 / COLLINEAR).all(-1)
        & (lengths > 1e-100).all(-1)  # squares far above the range where floats lose digits
    )
    return solution, np.asarray(trusted)


def _root_diagonal(matrix: Array) -> Array:
    return np.asarray(np.sqrt(abs(np.diagonal(matrix, axis1=-2, axis2=-1))))


def _require_independent(factors: Factors, names: Sequence[str], intercept: bool) -> None:
    for j in range(intercept, len(names)):
        if factors.spreads[j] <= Decimal(FLAT) * factors.sizes[j]:
            raise FitError(f"{names[j]} is constant, so it has no effect to estimate; drop it.")
        shares = abs(factors.basis[: j + 1, j]) * factors.sizes[: j + 1]
        involved = [i for i in range(j) if shares[i] > shares.max() / 10**9]
        redundant = factors.lengths[j] <= Decimal(COLLINEAR) * shares.max()
        if redundant and involved != [0] * intercept:
            raise FitError(
                f"{names[j]} is collinear with {listed((names[i] for i in involved), most=12)}, "
                "so their effects can't be told apart; drop one of the terms."
            )
