"""How a frame becomes a typed table of each kind of season, from the records' annotations."""

from typing import Any, Generic, Never, TypeVar

import polars as pl
from attrs import evolve, frozen

from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.positions import MainPosition
from frozenrope.baseball.schema.fields import fields_of, shape_of
from frozenrope.baseball.schema.names import Clubs
from frozenrope.baseball.schema.projected import ProjectedBatter, ProjectedPitcher
from frozenrope.baseball.schema.records import BatterSeason, PitcherSeason, TeamGame, TeamSeason
from frozenrope.baseball.schema.stats import Batter, Pitcher, Seasonal, Team, TeamGames
from frozenrope.tables.rows import Kind, Provenance, Qualifying, Roles, RowSet
from frozenrope.tables.stats import Stat, Term
from frozenrope.tables.verbs import Table

R = TypeVar("R")

TRADED_HINT = "ask for the table with stints=True, which has a row for each of his teams"

REMARKS = {
    **dict.fromkeys(["salary", "payroll"], "Lahman has salaries only for 1985-2016."),
    "won_world_series": "There was no World Series before 1903, nor in 1904 or 1994.",
}

# The years in which a strike or a pandemic cost the majors over a quarter of their games.
SHORT_SEASONS = (1981, 1994, 2020)

# How each kind of player qualifies for a title. The minimums for careers are the record books'.
QUALIFYING = {
    BatterSeason: Qualifying(
        "qualified",
        "plate_appearances",
        "needed_to_qualify",
        "Batter.qualified",
        "Batter.plate_appearances >= 3000",
    ),
    PitcherSeason: Qualifying(
        "qualified",
        "outs_pitched",
        "needed_to_qualify",
        "Pitcher.qualified",
        "Pitcher.innings >= 1000",
    ),
}


def season_labels(rows: RowSet) -> pl.Series:
    """Return each row's label, such as "2014 Mike Trout" or "1939-1960 Ted Williams"."""
    first_year, last_year = pl.col("year"), pl.col("last_year")
    years = (
        pl.when(first_year == last_year)
        .then(pl.format("{}", first_year))
        .otherwise(pl.format("{}-{}", first_year, last_year))
    )
    return rows.frame.select(pl.format("{} {}", years, pl.col("name"))).to_series()


def _team_game_labels(rows: RowSet) -> pl.Series:
    """Return each row's label: "2023-04-01 Owls" for a game, and "2023 Owls" for a total.

    If one pitcher started all of a total's games, his name follows in brackets.
    """
    of_game = pl.format("{} {}", "date", "name")
    starter = pl.format("({})", "starter")
    of_total = pl.concat_str(season_labels(rows), starter, separator=" ", ignore_nulls=True)
    label = pl.when(pl.col("games") > 1).then(of_total).otherwise(of_game)
    return rows.frame.select(label).to_series()


@frozen
class SeasonKind(Generic[R]):
    """A kind of season's record, with the columns that its tables print."""

    record: type
    kind: Kind[R]
    shown: tuple[Term[Never], ...]
    shown_for_careers: tuple[Term[Never], ...]

    def table(self, rows: RowSet, provenance: Provenance) -> Table[R]:
        """Return some rows of this kind as a table."""
        return Table(rows, self.shown, career_columns=self.shown_for_careers, provenance=provenance)


def _season_kind(
    record: type[R], noun: str, *shown: Term[Never], careers: tuple[Term[Never], ...] = ()
) -> SeasonKind[R]:
    labels = _team_game_labels if record is TeamGame else season_labels
    shape = shape_of(record)
    return SeasonKind(record, Kind(record, noun, shape, labels, shape.columns), shown, careers)


def _name_and_span(stats: Seasonal[R]) -> tuple[Term[Never], ...]:
    return (
        stats.name,
        evolve(stats.first_year, heading="from"),
        evolve(stats.last_year, heading="to"),
    )


TEAMS = _season_kind(
    TeamSeason,
    "team-season",
    *(Team.name, Team.year, Team.league, Team.wins, Team.losses, Team.runs, Team.runs_allowed),
    *(Team.runs_per_game, Team.win_percentage, Team.ops),
    careers=(
        *_name_and_span(Team),
        Team.wins,
        Team.losses,
        Team.win_percentage,
        Team.runs,
        Team.runs_allowed,
        Team.runs_per_game,
        Team.ops,
    ),
)
TEAM_GAMES = _season_kind(
    TeamGame,
    "team-game",
    *(TeamGames.date, TeamGames.name, TeamGames.opponent, TeamGames.at_home),
    *(TeamGames.runs, TeamGames.runs_allowed, TeamGames.won),
    careers=TEAMS.shown_for_careers,
)
BATTERS = _season_kind(
    BatterSeason,
    "batter-season",
    *(Batter.name, Batter.year, Batter.team, Batter.age, Batter.at_bats, Batter.home_runs),
    *(Batter.avg, Batter.obp, Batter.slg, Batter.ops),
    careers=(
        *_name_and_span(Batter),
        *(Batter.games, Batter.at_bats, Batter.runs, Batter.hits, Batter.home_runs),
        *(Batter.runs_batted_in, Batter.stolen_bases, Batter.avg, Batter.obp, Batter.slg),
    ),
)
PITCHERS = _season_kind(
    PitcherSeason,
    "pitcher-season",
    *(Pitcher.name, Pitcher.year, Pitcher.team, Pitcher.age, Pitcher.wins, Pitcher.losses),
    *(Pitcher.innings, Pitcher.strikeouts, Pitcher.era, Pitcher.whip, Pitcher.fip),
    careers=(
        *_name_and_span(Pitcher),
        *(Pitcher.wins, Pitcher.losses, Pitcher.era, Pitcher.games, Pitcher.games_started),
        *(Pitcher.saves, Pitcher.innings, Pitcher.strikeouts, Pitcher.whip),
    ),
)


def _projected(kind: SeasonKind[Any], record: type[R]) -> SeasonKind[R]:
    """Return the kind of a projection, which stacks with real seasons and prints whole counts."""
    shown = tuple(
        evolve(term, style="whole") if isinstance(term, Stat) and term._style == "general" else term
        for term in kind.shown
    )
    return SeasonKind(kind.record, evolve(kind.kind, build=shape_of(record)), shown, ())


PROJECTED_BATTERS = _projected(BATTERS, ProjectedBatter)
PROJECTED_PITCHERS = _projected(PITCHERS, ProjectedPitcher)


def rows_of(season_kind: SeasonKind[R], frame: pl.DataFrame, database: Lahman) -> RowSet:
    """Return a frame as rows with just one record's fields. A field that it lacks is blank."""
    fields = fields_of(season_kind.record)
    blanks = (
        pl.lit(None, field.dtype).alias(name) for name, field in fields.items() if name not in frame
    )
    cells = frame.with_columns(blanks).select(list(fields))
    return RowSet(cells, frame.height, season_kind.kind, _roles(season_kind.record, database))


def _roles(record: type, database: Lahman) -> Roles:
    """Return what a record's columns mean to the table verbs: which name a row, and which add."""
    fields = fields_of(record)
    is_team = issubclass(record, TeamSeason)
    is_team_game = record is TeamGame
    identity = "franchise" if is_team else "player_id"
    unmet_needs = {name: [*filter(database._lacks, field.needs)] for name, field in fields.items()}
    sums = {name: field.sums for name, field in fields.items()}
    if is_team_game:  # a season's attendance is at home, so it is not the sum of its games'
        sums["attendance"] = "same"
    return Roles(
        name="name",
        ids=("team_id", "franchise") if is_team else ("player_id", "bbref_id", "retro_id"),
        person=None if is_team else "player_id",
        names=Clubs() if is_team else database._people,
        teams=database._franchises,
        identity=identity,
        event="game_id" if is_team_game else None,
        year="year",
        series=(identity,),
        weight="games",
        order="game_number" if is_team_game else "year",
        order_restarts="season_name" if is_team_game else None,
        places=tuple(name for name, field in fields.items() if field.sums == "joined"),
        places_hint="" if is_team else TRADED_HINT,
        spans=(("year", "last_year"),),
        sums=tuple(sums.items()),
        usual=MainPosition(None if database is or_bundled(None) else database),
        short_years=SHORT_SEASONS if not is_team_game else (),
        qualifying=QUALIFYING.get(record),
        remarks=tuple(REMARKS.items()),
        absent=tuple(
            (name, _absence_message(name, needs[0])) for name, needs in unmet_needs.items() if needs
        ),
    )


def _absence_message(field: str, need: str) -> str:
    """Return the error for a stat that uses a field whose table or column the edition lacks."""
    table, _, column = need.partition(".")
    what = f"the column {column} of {table}.csv" if column else f"{table}.csv"
    return f"This stat uses {field}, which needs {what}; the folder given to read_lahman lacks it."
