"""A surface among its points, as a still picture in three dimensions."""

import math

import numpy as np
from matplotlib.lines import Line2D
from mpl_toolkits.mplot3d import Axes3D
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from frozenrope.plots.layers import PALETTE, Space
from frozenrope.plots.lettering import letter

MOST_POINTS, MOST_STEMS = 5_000, 1_000


def draw_space(axes: Axes3D, space: Space) -> str:
    """Draw it, and give its title. The points under the surface are drawn first, and hollow."""
    rows, title = space.sample(MOST_POINTS)
    points, heights = space.points[rows], space.heights[rows]
    is_above, size = points[:, 2] >= heights, 14 if len(rows) < MOST_STEMS else 4
    axes.computed_zorder = False
    axes.plot_surface(
        *space.surface,
        color="#bbbbbb",
        alpha=0.35,
        shade=False,
        edgecolor="#888888",
        linewidth=0.2,
        zorder=2,
    )
    keys = []
    for side, colour, face, order in (
        (is_above, "blue", PALETTE["blue"], 3),
        (~is_above, "red", "white", 1),
    ):
        edge = PALETTE[colour]
        if len(rows) <= MOST_STEMS and side.any():
            feet = np.column_stack([points[side, :2], heights[side]])
            stems = np.stack([feet, points[side]], axis=1)
            axes.add_collection3d(
                Line3DCollection(stems, colors=edge, linewidths=0.5, alpha=0.6, zorder=order)
            )
        axes.scatter(
            *points[side].T,
            s=size,
            c=face,
            edgecolors=edge,
            linewidths=0.7,
            depthshade=False,
            zorder=order,
        )
        keys.append(Line2D([], [], linestyle="", marker="o", color=edge, markerfacecolor=face))
    axes.legend(
        keys, ["above the surface", "below it"], fontsize=8.5, frameon=False, loc="upper left"
    )
    for drawn, axis in ((axes.xaxis, space.x), (axes.yaxis, space.y), (axes.zaxis, space.z)):
        letter(drawn, axis)
        drawn.labelpad = 16
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=8.5)
    axes.set_box_aspect(None, zoom=0.9)
    # Look along the slope from one side, so that the surface's tilt and the stems both show.
    surface = np.nan_to_num(space.surface[2])
    rise_x, rise_y = np.diff(surface, axis=1).sum(), np.diff(surface, axis=0).sum()
    azimuth = math.degrees(math.atan2(rise_y, rise_x)) - 105
    within_a_side = min(max(azimuth % 90, 25), 65)  # nearer to square on, one axis is crushed
    axes.view_init(elev=16, azim=azimuth - azimuth % 90 + within_a_side)
    return title
