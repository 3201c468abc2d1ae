"""Chances and counts by Newton's method, each of whose steps is a least-squares problem."""

import math
from collections.abc import Callable

import numpy as np
from attrs import evolve

from frozenrope.core.errors import FitError
from frozenrope.numeric.design import Design, Observations, Stream, blocks_of, require_enough
from frozenrope.numeric.estimate import Estimate
from frozenrope.numeric.families import Counting
from frozenrope.numeric.floating import FAR, origin_of
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.precision import is_wide, solve
from frozenrope.numeric.separation import require_overlap
from frozenrope.numeric.solution import Solution
from frozenrope.numeric.solver import Doubt

MOST_STEPS, MOST_HALVINGS = 200, 40
NEAR = 1e-4  # a step's length, in standard errors, below which it may be the last
CONVERGED = 2e-8  # a step that moves no row's score by more than this is the last
LONG, THINNED = 50_000, 16  # more rows than this start from a fit to every sixteenth


def greatest_likelihood(rows: Observations, family: Counting, is_scaled: bool) -> Estimate:
    """The likeliest coefficients. Errors that are scaled allow for the rows' own dispersion."""
    head, solution = rows.head, likeliest(rows, family)

    def measures(block: Design) -> Array:
        scores = solution.fitted(block)
        misses, variances = family.misses_and_variances(scores, block)
        likelihoods = family.log_likelihoods(scores, block)
        shortfalls = family.best_log_likelihoods(block) - likelihoods
        each = [likelihoods + family.log_arrangements(block), shortfalls, misses**2 / variances]
        return np.asarray(np.array(each) @ block.row_weights)

    log_likelihood, shortfall, pearson = sum(map(measures, blocks_of(rows)), np.zeros(3)).tolist()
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


def likeliest(rows: Observations, family: Counting) -> Solution:
    """The top of the likelihood, or an error that names the terms which leave it with none."""
    require_enough(rows.n, len(rows.head.terms))
    origin = np.append(origin_of(rows.head, FAR)[:-1], 0)
    near_zero = rows.mapped(lambda part: part.about(origin))
    coefficients, step = _climb(_in_blocks(near_zero), family, _start(near_zero, family))
    return step.at(coefficients, origin)


def _start(rows: Observations, family: Counting) -> Array:
    if isinstance(rows, Design) and rows.n > LONG and not is_wide(rows):
        few = rows.take(np.arange(0, rows.n, THINNED))
        try:
            return _drawn_nearer(*_climb(few, family, _start(few, family)), rows, family)
        except FitError:
            pass  # what is wrong with a few of the rows may not be wrong with all

    def from_responses(part: Design) -> Design:
        scores = family.first_scores(part)
        step = family.linearised(scores, part)
        return evolve(step, response=step.response + scores)

    return solve(rows.mapped(from_responses), _keeps_errors).coefficients


def _drawn_nearer(start: Array, of_few: Solution, rows: Design, family: Counting) -> Array:
    """Two steps on all the rows that borrow the curvature of the few, which is the costly part."""

    def step_from(coefficients: Array) -> tuple[Array, float]:
        def slope(block: Design) -> Array:
            misses, _ = family.misses_and_variances(block.times(coefficients), block)
            return block.totals(misses * block.row_weights)

        slopes = sum(map(slope, blocks_of(rows)), np.zeros(len(start)))
        origin = of_few.origin[:-1]
        step = of_few.whitener.times(slopes - origin * slopes[0]) / THINNED
        step[0] -= origin @ step
        return step, float(step @ slopes)

    first, first_square = step_from(start)
    second, second_square = step_from(start + first)
    return start + first + second if second_square < first_square / 10 else start


def _climb(rows: Observations, family: Counting, start: Array) -> tuple[Array, Solution]:
    """The coefficients at the top, and the last step's solution, which holds their errors."""
    near = NEAR * math.sqrt(rows.head.row_weights.mean())
    coefficients, step = start, _step_from(start, rows, family)
    for _ in range(MOST_STEPS):
        if step.fitted_norm < near:
            moved = _reach(step.coefficients, rows)
            if moved < CONVERGED or moved < 1e-12 * _reach(coefficients, rows):
                return coefficients + step.coefficients, step
            if moved > 0.1:
                require_overlap(rows, family, step.coefficients)
        coefficients, step = _advanced(coefficients, step, rows, family)
    raise _no_top()


def _advanced(
    coefficients: Array, step: Solution, rows: Observations, family: Counting
) -> tuple[Array, Solution]:
    """One step on, halved for as long as it overshoots; and the step that follows it."""
    for halvings in range(MOST_HALVINGS):
        trial = coefficients + step.coefficients / 2**halvings
        try:
            following = _step_from(trial, rows, family)
        except FitError:  # so many rows are certain that the others determine nothing
            require_overlap(rows, family, step.coefficients)
            continue
        if following.fitted_norm < step.fitted_norm:
            return trial, following
        before, after = (_deviance(each, rows, family) for each in (coefficients, trial))
        if after <= before * (1 + 1e-12):
            return trial, following
    raise _no_top()


def _step_from(coefficients: Array, rows: Observations, family: Counting) -> Solution:
    linearised = rows.mapped(lambda part: family.linearised(part.times(coefficients), part))
    return solve(linearised, _keeps_errors)


def _keeps_errors(_: Solution, doubt: Doubt) -> bool:
    """A step's own rounding is corrected by the next step, so only its errors must be right."""
    return bool(doubt.in_errors <= 1)


def _reach(coefficients: Array, rows: Observations) -> float:
    return max(float(abs(part.times(coefficients)).max(initial=0)) for part in rows.parts())


def _deviance(coefficients: Array, rows: Observations, family: Counting) -> float:
    return _total(rows, lambda block: family.deviances(block.times(coefficients), block))


def _null_deviance(rows: Observations, family: Counting, has_constant: bool) -> float:
    """The deviance of one rate for every row, or of a score of zero if there is no constant."""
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


def _no_top() -> FitError:
    return FitError(
        "The fit did not converge. Some terms may all but separate the outcomes; "
        "drop one, or fit more rows."
    )
