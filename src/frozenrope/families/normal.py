"""Rows that scatter normally about a line: least squares, and REML."""

# The overloads overlap only for a model of `object`, to which a whole table is also one record.
# mypy: disable-error-code="overload-overlap"
from collections.abc import Iterable, Sequence
from typing import TypeVar, overload

import numpy as np
from attrs import frozen

from frozenrope.core import Block, FrozenropeError, show
from frozenrope.models import (
    CrossValidation,
    Errors,
    Family,
    Fitted,
    Input,
    LabelledValues,
    Number,
    Score,
    Shrunk,
    nested,
    require_models,
)
from frozenrope.numeric import (
    Array,
    Design,
    Effects,
    Estimate,
    Fit,
    FTest,
    Gaussian,
    Interval,
    Observations,
    Sample,
    Vector,
    fit_reml,
    influence_of,
    least_squares_of,
    norm,
    ratio,
    scatter_at,
    solve,
)
from frozenrope.reading import Frame
from frozenrope.tables.expressions import column_names, constant
from frozenrope.tables.rows import Key, Pair, Row
from frozenrope.tables.stats import Source, Stat, Term, Values
from frozenrope.tables.verbs import Scan

R = TypeVar("R")
S = TypeVar("S")
K = TypeVar("K")


@frozen(eq=False, repr=False, kw_only=True)
class GaussianModel(Fitted[R]):
    """A model whose rows scatter normally about their predictions."""

    @property
    def residual_standard_error(self) -> float:
        return self._estimate.scale

    @overload
    def prediction_interval(
        self, *, level: float = 0.95, weight: float | None = None
    ) -> Interval[Stat[R]]: ...
    @overload
    def prediction_interval(
        self, at: Source[R], level: float = 0.95, *, weight: float | None = None
    ) -> Interval[Vector]: ...
    @overload
    def prediction_interval(
        self: "GaussianModel[Row]",
        at: Values[Term[Row] | str, Key],
        level: float = 0.95,
        *,
        weight: float | None = None,
    ) -> Interval[float]: ...
    @overload
    def prediction_interval(
        self: "GaussianModel[Row]",
        at: Scan | Frame,
        level: float = 0.95,
        *,
        weight: float | None = None,
    ) -> Interval[Vector]: ...
    @overload
    def prediction_interval(
        self,
        at: Values[Input[R], Number] | R,
        level: float = 0.95,
        *,
        weight: float | None = None,
    ) -> Interval[float]: ...
    @overload
    def prediction_interval(
        self, at: LabelledValues[R, K, Key], level: float = 0.95, *, weight: float | None = None
    ) -> Interval[float]: ...
    @overload
    def prediction_interval(
        self,
        at: Values[Input[R], Sample | Number],
        level: float = 0.95,
        *,
        weight: float | None = None,
    ) -> Interval[Vector]: ...
    @overload
    def prediction_interval(
        self,
        at: LabelledValues[R, K, Iterable[Key] | Key],
        level: float = 0.95,
        *,
        weight: float | None = None,
    ) -> Interval[Vector]: ...
    def prediction_interval(
        self, at: object = None, level: float = 0.95, *, weight: float | None = None
    ) -> object:
        """Limits for one new observation. In a weighted fit, of its own weight or the one given.

        With nothing to predict at, they are stats.
        """
        if at is None:
            own = None if self._formula.weights is None else self._formula.weights.node
            if weight is not None:
                scatter_at(weight, 1)  # so that a wrong weight is refused now
            node = own if weight is None else constant(float(weight))
            return self._limits("predicted", level, node or constant(1))
        points = self._points(at)
        weights = self._weights_at(at) if weight is None else weight
        return self._interval(points, level, scatter_at(weights, 1))

    def forecast_interval(
        self: "GaussianModel[Pair[S]]", level: float = 0.95, *, weight: float | None = None
    ) -> Interval[Stat[S]]:
        """The prediction interval of a `forecast`, as stats of single seasons."""
        weights = self._formula.weights
        if (
            weight is None
            and weights is not None
            and any(n.startswith("next.") for n in column_names(weights.node))
        ):
            raise FrozenropeError(f"The interval depends on {weights.name}; pass weight=.")
        low, high = self.prediction_interval(level=level, weight=weight)
        name = self.forecast.name
        return Interval(
            self._of_single_seasons(low).named(f"low {name}"),
            self._of_single_seasons(high).named(f"high {name}"),
        )

    def _weights_at(self, at: object) -> Array | float:
        term = self._formula.weights
        if term is None:
            return 1.0
        try:
            weights = self._points(at, term).rows.numbers(term.node)
        except FrozenropeError:
            raise FrozenropeError(
                f"The fit is weighted by {term.name}, so the interval depends on "
                "the new observation's weight; pass weight=."
            ) from None
        return np.where(weights > 0, weights, np.nan)


@frozen(eq=False, repr=False, kw_only=True)
class Model(GaussianModel[R], Fit):
    """A least-squares regression on a table of records of type R."""

    def _compared_by(self) -> Sequence[str]:
        return ["r_squared", "adjusted_r_squared", "residual_standard_error", "aic", "bic"]


@frozen(eq=False, repr=False, kw_only=True)
class ShrunkModel(Shrunk[R], GaussianModel[R]):
    """A linear model with random effects, by REML."""

    def _measures(self) -> Sequence[Block]:
        error, criterion = show(self.residual_standard_error), show(-2 * self.log_likelihood)
        return [
            *super()._measures(),
            f"Residual standard error {error}; REML criterion {criterion}",
        ]


@frozen
class Normal(Gaussian, Family):
    name = "normal"
    plain_model, shrunk_model = Model, ShrunkModel
    score, cross_validation = Score, CrossValidation

    def estimate(self, rows: Observations, errors: Errors | None) -> Estimate:
        return least_squares_of(rows)

    def shrunk_estimate(self, rows: Design, effects: Effects, errors: Errors | None) -> Estimate:
        return fit_reml(rows, effects)

    def coefficients(self, rows: Design) -> Array:
        return solve(rows).coefficients

    def measure_names(self, is_shrunk: bool) -> list[str]:
        return ["residual se"] if is_shrunk else ["r_squared", "residual se"]

    def measures(self, estimate: Estimate) -> list[float]:
        explained = [] if estimate.shrunk else [float(estimate.solution.r_squared)]
        return [*explained, estimate.scale]


def f_test(smaller: Model[R], larger: Model[R]) -> FTest:
    """The classical F test between nested models. OPS is nested in OBP and SLG.

    >>> ops = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
    >>> f_test(ops, fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2010, 2019)))
    F 1.90503 on 1 and 297 degrees of freedom, p .1686
    """
    from scipy.special import fdtrc

    require_models("f_test", smaller, larger)
    if not (isinstance(smaller, Model) and isinstance(larger, Model)):
        raise FrozenropeError(
            "f_test is for least squares; for chances and counts, use likelihood_ratio_test."
        )
    small, large = nested(smaller, larger)
    before, after = (influence_of(m._design(), m._estimate).residuals for m in (small, large))
    extra, freedom = len(large.terms) - len(small.terms), large.degrees_of_freedom
    f = float(ratio(norm(before - after), large._estimate.scale)) ** 2 / extra
    return FTest(f, float(fdtrc(extra, freedom, f)), extra, freedom)
