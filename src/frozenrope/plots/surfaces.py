"""A model of two variables: from above, or in three dimensions."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.models.fitted import Fitted, require_models
from frozenrope.models.model import ChanceModel
from frozenrope.numeric.inputs import Array
from frozenrope.plots.drawn import axis_of
from frozenrope.plots.layers import Axis, Chart, Heat, Space
from frozenrope.plots.picture import Plot
from frozenrope.tables.stat import Stat

R = TypeVar("R")

FINE, COARSE = 120, 15  # steps along each side
MANY, OUTLYING = 2_000, 0.002  # among so many rows, this share at each end is left off the map


def heat_map(model: Fitted[R]) -> Plot:
    """Any model of two variables from above, with contours.

    >>> heat_map(fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2014))).save("map.png")
    """
    require_models("heat_map", model)
    stats = stats_of(model)
    if len(stats) != 2:
        has = listed(each.name for each in model.variables) or "none"
        raise FrozenropeError(f"A heat map takes a model of two numbers, and this one has {has}.")
    columns = [stat(model.rows) for stat in stats]
    trim = OUTLYING if model.n > MANY else 0
    xs, ys = (
        np.linspace(np.quantile(each, trim), np.quantile(each, 1 - trim), FINE) for each in columns
    )
    values = _heights(model, stats, np.meshgrid(xs, ys))
    is_a_chance = isinstance(model, ChanceModel)
    up = response_axis(model)
    heat = Heat(xs, ys, up.label, "black", values=values, style=up.style, is_a_chance=is_a_chance)
    across, along = (axis_of(stat, each) for stat, each in zip(stats, columns, strict=True))
    return Plot((Chart((heat,), f"{up.label} by {across.label} and {along.label}", across, along),))


def space_of(model: Fitted[R], title: str, edge_on: Chart) -> Space:
    stats, residuals = stats_of(model), model.residuals
    columns = [stat(model.rows) for stat in stats]
    grids = np.meshgrid(*(np.linspace(each.min(), each.max(), COARSE) for each in columns))
    return Space(
        np.column_stack([*columns, residuals["actual"]]),
        residuals["fitted"],
        residuals.labels,
        np.array([*grids, _heights(model, stats, grids)]),
        edge_on,
        title,
        axis_of(stats[0], columns[0]),
        axis_of(stats[1], columns[1]),
        response_axis(model),
    )


def stats_of(model: Fitted[R]) -> list[Stat[R]]:
    """A model's variables, if they are all numbers that a chart can run along."""
    stats = [each for each in model.variables if isinstance(each, Stat)]
    return stats if len(stats) == len(model.variables) else []


def response_axis(model: Fitted[R]) -> Axis:
    if isinstance(model, ChanceModel):
        return Axis(f"chance of {model.response.name}", "percent")
    return axis_of(model.response, model.residuals["actual"])


def _heights(model: Fitted[R], stats: Sequence[Stat[R]], grids: Sequence[Array]) -> Array:
    at = {stat: grid.ravel() for stat, grid in zip(stats, grids, strict=True)}
    return np.reshape(model.predict(at), grids[0].shape)
