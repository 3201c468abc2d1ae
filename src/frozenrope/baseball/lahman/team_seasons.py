"""Every team's season, with what Lahman's table of teams lacks filled in from its other tables."""

from collections.abc import Sequence

import polars as pl

from frozenrope.baseball.lahman import counts
from frozenrope.baseball.lahman.database import Lahman
from frozenrope.baseball.lahman.joins import left_join
from frozenrope.baseball.lahman.players import plausible_salaries
from frozenrope.baseball.schema.records import COMPLETE_LEAGUES

# A team lists about 25 salaries. With fewer than this, stars are among those missing.
MIN_SALARIES_FOR_PAYROLL = 18
# Lahman also marks the winners of the exhibitions of 1884-1890, which the record books don't count.
FIRST_WORLD_SERIES = 1903
# Where the table of teams lacks one of these, it is added up from the team's batters.
COUNTS_FROM_BATTERS = (*counts.LATE_COUNTS, "strikeouts", "stolen_bases", "caught_stealing")


def team_seasons(database: Lahman) -> pl.DataFrame:
    """Return a row for every team's season, with all the fields of a `TeamSeason`."""
    listed_teams = database._table("Teams")
    teams = listed_teams.with_columns(
        pl.lit(None, pl.Int64).alias(name)
        for name in COUNTS_FROM_BATTERS
        if name not in listed_teams
    )
    batting = database._table("Batting")
    batting_for_rates = batting.with_columns(map(counts.zero_if_unkept, counts.LATE_COUNTS))
    team_batting = _fill_from_players(teams, batting_for_rates, counts.LATE_COUNTS)

    pitching = database._table("Pitching").with_columns(counts.zero_if_unkept("hit_batters"))
    hit_batters, starts = _sum_players(teams, pitching, ["hit_batters", "games_started"])
    team_pitching = teams.with_columns(
        hit_batters, walks="walks_allowed", strikeouts="strikeouts_pitched"
    )
    # In other leagues, a team's runs are from every game with a box score, while its games are
    # only the league's. Its pitchers' starts then count the games that the runs came from.
    games_scored = pl.when(pl.col("league").is_in(COMPLETE_LEAGUES)).then("games").otherwise(starts)
    return _fill_from_players(teams, batting, COUNTS_FROM_BATTERS).with_columns(
        *counts.batting_parts(team_batting, database._environments),
        counts.fip_points(team_pitching, database._environments, database._fip_constants),
        *_honours(),
        last_year="year",
        payroll=_payrolls(teams, database),
        games_scored=games_scored,
    )


def _honours() -> list[pl.Expr]:
    """Return whether each team made the playoffs, and won its division, league and World Series.

    Each is unknown for a league that held no such contest, or whose record of it has holes.
    """

    def won(contest: str) -> pl.Expr:
        return pl.col(contest).eq_missing("Y")

    def is_recorded(contest: str) -> pl.Expr:
        return pl.col(contest).is_not_null().all().over("year", "league")

    is_modern = pl.col("year") >= FIRST_WORLD_SERIES
    made_playoffs = won("division_win") | won("wild_card") | won("pennant")
    return [
        pl.when(is_recorded("series")).then(made_playoffs).alias("made_playoffs"),
        pl.when(is_recorded("division_win")).then(won("division_win")).alias("won_division"),
        pl.when(is_recorded("pennant")).then(won("pennant")).alias("won_pennant"),
        pl.when(is_recorded("series"), is_modern).then(won("series")).alias("won_world_series"),
    ]


def _payrolls(teams: pl.DataFrame, database: Lahman) -> pl.Series:
    """Return the sum of each team's salaries, or null if too few of them are listed."""
    has_enough = pl.len().over("year", "team") >= MIN_SALARIES_FOR_PAYROLL
    salaries = plausible_salaries(database).filter(has_enough)
    return _sum_players(teams, salaries, ["salary"]).to_series()


def _fill_from_players(
    teams: pl.DataFrame, stints: pl.DataFrame, names: Sequence[str]
) -> pl.DataFrame:
    """Return the teams with each unknown count replaced by the sum of their players'."""
    sums = _sum_players(teams, stints, names)
    return teams.with_columns(teams[name].fill_null(sums[name]) for name in names)


def _sum_players(teams: pl.DataFrame, stints: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Return, for each team, the sums of its players' counts."""
    keys = ["year", "league"] if "league" in stints else ["year"]
    sums = stints.group_by(*keys, team_id="team").agg(map(_sum_if_all_known, names))
    team_keys = teams.select(*keys, "team_id")
    return left_join(team_keys, sums, team_keys.columns).select(names)


def _sum_if_all_known(name: str) -> pl.Expr:
    return pl.when(pl.col(name).null_count() == 0).then(pl.col(name).sum()).alias(name)
