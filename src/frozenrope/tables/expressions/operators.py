"""The nodes that work on each row alone: arithmetic, comparisons, tests and choices."""

import math
import operator
from collections.abc import Callable, Container, Mapping
from functools import cached_property

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.core import FrozenropeError
from frozenrope.numeric import Array
from frozenrope.tables.expressions.keys import key_cells
from frozenrope.tables.expressions.nodes import (
    ColumnNode,
    Constant,
    Node,
    Scope,
    constant,
    mixed_keys,
)
from frozenrope.tables.expressions.ratios import N, combined, is_exact
from frozenrope.tables.rows import (
    JOINER,
    OWNER,
    Key,
    RowSet,
    as_innings,
    as_strings,
    crossed,
    days_between,
    fits_a_float,
    holds_thirds,
    is_among,
    numbers_of,
    orderable,
    require_no_gap,
    spanned,
)

DEEPEST_RATIO = 5  # with more steps, the parts of a fraction soon outgrow a float


@frozen(eq=False, repr=False)
class Apply(Node):
    operator: str

    def numbers(self, scope: Scope) -> Array:
        for each in self.operands:
            if isinstance(each, Apply):  # first, which keeps a long formula's recursion shallow
                scope.numbers(each)
        if self.operator == "-" and any(is_temporal(each, scope) for each in self.operands):
            return days_between(*(scope.cells(each) for each in self.operands))
        operands = [scope.numbers(each) for each in self.operands]
        with np.errstate(all="ignore"):
            values = OPERATORS[self.operator](*operands)
            if not self._has_inner_ratio:
                return values
            top, bottom = self._fraction(scope.numbers, scope.given, np.ones(1))
            return np.where(is_exact(top, bottom) & np.isfinite(values), top / bottom, values)

    @cached_property
    def _depth(self) -> int:
        """How many steps of plain arithmetic lead down to a division, at most; 0 if none does."""
        below = max((part._depth for part in self.operands if isinstance(part, Apply)), default=0)
        return below + bool(below or self.operator == "/") if self.operator in PLAIN else 0

    @property
    def _has_inner_ratio(self) -> bool:
        return 1 < self._depth <= DEEPEST_RATIO

    def _fraction(self, value: Callable[[Node], N], given: Container[Node], one: N) -> tuple[N, N]:
        def fraction(part: Node) -> tuple[N, N]:
            if isinstance(part, Apply) and part._depth and part not in given:
                return part._fraction(value, given, one)
            return value(part), one

        return combined(self.operator, *map(fraction, self.operands))

    def of_record(self, record: object) -> float:
        if self.operator not in PLAIN:
            return super().of_record(record)
        left, right = self.operands
        try:
            a, b = left.of_record(record), right.of_record(record)
        except FrozenropeError:  # dates subtract, and anything else is refused there too
            return super().of_record(record)
        is_known = math.isfinite(a) and math.isfinite(b) and (b or self.operator != "/")
        if is_known and self._has_inner_ratio:
            top, bottom = self._fraction(lambda part: part.of_record(record), (), 1.0)
            if is_exact(top, bottom):
                return top / bottom
        return PLAIN[self.operator](a, b) if is_known else math.nan


@frozen(eq=False, repr=False)
class Comparison(Node):
    sign: str

    is_a_test = True

    def numbers(self, scope: Scope) -> Array:
        test, (left, right) = COMPARISONS[self.sign], self.operands
        if _are_innings(left, scope) or _are_innings(right, scope):
            left, right = in_innings(left), in_innings(right)
        if not any(isinstance(each, Apply) for each in self.operands):
            a, b = scope.cells(left), scope.cells(right)
            both = (a, b) if self.sign == "=" and a.dtype == b.dtype == pl.String else None
            if both := both or (None if fits_a_float(a) and fits_a_float(b) else orderable(a, b)):
                return numbers_of(test(*both))
        x, y = scope.numbers(left), scope.numbers(right)
        return np.where(np.isnan(x) | np.isnan(y), np.nan, test(x, y))


@frozen(eq=False, repr=False)
class Member(Node):
    keys: tuple[Key, ...]

    is_a_test = True

    def cells(self, scope: Scope) -> pl.Series:
        keys = self.keys
        if _are_innings(self.operands[0], scope):
            keys = tuple(as_innings(key) if isinstance(key, float) else key for key in keys)
        return is_among(scope.cells(self.operands[0]), keys)

    def takes_whole_row(self, rows: RowSet) -> bool:
        return _is_a_mark([key for key in self.keys if isinstance(key, str)], rows)


@frozen(eq=False, repr=False)
class Includes(Node):
    part: str

    is_a_test = is_of_whole_row = True

    def cells(self, scope: Scope) -> pl.Series:
        (label,) = self.operands
        words = as_strings(scope.cells(label))
        found = words.str.split(JOINER).list.contains(self.part)
        keys = mixed_keys(label, scope.rows) if scope.has_rows and not label.operands else []
        if not keys:
            return found
        require_no_gap(scope.rows, keys[0], self.part)
        parts = spanned(scope.rows, keys[0])
        has_part = (as_strings(parts[keys[0]]) == self.part).to_frame("has").hstack([parts[OWNER]])
        by_row = has_part.group_by(OWNER).agg(pl.col("has").any(ignore_nulls=False))
        return found.clone().scatter(by_row[OWNER], by_row["has"]) | found


@frozen(eq=False, repr=False)
class Contains(Node):
    text: str
    is_a_test = True

    def takes_whole_row(self, rows: RowSet) -> bool:
        return _is_a_mark([self.text], rows)

    def cells(self, scope: Scope) -> pl.Series:
        return as_strings(scope.cells(self.operands[0])).str.contains(self.text, literal=True)


@frozen(eq=False, repr=False)
class Missing(Node):
    is_a_test = is_of_whole_row = True

    def cells(self, scope: Scope) -> pl.Series:
        # A lag whose earlier row is not at hand must not pass for one that had no earlier row.
        return scope.without_lags.cells(self.operands[0]).is_null()


@frozen(eq=False, repr=False)
class AsWritten(Node):
    """A column's own cell, such as the first of the years that a row spans."""

    is_of_whole_row = True

    def cells(self, scope: Scope) -> pl.Series:
        return scope.cells(self.operands[0])


@frozen(eq=False, repr=False)
class Product(Node):
    """Of labels, it is a label. With anything else in it, it is only a model's term."""

    is_of_labels: bool

    def cells(self, scope: Scope) -> pl.Series:
        if not self.is_of_labels:
            raise FrozenropeError(
                "A product of a label and a stat is a model's term, and has no value of its own; "
                "for a key, write label * category(stat)."
            )
        return crossed([key_cells(label, scope) for label in self.operands])


@frozen(eq=False, repr=False)
class Choice(Node):
    """The second operand where the first holds, and the third where it doesn't."""

    def numbers(self, scope: Scope) -> Array:
        test, yes, no = (scope.numbers(each) for each in self.operands)
        return np.where(np.isnan(test), np.nan, np.where(test == 1, yes, no))

    def cells(self, scope: Scope) -> pl.Series:
        test = pl.Series(scope.numbers(self.operands[0]))
        yes, no = (scope.cells(each) for each in self.operands[1:])
        if yes.dtype != no.dtype and pl.String in (yes.dtype, no.dtype):
            yes, no = as_strings(yes), as_strings(no)
        return pl.select(pl.when(test == 1).then(yes).when(test == 0).then(no)).to_series()


def _is_a_mark(words: list[str], rows: RowSet) -> bool:
    """To ask for A/B, or a file's mark of a traded season, is to ask how a row is written."""
    return pl.Series(words, dtype=pl.String).str.contains(rows.roles.several).any()


def _binned(x: Array, width: Array) -> Array:
    """The lower edge. Rounding first keeps 0.3 out of the bin below it, at a width of 0.1."""
    return np.asarray(np.round(np.floor(np.round(x / width, 9)) * width, 12) + 0.0)


def _rounded(x: Array, places: Array) -> Array:
    digits = int(places[0]) if len(places) else 0
    if not digits:
        return np.rint(x) + 0.0
    rounded, scaled = np.round(x, digits) + 0.0, abs(x) * 10.0**digits
    # NumPy's own differs from Python's near a tie, and where scaling loses digits.
    is_doubtful = (
        (abs(scaled - np.floor(scaled) - 0.5) < 1e-6) | (scaled > 1e9) | (abs(digits) > 15)
    )
    distinct, where = np.unique(x[is_doubtful], return_inverse=True)
    rounded[is_doubtful] = np.array([round(each, digits) + 0.0 for each in distinct.tolist()])[
        where
    ]
    return rounded


PLAIN: Mapping[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


OPERATORS: Mapping[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.mod,
    "**": lambda a, b: np.where(np.isnan(a + b), np.nan, a**b),  # NaN ** 0 would be 1
    "negate": np.negative,
    "abs": np.abs,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
    "atan2": np.arctan2,
    "at least": np.maximum,
    "at most": np.minimum,
    "round": _rounded,
    "bins": _binned,
    "and": lambda a, b: np.where((a == 0) | (b == 0), 0.0, a * b),
    "or": lambda a, b: np.where((a == 1) | (b == 1), 1.0, a + b),
    "not": lambda a: 1 - a,
}


COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}


def is_temporal(node: Node, scope: Scope) -> bool:
    return not isinstance(node, Apply) and scope.cells(node).dtype.is_temporal()


def in_innings(node: Node) -> Node:
    is_a_float = isinstance(node, Constant) and isinstance(node.value, float)
    return constant(as_innings(node.of_record(None))) if is_a_float else node


def _are_innings(node: Node, scope: Scope) -> bool:
    return isinstance(node, ColumnNode) and holds_thirds(scope.cells(node))
