"""The mean and variance of each random effect given the rows, for a model of counts or chances.

Laplace's method finds each effect's mode. But the likelihood of a rare event is skewed, and the
inverse link is curved, so a prediction at the mode is not the expected value. This file fits a
normal distribution to each level's posterior, by a mean-field variational approximation. With β and
G held at their estimates, each level's mean m and covariance S then satisfy

    Zᵀ E[score] / φ = G⁻¹ m        S = (Zᵀ E[information] Z / φ + G⁻¹)⁻¹

where each row's expectation is over the normal distribution that its η has. The same equations hold
at the mode with no expectations, so they are solved for m's shift from the mode. That is held as
Λ u, where G = Λ Λᵀ, since G may be singular.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from frozenrope.core import FitError
from frozenrope.numeric.design.columns import Indicators, LevelColumns
from frozenrope.numeric.design.inputs import Array
from frozenrope.numeric.design.matrix import Design
from frozenrope.numeric.results.estimate import LevelPosterior
from frozenrope.numeric.results.likelihoods import Likelihood
from frozenrope.numeric.results.quadrature import normal_average

LOG_MEAN_TOLERANCE = 1e-5  # in any row's expected value, on the scale of η
MAX_SWEEPS = 500  # a few are usual, and some tens for a rare event with a wide spread
MAX_STEP = 1.0  # in a level's η; with a longer step, Newton's method may overshoot
MIN_STEP_FRACTION = 1 / 16  # with shorter steps, the sweeps would run out


class LevelState(NamedTuple):
    shifts: Array  # u, for each level
    covariances: Array  # S, for each level
    eta_shifts: Array  # what they add to each row's η
    eta_variances: Array


def level_posteriors(
    rows: Design,
    eta: Array,
    labels: Sequence[Sequence[LevelColumns]],
    factors: Sequence[Array],
    likelihood: Likelihood,
    dispersion: float,
) -> tuple[LevelPosterior, ...]:
    """Return each label's posterior, from η at the mode and each label's columns and Λ."""
    weights = rows.row_weights / dispersion
    score_at_mode = likelihood.score_only(eta, rows)

    def improve(i: int, states: Sequence[LevelState], fraction: float) -> LevelState:
        """Return label i's state after part of a Newton step, with the other labels' held."""
        centres = eta + sum(state.eta_shifts for state in states)
        variances = sum((state.eta_variances for state in states), np.zeros(rows.n))
        score, information = _expected_derivatives(likelihood, centres, variances, rows)
        gradient, hessian = _by_level(
            labels[i], weights * (score - score_at_mode), weights * information
        )
        return _step(states[i], labels[i], factors[i], gradient, hessian, fraction)

    states = [_at_mode(label, rows.n) for label in labels]
    fraction, last_change = 1.0, np.inf
    for _ in range(MAX_SWEEPS):
        before = _log_mean_shifts(states)
        for i in range(len(labels)):
            states[i] = improve(i, states, fraction)
        states = _rebalanced(states, labels, factors)
        change = abs(_log_mean_shifts(states) - before).max() / fraction
        if change < LOG_MEAN_TOLERANCE:
            return tuple(
                LevelPosterior(state.shifts @ factor.T, state.covariances)
                for state, factor in zip(states, factors, strict=True)
            )
        if change > last_change:  # the variances are swinging to and fro
            fraction = max(fraction / 2, MIN_STEP_FRACTION)
        last_change = change
    raise FitError("The shrunk effects' averages did not converge; shrink fewer labels.")


def _rebalanced(
    states: Sequence[LevelState], labels: Sequence[Sequence[LevelColumns]], factors: Sequence[Array]
) -> list[LevelState]:
    """Return the states with the shift that all rows have in common shared out among the labels.

    Raising every player and lowering every season changes no row's η, so the rows can't choose
    between them, and sweeps that move one label at a time would creep that way for ever. The prior
    does choose: |u|² is least when each label's share goes by the variance of its levels' mean.
    """
    # The change in u that raises a level's intercept by 1, in each label that can make one.
    raises = {
        i: np.linalg.inv(factor)[:, 0]
        for i, factor in enumerate(factors)
        if isinstance(labels[i][0], Indicators) and np.linalg.matrix_rank(factor) == len(factor)
    }
    variances = {i: 1 / (labels[i][0].count * (u @ u)) for i, u in raises.items()}
    means = {i: variances[i] * (states[i].shifts @ u).sum() for i, u in raises.items()}

    def with_its_share(i: int, state: LevelState) -> LevelState:
        move = sum(means.values()) * variances[i] / sum(variances.values()) - means[i]
        shifts = state.shifts + move * raises[i]
        return state._replace(shifts=shifts, eta_shifts=state.eta_shifts + move)

    return [with_its_share(i, state) if i in raises else state for i, state in enumerate(states)]


def level_variances(label: Sequence[LevelColumns], covariances: Array) -> Array:
    """Return zᵀ S z for each row, where z has its entries for one label's intercept and slopes."""
    if not isinstance(label[0], Indicators):  # a paired comparison, which has no slopes
        first, second = (side.times(covariances[:, 0, 0]) for side in label[0].sides)
        return first + second
    entries = [columns.times(np.ones(columns.count)) for columns in label]
    by_effect = (
        z * columns.times(covariances[:, i, j])
        for i, z in enumerate(entries)
        for j, columns in enumerate(label)
    )
    return sum(by_effect, np.zeros(len(entries[0])))


def level_effects(label: Sequence[LevelColumns], effects: Array) -> Array:
    """Return zᵀ b for each row, where `effects` has a row for each of one label's levels."""
    return reduce(add, (columns.times(b) for columns, b in zip(label, effects.T, strict=True)))


def _at_mode(label: Sequence[LevelColumns], n: int) -> LevelState:
    levels, width = label[0].count, len(label)
    no_rows = np.zeros(n)
    return LevelState(np.zeros((levels, width)), np.zeros((levels, width, width)), no_rows, no_rows)


def _log_mean_shifts(states: Sequence[LevelState]) -> Array:
    """Return what the states add to the logarithm of each row's expected count."""
    return reduce(add, (state.eta_shifts + state.eta_variances / 2 for state in states))


def _expected_derivatives(
    likelihood: Likelihood, eta: Array, variances: Array, rows: Design
) -> Array:
    """Return each row's expected score and expected information, where its η is normal."""
    return normal_average(
        lambda at: np.array(likelihood.score_and_information(at, rows)), eta, variances
    )


def _by_level(
    label: Sequence[LevelColumns], scores: Array, informations: Array
) -> tuple[Array, Array]:
    """Return Zᵀ scores and Zᵀ informations Z for each level."""
    gradient = np.transpose([columns.transpose_times(scores) for columns in label])
    if not isinstance(label[0], Indicators):
        totals = sum(side.transpose_times(informations) for side in label[0].sides)
        return gradient, np.reshape(totals, (-1, 1, 1))
    entries = [columns.times(np.ones(columns.count)) for columns in label]
    hessian = [[columns.transpose_times(informations * z) for columns in label] for z in entries]
    return gradient, np.transpose(hessian)


def _step(
    state: LevelState,
    label: Sequence[LevelColumns],
    factor: Array,
    gradient: Array,
    hessian: Array,
    fraction: float,
) -> LevelState:
    """Return the state that is a fraction of the way to where Newton's step leads."""
    inverse = np.linalg.inv(np.eye(len(factor)) + factor.T @ hessian @ factor)
    steps = np.matvec(inverse, gradient @ factor - state.shifts)
    longest = abs(level_effects(label, steps @ factor.T)).max()
    shifts = state.shifts + fraction * steps / max(longest / MAX_STEP, 1)
    covariances = state.covariances + fraction * (factor @ inverse @ factor.T - state.covariances)
    return LevelState(
        shifts,
        covariances,
        level_effects(label, shifts @ factor.T),
        level_variances(label, covariances),
    )
