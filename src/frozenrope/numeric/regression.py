"""Least squares on plain numbers."""

import numpy as np

from frozenrope.numeric.design import Design, design_of, require_enough
from frozenrope.numeric.exact import powers
from frozenrope.numeric.inputs import (
    Rows,
    Sample,
    finite_vector,
    named_columns,
    require_aligned,
    whole_number,
)
from frozenrope.numeric.results import Polynomial, Regression
from frozenrope.numeric.rough import origin_of, rough_products, rounding_of
from frozenrope.numeric.solver import solve_roughly
from frozenrope.numeric.summary import summarise

CHEAP_CELLS, CHEAP_COLUMNS = 50_000, 24  # within both, exact sums take a few milliseconds


def least_squares(
    rows: Rows, ys: Sample, *, intercept: bool = True, weights: Sample | None = None
) -> Regression:
    """The least-squares fit of `ys` on rows of predictors, with classical inference.

    >>> least_squares([[1, 0], [0, 1], [1, 1], [2, 1]], [3, 4, 6, 8]).coefficients
    (1.0, 2.0, 3.0)
    """
    require_aligned(rows=rows, ys=ys, weights=weights)
    return regress(design_of(named_columns(rows), ys, weights, intercept))


def polynomial_regression(
    xs: Sample, ys: Sample, degree: int, *, intercept: bool = True, weights: Sample | None = None
) -> Polynomial:
    """The least-squares polynomial, with coefficients from the lowest power up.

    >>> polynomial_regression([0, 1, 2, 3], [1, 2, 5, 10], 2).coefficients
    (1.0, 0.0, 1.0)
    """
    require_aligned(xs=xs, ys=ys, weights=weights)
    x, degree = finite_vector(xs, "xs"), whole_number(degree, "degree", 0)
    require_enough(len(x), degree + intercept)
    terms = list(powers(x, degree))[:degree]
    columns = {"x" if i == 0 else f"x^{i + 1}": high for i, (high, _) in enumerate(terms)}
    fit = regress(design_of(columns, ys, weights, intercept, tuple(low for _, low in terms)))
    return Polynomial(
        predictors=fit.predictors,
        has_intercept=intercept,
        solution=fit.solution,
        log_weights=fit.log_weights,
    )


def regress(design: Design) -> Regression:
    """Solve from exact sums where they are cheap or needed, and otherwise from float64 ones."""
    columns, weights = design.columns, design.weights
    require_enough(design.n, len(design.names) + design.intercept)
    if len(columns) > CHEAP_COLUMNS or len(columns) * design.n > CHEAP_CELLS:
        origin = origin_of(columns) if design.intercept else [0.0] * len(columns)
        products = rough_products(columns, origin, weights)
        n = np.array(float(design.n))
        solution, trusted = solve_roughly(
            products, np.array(origin), n, design.intercept, rounding_of(columns)
        )
        if trusted:
            return Regression(
                predictors=design.names,
                has_intercept=design.intercept,
                solution=solution,
                log_weights=0.0 if weights is None else float(np.log(weights).sum()),
            )
    return summarise(design).fit(intercept=design.intercept)
