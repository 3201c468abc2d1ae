"""Cross-products in float64, about an origin inside the data."""

import sys
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement

import numpy as np

from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.inputs import Array

EPSILON = sys.float_info.epsilon
FEW_COLUMNS = 3  # up to this many, dot products beat a matrix product and need no copy
SAMPLED = 1_000  # rows
FAR = 12  # standard deviations from zero, beyond which unshifted sums would lose 3 digits


def rounding_of(columns: int) -> float:
    """How far off a cross-product may be, relative to the lengths of its two columns.

    These were measured on data of few decimals, whose rounding errors don't cancel.
    """
    return 16 * EPSILON if columns <= FEW_COLUMNS else 4 * EPSILON


@np.errstate(all="ignore")
def origin_of(design: Design, far: float) -> Array:
    """For each term and the response, its middle if that is `far` spreads from zero, or else 0."""
    origin = np.zeros(len(design.terms) + 1)
    if not design.intercept:  # only an intercept can take up a shift
        return origin
    for column, place in (*design.places(), (design.response, slice(-1, None))):
        if not isinstance(column, Levels):
            sample = np.sort(column[:: design.n // SAMPLED + 1])
            low, middle, high = (sample[len(sample) * sixths // 6] for sixths in (1, 3, 5))
            origin[place] = middle if abs(middle) >= far * (high - low) / 2 else 0
    return origin


@np.errstate(all="ignore")  # NaN and overflow show in the sums, which are then not trusted
def float_products(
    columns: Sequence[Array],
    origin: Sequence[float],
    weights: Array | None = None,
    scratch: Array | None = None,
) -> Array:
    """Σ w·zᵢ·zⱼ for each pair of z = columns − origin, in one block of rows.

    Blocks can share a scratch array, since asking the system for new memory is slow.
    """
    shape = len(columns), len(columns[0])
    block = np.empty(shape) if scratch is None else scratch[:, : shape[1]]
    if len(columns) <= FEW_COLUMNS and weights is None:
        each = zip(block, columns, origin, strict=True)
        z = [np.subtract(column, at, out=row) if at else column for row, column, at in each]
        products = np.empty((len(z), len(z)))
        for i, j in combinations_with_replacement(range(len(z)), 2):
            products[i, j] = products[j, i] = z[i].dot(z[j])
        return products
    for row, column, at in zip(block, columns, origin, strict=True):
        np.subtract(column, at, out=row)
    if weights is not None:
        block *= np.sqrt(weights)
    return np.asarray(block @ block.T)


@np.errstate(all="ignore")
def compensated_sum(terms: Iterable[Array]) -> Array:
    """Kahan's sum, whose error doesn't grow with the number of terms."""
    total = lost = np.zeros(())
    for term in terms:
        corrected = term - lost
        total, lost = total + corrected, ((total + corrected) - total) - corrected
    return total
