"""The natural picture of a season, a model, a descent or a pair of samples."""

import math
from collections.abc import Iterable
from typing import TypeVar, overload

import numpy as np
import polars as pl

from frozenrope.baseball.seasons import Season
from frozenrope.baseball.stats import Team
from frozenrope.core.display import show
from frozenrope.core.errors import FrozenropeError
from frozenrope.models.formula import Formula
from frozenrope.models.model import Model
from frozenrope.models.points import matrix_given
from frozenrope.models.residuals import Score
from frozenrope.numeric.descent import Step
from frozenrope.numeric.inputs import Array, Sample
from frozenrope.numeric.regression import polynomial_regression
from frozenrope.plots.basic import histogram, own_pair
from frozenrope.plots.diagnostics import furthest
from frozenrope.plots.layers import Band, Chart, Curve, Panel, Points, Series, Space
from frozenrope.plots.picture import Plot
from frozenrope.tables.expression import Constant, column_names, numbers, rewritten
from frozenrope.tables.stat import Condition, Stat, Term

R = TypeVar("R")

SMOOTH, MESH = 100, 15


@overload
def plot(subject: Season | Model[R] | Score | Iterable[Step], /) -> Plot: ...
@overload
def plot(xs: Sample, ys: Sample, /, *, degree: int = 1) -> Plot: ...
def plot(subject: object, ys: Sample | None = None, /, *, degree: int = 1) -> Plot:
    """The natural picture of a season, model, score or descent; or `xs, ys` and their line.

    A model of one variable is a curve among its points, of two a surface, and of more its actual
    values against its fitted ones.
    """
    if ys is not None:
        x, y = own_pair(subject, ys)
        fitted, r_squared = _polynomial(x, y, degree)
        return Plot((Chart((Points(x, y), *fitted), f"R² {show(r_squared, 'rate')}", "x", "y"),))
    match subject:
        case Season():
            return Plot((_season(subject),))
        case Model():
            return Plot((_model(subject),))
        case Score():
            return histogram(subject)
        case Iterable() if (steps := list(subject)) and isinstance(steps[0], Step):
            return Plot((_descent(steps),))
    raise FrozenropeError(
        "plot takes a season, a model from fit, a score, a descent's steps, or xs and ys; "
        f"not a lone {type(subject).__name__}, or a spent descent. For one sample, histogram."
    )


def _season(season: Season) -> Chart:
    xs, ys, residuals = season.runs_per_game, season.win_percentage, season.residuals
    misses, names = residuals["residual"], residuals.frame["label"]
    above = misses >= 0
    sides = [
        Points(xs[above], ys[above], "above the line", "blue"),
        Points(xs[~above], ys[~above], "below the line", "red", hollow=True),
    ]
    named = [furthest(xs[s], ys[s], abs(misses[s]), names.filter(s), 2) for s in (above, ~above)]
    layers = [*sides, *_polynomial(xs, ys, 1)[0], *named]
    title = f"Runs and wins, {season.teams.covers[0]}"
    drawn = tuple(layer for layer in layers if len(layer.xs))
    return Chart(drawn, title, Team.runs_per_game.name, Team.win_percentage.name)


def _polynomial(xs: Array, ys: Array, degree: int) -> tuple[list[Series], float]:
    curve, grid = polynomial_regression(xs, ys, degree), _across(xs, SMOOTH)
    return _fitted(grid, curve.at(grid), *curve.confidence_interval(grid)), curve.r_squared


def _fitted(xs: Array, ys: Array, lows: Array, highs: Array) -> list[Series]:
    known, bounded = np.isfinite(ys), np.isfinite(lows)
    band = Band(xs[bounded], lows[bounded], "95% confidence", "grey", highs=highs[bounded])
    return [Curve(xs[known], ys[known], "least squares", "black"), *[band] * bool(bounded.any())]


def _model(model: Model[R]) -> Panel:
    formula, frame = model.formula, model.rows.frame
    variables, response = _variables(formula), formula.response.name
    title = f"{formula.title}, R² {show(model.r_squared, 'rate')}"
    if not (0 < len(variables) <= 2 and all(isinstance(each, Stat) for each in variables)):
        return _actual_against_fitted(model, title)
    columns, ys = [numbers(v.node, frame) for v in variables], numbers(formula.response.node, frame)
    grids = np.meshgrid(*(_across(xs, SMOOTH if len(columns) == 1 else MESH) for xs in columns))
    given = {v.node: pl.Series(grid.ravel()) for v, grid in zip(variables, grids, strict=True)}
    matrix = matrix_given(formula, given)
    heights = (matrix @ model.solution.coefficients).reshape(grids[0].shape)
    if len(variables) == 1:
        fitted = _fitted(grids[0], heights, *model._band(matrix, 0.95, math.inf))
        return Chart((Points(columns[0], ys), *fitted), title, variables[0].name, response)
    return Space(
        np.column_stack([*columns, ys]),
        model.residuals.frame["label"],
        np.array([*grids, heights]),
        _actual_against_fitted(model, title),
        *(title, variables[0].name, variables[1].name, response),
    )


def _variables(formula: Formula[R]) -> list[Term[R]]:
    """The terms that the others are made from: of age and age², only age."""
    nodes = {term.node for term in formula.factors}

    def is_free(term: Term[R]) -> bool:
        rest = rewritten(term.node, lambda n: Constant(0) if n in nodes - {term.node} else None)
        return any(column_names(rest)) or not isinstance(term, Stat | Condition)

    return list(filter(is_free, formula.factors))


def _actual_against_fitted(model: Model[R], title: str) -> Chart:
    xs, ys, response = model.residuals["fitted"], model.residuals["actual"], model.formula.response
    diagonal = Curve(_across(xs, 2), _across(xs, 2), colour="black")
    named = furthest(xs, ys, abs(ys - xs), model.residuals.frame["label"])
    return Chart((Points(xs, ys), diagonal, named), title, f"fitted {response.name}", response.name)


def _descent(steps: list[Step]) -> Chart:
    at, costs = np.array([(step.number, step.cost) for step in steps]).T
    return Chart((Curve(at, costs),), "Gradient descent", "step", "cost", bool(costs.min() > 0))


def _across(xs: Array, count: int) -> Array:
    return np.linspace(xs.min(), xs.max(), count)
