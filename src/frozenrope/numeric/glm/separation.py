"""Detect separation, where the likelihood rises for ever and no finite coefficients are best.

A direction d separates the outcomes if xᵢᵀd ≥ 0 for each row at its highest possible response,
xᵢᵀd ≤ 0 for each at its lowest, and xᵢᵀd = 0 for the rest. The usual test for one is a linear
program. Here the candidate is Newton's own step, which turns toward such a direction if there is
one, and needs only a pass over the rows to check.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from frozenrope.core import FitError, listed
from frozenrope.numeric.design.columns import Indicators
from frozenrope.numeric.design.inputs import Array
from frozenrope.numeric.design.matrix import AnyDesign, Design
from frozenrope.numeric.results.likelihoods import GlmLikelihood

# The terms that do have an optimum still move slightly. A move below this share is taken for none.
MOVE_TOLERANCE = 1e-6


class Separated(FitError):
    """The outcomes are separated. A shorter step can't mend that, so none is tried."""


def require_no_separation(design: AnyDesign, likelihood: GlmLikelihood, step: Array) -> None:
    """Raise an error that names the terms, if Newton's step separates the outcomes."""
    typical_moves = abs(step) * _average_nonzero_entries(design)
    direction = np.where(typical_moves > MOVE_TOLERANCE * typical_moves.max(), step, 0)
    if not _separates(design, likelihood, direction):
        return
    names = _names_in(_drop_needless_terms(design, likelihood, direction), design.head)
    if not names:
        raise Separated("The response is the same in every row, so there is nothing to estimate.")
    raise Separated(
        f"The outcomes are separated perfectly by {listed(names)}: that picks out rows in which "
        "the event never happens, or always does, so a coefficient would be infinite. Drop the "
        "term or those rows, or if the term is a label, move it to shrink=."
    )


def require_no_separating_curve(
    eta: Array, design: Design, likelihood: GlmLikelihood, names: Sequence[str]
) -> None:
    """Raise an error if some smooths put every row of one outcome above every row of the other."""
    sides = likelihood.boundary_sides(design)
    if sides.all() and eta[sides > 0].min(initial=np.inf) > eta[sides < 0].max(initial=-np.inf):
        raise Separated(
            f"The outcomes are separated perfectly by {listed(names)}, so the curve would be "
            "infinitely steep. Drop the term, or fit more rows."
        )


def _separates(design: AnyDesign, likelihood: GlmLikelihood, direction: Array) -> bool:
    """Return whether a direction moves no row away from its own outcome.

    Each row is judged against the size of its own terms, so that one far-off row proves nothing.
    """

    def holds_in(batch: Design) -> bool:
        moves = batch.times(direction)
        sides = likelihood.boundary_sides(batch)
        wrong_moves = np.where(sides == 0, abs(moves), -sides * moves)
        row_sizes = batch.map_entries(np.abs).times(abs(direction))
        return bool((wrong_moves <= MOVE_TOLERANCE * row_sizes).all())

    return bool(direction.any()) and all(map(holds_in, design.batches()))


def _drop_needless_terms(design: AnyDesign, likelihood: GlmLikelihood, direction: Array) -> Array:
    """Return a separating direction with zeros for each predictor that it can do without."""
    for _, terms in design.head.predictor_slices():
        without = direction.copy()
        without[terms] = 0
        if direction[terms].any() and _separates(design, likelihood, without):
            direction = without
    return direction


def _average_nonzero_entries(design: AnyDesign) -> Array:
    """Return the average magnitude of each column's entries, leaving out its zeros."""

    def column_sums(function: Callable[[Array], Array]) -> Array:
        mapped = (batch.map_entries(function) for batch in design.batches())
        return reduce(np.add, (batch.transpose_times(np.ones(batch.n)) for batch in mapped))

    counts = column_sums(lambda entries: np.sign(abs(entries)))
    return np.asarray(column_sums(np.abs) / np.maximum(counts, 1))


def _names_in(direction: Array, design: Design) -> list[str]:
    """Return the terms that a direction uses. A label is named whole if most of its levels are."""
    names: list[str] = []
    for predictor, terms in design.predictor_slices():
        used = [design.terms[terms.start + i] for i in np.flatnonzero(direction[terms])]
        is_whole = isinstance(predictor, Indicators) and len(used) > max(predictor.count / 2, 1)
        names += [design.term_labels()[terms.start]] if is_whole else used
    return names
