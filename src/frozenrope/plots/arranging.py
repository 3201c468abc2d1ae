"""What is settled only when a picture is drawn: its histograms' bins, and axes that are shared."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import evolve

from frozenrope.numeric.inputs import Array
from frozenrope.plots.layers import Band, Bars, Chart, Panel, Rule, Series, Tally

MOST_BINS = 80
FLAT = 1e-12
MARGIN = 0.05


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
