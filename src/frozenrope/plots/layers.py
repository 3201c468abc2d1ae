"""What a picture is made of, apart from how it is drawn."""

from itertools import cycle
from typing import TypeAlias

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core.value import Value
from frozenrope.numeric.inputs import Array, Indices

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "black": "#222222",
    "grey": "#888888",
}


@frozen(eq=False, repr=False)
class Series(Value):
    xs: Array
    ys: Array
    title: str = ""
    colour: str | None = None


@frozen(eq=False, repr=False, kw_only=True)
class Points(Series):
    hollow: bool = False
    shades: Array | None = None  # a third variable, shown as colour and named by the title


@frozen(eq=False, repr=False, kw_only=True)
class Curve(Series):
    dashed: bool = False


@frozen(eq=False, repr=False, kw_only=True)
class Band(Series):
    """The area from `ys` up to `highs`."""

    highs: Array


@frozen(eq=False, repr=False)
class Bars(Series):
    """Counts in `ys`, between the edges in `xs`."""


@frozen(eq=False, repr=False, kw_only=True)
class Callouts(Series):
    texts: tuple[str, ...]


@frozen(eq=False, repr=False)
class Chart(Value):
    """Layers on one pair of axes."""

    layers: tuple[Series, ...]
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    log_y: bool = False

    def coloured(self) -> list[Series]:
        """The layers, each without a colour given the next that is free."""
        taken = {layer.colour for layer in self.layers}
        free = cycle([name for name in PALETTE if name not in taken] or PALETTE)
        return [each if each.colour else evolve(each, colour=next(free)) for each in self.layers]


@frozen(eq=False, repr=False)
class Forest(Value):
    """Named estimates with their intervals."""

    names: tuple[str, ...]
    estimates: Array
    lows: Array
    highs: Array
    title: str = ""
    x_label: str = ""
    y_label: str = ""


@frozen(eq=False, repr=False)
class Space(Value):
    """Points and a surface in three dimensions. A terminal shows `edge_on` instead."""

    points: Array  # rows of x, y, z
    names: pl.Series
    surface: Array  # grids of x, y, z
    edge_on: Chart
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    z_label: str = ""

    def sample(self, most: int) -> tuple[Indices, str]:
        """Which points to draw, since too many would hide the surface; and a title that says so."""
        n = len(self.points)
        if n <= most:
            return np.arange(n), self.title
        chosen = np.random.default_rng(0).choice(n, most, replace=False)
        return np.asarray(chosen, np.intp), f"{self.title} ({most:,} of {n:,} points)"


Panel: TypeAlias = Chart | Forest | Space
