"""Pictures as text. Marks differ in shape, so that colour is never needed."""

import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from uniplot import plot_to_string

from frozenrope.core.display import Grid, as_text, encodable, show, terminal_width
from frozenrope.numeric.inputs import Array
from frozenrope.plots.layers import (
    Bars,
    Callouts,
    Chart,
    Curve,
    Forest,
    Panel,
    Points,
    Series,
    Space,
)

HEIGHT, WIDEST, MARGIN = 17, 76, 14
DENSE = 2_000  # points, beyond which marks show how many fall in each cell
ANSI = {"blue": 34, "red": 31, "green": 32, "orange": 33, "purple": 35, "sky": 36}
FRAME_IN_ASCII = str.maketrans("┌┐└┘─│", "++++-|")


class Marks(NamedTuple):
    points: str
    curves: str
    shades: str  # from low to high
    bar: str


UNICODE, ASCII = Marks("●○▲◆■", "·~+", "░▒█", "█"), Marks("*ox#@", ".~+", ":x@", "#")


class Trace(NamedTuple):
    xs: Array
    ys: Array
    mark: str
    key: str = ""
    joined: bool = False
    colour: str | None = None


def text_of(panels: Sequence[Panel], title: str, tinted: bool) -> str:
    marks = UNICODE if encodable("".join(UNICODE) + "┌") else ASCII
    drawn = [_panel(panel, marks, tinted) for panel in panels]
    return "\n\n".join([as_text([title]), *drawn] if title else drawn)


def _panel(panel: Panel, marks: Marks, tinted: bool) -> str:
    width = max(min(terminal_width() - MARGIN, WIDEST), 6)
    match panel:
        case Forest():
            return _forest(panel, marks, width // 2)
        case Space():
            hint = "This is the surface seen edge on. For 3-D, .save() it as .png or .html."
            return f"{_chart(panel.edge_on, marks, width, tinted)}\n{as_text([hint])}"
        case Chart():
            return _chart(panel, marks, width, tinted)


def _chart(chart: Chart, marks: Marks, width: int, tinted: bool) -> str:
    points, curves = cycle(marks.points), cycle(marks.curves)
    traces = [t for each in chart.coloured() for t in _traces(each, marks, points, curves, width)]
    dense = any(len(layer.xs) > DENSE for layer in chart.layers)
    drawn = sorted((t for t in traces if len(t.xs)), key=lambda t: t.joined == dense)  # last on top
    canvas = _canvas(drawn, width, chart.log_y)
    named = [
        f"{text} ({show(float(f'{x:.4g}'))}, {show(float(f'{y:.4g}'))})"
        for layer in chart.layers
        if isinstance(layer, Callouts)
        for x, y, text in zip(layer.xs, layer.ys, layer.texts, strict=True)
    ]
    axes = [
        f"{word}: {label}"
        for word, label in (("up", chart.y_label), ("across", chart.x_label))
        if label
    ]
    under = [
        ", ".join(axes),
        "   ".join(f"{t.mark} {t.key}" for t in traces if t.key),
        f"Furthest: {', '.join(named)}" * bool(named),
    ]
    canvas = (
        canvas.translate(FRAME_IN_ASCII)
        if marks is ASCII
        else _tinted(canvas, drawn)
        if tinted
        else canvas
    )
    return "\n".join(
        filter(None, [as_text([chart.title]), canvas.rstrip(), as_text(filter(None, under))])
    )


def _traces(
    layer: Series, marks: Marks, points: Iterator[str], curves: Iterator[str], width: int
) -> list[Trace]:
    match layer:
        case Points(shades=None) if len(layer.xs) > DENSE:
            counts, *edges = np.histogram2d(layer.xs, layer.ys, (2 * width, HEIGHT))
            xs, ys = (
                (e[:-1] + e[1:])[at] / 2 for e, at in zip(edges, counts.nonzero(), strict=True)
            )
            filled = counts[counts > 0]
            return _shaded(
                xs, ys, filled, np.geomspace(1, filled.max() + 1, 4).round(), "points", marks
            )
        case Points(shades=None):
            return [Trace(layer.xs, layer.ys, next(points), layer.title, colour=layer.colour)]
        case Points(shades=np.ndarray() as shades):
            return _shaded(
                layer.xs,
                layer.ys,
                shades,
                np.quantile(shades, [0, 1 / 3, 2 / 3, 1]),
                layer.title,
                marks,
            )
        case Curve():
            return [Trace(layer.xs, layer.ys, next(curves), layer.title, True, layer.colour)]
        case Bars():
            across = np.linspace(layer.xs[0], layer.xs[-1], 2 * width, endpoint=False)
            tops = layer.ys[np.searchsorted(layer.xs, across, "right") - 1]
            xs, ys = np.meshgrid(across[tops > 0], np.linspace(0, 1, 2 * HEIGHT))
            return [
                Trace(xs.ravel(), (ys * tops[tops > 0]).ravel(), marks.bar, colour=layer.colour)
            ]
    return []  # a band is finer than a character, and names go underneath


def _shaded(xs: Array, ys: Array, by: Array, cuts: Array, name: str, marks: Marks) -> list[Trace]:
    thirds = np.searchsorted(cuts[1:-1], by, "right")
    return [
        Trace(
            xs[thirds == i],
            ys[thirds == i],
            mark,
            f"{cuts[i]:.5g} to {cuts[i + 1]:.5g}" + f" {name}" * (i == 2),
        )
        for i, mark in enumerate(marks.shades)
    ]


def _canvas(traces: Sequence[Trace], width: int, log_y: bool) -> str:
    xs, ys = [t.xs for t in traces], [np.log10(t.ys) if log_y else t.ys for t in traces]
    (left, right), (bottom, top) = _bounds(xs), _bounds(ys)
    rows = plot_to_string(
        ys,
        xs,
        lines=[t.joined for t in traces],
        character_set="ascii",
        force_ascii_characters=[t.mark for t in traces],
        color=False,
        width=width,
        height=HEIGHT,
        x_min=left,
        x_max=right,
        y_min=bottom,
        y_max=top,
        x_gridlines=[],
        y_gridlines=[],
        x_labels=False,  # uniplot's own are rounded, so that 3.75 reads 3.8
        y_labels=False,
    ).splitlines()[: HEIGHT + 2]
    for share, tick in _ticks(bottom, top, HEIGHT // 3):
        rows[HEIGHT - int(share * HEIGHT)] += f" {10**tick:.3g}" if log_y else f" {tick:.7g}"
    axis = ""
    for share, tick in _ticks(left, right, max(width // 10, 3)):
        label = f"{tick:.10g}"
        start = 1 + int(share * width) - len(label) // 2
        axis = axis.ljust(start) + label if start > len(axis) or not axis else axis
    return "\n".join([*rows, axis])


def _bounds(series: Sequence[Array]) -> tuple[float, float]:
    low, high = min(float(s.min()) for s in series), max(float(s.max()) for s in series)
    room = (high - low) / 50 or abs(high) / 10 or 1
    return low - room, high + room


def _ticks(low: float, high: float, most: int) -> list[tuple[float, float]]:
    """Round numbers in a range, each after its share of the way along."""
    unit = 10 ** math.floor(math.log10((high - low) / most))
    step = next(m * unit for m in (1, 2, 5, 10, 20) if (high - low) / (m * unit) <= most + 1)
    ticks = (i * step for i in range(math.ceil(low / step), math.ceil(high / step)))
    return [((tick - low) / (high - low), tick) for tick in ticks if low <= tick < high]


def _tinted(canvas: str, traces: Sequence[Trace]) -> str:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty():
        return canvas
    for mark, colour in {t.mark: t.colour for t in traces if t.colour in ANSI}.items():
        canvas = re.sub(f"{re.escape(mark)}+", f"\x1b[{ANSI[str(colour)]}m\\g<0>\x1b[0m", canvas)
    return canvas


def _forest(forest: Forest, marks: Marks, width: int) -> str:
    figures = np.array([forest.estimates, forest.lows, forest.highs])
    known = np.where(np.isfinite(figures), figures, forest.estimates)
    low, high = min(known.min(), 0), max(known.max(), 0)

    def cell(value: float) -> int:
        return round((value - low) / (high - low or 1) * (width - 1))

    def bar(estimate: float, start: float, stop: float) -> str:
        drawn = dict.fromkeys(range(cell(start), cell(stop) + 1), "-")
        drawn |= {cell(0): "|", cell(estimate): marks.points[0]}
        return "".join(drawn.get(i, " ") for i in range(width))

    rows = [
        [name, bar(*ends), *map(show, shown)]
        for name, ends, shown in zip(
            forest.names, known.T.tolist(), figures.T.tolist(), strict=True
        )
    ]
    return as_text([forest.title, Grid(["term", "", "estimate", "low", "high"], rows)])
