"""Typed tables of teams, batters and pitchers."""

from collections.abc import Iterable
from typing import TypeVar

import polars as pl
from attrs import evolve

from frozenrope.baseball import context, counts, players
from frozenrope.baseball.clubs import team_seasons
from frozenrope.baseball.coverage import Coverage, coverage
from frozenrope.baseball.kinds import BATTERS, PITCHERS, TEAMS, season_labels, store_of
from frozenrope.baseball.lahman import Lahman, bundled
from frozenrope.baseball.players import SEASON, STINT
from frozenrope.baseball.records import BatterSeason, PitcherSeason, TeamSeason
from frozenrope.core.errors import counted
from frozenrope.tables.kinds import ROWS, Kind
from frozenrope.tables.provenance import Provenance, SetAside
from frozenrope.tables.records import Row
from frozenrope.tables.store import Roles, Store, end_to_end
from frozenrope.tables.table import Table
from frozenrope.tables.totals import summed

R = TypeVar("R")

# Teams of the leagues whose records are whole pitch from 23.7 to 28.3 outs a game.
OUTS_PER_GAME = 23, 29
DISAGREE = "runs and games are counted over different sets of games"
QUALIFYING_PLATE_APPEARANCES, QUALIFYING_OUTS = 3.1, 3  # for each of the team's games


def teams(
    first: int | None = None,
    last: int | None = None,
    *,
    exclude: Iterable[int] = (),
    leagues: Iterable[str] | None = None,
    database: Lahman | None = None,
) -> Table[TeamSeason]:
    """The teams of one year, of a span with both ends included, or of every year.

    The default leagues are those whose records are whole; `leagues` takes codes, or "all".

    >>> len(teams(2000, 2024, exclude=[2020]))
    720
    """
    database = database or bundled()
    covered = coverage(database, first, last, exclude, leagues)
    rows = store_of(TEAMS, team_seasons(database, covered.wanted), database)
    table = team_table(rows, covered.provenance, _faults(rows.frame))
    differ = int((table.frame["games_scored"] != table.frame["games"]).sum())
    note = f"For {counted(differ, 'team')}, per-game rates are over the games with box scores."
    return evolve(table, provenance=table.provenance.noting([note] if differ else []))


def batters(
    first: int | None = None,
    last: int | None = None,
    *,
    exclude: Iterable[int] = (),
    leagues: Iterable[str] | None = None,
    stints: bool = False,
    database: Lahman | None = None,
) -> Table[BatterSeason]:
    """Batters' seasons, chosen as for `teams`. `stints=True` gives a row for each team.

    >>> round(Batter.obp(batters(1941).find("Ted Williams")[0]), 3)
    0.553
    """
    database = database or bundled()
    covered = coverage(database, first, last, exclude, leagues)
    rows = _stints(database, "Batting", covered)
    rows = rows.with_columns(*counts.batting_parts(rows, database._environments))
    rows = rows.with_columns(context.batters_par(rows, database)).filter(covered.wanted)
    rows = rows.with_columns(
        players.qualifies(rows, database, "plate_appearances", QUALIFYING_PLATE_APPEARANCES),
        players.position_of(rows, rows, database, STINT),
    )
    table = _player_table(BATTERS, rows, database, covered, stints)
    if stints:
        return table
    positions = players.position_of(table.frame, rows, database, SEASON)
    return evolve(table, store=table._store.with_columns([positions]))


def pitchers(
    first: int | None = None,
    last: int | None = None,
    *,
    exclude: Iterable[int] = (),
    leagues: Iterable[str] | None = None,
    stints: bool = False,
    database: Lahman | None = None,
) -> Table[PitcherSeason]:
    """Pitchers' seasons, chosen as for `teams`. `stints=True` gives a row for each team.

    >>> round(Pitcher.era(pitchers(1968).find("Bob Gibson")[0]), 2)
    1.12
    """
    database = database or bundled()
    covered = coverage(database, first, last, exclude, leagues)
    rows = _stints(database, "Pitching", covered).filter(covered.wanted)
    rows = rows.with_columns(
        counts.fip_points(rows, database._environments, database._fip_constants),
        counts.BALLS_IN_PLAY,
        *context.pitchers_par(rows, database),
        players.qualifies(rows, database, "outs_pitched", QUALIFYING_OUTS),
    )
    return _player_table(PITCHERS, rows, database, covered, stints)


def woba_weights(database: Lahman | None = None) -> Table[Row]:
    """Each season's wOBA weights and scale, and its FIP constant.

    >>> round(woba_weights().where(column("year").eq(2024))["home_run_weight"][0].item(), 2)
    2.05
    """
    rows = Store.of((database or bundled())._environments, Roles(year="year"))
    return Table(rows, ROWS, provenance=Provenance(("weights by season",)))


def team_table(rows: Store, provenance: Provenance, faults: pl.Series) -> Table[TeamSeason]:
    """The teams that have no fault, in order; the others are set aside."""
    set_aside = tuple(
        map(SetAside, season_labels(rows.take(faults.is_not_null())), faults.drop_nulls())
    )
    kept = rows.take(faults.is_null())
    in_order = kept.take(kept.frame.with_row_index().sort("year", "name", "league")["index"])
    return Table(in_order, TEAMS, provenance=provenance + Provenance(set_aside=set_aside))


def _faults(frame: pl.DataFrame) -> pl.Series:
    agree = (pl.col("outs_pitched") / pl.col("games")).is_between(*OUTS_PER_GAME)
    lacks_runs = pl.col("runs").is_null() | pl.col("runs_allowed").is_null()
    fault = pl.when(lacks_runs).then(pl.lit("no runs recorded"))
    return frame.select(
        fault.when(~agree | pl.col("games_scored").is_null()).then(pl.lit(DISAGREE))
    ).to_series()


def _stints(database: Lahman, table: str, covered: Coverage) -> pl.DataFrame:
    """Every league's stints in the years that are covered, in order."""
    rows = database.table(table)
    years = rows.filter(covered.wanted)["year"].unique().implode()
    return rows.filter(pl.col("year").is_in(years)).sort(*SEASON, "stint")


def _player_table(
    kind: Kind[R], stints: pl.DataFrame, database: Lahman, covered: Coverage, by_stint: bool
) -> Table[R]:
    named = players.with_people(stints, database)
    rows = store_of(kind, named.with_columns(players.salary_of(named, database, STINT)), database)
    if by_stint:
        return Table(rows, kind, provenance=covered.provenance.narrowed("by stint"))
    is_traded = rows.frame.select(SEASON).is_duplicated()
    traded = rows.take(is_traded)
    both = end_to_end([rows.take(~is_traded), summed(traded, list(traded.frame.select(SEASON)))])
    seasons = both.take(both.frame.with_row_index().sort(SEASON)["index"])
    paid = seasons.with_columns([players.salary_of(seasons.frame, database, SEASON)])
    return Table(paid, kind, provenance=covered.provenance)
