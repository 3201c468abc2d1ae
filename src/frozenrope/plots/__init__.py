"""A picture as a value, and its renderers."""

from frozenrope.plots.basic import diagonal, horizontal, panels, points, vertical
from frozenrope.plots.chances import plot_calibration
from frozenrope.plots.charts import bars, histogram, lines, scatter
from frozenrope.plots.diagnostics import (
    plot_coefficients,
    plot_effects,
    plot_leverage,
    plot_qq,
    plot_residuals,
)
from frozenrope.plots.model_plots import heat_map, plot
from frozenrope.plots.picture import Plot

__all__ = [
    "Plot",
    "bars",
    "diagonal",
    "heat_map",
    "histogram",
    "horizontal",
    "lines",
    "panels",
    "plot",
    "plot_calibration",
    "plot_coefficients",
    "plot_effects",
    "plot_leverage",
    "plot_qq",
    "plot_residuals",
    "points",
    "scatter",
    "vertical",
]
