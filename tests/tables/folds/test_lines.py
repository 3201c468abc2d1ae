"""Choosing rows by team or league gives each traded player's line for that team."""

import pytest

import frozenrope as fr
from frozenrope import Batter as B, Pitcher as P, column, count

YEAR, STINTS = fr.batters(2024), fr.batters(2024, stints=True)
YANKEE, AL = B.team.eq("NYA"), B.league.eq("AL")
HR = B.home_runs.total()


def test_the_yankees_batters():
    yankees = YEAR.where(YANKEE)
    assert (len(yankees), HR(yankees), HR(yankees.find("Chisholm"))) == (54, 237, 11)
    assert yankees == STINTS.where(YANKEE)
    assert "only his games for the chosen teams" in yankees.notes[0]
    assert YEAR.find("Aaron Judge").where(YANKEE).notes == ()


def test_the_rest_of_a_condition_is_tested_on_the_line():
    assert HR(YEAR.where(YANKEE & (B.home_runs >= 20))) == 126
    assert HR(YEAR.where((B.home_runs >= 20) & YANKEE)) == 126
    assert HR(YEAR.where(B.home_runs >= 20).where(YANKEE)) == 126 + 11


def test_a_leagues_leaders():
    assert list(B.home_runs(fr.batters(1997).where(AL).top(3, B.home_runs))) == [56, 44, 42]
    # Sabathia had 1.65 for Milwaukee, in too few innings for the National League's title.
    title = fr.pitchers(2008).where(P.league.eq("NL") & P.qualified).bottom(1, P.era)
    assert P.name(title) == ("Johan Santana",)


def test_each_teams_leader():
    leaders = YEAR.top(1, B.home_runs, per=B.team)
    assert (len(leaders), HR(leaders)) == (30, 945)


def test_a_leagues_lines_are_those_that_asking_for_the_league_gives():
    shown = B.player, B.team, B.games, B.home_runs, B.woba, B.ops_plus, B.main_team
    seasons = fr.batters(1975, 2024)
    expected = fr.batters(1975, 2024, leagues="AL").select(*shown).to_polars()
    for lines in (seasons.where(AL), seasons.group_by(B.league)["AL"]):
        assert lines.select(*shown).to_polars().equals(expected)
    assert seasons.where(AL).where(YANKEE) == seasons.where(YANKEE)


def test_stints_qualify_by_their_own_time_and_add_up_to_a_season_that_does():
    assert not B.qualified(STINTS.find("Chisholm")).any()
    assert B.qualified(STINTS.find("Chisholm").total_by(B.player)).all()


@pytest.mark.parametrize(
    "fold",
    [
        HR,
        count(),
        B.avg.pooled(),
        B.home_runs.average(),
        B.avg.median(),
        B.player.distinct(),
        HR.where(B.home_runs >= 20),
        HR.where(YANKEE),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "condition", [YANKEE, ~YANKEE, AL & (B.home_runs >= 20), AL & B.qualified, B.hits > 99], ids=str
)
def test_a_fold_of_some_rows_is_the_fold_of_those_rows(fold, condition):
    assert fold.where(condition)(YEAR) == pytest.approx(fold(YEAR.where(condition)))


def test_folds_with_different_conditions_share_their_groups():
    best = B.home_runs.max().where(YANKEE).named("best")
    summary = YEAR.summarise(best, count().where(YANKEE).named("n"), HR, by=B.league)
    assert summary.to_polars().rows() == [("AL", 58, 54, 2714), ("NL", None, 0, 2739)]


def test_an_estimate_takes_the_same_lines():
    of_lines = fr.estimate(B.home_runs.average(), YEAR.where(AL))
    restricted = fr.estimate(B.home_runs.average().where(AL), YEAR)
    assert tuple(restricted.interval()) == pytest.approx(tuple(of_lines.interval()))


def test_a_window_is_of_the_whole_season():
    rank = B.home_runs.rank().named("rank")
    mets = YEAR.where(B.team.eq("MIA") & (rank <= 60))
    assert B.name(mets) == B.name(YEAR.with_columns(rank).where(B.team.eq("MIA") & (rank <= 60)))
    assert "Jazz Chisholm" in B.name(mets)


def test_a_figure_of_the_whole_season_is_not_passed_off_as_the_lines():
    barrels = fr.from_frame({"player": ["chishja01", "judgeaa01"], "barrels": [39, 105]})
    with_barrels = YEAR.lookup(barrels, on=B.player).with_columns(twice=2 * column("barrels"))
    yankees = with_barrels.where(YANKEE)
    assert yankees.find("Chisholm").select("barrels", "twice").to_polars().row(0) == (None, None)
    assert yankees.find("Judge")["twice"] == [210]
    assert "lack barrels and twice" in yankees.notes[-1]


def test_a_files_line_has_the_sum_of_its_counts_and_no_rate(tmp_path):
    path = tmp_path / "export.csv"
    path.write_text(
        "Name,Age,Tm,Lg,AB,H,BA\n"
        "Al Ames,30,TOT,MLB,400,110,.275\n"
        "Al Ames,30,Boston,AL,100,30,.300\n"
        "Al Ames,30,Detroit,AL,100,30,.300\n"
        "Al Ames,30,Miami,NL,200,50,.250\n"
        "Bo Best,25,Boston,AL,500,100,.200\n"
    )
    al = fr.read_table(path).where(column("Lg").eq("AL"))
    assert al.to_polars().row(0) == ("Al Ames", 30, "Boston/Detroit", "AL", 200, 60, None)
    boston = al.where(column("Tm").eq("Boston"))
    assert boston.select("H", "BA").to_polars().rows() == [(30, 0.3), (100, 0.2)]


def test_a_total_may_have_only_one_stint_listed():
    rows = {"Name": ["Al Ames", "Al Ames", "Bo Best"], "Tm": ["TOT", "SDP", "SDP"], "H": [2, 2, 5]}
    padres = fr.from_frame(rows).where(column("Tm").eq("SDP"))
    assert padres.to_polars().rows() == [("Al Ames", "SDP", 2), ("Bo Best", "SDP", 5)]


def test_a_real_exports_teams_have_the_bundled_totals(reference):
    export = fr.read_table(reference / "bbref/batting_2022.csv")
    for code, lines in export.group_by("Tm").items():
        assert lines["HR"].sum() == fr.teams(2022, team=code)[0].home_runs
    assert export.where(column("Lg").eq("AL"))["HR"].sum() == 2557


def test_a_short_line_of_a_qualified_season_wins_no_title():
    regulars = fr.batters(2008).where(B.qualified)
    with pytest.raises(fr.FrozenropeError, match="Manny Ramirez qualified over his whole season"):
        regulars.top(1, B.avg, per=B.league)
    with pytest.raises(fr.FrozenropeError, match="Test qualified after choosing"):
        regulars.where(B.league.eq("NL")).top(1, B.avg)
    with pytest.raises(fr.FrozenropeError, match="Test qualified after choosing"):
        regulars.where(B.league.eq("NL")).sort_by(B.avg)
    leagues = regulars.group_by(B.league)
    assert "too short to qualify" in leagues["NL"].notes[-1]
    assert leagues["NL"].where(B.qualified).top(1, B.avg)[0].name == "Chipper Jones"
