"""Running folds over groups of rows, in one table or a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from frozenrope.core.errors import FrozenropeError
from frozenrope.tables.nodes import (
    Apply,
    Column,
    Constant,
    Node,
    cells,
    column_names,
    fixed,
    parts_of,
    rewritten,
    windows,
)
from frozenrope.tables.provenance import Provenance
from frozenrope.tables.reducers import ALWAYS, KnownRows, Pooled, Reducer, with_samples
from frozenrope.tables.stints import Once, counted_once, is_by_place
from frozenrope.tables.store import Mark, Store


class Groups(NamedTuple):
    keys: pl.DataFrame  # a row for each group, in order
    figures: Store  # on which a fold's formula gives its value for each group
    unknown: Mapping[Node, int]  # for each reducer, how many of its rows were unknown
    provenance: Provenance


def reducers_of(*folds: Node) -> list[Reducer]:
    """The leaves of some folds, but not those of any windows inside them."""

    def leaves(node: Node) -> list[Reducer]:
        return [node] if isinstance(node, Reducer) else reducers_of(*node.operands)

    return list(dict.fromkeys(leaf for fold in folds for leaf in leaves(fold)))


def ready_to_group(
    rows: Store, keys: Sequence[Node], used: Sequence[Node] = ()
) -> tuple[Store, list[str]]:
    """The rows to group. Windows see all of them first, but for those that go by place too."""
    across = [each for each in windows(*keys, *used) if not is_by_place(rows, [each])]
    return counted_once(fixed(rows, *across), keys)


def key_frame(keys: Sequence[Node], rows: Store) -> pl.DataFrame:
    return pl.DataFrame([_key_cells(key, rows).alias(f"key {i}") for i, key in enumerate(keys)])


def _key_cells(key: Node, rows: Store) -> pl.Series:
    """Two players of one name are two groups, and the name of each is followed by his id."""
    name, person = rows.roles.name, rows.roles.person
    if not (name and person and person == rows.roles.identity and key == Column((), name)):
        return cells(key, rows)
    is_shared = pl.col(person).n_unique().over(name) > 1
    apart = pl.when(is_shared).then(pl.format("{} ({})", name, person)).otherwise(name)
    return rows.frame.select(apart).to_series()


def merges(*folds: Node) -> bool:
    """Whether these folds can be run a batch at a time."""
    return all(each.merges for each in reducers_of(*folds))


def grouped(
    batches: Iterable[tuple[Store, Provenance]], keys: Sequence[Node], folds: Sequence[Node]
) -> Groups:
    """Each group's figures. With more than one batch, every reducer must merge."""
    reducers, names = reducers_of(*folds), [f"key {i}" for i in range(len(keys))]
    unknown: Counter[Node] = Counter()
    so_far, provenance = None, Provenance()
    for batch, said in batches:
        rows, notes, counting = _counting_once(batch, keys, reducers)
        part, unknowns = _states(rows, keys, counting)
        unknown.update(dict(zip(reducers, unknowns, strict=True)))
        provenance += said.noting(notes)
        so_far = part if so_far is None else _merged(so_far, part, names, reducers)
    assert so_far is not None  # a source always gives a batch, if an empty one
    done = so_far.sort(names, nulls_last=True) if keys else so_far
    results = [
        (r, r.result([done[n] for n in _state_names(done, i)])) for i, r in enumerate(reducers)
    ]
    figures = Store(pl.DataFrame(), done.height, margin=tuple(results))
    return Groups(done.select(names), figures, unknown, provenance)


def _counting_once(
    rows: Store, keys: Sequence[Node], reducers: Sequence[Reducer]
) -> tuple[Store, list[str], Sequence[Reducer]]:
    """The rows to fold. Where a fold picks by team, a stint counts if its total is not picked."""
    picks = [each.operands[0] for each in reducers]
    if Mark.TOTAL not in rows.marks or is_by_place(rows, keys) or not is_by_place(rows, picks):
        return *ready_to_group(rows, keys, reducers), reducers
    once = [r.with_operands([Once(r.operands[:1]), *r.operands[1:]]) for r in reducers]
    return fixed(rows, *keys, *reducers), [], once


def _states(
    rows: Store, keys: Sequence[Node], reducers: Sequence[Reducer]
) -> tuple[pl.DataFrame, list[int]]:
    """Each group's state for each reducer, and how many rows each found unknown."""
    key_columns, prepared = key_frame(keys, rows), with_samples(rows, reducers)
    sampled = [reducer.samples(prepared) for reducer in reducers]
    # A sample that reducers share is one column, so that Polars can share their work on it.
    columns = {f"sample {id(each)}": each for samples, _ in sampled for each in samples}
    frame = pl.DataFrame(
        {**key_columns.to_dict(), **columns} or [pl.zeros(rows.height, eager=True)]
    )
    states = [
        reducer.state([pl.col(f"sample {id(each)}") for each in samples])
        for reducer, (samples, _) in zip(reducers, sampled, strict=True)
    ]
    return _aggregated(frame, key_columns.columns, states), [unknown for _, unknown in sampled]


def _merged(
    a: pl.DataFrame, b: pl.DataFrame, keys: Sequence[str], reducers: Sequence[Reducer]
) -> pl.DataFrame:
    both = pl.concat([a, b], how="vertical_relaxed")
    states = [r.merged([*map(pl.col, _state_names(both, i))]) for i, r in enumerate(reducers)]
    return _aggregated(both, keys, states)


def _aggregated(
    frame: pl.DataFrame, keys: Sequence[str], states: Sequence[Sequence[pl.Expr]]
) -> pl.DataFrame:
    """Eagerly: the streaming engine is quicker, but its sums differ from one run to the next."""
    named = [e.alias(f"{i} {j}") for i, state in enumerate(states) for j, e in enumerate(state)]
    return frame.group_by(keys).agg(named) if keys else frame.select(named)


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


def pooled(stat: Node, name: str) -> Node:
    """The same formula, of its counts' totals. A rate takes only the rows that have them all."""
    is_rate = divides(stat)

    def counts_of(node: Node) -> list[Node]:
        if isinstance(node, Constant):
            return []
        if isinstance(node, Apply) and (_is_arithmetic(node) or divides(node)):
            return [count for each in node.operands for count in counts_of(each)]
        if not isinstance(node, Column) and (divides(node) or any(windows(node)) or not is_rate):
            raise FrozenropeError(
                f"pooled sums a rate's counts, and {name} is not made of counts alone; "
                "use .average(weights=...)."
            )
        return [node]

    counts = list(dict.fromkeys(counts_of(stat)))
    picks = KnownRows(tuple(counts)) if is_rate else ALWAYS
    return rewritten(stat, lambda n: Pooled((picks, n), is_rate) if n in counts else None)


def _is_arithmetic(node: Node) -> bool:
    return all(isinstance(each, Apply | Column | Constant) for each in parts_of(node, Node))


def divides(node: Node) -> bool:
    divisors = (each.operands[1] for each in parts_of(node, Apply) if each.operator == "/")
    return bool(column_names(*divisors))
