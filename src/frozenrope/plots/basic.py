"""Layers of plain numbers, lines to read a chart against, and pictures side by side."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Literal, SupportsFloat, TypeAlias, overload

import numpy as np

from frozenrope.core import FrozenropeError
from frozenrope.numeric import (
    Array,
    Sample,
    finite_number,
    named_columns,
    paired,
    require_finite,
)
from frozenrope.plots.picture import Plot
from frozenrope.plots.spec import Chart, Points, Rule

Pairs: TypeAlias = Iterable[tuple[SupportsFloat, SupportsFloat]]
"""Points, as `zip(xs, ys)` gives them."""

SHARED: dict[object, str] = {False: "", True: "xy", "x": "x", "y": "y"}


@overload
def points(xs: Sample, ys: Sample, *, title: str = "", colour: str | None = None) -> Plot: ...
@overload
def points(xs: Pairs, *, title: str = "", colour: str | None = None) -> Plot: ...
def points(
    xs: Sample | Pairs, ys: Sample | None = None, *, title: str = "", colour: str | None = None
) -> Plot:
    """Return a chart of points, from two lists of numbers or from a list of pairs.

    For two stats of a table, use `scatter`. For points with their least-squares line, use `plot`.

    Args:
        xs: Each point's horizontal position. If `ys` is left out, a list of `(x, y)` pairs.
        ys: Each point's vertical position.
        title: The name of these points in the legend.
        colour: Their colour, as `Plot` describes.

    Raises:
        FrozenropeError: If the lists are empty, differ in length, or have a value that is missing
            or infinite.

    Examples:
        >>> chart = points([4.1, 4.8, 3.6], [0.5, 0.59, 0.44], title="teams")
    """
    return Plot((Chart((Points(*own_pair(xs, ys), title, colour),)),))


def diagonal(*, title: str = "", colour: str = "grey") -> Plot:
    """Return the line on which y equals x, to lay over a chart with `+`.

    Args:
        title: The line's name in the legend. By default, it has none.
        colour: Its colour, as `Plot` describes.

    Examples:
        >>> chart = scatter(Team.runs_allowed, Team.runs, teams(2014)) + diagonal(title="even")
    """
    return Plot((Chart((rule(0, 0, 1, title, colour),)),))


def horizontal(y: float, *, title: str = "", colour: str = "grey") -> Plot:
    """Return a horizontal line, to lay over a chart with `+`.

    Args:
        y: The line's height on the vertical axis.
        title: Its name in the legend. By default, it has none.
        colour: Its colour, as `Plot` describes.

    Raises:
        FrozenropeError: If `y` is NaN or infinite.

    Examples:
        >>> chart = plot(season(2014)) + horizontal(0.5, title=".500")
    """
    return Plot((Chart((rule(0, y, 0, title, colour),)),))


def vertical(x: float, *, title: str = "", colour: str = "grey") -> Plot:
    """Return a vertical line, to lay over a chart with `+`.

    Args:
        x: The line's place on the horizontal axis.
        title: Its name in the legend. By default, it has none.
        colour: Its colour, as `Plot` describes.

    Raises:
        FrozenropeError: If `x` is NaN or infinite.

    Examples:
        >>> chart = histogram(Team.wins, teams(2014)) + vertical(81)
    """
    return Plot((Chart((rule(x, 0, math.inf, title, colour),)),))


def panels(
    plots: Iterable[Plot], *, title: str = "", share: bool | Literal["x", "y"] = False
) -> Plot:
    """Return one picture that has several plots side by side, up to three in a row.

    Args:
        plots: The plots, in order.
        title: A heading over them all.
        share: `True` gives every chart the same range on both axes, so that they can be compared by
            eye. `"x"` or `"y"` does that for one axis. Histograms that share the horizontal axis
            share their bins too.

    Raises:
        FrozenropeError: If there are no plots.

    Examples:
        >>> eras = panels([plot(season(1930)), plot(season(1968))], share=True)
    """
    given = [] if isinstance(plots, Plot) else list(plots)
    if not given or not all(isinstance(each, Plot) for each in given):
        raise FrozenropeError("panels takes a list of plots.")
    if share not in SHARED:
        raise FrozenropeError(f"share is True, False, 'x' or 'y', not {share!r}.")
    return Plot(tuple(panel for each in given for panel in each._panels), title, SHARED[share])


def rule(x: float, y: float, slope: float, title: str = "", colour: str = "grey") -> Rule:
    at = [finite_number(value, "The line's position") for value in (x, y)]
    return Rule(np.array(at[:1]), np.array(at[1:]), title, colour, slope=slope)


def own_pair(xs: object, ys: object) -> tuple[Array, Array]:
    """Copies, since a picture must not change when the caller's arrays do."""
    if ys is None:
        columns = list(named_columns(xs).values())
        if len(columns) != 2 and len(columns[0]):
            raise FrozenropeError("Give xs and ys, or pairs of them as in zip(xs, ys).")
        xs, ys = columns[0], columns[-1]
    x, y = paired(xs, ys)
    require_finite(x, "xs")
    require_finite(y, "ys")
    if not len(x):
        raise FrozenropeError("There is nothing to draw: xs and ys are empty.")
    return x.copy(), y.copy()
