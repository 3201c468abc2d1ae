"""A small league's file, in the many ways that people keep one, all the way to its odds."""

from collections import Counter
from datetime import date, timedelta
from itertools import permutations

import numpy as np
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import FrozenropeError, Games, Team, column, games_of
from frozenrope.plots.figures import figure_of

TEAMS = ["Owls", "Elks", "Rams", "Bees"]
COLUMNS = {"date": "day", "home": "at", "visitor": "v", "home_runs": "for", "visitor_runs": "ra"}
BY_TEAM = {"date": "day", "team": "tm", "opponent": "opp", "runs": "r", "runs_allowed": "ra"}


def season(start=date(2026, 4, 4), to_play=6, seed=0):
    """Return a season in which each team hosts each other twice, with a game every three days."""
    random = np.random.default_rng(seed)
    pairs = [*permutations(TEAMS, 2)] * 2
    scores = np.array([random.choice(12, 2, replace=False) for _ in pairs]).T
    rows = pl.DataFrame(
        {
            "day": [start + timedelta(3 * i) for i in range(len(pairs))],
            "at": [home for home, _ in pairs],
            "v": [visitor for _, visitor in pairs],
            "for": scores[0],
            "ra": scores[1],
        }
    )
    is_played = pl.int_range(pl.len()) < pl.len() - to_play
    return rows.with_columns(pl.when(is_played).then(pl.col("for", "ra")))


CLEAN = season()
OVER = season(to_play=0)


def wins_by_hand(rows):
    played = rows.drop_nulls().rows(named=True)
    return Counter(row["at"] if row["for"] > row["ra"] else row["v"] for row in played)


def wins_of(games):
    return {team.name: team.wins for team in fr.standings(games).teams}


def assert_is_clean(games, clean=CLEAN):
    assert wins_of(games) == wins_by_hand(clean)
    odds = fr.playoff_odds(games, places=2, draws=200)
    assert odds == fr.playoff_odds(games_of(clean, **COLUMNS), places=2, draws=200)


def by_team(rows, home="", away="@"):
    def side(team, opponent, runs, allowed, mark):
        return rows.select("day", tm=team, x=pl.lit(mark), opp=opponent, r=runs, ra=allowed)

    both = pl.concat([side("at", "v", "for", "ra", home), side("v", "at", "ra", "for", away)])
    return both.sort("tm", "day")


def with_row(rows, *cells):
    return rows.vstack(pl.DataFrame([cells], schema=rows.schema, orient="row"))


def with_cell(rows, name, position, value):
    return rows.with_columns(rows[name].clone().scatter(position, value))


@pytest.mark.parametrize(
    "form",
    [
        "%F",
        "%A, %B %-d, %Y",
        "%Y%m%d",
        "%-m/%-d/%y",
        "%d/%m/%Y",
        "%d.%m.%y",
        "%-d-%b-%y",
        "%a %b. %-d %Y 7:05 PM",
        "%m/%d/%Y 19:05",
        "%FT19:05:00Z",
        "%Y年%-m月%-d日(土)",
        "%Y.%m.%d",
    ],
)
def test_dates_are_read_in_any_usual_form(form, saved):
    path = saved(CLEAN.with_columns(pl.col("day").dt.strftime(form)).write_csv())
    assert_is_clean(games_of(fr.read_table(path), **COLUMNS))


@pytest.mark.parametrize("form", ["%A, %b %-d", "%-m/%-d", "%-d-%b", "%a %-m/%-d", "%-m月%-d日"])
def test_dates_with_no_year_are_given_one(form):
    rows = CLEAN.with_columns(pl.col("day").dt.strftime(form), yr=2026)
    with pytest.raises(FrozenropeError, match="has no year; give it"):
        games_of(rows, **COLUMNS)
    for year in (2026, "yr"):
        assert_is_clean(games_of(rows, **COLUMNS, year=year))


def test_a_spreadsheets_days_and_mapped_dates_are_read():
    serial = CLEAN.with_columns(day=(pl.col("day") - date(1899, 12, 30)).dt.total_days())
    assert serial["day"][3] == 46125  # which Excel shows as 13 April 2026
    assert_is_clean(games_of(serial, **COLUMNS))
    mapped = fr.category("day").map(dict(zip(serial["day"], map(str, CLEAN["day"]), strict=True)))
    assert_is_clean(games_of(serial, **COLUMNS | {"date": mapped}))


def test_day_and_month_are_never_guessed():
    rows = {"day": ["4/5/2026", "4/6/2026"], "at": ["A", "B"], "v": ["B", "A"]}
    teams = {"date": "day", "home": "at", "visitor": "v"}
    with pytest.raises(FrozenropeError, match="day_first=False"):
        games_of(rows, **teams)
    assert games_of(rows, **teams, day_first=True)[1].date == date(2026, 6, 4)
    weekdays = rows | {"day": ["Sun 4/5/2026", "Mon 4/6/2026"]}
    assert games_of(weekdays, **teams)[1].date == date(2026, 4, 6)
    for days, words in [
        (["13/4/2026", "4/14/2026"], "in a different order"),
        (["24/04/13", "24/04/20"], "year first or last"),
        (["Monday, April 5, 2026"] * 2, "was a Sunday in 2026"),
    ]:
        with pytest.raises(FrozenropeError, match=words):
            games_of(rows | {"day": days}, **teams)


@pytest.mark.parametrize("form", ["%b %-d", "%a, %b %-d"])
def test_a_winters_january_is_in_the_next_year(form):
    winter = season(date(2025, 11, 20))
    rows = winter.with_columns(pl.col("day").dt.strftime(form))
    assert_is_clean(games_of(rows, **COLUMNS, year=2025), winter)


@pytest.mark.parametrize(("home", "away"), [("", "@"), ("Home", "@"), ("H", "A"), ("vs.", "at")])
def test_a_row_for_each_team_counts_each_game_once(home, away, saved):
    table = fr.read_table(saved(by_team(CLEAN, home, away).write_csv()))
    assert_is_clean(games_of(table, **BY_TEAM, at_home="x"))
    # Every game has one of the other three teams in it.
    assert_is_clean(games_of(table.where(~column("tm").eq("Owls")), **BY_TEAM, at_home="x"))


def test_an_opponent_may_say_where_the_game_is():
    rows = by_team(CLEAN, "vs ", "@ ").with_columns(opp=pl.col("x") + pl.col("opp"))
    assert_is_clean(games_of(rows, **BY_TEAM))
    with pytest.raises(FrozenropeError, match="at_home="):
        games_of(by_team(CLEAN), **BY_TEAM)


def test_two_teams_that_disagree_on_a_score_are_refused():
    with pytest.raises(FrozenropeError, match=r"give different results for .* in rows 0 and"):
        games_of(with_cell(by_team(CLEAN), "r", 0, 30), **BY_TEAM, at_home="x")


def test_a_schedule_needs_no_scores():
    games = games_of(CLEAN.drop("for", "ra"), date="day", home="at", visitor="v")
    assert fr.playoff_odds(games, places=2)["projected_wins"].sum() == pytest.approx(24)


def test_a_feed_says_by_its_status_which_games_are_over():
    is_over = pl.col("for").is_not_null()
    feed = CLEAN.with_columns(
        pl.col("for", "ra").fill_null(0),
        s=pl.when(is_over).then(pl.lit("Final")).otherwise(pl.lit("Scheduled")),
    )
    with pytest.raises(FrozenropeError, match="status="):
        games_of(feed, **COLUMNS)
    is_final = column("s").eq("Final")
    runs = {
        f"{side}_runs": fr.when(is_final, column(COLUMNS[f"{side}_runs"]), None)
        for side in ("home", "visitor")
    }
    assert_is_clean(games_of(feed, **COLUMNS | runs))
    assert_is_clean(games_of(feed, **COLUMNS, status=is_final))
    feed = with_row(feed, date(2026, 4, 2), "Owls", "Elks", 0, 0, "Postponed")
    feed = with_row(feed, date(2026, 4, 3), "Owls", "Rams", 2, 0, "STATUS_CANCELED")
    for status in ("Completed Early", "Completed Early: Rain", "Game Over: Rain"):
        assert_is_clean(games_of(with_cell(feed, "s", 0, status), **COLUMNS, status="s"))
    with pytest.raises(FrozenropeError, match="'Fertig', in s, is not a known status"):
        games_of(with_cell(feed, "s", 0, "Fertig"), **COLUMNS, status="s")


def test_a_scoreless_game_outside_the_majors_is_a_tie_and_is_noted():
    games = games_of(with_row(CLEAN, date(2026, 4, 5), "Owls", "Elks", 0, 0), **COLUMNS)
    assert Team.games(fr.standings(games).teams).sum() == 2 * 19
    assert "1 game at 0-0 as tied" in games.notes[0]


def test_games_that_are_listed_twice_are_refused():
    mirrored = CLEAN.select("day", at="v", v="at", **{"for": "ra", "ra": "for"})
    for copies in (CLEAN, mirrored, CLEAN[:2]):
        with pytest.raises(FrozenropeError, match="rows 0 and 24 have the same date"):
            games_of(CLEAN.vstack(copies), **COLUMNS)
    games = games_of(CLEAN, **COLUMNS)
    schedule = games_of(CLEAN, date="day", home="at", visitor="v")
    for ask in (fr.standings, fr.ratings, fr.team_games, lambda g: fr.playoff_odds(g, places=1)):
        for copies in (games, games[:1], schedule):
            with pytest.raises(FrozenropeError, match="more than once, in rows 1 and 25"):
                ask(games + copies)


def test_a_doubleheader_with_equal_scores_counts_twice():
    rows = CLEAN.vstack(CLEAN[:1])
    assert wins_of(games_of(rows, **COLUMNS)) == wins_by_hand(rows)
    assert wins_of(games_of(by_team(rows), **BY_TEAM, at_home="x")) == wins_by_hand(rows)
    for marks in ([" (1)", " (2)"], [" 11:00 AM", " 2:00 PM"]):
        marked = pl.concat(CLEAN.with_columns(pl.col("day").cast(str) + mark) for mark in marks)
        games = games_of(marked, **COLUMNS)
        assert wins_of(games) == wins_by_hand(marked)
        assert (games[0].number, games[-1].number) == (1, 2)


@pytest.mark.parametrize("spelling", ["owls", "Owls.", "Ｏｗｌｓ", " OWLS ", "The Owls"])
def test_a_second_spelling_is_the_same_team(spelling):
    rows = with_cell(CLEAN, "at", 0, spelling)
    assert_is_clean(games_of(rows, **COLUMNS))
    assert_is_clean(games_of(rows[:1], **COLUMNS) + games_of(rows[1:], **COLUMNS))


@pytest.mark.parametrize("slip", ["Olws", "Owl", "Springfield Owls"])
def test_a_likely_slip_is_refused(slip):
    with pytest.raises(FrozenropeError, match="in row 0, looks like another spelling of 'Owls'"):
        games_of(with_cell(CLEAN, "at", 0, slip), **COLUMNS)


@pytest.mark.parametrize("opponent", ["BYE", "TBD", "TBA", "Winner of Game 3", "Seed 1", "open"])
def test_a_placeholder_is_no_team(opponent):
    games = games_of(with_row(CLEAN, date(2026, 6, 20), "Owls", opponent, None, None), **COLUMNS)
    assert_is_clean(games)
    assert [entry.reason for entry in games.set_aside] == ["no opponent"]


def test_one_column_for_both_sides_runs_is_refused():
    for rows, runs in [(CLEAN, "for"), (CLEAN.with_columns(copy="for"), "copy")]:
        with pytest.raises(FrozenropeError, match="every game is a tie"):
            games_of(rows, **COLUMNS | {"visitor_runs": runs})


def test_a_rain_out_that_was_made_up_is_not_played_again():
    for clean in (CLEAN, OVER):
        rows = with_row(clean, date(2026, 4, 5), "Rams", "Bees", None, None)
        assert_is_clean(games_of(rows, **COLUMNS), clean)


def test_a_rain_out_that_is_owed_is_played_unless_the_games_have_ended():
    def rained_out(rows):
        return games_of(with_cell(with_cell(rows, "for", 0, None), "ra", 0, None), **COLUMNS)

    assert fr.playoff_odds(rained_out(CLEAN), places=2)["projected_wins"].sum() == pytest.approx(24)
    with pytest.raises(FrozenropeError, match=r"\.where\(~Games.home.runs.is_missing\(\)\)"):
        fr.playoff_odds(rained_out(OVER), places=2)
    assert_is_clean(rained_out(OVER).where(~Games.home.runs.is_missing()), OVER[1:])


@pytest.mark.parametrize("opening_day", [date(2026, 7, 15), date(2026, 10, 1)])
def test_spring_and_autumn_are_one_season_unless_they_are_named(opening_day):
    autumn = season(opening_day, seed=1)
    rows = pl.concat([OVER.with_columns(s=pl.lit("Spring")), autumn.with_columns(s=pl.lit("Fall"))])

    def wins_in_odds(games):
        odds = fr.playoff_odds(games, places=2, draws=10)
        return dict(zip(odds.labels, odds["wins"], strict=True))

    whole = games_of(rows, **COLUMNS)
    assert wins_of(whole) == wins_in_odds(whole) == wins_by_hand(rows)
    named = games_of(rows, **COLUMNS, season="s")
    with pytest.raises(FrozenropeError, match="of Spring and Fall"):
        fr.standings(named)
    fall = named.where(Games.season.eq("Fall"))
    assert wins_of(fall) == wins_in_odds(named) == wins_by_hand(autumn)
    assert Team.games.cumulative()(fr.team_games(named)).max() == 12
    assert fr.ratings(named).by_day.frame["date"].min() == opening_day


def test_ties_are_half_a_win_unless_they_are_ignored():
    results = [("A", "X", 2, 1), *[("A", "X", 3, 3)] * 9, *[("B", "Y", 5, 1)] * 9, ("B", "Y", 0, 1)]
    rows = [(date(2026, 4, 1 + i), *result) for i, result in enumerate(results)]
    games = games_of(pl.DataFrame(rows, schema=CLEAN.schema, orient="row"), **COLUMNS)
    first, second = (line.split() for line in repr(fr.standings(games)).splitlines()[2:4])
    assert (first[:5], second[:5]) == (["B", "9", "1", "0", ".900"], ["A", "1", "0", "9", ".550"])
    assert repr(fr.standings(games, ties="ignore")).splitlines()[2].startswith("A")
    odds = fr.playoff_odds(games, places=1)
    assert (odds.labels[0], odds["ties"].sum()) == ("B", 18)
    assert fr.playoff_odds(games, places=1, ties="ignore").labels[0] == "A"


def test_a_league_that_scores_alike_still_has_standings():
    rows = {"day": ["2026-04-01", "2026-04-02"], "at": ["A", "B"], "v": ["B", "A"]}
    games = games_of(rows | {"for": [3, 3], "ra": [1, 1]}, **COLUMNS)
    assert wins_of(games) == {"A": 1, "B": 1}
    assert np.isnan(fr.standings(games).r)


def test_the_ratings_legend_covers_no_line_in_a_small_panel():
    picture = fr.panels([fr.plot(fr.ratings(games_of(OVER, **COLUMNS)))] * 3)
    axes = figure_of(picture._panels, "").axes[0]
    assert not axes.get_legend().get_window_extent().overlaps(axes.bbox)


def test_two_teams_that_disagree_on_a_date_or_on_their_names_are_refused():
    rows = by_team(CLEAN)
    for position in (0, 11):  # a result, and a game to come
        late = with_cell(rows, "day", position, rows["day"][position] + timedelta(1))
        with pytest.raises(FrozenropeError, match="Bees has a game on"):
            games_of(late, **BY_TEAM, at_home="x")
    with pytest.raises(FrozenropeError, match="one name in both columns"):
        games_of(rows.with_columns(opp="Big " + pl.col("opp")), **BY_TEAM, at_home="x")
    winners = rows.filter((pl.col("r") > pl.col("ra")).fill_null(pl.col("x") == ""))
    assert_is_clean(games_of(winners, **BY_TEAM, at_home="x"))


@pytest.mark.parametrize(("position", "year"), [(4, 2025), (4, 2027), (23, 2062)])
def test_a_mistyped_year_is_refused(position, year, saved):
    rows = with_cell(CLEAN, "day", position, CLEAN["day"][position].replace(year=year))
    with pytest.raises(FrozenropeError, match=f"row {position + 2}, .* season of its own"):
        games_of(fr.read_table(saved(rows.write_csv())), **COLUMNS)


def test_a_sheet_as_people_type_it_gives_the_clean_result(saved):
    rows = CLEAN.cast(pl.String)
    rows = with_cell(with_cell(rows, "at", 0, "#12 Owls"), "day", 23, "TBA")
    rows = with_cell(rows, "for", 1, rows["for"][1] + "x")
    rows = with_row(rows, "Week 9", None, None, None, None)
    rows = with_row(rows, "2026-05-30", "Owls", None, None, None)
    rows = with_row(rows, "2026-04-05", "Rams", "Bees", "PPD", "PPD")
    games = games_of(fr.read_table(saved(rows.write_csv())), **COLUMNS)
    assert wins_of(games) == wins_by_hand(CLEAN)
    assert fr.playoff_odds(games, places=1)["projected_wins"].sum() == pytest.approx(24)


def test_a_status_is_read_beside_its_score():
    def with_status(word, rows=OVER):
        statuses = [word, *["Final"] * 23]
        return games_of(rows.with_columns(s=pl.Series(statuses)), **COLUMNS, status="s")

    for word in ("Final (rescheduled)", "Rescheduled", "Makeup", "Forfeit"):
        assert wins_of(with_status(word)) == wins_by_hand(OVER)
    assert wins_of(with_status("Not Final")) == wins_by_hand(OVER[1:])
    with pytest.raises(FrozenropeError, match="forfeit in row 0 has no winner"):
        with_status("Forfeit", with_cell(OVER, "for", 0, OVER["ra"][0]))


def test_totals_of_teams_games_print_though_they_were_both_at_home_and_away():
    played = {"d": ["2024-04-01", "2024-04-02"], "h": ["A", "B"], "v": ["B", "A"], "r": [1, 2]}
    rows = fr.from_frame(played | {"s": [3, 1]})
    games = fr.games_of(rows, date="d", home="h", visitor="v", home_runs="r", visitor_runs="s")
    assert "A" in repr(fr.team_games(games).total_by(fr.TeamGames.team_id))


def test_full_width_scores_are_read_and_the_odds_division_is_not_a_teams():
    rows = {"d": ["2024-04-01"], "h": ["A"], "v": ["B"], "r": ["１２"], "s": ["3"]}
    games = fr.games_of(rows, date="d", home="h", visitor="v", home_runs="r", visitor_runs="s")
    assert games[0].home.runs == 12
    with pytest.raises(fr.FrozenropeError, match="is a stat of TeamSeason"):
        fr.playoff_odds(games, places=1).where(fr.Team.division.eq("W"))


def test_a_window_by_other_keys_never_takes_in_later_games():
    days = ["2025-04-01", "2025-04-02", "2026-04-01", "2026-04-02"]
    rows = {"d": days, "h": ["Owls", "Rams", "Owls", "Owls"], "v": ["Elks"] * 4}
    rows |= {"r": [1, 2, 10, 20], "s": [0] * 4}
    games = fr.games_of(rows, date="d", home="h", visitor="v", home_runs="r", visitor_runs="s")
    at_home, runs = fr.team_games(games).where(fr.TeamGames.at_home), fr.Team.runs
    assert runs.cumulative(by=fr.Team.team_id)(at_home).tolist() == [1, 2, 10, 30]
    assert runs.cumulative(order=fr.TeamGames.date)(at_home).tolist() == [1, 2, 11, 31]
    with pytest.raises(fr.FrozenropeError, match="Pass order="):
        runs.cumulative(by=fr.TeamGames.opponent)(at_home)


def test_a_total_of_team_games_is_not_called_by_one_games_date():
    rows = {"on": ["Apr 1", "Apr 8"], "at": ["Owls", "Elks"], "v": ["Elks", "Owls"]}
    sides = {"home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
    games = games_of(rows | {"r": [5, 2], "ra": [3, 4]}, date="on", year=2026, **sides)
    assert "2026-04-01 Owls" in fr.team_games(games).labels
    assert set(fr.team_games(games).total_by(fr.Team.name).labels) == {"2026 Owls", "2026 Elks"}
