"""The rules that say when two names are the same person's or club's."""

import operator
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import polars as pl
from attrs import frozen

from frozenrope.core import nearest

# How alike, from 0 to 1, a name must be to a query to be offered as "Did you mean". A lower value
# would catch worse misspellings, and also offer more strangers.
MIN_SUGGESTION_SIMILARITY = 0.8


class NameColumn(NamedTuple):
    """A text key on one side of a join, with what is needed to match it as a name."""

    heading: str  # empty if the key is a formula
    cells: pl.Series
    people: pl.Series | None  # each row's id, if the cells are the names of rows that have one
    years: pl.Series  # each row's year, or nulls
    rule: "Names"  # the rule of the table that the key belongs to


@frozen
class Names:
    """The plainest rule for searching and matching names. `baseball` has better ones."""

    def search(self, query: str, names: pl.Series, ids: pl.Series | None) -> pl.Series:
        """Return a mask of the names equal to a query, or else of those that have all its words.

        Letter case is ignored. `ids` holds each row's person, for rules that can use it.
        """
        lower_names = names.str.to_lowercase()
        is_equal = lower_names == query.lower()
        if is_equal.any():
            return is_equal
        has_word = (lower_names.str.contains(word, literal=True) for word in query.lower().split())
        return reduce(operator.and_, has_word, lower_names.is_not_null())

    def suggestion(self, query: str, names: Sequence[str]) -> str:
        """Return a sentence that suggests what a query that matched no name may have meant."""
        return nearest(query, names, MIN_SUGGESTION_SIMILARITY)

    def aligned(self, left: NameColumn, right: NameColumn) -> tuple[pl.Series, pl.Series] | None:
        """Return both sides of a join in one spelling, or None if they must match exactly."""
        return None


@frozen
class Teams:
    """The rule for teams' names and codes.

    This one knows none, and `baseball` has one that does.
    """

    def find(self, query: str, seasons: pl.DataFrame) -> pl.Series | None:
        """Return a mask of the rows of the team that a query means, or None if it can't say."""
        return None

    def other_names(self, query: str, labels: Iterable[str]) -> list[str]:
        """Return the labels that are names or codes of the team that a query means."""
        return []

    def note_on(self, column: str, code: str, rows: pl.DataFrame) -> str:
        """Return a note if a test of a column for this code misses some of that team's rows."""
        return ""
