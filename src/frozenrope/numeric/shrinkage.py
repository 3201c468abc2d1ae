"""Effects pulled toward zero by as much as the data say: random intercepts, by REML."""

import math
from collections.abc import Callable

import numpy as np
from attrs import evolve, frozen

from frozenrope.core.errors import FitError
from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.elimination import solution_on_rows
from frozenrope.numeric.estimate import Estimate, Shrinkage
from frozenrope.numeric.floating import origin_of
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.penalised import effect_errors, labelled, penalised, with_labels
from frozenrope.numeric.precision import solve
from frozenrope.numeric.solution import Solution

LARGEST_GROWTH = 25.0  # a log: beyond it the rows have no scatter left, to float64
FLAT_SLOPE = 1e-2  # the search's variables are in about standard errors


@frozen(eq=False)
class Ruler:
    """Measures each label's ratio so that a step of 1 matters about equally, and 0 is zero.

    It is scaled by the levels' weights, so the units of the weights change nothing.
    """

    sizes: Array  # each label's average weight for a level
    roots: Array  # of its number of levels

    @staticmethod
    def of(labels: tuple[Levels, ...], weights: Array) -> "Ruler":
        counts = np.array([label.count for label in labels])
        return Ruler(weights.sum() / counts, np.sqrt(counts))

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


def restricted_likelihood(design: Design, labels: tuple[Levels, ...]) -> Estimate:
    """Least squares with each label's effects shrunk, by the spreads that REML finds likeliest."""
    _require_estimable(design, labels)
    rows, freedom = with_labels(design, labels), design.n - len(design.terms)
    problem = labelled(rows, len(labels), origin_of(rows, 0))
    ruler = Ruler.of(labels, design.row_weights)

    def criterion(at: Array) -> tuple[float, Array]:
        fit = penalised(problem, ruler.ratios(at))
        per_row = 1 + math.log(2 * math.pi * fit.squares / freedom)
        slopes = (fit.traces - freedom * fit.pulls / fit.squares) * ruler.slopes(at)
        return fit.log_determinant + freedom * per_row, slopes

    best = lowest_point(criterion, ruler.start, ruler.bounds)
    ratios = ruler.ratios(best)
    fit = penalised(problem, ratios)
    scale = math.sqrt(fit.squares / freedom)
    solution = solution_on_rows(rows, problem.eliminated.origin, fit.centred, fit.covariance())
    return Estimate(
        terms=design.terms,
        has_intercept=design.intercept,
        solution=solution,
        log_likelihood=float(np.log(design.row_weights).sum() - criterion(best)[0]) / 2,
        scale=scale,
        degrees_of_freedom=math.inf,
        shrunk=shrinkages(solution, problem.places, ratios, scale),
    )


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
