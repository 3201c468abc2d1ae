"""Games, and the fold that makes a season of them."""

from collections.abc import Callable
from typing import Literal

import attrs
import polars as pl

from frozenrope.baseball import counts
from frozenrope.baseball.lahman import Lahman, bundled
from frozenrope.baseball.queries import team_table
from frozenrope.baseball.records import Batting, Game, Side
from frozenrope.baseball.seasons import Season, season_of
from frozenrope.baseball.stats import Games
from frozenrope.core.errors import FrozenropeError, counted, listed
from frozenrope.tables.kinds import Kind, prefixed, side_of
from frozenrope.tables.records import Cell
from frozenrope.tables.table import Table

OPPONENT = {"visitor": "home", "home": "visitor"}
ALLOWED = {
    "runs_allowed": "runs",
    "hits_allowed": "hits",
    "home_runs_allowed": "home_runs",
    "walks_allowed": "walks",
    "strikeouts_pitched": "strikeouts",
    "hit_batters": "hit_by_pitch",
}


def _game(**cells: Cell) -> Game:
    build: Callable[..., Side] = Side
    sides = {side: build(**prefixed(cells, side)) for side in OPPONENT}
    rest = {name: cell for name, cell in cells.items() if "." not in name}
    return Game(**sides, **rest)  # type: ignore[arg-type]  # the frame's schema is the record's


def _labels(frame: pl.DataFrame) -> pl.Series:
    return frame.select(pl.format("{} {} at {}", "date", "visitor.team", "home.team")).to_series()


GAMES = Kind[Game](
    Game.__name__,
    "game",
    _game,
    _labels,
    (
        Games.date,
        Games.visitor.team,
        Games.visitor.runs,
        Games.home.team,
        Games.home.runs,
        Games.winner,
    ),
)


def game_table(frame: pl.DataFrame, covers: tuple[str, ...]) -> Table[Game]:
    """Games from their dates, their `visitor.…` and `home.…` counts and any `ruling`."""
    dated = frame.with_columns(
        year=pl.col("date").dt.year().cast(pl.Int64), month=pl.col("date").dt.month().cast(pl.Int64)
    )
    parts = [
        cells.alias(f"{side}.{cells.name}")
        for side in OPPONENT
        for cells in counts.batting_parts(
            side_of(dated, side).with_columns(dated["year"]), bundled().environments
        )
    ]
    lead = (pl.col("home.runs") - pl.col("visitor.runs")).sign()
    result = pl.col("ruling").replace_strict({"H": 1, "V": -1, "T": 0}, default=lead)
    games = dated.with_columns(
        *parts,
        winner=result.replace_strict({1: "home", -1: "visitor"}, default=None),
        forfeit=pl.col("ruling").is_in(["H", "V"]).fill_null(False),
    )
    return Table(games.drop("ruling"), GAMES, covers)


def standings(
    games: Table[Game],
    *,
    side: Literal["both", "home", "visitor"] = "both",
    database: Lahman | None = None,
) -> Season:
    """One season's games as a `Season`. `side="home"` counts each team's home games only.

    A tie is a game but no decision. A forfeit goes to the team it was awarded to, and the runs
    stand as played.
    """
    if not isinstance(games, Table) or games.kind != GAMES:
        raise FrozenropeError("standings takes a table of games, from read_game_log.")
    if side not in (*OPPONENT, "both"):
        raise FrozenropeError(f"side is 'both', 'home' or 'visitor', not {side!r}.")
    years: list[int] = sorted(games.frame["year"].unique())
    if len(years) != 1:
        which = f"these are of {listed(years)}" if years else "there are none"
        raise FrozenropeError(
            f"standings takes one season's games, and {which}; "
            "choose with .where(Games.year.eq(...))."
        )
    database = database or bundled()
    lines = pl.concat(_lines(games.frame, each) for each in OPPONENT if side in (each, "both"))
    frame = _named(counts.summed(lines, ["team"]), database)
    pitched = frame.with_columns(walks="walks_allowed", strikeouts="strikeouts_pitched")
    frame = frame.with_columns(counts.fip_points(pitched, database.environments))
    covers = (
        f"{years[0]}, {listed(sorted(frame['league'].unique()))}",
        counted(len(games), "game") + f", {side} side only" * (side != "both"),
        *games.covers,
    )
    undecided = pl.when(pl.col("wins") + pl.col("losses") == 0).then(pl.lit("no decisions"))
    return season_of(
        years[0], team_table(frame, covers, games.notes, frame.select(undecided).to_series())
    )


def _lines(games: pl.DataFrame, side: str) -> pl.DataFrame:
    """Each game as one team's season of a single game."""
    own = ["team", "league", "earned_runs", *attrs.fields_dict(Batting)]
    return games.select(
        "year",
        *(pl.col(f"{side}.{name}").alias(name) for name in own),
        *(pl.col(f"{OPPONENT[side]}.{count}").alias(name) for name, count in ALLOWED.items()),
        last_year="year",
        outs_pitched=f"{side}.putouts",
        games=pl.lit(1, pl.Int64),
        wins=pl.col("winner").eq_missing(side).cast(pl.Int64),
        losses=pl.col("winner").eq_missing(OPPONENT[side]).cast(pl.Int64),
    )


def _named(frame: pl.DataFrame, database: Lahman) -> pl.DataFrame:
    """With Lahman's names and codes for that year, or for its last year if the games are newer."""
    year = min(frame["year"][0], database.years[-1])
    names = ["name", "team_id", "franchise"]
    known = database.teams.filter(year=year).select(*names, team="retrosheet_id")
    joined = frame.join(known.unique("team", keep="first"), on="team", how="left")
    return joined.with_columns(pl.col(names).fill_null(pl.col("team")))
