"""A stat that looks at other rows has one value for a row, however the row is reached."""

from datetime import date

import numpy as np
import pytest

import frozenrope as fr
from frozenrope import Batter, FrozenropeError, Team, column, fit, from_frame

CLUBS = fr.teams(2013, 2016)
RELATIVE = Team.payroll / Team.payroll.average().over(Team.season)
RUTH = fr.batters(1914, 1935).find("Babe Ruth")
CAREER = Batter.home_runs.cumulative()


def test_slices_ranks_and_finds_look_at_the_whole_table():
    assert CAREER(RUTH[-3:]).tolist() == [686, 708, 714]
    assert CAREER(RUTH[-3:][:1]).tolist() == [686]
    assert CAREER(RUTH.top(1, Batter.home_runs)).tolist() == [416]
    payrolls = [team.payroll for team in fr.teams(2014)]
    assert RELATIVE(CLUBS.find("Dodgers"))[1] == pytest.approx(217_014_600 / np.mean(payrolls))


def test_where_makes_a_table_of_its_own():
    assert CAREER(RUTH[-3:].where(Batter.year > 1933)).tolist() == [22, 28]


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


def test_stacking_keeps_what_was_fixed():
    before = Team.wins.lag(1)
    early = fr.teams(2013, 2014).with_columns(before).where(Team.year.eq(2014))
    assert before((early + fr.teams(2015)).find("Cubs")).tolist() == [66, 73]


def test_stacking_refuses_a_stint_of_a_season_that_is_there():
    with pytest.raises(FrozenropeError, match=r"Chisholm.*twice"):
        fr.batters(2024) + fr.batters(2024, stints=True).find("Chisholm")
    assert len(fr.batters(2024, leagues="AL") + fr.batters(2024, leagues="NL")) > 1454


def test_a_label_lags():
    assert Batter.team.lag(1)(RUTH)[:1] + Batter.team.lag(1)(RUTH[6:8]) == (None, "BOS", "NYA")
    pitches = from_frame({"at": [2, 1, 3], "kind": ["SL", "FF", "CH"]})
    assert fr.category("kind").lag(order="at")(pitches) == ("FF", None, "SL")


def test_last_years_rate_goes_with_each_stint():
    rows = fr.batters(2023, 2024).find("Chisholm")
    by_team = rows.summarise(Batter.avg.lag(1).max(), by=Batter.team).to_polars().rows()
    assert by_team == [("MIA", 0.25), ("NYA", 0.25)]


def test_a_filter_on_teams_says_whom_it_splits():
    (note,) = fr.batters(2024).find("Chisholm").where(Batter.team.eq("NYA")).notes[-1:]
    assert "only some stints of 1 row" in note


def test_months():
    days = from_frame({"day": [date(2024, 4, 30), date(2024, 5, 1), None]})
    np.testing.assert_array_equal(column("day").month(days), [4, 5, np.nan])


def test_a_verb_that_a_scan_lacks_says_what_to_do(saved):
    with pytest.raises(FrozenropeError, match="collect"):
        fr.pipe(fr.scan_table(saved("x\n1\n")), fr.top(1, "x"))


def test_a_models_other_stats_keep_them_too():
    dodgers = CLUBS.where(Team.franchise.eq("LAD"))
    model = fit(RELATIVE, [Team.wins], CLUBS)
    assert model.residual(dodgers) == pytest.approx(model.residual(CLUBS.find("Dodgers")))
    ahead = fit(Team.win_percentage.next, [RELATIVE.now], CLUBS.consecutive())
    assert ahead.forecast(dodgers) == pytest.approx(ahead.line.at(RELATIVE(CLUBS.find("Dodgers"))))


def test_values_that_the_fit_lacked_come_from_the_table():
    before = Team.wins.lag(1)
    model, wider = fit(Team.wins, [before], CLUBS), fr.teams(2012, 2016)
    for rows in (wider.find("Cubs")[1:], wider.with_columns(before).where(Team.year.eq(2013))):
        assert model.predict(rows) == pytest.approx(model.line.at(before(rows)))


def test_new_rows_that_resemble_the_fitted_ones_are_new():
    rows = from_frame({"g": ["a", "a", "b", "b"], "x": [1, 3, 10, 20], "y": [-2, 2, -10, 10]})
    model = fit("y", [column("x") - column("x").average().over("g")], rows)
    assert model.predict(rows.where(column("x").between(3, 10))) == pytest.approx([2, -10])
    assert model.predict(from_frame({"g": ["a", "b"], "x": [3, 10]})) == pytest.approx([0, 0])


def test_stacked_slices_of_one_table_still_look_at_it():
    assert CAREER(RUTH[:2] + RUTH[-1:]).tolist() == [0, 4, 714]
