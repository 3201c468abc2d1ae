"""Cross-products in float64, a cache-sized block at a time, about an origin inside the data."""

from collections.abc import Sequence

import numpy as np

from frozenrope.numeric.inputs import Array
from frozenrope.numeric.solver import EPSILON

BLOCK_CELLS, BLOCK_ROWS = 2**17, 2**14
DOT_ROWS = 2**16  # long enough for BLAS to share among cores
SHORT = 1000  # rows, below which the count of NumPy calls matters more than their work
NARROW = 4  # columns, up to which dot products beat a matrix product
FAR = 16  # standard deviations from zero, beyond which a shift is worth its copy


def origin_of(columns: Sequence[Array]) -> list[float]:
    """What to subtract from each column, so that its sums cancel little."""
    if len(columns[0]) < SHORT:
        return [sum(column.tolist()) / len(column) for column in columns]
    sample = np.sort([column[:: len(column) // 100] for column in columns])
    low, middle, high = sample[:, [sample.shape[1] * sixths // 6 for sixths in (1, 3, 5)]].T
    if len(columns) >= NARROW:  # these are copied anyway
        return [float(value) for value in middle]
    with np.errstate(all="ignore"):
        return [float(v) for v in np.where(abs(middle) > FAR * (high - low) / 2, middle, 0)]


def rounding_of(columns: Sequence[Array]) -> float:
    """How far off a cross-product may be, relative to the lengths of its two columns.

    These are measured on rounded data, whose errors lean one way and so don't cancel.
    """
    return EPSILON * (1 if len(columns[0]) < SHORT else 16 if len(columns) < NARROW else 4)


@np.errstate(all="ignore")  # NaN and overflow show in the sums, which are then not trusted
def rough_products(
    columns: Sequence[Array], origin: Sequence[float], weights: Array | None = None
) -> Array:
    """Σ w·zᵢ·zⱼ for each pair of z = (1, *(columns − origin))."""
    n, step = len(columns[0]), min(max(BLOCK_CELLS // (len(columns) + 1), SHORT), BLOCK_ROWS)
    if n >= SHORT and weights is None and len(columns) < NARROW:
        return _by_dots(columns, origin)
    buffer = np.empty((len(columns) + 1, min(n, step)))
    buffer[0] = 1
    if n <= step:
        return _by_matrix(columns, origin, weights, buffer)
    total = lost = np.zeros((len(buffer), len(buffer)))
    for start in range(0, n, step):
        rows = slice(start, start + step)
        w = None if weights is None else weights[rows]
        block = _by_matrix([c[rows] for c in columns], origin, w, buffer[:, : n - start]) - lost
        total, lost = total + block, ((total + block) - total) - block  # Kahan's summation
    return total


def _by_matrix(
    columns: Sequence[Array], origin: Sequence[float], weights: Array | None, buffer: Array
) -> Array:
    for i, column in enumerate(columns):
        np.subtract(column, origin[i], out=buffer[i + 1])
    left = buffer if weights is None else buffer * weights
    return np.asarray(left.dot(buffer.T))


def _by_dots(columns: Sequence[Array], origin: Sequence[float]) -> Array:
    """The products of a few columns. One that needs no shift is read where it lies."""
    n, size = len(columns[0]), len(columns) + 1
    ones, *buffers = np.ones((size, min(n, DOT_ROWS)))
    pairs = [(i, j) for i in range(size - 1, 0, -1) for j in range(i - 1, -1, -1)]
    pairs += [(i, i) for i in range(1, size)]

    def shifted(i: int, start: int) -> Array:
        block = columns[i][start : start + DOT_ROWS]
        return np.subtract(block, origin[i], out=buffers[i][: len(block)]) if origin[i] else block

    def dots(start: int) -> list[float]:
        z = [ones[: n - start], *(shifted(i, start) for i in range(len(columns)))]
        return [z[i].dot(z[j]) for i, j in pairs]

    products = np.full((size, size), float(n))
    for (i, j), sums in zip(pairs, np.array([*map(dots, range(0, n, DOT_ROWS))]).T, strict=True):
        products[i, j] = products[j, i] = sums.sum()
    return products
