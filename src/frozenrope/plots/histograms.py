"""The spread of some numbers."""

from typing import TypeVar, overload

from frozenrope.core.errors import FrozenropeError
from frozenrope.models.arguments import number_for, subject_of_data
from frozenrope.models.fitted import Fitted
from frozenrope.models.options import NamedNumber, Untyped
from frozenrope.models.scores import Score
from frozenrope.numeric.inputs import Sample, finite_vector, whole_number
from frozenrope.plots.drawn import axis_of, drawn_rows, figures_of
from frozenrope.plots.layers import Axis, Chart, Tally
from frozenrope.plots.picture import Plot
from frozenrope.tables.stat import Quantity
from frozenrope.tables.table import Table

R = TypeVar("R")


@overload
def histogram(
    of: Fitted[R] | Score | Sample,
    *,
    bins: int | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot: ...
@overload
def histogram(
    of: Quantity[R],
    data: Table[R],
    *,
    bins: int | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot: ...
@overload
def histogram(
    of: NamedNumber,
    data: Untyped,
    *,
    bins: int | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot: ...
def histogram(
    of: object,
    data: object = None,
    *,
    bins: int | None = None,
    title: str = "",
    colour: str | None = None,
) -> Plot:
    """The spread of a stat, of any numbers, or of a model's or a held-out score's residuals.

    Histograms that are laid over each other share their bins, and `title` names each.

    >>> old, new = (histogram(Team.runs, teams(year), title=str(year)) for year in (1968, 2000))
    >>> (old + new).save("runs.png")
    """
    heading, across = "", Axis()
    if data is not None:
        stat = number_for(of, subject_of_data(data), "What is drawn")
        table = drawn_rows(data, [stat])
        of = figures_of(stat, table)
        heading, across = f"The spread of {stat.name}", axis_of(stat, of, table)
    elif isinstance(of, Fitted | Score):
        response = of.response if isinstance(of, Score) else of.response.name
        heading = "Residuals, held out" if isinstance(of, Score) else "Residuals"
        of, across = of.residuals["residual"], Axis(f"actual less predicted {response}")
    values = finite_vector(of, "values").copy()
    if not len(values):
        raise FrozenropeError("There is nothing to draw: there are no values.")
    count = None if bins is None else whole_number(bins, "bins", 1)
    tally = Tally(values, values[:0], title, colour, bins=count)
    return Plot((Chart((tally,), heading, across, Axis("count")),))
