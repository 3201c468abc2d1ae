"""Choosing how much to shrink, by REML: once for a line, and otherwise at each Newton step."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from importlib import import_module

import numpy as np
from attrs import evolve, frozen
from threadpoolctl import ThreadpoolController

from frozenrope.core import FitError
from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.elimination import solution_on_rows
from frozenrope.numeric.families import Counting
from frozenrope.numeric.glm import LONG, ROUNDING, SAFE, THINNED, fit_glm
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.penalised import Penalised, Prepared, Shrinking, penalised, prepared
from frozenrope.numeric.penalties import Effects, penalties_of
from frozenrope.numeric.precision import solve
from frozenrope.numeric.solution import (
    BlockCovariance,
    Covariance,
    Estimate,
    Shrinkage,
    Solution,
    norm,
    normal_estimate,
    ratio,
)
from frozenrope.numeric.summary import origin_of

FLAT_SLOPE = 1e-2  # the search's variables are in about standard errors
NEAR = 3e-3  # standard errors; a Newton step or a slope that is smaller may be the last
NO_SCATTER = 1e-10  # of the response's squares
RESTARTS = 3
FURTHEST = 1e4  # a larger working response, of one far-off row, would sway the variances
MOST_STEPS, DAMPED_FROM = 150, 30


def on_one_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each bring a BLAS. On many small products, their threads only fight."""
    limited: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limited


@cache
def _thread_pools() -> ThreadpoolController:
    import_module("scipy.linalg")
    return ThreadpoolController()


def fit_reml(design: Design, effects: Effects) -> Estimate:
    """Least squares with some coefficients shrunk, by the variances that REML finds likeliest."""
    plain = effects.unshrunk(design)
    is_exact = not solve(plain).residual_norm  # and solving names any terms that are collinear
    _require_estimable(plain, effects, is_exact)
    rows, layout = effects.added_to(design), shrinking_of(design, effects, design.row_weights)
    origin = _padded(origin_of(design, 0), rows)
    problem, freedom = prepared(rows, layout, origin), design.n - len(plain.terms)

    # A curve may pass through every row, and then its squares would be only rounding.
    least = 0 if effects.groups else NO_SCATTER * problem.eliminated.products[-1, -1]

    def criterion(at: Array) -> tuple[float, Array]:
        fit = penalised(problem, layout.roots(at))
        per_row = 1 + math.log(2 * math.pi * (fit.squares + least) / freedom)
        slopes = layout.slopes(at, fit.slopes(freedom / (fit.squares + least)))
        return fit.log_determinant + freedom * per_row, slopes

    best = 0 * layout.start if is_exact else lowest_point(criterion, layout.start, layout)
    fit = penalised(problem, layout.roots(best))
    solution = shrunk_solution(rows, plain, origin, fit.centred, fit.covariance())
    squares = float(solution.residual_norm) ** 2 + _dot(layout.by_set(fit.centred), fit.pulls)
    scale = 0.0 if is_exact else math.sqrt(max(squares, least) / freedom)
    if not is_exact:
        _require_optimum(
            rows.totals(rows.row_weights * solution.residuals(rows), origin) / scale,
            fit,
            layout,
            scale,
        )
    log_weights = float(np.log(design.row_weights).sum())
    estimate = normal_estimate(design.terms, design.intercept, solution, log_weights)
    estimate = with_shrinkage(evolve(estimate, scale=scale), fit, layout, best)
    if effects.groups:
        return evolve(estimate, log_likelihood=(log_weights - criterion(best)[0]) / 2)
    return evolve(estimate, degrees_of_freedom=freedom)


@frozen(eq=False)
class Settled:
    """Coefficients at which Newton's method has converged, with REML's variances there."""

    at: Array
    fit: Penalised
    eta: Array
    dispersion: float


def fit_by_steps(design: Design, effects: Effects, family: Counting, is_scaled: bool) -> Estimate:
    """Chances or counts with smooths and ridges, as mgcv's `bam` fits them."""
    plain, rows, origin, start = plain_start(design, effects, family)
    layout = shrinking_of(design, effects, family.linearised(rows.times(start), rows).row_weights)
    found = settled(rows, layout, family, start, is_scaled)
    solution = shrunk_solution(
        effects.added_to(design),
        effects.unshrunk(design),
        origin,
        found.fit.centred,
        found.fit.covariance(),
    )
    likelihoods = family.log_likelihoods(found.eta, rows) + family.log_arrangements(rows)
    estimate = evolve(
        plain,
        terms=design.terms,
        solution=solution,
        log_likelihood=float(likelihoods @ rows.row_weights),
        scale=math.sqrt(found.dispersion) if is_scaled else 1.0,
        deviance=float(family.deviances(found.eta, rows) @ rows.row_weights),
        dispersion=found.dispersion,
    )
    estimate = with_shrinkage(estimate, found.fit, layout, found.at)
    return evolve(
        estimate, degrees_of_freedom=design.n - len(plain.terms) if is_scaled else math.inf
    )


def plain_start(
    design: Design, effects: Effects, family: Counting
) -> tuple[Estimate, Design, Array, Array]:
    """The fit without what is shrunk; and all the columns, their origin and its coefficients."""
    plain, whole = (
        fit_glm(effects.unshrunk(design), family, is_scaled=False),
        effects.added_to(design),
    )
    origin, fixed = _padded(origin_of(design, 0), whole), len(plain.terms)
    origin[:fixed], origin[-1] = plain.solution.origin[:-1], 0
    start = np.pad(plain.solution.centred, (0, len(whole.terms) - fixed))
    return plain, whole.about(origin), origin, start


def settled(
    rows: Design,
    layout: Shrinking,
    family: Counting,
    start: Array,
    is_scaled: bool,
    near: float = NEAR,
) -> Settled:
    """Each step chooses variances for the linearised rows, then lowers the penalised deviance."""
    coefficients, at, dispersion, eta = start, layout.start, 1.0, rows.times(start)
    used = float(layout.places(len(start))[0].start)
    if rows.n > LONG:  # most of the way can be gone on a few of the rows, each counted as many
        few = rows.take(np.arange(0, rows.n, THINNED))
        with suppress(FitError):
            found = settled(few, layout, family, start, is_scaled, FLAT_SLOPE * 5)
            trial = rows.times(found.fit.centred)
            if _deviance(trial, rows, family) < _deviance(eta, rows, family):
                coefficients, at, eta = found.fit.centred, found.at, trial
    for step in range(MOST_STEPS):
        working = family.linearised(eta, rows, FURTHEST)
        dispersion = float(working.row_weights @ working.response**2) / max(rows.n - used, 1)
        problem = prepared(
            evolve(working, response=working.response + eta), layout, np.zeros(len(start) + 1)
        )
        problem.eliminated.products[-1, -1] = 0  # it is the same for any variances, and may be huge
        criterion = partial(_working_criterion, problem, 1 / dispersion if is_scaled else 1.0)
        chosen = lowest_point(criterion, at, layout, near)
        is_settled, at = (
            np.array_equal(chosen, at),
            chosen if step < DAMPED_FROM else (at + chosen) / 2,
        )
        roots = layout.roots(at)
        fit = penalised(problem, roots)
        used = layout.places(len(start))[0].start + sum(fit.effective_terms(roots))
        change = fit.centred - coefficients
        moves = rows.times(change)
        if (
            is_settled
            and working.row_weights @ moves**2 + layout.cost(change, roots)
            < near**2 * rows.row_weights.mean()
        ):
            working = family.linearised(eta + moves, rows)
            _require_optimum(rows.totals(working.row_weights * working.response), fit, layout, 1.0)
            return Settled(at, fit, eta + moves, dispersion)
        share = shortened(
            eta, moves, rows, family, partial(cost_along, layout, roots, coefficients, change)
        )
        coefficients, eta = coefficients + share * change, eta + share * moves
    raise FitError(
        "The smooth or ridge did not converge: it may separate the outcomes. "
        "Fit more rows, or use spline with few degrees of freedom."
    )


def _working_criterion(problem: Prepared, precision: float, at: Array) -> tuple[float, Array]:
    fit = penalised(problem, problem.layout.roots(at))
    return fit.log_determinant + precision * fit.squares, problem.layout.slopes(
        at, fit.slopes(precision)
    )


def cost_along(
    layout: Shrinking, roots: Sequence[Array], start: Array, change: Array, share: float
) -> float:
    return layout.cost(start + share * change, roots)


def _deviance(eta: Array, rows: Design, family: Counting) -> float:
    """Less a constant."""
    return -2 * float(family.log_likelihoods(eta, rows) @ rows.row_weights)


def shortened(
    eta: Array,
    moves: Array,
    rows: Design,
    family: Counting,
    cost: Callable[[float], float],
    share: float = 1.0,
) -> float:
    """The share of a step to take: all of a short one, and of a long one as much as gains."""
    if abs(moves).max() < SAFE:
        return 1.0
    before = _deviance(eta, rows, family) + cost(0)
    while (
        _deviance(eta + share * moves, rows, family) + cost(share) > before + ROUNDING * abs(before)
        and share > ROUNDING
    ):
        share /= 2
    return share


def shrinking_of(design: Design, effects: Effects, weights: Array) -> Shrinking:
    return Shrinking(penalties_of(design, effects, weights), len(effects.groups))


def lowest_point(
    criterion: Callable[[Array], tuple[float, Array]],
    start: Array,
    layout: Shrinking,
    flat: float = 1e-6,
) -> Array:
    """Where a function that also gives its slopes is least. Any further variables are unbounded."""
    from scipy.optimize import minimize

    bounds = layout.bounds + [(-math.inf, math.inf)] * (len(start) - len(layout.start))
    lows, highs = np.transpose(bounds)
    labels = layout.penalties[len(layout.penalties) - layout.groups :]
    highs[len(layout.start) - sum(len(each.start) for each in labels) :] = (
        math.inf
    )  # no answer lies there
    for _ in range(RESTARTS):  # each forgets a curvature that may have misled the last
        with suppress(np.linalg.LinAlgError, ValueError):
            found = minimize(
                criterion,
                start,
                jac=True,
                method="L-BFGS-B",
                bounds=bounds,
                options={"ftol": 1e-15, "gtol": flat, "maxcor": 20},
            )
            start = found.x
            if abs(start - np.clip(start - found.jac, lows, highs)).max() < 5 * FLAT_SLOPE:
                return np.asarray(start)
    raise unsettled()


def shrunk_solution(
    rows: Design, plain: Design, origin: Array, centred: Array, covariance: Covariance
) -> Solution:
    """With the terms' lengths as their covariance implies them, so that VIF is of their overlap."""
    solution = solution_on_rows(rows, origin, centred, covariance, len(plain.predictors))
    varying = np.flatnonzero(~solution.constant[: len(plain.terms)])
    factor, spreads = covariance.factor[varying], solution.spreads.copy()
    spreads[varying] = np.linalg.norm(
        np.linalg.pinv(factor / norm(factor)[:, None]), axis=0
    ) / norm(factor)
    weights = rows.row_weights
    middle = rows.response @ weights / weights.sum() if solution.constant.any() else 0
    explained = norm((rows.response - middle) * np.sqrt(weights)) ** 2 - solution.residual_norm**2
    return evolve(solution, spreads=spreads, explained_norm=np.sqrt(np.maximum(explained, 0)))


def with_shrinkage(estimate: Estimate, fit: Penalised, layout: Shrinking, at: Array) -> Estimate:
    """With each label's spreads and effects, and how much of each smooth and ridge is in play."""
    roots, whitener = layout.roots(at), estimate.solution.whitener
    assert isinstance(whitener, BlockCovariance)  # as that of every penalised fit is
    sizes, first = fit.effective_terms(roots), len(roots) - layout.groups
    fixed = layout.places(len(whitener.own))[0].start
    # The effects' errors are those if the other coefficients were known, as lme4 reports them.
    basis = np.linalg.qr(whitener.factor[:fixed].T)[0]
    left = whitener.factor - (whitener.factor @ basis) @ basis.T
    variances = np.vecdot(left, left)
    variances[whitener.place] += np.vecdot(whitener.roots, whitener.roots).T.ravel()
    each = zip(
        roots, layout.by_set(estimate.solution.centred), layout.by_set(variances), strict=True
    )
    shrunk = (
        shrinkage
        for root, effects, errors in list(each)[first:]
        for shrinkage in _shrinkages(root[0], effects, errors, estimate.scale)
    )
    return evolve(
        estimate,
        shrunk=tuple(shrunk),
        penalised=tuple(sizes[:first]),
        effective_terms=fixed + sum(sizes),
        degrees_of_freedom=math.inf,
    )


def _shrinkages(root: Array, effects: Array, variances: Array, scale: float) -> Iterator[Shrinkage]:
    spreads = norm(root)
    correlations = np.clip(ratio(root @ root.T, np.outer(spreads, spreads)), -1, 1)
    for i, spread in enumerate(spreads.tolist()):
        errors = scale * np.sqrt(variances[:, i])
        yield Shrinkage(
            scale * spread, effects[:, i] + 0.0, errors, tuple(correlations[i].tolist())
        )


def _require_optimum(totals: Array, fit: Penalised, layout: Shrinking, scale: float) -> None:
    """Each column's product with the rows' own residuals must be what its penalty takes up."""
    for own, pulls in zip(layout.by_set(totals), fit.pulls, strict=True):
        own -= pulls / scale
    if not totals @ fit.covariance().times(totals) < FLAT_SLOPE**2:
        raise unsettled()


def _dot(a: Sequence[Array], b: Sequence[Array]) -> float:
    return float(sum((x * y).sum() for x, y in zip(a, b, strict=True)))


def _padded(origin: Array, whole: Design) -> Array:
    return np.concatenate([origin[:-1], np.zeros(len(whole.terms) + 1 - len(origin)), origin[-1:]])


def _require_estimable(design: Design, effects: Effects, is_exact: bool) -> None:
    if is_exact and effects.groups:
        raise FitError("The terms fit every row exactly, so there is nothing to shrink.")
    for label, *_ in effects.groups:
        if label.count == design.n and np.ptp(design.row_weights) == 0:
            raise FitError(
                f"Each {label.name} has one row, so its spread can't be told from the rows' own; "
                "give more rows, or weights or trials that say how sure each row is."
            )
    require_unspanned(design, [each for group in effects.groups for each in group])


def require_unspanned(design: Design, labels: Sequence[Levels]) -> None:
    """Refuse a label whose effects the terms already give, since then any spread fits alike."""
    for label in (label for label in labels if label.count <= len(design.terms)):
        effects = label.times(np.random.default_rng(0).normal(size=label.count))
        unexplained = solve(evolve(design, response=effects, weights=None)).residual_norm
        if unexplained < 1e-7 * norm(effects):
            raise FitError(
                f"The terms already tell every {label.name} apart, so nothing is left to shrink; "
                "give it in on= or in shrink=, not both."
            )


def unsettled() -> FitError:
    return FitError(
        "The spreads could not be estimated: the rows may have no scatter left, or the terms may "
        "be nearly collinear. Shrink fewer labels, centre the terms, or clip any far-off values."
    )
