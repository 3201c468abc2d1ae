"""`Fitted`, a model that predicts one number for each row, with its predictions and intervals."""

# The overloads overlap only for a `Fitted[object]`, to which a whole table is also one record.
# mypy: disable-error-code="overload-overlap"
from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Generic, Never, TypeAlias, TypedDict, TypeVar, Unpack, overload

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import FrozenropeError, NotApplicable, Style, listed
from frozenrope.models.estimates.estimate import estimate_fold
from frozenrope.models.fitted.table_model import TableModel
from frozenrope.models.prediction.counterfactuals import Counterfactuals, describe_values
from frozenrope.models.prediction.draws import simulated_node
from frozenrope.models.prediction.effects import (
    Change,
    contrast_of,
    effect_of,
    notes_on_other_terms,
    row_counts,
)
from frozenrope.models.prediction.new_rows import (
    Input,
    LabelledValues,
    NewRows,
    Number,
    rows_to_predict,
)
from frozenrope.models.prediction.predictor import AsFitted, Prediction, Predictor, prediction_of
from frozenrope.models.prediction.residuals import Residual, residual_table
from frozenrope.models.prediction.scores import Score, observed_response, score_of
from frozenrope.models.results import GroupEstimate
from frozenrope.models.terms.special_terms import Bundle, factors_of
from frozenrope.numeric import (
    Array,
    Coefficient,
    Design,
    Estimate,
    Influence,
    Interval,
    Sample,
    Vector,
    diagnostics,
    influence_of,
    influential_rows,
    read_only,
    require_positive_weight,
    tail_of,
)
from frozenrope.reading import Frame
from frozenrope.tables.expressions import (
    Apply,
    Choice,
    ColumnNode,
    Comparison,
    DictionaryLookup,
    Node,
    Scope,
    column_names,
    constant,
    named,
    unnamed,
)
from frozenrope.tables.folds import off_side
from frozenrope.tables.rows import Key, Pair, PairOf, Row
from frozenrope.tables.stats import (
    Keys,
    Label,
    Quantity,
    Source,
    Stat,
    Term,
    TermLike,
    Values,
    terms_of,
)
from frozenrope.tables.verbs import Scan, Table, rows_in, taken

R = TypeVar("R")
K = TypeVar("K")
S = TypeVar("S")

Data: TypeAlias = Source[R] | Frame
"""A table, a scan, a pandas or Polars frame, or a dictionary of columns."""
At: TypeAlias = Source[Any] | Frame | Values[Any, Any] | R
"""What a model predicts at: some rows, one record, or a dictionary such as `{Team.ops: 0.781}`."""


class EffectOptions(TypedDict, Generic[R], total=False):
    """What `marginal_effect` and `contrast` take, besides `by`."""

    data: Data[R] | None
    level: float
    holding: Keys[R]


MAX_RESCANNED_ROWS = 1_000_000  # a longer scan is not read again just to print influential rows


@frozen(eq=False, repr=False)
class Limit(Prediction):
    """The expression of one end of an interval. Its last operand is a new row's size."""

    model: Fitted[Any]
    level: float
    is_of_one_row: bool
    is_high: bool

    def numbers(self, scope: Scope) -> Array:
        sizes = _positive(scope.numbers(self.operands[-1])) if self.is_of_one_row else None
        low, high = self.model._limits_at(self.inputs(scope), self.level, sizes)
        return np.asarray(high if self.is_high else low)


@frozen(eq=False, repr=False, kw_only=True)
class Fitted(TableModel[R]):
    """A model from `fit` that predicts one number for each row.

    It is the base of `Model`, `ChanceModel`, `CountModel` and the shrunk models, each of which adds
    only the figures that mean something for its family. The members here predict, give intervals,
    and ask what difference a stat makes.

    `model[term]` is one `Coefficient`, by its stat or by its name in `terms`. For a level of a
    label, write `model[Team.league.eq("NL")]`.

    A model prints a summary: what was fitted on which rows, a table of the coefficients, and how
    good the fit is. A label with over 32 coefficients is left out of that table, and is in
    `coefficient_table()`. The summary also names any robust or clustered method, any term whose
    `vif` is over 100, and any row that by itself moves a coefficient by over 3 standard errors. It
    ends with the number of rows that were dropped, and the table's own notes. In Jupyter, the
    summary shows as HTML.

    Attributes:
        residuals: A table of `Residual`, which says how far each fitted row is from its prediction,
            and how much it sways the fit. It sorts, filters and exports like any other table.

    Examples:
        >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
        >>> round(model[Team.ops].estimate), round(model[Team.league.eq("NL")].estimate, 2)
        (1976, -6.93)
    """

    @property
    def response(self) -> Stat[R]:
        """The stat that the model predicts. With `trials=`, it is the share of successes.

        Examples:
            >>> model = fit(Team.hits, on=[], data=teams(2014), trials=Team.at_bats)
            >>> model.response.name
            'hits out of at bats'
        """
        return observed_response(self._formula)

    @property
    def shrunk_terms(self) -> tuple[Term[R], ...]:
        """The terms that were given as `shrink=`. It is empty for a model with none.

        Examples:
            >>> model = fit(Team.wins, on=[], data=teams(2010, 2019), shrink=[Team.franchise])
            >>> [term.name for term in model.shrunk_terms]
            ['franchise']
        """
        return self._formula.shrink

    @overload
    def predict(self, at: Source[R]) -> Vector: ...
    @overload
    def predict(self: Fitted[Row], at: Values[Term[Row] | str, Key]) -> float: ...
    @overload
    def predict(self: Fitted[Row], at: Scan | Frame) -> Vector: ...
    @overload
    def predict(self, at: Values[Input[R], Number] | R) -> float: ...
    @overload
    def predict(self, at: LabelledValues[R, K, Key]) -> float: ...
    @overload
    def predict(self, at: Values[Input[R], Sample | Number]) -> Vector: ...
    @overload
    def predict(
        self,
        at: LabelledValues[R, K, Iterable[Key] | Key],
    ) -> Vector: ...
    def predict(self, at: At[R]) -> Vector | float:
        """Return the prediction for each row of a table, for one record, or at `{stat: value}`.

        A table gives an array with a value for each row, and so does a frame if the model is of
        your own columns. A row that lacks a predictor gets NaN. One record gives one number, and so
        does a dictionary of values. If the dictionary holds lists, the result is an array.

        A given value stands in wherever its stat occurs, so `{Batter.age: 27}` is enough for a
        model on age and age squared. If a dictionary mixes stats and labels, write it in the call
        itself, because mypy infers too wide a type for one that is kept in a variable.

        A model of your own columns remembers how each was read, such as its decimal mark and
        whether .1 meant a third of an inning. It reads a new frame or dictionary in the same way,
        and sets none of its rows aside. So a row's prediction doesn't depend on which other rows
        are passed with it. The one exception is a lag, which is unknown if the earlier row is
        absent; `Fold.over` has the rules for such terms.

        A model of chances predicts a probability, and a model of counts predicts the count for the
        row's exposure. To select, sort or total the predictions, use the stat `predicted`.

        Args:
            at: A table, a scan, a frame, one record, or a dictionary such as `{Team.ops: 0.750}`.

        Raises:
            FrozenropeError: If a dictionary lacks a value that the model needs, holds a missing
                one, or has lists that differ in length. If a label has a level that was never
                fitted, unless that label is shrunk.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
            >>> round(model.predict({Team.ops: 0.750, Team.league: "AL"}), 1)
            757.9
            >>> model.predict(teams(2021).top(2, Team.ops)).round()
            array([850., 824.])
        """
        return self._predict(at)

    def _predict(self, at: object) -> Vector | float:
        rows, are_many = self._new_rows(at)
        predictions = self._predictor.predict(rows)
        return read_only(predictions) if are_many else float(predictions[0])

    @overload
    def confidence_interval(self, *, level: float = 0.95) -> Interval[Stat[R]]: ...
    @overload
    def confidence_interval(self, at: Source[R], level: float = 0.95) -> Interval[Vector]: ...
    @overload
    def confidence_interval(
        self: Fitted[Row], at: Values[Term[Row] | str, Key], level: float = 0.95
    ) -> Interval[float]: ...
    @overload
    def confidence_interval(
        self: Fitted[Row], at: Scan | Frame, level: float = 0.95
    ) -> Interval[Vector]: ...
    @overload
    def confidence_interval(
        self, at: Values[Input[R], Number] | R, level: float = 0.95
    ) -> Interval[float]: ...
    @overload
    def confidence_interval(
        self, at: LabelledValues[R, K, Key], level: float = 0.95
    ) -> Interval[float]: ...
    @overload
    def confidence_interval(
        self, at: Values[Input[R], Sample | Number], level: float = 0.95
    ) -> Interval[Vector]: ...
    @overload
    def confidence_interval(
        self,
        at: LabelledValues[R, K, Iterable[Key] | Key],
        level: float = 0.95,
    ) -> Interval[Vector]: ...
    def confidence_interval(self, at: At[R] | None = None, level: float = 0.95) -> Interval[Any]:
        """Return limits for the average response of all rows like the given ones.

        The interval shows how well the prediction is known. It doesn't include the luck of a single
        row; for that, use `prediction_interval`. For a model of chances, the limits are
        probabilities.

        Args:
            at: What to predict at, as for `predict`. Without it, the two limits are stats, which
                can be selected or plotted beside `predicted`.
            level: The confidence level, between 0 and 1.

        Raises:
            FrozenropeError: If `predict` would refuse `at`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> [round(end) for end in model.confidence_interval({Team.ops: 0.750})]
            [752, 758]
        """
        if at is None:
            return self._limit_stats("average", level, None)
        return self._interval(self._new_rows(at), level, None)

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
        self: Fitted[Row],
        at: Values[Term[Row] | str, Key],
        level: float = 0.95,
        *,
        weight: float | None = None,
    ) -> Interval[float]: ...
    @overload
    def prediction_interval(
        self: Fitted[Row],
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
        self, at: At[R] | None = None, level: float = 0.95, *, weight: float | None = None
    ) -> Interval[Any]:
        """Return limits for what one new row's response might be.

        The interval allows both for the error in the model and for the row's own luck, so it is
        wider than `confidence_interval`.

        In weighted least squares, a row of more weight scatters less, so the interval depends on
        the new row's weight. That is read from the row, or given as `weight`. With `trials=`, the
        interval is for the share of successes in the new row's own number of trials.

        Args:
            at: What to predict at, as for `predict`. Without it, the two limits are stats, which
                can be selected or plotted beside `predicted`.
            level: The chance that the new response falls within the limits, between 0 and 1.
            weight: The new row's weight, in least squares.

        Raises:
            FrozenropeError: If the interval depends on a weight or on trials that `at` doesn't
                give. If `weight` is not above 0, or is given for a model of chances or counts. If
                `predict` would refuse `at`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> [round(end) for end in model.prediction_interval({Team.ops: 0.750})]
            [707, 802]
        """
        if weight is not None:
            require_positive_weight(weight)
            if self._family.scatter_depends_on("weights", "trials") != "weights":
                raise FrozenropeError(
                    "weight= is for least squares. For chances and counts, the interval uses the "
                    "row's own trials or exposure."
                )
        if at is not None:
            new = self._new_rows(at)
            return self._interval(new, level, self._sizes_at(at) if weight is None else weight)
        if weight is not None:
            return self._limit_stats("predicted", level, constant(float(weight)))
        size = constant(1) if self._scatter_term is None else self._scatter_term._node
        return self._limit_stats("predicted", level, size)

    def forecast_interval(
        self: Fitted[Pair[S]], level: float = 0.95, *, weight: float | None = None
    ) -> Interval[Stat[S]]:
        """Return the prediction interval of `forecast`, as two stats of single seasons.

        Args:
            level: The chance that next season falls within the limits, between 0 and 1.
            weight: Next season's weight, for a weighted least-squares model.

        Raises:
            FrozenropeError: If the model was not fitted on `table.consecutive()`. If its weights
                come from the next season, which is not yet known, and `weight` is not given. If its
                trials do; `prediction_interval` takes a value for them.

        Examples:
            >>> pairs = teams(2010, 2019).consecutive()
            >>> back = fit(Team.wins.next, on=[Team.wins.now], data=pairs)
            >>> low, high = back.forecast_interval(level=0.8)
            >>> astros = teams(2019).find("Astros")[0]
            >>> round(low(astros)), round(high(astros))
            (82, 109)
        """
        weights = self._scatter_term
        if weight is None and weights is not None and _needs_next_season(weights):
            remedy = (
                "pass weight="
                if weights is self._formula.weights
                else "use prediction_interval, and give a value for it"
            )
            raise FrozenropeError(f"The interval depends on {weights.name}; {remedy}.")
        low, high = self.prediction_interval(level=level, weight=weight)
        name = self.forecast.name
        return Interval(
            self._of_single_seasons(low).named(f"low {name}"),
            self._of_single_seasons(high).named(f"high {name}"),
        )

    def _sizes_at(self, at: object) -> Array | float:
        """Return the weights or the trials of some new rows."""
        term = self._scatter_term
        if term is None:
            return 1.0
        try:
            sizes = self._new_rows(at, term).rows.numbers(term._node)
        except FrozenropeError:
            if term is self._formula.weights:
                needed = "weight; pass weight="
            else:
                needed = f"{term.name}; give a value for it"
            raise FrozenropeError(f"The interval depends on the new row's {needed}.") from None
        return _positive(sizes)

    @property
    def _scatter_term(self) -> Term[R] | None:
        """The weights or the trials, whichever a new row's variance depends on."""
        return self._family.scatter_depends_on(self._formula.weights, self._formula.trials)

    @property
    def predicted(self) -> Stat[R]:
        """The prediction as a stat, which can be selected, sorted, filtered, folded or plotted.

        `estimate` gives an interval for its total or its average.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> teams(2021).top(1, model.predicted).labels
            ('2021 Toronto Blue Jays',)
        """
        name = f"predicted {self.response.name}"
        return self._as_stat(prediction_of(self._predictor), name)

    def predicted_at(self, values: Values[Term[R] | str, Key | Term[R]]) -> Stat[R]:
        """Return the prediction as a stat, with some inputs replaced: a what-if for each row.

        Every term that is calculated from a replaced stat in the same row follows it, as OPS
        follows OBP. To keep such a term as it is, give it itself as its value. What comes from
        other rows, such as last year's figure, stays as it is.

        Args:
            values: A dictionary from each stat or label to a value, or to another stat that takes
                its place.

        Raises:
            FrozenropeError: If the model doesn't use a replaced stat, or no fitted row has a given
                level. If a term depends on the stat and can't be calculated again, as wOBA can't
                from home runs.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
            >>> rockies = teams(2014).find("Rockies")[0]
            >>> round(model.predicted_at({Team.league: "AL"})(rockies))
            802
            >>> round(model.predicted_at({Team.ops: Team.ops - 0.050})(rockies))
            696
        """
        by_term = {self._as_variable(key): value for key, value in values.items()}
        name = f"{self.predicted.name} at {describe_values(by_term)}"
        return self._as_stat(self._counterfactuals().at(by_term).prediction, name)

    @overload
    def marginal_effect(
        self,
        stat: Quantity[R] | str,
        step: float | None = None,
        **options: Unpack[EffectOptions[R]],
    ) -> Coefficient: ...
    @overload
    def marginal_effect(
        self,
        stat: Quantity[R] | str,
        step: float | None = None,
        *,
        by: Keys[R],
        **options: Unpack[EffectOptions[R]],
    ) -> Table[GroupEstimate]: ...
    def marginal_effect(
        self,
        stat: Quantity[R] | str,
        step: float | None = None,
        *,
        by: Keys[R] | None = None,
        data: Data[R] | None = None,
        level: float = 0.95,
        holding: Keys[R] = (),
    ) -> Coefficient | Table[GroupEstimate]:
        """Return how much the prediction changes, on average, for each unit of a stat.

        This is the average derivative (the average marginal effect). It is in the units of the
        prediction, so for a model of chances it is a change in probability. With `step`, it is the
        change for a step of that size. For a stat that is only ever 0 or 1, it is the change from 0
        to 1.

        Every term that is calculated from the stat moves with it, as OPS does with OBP, and a note
        names those terms. To keep a term as it is, name it in `holding`. What comes from other
        rows, such as last year's figure, never moves.

        The average is over the fitted rows, or over `data`. Each row counts as much as its trials
        times its weight, or once if `data` doesn't have those. The interval shows how well the
        coefficients are known, and doesn't treat the rows as a sample.

        Args:
            stat: The stat to raise, or its name.
            step: How much to raise it by. Without a step, the result is the derivative.
            by: A key or a list of keys, for a table of `GroupEstimate` with a row for each group.
            data: Other rows to average over.
            level: The confidence level, between 0 and 1.
            holding: Terms to keep as they are, though they are calculated from the stat.

        Raises:
            FrozenropeError: If the model doesn't use the stat, or the stat is in `holding`. If a
                term depends on the stat and can't be calculated again. If there is no `step` and
                the prediction changes only in jumps, as with a term like `Team.wins > 90`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.obp, Team.ops], data=teams(2010, 2019))
            >>> round(model.marginal_effect(Team.obp, step=0.010).estimate, 1)
            22.1
            >>> round(model.marginal_effect(Team.obp, step=0.010, holding=[Team.ops]).estimate, 1)
            3.1
        """
        term = self._as_variable(stat)
        change = effect_of(self._counterfactuals(holding), term, step)
        return self._average_change(term, change, by, data, level)

    @overload
    def contrast(
        self, label: Term[R] | str, a: Key, b: Key, **options: Unpack[EffectOptions[R]]
    ) -> Coefficient: ...
    @overload
    def contrast(
        self,
        label: Term[R] | str,
        a: Key,
        b: Key,
        *,
        by: Keys[R],
        **options: Unpack[EffectOptions[R]],
    ) -> Table[GroupEstimate]: ...
    def contrast(
        self,
        label: Term[R] | str,
        a: Key,
        b: Key,
        *,
        by: Keys[R] | None = None,
        data: Data[R] | None = None,
        level: float = 0.95,
        holding: Keys[R] = (),
    ) -> Coefficient | Table[GroupEstimate]:
        """Return the average prediction if every row had the value `a`, less that if it had `b`.

        The rows are averaged, and other terms follow the label, as in `marginal_effect`.

        Args:
            label: The label or the stat to set, or its name.
            a: The value whose prediction is added.
            b: The value whose prediction is subtracted.
            by: A key or a list of keys, for a table of `GroupEstimate` with a row for each group.
            data: Other rows to average over, in place of the fitted ones.
            level: The confidence level, between 0 and 1.
            holding: Terms to keep as they are, though they are calculated from the label.

        Raises:
            FrozenropeError: If the model doesn't use the label, or no fitted row has one of the two
                levels.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
            >>> round(model.contrast(Team.league, "NL", "AL").estimate, 2)
            -6.93
        """
        term = self._as_variable(label)
        change = contrast_of(self._counterfactuals(holding), term, a, b)
        return self._average_change(term, change, by, data, level)

    def _as_variable(self, argument: TermLike[R] | str) -> Term[R]:
        """Return a term.

        Text is the name of one of the model's own factors, or else of a column. If it is both, as
        with `bins`, which keeps its column's name, it means the column, as it does in `predict`. A
        label that only renames a column's levels is the exception, since no other term reads that.
        """
        if isinstance(argument, str):
            factors = self._formula.factors
            for factor in (factor for factor in factors if factor.name == argument):
                readers = (
                    each._node for each in factors if each is not factor or not _recodes(each)
                )
                if argument not in column_names(*readers):
                    return factor
        return self._as_term(argument)

    def _counterfactuals(self, holding: Keys[R] = ()) -> Counterfactuals:
        several = [holding] if isinstance(holding, str | Term) or callable(holding) else holding
        factors = factors_of(*map(self._as_variable, several))
        held = [stat for f in factors for stat in (f.stats if isinstance(f, Bundle) else [f])]
        table = rows_in(self._data) if isinstance(self._data, Table) else None
        return Counterfactuals(self._predictor, self._data._subject, lambda: self.rows, held, table)

    def _average_change(
        self, term: Term[R], change: Change, by: Keys[R] | None, data: object, level: float
    ) -> Coefficient | Table[GroupEstimate]:
        if data is None:
            data = self._fitted_rows(terms_of(() if by is None else by))
        counts = row_counts(self._formula, data, self._conventions)
        fold = self._as_stat(change.formula, change.name).average(counts).named(change.name)
        notes = notes_on_other_terms(term, change.counterfactual, self._formula)
        return estimate_fold(
            fold, data, by, level, "fixed", self._conventions, notes, is_effect=True
        )

    @property
    def residual(self) -> Stat[R]:
        """The response less the prediction, as a stat. It works on any rows, fitted or not.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> teams(2021).top(1, model.residual).labels
            ('2021 Tampa Bay Rays',)
        """
        residual = self.response - self.predicted
        node = AsFitted((residual._node,), self._predictor)
        style = "signed" if self._style == "rate" else self._style
        return evolve(residual, node=node, style=style).named("residual")

    @property
    def simulated(self) -> Stat[R]:
        """What might happen on each row: a random response, for the folds of `simulate`.

        With `trials=`, it is a share, as the prediction is. It differs from draw to draw, so it has
        no value outside `simulate`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> seasons = simulate(runs=model.simulated.total(), data=teams(2021).find("Astros"))
            >>> round(column("runs").average()(seasons), -1)
            820.0
        """
        size = None if self._scatter_term is None else self._scatter_term._node
        trials = self._formula.trials
        if trials is not None:  # a row of no trials has a predicted share, and so a simulated one
            size = Choice((Comparison((trials._node, constant(0)), "="), constant(1), trials._node))
        node: Node = simulated_node(self._response_predictor, size, self._fingerprint)
        if trials is not None and size is not None:
            node = Apply((node, size), "/")
        name = f"simulated {self.response.name}"
        return self._as_stat(node, name)

    @property
    def forecast(self: Fitted[Pair[S]]) -> Stat[S]:
        """Next season's prediction, as a stat of single seasons.

        It is for a model of `.next` on `.now`. Such a model's `predicted` is a stat of pairs of
        seasons, and so can't be used on the latest season, which has no pair yet.

        Raises:
            FrozenropeError: If the model was not fitted on `table.consecutive()`.

        Examples:
            >>> pairs = teams(2010, 2019).consecutive()
            >>> back = fit(Team.wins.next, on=[Team.wins.now], data=pairs)
            >>> astros = teams(2019).find("Astros")[0]
            >>> astros.wins, round(back.forecast(astros))
            (107, 95)
        """
        name = f"forecast {self.response.name.removeprefix('next ')}"
        return self._of_single_seasons(self.predicted.named(name))

    def _of_single_seasons(self: Fitted[Pair[S]], of_pairs: Stat[Pair[S]]) -> Stat[S]:
        subject = self._data._subject
        if not isinstance(subject, PairOf):
            raise NotApplicable(
                "A forecast needs a model of .next on .now, fitted on table.consecutive(); "
                "for this model, use .predicted."
            )
        single = None if subject.subject is Row else subject.subject
        return Stat(off_side(of_pairs._node), single, of_pairs.name, style=self._style)

    @overload
    def score(self, data: Table[R]) -> Score: ...
    @overload
    def score(self: Fitted[Row], data: Scan | Frame) -> Score: ...
    def score(self, data: Data[Any]) -> Score:
        """Return how well the model predicts other rows, such as a later season.

        Incomplete rows are left out and counted. `Score` explains the measures.

        Args:
            data: A table; or, for a model of your own columns, a scan, a frame or a dictionary of
                columns.

        Raises:
            FrozenropeError: If no row is complete, or a row has a level that was never fitted.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.score(teams(2021)).rmse, 1)
            36.2
        """
        return self._score(data)

    def _score(self, data: object) -> Score:
        return score_of(self._formula, self._predictor, data, self._conventions)

    @cached_property
    def residuals(self) -> Table[Residual]:
        """A table of `Residual`: how far each fitted row is from its prediction, and its influence.

        It sorts, filters and exports like any other table.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> model.residuals.top(2, "cooks_distance").labels
            ('2019 Houston Astros', '2019 New York Yankees')
        """
        scope = Scope(rows_in(self.rows))
        return residual_table(
            scope.rows,
            self.response(self.rows),
            self._predictor.predict(scope),
            self.response._style,
            **diagnostics(self._influence(), self._estimate.scale),
        )

    def _influence(self) -> Influence:
        return influence_of(self._whole_design(), self._estimate)

    def _whole_design(self) -> Design:
        """Return [X, Z] on the fitted rows."""
        return self._basis.penalised_terms(Scope(rows_in(self.rows))).appended_to(self._design())

    @cached_property
    def _response_predictor(self) -> Predictor:
        """The predictor, with what it needs to say how a new row scatters about its prediction."""
        estimate = self._family.for_new_responses(self._estimate, self._whole_design)
        return evolve(self._predictor, estimate=estimate)

    @cached_property
    def _predictor(self) -> Predictor:
        formula = self._formula
        return Predictor(
            self._basis,
            self._estimate,
            self._family,
            formula.exposure,
            formula.response._node,
            tuple(term._node for term in formula.weights_and_sizes),
            formula.clusters,
        )

    @property
    def _style(self) -> Style:
        return "rate" if self._family.predicts_shares else self.response._averaged_style

    def _as_stat(self, node: Node, name: str) -> Stat[R]:
        return Stat(named(node, name), self._subject, name, style=self._style)

    def _new_rows(self, at: object, *more: Term[Never]) -> NewRows:
        return rows_to_predict(
            at, self._predictor, self._data._subject, [*self._predictor.inputs, *more]
        )

    def _limit_stats(self, what: str, level: float, weight: Node | None) -> Interval[Stat[R]]:
        """Return an interval's ends as stats: for a new row of a weight, or for the average."""
        tail_of(level)  # so that a wrong level is refused now
        operands = (*(term._node for term in self._predictor.inputs), weight or constant(1))

        def limit(end: str) -> Stat[R]:
            node = Limit(operands, self._predictor, self, level, weight is not None, end == "high")
            name = f"{end} {what} {self.response.name}"
            return self._as_stat(node, name)

        return Interval(limit("low"), limit("high"))

    def _interval(
        self, new: NewRows, level: float, sizes: Array | float | None
    ) -> Interval[Vector] | Interval[float]:
        low, high = self._limits_at(new.rows, level, sizes)
        if new.are_many:
            return Interval(read_only(low), read_only(high))
        return Interval(float(low[0]), float(high[0]))

    def _limits_at(self, rows: Scope, level: float, sizes: Array | float | None) -> Array:
        """Return a row of lows and one of highs: for the average, or given sizes for a new row."""
        predictor = self._predictor

        def extra_error(estimate: Estimate) -> Array:
            of_levels = predictor.new_level_deviations(rows, sizes is not None, estimate)
            if sizes is None:
                return of_levels
            return np.asarray(np.hypot(estimate.scale / np.sqrt(sizes), of_levels))

        design = predictor.design(rows)
        ends = np.array(self._eta_limits(design, level, extra_error)) + predictor.mode_to_mean(
            design
        )
        return predictor.family.predict(ends) * predictor.exposures(rows)

    def _warnings(self) -> list[str]:
        """Return a line that names the rows which move a coefficient far, if there are any."""
        if isinstance(self._data, Scan) and self.n > MAX_RESCANNED_ROWS:
            return []
        scale = None if self._estimate.likelihood.is_quadratic else self._estimate.scale
        sizes = influential_rows(self._influence(), scale, self._printed_terms())
        if not sizes:
            return []
        largest_first = np.array(sorted(sizes, key=lambda row: -sizes[row]), np.intp)
        labels = listed(taken(self.rows, largest_first).labels, most=4)
        return [
            "Each of these rows, on its own, moves a coefficient by several standard errors: "
            f"{labels}."
        ]


def require_models(function: str, *models: object, kind: type = Fitted) -> None:
    """Raise an error unless each argument of a function is a model of the kind that it needs."""
    if not all(isinstance(model, TableModel) for model in models):
        raise FrozenropeError(f"{function} needs the rows, so it takes only models from fit.")
    if not all(isinstance(model, kind) for model in models):
        raise FrozenropeError(f"{function} is for a model of one number, not of several outcomes.")


def _positive(sizes: Array) -> Array:
    """Return weights or trials with NaN for any that is not above zero."""
    return np.where(sizes > 0, sizes, np.nan)


def _needs_next_season(term: Term[Never]) -> bool:
    return any(name.startswith("next.") for name in column_names(term._node))


def _recodes(term: Term[Never]) -> bool:
    """Return whether a term is a label that is a bare column, or `map` of one."""
    node = unnamed(term._node)
    return isinstance(term, Label) and isinstance(node, ColumnNode | DictionaryLookup)
