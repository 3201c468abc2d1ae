"""The contract of every result."""

import copy
import pickle

import attrs
import numpy as np
import pytest

import frozenrope as fr
from frozenrope import Batter, Team

TEAMS = fr.teams(2013, 2014)


def model():
    return fr.fit(Team.runs, on=[Team.ops, Team.league], data=TEAMS, errors="HC3")


def chance():
    return fr.fit(Team.made_playoffs, on=[Team.ops], data=TEAMS)


RESULTS = {
    "Line": lambda: fr.linear_regression([1, 2], [3, 5]),
    "Regression": lambda: fr.least_squares([1, 2], [3, 5]),
    "Polynomial": lambda: fr.polynomial_regression([1, 2, 4], [3, 5, 6], 2),
    "Coefficient": lambda: fr.least_squares([1, 2], [3, 5])["x"],
    "Interval": lambda: model().prediction_interval(TEAMS),
    "Moments": lambda: fr.Moments.of([1, 2], [3, 5]),
    "Step": lambda: next(fr.gradient_descent([1, 2], [3, 5])),
    "Season": lambda: fr.season(1932, leagues="all"),
    "Table": lambda: fr.batters(1871).top(3, Batter.ops),
    "Table of pairs": lambda: TEAMS.consecutive(),
    "TeamSeason": lambda: fr.teams(1871)[0],
    "Pair": lambda: TEAMS.consecutive()[0],
    "Row": lambda: fr.from_frame({"a": [1.0], "b": [None]})[0],
    "Stat": lambda: fr.log(Team.ops),
    "Condition": lambda: Team.league.eq("AL") & (Team.ops > 0.7),
    "Model": model,
    "Residual": lambda: fr.season(2014).above[0],
    "Score": lambda: model().score(fr.teams(2015)),
    "CrossValidation": lambda: fr.cross_validate(Team.runs, [Team.ops], TEAMS, by=Team.season),
    "FTest": lambda: fr.f_test(fr.fit(Team.runs, [], TEAMS), fr.fit(Team.runs, [Team.ops], TEAMS)),
    "Fits": lambda: fr.fit_each(Team.runs, [Team.ops], TEAMS, by=Team.franchise),
    "Bootstrap": lambda: fr.bootstrap(model(), resamples=20),
    "Fold": lambda: (fr.fold(fr.pearson_r, Team.ops, Team.runs) / fr.count()).where(Team.wins > 1),
    "Window": lambda: Team.runs.lag(1) - Team.runs.average().over(Team.season),
    "Summary": lambda: TEAMS.summarise(Team.runs.median(), by=Team.league),
    "Groups": lambda: TEAMS.group_by(Team.league, Team.season),
    "Prediction": lambda: model().predicted,
    "ChanceModel": chance,
    "ChanceScore": lambda: chance().score(fr.teams(2015)),
    "CountModel": lambda: fr.fit(Team.runs, [fr.spline(Team.ops, 2)], TEAMS, family="poisson"),
    "ShrunkModel": lambda: fr.fit(Team.runs, [], TEAMS, shrink=[Team.franchise]),
    "Projection": lambda: fr.projected_batters(1875, method="marcel"),
    "Heat map": lambda: fr.heat_map(fr.fit(Team.runs, [Team.obp, Team.slg], TEAMS)),
    "Plot": lambda: fr.plot(fr.fit(Team.runs, [Team.obp, Team.slg], TEAMS)),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_frozen_comparable_picklable_and_readable(make):
    result = make()
    for twin in (make(), pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert twin == result
        assert hash(twin) == hash(result)
        parts = attrs.astuple(twin, recurse=False) if attrs.has(type(twin)) else twin
        assert not any(isinstance(part, np.ndarray) and part.flags.writeable for part in parts)
    assert result != fr.season(1999)
    assert " at 0x" not in repr(result)
    first = attrs.fields(type(result))[0].name if attrs.has(type(result)) else "gradient"
    with pytest.raises(AttributeError):
        setattr(result, first, None)


def test_results_that_differ_are_unequal():
    assert fr.season(2013) != fr.season(2014)
    assert fr.least_squares([1, 2], [3, 5]) != fr.least_squares([1, 2], [3, 6])
    assert TEAMS.sort_by(Team.runs) != TEAMS


def test_a_result_keeps_none_of_the_callers_arrays():
    xs, ys = np.array([1.0, 2, 4]), np.array([1.0, 3, 4])
    fitted, picture = fr.fit("y", ["x"], {"x": xs, "y": ys}), fr.points(xs, ys)
    ys[0] = 99
    assert fitted.residuals[0].actual == 1
    assert picture == fr.points([1, 2, 4], [1, 3, 4])
