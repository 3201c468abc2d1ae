"""A linear mixed model, fitted by restricted maximum likelihood (REML).

With σ² profiled out, θ minimises the criterion that lme4 prints, plus any prior on θ:

    log|M| + (n − p) (1 + log(2π r² / (n − p)))

M is the matrix of the penalised least-squares system, r² is its penalised residual sum of squares,
and p is the number of fixed effects. At the optimum, σ² = r² / (n − p).
"""

import math
from functools import lru_cache

import numpy as np
from attrs import evolve

from frozenrope.core import FitError
from frozenrope.numeric.design.inputs import Array
from frozenrope.numeric.design.matrix import Design
from frozenrope.numeric.least_squares.cross_products import choose_origin
from frozenrope.numeric.least_squares.solve import solve
from frozenrope.numeric.mixed.layout import PenaltyLayout, layout_of
from frozenrope.numeric.mixed.mixed_estimate import (
    mixed_solution,
    pad_origin,
    require_measurable_spreads,
    require_optimum,
    with_penalties,
    with_variance_uncertainty,
)
from frozenrope.numeric.mixed.penalised_least_squares import (
    PenalisedSolution,
    prepare,
    solve_penalised,
)
from frozenrope.numeric.mixed.penalties import PenalisedTerms
from frozenrope.numeric.mixed.variance_search import minimise
from frozenrope.numeric.results.estimate import Estimate, GoodnessOfFit, least_squares_estimate

# A smooth or a ridge may pass through every row, and r² would then be only rounding. So with no
# random effects, this share of the response's sum of squares is added to r² in the search, and is
# the least r² of the final scale.
MIN_RELATIVE_RSS = 1e-10


def fit_reml(design: Design, terms: PenalisedTerms) -> Estimate:
    """Return the REML estimate. `design` has the fixed effects and any ridges' columns."""
    fixed = terms.fixed_part(design)
    # Solving also names any collinear terms.
    is_exact = not (solve(fixed).residual_norm if fixed.terms else design.response.any())
    _require_estimable(fixed, terms, is_exact)
    whole = terms.appended_to(design)
    layout = layout_of(design, terms, design.row_weights)
    origin = pad_origin(choose_origin(design, 0), whole)
    problem = prepare(whole, layout, origin)
    df = design.n - len(fixed.terms)
    min_rss = 0 if terms.random_effects else MIN_RELATIVE_RSS * problem.absorption.products[-1, -1]

    @lru_cache(1)  # the search ends at the last point that it tried
    def solution_at(*theta: float) -> PenalisedSolution:
        return solve_penalised(problem, layout.factors(np.array(theta)))

    def criterion(theta: Array) -> tuple[float, Array]:
        fit = solution_at(*theta)
        rss = fit.penalised_rss + min_rss
        value = fit.log_determinant + df * (1 + math.log(2 * math.pi * rss / df))
        return layout.add_prior(theta, value, layout.chain_rule(theta, fit.gradients(df / rss)))

    start = layout.start_from(terms.warm_start)
    theta = 0 * start if is_exact else minimise(criterion, start, layout)
    fit = solution_at(*theta)
    solution = mixed_solution(whole, fixed, origin, fit.coefficients, fit.covariance())

    scale = 0.0
    if not is_exact:
        # Measured on the rows, r² has more digits than the cross-products gave it.
        rss = float(solution.residual_norm) ** 2 + _penalty_at_optimum(fit, layout)
        scale = math.sqrt(max(rss, min_rss) / df)
        weighted_residuals = whole.row_weights * solution.residuals(whole)
        require_optimum(whole.transpose_times(weighted_residuals, origin), fit, layout, scale)

    log_weights = float(np.log(design.row_weights).sum())
    estimate = least_squares_estimate(design.terms, design.intercept, solution, log_weights)
    estimate = with_penalties(evolve(estimate, scale=scale, df=df), problem, fit, theta)
    if terms.random_effects:
        restricted = GoodnessOfFit((log_weights - criterion(theta)[0]) / 2, is_restricted=True)
        estimate = evolve(estimate, goodness=restricted)
    return with_variance_uncertainty(
        estimate, problem, theta, lambda near: math.sqrt((near.penalised_rss + min_rss) / df)
    )


def _penalty_at_optimum(fit: PenalisedSolution, layout: PenaltyLayout) -> float:
    """Return bᵀG⁻¹b with no inverse, since at the optimum G⁻¹b is the scores."""
    by_penalty = zip(layout.split_by_block(fit.coefficients), fit.scores, strict=True)
    return float(sum((effects * scores).sum() for effects, scores in by_penalty))


def _require_estimable(fixed: Design, terms: PenalisedTerms, is_exact: bool) -> None:
    """Raise an error if the rows can't tell some label's variance from the residual one."""
    if is_exact and terms.random_effects:
        raise FitError("The terms fit every row exactly, so there is nothing to shrink.")
    for label, *_ in terms.random_effects:
        if label.count == fixed.n:
            raise FitError(
                f"Each {label.name} has only one row, so its effect can't be told from noise. Give "
                "several rows for each, or fit a count with trials= or exposure=."
            )
    require_measurable_spreads(fixed, terms.random_columns)
