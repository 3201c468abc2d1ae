"""What users hand to `fit` and its kin, as a formula and a table or a scan."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import polars as pl
from attrs import evolve

from frozenrope.core.errors import FrozenropeError
from frozenrope.models.formula import Formula
from frozenrope.numeric.inputs import Sample, require_aligned, vector
from frozenrope.tables.columns import HIDDEN, resolve
from frozenrope.tables.expression import Column, Node, column_names, rewritten
from frozenrope.tables.frames import Frame, not_a_frame, tidy, to_polars
from frozenrope.tables.kinds import ROWS
from frozenrope.tables.records import Row
from frozenrope.tables.scan import Scan
from frozenrope.tables.stat import Condition, Interaction, Stat, Term, column
from frozenrope.tables.table import Table

R = TypeVar("R")

Untyped: TypeAlias = Table[Row] | Scan | Frame
# The overloads of each public function tie its terms to its data; past them, only run time can.
AnyTerm: TypeAlias = Term[Any]
AnyTable: TypeAlias = Table[Any]

WEIGHTS = f"{HIDDEN}weights"


def understood(
    y: object,
    on: object,
    data: object,
    intercept: bool,
    weights: AnyTerm | str | Sample | None,
    clusters: object = None,
    keys: Sequence[object] = (),
) -> tuple[Formula[Any], AnyTable | Scan, list[AnyTerm]]:
    """The formula, the data, and any grouping keys, each checked against the others."""
    if isinstance(on, str | Term | set | frozenset) or not isinstance(on, Iterable):
        raise FrozenropeError("on takes a list of terms, even of one: write on=[...].")
    if not isinstance(data, Table | Scan | Mapping) and not hasattr(data, "shape"):
        raise not_a_frame(data)
    subject = data.kind.subject if isinstance(data, Table) else ROWS.subject

    def term(given: object) -> AnyTerm:
        return term_for(given, subject)

    by_stat = isinstance(weights, Term | str)
    formula = Formula(
        numeric(term(y), "The response"),
        tuple(map(term, on)),
        intercept,
        numeric(term(weights), "weights") if by_stat else None,
        None if clusters is None else term(clusters),
    )
    groups = [term(key) for key in keys]
    needed = [*formula.column_names, *(name for key in groups for name in column_names(key.node))]
    table = data if isinstance(data, Table | Scan) else tidy(to_polars(data, needed))
    names = table.frame.columns if isinstance(table, Table) else table.columns
    formula = evolve(
        formula,
        response=spelled(formula.response, names),
        on=tuple(spelled(each, names) for each in formula.on),
    )
    if weights is None or by_stat:
        return formula, table, groups
    weighted = _with_weights(table, data, weights)
    return (
        evolve(formula, weights=Stat(Column(WEIGHTS), None, "the given weights")),
        weighted,
        groups,
    )


def term_for(given: object, subject: str) -> AnyTerm:
    """A term that applies to these records. A bare name is a column, but only of a user's table."""
    if isinstance(given, str) and subject == ROWS.subject:
        return column(given)
    if not isinstance(given, Term):
        wanted = "a stat or a column's name" if subject == ROWS.subject else f"a stat of {subject}"
        raise FrozenropeError(f"Each term must be {wanted}, not {given!r:.40}.")
    given.require_subject(subject)
    return given


def spelled(term: Term[R], names: Sequence[str]) -> Term[R]:
    """A term with its columns spelled as the table has them, so that it can be looked up."""

    def rule(node: Node) -> Node | None:
        return Column(resolve(node.name, names)) if isinstance(node, Column) else None

    if isinstance(term, Interaction):
        term = evolve(term, factors=tuple(spelled(each, names) for each in term.factors))
    return evolve(term, node=rewritten(term.node, rule))


def in_memory(data: Table[R] | Scan, needed: Iterable[str]) -> AnyTable:
    """A table that holds these columns, for what can't be done a batch at a time."""
    return data if isinstance(data, Table) else data.collect(*needed)


def numeric(term: AnyTerm, role: str) -> AnyTerm:
    if not isinstance(term, Stat | Condition):
        raise FrozenropeError(f"{role} must be a number for each row, and {term.name} is a label.")
    return term


def _with_weights(table: AnyTable | Scan, data: object, weights: object) -> AnyTable:
    if isinstance(table, Scan):
        raise FrozenropeError("A scan's weights must be one of its columns, or a stat of them.")
    require_aligned(data=data, weights=weights)
    values = vector(weights, "weights")
    if len(values) != len(table):
        raise FrozenropeError(
            f"weights has {len(values):,} values for {len(table):,} rows, totals aside; "
            "give one for each, or name a column."
        )
    return evolve(table, frame=table.frame.with_columns(pl.Series(WEIGHTS, values.copy())))
