"""The rest of a season, played out many times by Monte Carlo under a Bradley-Terry model.

In each draw, every team gets one strength θ, in log odds, from a normal distribution. Then

    chance of a home win = exp(θ_home + h) / (exp(θ_home + h) + exp(θ_visitor))

where h is home advantage, or 0 at a neutral site. A strength is drawn once for the whole season,
and not for each game, so that the doubt about a team widens its range of wins. Its variance has
three parts: the rating's error, its drift over the games to come, and in the majors the changes to
its roster.

A seed's results depend on the order of the random numbers: for each batch of draws, first the
strengths and then the games.
"""

import datetime
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from toolz import partition_all

from frozenrope.baseball.ratings.forecaster import Forecaster
from frozenrope.core import with_progress
from frozenrope.numeric import Array, Indices

# The most games times draws in one batch, which keeps each array to about a megabyte. A change to
# it reorders the random numbers, and so changes every seed's results.
MAX_GAMES_PER_BATCH = 2**18
# The most teams times draws in one block of batches. A block's standings are ranked together, which
# is quicker than a batch at a time, and this keeps each of its arrays to two megabytes.
MAX_RECORDS_PER_BLOCK = 2**18
# A block also keeps the winner of every game, for the tie-breakers, in at most this many bytes.
MAX_GAMES_PER_BLOCK = 2**23

# A major league team's players get hurt and traded. So it keeps only this share of its rating, and
# differs from that by this standard deviation in runs a game. Both were chosen on 2010-2016.
ROSTER_RETENTION = 0.85
ROSTER_CHANGE_SD = 0.22


class Strengths(NamedTuple):
    """The normal distribution of each team's strength over the rest of a season, in log odds."""

    means: Array
    standard_deviations: Array
    home_advantage: float


class Matchups(NamedTuple):
    """The games to simulate. Teams are given by their positions among the strengths."""

    home: Indices
    visitor: Indices
    is_neutral: NDArray[np.bool_]


class Draws(NamedTuple):
    """Some ways in which the remaining games went."""

    wins: Array  # by draw and team
    is_home_win: NDArray[np.bool_]  # by game and draw


def strengths_on(
    forecaster: Forecaster, teams: pl.Series, day: datetime.date, remaining_dates: pl.Series
) -> Strengths:
    """Return the teams' strengths for the remaining games, as known on the morning of a day."""
    history = forecaster.history
    days = np.full(len(teams), pl.Series([day]).to_physical().item())
    estimates = history.estimates_before(days, teams)
    row = history.rows_before(days)[0]

    ratings = estimates.strengths + estimates.usual_personnel.sum(axis=0)
    variances = estimates.variances + _drift_variance(remaining_dates, history.drift_variances[row])
    if history.is_major:
        ratings = ROSTER_RETENTION * ratings
        variances = variances + ROSTER_CHANGE_SD**2

    home_advantage, slope = forecaster.coefficients[row]
    log_odds_per_run = slope / math.sqrt(history.margin_variances[row])
    return Strengths(
        log_odds_per_run * ratings, log_odds_per_run * np.sqrt(variances), home_advantage
    )


def _drift_variance(dates: pl.Series, daily_variance: float) -> float:
    """Return the variance that drift adds to a team's average rating over some dates.

    The average of a random walk over T days has T / 3 times the variance of one day's step.
    """
    day_count = np.ptp(dates.to_physical().to_numpy()) if len(dates) else 0
    return float(daily_variance * day_count / 3)


def simulate_wins(
    strengths: Strengths, games: Matchups, draws: int, random: np.random.Generator
) -> Iterator[Draws]:
    """Yield the results of the remaining games, for one block of draws at a time."""
    team_count = len(strengths.means)
    game_count = len(games.home)
    batch_size = max(MAX_GAMES_PER_BATCH // max(game_count, team_count), 1)
    block_size = min(MAX_RECORDS_PER_BLOCK // team_count, MAX_GAMES_PER_BLOCK // max(game_count, 1))
    batches = (
        _simulate_batch(strengths, games, min(batch_size, draws - start), random)
        for start in range(0, draws, batch_size)
    )
    reported = with_progress(
        batches, lambda batch: len(batch.wins), lambda done, _: f"{done:,} of {draws:,} seasons"
    )
    for block in partition_all(max(block_size // batch_size, 1), reported):
        wins, winners = zip(*block, strict=True)
        yield Draws(np.vstack(wins), np.hstack(winners))


def _simulate_batch(
    strengths: Strengths, games: Matchups, draws: int, random: np.random.Generator
) -> Draws:
    """Return the results of one batch. Single precision is used for speed."""
    team_count = len(strengths.means)
    normals = random.standard_normal((team_count, draws))
    log_odds = strengths.means[:, None] + strengths.standard_deviations[:, None] * normals
    odds = np.exp(log_odds).astype(np.float32)
    home, visitor, is_neutral = games
    home_factors = np.where(is_neutral, 1, math.exp(strengths.home_advantage)).astype(np.float32)
    home_odds = odds[home] * home_factors[:, None]
    uniforms = random.random(home_odds.shape, np.float32)
    is_home_win = (home_odds + odds[visitor]) * uniforms < home_odds
    wins = _count_wins(is_home_win.astype(np.float32), home, visitor, team_count)
    return Draws(wins, is_home_win)


def _count_wins(
    home_wins: NDArray[np.float32], home: Indices, visitor: Indices, team_count: int
) -> Array:
    """Return the wins by draw and team, from a 1 or a 0 for each game and draw.

    Every game is first credited to its visitor. One sparse product then moves each home win from
    the visitor to the home team.
    """
    from scipy.sparse import csr_array

    game_count = len(home)
    signs = np.repeat(np.array([1, -1], np.float32), game_count)
    teams = np.concatenate([home, visitor])
    games = np.tile(np.arange(game_count), 2)
    incidence = csr_array((signs, (teams, games)), (team_count, game_count))
    away_game_counts = np.bincount(visitor, minlength=team_count)
    return np.asarray((incidence @ home_wins).T + away_game_counts, float)
