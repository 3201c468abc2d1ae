"""Choosing a store's rows, their order, and its columns."""

from collections.abc import Iterator, Sequence
from typing import Never

import numpy as np
import polars as pl
import toolz
from attrs import evolve

from frozenrope.core.errors import FrozenropeError, counted, nearest
from frozenrope.tables.columns import PATTERN, folded
from frozenrope.tables.grouping import key_frame, ready_to_group
from frozenrope.tables.keys import as_strings, is_among, orderable
from frozenrope.tables.nodes import (
    JOINER,
    Column,
    Includes,
    Member,
    Node,
    cells,
    column_names,
    column_node,
    fixed,
    numbers,
    parts_of,
)
from frozenrope.tables.printing import values_of
from frozenrope.tables.stat import Label, Stat, Term
from frozenrope.tables.stints import beside_their_totals, is_by_place, met_in_part
from frozenrope.tables.store import Faults, Store


def meeting(rows: Store, condition: Term[Never]) -> tuple[Store, list[str]]:
    """The rows that meet a condition, with notes of unknown rows and of words that no row has."""
    rows = fixed(rows, condition.node)
    truth = numbers(condition.node, rows)
    notes = [
        *unknown_note(int(np.isnan(truth).sum()), condition.name),
        *_strangers(condition.node, rows),
        *met_in_part(rows, condition.node),
    ]
    return rows.take(truth == 1).on_their_own(), notes


def unknown_note(count: int, name: str) -> list[str]:
    return [f"Left out {counted(count, 'row')} where {name} is unknown."] if count else []


def in_order(rows: Store, terms: Sequence[Term[Never]], descending: bool) -> Store:
    rows = fixed(rows, *(term.node for term in terms))
    keys = pl.DataFrame({f"key {i}": _sortable(term, rows) for i, term in enumerate(terms)})
    order = keys.with_row_index().sort(
        keys.columns, descending=descending, nulls_last=True, maintain_order=True
    )
    return rows.take(order["index"])


def by_place(rows: Store, keys: Sequence[Node]) -> tuple[Store, list[str]]:
    """Every row, but as its stints if the keys tell places apart."""
    if is_by_place(rows, keys):
        return ready_to_group(rows, keys)
    rows = fixed(rows, *keys)
    return beside_their_totals(rows, key_frame(keys, rows)), []


def still_fixed(whole: Store, stores: Sequence[Store]) -> Store:
    """Stacked rows, where those that had a value fixed keep it, and the others see all the rows."""
    nodes = {key for each in stores for key in each.marks if isinstance(key, Node)} - {*whole.marks}
    ends = np.cumsum([each.height for each in stores]).tolist()

    def values(node: Node) -> pl.Series:
        fresh = cells(node, whole)
        parts = (
            each.marks.get(node, fresh[end - each.height : end]).to_frame("cells")
            for each, end in zip(stores, ends, strict=True)
        )
        return pl.concat(parts, how="vertical_relaxed").to_series()

    return whole.marked({node: values(node) for node in nodes if node.looks_across_rows})


def distinctly_named(terms: Sequence[Term[Never]]) -> list[Term[Never]]:
    chosen = list(toolz.unique(terms, key=lambda term: term.name))
    if len(chosen) < len({(term.name, term.node) for term in terms}) or not chosen:
        raise FrozenropeError("Give one stat or more, each with a name of its own.")
    for name in (term.name for term in chosen if PATTERN.fullmatch(term.name)):
        raise FrozenropeError(f"A column can't be called {name!r}; give it another name.")
    return chosen


def only(rows: Store, terms: Sequence[Term[Never]]) -> Store:
    """Just these terms, as columns under their names."""
    plain = {rows.column(t.node.name).name: t.name for t in terms if isinstance(t.node, Column)}
    with_windows = fixed(rows, *(term.node for term in terms))
    frame = pl.DataFrame([values_of(term, with_windows) for term in terms])
    return evolve(rows.renamed(plain), frame=frame)


def with_values(rows: Store, terms: Sequence[Term[Never]], fields: Sequence[str]) -> Store:
    """The rows with a column for each term. One of a user's own of that name is replaced."""
    rows, taken = fixed(rows, *(term.node for term in terms)), {folded(n): n for n in rows.names}
    added = [term for term in distinctly_named(terms) if term.node != column_node(term.name)]
    for name in (term.name for term in added if term.name in fields):
        raise FrozenropeError(f"Every record has its own {name}; rename the stat with .named(...).")
    spelled = (t.name if fields else taken.get(folded(t.name), t.name) for t in added)
    columns = [values_of(term, rows).alias(name) for term, name in zip(added, spelled, strict=True)]
    replaced = {folded(each.name) for each in columns if each.name in rows.names}
    stale = [
        key
        for key in rows.marks
        if (isinstance(key, Node) and replaced & {*map(folded, column_names(key))})
        or (isinstance(key, Faults) and folded(key.column) in replaced)
    ]
    notations = tuple(each for each in rows.notations if folded(each.column) not in replaced)
    return evolve(rows.with_columns(columns).unmarked(stale), notations=notations)


def as_column(term: Term[Never]) -> Term[Never]:
    """The column that holds a term's values, printed as the term is."""
    return Stat(column_node(term.name), None, term.name, style=term.style)


def _sortable(term: Term[Never], rows: Store) -> pl.Series:
    """A stat's column that holds numbers as text sorts as numbers, or else names its bad cell."""
    values = cells(term.node, rows)
    if values.dtype != pl.String or not isinstance(term.node, Column):
        return values
    if long_ids := orderable(values, values):
        return long_ids[0]
    is_castable = values.cast(pl.Float64, strict=False).count() == values.count()
    is_mostly_figures = 2 * values.str.contains(r"^[\W\d]+$").sum() >= values.count()
    is_numeric = is_castable or (is_mostly_figures and Faults(values.name) in rows.marks)
    return rows.numeric(values.name) if is_numeric and not isinstance(term, Label) else values


def _strangers(condition: Node, rows: Store) -> Iterator[str]:
    """A note for each word that a condition looks for and no row has."""
    sought: dict[Node, Sequence[object]] = {e: e.keys for e in parts_of(condition, Member)}
    sought |= {each: [each.part] for each in parts_of(condition, Includes)}
    for test, keys in sought.items():
        words, (operand,) = [key for key in keys if isinstance(key, str)], test.operands
        if not (words and rows.height and isinstance(operand, Column)):
            continue
        known = cells(operand, rows).drop_nulls().unique()
        if isinstance(test, Includes):
            known = as_strings(known).str.split(JOINER).explode().drop_nulls().unique()
        for word in [word for word in words if not is_among(known, [word]).any()][:3]:
            yield f"No row has {operand.name} {word!r}. {nearest(word, as_strings(known.sort()))}"
