"""Team ratings by a bank of Kalman filters, with one step for each day of games.

The state x holds the league's scoring level, home advantage, each team's offence and defence, and
each park's effect, all in runs a game. Each side of a game is one observation z, a row of the
design matrix H:

    runs = league + home advantage + own offence − other side's defence + park
           + own line-up − other side's starter + noise

    predict:  x ← F x          P ← F P Fᵀ + Q      F regresses to the mean over a winter; Q is drift
    correct:  y = z − H x      S = H P Hᵀ + R      the innovation, and its covariance
              x ← x + K y      P ← P − K H P       where the gain K = P Hᵀ S⁻¹

    x  `means`          F  `retention`          H  `design`         y  `innovation`
    P  `covariances`    Q  `process_variances`  K  `gain`           S  `innovation_covariance`
    R  the diagonal of `noise_variances`, plus the starters' variances
    z  `runs`, less the line-up's part and the starter's

The state grows as teams and parks first appear, so no later game changes an earlier day's figures.

Line-ups and starters
---------------------
A line-up's runs are taken as known (see lineups.py). The runs that a starting pitcher saves are
learned, but he is not in x: there are hundreds of starters, and a step's cost grows with the
square of the state's size. Each has only a mean and a variance, and is taken to be independent of
everything else. His mean is taken out of z, his variance is added to R, and he is corrected by the
same equations as x. His variance grows with each start, and not with each day. Where a game names
no line-up or no starter, a moving average of the team's recent ones stands in.

A bank of filters
-----------------
Talent is spread far more widely in a school league than in the majors, and we aren't told how
widely. So one filter runs for each of `TALENT_MULTIPLIERS`, and their answers are averaged by their
posterior probabilities. This is multiple-model estimation. The filters run side by side, on the
first axis of the arrays.

A league's scores may also be noisier than the majors'. So every variance here is to be multiplied
by an unknown scale σ², which is 1 for the majors and has no effect on the gain. Its prior is a
scaled inverse chi-squared, worth n₀ games (`SCALE_PRIOR_GAMES`). After n games, each filter has

    σ² = (n₀ + Σ mᵀ M⁻¹ m) / (n₀ + n)                           `variance_scales`
    weight ∝ prior weight × Π |M|^(−1/2) × (σ²)^(−(n₀ + n)/2)   `weights`

The sum and the product are over days. m is the innovation of the day's margins (home runs less
visitor runs) and M is its covariance. The textbook weighs filters by the whole innovation; we use
only the margins, since those decide who wins.

The variances and rates below are tuning values for the majors. docs/benchmarks.md has the
back-test by which a change to one should be judged.
"""

from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from frozenrope.baseball.games.tables import MAX_DAYS_BETWEEN_GAMES
from frozenrope.numeric import Array, Indices

# The kinds of element in the state. The first two are also those elements' positions in it.
LEAGUE, HOME, OFFENCE, DEFENCE, PARK = range(5)

# Each of these three arrays has an entry for each kind, in that order.
# The standard deviation, in runs a game, before any game is seen. The league's is wide enough for
# any level of scoring.
PRIOR_SDS = np.array([5.0, 0.3, 0.22, 0.25, 0.25])
# The standard deviation of one day's random walk. More follows a change sooner, but chases luck.
DAILY_DRIFT_SDS = np.array([0.01, 0.0, 0.011, 0.011, 0.0])
# The share of its value that lasts through a winter. Offences and defences regress toward 0, since
# rosters change. The league's level, home advantage and the parks carry over whole.
WINTER_RETENTION = np.array([1.0, 1.0, 0.7, 0.7, 1.0])

# A side's runs in a typical major league game. Its prior is so wide that this soon stops mattering.
PRIOR_LEAGUE_RUNS = 4.5

# The runs a game that a starter saves before his first start. A newcomer is below the average.
STARTER_PRIOR_MEAN = -0.21
# These three are to a starter what the arrays above are to a team, but he drifts once a start.
STARTER_PRIOR_SD = 0.33
STARTER_DRIFT_SD = 0.035
STARTER_WINTER_RETENTION = 0.85
# The latest game's share in the moving averages of a team's line-ups and starters. At 0.1 they
# span about ten games, which is two turns of a rotation.
LATEST_GAME_SHARE = 0.1

# The variance of one side's runs in one game, about its expected value.
RUNS_NOISE_VARIANCE = 9.5
# The same for the runs that its box score suggests, which hold less luck.
BOX_SCORE_NOISE_VARIANCE = 5.0

# Each filter's spread of team talent, as a multiple of the majors'. They rise by a near-constant
# ratio, so that a few filters cover a wide range.
TALENT_MULTIPLIERS = np.array([1.0, 1.6, 2.6, 4.2, 7.0, 12.0])
# A filter's prior weight is its multiplier to this power. For the majors nearly all the weight is
# on the first filter; for any other league the games decide.
MAJORS_PRIOR_POWER = -8.0
OTHER_LEAGUES_PRIOR_POWER = -1.0
# The prior that σ² is 1 counts as this many games: enough to steady the first few days.
SCALE_PRIOR_GAMES = 10

DAYS_IN_YEAR = 365
# The index of a park or a starter that a game doesn't name.
UNNAMED = -1


class Day(NamedTuple):
    """One day's games.

    An array "by side" has a column for each game, with a row for the home teams and then a row
    for the visitors.
    """

    number: int  # days since 1970
    kinds: Indices  # the kind of every element that has appeared by the end of this day
    offences: Indices  # by side: its offence's position in the state; its defence is the next
    parks: Indices  # by game: its park's position in the state, or UNNAMED
    home_shares: Array  # by side: its share of home advantage, which is ½ at a neutral site
    starters: Indices  # by side: its starter's number, or UNNAMED
    lineup_runs: Array  # by side: the runs that its line-up adds, or NaN if none is given
    runs: Array  # by side
    noise_variances: Array  # by side


@frozen(eq=False)
class State:
    """What every filter believes after some day."""

    day: int
    kinds: Indices  # by element of x
    means: Array  # by filter and element
    covariances: Array  # by filter, element and element
    # By element. At an offence's position is the moving average of the runs that its line-ups
    # added, and at a defence's that of the runs that its starters saved.
    usual_personnel: Array
    starter_means: Array  # by filter and starter: the runs a game that he saves
    starter_variances: Array  # by filter and starter
    game_count: int  # n
    margin_sum_of_squares: Array  # by filter: Σ mᵀ M⁻¹ m
    unscaled_log_weights: Array  # by filter: log(prior weight × Π |M|^(−1/2))

    @property
    def variance_scales(self) -> Array:
        """Each filter's estimate of σ², the ratio of this league's variances to the majors'."""
        df = SCALE_PRIOR_GAMES + self.game_count
        return (SCALE_PRIOR_GAMES + self.margin_sum_of_squares) / df

    @property
    def weights(self) -> Array:
        """Each filter's posterior probability."""
        df = SCALE_PRIOR_GAMES + self.game_count
        log_weights = self.unscaled_log_weights - df / 2 * np.log(self.variance_scales)
        relative_weights = np.exp(log_weights - log_weights.max())
        return np.asarray(relative_weights / relative_weights.sum())


def initial_state(starter_count: int, is_major: bool) -> State:
    """Return the state before any game, in which x has no elements yet."""
    filter_count = len(TALENT_MULTIPLIERS)
    # One spare starter makes UNNAMED a valid index, even if no game names a starter.
    starters_shape = (filter_count, starter_count + 1)
    prior_power = MAJORS_PRIOR_POWER if is_major else OTHER_LEAGUES_PRIOR_POWER
    return State(
        day=0,
        kinds=np.zeros(0, np.intp),
        means=np.zeros((filter_count, 0)),
        covariances=np.zeros((filter_count, 0, 0)),
        usual_personnel=np.zeros(0),
        starter_means=np.full(starters_shape, STARTER_PRIOR_MEAN),
        starter_variances=np.full(starters_shape, STARTER_PRIOR_SD**2),
        game_count=0,
        margin_sum_of_squares=np.zeros(filter_count),
        unscaled_log_weights=np.log(TALENT_MULTIPLIERS**prior_power),
    )


def step(state: State, day: Day) -> State:
    """Return the state after one more day of games."""
    predicted = predict(state, day.number)
    return correct(_add_new_elements(predicted, day.kinds), day)


def predict(state: State, day_number: int) -> State:
    """Return the state carried forward to a later day, before that day's games are seen."""
    elapsed_days = day_number - state.day
    winters = float(count_winters(elapsed_days)) if state.game_count else 0.0
    retention = WINTER_RETENTION[state.kinds] ** winters
    process_variances = daily_drift_variances(state.kinds) * min(
        elapsed_days, MAX_DAYS_BETWEEN_GAMES
    )
    if winters:
        # What a team loses over a winter is replaced by new talent, so the spread stays the same.
        turnover_variances = prior_variances(state.kinds) * (1 - retention**2)
        process_variances = np.where(retention < 1, turnover_variances, process_variances)
    retained_covariances = state.covariances * np.outer(retention, retention)
    predicted = evolve(
        state,
        day=day_number,
        means=state.means * retention,
        covariances=retained_covariances + _diagonal_matrices(process_variances),
    )
    return _regress_personnel(predicted, winters) if winters else predicted


def correct(state: State, day: Day) -> State:
    """Return the state after it has seen a day's games.

    The observations are the runs of all the home teams, and then those of all the visitors.
    """
    sides = _sides_of(state, day)
    design = _design_matrix(sides, day, len(state.kinds))
    expected_runs = state.means @ design.T + sides.lineup_runs - sides.starter_means
    innovation = day.runs.ravel() - expected_runs

    cross_covariance = design @ state.covariances  # H P
    noise = _diagonal_matrices(day.noise_variances.ravel() + sides.starter_variances)
    innovation_covariance = cross_covariance @ design.T + noise
    innovation_precision = np.asarray(np.linalg.inv(innovation_covariance), np.float64)
    gain = cross_covariance.mT @ innovation_precision
    covariances = state.covariances - gain @ cross_covariance

    starter_means, starter_variances = _correct_starters(
        state, sides, innovation, innovation_precision
    )
    sum_of_squares, log_determinant = _margin_likelihood_terms(innovation, innovation_covariance)
    return evolve(
        state,
        means=state.means + np.matvec(gain, innovation),
        covariances=(covariances + covariances.mT) / 2,  # rounding would make it asymmetric
        usual_personnel=_update_usual_personnel(state, sides),
        starter_means=starter_means,
        starter_variances=starter_variances,
        game_count=state.game_count + len(day.parks),
        margin_sum_of_squares=state.margin_sum_of_squares + sum_of_squares,
        unscaled_log_weights=state.unscaled_log_weights - log_determinant / 2,
    )


def count_winters(elapsed_days: Indices | int) -> Array:
    """Return how many off-seasons lie in a gap between games. Any long gap has at least one."""
    years = np.maximum(np.rint(np.divide(elapsed_days, DAYS_IN_YEAR)), 1)
    return np.where(np.greater(elapsed_days, MAX_DAYS_BETWEEN_GAMES), years, 0)


def prior_variances(kinds: Indices) -> Array:
    """Return the variance of a new element of each kind, by filter and element."""
    return np.asarray((PRIOR_SDS[kinds] * _talent_multipliers(kinds)) ** 2)


def daily_drift_variances(kinds: Indices) -> Array:
    """Return the variance of one day's drift in an element of each kind, by filter and element.

    The multiplier is not squared, as it is in `prior_variances`. Wide gaps between teams are mostly
    lasting ones, and in simulated leagues the square forecast no better, even where it was true.
    """
    return np.asarray(DAILY_DRIFT_SDS[kinds] ** 2 * _talent_multipliers(kinds))


def _talent_multipliers(kinds: Indices) -> Array:
    """Return, by filter and element, the filter's multiplier for a team's element, or else 1."""
    belongs_to_team = (kinds == OFFENCE) | (kinds == DEFENCE)
    return np.where(belongs_to_team, TALENT_MULTIPLIERS[:, None], 1)


def _regress_personnel(state: State, winters: float) -> State:
    """Return the state with its starters and usual line-ups moved toward average, over winters."""
    retention = STARTER_WINTER_RETENTION**winters
    # A starter who has yet to pitch still has exactly the prior mean, and keeps it. The others
    # regress toward 0, which is the average starter.
    has_started = state.starter_means != STARTER_PRIOR_MEAN
    excess_variances = state.starter_variances - STARTER_PRIOR_SD**2
    return evolve(
        state,
        usual_personnel=state.usual_personnel * retention,
        starter_means=np.where(has_started, state.starter_means * retention, STARTER_PRIOR_MEAN),
        starter_variances=STARTER_PRIOR_SD**2 + excess_variances * retention**2,
    )


def _add_new_elements(state: State, kinds: Indices) -> State:
    """Return the state extended to all of `kinds`, with each new element at its prior."""
    old_size = len(state.kinds)
    if len(kinds) == old_size:
        return state
    padding = (0, len(kinds) - old_size)
    no_padding = (0, 0)
    is_new = np.arange(len(kinds)) >= old_size
    new_means = np.where(is_new & (kinds == LEAGUE), PRIOR_LEAGUE_RUNS, 0)
    new_covariances = _diagonal_matrices(prior_variances(kinds) * is_new)
    return evolve(
        state,
        kinds=kinds,
        means=np.pad(state.means, (no_padding, padding)) + new_means,
        covariances=np.pad(state.covariances, (no_padding, padding, padding)) + new_covariances,
        usual_personnel=np.pad(state.usual_personnel, padding),
    )


class _Sides(NamedTuple):
    """For each of a day's observations: the team that batted, and the team and starter it faced."""

    offences: Indices
    defences: Indices
    starters: Indices
    lineup_runs: Array
    starter_means: Array  # by filter and observation
    starter_variances: Array  # by filter and observation


def _sides_of(state: State, day: Day) -> _Sides:
    """Return who batted against whom. A team's usual line-up or starter replaces an unknown one."""
    offences = day.offences.ravel()
    # Reversing the two rows puts each side's opponent in its place.
    defences = day.offences[::-1].ravel() + 1
    starters = day.starters[::-1].ravel()
    is_named = starters != UNNAMED
    lineup_runs = day.lineup_runs.ravel()
    usual = state.usual_personnel
    return _Sides(
        offences=offences,
        defences=defences,
        starters=starters,
        lineup_runs=np.where(np.isnan(lineup_runs), usual[offences], lineup_runs),
        starter_means=np.where(is_named, state.starter_means[:, starters], usual[defences]),
        starter_variances=np.where(is_named, state.starter_variances[:, starters], 0),
    )


def _design_matrix(sides: _Sides, day: Day, state_size: int) -> Array:
    """Return H, with a row for each observation and a column for each element of the state."""
    park_of_row = np.tile(day.parks, 2)
    rows = np.arange(len(park_of_row))
    has_park = park_of_row != UNNAMED
    design = np.zeros((len(rows), state_size))
    design[:, LEAGUE] = 1
    design[:, HOME] = day.home_shares.ravel()
    design[rows, sides.offences] = 1
    design[rows, sides.defences] = -1
    design[rows[has_park], park_of_row[has_park]] = 1
    return design


def _correct_starters(
    state: State, sides: _Sides, innovation: Array, innovation_precision: Array
) -> tuple[Array, Array]:
    """Return every starter's mean and variance after the day's games.

    These are the equations of `correct` for an independent element of variance v, whose column of
    H is −1 in the row i that he pitched. They are in information form, so that they add up if he
    starts twice in a day. With d = 1 − v (S⁻¹)ᵢᵢ, and sums over his starts,

        1 / v ← 1 / v + Σ (S⁻¹)ᵢᵢ / d          mean ← mean − (the new v) × Σ (S⁻¹ y)ᵢ / d

    The drift until his next start is added at the same time.
    """
    is_named = sides.starters != UNNAMED
    starters = np.unique(sides.starters[is_named])
    is_start_of = sides.starters[:, None] == starters  # by observation and starter
    precisions = np.diagonal(innovation_precision, axis1=1, axis2=2)
    divisors = 1 - sides.starter_variances * precisions
    information = (precisions / divisors) @ is_start_of
    scores = (np.matvec(innovation_precision, innovation) / divisors) @ is_start_of
    corrected_variances = 1 / (1 / state.starter_variances[:, starters] + information)

    means = state.starter_means.copy()
    means[:, starters] -= corrected_variances * scores
    variances = state.starter_variances.copy()
    variances[:, starters] = corrected_variances + STARTER_DRIFT_SD**2 * is_start_of.sum(axis=0)
    return means, variances


def _update_usual_personnel(state: State, sides: _Sides) -> Array:
    """Return the moving averages of each team's line-ups and starters, with the day's included.

    The games of a doubleheader count equally, and together as much as on two days running.
    """
    usual = state.usual_personnel
    elements = np.append(sides.offences, sides.defences)
    runs = np.append(sides.lineup_runs, state.weights @ sides.starter_means)
    game_counts = np.bincount(elements, minlength=len(usual))
    days_averages = np.bincount(elements, runs, len(usual)) / np.maximum(game_counts, 1)
    days_shares = 1 - (1 - LATEST_GAME_SHARE) ** game_counts
    return np.asarray(usual + days_shares * (days_averages - usual))


def _margin_likelihood_terms(innovation: Array, covariance: Array) -> tuple[Array, Array]:
    """Return each filter's mᵀ M⁻¹ m and log |M|, for the margins of the day's games."""
    identity = np.eye(innovation.shape[1] // 2)
    home_less_visitor = np.hstack([identity, -identity])
    margin_innovation = innovation @ home_less_visitor.T
    margin_covariance = home_less_visitor @ covariance @ home_less_visitor.T
    solved = np.linalg.solve(margin_covariance, margin_innovation[..., None])[..., 0]
    return np.vecdot(margin_innovation, solved), np.linalg.slogdet(margin_covariance).logabsdet


def _diagonal_matrices(diagonals: Array) -> Array:
    """Return a diagonal matrix for each row of `diagonals`."""
    return diagonals[..., None] * np.eye(diagonals.shape[-1])
