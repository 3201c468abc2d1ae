"""`ratings`: each team's strength through time, and the chances that follow from it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.baseball.games.league import league_of
from frozenrope.baseball.games.tables import stack_sides
from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.majors import AnyClubName
from frozenrope.baseball.ratings.forecaster import Forecaster, fit_forecaster, played_games
from frozenrope.baseball.ratings.history import day_numbers
from frozenrope.baseball.schema.records import SIDES, Game
from frozenrope.baseball.schema.results import DailyRating, Rating
from frozenrope.core import Block, FrozenropeError, Style, Value
from frozenrope.numeric import Array
from frozenrope.tables.expressions import Node, Scope, column_node
from frozenrope.tables.rows import Provenance, Roles
from frozenrope.tables.stats import Stat
from frozenrope.tables.verbs import Table, of_results, rows_table

# A forecast reads only these columns, all of which are known before the first pitch.
PREGAME_COLUMNS = (
    "date",
    "neutral_site",
    *(f"{side}.{name}" for side in SIDES for name in ("team", "starter_id", "lineup")),
)
STYLES: dict[str, Style] = dict.fromkeys(
    ("offence", "defence", "rating", "standard_error"), "decimal"
)


@frozen(eq=False, repr=False)
class HomeChance(Node):
    """The expression for the home team's chance. Its operands are the `PREGAME_COLUMNS`."""

    forecaster: Forecaster

    is_of_whole_row = True

    def numbers(self, scope: Scope) -> Array:
        """Return the chance that the home team wins each of the scope's games."""
        dates, is_neutral, *labels = (scope.cells(node) for node in self.operands)
        columns = [
            dates.cast(pl.Date),
            is_neutral.cast(pl.Boolean).fill_null(False),
            *(label.cast(pl.String) for label in labels),
        ]
        games = pl.DataFrame(dict(zip(PREGAME_COLUMNS, columns, strict=True)))
        return self.forecaster.home_chances(games)


@frozen(eq=False, repr=False)
class Ratings(Value):
    """Teams' strengths through time, from `ratings`. It prints as its table of `teams`.

    A rating is in runs a game, against an average team. It is the sum of `offence` and `defence`,
    and more is better for both. `plot` draws each team's rating through the last season.

    Attributes:
        by_day: A table of each team's `DailyRating` after each day of games in the last season.

    Examples:
        >>> rows = {"on": ["2026-04-01"], "at": ["Owls"], "v": ["Elks"], "r": [5], "ra": [3]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows, date="on", **sides)
        >>> ratings(games).by_day.columns
        ('date', 'team', 'offence', 'defence', 'rating', 'standard_error')
    """

    _forecaster: Forecaster
    _latest_teams: tuple[str, ...]  # those of the last season, by the names that they had in it
    _opening_day: int  # of the last season, in days since 1970

    @property
    def teams(self) -> Table[Rating]:
        """A table of each team's `Rating` after the last game, best first.

        It has the teams of the last season. Each is rated with its usual line-up and starting
        pitchers.

        Examples:
            >>> rows = {"on": ["2026-04-01"], "at": ["Owls"], "v": ["Elks"], "r": [5], "ra": [3]}
            >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
            >>> ratings(games_of(rows, date="on", **sides)).teams.labels
            ('Owls', 'Elks')
        """
        last_day = self.by_day.frame.tail(len(self._latest_teams))
        ranked = last_day.drop("date").sort("rating", descending=True, maintain_order=True)
        provenance = Provenance((f"ratings after {last_day['date'][-1]}, in runs a game",))
        return of_results(
            Rating, rows_table(ranked.to_dict(), STYLES, provenance, Roles("team", AnyClubName()))
        )

    @cached_property
    def by_day(self) -> Table[DailyRating]:
        """Each team's offence, defence and rating after each day of the last season."""
        history = self._forecaster.history
        teams = history.numbers_of(pl.Series(self._latest_teams))
        rows = np.flatnonzero(history.days >= self._opening_day)
        strengths = (history.strengths + history.usual_personnel)[rows][:, :, teams]
        above_average = strengths - strengths.mean(axis=2, keepdims=True)
        offence = above_average[:, 0].ravel()
        defence = above_average[:, 1].ravel()
        columns = {
            "date": pl.Series(np.repeat(history.days[rows], len(teams))).cast(pl.Date),
            "team": pl.Series(self._latest_teams * len(rows)),
            "offence": pl.Series(offence),
            "defence": pl.Series(defence),
            "rating": pl.Series(offence + defence),
            "standard_error": pl.Series(np.sqrt(history.rating_variances[rows][:, teams]).ravel()),
        }
        table = rows_table(
            columns, STYLES, Provenance(("ratings, in runs a game",)), Roles("team", AnyClubName())
        )
        return of_results(DailyRating, table)

    @property
    def home_chance(self) -> Stat[Game]:
        """A stat of games: the chance that the home team wins, from 0 to 1.

        Each chance uses only the results of earlier days, so it is a fair forecast even of a game
        that the ratings were made from. It allows for home advantage, and for the starting pitchers
        and line-ups if the game names them. A team that has not yet played is taken to be average.

        Examples:
            >>> rows = {"on": ["2026-04-01", "2026-04-08"], "at": ["Owls"] * 2, "v": ["Elks"] * 2}
            >>> rows |= {"r": [9, None], "ra": [3, None]}
            >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
            >>> games = games_of(rows, date="on", **sides)
            >>> ratings(games).home_chance(games).round(2).tolist()
            [0.53, 0.58]
        """
        node = HomeChance(tuple(map(column_node, PREGAME_COLUMNS)), self._forecaster)
        return Stat(node, Game, "home chance", style="rate")

    def _blocks(self) -> Sequence[Block]:
        return self.teams._blocks()


def ratings(games: Table[Game], *, database: Lahman | None = None) -> Ratings:
    """Return each team's strength through time, in runs a game against an average team.

    The ratings are updated after each day of games, by a Kalman filter, and allow for the strength
    of each opponent and for home advantage. Every team begins as average, so add earlier years'
    games with `+` if you have them. A rating that is smaller than its standard error says very
    little yet.

    Runs in one game are mostly luck. Where the games have hits, walks and home runs, as those of
    `read_game_log` do, the ratings use those too. They also allow for the park, the starting
    pitcher and the line-up, where those are named. A line-up is judged by its batters' earlier
    seasons.

    More than 90 days without a game in the league count as a winter. Rosters change then, so every
    team is moved 30% of the way back to average. Games still to be played are ignored, and so are
    forfeits that were never played. A suspended game counts on the day when it was finished.

    For ratings that don't change with time, `fit` a model with `versus`.

    Args:
        games: A table of games, from `games_of` or `read_game_log`.
        database: An edition from `read_lahman` to take batters' earlier seasons from, in place of
            the bundled one.

    Raises:
        FrozenropeError: If no game has been played, or the games fail the checks of `games_of`. If
            there are more than 600 teams, 600 parks, or 600 games on one day.

    Examples:
        >>> rows = {"on": ["2026-04-01", "2026-04-08"], "r": [5, 2], "ra": [3, 4]}
        >>> rows |= {"at": ["Owls", "Elks"], "v": ["Elks", "Owls"]}
        >>> sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
        >>> games = games_of(rows, date="on", **sides)
        >>> ratings(games)
        2 rows: ratings after 2026-04-08, in runs a game
        team  offence  defence  rating  standard_error
        Owls     0.05     0.06    0.11            0.51
        Elks    -0.05    -0.06   -0.11            0.51
    """
    database = or_bundled(database)
    played = played_games(league_of(games, "ratings", database).games)
    if played.is_empty():
        raise FrozenropeError("ratings needs games that have been played, and this table has none.")
    last_season = played.filter(pl.col("season") == pl.col("season").sort_by("date").last())
    latest_teams = stack_sides(last_season, "team")["team"].unique().sort()
    opening_day = int(day_numbers(last_season).min())
    return Ratings(fit_forecaster(played, database), tuple(latest_teams), opening_day)
