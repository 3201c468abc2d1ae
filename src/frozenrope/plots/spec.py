"""What a picture is made of, and what is settled when it is drawn: bins, and shared axes."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import Style, Value
from frozenrope.numeric import Array, Indices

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
MOST_BINS = 80
FLAT = 1e-12
MARGIN = 0.05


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
class Whiskers(Band):
    """A stroke from each of `ys` up to its high."""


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
    """Named values, one to a row: as bars or as points, with any intervals."""

    names: tuple[str, ...]
    values: Array
    intervals: Array | None  # a row of lows, and one of highs
    title: str = ""
    x: Axis = PLAIN
    y: Axis = PLAIN
    has_bars: bool = False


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


@frozen(eq=False, repr=False)
class Matrix(Value):
    """A value for each named row by each named column."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    values: Array
    title: str = ""
    style: Style = "general"
    x: Axis = PLAIN
    y: Axis = PLAIN

    @property
    def limits(self) -> tuple[float, float]:
        """The ends of the colour scale, which is even about zero for correlations."""
        low, high = float(np.nanmin(self.values)), float(np.nanmax(self.values))
        reach = max(-low, high)
        return (-reach, reach) if low < 0 < high or self.rows == self.columns else (low, high)


Panel: TypeAlias = Chart | Ranking | Matrix | Space


def arranged(panels: Sequence[Panel], shared: str) -> list[Panel]:
    charts = [each for each in panels if isinstance(each, Chart)]
    binned = [
        _binned(each, _tallies(charts if "x" in shared else [each]))
        if isinstance(each, Chart)
        else each
        for each in panels
    ]
    layers = [layer for each in binned if isinstance(each, Chart) for layer in each.layers]

    def aligned(chart: Chart) -> Chart:
        across, up = extent(layers, MARGIN)
        x = evolve(chart.x, limits=across) if "x" in shared else chart.x
        return evolve(
            chart,
            x=x,
            y=evolve(chart.y, limits=up) if "y" in shared and not chart.y.is_log else chart.y,
        )

    return [aligned(each) if isinstance(each, Chart) and shared else each for each in binned]


def extent(
    layers: Sequence[Series], margin: float
) -> tuple[tuple[float, float], tuple[float, float]]:
    """The ranges, across and up, that hold these layers. Bars stand on zero."""
    solid = [each for each in layers if not isinstance(each, Rule)] or layers
    rules = [each for each in layers if isinstance(each, Rule)]
    xs = [*(each.xs for each in solid), *(each.xs for each in rules if each.slope == math.inf)]
    ys = [*(each.ys for each in solid), *(each.ys for each in rules if each.slope == 0)]
    ys += [each.highs for each in solid if isinstance(each, Band)]
    across, (bottom, top) = _range(xs, margin), _range(ys, margin)
    return across, (0.0 if any(isinstance(each, Bars) for each in layers) else bottom, top)


def edges_of(values: Array, bins: int | None) -> Array:
    """Whole numbers get bins of a whole width, each centred on the numbers that it holds."""
    wanted = bins or min(round(2 * len(values) ** (1 / 3)), MOST_BINS)  # Rice's rule
    low, high = float(values.min()), float(values.max())
    if (values % 1 == 0).all() and abs(values).max() < 2**50:
        span = high - low + 1
        width = 1 if span <= (bins or MOST_BINS // 2) else math.ceil(span / wanted)
        return low - 0.5 + width * np.arange(math.ceil(span / width) + 1.0)
    if high - low < FLAT * abs(low):  # too alike for floats to put edges between
        return np.array([low - abs(low) / 20, high + abs(high) / 20])
    return np.linspace(low, high, wanted + 1)


def _tallies(charts: Sequence[Chart]) -> list[Tally]:
    return [layer for chart in charts for layer in chart.layers if isinstance(layer, Tally)]


def _binned(chart: Chart, sharing: Sequence[Tally]) -> Chart:
    own = _tallies([chart])
    if not own:
        return chart
    bins = next((each.bins for each in sharing if each.bins), None)
    edges = edges_of(np.concatenate([each.xs for each in sharing]), bins)
    numbers = iter(range(len(own)))

    def bars(tally: Tally) -> Bars:
        title = tally.title or (f"sample {next(numbers) + 1}" if len(own) > 1 else "")
        return Bars(edges, np.histogram(tally.xs, edges)[0].astype(float), title, tally.colour)

    return evolve(chart, layers=tuple(bars(e) if isinstance(e, Tally) else e for e in chart.layers))


def _range(series: Sequence[Array], margin: float) -> tuple[float, float]:
    values = np.concatenate(series)
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = (high - low) * margin or abs(high) / 10 or 1
    return low - room, high + room
