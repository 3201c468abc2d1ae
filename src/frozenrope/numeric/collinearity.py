"""Naming the terms whose effects can't be told apart."""

import decimal
from collections.abc import Callable, Sequence

import numpy as np

from frozenrope.core.errors import FitError, listed
from frozenrope.numeric.design import Design
from frozenrope.numeric.floating import EPSILON
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.solution import norm, ratio
from frozenrope.numeric.solver import COLLINEAR, WIDE, Factors

FLAT = 2 * EPSILON  # a spread this small beside the values themselves is only their rounding
SUSPECT = 1e-5  # in float64, a column with less left than this may have nothing left
INVOLVED = 1e-9  # of the largest share in a mix of columns


def require_independent(factors: Factors, design: Design) -> None:
    """Refuse the first term that exact sums show to be constant, or a mix of earlier ones."""
    with decimal.localcontext(WIDE):
        magnitudes = factors.magnitudes
        spreads = factors.spreads if factors.intercept else magnitudes
        for j in range(1 if factors.intercept else 0, len(design.terms)):
            if spreads[j] <= decimal.Decimal(FLAT) * magnitudes[j]:
                raise constant_error(design.terms[j])
            shares = abs(factors.basis[: j + 1, j]) * magnitudes[: j + 1]
            largest = shares.max()
            if factors.lengths[j] <= decimal.Decimal(COLLINEAR) * largest:
                _refuse(j, (shares / largest).astype(float), design)


@np.errstate(all="ignore")
def require_independent_rows(
    factors: Factors,
    design: Design,
    origin: Array,
    kept: Sequence[int],
    lifted: Callable[[Array], Array],
) -> None:
    """The same from float64 sums and the rows, for designs too wide to solve exactly.

    The sums suggest a mix of columns that may be zero. Applied to the rows themselves, and
    corrected twice, that mix is known to twice as many digits.
    """
    weights = design.row_weights
    magnitudes = np.sqrt(design.each_entry(np.square).totals(weights))
    sizes = np.sqrt(design.about(origin).each_entry(np.square).totals(weights))
    terms = list(kept[:-1])
    reach = norm((factors.basis[:-1, :-1] * sizes[terms, None]).T)
    for j in np.flatnonzero(~(factors.lengths[:-1] > SUSPECT * reach))[:1].tolist():
        mix = factors.basis[:, j].copy()
        earlier = factors.basis[:j, :j] / factors.lengths[:j]
        for _ in range(2):
            left = design.times(lifted(mix)[:-1], origin)
            mix[:j] -= earlier @ (earlier.T @ design.totals(weights * left, origin)[terms[:j]])
        full = lifted(mix)[:-1]
        shares = abs(full) * magnitudes
        if norm(design.times(full, origin) * np.sqrt(weights)) <= COLLINEAR * norm(shares):
            _refuse(terms[j], ratio(shares, shares.max()), design, is_certain=True)


def constant_error(name: str) -> FitError:
    return FitError(f"{name} is constant, so it has no effect to estimate; drop it.")


def _refuse(term: int, shares: Array, design: Design, is_certain: bool = False) -> None:
    owners = design.owners()
    involved = [i for i in np.flatnonzero(shares > INVOLVED).tolist() if i != term]
    if not involved or (design.intercept and involved == [0]):
        # Far from zero, a column is nearly the intercept, but its spread shows that it varies.
        if is_certain:
            raise constant_error(design.terms[term])
        return
    others = [name for name in dict.fromkeys(owners[i] for i in involved) if name != owners[term]]
    raise FitError(
        f"{owners[term]} is collinear with {listed(others or ['its own levels'], most=12)}, "
        "so their effects can't be told apart; drop one of the terms."
    )
