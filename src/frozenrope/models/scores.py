"""Residuals that keep their rows' labels, and scores made of them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.chapter import average, standard_deviation
from frozenrope.core.display import Block, Style, show
from frozenrope.core.errors import counted
from frozenrope.core.value import Value
from frozenrope.numeric.inputs import Array
from frozenrope.tables.kinds import Faulty, Kind
from frozenrope.tables.records import Cell
from frozenrope.tables.stat import column
from frozenrope.tables.store import Roles, Store
from frozenrope.tables.table import Table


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


def _residual(cells: Mapping[str, Cell], _: Faulty) -> Residual:
    names = ("actual", "fitted", "residual", "leverage", "standardised", "cooks_distance")
    figures = (cells.get(name) for name in names)
    return Residual(
        str(cells["label"]), *(x if isinstance(x, float) else math.nan for x in figures)
    )


def _labels(rows: Store) -> pl.Series:
    return rows.frame["label"]


RESIDUALS = Kind[Residual](Residual, "residual", _residual, _labels)


def residual_table(
    labels: pl.Series, actual: Array, fitted: Array, style: Style, **diagnostics: Array
) -> Table[Residual]:
    figures = {"actual": actual, "fitted": fitted, "residual": actual - fitted, **diagnostics}
    styles: dict[str, Style] = {
        "actual": style,
        "fitted": "general" if style == "whole" else style,
        "residual": "signed" if style == "rate" else "general",
    }
    featured = tuple(evolve(column(name), style=each) for name, each in styles.items())
    frame = pl.DataFrame({"label": labels, **figures}, nan_to_null=True)
    return Table(Store.of(frame, Roles(name="label")), RESIDUALS, featured)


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
