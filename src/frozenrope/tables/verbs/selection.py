"""Choosing a table's rows, their order, and its columns."""

import math
from collections.abc import Iterator, Sequence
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
    Named,
    Node,
    Scope,
    column_node,
    key_frame,
    mixed_keys,
    outermost,
    require_unambiguous,
    sortable,
    to_rank,
    walk,
)
from frozenrope.tables.folds import numerators, origins_of, with_part_values, with_stored
from frozenrope.tables.rows import (
    JOINER,
    PATTERN,
    Origin,
    RowSet,
    as_strings,
    is_among,
    normalised_name,
    spanned,
    spelling,
    stats_of,
)
from frozenrope.tables.stats import Label, Stat, Term
from frozenrope.tables.verbs.printing import values_of


def meeting(rows: RowSet, condition: Term[Never]) -> tuple[RowSet, list[str]]:
    """The rows that meet a condition, with notes of unknown rows and of words that no row has."""
    scope = Scope(rows)
    truth = scope.numbers(condition.node)
    notes = [
        *unknown_note(int(np.isnan(truth).sum()), condition.name),
        *_words_not_found(condition.node, scope),
    ]
    windows = outermost(
        lambda n: isinstance(n, Named) or scope.column_of(n) is not None, condition.node
    )
    stats = [Term[Never](n, None, n.name) for n in windows if isinstance(n, Named)]
    is_named = isinstance(condition.node, Named)
    return keeping(scope, [condition] if is_named else stats).take(truth == 1), notes


def keeping(scope: Scope, terms: Sequence[Term[Never]]) -> RowSet:
    """The rows, with a column for each of these terms that has a window function in it."""
    windows = (term for term in terms if term.node.has_windows)
    return with_stored(scope, ((term.name, values_of(term, scope), term.node) for term in windows))


def unknown_note(count: int, name: str) -> list[str]:
    return [f"Left out {counted(count, 'row')} where {name} is unknown."] if count else []


def in_order(rows: RowSet, terms: Sequence[Term[Never]], descending: bool) -> RowSet:
    scope = Scope(rows)
    keys = {f"key {i}": sortable(t.node, scope, isinstance(t, Label)) for i, t in enumerate(terms)}
    order = (
        pl.DataFrame({name: _as_numbers(cells, descending) for name, cells in keys.items()})
        .with_row_index()
        .sort(list(keys), descending=descending, nulls_last=True, maintain_order=True)
    )
    return keeping(scope, terms).take(order["index"])


def _as_numbers(key: pl.Series, descending: bool) -> pl.Series:
    """In the same order, with unknowns last. Text and nulls make a sort several times slower."""
    if key.dtype == pl.String and key.n_unique() < len(key) / 10:
        return key.cast(pl.Enum(key.unique().drop_nulls().sort())).to_physical()
    return key.fill_null(-math.inf if descending else math.inf) if key.dtype.is_float() else key


def best(
    rows: RowSet, stat: Term[Never], count: int, per: Sequence[Term[Never]], descending: bool
) -> tuple[RowSet, int]:
    """The best rows of each group, in order of its keys; and how many lack the stat or a key."""
    scope, nodes = Scope(rows), [term.node for term in per]
    require_unambiguous(scope, stat.node)
    keys, values = key_frame(nodes, scope), to_rank(stat.node, scope).alias("value")
    known = pl.DataFrame([*keys, values, rows.positions.alias("at")]).drop_nulls()
    if per:
        ranked = known.sort("value", descending=descending, maintain_order=True)
        kept = ranked.group_by(keys.columns).head(count).sort(keys.columns, maintain_order=True)
    else:  # only the best need to be put in order
        kept = known.top_k(count, by=["value", "at"], reverse=[not descending, True])
        kept = kept.sort("value", "at", descending=[descending, False])
    return keeping(scope, [*per, stat]).take(kept["at"]), rows.height - known.height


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
    scope, formulas = Scope(rows), {term.name: term.node for term in terms}
    plain = {rows.column(t.node.name).name: t.name for t in terms if isinstance(t.node, ColumnNode)}
    made = evolve(rows.renamed(plain), frame=pl.DataFrame([values_of(t, scope) for t in terms]))
    origins = origins_of(formulas, scope)
    origins |= {
        new: rows.origins[old] for old, new in plain.items() if old == new and old in rows.origins
    }
    made = evolve(made, origins={name: _carried(o, terms, scope) for name, o in origins.items()})
    return with_part_values(scope, formulas, made)


def _carried(origin: Origin, terms: Sequence[Term[Never]], scope: Scope) -> Origin:
    """To have seen a column is to have seen each selected stat that is made of it."""
    made_of = [
        (term.name, {spelling(name, scope.rows.names) for name in numerators(term.node)})
        for term in terms
    ]
    uses = {use for use in origin.uses if use.column is None}
    uses |= {
        use._replace(column=n)
        for n, columns in made_of
        for use in origin.uses
        if use.column in columns
    }
    return Origin(origin.formula, frozenset(uses))


def with_values(rows: RowSet, terms: Sequence[Term[Never]]) -> RowSet:
    """The rows with a column for each term. One of a user's own of that name is replaced."""
    scope, fields = Scope(rows), rows.kind.fields
    spelled = {} if fields else {normalised_name(name): name for name in rows.names}
    added = {
        spelled.get(normalised_name(term.name), term.name): term
        for term in distinctly_named(terms)
        if term.node != column_node(term.name)
    }
    formulas, own = {name: term.node for name, term in added.items()}, stats_of(rows.kind.subject)
    for name, formula in formulas.items():
        if name in fields or (name in own and own[name] != scope.spelled(formula)):
            raise FrozenropeError(
                f"Every record has its own {name}; rename the stat with .named(...)."
            )
    made = rows.with_columns(values_of(term, scope).alias(name) for name, term in added.items())
    replaced = {
        n for n, formula in formulas.items() if n in rows.names and scope.column_of(formula) != n
    }

    def current(origin: Origin) -> Origin:
        """A formula of a column that has been replaced no longer means what its column holds."""
        is_stale = any(
            use.column in replaced or (replaced and not use.column) for use in origin.uses
        )
        return origin._replace(formula=None) if is_stale else origin

    origins = toolz.dissoc(rows.origins, *replaced) | origins_of(formulas, scope)
    made = evolve(
        made,
        faults=toolz.dissoc(made.faults, *replaced),
        notations=toolz.dissoc(made.notations, *replaced),
        origins=toolz.valmap(current, origins),
    )
    return with_part_values(scope, formulas, made)


def as_column(term: Term[Never], name: str | None = None) -> Term[Never]:
    """The column that holds a term's values, printed as the term is."""
    return Stat(column_node(name or term.name), None, name or term.name, style=term.style)


def _words_not_found(condition: Node, scope: Scope) -> Iterator[str]:
    """A note for each value that a condition looks for in a column of words, and no row has."""
    for test in walk(condition, stop=lambda node: scope.column_of(node) is not None):
        if not (isinstance(test, Member | Includes) and isinstance(test.operands[0], ColumnNode)):
            continue
        name, cells = test.operands[0].name, scope.cells(test.operands[0])
        keys = test.keys if isinstance(test, Member) else (test.part,)
        words = [key for key in keys if isinstance(key, str) or cells.dtype == pl.String]
        if not (words and scope.height):
            continue
        known = cells.drop_nulls().unique()
        if mixed := mixed_keys(test.operands[0], scope.rows):
            known = pl.concat(
                [known, spanned(scope.rows, mixed[0])[mixed[0]].drop_nulls()]
            ).unique()
        elif isinstance(test, Includes):
            known = as_strings(known).str.split(JOINER).explode().drop_nulls().unique()
        for word in islice((word for word in words if not is_among(known, [word]).any()), 3):
            yield f"No row has {name} {word!r}. {nearest(str(word), as_strings(known.sort()))}"
