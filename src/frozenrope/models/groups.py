"""A fit for each group, from one stack of solutions where that is possible."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic

import numpy as np
import polars as pl
import toolz
from attrs import evolve, frozen
from typing_extensions import TypeVar

from frozenrope.core import Block, FitError, FrozenropeError, Value, listed, show
from frozenrope.models.arguments import AnyFormula, AnyTable, Problem
from frozenrope.models.basis import Basis, basis_of, design_of
from frozenrope.models.complete_cases import Gathered, gathered
from frozenrope.models.fit import fitted
from frozenrope.models.formula import random_terms
from frozenrope.models.kinds import Model
from frozenrope.models.scores import dropped_line
from frozenrope.numeric import (
    MOST_EXPANDED,
    NORMAL,
    Array,
    Design,
    Estimate,
    Indices,
    Inference,
    Mask,
    is_short,
    least_squares_of,
    solve_groups,
)
from frozenrope.tables.expressions import Scope, key_frame
from frozenrope.tables.rows import (
    Key,
    Provenance,
    Roles,
    Row,
    SetAside,
    as_key,
    as_labels,
    is_among,
)
from frozenrope.tables.stats import Condition
from frozenrope.tables.verbs import Table, in_memory, names_of, rows_in, rows_table, taken

R = TypeVar("R")
M = TypeVar("M", default=Model[R])
FEW_GROUPS = 256  # of short rows, each of which is then solved exactly


@frozen(eq=False, repr=False)
class Fits(Value, Generic[R, M]):
    """One fit a group. `fits[key]` is a group's whole model, and iterating gives the keys."""

    coefficients: Table[Row]
    rows_dropped: int
    _problem: Problem

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        """The groups that could not be fitted, each with the reason."""
        return self.coefficients.set_aside

    def __len__(self) -> int:
        return len(self.coefficients)

    def __iter__(self) -> Iterator[Key | tuple[Key, ...]]:
        keys = self.coefficients.frame[:, : len(self._problem.formula.by)]
        return iter(keys.to_series()) if keys.width == 1 else keys.iter_rows()

    def __getitem__(self, key: Key | tuple[Key, ...]) -> M:
        rows, by = in_memory(self._problem.data, ()), self._problem.formula.by
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) != len(by):
            raise FrozenropeError(f"These groups have {len(by)} keys, and {len(keys)} were given.")
        for term, each in zip(by, keys, strict=True):
            name = f"{term.name} = {show(each)}"
            cells = key_frame([term.node], Scope(rows_in(rows))).to_series()
            rows = taken(rows, is_among(cells, [as_key(each)]).fill_null(False))
            rows = evolve(rows, provenance=rows.provenance.narrowed(f"where {name}"))
            if not len(rows):
                raise FitError(f"There is no group with {name}.")
        problem = evolve(self._problem, formula=evolve(self._problem.formula, by=()), data=rows)
        return fitted(problem)  # type: ignore[return-value]  # `fit_each` chose M by the same formula

    def _blocks(self) -> Sequence[Block]:
        return [*self.coefficients._blocks(), *dropped_line(self.rows_dropped)]


def fitted_each(problem: Problem) -> Fits[Any, Any]:
    if not problem.formula.by:
        raise FrozenropeError("by takes one key or more.")
    table = in_memory(problem.data, problem.formula.nodes)
    coefficients, rows = coefficients_by_group(evolve(problem, data=table))
    return Fits(coefficients, rows.rows_dropped, evolve(problem, data=rows.data))


def coefficients_by_group(problem: Problem) -> tuple[Table[Row], Gathered]:
    rows, formula = gathered(problem), problem.formula
    table, is_complete = rows.data, rows.is_complete
    assert isinstance(table, Table) and is_complete is not None  # a table was gathered
    basis, values = basis_of(rows), rows.at_once()
    design = design_of(formula, basis, values)
    keys, members = _groups(formula, table, is_complete)
    sizes = members.list.len().to_numpy().astype(np.intp)
    order = members.filter(sizes > 0).explode().to_numpy()
    ends = np.cumsum(sizes)

    def estimate_of(group: int) -> Estimate:
        at = order[ends[group] - sizes[group] : ends[group]]
        if any(0 < len(np.unique(c.codes(values.take(at)))) < len(c) for c in basis.fitted_levels):
            labels = listed(dict.fromkeys(t.name for c in basis.fitted_levels for t in c.labels))
            raise FitError(f"not every {labels} occurs in it; fits[key] fits those that do")
        if _shares_columns(formula, basis):
            return least_squares_of(design.take(at))
        own = taken(table, np.flatnonzero(is_complete)[at])
        return fitted(Problem(evolve(formula, by=()), own, rows.conventions))._estimate

    names = [n for term in design.terms for n in (term, f"{term} se")] + _measure_names(formula)
    figures, is_done = np.full((len(sizes), len(names)), np.nan), np.zeros(len(sizes), bool)
    is_few = is_short(design.n, len(design.terms)) and len(sizes) <= FEW_GROUPS
    if _shares_columns(formula, basis) and len(design.terms) <= MOST_EXPANDED and not is_few:
        figures, is_done = _stacked(design, order, sizes)
    failures = []
    for group in np.flatnonzero(~is_done).tolist():
        try:
            figures[group], is_done[group] = _figures(estimate_of(group)), True
        except FitError as error:
            failures.append(SetAside(listed(map(show, keys.row(group))), str(error).rstrip(".")))

    columns = {
        t.name: each.cast(pl.Boolean) if isinstance(t, Condition) else each
        for t, each in zip(formula.by, keys, strict=True)
    }
    columns |= names_of(rows_in(table), formula.by, keys) | {"n": pl.Series(sizes)}
    if columns.keys() & set(names) or len(set(names)) < len(names):
        raise FitError("A term has the name of another column of the results; use .named(...).")
    columns |= {name: pl.Series(each) for name, each in zip(names, figures.T, strict=True)}
    columns = toolz.dissoc(columns, *(n + end for n in basis.smooth_terms for end in ("", " se")))
    title = f"{formula.title}, for each {listed(key.name for key in formula.by)}"
    provenance = Provenance((title,)) + rows.provenance + Provenance(set_aside=tuple(failures))
    return taken(
        rows_table(columns, provenance=provenance, roles=Roles(names=rows.conventions.names)),
        is_done,
    ), rows


def _groups(
    formula: AnyFormula, table: AnyTable, is_complete: Mask
) -> tuple[pl.DataFrame, pl.Series]:
    """Each group's keys, and where its rows are among the complete ones. A group may have none."""
    keys = key_frame([key.node for key in formula.by], Scope(rows_in(table)))
    if is_complete.all():
        numbered, members = keys.with_row_index("at"), pl.col("at")
    else:
        numbered = keys.with_columns(at=np.where(is_complete, np.cumsum(is_complete) - 1, -1))
        members = pl.col("at").filter(pl.col("at") >= 0)
    groups = numbered.group_by(keys.columns).agg(members).drop_nulls().sort(keys.columns)
    return pl.DataFrame(map(as_labels, groups.drop("at"))), groups["at"]


def _shares_columns(formula: AnyFormula, basis: Basis) -> bool:
    """Whether each group's fit is plain least squares on its rows of the whole table's design."""
    is_classical = formula.clusters is None and formula.errors in ("classical", "scaled")
    return (
        formula.family == NORMAL
        and is_classical
        and not (basis.knots or basis.shrunk or formula.bundles)
    )


def _measure_names(formula: AnyFormula) -> list[str]:
    spreads = [f"{each.term.name} spread" for each in random_terms(formula.shrink)]
    size = ["effective terms"] if formula.bundles else []
    if formula.family != NORMAL:
        return [*size, *spreads, "deviance"]
    return [*size, *(spreads or ["r_squared"]), "residual se"]


def _figures(estimate: Estimate) -> list[float]:
    inference, spreads = Inference(estimate=estimate), [each.spread for each in estimate.shrunk]
    both = zip(inference.coefficients, inference.standard_errors, strict=True)
    pairs = [figure for pair in both for figure in pair]
    pairs += [estimate.effective_terms] if estimate.penalised else []
    if estimate.family != NORMAL:
        return [*pairs, *spreads, estimate.deviance]
    return [*pairs, *(spreads or [float(estimate.solution.r_squared)]), estimate.scale]


def _stacked(design: Design, order: Indices, sizes: Indices) -> tuple[Array, Mask]:
    solution, is_trusted = solve_groups(design, order, sizes)
    with np.errstate(all="ignore"):
        scales = solution.residual_standard_error
        pairs = np.stack([solution.coefficients, solution.unit_errors * scales[:, None]], axis=-1)
        return np.column_stack(
            [pairs.reshape(len(sizes), -1), solution.r_squared, scales]
        ), is_trusted
