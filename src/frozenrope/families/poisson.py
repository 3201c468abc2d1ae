"""Counts over some exposure: Poisson regression."""

from typing import TypeVar

import numpy as np
from attrs import frozen

from frozenrope.families.counting import GLM, Counting, exponentials
from frozenrope.models import CrossValidation, Score, Shrunk
from frozenrope.numeric import LOG, Array, Design, Mask, sizes_of

R = TypeVar("R")


@frozen(eq=False, repr=False, kw_only=True)
class CountModel(GLM[R]):
    """A Poisson regression. It predicts the count for each row's own exposure."""

    @property
    def rate_ratios(self) -> tuple[float, ...]:
        """What one unit of each term multiplies the rate by. The intercept's is the rate at 0."""
        return exponentials(self.coefficients)


@frozen(eq=False, repr=False, kw_only=True)
class ShrunkCountModel(Shrunk[R], CountModel[R]):
    """A Poisson regression with random effects, by Laplace's method."""


@frozen
class Poisson(Counting):
    name, link = "poisson", LOG
    size_option, size_word = "exposure", "in"
    plain_model, shrunk_model = CountModel, ShrunkCountModel
    score, cross_validation = Score, CrossValidation

    def broken_rules(self, y: Array, name: str, sizes: Array | None, of: str) -> dict[str, Mask]:
        rules = super().broken_rules(y, name, sizes, of)
        return (
            rules
            if sizes is None
            else rules | {f"{name} must be 0 where {of} is": (y > 0) & (sizes == 0)}
        )

    def may_be_overdispersed(self, rows: Design) -> bool:
        return True

    def variances(self, expected: Array, rows: Design) -> Array:
        return expected

    def log_likelihoods(self, eta: Array, rows: Design) -> Array:
        return np.asarray(rows.response * (eta + np.log(sizes_of(rows))) - self.expected(eta, rows))

    def best_log_likelihoods(self, rows: Design) -> Array:
        from scipy.special import xlogy

        return np.asarray(xlogy(rows.response, rows.response) - rows.response)

    def log_arrangements(self, rows: Design) -> Array:
        from scipy.special import gammaln

        return np.asarray(-gammaln(rows.response + 1))

    def information_slope(self, eta: Array, rows: Design) -> Array:
        return np.ones_like(eta)
