"""Thousands of small fits as one stack, for groups and for the bootstrap."""

from collections.abc import Sequence
from itertools import pairwise

import attrs
import numpy as np

from frozenrope.core.errors import FitError
from frozenrope.numeric.design import Design, require_enough
from frozenrope.numeric.influence import whiten
from frozenrope.numeric.inputs import Array, Indices
from frozenrope.numeric.rough import rounding_of
from frozenrope.numeric.solver import Solution, orthogonalise, solve_roughly
from frozenrope.numeric.summary import summarise

RESAMPLED_CELLS, SOLVED_CELLS = 2**16, 2**19  # at a time
LOST = 1e-5  # of a direction that has length 1 in the full data


def solve_groups(design: Design, rows: Indices, sizes: Indices) -> tuple[Solution, dict[int, str]]:
    """A solution for each group, and why some have none. `rows` lists one group after another."""
    edges = np.concatenate([[0], np.cumsum(sizes)])
    z = np.empty((len(design.columns) + 1, len(rows)))
    origin = np.zeros((len(sizes), len(design.columns)))
    z[0] = 1
    for i, column in enumerate(design.columns):
        np.take(column, rows, out=z[i + 1], mode="clip")
        if design.intercept and len(rows):
            origin[:, i] = z[i + 1].take(edges[:-1], mode="clip")
            z[i + 1] -= np.repeat(origin[:, i], sizes)
    weighted = z if design.weights is None else z * design.weights[rows]
    products = np.empty((len(sizes), len(z), len(z)))
    with np.errstate(all="ignore"):  # an overflow is not trusted
        for out, (start, stop) in zip(products, pairwise(edges.tolist()), strict=False):
            np.matmul(weighted[:, start:stop], z[:, start:stop].T, out=out)
    rough, trusted = solve_roughly(
        products, origin, sizes.astype(float), design.intercept, rounding_of(design.columns)
    )

    parts, failures = [part.copy() for part in attrs.astuple(rough, recurse=False)], {}
    for group in np.flatnonzero(~trusted).tolist():
        try:
            require_enough(int(sizes[group]), len(design.names) + design.intercept)
            moments = summarise(design.take(rows[edges[group] : edges[group + 1]]))
            exact = moments.fit(intercept=design.intercept).solution
        except FitError as error:
            failures[group] = str(error)
        else:
            for part, value in zip(parts, attrs.astuple(exact, recurse=False), strict=True):
                part[group] = value
    return Solution(*parts), failures


def resampled_coefficients(design: Design, solution: Solution, resamples: int, seed: int) -> Array:
    """The coefficients of each resample of the rows, less the resamples that determine no fit.

    A resample is the rows weighted by how often each was drawn. Fitting the residuals on whitened
    rows keeps every such problem well conditioned, however the predictors overlap.
    """
    white, n, random = whiten(design, solution), design.n, np.random.default_rng(seed)
    z = np.ascontiguousarray(np.column_stack(white).T)
    step = max(RESAMPLED_CELLS // z.size, 1)

    def products(count: int) -> Array:
        draws = random.integers(n, size=(count, n), dtype=np.uint32) + n * np.arange(count)[:, None]
        times = np.bincount(draws.ravel(), minlength=count * n).astype(float)
        return np.asarray((times.reshape(count, 1, n) * z).reshape(-1, n) @ z.T)

    def moves(counts: Sequence[int]) -> Array:
        stack = np.concatenate([*map(products, counts)]).reshape(-1, len(z), len(z))
        with np.errstate(all="ignore"):
            factors = orthogonalise(stack, keep_first=True)
        return np.asarray(-factors.basis[(factors.lengths[:, :-1] > LOST).all(-1), :-1, -1])

    counts = [min(step, left) for left in range(resamples, 0, -step)]
    together = max(SOLVED_CELLS // (step * len(z) ** 2), 1)
    found = [moves(counts[i : i + together]) for i in range(0, len(counts), together)]
    return np.asarray(solution.coefficients + np.concatenate(found) @ solution.whitener.T)
