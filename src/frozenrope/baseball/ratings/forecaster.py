"""The home team's chance of winning, by a dynamic logistic regression on its expected lead.

    log odds of a home win = intercept + slope × lead

The lead comes from the ratings, in standard deviations of a game's margin. The intercept is home
advantage, and the slope calibrates the ratings. Both coefficients β follow a random walk, and are
learned a day at a time by an extended Kalman filter, which takes one Newton step for each day:

    p = logistic(X β)
    C ← ((C + Q)⁻¹ + Xᵀ diag(p (1 − p)) X)⁻¹
    β ← β + C Xᵀ (y − p)

    β  `coefficients`    X  `design`      y  `outcomes`: 1 for a home win, 0 for a loss, ½ for a tie
    C  `covariance`      p  `chances`     Q  the squares of `COEFFICIENT_DRIFT_SDS`
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl
from attrs import frozen

from frozenrope.baseball.games.tables import IS_TO_PLAY, IS_UNPLAYED_FORFEIT, LAST_DAY
from frozenrope.baseball.lahman.database import Lahman
from frozenrope.baseball.ratings.filtering import filter_games
from frozenrope.baseball.ratings.history import History, day_numbers
from frozenrope.core import Value
from frozenrope.numeric import LOGIT, Array


class _Belief(NamedTuple):
    """A normal distribution for the intercept and the slope."""

    coefficients: Array
    covariance: Array


# An intercept of 0.16 means that the home team wins 54% of games between equals. The majors'
# coefficients are well known, so their prior is narrow.
MAJORS_PRIOR = _Belief(np.array([0.16, 2.0]), np.diag([0.03, 0.1]) ** 2)
# Any other league's prior is wide, so that its own games decide.
OTHER_LEAGUES_PRIOR = _Belief(np.array([0.12, 1.75]), np.diag([0.15, 0.25]) ** 2)
# The coefficients' drift in one day of games. It is small, so they change over years and not weeks.
COEFFICIENT_DRIFT_SDS = np.array([0.0005, 0.003])

# Games are sorted by all of these, so that the order of a table's rows changes no answer.
GAME_ORDER = ("date", "home.team", "visitor.team", "home.runs", "visitor.runs", "home.starter_id")


@frozen(eq=False, repr=False)
class Forecaster(Value):
    """The ratings through time, with the coefficients that turn them into chances."""

    history: History
    coefficients: Array  # an intercept and a slope for each row of the history

    def home_chances(self, games: pl.DataFrame) -> Array:
        """Return the chance that the home team wins each game, from the games of earlier days."""
        coefficients = self.coefficients[self.history.rows_before(day_numbers(games))]
        return LOGIT.inverse((_design(self.history, games) * coefficients).sum(axis=1))


def _design(history: History, games: pl.DataFrame) -> Array:
    """Return X. Its column for the intercept is 0 at a neutral site, where nobody is at home."""
    is_at_home = ~games["neutral_site"].to_numpy()
    return np.column_stack([is_at_home, history.standardised_leads(games)])


def played_games(games: pl.DataFrame) -> pl.DataFrame:
    """Return the games that took place, which are the only ones that say how good a team is.

    A suspended game is moved to the day on which it ended, since its result was unknown until then.
    """
    return games.filter(~IS_TO_PLAY & ~IS_UNPLAYED_FORFEIT).with_columns(date=LAST_DAY)


def fit_forecaster(played: pl.DataFrame, database: Lahman) -> Forecaster:
    """Return the ratings and coefficients learned from some games, or their priors if none."""
    games = played.sort(GAME_ORDER)
    history = filter_games(games, database)
    return Forecaster(history, _coefficients_by_day(history, games))


def _coefficients_by_day(history: History, games: pl.DataFrame) -> Array:
    """Return the intercept and slope before any game, and then after each day of games."""
    design = _design(history, games)
    outcomes = games["winner"].replace_strict({"home": 1.0, "visitor": 0.0}, default=0.5).to_numpy()
    day_starts = np.flatnonzero(np.diff(day_numbers(games))) + 1
    days = zip(np.split(design, day_starts), np.split(outcomes, day_starts), strict=True)
    prior = MAJORS_PRIOR if history.is_major else OTHER_LEAGUES_PRIOR
    return np.array([belief.coefficients for belief in accumulate(days, _update, initial=prior)])


def _update(belief: _Belief, day: tuple[Array, Array]) -> _Belief:
    """Return the belief about the coefficients after one day's design and outcomes."""
    design, outcomes = day
    chances = LOGIT.inverse(design @ belief.coefficients)
    score = design.T @ (outcomes - chances)
    information = (design.T * chances * (1 - chances)) @ design
    prior_precision = np.linalg.inv(belief.covariance + np.diag(COEFFICIENT_DRIFT_SDS**2))
    covariance = np.asarray(np.linalg.inv(prior_precision + information), np.float64)
    return _Belief(belief.coefficients + covariance @ score, covariance)
