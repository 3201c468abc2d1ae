"""`plot`, which picks the picture that suits a season, a model, a descent or two samples."""

from collections.abc import Iterable
from typing import TypeVar, overload

import numpy as np

from frozenrope.baseball.seasons import Season
from frozenrope.baseball.stats import Team
from frozenrope.core.display import show
from frozenrope.core.errors import FrozenropeError
from frozenrope.models.fitted import Fitted
from frozenrope.models.model import ChanceModel, Model
from frozenrope.models.scores import ChanceScore, Score
from frozenrope.numeric.descent import Step
from frozenrope.numeric.inputs import Array, Sample
from frozenrope.numeric.regression import polynomial_regression
from frozenrope.plots.basic import Pairs, own_pair, rule
from frozenrope.plots.chances import observed_shares, plot_calibration
from frozenrope.plots.diagnostics import furthest
from frozenrope.plots.drawn import axis_of
from frozenrope.plots.histograms import histogram
from frozenrope.plots.layers import Axis, Band, Chart, Curve, Points, Series
from frozenrope.plots.picture import Plot
from frozenrope.plots.surfaces import heat_map, response_axis, space_of, stats_of
from frozenrope.tables.stat import Stat

R = TypeVar("R")

SMOOTH = 100


@overload
def plot(subject: Season | Fitted[R] | Score | Iterable[Step], /) -> Plot: ...
@overload
def plot(pairs: Pairs, /, *, degree: int = 1) -> Plot: ...
@overload
def plot(xs: Sample, ys: Sample, /, *, degree: int = 1) -> Plot: ...
def plot(subject: object, ys: Sample | None = None, /, *, degree: int = 1) -> Plot:
    """The natural picture of a season, model, score or descent; or some points and their line.

    A model of one variable is a curve among its points, of two a surface, and of more its actual
    values against its fitted ones. For a chance those are a curve, a heat map and a calibration.

    >>> plot(season(2014)).save("runs_and_wins.png")
    """
    if ys is not None:
        return _with_line(*own_pair(subject, ys), degree)
    match subject:
        case Season():
            return Plot((_season(subject),))
        case Fitted():
            return _model(subject)
        case ChanceScore():
            return plot_calibration(subject)
        case Score():
            return histogram(subject)
    items = list(subject) if isinstance(subject, Iterable) else []
    if items and isinstance(items[0], Step):
        return Plot((_descent(items),))
    if items and isinstance(items[0], tuple | list | np.ndarray):
        return _with_line(*own_pair(items, None), degree)
    raise FrozenropeError(
        "plot takes a season, a model from fit, a score, a descent's steps, xs and ys, or pairs; "
        f"not a lone {type(subject).__name__}, or a spent descent. For one sample, histogram."
    )


def _with_line(xs: Array, ys: Array, degree: int) -> Plot:
    fitted, r_squared = _polynomial(xs, ys, degree)
    title = f"R² {show(r_squared, 'rate')}"
    return Plot((Chart((Points(xs, ys), *fitted), title, Axis("x"), Axis("y")),))


def _season(season: Season) -> Chart:
    xs, ys, residuals = season.runs_per_game, season.win_percentage, season.residuals
    misses, names = residuals["residual"], np.array(residuals.labels)
    above = misses >= 0
    sides = [
        Points(xs[above], ys[above], "above the line", "blue"),
        Points(xs[~above], ys[~above], "below the line", "red", hollow=True),
    ]
    named = [furthest(xs[s], ys[s], abs(misses[s]), names[s].tolist(), 2) for s in (above, ~above)]
    layers = [*sides, *_polynomial(xs, ys, 1)[0], *named]
    title = f"Runs and wins, {season.teams.provenance.covers[0]}"
    drawn = tuple(layer for layer in layers if len(layer.xs))
    return Chart(drawn, title, axis_of(Team.runs_per_game), axis_of(Team.win_percentage))


def _polynomial(xs: Array, ys: Array, degree: int) -> tuple[list[Series], float]:
    curve, grid = polynomial_regression(xs, ys, degree), _across(xs)
    layers = _fitted("least squares", grid, curve.at(grid), *curve.confidence_interval(grid))
    return layers, curve.r_squared


def _fitted(title: str, xs: Array, ys: Array, lows: Array, highs: Array) -> list[Series]:
    known, bounded = np.isfinite(ys), np.isfinite(lows)
    band = Band(xs[bounded], lows[bounded], "95% confidence", "grey", highs=highs[bounded])
    return [Curve(xs[known], ys[known], title, "black"), *([band] if bounded.any() else [])]


def _model(model: Fitted[R]) -> Plot:
    stats, title = stats_of(model), model.title
    if isinstance(model, Model):
        title += f", R² {show(model.r_squared, 'rate')}"
    if len(stats) == 1:
        return Plot((_curve(model, stats[0], title),))
    if isinstance(model, ChanceModel):
        return heat_map(model) if len(stats) == 2 else plot_calibration(model)
    flat = _actual_against_fitted(model, title)
    return Plot((space_of(model, title, flat) if len(stats) == 2 else flat,))


def _curve(model: Fitted[R], stat: Stat[R], title: str) -> Chart:
    xs = stat(model.rows)
    grid, rows = _across(xs), Points(xs, model.residuals["actual"])
    if isinstance(model, ChanceModel):
        rows = observed_shares(xs, model.score(model.rows))
    name = "least squares" if isinstance(model, Model) else "fitted"
    fitted = _fitted(
        name, grid, model.predict({stat: grid}), *model.confidence_interval({stat: grid})
    )
    return Chart((rows, *fitted), title, axis_of(stat, xs), response_axis(model))


def _actual_against_fitted(model: Fitted[R], title: str) -> Chart:
    xs, ys, up = model.residuals["fitted"], model.residuals["actual"], response_axis(model)
    layers = (
        Points(xs, ys),
        rule(0, 0, 1, colour="black"),
        furthest(xs, ys, abs(ys - xs), model.residuals.labels),
    )
    return Chart(layers, title, Axis(f"fitted {up.label}", up.style), up)


def _descent(steps: list[Step]) -> Chart:
    at, costs = np.array([(step.number, step.cost) for step in steps]).T
    return Chart(
        (Curve(at, costs),),
        "Gradient descent",
        Axis("step"),
        Axis("cost", is_log=bool(costs.min() > 0)),
    )


def _across(xs: Array) -> Array:
    return np.linspace(xs.min(), xs.max(), SMOOTH)
