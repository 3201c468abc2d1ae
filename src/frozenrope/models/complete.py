"""The rows that have every value which a fit needs, found once."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core.errors import FitError, FrozenropeError, listed
from frozenrope.models.arguments import AnyFormula, AnyTable, Problem
from frozenrope.numeric.design import require_no_negative
from frozenrope.numeric.families import BINOMIAL, NORMAL
from frozenrope.numeric.inputs import Array, Mask
from frozenrope.tables.grouping import key_frame, ready_to_group
from frozenrope.tables.nodes import Column, Node, cells, numbers
from frozenrope.tables.provenance import Provenance
from frozenrope.tables.scan import Scan
from frozenrope.tables.store import Store, end_to_end
from frozenrope.tables.table import Table

MOST_GATHERED = 2**22  # values of a scan, beyond which its batches are gone through for each pass


class Complete(NamedTuple):
    table: AnyTable  # every row, each season counted once, with its windows' values fixed
    is_complete: Mask
    values: Store  # of the complete rows, with a fixed value for each of the formula's terms

    @property
    def rows(self) -> AnyTable:
        return self.table._taken(self.is_complete)


@frozen(eq=False)
class Gathered:
    """A problem's complete rows, in one batch or in many that can be gone through again."""

    formula: AnyFormula
    data: AnyTable | Scan
    batches: Iterable[Store]
    n: int
    rows_dropped: int
    provenance: Provenance
    is_complete: Mask | None = None  # of a table's rows

    def at_once(self) -> Store:
        return end_to_end(list(self.batches))


@frozen(eq=False)
class Streamed:
    formula: AnyFormula
    tables: Iterable[AnyTable]

    def __iter__(self) -> Iterator[Store]:
        return (complete_rows(self.formula, table).values for table in self.tables)


def gathered(problem: Problem) -> Gathered:
    formula, data = problem.formula, problem.data
    tables = [data] if isinstance(data, Table) else data._tables(formula.nodes, at_once=False)
    held: list[Store] = []
    n, total, provenance = 0, 0, Provenance()
    for table in tables:
        _require_a_family(problem, table)
        found = complete_rows(formula, table)
        n, total = n + found.values.height, total + len(found.table)
        provenance += found.table.provenance
        held = [*held, found.values] if n * len(formula.nodes) <= MOST_GATHERED else [found.values]
    if not n:
        raise no_rows_error(formula, total, tables)
    if isinstance(data, Table):
        said = found.table.provenance
        return Gathered(formula, found.table, held, n, total - n, said, found.is_complete)
    is_held = n * len(formula.nodes) <= MOST_GATHERED
    batches = [end_to_end(held)] if is_held else Streamed(formula, tables)
    return Gathered(formula, data, batches, n, total - n, provenance)


def complete_rows(formula: AnyFormula, table: AnyTable) -> Complete:
    keys = [term.node for term in formula.keys]
    store, notes = ready_to_group(table._store, keys, formula.nodes)
    figures = {term.node: numbers(term.node, store) for term in formula.figures}
    labels = {node: cells(node, store) for node in keys}
    _require_no_namesakes(formula, store)
    is_complete = np.ones(store.height, bool)
    for values in figures.values():
        is_complete &= ~np.isnan(values)
    for each in (each for each in labels.values() if each.has_nulls()):
        is_complete &= each.is_not_null().to_numpy()
    counted = evolve(table, store=store, provenance=table.provenance.noting(notes))
    _require_possible(formula, figures, is_complete, counted)
    for term in (each for each in (formula.weights, formula.sizes) if each is not None):
        require_no_negative(figures[term.node], term.name)
        is_complete &= figures[term.node] > 0
    fixed: dict[Hashable, pl.Series] = {node: pl.Series(each) for node, each in figures.items()}
    fixed.update(labels.items())
    every = Store(
        pl.DataFrame(), store.height, margin=tuple(fixed.items()), notations=store.notations
    )
    return Complete(counted, is_complete, every.take(is_complete))


def no_rows_error(formula: AnyFormula, total: int, tables: Iterable[AnyTable]) -> FitError:
    def is_missing(node: Node) -> bool:
        return not any(cells(node, table._store).count() for table in tables)

    empty = [term.name for term in (*formula.figures, *formula.keys) if is_missing(term.node)]
    cause = f": {listed(empty)} is missing throughout" if empty and total else ""
    return FitError(f"There is no complete row among {total:,}{cause}.")


def _require_a_family(problem: Problem, table: AnyTable) -> None:
    response = problem.formula.response
    is_a_name = isinstance(response.node, Column) and not problem.has_family
    if is_a_name and cells(response.node, table._store).dtype == pl.Boolean:
        raise FrozenropeError(
            f"{response.name} is true or false; pass family='binomial' for the chance that it "
            "is true, or family='normal' for a straight line."
        )


def _require_no_namesakes(formula: AnyFormula, rows: Store) -> None:
    for term in (*formula.factors, *formula.shrink):
        if term.node == Column((), rows.roles.name or "") and rows.roles.person:
            names = cells(term.node, rows)
            for name in names.filter(names != key_frame([term.node], rows).to_series())[:1]:
                raise FitError(f"Two players are called {name}; use the stat player, not name.")


def _require_possible(
    formula: AnyFormula, figures: dict[Node, Array], is_complete: Mask, table: AnyTable
) -> None:
    """Refuse a response that its family could not have given."""
    if formula.family == NORMAL:
        return
    y, name = figures[formula.response.node], formula.response.name
    faults = {f"{name} must be a whole number, 0 or more": (y < 0) | (y != np.rint(y))}
    if formula.sizes is not None:
        sizes, of = figures[formula.sizes.node], formula.sizes.name
        if formula.family == BINOMIAL:
            faults[f"{of} must be a whole number of trials"] = sizes != np.rint(sizes)
            faults[f"{name} can't be more than {of}"] = y > sizes
        else:
            faults[f"{name} must be 0 where {of} is"] = (y > 0) & (sizes == 0)
    elif formula.family == BINOMIAL:
        faults = {f"{name} must be 0 or 1, or else a count with trials=": (y != 0) & (y != 1)}
    for rule, is_broken in faults.items():
        for at in np.flatnonzero(is_broken & is_complete)[:1]:
            (label,) = table._taken(np.array([at])).labels
            raise FrozenropeError(f"{rule}, and {label} has {name} {y[at]:g}.")
