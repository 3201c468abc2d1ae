"""How a response scatters about its average: normally, as successes, or as a count.

A model's terms add up to the linear predictor, eta, and a family turns that into an average.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from frozenrope.numeric.design import Design
from frozenrope.numeric.inputs import Array

FamilyName: TypeAlias = Literal["normal", "binomial", "poisson"]

LARGEST_RESPONSE = 1e10
FURTHEST_ETA = 300.0  # its exponential, and that squared, are still floats


@frozen
class Family(ABC):
    name: ClassVar[FamilyName]

    @abstractmethod
    def average(self, eta: Array) -> Array:
        """The average response of one trial, or of one unit of exposure."""

    @abstractmethod
    def residuals_and_variances(self, eta: Array, rows: Design) -> tuple[Array, Array]:
        """Each response less its average, and its variance. Eta may have leading axes."""

    def linearised(self, eta: Array, rows: Design, largest: float = LARGEST_RESPONSE) -> Design:
        """The least-squares problem whose solution is Newton's step from this eta."""
        residuals, variances = self.residuals_and_variances(eta, rows)
        # A row that is sure of the wrong outcome would have a response too large to solve with.
        np.maximum(variances, abs(residuals) / largest, out=variances)
        weights = variances if rows.weights is None else variances * rows.weights
        return evolve(rows, response=residuals / variances, weights=weights, sizes=None)


@frozen
class Normal(Family):
    name = "normal"

    def average(self, eta: Array) -> Array:
        return eta

    def residuals_and_variances(self, eta: Array, rows: Design) -> tuple[Array, Array]:
        return rows.response - eta, np.ones(rows.n)


@frozen
class Counting(Family):
    """A family of whole numbers, whose fit has the greatest likelihood."""

    @abstractmethod
    def first_eta(self, rows: Design) -> Array:
        """A finite eta that is near each row's own response."""

    @abstractmethod
    def log_likelihoods(self, eta: Array, rows: Design) -> Array:
        """Each row's, without the part that eta doesn't change."""

    @abstractmethod
    def best_log_likelihoods(self, rows: Design) -> Array:
        """The same, if each row had an eta of its own."""

    @abstractmethod
    def log_arrangements(self, rows: Design) -> Array:
        """The part of each row's log likelihood that eta doesn't change."""

    @abstractmethod
    def variance_derivative(self, eta: Array) -> Array:
        """How fast the variance grows with eta, as a share of itself."""

    @abstractmethod
    def sides(self, rows: Design) -> Array:
        """1 where the response is as high as it can be, −1 where as low, and otherwise 0."""

    def deviances(self, eta: Array, rows: Design) -> Array:
        gaps = self.best_log_likelihoods(rows) - self.log_likelihoods(eta, rows)
        return np.asarray(2 * np.maximum(gaps, 0))


@frozen
class Binomial(Counting):
    """Successes in a number of trials. Eta is the log of the odds."""

    name = "binomial"

    def average(self, eta: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-_bounded(eta))))

    def residuals_and_variances(self, eta: Array, rows: Design) -> tuple[Array, Array]:
        odds_against = np.exp(-_bounded(eta))
        chance = 1 / (1 + odds_against)
        against = odds_against * chance  # 1 − chance would lose its digits near certainty
        residuals = rows.response * against - (_sizes(rows) - rows.response) * chance
        return residuals, _sizes(rows) * chance * against

    def first_eta(self, rows: Design) -> Array:
        return np.asarray(np.log((rows.response + 0.5) / (_sizes(rows) - rows.response + 0.5)))

    def log_likelihoods(self, eta: Array, rows: Design) -> Array:
        softened = np.maximum(eta, 0) + np.log1p(np.exp(-abs(eta)))
        return np.asarray(rows.response * eta - _sizes(rows) * softened)

    def best_log_likelihoods(self, rows: Design) -> Array:
        from scipy.special import xlogy

        if rows.sizes is None:
            return np.zeros(rows.n)
        wins, losses = rows.response, rows.sizes - rows.response
        return np.asarray(xlogy(wins, wins / rows.sizes) + xlogy(losses, losses / rows.sizes))

    def log_arrangements(self, rows: Design) -> Array:
        from scipy.special import betaln

        if rows.sizes is None:
            return np.zeros(rows.n)
        losses = rows.sizes - rows.response
        return np.asarray(-np.log1p(rows.sizes) - betaln(rows.response + 1, losses + 1))

    def variance_derivative(self, eta: Array) -> Array:
        return 1 - 2 * self.average(eta)

    def sides(self, rows: Design) -> Array:
        return np.select([rows.response == 0, rows.response == _sizes(rows)], [-1.0, 1.0])


@frozen
class Poisson(Counting):
    """A count over some exposure. Eta is the log of the rate."""

    name = "poisson"

    def average(self, eta: Array) -> Array:
        return np.exp(_bounded(eta))

    def residuals_and_variances(self, eta: Array, rows: Design) -> tuple[Array, Array]:
        expected = _sizes(rows) * self.average(eta)
        return rows.response - expected, expected

    def first_eta(self, rows: Design) -> Array:
        return np.asarray(np.log((rows.response + 0.1) / _sizes(rows)))

    def log_likelihoods(self, eta: Array, rows: Design) -> Array:
        expected = _sizes(rows) * self.average(eta)
        return np.asarray(rows.response * (eta + np.log(_sizes(rows))) - expected)

    def best_log_likelihoods(self, rows: Design) -> Array:
        from scipy.special import xlogy

        return np.asarray(xlogy(rows.response, rows.response) - rows.response)

    def log_arrangements(self, rows: Design) -> Array:
        from scipy.special import gammaln

        return np.asarray(-gammaln(rows.response + 1))

    def variance_derivative(self, eta: Array) -> Array:
        return np.ones_like(eta)

    def sides(self, rows: Design) -> Array:
        return np.where(rows.response == 0, -1.0, 0.0)


NORMAL, BINOMIAL, POISSON = Normal(), Binomial(), Poisson()
FAMILIES: dict[str, Family] = {each.name: each for each in (NORMAL, BINOMIAL, POISSON)}


def _sizes(rows: Design) -> Array | float:
    return 1.0 if rows.sizes is None else rows.sizes


def _bounded(eta: Array) -> Array:
    return np.clip(eta, -FURTHEST_ETA, FURTHEST_ETA)
