"""One season's runs against its wins: the Haskell chapter's analysis, as a record."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import evolve, frozen
from toolz import compose, identity, juxt, pipe

from frozenrope.baseball.any_records import from_records
from frozenrope.baseball.lahman.database import Lahman
from frozenrope.baseball.lahman.queries import teams
from frozenrope.baseball.reports import no_line_error, season_report
from frozenrope.baseball.schema.records import TeamSeason
from frozenrope.baseball.schema.stats import Team
from frozenrope.chapter import linear_regression, pearson_r
from frozenrope.core import Block, FitError, FrozenropeError, Value, uncurry
from frozenrope.models import Residual, residual_table
from frozenrope.numeric import Line, Vector
from frozenrope.tables.rows import Provenance
from frozenrope.tables.stats import column
from frozenrope.tables.verbs import Table, rows_in

# A residual this small is only rounding, so its team is neither above the line nor below it.
RESIDUAL_TOLERANCE = 1e-12


@frozen(eq=False, repr=False)
class Season(Value):
    """One year's teams, with the least-squares line of win percentage on runs per game.

    `season` and `season_of` each return one, which prints its line. `standings` returns one that
    prints the teams' wins and losses.

    Attributes:
        year: The year, or the latest if the teams are of several.
        teams: The table of the teams.
        runs_per_game: Each team's runs per game, in the order of `teams`.
        win_percentage: Each team's win percentage, from 0 to 1, in the same order.
        line: The line that best predicts win percentage from runs per game. Its `gradient` is the
            win percentage that goes with one more run a game.
        r: The correlation of those two figures (Pearson's r), from −1 to 1.

    Examples:
        >>> round(season(2014).line.at(4.5), 3)
        0.53
        >>> round(season(2014).r, 3)
        0.41
    """

    year: int
    teams: Table[TeamSeason]
    runs_per_game: Vector
    win_percentage: Vector
    line: Line
    r: float

    @property
    def r_squared(self) -> float:
        """The share of the variance in win percentage that runs per game explain (R²).

        Examples:
            >>> round(season(2014).r_squared, 3)
            0.168
        """
        return self.r**2

    @property
    def residuals(self) -> Table[Residual]:
        """A table of how far each team's win percentage is from the line, in the order of `teams`.

        A positive residual means that the team won more often than its runs suggest.

        Examples:
            >>> first = season(2014).residuals[0]
            >>> first.label, round(first.residual, 3)
            ('Arizona Diamondbacks', -0.086)
        """
        estimates = self.line.at(self.runs_per_game)
        rows = rows_in(self.teams)
        by_name = evolve(rows, kind=evolve(rows.kind, label=lambda teams: teams.frame["name"]))
        return residual_table(by_name, self.win_percentage, estimates, "rate")

    @property
    def above(self) -> Table[Residual]:
        """The residuals of the teams that won more than their runs suggest, furthest first.

        Examples:
            >>> season(2014).above.labels[:2]
            ('Washington Nationals', 'St. Louis Cardinals')
        """
        return self._teams_on_side(1, "above")

    @property
    def below(self) -> Table[Residual]:
        """The residuals of the teams that won less than their runs suggest, furthest first.

        Examples:
            >>> season(2014).below.labels[:2]
            ('Colorado Rockies', 'Minnesota Twins')
        """
        return self._teams_on_side(-1, "below")

    def _teams_on_side(self, sign: int, word: str) -> Table[Residual]:
        """Return the teams whose residuals have a sign, furthest from the line first."""
        residual = column("residual")
        side = self.residuals.where(sign * residual > RESIDUAL_TOLERANCE)
        ordered = side.sort_by(residual, descending=sign > 0)
        return evolve(
            ordered,
            provenance=Provenance((f"{self.year}, {word} the line",)),
            featured=side._featured,
        )

    def _blocks(self) -> Sequence[Block]:
        return season_report(self.teams, self.line, self.r, self.above, self.below)


def season(
    year: int, *, leagues: Iterable[str] | None = None, database: Lahman | None = None
) -> Season:
    """Return one year's teams, with the line of win percentage on runs per game.

    The result is a `Season`, which shows how closely winning followed scoring in that year. `plot`
    draws it. For the table of teams alone, use `teams`.

    Args:
        year: The year.
        leagues: A list of leagues' codes, one code, or `"all"`, as for `teams`.
        database: An edition from `read_lahman`, in place of the bundled one.

    Raises:
        FrozenropeError: If the database has no such year, or no such league in that year.
        FitError: If there are not two teams that differ in runs per game, so that no line fits.

    Examples:
        >>> round(season(2014).line.gradient, 6)
        0.070056
    """
    if year is None:
        raise FrozenropeError("season takes a year, such as 2014.")
    return pipe(teams(year, leagues=leagues, database=database), season_of)


def season_of(teams: Iterable[TeamSeason]) -> Season:
    """Return the `Season` of any teams, with their line of win percentage on runs per game.

    The teams may be some rows of `teams`, or your own league's, as `TeamSeason` records.

    Args:
        teams: A table of teams, or any iterable of `TeamSeason` records.

    Raises:
        FitError: If there are not two teams that differ in runs per game, so that no line fits.

    Examples:
        >>> round(season_of(teams(2014, leagues="AL")).r, 3)
        0.569
        >>> figures = [("Owls", 7, 3, 61), ("Elks", 5, 5, 48), ("Rams", 3, 7, 41)]
        >>> league = [
        ...     TeamSeason(name=name, year=2026, games=10, wins=wins, losses=losses, runs=runs)
        ...     for name, wins, losses, runs in figures
        ... ]
        >>> round(season_of(league).line.gradient, 4)
        0.1942
    """
    table = from_records(teams, TeamSeason)
    samples = juxt(Team.runs_per_game, Team.win_percentage)
    line = compose(uncurry(linear_regression), samples)
    r = compose(uncurry(pearson_r), samples)
    fields = juxt(_last_year, identity, Team.runs_per_game, Team.win_percentage, line, r)
    try:
        return pipe(table, fields, uncurry(Season))
    except FitError:
        raise no_line_error(table) from None


def _last_year(table: Table[TeamSeason]) -> int:
    return max(Team.season(table), default=0)
