"""What the generalised linear families share: maximum likelihood, deviance and dispersion."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import Block, FrozenropeError, Value, show
from frozenrope.models import (
    Errors,
    Family,
    Fitted,
    TableModel,
    applied_dispersion,
    has_only_quasi_likelihood,
    order_nested,
    require_models,
)
from frozenrope.numeric import (
    AnyDesign,
    Array,
    Design,
    Estimate,
    GlmLikelihood,
    PenalisedTerms,
    critical_value,
    fit_glm,
    fit_laplace,
    fit_pirls,
    maximum_likelihood,
    normal_nodes,
    on_one_thread,
    tail_of,
)
from frozenrope.tables.expressions import Scope

R = TypeVar("R")


@frozen(eq=False, repr=False, kw_only=True)
class GLM(TableModel[R]):
    """A generalised linear model, of counts, chances or outcomes, fitted by maximum likelihood."""

    @property
    def z_values(self) -> tuple[float, ...]:
        """Each coefficient over its standard error. These are `t_values` under their other name.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.z_values[1], 1)
            6.2
        """
        return self.t_values

    @property
    def deviance(self) -> float:
        """How badly the model fits, where lower is better.

        It is twice the log likelihood that the model loses beside one that fits every row exactly,
        and plays the part that the sum of squared residuals does in least squares.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.deviance, 1)
            79.4
        """
        return self._estimate.goodness.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance of a model with only a constant, which shows how much the terms gained.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.null_deviance), round(playoffs.deviance)
            (376, 79)
        """
        return self._estimate.goodness.null_deviance

    @property
    def dispersion(self) -> float:
        """How many times more the rows vary than the family expects (Pearson's dispersion).

        It is near 1 if the family is right. Scaled standard errors are the classical ones times its
        square root. It is NaN for a model with `shrink=` and classical errors.

        Examples:
            >>> model = fit(Team.home_runs, on=[], data=teams(2014), family="poisson")
            >>> round(model.dispersion, 1)
            4.5
        """
        return self._estimate.dispersion.pearson

    @property
    def log_likelihood(self) -> float:
        """The log of how likely the fitted rows are under the model, where higher is better.

        A model with `shrink=` and scaled errors has no likelihood, so this is NaN, as are `aic` and
        `bic`. Rank such models with `compare`, or fit them with `errors="classical"`.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.log_likelihood, 1)
            -39.7
        """
        return math.nan if has_only_quasi_likelihood(self) else super().log_likelihood

    def _comparison_measures(self) -> Sequence[str]:
        return ["deviance"] if has_only_quasi_likelihood(self) else ["deviance", "aic", "bic"]

    def _fit_lines(self) -> Sequence[Block]:
        aic = "" if has_only_quasi_likelihood(self) else f", AIC {show(self.aic)}"
        lines = [
            f"Estimates are in {self._family.link.units}. Deviance {show(self.deviance)}, "
            f"null deviance {show(self.null_deviance)}{aic}"
        ]
        if self._estimate.dispersion.scales_errors and not self._estimate.sandwich:
            lines.append(f"Standard errors: scaled by dispersion {show(self.dispersion)}.")
        return lines


@frozen(eq=False, repr=False, kw_only=True)
class UnivariateGLM(GLM[R], Fitted[R]):
    """A generalised linear model whose response is one number, such as a count or a share."""

    def _limits_at(self, rows: Scope, level: float, sizes: Array | float | None) -> Array:
        """Return limits for the average, or for a new response from its predictive moments.

        A new response has the mean E[μ] and the variance E[φV(μ)] + Var(μ), over the error in η.
        Its limits are the quantiles of the family's distribution with those two moments.
        """
        if sizes is None:
            return super()._limits_at(rows, level, None)
        predictor, family = self._response_predictor, self._family
        assert isinstance(family, GlmFamily)  # as that of every such model is
        design = predictor.design(rows)
        trials = np.broadcast_to(sizes, rows.height)
        low, high = self._eta_limits(
            design, level, lambda near: predictor.new_level_deviations(rows, True, near)
        )
        # The normal that has these limits. It is a little wider than η's error, as t is.
        eta_errors = (high - low) / 2 / critical_value(level, math.inf)
        nodes, weights = normal_nodes()
        errors = family.temper_errors(np.outer(nodes, eta_errors))
        etas = (low + high) / 2 + predictor.mode_to_mean(design) + errors
        means = family.link.inverse(etas) * predictor.exposures(rows) * trials
        new_rows = evolve(design, sizes=trials)
        dispersions = family.row_dispersions(predictor.estimate, means, new_rows)
        variances = dispersions * family.variance(means, new_rows)
        mean = np.average(means, axis=0, weights=weights)
        variance = np.average(variances + (means - mean) ** 2, axis=0, weights=weights)
        return np.asarray(family.limits(mean, variance, trials, tail_of(level)) / trials)


def exponentials(values: Sequence[float]) -> tuple[float, ...]:
    with np.errstate(over="ignore"):
        return tuple(np.exp(values).tolist())


@frozen
class GlmFamily(GlmLikelihood, Family):
    """A family with one linear predictor, fitted by IRLS, PIRLS or Laplace's method."""

    def scales_errors(self, rows: Design, errors: Errors | None) -> bool:
        """Return whether the standard errors are scaled by an estimated dispersion."""
        return True

    @abstractmethod
    def limits(self, means: Array, variances: Array, trials: Array, tail: float) -> Array:
        """Return a row of low and a row of high quantiles, of responses with these moments."""

    def row_dispersions(self, estimate: Estimate, means: Array, rows: Design) -> Array | float:
        """Return φ for new rows that have these means."""
        constant, slope = estimate.dispersion.of_new_rows
        return constant + slope * self.variance(means, rows) if slope else constant

    def for_new_responses(self, estimate: Estimate, fitted_rows: Callable[[], Design]) -> Estimate:
        """Return the estimate with a new row's φ, which by default is Pearson's."""
        dispersion = estimate.dispersion
        of_new_rows = dispersion.pearson / dispersion.average_weight, 0.0
        return evolve(estimate, dispersion=evolve(dispersion, of_new_rows=of_new_rows))

    def estimate(self, rows: AnyDesign, errors: Errors | None) -> Estimate:
        return fit_glm(rows, self, self.scales_errors(rows.head, errors))

    def penalised_estimate(
        self, rows: Design, terms: PenalisedTerms, errors: Errors | None
    ) -> Estimate:
        is_scaled = self.scales_errors(rows, errors)
        with on_one_thread():
            if terms.random_effects:
                return fit_laplace(rows, terms, self, is_scaled, errors == "classical")
            return fit_pirls(rows, terms, self, is_scaled)

    def coefficients(self, rows: Design) -> Array:
        return maximum_likelihood(rows, self).coefficients

    def group_figure_names(self, is_shrunk: bool) -> list[str]:
        return ["deviance"]

    def group_figures(self, estimate: Estimate) -> list[float]:
        return [estimate.goodness.deviance]


@frozen(eq=False, repr=False)
class LikelihoodRatioTest(Value):
    """The χ² test of two nested models of chances or counts, from `likelihood_ratio_test`.

    Attributes:
        statistic: The fall in deviance from the smaller model to the larger, over `dispersion`.
        p_value: The chance of so large a fall if the smaller model were true.
        extra_terms: How many more parameters the larger model has: the test's degrees of freedom.
        dispersion: The larger model's dispersion if its errors are scaled, and otherwise 1.
        is_at_boundary: Whether a Poisson model was tested against a negative binomial, for which
            the p-value is adjusted.

    Examples:
        >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
        >>> both = fit(Team.made_playoffs, on=[Team.wins, Team.league], data=playoffs.rows)
        >>> test = likelihood_ratio_test(playoffs, both)
        >>> test.extra_terms, round(test.p_value, 2)
        (1, 0.16)
    """

    statistic: float
    p_value: float
    extra_terms: int
    dispersion: float
    is_at_boundary: bool = False  # as a test of the Poisson against the negative binomial is

    def _blocks(self) -> Sequence[Block]:
        scaled = f", scaled by dispersion {show(self.dispersion)}" if self.dispersion != 1 else ""
        boundary = ", with theta at its boundary" if self.is_at_boundary else ""
        test = f"χ² {show(self.statistic)} on {self.extra_terms} degrees of freedom"
        return [f"{test}{scaled}{boundary}, p {show(self.p_value, 'p')}"]


def likelihood_ratio_test(smaller: GLM[R], larger: GLM[R]) -> LikelihoodRatioTest:
    """Return the test of whether a larger model of chances or counts fits better than a smaller.

    A small p-value is evidence that the extra terms matter. The smaller model must be nested in the
    larger one, which means that the larger can give every prediction that the smaller can. The two
    may be given in either order. If the larger model's errors are scaled, the statistic is divided
    by its dispersion.

    Testing a Poisson model against a negative binomial says whether the counts' extra scatter is
    real. A Poisson model is a negative binomial whose θ is at its boundary, infinity. So between
    those two, the statistic is an even mixture of χ² on k − 1 and on k degrees of freedom, where k
    counts the extra parameters. With the same terms in both, that halves the p-value.

    Args:
        smaller: The model with fewer parameters.
        larger: The model with more.

    Raises:
        FrozenropeError: If the models are not nested, or differ in their response, rows, weights or
            trials. If either has a smooth or a ridge. If either has robust or clustered errors; use
            `model.test` for those.

    Examples:
        >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
        >>> both = fit(Team.made_playoffs, on=[Team.wins, Team.league], data=playoffs.rows)
        >>> round(likelihood_ratio_test(playoffs, both).p_value, 2)
        0.16
    """
    from scipy.special import chdtrc

    require_models("likelihood_ratio_test", smaller, larger, kind=TableModel)
    if not (isinstance(smaller, GLM) and isinstance(larger, GLM)):
        raise FrozenropeError(
            "likelihood_ratio_test is for models of chances and counts. For plain least squares, "
            "use f_test; for a model with shrink=, use model.test(terms); for one with a smooth or "
            "a ridge, use compare."
        )
    small, large = order_nested(smaller, larger)
    extra = round(large._parameter_count - small._parameter_count)
    dispersion = applied_dispersion(large)
    before, after = (m._estimate.goodness.quasi_log_likelihood(dispersion) for m in (small, large))
    statistic = max(2 * (after - before), 0)
    p_value = float(chdtrc(extra, statistic))
    is_at_boundary = large._family.extra_parameters > small._family.extra_parameters
    if is_at_boundary:
        p_value = (p_value + (float(chdtrc(extra - 1, statistic)) if extra > 1 else 0)) / 2
    return LikelihoodRatioTest(statistic, p_value, extra, dispersion, is_at_boundary)
