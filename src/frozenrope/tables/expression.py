"""A stat's formula as a tree, and its value on a frame.

A condition is a number too: 1, 0, or NaN where it can't be known.
"""

from collections.abc import Callable, Iterator
from datetime import date
from typing import TypeAlias

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.numeric.inputs import Array
from frozenrope.tables.columns import as_days, as_labels, as_numbers, resolve

Key: TypeAlias = str | float | date


@frozen
class Column:
    name: str


@frozen
class Constant:
    value: float


@frozen
class Apply:
    operator: str
    operands: tuple["Node", ...]


@frozen
class Member:
    operand: "Node"
    values: tuple[Key, ...]
    partly: bool = False  # whether one part of a label such as OAK/BOS is enough


Node: TypeAlias = Column | Constant | Apply | Member


def _comparison(holds: np.ufunc) -> Callable[[Array, Array], Array]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, holds(a, b))


OPERATORS: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": lambda a, b: np.where(np.isnan(a + b), np.nan, a**b),  # NaN ** 0 would be 1
    "negate": np.negative,
    "abs": np.abs,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "=": _comparison(np.equal),
    "and": lambda a, b: np.where((a == 0) | (b == 0), 0.0, a * b),
    "or": lambda a, b: np.where((a == 1) | (b == 1), 1.0, a + b),
    "not": lambda a: 1 - a,
}


def numbers(node: Node, frame: pl.DataFrame) -> Array:
    """The formula's value on each row. Anything infinite, such as log(0), is missing."""
    match node:
        case Constant(value):
            values = np.full(frame.height, value)
        case Column(name):
            values = as_numbers(frame, name)
        case Member(operand, (str() as key,), partly=True):
            parts = labels(operand, frame).cast(pl.String).str.split("/")
            return np.asarray(parts.list.contains(key).cast(pl.Float64).to_numpy(), np.float64)
        case Member(operand, keys):
            return _membership(operand, keys, frame)
        case Apply("day", (Column(name),)):
            return as_days(frame, name)
        case Apply("missing", (operand,)):
            return np.asarray(labels(operand, frame).is_null().to_numpy(), np.float64)
        case Apply(operator, operands):
            with np.errstate(all="ignore"):
                values = OPERATORS[operator](*(numbers(each, frame) for each in operands))
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def labels(node: Node, frame: pl.DataFrame) -> pl.Series:
    """The formula's value on each row, as a category."""
    if isinstance(node, Column):
        return as_labels(frame[resolve(node.name, frame.columns)])
    return as_labels(pl.Series(numbers(node, frame)))


def day_number(day: date) -> float:
    return float(day.toordinal() - date(1970, 1, 1).toordinal())


def column_names(node: Node) -> Iterator[str]:
    match node:
        case Column(name):
            yield name
        case Member(operand, _):
            yield from column_names(operand)
        case Apply(_, operands):
            for operand in operands:
                yield from column_names(operand)


def rewritten(node: Node, rule: Callable[[Node], Node | None]) -> Node:
    """The tree with each outermost part that the rule answers for replaced."""
    match rule(node), node:
        case None, Member(operand, keys, partly):
            return Member(rewritten(operand, rule), keys, partly)
        case None, Apply(operator, operands):
            return Apply(operator, tuple(rewritten(each, rule) for each in operands))
        case replacement, _:
            return replacement or node


def _membership(operand: Node, keys: tuple[Key, ...], frame: pl.DataFrame) -> Array:
    if any(isinstance(key, str) for key in keys):
        text = labels(operand, frame).cast(pl.String)
        return np.asarray(text.is_in(list(map(str, keys))).cast(pl.Float64).to_numpy(), np.float64)
    dated = any(isinstance(key, date) for key in keys)
    values = numbers(Apply("day", (operand,)) if dated else operand, frame)
    wanted = [day_number(key) if isinstance(key, date) else float(key) for key in keys]
    return np.where(np.isnan(values), np.nan, np.isin(values, wanted))
