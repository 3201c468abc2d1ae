"""One season's runs against its wins: the Haskell chapter's analysis, as a record."""

from collections.abc import Iterable, Sequence
from functools import partial

import toolz
from attrs import evolve, frozen

from frozenrope.baseball.lahman import Lahman
from frozenrope.baseball.queries import teams
from frozenrope.baseball.records import TeamSeason
from frozenrope.baseball.stats import Team
from frozenrope.chapter import linear_regression, pearson_r
from frozenrope.core.display import Block, Grid, show
from frozenrope.core.errors import FitError, FrozenropeError, counted
from frozenrope.core.value import Value
from frozenrope.models.scores import Residual, residual_table
from frozenrope.numeric.inputs import Vector
from frozenrope.numeric.line import Line
from frozenrope.tables.provenance import Provenance, set_aside_lines
from frozenrope.tables.stat import column
from frozenrope.tables.table import Table

ON_THE_LINE = 1e-12
FURTHEST = 3


@frozen(eq=False, repr=False)
class Season(Value):
    """A year's teams, and the least-squares line of win percentage on runs per game."""

    year: int
    teams: Table[TeamSeason]
    runs_per_game: Vector
    win_percentage: Vector
    line: Line
    r: float

    @property
    def r_squared(self) -> float:
        return self.r**2

    @property
    def residuals(self) -> Table[Residual]:
        """Each team's win percentage less the line's, in the order of `teams`."""
        estimates = self.line.at(self.runs_per_game)
        return residual_table(self.teams.frame["name"], self.win_percentage, estimates, "rate")

    @property
    def above(self) -> Table[Residual]:
        """The teams that won more than their runs suggest, furthest first."""
        return self._side(1, "above")

    @property
    def below(self) -> Table[Residual]:
        """The teams that won less than their runs suggest, furthest first."""
        return self._side(-1, "below")

    def _side(self, sign: int, word: str) -> Table[Residual]:
        residual = column("residual")
        side = self.residuals.where(sign * residual > ON_THE_LINE)
        ordered = side.sort_by(residual, descending=sign > 0)
        return evolve(
            ordered,
            provenance=Provenance((f"{self.year}, {word} the line",)),
            featured=side.featured,
        )

    def _blocks(self) -> Sequence[Block]:
        gradient, intercept = self.line
        sides = {"above": self.above, "below": self.below}
        furthest = [
            ["" if i else f"{len(side)} {word}", each.label, show(each.residual, "signed")]
            for word, side in sides.items()
            for i, each in enumerate(side[:FURTHEST])
        ]
        return [
            self.teams.provenance.headline(f"Season of {counted(len(self.teams), 'team')}"),
            f"win percentage = {show(gradient)} × runs per game "
            f"{'-' if intercept < 0 else '+'} {show(abs(intercept))}",
            f"r {show(self.r)}, r² {show(self.r_squared)}",
            *([Grid(["the line", "furthest", "residual"], furthest, (0, 1))] if furthest else []),
            *self.teams.provenance.lines(),
        ]


def season(
    year: int, *, leagues: Iterable[str] | None = None, database: Lahman | None = None
) -> Season:
    """One year's teams and their line. `leagues` is as for `teams`.

    >>> round(season(2014).line.gradient, 6)
    0.070056
    """
    if year is None:
        raise FrozenropeError("season takes a year, such as 2014.")
    return toolz.pipe(
        teams(year, leagues=leagues, database=database), partial(season_of, int(year))
    )


def season_of(year: int, table: Table[TeamSeason]) -> Season:
    """The chapter's analysis: two samples of the teams, then their line and their correlation."""
    try:
        return toolz.pipe(table, _samples, _analysed, lambda parts: Season(year, table, *parts))
    except FitError:
        has = table.provenance.headline(counted(len(table), "team"))
        why = f"A line takes 2 teams that differ in runs per game, and this leaves {has}."
        raise FitError(" ".join([why, *set_aside_lines(table.set_aside)])) from None


def _samples(table: Table[TeamSeason]) -> tuple[Vector, Vector]:
    return Team.runs_per_game(table), Team.win_percentage(table)


def _analysed(samples: tuple[Vector, Vector]) -> tuple[Vector, Vector, Line, float]:
    xs, ys = samples
    return xs, ys, linear_regression(xs, ys), pearson_r(xs, ys)
