"""Tests of several coefficients at once."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import frozen

from frozenrope.core import Block, Value, show
from frozenrope.numeric.solution import Estimate
from frozenrope.numeric.summary import EPSILON

MOST_REJECTED = 0.075  # by a usual test at 5% that stands
SINGULAR = 1e-12


@frozen(eq=False, repr=False)
class FTest(Value):
    """Whether some terms explain more than chance would.

    With infinite degrees of freedom it is a χ² test, of `f_statistic` times `extra_terms`.
    """

    f_statistic: float
    p_value: float
    extra_terms: int
    degrees_of_freedom: float

    def _blocks(self) -> Sequence[Block]:
        test = f"F {show(self.f_statistic)} on {self.extra_terms:,} and "
        test += f"{round(self.degrees_of_freedom, 1):,.12g}"
        if self.degrees_of_freedom == math.inf:
            test = f"χ² {show(self.f_statistic * self.extra_terms)} on {self.extra_terms}"
        return [f"{test} degrees of freedom, p {show(self.p_value, 'p')}"]


def wald_test(estimate: Estimate, terms: Sequence[int]) -> FTest:
    """That all of these coefficients are zero."""
    mixes = estimate.term_mixes(terms)
    classical = estimate.solution.whitener.among(mixes)
    # In terms of the classical errors, a variance of none is told from one that is only small.
    sizes = np.sqrt(np.diagonal(classical))
    lengths, axes = np.linalg.eigh(classical / np.outer(sizes, sizes))
    whitening = axes / np.sqrt(np.maximum(lengths, EPSILON)) / sizes[:, None]
    covariance = whitening.T @ estimate.covariance.among(mixes) @ whitening
    statistic = math.nan
    if np.isfinite(covariance).all():
        variances, axes = np.linalg.eigh(covariance)
        pushes = estimate.solution.coefficients[list(terms)] @ whitening @ axes
        if variances.min() > SINGULAR * max(variances.max(), estimate.scale**2):
            statistic = float(np.mean(pushes**2 / variances))
    return f_test_of(statistic, estimate, terms)


def f_test_of(statistic: float, estimate: Estimate, terms: Sequence[int]) -> FTest:
    """A covariance from few clusters or residuals makes the usual test reject too often.

    Then Hotelling's is used, which allows for all of that matrix being an estimate.
    """
    from scipy.special import chdtrc, fdtrc, fdtri

    count, freedoms = len(terms), estimate.term_freedoms[list(terms)]
    freedom = float(np.median(freedoms)) if count else math.nan
    if freedom == math.inf:
        return FTest(statistic, float(chdtrc(count, count * statistic)), count, freedom)
    p_value, left = fdtrc(count, freedom, statistic), freedom - count + 1
    if estimate.sandwich:
        usual_limit = fdtri(count, freedom, 0.95)
        if not fdtrc(count, left, usual_limit * left / freedom) <= MOST_REJECTED:
            p_value = fdtrc(count, left, statistic * left / freedom)
    return FTest(statistic, float(p_value), count, int(freedom) if freedom % 1 == 0 else freedom)
