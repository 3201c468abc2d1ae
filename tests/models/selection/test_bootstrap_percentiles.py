"""Which percentiles of its draws the bootstrap takes for an interval."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import frozenrope as fr


@pytest.mark.parametrize(("spare_rows", "is_expanded"), [(10, True), (79, True), (80, False)])
def test_percentiles_are_expanded_on_under_80_spare_rows(spare_rows, is_expanded):
    n = spare_rows + 2
    x, y = np.random.default_rng(0).normal(size=(2, n))
    expanded = stats.norm.cdf(np.sqrt(n / spare_rows) * stats.t.ppf(0.025, spare_rows))
    tail = expanded if is_expanded else 0.025

    result = fr.bootstrap(fr.fit("y", "x", {"x": x, "y": y}), resamples=200)

    assert tuple(result["x"]) == approx(np.quantile(result.draws[:, 1], [tail, 1 - tail]))


def rare_level(rows, of, random):
    return fr.fit("y", "x", {"x": 1.0 * (np.arange(of) < rows), "y": random.normal(size=of)})


def test_a_coefficient_that_rests_on_one_row_has_no_interval():
    result = fr.bootstrap(rare_level(1, 30, np.random.default_rng(0)), resamples=200)
    assert np.isnan([*result["x"], result.standard_errors[1]]).all()
    assert np.isfinite([*result["intercept"]]).all()


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "of"), [(2, 30), (4, 30), (10, 300)])
def test_a_rare_levels_interval_covers(rows, of):
    random = np.random.default_rng(0)
    results = (fr.bootstrap(rare_level(rows, of, random), resamples=300) for _ in range(300))
    assert np.mean([result["x"].low < 0 < result["x"].high for result in results]) > 0.92
