"""Pictures as matplotlib figures, made without pyplot, a display or any global setting."""

import math
from collections.abc import Sequence
from textwrap import fill
from typing import TypedDict

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, is_color_like, to_rgba
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from mpl_toolkits.mplot3d import Axes3D

from frozenrope.core.display import inert
from frozenrope.core.errors import FrozenropeError, nearest
from frozenrope.plots.callouts import place_callouts
from frozenrope.plots.layers import (
    PALETTE,
    Band,
    Bars,
    Chart,
    Curve,
    Forest,
    Panel,
    Points,
    Series,
    Space,
)


class TextOptions(TypedDict):
    parse_math: bool
    usetex: bool


AS_WRITTEN = TextOptions(parse_math=False, usetex=False)  # so that $ is a dollar
PER_ROW = 3
DENSE = 20_000  # points, beyond which they are drawn as a density
MOST_IN_SPACE = 5_000


def figure_of(panels: Sequence[Panel], title: str) -> Figure:
    across = 2 if len(panels) == 4 else min(len(panels), PER_ROW)
    down = math.ceil(len(panels) / across)
    size = (7.5, 5.2) if len(panels) == 1 else (4.4 * across, 3.7 * down)
    figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.1))
    FigureCanvasAgg(figure)
    figure.suptitle(inert(title), fontweight="bold", **AS_WRITTEN).set_visible(bool(title))
    drawn = []
    for i, panel in enumerate(panels, 1):
        axes = figure.add_subplot(
            down, across, i, projection="3d" if isinstance(panel, Space) else None
        )
        heading = _space(axes, panel) if isinstance(panel, Space) else _flat(axes, panel)
        wrapped = fill(inert(heading), 75 if len(panels) == 1 else 42)
        axes.set_title(wrapped, fontsize=12 if len(panels) == 1 else 11, **AS_WRITTEN)
        axes.set_xlabel(inert(panel.x_label), **AS_WRITTEN)
        axes.set_ylabel(inert(panel.y_label), **AS_WRITTEN)
        drawn.append((axes, panel))
    figure.draw_without_rendering()  # labels are placed by measuring the finished layout
    for axes, panel in drawn:
        if isinstance(panel, Chart):
            place_callouts(axes, panel)
    return figure


def _flat(axes: Axes, panel: Chart | Forest) -> str:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8", linewidth=0.7)
    axes.set_axisbelow(True)
    if isinstance(panel, Forest):
        rows = np.arange(len(panel.names))
        axes.axvline(0, color=PALETTE["grey"], linestyle="--", linewidth=1)
        axes.hlines(rows, panel.lows, panel.highs, color=PALETTE["blue"], linewidth=2)
        axes.plot(panel.estimates, rows, "o", color=PALETTE["blue"])
        axes.set_yticks(rows, list(map(inert, panel.names)), **AS_WRITTEN)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        return panel.title
    if panel.log_y:
        axes.set_yscale("log")
    keys = [(_layer(axes, layer), inert(layer.title)) for layer in panel.coloured()]
    titled = [(artist, title) for artist, title in keys if artist and title]
    if titled:
        dense = any(len(layer.xs) > DENSE for layer in panel.layers)  # "best" visits every point
        artists, titles = zip(*titled, strict=True)
        legend = axes.legend(artists, titles, fontsize=8.5, loc="upper left" if dense else "best")
        legend.get_frame().set_linewidth(0)
        for text in legend.get_texts():
            text.set(**AS_WRITTEN)
    return panel.title


def _layer(axes: Axes, layer: Series) -> Artist | None:
    """Draw a layer, and give what stands for it in the legend."""
    colour = PALETTE.get(str(layer.colour).lower(), str(layer.colour))
    if not is_color_like(colour):
        raise FrozenropeError(f"There is no colour {colour!r}. {nearest(colour, PALETTE)}")
    match layer:
        case Points(shades=None) if len(layer.xs) > DENSE:
            fading = LinearSegmentedColormap.from_list("", [to_rgba(colour, 0.2), to_rgba(colour)])
            cells = axes.hexbin(
                layer.xs, layer.ys, gridsize=90, bins="log", cmap=fading, mincnt=1, linewidths=0
            )
            axes.figure.colorbar(cells, ax=axes, label="points in each cell")
            return Patch(color=colour)
        case Points(shades=None):
            few, face = len(layer.xs) <= 100, "white" if layer.hollow else colour
            size, alpha = (38, 1.0) if few else (max(3, 400 / math.sqrt(len(layer.xs))), 0.5)
            edge = 1.4 if layer.hollow else 0
            return axes.scatter(
                layer.xs,
                layer.ys,
                size,
                face,
                edgecolors=colour,
                linewidths=edge,
                alpha=alpha,
                zorder=2,
            )
        case Points():
            shaded = (
                axes.hexbin(
                    layer.xs, layer.ys, layer.shades, gridsize=90, cmap="viridis", linewidths=0
                )
                if len(layer.xs) > DENSE
                else axes.scatter(
                    layer.xs, layer.ys, 24, layer.shades, cmap="viridis", linewidths=0
                )
            )
            axes.figure.colorbar(shaded, ax=axes).set_label(inert(layer.title), **AS_WRITTEN)
        case Curve():
            style, width = ("--", 1.0) if layer.dashed else ("-", 1.7)
            return axes.plot(layer.xs, layer.ys, style, color=colour, linewidth=width, zorder=3)[0]
        case Band():
            return axes.fill_between(
                layer.xs, layer.ys, layer.highs, color=colour, alpha=0.22, linewidth=0
            )
        case Bars():
            axes.bar(
                layer.xs[:-1],
                layer.ys,
                np.diff(layer.xs),
                align="edge",
                color=colour,
                edgecolor="white",
                alpha=0.85,
                linewidth=0.5,
            )
    return None


def _space(axes: Axes3D, space: Space) -> str:
    rows, title = space.sample(MOST_IN_SPACE)
    axes.plot_surface(
        *space.surface,
        color=PALETTE["orange"],
        alpha=0.35,
        shade=False,
        edgecolor="#b07a00",
        linewidth=0.2,
    )
    axes.scatter(
        *space.points[rows].T, s=12 if len(rows) < 1000 else 3, color=PALETTE["blue"], linewidths=0
    )
    axes.set_zlabel(inert(space.z_label), **AS_WRITTEN)
    axes.locator_params(nbins=5)
    axes.set_box_aspect(None, zoom=0.92)
    # Look up the slope from one side, so that the surface's tilt shows.
    heights = np.nan_to_num(space.surface[2])
    rise_x, rise_y = np.diff(heights, axis=1).sum(), np.diff(heights, axis=0).sum()
    axes.view_init(elev=18, azim=math.degrees(math.atan2(rise_y, rise_x)) - 125)
    return title
