"""A table's methods with the table last, to stand in a `pipe`."""

from collections.abc import Callable, Mapping
from operator import methodcaller
from typing import Protocol, TypeVar, overload

from frozenrope.tables.records import Cell, Pair
from frozenrope.tables.stat import Condition, Stat, Term, require_condition
from frozenrope.tables.table import Table

R = TypeVar("R")


class TableStep(Protocol):
    """A step that fits a table of any records, and keeps their type."""

    def __call__(self, table: Table[R], /) -> Table[R]: ...


@overload
def where(condition: Condition[object]) -> TableStep: ...
@overload
def where(condition: Condition[R]) -> Callable[[Table[R]], Table[R]]: ...
def where(condition: Condition[R]) -> Callable[[Table[R]], Table[R]]:
    """The rows that meet a condition."""
    require_condition(condition)
    return methodcaller("where", condition)


@overload
def sort_by(key: Term[object] | str, *, descending: bool = False) -> TableStep: ...
@overload
def sort_by(key: Term[R], *, descending: bool = False) -> Callable[[Table[R]], Table[R]]: ...
def sort_by(key: Term[R] | str, *, descending: bool = False) -> Callable[[Table[R]], Table[R]]:
    """The rows in order of a stat."""
    return methodcaller("sort_by", key, descending=descending)


@overload
def top(count: int, by: Stat[object] | str) -> TableStep: ...
@overload
def top(count: int, by: Stat[R]) -> Callable[[Table[R]], Table[R]]: ...
def top(count: int, by: Stat[R] | str) -> Callable[[Table[R]], Table[R]]:
    """The rows with the highest values of a stat."""
    return methodcaller("top", count, by)


def find(name: str) -> TableStep:
    """One player's or team's rows, by name or id."""
    return methodcaller("find", name)


def group_by(key: Term[R] | str) -> Callable[[Table[R]], Mapping[Cell, Table[R]]]:
    """A table for each value of a key."""
    return methodcaller("group_by", key)


def total_by(key: Term[R]) -> Callable[[Table[R]], Table[R]]:
    """One row for each value of a key, such as a career: counts summed, then rates."""
    return methodcaller("total_by", key)


def consecutive(table: Table[R]) -> Table[Pair[R]]:
    """Each season beside the same player's or franchise's next."""
    return table.consecutive()
