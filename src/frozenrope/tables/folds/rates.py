"""A rate of some rows together: its formula, applied to the totals of its counts."""

import math
from collections.abc import Collection
from functools import cache, partial

from frozenrope.core import FrozenropeError
from frozenrope.tables.expressions import (
    Apply,
    ColumnNode,
    Constant,
    Node,
    columns_read,
    has_windows,
    outermost,
    rewritten,
    walk,
)
from frozenrope.tables.folds.reducers import ALWAYS, KnownRows, Pooled


def pooled(stat: Node, name: str, is_of_counts: bool) -> Node:
    """The same formula, of its counts' totals. A rate takes only the rows that have them all.

    A rate is the same if every count is doubled. In a formula that is not, such as speed × n / n, a
    product can only be meant as a count itself, unless all the columns are known to be counts.
    """
    is_rate = divides(stat)
    for with_products in (False, True) if is_rate and not is_of_counts else (False,):
        counts = outermost(partial(_is_a_count, with_products), stat)
        is_plain = all(isinstance(each, ColumnNode) for each in counts)
        if _degree(stat, counts) == (0 if is_rate else 1) and (is_rate or is_plain):
            picks = KnownRows(tuple(counts)) if is_rate else ALWAYS
            return rewritten(stat, {n: Pooled((picks, n), is_rate) for n in counts}.get)
    raise FrozenropeError(
        f"pooled sums a rate's counts, and {name} is not made of counts alone; "
        "use .average(weights=...)."
    )


def divides(node: Node) -> bool:
    divisors = (n.operands[1] for n in walk(node) if isinstance(n, Apply) and n.operator == "/")
    return _varies(*divisors)


def _is_a_count(with_products: bool, node: Node) -> bool:
    """Whether a part must be summed whole: the total of clip(x) is not the clip of x's total."""
    if divides(node) or has_windows(node) or not _varies(node):
        return False
    if not isinstance(node, Apply):
        return True
    is_product = node.operator == "**" or (
        node.operator == "*" and all(map(_varies, node.operands))
    )
    return with_products if is_product else node.operator not in ("+", "-", "*", "/", "negate")


def _degree(formula: Node, counts: Collection[Node]) -> float:
    """The power of k by which a formula grows if its counts are k times as large, or else NaN."""

    @cache
    def degree(node: Node) -> float:
        if node in counts or isinstance(node, Constant):
            return float(node in counts)
        if not isinstance(node, Apply):
            return math.nan
        first, *others = degrees = list(map(degree, node.operands))
        match node.operator, node.operands[-1]:
            case "*", _:
                return first + others[0]
            case "/", _:
                return first - others[0]
            case "**", Constant() as power:
                return first * power.of_record(None)
            case "+" | "-" | "negate", _:  # a number that is added counts as a count
                own = {degree(each) for each in node.operands if _varies(each)} or {0.0}
                return own.pop() if len(own) == 1 else math.nan
        return math.nan if any(degrees) else 0.0

    return degree(formula)


def _varies(*nodes: Node) -> bool:
    return columns_read(*nodes) != []
