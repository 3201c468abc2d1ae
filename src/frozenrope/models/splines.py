"""A smooth curve as a model's term."""

from typing import TypeVar, overload

from attrs import field, frozen

from frozenrope.core.errors import FrozenropeError
from frozenrope.numeric.inputs import Array, whole_number
from frozenrope.tables.nodes import Node, numbers
from frozenrope.tables.stat import Factor, Stat, column
from frozenrope.tables.store import Store

R = TypeVar("R")
R_contra = TypeVar("R_contra", contravariant=True)


@frozen
class Curved(Node):
    """Its operand's own values, which a model expands into a column for each degree of freedom."""

    df: int

    def numbers(self, rows: Store) -> Array:
        return numbers(self.operands[0], rows)


@frozen(repr=False, order=False)
class Spline(Factor[R_contra]):
    """A natural cubic spline of a stat."""

    of: Stat[R_contra] = field(kw_only=True, eq=False)
    df: int = field(kw_only=True)


@overload
def spline(stat: str, df: int) -> Spline[object]: ...
@overload
def spline(stat: Stat[R], df: int) -> Spline[R]: ...
def spline(stat: Stat[R] | str, df: int) -> Spline[R]:
    """A smooth curve with `df` coefficients, which is straight beyond the data, as R's `ns` is.

    The fit learns its knots. It multiplies with stats, labels and other splines.

    >>> data = {"x": [0, 1, 2, 3, 4], "y": [0, 3, 4, 3, 0]}
    >>> fit("y", on=[spline("x", 2)], data=data).terms
    ('intercept', 'spline(x, 2)[1]', 'spline(x, 2)[2]')
    """
    of = column(stat) if isinstance(stat, str) else stat
    if not isinstance(of, Stat):
        raise FrozenropeError(f"A spline is of a stat or a column's name, not {stat!r:.60}.")
    df = whole_number(df, "df", 1)
    return Spline(Curved((of.node,), df), of.subject, f"spline({of.name}, {df})", of=of, df=df)
