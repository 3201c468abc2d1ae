"""Typed tables of teams, batters and pitchers, for the years and leagues that are asked for."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import or_
from typing import TypeVar

import polars as pl
from attrs import evolve

from frozenrope.baseball.lahman import counts, par, players
from frozenrope.baseball.lahman.audit import IS_IMPOSSIBLE_BATTING_LINE
from frozenrope.baseball.lahman.coverage import Coverage, coverage_of
from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.joins import left_join
from frozenrope.baseball.lahman.kinds import (
    BATTERS,
    PITCHERS,
    TEAMS,
    SeasonKind,
    rows_of,
    season_labels,
)
from frozenrope.baseball.lahman.players import SEASON_KEYS
from frozenrope.baseball.lahman.positions import stint_positions
from frozenrope.baseball.lahman.team_seasons import team_seasons
from frozenrope.baseball.schema.records import (
    COMPLETE_LEAGUES,
    BatterSeason,
    PitcherSeason,
    TeamSeason,
)
from frozenrope.core import FrozenropeError, counted, listed, nearest
from frozenrope.tables.rows import OWNER, Parts, Provenance, Roles, Row, RowSet, SetAside, summed
from frozenrope.tables.stats import column
from frozenrope.tables.verbs import Table, rows_table

R = TypeVar("R")

# Every team of the complete leagues pitched from 23.7 to 28.3 outs a game. Outside these limits, a
# team's totals and its games can't be of the same games.
MIN_OUTS_PER_GAME = 23
MAX_OUTS_PER_GAME = 29
# This many tables of each kind are remembered. More would save time, but each may be large.
MAX_CACHED_TABLES = 4


def teams(
    first: int | None = None,
    last: int | None = None,
    *,
    team: str | Iterable[str] | None = None,
    exclude: Iterable[int] = (),
    leagues: Iterable[str] | None = None,
    database: Lahman | None = None,
) -> Table[TeamSeason]:
    """Return a table of teams' seasons, for one year, a span of years, or every year.

    Each row is a `TeamSeason`, and its stats are in `Team`. The figures are for the regular season.
    Counts that Lahman's table of teams lacks are added up from each team's players.

    **Years**

    No year is left out unless you ask. 2020 had only 60 games, so its totals are little more than a
    third of another year's, and would distort a model of totals such as runs. Pass
    `exclude=[2020]`, or model a rate per game. 1981, 1994 and 1995 were short too, and before 1961
    at most 154 games were scheduled.

    **Teams' names**

    `team` may be a nickname, a full name, or a code from Lahman, Baseball-Reference, FanGraphs or
    MLB. A current name means the franchise's whole history. A former name, such as "Expos", means
    only the years under that name. Some names, such as "Senators", have been used by several clubs,
    and then the years that you ask for decide which is meant. A city is refused if it had several
    clubs in those years. `find` on a table of teams follows the same rules.

    In the table, `Team.team_id` is Lahman's code for that year, such as `NYA`, and may change when
    a club moves. `Team.franchise` never changes.

    **Leagues**

    By default you get the leagues whose records are complete: the `AL` and `NL`, the National
    Association (`NA`), the American and Union Associations (`AA`, `UA`), and the Players' and
    Federal Leagues (`PL`, `FL`). A note under the table says if other leagues played in those
    years.

    The Negro leagues' records are still being recovered, so those leagues come only when you ask,
    with `leagues=["NNL"]` or `leagues="all"`. For their teams, the source counts the runs of every
    game that has a box score, but counts only league games as games. So their rates per game are
    divided by their pitchers' starts, which is the number of games that the runs came from.

    **Figures that can't be true**

    The source often has 0 where a count was not kept. So a count, such as sacrifice flies, is
    unknown if it is 0 for a whole league in a year.

    A team is left out, and listed in the table's `set_aside`, if it has no runs recorded. So is one
    that pitched fewer than 23 or more than 29 outs a game, since its totals and its games can't
    then be of the same games. Every team of the default leagues is between 23.7 and 28.3.

    Args:
        first: The year, or the first year of a span. With no years, every year is given.
        last: The last year of the span, which is included.
        team: A team's name, nickname or code, or a list of those. By default, every team.
        exclude: Years to leave out.
        leagues: A list of leagues' codes, one code, or `"all"`.
        database: An edition from `read_lahman`, in place of the bundled one.

    Raises:
        FrozenropeError: If a year or a league is not in the database, `first` is after `last`, or
            no season is left. If `team` names no team of those years, or could mean several, as
            "Sox" does.

    Examples:
        >>> len(teams(2000, 2024, exclude=[2020]))
        720
        >>> teams(team="Expos").top(1, Team.win_percentage).labels
        ('1994 Montreal Expos',)
    """
    database = or_bundled(database)
    coverage = coverage_of(database, first, last, exclude, leagues)
    all_teams, faults = _all_teams(database)
    positions = all_teams.frame.select(coverage.is_covered.arg_true()).to_series()
    table = team_table(all_teams.take(positions), coverage.provenance, faults[positions])
    table = _of_team(table, team, database, coverage)
    affected = int((table.frame["games_scored"] != table.frame["games"]).sum())
    note = (
        f"For {counted(affected, 'team')}, the per-game rates use only the games that have box "
        "scores."
    )
    return evolve(table, provenance=table._provenance.noting([note] if affected else []))


@lru_cache(MAX_CACHED_TABLES)
def _all_teams(database: Lahman) -> tuple[RowSet, pl.Series]:
    """Return every team's season, and for each the reason to set it aside, or null."""
    rows = rows_of(TEAMS, team_seasons(database), database)
    lacks_runs = pl.col("runs").is_null() | pl.col("runs_allowed").is_null()
    outs_per_game = pl.col("outs_pitched") / pl.col("games")
    is_plausible = outs_per_game.is_between(MIN_OUTS_PER_GAME, MAX_OUTS_PER_GAME)
    fault = (
        pl.when(lacks_runs)
        .then(pl.lit("no runs recorded"))
        .when(~is_plausible | pl.col("games_scored").is_null())
        .then(pl.lit("runs and games are counted over different sets of games"))
    )
    return rows, rows.frame.select(fault).to_series()


def batters(
    first: int | None = None,
    last: int | None = None,
    *,
    team: str | Iterable[str] | None = None,
    exclude: Iterable[int] = (),
    leagues: Iterable[str] | None = None,
    stints: bool = False,
    database: Lahman | None = None,
) -> Table[BatterSeason]:
    """Return a table of batters' seasons, for one year, a span of years, or every year.

    Each row is a `BatterSeason`, and its stats are in `Batter`. Everyone who played is there, even
    a pitcher who never batted, so keep a leaderboard of rates to `.where(Batter.qualified)`. Years,
    teams and leagues are chosen by the rules of `teams`.

    **Players' ids**

    `Batter.player` is Lahman's id. Each season also has `bbref_id`, `retro_id`, `mlbam_id` and
    `fangraphs_id`, for joining other sources. For example, this adds the columns of a Baseball
    Savant export: `batters(2024).lookup(export, on=Batter.mlbam_id, right_on="player_id")`.

    **Traded players**

    A traded player's season is one row, with a `team` such as `BOS/OAK`. His time with each team is
    called a stint, and `stints=True` gives a row for each stint instead. The row for a season
    remembers its stints, and they are used as follows.

    - Choosing rows by team, franchise or league gives his line for that team alone, as a team's
      page in a record book does. That goes for `team=`, `where`, `group_by` and `top(per=...)`. Any
      condition that you join to the team's with `&` is tested on that line, and so is `qualified`.
    - For a league's batting title, test `qualified` together with the league, or after it.
      Otherwise a player could qualify on games in the other league, and ranking him by a rate is
      refused.
    - To get his whole season instead, choose with `Batter.team.includes("NYA")`, or by `main_team`
      or `main_league`, which say where he played most.
    - A column of numbers that you added with `lookup` is for his whole season, so it is unknown on
      his line for one team. To avoid that, choose the rows before the `lookup`.
    - A sum of counts by team credits each stint to its own team. That goes for `total`, `pooled`
      and `total_by`. `count()` counts his season once for each group in which he has a stint.
    - Some things need a single team for each row: the team as a model's term, a rank by team, or an
      average by team. They are refused if a row has two teams. Use `stints=True` or `main_team`.
    - A career is never split into stints again, so choose the team before `total_by`.

    **Figures that can't be true**

    The source often has 0 where a count was not kept. So these are unknown: a count that is 0 for a
    whole league in a year, a batter's strikeouts if they exceed his outs, and his RBI if they are
    fewer than his home runs. A season that has more extra-base hits than hits, or more home runs
    than runs, is left out and listed in the table's `set_aside`. The bundled data has two of those,
    both outside the default leagues.

    Args:
        first: The year, or the first year of a span. With no years, every year is given.
        last: The last year of the span, which is included.
        team: A team's name, nickname or code, or a list of those. A traded player's row then counts
            only his games for those teams.
        exclude: Years to leave out.
        leagues: A list of leagues' codes, one code, or `"all"`. By default, the leagues whose
            records are complete.
        stints: Whether a traded player gets a row for each of his teams, in place of one for his
            season. If he left a team and came back that year, he has two rows for it.
        database: An edition from `read_lahman`, in place of the bundled one.

    Raises:
        FrozenropeError: If the years, the team or the leagues are ones that `teams` refuses.

    Examples:
        >>> round(Batter.obp(batters(1941).find("Ted Williams")[0]), 3)
        0.553
        >>> whole = batters(2024).find("Chisholm")[0]
        >>> as_a_yankee = batters(2024, team="Yankees").find("Chisholm")[0]
        >>> whole.team, whole.home_runs, as_a_yankee.home_runs
        ('MIA/NYA', 24, 11)
    """
    database = or_bundled(database)
    coverage = coverage_of(database, first, last, exclude, leagues)
    return _of_team(_batters(database, coverage, bool(stints)), team, database, coverage)


@lru_cache(MAX_CACHED_TABLES)
def _batters(database: Lahman, coverage: Coverage, by_stint: bool) -> Table[BatterSeason]:
    # Par needs the majors' averages, so other leagues are dropped only after it is worked out.
    stints = _stints_of_covered_years(database, "Batting", coverage)
    stints = stints.with_columns(*counts.batting_parts(stints, database._environments))
    stints = stints.with_columns(par.batters_par(stints, database))
    stints = _qualified_and_covered(
        stints, database, coverage, "plate_appearances", players.QUALIFYING_PLATE_APPEARANCES
    )
    stints = stints.with_columns(stint_positions(stints, database))
    stints, set_aside = _set_aside_impossible_seasons(stints, database)
    provenance = coverage.provenance + Provenance(set_aside=set_aside)
    return _player_table(BATTERS, stints, database, provenance, by_stint)


def _set_aside_impossible_seasons(
    stints: pl.DataFrame, database: Lahman
) -> tuple[pl.DataFrame, tuple[SetAside, ...]]:
    """Return the stints of the batters' seasons that can be true, and a note of each other one."""
    is_impossible = IS_IMPOSSIBLE_BATTING_LINE.any().over(SEASON_KEYS)
    impossible_seasons = stints.filter(is_impossible).unique(SEASON_KEYS, maintain_order=True)
    named_seasons = players.with_biographies(impossible_seasons, database)["year", "name"]
    reason = "more extra-base hits than hits, or home runs than runs"
    set_aside = tuple(SetAside(f"{year} {name}", reason) for year, name in named_seasons.rows())
    return stints.filter(~is_impossible), set_aside


def pitchers(
    first: int | None = None,
    last: int | None = None,
    *,
    team: str | Iterable[str] | None = None,
    exclude: Iterable[int] = (),
    leagues: Iterable[str] | None = None,
    stints: bool = False,
    database: Lahman | None = None,
) -> Table[PitcherSeason]:
    """Return a table of pitchers' seasons, for one year, a span of years, or every year.

    Each row is a `PitcherSeason`, and its stats are in `Pitcher`. Everyone who pitched is there, so
    keep a leaderboard of rates to `.where(Pitcher.qualified)`. Years, teams and leagues are chosen
    by the rules of `teams`. Ids and traded players are as `batters` describes.

    The source often has 0 where a count was not kept. So a count is unknown if it is 0 for a whole
    league in a year. A pitcher's batters faced are unknown if they are too few for his outs, hits
    and walks.

    Args:
        first: The year, or the first year of a span. With no years, every year is given.
        last: The last year of the span, which is included.
        team: A team's name, nickname or code, or a list of those. A traded player's row then counts
            only his games for those teams.
        exclude: Years to leave out.
        leagues: A list of leagues' codes, one code, or `"all"`. By default, the leagues whose
            records are complete.
        stints: Whether a traded player gets a row for each of his teams, in place of one for his
            season. If he left a team and came back that year, he has two rows for it.
        database: An edition from `read_lahman`, in place of the bundled one.

    Raises:
        FrozenropeError: If the years, the team or the leagues are ones that `teams` refuses.

    Examples:
        >>> round(Pitcher.era(pitchers(1968).find("Bob Gibson")[0]), 2)
        1.12
    """
    database = or_bundled(database)
    coverage = coverage_of(database, first, last, exclude, leagues)
    return _of_team(_pitchers(database, coverage, bool(stints)), team, database, coverage)


@lru_cache(MAX_CACHED_TABLES)
def _pitchers(database: Lahman, coverage: Coverage, by_stint: bool) -> Table[PitcherSeason]:
    stints = _stints_of_covered_years(database, "Pitching", coverage)
    stints = _qualified_and_covered(
        stints, database, coverage, "outs_pitched", players.QUALIFYING_OUTS
    )
    stints = stints.with_columns(
        counts.fip_points(stints, database._environments, database._fip_constants),
        counts.BALLS_IN_PLAY,
        *par.pitchers_par(stints, database),
    )
    return _player_table(PITCHERS, stints, database, coverage.provenance, by_stint)


def woba_weights(database: Lahman | None = None) -> Table[Row]:
    """Return a table with a row for each season: its wOBA weights and scale, and its FIP constant.

    A weight is what one event adds to the numerator of wOBA. The weights are worked out from that
    season's AL and NL totals by Tom Tango's method, or from the National Association's in
    1871-1875.

    The columns are `year`, `walk_weight`, `hit_by_pitch_weight`, `single_weight`, `double_weight`,
    `triple_weight`, `home_run_weight`, `fip_constant` and `woba_scale`. Dividing a difference in
    wOBA by `woba_scale` turns it into runs per plate appearance. `fip_constant` is what FIP adds so
    that it equals ERA over those leagues together.

    Args:
        database: An edition from `read_lahman`, in place of the bundled one.

    Examples:
        >>> weights = woba_weights().where(column("year").eq(2024))
        >>> round(float(weights["home_run_weight"][0]), 2)
        2.05
    """
    weights = or_bundled(database)._environments.to_dict()
    return rows_table(weights, None, Provenance(("weights by season",)), Roles(year="year"))


def team_table(rows: RowSet, provenance: Provenance, faults: pl.Series) -> Table[TeamSeason]:
    """Return the teams in order, setting aside each for which `faults` gives a reason."""
    if faults.count():
        labels = season_labels(rows.take(faults.is_not_null()))
        provenance += Provenance(set_aside=tuple(map(SetAside, labels, faults.drop_nulls())))
        rows = rows.take(faults.is_null())
    return TEAMS.table(evolve(rows, frame=rows.frame.sort("year", "name", "league")), provenance)


def _of_team(
    table: Table[R], team: str | Iterable[str] | None, database: Lahman, coverage: Coverage
) -> Table[R]:
    """Return the rows of the teams that some names or codes mean, or them all if there is none."""
    if team is None:
        return table
    names = list(team) if isinstance(team, Iterable) and not isinstance(team, str) else [team]
    if not (names and all(isinstance(name, str) for name in names)):
        raise FrozenropeError(f"team takes names or codes, such as 'Yankees', not {team!r:.40}.")
    clubs = [_seasons_of_club(name, database, coverage) for name in names]
    tests = (
        column("franchise").eq(seasons["franchise"][0]) & column("year").is_in(seasons["year"])
        for seasons in clubs
    )
    chosen = table.where(reduce(or_, tests))
    titles = (
        seasons["name"][-1] + (" franchise" if seasons["name"].n_unique() > 1 else "")
        for seasons in clubs
    )
    notes = tuple(note for note in chosen.notes if note != coverage.provenance.elsewhere)
    provenance = evolve(table._provenance, notes=notes).narrowed(listed(titles))
    return evolve(chosen, provenance=provenance)


def _seasons_of_club(name: str, database: Lahman, coverage: Coverage) -> pl.DataFrame:
    """Return, in order, the covered seasons of the one club that a name or a code means."""
    covered = database._table("Teams").filter(coverage.is_covered).sort("year")
    is_meant = database._franchises.find(name, covered)
    if is_meant is None:
        raise _no_team_error(name, covered, database, coverage)
    return covered.filter(is_meant)


def _no_team_error(
    team: str, covered: pl.DataFrame, database: Lahman, coverage: Coverage
) -> FrozenropeError:
    """Return an error that says when and where a team did play, or else what it may have meant."""
    all_teams = database._table("Teams").sort("year")
    is_meant = database._franchises.find(team, all_teams)
    if is_meant is None:
        names = covered["name"].reverse().unique(maintain_order=True)
        nicknames = names.str.split(" ").list.last()
        return FrozenropeError(f"No team is called {team!r}. {nearest(team, [*names, *nicknames])}")
    seasons = all_teams.filter(is_meant)
    leagues = seasons["league"].unique(maintain_order=True).to_list()
    remedy = "" if {*leagues} <= {*COMPLETE_LEAGUES} else " Ask with leagues='all'."
    return FrozenropeError(
        f"{team!r} is not among the teams of {coverage.provenance.covers[0]}. It played from "
        f"{seasons['year'][0]} to {seasons['year'][-1]}, in the {listed(leagues)}.{remedy}"
    )


def _stints_of_covered_years(database: Lahman, table: str, coverage: Coverage) -> pl.DataFrame:
    """Return, in order, every league's stints in the years that are covered."""
    stints = database._table(table)
    years = stints.filter(coverage.is_covered)["year"].unique().implode()
    return stints.filter(pl.col("year").is_in(years)).sort(*SEASON_KEYS, "stint")


def _qualified_and_covered(
    stints: pl.DataFrame, database: Lahman, coverage: Coverage, count: str, per_game: float
) -> pl.DataFrame:
    """Return the covered stints, each with its minimum for qualifying and whether it has that."""
    alike = stints.filter(coverage.is_covered_or_alike)
    qualified = alike.with_columns(players.qualification(alike, database, count, per_game))
    return qualified.filter(coverage.is_covered)


def _player_table(
    kind: SeasonKind[R],
    stints: pl.DataFrame,
    database: Lahman,
    provenance: Provenance,
    by_stint: bool,
) -> Table[R]:
    """Return a table of players' stints or of their seasons, from stints that are in order."""
    named = players.with_biographies(stints, database).with_columns(
        main_team="team", main_league="league"
    )
    paid = named.with_columns(players.stint_salaries(named, database))
    rows = rows_of(kind, paid, database)
    if by_stint:
        return kind.table(rows, provenance.narrowed("by stint"))
    every_league = database._table("Batting" if kind is BATTERS else "Pitching")
    is_in_years = pl.col("year").is_in(stints["year"].unique().implode())
    all_games = every_league.filter(is_in_years).group_by(SEASON_KEYS).agg(pl.sum("games"))
    return kind.table(_sum_traded_seasons(rows, all_games, database), provenance)


def _sum_traded_seasons(stints: RowSet, all_games: pl.DataFrame, database: Lahman) -> RowSet:
    """Return a row for each season. A traded one is the sum of its stints, which are its parts.

    `all_games` has each season's games in every league.
    """
    season_number = pl.col(OWNER)
    numbered = stints.frame.with_columns(pl.struct(SEASON_KEYS).rle_id().alias(OWNER))
    traded_stints = numbered.filter(season_number.is_duplicated())
    traded_seasons = summed(traded_stints, traded_stints[[OWNER]], stints.roles)
    seasons = pl.concat([numbered.filter(season_number.is_unique()), traded_seasons]).sort(OWNER)

    is_traded = seasons[OWNER].is_in(traded_seasons[OWNER].implode())
    parts = Parts(seasons[OWNER].set(~is_traded, None), traded_stints)
    # A player's pay for a whole season is not that for the part of it in some leagues.
    is_whole = left_join(seasons[SEASON_KEYS], all_games, SEASON_KEYS)["games"] == seasons["games"]
    whole_salaries = players.season_salaries(seasons, database)
    frame = seasons.drop(OWNER).with_columns(
        salary=pl.when(is_whole.fill_null(True)).then(whole_salaries).otherwise("salary")
    )
    return evolve(stints, frame=frame, height=frame.height, parts=parts)
