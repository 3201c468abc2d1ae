"""What a new user types first either works, or is refused with a remedy that does."""

import subprocess
import sys

import pytest

import frozenrope as fr
from frozenrope import Batter as B, FrozenropeError, Pitcher as P, Team as T, column, row_number

YEAR = fr.batters(2024)


def test_printed_headings_work_as_names():
    assert YEAR.top(5, "HR") == YEAR.top(5, B.home_runs)
    assert fr.pitchers(2024).top(1, "so")[0].strikeouts == 228
    assert YEAR.where(column("PA") >= 600).top(1, "OPS+")[0].name == "Aaron Judge"
    assert YEAR.summarise(column("HR").total())[0]._cells == (5453,)
    clubs = fr.teams(2014)
    assert fr.fit("R", ["OPS"], clubs).coefficients == fr.fit(T.runs, [T.ops], clubs).coefficients


def test_a_column_keeps_the_heading_that_it_was_selected_by():
    assert YEAR.select("name", "HR").top(1, "HR")[0]._cells == ("Aaron Judge", 58)


def test_a_stat_that_chose_the_rows_is_shown():
    assert repr(YEAR.where(B.stolen_bases >= 60)).splitlines()[1].endswith("SB")


def test_a_column_wins_over_a_heading():
    own = YEAR.find("Aaron Judge").lookup(fr.from_frame({"year": [2024], "HR": [1]}), on="year")
    assert own["HR"] == [1]


@pytest.mark.parametrize(
    ("owner", "name", "advice"),
    [
        (B, "rbi", "'runs_batted_in'"),
        (B, "HR", "'home_runs'"),
        (P, "k", "'strikeouts'"),
        (B, "era", "Pitcher.era"),
        (B, "war", "has no WAR"),
        (B, "homeruns", "'home_runs'"),
        (YEAR, "head", r"table\[:5\]"),
        (YEAR.group_by(B.bats), "summarise", "by=key"),
        (YEAR[0], "hr", "'home_runs'"),
        (YEAR[0], "avg", "call it on the record"),
    ],
)
def test_a_missing_attribute_suggests_the_stat(owner, name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(owner, name)


@pytest.mark.slow
@pytest.mark.parametrize("entry", ["Batter.rbi", "teams(2014).totalby", "teams(league='AL')"])
def test_the_prompt_gives_that_advice_once_in_one_line(entry):
    run = [sys.executable, "-m", "frozenrope", "-e", entry]
    (line,) = subprocess.run(run, capture_output=True, text=True).stderr.splitlines()
    assert line.count("Did you mean") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ("plot(Team.ops, Team.runs, teams(2014))", "scatter(x, y, table)"),
        ("correlations(Team.ops, Team.runs, teams(2014))", "For example: correlations(["),
        ("standings(2024, division='AL East')", "teams(year, leagues='AL')"),
        ("batters(2024, postseason=True)", "only the regular season"),
    ],
)
def test_the_prompt_says_how_to_call_a_function(entry, advice):
    run = [sys.executable, "-m", "frozenrope", "-e", entry]
    (line,) = subprocess.run(run, capture_output=True, text=True).stderr.splitlines()
    assert advice in line


def test_names_may_come_in_a_list():
    assert YEAR.find(["Trout", "Betts"]) == YEAR.find("Trout", "Betts")
    assert fr.pipe(YEAR, fr.find(["Trout", "Betts"])) == YEAR.find("Trout", "Betts")


def test_a_career_prints_as_in_a_record_book():
    headline, headings, line = repr(fr.batters().find("Ted Williams").total_by(B.player)).split(
        "\n"
    )
    assert headline.startswith("1 career")
    assert headings.split()[:10] == ["name", "from", "to", "G", "AB", "R", "H", "HR", "RBI", "SB"]
    assert " ".join(line.split()[2:11]) == "1939 1960 2292 7706 1798 2654 521 1839 24"


def test_a_career_is_not_qualified_but_has_a_minimum():
    careers = fr.batters().total_by(B.player)
    with pytest.raises(FrozenropeError, match=r"Batter\.plate_appearances >= 3000"):
        careers.where(B.qualified)
    assert careers.where(B.plate_appearances >= 3000).top(1, B.avg)[0].name == "Ty Cobb"


def test_a_note_offers_to_add_up_the_recorded_seasons():
    remedy = ".where(~column('intentional_walks').is_missing())"
    assert remedy in fr.batters().total_by(B.player).top(3, B.intentional_walks).notes[-1]
    recorded = fr.batters().where(~column("intentional_walks").is_missing())
    third = recorded.total_by(B.player).top(3, B.intentional_walks)[2]
    assert (third.name, third.intentional_walks) == ("Hank Aaron", 293)


def test_a_franchises_total_has_its_latest_name():
    totals = fr.teams(2000, 2010).sort_by(T.wins).total_by(T.franchise)
    assert T.name(totals.find("WSN")) == ("Washington Nationals",)


def test_a_record_prints_briefly_and_name_first():
    assert repr(fr.teams(2014)[0]).startswith("TeamSeason(name='Arizona Diamondbacks', year=2014")
    assert len(repr(fr.teams(2014)[0])) < 120


def test_standings_print_by_division():
    lines = [line.split() for line in repr(fr.standings(2024)).splitlines()]
    assert lines[2] == ["AL", "East", "New", "York", "Yankees", "94", "68", ".580", "-"]
    assert ["Chicago", "White", "Sox", "41", "121", ".253", "51.5"] in lines
    assert "Cleveland Naps 90 64 3 .584 0.5" in " ".join(repr(fr.standings(1908)).split())
    assert fr.standings(2014).line == fr.season(2014).line


def test_standings_of_one_league():
    lines = [line.split() for line in repr(fr.standings(2007, leagues="NL")).splitlines()]
    assert lines[0] == ["Standings", "of", "16", "teams:", "2007,", "NL"]
    assert ["Colorado", "Rockies", "90", "73", ".552", "0.5"] in lines
    assert "Indianapolis Hoosiers 88 65" in " ".join(repr(fr.standings(1914, leagues="FL")).split())


def test_standings_say_what_they_take():
    with pytest.raises(FrozenropeError, match=r"takes a year, as in standings\(2024\), or"):
        fr.standings(fr.teams(2007))
    rows = {"date": ["2026-04-01"], "home": ["Owls"], "away": ["Elks"]}
    games = fr.games_of(rows, date="date", home="home", visitor="away")
    with pytest.raises(FrozenropeError, match="leagues= goes with a year"):
        fr.standings(games, leagues="NL")


def test_row_numbers_follow_the_latest_sort():
    worst = fr.teams(2024).sort_by(T.wins).where(row_number() <= 10)
    assert T.runs(worst.sort_by(T.runs).where(row_number() <= 3)).tolist() == [507, 635, 637]


def test_text_is_read_as_a_date_where_one_is_compared():
    days = fr.from_frame({"day": ["2025-07-31", "2025-08-01", "2025-08-09"]})
    assert len(days.where(column("day") >= "2025-08-01")) == 2
    assert len(days.where(column("day").between("2025-07-01", "2025-08-01"))) == 2


def test_a_table_for_an_article_has_few_digits(tmp_path):
    model = fr.fit(T.runs, [T.ops], fr.teams(2014))
    assert fr.side_by_side({"a": model}, digits=5)[1]._cells == ("OPS", "1690.5 (149.75)")
    fr.write_table(fr.from_frame({"x": [0.00333127, 12.3456]}), tmp_path / "x.md", digits=3)
    assert (tmp_path / "x.md").read_text().replace("|", " ").split()[-2:] == ["0.00333", "12.3"]


def test_an_event_study_plots_its_own_terms():
    model = fr.fit(B.home_runs, [B.player, B.age], fr.batters(2023, 2024).where(B.qualified))
    assert [line.split()[0] for line in repr(fr.plot_coefficients(model)).splitlines()[2:]] == [
        "age"
    ]


@pytest.mark.parametrize(
    ("ask", "remedy"),
    [
        (lambda: YEAR.summarise(B.avg, by=B.year), r"\.pooled\(\)"),
        (lambda: YEAR.summarise(B.hits, by=B.year), r"stat\.total\(\)"),
        (lambda: YEAR.top(5, "WAR"), "has no WAR"),
        (lambda: fr.teams().total_by(T.franchise).top(5, T.won_world_series), r"count\(\), by="),
        (lambda: T.wins.between(100, 90), "low end first"),
        (lambda: column("day") < "2025-02-30", "no such day"),
        (lambda: fr.plot(YEAR.find("Mike Trout")), r"lines\("),
        (lambda: YEAR.select(B.name)["name"], r"category\('name'\)\(table\)"),
        (lambda: fr.from_frame({"a": ["T", "F"]}).where(column("a")), r"\.eq\('T'\) for text"),
        (lambda: fr.write_table(YEAR, "x.csv", digits=3), r"for \.md and \.html"),
        (lambda: fr.standings(2024, side="home"), "needs the games"),
    ],
)
def test_a_refusal_gives_the_remedy(ask, remedy):
    with pytest.raises(FrozenropeError, match=remedy):
        ask()


def test_a_leader_who_barely_played_points_to_the_regulars():
    assert "put .where(Batter.qualified) first" in YEAR.top(1, B.avg).notes[-1]
    assert YEAR.where(B.qualified).top(1, B.avg)[0].name == "Bobby Witt"
    assert not YEAR.top(1, B.home_runs).notes


def test_a_tie_for_the_last_place_is_noted():
    # Carroll and Duran each hit 14 triples, in different leagues.
    assert YEAR.top(1, B.triples).notes == (
        "Left out 2024 Jarren Duran, with the same triples as the last one shown.",
    )
    assert not YEAR.top(2, B.triples).notes
    assert not YEAR.top(1, B.triples, per=B.league).notes


def test_several_teams_are_chosen_at_once():
    rivals = fr.teams(2000, 2025, team=["Yankees", "Red Sox"]).total_by(T.franchise)
    assert [(team.wins, team.losses) for team in rivals] == [(2234, 1875), (2380, 1726)]
    # Chisholm's Yankees and Marlins lines make his whole season.
    assert fr.batters(2024, team=["Yankees", "Marlins"]).find("Chisholm")[0].home_runs == 24
    assert fr.batters(2024, team=["Yankees", "Mets"])["HR"].sum() == 237 + 207


def test_a_season_is_drawn_as_its_year():
    bonds = fr.batters().find("Barry Bonds")
    (by_season,), (by_year,) = (fr.lines(x, B.hits, bonds)._panels for x in (B.season, B.year))
    assert by_season.layers == by_year.layers


def test_notes_say_why_a_table_is_empty():
    assert "only for 1985-2016" in YEAR.top(3, B.salary).notes[-1]
    assert "is_in(['LF', 'CF', 'RF'])" in YEAR.where(B.position.eq("OF")).notes[-1]


def test_the_advice_on_traded_players_finds_them():
    with pytest.raises(AttributeError) as raised:
        _ = B.traded
    advice = str(raised.value).partition("write ")[2].removesuffix(".")
    assert len(eval(advice, {name: getattr(fr, name) for name in dir(fr)})) == 172


def test_a_leagues_totals_are_drawn_as_one_line():
    totals = fr.teams(1950, 2025).total_by(T.season)
    (chart,) = fr.lines(T.season, T.home_runs, totals)._panels
    assert [len(curve.xs) for curve in chart.layers] == [76]


def test_each_division_has_one_winner_even_when_two_teams_tie():
    winners = fr.teams(2022).where(fr.Team.won_division)
    assert {team.franchise for team in winners} == {"NYY", "CLE", "HOU", "ATL", "STL", "LAD"}
    assert {team.won_division for team in fr.teams(1968) + fr.teams(1994)} == {None}


@pytest.mark.parametrize(
    ("response", "terms", "is_noted"),
    [
        (fr.Team.runs, [fr.Team.ops], True),
        (fr.Team.runs_per_game, [fr.Team.ops], False),
        (fr.Team.runs, [fr.Team.ops, fr.Team.season], False),
        (fr.Team.runs, [fr.Team.ops * fr.Team.games], False),
    ],
)
def test_a_model_of_totals_says_when_a_short_season_is_among_its_rows(response, terms, is_noted):
    summary = " ".join(repr(fr.fit(response, terms, fr.teams(2018, 2022))).split())
    assert ("exclude=[2020]" in summary) == is_noted
    assert "cut short" not in repr(fr.fit(fr.Team.runs, fr.Team.ops, fr.teams(2020)))
