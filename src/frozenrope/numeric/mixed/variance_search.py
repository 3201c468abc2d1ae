"""Minimise a criterion over the variance parameters θ, by L-BFGS-B with exact gradients.

Every criterion is on the scale of a deviance, and θ is in about standard errors (see
`penalties.py`), so the same tolerances serve every model.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import TypeAlias

import numpy as np

from frozenrope.core import FitError, progress_line
from frozenrope.numeric.design.inputs import Array
from frozenrope.numeric.mixed.layout import PenaltyLayout

Criterion: TypeAlias = Callable[[Array], tuple[float, Array]]
"""A function that gives its value and its gradient at a point."""

GRADIENT_TOLERANCE = 1e-6  # what a search aims for, unless its caller needs less
# What a search must reach, since rounding may stop it sooner. The optimum is then within a few
# hundredths of a standard error.
MAX_FINAL_GRADIENT = 0.05
MAX_RESTARTS = 3  # each forgets an estimate of the Hessian that may have misled the last
VALUE_TOLERANCE = 1e-15  # so small that the gradient, and not the value, ends a search
REMEMBERED_STEPS = 20  # with so few parameters, a long memory costs nothing


def minimise(
    criterion: Criterion, start: Array, layout: PenaltyLayout, tolerance: float = GRADIENT_TOLERANCE
) -> Array:
    """Return the point at which a criterion is least, or raise an error if none is found.

    The point is θ, followed by any other variables, which are unbounded.
    """
    from scipy.optimize import minimize

    if not len(start):
        return start
    bounds = layout.bounds + [(-math.inf, math.inf)] * (len(start) - len(layout.start))
    # A parameter may end against a bound, except that a label's upper bound is no answer.
    lows, highs = np.transpose(bounds)
    curve_parameters = sum(len(p.start) for p in layout.penalties[: layout.first_label])
    highs[curve_parameters:] = math.inf
    steps = count(1)
    points_by_value = {math.inf: start}

    def recorded_criterion(point: Array) -> tuple[float, Array]:
        value, gradient = criterion(point)
        points_by_value[value] = point.copy()
        return value, gradient

    # A search can leap to a point at which the criterion raises an error. The next one then goes
    # on from the lowest point so far.
    for _ in range(MAX_RESTARTS):
        with suppress(np.linalg.LinAlgError, ValueError), progress_line() as show:
            result = minimize(
                recorded_criterion,
                points_by_value[min(points_by_value)],
                jac=True,
                method="L-BFGS-B",
                bounds=bounds,
                callback=lambda _: show(f"estimating the spreads: step {next(steps)}"),
                options={"ftol": VALUE_TOLERANCE, "gtol": tolerance, "maxcor": REMEMBERED_STEPS},
            )
            projected_gradient = result.x - np.clip(result.x - result.jac, lows, highs)
            if abs(projected_gradient).max() < MAX_FINAL_GRADIENT:
                return np.asarray(result.x)
    raise no_optimum_error()


def no_optimum_error() -> FitError:
    return FitError(
        "The spreads could not be estimated: the rows may have no scatter left, or the terms may "
        "be nearly collinear. Shrink fewer labels, centre the terms, or clip any far-off values."
    )
