"""Residuals that keep their rows' labels, and scores made of them."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core.display import Block, Style, show
from frozenrope.core.errors import counted
from frozenrope.core.value import Value
from frozenrope.numeric.descriptive import average, standard_deviation
from frozenrope.numeric.inputs import Array
from frozenrope.tables.kinds import Kind
from frozenrope.tables.stat import column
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


def _labels(frame: pl.DataFrame) -> pl.Series:
    return frame["label"]


RESIDUALS = Kind[Residual]("Residual", "residual", Residual, _labels)


def residual_table(
    labels: pl.Series, actual: Array, fitted: Array, style: Style, **diagnostics: Array
) -> Table[Residual]:
    figures = {"actual": actual, "fitted": fitted, "residual": actual - fitted, **diagnostics}
    styles: dict[str, Style] = {
        "actual": style,
        "fitted": style,
        "residual": "signed" if style == "rate" else "general",
    }
    featured = tuple(evolve(column(name), style=each) for name, each in styles.items())
    return Table(pl.DataFrame({"label": labels, **figures}), RESIDUALS, featured=featured)


@frozen(eq=False, repr=False)
class Score(Value):
    """How well a model predicts some rows, each counted equally."""

    response: str
    residuals: Table[Residual]
    rows_dropped: int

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

    def _blocks(self) -> Sequence[Block]:
        return [
            f"{self.response}, {counted(self.n, 'row')}: RMSE {show(self.rmse)}, "
            f"MAE {show(self.mae)}, bias {show(self.bias)}, R² {show(self.r_squared)}",
            *dropped_line(self.rows_dropped),
        ]


def dropped_line(count: int) -> list[str]:
    return [f"Dropped {counted(count, 'incomplete row')}."] if count else []
