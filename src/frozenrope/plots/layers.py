"""What a picture is made of, apart from how it is drawn."""

from itertools import cycle
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from frozenrope.core.display import Style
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
MORE_COLOURS = ("#332288", "#999933", "#882255", "#44AA99", "#661100", "#AA4499", "#6699CC")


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
    weights: Array | None = None  # how many rows each point stands for


@frozen(eq=False, repr=False, kw_only=True)
class Curve(Series):
    """Points joined in order."""


@frozen(eq=False, repr=False, kw_only=True)
class Band(Series):
    """The area from `ys` up to `highs`."""

    highs: Array


@frozen(eq=False, repr=False, kw_only=True)
class Tally(Series):
    """A histogram's values, in `xs`. They are binned only when drawn, so overlays share bins."""

    bins: int | None = None


@frozen(eq=False, repr=False)
class Bars(Series):
    """Counts in `ys`, between the edges in `xs`."""


@frozen(eq=False, repr=False, kw_only=True)
class Rule(Series):
    """A line through one point that crosses the whole chart. An infinite slope is upright."""

    slope: float


@frozen(eq=False, repr=False, kw_only=True)
class Heat(Series):
    """A value for each of `ys` by each of `xs`, named by the title."""

    values: Array
    style: Style = "general"
    is_a_chance: bool = False


@frozen(eq=False, repr=False, kw_only=True)
class Callouts(Series):
    """Names for some points. The title says how they were chosen."""

    texts: tuple[str, ...]


@frozen(eq=False, repr=False)
class Axis(Value):
    label: str = ""
    style: Style = "general"
    limits: tuple[float, float] | None = None
    is_log: bool = False

    def __or__(self, other: "Axis") -> "Axis":
        """This axis, with the other's settings where it has none."""
        style = other.style if self.style == "general" else self.style
        return Axis(
            self.label or other.label,
            style,
            self.limits or other.limits,
            self.is_log or other.is_log,
        )


PLAIN = Axis()


@frozen(eq=False, repr=False)
class Chart(Value):
    """Layers on one pair of axes."""

    layers: tuple[Series, ...]
    title: str = ""
    x: Axis = PLAIN
    y: Axis = PLAIN

    def coloured(self) -> list[Series]:
        """The layers, each without a colour given the next that is free."""
        taken = {layer.colour for layer in self.layers if not isinstance(layer, Callouts | Rule)}
        free = cycle([name for name in (*PALETTE, *MORE_COLOURS) if name not in taken] or PALETTE)
        return [each if each.colour else evolve(each, colour=next(free)) for each in self.layers]


@frozen(eq=False, repr=False)
class Ranking(Value):
    """Named values, one to a row: as points with their intervals, or as bars if they have none."""

    names: tuple[str, ...]
    values: Array
    intervals: Array | None  # a row of lows, and one of highs
    title: str = ""
    x: Axis = PLAIN
    y: Axis = PLAIN


@frozen(eq=False, repr=False)
class Space(Value):
    """Points and a surface in three dimensions. A terminal shows `edge_on` instead."""

    points: Array  # rows of x, y, z
    heights: Array  # of the surface, under or over each point
    names: tuple[str, ...]
    surface: Array  # grids of x, y, z
    edge_on: Chart
    title: str = ""
    x: Axis = PLAIN
    y: Axis = PLAIN
    z: Axis = PLAIN

    def sample(self, most: int) -> tuple[Indices, str]:
        """Which points to draw, since too many would hide the surface; and a title that says so."""
        n = len(self.points)
        if n <= most:
            return np.arange(n), self.title
        chosen = np.random.default_rng(0).choice(n, most, replace=False)
        return np.asarray(chosen, np.intp), f"{self.title} ({most:,} of {n:,} points)"


Panel: TypeAlias = Chart | Ranking | Space
