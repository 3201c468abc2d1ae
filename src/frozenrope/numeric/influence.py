"""What needs the rows themselves: residuals, leverage and errors that assume less."""

from typing import NamedTuple

import numpy as np

from frozenrope.core.errors import FitError
from frozenrope.numeric.design import Design
from frozenrope.numeric.inference import Sandwich, ratio
from frozenrope.numeric.inputs import Array, Indices
from frozenrope.numeric.solver import Solution, triangle_of

PINNED = 1e-10  # a leverage this close to 1 is a row that the fit passes through by construction


class Whitened(NamedTuple):
    """Weighted rows in the coordinates where the predictors are orthonormal."""

    rows: Array
    residuals: Array

    @property
    def leverage(self) -> Array:
        return np.asarray(np.einsum("ij,ij->i", self.rows, self.rows))

    @property
    def slack(self) -> Array:
        """1 − leverage, or NaN where there is none."""
        slack = 1 - self.leverage
        return np.where(slack > PINNED, slack, np.nan)


def whiten(design: Design, solution: Solution) -> Whitened:
    matrix, scale = design.matrix, design.root_weights
    residuals = design.response - matrix @ solution.coefficients
    if not solution.residual_norm:  # an exact fit leaves only the rounding of the line above
        residuals = np.zeros_like(residuals)
    return Whitened(matrix @ solution.whitener * scale[:, None], residuals * scale)


def standardised_residuals(white: Whitened, solution: Solution) -> Array:
    """Each residual over its own standard error."""
    return ratio(white.residuals, solution.residual_standard_error * np.sqrt(white.slack))


def cooks_distances(white: Whitened, solution: Solution) -> Array:
    """How far the fit would move without each row."""
    pull = white.leverage / white.slack / len(solution.coefficients)
    return standardised_residuals(white, solution) ** 2 * pull


def hc1(white: Whitened) -> Sandwich:
    n, p = white.rows.shape
    scores = white.rows * white.residuals[:, None]
    return _sandwich("robust (HC1)", scores, n / (n - p or np.nan), n - p)


def hc3(white: Whitened) -> Sandwich:
    n, p = white.rows.shape
    scores = white.rows * (white.residuals / white.slack)[:, None]
    return _sandwich("robust (HC3)", scores, 1.0, n - p)


def clustered(white: Whitened, clusters: Indices, name: str) -> Sandwich:
    """Errors that allow any correlation within a cluster. Clusters are numbered from 0."""
    (n, p), count = white.rows.shape, int(clusters.max()) + 1
    if count < 2:
        raise FitError(f"Clustered errors take at least 2 clusters, and {name} has only 1.")
    scores = np.column_stack([np.bincount(clusters, q * white.residuals) for q in white.rows.T])
    correction = count / (count - 1) * (n - 1) / (n - p or np.nan)
    title = f"clustered by {name} ({count:,} clusters)"
    return _sandwich(title, np.asarray(scores, np.float64), correction, count - 1)


def _sandwich(name: str, scores: Array, correction: float, freedom: int) -> Sandwich:
    return Sandwich(name, triangle_of(scores).T * np.sqrt(correction), freedom)
