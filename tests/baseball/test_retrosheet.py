from datetime import date

import pytest

import frozenrope as fr
from frozenrope import Games, read_game_log, season, standings
from tests.inputs import game

LOG = (
    game(18710504, "BS1", "TRO", 9, 1, hits=12)
    + game(18710505, "TRO", "BS1", 4, 4)
    + game(18710705, "BS1", "TRO", 8, 2, "H")
    + game(18710706, "TRO", "BS1", 1, 5, "T")
    + game(18710707, "TRO", "BS1", 0, 3)
)


def records(s):
    return [(t.name, t.games, t.wins, t.losses, t.runs) for t in s.teams]


def test_ties_forfeits_and_unknowns(saved):
    games = read_game_log(saved(LOG))
    assert [g.winner for g in games] == ["visitor", None, "home", None, "home"]
    assert (games[0].visitor.hits, games[1].visitor.hits, games[0].attendance) == (12, None, None)
    assert records(standings(games)) == [
        ("Boston Red Stockings", 5, 2, 1, 29),
        ("Troy Haymakers", 5, 1, 2, 8),
    ]
    assert standings(games).teams[0].hits is None


def test_some_of_the_games(saved):
    games = read_game_log(saved(LOG))
    assert [r[1:] for r in records(standings(games, side="home"))] == [(3, 1, 0, 12), (2, 1, 1, 3)]
    for early in (Games.month < 7, Games.date < date(1871, 7, 1)):
        assert [r[1:] for r in records(standings(games.where(early)))] == [
            (2, 1, 0, 13),
            (2, 0, 1, 5),
        ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LOG[:-40], "row 5 has"),
        (LOG + game(18711399, "A", "B", 1, 2), "row 6, field 1"),
        (LOG + game(18710801, "A", "B", 1, -1), "row 6, field 11"),
        ("Tm,R,H\na,1,2\n", "read_table"),
        ("", "empty"),
        (LOG + LOG, "row 6 repeats"),
        (LOG + game(18720501, "A", "B", 1, 2), "1871 and 1872"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(fr.FrozenropeError, match=message):
        standings(read_game_log(saved(text)))


@pytest.mark.parametrize(("year", "games"), [(2014, 2430), (1919, 1118)])
def test_real_logs_give_the_bundled_season(reference, year, games):
    log = read_game_log(reference / f"retrosheet/GL{year}.TXT")
    assert len(log) == games
    assert records(standings(log)) == records(season(year))
    assert standings(log).line == season(year).line


def test_1871s_forfeits(reference):
    log = read_game_log(reference / "retrosheet/GL1871.TXT")
    assert len(log) == 127
    assert [t.wins for t in standings(log).teams] == [t.wins for t in season(1871).teams]
