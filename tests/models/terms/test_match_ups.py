"""`versus` gives a team one effect, whichever side it is on."""

import numpy as np
import pytest
from pytest import approx

import frozenrope as fr


def test_a_team_is_the_same_as_a_number_on_one_side_and_as_text_on_the_other():
    random = np.random.default_rng(0)
    home = random.integers(4, size=40)
    away = (home + random.integers(1, 4, 40)) % 4
    rows = {"home": home / 2, "away": away / 2, "y": home - away + random.normal(size=40)}
    away_as_text = fr.category("away").map({0.0: "0", 0.5: "0.5", 1.0: "1", 1.5: "1.5"})

    def effects(teams):
        return fr.fit("y", [], rows, shrink=teams).effects(teams)["effect"]

    assert effects(fr.versus("home", away_as_text)) == approx(effects(fr.versus("home", "away")))


@pytest.mark.parametrize("other_name", ["Dodgers", "LAD", "Los Angeles Dodgers", "lan"])
def test_a_club_under_another_name_is_not_taken_for_a_newcomer(other_name):
    rows = {"on": [f"2024-04-{day:02}" for day in range(1, 25)]}
    rows |= {"at": ["LAN", "CHN", "NYA"] * 8, "v": ["CHN", "NYA", "LAN"] * 8}
    rows |= dict(zip(["r", "ra"], np.random.default_rng(0).integers(1, 9, (2, 24)), strict=True))
    games = fr.games_of(rows, date="on", home="at", visitor="v", home_runs="r", visitor_runs="ra")
    home, visitor = fr.Games.home.team, fr.Games.visitor.team
    match_ups = fr.fit(fr.Games.home.runs, [], games, shrink=fr.versus(home, visitor))
    seasons = fr.fit(fr.Team.runs, [], fr.teams(2021, 2024), shrink=fr.Team.team_id)

    with pytest.raises(fr.FrozenropeError, match="give 'LAN'"):
        match_ups.predict({home: "CHN", visitor: other_name})
    with pytest.raises(fr.FrozenropeError, match="give 'LAN'"):
        seasons.predict({fr.Team.team_id: other_name})
