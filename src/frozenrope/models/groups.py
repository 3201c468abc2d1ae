"""A fit for each player, team or season, in one call."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar, overload

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core.display import Block, show
from frozenrope.core.errors import FitError
from frozenrope.core.value import Value
from frozenrope.models.arguments import AnyTerm, Untyped, in_memory, understood
from frozenrope.models.fitting import fitted
from frozenrope.models.formula import Formula, Terms
from frozenrope.models.model import Model
from frozenrope.models.residuals import dropped_line
from frozenrope.numeric.inference import INTERCEPT
from frozenrope.numeric.inputs import Sample
from frozenrope.numeric.stacks import solve_groups
from frozenrope.tables.expression import Column, Key, Member, column_names, labels
from frozenrope.tables.records import Row, SetAside
from frozenrope.tables.stat import Condition, Stat, Term
from frozenrope.tables.table import Table, rows_table

R = TypeVar("R")


@frozen(eq=False, repr=False)
class Fits(Value, Generic[R]):
    """One fit a group. `fits[key]` is a group's whole `Model`, and iterating gives the keys."""

    coefficients: Table[Row]
    rows_dropped: int
    formula: Formula[R]
    by: Term[R]
    data: Table[R]

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        """The groups that could not be fitted, each with the reason."""
        return self.coefficients.set_aside

    def __len__(self) -> int:
        return len(self.coefficients)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.coefficients.frame.to_series())

    def __getitem__(self, key: Key) -> Model[R]:
        name = f"{self.by.name} = {show(key)}"
        rows = self.data.where(Condition(Member(self.by.node, (key,)), None, name))
        if not len(rows):
            raise FitError(f"There is no group with {name}.")
        return fitted(self.formula, rows)

    def _blocks(self) -> Sequence[Block]:
        return [*self.coefficients._blocks(), *dropped_line(self.rows_dropped)]


@overload
def fit_each(  # type: ignore[overload-overlap]  # where both match, R is Row
    y: Stat[R] | Condition[R],
    on: Terms[Term[R]],
    data: Table[R],
    *,
    by: Term[R],
    intercept: bool = True,
    weights: Stat[R] | Sample | None = None,
) -> Fits[R]: ...
@overload
def fit_each(
    y: Stat[Row] | Condition[Row] | str,
    on: Terms[Term[Row] | str],
    data: Untyped,
    *,
    by: Term[Row] | str,
    intercept: bool = True,
    weights: Stat[Row] | str | Sample | None = None,
) -> Fits[Row]: ...
def fit_each(
    y: object,
    on: object,
    data: object,
    *,
    by: object,
    intercept: bool = True,
    weights: AnyTerm | str | Sample | None = None,
) -> Fits[Any]:
    """`fit` for each value of `by`. A group too small or flat to fit is set aside and listed."""
    formula, given, (key,) = understood(y, on, data, intercept, weights, keys=[by])
    table = in_memory(given, [*formula.column_names, *column_names(key.node)])
    formula = formula.with_levels([table.frame])
    design, kept = formula.rows(table.frame)

    keys = labels(key.node, table.frame)
    position = np.arange(len(table), dtype=np.int64)
    if kept is not None:  # number the complete rows, but keep the groups that have none
        position = np.full(len(table), -1, dtype=np.int64)
        position[kept] = np.arange(len(kept))
    rows = pl.col("row") if kept is None else pl.col("row").filter(pl.col("row") >= 0)
    grouped = pl.DataFrame({"key": keys, "row": position}).group_by("key").agg(rows)
    grouped = grouped.drop_nulls("key").sort("key")
    sizes = grouped["row"].list.len().to_numpy().astype(np.intp)
    members = grouped["row"].explode(empty_as_null=False).to_numpy()
    solution, failures = solve_groups(design, members, sizes)

    if formula.categories:
        complete = table.frame if kept is None else table.frame[kept]
        failures = {
            i: _lacking_level(formula, complete[grouped["row"][i]]) or why
            for i, why in failures.items()
        }

    cells = {key.name: grouped["key"], **_names(table, key, keys, grouped["key"])}
    figures: dict[str, Iterable[float]] = {"n": sizes}
    errors = solution.standard_errors
    for i, name in enumerate((INTERCEPT,) * intercept + design.names):
        figures |= {name: solution.coefficients[:, i], f"{name} se": errors[:, i]}
    figures |= {
        "r_squared": solution.r_squared(intercept),
        "residual se": solution.residual_standard_error,
    }
    if len(cells | figures) < len(cells) + 2 * errors.shape[1] + 3:
        raise FitError("A term has the name of another column of the results; use .named(...).")
    results = rows_table(cells | figures)
    coefficients = evolve(
        results,
        frame=results.frame.filter(~np.isin(np.arange(len(sizes)), list(failures))),
        covers=(f"{formula.title}, for each {key.name}", *table.covers),
        notes=table.notes,
        set_aside=table.set_aside
        + tuple(SetAside(show(grouped["key"][i]), why.rstrip(".")) for i, why in failures.items()),
    )
    return Fits(coefficients, len(table) - len(members), formula, key, table)


def _lacking_level(formula: Formula[R], rows: pl.DataFrame) -> str | None:
    """Why a group can't share the table's columns, if it lacks a level that the others have."""
    for label, levels in formula.levels:
        if 0 < labels(label.node, rows).n_unique() < len(levels):
            return f"not every {label.name} occurs in it; fits[key] fits those that do"
    return None


def _names(
    table: Table[R], by: Term[R], keys: pl.Series, groups: pl.Series
) -> dict[str, pl.Series]:
    """Each group's latest name, where the groups are players or franchises."""
    if (
        table.kind.identity is None
        or by.node != Column(table.kind.identity)
        or "name" not in table.columns
    ):
        return {}
    latest = keys.is_last_distinct()
    return {"name": groups.replace_strict(keys.filter(latest), table.frame["name"].filter(latest))}
