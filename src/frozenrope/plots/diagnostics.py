"""The pictures by which a statistician checks a model."""

from typing import TypeVar

import numpy as np
import polars as pl

from frozenrope.core.errors import FrozenropeError
from frozenrope.models.model import Model, require_models
from frozenrope.models.residuals import Score
from frozenrope.numeric.inference import Fit
from frozenrope.numeric.inputs import Array
from frozenrope.plots.layers import Callouts, Chart, Curve, Forest, Points
from frozenrope.plots.picture import Plot

R = TypeVar("R")

NAMED = 3


def plot_residuals(of: Model[R] | Score) -> Plot:
    """Residuals against fitted values, where a curve or a funnel shows what the model misses."""
    table = of.residuals
    xs, ys = table["fitted"], table["residual"]
    layers = zero_line(xs), Points(xs, ys), furthest(xs, ys, abs(ys), table.frame["label"])
    return Plot((Chart(layers, "Residuals against fitted values", "fitted", "residual"),))


def plot_qq(model: Model[R]) -> Plot:
    """Standardised residuals against the normal distribution's quantiles."""
    from scipy.special import ndtri

    rows = _standardised(model).sort("standardised")
    ys = rows["standardised"].to_numpy()
    xs = ndtri((np.arange(len(ys)) + 0.5) / len(ys))
    ends = xs[[0, -1]]
    diagonal = Curve(ends, ends, colour="grey", dashed=True)
    layers = diagonal, Points(xs, ys), furthest(xs, ys, abs(ys), rows["label"])
    return Plot((Chart(layers, "Normal Q-Q", "normal quantile", "standardised residual"),))


def plot_leverage(model: Model[R]) -> Plot:
    """Standardised residuals against leverage, naming the rows with the most Cook's distance."""
    rows = _standardised(model)
    xs, ys, pull = (rows[n].to_numpy() for n in ("leverage", "standardised", "cooks_distance"))
    layers = zero_line(xs), Points(xs, ys), furthest(xs, ys, pull, rows["label"])
    return Plot((Chart(layers, "Residuals against leverage", "leverage", "standardised residual"),))


def plot_coefficients(model: Fit, *, level: float = 0.95) -> Plot:
    """Each coefficient but the intercept, with its confidence interval."""
    shown = model.estimates[model.has_intercept :] or model.estimates
    estimates, lows, highs = np.array([(c.estimate, *c.interval(level)) for c in shown]).T
    title = f"Coefficients, with {100 * level:g}% intervals"
    return Plot((Forest(tuple(c.name for c in shown), estimates, lows, highs, title, "estimate"),))


def furthest(xs: Array, ys: Array, by: Array, names: pl.Series, count: int = NAMED) -> Callouts:
    """The names of the points that are highest by some measure."""
    rows = np.argsort(-by)[:count]
    return Callouts(xs[rows], ys[rows], colour="black", texts=tuple(names[rows]))


def zero_line(xs: Array) -> Curve:
    return Curve(np.array([xs.min(), xs.max()]), np.zeros(2), colour="grey", dashed=True)


def _standardised(model: Model[R]) -> pl.DataFrame:
    require_models("This plot", model)
    rows = model.residuals.frame.filter(pl.col("standardised").is_finite())
    if not rows.height:
        raise FrozenropeError("The fit is exact, so it has no standardised residuals to draw.")
    return rows
