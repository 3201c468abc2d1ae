"""A stat's formula as a graph of nodes, and its value on some rows.

A condition is a number too: 1, 0, or NaN where it can't be known.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, cached_property, partial
from typing import ClassVar, Protocol, Self

import attrs
import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.core import FrozenropeError
from frozenrope.numeric import Array, Indices, Mask
from frozenrope.tables.rows import (
    EMPTY,
    OWNER,
    ROWS,
    Fault,
    Key,
    Kind,
    RowSet,
    alternatives,
    ambiguous,
    as_labels,
    fault_of,
    field_of,
    finite,
    numbers_of,
    series_of_cells,
    series_of_keys,
    spelling,
)

NUMBERS = (int, float)
ONE_RECORD = Kind[object](object, "record", ROWS.build, ROWS.label)  # it has no other rows


@frozen(eq=False, repr=False)
class Node:
    """Subclasses give `numbers` or `cells`, and the other follows from it."""

    operands: tuple["Node", ...]

    looks_across_rows: ClassVar[bool] = False
    is_a_test: ClassVar[bool] = False
    is_of_whole_row: ClassVar[bool] = False  # it has one value, whatever keys the row spans
    reads_the_record: ClassVar[bool] = False  # and so any of its columns
    is_of_a_model: ClassVar[bool] = False  # which has its own rule for the windows inside it

    def numbers(self, scope: "Scope") -> Array:
        return numbers_of(scope.cells(self))

    def cells(self, scope: "Scope") -> pl.Series:
        return pl.Series(scope.numbers(self), nan_to_null=True)

    def of_record(self, record: object) -> float:
        return float(Scope(rows_of_record(record, self)).numbers(self)[0])

    def with_operands(self, operands: Iterable["Node"]) -> Self:
        return evolve(self, operands=tuple(operands))

    def takes_whole_row(self, rows: RowSet) -> bool:
        return self.is_of_whole_row

    @property
    def fitted_to(self) -> tuple["Node", ...]:
        """The responses, on all of some rows, from which it was learned."""
        return ()

    @cached_property
    def has_windows(self) -> bool:
        return self.looks_across_rows or True in [part.has_windows for part in self.operands]

    @cached_property
    def columns(self) -> frozenset[str]:
        """The names of the columns that it reads from its own row, as they were spelled."""
        own = frozenset([self.name] if isinstance(self, ColumnNode) else [])
        return own if self.is_of_whole_row else own.union(*[part.columns for part in self.operands])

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


class UnfittedWindow(FrozenropeError):
    """A model was asked about rows on which it can't know a window's value."""


class WindowRule(Protocol):
    """A model's rule for window functions on the rows that it is asked about."""

    def values(self, window: Node, scope: "Scope") -> pl.Series | None:
        """The window's values; or None, if it may be computed on these rows."""

    def without_lags(self) -> "WindowRule": ...


class Scope:
    """Formulas' values on some rows. Each is worked out once, however often it occurs.

    A value that is given stands in for its formula. With only such values, a scope needs no rows.
    """

    def __init__(
        self,
        rows: RowSet | int,
        given: Mapping[Node, pl.Series] = EMPTY,
        windows: WindowRule | None = None,
    ) -> None:
        self._rows = None if isinstance(rows, int) else rows
        self.height = rows if isinstance(rows, int) else rows.height
        self.given, self.windows = given, windows
        self._numbers: dict[Node, Array] = {}
        self._cells: dict[Node, pl.Series] = {}
        self._ordered: dict[Node, pl.Series] = {}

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
            if found.dtype == pl.Enum:
                self._ordered[node] = found
            is_coded = found.dtype in (pl.Categorical, pl.Enum)
            self._cells[node] = found.cast(pl.String) if is_coded else finite(found)
        return self._cells[node]

    def keys(self, node: Node) -> pl.Series:
        """The same, but values that have an order of their own keep it."""
        cells = self.cells(node)
        return self._ordered.get(node, cells)

    def labels(self, node: Node) -> pl.Series:
        """The formula's value on each row, as a category."""
        return as_labels(self.keys(node))

    def afresh(self, node: Node) -> pl.Series:
        """The formula's value on the rows at hand, even if a column holds it."""
        if self.column_of(node) is None:
            return self.keys(node)
        found = self._found(node)
        return node.cells(self) if found is None else found

    def column_of(self, node: Node) -> str | None:
        """The column that is this very stat, if there is one."""
        if not (self._rows and self._rows.origins and (node.has_windows or not node.operands)):
            return None
        return self._stored.get(self.spelled(node))

    @cached_property
    def spelled(self) -> Callable[[Node], Node]:
        """A formula with its columns spelled as the rows have them."""
        return rewriting(renaming(partial(spelling, names=self.rows.names)))

    def with_rule(self, windows: WindowRule | None) -> "Scope":
        return Scope(self.height if self._rows is None else self._rows, self.given, windows)

    @cached_property
    def without_lags(self) -> "Scope":
        """The same rows, on which a model computes no window at all."""
        strict = self.windows and self.windows.without_lags()
        return self if strict is self.windows else self.with_rule(strict)

    def take(self, at: Indices | Mask) -> "Scope":
        """The given values alone, of some of the rows."""
        chosen = pl.Series(at)
        if at.dtype == bool:
            return Scope(int(chosen.sum()), {n: c.filter(chosen) for n, c in self.given.items()})
        return Scope(len(at), {node: cells[chosen] for node, cells in self.given.items()})

    @cached_property
    def _stored(self) -> dict[Hashable, str]:
        return {origin.formula: name for name, origin in self.rows.origins.items()}

    def _known(self, node: Node) -> pl.Series | None:
        if node not in self.given and (name := self.column_of(node)) is not None:
            return self.rows.frame[name]
        return self._found(node)

    def _found(self, node: Node) -> pl.Series | None:
        """Its values, where those are not simply its own work on its operands."""
        if node in self.given:
            return self.given[node]
        if node.looks_across_rows:
            found = None if self.windows is None else self.windows.values(node, self)
            if found is None and self.rows.kind == ONE_RECORD:
                raise needs_other_rows("one record", "use the whole table")
            return found
        keys = mixed_keys(node, self._rows) if self._rows and node.operands else []
        return self.agreed(node, keys) if keys else None

    def agreed(self, node: Node, keys: Sequence[str]) -> pl.Series:
        """A formula of keys that some rows span, which must be the same for all that each spans."""
        rows, choices = self.rows, alternatives(self.rows, keys)
        owners, given = choices[OWNER], {}
        for part in outermost(lambda n: not (n.operands and keys_read(n, rows)), node):
            name = rows.column(part.name).name if isinstance(part, ColumnNode) else ""
            given[part] = choices[name] if name in keys else self.cells(part)[owners]
        values = Scope(len(owners), given).cells(node)
        agreed = values.filter(owners.is_first_distinct())
        is_unclear = values.ne_missing(agreed[owners])
        for key in keys:
            is_unclear |= values.is_null() & choices[key].is_null() & rows.are_mixed(key)[owners]
        if is_unclear.any():
            raise ambiguous(rows, owners.filter(is_unclear)[0], keys)
        return agreed


def keys_read(node: Node, rows: RowSet) -> list[str]:
    """The keys that a formula asks about, of those that a row may span several values of."""
    spanning = (*rows.roles.places, *dict(rows.roles.spans))
    if not (spanning and any(spelling(name, rows.names) in spanning for name in node.columns)):
        return []
    parts = walk(node, stop=lambda part: part.takes_whole_row(rows))
    read = {spelling(part.name, rows.names) for part in parts if isinstance(part, ColumnNode)}
    # A formula of both a first year and a last is about the span itself.
    return [key for key in spanning if key in read and dict(rows.roles.spans).get(key) not in read]


def mixed_keys(node: Node, rows: RowSet) -> list[str]:
    """Those of them that some row does span."""
    return list(filter(rows.has_mixed, keys_read(node, rows)))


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


@frozen(eq=False, repr=False)
class Named(Node):
    """A formula with a window in it. Its name is a part of it, since a column may hold it."""

    name: str

    is_of_whole_row = True

    def cells(self, scope: Scope) -> pl.Series:
        try:
            return scope.afresh(self.operands[0])
        except UnfittedWindow:  # the outermost name is the one that the user gave
            raise UnfittedWindow(
                f"{self.name} depends on other rows, so a model can't work it out on these; "
                "add that term with with_columns on the whole table, and then choose rows."
            ) from None


def named(node: Node, name: str) -> Node:
    return Named((unnamed(node),), name) if node.has_windows else node


def unnamed(node: Node) -> Node:
    return node.operands[0] if isinstance(node, Named) else node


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
    return any(node.has_windows for node in nodes)


def rewriting(rule: Callable[[Node], Node | None]) -> Callable[[Node], Node]:
    """What gives a formula with each outermost part that the rule answers for replaced."""

    @cache
    def rewrite(part: Node) -> Node:
        return rule(part) or part.with_operands(map(rewrite, part.operands))

    return rewrite


def rewritten(node: Node, rule: Callable[[Node], Node | None]) -> Node:
    return rewriting(rule)(node)


def renaming(rename: Callable[[str], str]) -> Callable[[Node], Node | None]:
    return lambda part: column_node(rename(part.name)) if isinstance(part, ColumnNode) else None


def renamed(node: Node, rename: Callable[[str], str]) -> Node:
    return rewritten(node, renaming(rename))


def rows_of_record(record: object, *nodes: Node) -> RowSet:
    """The fields of a record that some formulas use, as one row."""
    names = column_names(*nodes)

    def cell(name: str) -> pl.Series:
        value = field_of(record, name)
        return series_of_cells([value]) if isinstance(value, datetime) else pl.Series([value])

    frame = pl.DataFrame({name: cell(name) for name in names})
    faults = {name: Fault(pl.Series([why])) for name in names if (why := fault_of(record, name))}
    return RowSet(frame, 1, evolve(ONE_RECORD, build=lambda _: [record]), faults=faults)


def needs_other_rows(given: str, hint: str) -> FrozenropeError:
    return FrozenropeError(
        f"This stat looks at other rows, which are not at hand in {given}; {hint}."
    )
