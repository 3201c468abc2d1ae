"""A table of games, turned into the Kalman filter's input: one `Day` for each date.

Teams, parks and starters are numbered in the order in which they first appear. So the filter's
state on any day is a prefix of its final state, and it grows only at the end.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from frozenrope.baseball.lahman.database import Lahman
from frozenrope.baseball.lahman.joins import left_join
from frozenrope.baseball.lahman.majors import NON_CLUB_PREFIX, find_clubs
from frozenrope.baseball.ratings import kalman
from frozenrope.baseball.ratings.box_scores import box_score_runs
from frozenrope.baseball.ratings.kalman import DEFENCE, OFFENCE, PARK, UNNAMED
from frozenrope.baseball.ratings.lineups import Players, lineup_runs
from frozenrope.baseball.schema.records import SIDES
from frozenrope.core import FrozenropeError
from frozenrope.numeric import Array, Indices

# The filter's covariances have two rows and two columns for each team, so the time and memory of
# each day's step grow at least with the square of this.
MAX_TEAMS = 600
# Each park adds a row and a column too. This allows one for each team.
MAX_PARKS = MAX_TEAMS
# A day's step inverts a matrix with two rows for each game, so its memory grows with the square of
# this. It allows every team a doubleheader.
MAX_GAMES_PER_DAY = MAX_TEAMS


class Observations(NamedTuple):
    """The filter's input, with the teams and starters that its numbers stand for."""

    days: list[kalman.Day]
    teams: pl.DataFrame  # each `team`'s name, its `franchise` and its `number`
    starter_ids: pl.Series  # in the order of their numbers


class _StateLayout(NamedTuple):
    """Where each game's teams and park are in the filter's state."""

    kinds: Indices  # by element of the final state
    offences: Indices  # by side and game
    parks: Indices  # by game
    sizes: Indices  # by game: the number of elements that have appeared by its end


def observations_of(games: pl.DataFrame, players: Players, database: Lahman) -> Observations:
    """Return the filter's input for games that have been played, and are in order of date."""
    sides = _interleave_sides(games)
    teams = _number_teams(sides, database)
    _require_within_limits(games)
    team_numbers = left_join(sides, teams, ["team"])["number"]
    layout = _lay_out_state(_by_side(team_numbers.to_numpy()), _number_in_order(games["park"]))
    starters = _by_side(_number_in_order(sides["starter"]))
    lineups = np.array([lineup_runs(games, side, players) for side in SIDES])
    runs, noise_variances = _observed_runs(games)
    home_shares = np.where(games["neutral_site"].to_numpy(), 0.5, [[1.0], [0.0]])

    def day_of(number: int, rows: slice) -> kalman.Day:
        return kalman.Day(
            number=number,
            kinds=layout.kinds[: layout.sizes[rows.stop - 1]],
            offences=layout.offences[:, rows],
            parks=layout.parks[rows],
            home_shares=home_shares[:, rows],
            starters=starters[:, rows],
            lineup_runs=lineups[:, rows],
            runs=runs[:, rows],
            noise_variances=noise_variances[:, rows],
        )

    day_numbers, first_rows = np.unique(games["date"].to_physical().to_numpy(), return_index=True)
    rows_of_days = (slice(start, stop) for start, stop in pairwise([*first_rows, games.height]))
    days = list(map(day_of, day_numbers.tolist(), rows_of_days))
    return Observations(days, teams, sides["starter"].drop_nulls().unique(maintain_order=True))


def _require_within_limits(games: pl.DataFrame) -> None:
    """Raise an error if the games have too many parks, or too many of them are on one day."""
    park_count = games["park"].drop_nulls().n_unique()
    if park_count > MAX_PARKS:
        raise FrozenropeError(
            f"ratings can handle at most {MAX_PARKS} parks, and these games have {park_count:,}. "
            "To rate them without parks, build the games with games_of."
        )
    crowded_days = games["date"].value_counts(sort=True).filter(pl.col("count") > MAX_GAMES_PER_DAY)
    if not crowded_days.is_empty():
        date, game_count = crowded_days.row(0)
        raise FrozenropeError(
            f"ratings can handle at most {MAX_GAMES_PER_DAY} games a day, and {date} has "
            f"{game_count:,}. Give each game its own date, or use fit with versus(...) in shrink=."
        )


def _interleave_sides(games: pl.DataFrame) -> pl.DataFrame:
    """Return two rows for each game in turn: the home team's, and then the visitor's."""
    numbered_games = games.with_row_index("game")
    sides = pl.concat(
        numbered_games.select(
            "game",
            "year",
            team=f"{side}.team",
            league=f"{side}.league",
            starter=f"{side}.starter_id",
        )
        for side in SIDES
    )
    return sides.sort("game", maintain_order=True)


def _by_side(interleaved: Indices) -> Indices:
    """Return interleaved values as a row for the home teams and a row for the visitors."""
    return interleaved.reshape(-1, 2).T


def _number_teams(sides: pl.DataFrame, database: Lahman) -> pl.DataFrame:
    """Return each team's name, franchise and number. A club that moves keeps its number."""
    franchises = find_clubs(sides, database)["franchise"].fill_null(NON_CLUB_PREFIX + sides["team"])
    named = pl.DataFrame([sides["team"], franchises])
    teams = named.unique("team", keep="first", maintain_order=True)
    if teams.height > MAX_TEAMS:
        raise FrozenropeError(
            f"ratings can handle at most {MAX_TEAMS} teams, and these games have {teams.height:,}. "
            "Use fit with versus(...) in shrink= instead."
        )
    return teams.with_columns(number=pl.Series(_number_in_order(teams["franchise"])))


def _lay_out_state(teams: Indices, parks: Indices) -> _StateLayout:
    """Return a position in the state for each offence, defence and park, in order of appearance.

    `teams` has the teams' numbers by side and game, and `parks` has each game's park's number.
    """
    home, visitor = teams
    # Each game has a row of the five elements that it involves, each known by a kind and an owner.
    kinds = np.array([OFFENCE, DEFENCE, OFFENCE, DEFENCE, PARK])
    owners = np.column_stack([home, home, visitor, visitor, parks])
    is_named = owners != UNNAMED
    element_ids = owners * len(kalman.PRIOR_SDS) + kinds  # one integer for each such pair

    fixed_kinds = [kalman.LEAGUE, kalman.HOME]  # the state begins with these
    positions = np.full(owners.shape, UNNAMED)
    positions[is_named] = len(fixed_kinds) + _number_in_order(pl.Series(element_ids[is_named]))
    state_kinds = np.zeros(max(positions.max(initial=0) + 1, len(fixed_kinds)), np.intp)
    state_kinds[fixed_kinds] = fixed_kinds
    state_kinds[positions[is_named]] = np.broadcast_to(kinds, owners.shape)[is_named]

    home_offences, _, visitor_offences, _, park_positions = positions.T
    return _StateLayout(
        kinds=state_kinds,
        offences=np.array([home_offences, visitor_offences]),
        parks=park_positions,
        sizes=np.maximum.accumulate(positions.max(axis=1)) + 1,
    )


def _observed_runs(games: pl.DataFrame) -> tuple[Array, Array]:
    """Return the runs that the filter sees and their noise variances, by side and game.

    They are the runs that the box score suggests if there is one, and otherwise the real runs.
    """
    suggested = games.select(box_score_runs(side).alias(side) for side in SIDES)
    suggested_runs = suggested.to_numpy().T.astype(float)
    real_runs = games["home.runs", "visitor.runs"].to_numpy().T
    has_box_score = ~np.isnan(suggested_runs)
    runs = np.where(has_box_score, suggested_runs, real_runs)
    variances = np.where(has_box_score, kalman.BOX_SCORE_NOISE_VARIANCE, kalman.RUNS_NOISE_VARIANCE)
    return runs, variances


def _number_in_order(values: pl.Series) -> Indices:
    """Return each value's number, counting from 0 in order of first appearance, or UNNAMED."""
    distinct = values.drop_nulls().unique(maintain_order=True)
    numbers = values.replace_strict(
        distinct, pl.int_range(len(distinct), eager=True), default=UNNAMED, return_dtype=pl.Int64
    )
    return numbers.fill_null(UNNAMED).to_numpy().astype(np.intp)
