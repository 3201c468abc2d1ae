"""Window functions: which rows they see, and what a model keeps of them."""

import pickle
from datetime import date

import numpy as np
import pytest

import frozenrope as fr
from frozenrope import Batter, FrozenropeError, Team, column, fit, from_frame

CLUBS = fr.teams(2013, 2016)
RELATIVE = Team.payroll / Team.payroll.average().over(Team.season)
RUTH = fr.batters(1914, 1935).find("Babe Ruth")
CAREER = Batter.home_runs.cumulative()


def test_a_window_sees_the_rows_that_print():
    assert CAREER(RUTH[-3:]).tolist() == [34, 56, 62]
    assert CAREER(RUTH.with_columns(CAREER)[-3:]).tolist() == [686, 708, 714]
    assert CAREER(RUTH.top(1, CAREER)).tolist() == [714]
    assert CAREER(RUTH.where(CAREER > 700)).tolist() == [708, 714]


def test_a_part_that_occurs_twice_is_computed_once():
    centred, chosen = column("x"), column("x")
    for _ in range(60):  # as trees, these would have 2 ** 60 nodes
        centred, chosen = centred - centred.average().over("k"), fr.when(chosen > 1, chosen, chosen)
    rows = from_frame({"x": [1, 3], "k": ["a", "a"]})
    assert (centred(rows).tolist(), chosen(rows).tolist()) == ([-1, 1], [1, 3])
    assert pickle.loads(pickle.dumps(centred)) == centred


@pytest.mark.parametrize(
    "order", [[20240429, 20240430, 20240501], [1.0, 3.0, 4.5], [1.0, 3.0, 4.0]]
)
def test_a_lag_across_gaps_must_be_told_what_to_do(order):
    rows = from_frame({"at": order, "x": [1, 2, 3]})
    with pytest.raises(FrozenropeError, match="gaps='skip'"):
        column("x").lag(order="at")(rows)
    assert column("x").lag(order="at", gaps="skip")(rows)[1:].tolist() == [1, 2]


def test_years_go_back_by_value_and_so_does_what_is_told_to():
    rows = from_frame({"year": [2001, 2002, 2004], "at": [1, 2, 4], "x": [1, 2, 3]})
    for lag in (column("x").lag(order="year"), column("x").lag(order="at", gaps="missing")):
        np.testing.assert_array_equal(lag(rows), [np.nan, 1, np.nan])


def test_a_column_replaced_after_a_slice_is_not_the_old_one():
    rows = from_frame({"x": [1, 2, 9]})[:2].with_columns((10 * column("x")).named("x"))
    assert column("x").average().over()(rows).tolist() == [15, 15]


def test_a_model_keeps_its_rows_values_and_works_out_those_of_others():
    model, is_rich = fit(Team.win_percentage, [RELATIVE], CLUBS), Team.payroll > 1.5e8
    expected = model.line.at(RELATIVE(CLUBS))[is_rich(CLUBS) == 1]
    rich = CLUBS.where(is_rich)
    assert model.predict(rich) == pytest.approx(expected)
    assert model.predicted(rich) == pytest.approx(expected)
    assert model.score(rich).residuals["fitted"] == pytest.approx(expected)
    assert model.predict(fr.teams(2000)) == pytest.approx(model.line.at(RELATIVE(fr.teams(2000))))


def test_stacking_refuses_a_stint_of_a_season_that_is_there():
    with pytest.raises(FrozenropeError, match=r"Chisholm.*twice"):
        fr.batters(2024) + fr.batters(2024, stints=True).find("Chisholm")
    assert len(fr.batters(2024, leagues="AL") + fr.batters(2024, leagues="NL")) > 1454


def test_a_label_lags():
    assert Batter.team.lag(1)(RUTH)[:1] + Batter.team.lag(1)(RUTH)[6:8] == (None, "BOS", "NYA")
    pitches = from_frame({"at": [2, 1, 3], "kind": ["SL", "FF", "CH"]})
    assert fr.category("kind").lag(order="at")(pitches) == ("FF", None, "SL")


def test_a_filter_on_teams_says_whom_it_splits():
    (note,) = fr.batters(2024).find("Chisholm").where(Batter.team.eq("NYA")).notes[-1:]
    assert "1 traded season that met the condition only in part" in note


def test_months():
    days = from_frame({"day": [date(2024, 4, 30), date(2024, 5, 1), None]})
    np.testing.assert_array_equal(column("day").month(days), [4, 5, np.nan])


def test_a_verb_that_a_scan_lacks_says_what_to_do(saved):
    with pytest.raises(FrozenropeError, match="collect"):
        fr.pipe(fr.scan_table(saved("x\n1\n")), fr.top(1, "x"))


def test_a_models_other_stats_keep_them_too():
    dodgers = CLUBS.where(Team.franchise.eq("LAD"))
    model = fit(RELATIVE, [Team.wins], CLUBS)
    assert model.residual(dodgers) == pytest.approx(
        model.residual(CLUBS)[Team.franchise.eq("LAD")(CLUBS) == 1]
    )
    ahead = fit(Team.win_percentage.next, [RELATIVE.now], CLUBS.consecutive())
    assert ahead.forecast(dodgers) == pytest.approx(
        ahead.line.at(RELATIVE(CLUBS.with_columns(RELATIVE).find("Dodgers")))
    )


def test_only_a_group_that_was_never_seen_gets_a_new_figure():
    rows = from_frame({"g": ["a", "a", "b", "b"], "x": [1, 3, 10, 20], "y": [-2, 2, -10, 10]})
    model = fit("y", [column("x") - column("x").average().over("g")], rows)
    assert model.predict(rows.where(column("x").between(3, 10))) == pytest.approx([2, -10])
    assert model.predict(from_frame({"g": ["a", "c"], "x": [3, 10]})) == pytest.approx([2, 0])
    assert (
        model.predict({"g": "b", "x": 16})
        == model.predict(from_frame({"g": ["b"], "x": [16]})[0])
        == 2
    )
    with pytest.raises(FrozenropeError, match="other rows"):
        model.predict(from_frame({"g": ["c"], "x": [16]})[0])
