"""Who a player was, and what else Lahman's tables say about his season."""

from functools import lru_cache

import polars as pl

from frozenrope.baseball.lahman.database import Lahman, register
from frozenrope.baseball.lahman.joins import left_join
from frozenrope.baseball.lahman.majors import MAX_CACHED_EDITIONS
from frozenrope.baseball.schema.records import COMPLETE_LEAGUES

# The columns that identify a player's season, and his stint with one team in it.
SEASON_KEYS = ["year", "player_id"]
STINT_KEYS = ["year", "player_id", "team"]

# The longest schedule that the majors have had. Ties and tie-breakers may add games to it.
FULL_SCHEDULE = 162
# To qualify for a title, a player needs this many for each of his team's games.
QUALIFYING_PLATE_APPEARANCES = 3.1
QUALIFYING_OUTS = 3
# A player's age in a season is his age at the end of this month, June.
AGE_CUTOFF_MONTH = 6
# This is under the minimum wage of any year that is covered, so a lower salary is a misprint.
MIN_SALARY = 50_000


def with_biographies(stints: pl.DataFrame, database: Lahman) -> pl.DataFrame:
    """Return the stints with each player's name, age, hands, ids, honours and franchise."""
    franchises = database._table("Teams").select("year", "franchise", team="team_id")
    people = (
        stints.pipe(left_join, database._table("People"), ["player_id"])
        .pipe(left_join, register(), ["bbref_id"])
        .pipe(left_join, franchises.unique(["year", "team"], keep="first"), ["year", "team"])
    )
    name = pl.concat_str("first_name", "last_name", separator=" ", ignore_nulls=True)
    has_late_birthday = pl.col("birth_month") > AGE_CUTOFF_MONTH
    hall_of_fame = database._table("HallOfFame")
    inducted = hall_of_fame.filter(inducted="Y", category="Player")["player_id"].implode()
    return people.with_columns(
        name=pl.when(name == "").then("player_id").otherwise(name),
        last_year="year",
        franchise=pl.coalesce("franchise", "team"),
        age=pl.col("year") - pl.col("birth_year") - has_late_birthday,
        all_star=_are_all_stars(stints, database),
        in_hall_of_fame=pl.when(hall_of_fame.height > 0).then(pl.col("player_id").is_in(inducted)),
    )


def _are_all_stars(stints: pl.DataFrame, database: Lahman) -> pl.Series:
    """Return whether each player was picked for his leagues' game, or null if none is on record."""
    # The Negro leagues had a game of their own. A list with no leagues is the majors'.
    is_major = pl.col("league").is_in(COMPLETE_LEAGUES).fill_null(True).alias("is_major")
    picks = database._table("AllstarFull").select(*SEASON_KEYS, is_major, was_picked=True).unique()
    games_held = picks.select("year", "is_major", was_held=True).unique()
    joined = (
        stints.select(*SEASON_KEYS, is_major)
        .pipe(left_join, games_held, ["year", "is_major"])
        .pipe(left_join, picks, [*SEASON_KEYS, "is_major"])
    )
    return joined.select(pl.when("was_held").then(pl.col("was_picked").is_not_null())).to_series()


def qualification(
    stints: pl.DataFrame, database: Lahman, count: str, per_game: float
) -> list[pl.Series]:
    """Return how much of a count each stint's player needed to qualify, and whether it has that.

    He needs so much for each game that his last team of the season played.
    """
    schedules = database._table("Teams").select("year", "league", team="team_id", schedule="games")
    team_games = pl.col("schedule").last().over(SEASON_KEYS).clip(upper_bound=FULL_SCHEDULE)
    needed = (per_game * team_games).round().cast(pl.Int64)
    scheduled = left_join(stints, schedules, ["year", "league", "team"])
    return scheduled.select(
        needed_to_qualify=needed, qualified=pl.col(count) >= needed
    ).get_columns()


def plausible_salaries(database: Lahman) -> pl.DataFrame:
    """Return Lahman's table of salaries without its misprints."""
    return database._table("Salaries").filter(pl.col("salary") >= MIN_SALARY)


def stint_salaries(stints: pl.DataFrame, database: Lahman) -> pl.Series:
    """Return each stint's salary. A season's pay stands on only one of its stints."""
    paid = left_join(stints.select(STINT_KEYS), _pay_by_season(database), STINT_KEYS)
    is_first = pl.struct(STINT_KEYS).is_first_distinct()
    return paid.select(pl.when(is_first).then("salary")).to_series()


def season_salaries(seasons: pl.DataFrame, database: Lahman) -> pl.Series:
    """Return the salary of each whole season."""
    return left_join(seasons.select(SEASON_KEYS), _pay_by_season(database), SEASON_KEYS)["salary"]


@lru_cache(MAX_CACHED_EDITIONS)
def _pay_by_season(database: Lahman) -> pl.DataFrame:
    """Return one listed salary for each player's season, with the team that lists it.

    Both of a traded player's teams may list his whole salary, so the largest is taken and not the
    sum. A team that he played for comes before one that he didn't.
    """
    played = database._table("Batting").select(*STINT_KEYS, has_played=True).unique()
    listings = left_join(plausible_salaries(database), played, STINT_KEYS)
    best_first = listings.sort("has_played", "salary", "team", descending=True, nulls_last=True)
    return best_first.unique(SEASON_KEYS, keep="first").drop("has_played")
