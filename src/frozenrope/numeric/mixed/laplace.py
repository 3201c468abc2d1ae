"""A generalised linear mixed model, by Laplace's approximation, as lme4's `glmer` fits one.

The likelihood is an integral over the random effects b. Laplace's method replaces the integrand by
a normal curve at its peak, the conditional mode b̂. Then β and θ together minimise

    (deviance(Xβ + Zb̂) + b̂ᵀG⁻¹b̂) / φ + log|I + ΛᵀZᵀWZΛ|

where W holds the working weights at the mode, and φ is any dispersion. A saturated ridge adds its
prior on θ. Each evaluation finds b̂ by Newton's method. PIRLS gives the start, and φ. The log
likelihood that is reported is the family's own, with φ = 1 unless that has a φ.

It departs from lme4 in three ways. The gradient is exact, where lme4 searches without one. A smooth
keeps the θ that PIRLS chose for it by REML. And beside a fixed label with very many levels, the
search would be too slow, so PIRLS's answer stands, as with lme4's `nAGQ=0`.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import FitError
from frozenrope.numeric.design.covariance import BlockCovariance
from frozenrope.numeric.design.inputs import Array
from frozenrope.numeric.design.linear_algebra import qr_triangle
from frozenrope.numeric.design.matrix import Design
from frozenrope.numeric.glm.newton import Converged, NewtonStep, Proposal, newton
from frozenrope.numeric.glm.separation import require_no_separating_curve
from frozenrope.numeric.inference.influence import linear_predictor_variances
from frozenrope.numeric.mixed.layout import PenaltyLayout
from frozenrope.numeric.mixed.mixed_estimate import (
    mixed_solution,
    require_measurable_spreads,
    with_penalties,
    with_variance_uncertainty,
)
from frozenrope.numeric.mixed.penalised_least_squares import (
    PenalisedSolution,
    large_fixed_label,
    prepare,
    solve_penalised,
)
from frozenrope.numeric.mixed.penalties import PenalisedTerms
from frozenrope.numeric.mixed.pirls import (
    FixedEffectsStart,
    PirlsModel,
    PirlsOptimum,
    can_show_dispersion,
    fixed_effects_start,
    pirls,
    working_mixed_problem,
)
from frozenrope.numeric.mixed.posterior import level_posteriors
from frozenrope.numeric.mixed.variance_search import Criterion, minimise, no_optimum_error
from frozenrope.numeric.results.estimate import Estimate, GoodnessOfFit
from frozenrope.numeric.results.likelihoods import GlmLikelihood

# The outer search needs a smooth criterion, so the mode is found to nearly full precision: until a
# step's squared length in standard errors, or its largest change in η, is only rounding.
MODE_TOLERANCE = 1e-13
MODE_ETA_TOLERANCE = 1e-11
MAX_LEVEL_STEP = 3.0  # in η; a longer step may overshoot to where the likelihood is flat
GRADIENT_TOLERANCE = 1e-5
# In standard errors. Where a random slope's θ is 0, so is its gradient, and a search would stay.
MIN_STARTING_THETA = 0.3
# Beside a smooth or a ridge, each evaluation is costly, and PIRLS has left the answer near.
COSTLY_GRADIENT_TOLERANCE = 0.03
CRITERION_TOLERANCE = 1e-2  # a rise this small, on the scale of a deviance, changes no test
DIFFERENCE_STEP = 1e-3  # in about standard errors, for the Hessian from exact gradients
MIN_RELATIVE_CURVATURE = 1e-7  # a direction that is flatter is a variance at its boundary
# Effects that can't be absorbed are solved together at every step, in a time that is cubic in their
# number. So many take about half a minute, and a gigabyte.
MAX_DENSE_EFFECTS = 3_000

NOT_CONVERGED = (
    "The shrunk effects did not converge. Fit more rows of each level, or give fewer labels in "
    "shrink=."
)


@frozen(eq=False)
class LaplaceModel:
    """The criterion's fixed parts. A point of the search is θ followed by u, where β = β₀ + Du.

    β₀ and D come from PIRLS, and D Dᵀ is β's covariance there, so that u is in standard errors.
    """

    fixed: Design  # X
    penalised: Design  # Z
    layout: PenaltyLayout
    likelihood: GlmLikelihood
    dispersion: float
    beta_start: Array  # β₀
    beta_directions: Array  # D

    def split(self, point: Array) -> tuple[Array, Array]:
        """Return θ and β at a point."""
        theta, u = np.split(point, [len(self.layout.start)])
        return theta, np.asarray(self.beta_start + self.beta_directions @ u)


class Mode(NamedTuple):
    """The conditional mode, for one θ and β."""

    eta: Array
    working: Design  # the working problem there, with Z for its design
    fit: PenalisedSolution  # whose coefficients are b̂
    scores: Array  # the log likelihood's gradient in b


class ModeState(NamedTuple):
    effects: Array  # b
    effects_eta: Array  # Zb


class ModeFinder:
    """Finds the mode at each point of a search, starting from the last mode that it found.

    That is the only mutable state of a fit. Successive points are near, so it saves most steps.
    """

    def __init__(self, model: LaplaceModel, effects: Array) -> None:
        self.model = model
        self._last_effects = effects

    def __call__(self, point: Array) -> Mode:
        mode = _conditional_mode(self.model, point, self._last_effects)
        self._last_effects = mode.fit.coefficients
        return mode


def fit_laplace(
    design: Design,
    terms: PenalisedTerms,
    likelihood: GlmLikelihood,
    is_scaled: bool,
    is_classical: bool,
) -> Estimate:
    """Return the estimate for a model with random effects.

    Scaled errors allow for a dispersion. Classical ones are lme4's z tests. Any others also have
    Satterthwaite's degrees of freedom, which allow for the uncertainty of θ.
    """
    start = fixed_effects_start(design, terms, likelihood)
    _require_few_enough_levels(start.layout)
    fixed = terms.fixed_part(design)
    require_measurable_spreads(fixed, terms.random_columns)
    if not can_show_dispersion(design, terms):
        if likelihood.has_own_dispersion:
            raise FitError(
                "Nearly every level in shrink= has only one row, so its effect can't be told from "
                "noise."
            )
        is_scaled = False
    rough_model = PirlsModel(start.whole, start.layout, likelihood, is_scaled)
    rough = pirls(rough_model, start.coefficients, terms.warm_start)
    _require_no_separating_smooths(rough, start, terms, likelihood)

    model = _laplace_model(start, rough, fixed, likelihood, is_scaled)
    find_mode = ModeFinder(model, rough.fit.coefficients[len(fixed.terms) :])
    point = _search(find_mode, rough.theta)
    theta, beta = model.split(point)
    mode = find_mode(point)

    # The working model of β and b together gives the effective degrees of freedom.
    working = likelihood.working_problem(mode.eta, start.whole)
    problem = working_mixed_problem(working, model.layout, mode.eta)
    joint = solve_penalised(problem, model.layout.factors(theta))
    covariance = joint.covariance()
    if _has_only_labels(model.layout) and model.beta_directions.size:
        covariance = _covariance_from_hessian(find_mode, point, mode)

    coefficients = np.append(beta, mode.fit.coefficients)
    whole = terms.appended_to(design)
    estimate = evolve(
        start.estimate,
        terms=design.terms,
        solution=mixed_solution(whole, fixed, start.origin, coefficients, covariance),
        scale=math.sqrt(model.dispersion),
        df=design.n - len(fixed.terms) if is_scaled else math.inf,
        goodness=_goodness(model, mode, theta, start.estimate.goodness.null_deviance),
        dispersion=evolve(
            start.estimate.dispersion,
            pearson=model.dispersion if is_scaled else math.nan,
            scales_errors=is_scaled,
        ),
    )
    estimate = with_penalties(estimate, problem, joint, theta)
    posteriors = level_posteriors(
        design,
        mode.eta,
        terms.random_effects,
        estimate.random_effect_factors,
        likelihood,
        model.dispersion,
    )
    estimate = evolve(estimate, penalties=evolve(estimate.penalties, posteriors=posteriors))
    if is_classical:
        return estimate
    return with_variance_uncertainty(estimate, problem, theta, lambda _: estimate.scale)


def _require_few_enough_levels(layout: PenaltyLayout) -> None:
    labels = range(layout.first_label, len(layout.penalties))
    count = sum(layout.penalties[i].size for i in labels if i != layout.largest_label)
    if count > MAX_DENSE_EFFECTS:
        raise FitError(
            f"A model of counts or chances can have at most {MAX_DENSE_EFFECTS:,} shrunk effects, "
            "not counting those of its largest label outside versus. This one would have "
            f"{count:,}; fit fewer levels."
        )


def _require_no_separating_smooths(
    rough: PirlsOptimum, start: FixedEffectsStart, terms: PenalisedTerms, likelihood: GlmLikelihood
) -> None:
    if terms.smooths and not terms.ridge_sizes:
        coefficients = rough.fit.coefficients
        of_levels = coefficients * start.layout.is_random_effect(len(coefficients))
        eta_without_levels = rough.eta - start.whole.times(of_levels)
        names = [smooth.name for smooth in terms.smooths]
        require_no_separating_curve(eta_without_levels, start.whole, likelihood, names)


def _laplace_model(
    start: FixedEffectsStart,
    rough: PirlsOptimum,
    fixed: Design,
    likelihood: GlmLikelihood,
    is_scaled: bool,
) -> LaplaceModel:
    """Return the model about PIRLS's answer. Beside a large fixed label, D has no columns."""
    predictors, terms = len(fixed.predictors), len(fixed.terms)
    dispersion = rough.dispersion if is_scaled else 1.0
    directions = np.zeros((terms, 0))
    if large_fixed_label(start.whole, terms) is None:
        factor = rough.fit.covariance().factor[:terms]
        directions = math.sqrt(dispersion) * qr_triangle(factor.T).T
    return LaplaceModel(
        fixed=start.whole.select_predictors(slice(predictors), fixed.intercept),
        penalised=start.whole.select_predictors(slice(predictors, None)),
        layout=start.layout,
        likelihood=likelihood,
        dispersion=dispersion,
        beta_start=rough.fit.coefficients[:terms],
        beta_directions=directions,
    )


def _has_only_labels(layout: PenaltyLayout) -> bool:
    return layout.label_count == len(layout.penalties)


def _search(find_mode: ModeFinder, theta: Array) -> Array:
    """Return the point that minimises the criterion, from PIRLS's θ and β."""
    model = find_mode.model
    criterion = partial(_criterion, find_mode)
    terms, directions = model.beta_directions.shape
    point = np.append(theta, np.zeros(directions))
    if directions < terms:  # there is a large fixed label
        return point
    if _has_only_labels(model.layout):
        point[: len(theta)] = np.where(abs(theta) < MIN_STARTING_THETA, MIN_STARTING_THETA, theta)
        return minimise(criterion, point, model.layout, GRADIENT_TOLERANCE)
    point, gradient = _improve_beta(criterion, point, len(theta))
    if abs(gradient).max() <= COSTLY_GRADIENT_TOLERANCE:
        return point
    return minimise(criterion, point, model.layout, COSTLY_GRADIENT_TOLERANCE)


def _improve_beta(criterion: Criterion, point: Array, theta_count: int) -> tuple[Array, Array]:
    """Take Newton's steps in u alone while they help. Return the last point, and its gradient.

    u is in standard errors, so the Hessian in it is about 2I.
    """
    value, gradient = criterion(point)
    while abs(gradient).max() > COSTLY_GRADIENT_TOLERANCE:
        trial = np.append(point[:theta_count], point[theta_count:] - gradient[theta_count:] / 2)
        trial_value, trial_gradient = criterion(trial)
        is_much_lower = trial_value < value - 1
        is_flatter = abs(trial_gradient).max() < abs(gradient).max() / 2
        if not (is_much_lower or (is_flatter and trial_value < value + CRITERION_TOLERANCE)):
            break
        point, value, gradient = trial, trial_value, trial_gradient
    return point, gradient


def _criterion(find_mode: ModeFinder, point: Array) -> tuple[float, Array]:
    """Return the Laplace deviance at a point, and its gradient, which is 0 for a smooth's θ."""
    model, mode = find_mode.model, find_mode(point)
    layout = model.layout
    theta, _ = model.split(point)
    penalty = layout.penalty(mode.fit.coefficients, layout.factors(theta))
    deviance = model.likelihood.deviance(mode.eta, model.fixed)
    value = (deviance + penalty) / model.dispersion + mode.fit.log_determinant

    wrt_offset, wrt_covariance = _gradients(model, mode)
    value, wrt_theta = layout.add_prior(theta, value, layout.chain_rule(theta, wrt_covariance))
    is_searched = layout.for_each_parameter(not p.is_smooth for p in layout.penalties)
    wrt_u = model.beta_directions.T @ model.fixed.transpose_times(wrt_offset)
    return value, np.append(wrt_theta * is_searched, wrt_u)


def _gradients(model: LaplaceModel, mode: Mode) -> tuple[Array, list[Array]]:
    """Return the criterion's gradient in each row's Xβ, and in each block's G.

    The penalised deviance is least at b̂, so a move of b̂ doesn't change it. The determinant does
    change, since W depends on η. With S = (ZᵀWZ + G⁻¹)⁻¹, its derivative in row i's η is
    (dwᵢ/dηᵢ) zᵢᵀSzᵢ. And when Xβ moves by δ, b̂ follows, so that η moves by (I − ZSZᵀW) δ.
    """
    layout, z, weights = model.layout, mode.working, mode.working.row_weights
    covariance = mode.fit.covariance()  # S
    weight_derivatives = weights * model.likelihood.log_information_derivative(
        mode.eta, model.fixed
    )
    log_det_wrt_eta = weight_derivatives * linear_predictor_variances(z, covariance)
    log_det_wrt_offset = log_det_wrt_eta - weights * z.times(
        covariance.times(z.transpose_times(log_det_wrt_eta))
    )

    # A change dG moves η as an offset of Z · dG · scores would.
    wrt_effects = z.transpose_times(log_det_wrt_offset) - mode.scores / model.dispersion
    wrt_covariance = [
        direct + through_mode[:, :, None] * scores[:, None]
        for direct, through_mode, scores in zip(
            mode.fit.projected_products,
            layout.split_by_block(wrt_effects),
            layout.split_by_block(mode.scores),
            strict=True,
        )
    ]
    return log_det_wrt_offset - 2 * weights * z.response / model.dispersion, wrt_covariance


def _conditional_mode(model: LaplaceModel, point: Array, start: Array) -> Mode:
    """Return the b that minimises deviance + bᵀG⁻¹b at a point, by Newton's method from `start`."""
    layout, likelihood, z = model.layout, model.likelihood, model.penalised
    theta, beta = model.split(point)
    factors = layout.factors(theta)
    offsets = model.fixed.times(beta)
    is_random_effect = layout.is_random_effect(len(start))
    tolerance = MODE_TOLERANCE * max(z.row_weights.mean(), model.dispersion)

    def iterate(state: ModeState) -> Proposal[ModeState, Mode]:
        eta = offsets + state.effects_eta
        working = likelihood.working_problem(eta, z)
        target = evolve(working, response=working.response + state.effects_eta)
        fit = solve_penalised(prepare(target, layout, np.zeros(len(z.terms) + 1)), factors)
        step = fit.coefficients - state.effects
        eta_step = z.times(step)
        eta_change = abs(eta_step).max()
        if working.row_weights @ eta_step**2 < tolerance or eta_change < MODE_ETA_TOLERANCE:
            working = likelihood.working_problem(eta + eta_step, z)
            scores = z.transpose_times(working.response * working.row_weights)
            return Converged(Mode(eta + eta_step, working, fit, scores))

        def penalised_deviance(fraction: float) -> float:
            penalty = layout.penalty(state.effects + fraction * step, factors)
            return likelihood.loss(eta + fraction * eta_step, z) + penalty

        def advance(fraction: float) -> ModeState:
            return ModeState(
                state.effects + fraction * step, state.effects_eta + fraction * eta_step
            )

        of_levels = eta_step if is_random_effect.all() else z.times(step * is_random_effect)
        max_fraction = min(1.0, MAX_LEVEL_STEP / (abs(of_levels).max() or 1))
        return NewtonStep(eta_change, penalised_deviance, advance, max_fraction)

    return newton(iterate, ModeState(start, z.times(start)), NOT_CONVERGED)


def _goodness(model: LaplaceModel, mode: Mode, theta: Array, null_deviance: float) -> GoodnessOfFit:
    penalty = model.layout.penalty(mode.fit.coefficients, model.layout.factors(theta))
    dispersion = model.dispersion if model.likelihood.has_own_dispersion else 1.0
    of_one_row = dispersion / model.fixed.row_weights.mean()
    given_effects = model.likelihood.log_likelihood(mode.eta, model.fixed, of_one_row)
    return GoodnessOfFit(
        log_likelihood=given_effects - (penalty / dispersion + mode.fit.log_determinant) / 2,
        deviance=model.likelihood.deviance(mode.eta, model.fixed),
        null_deviance=null_deviance,
        log_determinant=mode.fit.log_determinant,
    )


def _covariance_from_hessian(find_mode: ModeFinder, point: Array, mode: Mode) -> BlockCovariance:
    """Return the unscaled covariance of β and b, with β's from the criterion's Hessian, as in lme4.

    Given β, b has the covariance S of `_gradients`. When β moves by δ, b̂ moves by −SZᵀWXδ.
    """
    model, z = find_mode.model, mode.working
    u_factor = _u_covariance_factor(partial(_criterion, find_mode), point, len(model.layout.start))
    beta_factor = model.beta_directions @ u_factor / math.sqrt(model.dispersion)
    given_beta = mode.fit.covariance()
    shifts = [z.transpose_times(z.row_weights * model.fixed.times(d)) for d in beta_factor.T]
    factor = np.block(
        [
            [beta_factor, np.zeros((len(beta_factor), given_beta.factor.shape[1]))],
            [-given_beta.times(np.transpose(shifts)), given_beta.factor],
        ]
    )
    return evolve(given_beta, factor=factor, diagonal_factor=np.zeros(len(factor)))


def _u_covariance_factor(criterion: Criterion, point: Array, theta_count: int) -> Array:
    """Return a factor of u's block of 2H⁻¹, where H is the Hessian in θ and u together.

    H is found by central differences of the gradient. A θ that is at zero is held there.
    """
    u_count = len(point) - theta_count
    is_free = np.append(abs(point[:theta_count]) > DIFFERENCE_STEP, np.ones(u_count, bool))
    nudges = DIFFERENCE_STEP * np.eye(len(point))[is_free]
    changes = np.array([criterion(point + by)[1] - criterion(point - by)[1] for by in nudges])
    changes = changes[:, is_free]
    # The 8 is 2 for the central difference, 2 for the symmetrising, and 2 for halving H.
    half_hessian = (changes + changes.T) / (8 * DIFFERENCE_STEP)
    covariance = np.linalg.pinv(half_hessian, MIN_RELATIVE_CURVATURE, hermitian=True)
    of_u = covariance[-u_count:, -u_count:]
    if not np.linalg.eigvalsh(of_u).min() > 0:
        raise no_optimum_error()
    return np.asarray(np.linalg.cholesky(of_u), np.float64)
