"""Residuals that keep their rows' labels, and a model's score on rows it may not have seen."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.chapter import average, standard_deviation
from frozenrope.core import Block, Style, Value, counted, show
from frozenrope.models.arguments import AnyFormula, AnyTable, subject_of_data
from frozenrope.models.complete_cases import complete_rows, no_rows_error
from frozenrope.models.formula import Formula
from frozenrope.models.predict import Predictor
from frozenrope.numeric import BINOMIAL, Array
from frozenrope.reading import Conventions, Notation, frame_table, in_notations
from frozenrope.tables.expressions import Apply, columns_read
from frozenrope.tables.rows import Chunk, Kind, Roles, RowSet
from frozenrope.tables.stats import Stat, column
from frozenrope.tables.verbs import Scan, Table, in_memory, rows_in, with_rows

R = TypeVar("R")


@frozen(eq=False, repr=False)
class Residual(Value):
    """How far one row is from its estimate. The last three are NaN if it was not fitted."""

    label: str
    actual: float
    fitted: float
    residual: float
    leverage: float = math.nan
    standardised: float = math.nan
    cooks_distance: float = math.nan


def _residuals(chunk: Chunk) -> Iterator[Residual]:
    names = ("actual", "fitted", "residual", "leverage", "standardised", "cooks_distance")
    columns = (chunk.cells.get(name, [None] * chunk.height) for name in names)
    figures = ([x if isinstance(x, float) else math.nan for x in each] for each in columns)
    return map(Residual, map(str, chunk.cells["label"]), *figures)


def _labels(rows: RowSet) -> pl.Series:
    return rows.frame["label"]


RESIDUALS = Kind[Residual](Residual, "residual", _residuals, _labels)


def residual_table(
    of: RowSet, actual: Array, fitted: Array, style: Style, **diagnostics: Array
) -> Table[Residual]:
    figures = {"actual": actual, "fitted": fitted, "residual": actual - fitted, **diagnostics}
    styles: dict[str, Style] = {
        "actual": style,
        "fitted": "general" if style == "whole" else style,
        "residual": "signed" if style == "rate" else "general",
    }
    featured = tuple(evolve(column(name), style=each) for name, each in styles.items())
    frame = pl.DataFrame({"label": of.kind.label(of), **figures}, nan_to_null=True)
    return Table(RowSet(frame, of.height, RESIDUALS, Roles("label", of.roles.names)), (), featured)


@frozen(eq=False, repr=False)
class Score(Value):
    """How well a model predicts some rows, each counted equally."""

    response: str
    residuals: Table[Residual]
    rows_dropped: int
    trials: Array  # what each row's share is of, for a chance; otherwise ones

    @property
    def n(self) -> int:
        return len(self.residuals)

    @property
    def rmse(self) -> float:
        """The root of the mean squared residual."""
        return math.hypot(self.bias, standard_deviation(self.residuals["residual"], ddof=0))

    @property
    def mae(self) -> float:
        """The mean absolute residual."""
        return average(np.abs(self.residuals["residual"]))

    @property
    def bias(self) -> float:
        """The mean of actual less predicted: above zero, the model guesses low."""
        return average(self.residuals["residual"])

    @property
    def r_squared(self) -> float:
        """The gain on guessing these rows' own average. It can be below zero."""
        spread = standard_deviation(self.residuals["actual"], ddof=0)
        return 1 - (self.rmse / (spread or math.nan)) ** 2

    def _figures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("rmse", "mae", "bias", "r_squared")}

    def _blocks(self) -> Sequence[Block]:
        figures = ", ".join(f"{WORDS[name]} {show(x)}" for name, x in self._figures().items())
        return [
            f"{self.response}, {counted(self.n, 'row')}: {figures}",
            *dropped_line(self.rows_dropped),
        ]


@frozen(eq=False, repr=False)
class ChanceScore(Score):
    """How well a model's chances predict some outcomes. These three count each trial equally."""

    @property
    def log_loss(self) -> float:
        """The average of minus the log of the chance that was given to what happened."""
        from scipy.special import xlog1py, xlogy

        shares, chances = self.residuals["actual"], self.residuals["fitted"]
        losses = -xlogy(shares, chances) - xlog1py(1 - shares, -np.minimum(chances, ALMOST_ONE))
        return float(np.average(losses, weights=self.trials))

    @property
    def brier_score(self) -> float:
        """The average squared gap between the chance and the outcome, as 0 or 1."""
        shares, chances = self.residuals["actual"], self.residuals["fitted"]
        squares = shares * (1 - chances) ** 2 + (1 - shares) * chances**2
        return float(np.average(squares, weights=self.trials))

    @property
    def auc(self) -> float:
        """How often a success was given a higher chance than a failure, with ties as half."""
        _, ranks = np.unique(self.residuals["fitted"], return_inverse=True)
        wins = np.bincount(ranks, self.trials * self.residuals["actual"])
        losses = np.bincount(ranks, self.trials) - wins
        pairs = float(wins.sum() * losses.sum())
        return float(wins @ (np.cumsum(losses) - losses / 2)) / (pairs or math.nan)

    def _figures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("log_loss", "brier_score", "auc")}


ALMOST_ONE = math.nextafter(1, 0)
WORDS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "bias": "bias",
    "r_squared": "R²",
    "log_loss": "log loss",
    "brier_score": "Brier score",
    "auc": "AUC",
}


def dropped_line(count: int) -> list[str]:
    return [f"Dropped {counted(count, 'incomplete row')}."] if count else []


def actual_of(formula: Formula[R]) -> Stat[R]:
    y, trials = formula.response, formula.sizes
    if formula.family == BINOMIAL and trials is not None:
        return Stat(
            Apply((y.node, trials.node), "/"),
            y.subject or trials.subject,
            formula.left_side,
            style="rate",
        )
    return Stat(y.node, y.subject, y.name, y.heading, y.style, y.tightness)


def score_of(
    formula: AnyFormula, predictor: Predictor, data: object, conventions: Conventions
) -> Score:
    scored = evolve(formula, weights=None, clusters=None, by=())
    for term in (*scored.figures, *scored.keys):
        term.require_subject(subject_of_data(data))
    table = _table_of(data, scored, predictor.basis.notations, conventions)
    found = complete_rows(scored, table, predictor.basis.windows)
    rows, actual = found.rows, actual_of(formula)
    if not len(rows):
        raise no_rows_error(scored, len(table), [table])
    predicted = predictor.averages(found.values)
    residuals = residual_table(
        rows_in(rows), found.values.numbers(actual.node), predicted, actual.style
    )
    is_chance, trials = formula.family == BINOMIAL, np.ones(len(rows))
    if is_chance and formula.sizes is not None:
        trials = found.values.numbers(formula.sizes.node).copy()
    kind = ChanceScore if is_chance else Score
    return kind(actual.name, residuals, len(found.table) - len(rows), trials)


def _table_of(
    data: object, formula: AnyFormula, notations: Sequence[Notation], conventions: Conventions
) -> AnyTable:
    """A frame's totals are set aside as ever, but its cells are read as the fitted ones were."""
    if not isinstance(data, Table | Scan):
        return frame_table(data, columns_read(*formula.nodes), conventions, remembered=notations)
    table: AnyTable = in_memory(data, formula.nodes)
    return with_rows(table, in_notations(rows_in(table), notations))
