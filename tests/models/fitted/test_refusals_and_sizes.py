"""Models that have no honest answer or are too large are refused, and their neighbours are not."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import frozenrope as fr
from frozenrope import Batter, FitError, FrozenropeError, Team, category, column, fit, versus

X, Z = column("x"), column("z")


def test_the_response_is_no_term():
    with pytest.raises(FitError, match="runs is the response"):
        fit(Team.runs, [Team.runs, Team.ops], fr.teams(2014))
    with pytest.raises(FitError, match="is the response"):
        fit(Team.ops, [fr.spline(Team.slg + Team.obp, 2)], fr.teams(2014))


def test_weights_alone_dont_identify_a_spread():
    with pytest.raises(FitError, match="Each player has only one row"):
        fit(
            Batter.woba,
            [],
            fr.batters(2024),
            weights=Batter.plate_appearances,
            shrink=Batter.player,
        )


def test_a_term_is_not_tested_without_its_product_with_a_label():
    model = fit(Team.runs, [Team.ops, Team.league, Team.league * Team.ops], fr.teams(2010, 2019))
    with pytest.raises(FrozenropeError, match="only to the reference level"):
        model.test(Team.ops)
    assert model.test(Team.ops, Team.ops * Team.league).p_value < 1e-9


def test_commuted_products_are_one_term():
    rows = fr.teams(2010, 2019)
    products = [(Team.ops, Team.era), (Team.league, Team.walks)]
    first = fit(Team.wins, [a * b for a, b in products], rows)
    second = fit(Team.wins, [b * a for a, b in products], rows)
    table = fr.side_by_side({"first": first, "second": second})
    assert [row._cells[1] for row in table] == [row._cells[2] for row in table]
    assert first[Team.era * Team.ops] == first[Team.ops * Team.era]


@pytest.mark.parametrize("family", ["normal", "binomial"])
def test_versus_with_no_intercept_is_as_with_each_game_seen_from_both_sides(family):
    random = np.random.default_rng(0)
    a = random.integers(12, size=400)
    b = (a + random.integers(1, 12, size=400)) % 12
    lead = (a - b) / 5 + random.logistic(size=400)
    y = lead > 0 if family == "binomial" else lead
    sides = versus("a", "b")
    model = fit("y", [], {"a": a, "b": b, "y": y}, shrink=sides, intercept=False, family=family)
    effects, spread = model.effects(sides)["effect"], model.spread(sides)
    design = np.eye(12)[a] - np.eye(12)[b]
    if family == "normal":
        scores = (y - design @ effects) / model.residual_standard_error**2
    else:
        scores = y - stats.logistic.cdf(design @ effects)
    assert design.T @ scores == approx(effects / spread**2, abs=1e-5)
    assert model.terms == ()
    assert "Spread" in repr(model)
    chances = model.predict({"a": [3, 7], "b": [7, 3]})
    assert chances.sum() == approx(1 if family == "binomial" else 0, abs=1e-9)
    low, high = model.confidence_interval({"a": 7, "b": 3})
    assert low < chances[1] < high
    assert fr.simulate(y=model.simulated.average(), data=model.rows)["y"].mean() == approx(
        y.mean(), abs=0.2
    )


def test_a_negative_binomial_of_a_few_huge_counts():
    x, y = stats.norm.ppf((np.arange(150) + 0.5) / 150).round(2), np.zeros(150)
    y[[3, 99, 119]] = 100, 300, 300
    model = fit("y", "x", {"x": x, "y": y}, family="negative_binomial")
    assert [*model.coefficients, model.log_likelihood] == approx(
        [1.5089, 0.2367, -37.1196], abs=6e-5
    )


def test_theta_has_the_error_of_mass_and_a_test_at_its_boundary():
    rows = {"x": range(1, 13), "y": [0, 1, 0, 3, 7, 2, 0, 12, 5, 0, 9, 21]}
    poisson, wider = (fit("y", "x", rows, family=name) for name in ("poisson", "negative_binomial"))
    assert (wider.theta, wider.theta_standard_error) == approx((1.019377, 0.6542391), rel=1e-4)
    test = fr.likelihood_ratio_test(poisson, wider)
    assert (test.statistic, test.p_value) == approx(
        (17.27064, stats.chi2.sf(17.27064, 1) / 2), rel=1e-5
    )
    test = fr.likelihood_ratio_test(fit("y", [], rows, family="poisson"), wider)
    assert test.p_value == approx(stats.chi2.sf(test.statistic, [1, 2]).mean())
    with pytest.raises(FrozenropeError, match="not nested"):
        fr.likelihood_ratio_test(fit("y", [X, X**2, X**3], rows, family="poisson"), wider)


def test_models_that_are_too_large_are_refused_at_a_stated_limit():
    random = np.random.default_rng(0)
    rows = {
        name: random.integers(n, size=50_000)
        for name, n in zip("abcdw", (5000, 5000, 100, 5, 2), strict=True)
    }
    rows["e"] = rows["a"] % 1000
    with pytest.raises(FitError, match="at most 3,000"):
        fit("w", [], rows, family="binomial", shrink=versus("a", "b"))
    with pytest.raises(FitError, match=r"100 outcomes.*at most 43"):
        fit(category("c"), "w", rows)
    with pytest.raises(FitError, match="at most 3,000"):
        fit(category("d"), category("e"), rows)


@pytest.mark.parametrize("family", ["normal", "poisson"])
def test_two_shrunk_labels_that_make_the_same_groups_are_refused(family):
    rows, franchise = fr.teams(2014, 2019), fr.Team.franchise
    for twin in (fr.Team.team_id, franchise * fr.Team.league):
        with pytest.raises(fr.FitError, match="make the same groups"):
            fr.fit(fr.Team.wins, [], rows, family=family, shrink=[franchise, twin])
