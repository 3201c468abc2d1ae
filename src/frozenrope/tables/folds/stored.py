"""Window functions' values, stored as columns so that they outlast the rows they came from."""

from collections.abc import Iterable, Mapping
from itertools import count

import polars as pl
from attrs import evolve

from frozenrope.tables.expressions import Call, Named, Node, Scope, name_of, walk
from frozenrope.tables.folds.lineage import uses_of
from frozenrope.tables.rows import PATTERN, Origin, RowSet, normalised_name, stats_of


def origins_of(columns: Mapping[str, Node], scope: Scope) -> dict[str, Origin]:
    """Of those of some new columns that depend on other rows."""

    def origin(formula: Node) -> Origin:
        held = scope.spelled(formula) if formula.has_windows else None
        return Origin(held, uses_of(formula, scope))

    may_depend = (
        (name, origin(formula))
        for name, formula in columns.items()
        if formula.has_windows or scope.rows.origins or any(n.fitted_to for n in walk(formula))
    )
    return {
        name: made
        for name, made in may_depend
        if made.formula or any(use.is_across_rows for use in made.uses)
    }


def with_stored(scope: Scope, columns: Iterable[tuple[str, pl.Series, Node]]) -> RowSet:
    """The rows, with these values of these formulas. A name that is taken gets a number."""
    rows, added, origins = scope.rows, list[pl.Series](), dict(scope.rows.origins)
    taken = {normalised_name(name) for name in (*rows.names, *stats_of(rows.kind.subject))}
    for name, cells, formula in columns:
        held = scope.spelled(formula)
        if all(origin.formula != held for origin in origins.values()):
            names = (name if n == 1 else f"{name} ({n})" for n in count(1))
            free = next(
                n for n in names if normalised_name(n) not in taken and not PATTERN.fullmatch(n)
            )
            taken.add(normalised_name(free))
            added.append(cells.alias(free))
            origins[free] = Origin(held, uses_of(formula, scope))
    return evolve(rows.with_columns(added), origins=origins) if added else rows


def with_windows_stored(scope: Scope, *formulas: Node) -> RowSet:
    """The rows, with a column for each window function and each function in some formulas."""

    def is_settled(node: Node) -> bool:
        return node.is_of_a_model or scope.column_of(node) is not None

    parts = (part for part in walk(*formulas, stop=is_settled) if not is_settled(part))
    return with_stored(
        scope,
        (
            (
                part.name if isinstance(part, Named) else name_of(part.function),
                scope.cells(part),
                part,
            )
            for part in parts
            if isinstance(part, Named | Call)
        ),
    )
