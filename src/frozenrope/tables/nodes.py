"""A stat's formula as a tree, and its value on some rows.

A condition is a number too: 1, 0, or NaN where it can't be known.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import ClassVar, Self, TypeVar

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core.errors import FrozenropeError
from frozenrope.numeric.inputs import Array
from frozenrope.tables.keys import (
    as_labels,
    as_strings,
    finite,
    fits_a_float,
    is_among,
    orderable,
    series_of_keys,
)
from frozenrope.tables.records import Key, fault_of, field_of
from frozenrope.tables.store import Faults, Store

N = TypeVar("N", bound="Node")

NUMBERS = (int, float)
JOINER = "/"  # between the labels of a row's parts, as in BOS/OAK


@frozen
class Node:
    """Subclasses give `numbers` or `cells`, and the other follows from it."""

    operands: tuple["Node", ...]

    looks_across_rows: ClassVar[bool] = False

    def numbers(self, rows: Store) -> Array:
        return np.asarray(self.cells(rows).cast(pl.Float64).to_numpy(), np.float64)

    def cells(self, rows: Store) -> pl.Series:
        return pl.Series(numbers(self, rows), nan_to_null=True)

    def of_record(self, record: object) -> float:
        return float(numbers(self, store_of_record(record, self))[0])

    def holds_for(self, parts: Store, wholes: Store) -> pl.Series:
        """Whether a value that was fixed on a whole row is also that of each of its parts."""
        return pl.repeat(False, parts.height, eager=True)

    def with_operands(self, operands: Iterable["Node"]) -> Self:
        return evolve(self, operands=tuple(operands))


@frozen
class Column(Node):
    name: str

    def numbers(self, rows: Store) -> Array:
        return rows.numbers(self.name)

    def cells(self, rows: Store) -> pl.Series:
        return rows.column(self.name)

    def of_record(self, record: object) -> float:
        cell = field_of(record, self.name)
        if isinstance(cell, NUMBERS):
            return float(cell)
        return math.nan if cell is None else super().of_record(record)


@frozen
class Constant(Node):
    value: Key

    def numbers(self, rows: Store) -> Array:
        return np.full(rows.height, self.of_record(None))

    def cells(self, rows: Store) -> pl.Series:
        return series_of_keys([self.value]).new_from_index(0, rows.height)

    def of_record(self, record: object) -> float:
        if not isinstance(self.value, NUMBERS):
            raise FrozenropeError(f"{self.value!r} is not a number.")
        return float(self.value)


@frozen
class Apply(Node):
    operator: str

    def numbers(self, rows: Store) -> Array:
        operands = [numbers(each, rows) for each in self.operands]
        with np.errstate(all="ignore"):
            return OPERATORS[self.operator](*operands)

    def of_record(self, record: object) -> float:
        if self.operator not in PLAIN:
            return super().of_record(record)
        left, right = self.operands
        a, b = left.of_record(record), right.of_record(record)
        is_known = math.isfinite(a) and math.isfinite(b) and (b or self.operator != "/")
        return PLAIN[self.operator](a, b) if is_known else math.nan


@frozen
class Comparison(Node):
    sign: str

    def numbers(self, rows: Store) -> Array:
        test, (left, right) = COMPARISONS[self.sign], self.operands
        if all(isinstance(each, Column | Constant) for each in self.operands):
            a, b = cells(left, rows), cells(right, rows)
            both = (a, b) if self.sign == "=" and a.dtype == b.dtype == pl.String else None
            if both := both or (None if fits_a_float(a) and fits_a_float(b) else orderable(a, b)):
                return _truths(test(*both))
        x, y = numbers(left, rows), numbers(right, rows)
        return np.where(np.isnan(x) | np.isnan(y), np.nan, test(x, y))


@frozen
class Member(Node):
    keys: tuple[Key, ...]

    def cells(self, rows: Store) -> pl.Series:
        return is_among(cells(self.operands[0], rows), self.keys)


@frozen
class Includes(Node):
    part: str

    def cells(self, rows: Store) -> pl.Series:
        return as_strings(cells(self.operands[0], rows)).str.split(JOINER).list.contains(self.part)


@frozen
class Contains(Node):
    text: str

    def cells(self, rows: Store) -> pl.Series:
        return as_strings(cells(self.operands[0], rows)).str.contains(self.text, literal=True)


@frozen
class Month(Node):
    def cells(self, rows: Store) -> pl.Series:
        days = cells(self.operands[0], rows)
        if days.dtype not in (pl.Date, pl.Datetime):
            raise FrozenropeError(f"{days.name or 'This stat'} is not a date, so it has no month.")
        return days.dt.month().cast(pl.Int64)


@frozen
class Missing(Node):
    def cells(self, rows: Store) -> pl.Series:
        return cells(self.operands[0], rows).is_null()


@frozen
class Choice(Node):
    """The second operand where the first holds, and the third where it doesn't."""

    def numbers(self, rows: Store) -> Array:
        test, yes, no = (numbers(each, rows) for each in self.operands)
        return np.where(np.isnan(test), np.nan, np.where(test == 1, yes, no))

    def cells(self, rows: Store) -> pl.Series:
        test = pl.Series(numbers(self.operands[0], rows))
        yes, no = (cells(each, rows) for each in self.operands[1:])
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
    distinct, where = np.unique(x, return_inverse=True)  # NumPy's own differs from Python's at ties
    return np.array([round(each, digits) + 0.0 for each in distinct.tolist()])[where]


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


def numbers(node: Node, rows: Store) -> Array:
    """The formula's value on each row. Anything infinite, such as log(0), is missing."""
    if rows.margin and node in rows.marks:
        return np.asarray(rows.marks[node].cast(pl.Float64).to_numpy(), np.float64)
    values = node.numbers(rows)
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def cells(node: Node, rows: Store) -> pl.Series:
    """The formula's value on each row, in its own type, and null where it is missing."""
    found = rows.marks[node] if rows.margin and node in rows.marks else node.cells(rows)
    return found.cast(pl.String) if found.dtype in (pl.Categorical, pl.Enum) else finite(found)


def labels(node: Node, rows: Store) -> pl.Series:
    """The formula's value on each row, as a category."""
    return as_labels(cells(node, rows))


def column_node(name: str) -> Column:
    return Column((), name)


def constant(value: Key) -> Constant:
    return Constant((), value)


def parts_of(node: Node, kind: type[N]) -> Iterator[N]:
    """Every part of a formula that is of one kind, outermost first."""
    if isinstance(node, kind):
        yield node
    for operand in node.operands:
        yield from parts_of(operand, kind)


def column_names(*nodes: Node) -> list[str]:
    return list(dict.fromkeys(each.name for node in nodes for each in parts_of(node, Column)))


def windows(*nodes: Node) -> Iterator[Node]:
    """The outermost parts of some formulas that look at other rows."""
    for node in nodes:
        yield from [node] if node.looks_across_rows else windows(*node.operands)


def fixed(rows: Store, *nodes: Node) -> Store:
    """The rows, with the values fixed of whatever in these formulas looks at other rows."""
    return rows.marked({node: cells(node, rows) for node in dict.fromkeys(windows(*nodes))})


def rewritten(node: Node, rule: Callable[[Node], Node | None]) -> Node:
    """The tree with each outermost part that the rule answers for replaced."""
    return rule(node) or node.with_operands(rewritten(each, rule) for each in node.operands)


def renamed(node: Node, rename: Callable[[str], str]) -> Node:
    return rewritten(node, lambda n: column_node(rename(n.name)) if isinstance(n, Column) else None)


def store_of_record(record: object, *nodes: Node) -> Store:
    """The fields of a record that some formulas use, as one row."""
    names = column_names(*nodes)
    frame = pl.DataFrame([pl.Series(name, [field_of(record, name)]) for name in names])
    faults = ((Faults(name), fault_of(record, name)) for name in names)
    return Store(frame, 1, margin=tuple((key, pl.Series([why])) for key, why in faults if why))


def _truths(tests: pl.Series) -> Array:
    return np.asarray(tests.cast(pl.Float64).to_numpy(), np.float64)
