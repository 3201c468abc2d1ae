"""The years and leagues that a query asks for, checked against those that the database has."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.baseball.lahman.database import Lahman
from frozenrope.baseball.schema.records import COMPLETE_LEAGUES
from frozenrope.core import FrozenropeError, counted, listed
from frozenrope.tables.rows import Provenance

# These are large enough that a message names every league of a span, or of the whole database.
MAX_LISTED_LEAGUES = 20
MAX_LISTED_KNOWN_LEAGUES = 40
# A title or a note names no more leagues than this, so that it fits on a line.
MAX_LEAGUES_IN_NOTE = 3


@frozen
class Coverage:
    """The years and leagues that a table covers, and the words that say so when it prints."""

    years: tuple[int, ...]
    leagues: tuple[str, ...]
    provenance: Provenance

    @property
    def is_covered(self) -> pl.Expr:
        """Whether each row is in one of the years and one of the leagues."""
        return pl.col("year").is_in(self.years) & pl.col("league").is_in(self.leagues)

    @property
    def is_covered_or_alike(self) -> pl.Expr:
        """Whether each row is covered or, if only complete leagues are, is in any complete league.

        So that the AL's part of a season and the NL's part have one minimum for qualifying.
        """
        are_complete = set(self.leagues) <= set(COMPLETE_LEAGUES)
        return pl.col("league").is_in(COMPLETE_LEAGUES if are_complete else self.leagues)


def coverage_of(
    database: Lahman,
    first: int | None,
    last: int | None,
    exclude: Iterable[int],
    leagues: Iterable[str] | None,
) -> Coverage:
    """Return what the arguments of `teams` ask for, or raise an error if that is nothing."""
    years, span = _requested_years(database.years, first, last, exclude)
    requested = _requested_leagues(leagues, sorted(set().union(*database._leagues.values())))
    active = sorted({league for year in years for league in database._leagues.get(year, ())})
    if not active:
        raise FrozenropeError(f"No season is left in {span}.")
    chosen = [league for league in active if league in requested]
    if not chosen:
        raise FrozenropeError(
            f"{span} has no league {listed(requested) or 'among those'}; "
            f"it has {listed(active, most=MAX_LISTED_LEAGUES)}."
        )
    is_long = len(chosen) > MAX_LEAGUES_IN_NOTE
    title = f"{span}, {counted(len(chosen), 'league') if is_long else listed(chosen)}"
    left_out = [league for league in active if league not in requested]
    if not left_out:
        return Coverage(years, tuple(chosen), Provenance((title,)))
    note = _other_leagues_note(left_out)
    notes = (note,) if leagues is None else ()  # whoever chose the leagues knows of the others
    return Coverage(years, tuple(chosen), Provenance((title,), notes, elsewhere=note))


def _requested_years(
    known: range, first: int | None, last: int | None, exclude: Iterable[int]
) -> tuple[tuple[int, ...], str]:
    """Return the years that are asked for, and words for them such as "2000-2024 without 2020"."""
    start = known[0] if first is None else _checked_year(first, known)
    default_end = known[-1] if first is None else start
    end = default_end if last is None else _checked_year(last, known)
    if end < start:
        raise FrozenropeError(f"The first year, {start}, is after the last, {end}.")
    if not isinstance(exclude, Iterable) or isinstance(exclude, str):
        raise FrozenropeError(f"exclude takes a list of years; write exclude=[{exclude}].")
    span = range(start, end + 1)
    excluded = sorted({_checked_year(year, known) for year in exclude} & set(span))
    words = str(start) if start == end else f"{start}-{end}"
    if excluded:
        words += f" without {listed(excluded)}"
    return tuple(year for year in span if year not in excluded), words


def _checked_year(year: object, known: range) -> int:
    """Return a year as an int, or raise an error if the database has no such season."""
    if not isinstance(year, int | np.integer) or int(year) not in known:
        raise FrozenropeError(
            f"There is no season {year!r:.40}; give a year from {known[0]} to {known[-1]}."
        )
    return int(year)


def _requested_leagues(leagues: Iterable[str] | None, known: list[str]) -> list[str]:
    """Return the codes of the leagues that are asked for: by default, the complete ones."""
    if leagues is None:
        return list(COMPLETE_LEAGUES)
    codes = [str(code).upper() for code in ([leagues] if isinstance(leagues, str) else leagues)]
    if unknown := [code for code in codes if code not in (*known, "ALL")]:
        choices = listed(known, most=MAX_LISTED_KNOWN_LEAGUES)
        raise FrozenropeError(
            f"There is no league {unknown[0]!r}; give 'all', or any of {choices}."
        )
    return known if "ALL" in codes else codes


def _other_leagues_note(leagues: list[str]) -> str:
    """Return a note that names the leagues that were left out, and says how to ask for them."""
    if len(leagues) > MAX_LEAGUES_IN_NOTE:
        return f"For {len(leagues)} more leagues, such as the Negro leagues, pass leagues='all'."
    return (
        f"Other leagues played then: {listed(leagues)}. "
        f"To see them, pass leagues={leagues} or leagues='all'."
    )
