import math

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import frozenrope as fr
from benchmarks import projections as back_test
from frozenrope import Batter, Pitcher, column, projected_batters, projected_pitchers
from tests.inputs import write_lahman

each_method = pytest.mark.parametrize("method", ["fitted", "marcel"])


def test_marcel_by_hand():
    seasons = {each.year: each for each in fr.batters(2022, 2024).find("Aaron Judge")}
    weights = {2024: 5, 2023: 4, 2022: 3}
    seen = sum(w * seasons[y].plate_appearances for y, w in weights.items())
    league = (
        sum(
            w * seasons[y].plate_appearances * Batter.home_run_rate.pooled()(fr.batters(y))
            for y, w in weights.items()
        )
        / seen
    )
    rate = (sum(w * seasons[y].home_runs for y, w in weights.items()) + 1200 * league) / (
        seen + 1200
    )
    time = 0.5 * seasons[2024].plate_appearances + 0.1 * seasons[2023].plate_appearances + 200
    (judge,) = projected_batters(2025, method="marcel").find("Aaron Judge")
    assert (judge.year, judge.age, judge.plate_appearances) == (2025, 33, pytest.approx(time))
    assert judge.home_runs == pytest.approx(rate * time * (1 - 0.003 * 4), rel=1e-4)


def test_tangos_own_marcels(reference):
    def miss(project, file, ours, theirs):
        both = project(2004, method="marcel").join(
            fr.read_table(reference / f"marcel/{file}Marcel2004.csv"), "player_id", "playerID"
        )
        return len(both), math.sqrt(((column(ours) - column(theirs)) ** 2).average()(both))

    assert miss(projected_batters, "Batting", "plate_appearances", "mPA") < (839, 0.29)
    for arguments, rows, most in [
        ((projected_batters, "Batting", "home_runs", "mHR"), 839, 0.33),
        ((projected_batters, "Batting", "hits", "mH"), 839, 0.55),
        ((projected_pitchers, "Pitching", "earned_runs", "mER"), 873, 0.59),
    ]:
        assert miss(*arguments) == (rows, pytest.approx(most, rel=0.2))


@each_method
@pytest.mark.slow
def test_lines_are_whole_and_agree(method):
    bats, arms = projected_batters(2026, method=method), projected_pitchers(2026, method=method)
    left_out = set(Batter.player(fr.batters(2023, 2025))) - set(Batter.player(bats))
    assert left_out <= (set(Pitcher.player(arms)) if method == "marcel" else set())
    assert set(Pitcher.player(arms)) == set(Pitcher.player(fr.pitchers(2023, 2025)))
    for stat in (
        Batter.woba,
        Batter.singles,
        Batter.babip,
        Batter.ops_plus + 100,
        Batter.at_bats - Batter.hits - Batter.strikeouts,
        Batter.walks - Batter.intentional_walks,
    ):
        assert (stat(bats.where(~Batter.team.eq("OAK"))) > 0).all()
    for stat in (
        Pitcher.era,
        Pitcher.fip,
        Pitcher.babip,
        Pitcher.runs_allowed - Pitcher.earned_runs,
        Pitcher.games - Pitcher.games_started,
    ):
        assert (stat(arms) > 0).all()


@each_method
@pytest.mark.slow
def test_nothing_later_is_used(tmp_path, method):
    database = fr.read_lahman(write_lahman(tmp_path, lambda year: year < 1925))
    for project in (projected_batters, projected_pitchers):
        cut, whole = (
            project(1925, method=method, database=each).to_polars() for each in (database, None)
        )
        assert_frame_equal(cut, whole, rel_tol=1e-9)


@each_method
@pytest.mark.slow
def test_a_short_season_shrinks_no_playing_time(method):
    usual, after = (
        Batter.plate_appearances.average()(
            projected_batters(y, method=method).top(150, Batter.plate_appearances)
        )
        for y in (2019, 2021)
    )
    assert after == pytest.approx(usual, rel=0.05)


def test_the_first_and_last_years():
    assert np.isfinite(Batter.avg(projected_batters(1872))).all()
    for year in (1871, 2027):
        with pytest.raises(fr.FrozenropeError, match="1872 to 2026"):
            projected_pitchers(year)


@pytest.mark.parametrize("rows_of", [back_test.batting, back_test.pitching])
@pytest.mark.slow
def test_ours_beats_marcel(rows_of):
    verdict = back_test.verdict(back_test.errors(rows_of, [2012, 2018, 2024]))
    assert (verdict["gain"] > 0.02, verdict["lower"]) == (True, 3)


@pytest.mark.parametrize("year", [1872, 1885, 1995, 2026])
@pytest.mark.slow
def test_lines_are_possible_in_any_era(year):
    lines, last = fr.projected_batters(year), fr.batters(year - 1)
    time = fr.Batter.plate_appearances
    assert (time / fr.Batter.games).max()(lines) < 4.7
    assert time.max()(lines) > 0.8 * time.max()(last)
    assert fr.Batter.qualified.count()(lines) > 10
    if year > 1900:
        assert fr.Batter.ops_plus.is_missing().count()(lines) == 0


@pytest.mark.slow
def test_four_files_are_enough(tmp_path):
    write_lahman(tmp_path, lambda year: year.is_between(2011, 2013))
    (tmp_path / "Appearances.csv").unlink()
    lines = fr.projected_batters(2014, method="marcel", database=fr.read_lahman(tmp_path))
    expected = fr.projected_batters(2014, method="marcel")
    assert fr.Batter.hits(lines) == pytest.approx(fr.Batter.hits(expected))


@each_method
def test_no_one_gets_more_starts_or_games_than_anyone_lately_had(method):
    lines, lately = projected_pitchers(2021, method=method), fr.pitchers(2018, 2020)
    for count in (Pitcher.games, Pitcher.games_started):
        assert count.max()(lines) <= count.max()(lately)
    assert lines.find("Gerrit Cole")[0].birth_year == 1990


@pytest.mark.parametrize("is_of_batters", [True, False])
@pytest.mark.slow
def test_playing_time_adds_up_and_ranges_cover(is_of_batters):
    years = [1967, 2016, 2024]
    rows = [back_test.playing_time(year, is_of_batters) for year in years]
    time, had = (np.concatenate([own[name] for own in rows]) for name in ("time", "had"))
    bands = np.digitize(time, np.array([100, 300, 500]) / (1 if is_of_batters else 3.5))
    assert time.sum() == pytest.approx(had.sum(), rel=0.05)
    assert np.bincount(bands, time) == pytest.approx(np.bincount(bands, had), rel=0.13)
    for table in back_test.judged_ranges(years, is_of_batters).values():
        assert 0.75 < table["covers"][0] < 0.86


@pytest.mark.slow
def test_a_range_for_a_formula_of_ones_own():
    def points(batter: fr.BatterSeason):
        return 4 * batter.home_runs + batter.stolen_bases - batter.strikeouts

    formula = 4 * Batter.home_runs + Batter.stolen_bases - Batter.strikeouts
    ours, called = (fr.projection_interval(stat, 2024) for stat in (formula, points))
    assert ours.columns == ("player", "name", "projected", "low", "high")
    assert ours["projected"] == pytest.approx(formula(projected_batters(2024)))
    assert ours["low"] == pytest.approx(called["low"])
    narrow = fr.projection_interval(formula, 2024, level=0.5)
    assert (narrow["low"] >= ours["low"]).all() and (narrow["high"] <= ours["high"]).all()
    ages = fr.projection_interval(Batter.age, 2024)
    assert ages["low"] == pytest.approx(ages["high"], abs=1)


@pytest.mark.slow
def test_a_count_allows_for_not_playing_and_a_rate_does_not():
    for stat, low in (Batter.hits, 0), (Batter.avg, pytest.approx(0.13, abs=0.13)):
        assert fr.projection_interval(stat, 2024).find("Nelson Cruz")["low"][0] == low
    assert fr.projection_interval(Batter.avg, 2024).find("Judge")["low"][0] > 0.2


@pytest.mark.slow
def test_a_range_uses_nothing_later(tmp_path):
    database = fr.read_lahman(write_lahman(tmp_path, lambda year: year < 1925))
    cut, whole = (
        fr.projection_interval(Pitcher.era, 1925, database=own) for own in (database, None)
    )
    assert cut["high"] == pytest.approx(whole["high"])


@pytest.mark.slow
def test_what_has_no_range_is_refused():
    for stat, year, words in [
        (Batter.salary, 2016, "not projected"),
        (fr.Team.wins, 2016, "not a stat of batters"),
        (Batter.bats, 2016, "number"),
        (Batter.hits, 1873, "Too few seasons"),
    ]:
        with pytest.raises(fr.FrozenropeError, match=words):
            fr.projection_interval(stat, year)


def test_starters_are_projected_next_to_no_saves():
    starters = fr.projected_pitchers(2025).where(fr.Pitcher.innings > 110)
    assert fr.Pitcher.saves.average()(starters) < 0.5


def test_a_range_is_refused_for_a_stat_that_depends_on_other_rows():
    with pytest.raises(fr.FrozenropeError, match="depends on other rows"):
        fr.projection_interval(Batter.hits - Batter.hits.average().over(), 2025)
