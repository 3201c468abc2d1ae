"""A table of games: how one is made from a frame, and the expressions that all of them share.

A game's frame is flat. The fields of its two sides are columns such as `home.runs`.
"""

from collections.abc import Sequence

import polars as pl
from attrs import evolve

from frozenrope.baseball.lahman import counts
from frozenrope.baseball.lahman.database import Lahman, bundled
from frozenrope.baseball.schema.fields import fields_of, shape_of
from frozenrope.baseball.schema.records import SIDES, Game, Side
from frozenrope.baseball.schema.stats import Games
from frozenrope.core import counted, listed
from frozenrope.tables.rows import Kind, Provenance, Roles, RowSet
from frozenrope.tables.verbs import Table, side_of

# Each side's opponent. The visitor is first, as in a box score.
OPPONENT = {"visitor": "home", "home": "visitor"}
# A longer gap between games is a winter, and ends a season. The majors' off-season is well over
# this, and a break within a season is under it.
MAX_DAYS_BETWEEN_GAMES = 90

# An error names no more rows than this, so that it stays short.
MAX_ROWS_CITED = 5

GAME_LABEL = pl.concat_str(
    "date", "visitor.team", pl.lit("at"), "home.team", separator=" ", ignore_nulls=True
)
IS_TO_PLAY = pl.col("home.runs").is_null()
# The day on which a game's result became known. A suspended game's is later than its date.
LAST_DAY = pl.coalesce("completed", "date")
# A game that was forfeited before any play is a win and a loss, but is not counted as a game.
IS_UNPLAYED_FORFEIT = (
    pl.col("forfeit")
    & (pl.col("outs").fill_null(0) == 0)
    & (pl.col("home.runs") + pl.col("visitor.runs") == 0)
)


def _game_labels(rows: RowSet) -> pl.Series:
    return rows.frame.select(GAME_LABEL).to_series()


_SHAPE = shape_of(Game, visitor=shape_of(Side), home=shape_of(Side))
_COLUMNS_WITH_SIDES_LAST = tuple(sorted(_SHAPE.columns, key=lambda name: "." in name))
GAMES = Kind[Game](Game, "game", _SHAPE, _game_labels, _COLUMNS_WITH_SIDES_LAST)

_DATE_FIELDS = ("date", "year", "month", "number", "completed")
_ROLES = Roles(
    sums=(
        *((name, "same") for name in _DATE_FIELDS),
        *((name, "count") for name in GAMES.fields if name not in _DATE_FIELDS),
    )
)
_SHOWN = (
    Games.date,
    Games.visitor.team,
    Games.visitor.runs,
    Games.home.team,
    Games.home.runs,
    Games.winner,
)


def game_table(frame: pl.DataFrame, provenance: Provenance) -> Table[Game]:
    """Return a table of games, from a frame that has every field of a `Game`."""
    roles = evolve(_ROLES, teams=bundled()._franchises)
    return Table(RowSet(frame, frame.height, GAMES, roles), _SHOWN, provenance=provenance)


def complete_game_table(frame: pl.DataFrame, title: str, database: Lahman) -> Table[Game]:
    """Return a table of games, after working out the fields that follow from the others.

    Those are the year and month, the parts of each side's rates, the winner and any forfeit. The
    frame has a column `ruling`: H or V for a forfeit to that side, T for no decision, or null.
    """
    date = pl.col("date").dt
    dated = frame.with_columns(year=date.year().cast(pl.Int64), month=date.month().cast(pl.Int64))
    home_lead_sign = (pl.col("home.runs") - pl.col("visitor.runs")).sign()
    result = pl.col("ruling").replace_strict({"H": 1, "V": -1, "T": 0}, default=home_lead_sign)
    games = dated.with_columns(
        *_batting_parts(dated, "visitor", database),
        *_batting_parts(dated, "home", database),
        winner=result.replace_strict({1: "home", -1: "visitor"}, default=None),
        forfeit=pl.col("ruling").is_in(["H", "V"]).fill_null(False),
    ).drop("ruling")
    unplayed = games.filter(IS_UNPLAYED_FORFEIT).height
    note = (
        f"Found {counted(unplayed, 'forfeit')} at 0-0. Such a forfeit counts as a win and a loss, "
        "but not as a game played."
    )
    return game_table(games, Provenance((title,), (note,) if unplayed else ()))


def _batting_parts(games: pl.DataFrame, side: str, database: Lahman) -> list[pl.Series]:
    """Return the numerators and denominators of one side's rates, as columns of that side."""
    batting = side_of(games, side).with_columns(games["year"])
    parts = counts.batting_parts(batting, database._environments)
    return [part.alias(f"{side}.{part.name}") for part in parts]


def stack_sides(games: pl.DataFrame, *fields: str, shared: Sequence[str] = ()) -> pl.DataFrame:
    """Return these fields of every home team and then of every visitor, beside shared columns."""
    return pl.concat(
        games.select(*shared, **{field: f"{side}.{field}" for field in fields}) for side in SIDES
    )


def cite_rows(numbers: pl.Series) -> str:
    """Return words such as "rows 3 and 14", for an error."""
    return f"row{'s' if len(numbers) > 1 else ''} {listed(numbers, most=MAX_ROWS_CITED)}"


def game_dtypes() -> dict[str, pl.DataType]:
    """Return the Polars type of each column of a table of games."""
    side_fields = {
        f"{side}.{name}": field for side in OPPONENT for name, field in fields_of(Side).items()
    }
    game_fields = {name: field for name, field in fields_of(Game).items() if name not in OPPONENT}
    return {name: field.dtype() for name, field in (side_fields | game_fields).items()}
