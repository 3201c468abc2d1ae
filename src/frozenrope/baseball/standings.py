"""`standings`: a season that prints as a newspaper's table does, with its ties broken."""

from __future__ import annotations

import datetime
import math
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import polars as pl
from attrs import evolve, frozen

from frozenrope.baseball.games.league import League, Ties, league_of, tie_notes, tie_weight
from frozenrope.baseball.games.tables import stack_sides
from frozenrope.baseball.games.team_games import team_totals
from frozenrope.baseball.games.tie_breakers import has_tie_breakers, head_to_head, tie_ranks
from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.majors import find_clubs, split_by_side
from frozenrope.baseball.lahman.queries import teams
from frozenrope.baseball.ratings import schedule
from frozenrope.baseball.reports import standings_report
from frozenrope.baseball.schema.records import Game, TeamSeason
from frozenrope.baseball.schema.stats import Team
from frozenrope.baseball.seasons import Season
from frozenrope.chapter import linear_regression, pearson_r
from frozenrope.core import Block, FitError, FrozenropeError
from frozenrope.numeric import Array, Line, read_only
from frozenrope.tables.verbs import Table


@frozen(eq=False, repr=False)
class Standings(Season):
    """A season that prints as a newspaper's standings do."""

    _tie_ranks: Array  # by team. Of teams with the same record, the lowest is listed first

    def _blocks(self) -> Sequence[Block]:
        return standings_report(self.teams, self.win_percentage, self._tie_ranks)


def standings(
    games: Table[Game] | int,
    *,
    leagues: Iterable[str] | None = None,
    as_of: datetime.date | str | None = None,
    side: Literal["both", "home", "visitor"] = "both",
    ties: Ties | None = None,
    database: Lahman | None = None,
) -> Season:
    """Return each team's wins, losses and games behind, division by division.

    Give a year for the majors' final standings, or a table of games to have them worked out from
    those. The result is a `Season` that prints as a newspaper's table does. Its `teams` is the
    table of the teams.

    A forfeit is a win for the team that it was awarded to, and any runs that were scored still
    count. A forfeit in which no ball was thrown is not counted among the games played.

    Major league teams with the same record are listed in the order of that year's tie-breakers.
    If you give only a year, the head-to-head records aren't known. Then a division's winner or a
    wild card comes first, and other ties are in alphabetical order.

    Args:
        games: A year, or a table of games from `read_game_log` or `games_of`.
        leagues: With a year, a league's code, a list of codes or `"all"`, as for `teams`.
        as_of: A date, for the standings on that morning, before any of its games.
        side: "home" or "visitor" counts only each team's games on that side.
        ties: "half" counts a tie as half a win, and "ignore" leaves ties out of the win percentage,
            as the majors and Japan do. The default is "ignore" for the majors, and otherwise
            "half". (The stat `Team.win_percentage` always leaves ties out.)
        database: Another edition of Lahman's database, from `read_lahman`.

    Raises:
        FrozenropeError: If the games are of several seasons, or some are listed twice.

    Examples:
        >>> standings(2014).teams.top(1, Team.wins).labels
        ('2014 Los Angeles Angels of Anaheim',)
    """
    database = or_bundled(database)
    if isinstance(games, int | np.integer):
        if side != "both" or as_of is not None:
            argument = "side" if as_of is None else "as_of"
            raise FrozenropeError(
                f"{argument}= needs the games themselves, from read_game_log or games_of."
            )
        table = teams(games, leagues=leagues, database=database)
        weight = tie_weight(table.frame["league"], ties)
        return _standings_of(table, weight, _ranks_by_outcome(table))
    if not isinstance(games, Table) or games._subject is not Game:
        raise FrozenropeError(
            "standings takes a year, as in standings(2024), or a table of games from "
            "read_game_log or games_of."
        )
    if leagues is not None:
        raise FrozenropeError('leagues= goes with a year, as in standings(2024, leagues="NL").')
    league = league_of(games, "standings", database)
    if as_of is not None:
        league = _on_morning_of(as_of, league)
    weight = tie_weight(league.games["home.league"], ties)
    table = team_totals(league, side, weight, database)
    notes = tie_notes(int(_ties(table).sum()), weight, ties)
    ranks = (
        _ranks_by_rule(table, league.games, database) if side == "both" else np.zeros(len(table))
    )
    return _standings_of(evolve(table, provenance=table._provenance.noting(notes)), weight, ranks)


def _on_morning_of(as_of: object, league: League) -> League:
    """Return the games of a day's season that were over before that day."""
    day = schedule.forecast_day(league.games, as_of)
    played = schedule.season_around(league.games, day).filter(schedule.is_finished_before(day))
    if played.is_empty():
        raise FrozenropeError(f"No game of that season had been played before {day}.")
    return League(played, league.provenance.narrowed(f"before {day}"))


def _standings_of(table: Table[TeamSeason], tie_weight: float, tie_ranks: Array) -> Standings:
    """Return the standings of some teams. Their line is undefined if they all score alike."""
    half_wins = tie_weight * _ties(table)
    wins, losses = Team.wins(table) + half_wins, Team.losses(table) + half_wins
    runs_per_game, win_percentage = Team.runs_per_game(table), read_only(wins / (wins + losses))
    try:
        line = linear_regression(runs_per_game, win_percentage)
        r = pearson_r(runs_per_game, win_percentage)
    except FitError:
        line, r = Line(math.nan, math.nan), math.nan
    year = max(Team.season(table), default=0)
    return Standings(year, table, runs_per_game, win_percentage, line, r, tie_ranks)


def _ties(table: Table[TeamSeason]) -> Array:
    """Return each team's ties. A forfeit without play is a decision but no game."""
    return np.maximum((Team.games - Team.wins - Team.losses)(table), 0)


def _ranks_by_outcome(table: Table[TeamSeason]) -> Array:
    """Return ranks that put a division's winner first, and then any other team in the playoffs."""
    won_division = table.frame["won_division"].fill_null(False).to_numpy()
    made_playoffs = table.frame["made_playoffs"].fill_null(False).to_numpy()
    return np.asarray(-1.0 * won_division - made_playoffs)


def _ranks_by_rule(table: Table[TeamSeason], games: pl.DataFrame, database: Lahman) -> Array:
    """Return each team's rank, by the majors' tie-breakers, among its rivals with its record."""
    clubs = table.frame
    if clubs.is_empty() or clubs["division"].has_nulls() or not has_tie_breakers(clubs["year"][0]):
        return np.zeros(len(table))
    ids = find_clubs(stack_sides(games, "team", "league", shared=["year"]), database)["team_id"]
    wins = head_to_head(clubs["team_id"], games.with_columns(split_by_side(ids.alias("team"))))
    divisions = (clubs["league"] + clubs["division"]).rank("dense").to_numpy().astype(np.intp)
    records = Team.win_percentage(table)
    # Each team's own tie is broken as if it were one season of many.
    is_tied = (divisions[:, None] == divisions) & (records[:, None] == records)
    ranks = tie_ranks(is_tied, np.broadcast_to(wins, (len(table), *wins.shape)), divisions)
    return np.diagonal(ranks)
