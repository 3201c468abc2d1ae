"""Where a prediction is asked for: a table, a frame, one record, or values given by hand."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import date, time
from typing import NamedTuple, Never, Protocol, TypeAlias, TypeVar

import polars as pl

from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.models.arguments import in_memory, term_for
from frozenrope.models.predicting import NO_LEVEL, Predictor
from frozenrope.numeric.inputs import finite_vector, vector
from frozenrope.reading.converting import as_remembered, tidy_words
from frozenrope.reading.frames import is_column, raw_frame, series_of, without_categories
from frozenrope.tables.across import needs_other_rows
from frozenrope.tables.columns import folded, resolve
from frozenrope.tables.keys import as_key, series_of_keys
from frozenrope.tables.nodes import (
    Column,
    Node,
    column_names,
    constant,
    renamed,
    rewritten,
    store_of_record,
    windows,
)
from frozenrope.tables.records import Pair, Row, Subject, subject_name, subject_of
from frozenrope.tables.scan import Scan
from frozenrope.tables.stat import Label, Stat, Term
from frozenrope.tables.store import Store
from frozenrope.tables.table import Table

K_co = TypeVar("K_co", covariant=True)
V_co = TypeVar("V_co", covariant=True)
K_contra = TypeVar("K_contra", contravariant=True)
R = TypeVar("R")
Number: TypeAlias = float | date | time


class Values(Protocol[K_co, V_co]):
    """A dictionary from terms to their values. Unlike `Mapping`, it is covariant in its keys."""

    def items(self) -> Iterable[tuple[K_co, V_co]]: ...


class LabelledValues(Protocol[R, K_contra, V_co]):
    """The same with a label among its keys, which is what allows text among its values."""

    def __getitem__(self, key: Label[R, K_contra], /) -> V_co: ...
    def items(self) -> Iterable[tuple[Term[R], V_co]]: ...


class NewRows(NamedTuple):
    rows: Store
    are_many: bool


def points_at(
    at: object, predictor: Predictor, subject: Subject, needed: Sequence[Term[Never]]
) -> NewRows:
    """Rows on which the needed terms have values."""
    nodes, pandas = [term.node for term in needed], sys.modules.get("pandas")
    if isinstance(at, Table | Scan):
        for term in needed:
            term.require_subject(at.subject)
        return NewRows(predictor.as_fitted(in_memory(at, nodes)._store), True)
    if isinstance(at, Row | Pair) or subject_of(at) == subject:
        for term in needed:
            term.require_subject(subject_of(at))
        if any(windows(*nodes)):
            raise needs_other_rows("one record", "predict for the whole table")
        return NewRows(store_of_record(at, *nodes), False)
    if subject is Row and pandas and isinstance(at, pandas.Series):
        return NewRows(_of_frame(at.to_frame().T, predictor, nodes), False)
    if isinstance(at, Mapping) and (subject is not Row or not _is_a_frame(at)):
        return _given(
            {term_for(key, subject): value for key, value in at.items()}, predictor, needed
        )
    if subject is not Row or not (isinstance(at, Mapping) or hasattr(at, "columns")):
        raise FrozenropeError(
            f"Predict for a table of {subject_name(subject)}, for one of its records, or at one "
            f"value for each stat, as {{stat: value}}; not at a {type(at).__name__}."
        )
    return NewRows(_of_frame(at, predictor, nodes), True)


def _is_a_frame(given: Mapping[object, object]) -> bool:
    return bool(given) and all(isinstance(k, str) and is_column(v) for k, v in given.items())


def _of_frame(frame: object, predictor: Predictor, nodes: Sequence[Node]) -> Store:
    """Every row, with each cell read on its own as the fitted column's were."""
    raw = raw_frame(frame)
    notations = {folded(each.column): each for each in predictor.basis.notations}

    def read(name: str) -> pl.Series:
        cells = without_categories(raw.column(resolve(name, raw.names)))
        notation = notations.get(folded(name))
        is_a_level = cells.dtype == pl.String and any(
            key.node == Column((), name) for key in predictor.keys
        )
        return (
            as_remembered(cells, notation) if notation and not is_a_level else tidy_words(cells)
        ).alias(name)

    return Store(pl.DataFrame([read(name) for name in column_names(*nodes)]), len(raw.index))


def _given(
    given: Mapping[Term[Never], object], predictor: Predictor, needed: Sequence[Term[Never]]
) -> NewRows:
    """Each given value stands in for its formula wherever that occurs: age gives age² too."""
    spelling = {folded(name): name for name in column_names(*(term.node for term in needed))}
    numeric = set(column_names(*(term.node for term in needed if isinstance(term, Stat))))
    fixed: dict[Hashable, pl.Series] = {}
    for term, value in given.items():
        node = renamed(term.node, lambda name: spelling.get(folded(name), name))
        is_number = bool(numeric & set(column_names(node))) and not isinstance(term, Label)
        if is_column(value) and isinstance(value, Iterable):
            fixed[node] = (
                pl.Series(vector(value, term.name).copy()) if is_number else series_of("", value)
            )
        else:
            fixed[node] = (
                pl.Series(finite_vector([value], term.name))
                if is_number
                else series_of_keys([as_key(value)])
            )
    lengths = {len(fixed[k]) for k, v in zip(fixed, given.values(), strict=False) if is_column(v)}
    if len(lengths) > 1:
        raise FrozenropeError(f"The lists of values differ in length: {listed(sorted(lengths))}.")
    fixed_labels = {label for each in predictor.basis.fitted_levels for label in each.labels}
    lacking = [term for term in needed if not _is_determined(term.node, fixed)]
    shrunk = [term for term in lacking if term in predictor.keys and term not in fixed_labels]
    if names := [term.name for term in lacking if term not in shrunk]:
        raise FrozenropeError(f"The prediction needs a value for {listed(names)}.")
    fixed |= {term.node: pl.Series([NO_LEVEL]) for term in shrunk}
    height = next(iter(lengths), 1)
    margin = tuple(
        (k, v if len(v) == height else v.new_from_index(0, height)) for k, v in fixed.items()
    )
    return NewRows(Store(pl.DataFrame(), height, margin=margin), bool(lengths))


def _is_determined(node: Node, fixed: Mapping[Hashable, pl.Series]) -> bool:
    rest = rewritten(node, lambda part: constant(0) if part in fixed else None)
    return not column_names(rest) and not any(windows(rest))
