"""Where a prediction is asked for: a table, a frame, one record, or values given by hand."""

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import Protocol, TypeVar

import numpy as np
import polars as pl
from attrs import evolve

from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.models.arguments import in_memory, term_for
from frozenrope.models.formula import Formula
from frozenrope.numeric.design import with_ones
from frozenrope.numeric.inputs import Array, finite_vector
from frozenrope.tables.columns import HIDDEN, folded
from frozenrope.tables.expression import Column, Key, Node, column_names, numbers, rewritten
from frozenrope.tables.frames import is_column, to_polars, with_innings, with_numbers
from frozenrope.tables.kinds import ROWS
from frozenrope.tables.records import Pair, Row, record_frame, subject_of
from frozenrope.tables.scan import Scan
from frozenrope.tables.stat import Stat, Term
from frozenrope.tables.table import Table

R = TypeVar("R")
K_co = TypeVar("K_co", covariant=True)


class Values(Protocol[K_co]):
    """A dictionary from terms to their values. Unlike `Mapping`, it is covariant in its keys."""

    def items(self) -> Iterable[tuple[K_co, Key]]: ...


def matrix_at(formula: Formula[R], subject: str, at: object) -> tuple[Array, bool]:
    """The predictors' values, NaN where unknown; and whether many rows were asked for."""
    needed = [name for term in formula.on for name in column_names(term.node)]
    if isinstance(at, Table | Scan):
        table = in_memory(at, needed)
        for term in formula.on:
            table.term(term)
        return _matrix(formula, table.frame), True
    if isinstance(at, Mapping) and not any(map(is_column, at.values())):
        return _given(formula, subject, at), False
    if isinstance(at, Row | Pair) or subject_of(at) == subject:
        for term in formula.on:
            term.require_subject(subject_of(at))
        return _matrix(
            formula, record_frame(at, needed).with_columns(pl.Series(HIDDEN, [0]))
        ), False
    if subject != ROWS.subject or not (isinstance(at, Mapping) or hasattr(at, "columns")):
        raise FrozenropeError(
            f"Predict for a table of {subject}, for one of its records, or at one value for each "
            f"stat, as {{stat: value}}; not at {at!r:.40}."
        )
    return _matrix(formula, with_innings(with_numbers(to_polars(at, needed), "."))[0]), True


def _matrix(
    formula: Formula[R],
    frame: pl.DataFrame,
    node_of: Callable[[Term[R]], Node] = attrgetter("node"),
) -> Array:
    levels = tuple((evolve(label, node=node_of(label)), keys) for label, keys in formula.levels)
    known = evolve(formula, levels=levels).known_levels(frame)
    columns = tuple(numbers(node_of(term), frame) for term in formula.predictors())
    return np.asarray(with_ones(columns, frame.height, formula.intercept) * known[:, None])


def _given(formula: Formula[R], subject: str, given: Mapping[object, object]) -> Array:
    """Each given value stands in for its formula wherever that occurs: age gives age² too."""
    numeric = {
        folded(name)
        for term in formula.factors
        if isinstance(term, Stat)
        for name in column_names(term.node)
    }

    def cell(term: Term[R], value: object) -> pl.Series:
        is_number = numeric & {folded(name) for name in column_names(term.node)}
        return pl.Series(finite_vector([value], term.name) if is_number else [value])

    terms = {term_for(key, subject): value for key, value in given.items()}
    return matrix_given(formula, {term.node: cell(term, value) for term, value in terms.items()})


def matrix_given(formula: Formula[R], given: Mapping[Node, pl.Series]) -> Array:
    """The predictors' values when these formulas have these values."""
    names = {_loosely(node): f"{HIDDEN}{i}" for i, node in enumerate(given)}
    frame = pl.DataFrame(
        {names[_loosely(node)]: cells for node, cells in given.items()} or {HIDDEN: [0]}
    )

    def rule(node: Node) -> Node | None:
        name = names.get(_loosely(node))
        return Column(name) if name else None

    def replaced(term: Term[R]) -> Node:
        return rewritten(term.node, rule)

    lacking = [
        term.name
        for term in formula.factors
        if not set(column_names(replaced(term))) <= set(frame.columns)
    ]
    if lacking:
        raise FrozenropeError(f"The prediction needs a value for {listed(lacking)}.")
    return _matrix(formula, frame, replaced)


def _loosely(node: Node) -> Node:
    """A formula without its columns' letter case."""
    return rewritten(node, lambda n: Column(folded(n.name)) if isinstance(n, Column) else None)
