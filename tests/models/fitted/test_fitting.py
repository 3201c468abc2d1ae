import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

import frozenrope as fr
from frozenrope import Batter, FitError, FrozenropeError, Team, category, column, fit

TEAMS = fr.teams(2013, 2014)
PLANE = {"a": [1, 0, 1, 2], "b": [0, 1, 1, 1], "y": [2, 3, 5, 7]}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict, fr.from_frame])
def test_prediction_matches_by_name(frame):
    model = fit("Y", on=["a", "B"], data=frame(PLANE))
    assert model.predict({"b": 10, column("A"): 1}) == 32
    np.testing.assert_array_equal(
        model.predict(frame({"b": [10, None], "a": [1, 1]})), [32, math.nan]
    )
    assert model["b"].estimate == model[column("b")].estimate == 3


def test_a_given_value_serves_every_term_made_of_it():
    model = fit("y", on=["x", column("x") ** 2], data={"x": [0, 1, 2, 3], "y": [1, 2, 5, 10]})
    assert model.predict({"x": 5}) == 26


def test_incomplete_rows_are_counted():
    model = fit("y", ["x"], {"x": [1, 2, None, 3, math.inf], "y": [1, 2, 3, 3, 5]})
    assert (model.n, model.rows_dropped, model.line) == (3, 2, (1, 0))
    assert "Left out 2 rows with an unknown value" in repr(model)
    assert model.residuals.labels == ("row 0", "row 1", "row 3")


def test_no_wins_is_missing_and_not_minus_infinity():
    ratio = fr.log(Team.runs / Team.runs_allowed)
    model = fit(fr.log(Team.wins / Team.losses), [ratio], fr.teams(1872))
    assert model.rows_dropped == 1
    assert "1872 Washington Nationals" not in model.residuals.labels


def test_a_level_only_in_incomplete_rows_gets_no_term():
    data = {"g": ["a", "b", "b", "c"], "y": [1, 3, 5, None]}
    assert fit("y", [category("g")], data).coefficients == (1, 3)


HITS = [Team.hits, Team.singles, Team.doubles, Team.triples, Team.home_runs]
BY_LEAGUE = fit(Team.runs, [Team.ops, Team.league], TEAMS)
SLIPS = {
    "home runs is collinear with hits, singles, doubles and triples": lambda: fit(
        Team.runs, HITS, TEAMS
    ),
    "OPS is collinear with OBP and SLG": lambda: fit(
        Team.runs, [Team.obp, Team.slg, Team.ops], TEAMS
    ),
    "given twice": lambda: fit(Team.runs, [Team.ops, Team.ops], TEAMS),
    "stat of BatterSeason, but the rows are TeamSeason": lambda: fit(
        Team.runs, [Batter.ops], TEAMS
    ),
    "must be a stat of TeamSeason": lambda: fit(Team.runs, [1], TEAMS),
    "use its .teams": lambda: fit(Team.runs, [Team.ops], fr.season(2014)),
    "only models from fit": lambda: fr.f_test(BY_LEAGUE, fr.least_squares([1, 2], [1, 2])),
    "is a label": lambda: fit(Team.runs, [Team.ops], TEAMS, weights=Team.league),
    "Did you mean 'speed'": lambda: fit("y", ["sped"], {"speed": [1], "y": [1]}),
    r"category\('g'\)": lambda: fit("y", ["g"], {"g": ["L", "R"], "y": [1, 2]}),
    "sacrifice flies is missing in every row": lambda: fit(
        Team.runs, [Team.sacrifice_flies], fr.teams(1900)
    ),
    "always 2014": lambda: fit(Team.runs, [Team.season], fr.teams(2014)),
    "errors= must be": lambda: fit(Team.runs, [Team.ops], TEAMS, errors="HC0"),
    "2 clusters": lambda: fit(Team.runs, [Team.ops], fr.teams(2014), clusters=Team.season),
    "3 values for 4 rows": lambda: fit("y", ["a"], PLANE, weights=[1, 2, 3]),
    "indexes": lambda: fit("y", ["a"], pd.DataFrame(PLANE), weights=pd.Series([1, 2, 3, 4])[::-1]),
    "needs a value for league": lambda: BY_LEAGUE.predict({Team.ops: 0.7}),
    "no term for league FL": lambda: BY_LEAGUE.predict(fr.teams(1914)),
    "OPS must be a known": lambda: BY_LEAGUE.predict({Team.ops: math.nan, Team.league: "AL"}),
    "rows are BatterSeason": lambda: BY_LEAGUE.predict(fr.batters(1871)),
    "no term 'OBP'": lambda: BY_LEAGUE[Team.obp],
    "one predictor": lambda: BY_LEAGUE.line,
    "between 0 and 1": lambda: BY_LEAGUE.confidence_intervals(95),
    "not nested": lambda: fr.f_test(
        fit(Team.runs, [Team.avg], TEAMS), fit(Team.runs, [Team.obp, Team.slg], TEAMS)
    ),
    "60 and 30 rows": lambda: fr.compare([BY_LEAGUE, fit(Team.runs, [Team.ops], fr.teams(2014))]),
    "differ in response": lambda: fr.compare([BY_LEAGUE, fit(Team.wins, [Team.ops], TEAMS)]),
}


@pytest.mark.parametrize("message", SLIPS)
def test_slips_name_their_cause(message):
    with pytest.raises(FrozenropeError, match=message):
        SLIPS[message]()


def test_a_group_that_cannot_be_fitted_stops_no_other():
    data = {
        "who": ["good"] * 3 + ["flat"] * 3 + ["few", "void", None],
        "x": [1, 2, 3, 0.1, 0.1, 0.1, 1, None, 1],
        "y": [12, 11, 10, 1, 2, 4, 1, 1, 1],
    }
    fits = fr.fit_each("y", ["x"], data, by="who")
    (row,) = fits.coefficients
    assert (row["who"], row["intercept"], row["x"], fits.rows_dropped) == ("good", 13, -1, 2)
    reasons = {each.label: each.reason for each in fits.set_aside}
    assert reasons.keys() == {"flat", "few", "void"}
    assert "constant" in reasons["flat"]
    with pytest.raises(FitError, match="constant"):
        fits["flat"]


def test_degenerate_resamples_are_dropped_and_counted():
    model = fit("y", ["x"], {"x": [0, 0, 0, 0, 1, 1], "y": [1, 2, 3, 4, 9, 8]})
    result = fr.bootstrap(model, resamples=2000)
    assert result.resamples_dropped == pytest.approx(2000 * ((2 / 3) ** 6 + (1 / 3) ** 6), rel=0.25)
    assert 4 <= result["x"].low < result["x"].high <= 8


def test_a_weighted_prediction_interval_needs_the_new_weight():
    model = fit(Team.runs, [Team.ops], TEAMS, weights=Team.wins)
    team = TEAMS[0]
    expected = model.prediction_interval({Team.ops: Team.ops(team)}, weight=team.wins)
    assert model.prediction_interval(team) == expected
    with pytest.raises(FrozenropeError, match="pass weight="):
        model.prediction_interval({Team.ops: 0.7})


def test_products_of_conditions_and_of_labels_alone():
    data = {"g": list("aabb") * 2, "h": list("xyxy") * 2, "y": [1, 2, 4, 8] * 2}
    assert fit("y", [category("g") * category("h")], data).coefficients == (1, 1, 3, 7)
    x = column("x")
    hinge = fit("y", [x, (x - 2) * (x > 2)], {"x": [0, 1, 2, 3, 4], "y": [0, 1, 2, 5, 8]})
    assert hinge.coefficients == (0, 1, 2)


def test_residuals_are_found_by_name():
    assert len(BY_LEAGUE.residuals.find("Yankees")) == 2


def test_clusters_that_are_the_terms_leave_no_error_to_estimate():
    model = fit(Team.runs, [Team.league], fr.teams(2010, 2019), clusters=Team.league)
    assert all(map(math.isnan, [*model.standard_errors, *model.p_values, model.f_statistic]))


def test_levels_span_a_constant():
    model = fit(Team.runs, [Team.league, Team.ops], fr.teams(2010, 2019), intercept=False)
    assert (round(model.r_squared, 5), "VIF" in repr(model)) == (0.90517, False)


def test_one_far_off_row_drops_no_resample():
    random = np.random.default_rng(0)
    xs = np.append(random.normal(size=59), 9_999_999)
    ys = np.append(2 * xs[:59], 0) + random.normal(size=60)
    result = fr.bootstrap(fit("y", ["x"], {"x": xs, "y": ys}), resamples=400)
    assert (result.resamples_dropped, result["x"].high) == (0, pytest.approx(2.1, abs=0.3))


@pytest.mark.parametrize("options", [{"errors": "HC1"}, {"errors": "HC3"}, {"clusters": "g"}])
def test_robust_errors_far_from_zero(options):
    xs = np.arange(40.0)
    near, far = (
        fit("y", ["x"], {"x": xs + offset, "y": xs * (1 + xs % 3), "g": xs % 7}, **options)["x"]
        for offset in (0, 1e15)
    )
    assert far.standard_error == pytest.approx(near.standard_error, rel=1e-9)


def test_a_prediction_for_one_row_of_a_frame():
    frame = pd.DataFrame(PLANE).assign(name=list("pqrs"))
    assert fit("y", ["a", "b"], frame).predict(frame.iloc[3]) == 7


def test_the_best_model_comes_first():
    ranked = fr.compare(fit(Team.runs, [rate], TEAMS) for rate in (Team.obp, Team.ops, Team.avg))
    assert [row["model"] for row in ranked] == ["OPS", "OBP", "AVG"]
