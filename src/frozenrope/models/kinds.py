"""The kinds of model, each with only the figures that mean something for it."""

# The overloads overlap only for a model of `object`, to which a whole table is also one record.
# mypy: disable-error-code="overload-overlap"

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Never, TypeVar, overload

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core import Block, FrozenropeError, counted, listed, show
from frozenrope.models.arguments import spelled, term_for
from frozenrope.models.levels import require_no_name_for_an_id
from frozenrope.models.predict import LabelledValues, NewRows, Number, Prediction
from frozenrope.models.results import Fitted
from frozenrope.models.scores import ChanceScore, score_of
from frozenrope.numeric import Array, Fit, Interval, Sample, Vector, scatter_at
from frozenrope.reading import Frame
from frozenrope.tables.expressions import Node, Product, column_names, constant, unnamed
from frozenrope.tables.rows import Key, Pair, Provenance, Roles, Row
from frozenrope.tables.stats import Quantity, Source, Stat, Term, Values
from frozenrope.tables.verbs import Scan, Table, names_of, rows_in, rows_table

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
        at: Values[Quantity[R], Number] | R,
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
        at: Values[Quantity[R], Sample | Number],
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
            return self._limits("predicted", level, self.residual_standard_error, node)
        points = self._points(at)
        weights = self._weights_at(at) if weight is None else weight
        return self._interval(points, level, scatter_at(weights, self.residual_standard_error))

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
        return math.nan if self._estimate.shrunk else self._estimate.dispersion

    def _measures(self) -> Sequence[Block]:
        is_scaled = self._formula.errors == "scaled" and not self._estimate.sandwich
        scale = "log odds" if self._formula.family.name == "binomial" else "log rates"
        return [
            f"In {scale}. Deviance {show(self.deviance)}, from {show(self.null_deviance)} "
            f"with no terms; AIC {show(self.aic)}",
            *(
                [f"Standard errors: scaled by dispersion {show(self.dispersion)}."]
                if is_scaled
                else []
            ),
        ]


@frozen(eq=False, repr=False, kw_only=True)
class ChanceModel(GLM[R]):
    """A logistic regression. Its predictions and their intervals are probabilities."""

    @property
    def odds_ratios(self) -> tuple[float, ...]:
        """What one unit of each term multiplies the odds by. The intercept's is the odds at 0."""
        return _exponentials(self.coefficients)

    @overload
    def score(self, data: Table[R]) -> ChanceScore: ...
    @overload
    def score(self: "Fitted[Row]", data: Scan | Frame) -> ChanceScore: ...
    def score(self, data: object) -> ChanceScore:
        """Log loss, Brier score and AUC on other rows, such as a later season."""
        score = score_of(self._formula, self._predictor, data, self._conventions)
        assert isinstance(score, ChanceScore)  # as that of every binomial formula is
        return score


@frozen(eq=False, repr=False, kw_only=True)
class CountModel(GLM[R]):
    """A Poisson regression. It predicts the count for each row's own exposure."""

    @property
    def rate_ratios(self) -> tuple[float, ...]:
        """What one unit of each term multiplies the rate by. The intercept's is the rate at 0."""
        return _exponentials(self.coefficients)


@frozen(eq=False, repr=False, kw_only=True)
class Shrunk(Fitted[R]):
    """A model in which each level of some labels has an effect, pulled toward zero."""

    @overload
    def spread(self, label: Term[R]) -> float: ...
    @overload
    def spread(self: "Shrunk[Row]", label: str) -> float: ...
    def spread(self, label: Term[R] | str) -> float:
        """The estimated standard deviation of a label's true effects."""
        return self._estimate.shrunk[self._position(label)].spread

    @overload
    def effects(self, label: Term[R]) -> Table[Row]: ...
    @overload
    def effects(self: "Shrunk[Row]", label: str) -> Table[Row]: ...
    def effects(self, label: Term[R] | str) -> Table[Row]:
        """Each level, with its name if it is a player or a team, its `effect` and its error."""
        at = self._position(label)
        effect, shrinkage = self._basis.shrunk[at], self._estimate.shrunk[at]
        title, levels = effect.term.name, effect.levels
        keys = {term.name: each for term, each in zip(levels.labels, levels.keys, strict=True)}
        names = names_of(rows_in(self.rows), levels.labels, levels.keys)
        figures = {"effect": shrinkage.effects, "standard_error": shrinkage.standard_errors}
        columns = keys | names | {name: pl.Series(each) for name, each in figures.items()}
        covers = Provenance((f"effects of {title} on {self._formula.left_side}",))
        name, rule = next(iter(names or keys)), self._conventions.names
        return rows_table(columns, provenance=covers, roles=Roles(name, rule, (next(iter(keys)),)))

    def correlation(self, slope: Term[R], other: Term[R] | None = None) -> float:
        """That of a label's true slopes with its intercepts, or with its slopes on another stat."""
        at, effects = self._position(slope), self._basis.shrunk
        own = [
            i for i, each in enumerate(effects) if each.levels.labels == effects[at].levels.labels
        ]
        second = own[0] if other is None else self._position(other)
        if second == at or second not in own:
            raise FrozenropeError("A correlation is of one label's slopes, such as player * age.")
        return self._estimate.shrunk[at].correlations[own.index(second)]

    def predicted_without(self, *labels: Term[R] | str) -> Stat[R]:
        """The prediction as a stat, for these labels' average level and not each row's own."""
        named = [self._basis.shrunk[self._position(each)] for each in labels]
        if any(each.slope is not None for each in named):
            raise FrozenropeError(
                "A label's slopes are left out with its intercepts; give the label alone."
            )
        left_out = [each.levels.labels for each in named]
        shrunk = tuple(
            evolve(e, is_left_out=e.levels.labels in left_out) for e in self._basis.shrunk
        )
        predictor = evolve(self._predictor, basis=evolve(self._basis, shrunk=shrunk))
        node = Prediction(tuple(term.node for term in predictor.inputs), predictor)
        without = listed(term.name for each in left_out for term in each)
        return evolve(self.predicted, node=node).named(f"{self.predicted.name} without {without}")

    def _points(self, at: object, *more: Term[Never]) -> NewRows:
        points = super()._points(at, *more)
        for each in self._basis.shrunk if isinstance(at, Mapping) else ():
            require_no_name_for_an_id(each.levels, points.rows, self.rows)
        return points

    def _position(self, label: Term[R] | str) -> int:
        node = spelled(term_for(label, self._data.subject), self._data.columns).node
        for at, each in enumerate(self._basis.shrunk):
            if _factors(node) == _factors(each.term.node):
                return at
        shrunk = listed(term.name for term in self._formula.shrink)
        raise FrozenropeError(f"{getattr(label, 'name', label)} is not shrunk here; {shrunk} is.")

    def _measures(self) -> Sequence[Block]:
        both = list(zip(self._basis.shrunk, self._estimate.shrunk, strict=True))
        details = (
            counted(len(e.levels), "level")
            if e.slope is None
            else f"correlation {show(s.correlations[0], 'rate')}"
            for e, s in both
        )
        spreads = (
            f"{e.term.name} {show(s.spread)} ({more})"
            for (e, s), more in zip(both, details, strict=True)
        )
        return [f"Spreads: {', '.join(spreads)}", *super()._measures()]


@frozen(eq=False, repr=False, kw_only=True)
class ShrunkModel(Shrunk[R], GaussianModel[R]):
    """A linear model with random effects, by REML."""

    def _measures(self) -> Sequence[Block]:
        error, criterion = show(self.residual_standard_error), show(-2 * self.log_likelihood)
        return [
            *super()._measures(),
            f"Residual standard error {error}; REML criterion {criterion}",
        ]


@frozen(eq=False, repr=False, kw_only=True)
class ShrunkChanceModel(Shrunk[R], ChanceModel[R]):
    """A logistic regression with random effects, by Laplace's method."""


@frozen(eq=False, repr=False, kw_only=True)
class ShrunkCountModel(Shrunk[R], CountModel[R]):
    """A Poisson regression with random effects, by Laplace's method."""


def _exponentials(values: Sequence[float]) -> tuple[float, ...]:
    with np.errstate(over="ignore"):
        return tuple(np.exp(values).tolist())


def _factors(term: Node) -> set[Node]:
    node = unnamed(term)
    return set(map(unnamed, node.operands)) if isinstance(node, Product) else {node}
