"""`projected_batters` and `projected_pitchers`: a method's rates, as ordinary tables of seasons.

A projection uses nothing from its own year. So while its wOBA, FIP and par are worked out, a line
carries the `year` before its target, whose weights and averages it takes. `_as_table` then moves it
to its own year.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import starmap
from typing import Literal, TypeAlias, TypeVar

import polars as pl
from attrs import evolve

from frozenrope.baseball.lahman import counts, par
from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.joins import left_join
from frozenrope.baseball.lahman.kinds import (
    PROJECTED_BATTERS,
    PROJECTED_PITCHERS,
    SeasonKind,
    rows_of,
)
from frozenrope.baseball.lahman.players import (
    FULL_SCHEDULE,
    QUALIFYING_OUTS,
    QUALIFYING_PLATE_APPEARANCES,
)
from frozenrope.baseball.lahman.queries import batters, pitchers, teams
from frozenrope.baseball.projections import fitted, marcel
from frozenrope.baseball.projections.events import BATTING, PITCHING, PLAYING_TIME, Discipline
from frozenrope.baseball.projections.past_seasons import (
    PAST_SEASON_COUNT,
    PLAYER,
    SCHEDULE_WINDOW_YEARS,
    TARGET_YEAR,
    prepare_stints,
)
from frozenrope.baseball.schema.projected import ProjectedBatter, ProjectedPitcher
from frozenrope.baseball.schema.stats import Team
from frozenrope.core import FrozenropeError, counting_off
from frozenrope.numeric import whole_number
from frozenrope.tables.rows import Provenance
from frozenrope.tables.stats import column
from frozenrope.tables.verbs import Table, rows_in, with_rows

R = TypeVar("R")

MethodName: TypeAlias = Literal["fitted", "marcel"]

# The fitted method learns from this many target years. More give it more rows, but older ones.
TRAINING_YEARS = 25
YEARS_NEEDED = {"fitted": TRAINING_YEARS + PAST_SEASON_COUNT, "marcel": PAST_SEASON_COUNT}
NEWCOMERS_NOTE = "Players who have not yet been in the majors have no projection."
# A projected line takes the last known value of each of these. Only a batter has a position.
CARRIED_FIELDS = (
    "name",
    "league",
    "team",
    "franchise",
    "bats",
    "throws",
    "birth_year",
    "bbref_id",
    "retro_id",
    "mlbam_id",
    "fangraphs_id",
    "position",
)


def projected_batters(
    year: int, *, method: MethodName = "fitted", database: Lahman | None = None
) -> Table[ProjectedBatter]:
    """Return a projected season for every batter who played in the three seasons before a year.

    The result is a table like that of `batters`, so every stat of `Batter` applies. Nothing from
    the year itself or later is used, so a past year's projections can fairly be compared with what
    happened. Even wOBA's weights are those of the year before.

    - Counts are expected values. They have fractions, so that they agree with the rates, but they
      print rounded.
    - Playing time allows for injury, and for the chance that he doesn't play at all.
    - Totals fall about a tenth short of a league's, because newcomers are not projected.
    - A player's team is the last that he played for.
    - A pitcher's line here is of his batting alone, and so are its `games`. For the games in which
      he pitches, use `projected_pitchers`.
    - A short season, such as 2020, is stretched to the usual schedule, so that it doesn't lower the
      playing time of the years after it.
    - The projections know nothing of the minor leagues, of particular injuries or of Statcast.

    To set a projected rate beside what happened, use `lookup`. It copies only columns, and a rate
    is a formula, so first make the rate into a column with `.select(Batter.player,
    Batter.woba.named("expected"))`. For a range around a projection, use `projection_interval`.

    **The default method, `"fitted"`**

    A player's rate of each kind of event is averaged over three seasons, and regressed to the
    league's by an amount that suits the event: a little for strikeouts, and much for doubles. One
    weighted regression for each event then corrects that rate. The regression is fitted to the
    previous 25 seasons. It predicts next year's rate from that rate, age, past playing time, park
    and position. If there are fewer than 1,000 earlier player-seasons to learn from, the regressed
    rates stand as they are. The constants for the rates were chosen on 1975-2009.

    Playing time is the chance that he plays, multiplied by how much he plays if he does. Each of
    those comes from a logistic regression.

    **Tom Tango's baseline, `"marcel"`**

    - The last three seasons have weights of 5, 4 and 3, latest first. To regress the rates, 1,200
      plate appearances are added at the league's average, without its pitchers.
    - Playing time is 200 plate appearances, plus half of last year's and a tenth of the year
      before's.
    - Rates are made 0.6% better for each year of age under 29, and 0.3% worse for each year over.
      As in Tango's method, that age is the year less the year of birth, while the `age` in the
      table is his age on 30 June.
    - Pitchers are left out, since this method would have each of them hit like an average batter.

    Args:
        year: The year to project, from the database's second year to the one after its last.
        method: `"fitted"` or `"marcel"`.
        database: An edition from `read_lahman`, in place of the bundled one.

    Raises:
        FrozenropeError: If the year is outside that range.

    Examples:
        >>> projected_batters(2025).top(1, Batter.home_runs)[0].name
        'Aaron Judge'
    """
    return batter_projections(year, 0, method, or_bundled(database))[-1]


def projected_pitchers(
    year: int, *, method: MethodName = "fitted", database: Lahman | None = None
) -> Table[ProjectedPitcher]:
    """Return a projected season for every pitcher who played in the three seasons before a year.

    The result is a table like that of `pitchers`, so the stats of `Pitcher` apply. Complete games
    and shutouts are not projected, and are unknown. The other rules, and the two methods, are those
    of `projected_batters`.

    For pitchers, Marcel gives the last three seasons weights of 3, 2 and 1, and regresses the rates
    by adding 800 outs at his league's average. His playing time is half of last year's and a tenth
    of the year before's, plus a base. The base is 25 innings, and 35 more times the share of his
    games that he started.

    Args:
        year: The year to project, from the database's second year to the one after its last.
        method: `"fitted"`, or `"marcel"` for Tom Tango's baseline.
        database: An edition from `read_lahman`, in place of the bundled one.

    Raises:
        FrozenropeError: If the year is outside that range.

    Examples:
        >>> gibson = projected_pitchers(1969).find("Bob Gibson")[0]
        >>> round(Pitcher.era(gibson), 1)
        2.0
    """
    return pitcher_projections(year, 0, method, or_bundled(database))[-1]


def batter_projections(
    year: int, earlier_years: int, method_name: str, database: Lahman
) -> list[Table[ProjectedBatter]]:
    """Return batters' projections for some earlier years and then for `year`, by `year`'s fits."""
    past = batters(*_years_to_load(year, method_name, database), stints=True, database=database)
    method = fitted.FOR_BATTERS if method_name == "fitted" else marcel.FOR_BATTERS

    def complete(target_year: int, lines: pl.DataFrame) -> Table[ProjectedBatter]:
        parts = counts.batting_parts(_zero_unkept_counts(lines), database._environments)
        needed = round(QUALIFYING_PLATE_APPEARANCES * _expected_schedule(target_year, database))
        with_parts = lines.with_columns(
            *parts, needed_to_qualify=needed, qualified=parts["plate_appearances"] >= needed
        )
        with_par = _add_par(with_parts, past, par.batters_par, database)
        return _as_table(PROJECTED_BATTERS, with_par, target_year, method_name, database)

    return list(starmap(complete, _project_lines(BATTING, method, past, earlier_years, database)))


def pitcher_projections(
    year: int, earlier_years: int, method_name: str, database: Lahman
) -> list[Table[ProjectedPitcher]]:
    """Return pitchers' projections for some earlier years and then for `year`, by `year`'s fits."""
    past = pitchers(*_years_to_load(year, method_name, database), stints=True, database=database)
    method = fitted.FOR_PITCHERS if method_name == "fitted" else marcel.FOR_PITCHERS

    def complete(target_year: int, lines: pl.DataFrame) -> Table[ProjectedPitcher]:
        fip_points = counts.fip_points(
            _zero_unkept_counts(lines), database._environments, database._fip_constants
        )
        needed = round(QUALIFYING_OUTS * _expected_schedule(target_year, database))
        with_parts = lines.with_columns(
            fip_points,
            counts.BALLS_IN_PLAY,
            needed_to_qualify=needed,
            qualified=pl.col("outs_pitched") >= needed,
        )
        with_par = _add_par(with_parts, past, par.pitchers_par, database)
        return _as_table(PROJECTED_PITCHERS, with_par, target_year, method_name, database)

    return list(starmap(complete, _project_lines(PITCHING, method, past, earlier_years, database)))


def _years_to_load(year: int, method_name: str, database: Lahman) -> tuple[int, int]:
    """Return the first and last seasons that a projection needs, after checking its arguments."""
    first, last = database.years[0], database.years[-1]
    if not first < whole_number(year, "year", 0) <= last + 1:
        raise FrozenropeError(
            f"There is no projection for {year}; give a year from {first + 1} to {last + 1}."
        )
    if method_name not in YEARS_NEEDED:
        raise FrozenropeError(f"method is 'fitted' or 'marcel', not {method_name!r}.")
    return max(year - YEARS_NEEDED[method_name], first), year - 1


def _project_lines(
    discipline: Discipline[R],
    method: fitted.FittedMethod | marcel.Marcel,
    past: Table[R],
    earlier_years: int,
    database: Lahman,
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Yield each target year with its players' projected counts, ending with the year to come."""
    first_year, last_year = past.frame["year"].sort()[[0, -1]]
    target_years = range(max(last_year - earlier_years, first_year) + 1, last_year + 2)
    first_schedule_year = max(first_year - SCHEDULE_WINDOW_YEARS + 1, database.years[0])
    past_teams = teams(first_schedule_year, last_year, database=database)
    stints = prepare_stints(discipline, _add_context(past, database), past_teams)

    rates = method.project(stints, list(discipline.events), target_years)
    event_counts = ((column(event) * PLAYING_TIME).named(event) for event in discipline.events)
    other_counts = (formula.named(name) for name, formula in discipline.line.items())
    events = rates.select(PLAYER, TARGET_YEAR, PLAYING_TIME, *event_counts)
    all_lines = events.with_columns(*other_counts).frame
    for year in counting_off(target_years, "projecting year"):
        lines = all_lines.filter(target_year=year).drop("target_year").cast({pl.Int64: pl.Float64})
        earlier_stints = past.frame.filter(pl.col("year") < year)
        yield year, _add_identities(_cap_games(lines, earlier_stints, year), earlier_stints, year)


def _add_context(stints: Table[R], database: Lahman) -> Table[R]:
    """Return the stints with the columns `is_pitcher` and `born`, and their parks' factors."""
    frame = stints.frame
    people = left_join(frame.select("player_id"), database._table("People"), ["player_id"])
    parks = par.with_park_factors(frame, database).select("park_factor", "pitchers_park_factor")
    rows = rows_in(stints).with_columns(
        [par.are_pitchers(frame, database), people["birth_year"].alias("born"), *parks]
    )
    # A column that this edition of the database lacks is then read as unknown, and not refused.
    return with_rows(stints, evolve(rows, roles=evolve(rows_in(stints).roles, absent=())))


def _cap_games(lines: pl.DataFrame, earlier_stints: pl.DataFrame, year: int) -> pl.DataFrame:
    """Return the lines with no pitcher given more starts or games than anyone has lately had."""
    if "games_started" not in earlier_stints:
        return lines
    recent_stints = earlier_stints.filter(pl.col("year") >= year - PAST_SEASON_COUNT)
    most_games, most_starts = recent_stints["games", "games_started"].max().row(0)
    relief_games = pl.col("games") - pl.col("games_started")
    starts = pl.col("games_started").clip(upper_bound=most_starts)
    games = (relief_games + starts).clip(upper_bound=most_games)
    return lines.with_columns(games_started=starts, games=games)


def _add_identities(lines: pl.DataFrame, earlier_stints: pl.DataFrame, year: int) -> pl.DataFrame:
    """Return the lines with each player's name, team and age, and dated the year before."""
    stints = earlier_stints.filter(pl.col("player_id").is_in(lines["player_id"].implode()))
    last_known = (pl.col(name).drop_nulls().last() for name in CARRIED_FIELDS if name in stints)
    age_in_target_year = (pl.col("age") + year - pl.col("year")).last()
    identities = stints.group_by("player_id").agg(*last_known, age=age_in_target_year)
    identities = identities.update(_latest_codes(earlier_stints), on="franchise")
    return left_join(lines, identities, ["player_id"]).with_columns(year=pl.lit(year - 1, pl.Int64))


def _latest_codes(stints: pl.DataFrame) -> pl.DataFrame:
    """Return each franchise's latest team and league, since it may have moved after a
    player left.
    """
    return stints.sort("year").group_by("franchise").agg(pl.col("team", "league").last())


def _zero_unkept_counts(lines: pl.DataFrame) -> pl.DataFrame:
    """Return the lines with 0 for a count that a player's seasons didn't keep, as rates take it."""
    names = [name for name in (*counts.LATE_COUNTS, "hit_batters") if name in lines.columns]
    return lines.with_columns(pl.col(names).fill_null(0))


def _expected_schedule(year: int, database: Lahman) -> float:
    """Return the games that a team can expect in a year: the longest of the recent schedules."""
    first_year = max(year - SCHEDULE_WINDOW_YEARS, database.years[0])
    recent_teams = teams(first_year, year - 1, database=database)
    return min(Team.games.median().over(Team.season).max()(recent_teams), FULL_SCHEDULE)


def _add_par(
    lines: pl.DataFrame,
    past: Table[R],
    par_of: Callable[[pl.DataFrame, Lahman], list[pl.Series]],
    database: Lahman,
) -> pl.DataFrame:
    """Return the lines with their par counts, measured against the last real season's stints."""
    real_stints = past.frame.filter(year=lines["year"][0])
    marked_lines = lines.with_columns(pl.lit(True).alias(par.IS_PROJECTED))
    together = pl.concat([marked_lines, real_stints], how="diagonal_relaxed")
    return lines.with_columns(cells.head(lines.height) for cells in par_of(together, database))


def _as_table(
    kind: SeasonKind[R], lines: pl.DataFrame, year: int, method_name: str, database: Lahman
) -> Table[R]:
    """Return the lines as a table of their target year, whose counts print as whole numbers."""
    target_year = pl.col("year") + 1
    dated = lines.with_columns(
        year=target_year, last_year=target_year, main_team="team", main_league="league"
    )
    source = "Marcel" if method_name == "marcel" else "fits to earlier years"
    provenance = Provenance((f"{year}, projected by {source}",), (NEWCOMERS_NOTE,))
    return Table(rows_of(kind, dated, database), kind.shown, provenance=provenance)
