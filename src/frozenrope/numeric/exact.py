"""Cross-products with no rounding at all, at the speed of a few matrix products.

A column is cut into slices of 20-bit integers. Two slices multiply to under 2**40, and 2**11 such
products add to under 2**53, so BLAS computes each block's sums exactly, in whatever order.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from frozenrope.core.errors import FrozenropeError
from frozenrope.numeric.inputs import Array

Exact: TypeAlias = NDArray[np.object_]  # of Fractions

SLICE_BITS = 20
BLOCK_ROWS = 2**11
RUN_ROWS = 2**22  # as many as an int64 can total


def exact_products(
    columns: Sequence[Array], weights: Array | None = None, low_parts: Sequence[Array] = ()
) -> Exact:
    """Σ w·zᵢ·zⱼ for each pair of z = (1, *columns), whose values must be finite.

    `low_parts` are added to the leading columns, one each.

    >>> exact_products([np.array([0.5, 2.0])])[1, 1]
    Fraction(17, 4)
    """
    parts = [np.broadcast_to(1.0, len(columns[0])), *columns, *low_parts]
    if weights is None:
        products = _products(parts, parts)
    else:
        high, low = zip(*(two_product(weights, part) for part in parts), strict=True)
        both = _products([*high, *low], parts)
        products = both[: len(parts)] + both[len(parts) :]
    size, owners = len(columns) + 1, slice(1, 1 + len(low_parts))
    products[owners] += products[size:]
    products[:, owners] += products[:, size:]
    return products[:size, :size]


def two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """a·b as its rounded value and the rest (Dekker's method, on mantissas for range)."""
    (x, x_exponent), (y, y_exponent) = np.frexp(a), np.frexp(b)
    (x1, x2), (y1, y2) = _halves(x), _halves(y)
    high = x * y
    low = ((x1 * y1 - high) + x1 * y2 + x2 * y1) + x2 * y2
    with np.errstate(over="ignore"):
        return np.ldexp(high, x_exponent + y_exponent), np.ldexp(low, x_exponent + y_exponent)


def powers(x: Array, degree: int) -> Iterator[tuple[Array, Array]]:
    """x, x², … to twice float64's precision: each a rounded value and the rest."""
    high, low = x, np.zeros_like(x)
    yield high, low
    for _ in range(degree - 1):
        with np.errstate(all="ignore"):  # an overflow is reported as an infinite predictor
            high, lost = two_product(high, x)
            low = low * x + lost
        yield high, low


def _halves(x: Array) -> tuple[Array, Array]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def _products(left: Sequence[Array], right: Sequence[Array]) -> Exact:
    left_tops = _tops(left)
    right_tops = left_tops if right is left else _tops(right)
    total = np.full((len(left), len(right)), Fraction(0), dtype=object)
    for run in range(0, len(left[0]), RUN_ROWS):
        by_depths: dict[tuple[int, ...], NDArray[np.int64]] = {}
        for start in range(run, min(run + RUN_ROWS, len(left[0])), BLOCK_ROWS):
            a = _slices(left, left_tops, start)
            b = a if right is left else _slices(right, right_tops, start)
            sums = (a @ b.T).astype(np.int64)
            by_depths[sums.shape] = by_depths.get(sums.shape, 0) + sums
        for sums in by_depths.values():
            total += _joined(sums, left_tops, right_tops)
    return total


def _tops(columns: Sequence[Array]) -> NDArray[np.intc]:
    """For each column, a power of two that is above all of its magnitudes."""
    largest = np.array([max(column.max(initial=0), -column.min(initial=0)) for column in columns])
    if not np.isfinite(largest).all():
        raise FrozenropeError("These values are too large for a float; use larger units.")
    return np.asarray(np.frexp(largest)[1], np.intc)


def _slices(columns: Sequence[Array], tops: NDArray[np.intc], start: int) -> Array:
    """One block's leading 20 bits of every column, then the next 20, until none are left."""
    rest = np.array([column[start : start + BLOCK_ROWS] for column in columns])
    np.ldexp(rest, SLICE_BITS - tops[:, None], out=rest)
    slices = [np.trunc(rest)]
    while not np.array_equal(rest, slices[-1]):
        rest -= slices[-1]
        rest *= 2.0**SLICE_BITS
        slices.append(np.trunc(rest))
    return np.concatenate(slices)


def _joined(sums: NDArray[np.int64], left: NDArray[np.intc], right: NDArray[np.intc]) -> Exact:
    """The products of slices, put back together as the products of their columns."""
    pieces = sums.astype(object).reshape(-1, len(left), sums.shape[1] // len(right), len(right))
    deep, wide = pieces.shape[0], pieces.shape[2]
    whole = sum(
        (
            pieces[i, :, j] << SLICE_BITS * (deep + wide - 2 - i - j)
            for i, j in np.ndindex(deep, wide)
        ),
        np.zeros((len(left), len(right)), dtype=object),
    )
    exponents = (np.add.outer(left, right) - SLICE_BITS * (deep + wide)).astype(object)
    return np.asarray(np.frompyfunc(_scaled, 2, 1)(whole, exponents), dtype=object)


def _scaled(whole: int, exponent: int) -> Fraction:
    return Fraction(whole << max(exponent, 0), 1 << max(-exponent, 0))
