"""Intervals for shares, and for arithmetic of shares.

A share's estimate ± t errors can leave 0 to 1, and has no width when the share is 0. So one share
gets Wilson's score interval. With weights, its n is Kish's effective size, (Σw)² / Σw².

A function f of several shares gets the MOVER interval (the method of variance estimates recovery).
Let dₖ be how far f falls when share k alone goes to one of its Wilson limits. Then

    low = f − √(Σ rₖₗ dₖ dₗ)

where r is the correlation of their effects on f, and likewise for the high. For a difference of two
independent shares, this is Newcombe's interval. For a ratio it is found on the log scale, so that
the intervals of a / b and of b / a are reciprocals.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.models.estimates.linearisation import LinearReducer
from frozenrope.models.estimates.sampling_error import Rate, Units
from frozenrope.numeric import Array, IntervalMethod, Mask, ratio, wilson_limits
from frozenrope.tables.expressions import Apply, Node, Scope, constant, outermost, rewrite_formula
from frozenrope.tables.folds import Count

# What is done to the shares' combination, such as squaring it, may turn within its interval. So
# that is tried at this many points, and not only at the ends.
OUTER_POINTS = 33


@frozen(eq=False, repr=False)
class ShareInterval(IntervalMethod):
    """The MOVER interval in the groups where it applies, and another method in the rest."""

    fold: Node
    shares: tuple[Node, ...]
    values: Array  # by share and group
    sizes: Array
    correlations: Array  # by share, share and group
    applies: Mask
    otherwise: IntervalMethod

    def limits(self, level: float) -> Array:
        fold = rewrite_formula(
            self.fold, lambda node: node if node in self.shares else _as_plain_ratio(node)
        )
        core = _least_part_with_all(fold, self.shares)
        if _is_product_of_separate_shares(core, self.shares):
            ends = np.exp(self._mover(Apply((core,), "log"), level))
        else:
            ends = self._mover(core, level)
        points = np.linspace(ends[0], ends[1], OUTER_POINTS)
        values = Scope(points.size, {core: pl.Series(points.ravel())}).numbers(fold)
        by_point = values.reshape(points.shape)
        limits = [by_point.min(axis=0), by_point.max(axis=0)]
        return np.where(self.applies, limits, self.otherwise.limits(level))

    def _mover(self, formula: Node, level: float) -> Array:
        def at(values: Array) -> Array:
            columns = dict(zip(self.shares, map(pl.Series, values), strict=True))
            return Scope(values.shape[1], columns).numbers(formula)

        estimates = at(self.values)
        is_moved = np.eye(len(self.shares), dtype=bool)[:, :, None]
        at_lows, at_highs = (
            np.array([at(np.where(one, ends, self.values)) for one in is_moved])
            for ends in wilson_limits(self.values, self.sizes, level)
        )
        directions = np.sign(at_highs - at_lows)

        def distance(ends: Array) -> Array:
            moves = directions * abs(ends - estimates)
            squares = np.einsum("kg,klg,lg->g", moves, self.correlations, moves)
            return np.asarray(np.sqrt(abs(squares)))

        below, above = (
            distance(np.minimum(at_lows, at_highs)),
            distance(np.maximum(at_lows, at_highs)),
        )
        return np.array([estimates - below, estimates + above])


def share_interval(
    fold: Node, figures: Scope, rates: Sequence[Rate], units: Units, otherwise: IntervalMethod
) -> ShareInterval | None:
    """Return the interval for a fold of shares, or None if it isn't one in any group."""
    sizes, applies = [], np.ones(units.group_count, bool)
    for rate in rates:
        sizes.append(_effective_sizes(rate, units))
        applies = applies & ~np.isnan(sizes[-1])
        if not applies.any():
            return None
    return ShareInterval(
        fold=fold,
        shares=tuple(rate.node for rate in rates),
        values=np.array([figures.numbers(rate.node) for rate in rates]),
        sizes=np.array(sizes),
        correlations=_correlations(rates, units),
        applies=applies,
        otherwise=otherwise,
    )


def is_a_share(rate: Rate, units: Units) -> Mask:
    """Return whether a rate is a share of the rows, in each group."""
    return ~np.isnan(_effective_sizes(rate, units))


def _effective_sizes(rate: Rate, units: Units) -> Array:
    """Return a rate's n in each group where it is a share, and NaN in the others.

    A share is an average of 0 and 1, or a number of rows out of a number that includes them.
    """
    not_a_share = np.full(units.group_count, np.nan)
    by_reducer: dict[Node, LinearReducer] = {linear.reducer: linear for linear in rate.reducers}
    node = rate.node
    is_ratio = isinstance(node, Apply) and node.operator == "/"
    if not all(part in by_reducer for part in (node.operands if is_ratio else [node])):
        return not_a_share
    made = by_reducer[node.operands[0] if is_ratio else node]
    values = units.gather(made, made.values)
    is_binary = (values == 0) | (values == 1)
    if is_ratio:
        tried = by_reducer[node.operands[1]]
        weights = units.gather(tried, tried.values)
        is_binary &= (weights == 1) | ((weights == 0) & (values == 0))
    if not is_binary.any():
        return not_a_share
    are_binary = np.bincount(units.groups[~is_binary], minlength=units.group_count) == 0

    sizes = rate.sizes
    if is_ratio:
        sizes = units.total_by_group(weights)
    elif made.reducer.operands[2:]:
        sizes = ratio(
            made.group_weights**2, units.total_by_group(units.gather(made, made.weights) ** 2)
        )
    # One row that happens to be 0 or 1 is no sign that the stat is never 2.
    is_test = isinstance(made.reducer, Count) or _is_condition(made.reducer.operands[1], made.parts)
    return np.where(are_binary & (is_test | (sizes > 1)), sizes, np.nan)


def _is_condition(node: Node, rows: Scope) -> bool:
    is_logic = isinstance(node, Apply) and node.operator in ("and", "or", "not")
    return node.is_predicate or is_logic or rows.cells(node).dtype == pl.Boolean


def _correlations(rates: Sequence[Rate], units: Units) -> Array:
    """Return the correlations of the shares' estimates. They are 0 if no row is in both."""

    def products(i: int, j: int) -> Array:
        return units.total_by_group(rates[i].influences * rates[j].influences)

    correlations = np.repeat(np.eye(len(rates))[:, :, None], units.group_count, axis=2)
    for i, j in combinations(range(len(rates)), 2):
        correlation = ratio(products(i, j), np.sqrt(products(i, i) * products(j, j)))
        correlations[i, j] = correlations[j, i] = np.nan_to_num(correlation)
    return correlations


def _shares_in(node: Node, shares: Sequence[Node]) -> set[Node]:
    return set(outermost(shares.__contains__, node))


def _least_part_with_all(node: Node, shares: Sequence[Node]) -> Node:
    """Return the part of a fold that combines its shares, without what is then done to that."""
    uses = [operand for operand in node.operands if _shares_in(operand, shares)]
    return node if node in shares or len(set(uses)) != 1 else _least_part_with_all(uses[0], shares)


def _is_product_of_separate_shares(node: Node, shares: Sequence[Node]) -> bool:
    """Return whether a part multiplies or divides functions of one share each, as an
    odds ratio does.
    """
    if node in shares or not (isinstance(node, Apply) and node.operator in ("*", "/")):
        return False
    left, right = (_shares_in(operand, shares) for operand in node.operands)
    return len(left) == len(right) == 1 and left != right


def _as_plain_ratio(node: Node) -> Node | None:
    """Return (a − b) / b as a / b − 1, so that it is seen to be a ratio."""
    match node:
        case Apply(operator="/", operands=(Apply(operator="-", operands=(a, b)), whole)) if (
            b == whole
        ):
            return Apply((Apply((a, b), "/"), constant(1)), "-")
    return None
