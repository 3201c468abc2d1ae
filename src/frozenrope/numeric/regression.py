"""Least squares on plain numbers."""

import math

import numpy as np

from frozenrope.numeric.design import Observations, checked_design, require_enough
from frozenrope.numeric.estimate import Estimate, normal_estimate
from frozenrope.numeric.exact import powers
from frozenrope.numeric.inputs import (
    Rows,
    Sample,
    finite_vector,
    named_columns,
    require_aligned,
    whole_number,
)
from frozenrope.numeric.precision import solve
from frozenrope.numeric.results import Polynomial, Regression


def least_squares(
    rows: Rows, ys: Sample, *, intercept: bool = True, weights: Sample | None = None
) -> Regression:
    """The least-squares fit of `ys` on rows of predictors, with classical inference.

    >>> least_squares([[1, 0], [0, 1], [1, 1], [2, 1]], [3, 4, 6, 8]).coefficients
    (1.0, 2.0, 3.0)
    """
    require_aligned(rows=rows, ys=ys, weights=weights)
    design = checked_design(named_columns(rows), ys, weights, intercept)
    return Regression(estimate=least_squares_of(design))


def polynomial_regression(
    xs: Sample, ys: Sample, degree: int, *, intercept: bool = True, weights: Sample | None = None
) -> Polynomial:
    """The least-squares polynomial, with coefficients from the lowest power up.

    >>> polynomial_regression([0, 1, 2, 3], [1, 2, 5, 10], 2).coefficients
    (1.0, 0.0, 1.0)
    """
    require_aligned(xs=xs, ys=ys, weights=weights)
    x, degree = finite_vector(xs, "xs"), whole_number(degree, "degree", 0)
    require_enough(len(x), degree + 1 if intercept else degree)
    terms = list(powers(x, degree))
    columns = {"x" if i == 0 else f"x^{i + 1}": high for i, (high, _) in enumerate(terms)}
    low_parts = tuple(low for _, low in terms)
    return Polynomial(
        estimate=least_squares_of(checked_design(columns, ys, weights, intercept, low_parts))
    )


def least_squares_of(rows: Observations) -> Estimate:
    head, log_weights = rows.head, 0.0
    if head.weights is not None:
        log_weights = math.fsum(np.log(part.row_weights).sum() for part in rows.parts())
    return normal_estimate(head.terms, head.intercept, solve(rows), log_weights)
