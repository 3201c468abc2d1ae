"""Choosing a table's rows, their order, and its columns."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import Never

import numpy as np
import polars as pl
import toolz
from attrs import evolve

from frozenrope.core import FrozenropeError, counted, nearest
from frozenrope.tables.expressions import (
    ColumnNode,
    Includes,
    Member,
    Node,
    Scope,
    column_node,
    columns_read,
    renamed,
    sortable,
    to_rank,
    walk,
)
from frozenrope.tables.folds import (
    key_frame,
    met_in_part,
    require_unambiguous,
    windows_behind,
    with_part_values,
)
from frozenrope.tables.rows import JOINER, PATTERN, RowSet, as_strings, is_among, normalised_name
from frozenrope.tables.stats import Label, Stat, Term
from frozenrope.tables.verbs.printing import values_of


def meeting(rows: RowSet, condition: Term[Never]) -> tuple[RowSet, list[str]]:
    """The rows that meet a condition, with notes of unknown rows and of words that no row has."""
    scope = Scope(rows)
    truth = scope.numbers(condition.node)
    notes = [
        *unknown_note(int(np.isnan(truth).sum()), condition.name),
        *_words_not_found(condition.node, scope),
        *met_in_part(scope, condition.node),
    ]
    return scope.with_windows_computed(condition.node).take(truth == 1), notes


def unknown_note(count: int, name: str) -> list[str]:
    return [f"Left out {counted(count, 'row')} where {name} is unknown."] if count else []


def in_order(rows: RowSet, terms: Sequence[Term[Never]], descending: bool) -> RowSet:
    scope = Scope(rows)
    keys = {f"key {i}": sortable(t.node, scope, isinstance(t, Label)) for i, t in enumerate(terms)}
    order = (
        pl.DataFrame(keys)
        .with_row_index()
        .sort(list(keys), descending=descending, nulls_last=True, maintain_order=True)
    )
    return scope.with_windows_computed(*(term.node for term in terms)).take(order["index"])


def best(
    rows: RowSet, stat: Term[Never], count: int, per: Sequence[Term[Never]], descending: bool
) -> tuple[RowSet, int]:
    """The best rows of each group, in order of its keys; and how many lack the stat or a key."""
    scope, nodes = Scope(rows), [term.node for term in per]
    require_unambiguous(scope, *nodes)
    keys, values = key_frame(nodes, scope), to_rank(stat.node, scope).alias("value")
    known = pl.DataFrame([*keys, values, rows.positions.alias("at")]).drop_nulls()
    if per:
        ranked = known.sort("value", descending=descending, maintain_order=True)
        kept = ranked.group_by(keys.columns).head(count).sort(keys.columns, maintain_order=True)
    else:  # only the best need to be put in order
        kept = known.top_k(count, by=["value", "at"], reverse=[not descending, True])
        kept = kept.sort("value", "at", descending=[descending, False])
    taken = scope.with_windows_computed(stat.node, *nodes).take(kept["at"])
    return taken, rows.height - known.height


def distinctly_named(terms: Sequence[Term[Never]]) -> list[Term[Never]]:
    chosen = list(toolz.unique(terms, key=lambda term: term.name))
    if len(chosen) < len({(term.name, term.node) for term in terms}) or not chosen:
        raise FrozenropeError(
            "Give one stat or more, each with a name of its own; see .named(...)."
        )
    for name in (term.name for term in chosen if PATTERN.fullmatch(term.name)):
        raise FrozenropeError(f"A column can't be called {name!r}; give it another name.")
    return chosen


def only(rows: RowSet, terms: Sequence[Term[Never]]) -> RowSet:
    """Just these terms, as columns under their names."""
    scope = Scope(rows)
    plain = {rows.column(t.node.name).name: t.name for t in terms if isinstance(t.node, ColumnNode)}
    made = evolve(rows.renamed(plain), frame=pl.DataFrame([values_of(t, scope) for t in terms]))
    typed = tuple(((term.subject, term.node), term.name) for term in terms if term.subject)
    windows = tuple(
        (term.name, renamed(each, lambda name: plain.get(name, name)))
        for term in terms
        for each in windows_behind(term.node, rows)
    )
    made = evolve(made, roles=evolve(made.roles, selected=typed, windows=windows))
    return with_part_values(scope, {term.name: term.node for term in terms}, made)


def with_values(rows: RowSet, terms: Sequence[Term[Never]]) -> RowSet:
    """The rows with a column for each term. One of a user's own of that name is replaced."""
    scope, fields = Scope(rows), rows.kind.fields
    spelling = {} if fields else {normalised_name(name): name for name in rows.names}
    added = {
        spelling.get(normalised_name(term.name), term.name): term
        for term in distinctly_named(terms)
        if term.node != column_node(term.name)
    }
    for name in added.keys() & fields:
        raise FrozenropeError(f"Every record has its own {name}; rename the stat with .named(...).")
    made = scope.with_windows_computed(*(term.node for term in terms))
    made = made.with_columns(values_of(term, scope).alias(name) for name, term in added.items())
    replaced = {normalised_name(name) for name in added if name in rows.names}

    def is_current(key: Hashable) -> bool:
        names = columns_read(key) if isinstance(key, Node) else [str(key)]
        return replaced.isdisjoint(map(normalised_name, rows.names if names is None else names))

    selected = tuple(each for each in made.roles.selected if is_current(each[1]))
    earlier = (each for each in rows.roles.windows if each[0] not in added)
    windows = ((n, each) for n, term in added.items() for each in windows_behind(term.node, rows))
    made = evolve(
        made,
        faults=toolz.keyfilter(is_current, made.faults),
        notations=toolz.keyfilter(is_current, made.notations),
        computed=toolz.keyfilter(is_current, made.computed),
        roles=evolve(made.roles, selected=selected, windows=(*earlier, *windows)),
    )
    return with_part_values(scope, {name: term.node for name, term in added.items()}, made)


def as_column(term: Term[Never]) -> Term[Never]:
    """The column that holds a term's values, printed as the term is."""
    return Stat(column_node(term.name), None, term.name, style=term.style)


def _words_not_found(condition: Node, scope: Scope) -> Iterator[str]:
    """A note for each value that a condition looks for in a column of words, and no row has."""
    for test in walk(condition):
        if not (isinstance(test, Member | Includes) and isinstance(test.operands[0], ColumnNode)):
            continue
        name, cells = test.operands[0].name, scope.cells(test.operands[0])
        keys = test.keys if isinstance(test, Member) else (test.part,)
        words = [key for key in keys if isinstance(key, str) or cells.dtype == pl.String]
        if not (words and scope.height) or (len(keys) == 1 and scope.cells(test).any()):
            continue
        known = cells.drop_nulls().unique()
        if isinstance(test, Includes):
            known = as_strings(known).str.split(JOINER).explode().drop_nulls().unique()
        for word in islice((word for word in words if not is_among(known, [word]).any()), 3):
            yield f"No row has {name} {word!r}. {nearest(str(word), as_strings(known.sort()))}"
