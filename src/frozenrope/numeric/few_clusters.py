"""Degrees of freedom for clustered errors, where the clusters are few or uneven.

The usual test has one less than there are clusters. How often its interval would cover is worked
out as Imbens and Kolesár do, for errors that share a part within each cluster.
"""

import numpy as np
from attrs import frozen

from frozenrope.core import Value
from frozenrope.numeric.covariance import Covariance, ratio
from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.inputs import Array

FEW = 20  # clusters, counted as so many of one size
MOST_CLUSTERS, MOST_TERMS = 500, 60  # with more of either, the usual test stands
LEAST_COVERAGE = 0.925  # of a usual 95% interval that stands


@frozen(eq=False, repr=False)
class FewClusters(Value):
    """Each cluster's sums, of terms that are orthonormal over all the rows."""

    products: Array
    totals: Array
    shared: float  # the correlation of two residuals in one cluster
    correction: float

    def freedom(self, mix: Array) -> float:
        """The degrees of freedom whose interval for a mix covers as often as it says."""
        from scipy.special import stdtr, stdtridf, stdtrit

        (bias, freedom), usual = self._as_chi_squared(mix), len(self.totals) - 1.0
        size = np.sqrt(bias * self.correction)
        if 1 - 2 * stdtr(freedom, size * stdtrit(usual, 0.025)) < LEAST_COVERAGE:
            return float(stdtridf(0.025, stdtrit(freedom, 0.025) / size))
        return usual

    def _as_chi_squared(self, mix: Array) -> Array:
        """A clustered variance, as its average over the true one and its degrees of freedom."""
        pulls, sums, shared = self.products @ mix, self.totals @ mix, self.shared
        of_rows = np.diag(pulls @ mix) - pulls @ pulls.T
        of_clusters = np.diag(sums) - self.totals @ pulls.T
        scores = (1 - shared) * of_rows + shared * of_clusters.T @ of_clusters
        truth, average = (1 - shared) * mix @ mix + shared * sums @ sums, abs(np.trace(scores))
        return np.array([ratio(average, truth), ratio(average**2, np.square(scores).sum())])


def few_clusters(
    design: Design,
    whitener: Covariance,
    origin: Array,
    residuals: Array,
    clusters: Levels,
    correction: float,
) -> FewClusters | None:
    """None, where the usual test stands."""
    sizes = np.bincount(clusters.codes)
    are_many = design.n**2 / (sizes @ sizes) >= FEW or clusters.count > MOST_CLUSTERS
    if are_many or whitener.factor.shape[1] > MOST_TERMS:
        return None
    whitened = design.times(whitener.factor, origin) * np.sqrt(design.row_weights)[:, None]
    blocks = np.split(whitened[np.argsort(clusters.codes, kind="stable")], np.cumsum(sizes)[:-1])
    products, totals = np.array([b.T @ b for b in blocks]), np.array([b.sum(0) for b in blocks])
    return FewClusters(products, totals, _shared_part(residuals, clusters), correction)


def _shared_part(residuals: Array, clusters: Levels) -> float:
    scaled, sizes = residuals / (abs(residuals).max() or 1), np.bincount(clusters.codes)
    totals, squares = clusters.totals(scaled), scaled @ scaled
    covariance = ratio(totals @ totals - squares, sizes @ (sizes - 1.0))
    return float(np.clip(np.nan_to_num(ratio(covariance, squares / len(scaled))), 0, 1))
