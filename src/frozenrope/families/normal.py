"""The normal family: least squares, or REML if anything is penalised.

A row of weight w has the variance σ² / w.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from attrs import frozen

from frozenrope.core import Block, FrozenropeError, show
from frozenrope.models import (
    CrossValidation,
    Errors,
    Family,
    Fitted,
    MixedModel,
    Score,
    TableModel,
    order_nested,
    require_models,
)
from frozenrope.numeric import (
    AnyDesign,
    Array,
    Design,
    Estimate,
    Fit,
    FTest,
    Gaussian,
    PenalisedTerms,
    WorkingModel,
    fit_least_squares,
    fit_reml,
    influence_of,
    norm,
    on_one_thread,
    ratio,
    solve,
)

R = TypeVar("R")
T = TypeVar("T")


@frozen(eq=False, repr=False, kw_only=True)
class GaussianModel(Fitted[R]):
    """A model whose rows scatter normally about their predictions."""

    @property
    def residual_standard_error(self) -> float:
        """The typical distance of a row from its prediction, in the response's units.

        It is the estimated standard deviation of the rows about the fit. In a weighted model, it is
        that of a row of weight 1.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.residual_standard_error, 1)
            24.1
        """
        return self._estimate.scale


@frozen(eq=False, repr=False, kw_only=True)
class Model(GaussianModel[R], Fit):
    """A least-squares regression on a table, from `fit`.

    It has the predictions and intervals of a `Fitted`, which also explains `model[term]` and the
    printed summary, and the R² and the F test of a `Fit`.

    Examples:
        >>> fit(Team.runs, on=[Team.ops], data=teams(2014))
        runs on OPS
        30 rows: 2014, AL and NL
        term       estimate  std error      t       p      2.5%     97.5%
        intercept  -524.198    104.877  -5.00  <.0001  -739.029  -309.368
        OPS          1690.5    149.747  11.29  <.0001   1383.75   1997.24
        R² 0.819868, adjusted 0.813435; residual standard error 24.292
        F 127.442 on 1 and 28 degrees of freedom, p <.0001; AIC 278.475, BIC 281.278
    """

    def _comparison_measures(self) -> Sequence[str]:
        return ["r_squared", "adjusted_r_squared", "residual_standard_error", "aic", "bic"]


@frozen(eq=False, repr=False, kw_only=True)
class ShrunkModel(MixedModel[R], GaussianModel[R]):
    """A linear model with random effects (a mixed model), from `fit` with `shrink=`.

    Each level of a shrunk label, such as each player, gets an effect of its own. The effect is
    pulled toward zero by as much as the data say, so a player with few rows stays near the average.
    `effects` lists them, and `spread` says how much the levels truly differ. The model is fitted by
    restricted maximum likelihood (REML), as in R's lme4.

    The rules here also hold for `ShrunkChanceModel` and `ShrunkCountModel`, unless they say that
    they are for least squares.

    **What to shrink**

    | `shrink=` | Gives | In lme4's terms |
    |---|---|---|
    | `[a]` | an effect for each level of `a` | a random intercept |
    | `[a, b]` | effects for the levels of both labels | crossed effects |
    | `[a, a * b]` | effects for `a`, and for each `b` within an `a` | nested effects |
    | `[a * x]` | an effect and a slope in the stat `x` for each level | a random slope |

    A slope always comes with its label's intercept, and the two may be correlated, as in lme4's
    `(x | a)`. So adding a constant to the stat changes no prediction. On your own table, write
    `category("a") * column("x")`. A label can't be in both `on=` and `shrink=`.

    In least squares, some level must have more than one row, or else the levels' spread can't be
    told from the rows' own scatter. In least squares, too, multiplying every weight by the same
    number changes no effect or prediction.

    **Predictions**

    - A level that was never fitted is not an error. It gets the average prediction of all possible
      levels, with a wider interval.
    - If `{stat: value}` gives no level, `predict` and `confidence_interval` are for the average
      level, whose effect is zero. `predicted_without` gives the same as a stat.

    **Tests and intervals**

    - Tests and intervals allow for the spreads being estimates, by Satterthwaite's degrees of
      freedom, as in R's lmerTest. So does a joint test of several coefficients.
    - Robust errors, clustered errors and `bootstrap` are refused. The model's own errors already
      allow for the rows of a level being related.
    - In least squares, REML's likelihood compares only shrunk models with the same terms in `on=`.
      Judge other models with `cross_validate`.

    Examples:
        >>> model = fit(Team.wins, on=[], data=teams(2010, 2019), shrink=[Team.franchise])
        >>> round(model.spread(Team.franchise), 1), round(model.residual_standard_error, 1)
        (4.2, 11.2)
        >>> round(model.predict({Team.franchise: "NYY"}))
        87
    """

    def _fit_lines(self) -> Sequence[Block]:
        error = show(self.residual_standard_error)
        criterion = show(-2 * self.log_likelihood)
        return [
            *super()._fit_lines(),
            f"Residual standard error {error}; REML criterion {criterion}",
        ]


@frozen
class Normal(Gaussian, Family):
    name = "normal"
    plain_model = Model
    shrunk_model = ShrunkModel
    score = Score
    cross_validation = CrossValidation

    def estimate(self, rows: AnyDesign, errors: Errors | None) -> Estimate:
        return fit_least_squares(rows)

    def penalised_estimate(
        self, rows: Design, terms: PenalisedTerms, errors: Errors | None
    ) -> Estimate:
        with on_one_thread():
            return fit_reml(rows, terms)

    def coefficients(self, rows: Design) -> Array:
        return solve(rows).coefficients

    def draw(
        self,
        eta: Array,
        rows: Design,
        estimate: Estimate,
        random: np.random.Generator,
        scale_multipliers: Array,
    ) -> Array:
        noise = random.standard_normal(eta.shape)
        noise *= estimate.scale * scale_multipliers[:, None]
        weights = rows.sizes  # a sampler puts whatever the scatter depends on there
        return eta + (noise if weights is None else noise / np.sqrt(weights))

    def working_model(self, rows: Design, estimate: Estimate) -> WorkingModel:
        """Return equal variances before the weights are applied, as R's packages assume."""
        if rows.weights is None or not np.ptp(rows.weights):
            return WorkingModel()
        return WorkingModel(variances=rows.weights / rows.weights.mean())

    def scatter_depends_on(self, weights: T | None, sizes: T | None) -> T | None:
        return weights

    def group_figure_names(self, is_shrunk: bool) -> list[str]:
        return ["residual se"] if is_shrunk else ["r_squared", "residual se"]

    def group_figures(self, estimate: Estimate) -> list[float]:
        explained = (
            [] if estimate.penalties.random_effects else [float(estimate.solution.r_squared)]
        )
        return [*explained, estimate.scale]


def f_test(smaller: Model[R], larger: Model[R]) -> FTest:
    """Return the test of whether a larger least-squares model fits better than chance would allow.

    This is the classical F test. A small p-value is evidence that the extra terms matter. The
    smaller model must be nested in the larger one, which means that the larger can give every
    prediction that the smaller can. So a model on OPS is nested in one on OBP and SLG. The two may
    be given in either order.

    Args:
        smaller: The model with fewer coefficients.
        larger: The model with more.

    Raises:
        FrozenropeError: If the models are not nested, or differ in their response, rows or weights.
            If either has `shrink=`, a smooth or a ridge. If either has robust or clustered errors;
            use `model.test` for those.

    Examples:
        >>> ops = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
        >>> f_test(ops, fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2010, 2019)))
        F 1.90503 on 1 and 297 degrees of freedom, p .1686
    """
    from scipy.special import fdtrc

    require_models("f_test", smaller, larger, kind=TableModel)
    if not (isinstance(smaller, Model) and isinstance(larger, Model)):
        raise FrozenropeError(
            "f_test is for plain least squares. For chances and counts, use likelihood_ratio_test; "
            "for a model with shrink=, use model.test(terms); for one with a smooth or a ridge, "
            "use compare."
        )
    small, large = order_nested(smaller, larger)
    before, after = (influence_of(m._design(), m._estimate).residuals for m in (small, large))
    extra = len(large.terms) - len(small.terms)
    df = large.degrees_of_freedom
    # The fall in the residual sum of squares is ‖before − after‖², in which nothing cancels.
    f = float(ratio(norm(before - after), large._estimate.scale)) ** 2 / extra
    return FTest(f, float(fdtrc(extra, df, f)), extra, df)
