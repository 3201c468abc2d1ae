"""What every penalised fit checks and reports, once its optimum has been found."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np
from attrs import evolve

from frozenrope.core import FitError
from frozenrope.numeric.design.columns import Indicators, LevelColumns
from frozenrope.numeric.design.covariance import Covariance
from frozenrope.numeric.design.inputs import Array
from frozenrope.numeric.design.linear_algebra import norm, ratio
from frozenrope.numeric.design.matrix import Design
from frozenrope.numeric.least_squares.absorption import solution_from_rows
from frozenrope.numeric.least_squares.solve import solve
from frozenrope.numeric.mixed.layout import PenaltyLayout
from frozenrope.numeric.mixed.penalised_least_squares import (
    PenalisedProblem,
    PenalisedSolution,
    large_fixed_label,
    prepare,
    solve_penalised,
    with_orthogonal_fixed_effects,
)
from frozenrope.numeric.mixed.variance_search import no_optimum_error
from frozenrope.numeric.results.estimate import (
    Estimate,
    PenaltyEstimate,
    RandomEffectEstimate,
    VarianceUncertainty,
)
from frozenrope.numeric.results.solution import Solution

MAX_DISTANCE_FROM_OPTIMUM = 1e-2  # in standard errors, which no interval would show
SPAN_TOLERANCE = 1e-7  # terms that leave less than this share of a column span it
MAX_VIF = 1e13  # it magnifies the rounding of the sums, and so much leaves only three digits
DIFFERENCE_STEP = 1e-5  # in θ, for derivatives of quantities that have about 12 digits
MIN_CURVATURE = 0.25  # of REML in θ; at a boundary it may be flat, and θ's error would be infinite


def pad_origin(origin: Array, whole: Design) -> Array:
    """Return a design's origin, with zeros for the further columns of the whole design [X, Z]."""
    further = len(whole.terms) + 1 - len(origin)
    return np.concatenate([origin[:-1], np.zeros(further), origin[-1:]])


def require_measurable_spreads(fixed: Design, labels: Sequence[LevelColumns]) -> None:
    """Raise an error if the rows say nothing of some label's variance."""
    _require_not_spanned(fixed, labels)
    for one, other in combinations(labels, 2):
        if _are_same_columns(one, other):  # then only the sum of their variances can be measured
            raise FitError(
                f"In these rows, {one.name} and {other.name} make the same groups, so their "
                "effects can't be told apart. Give only one of them in shrink=."
            )


def _are_same_columns(one: LevelColumns, other: LevelColumns) -> bool:
    """Return whether two labels have the same columns, in any order."""
    if not (isinstance(one, Indicators) and isinstance(other, Indicators)):
        return False
    entries, other_entries = (label.times(np.ones(label.count)) for label in (one, other))
    if one.count != other.count or not np.array_equal(entries, other_entries):
        return False
    partners = np.zeros(one.count, other.codes.dtype)
    partners[one.codes] = other.codes
    return np.array_equal(partners[one.codes], other.codes)


def _require_not_spanned(fixed: Design, labels: Sequence[LevelColumns]) -> None:
    """Raise an error if the fixed effects span a label's columns, since any variance then fits."""
    for label in labels:
        if label.count > len(fixed.terms):
            continue
        # Terms that span a random combination of the columns span them all.
        combination = label.times(np.random.default_rng(0).normal(size=label.count))
        unexplained = solve(evolve(fixed, response=combination, weights=None)).residual_norm
        if unexplained < SPAN_TOLERANCE * norm(combination):
            raise FitError(
                f"The terms in on= already give every {label.name} its own effect, so nothing is "
                "left to shrink; give it in on= or in shrink=, not both."
            )


def require_optimum(
    row_gradient: Array, fit: PenalisedSolution, layout: PenaltyLayout, scale: float
) -> None:
    """Raise an error unless the gradient from the rows themselves balances that of the penalty.

    `row_gradient` is each column's product with the weighted residuals, and `scale` is σ.
    """
    gradient = row_gradient / scale
    for blocks, scores in zip(layout.split_by_block(gradient), fit.scores, strict=True):
        blocks -= scores / scale  # at the optimum, the scores are G⁻¹b
    if not gradient @ fit.covariance().times(gradient) < MAX_DISTANCE_FROM_OPTIMUM**2:
        raise no_optimum_error()


def mixed_solution(
    whole: Design, fixed: Design, origin: Array, coefficients: Array, covariance: Covariance
) -> Solution:
    """Return the `Solution` for a penalised fit's centred coefficients.

    The fixed columns get the norms that their covariance implies, so that a VIF measures only their
    overlap with each other. The explained sum of squares is the total less the residual one.
    """
    solution = solution_from_rows(whole, origin, coefficients, covariance, len(fixed.predictors))
    column_norms = solution.column_norms.copy()
    if large_fixed_label(fixed, len(fixed.terms)) is None:
        varying = np.flatnonzero(~solution.is_constant_term[: len(fixed.terms)])
        factor = covariance.factor[varying]
        errors = norm(factor)
        inverse = np.linalg.pinv(factor / errors[:, None])
        column_norms[varying] = np.linalg.norm(inverse, axis=0) / errors
    weights = whole.row_weights
    mean = whole.response @ weights / weights.sum() if solution.spans_constant else 0
    explained = norm((whole.response - mean) * np.sqrt(weights)) ** 2 - solution.residual_norm**2
    explained_norm = np.sqrt(np.maximum(explained, 0))
    solution = evolve(solution, column_norms=column_norms, explained_norm=explained_norm)
    if solution.largest_vif > MAX_VIF:
        raise FitError(
            "The terms are too nearly collinear for a model with shrink=, a smooth or a ridge. "
            "Centre them, as in (year - 2000) ** 2, or drop one."
        )
    return solution


def with_penalties(
    estimate: Estimate, problem: PenalisedProblem, fit: PenalisedSolution, theta: Array
) -> Estimate:
    """Return the estimate with its effective degrees of freedom and its random effects."""
    layout = problem.layout
    factors = layout.factors(theta)
    fixed_terms = len(fit.coefficients) - layout.size
    effective_dfs = fit.effective_dfs(factors)
    usages = (
        penalty.basis_usage(np.vecdot(products, factor**2)[:, 0])
        for penalty, products, factor in zip(
            layout.penalties, fit.projected_products, factors, strict=True
        )
        if penalty.is_smooth
    )
    penalties = PenaltyEstimate(
        parameters=tuple(theta.tolist()),
        effective_terms=fixed_terms + sum(effective_dfs),
        effective_dfs=tuple(effective_dfs[: layout.first_label]),
        basis_usage=tuple(usages),
        random_effects=tuple(_random_effects(estimate, problem, factors, fixed_terms)),
    )
    return evolve(estimate, penalties=penalties)


def with_variance_uncertainty(
    estimate: Estimate,
    problem: PenalisedProblem,
    theta: Array,
    scale_of: Callable[[PenalisedSolution], float],
) -> Estimate:
    """Return the estimate with the error in its labels' and ridges' parameters.

    θ's covariance is twice the inverse Hessian of the REML criterion, by finite differences of its
    gradient. A smooth's θ is taken as known, since its intervals cover well as they are.
    """
    layout = problem.layout
    is_uncertain = (not p.is_smooth for p in layout.penalties)
    uncertain = np.flatnonzero(layout.for_each_parameter(is_uncertain))
    if not (len(uncertain) and estimate.scale):
        return estimate
    problem = with_orthogonal_fixed_effects(problem, layout.factors(theta))

    def estimate_and_gradient(point: Array) -> tuple[Estimate, Array]:
        factors = layout.factors(point)
        fit = solve_penalised(problem, factors)
        scale = scale_of(fit)
        no_levels = np.zeros((0, len(fit.coefficients)))
        spreads = tuple(
            effect
            for factor in factors[layout.first_label :]
            for effect in _label_effects(factor[0], no_levels, no_levels, scale)
        )
        solution = evolve(
            estimate.solution,
            centred_coefficients=fit.coefficients,
            unscaled_covariance=fit.covariance(),
        )
        penalties = evolve(estimate.penalties, random_effects=spreads)
        _, gradient = layout.add_prior(point, 0, layout.chain_rule(point, fit.gradients(scale**-2)))
        return evolve(estimate, solution=solution, scale=scale, penalties=penalties), gradient

    base, gradient = estimate_and_gradient(theta)
    points = theta + DIFFERENCE_STEP * np.eye(len(theta))[uncertain]
    nearby, gradients = zip(*map(estimate_and_gradient, points), strict=True)
    hessian = (np.array(gradients) - gradient)[:, uncertain] / DIFFERENCE_STEP
    curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
    factor = directions * np.sqrt(2 / np.maximum(curvatures, MIN_CURVATURE)) / DIFFERENCE_STEP
    uncertainty = VarianceUncertainty(base, nearby, factor)
    return evolve(estimate, penalties=evolve(estimate.penalties, uncertainty=uncertainty))


def _random_effects(
    estimate: Estimate, problem: PenalisedProblem, factors: Sequence[Array], fixed_terms: int
) -> Iterator[RandomEffectEstimate]:
    """Yield each label's random intercepts, and then its slopes."""
    layout, solution = problem.layout, estimate.solution
    if not layout.label_count:
        return
    variances = _conditional_variances(solution.unscaled_covariance, problem, factors, fixed_terms)
    effects_by_block = layout.split_by_block(solution.centred_coefficients)
    variances_by_block = layout.split_by_block(variances)
    for i in range(layout.first_label, len(factors)):
        yield from _label_effects(
            factors[i][0], effects_by_block[i], variances_by_block[i], estimate.scale
        )


def _conditional_variances(
    covariance: Covariance, problem: PenalisedProblem, factors: Sequence[Array], fixed_terms: int
) -> Array:
    """Return the effects' unscaled variances given the fixed effects, as lme4 reports them."""
    if problem.absorbed_penalty is not None:
        no_origin = np.zeros(len(covariance.factor))
        return covariance.conditional_on_first(fixed_terms).coefficient_errors(no_origin) ** 2
    # A fixed label may have been absorbed, and can't be conditioned on. So solve for Z alone.
    whole = problem.absorption.design
    fixed_predictors = sum(terms.stop <= fixed_terms for _, terms in whole.predictor_slices())
    penalised = whole.select_predictors(slice(fixed_predictors, None))
    no_origin = np.zeros(len(penalised.terms) + 1)
    alone = solve_penalised(prepare(penalised, problem.layout, no_origin), factors)
    return alone.covariance().coefficient_errors(no_origin[:-1]) ** 2


def _label_effects(
    factor: Array, effects: Array, variances: Array, scale: float
) -> Iterator[RandomEffectEstimate]:
    """Yield one label's intercepts and slopes. The arrays have a row for each level."""
    deviations = norm(factor)
    correlations = np.clip(ratio(factor @ factor.T, np.outer(deviations, deviations)), -1, 1)
    for i, deviation in enumerate(deviations.tolist()):
        yield RandomEffectEstimate(
            spread=scale * deviation,
            effects=effects[:, i] + 0.0,  # which turns −0.0 into 0.0
            standard_errors=scale * np.sqrt(variances[:, i]),
            correlations=tuple(correlations[i].tolist()),
        )
