"""What needs the rows themselves: residuals, leverage, and the rows that pull hardest."""

from collections.abc import Sequence

import numpy as np
import toolz
from attrs import frozen

from frozenrope.numeric.covariance import ratio
from frozenrope.numeric.design import Design
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.solution import Estimate, Solution

PINNED = 1e-10  # a leverage this close to 1 is a row that the fit passes through by construction
SEVERAL = 3  # standard errors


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
