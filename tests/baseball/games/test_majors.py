"""The majors' games under other names and layouts, and their tie-breakers."""

from datetime import date
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import Team
from frozenrope.baseball.games.tie_breakers import tie_ranks
from tests.baseball.games.test_games_of import BY_TEAM, COLUMNS, by_team, with_row
from tests.inputs import game


@pytest.fixture(scope="module")
def logs(reference):
    return {year: fr.read_game_log(reference / f"retrosheet/gl{year}.zip") for year in (2022, 2023)}


def results_of(log):
    names = {"date": "day", "home.team": "at", "visitor.team": "v"}
    names |= {"home.runs": "for", "visitor.runs": "ra"}
    return log.frame.select(*names).rename(names)


def chances(odds, name):
    return dict(zip(odds.labels, odds[name], strict=True))


def schedule(year, names):
    """Return a season in which the clubs meet in pairs, and only opening day has been played."""
    days = pl.date_range(date(year, 4, 1), date(year, 9, 9), eager=True).to_frame("day")
    rows = days.join(pl.DataFrame({"at": names[::2], "v": names[1::2]}), how="cross")
    is_opening_day = pl.col("day") == date(year, 4, 1)
    return rows.with_columns(
        pl.when(is_opening_day).then(n).alias(c) for c, n in [("for", 2), ("ra", 1)]
    )


def test_the_majors_are_known_by_what_sites_call_them():
    aliases = {"ARI": "Arizona D'Backs", "CHN": "CUB", "KCA": "KAN", "SDN": "SDG", "SFN": "SFO"}
    aliases |= {"TBA": "TAM", "NYA": "NY Yankees", "HOU": "Houston", "CHA": "Chi White Sox"}
    aliases |= {"LAA": "LA Angels", "SLN": "St Louis", "OAK": "Oakland A's"}
    ids = Team.team_id(fr.teams(2022))
    games = fr.games_of(schedule(2022, [aliases.get(each, each) for each in ids]), **COLUMNS)
    assert sorted(Team.team_id(fr.standings(games).teams)) == sorted(ids)


def test_a_later_year_has_the_latest_format_and_tampa_bay_is_no_placeholder():
    rows = schedule(2027, list(Team.team_id(fr.teams(2025))))
    rows = with_row(rows, date(2027, 10, 5), "TBD", "TBD", None, None)
    for table in (rows, rows.with_columns(pl.col("for", "ra") * None)):
        odds = fr.playoff_odds(fr.games_of(table, **COLUMNS), draws=50)
        assert (len(odds), odds["playoffs"].sum()) == (30, pytest.approx(12))
        assert "format of 2026" in odds.notes[-1]


@pytest.mark.parametrize("year", [2022, 2023])
def test_a_season_that_ended_in_ties_has_its_real_playoffs(logs, year):
    winners = {2022: "NYA CLE HOU ATL SLN LAN", 2023: "BAL MIN HOU ATL MIL LAN"}[year].split()
    through = Team.team_id(fr.teams(year).where(Team.made_playoffs))
    odds = fr.playoff_odds(logs[year], draws=3)
    assert chances(odds, "division") == {team: team in winners for team in odds.labels}
    assert chances(odds, "playoffs") == {team: team in through for team in odds.labels}
    by_rule, by_outcome = (repr(fr.standings(each)) for each in (logs[year], year))
    first, second = {2022: ("Braves", "Mets"), 2023: ("Astros", "Rangers")}[year]
    assert all(text.index(first) < text.index(second) for text in (by_rule, by_outcome))


def test_a_team_that_can_only_tie_and_loses_the_tie_is_out(logs):
    assert chances(fr.playoff_odds(logs[2022], "2022-10-04"), "playoffs")["MIL"] == 0
    assert chances(fr.playoff_odds(logs[2023], "2023-10-01"), "playoffs")["CHN"] == 0


def test_baseball_references_layout_gives_the_real_standings(logs):
    rows = by_team(results_of(logs[2023])).with_columns(pl.col("day").dt.strftime("%A, %b %-d"))
    games = fr.games_of(rows, **BY_TEAM, at_home="x", year=2023)
    assert fr.standings(games).line == fr.season(2023).line
    assert fr.playoff_odds(games, draws=1) == fr.playoff_odds(logs[2023], draws=1)


def test_a_postponed_game_at_nothing_each_is_no_tie(logs):
    rows = with_row(results_of(logs[2022]), date(2022, 5, 6), "NYA", "TEX", 0, 0)
    games = fr.games_of(rows, **COLUMNS)
    assert set(Team.games(fr.standings(games).teams)) == {162}
    assert fr.playoff_odds(games, "2022-04-20")["projected_wins"].sum() == pytest.approx(2430)


def test_a_suspended_game_counts_from_the_day_that_it_ended(saved):
    def log(runs):
        suspended = game(18710504, "BS1", "TRO", runs, 5, more={14: '"18710704,TRO01,0,0,30"'})
        return fr.read_game_log(saved(suspended + game(18710505, "BS1", "TRO", 3, 1)))

    assert log(9)[0].completed == date(1871, 7, 4)
    won, lost = (fr.playoff_odds(log(runs), "1871-07-04", places=1) for runs in (9, 0))
    assert won == lost and won["wins"].sum() == 1
    assert fr.playoff_odds(log(9), places=1)["wins"].sum() == 2


def best_by_the_book(teams, wins, divisions):
    """Return the teams that MLB's rules can't part at the top of a tie, one rule at a time."""

    def record(team, opponents):
        games = sum(wins[team, other] + wins[other, team] for other in opponents)
        return sum(wins[team, other] for other in opponents) / max(games, 1)

    have_met = all(wins[a, b] + wins[b, a] for a, b in combinations(teams, 2))
    for rule in (
        lambda team: all(wins[team, other] > wins[other, team] for other in teams - {team}),
        lambda team: have_met and record(team, teams),
        lambda team: record(team, np.flatnonzero(divisions == divisions[team])),
    ):
        left = {team for team in teams if rule(team) == max(map(rule, teams))}
        if left != teams:
            return best_by_the_book(left, wins, divisions)
    return teams


def test_ties_of_any_size_are_broken_by_the_book():
    random = np.random.default_rng(0)
    divisions = np.repeat([0, 1], 3)
    wins = random.integers(3, size=(500, 6, 6)) * (1 - np.eye(6))
    is_tied = random.random((500, 6)) < 0.55
    for tied, results, ranks in zip(
        is_tied, wins, tie_ranks(is_tied, wins, divisions), strict=True
    ):
        teams, rank = set(np.flatnonzero(tied)), 0
        while teams:
            best = best_by_the_book(teams, results, divisions)
            assert set(ranks[list(best)]) == {rank}
            teams, rank = teams - best, rank + 1


@pytest.mark.slow
def test_the_odds_are_the_average_over_every_way_that_the_last_day_could_go(logs):
    """On 2023's last day, two games settled the AL West, and Seattle was already out."""
    rows = results_of(logs[2023])
    is_open = (pl.col("day") == date(2023, 10, 1)) & pl.col("v").is_in(["HOU", "TEX"])
    odds = fr.playoff_odds(
        fr.games_of(rows.with_columns(pl.when(~is_open).then(pl.col("for", "ra"))), **COLUMNS),
        draws=100_000,
    )
    final_wins = chances(odds, "projected_wins")
    # Houston won the season series, so it takes the division if it wins and Texas loses.
    houston_wins, texas_loses = final_wins["HOU"] - 89, 91 - final_wins["TEX"]
    assert chances(odds, "division")["HOU"] == pytest.approx(houston_wins * texas_loses, abs=0.005)


def test_a_night_game_in_utc_is_on_its_own_day_and_extra_games_are_noted():
    rows = schedule(2022, list(Team.team_id(fr.teams(2022))))
    in_utc = rows.with_columns((pl.col("day") + pl.duration(days=1)).dt.strftime("%FT02:10:00Z"))
    assert fr.games_of(in_utc, **COLUMNS) == fr.games_of(rows, **COLUMNS)
    played = rows.with_columns(pl.col("for").fill_null(5), pl.col("ra").fill_null(0))
    with_playoffs = with_row(played, date(2022, 10, 9), "HOU", "NYA", 2, 1)
    assert (
        "163 wins and losses" in fr.standings(fr.games_of(with_playoffs, **COLUMNS)).teams.notes[-1]
    )


def test_the_standings_on_a_morning_count_only_earlier_days(logs):
    at_the_break = fr.standings(logs[2022] + logs[2023], as_of="2023-07-11").teams
    orioles = at_the_break.find("Orioles")[0]
    assert (orioles.wins, orioles.losses) == (54, 35)
    assert fr.Team.games(fr.standings(logs[2023], as_of="2023-03-31").teams).max() == 1
    with pytest.raises(fr.FrozenropeError, match="had been played before 2023-03-30"):
        fr.standings(logs[2023], as_of="2023-03-30")


def test_a_club_is_found_by_any_name_in_the_odds_and_the_ratings(logs):
    odds = fr.playoff_odds(logs[2023], draws=10)
    assert [odds.find(name).labels for name in ("Orioles", "NYY")] == [("BAL",), ("NYA",)]
    assert fr.ratings(logs[2023]).teams.find("Chicago Cubs").labels == ("CHN",)
    with pytest.raises(fr.FrozenropeError, match="nobody called 'Owls'"):
        odds.find("Owls")
