"""Typed tables of teams, batters and pitchers."""

from collections.abc import Iterable
from typing import Never, TypeVar

import attrs
import polars as pl

from frozenrope.baseball import counts
from frozenrope.baseball.coverage import Coverage, coverage
from frozenrope.baseball.lahman import Lahman, bundled
from frozenrope.baseball.records import BatterSeason, PitcherSeason, TeamSeason
from frozenrope.baseball.stats import Batter, Pitcher, Team
from frozenrope.tables.kinds import ROWS, Kind
from frozenrope.tables.records import Row, SetAside
from frozenrope.tables.stat import Term
from frozenrope.tables.table import Table

R = TypeVar("R", TeamSeason, BatterSeason, PitcherSeason)

# Teams of the leagues whose records are whole pitch from 23.7 to 28.3 outs a game.
OUTS_PER_GAME = 23, 29
DISAGREE = "runs and games are counted over different sets of games"


def _labels(frame: pl.DataFrame) -> pl.Series:
    first, last = pl.col("year"), pl.col("last_year")
    span = (
        pl.when(first == last)
        .then(pl.format("{}", first))
        .otherwise(pl.format("{}-{}", first, last))
    )
    return frame.select(pl.format("{} {}", span, pl.col("name"))).to_series()


def _kind(record: type[R], noun: str, identity: str, *headline: Term[Never]) -> Kind[R]:
    return Kind(record.__name__, noun, record, _labels, headline, identity, counts.totals)


TEAMS = _kind(
    TeamSeason,
    "team-season",
    "franchise",
    *(Team.name, Team.year, Team.league, Team.wins, Team.losses, Team.runs, Team.runs_allowed),
    *(Team.runs_per_game, Team.win_percentage, Team.ops),
)
BATTERS = _kind(
    BatterSeason,
    "batter-season",
    "player_id",
    *(Batter.name, Batter.year, Batter.team, Batter.age, Batter.at_bats, Batter.home_runs),
    *(Batter.avg, Batter.obp, Batter.slg, Batter.ops),
)
PITCHERS = _kind(
    PitcherSeason,
    "pitcher-season",
    "player_id",
    *(Pitcher.name, Pitcher.year, Pitcher.team, Pitcher.age, Pitcher.wins, Pitcher.losses),
    *(Pitcher.innings, Pitcher.strikeouts, Pitcher.era, Pitcher.whip, Pitcher.fip),
)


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
    frame = database.team_seasons.filter(covered.wanted).with_columns(last_year="year")
    return team_table(frame, covered.covers, covered.notes, _fault(frame))


def batters(
    first: int | None = None,
    last: int | None = None,
    *,
    exclude: Iterable[int] = (),
    leagues: Iterable[str] | None = None,
    database: Lahman | None = None,
) -> Table[BatterSeason]:
    """Batters' seasons, chosen as for `teams`. A traded player's stints are joined.

    >>> round(Batter.obp(batters(1941).find("Ted Williams")[0]), 3)
    0.553
    """
    database = database or bundled()
    covered = coverage(database, first, last, exclude, leagues)
    stints = database.batting.filter(covered.wanted)
    stints = stints.with_columns(*counts.batting_parts(stints, database.environments))
    return _player_table(BatterSeason, BATTERS, stints, database, covered)


def pitchers(
    first: int | None = None,
    last: int | None = None,
    *,
    exclude: Iterable[int] = (),
    leagues: Iterable[str] | None = None,
    database: Lahman | None = None,
) -> Table[PitcherSeason]:
    """Pitchers' seasons, chosen as for `teams`. A traded player's stints are joined.

    >>> round(Pitcher.era(pitchers(1968).find("Bob Gibson")[0]), 2)
    1.12
    """
    database = database or bundled()
    covered = coverage(database, first, last, exclude, leagues)
    stints = database.pitching.filter(covered.wanted)
    stints = stints.with_columns(counts.fip_points(stints, database.environments))
    return _player_table(PitcherSeason, PITCHERS, stints, database, covered)


def woba_weights(database: Lahman | None = None) -> Table[Row]:
    """Each season's wOBA weights and FIP constant."""
    return Table((database or bundled()).environments, ROWS, ("weights by season",))


def team_table(
    frame: pl.DataFrame, covers: tuple[str, ...], notes: tuple[str, ...], faults: pl.Series
) -> Table[TeamSeason]:
    """The teams that have no fault, in order; the others are set aside."""
    faulty = frame.filter(faults.is_not_null())
    set_aside = tuple(map(SetAside, _labels(faulty), faults.drop_nulls()))
    kept = frame.filter(faults.is_null()).sort("year", "name", "league")
    return Table(kept.select(_fields(TeamSeason)), TEAMS, covers, notes, set_aside)


def _fault(frame: pl.DataFrame) -> pl.Series:
    agree = (pl.col("outs_pitched") / pl.col("games")).is_between(*OUTS_PER_GAME)
    fault = pl.when(pl.col("runs").is_null() | pl.col("runs_allowed").is_null()).then(
        pl.lit("no runs recorded")
    )
    return frame.select(fault.when(~agree).then(pl.lit(DISAGREE))).to_series()


def _player_table(
    record: type[R], kind: Kind[R], stints: pl.DataFrame, database: Lahman, covered: Coverage
) -> Table[R]:
    keys = ["year", "player_id"]
    in_order = stints.sort(*keys, "stint").drop("stint")
    traded = in_order.select(keys).is_duplicated()
    joined = counts.summed(in_order.filter(traded), keys).select(in_order.columns)
    seasons = pl.concat([in_order.filter(~traded), joined]).sort(keys)
    name = pl.concat_str("first_name", "last_name", separator=" ", ignore_nulls=True)
    frame = seasons.join(database.people, on="player_id", how="left", maintain_order="left")
    frame = frame.with_columns(
        name=pl.when(name == "").then("player_id").otherwise(name),
        last_year="year",
        age=pl.col("year") - pl.col("birth_year") - (pl.col("birth_month") > 6),  # on 30 June
    )
    return Table(frame.select(_fields(record)), kind, covered.covers, covered.notes)


def _fields(record: type[R]) -> list[str]:
    """A record's own fields, which name it, and then the inherited ones."""
    return [field.name for field in sorted(attrs.fields(record), key=lambda f: f.inherited)]
