"""The terms that a model expands into several columns: `spline`, `smooth`, `ridge` and `versus`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Never, TypeVar, overload

import toolz
from attrs import field, frozen

from frozenrope.core import FrozenropeError
from frozenrope.numeric import Array, whole_number
from frozenrope.tables.expressions import Node, Scope, canonical
from frozenrope.tables.stats import (
    Factor,
    Interaction,
    Label,
    Quantity,
    Stat,
    Term,
    Valued,
    column,
    shared_subject,
    terms_of,
)

R = TypeVar("R")
B = TypeVar("B", bound="Bundle[Any]")
R_contra = TypeVar("R_contra", contravariant=True)

MAX_NAMED_STATS = 4  # a bundle of more is named by their number, so that summaries stay short


@frozen(eq=False, repr=False)
class SplineNode(Node):
    """The expression of a spline. Its value is its operand's, which the model then expands."""

    df: int

    def numbers(self, rows: Scope) -> Array:
        return rows.numbers(self.operands[0])


@frozen(eq=False, repr=False)
class BundleNode(Node):
    """The expression of a term that is made of several stats or labels, and has no one value."""

    kind: str

    def numbers(self, rows: Scope) -> Array:
        raise FrozenropeError(f"A {self.kind} is a term of a model, and has no value of its own.")


@frozen(repr=False, order=False)
class Spline(Factor[R_contra]):
    """A natural cubic spline of a stat."""

    of: Stat[R_contra] = field(kw_only=True, eq=False)
    df: int = field(kw_only=True)


@frozen(repr=False, order=False)
class Bundle(Factor[R_contra]):
    """Some stats whose coefficients share one penalty."""

    stats: tuple[Stat[R_contra], ...] = field(kw_only=True, eq=False)


@frozen(repr=False, order=False)
class Smooth(Bundle[R_contra]):
    """A penalised spline: a curve or a surface that bends as much as the data say."""


@frozen(repr=False, order=False)
class Ridge(Bundle[R_contra]):
    """Many stats, standardised and shrunk by one penalty."""


@frozen(repr=False, order=False)
class Versus(Factor[R_contra]):
    """A paired comparison: each level has one effect, added on one side and taken off the other."""

    sides: tuple[Term[R_contra], ...] = field(kw_only=True, eq=False)


@overload
def spline(stat: str, df: int) -> Spline[object]: ...
@overload
def spline(stat: Stat[R], df: int) -> Spline[R]: ...
def spline(stat: Stat[R] | str, df: int) -> Spline[R]:
    """Return a term for a curve with `df` coefficients (a natural cubic spline).

    The curve is made of cubic pieces that join at knots, which are placed as R's `ns` places them.
    The knots are learned from the fitted rows and kept for predictions. Beyond the range of the
    data, the curve goes on in a straight line.

    A spline can be multiplied by stats, labels and other splines, which gives a coefficient for
    each pair of their parts. To let the data choose how much the curve bends, use `smooth`. Unlike
    a smooth, a spline works with robust errors, the bootstrap and every test.

    Args:
        stat: A stat, or a column's name.
        df: The number of coefficients (degrees of freedom). 1 is a straight line, and more allow
            more bends. The fitted rows must have at least `df + 1` different values of the stat.

    Raises:
        FrozenropeError: If `df` is below 1.

    Examples:
        >>> data = {"x": [0, 1, 2, 3, 4], "y": [0, 3, 4, 3, 0]}
        >>> curve = fit("y", on=[spline("x", 2)], data=data)
        >>> curve.terms
        ('intercept', 'spline(x, 2)[1]', 'spline(x, 2)[2]')
        >>> round(curve.predict({"x": 2.5}), 1)
        3.8
    """
    variable = column(stat) if isinstance(stat, str) else stat
    if not isinstance(variable, Stat):
        raise FrozenropeError(f"spline takes a stat or a column's name, not {stat!r:.60}.")
    df = whole_number(df, "df", 1)
    name = f"spline({variable.name}, {df})"
    return Spline(SplineNode((variable._node,), df), variable._subject, name, of=variable, df=df)


@overload
def smooth(x: str, z: str | None = None) -> Smooth[object]: ...
@overload
def smooth(x: Stat[R], z: Stat[R] | None = None) -> Smooth[R]: ...
def smooth(x: Stat[R] | str, z: Stat[R] | str | None = None) -> Smooth[R]:
    """Return a term for a curve, or a surface of two stats, that chooses how much to bend.

    A smooth (a penalised spline) needs no tuning. The fit chooses its penalty on bending by
    restricted maximum likelihood (REML), and adds more knots for as long as the curve is too stiff
    for the data. It can't find a pattern that repeats over fifty times, as the days of the week do
    over several years; make a label of such a thing. The stat's units change nothing. Beyond the
    range of the data, a smooth goes on in a straight line.

    A smooth works in every family, with weights, and beside other terms and `shrink=`. Times a
    label, as in `smooth(x) * category("stand")`, it gives a curve for each level. Those curves
    share one penalty, and each has its own height.

    - The model's summary gives a smooth's effective degrees of freedom in place of its
      coefficients. 1 is a straight line, and more means more bends. `model.effective_terms` counts
      those of the whole model.
    - A smooth is centred on zero, so the model needs the intercept or a label to set its height.
    - A smooth's straight parts are among the model's `terms`, but mean nothing without the rest of
      the curve. `model.smooth_terms` names them.
    - Intervals allow for the penalty. Averaged along the curve, they cover the truth about as often
      as they say.
    - Robust and clustered errors, `bootstrap`, `f_test`, `likelihood_ratio_test` and a `model.test`
      of the smooth are refused, because they don't hold for a penalised term. Judge it with
      `compare` or `cross_validate`.

    Args:
        x: A stat, or a column's name. The fitted rows must have at least 3 different values of it.
        z: A second stat, for a surface.

    Raises:
        FrozenropeError: If `x` and `z` are the same stat.

    Examples:
        >>> regulars = batters(2015, 2024).where(Batter.qualified)
        >>> speed = fit(Batter.stolen_bases, on=[smooth(Batter.age)], data=regulars)
        >>> [round(speed.predict({Batter.age: age})) for age in (23, 29, 35)]
        [13, 9, 4]
    """
    return _make_bundle(Smooth, "smooth", [x] if z is None else [x, z])


@overload
def ridge(*stats: str) -> Ridge[object]: ...
@overload
def ridge(*stats: Quantity[R]) -> Ridge[R]: ...
def ridge(*stats: Quantity[R] | str) -> Ridge[R]:
    """Return one term of many stats, whose coefficients are shrunk together toward zero.

    This is ridge regression. The stats may be collinear, and there may be more of them than rows.
    They are standardised and share one penalty, which the fit chooses by restricted maximum
    likelihood (REML). Their coefficients are reported in the stats' own units, after the other
    terms. If the penalty shrinks them to nothing, their standard errors are undefined.

    A ridge is centred on zero, so the model needs the intercept or a label. Robust and clustered
    errors, `bootstrap`, `f_test`, `likelihood_ratio_test` and a `model.test` of its stats are
    refused, because they don't hold for a penalised term. Judge it with `compare` or
    `cross_validate`.

    Args:
        *stats: Stats, conditions or columns' names, given one by one.

    Raises:
        FrozenropeError: If there are no stats, or one is given twice.

    Examples:
        >>> rates = ridge(Team.avg, Team.obp, Team.slg, Team.ops)
        >>> model = fit(Team.runs, on=[rates], data=teams(2010, 2019))
        >>> model.terms
        ('intercept', 'AVG', 'OBP', 'SLG', 'OPS')
        >>> round(model[Team.ops].estimate)
        818
    """
    return _make_bundle(Ridge, "ridge", stats)


@overload
def versus(home: str, visitor: str) -> Versus[object]: ...
@overload
def versus(home: Term[R], visitor: Term[R]) -> Versus[R]: ...
def versus(home: Term[R] | str, visitor: Term[R] | str) -> Versus[R]:
    """Return a term for `shrink=` that rates teams or players who meet in pairs.

    Each team gets one effect, which is added when it is the home side and subtracted when it is the
    visitor. With a home win as the response, that is a Bradley-Terry model. The intercept is the
    home advantage, and `model.effects` gives the ratings. They don't change with time; for ones
    that do, use `ratings`.

    The term goes in `shrink=`, and `fit` refuses it in `on=`. In a model of chances or counts, it
    can have up to 3,000 teams.

    Args:
        home: A label or a column's name, for the side whose effect is added.
        visitor: A label or a column's name, for the side whose effect is subtracted.

    Raises:
        FrozenropeError: If the two are the same label, or either is a term such as a spline.

    Examples:
        >>> games = {"home": list("AABBCC"), "away": list("BCACAB"), "lead": [3, 6, -2, 2, -5, -1]}
        >>> league = fit("lead", on=[], data=games, shrink=versus("home", "away"))
        >>> league.effects(versus("home", "away"))["effect"].round(1)
        array([ 2.6, -0.3, -2.3])
    """
    sides = tuple(terms_of([home, visitor]))
    if sides[0]._node == sides[1]._node or not all(isinstance(side, Valued) for side in sides):
        raise FrozenropeError("versus takes two different labels, or the names of two columns.")
    node = BundleNode(tuple(side._node for side in sides), "versus")
    name = f"versus({sides[0].name}, {sides[1].name})"
    return Versus(node, shared_subject(*sides), name, sides=sides)


def factors_of(*terms: Term[R]) -> list[Term[R]]:
    """Return the distinct terms that these are products of. A `versus` gives its two labels."""

    def of_one(term: Term[R]) -> Iterable[Term[R]]:
        if isinstance(term, Versus):
            return term.sides
        return term._factors if isinstance(term, Interaction) else [term]

    return list(toolz.unique(factor for term in terms for factor in of_one(term)))


def factor_set(*terms: Term[Never]) -> frozenset[tuple[Node, bool]]:
    """Return what identifies a product, whatever its order, its names and its reference levels."""
    return frozenset(
        (canonical(factor._node), isinstance(factor, Label)) for factor in factors_of(*terms)
    )


def has_reference(term: Term[Never]) -> bool:
    """Return whether a term is a label that names its own reference level."""
    return isinstance(term, Label) and term._reference is not None


def _make_bundle(kind: type[B], function: str, arguments: Sequence[object]) -> B:
    terms = [column(term) if isinstance(term, str) else term for term in arguments]
    stats: tuple[Stat[Any], ...] = tuple(
        Stat(term._node, term._subject, term.name, style=term._style)
        for term in terms
        if isinstance(term, Quantity)
    )
    if not terms or len(set(stats)) < len(terms):
        raise FrozenropeError(
            f"{function} takes stats or columns' names as separate arguments, with none repeated."
        )
    names = ", ".join(stat.name for stat in stats)
    if len(stats) > MAX_NAMED_STATS:
        names = f"{len(stats)} stats"
    node = BundleNode(tuple(stat._node for stat in stats), function)
    return kind(node, shared_subject(*stats), f"{function}({names})", stats=stats)
