"""A model's score: how well it predicts some rows, which it may not have been fitted to."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import Block, Value, counted, show
from frozenrope.models.prediction.predictor import Predictor
from frozenrope.models.prediction.residuals import Residual, residual_table
from frozenrope.models.terms.arguments import AnyFormula, AnyTable, GivenWeights, subject_of_data
from frozenrope.models.terms.basis import Basis
from frozenrope.models.terms.complete_cases import complete_rows, no_rows_error
from frozenrope.models.terms.formula import Formula
from frozenrope.numeric import Array, norm
from frozenrope.reading import Conventions, Notation, convert_to_notations, read_frame
from frozenrope.tables.expressions import Apply, Scope, columns_read
from frozenrope.tables.rows import RowSet
from frozenrope.tables.stats import Stat
from frozenrope.tables.verbs import Scan, Table, in_memory, rows_in, with_rows

R = TypeVar("R")

PRINTED_NAMES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "bias": "bias",
    "r_squared": "R²",
    "log_loss": "log loss",
    "brier_score": "Brier score",
    "auc": "AUC",
}


@frozen(eq=False, repr=False)
class Score(Value):
    """How well a model predicts some rows, from `model.score`.

    It prints its RMSE, MAE, bias and R². If the model has weights, each row counts by its weight in
    every measure. Weights that were given as a list belong to the fitted rows, so other rows then
    count equally.

    Attributes:
        response: The name of what was predicted.
        residuals: A table of `Residual`, with each scored row's actual and predicted value.
        rows_dropped: How many rows could not be scored, and were left out.
        trials: Each row's number of trials, for a model with `trials=`. Otherwise they are all 1.
        weights: Each row's weight, or None if the rows count equally.

    Examples:
        >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
        >>> score = model.score(teams(2021))
        >>> score.response, score.n, round(score.rmse, 1)
        ('runs', 30, 36.2)
    """

    response: str
    residuals: Table[Residual]
    rows_dropped: int
    trials: Array  # what each row's share is of, for a chance; otherwise ones
    weights: Array | None = None

    @property
    def n(self) -> int:
        """The number of rows that were scored.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> model.score(teams(2021)).n
            30
        """
        return len(self.residuals)

    @property
    def rmse(self) -> float:
        """The typical size of a miss, in the response's units (root mean squared error).

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.score(teams(2021)).rmse, 1)
            36.2
        """
        return math.hypot(self.bias, self._standard_deviation(self.residuals["residual"]))

    @property
    def mae(self) -> float:
        """The average size of a miss (mean absolute error). Large misses sway it less than `rmse`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.score(teams(2021)).mae, 1)
            28.9
        """
        return self._mean(np.abs(self.residuals["residual"]))

    @property
    def bias(self) -> float:
        """The average of actual less predicted. Above zero, the model guesses too low.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.score(teams(2021)).bias, 1)
            23.6
        """
        return self._mean(self.residuals["residual"])

    @property
    def r_squared(self) -> float:
        """The share of these rows' variance that the predictions explain (R²).

        It is below zero if the model does worse than guessing these rows' own average, and NaN if
        the response never varies.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.score(teams(2021)).r_squared, 2)
            0.73
        """
        return (
            1 - (self.rmse / (self._standard_deviation(self.residuals["actual"]) or math.nan)) ** 2
        )

    def _mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def _standard_deviation(self, values: Array) -> float:
        shares = 1 / len(values) if self.weights is None else self.weights / self.weights.sum()
        shifted = values - values[0]  # so that equal values give exactly zero
        return float(norm((shifted - self._mean(shifted)) * np.sqrt(shares)))

    def _measures(self) -> dict[str, float]:
        """Return the measures that are printed, by name."""
        return {name: getattr(self, name) for name in ("rmse", "mae", "bias", "r_squared")}

    def _blocks(self) -> Sequence[Block]:
        is_weighted = self.weights is not None
        return score_lines(self.response, self.n, is_weighted, self._measures(), self.rows_dropped)


class AnyScore(Protocol):
    """What cross-validation needs of any family's score."""

    @property
    def n(self) -> int: ...
    def _measures(self) -> dict[str, float]: ...


class ScoredRows(NamedTuple):
    """The complete rows among those that a model is scored on."""

    rows: RowSet
    values: Scope  # of the formula's terms
    dropped: int
    trials: Array
    weights: Array | None


def score_of(
    formula: AnyFormula, predictor: Predictor, data: object, conventions: Conventions
) -> Score:
    """Return a model's score on some rows, in the class that its family uses."""
    scored = scored_rows(formula, predictor.basis, data, conventions)
    response = observed_response(formula)
    actual = scored.values.numbers(response._node)
    residuals = residual_table(
        scored.rows, actual, predictor.predict(scored.values), response._style
    )
    kind: type[Score] = formula.family.score
    return kind(response.name, residuals, scored.dropped, scored.trials, scored.weights)


def scored_rows(
    formula: AnyFormula, basis: Basis, data: object, conventions: Conventions
) -> ScoredRows:
    """Return the rows that have a response and every input, or raise an error if none has."""
    formula = evolve(formula, clusters=(), by=())
    if formula.weights is not None and isinstance(formula.weights._node, GivenWeights):
        # Weights that came as a list are known only for the rows that they came with.
        has_them = isinstance(data, Table) and Scope(rows_in(data)).column_of(formula.weights._node)
        formula = formula if has_them else evolve(formula, weights=None)
    for term in (*formula.numeric_terms, *formula.key_terms):
        term._require_subject(subject_of_data(data))
    table = _table_in_notations(data, formula, basis.notations, conventions)
    complete = complete_rows(formula, table, basis.windows)
    rows = rows_in(complete.rows)
    if not rows.height:
        raise no_rows_error(formula, len(table), [table])
    trials, weights = (
        None if term is None else complete.values.numbers(term._node).copy()
        for term in (formula.trials, formula.weights)
    )
    trials = np.ones(rows.height) if trials is None else trials
    return ScoredRows(rows, complete.values, len(complete.table) - rows.height, trials, weights)


def observed_response(formula: Formula[R]) -> Stat[R]:
    """Return the stat that the predictions are of. With trials, it is the share of successes."""
    y, trials = formula.response, formula.trials
    if trials is None:
        return Stat(y._node, y._subject, y.name, y._heading, y._style, y._tightness)
    share = Apply((y._node, trials._node), "/")
    return Stat(share, y._subject or trials._subject, formula.left_side, style="rate")


def score_lines(
    title: str, n: int, is_weighted: bool, measures: Mapping[str, float], dropped: int
) -> list[str]:
    """Return the lines that a score prints."""
    figures = ", ".join(f"{PRINTED_NAMES[name]} {show(value)}" for name, value in measures.items())
    rows = counted(n, "weighted row" if is_weighted else "row")
    return [f"{title}, {rows}: {figures}", *dropped_line(dropped)]


def dropped_line(count: int, sizes: Sequence[str] = ("trials", "exposure", "weight")) -> list[str]:
    """Return the line that counts the dropped rows, or no line if there were none.

    `sizes` names the stats that leave a row out when they are 0.
    """
    why = "with an unknown value" + (f", or with 0 {' or '.join(sizes)}" if sizes else "")
    return [f"Left out {counted(count, 'row')} {why}."] if count else []


def concatenate_weights(weights: Sequence[Array | None]) -> Array | None:
    """Return several scores' weights end to end, or None if the model has none."""
    arrays = [array for array in weights if array is not None]
    return np.concatenate(arrays) if arrays else None


def _table_in_notations(
    data: object, formula: AnyFormula, notations: Sequence[Notation], conventions: Conventions
) -> AnyTable:
    """Return the data as a table whose text is read as the fitted rows' was."""
    if not isinstance(data, Table | Scan):
        return read_frame(data, columns_read(*formula.nodes), conventions, remembered=notations)
    table: AnyTable = in_memory(data, formula.nodes)
    return with_rows(table, convert_to_notations(rows_in(table), notations))
