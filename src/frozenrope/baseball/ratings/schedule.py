"""A season as it stood on one day: its standings, and the games that remained."""

import datetime

import numpy as np
import polars as pl

from frozenrope.baseball.games.tables import IS_TO_PLAY, LAST_DAY, MAX_DAYS_BETWEEN_GAMES, OPPONENT
from frozenrope.baseball.schema.records import SIDES
from frozenrope.core import FrozenropeError, listed
from frozenrope.numeric import Indices
from frozenrope.tables.rows import as_key, parsed_if_date

# A day in another calendar year belongs to a season if it is this close to it. That is under half
# of the shortest winter, so no day is this close to two seasons.
MAX_DAYS_FROM_SEASON = MAX_DAYS_BETWEEN_GAMES // 3
RECORD = ("wins", "losses", "ties")


def is_finished_before(day: datetime.date) -> pl.Expr:
    """Return whether each game has a result that was known on the morning of a day."""
    return (day > LAST_DAY) & ~IS_TO_PLAY


def is_overdue_on(day: datetime.date) -> pl.Expr:
    """Return whether each game was scheduled before a day, but has no result."""
    return (pl.col("date") < day) & IS_TO_PLAY


def forecast_day(games: pl.DataFrame, as_of: object) -> datetime.date:
    """Return the day from which the season is played out: `as_of`, or else a default."""
    if games.is_empty():
        raise FrozenropeError("A season's games are needed, and this table has none.")
    if as_of is None:
        return _default_forecast_day(games)
    day = parsed_if_date(as_key(as_of) if isinstance(as_of, np.datetime64) else as_of)
    if not isinstance(day, datetime.date):
        raise FrozenropeError(f"as_of is a date, such as '2014-07-15', not {as_of!r:.40}.")
    return day.date() if isinstance(day, datetime.datetime) else day


def _default_forecast_day(games: pl.DataFrame) -> datetime.date:
    """Return the day after the last result, or opening day if the next game begins a season."""
    played = games.filter(~IS_TO_PLAY).with_columns(date=LAST_DAY).sort("date")
    unplayed = games.filter(IS_TO_PLAY).sort("date")
    if not played.is_empty():
        last_result: datetime.date = played["date"][-1]
        unplayed = unplayed.filter(pl.col("date") >= last_result)
        if unplayed.is_empty() or unplayed["season"][0] == played["season"][-1]:
            return last_result + datetime.timedelta(days=1)
    opening_day: datetime.date = unplayed["date"][0]
    return opening_day


def season_around(games: pl.DataFrame, day: datetime.date) -> pl.DataFrame:
    """Return, in order, the games of the season that includes a day or is nearest to it.

    That season must be in the day's year, or close to it. The morning after a season's last game
    is still of that season, unless another begins that day.
    """
    in_order = games.sort("date", "home.team", "visitor.team", "number")
    seasons = in_order.group_by("season", maintain_order=True).agg(
        start=pl.min("date"), end=LAST_DAY.max()
    )
    start, end = pl.col("start"), pl.col("end")
    days_away = pl.max_horizontal(start - day, day - end).dt.total_days()  # negative within it
    if (current := seasons.filter(days_away <= 0)).height > 1:
        raise FrozenropeError(
            f"On {day}, the seasons {listed(current['season'])} are both under way; choose one "
            "with .where(Games.season.eq(...))."
        )
    is_in_same_year = (start.dt.year() <= day.year) & (day.year <= end.dt.year())
    candidates = seasons.filter(is_in_same_year | (days_away <= MAX_DAYS_FROM_SEASON))
    if candidates.is_empty():
        first_date, last_date = in_order["date"][[0, -1]]
        raise FrozenropeError(
            f"{day} is not in any season of these games, which run from {first_date} to "
            f"{last_date}."
        )
    return in_order.filter(season=candidates.sort(days_away, maintain_order=True)["season"][0])


def standings_on(season: pl.DataFrame, day: datetime.date) -> pl.DataFrame:
    """Return each team's league, wins, losses and ties on the morning of a day, in
    order of name.
    """

    def is_won_by(side: str) -> pl.Expr:
        return is_finished_before(day) & pl.col("winner").eq_missing(side)

    results = pl.concat(
        season.select(
            team=f"{side}.team",
            league=f"{side}.league",
            wins=is_won_by(side),
            losses=is_won_by(OPPONENT[side]),
            ties=is_finished_before(day) & pl.col("winner").is_null(),
        )
        for side in SIDES
    )
    totals = results.group_by("team").agg(pl.min("league"), pl.sum(*RECORD).cast(pl.Int64))
    return totals.sort("team")


def remaining_games(season: pl.DataFrame, day: datetime.date, is_major: bool) -> pl.DataFrame:
    """Return the games that were still to be played on the morning of a day.

    A major league log also has any tie-breaker. That game came of the season's results, and was no
    part of its schedule, so it is left out.
    """
    is_remaining = ~is_finished_before(day)
    if not is_major:
        return season.filter(is_remaining)
    # A tie is played again, so it takes up no place in the schedule.
    scheduled = season.filter(is_remaining | pl.col("winner").is_not_null())
    return scheduled.filter(is_remaining & ~_are_tie_breakers(scheduled))


def _are_tie_breakers(games: pl.DataFrame) -> pl.Series:
    """Return whether both teams of each game had already played the usual number of games."""
    sides = games.select(team=pl.concat_list("home.team", "visitor.team")).explode("team")
    game_numbers = sides.select(pl.col("team").cum_count().over("team")).to_series().to_numpy()
    usual_game_count = np.asarray(sides["team"].value_counts()["count"].mode().max())
    return pl.Series(game_numbers.reshape(-1, 2).min(axis=1) > usual_game_count)


def team_positions(teams: pl.Series, games: pl.DataFrame, side: str) -> Indices:
    """Return the position of one side of each game among the teams, which are in order of name."""
    return teams.search_sorted(games[f"{side}.team"]).to_numpy().astype(np.intp)


def count_games(teams: pl.Series, games: pl.DataFrame) -> Indices:
    """Return how many of the games each team is in. The teams are in order of name."""
    positions = np.concatenate([team_positions(teams, games, side) for side in SIDES])
    return np.bincount(positions, minlength=len(teams))
