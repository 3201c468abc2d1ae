"""Questions that can be asked in two ways, which must agree or be refused."""

import pytest

import frozenrope as fr
from frozenrope import Batter, FrozenropeError, Team, TeamGames, column


def test_a_second_key_is_of_the_players_line_for_that_team():
    year, hits = fr.batters(2024), Batter.hits.total()
    own = fr.batters(2024, team="Yankees").summarise(hits=hits, by=Batter.position)
    both = year.summarise(hits=hits, by=[Batter.team, Batter.position])
    assert both.where(fr.category("team").eq("NYA"))["hits"].tolist() == own["hits"].tolist()
    totals = year.total_by(Batter.team, Batter.position).where(Batter.team.eq("NYA"))
    assert sorted(Batter.hits(totals)) == sorted(own["hits"])


def test_namesakes_are_not_merged_after_their_ids_are_dropped():
    thomases = fr.batters().where(Batter.name.eq("Frank Thomas"))
    total = column("home runs").total()
    with pytest.raises(FrozenropeError, match="Two players are called Frank Thomas"):
        thomases.select(Batter.name, Batter.home_runs).summarise(total, by="name")
    with_ids = thomases.select(Batter.name, Batter.player, Batter.home_runs)
    assert sorted(with_ids.summarise(HR=total, by="name")["HR"]) == [286, 521]


def test_a_name_means_the_club_that_had_it_if_todays_did_not():
    assert fr.teams(1969, team="Washington")[0].name == "Washington Senators"
    assert fr.teams(1901, team="Baltimore Orioles")[0].wins == 68
    assert len(fr.teams(1901, 2000, team="Orioles")) == 100
    with pytest.raises(FrozenropeError, match="could be"):
        fr.teams(1950, team="New York")


def test_totals_of_games_behave_as_seasons():
    days = ["2025-04-01", "2025-04-02", "2026-04-01", "2026-04-02"]
    rows = {"d": days, "h": ["Owls"] * 4, "v": ["Elks"] * 4, "r": [1, 2, 10, 20], "s": [0] * 4}
    games = fr.games_of(rows, date="d", home="h", visitor="v", home_runs="r", visitor_runs="s")
    owls = fr.team_games(games).total_by(Team.franchise, Team.season).find("Owls")
    assert Team.runs.cumulative()(owls).tolist() == [3, 33]
    assert Team.runs.lag(1)(owls)[1] == 3
    assert TeamGames.won.is_missing().count()(owls) == 2


@pytest.mark.parametrize(("alias", "code"), [("Yankees", "NYY"), ("MIA", "FLA"), ("nyy", "NYY")])
def test_a_clubs_other_name_is_not_taken_for_a_new_level(alias, code):
    model = fr.fit(Team.wins, [], fr.teams(2010, 2019), shrink=Team.franchise)
    with pytest.raises(FrozenropeError, match=f"give '{code}'"):
        model.predict({Team.franchise: alias})
    assert model.predict({Team.franchise: "Expansion"}) == pytest.approx(81, abs=0.1)


@pytest.mark.parametrize("alias", ["Judge", 592450])
def test_a_players_other_name_is_not_taken_for_a_new_level(alias):
    rows = fr.batters(2022, 2024).where(Batter.qualified)
    with pytest.raises(FrozenropeError, match="give 'judgeaa01'"):
        fr.fit(Batter.ops, [], rows, shrink=Batter.player).predict({Batter.player: alias})


def test_a_key_with_the_name_of_a_result_is_refused():
    rows = {
        "n": [1] * 4 + [2] * 5,
        "x": [1, 2, 3, 4, 1, 2, 3, 4, 5],
        "y": [1, 2, 4, 4, 9, 7, 6, 2, 1],
    }
    for by_group in (fr.fit_each, fr.cross_validate):
        with pytest.raises(FrozenropeError, match="Two columns would be called 'n'"):
            by_group("y", ["x"], rows, by="n")


@pytest.mark.parametrize(
    "fold",
    [
        Batter.hits.total().where(Batter.position.eq("SS")),
        fr.when(Batter.position.eq("SS"), Batter.hits, 0).total(),
        Batter.home_runs.total().where(Batter.home_runs >= 20),
        Batter.avg.pooled().where(Batter.plate_appearances >= 400),
        (Batter.home_runs >= 20).count(),
        (Batter.hits * (Batter.home_runs >= 20)).total(),
    ],
    ids=lambda fold: fold.name,
)
def test_a_folds_condition_is_of_the_players_line_for_each_team(fold):
    by_team = fr.batters(2024).summarise(x=fold, by=Batter.team)
    by_stint = fr.batters(2024, stints=True).summarise(x=fold, by=Batter.team)
    assert by_team["x"] == pytest.approx(by_stint["x"], nan_ok=True)


def test_totals_print_the_key_that_tells_them_apart():
    totals = fr.teams(2015, 2024, team="Mets").total_by(Team.made_playoffs)
    assert {line.split()[-1] for line in repr(totals).splitlines()[-2:]} == {"True", "False"}


def test_a_columns_name_means_the_column_and_not_its_bins():
    rows = fr.teams(2010, 2019).select(wins=Team.wins, runs=Team.runs)
    model = fr.fit("wins", ["runs", fr.bins("runs", 100)], rows)
    expected = model.predict({"runs": 850}) - model.predict({"runs": 650})
    assert model.contrast("runs", 850, 650).estimate == pytest.approx(expected)


def test_a_float_id_written_as_text_is_the_same_level():
    rows = {"id": [7.0] * 3 + [8.0] * 3 + [9.0] * 3, "y": [1, 2, 1, 5, 6, 5, 9, 9, 8]}
    model = fr.fit("y", [], rows, shrink=fr.category("id"))
    assert model.predict({"id": "7.0"}) == model.predict({"id": 7})


def test_an_effect_may_be_of_a_stat_that_shares_counts_with_the_response():
    model = fr.fit(Team.woba, Team.ops, fr.teams(2014))
    assert model.marginal_effect(Team.obp).estimate == pytest.approx(model[Team.ops].estimate)
    with pytest.raises(FrozenropeError, match="one number"):
        model.prediction_interval({Team.ops: 0.7}, weight=[1, 2])


def test_one_rows_estimate_has_the_shrunk_models_own_interval():
    rows = fr.batters(2023, 2024).where(Batter.plate_appearances >= 300)
    options = {"family": "poisson", "exposure": Batter.plate_appearances, "shrink": Batter.player}
    model = fr.fit(Batter.stolen_bases, Batter.age, rows, **options)
    kirk = rows.find("Alejandro Kirk")[:1]
    expected = tuple(model.confidence_interval(kirk[0]))
    assert tuple(fr.estimate(model.predicted.total(), kirk).interval()) == pytest.approx(
        expected, rel=0.02
    )


def test_a_stored_function_of_a_whole_season_is_unknown_on_a_line():
    stored = fr.batters(2024).find("Chisholm").with_columns(z=fr.stat(lambda row: row.home_runs))
    assert column("z").is_missing().count()(stored.where(Batter.team.eq("NYA"))) == 1


def test_the_effect_of_a_year_that_is_also_a_shrunk_label_is_refused_or_right():
    rows = fr.teams(2000, 2019)
    with pytest.raises(FrozenropeError, match="Make the label with bins"):
        fr.fit(Team.runs, Team.year, rows, shrink=Team.season).marginal_effect(Team.year)
    model = fr.fit(Team.runs, Team.year, rows, shrink=fr.bins(Team.year, 1))
    assert model.marginal_effect(Team.year).estimate == pytest.approx(model[Team.year].estimate)


def test_a_name_means_the_same_column_in_a_contrast_as_in_a_prediction():
    rows = fr.teams(2014).select(y=Team.wins, z=Team.runs)
    model = fr.fit("y", fr.log(column("z")).named("z"), rows)
    expected = model.predict({"z": 700}) - model.predict({"z": 600})
    assert model.contrast("z", 700, 600).estimate == pytest.approx(expected)


def test_totals_by_age_accumulate_in_order_of_age():
    by_age = fr.batters(1914, 1919).find("Babe Ruth").total_by(Batter.age)
    assert Batter.home_runs.cumulative(order=Batter.age)(by_age).tolist() == [0, 4, 7, 9, 20, 49]
    with pytest.raises(FrozenropeError, match="Pass order="):
        Batter.home_runs.cumulative()(by_age)


def test_a_total_of_several_players_has_no_position():
    assert set(Batter.position(fr.batters(2024).total_by(Batter.team))) == {None}


def test_a_count_by_league_says_that_a_traded_player_is_in_both():
    sluggers = fr.batters(1997).where(Batter.home_runs >= 50)
    assert "counted once in each" in " ".join(
        sluggers.summarise(fr.count(), by=Batter.league).notes
    )


def test_a_sorted_table_says_if_a_line_has_broken_its_order():
    ranked = fr.batters(1997).sort_by(Batter.home_runs, descending=True)
    assert "no longer in order of home runs" in " ".join(ranked.where(Batter.league.eq("AL")).notes)
    assert "no longer" not in " ".join(ranked.where(Batter.age > 30).notes)


@pytest.mark.parametrize(
    ("player", "position"),
    [("rodrial01", "SS"), ("bankser01", "1B"), ("musiast01", "1B")],
)
def test_a_careers_position_is_where_he_played_most_games(player, position):
    """Rodriguez had 1,272 games at short and 1,194 at third, and Banks 1,125 and 1,259 at first."""
    seasons = fr.batters(1941, 2016).find(player)
    assert seasons.total_by(Batter.player)[0].position == position


def test_a_total_of_stints_has_the_seasons_position_and_salary():
    seasons = fr.batters(1990, 1993)
    totals = fr.batters(1990, 1993, stints=True).total_by(Batter.player, Batter.season)
    by_season = {(row.player_id, row.year): row for row in seasons}
    for total in totals:
        season = by_season[total.player_id, total.year]
        assert total.position == season.position
        assert total.salary in (None, season.salary)


def test_a_leagues_line_has_the_position_of_that_leagues_games():
    """Arcia had 26 games in right field and 19 in left for his two American League clubs."""
    chosen = fr.batters(2016).where(Batter.league.eq("AL")).find("Oswaldo Arcia")
    assert chosen[0].position == fr.batters(2016, leagues="AL").find("Oswaldo Arcia")[0].position
    assert chosen[0].position == "RF"


def test_two_leagues_stacked_and_totalled_have_the_seasons_qualifiers():
    stacked = fr.batters(2015, leagues="AL") + fr.batters(2015, leagues="NL")
    qualifiers = stacked.total_by(Batter.player).where(Batter.qualified)
    assert set(qualifiers.labels) == set(fr.batters(2015).where(Batter.qualified).labels)


def test_percentages_on_two_scales_are_not_stacked():
    signed, bare = (fr.from_frame({"K%": cells}) for cells in (["22.5%", "18%"], [22.5, 18]))
    with pytest.raises(fr.FrozenropeError, match="one is a fraction and the other a percentage"):
        signed + bare
    assert (signed + bare.with_columns(**{"K%": fr.column("K%") / 100}))["K%"].mean() == 0.2025
