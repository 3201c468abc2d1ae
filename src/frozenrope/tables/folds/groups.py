"""Running folds over groups of rows, in one table or a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import toolz

from frozenrope.numeric import Indices
from frozenrope.tables.expressions import (
    Apply,
    Node,
    Scope,
    key_frame,
    require_unambiguous,
    rewritten,
    walk,
)
from frozenrope.tables.folds.reducers import ALWAYS, Reducer
from frozenrope.tables.folds.stints import credits_stints, split, split_keys, stint_samples
from frozenrope.tables.rows import Provenance


class Groups(NamedTuple):
    keys: pl.DataFrame  # a row for each group, in order
    figures: Scope  # in which a fold's formula gives its value for each group
    unknown: Mapping[Node, int]  # for each reducer, how many of its rows were unknown
    provenance: Provenance

    def numbers(self, rows: pl.DataFrame, height: int) -> Indices:
        """The group of each of some rows of keys."""
        if not self.keys.width:
            return np.zeros(height, np.intp)
        numbered = self.keys.with_row_index("at")
        both = rows.join(numbered, rows.columns, "left", nulls_equal=True, maintain_order="left")
        return both["at"].to_numpy().astype(np.intp)


def reducers_of(*folds: Node) -> list[Reducer]:
    """The leaves of some folds, but not those of any windows inside them."""
    parts = walk(*folds, stop=lambda each: isinstance(each, Reducer))
    return [each for each in parts if isinstance(each, Reducer)]


def merges(*folds: Node) -> bool:
    """Whether these folds can be run a batch at a time."""
    return all(each.merges for each in reducers_of(*folds))


def grouped(
    batches: Iterable[tuple[Scope, Provenance]], keys: Sequence[Node], folds: Sequence[Node]
) -> Groups:
    """Each group's figures. With more than one batch, every reducer must merge."""
    reducers, names = reducers_of(*folds), [f"key {i}" for i in range(len(keys))]
    unknown: Counter[Node] = Counter()
    so_far, provenance = None, Provenance()
    for scope, own_provenance in batches:
        states, unknowns = _states(scope, keys, reducers)
        unknown.update(unknowns)
        provenance += own_provenance
        so_far = states if so_far is None else _merged(so_far, states, names, reducers)
    assert so_far is not None  # a source always gives a batch, if an empty one
    results: dict[Node, pl.Series] = {
        each: each.result([so_far[name] for name in _state_names(so_far, i)])
        for i, each in enumerate(reducers)
    }
    return Groups(so_far.select(names), Scope(so_far.height, results), unknown, provenance)


def summed_rows(
    scope: Scope, keys: Sequence[Node], reducer: Reducer
) -> tuple[Indices, Scope, pl.DataFrame]:
    """The rows, or their stints, that a reducer takes: each one's own row, and its keys."""
    if not credits_stints(scope, keys, reducer):
        return np.arange(scope.height), scope, key_frame(keys, scope)
    stints = split(scope, [*keys, *reducer.operands], in_order=False)
    owners = stints.owners.to_numpy().astype(np.intp)
    return owners, stints.scope, split_keys(keys, scope, stints)


def _states(
    scope: Scope, keys: Sequence[Node], reducers: Sequence[Reducer]
) -> tuple[pl.DataFrame, dict[Node, int]]:
    """Each group's state for each reducer, and how many rows each found unknown."""
    of_stints = {i: each for i, each in enumerate(reducers) if credits_stints(scope, keys, each)}
    of_rows = {i: each for i, each in enumerate(reducers) if i not in of_stints}
    found = []
    if of_rows or not of_stints:
        require_unambiguous(scope, *(n for r in of_rows.values() for n in r.operands))
        sampled = {i: reducer.samples(scope) for i, reducer in of_rows.items()}
        found.append(_reduced(scope.height, key_frame(keys, scope), of_rows, sampled))
    if of_stints:
        nodes = [*keys, *(each for reducer in of_stints.values() for each in reducer.operands)]
        stints = split(scope, nodes, in_order=False)
        by = split_keys(keys, scope, stints)
        sampled = {i: stint_samples(each, stints, by, scope) for i, each in of_stints.items()}
        found.append(_reduced(stints.scope.height, by, of_stints, sampled))
    # If there are two sets, no key is ambiguous, and so both have the same groups.
    columns = {cells.name: cells for states, _ in found for cells in states}
    return pl.DataFrame(columns), toolz.merge(unknown for _, unknown in found)


def _reduced(
    height: int,
    keys: pl.DataFrame,
    reducers: Mapping[int, Reducer],
    sampled: Mapping[int, tuple[list[pl.Series], int]],
) -> tuple[pl.DataFrame, dict[Node, int]]:
    # A sample that reducers share is one column, so that Polars can share their work on it.
    columns = {f"sample {id(each)}": each for samples, _ in sampled.values() for each in samples}
    frame = pl.DataFrame({**keys.to_dict(), **columns} or [pl.zeros(height, eager=True)])
    states = {
        i: reducers[i].state([pl.col(f"sample {id(each)}") for each in samples])
        for i, (samples, _) in sampled.items()
    }
    unknown: dict[Node, int] = {reducers[i]: count for i, (_, count) in sampled.items()}
    return _aggregated(frame, keys.columns, states), unknown


def _merged(
    a: pl.DataFrame, b: pl.DataFrame, keys: Sequence[str], reducers: Sequence[Reducer]
) -> pl.DataFrame:
    both = pl.concat([a, b], how="diagonal_relaxed")
    states = {i: r.merged([*map(pl.col, _state_names(both, i))]) for i, r in enumerate(reducers)}
    return _aggregated(both, keys, states)


def _aggregated(
    frame: pl.DataFrame, keys: Sequence[str], states: Mapping[int, Sequence[pl.Expr]]
) -> pl.DataFrame:
    """Eagerly: the streaming engine is quicker, but its sums differ from one run to the next."""
    named = [e.alias(f"{i} {j}") for i, state in states.items() for j, e in enumerate(state)]
    return (
        frame.group_by(keys).agg(named).sort(keys, nulls_last=True) if keys else frame.select(named)
    )


def _state_names(frame: pl.DataFrame, reducer: int) -> list[str]:
    return [name for name in frame.columns if name.startswith(f"{reducer} ")]


def restricted(fold: Node, condition: Node) -> Node:
    """A fold of only the rows that meet a condition."""

    def rule(node: Node) -> Node | None:
        if not isinstance(node, Reducer):
            return None
        picks, *samples = node.operands
        both = condition if picks == ALWAYS else Apply((picks, condition), "and")
        return node.with_operands([both, *samples])

    return rewritten(fold, rule)
