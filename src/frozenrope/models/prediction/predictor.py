"""What a prediction needs of a model, and the expression that stands for a prediction."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Never

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core import Value
from frozenrope.models.terms.basis import Basis, RandomEffect
from frozenrope.models.terms.family import NO_VARIANCE, Family
from frozenrope.models.terms.levels import LevelSet, levels_of, union_of_levels
from frozenrope.models.terms.special_terms import factors_of
from frozenrope.numeric import (
    MAX_ETA,
    NO_COLUMN,
    Array,
    Design,
    Estimate,
    IndicatorDifference,
    Indicators,
    LevelColumns,
    LevelPosterior,
    level_effects,
    level_variances,
)
from frozenrope.reading import convert_to_notations
from frozenrope.tables.expressions import Node, Scope, require_unambiguous
from frozenrope.tables.rows import as_strings
from frozenrope.tables.stats import Label, Term

OMITTED_LEVEL = "\x00"  # the value of a random effect's label when the user gives none


@frozen(eq=False, repr=False)
class Predictor(Value):
    """A fitted model without its rows."""

    basis: Basis
    estimate: Estimate
    family: Family
    exposure: Term[Never] | None
    response: Node
    weights_and_sizes: tuple[Node, ...]
    clusters: tuple[Term[Never], ...]

    @property
    def key_inputs(self) -> list[Term[Never]]:
        """The inputs whose values are levels."""
        factors = (factor for term in self.basis.expansions for factor in term.factors)
        of_random_effects = (
            label
            for effect in self._random_effects
            for side in effect.sides
            for label in side.labels
        )
        return [*(factor for factor in factors if isinstance(factor, Label)), *of_random_effects]

    @property
    def numeric_inputs(self) -> list[Term[Never]]:
        """The inputs whose values are numbers."""
        factors = factors_of(*(expansion.term for expansion in self.basis.expansions))
        return [
            *(factor for factor in factors if not isinstance(factor, Label)),
            *(variable for smooth in self.basis.smooths for variable in smooth.variables),
            *(effect.slope for effect in self._random_effects if effect.slope is not None),
            *([] if self.exposure is None else [self.exposure]),
        ]

    @property
    def inputs(self) -> list[Term[Never]]:
        """Every term that a prediction needs a value of."""
        factors = factors_of(*(expansion.term for expansion in self.basis.expansions))
        return list(dict.fromkeys([*factors, *self.numeric_inputs, *self.key_inputs]))

    def is_same_fit(self, other: "Predictor") -> bool:
        """Return whether both come from one fit, whatever random effects each leaves out."""
        return self.estimate is other.estimate or self.estimate == other.estimate

    def design(self, rows: Scope) -> Design:
        """Return the whole design [X, Z] for new rows, or raise an error for a new fixed level."""
        require_unambiguous(rows, *(term._node for term in self.inputs))
        for levels in self.basis.fitted_levels:
            levels.require_fitted(rows)
        return self.basis.penalised_terms(rows).appended_to(self.basis.design(rows))

    def predict(self, rows: Scope) -> Array:
        """Return each row's expected response, or NaN if it lacks an input."""
        eta, variances = self.eta_distribution(self.design(rows), rows)
        return self.family.predict(eta, variances) * self.exposures(rows)

    def eta_distribution(self, design: Design, rows: Scope) -> tuple[Array, Array]:
        """Return the mean of each row's η, and the variance that its random effects give it.

        With the identity link that variance changes no prediction, and is given as 0.
        """
        eta = self.estimate.linear_predictor(design)
        if not self.estimate.penalties.posteriors:
            return eta, NO_VARIANCE
        of_fitted_levels = (
            level_variances(columns, posterior.covariances)
            for columns, posterior in self._with_posteriors(design)
        )
        of_new_levels = self.new_level_deviations(rows, False, self.estimate) ** 2
        return eta + self.mode_to_mean(design), sum(of_fitted_levels, of_new_levels)

    def mode_to_mean(self, design: Design) -> Array:
        """Return how far each row's mean η is from its η at the random effects' modes."""
        shifts = (
            level_effects(columns, posterior.shifts)
            for columns, posterior in self._with_posteriors(design)
        )
        return sum(shifts, np.zeros(design.n))

    def eta_of_prediction(self, design: Design, rows: Scope) -> Array:
        """Return the one η whose mean is each row's prediction."""
        eta, variances = self.eta_distribution(design, rows)
        if not variances.any():
            return eta
        with np.errstate(divide="ignore"):
            return np.clip(
                self.family.link.apply(self.family.predict(eta, variances)), -MAX_ETA, MAX_ETA
            )

    def exposures(self, rows: Scope) -> Array:
        """Return each row's exposure, or 1 if the model has none.

        It is NaN if negative, and for a row with an unknown level. That row's columns in the design
        are all zero, as the reference level's are, and so this is what makes its prediction
        unknown.
        """
        exposures = 1.0 if self.exposure is None else rows.numbers(self.exposure._node)
        return np.where(self.basis.has_known_levels(rows) & (exposures >= 0), exposures, np.nan)

    def new_level_deviations(self, rows: Scope, counts_omitted: bool, estimate: Estimate) -> Array:
        """Return the standard deviation that each row's η has because some level of it is new.

        `counts_omitted` says whether a label that the user left out counts as a new level. It does
        for one new row, which has some level. Otherwise it means the level whose effect is 0.
        """
        return np.asarray(np.sqrt(self.new_level_variances(rows, counts_omitted, estimate).sum(0)))

    def new_level_variances(self, rows: Scope, counts_omitted: bool, estimate: Estimate) -> Array:
        """Return the squares of `new_level_deviations`, in a row for each shrunk label's share."""
        ones = np.ones(rows.height)
        factors = estimate.random_effect_factors
        by_label = np.zeros((len(factors), rows.height))
        labels = zip(self.basis.random_effects_by_label, factors, by_label, strict=True)
        for effects, factor, variances in labels:
            if effects[0].is_left_out:
                continue
            z = [ones if e.slope is None else rows.numbers(e.slope._node) for e in effects]
            for side in effects[0].sides:
                is_new = side.codes(rows) == NO_COLUMN
                if not counts_omitted:
                    values = as_strings(rows.cells(side.labels[0]._node))
                    is_new &= values.ne_missing(OMITTED_LEVEL).to_numpy()
                variances += np.where(is_new, np.square(np.transpose(z) @ factor).sum(axis=1), 0)
        return by_label

    def _with_posteriors(
        self, design: Design
    ) -> Iterator[tuple[list[LevelColumns], LevelPosterior]]:
        """Yield each random label's columns, which are the design's last, with its posterior."""
        last = design.predictors[len(design.predictors) - len(self.basis.random_effects) :]
        columns = (block for block in last if isinstance(block, Indicators | IndicatorDifference))
        for posterior in self.estimate.penalties.posteriors:
            yield list(islice(columns, posterior.shifts.shape[1])), posterior

    def as_fitted(self, scope: Scope) -> Scope:
        """Return new rows whose text and window functions are read as the fitted ones' were.

        That makes a row's prediction independent of the rows that come with it.
        """
        if not scope.has_rows:
            return scope.with_window_rule(self.basis.windows)
        rows = convert_to_notations(scope.rows, self.basis.notations)
        return Scope(rows, scope.given, self.basis.windows)

    @property
    def _random_effects(self) -> list[RandomEffect]:
        return [effect for effect in self.basis.random_effects if not effect.is_left_out]


@frozen(eq=False, repr=False)
class Prediction(Node):
    """The expression of a model's prediction. Its operands stand for the predictor's inputs."""

    predictor: Predictor

    is_of_whole_row = belongs_to_model = True

    @property
    def fitted_to(self) -> tuple[Node, ...]:
        return (self.predictor.response,)

    def numbers(self, scope: Scope) -> Array:
        return self.predictor.predict(self.inputs(scope))

    def inputs(self, scope: Scope) -> Scope:
        """Return a scope in which each of the predictor's inputs has its operand's values.

        The first operands pair off with the inputs. A subclass may have more after those.
        """
        rows = self.predictor.as_fitted(scope)
        keys = self.predictor.key_inputs
        require_unambiguous(rows, *self.operands)
        values = {
            term._node: rows.cells(operand) if term in keys else pl.Series(rows.numbers(operand))
            for term, operand in zip(self.predictor.inputs, self.operands, strict=False)
        }
        return Scope(rows.height, values)


@frozen(eq=False, repr=False)
class AsFitted(Node):
    """An expression that evaluates its operand on the rows as `Predictor.as_fitted` gives them."""

    predictor: Predictor

    belongs_to_model = True

    def numbers(self, scope: Scope) -> Array:
        return self.predictor.as_fitted(scope).numbers(self.operands[0])


def prediction_of(predictor: Predictor) -> Prediction:
    """Return the prediction from each row's own inputs."""
    return Prediction(tuple(term._node for term in predictor.inputs), predictor)


class LabelUse(NamedTuple):
    """One random label of one prediction, with the rows that are being predicted."""

    effects: Sequence[RandomEffect]  # its intercept, and then any slopes
    rows: Scope

    @property
    def intercept(self) -> RandomEffect:
        return self.effects[0]


def new_level_columns(
    predictions: Sequence[tuple[Predictor, Scope]],
) -> list[list[list[LevelColumns]]]:
    """Return columns for the levels that a model never saw: by prediction, label and effect.

    So `result[0][1][0]` is the first prediction's second label's intercepts. The predictions share
    the columns, since a new level has one effect wherever it occurs.
    """

    def of_label(label: int) -> list[list[LevelColumns]]:
        uses = [LabelUse(p.basis.random_effects_by_label[label], rows) for p, rows in predictions]
        unseen = [
            levels_of(side.labels, [use.rows.take(side.are_unseen(use.rows))])
            for use in uses
            if not use.intercept.is_left_out
            for side in use.intercept.sides  # a `versus` has two labels, and anything else one
        ]
        fitted = uses[0].intercept.levels
        new = evolve(fitted, keys=union_of_levels(unseen).keys if unseen else fitted.keys.clear())
        return [_columns_for_levels(use, new) for use in uses]

    label_count = len(predictions[0][0].basis.random_effects_by_label)
    by_label = list(map(of_label, range(label_count)))
    return [[label[i] for label in by_label] for i in range(len(predictions))]


def _columns_for_levels(use: LabelUse, levels: LevelSet) -> list[LevelColumns]:
    """Return one label's intercept and slope columns, for other levels than the fitted ones."""
    is_left_out = use.intercept.is_left_out or not levels
    codes = evolve(use.intercept, levels=levels, is_left_out=is_left_out).codes(use.rows)
    return [effect.columns(use.rows, codes, len(levels)) for effect in use.effects]
