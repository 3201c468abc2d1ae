"""Judging a model on rows that it was not fitted to."""

# A condition is a quantity too, and its overloads must win. The same goes for a table of `Row`.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Sequence
from typing import TypeVar, Unpack, overload

import numpy as np
from attrs import evolve, frozen

from frozenrope.core.display import Block, show
from frozenrope.core.errors import FitError, FrozenropeError, counted, listed
from frozenrope.models.arguments import AnyFormula, AnyTable, Problem, in_memory, problem_of
from frozenrope.models.complete import gathered
from frozenrope.models.fitting import fitted
from frozenrope.models.levels import cells_of
from frozenrope.models.options import (
    Named,
    NamedNumber,
    Names,
    OfChance,
    OfCount,
    OfLine,
    Terms,
    Untyped,
)
from frozenrope.models.scores import ChanceScore, Score
from frozenrope.tables.records import Row
from frozenrope.tables.stat import Condition, Quantity, Term
from frozenrope.tables.table import Table, rows_table, stacked

R = TypeVar("R")


@frozen(eq=False, repr=False)
class CrossValidation(Score):
    """The score of all the held-out predictions together, and in `folds` of each group's."""

    folds: Table[Row]

    def _blocks(self) -> Sequence[Block]:
        return [*super()._blocks(), *self.folds._blocks()]


@frozen(eq=False, repr=False)
class ChanceCrossValidation(CrossValidation, ChanceScore):
    """The same, for a model of chances."""


@overload
def cross_validate(
    y: Condition[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    shrink: Terms[R] = (),
    **options: Unpack[OfChance[Term[R]]],
) -> ChanceCrossValidation: ...
@overload
def cross_validate(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    shrink: Terms[R] = (),
    **options: Unpack[OfLine[Term[R]]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    shrink: Terms[R] = (),
    **options: Unpack[OfCount[Term[R]]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    shrink: Terms[R] = (),
    **options: Unpack[OfChance[Term[R]]],
) -> ChanceCrossValidation: ...
@overload
def cross_validate(
    y: Condition[Row],
    on: Names,
    data: Untyped,
    *,
    by: Names,
    shrink: Names = (),
    **options: Unpack[OfChance[Named]],
) -> ChanceCrossValidation: ...
@overload
def cross_validate(
    y: NamedNumber,
    on: Names,
    data: Untyped,
    *,
    by: Names,
    shrink: Names = (),
    **options: Unpack[OfLine[Named]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: NamedNumber,
    on: Names,
    data: Untyped,
    *,
    by: Names,
    shrink: Names = (),
    **options: Unpack[OfCount[Named]],
) -> CrossValidation: ...
@overload
def cross_validate(
    y: NamedNumber,
    on: Names,
    data: Untyped,
    *,
    by: Names,
    shrink: Names = (),
    **options: Unpack[OfChance[Named]],
) -> ChanceCrossValidation: ...
def cross_validate(
    y: object, on: object, data: object, *, by: object, **options: object
) -> CrossValidation:
    """Predict each group, such as each season, from a fit to all the others.

    >>> held_out = cross_validate(Team.runs, on=[Team.ops], data=teams(2017, 2019), by=Team.season)
    >>> round(held_out.rmse, 3)
    24.115
    """
    problem = problem_of(y, on, data, options, by)
    formula, title = problem.formula, listed(key.name for key in problem.formula.by)
    rows = gathered(evolve(problem, data=in_memory(problem.data, formula.nodes)))
    assert isinstance(rows.data, Table) and rows.is_complete is not None  # a table was gathered
    table, groups = rows.data._taken(rows.is_complete), cells_of(formula.by, rows.batches)
    if len(groups) < 2:
        raise FitError(f"Cross-validation takes 2 groups or more; {title} has {len(groups)}.")
    codes = groups.codes(rows.at_once())

    def held_out(group: int) -> Score:
        try:
            return _score(formula, table._taken(codes != group), table._taken(codes == group))
        except FrozenropeError as error:
            key = listed(map(show, groups.keys.row(group)))
            raise type(error)(f"With {title} {key} held out: {error}") from None

    scores = [held_out(group) for group in range(len(groups))]
    keys = {term.name: each for term, each in zip(formula.by, groups.keys, strict=True)}
    figures = [{"n": each.n, **each._figures()} for each in scores]
    unscored = rows.n - sum(each.n for each in scores)
    note = f"Left out {counted(unscored, 'row')} with a level that no other {title} has."
    said = evolve(rows.provenance, covers=(f"each {title} held out",)).noting(
        [note] if unscored else []
    )
    kind = ChanceCrossValidation if isinstance(scores[0], ChanceScore) else CrossValidation
    return kind(
        scores[0].response,
        stacked([each.residuals for each in scores]),
        rows.rows_dropped + unscored,
        np.concatenate([each.trials for each in scores]),
        rows_table(
            keys | {name: [each[name] for each in figures] for name in figures[0]}, provenance=said
        ),
    )


def _score(formula: AnyFormula, training: AnyTable, held_out: AnyTable) -> Score:
    model = fitted(Problem(evolve(formula, by=(), errors="classical", clusters=None), training))
    is_fitted = model._basis.have_levels(held_out._store)
    return model.score(held_out._taken(is_fitted) if is_fitted.any() else held_out)
