"""The leaves of a fold: each turns a group of rows into one number.

Most do it by way of a small state, and two states merge into that of both sets of rows.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from statistics import StatisticsError
from typing import ClassVar, Literal

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.core import FrozenropeError
from frozenrope.numeric import Array, Vector, in_groups, read_only, require_no_negative
from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    Scope,
    constant,
    is_temporal,
    key_cells,
    order_key,
)
from frozenrope.tables.folds.results import Refused
from frozenrope.tables.rows import numbers_of

ALWAYS = constant(1)
NO_KNOWN_ROW = FrozenropeError("The fold has no row whose values are all known.")
FEW_GROUPS = 200  # beyond which the chapter's functions are run on all of them at once


@frozen(eq=False, repr=False)
class KnownRows(Node):
    """A condition that holds where all of its operands are known, and elsewhere is unknown."""

    def numbers(self, scope: Scope) -> Array:
        is_unknown = np.any([np.isnan(scope.numbers(each)) for each in self.operands], axis=0)
        return np.where(is_unknown, np.nan, 1.0)


@frozen(eq=False, repr=False)
class Reducer(Node):
    """Its first operand is the condition that picks its rows, and the rest are its samples."""

    merges: ClassVar[bool] = True

    def numbers(self, scope: Scope) -> Array:
        raise FrozenropeError("A fold has one value for many rows; use fold.over(...) for a stat.")

    def inputs(self, scope: Scope) -> list[pl.Series]:
        return [_sample(each, scope) for each in self.operands[1:]]

    def samples(self, scope: Scope) -> tuple[list[pl.Series], int]:
        """The samples, null in the rows that are left out; and how many of those are unknown."""
        picks, samples = self.operands[0], self.inputs(scope)
        if picks == ALWAYS and len(samples) == 1:
            return samples, samples[0].null_count()
        truth = scope.numbers(picks)
        is_known = np.all([truth == 1, *(each.is_not_null().to_numpy() for each in samples)], 0)
        is_left_out = pl.Series(~is_known)
        unknown = int((~is_known & (truth != 0)).sum())
        return [each.clear(len(each)).zip_with(is_left_out, each) for each in samples], unknown

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        raise NotImplementedError

    def merged(self, states: Sequence[pl.Expr]) -> list[pl.Expr]:
        return [each.sum() for each in states]

    def result(self, state: Sequence[pl.Series]) -> pl.Series:
        return state[0]


@frozen(eq=False, repr=False)
class Sum(Reducer):
    """A sum over the rows that are picked. It is unknown if that is not known of any row."""

    def addends(self, scope: Scope, truth: Array) -> Array:
        raise NotImplementedError

    def samples(self, scope: Scope) -> tuple[list[pl.Series], int]:
        truth = scope.numbers(self.operands[0])
        addends, is_undecided = self.addends(scope, truth), np.isnan(truth)
        unknown = int((np.isnan(addends) | is_undecided).sum())
        return [pl.Series(addends), pl.Series(is_undecided)], unknown

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        return [each.sum().cast(pl.Float64) for each in samples] + [pl.len().cast(pl.Float64)]

    def result(self, state: Sequence[pl.Series]) -> pl.Series:
        if self.operands[0] == ALWAYS:
            return state[0]
        total, undecided, rows = state
        return total.set((undecided == rows) & (rows > 0), None)


@frozen(eq=False, repr=False)
class Count(Sum):
    """How many rows are picked."""

    def addends(self, scope: Scope, truth: Array) -> Array:
        return np.where(truth == 1, 1.0, 0.0)

    def samples(self, scope: Scope) -> tuple[list[pl.Series], int]:
        return ([], 0) if self.operands[0] == ALWAYS else super().samples(scope)


@frozen(eq=False, repr=False)
class Total(Sum):
    """A sum, which is unknown if any row that it picks is."""

    def addends(self, scope: Scope, truth: Array) -> Array:
        return np.where(truth == 1, numbers_of(_sample(self.operands[1], scope)), 0)

    def samples(self, scope: Scope) -> tuple[list[pl.Series], int]:
        if self.operands[0] != ALWAYS:
            return super().samples(scope)
        values = _sample(self.operands[1], scope)
        return [values.fill_null(math.nan) if values.has_nulls() else values], values.null_count()


@frozen(eq=False, repr=False)
class Pooled(Total):
    """The total of one of a rate's counts."""

    is_in_rate: bool

    def samples(self, scope: Scope) -> tuple[list[pl.Series], int]:
        count, sums = self.operands[1], dict(scope.rows.roles.sums)
        if isinstance(count, ColumnNode):
            how = sums.get(scope.rows.column(count.name).name)
            if how != "count" and (how or not self.is_in_rate):
                raise FrozenropeError(
                    f"pooled sums a rate's counts, and {count.name} is not one; "
                    "use .average(weights=...) or .total()."
                )
        return super().samples(scope)


@frozen(eq=False, repr=False)
class Average(Reducer):
    """Of one sample, or of the first weighted by the second."""

    def samples(self, scope: Scope) -> tuple[list[pl.Series], int]:
        samples, unknown = super().samples(scope)
        for weights in samples[1:]:
            require_no_negative(numbers_of(weights), "weights")
        return samples, unknown

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        if len(samples) == 1:
            return [samples[0].mean(), samples[0].count()]
        return _weighted(*(each.cast(pl.Float64) for each in samples))

    def merged(self, states: Sequence[pl.Expr]) -> list[pl.Expr]:
        return _weighted(*states)


@frozen(eq=False, repr=False)
class Deviation(Reducer):
    """The standard deviation, over n − 1. Its state is the average, n and the variance over n."""

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        (x,) = samples
        return [x.mean(), x.count(), x.var(ddof=0)]

    def merged(self, states: Sequence[pl.Expr]) -> list[pl.Expr]:
        averages, counts, variances = states
        average, count = _weighted(averages, counts)
        return [average, count, _weighted(variances + (averages - average) ** 2, counts)[0]]

    def result(self, state: Sequence[pl.Series]) -> pl.Series:
        count, variance = state[1].cast(pl.Float64), state[2]
        return (variance * count / (count - 1)).sqrt().set(count < 2, None)


@frozen(eq=False, repr=False)
class Extreme(Reducer):
    end: Literal["min", "max"]

    def inputs(self, scope: Scope) -> list[pl.Series]:
        (stat,) = self.operands[1:]
        return [scope.cells(stat)] if is_temporal(stat, scope) else super().inputs(scope)

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        return [samples[0].min() if self.end == "min" else samples[0].max()]

    def merged(self, states: Sequence[pl.Expr]) -> list[pl.Expr]:
        return self.state(states)


@frozen(eq=False, repr=False)
class Quantile(Reducer):
    share: float

    merges = False

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        return [
            samples[0].median() if self.share == 0.5 else samples[0].quantile(self.share, "linear")
        ]


@frozen(eq=False, repr=False)
class Distinct(Reducer):
    merges = False

    def inputs(self, scope: Scope) -> list[pl.Series]:
        return [key_cells(self.operands[1], scope)]

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        return [samples[0].drop_nulls().n_unique().cast(pl.Float64)]


@frozen(eq=False, repr=False)
class AtEnd(Reducer):
    """The first or the last known value, in the order of its other samples and then the table's."""

    is_last: bool

    merges = False

    def inputs(self, scope: Scope) -> list[pl.Series]:
        value, *order = self.operands[1:]
        return [scope.cells(value), *(order_key(each, scope) for each in order)]

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        values, *order = samples
        known = (values.sort_by(order, maintain_order=True) if order else values).drop_nulls()
        return [known.last() if self.is_last else known.first()]


@frozen(eq=False, repr=False)
class Lifted(Reducer):
    """Any function of samples. A number is unknown for a group that the function refuses."""

    function: Callable[..., object]
    merges = False

    def samples(self, scope: Scope) -> tuple[list[pl.Series], int]:
        """The last says which rows may belong, since to have none differs from knowing none."""
        samples, unknown = super().samples(scope)
        return [*samples, pl.Series(scope.numbers(self.operands[0]) != 0)], unknown

    def state(self, samples: Sequence[pl.Expr]) -> list[pl.Expr]:
        *values, may_belong = samples
        return [*(x.cast(pl.Float64).drop_nulls().implode() for x in values), may_belong.any()]

    def result(self, state: Sequence[pl.Series]) -> pl.Series:
        *samples, has_rows = state
        sizes = samples[0].list.len().to_numpy().astype(np.intp)
        figures, is_left = np.full(len(sizes), math.nan, object), sizes > 0
        if is_left.sum() > FEW_GROUPS:
            columns = [each.explode().drop_nulls().to_numpy() for each in samples]
            if found := in_groups(self.function, columns, sizes[is_left]):
                figures[is_left], is_left[is_left] = found[0], ~found[1]
        groups = zip(*(each.filter(is_left) for each in samples), strict=True)
        for at, group in zip(np.flatnonzero(is_left).tolist(), groups, strict=True):
            figures[at] = self._of([read_only(each.to_numpy()) for each in group])
        is_empty = ~has_rows.to_numpy()
        for at in np.flatnonzero(sizes == 0).tolist():
            figures[at] = self._of_no_rows if is_empty[at] else self._refused(NO_KNOWN_ROW)
        are_numbers = set(map(type, figures)) <= {float}
        return pl.Series(figures.tolist(), dtype=pl.Float64 if are_numbers else pl.Object)

    def _of(self, samples: Sequence[Vector]) -> object:
        try:
            figure = self.function(*samples)
        except (FrozenropeError, StatisticsError) as error:  # too few rows or too flat
            return self._refused(error)
        if hasattr(figure, "__float__") and getattr(figure, "size", 1) != 1:
            raise FrozenropeError(f"A fold's function must give one value, not {figure!r:.60}.")
        return float(figure) if hasattr(figure, "__float__") else figure

    @cached_property
    def _of_no_rows(self) -> object:
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._of([read_only(np.zeros(0))] * len(self.operands[1:]))
        except (ArithmeticError, LookupError, ValueError):
            return self._refused(NO_KNOWN_ROW)

    def _refused(self, error: Exception) -> object:
        """NaN, unless the function says that it gives something other than a number."""
        gives = getattr(self.function, "__annotations__", {}).get("return", float)
        is_a_number = gives in ("float", "int", "bool") or hasattr(gives, "__float__")
        return math.nan if is_a_number else Refused(error)


def _sample(node: Node, scope: Scope) -> pl.Series:
    cells = scope.cells(node)
    if cells.dtype.is_numeric():  # it needs no trip through NumPy
        return cells.cast(pl.Float64)
    return pl.Series(scope.numbers(node), nan_to_null=True)


def _weighted(values: pl.Expr, weights: pl.Expr) -> list[pl.Expr]:
    weights = weights.cast(pl.Float64)
    return [((values * weights).sum() / weights.sum()).fill_nan(None), weights.sum()]
