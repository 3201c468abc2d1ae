"""Chances beside what happened."""

from typing import TypeVar

import numpy as np

from frozenrope.core.errors import FrozenropeError
from frozenrope.models.model import ChanceModel
from frozenrope.models.scores import ChanceScore
from frozenrope.numeric.inputs import Array, Indices, whole_number
from frozenrope.plots.basic import rule
from frozenrope.plots.layers import Axis, Chart, Points
from frozenrope.plots.picture import Plot

R = TypeVar("R")

MOST_VALUES = 80  # of a variable, that each get a point of their own
LEAST_IN_A_BIN = 20  # trials


def plot_calibration(of: ChanceModel[R] | ChanceScore, *, bins: int = 10) -> Plot:
    """How often things happened, against the chance they were given. True chances lie on the line.

    >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(1996, 2019))
    >>> plot_calibration(playoffs).save("calibration.png")
    """
    if not isinstance(of, ChanceModel | ChanceScore):
        raise FrozenropeError("plot_calibration takes a model of chances, or its score.")
    score = of if isinstance(of, ChanceScore) else of.score(of.rows)
    chances, count = score.residuals["fitted"], whole_number(bins, "bins", 1)
    groups = np.minimum(chances / chances.max() * count, count - 1).astype(int)
    layers = rule(0, 0, 1, "as often as the chance says"), _shares(chances, groups, score)
    across, up = Axis("predicted chance", "percent"), Axis("observed share", "percent")
    return Plot((Chart(layers, f"Calibration of {score.response}", across, up),))


def observed_shares(xs: Array, score: ChanceScore) -> Points:
    """The share of successes at each value of a variable, or in each of some bins of it."""
    distinct, groups = np.unique(xs, return_inverse=True)
    if len(distinct) > MOST_VALUES or 2 * len(distinct) > score.trials.sum():
        count = int(np.clip(score.trials.sum() / LEAST_IN_A_BIN, 4, MOST_VALUES / 2))
        groups = np.minimum((xs - xs.min()) / np.ptp(xs) * count, count - 1).astype(int)
    return _shares(xs, groups, score)


def _shares(xs: Array, groups: Indices, score: ChanceScore) -> Points:
    trials, x_totals, successes = (
        np.bincount(groups, score.trials * each) for each in (1, xs, score.residuals["actual"])
    )
    at = trials > 0
    return Points(
        x_totals[at] / trials[at],
        successes[at] / trials[at],
        "observed",
        "blue",
        weights=trials[at].astype(float),
    )
