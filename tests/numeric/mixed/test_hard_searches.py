"""Ordinary rows on which the search for the spreads can leap too far, or stall."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats
from scipy.special import softmax

import frozenrope as fr

X, G = fr.column("x"), fr.category("g")


def counts_with_nearly_alike_slopes(seed):
    random = np.random.default_rng(seed)
    g, x = np.repeat(np.arange(30), 15), random.normal(size=450)
    eta = 0.4 * x + random.normal(0, 0.8, 30)[g] + random.normal(0, 0.05, 30)[g] * x
    return {"g": g, "x": x, "y": random.poisson(np.exp(eta))}


def laplace_log_likelihood(rows, parameters):
    """Return Laplace's approximation, for the two coefficients and a Cholesky factor's entries."""
    beta, (a, b, c) = parameters[:2], parameters[2:]
    x = np.column_stack([np.ones(450), rows["x"]]).reshape(30, 15, 2)
    z, y = x @ [[a, 0], [b, c]], rows["y"].reshape(30, 15, 1)
    effects = np.zeros((30, 2, 1))
    for _ in range(25):
        means = np.exp(x @ beta[:, None] + z @ effects)
        curvatures = z.mT @ (means * z) + np.eye(2)
        effects += np.linalg.solve(curvatures, z.mT @ (y - means) - effects).clip(-1, 1)
    penalty = (effects**2).sum() + np.linalg.slogdet(curvatures)[1].sum()
    return stats.poisson.logpmf(y, means).sum() - penalty / 2


@pytest.mark.parametrize("seed", [63, 81, 98])
def test_a_slope_whose_spread_starts_at_zero_reaches_the_maximum(seed):
    rows = counts_with_nearly_alike_slopes(seed)
    model = fr.fit("y", X, rows, family="poisson", shrink=G * X, errors="classical")
    best = optimize.minimize(lambda p: -laplace_log_likelihood(rows, p), [0, 0.4, 0.8, 0, 0.1])
    assert model.log_likelihood == approx(-best.fun, abs=1e-4)


@pytest.mark.parametrize("seed", [4, 9, 37])
def test_a_smooth_of_five_outcomes_is_fitted_although_its_ends_have_few_rows(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=900)
    log_odds = np.outer(np.sin(x), random.normal(size=5)) + random.normal(size=5)
    outcomes = (log_odds + random.gumbel(size=(900, 5))).argmax(axis=1)
    model = fr.fit(fr.category("y"), fr.smooth(X), {"x": x, "y": outcomes})
    of_the_truth = np.log(softmax(log_odds, axis=1)[np.arange(900), outcomes]).sum()
    assert of_the_truth - 5 < model.log_likelihood < of_the_truth + 40
