"""Pictures of plain numbers and of a table's stats, to combine."""

from collections.abc import Iterable
from typing import TypeVar, overload

import numpy as np

from frozenrope.core.errors import FrozenropeError
from frozenrope.models.arguments import Untyped, in_memory, numeric, understood
from frozenrope.models.model import Model
from frozenrope.models.residuals import Score
from frozenrope.numeric.inputs import (
    Array,
    Sample,
    finite_vector,
    paired,
    require_finite,
    whole_number,
)
from frozenrope.plots.layers import Bars, Chart, Curve, Points
from frozenrope.plots.picture import Plot
from frozenrope.tables.expression import numbers
from frozenrope.tables.records import Row
from frozenrope.tables.stat import Stat
from frozenrope.tables.table import Table

R = TypeVar("R")

MOST_BINS = 80
FLAT = 1e-12


def points(xs: Sample, ys: Sample, *, title: str = "", colour: str | None = None) -> Plot:
    """A layer of points. Its title goes in the legend."""
    return Plot((Chart((Points(*own_pair(xs, ys), title, colour),)),))


def lines(xs: Sample, ys: Sample, *, title: str = "", colour: str | None = None) -> Plot:
    """A layer of points joined in order."""
    return Plot((Chart((Curve(*own_pair(xs, ys), title, colour),)),))


@overload
def scatter(x: Stat[R], y: Stat[R], data: Table[R], *, shade: Stat[R] | None = None) -> Plot: ...
@overload
def scatter(
    x: Stat[Row] | str, y: Stat[Row] | str, data: Untyped, *, shade: Stat[Row] | str | None = None
) -> Plot: ...
def scatter(x: object, y: object, data: object, *, shade: object = None) -> Plot:
    """One stat against another, on the rows that have both; `shade` colours them by a third."""
    formula, given, _ = understood(y, [x] if shade is None else [x, shade], data, True, None)
    table = in_memory(given, formula.column_names)
    frame = table.frame.filter(formula.complete(table.frame))
    if not frame.height:
        raise FrozenropeError("There is nothing to draw: no row has all of those values.")
    ys, xs, *third = (numbers(numeric(term, "What is drawn").node, frame) for term in formula.terms)
    layer = Points(xs, ys, formula.on[1].name, shades=third[0]) if third else Points(xs, ys)
    across, up = formula.on[0].name, formula.response.name
    return Plot((Chart((layer,), f"{up} against {across}", across, up),))


def histogram(of: Model[R] | Score | Sample, *, bins: int | None = None) -> Plot:
    """The spread of a model's residuals, of a held-out score's, or of any numbers."""
    title = label = ""
    if isinstance(of, Model | Score):
        response = of.response if isinstance(of, Score) else of.formula.response.name
        title = "Residuals, held out" if isinstance(of, Score) else "Residuals"
        of, label = of.residuals["residual"], f"actual less predicted {response}"
    values = finite_vector(of, "values")
    if not len(values):
        raise FrozenropeError("There is nothing to draw: there are no values.")
    if np.ptp(values) < FLAT * abs(values[0]):  # too alike for floats to put edges between
        values = np.full(len(values), values[0])
    by_rice_rule = min(round(2 * len(values) ** (1 / 3)), MOST_BINS)
    counts, edges = np.histogram(
        values, whole_number(by_rice_rule if bins is None else bins, "bins", 1)
    )
    return Plot((Chart((Bars(edges, counts.astype(float)),), title, label, "count"),))


def panels(plots: Iterable[Plot], *, title: str = "") -> Plot:
    """Plots side by side, three to a row."""
    given = [] if isinstance(plots, Plot) else list(plots)
    if not given or not all(isinstance(each, Plot) for each in given):
        raise FrozenropeError("panels takes a list of plots.")
    return Plot(tuple(panel for each in given for panel in each.panels), title)


def own_pair(xs: object, ys: object) -> tuple[Array, Array]:
    """Copies, since a picture must not change when the caller's arrays do."""
    x, y = paired(xs, ys)
    require_finite(x, "xs")
    require_finite(y, "ys")
    if not len(x):
        raise FrozenropeError("There is nothing to draw: xs and ys are empty.")
    return x.copy(), y.copy()
