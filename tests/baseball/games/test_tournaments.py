"""What amateur schedules have and the majors' don't: neutral sites, full days, and winters."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import FrozenropeError, Games, TeamGames, games_of

COLUMNS = {"date": "day", "home": "at", "visitor": "v", "home_runs": "r", "visitor_runs": "ra"}
BY_TEAM = {"date": "day", "team": "tm", "opponent": "opp", "at_home": "site"}
BY_TEAM |= {"runs": "r", "runs_allowed": "ra"}


def games(*rows, **options):
    return games_of(pl.DataFrame(rows, list(COLUMNS.values()), orient="row"), **COLUMNS, **options)


def team_rows(*rows):
    return games_of(pl.DataFrame(rows, list(BY_TEAM.values()), orient="row"), **BY_TEAM)


def on_days(*days, **options):
    return games(*((day, "Owls", "Elks", 3 + i, 1) for i, day in enumerate(days)), **options)


@pytest.mark.parametrize("home, neutral, away", [("Home", "Neutral", "Away"), ("", "N", "@")])
def test_a_game_at_a_neutral_site_is_in_neither_record(home, neutral, away):
    played = team_rows(
        ("2026-04-01", "Owls", "Elks", home, 5, 3),
        ("2026-04-02", "Owls", "Rams", neutral, 1, 4),
        ("2026-04-03", "Owls", "Bees", neutral, 2, 6),
        ("2026-04-04", "Owls", "Cats", away, 3, 2),
    )
    owls = [fr.standings(played, side=s).teams.find("Owls")[0] for s in ("home", "visitor", "both")]
    assert [(each.wins, each.losses) for each in owls] == [(1, 0), (1, 0), (2, 2)]
    assert [game.at_home for game in fr.team_games(played).find("Owls")] == [
        True,
        None,
        None,
        False,
    ]
    assert Games.neutral_site.count()(played) == 2


def neutral_series(listed_by_owls):
    """Return 40 games at neutral sites, of which the last 10 are to come."""
    scores = [*np.random.default_rng(0).integers(1, 9, (30, 2)).tolist(), *[(None, None)] * 10]
    days = (date(2026, 4, 1) + timedelta(i) for i in range(40))
    return team_rows(
        *(
            (day, "Owls", "Elks", "N", r, ra)
            if listed_by_owls
            else (day, "Elks", "Owls", "N", ra, r)
            for day, (r, ra) in zip(days, scores, strict=True)
        )
    )


def test_at_a_neutral_site_it_does_not_matter_who_is_listed_first():
    one, other = neutral_series(True), neutral_series(False)
    chances = [fr.ratings(each).home_chance(each) for each in (one, other)]
    assert chances[0][0] == 0.5
    assert chances[0] == pytest.approx(1 - chances[1])
    odds = [fr.playoff_odds(each, places=1).find("Owls")[0] for each in (one, other)]
    assert odds[0].projected_wins == pytest.approx(odds[1].projected_wins, abs=0.1)


@pytest.mark.parametrize(
    "times, order",
    [
        ((" 09:00", " 12:00", " 15:00"), (0, 1, 2)),
        ((" 09:00", " 12:00", " 15:00"), (2, 1, 0)),
        ((" 9:00", " 12:00", " 3:00"), (1, 2, 0)),
        ((" 9:00 am", " 12:00 pm", " 3:00 pm"), (2, 0, 1)),
        (("", "", ""), (0, 1, 2)),
    ],
)
def test_a_days_games_go_by_their_times_or_else_their_rows(times, order):
    day = [("Owls", "Elks", 1, 3), ("Elks", "Owls", 1, 2), ("Bees", "Owls", 1, 3)]
    played = games(*(("2026-04-18" + times[i], *day[i]) for i in order))
    owls = fr.team_games(played).find("Owls")
    assert {game.game_number: game.runs for game in owls} == {1: 1, 2: 2, 3: 3}


def test_a_winters_games_are_of_one_season():
    owls = fr.team_games(on_days("2024-11-20", "2024-12-20", "2025-01-10")).find("Owls")
    assert [(each.year, each.wins) for each in owls.total_by(TeamGames.season)] == [(2024, 3)]
    assert TeamGames.date.year(owls).tolist() == [2024, 2024, 2025]


def test_a_year_with_two_named_seasons_says_how_to_tell_them_apart():
    played = on_days("2026-04-20", "2026-09-20", season=lambda row: f"{row['day']:%B}")
    assert any("season_name" in note for note in fr.team_games(played).notes)


@pytest.mark.parametrize(
    "days, years",
    [
        (("Oct 10", "Nov 5", "Dec 5", "Feb 2"), [2025, 2025, 2025, 2026]),
        (("Feb 2", "Mar 5", "Oct 10", "Nov 5"), [2025] * 4),
        (("Nov 5", "Oct 10", "Mar 5", "Feb 2"), [2025] * 4),
    ],
)
def test_dates_with_no_year_run_into_the_next_if_their_order_says_so(days, years):
    assert [game.date.year for game in on_days(*days, year=2025)] == years


def test_dates_with_dots_take_the_order_that_is_given(tmp_path):
    assert on_days("4.5.2026", "4.6.2026", day_first=False)[1].date == date(2026, 4, 6)
    assert on_days("04.05.26", "04.06.26", day_first=False)[1].date == date(2026, 4, 6)
    assert on_days("4.5.2026", "4.16.2026")[0].date == date(2026, 4, 5)
    assert on_days("4.5.2026", "16.5.2026")[0].date == date(2026, 5, 4)
    assert on_days("04.05.2026", "04.06.2026")[1].date == date(2026, 6, 4)
    with pytest.raises(FrozenropeError, match="day or the month first"):
        on_days("4.5.2026", "4.6.2026")

    def read(first, second):
        path = tmp_path / "games.csv"
        path.write_text(f"day,at,v,r,ra\n{first},Owls,Elks,5,3\n{second},Elks,Owls,2,1\n")
        return games_of(fr.read_table(path), **COLUMNS, day_first=False)

    assert read("4.5.2026", "4.6.2026")[1].date == date(2026, 4, 6)
    with pytest.raises(FrozenropeError, match="already been read as dates, such as May 04"):
        read("04.05.2026", "04.06.2026")


def test_a_rescheduled_game_at_0_0_is_no_tie():
    rows = {
        "day": ["2026-04-01", "2026-04-02", "2026-04-03"],
        "at": ["Owls"] * 3,
        "v": ["Elks"] * 3,
    }
    rows |= {"r": [0, 15, 4], "ra": [0, 0, 2], "status": ["Rescheduled", "Mercy", "Rescheduled"]}
    owls = fr.standings(games_of(rows, **COLUMNS, status="status")).teams.find("Owls")[0]
    assert (owls.wins, owls.games) == (2, 2)


def test_the_leader_of_two_unbeaten_teams_has_more_wins():
    rows = [("2026-04-01", "Bees", "Elks"), ("2026-04-02", "Owls", "Elks")]
    played = games(*((*row, 2, 1) for row in [*rows, ("2026-04-03", "Owls", "Rams")]))
    printed = str(fr.standings(played))
    assert printed.index("Owls") < printed.index("Bees")


def test_the_average_joes_are_a_team(tmp_path):
    rows = ["Owls,Average Joes,5,3", "Average Joes,Elks,2,1", "Elks,Owls,1,4", "Rams,Bees,1,4"]
    lines = (f"2026-04-0{i},{row}\n" for i, row in enumerate([*rows, "Bees,Elks,1,4"], 1))
    (path := tmp_path / "games.csv").write_text("day,at,v,r,ra\n" + "".join(lines))
    assert len(fr.read_table(path)) == 5


def test_a_games_two_rows_can_be_taken_as_one_cluster():
    runs = np.random.default_rng(0).permuted(np.tile(range(9), (200, 1)), axis=1)[:, :2].tolist()
    days = (date(2026, 1, 1) + timedelta(i) for i in range(200))
    played = games(*((day, "Owls", "Elks", *r) for day, r in zip(days, runs, strict=True)))
    sides = fr.team_games(played)
    plain = fr.fit(TeamGames.won, [TeamGames.at_home], sides)
    assert "clusters=TeamGames.game_id" in str(plain)
    assert "game_id" not in str(fr.fit(TeamGames.runs, [TeamGames.at_home], sides))
    assert "game_id" in str(fr.estimate(TeamGames.won.share(), sides))

    clustered = fr.fit(TeamGames.won, [TeamGames.at_home], sides, clusters=TeamGames.game_id)
    wins = sum(home > visitor for home, visitor in runs)
    error_of_log_odds = (1 / wins + 1 / (200 - wins)) ** 0.5
    assert clustered.standard_errors[1] == pytest.approx(2 * error_of_log_odds, rel=0.01)
