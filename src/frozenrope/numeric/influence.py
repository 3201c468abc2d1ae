"""What needs the rows themselves: residuals, leverage, and errors that assume less."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import toolz
from attrs import evolve, frozen

from frozenrope.core import FitError
from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.elimination import largest_label, sparse_columns
from frozenrope.numeric.few_clusters import cluster_freedoms
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.solution import Covariance, Estimate, Sandwich, Solution, ratio

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PINNED = 1e-10  # a leverage this close to 1 is a row that the fit passes through by construction
VANISHED = 1e-7  # a robust error this small beside the classical one is only rounding
SEVERAL = 3  # standard errors
MOST_TESTED = 1_500  # coefficients, in a robust F test


@frozen(eq=False)
class Influence:
    """The rows as the estimate's last least-squares step weighted them."""

    design: Design
    solution: Solution
    residuals: Array  # each times the root of its weight

    @property
    def roots(self) -> Array:
        return np.sqrt(self.design.row_weights)

    @property
    def leverage(self) -> Array:
        errors = self.solution.whitener.of_rows(self.design, self.solution.origin)
        return np.asarray((errors * self.roots) ** 2)

    @property
    def slack(self) -> Array:
        """1 − leverage, or NaN where there is none."""
        slack = 1 - self.leverage
        return np.where(slack > PINNED, slack, np.nan)


def influence_of(design: Design, estimate: Estimate) -> Influence:
    solution = estimate.solution
    if not estimate.family.is_quadratic:
        working = estimate.family.linearised(solution.fitted(design), design)
        return Influence(working, solution, working.response * np.sqrt(working.row_weights))
    if not solution.residual_norm:  # an exact fit would leave only the rounding of its rows
        return Influence(design, solution, np.zeros(design.n))
    return Influence(design, solution, solution.residuals(design) * np.sqrt(design.row_weights))


def diagnostics(rows: Influence, scale: float) -> dict[str, Array]:
    """Each row's leverage, its residual over its own error, and how far it moves the fit."""
    slack, leverage = rows.slack, rows.leverage
    standardised = ratio(rows.residuals, scale * np.sqrt(slack))
    distances = standardised**2 * leverage / slack / leverage.sum()
    return {"leverage": leverage, "standardised": standardised, "cooks_distance": distances}


def largest_pulls(rows: Influence, scale: float | None, terms: Sequence[int]) -> dict[int, float]:
    """The rows that alone move one of these coefficients by several standard errors (DFBETAS).

    Without a scale, that of the other rows' residuals is used, which an outlier can't inflate.
    """
    solution, slack, freedom = rows.solution, rows.slack, rows.design.n - rows.leverage.sum() - 1
    others = abs(rows.residuals @ rows.residuals - rows.residuals**2 / slack) / max(freedom, 1e-9)
    sizes = ratio(abs(rows.residuals) / slack, scale or np.sqrt(others))
    suspects = np.flatnonzero((sizes * np.sqrt(1 - slack) > SEVERAL) & (freedom > 0.5)).tolist()

    def pull(at: int) -> float:
        row = rows.design.take(slice(at, at + 1))
        moves = solution.whitener.times(row.totals(np.sqrt(row.row_weights), solution.origin))
        moves[0] -= solution.origin[:-1] @ moves
        return float(
            sizes[at] * np.max(ratio(abs(moves), solution.unit_errors)[list(terms)], initial=0)
        )

    return toolz.valfilter(lambda size: size > SEVERAL, {at: pull(at) for at in suspects})


def hc1(rows: Influence) -> Sandwich:
    n, freedom = rows.design.n, rows.design.n - len(rows.design.terms)
    residuals = rows.residuals * math.sqrt(n / freedom if freedom else math.nan)
    return _sandwich("robust (HC1)", rows, residuals, None, freedom)


def hc3(rows: Influence) -> Sandwich:
    freedom = rows.design.n - len(rows.design.terms)
    return _sandwich("robust (HC3)", rows, rows.residuals / rows.slack, None, freedom)


def clustered(rows: Influence, clusters: Levels) -> Sandwich:
    """Errors that allow any correlation within a cluster."""
    n, count = rows.design.n, clusters.count
    freedom = n - len(rows.design.terms) + _nested_terms(rows.design, clusters)
    if count < 2:
        raise FitError(
            f"Clustered errors take at least 2 clusters, and {clusters.name} has only 1."
        )
    correction = count / (count - 1) * ((n - 1) / freedom if freedom else math.nan)
    title = f"clustered by {clusters.name} ({count:,} clusters)"
    sandwich = _sandwich(title, rows, rows.residuals * math.sqrt(correction), clusters, count - 1)
    freedoms = cluster_freedoms(rows.design, rows.solution, rows.residuals, clusters, correction)
    return evolve(sandwich, freedoms=freedoms)


def _nested_terms(design: Design, clusters: Levels) -> int:
    """A label whose levels each lie in one cluster costs no degrees of freedom, as in fixest."""

    def free_terms(label: Levels) -> int:
        a_cluster = np.zeros(label.count + 1, np.intp)  # of each level, and last the reference's
        a_cluster[label.codes] = clusters.codes
        is_the_constant = label.values is None and label.codes.min() >= 0
        return int(label.count - is_the_constant) * bool(
            (a_cluster[label.codes] == clusters.codes).all()
        )

    return sum(free_terms(label) for label in design.predictors if isinstance(label, Levels))


def _sandwich(
    name: str, rows: Influence, residuals: Array, clusters: Levels | None, freedom: int
) -> Sandwich:
    """The covariance of the scores, taken where the terms are orthonormal to keep its digits."""
    whitener = rows.solution.whitener
    if not np.isfinite(residuals).all():
        return Sandwich(name, whitener.scaled(math.nan), freedom, math.nan)
    unit = float(abs(residuals).max()) or 1.0  # so that no square overflows
    shared, crossed, own = _score_products(rows, residuals / unit, clusters)
    variances, axes = np.linalg.eigh(shared)
    is_used = variances > 1e-15 * variances.max(initial=0)
    roots, axes = np.sqrt(variances[is_used]), axes[:, is_used]

    # A level's own part is exact for it alone and beside any other term, which is all a row has.
    along, has_own = crossed @ axes / roots, whitener.own > 0
    factor, left = whitener.factor @ (axes * roots), np.zeros(len(has_own))
    factor[has_own] += whitener.own[has_own, None] * along
    left[has_own] = np.sqrt(np.maximum(own.diagonal() - np.vecdot(along, along), 0))
    covariance = Covariance(factor, whitener.own * left).scaled(unit)
    if len(has_own) > MOST_TESTED:
        return Sandwich(name, covariance, freedom, math.nan)
    products = np.block([[shared, crossed.T], [crossed, own.toarray()]])
    return Sandwich(name, covariance, freedom, _wald(rows, products, unit))


def _score_products(
    rows: Influence, residuals: Array, clusters: Levels | None
) -> tuple[Array, Array, "csr_array[np.float64]"]:
    """The scores' products: among the shared columns, across to a large label's, among those."""
    from scipy.sparse import csr_array

    design, whitener = rows.design, rows.solution.whitener
    by_row, width = residuals * rows.roots, whitener.factor.shape[1]
    largest = largest_label(design) if whitener.own.any() else None
    own: csr_array[np.float64] = csr_array((design.n, 0))
    if largest:
        own = sparse_columns([evolve(largest[0], values=design.times(whitener.own) * by_row)])

    def blocks() -> Iterator[tuple[slice, Array]]:
        for block in design.slices(width + 1):
            whitened = design.take(block).times(whitener.factor, rows.solution.origin)
            yield block, whitened * by_row[block, None]

    shared, crossed = np.zeros((width, width)), np.zeros((own.shape[1], width))
    if clusters is None:
        for block, scores in blocks():
            shared += scores.T @ scores
            crossed += np.asarray(own[block].T @ scores)
    else:
        members, totals = sparse_columns([clusters]), np.zeros((clusters.count, width))
        for block, scores in blocks():
            totals += np.asarray(members[block].T @ scores)
        own = csr_array(members.T @ own)
        shared, crossed = totals.T @ totals, np.asarray(own.T @ totals)
    return shared, crossed, csr_array(own.T @ own)


def _wald(rows: Influence, products: Array, unit: float) -> float:
    """The F statistic of every effect but the constant's."""
    design, solution = rows.design, rows.solution
    whitener, weights = solution.whitener, design.row_weights

    def whitened(by_row: Array) -> Array:
        totals = design.totals(weights * by_row, solution.origin)
        return np.append(whitener.factor.T @ totals, (whitener.own * totals)[whitener.own > 0])

    fitted, tested = solution.fitted(design), np.eye(len(products))
    if solution.constant.any():
        fitted = fitted - fitted @ weights / weights.sum()
        tested = np.linalg.qr(whitened(np.ones(design.n))[:, None], mode="complete")[0][:, 1:]
    variances, axes = np.linalg.eigh(tested.T @ products @ tested)
    typical = np.mean((rows.residuals / unit) ** 2)
    if not len(variances) or variances.min() <= VANISHED**2 * max(typical, variances.max()):
        return math.nan
    return float(np.mean((axes.T @ tested.T @ whitened(fitted) / unit) ** 2 / variances))
