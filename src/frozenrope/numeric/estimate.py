"""What an estimator gives, whatever the family."""

import math

from attrs import frozen

from frozenrope.core.value import Value
from frozenrope.numeric.families import NORMAL, Family
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.solution import Covariance, Solution


@frozen(eq=False, repr=False)
class Sandwich(Value):
    """A covariance that is estimated from the residuals, and so assumes less."""

    name: str
    covariance: Covariance
    degrees_of_freedom: int
    f_statistic: float


@frozen(eq=False, repr=False)
class Shrinkage(Value):
    """One label's effects, each pulled toward zero."""

    spread: float
    effects: Array
    standard_errors: Array


@frozen(eq=False, repr=False, kw_only=True)
class Estimate(Value):
    """A solution, and what turns it into standard errors and measures of fit.

    The solution has a coefficient for each term, and after those one for each shrunk level.
    """

    terms: tuple[str, ...]
    has_intercept: bool
    solution: Solution
    log_likelihood: float
    scale: float  # what the solution's unit errors are multiplied by
    degrees_of_freedom: float  # of the tests; infinite for z
    family: Family = NORMAL
    deviance: float = math.nan
    null_deviance: float = math.nan
    dispersion: float = math.nan
    sandwich: Sandwich | None = None
    shrunk: tuple[Shrinkage, ...] = ()

    @property
    def covariance(self) -> Covariance:
        if self.sandwich:
            return self.sandwich.covariance
        return self.solution.whitener.scaled(self.scale)

    @property
    def test_freedom(self) -> float:
        return (self.sandwich or self).degrees_of_freedom


def normal_estimate(
    terms: tuple[str, ...], has_intercept: bool, solution: Solution, log_weights: float
) -> Estimate:
    """The estimate that a least-squares solution is. An exact fit has no likelihood."""
    n, length = int(solution.n), float(solution.residual_norm)
    per_row = math.log(2 * math.pi / n) + 2 * math.log(length) + 1 if length else math.nan
    return Estimate(
        terms=terms,
        has_intercept=has_intercept,
        solution=solution,
        log_likelihood=(log_weights - n * per_row) / 2,
        scale=float(solution.residual_standard_error),
        degrees_of_freedom=n - len(terms),
    )
