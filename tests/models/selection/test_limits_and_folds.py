"""Intervals as stats, random folds, and pictures of a model with some terms held."""

import numpy as np
import pytest

import frozenrope as fr
from frozenrope import FrozenropeError, Team, fit

CLUBS = fr.teams(2010, 2014)
MODEL = fit(Team.runs, [Team.obp, Team.slg, Team.league], CLUBS, weights=Team.games)


def test_the_ends_of_intervals_are_stats():
    for interval in (MODEL.confidence_interval, MODEL.prediction_interval):
        for stat, end in zip(interval(level=0.8), interval(CLUBS, 0.8), strict=True):
            assert stat(CLUBS) == pytest.approx(end)
    assert len(CLUBS.where(Team.runs > MODEL.prediction_interval().high)) < 8


def test_a_forecasts_interval():
    back = fit(Team.wins.next, [Team.wins.now], CLUBS.consecutive())
    ends = [end(CLUBS[0]) for end in back.forecast_interval()]
    assert ends == pytest.approx(list(back.prediction_interval({Team.wins.now: CLUBS[0].wins})))


def test_a_fold_for_each_row_gives_press():
    line = fit(Team.runs, [Team.ops], CLUBS[:20]).residuals
    press = line["residual"] / (1 - line["leverage"])
    held_out = fr.cross_validate(Team.runs, [Team.ops], CLUBS[:20], folds=20)
    assert held_out.rmse == pytest.approx(np.sqrt(np.mean(press**2)))


def test_folds_are_seeded_and_keep_groups_whole():
    def run(**options):
        return fr.cross_validate(Team.runs, [Team.ops], CLUBS, **options)

    assert run().folds["n"].tolist() == [15] * 10
    assert run(seed=1) == run(seed=1) != run(seed=2)
    assert run(by=Team.franchise, folds=4).folds["n"].tolist() == [40, 40, 35, 35]


def test_a_picture_holds_further_terms_and_says_so():
    at = {Team.slg: 0.4, Team.league: "AL"}
    (chart,) = fr.plot(MODEL, at=at)._panels
    points, curve, _ = chart.layers
    assert len(points.xs) == 72
    assert curve.ys[0] == pytest.approx(MODEL.predict({**at, Team.obp: curve.xs[0]}))
    assert "at SLG 0.4 and league AL" in chart.title
    assert "at league NL" in fr.heat_map(MODEL, at={Team.league: "NL"})._panels[0].title
    with pytest.raises(FrozenropeError, match="at="):
        fr.heat_map(MODEL)


@pytest.mark.parametrize("errors", ["HC1", "HC2", "HC3"])
def test_robust_errors_do_not_change_how_models_rank(errors):
    regulars = fr.batters(2023, 2024).where(fr.Batter.plate_appearances >= 200)
    choices = [[fr.Batter.iso], [fr.Batter.iso, fr.Batter.season]]

    def ranked(**options):
        options |= {"trials": fr.Batter.plate_appearances}
        return fr.compare(fr.fit(fr.Batter.strikeouts, on, regulars, **options) for on in choices)

    assert ranked(errors=errors) == ranked()


def test_a_forecasts_interval_that_needs_next_seasons_trials_names_a_remedy_that_works():
    games = Team.games.next
    back = fit(Team.wins.next, [Team.wins.now], CLUBS.consecutive(), trials=games)
    with pytest.raises(FrozenropeError, match="use prediction_interval"):
        back.forecast_interval()
    low, high = back.prediction_interval({Team.wins.now: 81, games: 162})
    assert low < 0.5 < high
