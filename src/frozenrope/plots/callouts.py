"""Names beside points, each where it covers the least."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from frozenrope.core.display import inert
from frozenrope.numeric.inputs import Array
from frozenrope.plots.layers import Callouts, Chart, Curve, Points

REACHES = (7, 16, 28, 44, 64)  # in points; beyond the first, a line leads to the name
DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
MOST_AVOIDED = 5_000


def place_callouts(axes: Axes, chart: Chart) -> None:
    marks = [
        np.column_stack([layer.xs, layer.ys])[:: len(layer.xs) // MOST_AVOIDED + 1]
        for layer in chart.layers
        if isinstance(layer, Points | Curve)
    ]
    legend = axes.get_legend()
    taken = [legend.get_window_extent()] if legend else []
    for layer in chart.layers:
        if isinstance(layer, Callouts):
            avoided = axes.transData.transform(np.concatenate(marks))
            for x, y, text in zip(layer.xs, layer.ys, layer.texts, strict=True):
                taken.append(_place(axes, (x, y), inert(text), avoided, taken))


def _place(
    axes: Axes, at: tuple[float, float], text: str, avoided: Array, taken: list[Bbox]
) -> Bbox:
    label = axes.annotate(
        text,
        at,
        (0, 0),
        textcoords="offset points",
        ha="center",
        va="center",
        fontsize=8.5,
        parse_math=False,
        usetex=False,
        in_layout=False,
    )
    box, frame = label.get_window_extent(), axes.get_window_extent()
    pixels = axes.figure.dpi / 72

    def offset(reach: int, direction: tuple[int, int]) -> Array:
        return np.asarray(
            np.multiply(direction, reach * pixels / np.hypot(*direction) + np.divide(box.size, 2))
        )

    def cost(choice: tuple[int, tuple[int, int]]) -> tuple[int, bool, float]:
        moved = box.translated(*offset(*choice)).padded(3 * pixels)
        inside = frame.contains(*moved.min) and frame.contains(*moved.max)
        return (
            moved.count_overlaps(taken),
            not inside,
            moved.count_contains(avoided) + choice[0] / 25,
        )

    reach, direction = min(product(REACHES, DIRECTIONS), key=cost)
    label.xyann = tuple(offset(reach, direction) / pixels)
    if reach > REACHES[0]:
        end = tuple(np.multiply(direction, reach / np.hypot(*direction)))
        leader = {
            "arrowstyle": "-",
            "color": "#888888",
            "linewidth": 0.6,
            "shrinkA": 0,
            "shrinkB": 3,
        }
        axes.annotate("", at, end, textcoords="offset points", arrowprops=leader, in_layout=False)
    return box.translated(*offset(reach, direction))
