"""Random effects in chances and counts, by Laplace's approximation."""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import FitError
from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.families import Counting
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.mixed import (
    FLAT_SLOPE,
    cost_along,
    lowest_point,
    plain_start,
    require_unspanned,
    settled,
    shortened,
    shrinking_of,
    shrunk_solution,
    unsettled,
    with_shrinkage,
)
from frozenrope.numeric.penalised import Penalised, Shrinking, penalised, prepared
from frozenrope.numeric.penalties import Effects
from frozenrope.numeric.smooths import Bands
from frozenrope.numeric.solution import BlockCovariance, Estimate, triangle_of

MOST_STEPS = 100
CONVERGED = 1e-13  # the square of a step's length, in standard errors
LONGEST_STEP = 3.0  # in a level's eta; a longer one may overshoot to where the likelihood is flat
NUDGE = 1e-3  # for differences of slopes, in about standard errors


@frozen(eq=False)
class Mode:
    """The likeliest effects, for given variances and a given eta from the other terms."""

    eta: Array
    working: Design  # the linearised rows there, with only what is shrunk as predictors
    fit: Penalised
    pulls: Array  # for each effect, the slope of the log likelihood in it


def fit_laplace(design: Design, effects: Effects, family: Counting) -> Estimate:
    """The coefficients and variances that are likeliest together, as lme4's `glmer` finds them."""
    plain, whole, origin, start = plain_start(design, effects, family)
    unshrunk, fixed = effects.unshrunk(design), len(plain.terms)
    require_unspanned(unshrunk, [each for group in effects.groups for each in group])
    rows = whole.part(slice(len(unshrunk.predictors)), design.intercept)
    shrunk = whole.part(slice(len(unshrunk.predictors), None))
    linearised = family.linearised(whole.times(start), whole)
    layout = shrinking_of(design, effects, linearised.row_weights)
    guess, begin, are_labels = layout.start, start, layout.groups == len(layout.penalties)
    if not are_labels:  # a smooth moves the other terms far from the plain fit's
        found = settled(whole, layout, family, start, is_scaled=False)
        guess, begin, linearised = found.at, found.fit.centred, family.linearised(found.eta, whole)
    count, directions = (
        len(guess),
        triangle_of(_joint(linearised, layout, guess).covariance().factor[:fixed].T).T,
    )
    latest = [begin[fixed:]]  # each search for the mode starts from the last

    def coefficients_at(at: Array) -> Array:
        return np.asarray(begin[:fixed] + directions @ at[count:])

    def mode_at(at: Array) -> Mode:
        mode = _mode(shrunk, layout, family, rows.times(coefficients_at(at)), at[:count], latest[0])
        latest[0] = mode.fit.centred
        return mode

    def criterion(at: Array) -> tuple[float, Array]:
        mode = mode_at(at)
        by_row, by_covariance = _slopes(mode, family, layout)
        slopes = [layout.slopes(at[:count], by_covariance), directions.T @ rows.totals(by_row)]
        deviance = family.deviances(mode.eta, rows) @ rows.row_weights
        value = (
            deviance
            + layout.cost(mode.fit.centred, layout.roots(at[:count]))
            + mode.fit.log_determinant
        )
        return float(value), np.concatenate(slopes)

    best = lowest_point(
        criterion, np.append(guess, np.zeros(fixed)), layout, 1e-5 if are_labels else FLAT_SLOPE / 2
    )
    mode = mode_at(best)
    joint = _joint(family.linearised(mode.eta, whole), layout, best[:count])
    covariance = (
        _with_effects(directions @ _root_of_doubt(criterion, best, layout), mode, rows)
        if are_labels
        else joint.covariance()
    )
    centred = np.append(coefficients_at(best), mode.fit.centred)
    estimate = evolve(
        plain,
        terms=design.terms,
        solution=shrunk_solution(effects.added_to(design), unshrunk, origin, centred, covariance),
        log_likelihood=plain.log_likelihood + (plain.deviance - criterion(best)[0]) / 2,
        deviance=float(family.deviances(mode.eta, rows) @ rows.row_weights),
    )
    return with_shrinkage(estimate, joint, layout, best[:count])


def _root_of_doubt(
    criterion: Callable[[Array], tuple[float, Array]], best: Array, layout: Shrinking
) -> Array:
    """A root of the coefficients' covariance, allowing for doubt about the variances."""
    count = len(layout.start)
    fixed = len(best) - count
    varied = np.flatnonzero(np.append(abs(best[:count]) > NUDGE, np.ones(fixed, bool)))
    changes = [
        criterion(best + by)[1] - criterion(best - by)[1]
        for by in NUDGE * np.eye(len(best))[varied]
    ]
    bends = np.array(changes)[:, varied]
    spread = np.linalg.pinv((bends + bends.T) / (8 * NUDGE), 1e-7, hermitian=True)[-fixed:, -fixed:]
    if not np.linalg.eigvalsh(spread).min() > 0:
        raise unsettled()
    return np.asarray(np.linalg.cholesky(spread), np.float64)


def _joint(working: Design, layout: Shrinking, at: Array) -> Penalised:
    return penalised(prepared(working, layout, np.zeros(len(working.terms) + 1)), layout.roots(at))


def _mode(
    shrunk: Design, layout: Shrinking, family: Counting, offsets: Array, at: Array, start: Array
) -> Mode:
    effects, moves, roots = start, shrunk.times(start), layout.roots(at)
    of_labels = layout.places(len(start))[len(roots) - layout.groups].start
    for _ in range(MOST_STEPS):
        working = family.linearised(offsets + moves, shrunk)
        fit = _joint(evolve(working, response=working.response + moves), layout, at)
        change = fit.centred - effects
        further = shrunk.times(change)
        if working.row_weights @ further**2 < CONVERGED * max(shrunk.row_weights.mean(), 1):
            eta = offsets + moves + further
            working = family.linearised(eta, shrunk)
            return Mode(eta, working, fit, shrunk.totals(working.response * working.row_weights))
        of_levels = (
            further
            if not of_labels
            else shrunk.times(change * (np.arange(len(change)) >= of_labels))
        )
        most = min(1.0, LONGEST_STEP / (abs(of_levels).max() or 1))
        cost = partial(cost_along, layout, roots, effects, change)
        share = shortened(offsets + moves, further, shrunk, family, cost, most)
        effects, moves = effects + share * change, moves + share * further
    raise FitError("The shrunk effects did not converge; shrink fewer labels, or fit more rows.")


def _slopes(mode: Mode, family: Counting, layout: Shrinking) -> tuple[Array, list[Array]]:
    """The criterion's slope in each row's offset, and in each set's covariance.

    A row's eta changes its row's weight and so the determinant, both itself and through the mode.
    """
    shrunk, covariance, weights = mode.working, mode.fit.covariance(), mode.working.row_weights
    direct = weights * family.variance_derivative(mode.eta) * _row_variances(shrunk, covariance)
    in_all = direct - weights * shrunk.times(covariance.times(shrunk.totals(direct)))
    each = zip(
        mode.fit.traces,
        layout.by_set(shrunk.totals(in_all) - mode.pulls),
        layout.by_set(mode.pulls),
        strict=True,
    )
    by_covariance = [traces + pushes[:, :, None] * pulls[:, None] for traces, pushes, pulls in each]
    return in_all - 2 * weights * shrunk.response, by_covariance


def _row_variances(shrunk: Design, covariance: BlockCovariance) -> Array:
    """The variance of the sum of each row's effects, looked up by its pairs of levels."""
    factor, columns = covariance.factor, list(shrunk.places())
    labels = [(each, factor[at]) for each, at in columns if isinstance(each, Levels)]
    smooths = [(each, factor[at]) for each, at in columns if isinstance(each, Bands)]
    if len(smooths) > 1 or len(labels) + len(smooths) < len(columns):
        return covariance.of_rows(shrunk, np.zeros(len(factor))) ** 2
    variances = covariance.own_errors(shrunk) ** 2
    for (a, of_a), (b, of_b) in combinations_with_replacement(labels, 2):
        shared = (
            np.vecdot(of_a, of_b)[a.codes]
            if a.codes is b.codes
            else (of_a @ of_b.T)[a.codes, b.codes]
        )
        variances += (1 if a is b else 2) * a.scaled(b.scaled(shared))
    for bands, own in smooths:
        variances += bands.variances(own)
        for label, theirs in labels:
            crossed = theirs @ (bands.shapes @ own).T
            at = (label.codes * crossed.shape[1] + bands.starts)[:, None] + bands.offsets
            variances += 2 * label.scaled(np.vecdot(crossed.take(at), bands.values))
    return variances


def _with_effects(factor: Array, mode: Mode, rows: Design) -> BlockCovariance:
    """The covariance of coefficients and effects, from that of the coefficients alone."""
    shrunk, given = mode.working, mode.fit.covariance()
    pushes = [shrunk.totals(shrunk.row_weights * rows.times(each)) for each in factor.T]
    unshared = np.zeros((len(factor), given.factor.shape[1]))
    joint = np.block([[factor, unshared], [-given.times(np.transpose(pushes)), given.factor]])
    return evolve(given, factor=joint, own=np.zeros(len(joint)))
