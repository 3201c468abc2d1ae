"""A straight line, as the chapter's pair."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, SupportsFloat, overload

from frozenrope.numeric.inputs import Array, Sample, Vector, finite_vector, read_only


class Line(NamedTuple):
    """y = gradient · x + intercept.

    >>> gradient, intercept = line = Line(2.0, 1.0)
    >>> line.at(3), line.at([0, 1])
    (7.0, array([1., 3.]))
    """

    gradient: float
    intercept: float

    @overload
    def at(self, x: float) -> float: ...
    @overload
    def at(self, x: Sample) -> Vector: ...
    @overload
    def at(self, x: SupportsFloat) -> float: ...
    def at(self, x: Sample | SupportsFloat) -> float | Vector:
        """The line's height at a number, or at each of many."""
        return at_each(lambda xs: self.gradient * xs + self.intercept, x)


def at_each(curve: Callable[[Array], Array], x: object) -> float | Vector:
    """A curve's height at a number, or at each of many."""
    if isinstance(x, Iterable) and getattr(x, "ndim", None) != 0:
        return read_only(curve(finite_vector(x, "x")))
    return float(curve(finite_vector([x], "x"))[0])
