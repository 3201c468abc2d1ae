"""Find the complete cases: the rows that have every value which a fit needs.

Each term is evaluated once, on the whole table, so that a window function sees every row. Rows with
an unknown value, or with a weight or size of zero, are then dropped and counted.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import toolz
from attrs import evolve, field, frozen

from frozenrope.core import FitError, FrozenropeError, counted, listed
from frozenrope.models.terms.arguments import AnyFormula, AnySource, AnyTable, AnyTerm, Problem
from frozenrope.models.terms.special_terms import factors_of
from frozenrope.numeric import Array, Mask, require_no_negative
from frozenrope.reading import Conventions, Notation, notations_of
from frozenrope.tables.expressions import (
    ColumnNode,
    Node,
    Scope,
    column_names,
    column_node,
    key_frame,
    require_unambiguous,
)
from frozenrope.tables.folds import FittedWindows, fitted_windows, store_windows
from frozenrope.tables.rows import Provenance
from frozenrope.tables.stats import Label
from frozenrope.tables.verbs import Table, batches_of, rows_in, taken, with_rows

MAX_HELD_VALUES = 2**22  # 32 MB of floats; a scan with more is read again for each pass of a fit

# Two teams' runs in one game are nearly unrelated, while their wins or margins mirror each other.
MAX_CORRELATION_OF_SIDES = 0.5


class CompleteBatch(NamedTuple):
    """One table, or one batch of a scan, and which of its rows are complete."""

    table: AnyTable  # every row, with a column stored for each window function
    is_complete: Mask
    values: Scope  # each term's values on the complete rows
    scope: Scope  # of every row

    @property
    def rows(self) -> AnyTable:
        return taken(self.table, self.is_complete)


@frozen(eq=False, kw_only=True)
class CompleteCases:
    """A problem's complete rows, in one batch or in many that can be gone through again."""

    formula: AnyFormula
    data: AnySource
    conventions: Conventions
    notations: tuple[Notation, ...]
    batches: Iterable[Scope]
    n: int
    rows_dropped: int
    provenance: Provenance
    is_complete: Mask | None = None  # which of a table's rows; a scan has none
    windows: FittedWindows = field(factory=FittedWindows)

    def in_one_batch(self) -> Scope:
        return _concatenate(list(self.batches))


@frozen(eq=False)
class StreamedCases:
    """The complete rows of a scan that is too long to hold, found afresh on each pass."""

    formula: AnyFormula
    tables: Iterable[AnyTable]

    def __iter__(self) -> Iterator[Scope]:
        return (complete_rows(self.formula, table).values for table in self.tables)


def complete_cases(problem: Problem) -> CompleteCases:
    """Return a problem's complete rows, or raise an error if there are none."""
    formula, data = problem.formula, problem.data
    tables = batches_of(data, formula.nodes)
    held: list[Scope] = []
    n = total = 0
    provenance = Provenance()
    for table in tables:
        _require_family_for_booleans(problem, table)
        batch = complete_rows(formula, table)
        n += batch.values.height
        total += len(batch.table)
        provenance += batch.table._provenance
        fits_in_memory = n * len(formula.nodes) <= MAX_HELD_VALUES
        held = [*held, batch.values] if fits_in_memory else [batch.values]
    if not n:
        raise no_rows_error(formula, total, tables)

    cases = CompleteCases(
        formula=formula,
        data=data,
        conventions=problem.conventions,
        notations=notations_of(table, column_names(*formula.nodes)),
        batches=held,
        n=n,
        rows_dropped=total - n,
        provenance=provenance,
    )
    if not isinstance(data, Table):
        batches = [_concatenate(held)] if fits_in_memory else StreamedCases(formula, tables)
        return evolve(cases, batches=batches)
    return evolve(  # a table is one batch
        cases,
        data=batch.table,
        provenance=data._provenance.noting(
            [*_short_season_notes(formula, batch), *_two_sides_notes(formula, batch)]
        ),
        is_complete=batch.is_complete,
        windows=fitted_windows(batch.scope, *formula.nodes),
    )


def complete_rows(
    formula: AnyFormula, table: AnyTable, windows: FittedWindows | None = None
) -> CompleteBatch:
    """Evaluate a formula's terms on a table. A model that is already fitted gives its `windows`."""
    scope = Scope(rows_in(table), windows=windows)
    require_unambiguous(scope, *formula.nodes)
    _require_no_namesakes(formula, scope)
    numbers = {term._node: scope.numbers(term._node) for term in formula.numeric_terms}
    key_nodes = [term._node for term in formula.key_terms]
    keys = dict(zip(key_nodes, key_frame(key_nodes, scope), strict=True))

    is_complete = np.ones(scope.height, bool)
    for values in numbers.values():
        is_complete &= ~np.isnan(values)
    for cells in keys.values():
        if cells.has_nulls():
            is_complete &= cells.is_not_null().to_numpy()
    _require_possible_response(formula, numbers, is_complete, table)
    for term in formula.weights_and_sizes:
        require_no_negative(numbers[term._node], term.name)
        is_complete &= numbers[term._node] > 0

    evaluated = Scope(scope.height, toolz.valmap(pl.Series, numbers) | keys)
    with_windows = with_rows(table, store_windows(scope, *formula.nodes))
    return CompleteBatch(with_windows, is_complete, evaluated.take(is_complete), scope)


def no_rows_error(formula: AnyFormula, total: int, tables: Iterable[AnyTable]) -> FitError:
    """Return the error for no complete row, which names any term that no row has."""

    def is_always_missing(term: AnyTerm) -> bool:
        return not any(Scope(rows_in(table)).cells(term._node).count() for table in tables)

    terms = (*formula.numeric_terms, *formula.key_terms)
    missing = [term.name for term in terms if is_always_missing(term)]
    cause = f": {listed(missing)} is missing in every row" if missing and total else ""
    return FitError(
        f"Of {counted(total, 'row')}, none has every value that the model needs{cause}."
    )


def _concatenate(batches: Sequence[Scope]) -> Scope:
    if len(batches) == 1:
        return batches[0]

    def all_values(node: Node) -> pl.Series:
        frames = (batch.given[node].to_frame("cells") for batch in batches)
        return pl.concat(frames, how="vertical_relaxed").to_series()

    height = sum(batch.height for batch in batches)
    return Scope(height, {node: all_values(node) for node in batches[0].given})


def _require_family_for_booleans(problem: Problem, table: AnyTable) -> None:
    """Raise an error if a response of booleans has no family, and mypy took it for a number."""
    response = problem.formula.response
    is_untyped = isinstance(response._node, ColumnNode) or response._node.reads_the_record
    if problem.has_family or not is_untyped:
        return
    if Scope(rows_in(table)).cells(response._node).dtype == pl.Boolean:
        raise FrozenropeError(
            f"{response.name} is true or false; pass family='binomial' for the chance that it "
            "is true, or family='normal' for a straight line."
        )


def _short_season_notes(formula: AnyFormula, batch: CompleteBatch) -> list[str]:
    """Return a note if a season's total is the response, and nothing allows for a short season."""
    rows, response = batch.scope.rows, formula.response._node
    roles = rows.roles
    if not (roles.short_years and roles.year and isinstance(response, ColumnNode)):
        return []
    is_total = dict(roles.sums).get(rows.column(response.name).name) == "count"
    is_allowed_for = formula.sizes is not None or any(
        roles.weight in term._node.columns
        or (isinstance(term, Label) and term._node == column_node(roles.year))
        for term in (*formula.factors, *factors_of(*formula.shrink))
    )
    if not is_total or is_allowed_for or rows.spans_years:
        return []
    years = set(rows.frame[roles.year].filter(batch.is_complete))
    short = sorted(years.intersection(roles.short_years))
    if not 0 < len(short) < len(years):
        return []
    return [
        f"The schedule was cut short in {listed(short)}, which can distort a model of totals. "
        f"Load the table with exclude={short}, or model a rate per game."
    ]


def _two_sides_notes(formula: AnyFormula, batch: CompleteBatch) -> list[str]:
    """Return a note if both sides of games are among the rows, and one response tells the other."""
    rows = batch.scope.rows
    if rows.roles.event is None or formula.clusters or formula.family.takes_a_label:
        return []
    sides = pl.DataFrame(
        {"game": rows.frame[rows.roles.event], "y": batch.scope.numbers(formula.response._node)}
    )
    pairs = sides.filter(batch.is_complete).drop_nulls().filter(pl.len().over("game") == 2)
    correlation = pairs.select(pl.corr("y", pl.col("y").reverse().over("game"))).item()
    if not abs(correlation or 0) > MAX_CORRELATION_OF_SIDES:
        return []
    return [
        "Each game is here twice, once for each team, so the standard errors may be too small. "
        "Pass clusters=TeamGames.game_id, or model one row a game."
    ]


def _require_no_namesakes(formula: AnyFormula, scope: Scope) -> None:
    """Raise an error if a term is the players' names, and two players share one."""
    roles = scope.rows.roles
    for term in (*formula.factors, *factors_of(*formula.shrink)):
        if term._node == column_node(roles.name or "") and roles.person:
            names = scope.cells(term._node)
            # As a key, a name that two players share is told apart by their ids.
            shared = names.filter(names != key_frame([term._node], scope).to_series())
            if len(shared):
                raise FitError(
                    f"Two players are called {shared[0]}; use the stat player, not name."
                )


def _require_possible_response(
    formula: AnyFormula, numbers: Mapping[Node, Array], is_complete: Mask, table: AnyTable
) -> None:
    """Raise an error for the first row whose response its family could not have given."""
    if formula.family.takes_a_label:
        return
    name, y = formula.response.name, numbers[formula.response._node]
    sizes = None if formula.sizes is None else numbers[formula.sizes._node]
    size_name = "" if formula.sizes is None else formula.sizes.name
    for rule, is_broken in formula.family.response_rules(y, name, sizes, size_name).items():
        broken = np.flatnonzero(is_broken & is_complete)
        if len(broken):
            (label,) = taken(table, broken[:1]).labels
            raise FrozenropeError(f"{rule}, and {label} has {name} {y[broken[0]]:g}.")
