"""From stats and a table to a model."""

# A condition is a quantity too, and its overloads must win. The same goes for a table of `Row`.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Callable
from typing import Any, TypeVar, Unpack, overload

import toolz

from frozenrope.models.arguments import Problem, problem_of
from frozenrope.models.complete import gathered
from frozenrope.models.estimating import Estimated, designed, estimated, learned
from frozenrope.models.fitted import Fitted
from frozenrope.models.model import (
    ChanceModel,
    CountModel,
    Model,
    ShrunkChanceModel,
    ShrunkCountModel,
    ShrunkModel,
)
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
from frozenrope.tables.records import Row
from frozenrope.tables.stat import Condition, Keys, Quantity, Stat, Term
from frozenrope.tables.table import Table
from frozenrope.tables.terms import Source

R = TypeVar("R")

KINDS: dict[str, tuple[type[Fitted[Any]], type[Fitted[Any]]]] = {
    "normal": (Model, ShrunkModel),
    "binomial": (ChanceModel, ShrunkChanceModel),
    "poisson": (CountModel, ShrunkCountModel),
}


def fitted(problem: Problem) -> Fitted[Any]:
    """Find the complete rows, learn their levels and knots, build the design, and estimate."""
    return toolz.pipe(problem, gathered, learned, designed, estimated, _as_model)


def _as_model(step: Estimated) -> Fitted[Any]:
    rows, formula = step.learned.rows, step.learned.rows.formula
    plain, shrunk = KINDS[formula.family.name]
    return (shrunk if formula.shrink else plain)(
        estimate=step.estimate,
        formula=formula,
        basis=step.learned.basis,
        data=rows.data,
        is_complete=rows.is_complete,
        provenance=rows.provenance,
        rows_dropped=rows.rows_dropped,
    )


@overload
def fit(
    y: Stat[R], on: Terms[R], data: Table[R], **options: Unpack[OfLine[Term[R]]]
) -> Model[R]: ...
@overload
def fit(
    y: Condition[R], on: Terms[R], data: Table[R], **options: Unpack[OfChance[Term[R]]]
) -> ChanceModel[R]: ...
@overload
def fit(
    y: Quantity[R], on: Terms[R], data: Table[R], **options: Unpack[OfLine[Term[R]]]
) -> Model[R]: ...
@overload
def fit(
    y: Quantity[R], on: Terms[R], data: Table[R], **options: Unpack[OfCount[Term[R]]]
) -> CountModel[R]: ...
@overload
def fit(
    y: Quantity[R], on: Terms[R], data: Table[R], **options: Unpack[OfChance[Term[R]]]
) -> ChanceModel[R]: ...
@overload
def fit(
    y: Condition[R],
    on: Terms[R],
    data: Table[R],
    *,
    shrink: Terms[R],
    **options: Unpack[OfChance[Term[R]]],
) -> ShrunkChanceModel[R]: ...
@overload
def fit(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    shrink: Terms[R],
    **options: Unpack[OfLine[Term[R]]],
) -> ShrunkModel[R]: ...
@overload
def fit(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    shrink: Terms[R],
    **options: Unpack[OfCount[Term[R]]],
) -> ShrunkCountModel[R]: ...
@overload
def fit(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    shrink: Terms[R],
    **options: Unpack[OfChance[Term[R]]],
) -> ShrunkChanceModel[R]: ...
@overload
def fit(
    y: Condition[Row], on: Names, data: Untyped, **options: Unpack[OfChance[Named]]
) -> ChanceModel[Row]: ...
@overload
def fit(
    y: NamedNumber, on: Names, data: Untyped, **options: Unpack[OfLine[Named]]
) -> Model[Row]: ...
@overload
def fit(
    y: NamedNumber, on: Names, data: Untyped, **options: Unpack[OfCount[Named]]
) -> CountModel[Row]: ...
@overload
def fit(
    y: NamedNumber, on: Names, data: Untyped, **options: Unpack[OfChance[Named]]
) -> ChanceModel[Row]: ...
@overload
def fit(
    y: Condition[Row],
    on: Names,
    data: Untyped,
    *,
    shrink: Names,
    **options: Unpack[OfChance[Named]],
) -> ShrunkChanceModel[Row]: ...
@overload
def fit(
    y: NamedNumber, on: Names, data: Untyped, *, shrink: Names, **options: Unpack[OfLine[Named]]
) -> ShrunkModel[Row]: ...
@overload
def fit(
    y: NamedNumber, on: Names, data: Untyped, *, shrink: Names, **options: Unpack[OfCount[Named]]
) -> ShrunkCountModel[Row]: ...
@overload
def fit(
    y: NamedNumber, on: Names, data: Untyped, *, shrink: Names, **options: Unpack[OfChance[Named]]
) -> ShrunkChanceModel[Row]: ...
@overload
def fit(
    y: Condition[R], on: Keys[R], **options: Unpack[OfChance[Term[R] | str]]
) -> Callable[[Source[R]], ChanceModel[R]]: ...
@overload
def fit(
    y: Quantity[R] | str, on: Keys[R], **options: Unpack[OfLine[Term[R] | str]]
) -> Callable[[Source[R]], Model[R]]: ...
@overload
def fit(
    y: Quantity[R] | str, on: Keys[R], **options: Unpack[OfCount[Term[R] | str]]
) -> Callable[[Source[R]], CountModel[R]]: ...
@overload
def fit(
    y: Quantity[R] | str, on: Keys[R], **options: Unpack[OfChance[Term[R] | str]]
) -> Callable[[Source[R]], ChanceModel[R]]: ...
@overload
def fit(
    y: Condition[R], on: Keys[R], *, shrink: Keys[R], **options: Unpack[OfChance[Term[R] | str]]
) -> Callable[[Source[R]], ShrunkChanceModel[R]]: ...
@overload
def fit(
    y: Quantity[R] | str, on: Keys[R], *, shrink: Keys[R], **options: Unpack[OfLine[Term[R] | str]]
) -> Callable[[Source[R]], ShrunkModel[R]]: ...
@overload
def fit(
    y: Quantity[R] | str, on: Keys[R], *, shrink: Keys[R], **options: Unpack[OfCount[Term[R] | str]]
) -> Callable[[Source[R]], ShrunkCountModel[R]]: ...
@overload
def fit(
    y: Quantity[R] | str,
    on: Keys[R],
    *,
    shrink: Keys[R],
    **options: Unpack[OfChance[Term[R] | str]],
) -> Callable[[Source[R]], ShrunkChanceModel[R]]: ...
def fit(y: object, on: object, data: object = None, **options: object) -> object:
    """A regression of `y` on some terms. Incomplete rows are left out and counted.

    A term is a stat, a condition, a label, a spline, or a product of those. Without `data`,
    this is a step for a `pipe`. The options are:

    family     "normal", "binomial" (the default for a condition, or with trials) or "poisson"
    trials     what a count of successes is out of
    exposure   what a Poisson count is in proportion to
    weights    precision weights
    shrink     labels whose levels each get an effect, pulled toward zero
    errors     "classical", "scaled" (the default for counts), "HC1" or "HC3"
    clusters   a label within which errors may be related
    intercept  False for none

    >>> data = {"a": [1, 0, 1, 2], "b": [0, 1, 1, 1], "y": [2, 3, 5, 7]}
    >>> fit("y", on=["a", "b"], data=data).predict({"b": 10, "a": 1})
    32.0
    >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(1996, 2019))
    >>> round(playoffs.predict({Team.wins: 90}), 2)
    0.67
    """
    if data is None:
        return lambda rows: fitted(problem_of(y, on, rows, options))
    return fitted(problem_of(y, on, data, options))
