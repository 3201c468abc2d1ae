"""What the families of whole numbers share: maximum likelihood, deviance and dispersion."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from attrs import frozen

from frozenrope.core import Block, FrozenropeError, Value, show
from frozenrope.models import Errors, Family, Fitted, dispersion_of, nested, require_models
from frozenrope.numeric import (
    Array,
    Design,
    Discrete,
    Effects,
    Estimate,
    Mask,
    Observations,
    fit_by_steps,
    fit_glm,
    fit_laplace,
    maximum_likelihood,
)

R = TypeVar("R")


@frozen(eq=False, repr=False, kw_only=True)
class GLM(Fitted[R]):
    """A model of whole numbers, fitted by maximum likelihood."""

    @property
    def z_values(self) -> tuple[float, ...]:
        """Each coefficient over its standard error."""
        return self.t_values

    @property
    def deviance(self) -> float:
        """Twice the log likelihood that is lost beside a model which fits every row."""
        return self._estimate.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance of a model with only a constant."""
        return self._estimate.null_deviance

    @property
    def dispersion(self) -> float:
        """Pearson's measure of how many times more the rows vary than the family allows."""
        return self._estimate.dispersion

    def _compared_by(self) -> Sequence[str]:
        return ["deviance", "aic", "bic"]

    def _measures(self) -> Sequence[Block]:
        is_scaled = self._estimate.is_scaled and not self._estimate.sandwich
        return [
            f"In {self._family.link.units}. Deviance {show(self.deviance)}, "
            f"from {show(self.null_deviance)} with no terms; AIC {show(self.aic)}",
            *(
                [f"Standard errors: scaled by dispersion {show(self.dispersion)}."]
                if is_scaled
                else []
            ),
        ]


def exponentials(values: Sequence[float]) -> tuple[float, ...]:
    with np.errstate(over="ignore"):
        return tuple(np.exp(values).tolist())


@frozen
class Counting(Discrete, Family):
    @abstractmethod
    def may_be_overdispersed(self, rows: Design) -> bool:
        """Whether such rows can vary more than the family says, and so have scaled errors."""

    def broken_rules(self, y: Array, name: str, sizes: Array | None, of: str) -> dict[str, Mask]:
        return {f"{name} must be a whole number, 0 or more": (y < 0) | (y != np.rint(y))}

    def estimate(self, rows: Observations, errors: Errors | None) -> Estimate:
        return fit_glm(rows, self, self._is_scaled(rows.head, errors))

    def shrunk_estimate(self, rows: Design, effects: Effects, errors: Errors | None) -> Estimate:
        is_scaled = self._is_scaled(rows, errors)
        if effects.groups:
            return fit_laplace(rows, effects, self, is_scaled, errors == "classical")
        return fit_by_steps(rows, effects, self, is_scaled)

    def coefficients(self, rows: Design) -> Array:
        return maximum_likelihood(rows, self).coefficients

    def measure_names(self, is_shrunk: bool) -> list[str]:
        return ["deviance"]

    def measures(self, estimate: Estimate) -> list[float]:
        return [estimate.deviance]

    def _is_scaled(self, rows: Design, errors: Errors | None) -> bool:
        return self.may_be_overdispersed(rows) if errors is None else errors == "scaled"


@frozen(eq=False, repr=False)
class LikelihoodRatioTest(Value):
    """The same for chances and counts. `statistic` is the fall in deviance over the dispersion."""

    statistic: float
    p_value: float
    extra_terms: int
    dispersion: float

    def _blocks(self) -> Sequence[Block]:
        scaled = f", scaled by dispersion {show(self.dispersion)}" if self.dispersion != 1 else ""
        return [
            f"χ² {show(self.statistic)} on {self.extra_terms} degrees of freedom{scaled}, "
            f"p {show(self.p_value, 'p')}"
        ]


def likelihood_ratio_test(smaller: GLM[R], larger: GLM[R]) -> LikelihoodRatioTest:
    """The test between nested models of chances or of counts.

    >>> rows = teams(1996, 2019)
    >>> wins = fit(Team.made_playoffs, on=[Team.wins], data=rows)
    >>> likelihood_ratio_test(fit(Team.made_playoffs, on=[], data=rows), wins).p_value < 1e-9
    True
    """
    from scipy.special import chdtrc

    require_models("likelihood_ratio_test", smaller, larger)
    if not (isinstance(smaller, GLM) and isinstance(larger, GLM)):
        raise FrozenropeError("This test is for chances and counts; for least squares, use f_test.")
    small, large = nested(smaller, larger)
    extra, dispersion = round(large._parameters - small._parameters), dispersion_of(large)
    before, after = (model._estimate.scaled_log_likelihood(dispersion) for model in (small, large))
    statistic = max(2 * (after - before), 0)
    return LikelihoodRatioTest(statistic, float(chdtrc(extra, statistic)), extra, dispersion)
