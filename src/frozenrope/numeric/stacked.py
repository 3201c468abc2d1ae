"""Rows that have several linear predictors, each with its own coefficients for the same terms."""

from functools import cached_property
from itertools import combinations_with_replacement, pairwise

import numpy as np
from attrs import evolve, frozen

from frozenrope.numeric.design import Design
from frozenrope.numeric.elimination import eliminate
from frozenrope.numeric.inputs import Array, Indices


@frozen(eq=False)
class Stacked:
    """The coefficients come block by block, and within a block one linear predictor at a time."""

    design: Design
    count: int
    edges: tuple[int, ...]  # of the blocks, among the design's terms

    @cached_property
    def positions(self) -> Indices:
        """Where each term's coefficient is, with a column for each linear predictor."""
        blocks = (
            np.arange(self.count * start, self.count * stop).reshape(self.count, -1).T
            for start, stop in pairwise(self.edges)
        )
        return np.concatenate(list(blocks))

    def take(self, rows: Indices | slice) -> "Stacked":
        return evolve(self, design=self.design.take(rows))

    def times(self, coefficients: Array) -> Array:
        """A row of etas for each row."""
        return self.design.times(coefficients[self.positions])

    def totals(self, by_row: Array) -> Array:
        totals = np.empty(self.positions.size)
        totals[self.positions.T] = [self.design.totals(column) for column in by_row.T]
        return totals

    def products(self, information: Array) -> Array:
        """The terms' cross-products, where each row's weight is a matrix."""
        products = np.zeros((self.positions.size,) * 2)
        for a, b in combinations_with_replacement(range(self.count), 2):
            block = self._products(information[:, a, b] * self.design.row_weights)
            products[np.ix_(self.positions[:, a], self.positions[:, b])] = block
            products[np.ix_(self.positions[:, b], self.positions[:, a])] = block
        return products

    def _products(self, weights: Array) -> Array:
        terms = len(self.design.terms)
        total, origin = np.zeros((terms, terms)), np.zeros(terms + 1)
        for sign in (1, -1):  # cross-products take no weight below zero
            if (own := np.maximum(sign * weights, 0)).any():
                sums = eliminate(evolve(self.design, weights=own), origin, (), slice(terms, terms))
                total += sign * sums.products[sums.first : -1, sums.first : -1]
        return total
