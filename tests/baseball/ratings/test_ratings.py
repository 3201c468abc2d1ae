"""Anyone's games, ratings through time, and playoff odds."""

import pickle
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from pytest import approx

import frozenrope as fr
from benchmarks.forecasts import log_losses, odds_scores
from frozenrope import FrozenropeError, Games, Team, games_of, playoff_odds, ratings

COLUMNS = {
    "date": "day",
    "home": "at",
    "visitor": "v",
    "home_runs": "for",
    "visitor_runs": "against",
}
START = date(2026, 3, 1)


def league(seed=0, teams=16, rounds=30, runs=7.0, spread=0.3, names=None, start=START):
    """Each team scores a negative binomial's runs, by its talent and the other's."""
    random = np.random.default_rng(seed)
    names = np.array(names or [f"School {i}" for i in range(teams)])
    talent = random.normal(0, spread, len(names))
    home, visitor = (
        np.concatenate([random.permutation(len(names)) for _ in range(rounds)]).reshape(-1, 2).T
    )
    lead = talent[home] - talent[visitor] + 0.03
    scores = [random.negative_binomial(5, 5 / (5 + runs * np.exp(s * lead))) for s in (1, -1)]
    is_level = scores[0] == scores[1]
    scores[0] += is_level * random.integers(2, size=len(home))
    scores[1] += is_level & (scores[0] == scores[1])
    days = [start + timedelta(days=i // (len(names) // 2)) for i in range(len(home))]
    return pl.DataFrame(
        {
            "day": days,
            "at": names[home],
            "v": names[visitor],
            "for": scores[0],
            "against": scores[1],
        }
    )


def unplayed_from(rows, day):
    return rows.with_columns(pl.when(pl.col("day") < day).then(pl.col("for", "against")))


@pytest.fixture(scope="module")
def logs(reference):
    return fr.read_game_log(reference / "retrosheet/seasons/*.zip")


def test_games_still_to_play_count_in_no_standings():
    rows = league(names=["BOS", "Yankees", "Elks", "Owls"])
    games = games_of(unplayed_from(rows, START + timedelta(20)), **COLUMNS)
    table = fr.standings(games).teams
    assert sorted(Team.name(table)) == ["BOS", "Elks", "Owls", "Yankees"]
    assert Team.games(table).tolist() == [20] * 4
    assert "20 games still to be played" in repr(table)
    assert (games[-1].home.runs, games[-1].winner, len(fr.team_games(games))) == (None, None, 80)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"for": [None, 1, 2, 3]}, "only one side"),
        ({"for": [1.5, 1, 2, 3]}, "not a whole number"),
        ({"v": ["A"] * 4}, "play itself"),
        ({"at": ["A", None, "A", "A"]}, "lacks a team"),
        ({"day": ["May 1"] * 4}, "has no year"),
        ({"for": [1, 0, 0, 0], "against": [2, 0, 0, 0]}, "leave the runs blank"),
    ],
)
def test_a_game_that_cant_be_is_refused(change, words):
    days = [START + timedelta(i) for i in range(4)]
    rows = {"day": days, "at": ["A"] * 4, "v": ["B"] * 4, "for": [1] * 4, "against": [2] * 4}
    with pytest.raises(FrozenropeError, match=words):
        games_of(rows | change, **COLUMNS)


def test_no_later_game_changes_an_earlier_chance():
    rows, day = league(), START + timedelta(12)
    later = pl.col("day") >= day
    changed = rows.with_columns(
        pl.when(later).then(pl.col("for") + 9).otherwise("for").alias("for"),
        pl.when(pl.col("day") > day, at="School 1").then(pl.lit("New")).otherwise("at").alias("at"),
    )
    games = games_of(rows.filter(pl.col("day") <= day), **COLUMNS)
    versions = rows, changed, rows.filter(~later), rows.sample(fraction=1, shuffle=True, seed=0)
    first, *others = (ratings(games_of(own, **COLUMNS)).home_chance(games) for own in versions)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(("runs", "spread"), [(4.5, 0.15), (7, 0.35), (12, 0.2), (2, 0.2)])
@pytest.mark.slow
def test_any_league_is_calibrated(runs, spread):
    def judged(seed):
        games = games_of(league(seed, runs=runs, spread=spread), **COLUMNS)
        return ratings(games).home_chance(games), Games.winner.eq("home")(games)

    chances, won = np.hstack([judged(seed) for seed in range(25)])
    line = fr.fit(
        "won", "odds", {"won": won, "odds": np.log(chances / (1 - chances))}, family="binomial"
    )
    assert abs(line["odds"].estimate - 1) < 0.1 + 2 * line["odds"].standard_error
    assert chances.mean() == approx(won.mean(), abs=0.02)


@pytest.mark.parametrize("spread", [0.06, 0.35])
@pytest.mark.slow
def test_a_leagues_range_of_wins_covers(spread):
    def covered(seed):
        games = games_of(league(seed, rounds=80, spread=spread), **COLUMNS)
        odds = playoff_odds(games, as_of=START + timedelta(15), places=4, draws=1_000)
        assert (odds["playoffs"].sum(), odds["division"].sum()) == approx((4, 1))
        final = fr.standings(games).teams.select(team=Team.name, final=Team.wins)
        both = odds.join(final, on="team")
        return (both["low"] <= both["final"]) & (both["final"] <= both["high"])

    assert 0.76 < np.mean([covered(seed) for seed in range(25)]) < 0.89


@pytest.mark.parametrize("spread", [0.06, 0.3])
@pytest.mark.slow
def test_a_leagues_playoff_odds_are_calibrated(spread):
    def judged(seed):
        games = games_of(league(seed, rounds=40, spread=spread), **COLUMNS)
        early, final = (
            playoff_odds(games, as_of=day, places=4, draws=500).sort_by("team")
            for day in (START + timedelta(12), None)
        )
        return [np.append(odds["playoffs"], odds["division"]) for odds in (early, final)]

    chances, shares = np.hstack([judged(seed) for seed in range(40)])
    bands = np.digitize(chances, [0.05, 0.2, 0.5])
    errors = np.sqrt(np.bincount(bands, chances * (1 - chances)))
    assert (abs(np.bincount(bands, shares - chances)) < 3 * errors).all()


@pytest.mark.parametrize("spread", [0.06, 0.3])
@pytest.mark.slow
def test_a_ratings_error_covers_the_true_margin(spread):
    def covered(seed):
        talent = np.random.default_rng(seed).normal(0, spread, 16)  # as `league` draws it
        margins = 2 * 7 * np.sinh(talent[:, None] - talent).mean(axis=1)
        teams = ratings(games_of(league(seed, rounds=40, spread=spread), **COLUMNS)).teams
        truth = margins[[int(name.split()[1]) for name in teams.labels]]
        return abs(teams["rating"] - truth) < 1.96 * teams["standard_error"]

    assert 0.9 < np.mean([covered(seed) for seed in range(30)]) < 0.98


def test_ratings_are_a_value_in_runs_a_game(tmp_path):
    rows = league(rounds=200, spread=0.15)
    games = games_of(rows, **COLUMNS)
    found = ratings(games)
    assert pickle.loads(pickle.dumps(found)) == found == ratings(games)
    margins = fr.standings(games).teams.select(
        team=Team.name, margin=(Team.runs - Team.runs_allowed) / Team.games
    )
    both = found.teams.join(margins, on="team")
    assert abs((both["rating"] - both["margin"]) / both["standard_error"]).mean() < 1
    assert both["rating"] == approx(both["offence"] + both["defence"])
    assert found.home_chance(games[-1]) == found.home_chance(games)[-1]
    fr.plot(found).save(tmp_path / "ratings.png")


def test_odds_ignore_every_result_from_that_day():
    rows, day = league(), START + timedelta(10)
    whole, blank = (games_of(own, **COLUMNS) for own in (rows, unplayed_from(rows, day)))
    odds = playoff_odds(whole, as_of=day, places=2)
    assert odds == playoff_odds(blank, places=2) != playoff_odds(whole, as_of=day, places=2, seed=1)
    assert (odds["wins"] + odds["losses"]).tolist() == [10] * 16
    assert odds["projected_wins"].sum() == approx(len(rows))
    assert playoff_odds(whole, as_of=date(2026, 1, 1), places=4)["playoffs"] == approx(
        [0.25] * 16, abs=0.03
    )


def test_ties_share_the_place():
    rows = {
        "day": [START] * 3,
        "at": list("ABC"),
        "v": list("XYZ"),
        "for": [2] * 3,
        "against": [1] * 3,
    }
    odds = playoff_odds(games_of(rows, **COLUMNS), places=2)
    assert odds["playoffs"] == approx([2 / 3] * 3 + [0] * 3)
    assert odds["division"] == approx([1 / 3] * 3 + [0] * 3)


@pytest.mark.parametrize(
    ("year", "places"), [(1960, 2), (1980, 4), (2000, 8), (2020, 16), (2026, 12)]
)
def test_the_majors_are_known_by_their_names(year, places):
    clubs = fr.teams(min(year, 2025))
    rounds = int((Team.wins + Team.losses)(clubs).max())
    rows = league(names=list(Team.name(clubs)), rounds=rounds, spread=0.06, start=date(year, 4, 1))
    odds = playoff_odds(games_of(rows, **COLUMNS), as_of=date(year, 5, 1), draws=200)
    assert odds["playoffs"].sum() == approx(places)
    assert odds["division"].sum() == approx(min(places, 6))


def test_what_isnt_known_is_refused():
    names = list(Team.team_id(fr.teams(1994)))
    strike, short = (league(names=names, start=date(year, 4, 1)) for year in (1994, 1996))
    for rows, options, words in [
        (league(), {}, "places="),
        (league(), {"places": 4, "as_of": date(2020, 5, 1)}, "not in any season"),
        (league(), {"places": 4, "as_of": "May 1"}, "as_of is a date"),
        (strike, {}, "format"),
        (short, {}, "whole schedule"),
    ]:
        with pytest.raises(FrozenropeError, match=words):
            playoff_odds(games_of(rows, **COLUMNS), **options)


def majors(year):
    names = list(Team.team_id(fr.teams(2014)))
    return league(names=names, rounds=162, spread=0.06, start=date(year, 4, 1))


def test_the_majors_are_known_however_they_were_put_together():
    rows, day = majors(2014), date(2014, 7, 1)
    whole = games_of(rows, **COLUMNS)
    renamed = rows[-5:].with_columns(pl.col("at", "v").replace({"LAA": "Angels", "NYA": "NYY"}))
    pieces = games_of(rows[:-5], **COLUMNS) + games_of(renamed, **COLUMNS)
    assert playoff_odds(pieces, day, draws=50) == playoff_odds(whole, day, draws=50)
    assert len(fr.standings(pieces).teams) == len(ratings(pieces).teams) == 30
    stars = rows[-1:].with_columns(at=pl.lit("AL"), v=pl.lit("NL"))
    with_stars = games_of(rows.vstack(stars), **COLUMNS)
    assert ratings(with_stars).home_chance(whole) == approx(ratings(whole).home_chance(whole))
    with pytest.raises(FrozenropeError, match="is called AL and NL"):
        playoff_odds(with_stars)


def test_a_club_keeps_its_rating_under_another_name():
    chance, later = ratings(games_of(majors(2014), **COLUMNS)).home_chance, majors(2015)
    renamed = later.with_columns(pl.col("at", "v").replace({"WAS": "WSH", "CHN": "Cubs"}))
    assert chance(games_of(renamed, **COLUMNS)) == approx(chance(games_of(later, **COLUMNS)))


def test_a_schedule_with_games_missing_or_repeated_is_refused():
    rows = majors(2014)
    extra = unplayed_from(rows[:1], START.replace(year=2000)).with_columns(day=date(2014, 9, 29))
    extra = extra.vstack(extra)
    for wrong, words in [(rows[:-15], "only 161 games"), (rows.vstack(extra), "164 games")]:
        with pytest.raises(FrozenropeError, match=words):
            playoff_odds(games_of(wrong, **COLUMNS))


def test_a_guest_is_in_no_race():
    rows = league(teams=6)
    guest = rows[:1].with_columns(at=pl.lit("Guest"), against=pl.lit(0, pl.Int64))
    odds = playoff_odds(games_of(rows.vstack(guest), **COLUMNS), places=2)
    assert len(odds) == 6
    assert odds["playoffs"].sum() == approx(2)
    assert "Guest" in odds.notes[0]


def test_guests_are_in_no_race_even_if_they_outnumber_the_members():
    rows = league(teams=6)
    names = ["Ash", "Birch", "Cedar", "Fir", "Larch", "Maple", "Oak", "Willow"]
    guests = rows[:8].with_columns(at=pl.Series(names), against=pl.lit(0, pl.Int64))
    odds = playoff_odds(games_of(rows.vstack(guests), **COLUMNS), places=2)
    assert {row.team for row in odds} == set(rows["at"])
    assert odds["playoffs"].sum() == approx(2)


def test_an_old_game_with_no_result_does_not_hide_the_new_season():
    old, new = league(start=date(2025, 3, 1)), unplayed_from(league(), START)
    rows = pl.concat([unplayed_from(old[:1], date(2000, 1, 1)), old[1:], new])
    assert playoff_odds(games_of(rows, **COLUMNS), places=4, draws=10)["wins"].sum() == 0


def test_a_winter_league_has_standings_and_games_can_be_records():
    games = games_of(league(teams=4, start=date(2025, 12, 20)), **COLUMNS)
    assert Team.games(fr.standings(games).teams).tolist() == [30] * 4
    assert ratings(fr.from_records(list(games))).teams == ratings(games).teams


def test_a_finished_season_has_its_real_playoffs(logs):
    for year in (2009, 2013, 2016):
        odds = playoff_odds(logs.where(Games.year.eq(year)), draws=1)
        through = Team.team_id(fr.teams(year).where(Team.made_playoffs))
        assert set(odds.where(fr.column("playoffs") > 0.99).labels) == set(through)
    before = playoff_odds(logs.where(Games.year.eq(2013)), as_of=date(2013, 9, 1), draws=10)
    assert before["projected_wins"].sum() == approx(2_430)  # without its tie-breaker


@pytest.mark.slow
def test_the_back_test(logs, reference):
    assert log_losses(logs, reference / "forecasts/games_2013_2016.csv")["frozenrope"] < 0.679
    brier, covered = odds_scores(logs, 5)
    assert brier < 0.155 and 0.76 <= covered <= 0.84


def test_a_log_and_a_schedule_stack(logs):
    past, now = (logs.where(Games.year.eq(year)) for year in (2013, 2014))
    own = games_of(
        now,
        date=Games.date,
        home=Games.home.team,
        visitor=Games.visitor.team,
        home_runs=Games.home.runs,
        visitor_runs=Games.visitor.runs,
    )
    assert fr.standings(own).line == fr.standings(now).line
    ours, full = (
        playoff_odds(past + games, as_of=date(2014, 7, 1)).sort_by("team") for games in (own, now)
    )
    assert fr.pearson_r(ours["playoffs"], full["playoffs"]) > 0.93
