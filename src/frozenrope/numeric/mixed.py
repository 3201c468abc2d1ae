"""Random effects: by REML for a line, and by Laplace's approximation for chances and counts."""

import math
from collections.abc import Callable

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import FitError
from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.elimination import solution_on_rows
from frozenrope.numeric.families import Counting
from frozenrope.numeric.glm import SAFE, fit_glm
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.penalised import Penalised, effect_errors, labelled, penalised, with_labels
from frozenrope.numeric.precision import solve
from frozenrope.numeric.solution import Covariance, Estimate, Shrinkage, Solution, norm, triangle_of
from frozenrope.numeric.summary import origin_of

LARGEST_GROWTH = 25.0  # a log: beyond it the rows have no scatter left, to float64
FLAT_SLOPE = 1e-2  # the search's variables are in about standard errors
MOST_STEPS, CONVERGED = 100, 1e-7
LONGEST_STEP = 3.0  # in eta; a longer one may overshoot to where the likelihood is flat
NUDGE = 1e-3  # for differences of slopes, in about standard errors


@frozen(eq=False)
class Reparameterisation:
    """Measures each label's ratio so that a step of 1 matters about equally, and 0 is zero.

    It is scaled by the levels' weights, so the units of the weights change nothing.
    """

    sizes: Array  # each label's average weight for a level
    roots: Array  # of its number of levels

    @staticmethod
    def of(labels: tuple[Levels, ...], weights: Array) -> "Reparameterisation":
        counts = np.array([label.count for label in labels])
        return Reparameterisation(weights.sum() / counts, np.sqrt(counts))

    @property
    def start(self) -> Array:
        return self.roots

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(0.0, LARGEST_GROWTH * root) for root in self.roots.tolist()]

    def ratios(self, at: Array) -> Array:
        return np.asarray(np.expm1(at / self.roots) / self.sizes)

    def slopes(self, at: Array) -> Array:
        return np.asarray(np.exp(at / self.roots) / self.sizes / self.roots)


def fit_reml(design: Design, labels: tuple[Levels, ...]) -> Estimate:
    """Least squares with each label's effects shrunk, by the spreads that REML finds likeliest."""
    _require_estimable(design, labels)
    rows, freedom = with_labels(design, labels), design.n - len(design.terms)
    problem = labelled(rows, len(labels), origin_of(rows, 0))
    scale_of = Reparameterisation.of(labels, design.row_weights)

    def criterion(at: Array) -> tuple[float, Array]:
        fit = penalised(problem, scale_of.ratios(at))
        per_row = 1 + math.log(2 * math.pi * fit.squares / freedom)
        slopes = (fit.traces - freedom * fit.pulls / fit.squares) * scale_of.slopes(at)
        return fit.log_determinant + freedom * per_row, slopes

    best = lowest_point(criterion, scale_of.start, scale_of.bounds)
    ratios = scale_of.ratios(best)
    fit = penalised(problem, ratios)
    scale = math.sqrt(fit.squares / freedom)
    solution = solution_on_rows(rows, problem.eliminated.origin, fit.centred, fit.covariance())
    solution = _with_spreads(solution, len(design.terms))
    return Estimate(
        terms=design.terms,
        has_intercept=design.intercept,
        solution=solution,
        log_likelihood=float(np.log(design.row_weights).sum() - criterion(best)[0]) / 2,
        scale=scale,
        degrees_of_freedom=math.inf,
        shrunk=shrinkages(solution, problem.places, ratios, scale),
    )


def _with_spreads(solution: Solution, fixed: int) -> Solution:
    """With the terms' lengths as their covariance implies them, so that VIF is of their overlap."""
    varying = np.flatnonzero(~solution.constant[:fixed])
    factor, spreads = solution.whitener.factor[varying], solution.spreads.copy()
    spreads[varying] = np.linalg.norm(
        np.linalg.pinv(factor / norm(factor)[:, None]), axis=0
    ) / norm(factor)
    return evolve(solution, spreads=spreads)


def shrinkages(
    solution: Solution, places: tuple[slice, ...], ratios: Array, scale: float
) -> tuple[Shrinkage, ...]:
    errors = scale * effect_errors(solution.whitener, places[0].start)
    return tuple(
        Shrinkage(scale * math.sqrt(ratio), solution.centred[place] + 0.0, errors[place])
        for place, ratio in zip(places, ratios.tolist(), strict=True)
    )


def lowest_point(
    criterion: Callable[[Array], tuple[float, Array]],
    start: Array,
    bounds: list[tuple[float, float]],
) -> Array:
    """Where a function that also gives its slopes is least."""
    from scipy.optimize import minimize

    try:
        found = minimize(
            criterion,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"ftol": 1e-14, "gtol": 1e-6, "maxcor": 20},
        )
    except (np.linalg.LinAlgError, ValueError):
        raise _unsettled() from None
    lows = np.array([low for low, _ in bounds])
    slopes = np.where(found.x <= lows, np.minimum(found.jac, 0), found.jac)
    if not abs(slopes).max() < FLAT_SLOPE:
        raise _unsettled()
    return np.asarray(found.x)


def _require_estimable(design: Design, labels: tuple[Levels, ...]) -> None:
    if not solve(design).residual_norm:  # and solving names any terms that are collinear
        raise FitError("The terms fit every row exactly, so there is nothing to shrink.")
    for label in labels:
        if label.count == design.n and np.ptp(design.row_weights) == 0:
            raise FitError(
                f"Each {label.name} has one row, so its spread can't be told from the rows' own; "
                "give more rows, or weights or trials that say how sure each row is."
            )
    require_unspanned(design, labels)


def require_unspanned(design: Design, labels: tuple[Levels, ...]) -> None:
    """Refuse a label whose effects the terms already give, since then any spread fits alike."""
    for label in (label for label in labels if label.count <= len(design.terms)):
        effects = label.times(np.random.default_rng(0).normal(size=label.count))
        unexplained = solve(evolve(design, response=effects, weights=None)).residual_norm
        if unexplained < 1e-7 * math.sqrt(design.n):
            raise FitError(
                f"The terms already tell every {label.name} apart, so nothing is left to shrink; "
                "give it in on= or in shrink=, not both."
            )


def _unsettled() -> FitError:
    return FitError(
        "The spreads could not be estimated: the levels may leave the rows no scatter, or the "
        "terms may be nearly collinear. Shrink fewer labels, or centre the terms."
    )


@frozen(eq=False)
class Mode:
    """The likeliest effects, for given ratios and a given eta from the other terms."""

    eta: Array
    working: Design  # the linearised rows there, with only the labels as predictors
    fit: Penalised
    pulls: Array  # for each level, the slope of the log likelihood in its effect


def fit_laplace(design: Design, labels: tuple[Levels, ...], family: Counting) -> Estimate:
    """The coefficients and spreads that are likeliest together, as lme4's `glmer` finds them."""
    plain = fit_glm(design, family, is_scaled=False)
    require_unspanned(design, labels)
    origin, count = plain.solution.origin, len(labels)
    rows = design.about(origin)
    linearised = family.linearised(rows.times(plain.solution.centred), rows)
    scale_of = Reparameterisation.of(labels, linearised.row_weights)
    directions = _directions(linearised, labels, scale_of.ratios(scale_of.start))
    of_labels = with_labels(evolve(rows, names=(), predictors=(), intercept=False), labels)
    places = tuple(place for _, place in of_labels.places())
    latest = [np.zeros(len(of_labels.terms))]  # each search for the mode starts from the last

    def coefficients_at(at: Array) -> Array:
        return np.asarray(plain.solution.centred + directions @ at[count:])

    def mode_at(at: Array) -> Mode:
        offsets, ratios = rows.times(coefficients_at(at)), scale_of.ratios(at[:count])
        mode = _mode(of_labels, family, offsets, ratios, latest[0])
        latest[0] = mode.fit.centred
        return mode

    def criterion(at: Array) -> tuple[float, Array]:
        mode = mode_at(at)
        by_row, by_ratio = _slopes(mode, family, places)
        slopes = [by_ratio * scale_of.slopes(at[:count]), directions.T @ rows.totals(by_row)]
        deviance = family.deviances(mode.eta, rows) @ rows.row_weights
        value = deviance + mode.fit.centred @ mode.pulls + mode.fit.log_determinant
        return float(value), np.concatenate(slopes)

    free = [(-math.inf, math.inf)] * len(design.terms)
    best = lowest_point(
        criterion, np.append(scale_of.start, np.zeros(len(free))), scale_of.bounds + free
    )

    # The errors allow for doubt about the spreads too, but for a spread that is at its bound.
    varied = [i for i, each in enumerate(best) if i >= count or each > NUDGE]
    nudges = NUDGE * np.eye(len(best))[varied]
    changes = [criterion(best + by)[1] - criterion(best - by)[1] for by in nudges]
    bends = np.array(changes)[:, varied]
    spread = np.linalg.inv((bends + bends.T) / (8 * NUDGE))[-len(free) :, -len(free) :]

    mode, whole = mode_at(best), with_labels(design, labels)
    covariance = _with_effects(directions @ np.linalg.cholesky(spread), mode, rows)
    about = np.concatenate([origin[:-1], np.zeros(len(of_labels.terms) + 1)])
    centred = np.append(coefficients_at(best), mode.fit.centred)
    solution = _with_spreads(solution_on_rows(whole, about, centred, covariance), len(design.terms))
    in_whole = tuple(place for _, place in whole.places())[-count:]
    return evolve(
        plain,
        solution=solution,
        log_likelihood=plain.log_likelihood + (plain.deviance - criterion(best)[0]) / 2,
        deviance=float(family.deviances(mode.eta, rows) @ rows.row_weights),
        shrunk=shrinkages(solution, in_whole, scale_of.ratios(best[:count]), 1.0),
    )


def _directions(linearised: Design, labels: tuple[Levels, ...], ratios: Array) -> Array:
    """Changes of the coefficients that are each about a standard error, and about independent."""
    rows = with_labels(linearised, labels)
    fit = penalised(labelled(rows, len(labels), np.zeros(len(rows.terms) + 1)), ratios)
    return triangle_of(fit.covariance().factor[: len(linearised.terms)].T).T


def _mode(labels: Design, family: Counting, offsets: Array, ratios: Array, start: Array) -> Mode:
    each_ratio = np.repeat(ratios, [place.stop - place.start for _, place in labels.places()])
    effects, origin = np.where(each_ratio > 0, start, 0), np.zeros(len(start) + 1)
    for _ in range(MOST_STEPS):
        moves = labels.times(effects)
        working = family.linearised(offsets + moves, labels)
        target = evolve(working, response=working.response + moves)
        fit = penalised(labelled(target, len(ratios), origin), ratios)
        step = fit.centred - effects
        if abs(step).max() < CONVERGED:
            moves = labels.times(fit.centred)
            working = family.linearised(offsets + moves, labels)
            pulls = labels.totals(working.response * working.row_weights)
            return Mode(offsets + moves, working, fit, pulls)
        effects = effects + step * _shortened(step, effects, labels, family, offsets, each_ratio)
    raise FitError("The shrunk effects did not converge; shrink fewer labels, or fit more rows.")


def _shortened(
    step: Array, effects: Array, labels: Design, family: Counting, offsets: Array, each_ratio: Array
) -> float:
    """The share of a step to take: all of a short one, and of a long one as much as gains."""
    if abs(step).max() * len(labels.predictors) < SAFE:
        return 1.0

    def loss(share: float) -> float:
        at = effects + share * step
        deviance = family.deviances(offsets + labels.times(at), labels) @ labels.row_weights
        return float(deviance + at**2 @ (1 / np.where(each_ratio > 0, each_ratio, np.inf)))

    share, before = min(1.0, LONGEST_STEP / abs(step).max()), loss(0)
    while loss(share) > before and share > CONVERGED:
        share /= 2
    return share


def _slopes(mode: Mode, family: Counting, places: tuple[slice, ...]) -> tuple[Array, Array]:
    """The criterion's slope in each row's offset, and in each label's ratio.

    A row's eta changes its row's weight and so the determinant, both itself and through the mode.
    """
    labels, covariance, weights = mode.working, mode.fit.covariance(), mode.working.row_weights
    direct = weights * family.variance_derivative(mode.eta) * _row_variances(labels, covariance)
    in_all = direct - weights * labels.times(covariance.times(labels.totals(direct)))
    by_level = (labels.totals(in_all) - mode.pulls) * mode.pulls
    by_ratio = mode.fit.traces + [by_level[place].sum() for place in places]
    return in_all - 2 * weights * labels.response, by_ratio


def _row_variances(labels: Design, covariance: Covariance) -> Array:
    """The variance of the sum of each row's effects, looked up by its pairs of levels."""
    factor = covariance.factor
    variances = labels.times(np.vecdot(factor, factor) + covariance.own**2)
    each = [(label.codes, at) for label, at in labels.places() if isinstance(label, Levels)]
    for i, (codes, place) in enumerate(each):
        for other_codes, other_place in each[:i]:
            variances += 2 * (factor[place] @ factor[other_place].T)[codes, other_codes]
    return variances


def _with_effects(factor: Array, mode: Mode, rows: Design) -> Covariance:
    """The covariance of coefficients and effects, from that of the coefficients alone."""
    labels, given = mode.working, mode.fit.covariance()
    pushes = [labels.totals(labels.row_weights * rows.times(each)) for each in factor.T]
    unshared = np.zeros((len(factor), given.factor.shape[1]))
    joint = np.block([[factor, unshared], [-given.times(np.transpose(pushes)), given.factor]])
    return Covariance(joint, np.append(np.zeros(len(factor)), given.own))
