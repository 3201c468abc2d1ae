"""Chances and counts by Newton's method, and the separated outcomes that it can't fit."""

import math
from collections.abc import Callable

import numpy as np
from attrs import evolve

from frozenrope.core import FitError, listed
from frozenrope.numeric.design import (
    Design,
    Levels,
    Observations,
    Stream,
    blocks_of,
    require_enough,
)
from frozenrope.numeric.families import Counting
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.precision import Accept, is_wide, solve
from frozenrope.numeric.solution import Estimate, Solution
from frozenrope.numeric.solver import ErrorEstimate
from frozenrope.numeric.summary import FAR, origin_of

MOST_STEPS, MOST_HALVINGS = 200, 80
# A row's variance changes by at most e to the change in its eta. So a Newton step that moves no eta
# by more than this is sure to lower the deviance.
SAFE = 1.0
ROUNDING = 1e-12
AT_THE_TOP = 1e-4  # standard errors that the answer may be from where the rows' gradient is zero
NEAR = 1e-4  # a step's length, in standard errors, below which it may be the last
CONVERGED = 2e-8  # a step that moves no row's eta by more than this is the last
CERTAIN = 40.0  # an eta this large is a bad start, and may come from a row unlike the few
LONG, THINNED = 50_000, 16  # more rows than this start from a fit to every sixteenth
ROUGH, MOST_ROUGH = 1e6, 50  # times the rounding that a standard error may have; in so many steps
NEGLIGIBLE = 1e-6


def fit_glm(rows: Observations, family: Counting, is_scaled: bool) -> Estimate:
    """The likeliest coefficients. Errors that are scaled allow for the rows' own dispersion."""
    head, solution = rows.head, maximum_likelihood(rows, family)

    def measures(block: Design) -> Array:
        eta = solution.fitted(block)
        residuals, variances = family.residuals_and_variances(eta, block)
        likelihoods = family.log_likelihoods(eta, block)
        shortfalls = family.best_log_likelihoods(block) - likelihoods
        each = [likelihoods + family.log_arrangements(block), shortfalls, residuals**2 / variances]
        gradient = block.totals(residuals * block.row_weights, solution.origin)
        return np.append(np.array(each) @ block.row_weights, gradient)

    totals = sum(map(measures, blocks_of(rows)), np.zeros(3 + len(head.terms)))
    (log_likelihood, shortfall, pearson), gradient = totals[:3].tolist(), totals[3:]
    if not gradient @ solution.whitener.times(gradient) <= AT_THE_TOP**2 * head.row_weights.mean():
        raise _not_converged()
    freedom = rows.n - len(head.terms)
    dispersion = pearson / freedom if freedom else math.nan
    return Estimate(
        terms=head.terms,
        has_intercept=head.intercept,
        solution=solution,
        log_likelihood=log_likelihood,
        scale=math.sqrt(dispersion) if is_scaled else 1.0,
        degrees_of_freedom=freedom if is_scaled else math.inf,
        family=family,
        deviance=max(2 * shortfall, 0.0),
        null_deviance=_null_deviance(rows, family, bool(solution.constant.any())),
        dispersion=dispersion,
    )


def maximum_likelihood(rows: Observations, family: Counting) -> Solution:
    """The top of the likelihood, or an error that names the terms which leave it with none."""
    require_enough(rows.n, len(rows.head.terms))
    origin = np.append(origin_of(rows.head, FAR)[:-1], 0)
    near_zero = rows.mapped(lambda part: part.about(origin))
    coefficients, step = newton(_in_blocks(near_zero), family, _start(near_zero, family))
    return step.at(coefficients, origin)


def _start(rows: Observations, family: Counting) -> Array:
    if isinstance(rows, Design) and rows.n > LONG and not is_wide(rows):
        few = rows.take(np.arange(0, rows.n, THINNED))
        try:
            start = _drawn_nearer(*newton(few, family, _start(few, family)), rows, family)
            if _reach(start, rows) < CERTAIN:
                return start
        except FitError:
            pass  # what is wrong with a few of the rows may not be wrong with all

    def from_responses(part: Design) -> Design:
        eta = family.first_eta(part)
        step = family.linearised(eta, part)
        return evolve(step, response=step.response + eta)

    return solve(rows.mapped(from_responses), _keeps_errors).coefficients


def _drawn_nearer(start: Array, of_few: Solution, rows: Design, family: Counting) -> Array:
    """Two steps on all the rows that borrow the curvature of the few, which is the costly part."""

    def step_from(coefficients: Array) -> tuple[Array, float]:
        def slope(block: Design) -> Array:
            residuals, _ = family.residuals_and_variances(block.times(coefficients), block)
            return block.totals(residuals * block.row_weights)

        slopes = sum(map(slope, blocks_of(rows)), np.zeros(len(start)))
        origin = of_few.origin[:-1]
        step = of_few.whitener.times(slopes - origin * slopes[0]) / THINNED
        step[0] -= origin @ step
        return step, float(step @ slopes)

    first, first_square = step_from(start)
    second, second_square = step_from(start + first)
    return start + first + second if second_square < first_square / 10 else start


def newton(rows: Observations, family: Counting, start: Array) -> tuple[Array, Solution]:
    """The coefficients at the top, and the last step's solution, which holds their errors."""
    near = NEAR * math.sqrt(rows.head.row_weights.mean())
    are_exact: list[bool] = []

    def is_good_enough(step: Solution, errors: ErrorEstimate) -> bool:
        """The next step corrects this one, so only the last needs all of its digits."""
        is_accepted = bool(errors.in_errors <= (ROUGH if len(are_exact) < MOST_ROUGH else 1))
        are_exact.append(_keeps_errors(step, errors) or not is_accepted)
        return is_accepted

    coefficients, step = start, _step_from(start, rows, family, is_good_enough)
    for _ in range(MOST_STEPS):
        moved = _reach(step.coefficients, rows)
        if step.fitted_norm < near:
            if moved < CONVERGED or moved < ROUNDING * _reach(coefficients, rows):
                step = step if all(are_exact[-1:]) else _step_from(coefficients, rows, family)
                return coefficients + step.coefficients, step
            if moved > 0.1:
                require_overlap(rows, family, step.coefficients)
        coefficients, step = _advanced(coefficients, step, moved, rows, family, is_good_enough)
    raise _not_converged()


def _advanced(
    coefficients: Array,
    step: Solution,
    moved: float,
    rows: Observations,
    family: Counting,
    accept: Accept,
) -> tuple[Array, Solution]:
    """One step on, halved until it lowers the deviance; and the step that follows it."""
    before = _deviance(coefficients, rows, family) if moved > SAFE else math.inf
    for share in 0.5 ** np.arange(MOST_HALVINGS):
        trial = coefficients + share * step.coefficients
        if share * moved <= SAFE or _deviance(trial, rows, family) <= before * (1 + ROUNDING):
            try:
                return trial, _step_from(trial, rows, family, accept)
            except FitError:  # so many rows are certain that the others determine nothing
                require_overlap(rows, family, step.coefficients)
    raise _not_converged()


def _step_from(
    coefficients: Array, rows: Observations, family: Counting, accept: Accept | None = None
) -> Solution:
    linearised = rows.mapped(lambda part: family.linearised(part.times(coefficients), part))
    return solve(linearised, accept or _keeps_errors)


def _keeps_errors(_: Solution, errors: ErrorEstimate) -> bool:
    """A step's own rounding is corrected by the next step, so only its errors must be right."""
    return bool(errors.in_errors <= 1)


def _reach(coefficients: Array, rows: Observations) -> float:
    return max(float(abs(part.times(coefficients)).max(initial=0)) for part in rows.parts())


def _deviance(coefficients: Array, rows: Observations, family: Counting) -> float:
    return _total(rows, lambda block: family.deviances(block.times(coefficients), block))


def _null_deviance(rows: Observations, family: Counting, has_constant: bool) -> float:
    """The deviance of one rate for every row, or of an eta of zero if there is no constant."""
    score = 0.0
    if has_constant:
        count = _total(rows, lambda block: block.response)
        size = _total(rows, lambda block: np.ones(block.n) if block.sizes is None else block.sizes)
        score = math.log(count / (size - count if family.name == "binomial" else size))
    return _total(rows, lambda block: family.deviances(np.array([score]), block))


def _total(rows: Observations, of_each_row: Callable[[Design], Array]) -> float:
    return math.fsum(of_each_row(block) @ block.row_weights for block in blocks_of(rows))


def _in_blocks(rows: Observations) -> Observations:
    """Long rows as a stream, so that a step does all of its work on a block while it is cached."""
    if isinstance(rows, Stream) or is_wide(rows) or rows.n <= LONG:
        return rows
    sample = rows.take(np.arange(0, rows.n, rows.n // 1_000))
    return Stream(sample, rows.n, lambda: blocks_of(rows))


def _not_converged() -> FitError:
    return FitError(
        "The fit did not converge. Some terms may all but separate the outcomes; "
        "drop one, or fit more rows."
    )


def require_overlap(rows: Observations, family: Counting, step: Array) -> None:
    """Refuse a fit whose step moves some rows toward their own outcomes, and none away.

    Each row is judged against the size of its own terms, so one far-off row proves nothing.
    """
    sizes = sum(part.each_entry(np.abs).totals(np.ones(part.n)) for part in rows.parts())
    reaches = abs(step) * sizes / _rows_in_each_term(rows)
    direction = np.where(reaches > NEGLIGIBLE * reaches.max(), step, 0)
    if not _separates(rows, family, direction):
        return
    names = _names(rows.head, _fewest_terms(rows, family, direction))
    if not names:
        raise FitError("The response is the same in every row, so there is nothing to estimate.")
    raise FitError(
        f"The outcomes are separated perfectly by {listed(names)}: on some rows they leave no "
        "doubt, so no finite coefficients are best. Drop the term or those rows, or for a "
        "label use shrink=."
    )


def _separates(rows: Observations, family: Counting, direction: Array) -> bool:
    def holds(part: Design) -> bool:
        moves, sides = part.times(direction), family.sides(part)
        wrong = np.where(sides == 0, abs(moves), -sides * moves)
        return bool((wrong <= NEGLIGIBLE * part.each_entry(np.abs).times(abs(direction))).all())

    return bool(direction.any()) and all(map(holds, rows.parts()))


def _fewest_terms(rows: Observations, family: Counting, direction: Array) -> Array:
    """The direction without each predictor that the others separate the outcomes without."""
    for _, place in rows.head.places():
        without = direction.copy()
        without[place] = 0
        if direction[place].any() and _separates(rows, family, without):
            direction = without
    return direction


def _rows_in_each_term(rows: Observations) -> Array:
    counts = (
        part.each_entry(lambda values: np.sign(abs(values))).totals(np.ones(part.n))
        for part in rows.parts()
    )
    return np.asarray(np.maximum(sum(counts), 1))


def _names(design: Design, direction: Array) -> list[str]:
    """The terms that a direction uses. A label goes by its own name if most of its levels do."""
    names: list[str] = []
    for predictor, place in design.places():
        used = [design.terms[place.start + i] for i in np.flatnonzero(direction[place])]
        is_whole_label = isinstance(predictor, Levels) and len(used) > max(predictor.count / 2, 1)
        names += [design.owners()[place.start]] if is_whole_label else used
    return names
