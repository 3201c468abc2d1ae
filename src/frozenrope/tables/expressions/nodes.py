"""A stat's formula as a graph of nodes, and its value on some rows.

A condition is a number too: 1, 0, or NaN where it can't be known.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import ClassVar, Self

import attrs
import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core import FrozenropeError
from frozenrope.numeric import Array, Indices, Mask
from frozenrope.tables.rows import (
    EMPTY,
    ROWS,
    Fault,
    Key,
    Kind,
    RowSet,
    as_labels,
    fault_of,
    field_of,
    finite,
    numbers_of,
    series_of_keys,
)

NUMBERS = (int, float)
ONE_RECORD = Kind[object](object, "record", ROWS.build, ROWS.label)  # it has no other rows


@frozen(eq=False, repr=False)
class Node:
    """Subclasses give `numbers` or `cells`, and the other follows from it."""

    operands: tuple["Node", ...]

    looks_across_rows: ClassVar[bool] = False
    is_a_test: ClassVar[bool] = False  # of a row as a whole, unless it is about where the row was
    reads_as_written: ClassVar[bool] = False  # it takes a label such as A/B for what it says
    reads_the_record: ClassVar[bool] = False  # and so any of its columns

    def numbers(self, scope: "Scope") -> Array:
        return numbers_of(scope.cells(self))

    def cells(self, scope: "Scope") -> pl.Series:
        return pl.Series(scope.numbers(self), nan_to_null=True)

    def of_record(self, record: object) -> float:
        return float(Scope(rows_of_record(record, self)).numbers(self)[0])

    def with_operands(self, operands: Iterable["Node"]) -> Self:
        return evolve(self, operands=tuple(operands))

    @cached_property
    def _settings(self) -> tuple[object, ...]:
        return type(self), *(getattr(self, each.name) for each in attrs.fields(type(self))[1:])

    @cached_property
    def _hash(self) -> int:
        return hash((self._settings, self.operands))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        """Whether the formulas are the same. A part that occurs twice is compared once."""
        pending, seen = [(self, other)], set[tuple[int, int]]()
        for a, b in pending:
            if a is not b and (id(a), id(b)) not in seen:
                if not isinstance(b, Node) or hash(a) != hash(b) or a._settings != b._settings:
                    return False
                seen.add((id(a), id(b)))
                pending += zip(a.operands, b.operands, strict=True)
        return True


class Scope:
    """Formulas' values on some rows. Each is worked out once, however often it occurs.

    A value that is given stands in for its formula. With only such values, a scope needs no rows.
    """

    def __init__(
        self,
        rows: RowSet | int,
        given: Mapping[Node, pl.Series] = EMPTY,
        learned: Mapping[Node, Callable[["Scope"], pl.Series]] = EMPTY,
    ) -> None:
        self._rows = None if isinstance(rows, int) else rows
        self.height = rows if isinstance(rows, int) else rows.height
        self.given, self.learned = given, learned
        self._numbers: dict[Node, Array] = {}
        self._cells: dict[Node, pl.Series] = {}

    @property
    def has_rows(self) -> bool:
        return self._rows is not None

    @property
    def rows(self) -> RowSet:
        if self._rows is None:
            raise needs_other_rows("these values", "give the stat's own value, or a whole table")
        return self._rows

    def numbers(self, node: Node) -> Array:
        """The formula's value on each row. Anything infinite, such as log(0), is missing."""
        if node not in self._numbers:
            known = self._known(node)
            values = node.numbers(self) if known is None else numbers_of(known)
            infinite = np.isinf(values)
            self._numbers[node] = np.where(infinite, np.nan, values) if infinite.any() else values
        return self._numbers[node]

    def cells(self, node: Node) -> pl.Series:
        """The formula's value on each row, in its own type, and null where it is missing."""
        if node not in self._cells:
            found = self._known(node)
            found = node.cells(self) if found is None else found
            is_coded = found.dtype in (pl.Categorical, pl.Enum)
            self._cells[node] = found.cast(pl.String) if is_coded else finite(found)
        return self._cells[node]

    def labels(self, node: Node) -> pl.Series:
        """The formula's value on each row, as a category."""
        return as_labels(self.cells(node))

    def with_windows_computed(self, *nodes: Node) -> RowSet:
        """The rows, which from now on keep their values of these windows and functions."""
        computed: dict[Hashable, pl.Series] = {
            each: self.cells(each)
            for each in walk(*nodes)
            if each.looks_across_rows or each.reads_the_record
        }
        return (
            evolve(self.rows, computed={**self.rows.computed, **computed})
            if computed
            else self.rows
        )

    def knowing(self, learned: Mapping[Node, Callable[["Scope"], pl.Series]]) -> "Scope":
        """The same rows and given values, with other windows answered from what was learned."""
        return Scope(self.height if self._rows is None else self._rows, self.given, learned)

    def take(self, at: Indices | Mask) -> "Scope":
        """The given values alone, of some of the rows."""
        if at.dtype == bool and at.all():
            return Scope(self.height, self.given)
        positions = pl.Series(np.flatnonzero(at) if at.dtype == bool else at)
        return Scope(len(positions), {node: c[positions] for node, c in self.given.items()})

    def _known(self, node: Node) -> pl.Series | None:
        if node in self.given:
            return self.given[node]
        if node in self.learned:
            return self.learned[node](self)
        if node.looks_across_rows and self.rows.kind == ONE_RECORD:
            raise needs_other_rows("one record", "use the whole table")
        return None if self._rows is None else self._rows.computed.get(node)


@frozen(eq=False, repr=False)
class ColumnNode(Node):
    name: str

    def numbers(self, scope: Scope) -> Array:
        return numbers_of(scope.rows.numeric(self.name))

    def cells(self, scope: Scope) -> pl.Series:
        return scope.rows.column(self.name)

    def of_record(self, record: object) -> float:
        cell = field_of(record, self.name)
        if isinstance(cell, NUMBERS):
            return float(cell)
        return math.nan if cell is None else super().of_record(record)


@frozen(eq=False, repr=False)
class Constant(Node):
    value: Key

    def numbers(self, scope: Scope) -> Array:
        return np.full(scope.height, self.of_record(None))

    def cells(self, scope: Scope) -> pl.Series:
        return series_of_keys([self.value]).new_from_index(0, scope.height)

    def of_record(self, record: object) -> float:
        if not isinstance(self.value, NUMBERS):
            raise FrozenropeError(f"{self.value!r} is not a number.")
        return float(self.value)


def column_node(name: str) -> ColumnNode:
    return ColumnNode((), name)


def constant(value: Key) -> Constant:
    return Constant((), value)


def walk(*nodes: Node, stop: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Each part of some formulas once, outermost first, but nothing inside those that `stop`."""
    pending, seen = list(reversed(nodes)), set[Node]()
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            yield each
            pending += () if stop(each) else reversed(each.operands)


def outermost(test: Callable[[Node], bool], *nodes: Node) -> list[Node]:
    return list(filter(test, walk(*nodes, stop=test)))


def column_names(*nodes: Node) -> list[str]:
    return [each.name for each in walk(*nodes) if isinstance(each, ColumnNode)]


def has_windows(*nodes: Node) -> bool:
    return any(each.looks_across_rows for each in walk(*nodes))


def rewritten(node: Node, rule: Callable[[Node], Node | None]) -> Node:
    """The formula with each outermost part that the rule answers for replaced."""

    @cache
    def rewrite(part: Node) -> Node:
        return rule(part) or part.with_operands(map(rewrite, part.operands))

    return rewrite(node)


def renamed(node: Node, rename: Callable[[str], str]) -> Node:
    return rewritten(
        node, lambda n: column_node(rename(n.name)) if isinstance(n, ColumnNode) else None
    )


def rows_of_record(record: object, *nodes: Node) -> RowSet:
    """The fields of a record that some formulas use, as one row."""
    names = column_names(*nodes)
    frame = pl.DataFrame([pl.Series(name, [field_of(record, name)]) for name in names])
    faults = {name: Fault(pl.Series([why])) for name in names if (why := fault_of(record, name))}
    return RowSet(frame, 1, evolve(ONE_RECORD, build=lambda _: [record]), faults=faults)


def needs_other_rows(given: str, hint: str) -> FrozenropeError:
    return FrozenropeError(
        f"This stat looks at other rows, which are not at hand in {given}; {hint}."
    )
