"""Judging a model by fitting it again: cross-validation and the bootstrap."""

from collections.abc import Sequence
from typing import TypeVar, overload

import numpy as np
from attrs import evolve, frozen

from frozenrope.core.display import Block, show
from frozenrope.core.errors import FitError, FrozenropeError, counted
from frozenrope.core.value import Value
from frozenrope.models.arguments import AnyTerm, Untyped, in_memory, understood
from frozenrope.models.fitting import fitted
from frozenrope.models.formula import Terms
from frozenrope.models.model import Model, design_of_model, require_models
from frozenrope.models.residuals import Score
from frozenrope.numeric.inference import Interval, position_of, tail_of
from frozenrope.numeric.inputs import Array, Sample, whole_number
from frozenrope.numeric.stacks import resampled_coefficients
from frozenrope.tables.expression import column_names, labels
from frozenrope.tables.records import Cell, Row
from frozenrope.tables.stat import Condition, Stat, Term
from frozenrope.tables.table import Table, rows_table, stacked

R = TypeVar("R")


@frozen(eq=False, repr=False)
class CrossValidation(Score):
    """The score of all the held-out predictions together, and in `folds` of each group's."""

    folds: Table[Row]

    def _blocks(self) -> Sequence[Block]:
        return [*super()._blocks(), *self.folds._blocks()]


@overload
def cross_validate(
    y: Stat[R] | Condition[R],
    on: Terms[Term[R]],
    data: Table[R],
    *,
    by: Term[R],
    intercept: bool = True,
    weights: Stat[R] | Sample | None = None,
) -> CrossValidation: ...
@overload
def cross_validate(
    y: Stat[Row] | Condition[Row] | str,
    on: Terms[Term[Row] | str],
    data: Untyped,
    *,
    by: Term[Row] | str,
    intercept: bool = True,
    weights: Stat[Row] | str | Sample | None = None,
) -> CrossValidation: ...
def cross_validate(
    y: object,
    on: object,
    data: object,
    *,
    by: object,
    intercept: bool = True,
    weights: AnyTerm | str | Sample | None = None,
) -> CrossValidation:
    """Predict each group, such as each season, from a fit to all the others."""
    formula, given, (key,) = understood(y, on, data, intercept, weights, keys=[by])
    table = in_memory(given, [*formula.column_names, *column_names(key.node)])
    frame = table.frame.filter(evolve(formula, clusters=key).complete(table.frame))
    keys = labels(key.node, frame)
    folds = keys.unique().sort()
    if len(folds) < 2:
        raise FitError(f"Cross-validation takes 2 groups or more; {key.name} has {len(folds)}.")

    def held_out(fold: object) -> Score:
        try:
            model = fitted(formula, evolve(table, frame=frame.filter(keys != fold)))
            return model.score(evolve(table, frame=frame.filter(keys == fold)))
        except FrozenropeError as error:
            raise type(error)(f"With {key.name} {show(fold)} held out: {error}") from None

    scores = [held_out(fold) for fold in folds]
    measures = ("n", "rmse", "mae", "bias", "r_squared")
    each = rows_table({key.name: folds} | {m: [getattr(s, m) for s in scores] for m in measures})
    return CrossValidation(
        formula.response.name,
        evolve(stacked([s.residuals for s in scores]), featured=scores[0].residuals.featured),
        len(table) - frame.height,
        evolve(each, covers=(f"each {key.name} held out",), set_aside=table.set_aside),
    )


@frozen(eq=False, repr=False)
class Bootstrap(Value):
    """Coefficients over resamples of the rows. `bootstrap[term]` is a percentile interval."""

    terms: tuple[str, ...]
    coefficients: tuple[float, ...]
    draws: Array  # a row for each resample
    level: float
    resamples_dropped: int

    @property
    def intervals(self) -> tuple[Interval[float], ...]:
        tail = tail_of(self.level)
        return tuple(
            Interval(*ends) for ends in np.quantile(self.draws, [tail, 1 - tail], 0).T.tolist()
        )

    @property
    def standard_errors(self) -> tuple[float, ...]:
        return tuple(self.draws.std(axis=0, ddof=1).tolist())

    def __getitem__(self, term: Term[R] | str) -> Interval[float]:
        name = term if isinstance(term, str) else term.name
        return self.intervals[position_of(name, self.terms)]

    def coefficient_table(self) -> Table[Row]:
        low, high = zip(*self.intervals, strict=True)
        cells: dict[str, Sequence[Cell]] = {"term": self.terms, "estimate": self.coefficients}
        return rows_table(
            cells | {"standard_error": self.standard_errors, "low": low, "high": high}
        )

    def _blocks(self) -> Sequence[Block]:
        dropped = f"Dropped {counted(self.resamples_dropped, 'resample')} that determined no fit."
        return [
            f"{100 * self.level:g}% intervals from {counted(len(self.draws), 'resample')}",
            *self.coefficient_table()._blocks()[1:],
            *[dropped] * bool(self.resamples_dropped),
        ]


def bootstrap(
    model: Model[R], *, resamples: int = 10_000, seed: int = 0, level: float = 0.95
) -> Bootstrap:
    """Intervals for a model's coefficients, from refits to its rows drawn with replacement."""
    require_models("bootstrap", model)
    if model.formula.clusters is not None:
        raise FrozenropeError("The bootstrap draws single rows, which would ignore the clusters.")
    tail_of(level)
    count, seed = whole_number(resamples, "resamples", 2), whole_number(seed, "seed", 0)
    draws = resampled_coefficients(design_of_model(model), model.solution, count, seed)
    if len(draws) < max(2, count / 2) or not model.degrees_of_freedom:
        raise FitError("Most resamples determine no fit; the model needs more rows for its terms.")
    return Bootstrap(model.terms, model.coefficients, draws, level, count - len(draws))
