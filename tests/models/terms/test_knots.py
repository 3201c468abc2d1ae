"""Where the knots of splines and smooths are placed."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import frozenrope as fr


@pytest.mark.parametrize("sign", [1, -1], ids=["at the lowest", "at the highest"])
def test_a_natural_spline_on_the_moved_knots_is_fitted_exactly(sign):
    """A knot that ties with an end moves an eighth of the way to the next knot, as in R."""
    x = np.append(np.zeros(12), np.arange(1.0, 17))  # whose thirds are at 0 and 7
    curve = CubicSpline([0, 7 / 8, 7, 16], [1, 4, -2, 3], bc_type="natural")

    model = fr.fit("y", fr.spline("x", 3), {"x": sign * x, "y": curve(x)})

    between = np.linspace(0, 16, 50)
    assert model.predict({"x": sign * between}) == pytest.approx(curve(between))


@pytest.mark.parametrize("seed", [1, 5])
def test_a_smooths_knots_count_a_weight_as_that_many_rows(seed):
    random = np.random.default_rng(seed)
    x, weights = random.normal(size=230), random.integers(1, 5, 230)
    rows = {"x": x, "w": weights, "y": random.logistic(size=230) < 0.3 * x}
    repeated = {name: np.repeat(cells, weights) for name, cells in rows.items()}

    weighted = fr.fit("y", fr.smooth("x"), rows, weights="w", family="binomial")
    written_out = fr.fit("y", fr.smooth("x"), repeated, family="binomial")

    assert weighted.predict(rows) == pytest.approx(written_out.predict(rows), abs=1e-4)


@pytest.mark.parametrize("cycles", [16, 40])
def test_a_smooth_follows_more_cycles_than_it_first_has_knots(cycles):
    random = np.random.default_rng(0)
    x = random.uniform(size=4000)
    truth = np.sin(2 * np.pi * cycles * x)

    line = fr.fit("y", fr.smooth("x"), {"x": x, "y": random.normal(truth, 0.5)})
    counts = {"x": x, "y": random.poisson(np.exp(truth))}
    count = fr.fit("y", fr.smooth("x"), counts, family="poisson")

    assert np.std(line.predict({"x": x}) - truth) < 0.15
    assert np.std(np.log(count.predict({"x": x})) - truth) < 0.25
