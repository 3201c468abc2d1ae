"""Newton's steps for many variances, by their average information.

A step takes one solution where a search takes many. The penalties must be of single coefficients.
"""

import math
from typing import NamedTuple

import numpy as np

from frozenrope.numeric.inputs import Array
from frozenrope.numeric.penalised import Penalised, Shrinking

NUDGE = 1e-5
LONGEST_STEP, LEAST_BEND = 3.0, 0.02  # of a variance's parameter, which is about its log
KEPT_DAMPING = 0.5  # after a step that didn't overshoot


class VarianceStep(NamedTuple):
    start: Array
    end: Array
    slopes: Array  # of the criterion, at the start
    damping: Array  # what each parameter's information was found to lack

    @property
    def length(self) -> float:
        """In standard errors."""
        return math.sqrt(abs(self.slopes @ (self.end - self.start)) / 2)


def variance_step(
    fit: Penalised, layout: Shrinking, at: Array, precision: float, last: VarianceStep | None
) -> VarianceStep:
    def variances(at: Array) -> Array:
        return np.concatenate([root.ravel() for root in layout.roots(at)]) ** 2

    slopes = layout.with_prior(at, 0, layout.slopes(at, fit.slopes(precision)))[1]
    changes = np.transpose([variances(at + by) - variances(at) for by in NUDGE * np.eye(len(at))])
    bends = precision * fit.unexplained(changes / NUDGE * np.concatenate(fit.pulls))
    damping = np.zeros(len(at)) if last is None else _damping(last, at, slopes, np.diagonal(bends))
    bends += np.diag(damping + LEAST_BEND)
    lows, highs = np.transpose(layout.bounds)
    free = np.flatnonzero(np.where(slopes > 0, at > lows, at < highs))
    step = np.zeros(len(at))
    step[free] = -np.linalg.solve(bends[np.ix_(free, free)], slopes[free])
    end = np.clip(at + step.clip(-LONGEST_STEP, LONGEST_STEP), lows, highs)
    return VarianceStep(at, end, slopes, damping)


def _damping(last: VarianceStep, at: Array, slopes: Array, bends: Array) -> Array:
    """Where the rows say little, the average information is too small, and a step overshoots."""
    moves = at - last.start
    has_overshot = (slopes * moves > 0) & (last.slopes * moves < 0)
    secants = (slopes - last.slopes) / np.where(has_overshot, moves, 1)
    return np.where(
        has_overshot, np.maximum(secants - bends, last.damping), KEPT_DAMPING * last.damping
    )
