"""Smooths and ridges for chances and counts, by penalised IRLS (PIRLS).

θ is chosen afresh at each iteration, as in mgcv's `bam` (its "performance iteration"). An iteration

1. linearises the likelihood at the current η, which gives a weighted linear mixed model of the
   working response z = η + score / information;
2. chooses θ for that model by REML, which with a dispersion φ minimises log|M| + r² / φ;
3. takes Newton's step toward that model's coefficients, halving it until deviance + bᵀG⁻¹b falls.

It ends when neither θ nor the coefficients move. With random effects, that is only the start for
`laplace.py`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from frozenrope.numeric.design.inputs import Array, Indices
from frozenrope.numeric.design.matrix import Design, weighted
from frozenrope.numeric.design.stacked import StackedDesign
from frozenrope.numeric.glm.irls import fit_glm
from frozenrope.numeric.glm.newton import Converged, NewtonStep, Proposal, newton
from frozenrope.numeric.glm.separation import require_no_separating_curve
from frozenrope.numeric.glm.thinning import fit_thinned
from frozenrope.numeric.least_squares.absorption import absorption_of_products
from frozenrope.numeric.least_squares.cross_products import choose_origin
from frozenrope.numeric.mixed.average_information import VarianceStep, variance_step
from frozenrope.numeric.mixed.layout import PenaltyLayout, layout_of
from frozenrope.numeric.mixed.mixed_estimate import (
    mixed_solution,
    pad_origin,
    require_optimum,
    with_penalties,
)
from frozenrope.numeric.mixed.penalised_least_squares import (
    PenalisedProblem,
    PenalisedSolution,
    prepare,
    problem_of_sums,
    solve_penalised,
)
from frozenrope.numeric.mixed.penalties import PenalisedTerms, WarmStart
from frozenrope.numeric.mixed.variance_search import minimise
from frozenrope.numeric.results.estimate import Dispersion, Estimate, GoodnessOfFit
from frozenrope.numeric.results.likelihoods import GlmLikelihood
from frozenrope.numeric.results.solution import solution_without_norms

# In standard errors. The last step is still taken, and leaves an error of about its square.
STEP_TOLERANCE = 3e-3
THINNED_STEP_TOLERANCE = 0.05  # a sample's fit is only a start
THETA_TOLERANCE_MULTIPLE = 10  # an error in θ moves the coefficients by far less than itself
EFFECTIVE_TERMS_TOLERANCE = 0.1  # the dispersion used the last iteration's count of them
MAX_WORKING_RESIDUAL = 1e4  # a larger one, from a single far-off row, would sway θ
# A step may move a row's η by this much more than its distance from zero. After a large change in
# θ, a longer one can lower the penalty enough to be accepted, while it ruins the fit to a few rows.
MAX_ETA_STEP = 10.0
MAX_SEARCHED_COEFFICIENTS = 250  # with more in smooths, θ takes one step an iteration, not a search
MAX_UNDAMPED_ITERATIONS = 30  # after these θ may be cycling, so its changes are halved
# If fewer than this share of the rows repeat a level, its effect is itself the overdispersion.
MIN_REPEATED_SHARE = 0.1

NOT_CONVERGED = (
    "The shrunk terms did not converge, perhaps because they predict the outcome perfectly "
    "(separation). Fit more rows, or use spline with few degrees of freedom."
)


@frozen(eq=False)
class PirlsModel:
    """What stays the same from one iteration to the next."""

    design: Design | StackedDesign  # [X, Z], centred
    layout: PenaltyLayout
    likelihood: GlmLikelihood
    is_scaled: bool  # whether φ is estimated, or is 1
    tolerance: float = STEP_TOLERANCE

    @property
    def rows(self) -> Design:
        """The design that has the response and the weights."""
        return self.design.design if isinstance(self.design, StackedDesign) else self.design

    @property
    def is_too_large_to_search(self) -> bool:
        layout = self.layout
        has_smooth = any(penalty.is_smooth for penalty in layout.penalties)
        return has_smooth and not layout.label_count and layout.size > MAX_SEARCHED_COEFFICIENTS

    def on_sample(self, rows: Indices) -> "PirlsModel":
        """Return the model of some rows, to be fitted roughly."""
        return evolve(self, design=self.design.take(rows), tolerance=THINNED_STEP_TOLERANCE)


class PirlsState(NamedTuple):
    coefficients: Array
    eta: Array
    theta: Array
    effective_terms: float
    iteration: int = 0
    last_variance_step: VarianceStep | None = None


class PirlsOptimum(NamedTuple):
    theta: Array
    problem: PenalisedProblem  # the last working model
    fit: PenalisedSolution  # and its solution
    eta: Array
    dispersion: float


class LinearisedModel(NamedTuple):
    """The linear mixed model that approximates the likelihood near some η."""

    problem: PenalisedProblem
    pearson_chi_squared: float
    least_dispersion: float
    squared_length: Callable[[Array], float]  # ΔηᵀWΔη, for a change in η


class ThetaUpdate(NamedTuple):
    theta: Array
    fit: PenalisedSolution  # at that θ
    next_theta: Array  # for the next iteration to start from
    has_settled: bool
    variance_step: VarianceStep | None = None


class FixedEffectsStart(NamedTuple):
    """The fit without any penalised term, as the start of the fit with them."""

    estimate: Estimate
    whole: Design  # [X, Z], centred at the origin
    origin: Array
    coefficients: Array  # with zeros for Z
    layout: PenaltyLayout


def fit_pirls(
    design: Design, terms: PenalisedTerms, likelihood: GlmLikelihood, is_scaled: bool
) -> Estimate:
    """Return the estimate for a model with smooths or ridges, and no random effects."""
    start = fixed_effects_start(design, terms, likelihood)
    model = PirlsModel(start.whole, start.layout, likelihood, is_scaled)
    theta, problem, fit, eta, dispersion = pirls(model, start.coefficients, terms.warm_start)
    if terms.smooths and not terms.ridge_sizes:
        names = [smooth.name for smooth in terms.smooths]
        require_no_separating_curve(eta, start.whole, likelihood, names)

    whole, fixed = terms.appended_to(design), terms.fixed_part(design)
    estimate = evolve(
        start.estimate,
        terms=design.terms,
        solution=mixed_solution(whole, fixed, start.origin, fit.coefficients, fit.covariance()),
        scale=math.sqrt(dispersion) if is_scaled else 1.0,
        df=design.n - len(fixed.terms) if is_scaled else math.inf,
        goodness=evolve(
            start.estimate.goodness,
            log_likelihood=likelihood.log_likelihood(
                eta, design, dispersion / design.row_weights.mean()
            ),
            deviance=likelihood.deviance(eta, design),
        ),
        dispersion=evolve(start.estimate.dispersion, pearson=dispersion, scales_errors=is_scaled),
    )
    return with_penalties(estimate, problem, fit, theta)


def fixed_effects_start(
    design: Design, terms: PenalisedTerms, likelihood: GlmLikelihood
) -> FixedEffectsStart:
    """Fit the fixed effects alone, which also refuses any that are collinear or separating."""
    fixed = terms.fixed_part(design)
    estimate = fit_glm(fixed, likelihood, False) if fixed.terms else _of_no_terms(fixed, likelihood)
    fixed_terms = len(estimate.terms)
    whole = terms.appended_to(design)
    origin = pad_origin(choose_origin(design, 0), whole)
    origin[:fixed_terms] = estimate.solution.origin[:-1]
    origin[-1] = 0
    centred = whole.centred_at(origin)
    zeros = len(whole.terms) - fixed_terms
    coefficients = np.pad(estimate.solution.centred_coefficients, (0, zeros))
    working = likelihood.working_problem(centred.times(coefficients), centred)
    layout = layout_of(design, terms, working.row_weights)
    return FixedEffectsStart(estimate, centred, origin, coefficients, layout)


def _of_no_terms(design: Design, likelihood: GlmLikelihood) -> Estimate:
    """Return the estimate of a model with no fixed effect, in which every η is 0."""
    deviance = likelihood.deviance(np.zeros(design.n), design)
    solution = solution_without_norms(design.n, np.zeros(0), np.zeros((0, 0)))
    return Estimate(
        terms=(),
        has_intercept=False,
        solution=solution,
        scale=1.0,
        df=math.inf,
        goodness=GoodnessOfFit(math.nan, deviance, deviance),
        likelihood=likelihood,
        dispersion=Dispersion(average_weight=float(design.row_weights.mean())),
    )


def can_show_dispersion(design: Design, terms: PenalisedTerms) -> bool:
    """Return whether enough rows repeat each label's levels to show a dispersion beside them."""
    return all(
        design.n - label.count >= MIN_REPEATED_SHARE * design.n
        for label, *_ in terms.random_effects
    )


def pirls(model: PirlsModel, start: Array, warm_start: WarmStart | None = None) -> PirlsOptimum:
    """Return the coefficients and θ at which the iteration settles."""
    return newton(partial(_iterate, model), _best_start(model, start, warm_start), NOT_CONVERGED)


def working_mixed_problem(working: Design, layout: PenaltyLayout, eta: Array) -> PenalisedProblem:
    """Return the penalised problem whose response is z, from a likelihood's `working_problem`."""
    with_eta = evolve(working, response=working.response + eta)
    problem = prepare(with_eta, layout, np.zeros(len(working.terms) + 1))
    problem.absorption.products[-1, -1] = 0  # zᵀWz is the same for any θ, and may be huge
    return problem


def _best_start(model: PirlsModel, start: Array, warm_start: WarmStart | None) -> PirlsState:
    """Return the better of `start` and either a warm start or a fit to a sample of the rows."""
    layout = model.layout
    candidates = [(start, layout.start)]
    if warm_start is not None:
        theta = layout.start_from(warm_start)
        problem = _linearise(model, warm_start.eta).problem
        candidates.append((solve_penalised(problem, layout.factors(theta)).coefficients, theta))
    else:
        thinned = fit_thinned(model.design.n, lambda rows: pirls(model.on_sample(rows), start))
        if thinned is not None:
            candidates.append((thinned.fit.coefficients, thinned.theta))
    fixed_terms = len(start) - layout.size
    states = (
        PirlsState(coefficients, model.design.times(coefficients), theta, fixed_terms)
        for coefficients, theta in candidates
    )
    return min(states, key=lambda state: model.likelihood.loss(state.eta, model.rows))


def _iterate(model: PirlsModel, state: PirlsState) -> Proposal[PirlsState, PirlsOptimum]:
    """Return the next step, or the optimum if that step is short and θ has settled."""
    layout, likelihood, rows = model.layout, model.likelihood, model.rows
    working = _linearise(model, state.eta)
    dispersion = working.pearson_chi_squared / max(rows.n - state.effective_terms, 1)
    dispersion = max(dispersion, working.least_dispersion)
    update_theta = _step_theta if model.is_too_large_to_search else _search_theta
    update = update_theta(model, state, working.problem, 1 / dispersion if model.is_scaled else 1.0)

    factors = layout.factors(update.theta)
    step = update.fit.coefficients - state.coefficients
    eta_step = model.design.times(step)
    effective_terms = len(step) - layout.size + sum(update.fit.effective_dfs(factors))
    squared_length = working.squared_length(eta_step) + layout.penalty(step, factors)
    unit_variance = dispersion if model.is_scaled else rows.row_weights.mean()
    if (
        update.has_settled
        and squared_length < model.tolerance**2 * unit_variance
        and abs(effective_terms - state.effective_terms) < EFFECTIVE_TERMS_TOLERANCE
    ):
        eta = state.eta + eta_step
        gradient = model.design.transpose_times(weighted(likelihood.score_only(eta, rows), rows))
        require_optimum(gradient, update.fit, layout, math.sqrt(unit_variance))
        return Converged(PirlsOptimum(update.theta, working.problem, update.fit, eta, dispersion))

    def penalised_deviance(fraction: float) -> float:
        penalty = layout.penalty(state.coefficients + fraction * step, factors)
        return likelihood.loss(state.eta + fraction * eta_step, rows) + penalty

    def advance(fraction: float) -> PirlsState:
        return PirlsState(
            coefficients=state.coefficients + fraction * step,
            eta=state.eta + fraction * eta_step,
            theta=update.next_theta,
            effective_terms=effective_terms,
            iteration=state.iteration + 1,
            last_variance_step=update.variance_step,
        )

    overreach = (abs(eta_step) / (MAX_ETA_STEP + abs(state.eta))).max()
    return NewtonStep(abs(eta_step).max(), penalised_deviance, advance, 1 / max(overreach, 1))


def _search_theta(
    model: PirlsModel, state: PirlsState, problem: PenalisedProblem, precision: float
) -> ThetaUpdate:
    """Return the θ that minimises the working model's REML criterion."""
    layout = model.layout

    def criterion(theta: Array) -> tuple[float, Array]:
        fit = solve_penalised(problem, layout.factors(theta))
        value = fit.log_determinant + precision * fit.penalised_rss
        return layout.add_prior(theta, value, layout.chain_rule(theta, fit.gradients(precision)))

    theta = _damp(state, minimise(criterion, state.theta, layout, model.tolerance))
    fit = solve_penalised(problem, layout.factors(theta))
    return ThetaUpdate(theta, fit, theta, has_settled=np.array_equal(theta, state.theta))


def _step_theta(
    model: PirlsModel, state: PirlsState, problem: PenalisedProblem, precision: float
) -> ThetaUpdate:
    """Return the current θ, with one Newton step from it for the next iteration to use."""
    fit = solve_penalised(problem, model.layout.factors(state.theta))
    step = variance_step(fit, model.layout, state.theta, precision, state.last_variance_step)
    # An outcome of a few rows may sway its θ for ever, by less than θ's own standard error. So
    # the tolerance loosens once the fit has gone on for long.
    loosening = max(state.iteration / MAX_UNDAMPED_ITERATIONS, 1) ** 2
    has_settled = step.length < THETA_TOLERANCE_MULTIPLE * model.tolerance * loosening
    next_theta = state.theta if has_settled else _damp(state, step.end)
    return ThetaUpdate(state.theta, fit, next_theta, has_settled, step)


def _damp(state: PirlsState, theta: Array) -> Array:
    """Return a new θ, or late in a fit the point halfway to it."""
    return theta if state.iteration < MAX_UNDAMPED_ITERATIONS else (state.theta + theta) / 2


def _linearise(model: PirlsModel, eta: Array) -> LinearisedModel:
    if isinstance(model.design, StackedDesign):
        return _linearise_several(model.design, model.layout, model.likelihood, eta)
    working = model.likelihood.working_problem(eta, model.design, MAX_WORKING_RESIDUAL)
    weights = working.row_weights
    least_dispersion = 0.0
    if model.layout.label_count:
        row_weights = model.design.row_weights  # Pearson's figure is in proportion to these
        least_dispersion = model.likelihood.least_dispersion(weights / row_weights)
        least_dispersion *= float(row_weights.mean())
    return LinearisedModel(
        problem=working_mixed_problem(working, model.layout, eta),
        pearson_chi_squared=float(weights @ working.response**2),
        least_dispersion=least_dispersion,
        squared_length=lambda change: float(weights @ change**2),
    )


def _linearise_several(
    stacked: StackedDesign, layout: PenaltyLayout, likelihood: GlmLikelihood, eta: Array
) -> LinearisedModel:
    """Return the working model for several linear predictors, where each row's W is a matrix."""
    rows = stacked.design
    score, information = (
        weighted(by_row, rows) for by_row in likelihood.score_and_information(eta, rows)
    )

    def times_information(etas: Array) -> Array:
        return np.asarray(np.einsum("abn,bn->an", information, etas))

    products = np.zeros((stacked.positions.size + 2,) * 2)  # of (1, X, z); the 1 is not used
    stacked.write_information(information, products[1:-1, 1:-1])
    with_response = stacked.transpose_times(score + times_information(eta))
    products[-1, 1:-1] = products[1:-1, -1] = with_response
    return LinearisedModel(
        problem=problem_of_sums(absorption_of_products(products), layout),
        pearson_chi_squared=math.nan,
        least_dispersion=0.0,
        squared_length=lambda change: float(np.vdot(change, times_information(change))),
    )
