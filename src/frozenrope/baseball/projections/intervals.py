"""Prediction intervals for projections, from the residuals of their nearest neighbours.

The method is conformal prediction with normalised residuals, localised to the nearest neighbours.

1. Project each of the last `COMPARISON_YEARS` seasons, and set each projection beside what the
   player really did. Each such pair is a *precedent*. A season that was cut short is skipped.
2. For each of this year's projections, find the k precedents that are nearest in playing time, in
   the projected stat and in age. For a rate, recent years also count as nearer.
3. Give this projection p each neighbour's residual. If his projection was q and his outcome y,

       for a count:   possible outcome = y + (p − q) × exposure
       for a rate:    possible outcome = p + (y − q) × √(p / q)

   The exposure is the neighbour's real playing time over his projected time, up to `MAX_EXPOSURE`,
   so one who never played is not shifted. The root makes a rate's residuals Pearson's, since its
   variance grows with its mean. It is left out for a rate that can be negative.
4. The interval's ends are the possible outcomes of ranks (k + 1) × tail and (k + 1) × (1 − tail).
   A new outcome is as likely to fall in any of the k + 1 gaps that they leave, so these ranks give
   the level asked for. The ends are then held to what is possible (see limits.py).

Conformal prediction's guarantee needs residuals that are exchangeable and out of sample. Ours are
not quite either, since the game changes and the earlier projections come from this year's fits.
Those fits have dozens of terms and thousands of rows, so fitting each year again would raise
coverage by under a point, for twelve more sets of fits. docs/benchmarks.md measures the coverage.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, overload

import numpy as np
import polars as pl

from frozenrope.baseball.lahman.database import Lahman, or_bundled
from frozenrope.baseball.lahman.queries import batters, pitchers, teams
from frozenrope.baseball.projections.limits import count_limits, rate_limits
from frozenrope.baseball.projections.past_seasons import (
    PRIME_AGE,
    SCHEDULE_WINDOW_YEARS,
    schedule_stretches,
)
from frozenrope.baseball.projections.projected_tables import batter_projections, pitcher_projections
from frozenrope.baseball.projections.regression import CONSTANT_TOLERANCE
from frozenrope.baseball.schema.records import BatterSeason, PitcherSeason
from frozenrope.baseball.schema.results import ProjectedRange
from frozenrope.baseball.schema.stats import Batter, Pitcher
from frozenrope.core import FrozenropeError, Style
from frozenrope.models import AnyTable
from frozenrope.numeric import Array, Indices, tail_of, whole_number
from frozenrope.tables.expressions import Call, walk
from frozenrope.tables.rows import Provenance, Roles, positions_in
from frozenrope.tables.stats import NumberLike, Stat, column, terms_of
from frozenrope.tables.verbs import Table, of_results, rows_in, rows_table, taken, with_rows

# More years give closer neighbours, but from a game that is less like today's.
COMPARISON_YEARS = 12
# More neighbours give steadier quantiles, but are less like the player.
MAX_NEIGHBOURS = 250
# So that they are still near him, there is at most one neighbour for this many precedents.
MIN_PRECEDENTS_PER_NEIGHBOUR = 6
# This leaves at least 100 neighbours, and so 10 in each tail of an 80% interval.
MIN_PRECEDENTS = 600
# This level takes 1,999 neighbours to have one in each tail. More would be nothing like the player.
MAX_LEVEL = 0.999
# A player projected for a few games may have played all year. This keeps his shift in bounds.
MAX_EXPOSURE = 3
# Projections are compared by four features, which are these rows of an array: the square root of
# the projected playing time, the projected stat, age, and the year.
ROOT_PLAYING_TIME, PROJECTION, AGE, YEAR = range(4)
# Each feature is divided by its standard deviation and multiplied by its weight, for distances.
# A rate's errors change with the times, as when starters pitch fewer innings. A count's are mostly
# of playing time, and in the back-test recent neighbours only made its ranges worse.
RATE_FEATURE_WEIGHTS = np.array([1.5, 1.0, 0.35, 1.5])
COUNT_FEATURE_WEIGHTS = np.array([1.5, 1.0, 0.35, 0.0])
# Projecting the comparison years is slow. This caches batters and pitchers for two target years.
MAX_CACHED_BACK_TESTS = 4

# The position, among a season's real lines, of a projected player who has none.
DID_NOT_PLAY = -1


class _BackTest(NamedTuple):
    """An earlier year's projected lines, and its real ones."""

    projected: AnyTable
    zeroed: AnyTable  # the projected lines with every count 0, as if no one had played
    actual: AnyTable
    actual_positions: Indices  # of each projected player among the actual lines, or DID_NOT_PLAY


class _Precedents(NamedTuple):
    """Earlier projections of one stat, with what came of them. The last axis is the precedent."""

    features: Array
    outcomes: Array
    exposures: Array


@overload
def projection_interval(
    stat: NumberLike[BatterSeason], year: int, level: float = 0.8, *, database: Lahman | None = None
) -> Table[ProjectedRange]: ...
@overload
def projection_interval(
    stat: NumberLike[PitcherSeason],
    year: int,
    level: float = 0.8,
    *,
    database: Lahman | None = None,
) -> Table[ProjectedRange]: ...
def projection_interval(
    stat: NumberLike[Any], year: int, level: float = 0.8, *, database: Lahman | None = None
) -> Table[ProjectedRange]:
    """Return each player's projection of one stat, with a range of likely results.

    The result has a `ProjectedRange` for each player, and the projections are those of the default
    method. The range for a count, such as home runs, allows for injury and for losing his job. The
    range for a rate, such as wOBA, assumes that he plays.

    A range shows how far off the projections of similar players turned out to be. For each player,
    we take the 250 projections from the last 12 years that are most like his in playing time, age
    and the stat itself. Each of their errors is added to his projection, which gives 250 possible
    seasons. An 80% range covers the middle 80% of those. The method is known as conformal
    prediction, with nearest neighbours.

    For a rate, recent years are preferred, and shortened seasons such as 2020 are not used.

    - A range may go beyond any record. It stops only at what is possible, such as 0 home runs, an
      average of 1, or 162 games.
    - The ends of a 99% range rest on the most extreme one or two of those 250 seasons, so they are
      rough. Aaron Judge's home runs in 2026 run from 0 to 80.
    - For a count that is often 0, such as saves or a part-timer's steals, ranges hold the result
      more often than `level` says. That is because a range that begins at 0 can't miss on the low
      side.
    - In any one season, the share of ranges that hold may be far from `level`, since a change in
      the whole league moves every player the same way.

    Args:
        stat: Any stat or formula of `Batter` or of `Pitcher`. A function of a record will do, if
            its argument is annotated as `BatterSeason` or `PitcherSeason`.
        year: The year to project, up to the one after the database's last.
        level: The share of players whose results should fall within their ranges. It is at most
            0.999.
        database: An edition from `read_lahman`, in place of the bundled one.

    Raises:
        FrozenropeError: If the stat is not of batters or pitchers, is a window such as a rank, or
            is not projected, as shutouts are not. If the year or the level is out of range, or too
            few earlier seasons have the stat.

    Examples:
        >>> ranges = projection_interval(Batter.home_runs, 2025)
        >>> ranges.top(2, ProjectedRange.projected)
        2 rows: home runs in 2025, with 80% ranges; highest 2 by projected
        player     name           projected  low  high
        judgeaa01  Aaron Judge           46   22    60
        ohtansh01  Shohei Ohtani         39   16    51
    """
    tail = tail_of(level)
    if level > MAX_LEVEL:
        raise FrozenropeError(
            f"level can be at most {MAX_LEVEL}, not {level}, because there are too few similar "
            "players to measure a wider range."
        )
    term = terms_of(stat)[0]
    if not isinstance(term, Stat):
        raise FrozenropeError(f"{term.name} is not a number, so it has no range.")
    if term._node.has_windows:  # more players are projected than play, so it would differ
        raise FrozenropeError(
            f"{term.name} depends on other rows, and a range needs a stat of one player's season."
        )
    is_batting = _is_batting_stat(term)
    playing_time: Stat[Any] = Batter.plate_appearances if is_batting else Pitcher.outs_pitched
    lines, back_tests = _project_with_back_tests(
        is_batting, whole_number(year, "year", 0), or_bundled(database)
    )
    features = _features(term, playing_time, lines)
    if np.isnan(features[PROJECTION]).all():
        raise FrozenropeError(f"{term.name} is not projected, so it has no range.")

    is_count = bool(back_tests) and _is_count(term, back_tests[-1])
    precedents = _pool([_precedents(term, playing_time, test, is_count) for test in back_tests])
    if len(precedents.outcomes) < max(MIN_PRECEDENTS, _min_neighbours(tail)):
        raise FrozenropeError(
            f"Too few seasons before {year} have {term.name} to measure how far off its projection "
            "may be."
        )
    ends = _interval_ends(features, precedents, is_count, tail)
    if is_count:
        limits = count_limits(term, precedents.outcomes, has_played=precedents.exposures > 0)
    else:
        limits = rate_limits(precedents.outcomes, features[PROJECTION])
    low, high = ends.clip(*limits) + 0.0  # adding 0 turns −0 into 0

    # A count with no format of its own prints without decimals, if its real values never have any.
    is_whole = is_count and term._style == "general" and not (precedents.outcomes % 1).any()
    figures = {"projected": features[PROJECTION], "low": low, "high": high}
    title = f"{term.name} in {year}, with {100 * level:g}% ranges"
    return _as_table(lines, figures, "whole" if is_whole else term._style, title)


def _is_batting_stat(stat: Stat[Any]) -> bool:
    """Return whether a stat is of batters and not of pitchers, or raise an error if of neither.

    A stat made from a plain function has no subject, so the function's annotations decide.
    """
    functions = (node.function for node in walk(stat._node) if isinstance(node, Call))
    annotations = {
        str(annotation)
        for function in functions
        for annotation in getattr(function, "__annotations__", {}).values()
    }
    for record in (BatterSeason, PitcherSeason):
        is_annotated = any(record.__name__ in annotation for annotation in annotations)
        if stat._subject is record or (stat._subject is None and is_annotated):
            return record is BatterSeason
    raise FrozenropeError(
        f"{stat.name} is not a stat of batters or of pitchers; write it with Batter's or Pitcher's "
        "stats, or annotate a function's argument as BatterSeason or PitcherSeason."
    )


@lru_cache(MAX_CACHED_BACK_TESTS)
def _project_with_back_tests(
    is_batting: bool, year: int, database: Lahman
) -> tuple[AnyTable, list[_BackTest]]:
    """Return a year's projected lines, and a back-test of each comparison year not cut short."""
    project = batter_projections if is_batting else pitcher_projections
    load_actual = batters if is_batting else pitchers
    *earlier_lines, lines = project(year, COMPARISON_YEARS, "fitted", database)
    earlier_years = range(year - len(earlier_lines), year)

    # A year's stretch is 1 unless its schedule was short beside those of the few years before it.
    first_year = max(year - COMPARISON_YEARS - SCHEDULE_WINDOW_YEARS + 1, database.years[0])
    stretches = schedule_stretches(teams(first_year, year - 1, database=database))
    full_years = stretches.where(column("stretch").eq(1))["year"]
    actual = load_actual(first_year, year - 1, database=database)
    back_tests = [
        _back_test(projected, actual.where(column("year").eq(earlier_year)))
        for projected, earlier_year in zip(earlier_lines, earlier_years, strict=True)
        if earlier_year in full_years
    ]
    return lines, back_tests


def _back_test(projected: AnyTable, actual: AnyTable) -> _BackTest:
    """Return one year's projected lines matched with its real ones."""
    rows = rows_in(projected)
    zeros = rows.frame.select(pl.col(name) * 0 for name, rule in rows.roles.sums if rule == "count")
    positions = positions_in(actual.frame[["player_id"]], projected.frame[["player_id"]])
    return _BackTest(
        projected=projected,
        zeroed=with_rows(projected, rows.with_columns(zeros)),
        actual=actual,
        actual_positions=(
            positions.cast(pl.Int64).fill_null(DID_NOT_PLAY).to_numpy().astype(np.intp)
        ),
    )


def _is_count(stat: Stat[Any], back_test: _BackTest) -> bool:
    """Return whether a stat behaves as a count, and not as a rate.

    The test is to evaluate it on lines of zeros, as if no one had played. A rate such as batting
    average is then 0/0, which is unknown, and a stat such as age is unchanged. A count such as
    home runs has a known value, which for most players differs from their projection.
    """
    if stat._node.has_windows:
        return False
    try:
        differs = abs(stat(back_test.zeroed) - stat(back_test.projected)) > 0
    except FrozenropeError:  # it is a function that divides by playing time
        return False
    return bool(differs.mean() > 0.5)


def _features(stat: Stat[Any], playing_time: Stat[Any], lines: AnyTable) -> Array:
    """Return the features by which projections are compared, with a column for each line."""
    ages = column("age").or_else(PRIME_AGE)(lines)
    return np.array([np.sqrt(playing_time(lines)), stat(lines), ages, column("year")(lines)])


def _precedents(
    stat: Stat[Any], playing_time: Stat[Any], back_test: _BackTest, is_count: bool
) -> _Precedents:
    """Return one earlier year's precedents. A rate's outcome is NaN for one who didn't play."""
    projected, zeroed, actual, positions = back_test
    actual_times = playing_time(actual)
    has_played = actual_times > 0
    actual_values = np.full(len(actual), np.nan)
    actual_values[has_played] = stat(taken(actual, has_played))
    # DID_NOT_PLAY is −1, so it picks the value that is appended.
    outcomes = np.append(actual_values, np.nan)[positions]
    times = np.append(actual_times, 0)[positions]

    features = _features(stat, playing_time, projected)
    if not is_count:
        return _Precedents(features, outcomes, exposures=np.ones(len(outcomes)))
    exposures = np.minimum(times / playing_time(projected), MAX_EXPOSURE)
    return _Precedents(features, np.where(times > 0, outcomes, stat(zeroed)), exposures)


def _pool(years: Sequence[_Precedents]) -> _Precedents:
    """Return the precedents of all the years together, without any that has an unknown part."""
    empty = _Precedents(np.zeros((len(RATE_FEATURE_WEIGHTS), 0)), np.zeros(0), np.zeros(0))
    features, outcomes, exposures = map(np.hstack, zip(empty, *years, strict=True))
    is_known = ~np.isnan(np.vstack([features, outcomes, exposures])).any(axis=0)
    return _Precedents(features[:, is_known], outcomes[is_known], exposures[is_known])


def _interval_ends(features: Array, precedents: _Precedents, is_count: bool, tail: float) -> Array:
    """Return a row of low ends and a row of high ends, with NaN where nothing is projected."""
    is_projected = ~np.isnan(features[PROJECTION])
    known_features = features[:, is_projected]
    usual_count = min(MAX_NEIGHBOURS, len(precedents.outcomes) // MIN_PRECEDENTS_PER_NEIGHBOUR)
    neighbour_count = max(usual_count, _min_neighbours(tail))
    feature_weights = COUNT_FEATURE_WEIGHTS if is_count else RATE_FEATURE_WEIGHTS
    neighbours = _nearest_precedents(
        known_features, precedents.features, feature_weights, neighbour_count
    )
    outcomes = _possible_outcomes(known_features[PROJECTION], precedents, neighbours, is_count)
    ends = np.full((2, len(is_projected)), np.nan)
    # Weibull's method takes the rank (k + 1) × share. NumPy's default would cover too seldom.
    ends[:, is_projected] = np.quantile(outcomes, [tail, 1 - tail], axis=1, method="weibull")
    return ends


def _min_neighbours(tail: float) -> int:
    """Return the fewest neighbours k for which the rank (k + 1) × tail is at least 1."""
    return math.ceil(1 / tail) - 1


def _possible_outcomes(
    projections: Array, precedents: _Precedents, neighbours: Indices, is_count: bool
) -> Array:
    """Return, by projection and neighbour, the outcome if it had that neighbour's residual."""
    earlier_projections = precedents.features[PROJECTION]
    are_means_positive = min(projections.min(), earlier_projections.min()) > 0
    if is_count or not are_means_positive or precedents.outcomes.min() < 0:
        gaps = projections[:, None] - earlier_projections[neighbours]
        return np.asarray(precedents.outcomes[neighbours] + gaps * precedents.exposures[neighbours])
    pearson_residuals = (precedents.outcomes - earlier_projections) / np.sqrt(earlier_projections)
    scaled_residuals = pearson_residuals[neighbours] * np.sqrt(projections[:, None])
    return np.asarray(projections[:, None] + scaled_residuals)


def _nearest_precedents(
    features: Array, precedent_features: Array, feature_weights: Array, neighbour_count: int
) -> Indices:
    """Return, for each projection, a row of the positions of its nearest precedents."""
    from scipy.spatial import KDTree

    # The deviations are weighted by playing time, so that fringe players don't set the scales.
    playing_times = precedent_features[ROOT_PLAYING_TIME] ** 2
    deviations = np.sqrt(np.diagonal(np.cov(precedent_features, aweights=playing_times)))
    scales = feature_weights / np.where(deviations > CONSTANT_TOLERANCE, deviations, 1)
    tree = KDTree(precedent_features.T * scales)
    _, neighbours = tree.query(features.T * scales, neighbour_count)
    return np.asarray(neighbours)


def _as_table(
    lines: AnyTable, figures: dict[str, Array], style: Style, title: str
) -> Table[ProjectedRange]:
    """Return a table of each line's player and name, and then the figures in one style."""
    columns = {"player": lines.frame["player_id"], "name": lines.frame["name"]}
    columns |= {name: pl.Series(values) for name, values in figures.items()}
    roles = Roles(name="name", names=rows_in(lines).roles.names, ids=("player",))
    table = rows_table(columns, dict.fromkeys(figures, style), Provenance((title,)), roles)
    return of_results(ProjectedRange, table)
