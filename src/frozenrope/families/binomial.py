"""Logistic regression, for y successes in s trials.

    p = 1 / (1 + exp(−η))        V(μ) = s p (1 − p)        log likelihood = yη − s log(1 + exp(η))

With `trials=`, the standard errors are by default scaled by Pearson's dispersion, as in R's
`quasibinomial`. A single trial can't be overdispersed.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Never, TypeVar, overload

import numpy as np
from attrs import evolve, frozen

from frozenrope.families.count_distributions import (
    draw_successes,
    quantile_limits,
    success_log_probabilities,
)
from frozenrope.families.counting import CountingFamily
from frozenrope.families.glm import UnivariateGLM, exponentials
from frozenrope.models import CrossValidation, Data, Fitted, MixedModel, Score
from frozenrope.numeric import (
    LOGIT,
    Array,
    Design,
    Estimate,
    Mask,
    exponential,
    sizes_of,
)
from frozenrope.reading import Frame
from frozenrope.tables.rows import Row
from frozenrope.tables.stats import Condition, Term
from frozenrope.tables.verbs import Scan, Table

# The overloads overlap only for a model of `object`, to which a whole table is also one record.
# mypy: disable-error-code="overload-overlap"

R = TypeVar("R")

MAX_CHANCE = math.nextafter(1, 0)  # a chance that rounds to 1 would give an infinite log loss


@frozen(eq=False, repr=False)
class ChanceScore(Score):
    """How well a model's chances predict what happened, from a `ChanceModel`'s `score`.

    It prints its log loss, Brier score and AUC. Those three count each trial, so a row of 600 plate
    appearances counts 600 times. It also has the measures of any `Score`, which compare each row's
    share with its chance.

    Examples:
        >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
        >>> score = playoffs.score(teams(2021, 2025))
        >>> score.n, round(score.log_loss, 2), round(score.auc, 2)
        (150, 0.21, 0.98)
    """

    @property
    def log_loss(self) -> float:
        """The average of minus the log of the chance that was given to what happened.

        Lower is better. A perfect forecast scores 0, and always saying 50% scores 0.693.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.score(teams(2021, 2025)).log_loss, 3)
            0.208
        """
        from scipy.special import xlog1py, xlogy

        shares, chances = self.residuals["actual"], self.residuals["fitted"]
        losses = -xlogy(shares, chances) - xlog1py(1 - shares, -np.minimum(chances, MAX_CHANCE))
        return float(np.average(losses, weights=self._trial_weights))

    @property
    def brier_score(self) -> float:
        """The average squared gap between the chance and the outcome, taken as 0 or 1.

        Lower is better. A perfect forecast scores 0, and always saying 50% scores 0.25.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.score(teams(2021, 2025)).brier_score, 3)
            0.067
        """
        shares, chances = self.residuals["actual"], self.residuals["fitted"]
        squares = shares * (1 - chances) ** 2 + (1 - shares) * chances**2
        return float(np.average(squares, weights=self._trial_weights))

    @property
    def auc(self) -> float:
        """How often a success was given a higher chance than a failure (area under the ROC curve).

        A tie counts as half, so guessing scores 0.5, and a perfect ranking scores 1. It is NaN if
        the rows have no successes or no failures.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.score(teams(2021, 2025)).auc, 3)
            0.983
        """
        _, ranks = np.unique(self.residuals["fitted"], return_inverse=True)
        successes = np.bincount(ranks, self._trial_weights * self.residuals["actual"])
        failures = np.bincount(ranks, self._trial_weights) - successes
        pairs = float(successes.sum() * failures.sum())
        return float(successes @ (np.cumsum(failures) - failures / 2)) / (pairs or math.nan)

    @property
    def _trial_weights(self) -> Array:
        return self.trials if self.weights is None else self.trials * self.weights

    def _measures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("log_loss", "brier_score", "auc")}


@frozen(eq=False, repr=False)
class ChanceCrossValidation(CrossValidation, ChanceScore):
    """The score of a model of chances on held-out rows, from `cross_validate`.

    It has the measures of a `ChanceScore`, and the `folds` of a `CrossValidation`.

    The overall `auc` ranks rows that different fits predicted. A part with many successes is
    predicted by a fit that saw few, so a model with little skill may score under 0.5. Compare such
    models by `log_loss`, or read each part's own AUC in `folds`.

    Examples:
        >>> rows = teams(2015, 2019)
        >>> held_out = cross_validate(Team.made_playoffs, on=[Team.wins], data=rows, by=Team.season)
        >>> round(held_out.brier_score, 3)
        0.046
    """


@frozen(eq=False, repr=False, kw_only=True)
class ChanceModel(UnivariateGLM[R]):
    """A model of the chance that something happens (a logistic regression), from `fit`.

    Its predictions and their intervals are probabilities. Its coefficients are in log odds, and
    `odds_ratios` or `marginal_effect` puts them in plainer terms. `Fitted` explains `model[term]`
    and the printed summary.

    With `trials=`, the standard errors are by default scaled by `dispersion`, because players
    differ by more than binomial luck. If some terms separate the successes from the failures
    perfectly, no finite coefficients are best, so `fit` raises an error that names those terms.

    Examples:
        >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
        >>> round(playoffs.predict({Team.wins: 90}), 2)
        0.78
        >>> [round(end, 2) for end in playoffs.confidence_interval({Team.wins: 90})]
        [0.65, 0.88]
    """

    @property
    def odds_ratios(self) -> tuple[float, ...]:
        """What one more unit of each term multiplies the odds by, in the order of `terms`.

        The intercept's figure is the odds when every term is 0.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.odds_ratios[1], 2)
            1.97
        """
        return exponentials(self.coefficients)

    @overload
    def score(self, data: Table[R]) -> ChanceScore: ...
    @overload
    def score(self: Fitted[Row], data: Scan | Frame) -> ChanceScore: ...
    def score(self, data: Data[Any]) -> ChanceScore:
        """Return the log loss, Brier score and AUC on other rows, such as a later season.

        Incomplete rows are left out and counted. `ChanceScore` explains the measures.

        Args:
            data: A table; or, for a model of your own columns, a scan, a frame or a dictionary of
                columns.

        Raises:
            FrozenropeError: If no row is complete, or a row has a level that was never fitted.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs.score(teams(2021, 2025)).brier_score, 3)
            0.067
        """
        score = self._score(data)
        assert isinstance(score, ChanceScore)  # as that of every binomial formula is
        return score


@frozen(eq=False, repr=False, kw_only=True)
class ShrunkChanceModel(MixedModel[R], ChanceModel[R]):
    """A logistic regression with random effects, from `fit` with `shrink=`.

    It estimates true talent: each player's rate is pulled toward the average, and more so if he has
    few trials. `ShrunkModel` has the rules of shrinking. These differ for chances:

    - The fit uses Laplace's approximation to the likelihood. Effects and spreads are in log odds.
    - A prediction is an expected value, which averages over what is still unknown about the level's
      effect. So it differs a little from lme4's, which takes each effect as known.
    - With `trials=`, the rows may vary more than a binomial model expects (overdispersion), so the
      fit and its standard errors allow for that. If nearly every level has only one row, the random
      effect already accounts for that variation, and it is not allowed for again.
      `errors="classical"` gives lme4's fit and its z tests.
    - The label with the most levels may have any number. The other shrunk terms can have up to
      3,000 effects in all, and a `versus` always counts toward that limit.

    Examples:
        >>> rows, trials = batters(2024), Batter.plate_appearances
        >>> talent = fit(Batter.strikeouts, on=[], data=rows, trials=trials, shrink=[Batter.player])
        >>> arraez = rows.find("Arraez")[0]
        >>> round(talent.response(arraez), 3), round(talent.predict(arraez), 3)
        (0.043, 0.062)
    """


@frozen
class Binomial(CountingFamily):
    name = "binomial"
    link = LOGIT
    size_option = "trials"
    size_word = "out of"
    predicts_shares = True
    plain_model = ChanceModel
    shrunk_model = ShrunkChanceModel
    score = ChanceScore
    cross_validation = ChanceCrossValidation

    @classmethod
    def suits(cls, response: Term[Never], options: Mapping[str, object]) -> bool:
        return isinstance(response, Condition) or "trials" in options

    def response_rules(
        self, y: Array, name: str, sizes: Array | None, size_name: str
    ) -> dict[str, Mask]:
        if sizes is None:
            return {f"{name} must be 0 or 1, or else a count with trials=": (y != 0) & (y != 1)}
        return super().response_rules(y, name, sizes, size_name) | {
            f"{size_name} must be a whole number of trials": sizes != np.rint(sizes),
            f"{name} can't be more than {size_name}": y > sizes,
        }

    def may_be_overdispersed(self, rows: Design) -> bool:
        return rows.sizes is not None

    def variance(self, mean: Array, rows: Design) -> Array:
        return mean * (1 - mean / sizes_of(rows))

    def score_and_information(self, eta: Array, rows: Design) -> tuple[Array, Array]:
        """Return y − sp and sp(1 − p), written so that 1 − p keeps its digits near p = 1."""
        odds_against = exponential(-eta)
        chance = 1 / (1 + odds_against)
        complement = odds_against * chance
        score = rows.response * complement - (sizes_of(rows) - rows.response) * chance
        return score, sizes_of(rows) * chance * complement

    def starting_eta(self, rows: Design) -> Array:
        return self.link.apply((rows.response + 0.5) / (sizes_of(rows) + 1))

    def log_likelihoods(self, eta: Array, rows: Design) -> Array:
        softplus = np.maximum(eta, 0) + np.log1p(np.exp(-abs(eta)))  # log(1 + exp(η))
        return np.asarray(rows.response * eta - sizes_of(rows) * softplus)

    def saturated_log_likelihoods(self, rows: Design) -> Array:
        from scipy.special import xlogy

        if rows.sizes is None:
            return np.zeros(rows.n)
        y, failures = rows.response, rows.sizes - rows.response
        return np.asarray(xlogy(y, y / rows.sizes) + xlogy(failures, failures / rows.sizes))

    def log_normaliser(self, rows: Design, dispersion: float) -> Array:
        from scipy.special import betaln

        if rows.sizes is None:
            return np.zeros(rows.n)
        failures = rows.sizes - rows.response
        return np.asarray(-np.log1p(rows.sizes) - betaln(rows.response + 1, failures + 1))

    def log_information_derivative(self, eta: Array, rows: Design) -> Array:
        return 1 - 2 * self.link.inverse(eta)

    def boundary_sides(self, rows: Design) -> Array:
        return np.select([rows.response == 0, rows.response == sizes_of(rows)], [-1.0, 1.0])

    def draw(
        self,
        eta: Array,
        rows: Design,
        estimate: Estimate,
        random: np.random.Generator,
        scale_multipliers: Array,
    ) -> Array:
        if rows.sizes is None:
            return _draw_single_trials(eta, random)
        # A projection's trials are fractions. Their share is drawn from the nearest whole number.
        whole = evolve(rows, sizes=np.maximum(np.rint(rows.sizes), 1))
        chances = self.link.inverse(eta)
        dispersions = self.row_dispersions(estimate, chances * sizes_of(whole), whole)
        successes = draw_successes(chances, np.asarray(whole.sizes), dispersions, random)
        return successes * (rows.sizes / sizes_of(whole))

    def limits(self, means: Array, variances: Array, trials: Array, tail: float) -> Array:
        return quantile_limits(success_log_probabilities, means, variances, trials, tail)


def _draw_single_trials(eta: Array, random: np.random.Generator) -> Array:
    """Return 1 where a uniform draw is below the chance, and otherwise 0, in place of `eta`.

    This is nearly all of a simulation's work, so it is in float32, which has 7 digits.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        draw_over_chance = np.exp(np.negative(eta, dtype=np.float32))
        draw_over_chance += 1
        draw_over_chance *= random.random(eta.shape, np.float32)
    return np.less(draw_over_chance, 1, out=eta)
