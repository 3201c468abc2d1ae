"""Finding the terms that tell outcomes apart perfectly, whose coefficients would grow for ever."""

import numpy as np

from frozenrope.core.errors import FitError, listed
from frozenrope.numeric.design import Design, Levels, Observations
from frozenrope.numeric.families import Counting
from frozenrope.numeric.inputs import Array

NEGLIGIBLE = 1e-6


def require_overlap(rows: Observations, family: Counting, step: Array) -> None:
    """Refuse a fit whose step moves some rows toward their own outcomes, and none away.

    Each row is judged against the size of its own terms, so one far-off row proves nothing.
    """
    sizes = sum(part.each_entry(np.abs).totals(np.ones(part.n)) for part in rows.parts())
    reaches = abs(step) * sizes / _rows_in_each_term(rows)
    direction = np.where(reaches > NEGLIGIBLE * reaches.max(), step, 0)
    if not _separates(rows, family, direction):
        return
    names = _names(rows.head, _fewest_terms(rows, family, direction))
    if not names:
        raise FitError("The response is the same in every row, so there is nothing to estimate.")
    raise FitError(
        f"The outcomes are separated perfectly by {listed(names)}: on some rows they leave no "
        "doubt, so no finite coefficients are best. Drop the term or those rows, or for a "
        "label use shrink=."
    )


def _separates(rows: Observations, family: Counting, direction: Array) -> bool:
    def holds(part: Design) -> bool:
        moves, sides = part.times(direction), family.sides(part)
        wrong = np.where(sides == 0, abs(moves), -sides * moves)
        return bool((wrong <= NEGLIGIBLE * part.each_entry(np.abs).times(abs(direction))).all())

    return bool(direction.any()) and all(map(holds, rows.parts()))


def _fewest_terms(rows: Observations, family: Counting, direction: Array) -> Array:
    """The direction without each predictor that the others separate the outcomes without."""
    for _, place in rows.head.places():
        without = direction.copy()
        without[place] = 0
        if direction[place].any() and _separates(rows, family, without):
            direction = without
    return direction


def _rows_in_each_term(rows: Observations) -> Array:
    counts = (
        part.each_entry(lambda values: np.sign(abs(values))).totals(np.ones(part.n))
        for part in rows.parts()
    )
    return np.asarray(np.maximum(sum(counts), 1))


def _names(design: Design, direction: Array) -> list[str]:
    """The terms that a direction uses. A label goes by its own name if most of its levels do."""
    names: list[str] = []
    for predictor, place in design.places():
        used = [design.terms[place.start + i] for i in np.flatnonzero(direction[place])]
        is_whole_label = isinstance(predictor, Levels) and len(used) > max(predictor.count / 2, 1)
        names += [design.owners()[place.start]] if is_whole_label else used
    return names
