"""Functions that make stats, labels and folds."""

import math
from collections.abc import Callable, Iterable
from datetime import date, time
from numbers import Real
from typing import Protocol, SupportsFloat, TypeVar, overload

from frozenrope.core import FrozenropeError
from frozenrope.numeric import Vector
from frozenrope.tables.expressions import Apply, Choice, constant
from frozenrope.tables.folds import ALWAYS, Count, Lifted, Position, RowNumber, Stored
from frozenrope.tables.stats.dates import DateStat
from frozenrope.tables.stats.stats import (
    Columns,
    Condition,
    Fold,
    Label,
    Quantity,
    Stat,
    Term,
    Valued,
    require_condition,
    terms_of,
)
from frozenrope.tables.stats.terms import of_constant, of_window, shared_subject, unary

R = TypeVar("R")
A = TypeVar("A")
D = TypeVar("D", bound=date | time)
A_co = TypeVar("A_co", covariant=True)


class OfManySamples(Protocol[A_co]):
    def __call__(self, w: Vector, x: Vector, y: Vector, z: Vector, /) -> A_co: ...


@overload
def category(of: str) -> Label[object]: ...
@overload
def category(of: Valued[R]) -> Label[R]: ...
def category(of: Valued[R] | str) -> Label[R]:
    """A column or stat as a label, so that a model gives each of its values a term.

    >>> category("stand")
    <Label of any row: stand>
    """
    (term,) = terms_of([of])
    return Label(term.node, term.subject, term.name, term.heading)


@overload
def bins(stat: str, width: float) -> Label[object, float]: ...
@overload
def bins(stat: Stat[R], width: float) -> Label[R, float]: ...
def bins(stat: Stat[R] | str, width: float) -> Label[R, float]:
    """A label: the lower edge of each row's bin. The edges are multiples of the width.

    >>> bins("age", 5)(from_frame({"age": [24, 25, 31]}))
    (20, 25, 30)
    """
    if not (isinstance(width, Real) and 0 < width < math.inf):
        raise FrozenropeError(f"width must be one number above 0, not {width!r:.40}.")
    (term,) = terms_of([stat])
    node = Apply((term.node, constant(float(width))), "bins")
    return Label(node, term.subject, term.name, term.heading, term.style)


@overload
def when(condition: Condition[R], a: Quantity[R] | float, b: Quantity[R] | float) -> Stat[R]: ...
@overload
def when(
    condition: Condition[R], a: Label[R, object] | str, b: Label[R, object] | str
) -> Label[R]: ...
@overload
def when(
    condition: Condition[R], a: DateStat[R, D] | D, b: DateStat[R, D] | D
) -> DateStat[R, D]: ...
def when(condition: Condition[R], a: object, b: object) -> Term[R]:
    """`a` where a condition holds, `b` where it doesn't, and missing where that is unknown.

    >>> when(column("R") > 700, "good", "poor")(from_frame({"R": [755, 535, None]}))
    ('good', 'poor', None)
    """
    require_condition(condition)
    yes, no = (each if isinstance(each, Term) else of_constant(each) for each in (a, b))
    node, subject = Choice((condition.node, yes.node, no.node)), shared_subject(condition, yes, no)
    name = f"when({condition.name}, {yes.name}, {no.name})"
    if isinstance(a, Label | str) or isinstance(b, Label | str):
        return Label(node, subject, name)
    if any(isinstance(each, DateStat | date | time) for each in (a, b)):
        return DateStat(node, subject, name)
    return Stat(node, subject, name, style=yes.style if yes.style == no.style else "general")


@overload
def row_number(*, by: Columns[object] = (), order: Columns[object] = ()) -> Stat[object]: ...
@overload
def row_number(*, by: Columns[R] = (), order: Columns[R] = ()) -> Stat[R]: ...
def row_number(*, by: Columns[R] = (), order: Columns[R] = ()) -> Stat[R]:
    """Each row's place, from 1, among those that share any keys. Ties keep the table's order.

    >>> row_number(by="team", order="day")(from_frame({"team": ["A", "B", "A"], "day": [9, 9, 2]}))
    array([2., 1., 1.])
    """
    keys, ranks = terms_of(by), terms_of(order)
    in_order = [each.node for each in ranks] or [Position(())]
    node = RowNumber((ALWAYS, *in_order, *(each.node for each in keys)), len(in_order), True)
    return Stat(*of_window(node, shared_subject(*keys, *ranks), "row number"))


def count() -> Fold[object]:
    """The fold that counts rows.

    >>> count()(teams(2014))
    30.0
    """
    return Fold(Count((ALWAYS,)), None, "count")


@overload
def fold(function: Callable[[Vector], SupportsFloat], x: Quantity[R] | str, /) -> Fold[R]: ...
@overload
def fold(
    function: Callable[[Vector, Vector], SupportsFloat],
    x: Quantity[R] | str,
    y: Quantity[R] | str,
    /,
) -> Fold[R]: ...
@overload
def fold(
    function: Callable[[Vector, Vector, Vector], SupportsFloat],
    x: Quantity[R] | str,
    y: Quantity[R] | str,
    z: Quantity[R] | str,
    /,
) -> Fold[R]: ...
@overload
def fold(
    function: OfManySamples[SupportsFloat],
    w: Quantity[R] | str,
    x: Quantity[R] | str,
    y: Quantity[R] | str,
    z: Quantity[R] | str,
    /,
    *more: Quantity[R] | str,
) -> Fold[R]: ...
@overload
def fold(function: Callable[[Vector], A], x: Quantity[R] | str, /) -> Fold[R, A]: ...
@overload
def fold(
    function: Callable[[Vector, Vector], A], x: Quantity[R] | str, y: Quantity[R] | str, /
) -> Fold[R, A]: ...
@overload
def fold(
    function: Callable[[Vector, Vector, Vector], A],
    x: Quantity[R] | str,
    y: Quantity[R] | str,
    z: Quantity[R] | str,
    /,
) -> Fold[R, A]: ...
@overload
def fold(
    function: OfManySamples[A],
    w: Quantity[R] | str,
    x: Quantity[R] | str,
    y: Quantity[R] | str,
    z: Quantity[R] | str,
    /,
    *more: Quantity[R] | str,
) -> Fold[R, A]: ...
def fold(function: Callable[..., object], /, *stats: Quantity[R] | str) -> Fold[R, object]:
    """Any pure function of samples as a fold, on the rows where every one of the stats is known.

    >>> round(fold(pearson_r, Team.runs_per_game, Team.win_percentage)(teams(2014)), 6)
    0.410464
    >>> round(fold(linear_regression, Team.ops, Team.runs)(teams(2014)).gradient)
    1690
    """
    if not callable(function) or isinstance(function, Term) or not stats:
        raise FrozenropeError("fold takes a function and then stats, as in fold(average, stat).")
    terms = terms_of(stats)
    name = f"{getattr(function, '__name__', 'fold')}({', '.join(term.name for term in terms)})"
    node = Lifted((ALWAYS, *(term.node for term in terms)), function)
    return Fold(Stored((node,)), shared_subject(*terms), name)


@overload
def log(x: Quantity[R]) -> Stat[R]: ...
@overload
def log(x: Fold[R]) -> Fold[R]: ...
@overload
def log(x: float) -> float: ...
def log(x: Quantity[R] | Fold[R] | float) -> Stat[R] | Fold[R] | float:
    """The natural logarithm. A stat's is missing where the stat is not above zero.

    >>> log(Team.wins / Team.losses)
    <Stat TeamSeason: log(wins / losses)>
    """
    return _of("log", math.log, x)


@overload
def exp(x: Quantity[R]) -> Stat[R]: ...
@overload
def exp(x: Fold[R]) -> Fold[R]: ...
@overload
def exp(x: float) -> float: ...
def exp(x: Quantity[R] | Fold[R] | float) -> Stat[R] | Fold[R] | float:
    """e to the power of a stat, a fold or a number.

    >>> exp(0)
    1.0
    """
    return _of("exp", math.exp, x)


@overload
def sqrt(x: Quantity[R]) -> Stat[R]: ...
@overload
def sqrt(x: Fold[R]) -> Fold[R]: ...
@overload
def sqrt(x: float) -> float: ...
def sqrt(x: Quantity[R] | Fold[R] | float) -> Stat[R] | Fold[R] | float:
    """The square root. A stat's is missing where the stat is below zero.

    >>> sqrt(column("x"))(from_frame({"x": [9, -1]}))
    array([ 3., nan])
    """
    return _of("sqrt", math.sqrt, x)


@overload
def sin(x: Quantity[R]) -> Stat[R]: ...
@overload
def sin(x: Fold[R]) -> Fold[R]: ...
@overload
def sin(x: float) -> float: ...
def sin(x: Quantity[R] | Fold[R] | float) -> Stat[R] | Fold[R] | float:
    """The sine of an angle in radians.

    >>> sin(0)
    0.0
    """
    return _of("sin", math.sin, x)


@overload
def cos(x: Quantity[R]) -> Stat[R]: ...
@overload
def cos(x: Fold[R]) -> Fold[R]: ...
@overload
def cos(x: float) -> float: ...
def cos(x: Quantity[R] | Fold[R] | float) -> Stat[R] | Fold[R] | float:
    """The cosine of an angle in radians.

    >>> cos(0)
    1.0
    """
    return _of("cos", math.cos, x)


@overload
def atan2(y: float, x: float) -> float: ...  # type: ignore[overload-overlap]  # two numbers give one
@overload
def atan2(y: Quantity[R] | float, x: Quantity[R] | float) -> Stat[R]: ...
def atan2(y: Quantity[R] | float, x: Quantity[R] | float) -> Stat[R] | float:
    """The angle of the point (x, y), in radians from −π to π.

    >>> atan2(column("hc_x") - 125, 198 - column("hc_y"))
    <Stat of any row: atan2(hc_x - 125, 198 - hc_y)>
    """
    if not (isinstance(y, Quantity) or isinstance(x, Quantity)):
        return math.atan2(y, x)
    up, across = (each if isinstance(each, Quantity) else of_constant(each) for each in (y, x))
    node = Apply((up.node, across.node), "atan2")
    return Stat(node, shared_subject(up, across), f"atan2({up.name}, {across.name})")


def _of(
    name: str, function: Callable[[float], float], x: Quantity[R] | Fold[R] | float
) -> Stat[R] | Fold[R] | float:
    if isinstance(x, Quantity):
        return Stat(*unary(name, x))
    if isinstance(x, Fold):
        return Fold(*unary(name, x))
    if isinstance(x, Iterable):
        raise FrozenropeError(f"{name} takes a stat or one number; for many, use numpy.{name}.")
    return function(x)
