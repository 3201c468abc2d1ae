"""Cross-products in float64, a cache-sized block at a time, about an origin inside the data."""

from collections.abc import Sequence

import numpy as np

from frozenrope.numeric.inputs import Array

BLOCK_CELLS = 2**17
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


@np.errstate(all="ignore")  # NaN and overflow show in the sums, which are then not trusted
def rough_products(
    columns: Sequence[Array], origin: Sequence[float], weights: Array | None = None
) -> Array:
    """Σ w·zᵢ·zⱼ for each pair of z = (1, *(columns − origin))."""
    n, step = len(columns[0]), max(BLOCK_CELLS // max(len(columns) + 1, NARROW), SHORT)
    buffer = np.empty((len(columns) + 1, min(n, step)))
    buffer[0] = 1
    if n <= step:
        return _block(columns, origin, weights, buffer)
    total = lost = np.zeros((len(buffer), len(buffer)))
    for start in range(0, n, step):
        rows = slice(start, start + step)
        w = None if weights is None else weights[rows]
        block = _block([c[rows] for c in columns], origin, w, buffer[:, : n - start]) - lost
        total, lost = total + block, ((total + block) - total) - block  # Kahan's summation
    return total


def _block(
    columns: Sequence[Array], origin: Sequence[float], weights: Array | None, buffer: Array
) -> Array:
    if weights is None and len(buffer) <= NARROW and buffer.shape[1] >= SHORT:
        z = [buffer[0]] + [
            np.subtract(column, shift, out=out) if shift else column
            for column, shift, out in zip(columns, origin, buffer[1:], strict=True)
        ]
        products = np.full((len(z), len(z)), float(buffer.shape[1]))
        for i in range(1, len(z)):
            for j in range(i, -1, -1):
                products[i, j] = products[j, i] = z[i].dot(z[j])
        return products
    for i, column in enumerate(columns):
        np.subtract(column, origin[i], out=buffer[i + 1])
    return np.asarray((buffer if weights is None else buffer * weights).dot(buffer.T))
