"""What a fit needs of its data, as a small value that adds."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

import numpy as np
from attrs import frozen

from frozenrope.core.display import Block
from frozenrope.core.errors import FitError, FrozenropeError, counted, listed
from frozenrope.core.value import Value
from frozenrope.numeric.design import Design, design_of, require_enough
from frozenrope.numeric.exact import exact_products
from frozenrope.numeric.inputs import Rows, Sample, named_columns, require_aligned
from frozenrope.numeric.results import Regression
from frozenrope.numeric.solver import solve_exactly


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
        return summarise(design_of(named_columns(rows), ys, weights))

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
        if self.predictors == other.predictors:
            order = list(range(len(order)))
        total = np.array(self.products) + np.array(other.products)[np.ix_(order, order)]
        logs = self.log_weights + other.log_weights
        return Moments(self.n + other.n, self.predictors, tuple(map(tuple, total)), logs)

    def __radd__(self, other: Literal[0]) -> "Moments":
        return self if other == 0 else NotImplemented  # so that `sum` needs no start

    def fit(self, *, intercept: bool = True) -> Regression:
        """Least squares on all the rows summarised, with classical inference."""
        if not self.n:
            raise FitError("There are no rows to fit.")
        require_enough(self.n, len(self.predictors) + intercept)
        return Regression(
            predictors=self.predictors,
            has_intercept=intercept,
            solution=solve_exactly(np.array(self.products), self.n, self.predictors, intercept),
            log_weights=float(self.log_weights),
        )

    def _blocks(self) -> Sequence[Block]:
        of = f" of {listed([*self.predictors, 'y'])}" if self.n else ""
        return [f"Moments: {counted(self.n, 'row')}{of}"]


def summarise(design: Design) -> Moments:
    if not design.n:
        return Moments()
    design.require_finite()
    products = exact_products(design.columns, design.weights, design.low_parts)
    logs = Fraction(0) if design.weights is None else exact_products([np.log(design.weights)])[0, 1]
    return Moments(design.n, design.names, tuple(map(tuple, products)), logs)
