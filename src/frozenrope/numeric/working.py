"""Penalised chances and counts, with REML choosing the variances at each of Newton's steps.

That is how mgcv's `bam` fits them.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import FitError
from frozenrope.numeric.design import Design
from frozenrope.numeric.elimination import only_products
from frozenrope.numeric.glm import LONG, THINNED, fit_glm
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.likelihoods import Discrete
from frozenrope.numeric.newton import Arrived, Move, newton
from frozenrope.numeric.penalised import (
    Penalised,
    Prepared,
    Shrinking,
    of_products,
    penalised,
    prepared,
)
from frozenrope.numeric.penalties import Effects
from frozenrope.numeric.separation import require_mixed
from frozenrope.numeric.shrinkage import (
    FLAT_SLOPE,
    lowest_point,
    padded,
    require_optimum,
    shrinking_of,
    shrunk_solution,
    with_shrinkage,
)
from frozenrope.numeric.solution import Estimate
from frozenrope.numeric.stacked import Stacked
from frozenrope.numeric.summary import origin_of

NEAR = 3e-3  # standard errors; a Newton step or a slope that is smaller may be the last
FURTHEST = 1e4  # a larger working response, of one far-off row, would sway the variances
DAMPED_FROM = 30  # steps
FEWEST_REPEATS = 0.1  # of the rows; with fewer, a label's effect is itself the dispersion
SPARSE = 5  # a typical row's information, below which Pearson's dispersion runs low beside labels
NOT_CONVERGED = (
    "The shrunk terms did not converge: they may separate the outcomes. "
    "Fit more rows, or use spline with few degrees of freedom."
)


class Working(NamedTuple):
    """The least-squares problem that a likelihood is, near some coefficients."""

    problem: Prepared
    pearson: float
    is_sparse: bool
    length: Callable[[Array], float]  # the square of some moves of eta, in standard errors


@frozen(eq=False)
class Optimum:
    """Coefficients at which Newton's method has converged, with REML's variances there."""

    at: Array
    problem: Prepared
    fit: Penalised
    eta: Array
    dispersion: float


def fit_by_steps(design: Design, effects: Effects, family: Discrete, is_scaled: bool) -> Estimate:
    plain, rows, origin, start = plain_start(design, effects, family)
    layout = shrinking_of(design, effects, family.linearised(rows.times(start), rows).row_weights)
    is_scaled = is_scaled and shows_dispersion(design, effects)
    found = penalised_optimum(rows, layout, family, start, is_scaled)
    if effects.smooths and not (effects.groups or effects.ridges):
        require_mixed(found.eta, rows, family, [smooth.name for smooth in effects.smooths])
    centred, covariance = found.fit.centred, found.fit.covariance()
    unshrunk, scale = effects.unshrunk(design), math.sqrt(found.dispersion) if is_scaled else 1.0
    estimate = evolve(
        plain,
        terms=design.terms,
        solution=shrunk_solution(effects.added_to(design), unshrunk, origin, centred, covariance),
        log_likelihood=family.log_likelihood(found.eta, rows),
        scale=scale,
        degrees_of_freedom=design.n - len(plain.terms) if is_scaled else math.inf,
        deviance=float(family.deviances(found.eta, rows) @ rows.row_weights),
        dispersion=found.dispersion,
        is_scaled=is_scaled,
    )
    return with_shrinkage(estimate, found.problem, found.fit, found.at)


def shows_dispersion(design: Design, effects: Effects) -> bool:
    """Whether the rows can show a dispersion of their own, beside their labels' effects."""
    return all(design.n - label.count >= FEWEST_REPEATS * design.n for label, *_ in effects.groups)


def plain_start(
    design: Design, effects: Effects, family: Discrete
) -> tuple[Estimate, Design, Array, Array]:
    """The fit without what is shrunk; and all the columns, their origin and its coefficients."""
    plain, whole = (
        fit_glm(effects.unshrunk(design), family, is_scaled=False),
        effects.added_to(design),
    )
    origin, fixed = padded(origin_of(design, 0), whole), len(plain.terms)
    origin[:fixed], origin[-1] = plain.solution.origin[:-1], 0
    start = np.pad(plain.solution.centred, (0, len(whole.terms) - fixed))
    return plain, whole.about(origin), origin, start


def penalised_optimum(
    rows: Design | Stacked,
    layout: Shrinking,
    family: Discrete,
    start: Array,
    is_scaled: bool,
    near: float = NEAR,
) -> Optimum:
    """Each step chooses variances for the linearised rows, then lowers the penalised deviance."""
    own = rows.design if isinstance(rows, Stacked) else rows
    fixed = len(start) - sum(penalty.count * penalty.width for penalty in layout.penalties)

    def step_from(
        coefficients: Array, eta: Array, before: Array, used: float, count: int
    ) -> Move[Optimum] | Arrived[Optimum]:
        working = _working(rows, layout, family, coefficients, eta)
        dispersion = working.pearson / max(own.n - used, 1)
        dispersion = max(dispersion, 1.0) if layout.groups and working.is_sparse else dispersion
        scale = dispersion if is_scaled else 1.0
        chosen = lowest_point(partial(_criterion, working.problem, 1 / scale), before, layout, near)
        at = chosen if count < DAMPED_FROM else (before + chosen) / 2
        roots = layout.roots(at)
        fit = penalised(working.problem, roots)
        change, in_play = fit.centred - coefficients, fixed + sum(fit.effective_terms(roots))
        moves = rows.times(change)
        length = working.length(moves) + layout.cost(change, roots)
        unit = scale if is_scaled else own.row_weights.mean()
        if np.array_equal(chosen, before) and length < near**2 * unit and abs(in_play - used) < 0.1:
            slopes = (family.scores(eta + moves, own)[0].T * own.row_weights).T
            require_optimum(rows.totals(slopes) / math.sqrt(unit), fit, layout, math.sqrt(unit))
            return Arrived(Optimum(at, working.problem, fit, eta + moves, dispersion))

        def objective(share: float) -> float:
            cost = layout.cost(coefficients + share * change, roots)
            return family.loss(eta + share * moves, own) + cost

        def then(share: float) -> Move[Optimum] | Arrived[Optimum]:
            return step_from(
                coefficients + share * change, eta + share * moves, at, in_play, count + 1
            )

        return Move(abs(moves).max(), objective, then)

    coefficients, at, eta = start, layout.start, rows.times(start)
    if own.n > LONG:  # most of the way can be gone on a few of the rows
        few = rows.take(np.arange(0, own.n, THINNED))
        with suppress(FitError):
            found = penalised_optimum(few, layout, family, start, is_scaled, 5 * FLAT_SLOPE)
            trial = rows.times(found.fit.centred)
            if family.loss(trial, own) < family.loss(eta, own):
                coefficients, at, eta = found.fit.centred, found.at, trial
    return newton(step_from(coefficients, eta, at, fixed, 0), NOT_CONVERGED)


def _criterion(problem: Prepared, precision: float, at: Array) -> tuple[float, Array]:
    layout = problem.layout
    fit = penalised(problem, layout.roots(at))
    value = fit.log_determinant + precision * fit.squares
    return layout.with_prior(at, value, layout.slopes(at, fit.slopes(precision)))


def _working(
    rows: Design | Stacked, layout: Shrinking, family: Discrete, coefficients: Array, eta: Array
) -> Working:
    if isinstance(rows, Stacked):
        return _working_of_several(rows, layout, family, coefficients, eta)
    step = family.linearised(eta, rows, FURTHEST)
    weights = step.row_weights
    problem = working_problem(step, layout, eta)
    is_sparse = bool(layout.groups) and bool(np.median(weights / rows.row_weights) < SPARSE)
    pearson = float(weights @ step.response**2)
    return Working(problem, pearson, is_sparse, lambda moves: float(weights @ moves**2))


def working_problem(step: Design, layout: Shrinking, eta: Array) -> Prepared:
    """Linearised rows, whose solution is the coefficients themselves and not a step."""
    problem = prepared(
        evolve(step, response=step.response + eta), layout, np.zeros(len(step.terms) + 1)
    )
    problem.eliminated.products[-1, -1] = 0  # it is the same for any variances, and may be huge
    return problem


def _working_of_several(
    rows: Stacked, layout: Shrinking, family: Discrete, coefficients: Array, eta: Array
) -> Working:
    slopes, information = family.scores(eta, rows.design)
    weights, among_terms = rows.design.row_weights, rows.products(information)
    products = np.pad(among_terms, 1)  # between a constant, which is not used, and the response
    with_response = among_terms @ coefficients + rows.totals(slopes * weights[:, None])
    products[-1, 1:-1] = products[1:-1, -1] = with_response

    def length(moves: Array) -> float:
        return float(weights @ np.vecdot(moves, np.matvec(information, moves)))

    return Working(of_products(only_products(products), layout), math.nan, False, length)
