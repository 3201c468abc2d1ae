"""Fits to plain numbers, and what they predict."""

import math
from typing import SupportsFloat, overload

import numpy as np
from attrs import frozen

from frozenrope.core.errors import FrozenropeError, counted, listed
from frozenrope.numeric.design import with_ones
from frozenrope.numeric.inference import Fit, Interval
from frozenrope.numeric.inputs import (
    Array,
    Rows,
    Sample,
    Vector,
    default_names,
    finite_vector,
    named_columns,
    read_only,
    require_aligned,
    require_finite,
    require_length,
)
from frozenrope.numeric.simple import at_each


@frozen(eq=False, repr=False, kw_only=True)
class Regression(Fit):
    """A fit to rows of numbers. It keeps none of the rows."""

    def predict(self, rows: Rows) -> Vector:
        """The estimate for each row. A frame's columns are matched by name."""
        return read_only(self._matrix(rows) @ self.solution.coefficients)

    def residuals(self, rows: Rows, ys: Sample) -> Vector:
        """Each y less its estimate."""
        require_aligned(rows=rows, ys=ys)
        estimates, y = self.predict(rows), finite_vector(ys, "ys")
        require_length(y, "ys", len(estimates), "rows")
        return read_only(y - estimates)

    def confidence_interval(self, rows: Rows, level: float = 0.95) -> Interval[Vector]:
        """Limits for the average response at each row."""
        return self.prediction_interval(rows, level, weight=math.inf)

    def prediction_interval(
        self, rows: Rows, level: float = 0.95, *, weight: float = 1.0
    ) -> Interval[Vector]:
        """Limits for one new observation at each row."""
        low, high = self._band(self._matrix(rows), level, weight)
        return Interval(read_only(low), read_only(high))

    def _matrix(self, rows: Rows) -> Array:
        given = named_columns(rows)
        unnamed = default_names(len(self.predictors))
        if set(self.predictors) <= set(given):
            columns = tuple(given[name] for name in self.predictors)
        elif len(given) == len(unnamed) and unnamed in (tuple(given), self.predictors):
            columns = tuple(given.values())
        else:
            raise FrozenropeError(
                f"The fit is on {listed(self.predictors)}, and rows has "
                f"{counted(len(given), 'column')}, {listed(given)}; give a list of rows like "
                "the fitted ones."
            )
        for name, column in zip(self.predictors, columns, strict=True):
            require_finite(column, name)
            require_length(column, name, len(columns[0]), self.predictors[0])
        return with_ones(columns, len(columns[0]) if columns else 0, self.has_intercept)


@frozen(eq=False, repr=False, kw_only=True)
class Polynomial(Regression):
    """A fit on the powers of one variable, which is all that its `rows` need to hold."""

    @overload
    def at(self, x: float) -> float: ...
    @overload
    def at(self, x: Sample) -> Vector: ...
    @overload
    def at(self, x: SupportsFloat) -> float: ...
    def at(self, x: Sample | SupportsFloat) -> float | Vector:
        """The curve's height at a number, or at each of many."""
        return at_each(self.predict, x)

    def _matrix(self, rows: Rows) -> Array:
        powers = np.vander(finite_vector(rows, "xs"), len(self.predictors) + 1, increasing=True)
        return np.asarray(powers[:, not self.has_intercept :], np.float64)
