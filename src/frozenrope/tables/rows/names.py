"""When two names are one. This is the plainest rule, and a table can be given a better one."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import polars as pl
from attrs import frozen

from frozenrope.core import nearest


class NameColumn(NamedTuple):
    """One side of a join."""

    heading: str
    cells: pl.Series
    people: pl.Series | None  # each row's id, if the cells name rows that have one
    years: pl.Series
    rule: "Names"


@frozen
class Names:
    def search(self, query: str, names: pl.Series, ids: pl.Series | None) -> pl.Series:
        """Which of the names a query means: those equal to it, or else those with all its words."""
        lower = names.str.to_lowercase()
        is_equal = lower == query.lower()
        has_words = (lower.str.contains(word, literal=True) for word in query.lower().split())
        return is_equal if is_equal.any() else reduce(operator.and_, has_words, lower.is_not_null())

    def suggestion(self, query: str, names: Sequence[str]) -> str:
        return nearest(query, names, 0.8)

    def aligned(self, left: NameColumn, right: NameColumn) -> tuple[pl.Series, pl.Series] | None:
        """Both sides in one spelling, or None if they must match letter for letter."""
        return None
