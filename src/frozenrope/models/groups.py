"""A fit for each player, team or season, in one call."""

# A condition is a quantity too, and its overloads must win. The same goes for a table of `Row`.
# mypy: disable-error-code="overload-overlap"

from collections.abc import Iterator, Sequence
from typing import Any, Generic, Unpack, overload

from attrs import evolve, frozen
from typing_extensions import TypeVar

from frozenrope.core.display import Block, show
from frozenrope.core.errors import FitError, FrozenropeError
from frozenrope.core.value import Value
from frozenrope.models.arguments import Problem, in_memory, problem_of
from frozenrope.models.each import coefficients_by_group
from frozenrope.models.fitting import fitted
from frozenrope.models.formula import Formula
from frozenrope.models.model import ChanceModel, CountModel, Model, Shrunk
from frozenrope.models.options import (
    Named,
    NamedNumber,
    Names,
    OfAny,
    OfChance,
    OfCount,
    OfLine,
    Terms,
    Untyped,
)
from frozenrope.models.scores import dropped_line
from frozenrope.tables.keys import as_key
from frozenrope.tables.nodes import Member
from frozenrope.tables.provenance import SetAside
from frozenrope.tables.records import Key, Row
from frozenrope.tables.stat import Condition, Quantity, Term
from frozenrope.tables.table import Table

R = TypeVar("R")
M = TypeVar("M", default=Model[R])


@frozen(eq=False, repr=False)
class Fits(Value, Generic[R, M]):
    """One fit a group. `fits[key]` is a group's whole model, and iterating gives the keys."""

    coefficients: Table[Row]
    rows_dropped: int
    _formula: Formula[R]
    _data: Table[R]

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        """The groups that could not be fitted, each with the reason."""
        return self.coefficients.set_aside

    def __len__(self) -> int:
        return len(self.coefficients)

    def __iter__(self) -> Iterator[Key | tuple[Key, ...]]:
        keys = self.coefficients.frame[:, : len(self._formula.by)]
        return iter(keys.to_series()) if keys.width == 1 else keys.iter_rows()

    def __getitem__(self, key: Key | tuple[Key, ...]) -> M:
        rows, by = self._data, self._formula.by
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) != len(by):
            raise FrozenropeError(f"These groups have {len(by)} keys, and {len(keys)} were given.")
        for term, each in zip(by, keys, strict=True):
            name = f"{term.name} = {show(each)}"
            rows = rows.where(Condition(Member((term.node,), (as_key(each),)), None, name))
            if not len(rows):
                raise FitError(f"There is no group with {name}.")
        problem = Problem(evolve(self._formula, by=()), rows)
        return fitted(problem)  # type: ignore[return-value]  # `fit_each` chose M by the same formula

    def _blocks(self) -> Sequence[Block]:
        return [*self.coefficients._blocks(), *dropped_line(self.rows_dropped)]


@overload
def fit_each(
    y: Condition[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    **options: Unpack[OfChance[Term[R]]],
) -> Fits[R, ChanceModel[R]]: ...
@overload
def fit_each(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    **options: Unpack[OfLine[Term[R]]],
) -> Fits[R, Model[R]]: ...
@overload
def fit_each(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    **options: Unpack[OfCount[Term[R]]],
) -> Fits[R, CountModel[R]]: ...
@overload
def fit_each(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    **options: Unpack[OfChance[Term[R]]],
) -> Fits[R, ChanceModel[R]]: ...
@overload
def fit_each(
    y: Quantity[R],
    on: Terms[R],
    data: Table[R],
    *,
    by: Terms[R],
    shrink: Terms[R],
    **options: Unpack[OfAny[Term[R]]],
) -> Fits[R, Shrunk[R]]: ...
@overload
def fit_each(
    y: Condition[Row], on: Names, data: Untyped, *, by: Names, **options: Unpack[OfChance[Named]]
) -> Fits[Row, ChanceModel[Row]]: ...
@overload
def fit_each(
    y: NamedNumber, on: Names, data: Untyped, *, by: Names, **options: Unpack[OfLine[Named]]
) -> Fits[Row, Model[Row]]: ...
@overload
def fit_each(
    y: NamedNumber, on: Names, data: Untyped, *, by: Names, **options: Unpack[OfCount[Named]]
) -> Fits[Row, CountModel[Row]]: ...
@overload
def fit_each(
    y: NamedNumber, on: Names, data: Untyped, *, by: Names, **options: Unpack[OfChance[Named]]
) -> Fits[Row, ChanceModel[Row]]: ...
@overload
def fit_each(
    y: NamedNumber,
    on: Names,
    data: Untyped,
    *,
    by: Names,
    shrink: Names,
    **options: Unpack[OfAny[Named]],
) -> Fits[Row, Shrunk[Row]]: ...
def fit_each(
    y: object, on: object, data: object, *, by: object, **options: object
) -> Fits[Any, Any]:
    """`fit` for each value of one key or several. A group that can't be fitted is listed.

    >>> fits = fit_each(Team.runs, on=[Team.ops], data=teams(2017, 2019), by=Team.season)
    >>> round(fits[2018][Team.ops].estimate, 1)
    2146.1
    """
    problem = problem_of(y, on, data, options, by)
    if not problem.formula.by:
        raise FrozenropeError("by takes one key or more.")
    table = in_memory(problem.data, problem.formula.nodes)
    coefficients, rows = coefficients_by_group(evolve(problem, data=table))
    assert isinstance(rows.data, Table)  # since a table was gathered
    return Fits(coefficients, rows.rows_dropped, problem.formula, rows.data)
