"""A fold's result as a Python value of any type, and folds that are functions of others."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import polars as pl
from attrs import frozen

from frozenrope.core import FrozenropeError
from frozenrope.tables.expressions import Node, Scope
from frozenrope.tables.rows import BadCell, as_labels, numbers_of, series_of_cells


class Refused(NamedTuple):
    """In place of the result of a function that refused its group."""

    error: Exception


@frozen(eq=False, repr=False)
class Result(Node):
    """A fold that gives whatever a function does. Only some of that can be held in cells."""

    def results(self, scope: Scope) -> list[object]:
        raise NotImplementedError

    def cells(self, scope: Scope) -> pl.Series:
        return as_cells(self.results(scope))


@frozen(eq=False, repr=False)
class Applied(Result):
    """A function of its operands' results."""

    function: Callable[..., object]

    def results(self, scope: Scope) -> list[object]:
        def applied(*arguments: object) -> object:
            refused = next((each for each in arguments if isinstance(each, Refused)), None)
            return refused or self.function(*arguments)

        return list(map(applied, *(results_of(fold, scope) for fold in self.operands)))


@frozen(eq=False, repr=False)
class Stored(Result):
    """The results that its operand holds as objects, or else as numbers."""

    def results(self, scope: Scope) -> list[object]:
        return results_of(self.operands[0], scope)

    def cells(self, scope: Scope) -> pl.Series:
        held = scope.cells(self.operands[0])
        return as_cells(held.to_list()) if held.dtype == pl.Object else held


@frozen(eq=False, repr=False)
class OfLabel(Result):
    """Its operand's cells as they are, so that a season is a whole number, or else None."""

    def results(self, scope: Scope) -> list[object]:
        cells = scope.cells(self.operands[0])
        return (cells if cells.dtype.is_temporal() else as_labels(cells)).to_list()

    def cells(self, scope: Scope) -> pl.Series:
        return scope.cells(self.operands[0])


def results_of(fold: Node, scope: Scope) -> list[object]:
    """Each group's result. A number is a float, which is NaN where it is unknown."""
    if isinstance(fold, Result):
        return fold.results(scope)
    cells = scope.cells(fold)
    is_a_number = cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)
    return list(numbers_of(cells).tolist() if is_a_number else cells.to_list())


def as_cells(results: Sequence[object]) -> pl.Series:
    known = [None if isinstance(x, Refused) or x is math.nan else x for x in results]
    try:
        return series_of_cells(known)
    except BadCell as bad:
        raise FrozenropeError(
            f"A fold gave {bad}, so no cell can hold it. Call the fold on each table of "
            "group_by, or map it to a number."
        ) from None


def pair(first: object, second: object) -> tuple[object, object]:
    return first, second
