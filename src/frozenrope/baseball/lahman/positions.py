"""Where a batter played most games, in a stint, a season or a career."""

import polars as pl
from attrs import field, frozen

from frozenrope.baseball.lahman.database import POSITIONS, Lahman, or_bundled
from frozenrope.baseball.lahman.joins import left_join
from frozenrope.numeric import Indices
from frozenrope.tables.rows import LABEL_SEPARATOR, UsualLabel

# The columns by which Lahman lists a player's games at each position.
APPEARANCE_KEYS = ["year", "player_id", "team"]


def main_positions(stints: pl.DataFrame, database: Lahman, keys: list[str]) -> pl.DataFrame:
    """Return the `position` with most games in these stints, for each value of the keys.

    It is OF if most were in the outfield, and which field was not recorded.
    """
    names = (*POSITIONS, "OF")
    # Two stints with one team in one year share a row of appearances.
    distinct = stints.select(*dict.fromkeys([*keys, *APPEARANCE_KEYS])).unique()
    appearances = distinct.join(database._table("Appearances"), on=APPEARANCE_KEYS)
    unplaced_outfield = pl.col("OF") - pl.sum_horizontal("LF", "CF", "RF")
    games = appearances.group_by(keys).agg(pl.col(names).sum()).with_columns(OF=unplaced_outfield)
    most_games = pl.max_horizontal(names)
    candidates = (
        pl.when(most_games > 0, pl.col(name) == most_games).then(pl.lit(name)) for name in names
    )
    return games.select(*keys, position=pl.coalesce(candidates))


def stint_positions(stints: pl.DataFrame, database: Lahman) -> pl.Series:
    """Return each stint's main position."""
    positions = main_positions(stints, database, APPEARANCE_KEYS)
    return left_join(stints.select(APPEARANCE_KEYS), positions, APPEARANCE_KEYS)["position"]


@frozen(repr=False)
class MainPosition(UsualLabel):
    """The rule for the position of a total. It counts the games at each position afresh.

    The rows' own positions aren't enough: a man's second position may be his career's first.
    """

    database: Lahman | None = field(eq=False)  # None for the bundled one, to keep a pickle small

    def of_groups(self, rows: pl.DataFrame, groups: Indices) -> pl.DataFrame:
        numbered = rows.select(*APPEARANCE_KEYS, "last_year", group=pl.Series(groups))
        # A row that spans years doesn't say which of them it includes.
        is_of_seasons = (pl.col("year") == pl.col("last_year")).all().over("group")
        stints = (
            numbered.filter(is_of_seasons)
            .with_columns(pl.col("team").str.split(LABEL_SEPARATOR))
            .explode("team")
        )
        return main_positions(stints, or_bundled(self.database), ["group"])
