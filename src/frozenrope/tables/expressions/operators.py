"""The nodes that work on each row alone: arithmetic, comparisons, tests and choices."""

import math
import operator
from collections.abc import Callable, Mapping

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.core import FrozenropeError
from frozenrope.numeric import Array
from frozenrope.tables.expressions.nodes import Node, Scope
from frozenrope.tables.rows import (
    JOINER,
    Key,
    as_strings,
    days_between,
    fits_a_float,
    is_among,
    numbers_of,
    orderable,
)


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
            return OPERATORS[self.operator](*operands)

    def of_record(self, record: object) -> float:
        if self.operator not in PLAIN:
            return super().of_record(record)
        left, right = self.operands
        try:
            a, b = left.of_record(record), right.of_record(record)
        except FrozenropeError:  # dates subtract, and anything else is refused there too
            return super().of_record(record)
        is_known = math.isfinite(a) and math.isfinite(b) and (b or self.operator != "/")
        return PLAIN[self.operator](a, b) if is_known else math.nan


@frozen(eq=False, repr=False)
class Comparison(Node):
    sign: str

    is_a_test = True

    def numbers(self, scope: Scope) -> Array:
        test, (left, right) = COMPARISONS[self.sign], self.operands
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
        return is_among(scope.cells(self.operands[0]), self.keys)


@frozen(eq=False, repr=False)
class Includes(Node):
    part: str

    is_a_test = reads_as_written = True

    def cells(self, scope: Scope) -> pl.Series:
        return as_strings(scope.cells(self.operands[0])).str.split(JOINER).list.contains(self.part)


@frozen(eq=False, repr=False)
class Contains(Node):
    text: str

    is_a_test = reads_as_written = True

    def cells(self, scope: Scope) -> pl.Series:
        return as_strings(scope.cells(self.operands[0])).str.contains(self.text, literal=True)


@frozen(eq=False, repr=False)
class Missing(Node):
    is_a_test = reads_as_written = True

    def cells(self, scope: Scope) -> pl.Series:
        return scope.cells(self.operands[0]).is_null()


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
