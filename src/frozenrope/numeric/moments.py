"""The exact summary as a public value, with its predictors' names."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from attrs import frozen

from frozenrope.core.display import Block
from frozenrope.core.errors import FitError, FrozenropeError, counted, listed
from frozenrope.core.value import Value
from frozenrope.numeric.design import Design, checked_design, require_enough
from frozenrope.numeric.estimate import normal_estimate
from frozenrope.numeric.exact import Dyadic, exact_products
from frozenrope.numeric.inputs import Rows, Sample, named_columns, require_aligned
from frozenrope.numeric.precision import solve_exactly
from frozenrope.numeric.results import Regression
from frozenrope.numeric.summary import Summary, as_fraction, exact_summary


@frozen(eq=False, repr=False)
class Moments(Value):
    """The count and the cross-products of (1, predictors, response), as exact fractions.

    Under `+` they are a commutative monoid whose identity is `Moments()`, and the sum of two
    summaries equals the summary of all their rows, to the last bit.

    >>> early, late = Moments.of([1, 2], [12, 11]), Moments.of([3], [10])
    >>> (early + late).fit().line
    Line(gradient=-1.0, intercept=13.0)
    """

    n: int = 0
    predictors: tuple[str, ...] = ()
    products: tuple[tuple[Fraction, ...], ...] = ()
    log_weights: Fraction = Fraction(0)

    @staticmethod
    def of(rows: Rows, ys: Sample, *, weights: Sample | None = None) -> "Moments":
        """The summary of some rows, given as to `least_squares`."""
        require_aligned(rows=rows, ys=ys, weights=weights)
        design = checked_design(named_columns(rows), ys, weights)
        if not design.n:
            return Moments()
        products = _fractions(exact_summary(design).exactly())
        logs = exact_products([np.ones(design.n), np.log(design.row_weights)])
        return Moments(design.n, design.names, products, _fractions(logs)[0][1])

    def __add__(self, other: "Moments") -> "Moments":
        if not isinstance(other, Moments):
            return NotImplemented
        if not (self.n and other.n):
            return self if self.n else other
        if sorted(self.predictors) != sorted(other.predictors):
            raise FrozenropeError(
                f"A summary of {listed(self.predictors)} can't be added to one of "
                f"{listed(other.predictors)}; summarise the same predictors."
            )
        order = [0, *(1 + other.predictors.index(name) for name in self.predictors), -1]
        total = np.array(self.products) + np.array(other.products)[np.ix_(order, order)]
        logs = self.log_weights + other.log_weights
        return Moments(self.n + other.n, self.predictors, tuple(map(tuple, total)), logs)

    def __radd__(self, other: int) -> "Moments":
        return self if other == 0 else NotImplemented  # so that `sum` needs no start

    def fit(self, *, intercept: bool = True) -> Regression:
        """Least squares on all the rows summarised, with classical inference."""
        if not self.n:
            raise FitError("There are no rows to fit.")
        named = Design(self.predictors, (), np.zeros(0), intercept=intercept)
        require_enough(self.n, len(named.terms))
        solution = solve_exactly(Summary(self.n, _dyadic(self.products)), named)
        estimate = normal_estimate(named.terms, intercept, solution, float(self.log_weights))
        return Regression(estimate=estimate)

    def _blocks(self) -> Sequence[Block]:
        of = f" of {listed([*self.predictors, 'y'])}" if self.n else ""
        return [f"Moments: {counted(self.n, 'row')}{of}"]


def _fractions(sums: Dyadic) -> tuple[tuple[Fraction, ...], ...]:
    return tuple(tuple(as_fraction(n, 1, sums.exponent) for n in row) for row in sums.integers)


def _dyadic(products: tuple[tuple[Fraction, ...], ...]) -> Dyadic:
    unit = max(each.denominator for row in products for each in row)  # all are powers of two
    integers = [[int(each * unit) for each in row] for row in products]
    return Dyadic(np.array(integers, dtype=object), 1 - unit.bit_length())
