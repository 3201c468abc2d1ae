"""What least squares reports, and what a fit to plain numbers predicts."""

import math
from collections.abc import Sequence
from typing import SupportsFloat, overload

import numpy as np
from attrs import frozen

from frozenrope.core.display import Block, show
from frozenrope.core.errors import FrozenropeError, counted, listed
from frozenrope.numeric.design import Design
from frozenrope.numeric.inference import Inference, Interval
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
from frozenrope.numeric.line import Line, at_each
from frozenrope.numeric.solution import ratio


@frozen(eq=False, repr=False, kw_only=True)
class Fit(Inference):
    """What every least-squares fit reports."""

    @property
    def line(self) -> Line:
        """(gradient, intercept), where there is one predictor."""
        if len(self.predictors) != 1:
            raise FrozenropeError(
                f"A line has one predictor and this fit has {len(self.predictors)}; "
                "use .coefficients."
            )
        return Line(self.coefficients[-1], self.intercept)

    @property
    def residual_standard_error(self) -> float:
        return self._estimate.scale

    @property
    def r_squared(self) -> float:
        """The share of variance explained; about zero if the terms span no constant."""
        return float(self._estimate.solution.r_squared)

    @property
    def adjusted_r_squared(self) -> float:
        freedom = self.degrees_of_freedom
        return 1 - (1 - self.r_squared) * (freedom + self._tested) / (freedom or math.nan)

    @property
    def f_statistic(self) -> float:
        """The Wald test that the terms explain nothing beyond a constant."""
        if self._estimate.sandwich:
            return self._estimate.sandwich.f_statistic
        size = float(ratio(self._estimate.solution.explained_norm, self.residual_standard_error))
        return size * size / (self._tested or math.nan)

    @property
    def f_p_value(self) -> float:
        from scipy.special import fdtrc

        return float(fdtrc(self._tested, self._estimate.test_freedom, self.f_statistic))

    @property
    def _tested(self) -> int:
        return len(self.terms) - 1 if self._estimate.solution.constant.any() else len(self.terms)

    def _measures(self) -> Sequence[Block]:
        return [
            f"R² {show(self.r_squared)}, adjusted {show(self.adjusted_r_squared)}; "
            f"residual standard error {show(self.residual_standard_error)}",
            f"F {show(self.f_statistic)} on {self._tested:,} and {self._estimate.test_freedom:,} "
            f"degrees of freedom, p {show(self.f_p_value, 'p')}; "
            f"AIC {show(self.aic)}, BIC {show(self.bic)}",
        ]


@frozen(eq=False, repr=False, kw_only=True)
class Regression(Fit):
    """A fit to rows of numbers. It keeps none of the rows."""

    def predict(self, rows: Rows) -> Vector:
        """The estimate for each row. A frame's columns are matched by name."""
        return read_only(self._estimate.solution.fitted(self._design(rows)))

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
        scatter = scatter_at(weight, self.residual_standard_error)
        low, high = self._band(self._design(rows), level, scatter)
        return Interval(read_only(low), read_only(high))

    def _design(self, rows: Rows) -> Design:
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
        return self._of_columns(columns, len(columns[0]) if columns else 0)

    def _of_columns(self, columns: tuple[Array, ...], n: int) -> Design:
        return Design(self.predictors, columns, np.zeros(n), intercept=self.has_intercept)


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

    def _design(self, rows: Rows) -> Design:
        x = finite_vector(rows, "xs")
        return self._of_columns(tuple(x ** (i + 1) for i in range(len(self.predictors))), len(x))


def scatter_at(weight: Array | float, residual_standard_error: float) -> Array:
    """The standard deviation of a new observation of this weight."""
    if np.any(weight <= 0):
        raise FrozenropeError(f"weight must be above 0, not {weight!r}.")
    return np.asarray(residual_standard_error / np.sqrt(weight))
