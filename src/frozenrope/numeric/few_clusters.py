"""Degrees of freedom for clustered errors, where the clusters are few or uneven.

The usual test has one less than there are clusters. How often its interval would cover is worked
out as Imbens and Kolesár do, for errors that share a part within each cluster.
"""

import numpy as np

from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.solution import Solution, ratio

FEW = 20  # clusters, counted as so many of one size
MOST_CLUSTERS, MOST_TERMS = 500, 60  # with more of either, the usual test stands
LEAST_COVERAGE = 0.925  # of a usual 95% interval that stands


def cluster_freedoms(
    design: Design, solution: Solution, residuals: Array, clusters: Levels, correction: float
) -> Array:
    """For each term, the degrees of freedom whose interval covers as often as it says."""
    from scipy.special import stdtr, stdtridf, stdtrit

    factor, usual = solution.whitener.factor, clusters.count - 1.0
    freedoms = np.full(len(factor), usual)
    shares = np.bincount(clusters.codes) / design.n
    if (
        1 / (shares @ shares) >= FEW
        or clusters.count > MOST_CLUSTERS
        or factor.shape[1] > MOST_TERMS
    ):
        return freedoms
    products, totals = _sums(design, solution, clusters)
    shared = _shared_part(residuals, clusters)
    terms = np.vstack([factor[0] - solution.origin[:-1] @ factor, factor[1:]])
    for at in np.flatnonzero(solution.whitener.own == 0):
        bias, freedom = _as_chi_squared(terms[at], products, totals, shared)
        size = np.sqrt(bias * correction)
        if 1 - 2 * stdtr(freedom, size * stdtrit(usual, 0.025)) < LEAST_COVERAGE:
            freedoms[at] = stdtridf(0.025, stdtrit(freedom, 0.025) / size)
    return freedoms


def _sums(design: Design, solution: Solution, clusters: Levels) -> tuple[Array, Array]:
    """Each cluster's cross-products and totals, of terms that are orthonormal over all the rows."""
    factor, order = solution.whitener.factor, np.argsort(clusters.codes, kind="stable")
    whitened = design.times(factor, solution.origin) * np.sqrt(design.row_weights)[:, None]
    blocks = np.split(whitened[order], np.cumsum(np.bincount(clusters.codes))[:-1])
    return np.array([b.T @ b for b in blocks]), np.array([b.sum(axis=0) for b in blocks])


def _shared_part(residuals: Array, clusters: Levels) -> float:
    """The correlation of two residuals in one cluster."""
    scaled, sizes = residuals / (abs(residuals).max() or 1), np.bincount(clusters.codes)
    totals, squares = clusters.totals(scaled), scaled @ scaled
    covariance = ratio(totals @ totals - squares, sizes @ (sizes - 1.0))
    return float(np.clip(np.nan_to_num(ratio(covariance, squares / len(scaled))), 0, 1))


def _as_chi_squared(term: Array, products: Array, totals: Array, shared: float) -> Array:
    """A term's clustered variance, as its average over the true one and its degrees of freedom."""
    pulls, sums = products @ term, totals @ term
    of_rows, of_clusters = np.diag(pulls @ term) - pulls @ pulls.T, np.diag(sums) - totals @ pulls.T
    scores = (1 - shared) * of_rows + shared * of_clusters.T @ of_clusters
    truth, average = (1 - shared) * term @ term + shared * sums @ sums, abs(np.trace(scores))
    return np.array([ratio(average, truth), ratio(average**2, np.square(scores).sum())])
