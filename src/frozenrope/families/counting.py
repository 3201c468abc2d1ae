"""What the families of whole numbers share.

Their own dispersion is 1, and they may vary by more.
"""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from attrs import evolve, frozen

from frozenrope.families.glm import GlmFamily
from frozenrope.families.overdispersion import fit_dispersion_line
from frozenrope.models import Errors
from frozenrope.numeric import Array, Design, Estimate, Mask, sizes_of

# Beside random effects, Pearson's dispersion runs low if the median row has less information than
# this, which for a count is its mean. It is then not allowed below 1.
MIN_INFORMATION_FOR_PEARSON = 5
STARTING_COUNT = 0.1  # added to each count so that a zero has a logarithm, as R's `poisson` does


@frozen
class CountingFamily(GlmFamily):
    """A family whose response is a count, or a number of successes."""

    has_own_dispersion = False

    @abstractmethod
    def may_be_overdispersed(self, rows: Design) -> bool:
        """Return whether such rows can vary more than the family says, and so get scaled errors."""

    def scales_errors(self, rows: Design, errors: Errors | None) -> bool:
        if errors in ("classical", "scaled"):
            return errors == "scaled"
        return self.may_be_overdispersed(rows)

    def response_rules(
        self, y: Array, name: str, sizes: Array | None, size_name: str
    ) -> dict[str, Mask]:
        rule = f"This model needs a count, not a rate: {name} must be a whole number, 0 or more"
        return {rule: (y < 0) | (y != np.rint(y))}

    def starting_eta(self, rows: Design) -> Array:
        return self.link.apply((rows.response + STARTING_COUNT) / sizes_of(rows))

    def boundary_sides(self, rows: Design) -> Array:
        return np.where(rows.response == 0, -1.0, 0.0)

    def least_dispersion(self, information: Array) -> float:
        return 1.0 if np.median(information) < MIN_INFORMATION_FOR_PEARSON else 0.0

    def for_new_responses(self, estimate: Estimate, fitted_rows: Callable[[], Design]) -> Estimate:
        """Return the estimate with a new row's φ, which is 1 unless its errors allowed for more."""
        if not (estimate.dispersion.scales_errors or estimate.sandwich):
            return estimate
        estimate = super().for_new_responses(estimate, fitted_rows)
        average, _ = estimate.dispersion.of_new_rows
        if not average > 1:
            return estimate
        rows = fitted_rows()
        means = self.mean(estimate.linear_predictor(rows), rows)
        line = fit_dispersion_line(rows, means, self.variance(means, rows), average)
        return evolve(estimate, dispersion=evolve(estimate.dispersion, of_new_rows=line))
