"""Least squares in which some labels' effects are pulled toward zero.

Each such label has a ratio: the variance of its effects over that of the rows. The largest label
is eliminated once, and any ratios then take only a small dense system.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from attrs import evolve, frozen

from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.elimination import Elimination, eliminate
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.solution import Covariance


@frozen(eq=False)
class Labelled:
    """A design whose last predictors are the shrunk labels, ready to solve for any ratios."""

    eliminated: Elimination
    places: tuple[slice, ...]  # of each shrunk label, among the terms

    @property
    def largest(self) -> int:
        return self.places.index(self.eliminated.place)


@frozen(eq=False)
class Penalised:
    """The solution for one set of ratios."""

    centred: Array
    covariance: Callable[[], Covariance]  # costly, and a search for the ratios can do without it
    squares: float  # of the residuals, with the penalty
    log_determinant: float
    traces: Array  # for each label, the slope of the log determinant in its ratio
    pulls: Array  # for each label, how fast the squares fall with its ratio


def with_labels(design: Design, labels: tuple[Levels, ...]) -> Design:
    names = tuple(name for label in labels for name in [label.name] * label.count)
    return evolve(design, names=design.names + names, predictors=design.predictors + labels)


def labelled(design: Design, count: int, origin: Array) -> Labelled:
    """From a design whose last `count` predictors are shrunk."""
    shrunk = [(each, place) for each, place in design.places() if isinstance(each, Levels)][-count:]
    largest = max(shrunk, key=lambda each: each[0].count)
    return Labelled(eliminate(design, origin, *largest), tuple(place for _, place in shrunk))


def penalised(problem: Labelled, ratios: Array) -> Penalised:
    """Every formula multiplies by a ratio and none divides, so that a ratio may be zero."""
    from scipy.linalg import cholesky, solve_triangular

    eliminated, ratio = problem.eliminated, ratios[problem.largest]
    owners = np.full(len(eliminated.origin), -1)
    for i, place in enumerate(problem.places):
        owners[place] = i
    owners = owners[eliminated.kept[:-1]]  # for each kept term, its shrunk label or −1

    # What shrinking leaves of each level's average goes back into the kept columns' products.
    first, growths = eliminated.first, 1 + ratio * eliminated.squares
    averages, left = eliminated.averages[:, first:], eliminated.squares / growths
    rooted = averages * np.sqrt(left)[:, None]
    products = eliminated.products[first:, first:] + rooted.T @ rooted

    scales = np.where(owners < 0, 1, np.sqrt(ratios[owners]))
    system = products[:-1, :-1] * np.outer(scales, scales) + np.diag(owners >= 0)
    lower = cholesky(system, lower=True)
    factor = solve_triangular(lower, np.diag(scales), lower=True).T
    mix = np.append(factor @ (factor.T @ products[:-1, -1]), -1)

    def slopes(own: Array, crossed: Array) -> tuple[float, float]:
        explained = np.square(crossed[:, :-1] @ factor).sum()
        return float(own.sum() - explained), float(np.square(crossed @ mix).sum())

    each_label = [
        slopes(left, averages * left[:, None])
        if i == problem.largest
        else slopes(np.diagonal(products)[:-1][owners == i], products[:-1][owners == i])
        for i in range(len(ratios))
    ]
    traces, pulls = np.transpose(each_label)
    return Penalised(
        eliminated.lifted(mix, ratio * left)[:-1],
        cache(partial(eliminated.covariance, factor, np.sqrt(ratio / growths), ratio * left)),
        float(-products[-1] @ mix),
        float(np.log(growths).sum() + 2 * np.log(np.diagonal(lower)).sum()),
        traces,
        pulls,
    )


def effect_errors(covariance: Covariance, fixed: int) -> Array:
    """Each term's error if the first `fixed` coefficients were known, as lme4 reports it."""
    basis = np.linalg.qr(covariance.factor[:fixed].T)[0]
    left = covariance.factor - (covariance.factor @ basis) @ basis.T
    return np.asarray(np.sqrt(np.vecdot(left, left) + covariance.own**2))
