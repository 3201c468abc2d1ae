"""The numbers along an axis, written as baseball writes them."""

import math
import re
from collections.abc import Sequence

from frozenrope.core import Style, show


def tick_labels(ticks: Sequence[float], style: Style) -> list[str]:
    """Each tick, to as many places as any of them needs.

    >>> tick_labels([0.25, 0.3], "rate"), tick_labels([0, 5e7], "general")
    (['.250', '.300'], ['0', '50M'])
    """
    largest = max(map(abs, ticks), default=0)
    if style == "date":
        return [show(float(tick), style) for tick in ticks]
    if style == "percent":
        return [f"{each}%" for each in _evenly([100 * tick for tick in ticks], 0)]
    if style in ("rate", "signed"):
        return [re.sub(r"^(-?)0\.", r"\1.", each) for each in _evenly(ticks, 3)]
    if 1e6 <= largest < 1e12 and all(round(tick) % 1e4 == 0 for tick in ticks):
        return [f"{each}M" if float(each) else "0" for each in _evenly([t / 1e6 for t in ticks], 0)]
    if largest >= 1e15 or 0 < largest < 1e-5:
        return [f"{tick:z.6g}" for tick in ticks]
    return _evenly(ticks, 0)


def bar_labels(values: Sequence[float], style: Style) -> list[str]:
    """Each bar's value, to the places that give the longest three digits.

    >>> bar_labels([7.688, -0.0487], "general"), bar_labels([274.0, 9.0], "general")
    (['7.69', '-0.05'], ['274', '9'])
    """
    largest = max(map(abs, values))
    if style != "general" or not largest or not any(value % 1 for value in values):
        return [show(value, style) for value in values]
    places = max(2 - math.floor(math.log10(largest)), 0)
    return [f"{value:z.{places}f}" for value in values]


def _evenly(ticks: Sequence[float], fewest: int) -> list[str]:
    step = (max(ticks) - min(ticks)) / len(ticks) if len(ticks) > 1 else 1e-3

    def is_enough(places: int) -> bool:
        return all(abs(round(tick, places) - tick) <= step / 1000 for tick in ticks)

    places = next(filter(is_enough, range(fewest, 12)), 12)
    return [f"{tick:z.{places}f}" for tick in ticks]
