"""How a season prints."""

from collections.abc import Iterator, Sequence

import numpy as np
import toolz

from frozenrope.baseball.schema.records import TeamSeason
from frozenrope.core import Block, FitError, Grid, counted, show
from frozenrope.models import Residual
from frozenrope.numeric import Array, Line
from frozenrope.tables.rows import set_aside_lines
from frozenrope.tables.verbs import Table

# The report names this many teams on each side of the line, which keeps it to a few lines.
MAX_TEAMS_PER_SIDE = 3
DIVISION_NAMES = {"E": "East", "C": "Central", "W": "West"}


def season_report(
    teams: Table[TeamSeason], line: Line, r: float, above: Table[Residual], below: Table[Residual]
) -> list[Block]:
    """Return a season's title, its line and correlation, and the teams furthest from the line."""
    sign = "-" if line.intercept < 0 else "+"
    intercept = f"{sign} {show(abs(line.intercept))}"
    furthest = [*_furthest_teams(above, "above"), *_furthest_teams(below, "below")]
    grids = [Grid(["the line", "furthest", "residual"], furthest, (0, 1))] if furthest else []
    return [
        teams._provenance.headline(f"Season of {counted(len(teams), 'team')}"),
        f"win percentage = {show(line.gradient)} × runs per game {intercept}",
        f"r {show(r)}, r² {show(r**2)}",
        *grids,
        *teams._provenance.lines(),
    ]


def _furthest_teams(residuals: Table[Residual], side: str) -> list[list[str]]:
    """Return the grid's rows for one side of the line. The first says how many teams it has."""
    return [
        ["" if rank else f"{len(residuals)} {side}", team.label, show(team.residual, "signed")]
        for rank, team in enumerate(residuals[:MAX_TEAMS_PER_SIDE])
    ]


def standings_report(
    teams: Table[TeamSeason], win_percentages: Array, tie_ranks: Array
) -> list[Block]:
    """Return each division's teams from first to last, with their games behind the leader."""
    records = list(zip(teams, win_percentages, strict=True))
    deficits = np.array([team.losses - team.wins for team in teams])  # so 2-0 is above 1-0
    best_first = (records[i] for i in np.lexsort([tie_ranks, deficits, -win_percentages]))
    divisions = toolz.groupby(lambda each: (each[0].league, each[0].division or ""), best_first)
    has_ties = any(map(_ties, teams))
    rows = [
        ["" if rank else _division_name(*division), *cells]
        for division in sorted(divisions, key=_east_to_west)
        for rank, cells in enumerate(_division_rows(divisions[division], has_ties))
    ]
    headings = ["", "team", "W", "L", *["T"] * has_ties, "W%", "GB"]
    if not any(map(any, divisions)):  # a league of the user's own has no column for divisions
        grid = Grid(headings[1:], [row[1:] for row in rows], (0,))
    else:
        grid = Grid(headings, rows, (0, 1))
    title = teams._provenance.headline(f"Standings of {counted(len(teams), 'team')}")
    return [title, grid, *teams._provenance.lines()]


def _division_rows(
    records: Sequence[tuple[TeamSeason, float]], has_ties: bool
) -> Iterator[list[str]]:
    """Yield the cells of each team, which is given with its win percentage."""
    best_margin = max(team.wins - team.losses for team, _ in records)
    for team, percentage in records:
        behind = (best_margin - (team.wins - team.losses)) / 2
        counts = [team.wins, team.losses, *[_ties(team)] * has_ties]
        yield [
            team.name,
            *map(str, counts),
            show(percentage, "rate"),
            show(behind or None, "tenths"),
        ]


def _ties(team: TeamSeason) -> int:
    """Return a team's ties. A forfeit without play is a decision but no game."""
    return max(team.games - team.wins - team.losses, 0)


def _division_name(league: str, division: str) -> str:
    return f"{league} {DIVISION_NAMES.get(division, division)}".strip()


def _east_to_west(league_and_division: tuple[str, str]) -> tuple[str, int]:
    league, division = league_and_division
    return league, "".join(DIVISION_NAMES).find(division)


def no_line_error(teams: Table[TeamSeason]) -> FitError:
    """Return the error for teams through which no line can be fitted."""
    headline = teams._provenance.headline(counted(len(teams), "team"))
    reason = (
        "A line needs at least 2 teams that differ in runs per game, and this selection has "
        f"{headline}."
    )
    return FitError(" ".join([reason, *set_aside_lines(teams.set_aside)]))
