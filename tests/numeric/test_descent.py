from itertools import islice, pairwise

import numpy as np
import pytest

import frozenrope as fr


def test_raw_scales():
    xs = np.arange(600, 901, 25)
    assert fr.last(fr.gradient_descent(xs, xs / 10 + 10)).coefficients == pytest.approx((10, 0.1))


def test_raw_ops():
    table = fr.teams(2000, 2024, exclude=[2020])
    end = fr.last(fr.gradient_descent(fr.Team.ops(table), fr.Team.runs(table)))
    assert end.coefficients == pytest.approx((-726.61308687, 1981.14333325), rel=1e-9)


def test_raw_swings(reference):
    table = fr.read_table(reference / "savant/leaderboard_2024_2025.csv").where(
        fr.column("year") < 2025
    )
    rows = zip(table["avg_swing_speed"], table["avg_swing_length"], strict=True)
    end = fr.last(fr.gradient_descent(rows, table["exit_velocity_avg"]))
    assert end.coefficients == pytest.approx((46.0429154460, 0.6847561136, -0.7931741027), rel=1e-8)


def test_each_step_lowers_the_cost_that_it_reports():
    rows, ys = [[1, 5], [2, 3], [4, 4], [7, 1]], [3, 1, 8, 9]
    steps = list(islice(fr.gradient_descent(rows, ys), 20))
    assert steps[0].cost == pytest.approx((9 + 1 + 64 + 81) / 8)
    assert [s.cost for s in steps] == pytest.approx(
        [fr.cost(s.coefficients, rows, ys) for s in steps]
    )
    assert all(a.cost > b.cost for a, b in pairwise(steps))


def test_a_line_has_its_gradient_first():
    assert fr.cost(fr.Line(-1, 13), [1, 2, 3], [12, 11, 10]) == 0


def test_a_constant_response():
    assert fr.last(fr.gradient_descent([1, 2, 4], [0.1] * 3)).coefficients == pytest.approx(
        (0.1, 0)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rate": 2.5}, "diverged.*below 2"),
        ({"learning_rate": 1e300}, "diverged"),
        ({"learning_rate": 1e-6, "max_steps": 50}, "Raise max_steps"),
        ({"learning_rate": 0}, "above 0"),
    ],
)
def test_failures_say_what_to_change(options, message):
    with pytest.raises(fr.FrozenropeError, match=message):
        list(fr.gradient_descent([1, 2, 4], [2, 3, 9], **options))


def test_no_single_lowest_point():
    with pytest.raises(fr.FitError, match="collinear"):
        fr.gradient_descent([[1, 2], [2, 4], [4, 8]], [1, 2, 3])


def test_a_level_cost_is_not_the_lowest_point():
    a, wobble = np.random.default_rng(0).normal(size=(2, 50))
    with pytest.raises(fr.FitError, match=r"stalled|not converged"):
        fr.last(fr.gradient_descent(np.column_stack([a, a + 1e-7 * wobble]), a, max_steps=500))
