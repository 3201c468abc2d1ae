"""Functions of a stat."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar, overload

from frozenrope.core.errors import FrozenropeError
from frozenrope.tables.stat import Label, Stat, Valued, applied, column

R = TypeVar("R")


@overload
def category(of: str) -> Label[object]: ...
@overload
def category(of: Valued[R]) -> Label[R]: ...
def category(of: Valued[R] | str) -> Label[R]:
    """A column or stat as a label, so that a model gives each of its values a term."""
    term = column(of) if isinstance(of, str) else of
    return Label(term.node, term.subject, term.name, term.heading)


@overload
def log(x: Stat[R]) -> Stat[R]: ...
@overload
def log(x: float) -> float: ...
def log(x: Stat[R] | float) -> Stat[R] | float:
    """The natural logarithm. A stat's is missing where the stat is not above zero."""
    return _of("log", math.log, x)


@overload
def exp(x: Stat[R]) -> Stat[R]: ...
@overload
def exp(x: float) -> float: ...
def exp(x: Stat[R] | float) -> Stat[R] | float:
    """e to the power of a stat or a number."""
    return _of("exp", math.exp, x)


@overload
def sqrt(x: Stat[R]) -> Stat[R]: ...
@overload
def sqrt(x: float) -> float: ...
def sqrt(x: Stat[R] | float) -> Stat[R] | float:
    """The square root. A stat's is missing where the stat is below zero."""
    return _of("sqrt", math.sqrt, x)


def _of(name: str, function: Callable[[float], float], x: Stat[R] | float) -> Stat[R] | float:
    if isinstance(x, Iterable):
        raise FrozenropeError(f"{name} takes a stat or one number; for many, use numpy.{name}.")
    return applied(name, x) if isinstance(x, Stat) else function(x)
