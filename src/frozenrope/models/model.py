"""A fitted model: inference, predictions and diagnostics, each computed when asked for."""

# The overloads overlap only for a `Model[object]`, to which a whole table is also one record.
# mypy: disable-error-code="overload-overlap"

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Generic, TypeVar, overload

import numpy as np
from attrs import evolve, frozen

from frozenrope.core.display import Block
from frozenrope.core.errors import FileError, FrozenropeError, counted, nearest
from frozenrope.models.arguments import in_memory, spelled, term_for, understood
from frozenrope.models.formula import Formula
from frozenrope.models.points import Values, matrix_at
from frozenrope.models.residuals import Residual, Score, dropped_line, residual_table
from frozenrope.numeric.design import Design
from frozenrope.numeric.inference import Coefficient, Fit, Interval
from frozenrope.numeric.influence import cooks_distances, standardised_residuals, whiten
from frozenrope.numeric.inputs import Array, Vector, read_only
from frozenrope.tables.expression import numbers
from frozenrope.tables.frames import Frame
from frozenrope.tables.kinds import ROWS
from frozenrope.tables.printing import set_aside_lines
from frozenrope.tables.records import Row, SetAside
from frozenrope.tables.scan import Scan
from frozenrope.tables.stat import Term
from frozenrope.tables.table import Table, headline, rows_table

R = TypeVar("R")


@frozen(eq=False, repr=False, kw_only=True)
class Model(Fit, Generic[R]):
    """A regression on a table of records of type R."""

    formula: Formula[R]
    data: Table[R] | Scan
    rows_dropped: int
    notes: tuple[str, ...]
    set_aside: tuple[SetAside, ...]

    def __getitem__(self, term: Term[R] | str) -> Coefficient:
        """A coefficient by its stat or its name. A label's level is `label.eq(level)`."""
        if isinstance(term, str):
            return super().__getitem__(term)
        term = term_for(term, self._subject)
        nodes = [each.node for each in self.formula.predictors()]
        with suppress(ValueError):
            at = nodes.index(spelled(term, self.data.columns).node)
            return self.estimates[self.has_intercept + at]
        raise FrozenropeError(f"There is no term {term.name!r}. {nearest(term.name, self.terms)}")

    @overload
    def predict(self, at: Table[R]) -> Vector: ...
    @overload
    def predict(self: "Model[Row]", at: Values[Term[Row] | str]) -> float: ...
    @overload
    def predict(self: "Model[Row]", at: Scan | Frame) -> Vector: ...
    @overload
    def predict(self, at: Values[Term[R]] | R) -> float: ...
    def predict(self, at: object) -> Vector | float:
        """The estimate for each row of a table, for one record, or at `{stat: value}`."""
        matrix, many = matrix_at(self.formula, self._subject, at)
        estimates = matrix @ self.solution.coefficients
        return read_only(estimates) if many else float(estimates[0])

    @overload
    def prediction_interval(
        self, at: Table[R], level: float = 0.95, *, weight: float | None = None
    ) -> Interval[Vector]: ...
    @overload
    def prediction_interval(
        self: "Model[Row]",
        at: Values[Term[Row] | str],
        level: float = 0.95,
        *,
        weight: float | None = None,
    ) -> Interval[float]: ...
    @overload
    def prediction_interval(
        self: "Model[Row]", at: Scan | Frame, level: float = 0.95, *, weight: float | None = None
    ) -> Interval[Vector]: ...
    @overload
    def prediction_interval(
        self, at: Values[Term[R]] | R, level: float = 0.95, *, weight: float | None = None
    ) -> Interval[float]: ...
    def prediction_interval(
        self, at: object, level: float = 0.95, *, weight: float | None = None
    ) -> Interval[Vector] | Interval[float]:
        """Limits for one new observation. In a weighted fit, of its own weight or the one given."""
        return self._interval(at, level, self._weights_at(at) if weight is None else weight)

    @overload
    def confidence_interval(self, at: Table[R], level: float = 0.95) -> Interval[Vector]: ...
    @overload
    def confidence_interval(
        self: "Model[Row]", at: Values[Term[Row] | str], level: float = 0.95
    ) -> Interval[float]: ...
    @overload
    def confidence_interval(
        self: "Model[Row]", at: Scan | Frame, level: float = 0.95
    ) -> Interval[Vector]: ...
    @overload
    def confidence_interval(
        self, at: Values[Term[R]] | R, level: float = 0.95
    ) -> Interval[float]: ...
    def confidence_interval(
        self, at: object, level: float = 0.95
    ) -> Interval[Vector] | Interval[float]:
        """Limits for the average response."""
        return self._interval(at, level, math.inf)

    @overload
    def score(self, data: Table[R]) -> Score: ...
    @overload
    def score(self: "Model[Row]", data: Scan | Frame) -> Score: ...
    def score(self, data: object) -> Score:
        """RMSE, MAE, bias, R² and residuals on other rows, such as a later season."""
        formula, given, _ = understood(self.formula.response, self.formula.on, data, True, None)
        table = in_memory(given, formula.column_names)
        complete = evolve(table, frame=table.frame.filter(formula.complete(table.frame)))
        if not len(complete):
            raise formula.no_rows_error(len(table), table.frame)
        actual = numbers(formula.response.node, complete.frame)
        labels, style = complete.kind.label(complete.frame), formula.response.style
        residuals = residual_table(labels, actual, self.predict(complete), style)
        return Score(formula.response.name, residuals, len(table) - len(complete))

    @cached_property
    def rows(self) -> Table[R]:
        """The rows that were fitted. Of a scan, the columns used are read again, into memory."""
        table: Table[R] = in_memory(self.data, self.formula.column_names)
        frame = table.frame.filter(self.formula.complete(table.frame))
        if frame.height != self.n:
            raise FileError("The files have changed since the model was fitted; fit it again.")
        return evolve(table, frame=frame)

    @cached_property
    def residuals(self) -> Table[Residual]:
        """Each row's label, residual, leverage, standardised residual and Cook's distance."""
        design = design_of_model(self)
        white = whiten(design, self.solution)
        return residual_table(
            self.rows.kind.label(self.rows.frame),
            design.response,
            design.matrix @ self.solution.coefficients,
            self.formula.response.style,
            leverage=white.leverage,
            standardised=standardised_residuals(white, self.solution),
            cooks_distance=cooks_distances(white, self.solution),
        )

    def coefficient_table(self, level: float = 0.95) -> Table[Row]:
        """The coefficients with their tests, intervals and VIF, to export."""
        low, high = zip(*self.confidence_intervals(level), strict=True)
        cells = {
            "term": self.terms,
            "estimate": self.coefficients,
            "standard_error": self.standard_errors,
            "t": self.t_values,
            "p_value": self.p_values,
            "low": low,
            "high": high,
            "vif": (math.nan,) * self.has_intercept + self.vif,
        }
        return rows_table(cells, {"t": "decimal", "p_value": "p", "vif": "decimal"})

    @property
    def _subject(self) -> str:
        return self.data.kind.subject if isinstance(self.data, Table) else ROWS.subject

    def _weights_at(self, at: object) -> Array | float:
        if self.formula.weights is None:
            return 1.0
        matrix_at(self.formula, self._subject, at)  # its faults come first
        try:
            alone = Formula(self.formula.response, (self.formula.weights,), intercept=False)
            weights = matrix_at(alone, self._subject, at)[0][:, 0]
        except FrozenropeError:
            raise FrozenropeError(
                f"The fit is weighted by {self.formula.weights.name}, so the interval depends on "
                "the new observation's weight; pass weight=."
            ) from None
        return np.where(weights > 0, weights, np.nan)

    def _interval(
        self, at: object, level: float, weight: Array | float
    ) -> Interval[Vector] | Interval[float]:
        matrix, many = matrix_at(self.formula, self._subject, at)
        low, high = self._band(matrix, level, weight)
        if many:
            return Interval(read_only(low), read_only(high))
        return Interval(float(low[0]), float(high[0]))

    def _heading(self) -> Sequence[Block]:
        weights = self.formula.weights
        weighted = () if weights is None else (f"weighted by {weights.name}",)
        return [self.formula.title, headline(counted(self.n, "row"), self.data.covers + weighted)]

    def _blocks(self) -> Sequence[Block]:
        return [
            *super()._blocks(),
            *dropped_line(self.rows_dropped),
            *self.notes,
            *set_aside_lines(self.set_aside),
        ]


def require_models(function: str, *models: object) -> None:
    if not all(isinstance(each, Model) for each in models):
        raise FrozenropeError(f"{function} needs the rows, so it takes only models from fit.")


def design_of_model(model: Model[R]) -> Design:
    return model.formula.rows(model.rows.frame).design
