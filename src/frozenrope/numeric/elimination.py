"""Least squares with a label of very many levels, in memory that grows only with the rows.

No row is in two levels, so the label's own cross-products are diagonal. Taking it out of every
other column, by subtracting each level's average, leaves a small summary for the usual solver.
"""

from typing import TYPE_CHECKING

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import FitError
from frozenrope.numeric.design import Design, Levels
from frozenrope.numeric.exact import Dyadic, exact_products
from frozenrope.numeric.inputs import Array, Indices, Mask
from frozenrope.numeric.solution import Covariance, Solution, norm
from frozenrope.numeric.summary import Summary, compensated_sum, float_products, rounding_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_KEPT, MOST_CELLS = 5_000, 200_000_000  # columns beside the label, and those times its levels


@frozen(eq=False)
class Elimination:
    """A design with its largest label taken out.

    The kept columns are the constant, the other predictors and the response, as in any summary.
    """

    design: Design
    origin: Array
    label: Levels
    place: slice  # of the label's coefficients among the terms
    squares: Array  # each level's own sum of squares
    averages: Array  # a row for each level: its weighted average of each kept column
    products: Array  # of what is left of the kept columns
    sizes: Array  # the lengths that the rounding of those products is relative to

    @property
    def kept(self) -> Indices:
        """Where the kept columns are among the terms and the response."""
        return np.delete(np.arange(len(self.origin)), self.place)

    @property
    def first(self) -> int:
        return 0 if self.design.intercept else 1

    def summary(self, sums: Array | Dyadic) -> Summary:
        """CrossProducts of the kept columns, which are already about the origin."""
        return Summary(
            self.design.n - self.label.count, sums, None, rounding_of(len(self.design.terms))
        )

    def exact_products(self) -> Dyadic:
        """The products again, with nothing rounded but the subtraction."""
        total = None
        for rows in self.design.slices(len(self.products)):
            block, label = _others(self.design, self.label, self.origin, rows), self.label[rows]
            columns = np.array([np.ones(block.n), *block.columns()]).T - label.times(self.averages)
            sums = exact_products(list(columns.T), block.weights)
            total = sums if total is None else total.plus(sums)
        assert total is not None  # there is always a block
        return total

    def lifted(self, mixes: Array, shares: Array | float = 1.0) -> Array:
        """Mixes of the kept terms and the response, as mixes of all the terms and the response."""
        lifted = np.empty((len(self.origin), *mixes.shape[1:]))
        lifted[self.kept] = mixes
        lifted[self.place] = -(shares * (self.averages[:, self.first :] @ mixes).T).T
        return lifted

    def covariance(self, factor: Array, own: Array, shares: Array | float = 1.0) -> Covariance:
        """The kept terms' covariance, with the label's levels put back among them."""
        of_all_terms = np.zeros(len(self.origin) - 1)
        of_all_terms[self.place] = own
        with_response = np.vstack([factor, np.zeros(factor.shape[1])])
        return Covariance(self.lifted(with_response, shares)[:-1], of_all_terms)


def solution_on_rows(
    design: Design, origin: Array, centred: Array, whitener: Covariance
) -> Solution:
    """A solution whose lengths are measured on the rows, since no summary holds every term."""
    weights, rows = design.row_weights, design.about(origin)
    roots, total = np.sqrt(weights), weights.sum()
    fitted, coefficients = rows.times(centred), centred.copy()
    coefficients[0] += origin[-1] - origin[:-1] @ centred
    totals, squares = rows.totals(weights), rows.each_entry(np.square).totals(weights)
    constant = _constant_terms(design)
    if constant.any():
        explained, squares = fitted - fitted @ weights / total, squares - totals**2 / total
    else:
        explained = fitted
    return Solution(
        np.array(float(design.n)),
        coefficients,
        origin.copy(),
        centred,
        whitener,
        norm(roots * (fitted + origin[-1])),
        norm(roots * explained),
        norm(roots * (design.response - origin[-1] - fitted)),
        np.where(constant, np.nan, np.sqrt(abs(squares))),
        constant,
    )


def _constant_terms(design: Design) -> Mask:
    """The intercept, or else the levels of a label that has a column for every row."""
    constant = np.zeros(len(design.terms), bool)
    whole_labels = [
        place
        for each, place in design.places()
        if isinstance(each, Levels) and each.values is None and each.codes.min() >= 0
    ]
    for place in [slice(1)] if design.intercept else whole_labels[:1]:
        constant[place] = True
    return constant


def largest_label(design: Design) -> tuple[Levels, slice] | None:
    labels = [(p, place) for p, place in design.places() if isinstance(p, Levels)]
    return max(labels, key=lambda each: each[0].count, default=None)


def eliminate(design: Design, origin: Array, label: Levels, place: slice) -> Elimination:
    others, weights = _others(design, label, origin, slice(None)), design.row_weights
    size = len(others.names) + 2
    if size > MOST_KEPT or size * label.count > MOST_CELLS:
        raise FitError(
            f"Beside the {label.count:,} levels of {label.name} there are {size - 2:,} other "
            "coefficients, which is too many; group the levels of one label."
        )
    squares = label.totals(label.scaled(weights))
    divisors = np.where(squares > 0, squares, 1)

    def without_label(column: Array) -> tuple[Array, Array]:
        average = label.totals(weights * column) / divisors
        return average, column - label.times(average)

    # Columns of numbers have their averages subtracted row by row, which cancels no digits.
    everything = (np.ones(design.n), *others.predictors, others.response)
    widths = [each.count if isinstance(each, Levels) else 1 for each in everything]
    is_sparse = np.repeat([isinstance(each, Levels) for each in everything], widths)
    means, left = zip(
        *(without_label(c) for c in everything if not isinstance(c, Levels)), strict=True
    )
    averages, products = np.empty((label.count, size)), np.empty((size, size))
    averages[:, ~is_sparse] = np.transpose(means)
    products[np.ix_(~is_sparse, ~is_sparse)] = compensated_sum(
        float_products([column[rows] for column in left], [0.0] * len(left), weights[rows])
        for rows in design.slices(len(left))
    )
    sizes = np.empty(size)
    sizes[~is_sparse] = np.diagonal(products)[~is_sparse]

    # Other labels would no longer be sparse if theirs were, so their sums are corrected instead.
    if is_sparse.any():
        others_labels = [each for each in everything if isinstance(each, Levels)]
        labels = sparse_columns(others_labels)
        weighted = sparse_columns([evolve(e, values=e.scaled(weights)) for e in others_labels]).T
        crossed = (weighted @ sparse_columns([label])).toarray()
        among = (weighted @ labels).toarray()
        averages[:, is_sparse] = (crossed / divisors).T
        products[np.ix_(is_sparse, is_sparse)] = among - crossed @ averages[:, is_sparse]
        with_numbers = np.array([weighted @ column for column in left])
        products[np.ix_(~is_sparse, is_sparse)] = with_numbers
        products[np.ix_(is_sparse, ~is_sparse)] = with_numbers.T
        sizes[is_sparse] = np.diagonal(among)
    return Elimination(design, origin, label, place, squares, averages, products, np.sqrt(sizes))


def sparse_columns(labels: list[Levels]) -> "csr_array[np.float64]":
    """Labels side by side, as one sparse matrix."""
    from scipy.sparse import csr_array, hstack

    def matrix(label: Levels) -> "csr_array[np.float64]":
        has_column = label.codes >= 0
        values = label.scaled(np.ones(len(has_column)))[has_column]
        starts = np.append(0, np.cumsum(has_column))
        return csr_array((values, label.codes[has_column], starts), (len(has_column), label.count))

    return csr_array(hstack([matrix(label) for label in labels], format="csr"))


def _others(design: Design, label: Levels, origin: Array, rows: slice) -> Design:
    """Some rows of the design without the label, measured from the origin."""
    moved = design.take(rows).about(origin)
    kept = [
        (predictor, design.terms[place])
        for predictor, (original, place) in zip(moved.predictors, design.places(), strict=True)
        if original is not label
    ]
    return evolve(
        moved,
        names=tuple(name for _, names in kept for name in names),
        predictors=tuple(predictor for predictor, _ in kept),
        response=moved.response - origin[-1],
    )
