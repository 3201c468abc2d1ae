"""Words and numbers on a matplotlib figure."""

import math
from collections.abc import Sequence
from textwrap import fill
from typing import TypedDict

from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.ticker import Formatter

from frozenrope.core.display import Style, inert
from frozenrope.plots.layers import Axis
from frozenrope.plots.ticks import tick_labels


class TextOptions(TypedDict):
    parse_math: bool
    usetex: bool


AS_WRITTEN = TextOptions(parse_math=False, usetex=False)  # so that $ is a dollar


class StyledTicks(Formatter):
    def __init__(self, style: Style) -> None:
        self.style = style

    def __call__(self, x: float, pos: int | None = None) -> str:
        return tick_labels([x], self.style)[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        return tick_labels([float(each) for each in values], self.style)


def letter(drawn: MatplotlibAxis, axis: Axis) -> None:
    drawn.set_label_text(inert(axis.label), **AS_WRITTEN)
    if axis.style == "date":
        drawn.axis_date()
    elif not axis.is_log:
        drawn.set_major_formatter(StyledTicks(axis.style))


def wrapped(text: str, letters: int) -> str:
    """The text on as few lines as it needs, of about equal length."""
    lines = math.ceil(len(text) / letters)
    return text if lines < 2 else fill(text, min(len(text) // lines + 6, letters))
