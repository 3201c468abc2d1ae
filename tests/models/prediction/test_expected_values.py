"""A prediction of a shrunk count or chance is an expected value, and draws average to it."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import frozenrope as fr
from frozenrope import Batter, FitError, FrozenropeError, Team, column, estimate, fit, simulate

PA = Batter.plate_appearances


def rare_counts(random, players=400, first=0):
    talent = np.repeat(random.normal(size=players), 4)
    size = random.integers(20, 200, len(talent))
    means = 0.008 * size * np.exp(talent)
    who = first + np.repeat(np.arange(players), 4)
    return {"who": who, "size": size, "y": random.poisson(means)}, means


def test_sacrifice_hits_add_up():
    model = fit(Batter.sacrifice_hits, [], fr.batters(2024), trials=PA, shrink=Batter.player)
    assert estimate((model.predicted * PA).total(), model.rows).estimate == approx(452, rel=0.02)
    draws = simulate(hits=(model.simulated * PA).total(), data=model.rows)
    assert draws["hits"].mean() == approx(452, rel=0.02)


def test_a_rare_event_adds_up_with_two_crossed_labels():
    regulars = fr.batters(2021, 2024).where(PA >= 502)
    labels = [Batter.player, Batter.season]
    model = fit(Batter.stolen_bases, [Batter.age], regulars, trials=PA, shrink=labels)
    predicted = (model.predicted * PA)(regulars).sum()
    assert predicted == approx(Batter.stolen_bases(regulars).sum(), rel=0.02)


def test_each_level_is_near_its_posterior_mean_by_quadrature():
    rows, _ = rare_counts(np.random.default_rng(0))
    model = fit("y", [], rows, family="poisson", exposure="size", shrink="who", errors="classical")
    effects = np.linspace(-8, 8, 2001)
    rates = np.exp(model.intercept + effects)
    counts, sizes = (rows[name].reshape(-1, 4).sum(axis=1, keepdims=True) for name in ("y", "size"))
    posterior = stats.poisson.pmf(counts, sizes * rates) * stats.norm.pdf(
        effects, 0, model.spread("who")
    )
    right = posterior @ rates / posterior.sum(axis=1)
    assert model.predict({"who": range(400), "size": [1] * 400}) == approx(right, rel=0.005)
    new = np.exp(model.intercept + model.spread("who") ** 2 / 2)
    assert model.predict({"who": -1, "size": 1}) == approx(new)
    assert model.predicted_without("who")(model.rows) == approx(
        np.exp(model.intercept) * rows["size"]
    )


def test_a_new_levels_chance_averages_over_its_intercept_and_slope():
    random = np.random.default_rng(0)
    who, x = np.repeat(np.arange(60), 40), random.normal(size=2400)
    a, b = random.normal(size=(2, 60))
    rows = {"who": who, "x": x, "y": random.random(2400) < special.expit(a[who] - 1 + b[who] * x)}
    label = fr.category("who")
    model = fit("y", "x", rows, family="binomial", shrink=[label, label * column("x")])
    s, t, r = (
        model.spread(label),
        model.spread(label * column("x")),
        model.correlation(label * column("x")),
    )
    eta = stats.norm(model.intercept + model.coefficients[1], np.sqrt(s**2 + t**2 + 2 * r * s * t))
    assert model.predict({"x": 1, "who": -1}) == approx(eta.expect(special.expit), rel=1e-5)
    assert model.predicted_without(label)(fr.from_frame({"x": [1]})) == approx(
        model.predict({"x": 1})
    )
    assert model.predicted(model.rows).sum() == approx(rows["y"].sum(), rel=0.01)


@pytest.mark.slow
def test_a_total_for_new_players_is_unbiased_and_covered():
    random = np.random.default_rng(0)
    ratios, are_covered = [], []
    for _ in range(150):
        (rows, _), (new, means) = rare_counts(random), rare_counts(random, 200, first=1000)
        model = fit("y", [], rows, family="poisson", exposure="size", shrink="who")
        found = estimate(model.predicted.total(), new)
        low, high = found.interval()
        ratios.append(found.estimate / means.sum())
        are_covered.append(low <= means.sum() <= high)
    assert np.mean(ratios) == approx(1, abs=0.05)
    assert np.mean(are_covered) >= 0.92


def test_separate_calls_agree_with_one_call():
    model, rows = fit(Team.wins, [Team.run_differential], fr.teams(2010, 2019)), fr.teams(2024)
    wins = model.simulated.total()
    a, b = (
        simulate(w=wins, data=rows.where(Team.franchise.eq(t)), draws=4000)["w"]
        for t in ("NYY", "BAL")
    )
    gap = np.diff(
        model.predicted(rows.find("Orioles"))[0:1].tolist()
        + model.predicted(rows.find("Yankees")).tolist()
    )
    right = stats.norm.cdf(gap[0] / model.residual_standard_error / np.sqrt(2))
    assert np.mean(a > b) == approx(right, abs=0.02)


def test_separate_calls_share_the_draws_of_the_coefficients():
    model = fit("y", [], {"y": np.arange(10)})
    a, b = (
        simulate(y=model.simulated.average(), data={"x": range(n)}, draws=300)["y"]
        for n in (2000, 5000)
    )
    assert np.corrcoef(a, b)[0, 1] > 0.98


def test_fractional_trials_and_next_seasons_can_be_simulated():
    model = fit(Batter.strikeouts, [], fr.batters(2024), trials=PA, shrink=Batter.player)
    rows = fr.projected_batters(2025).top(50, PA)
    draws = simulate(k=(model.simulated * PA).total(), data=rows)["k"]
    assert draws.mean() == approx((model.predicted * PA).total()(rows), rel=0.005)

    ahead = fit(Team.wins.next, [Team.wins.now], fr.teams(2010, 2019).consecutive())
    draws = simulate(wins=ahead.simulated.total(), data=fr.teams(2024), by=Team.league)
    right = ahead.forecast.total()(fr.teams(2024)) / 2
    assert draws["wins"].mean() == approx(right, rel=0.005)


def test_prediction_intervals_cover_regulars_and_part_timers_alike():
    model = fit(Batter.strikeouts, [], fr.batters(2015, 2023), trials=PA)
    low, high = model.prediction_interval()
    is_covered = (Batter.strikeout_rate >= low) & (Batter.strikeout_rate <= high)
    assert is_covered.share()(fr.batters(2024, 2025).where(PA >= 500)) == approx(0.95, abs=0.02)

    random = np.random.default_rng(0)
    n = random.choice([50, 600], 8000)
    shares = random.binomial(n, random.beta(12, 40, len(n))) / n
    rows = {"n": n, "made": np.rint(shares * n)}
    low, high = fit("made", [], rows, trials="n").prediction_interval(rows)
    is_covered = (low <= shares) & (shares <= high)
    assert [is_covered[n == 50].mean(), is_covered[n == 600].mean()] == approx(
        [0.96, 0.95], abs=0.015
    )


def test_clustered_errors_cant_be_simulated():
    model = fit(Team.runs, [Team.ops], fr.teams(2010, 2019), clusters=Team.franchise)
    with pytest.raises(FitError, match="shrink="):
        simulate(model.simulated.total(), data=model.rows)


def test_too_many_draws_are_refused_at_once():
    model = fit(Batter.hits, [PA], fr.batters(2024))
    with pytest.raises(FrozenropeError, match="at most 50,000,000"):
        simulate(model.simulated.total(), data=model.rows, draws=10**9)
    with pytest.raises(FrozenropeError, match="draws times groups"):
        simulate(model.simulated.total(), data=model.rows, by=Batter.player, draws=10**6)
    with pytest.raises(FrozenropeError, match="resamples can be at most"):
        fr.bootstrap(model, resamples=10**9)


@pytest.mark.parametrize("options", [{"family": "poisson", "exposure": "size"}, {"trials": "size"}])
def test_one_new_levels_estimate_has_its_confidence_interval(options):
    rows, _ = rare_counts(np.random.default_rng(0))
    if "trials" in options:
        rows["y"] = np.rint(rows["size"] * special.expit(np.log(rows["y"] + 0.5))).astype(int)
    model, new = fit("y", [], rows, shrink="who", **options), {"who": [-1], "size": [100]}
    low, high = model.confidence_interval(new)
    assert tuple(estimate(model.predicted.total(), new).interval()) == approx(
        (low[0], high[0]), rel=0.01
    )


def test_a_row_of_no_trials_adds_nothing_to_a_simulated_total():
    rows = fr.batters(2024)
    model = fit(Batter.strikeouts, [Batter.age], rows, trials=PA)
    draws = simulate(k=(model.simulated * PA).total(), data=rows, draws=200)["k"]
    assert draws.mean() == approx(Batter.strikeouts.total()(rows), rel=0.005)
    assert (draws == np.rint(draws)).all()


def test_an_estimate_from_a_shrunk_model_says_which_levels_it_is_about():
    rows = fr.teams(2014, 2019)
    model = fit(Team.wins, [Team.ops], rows, shrink=Team.franchise)
    average = model.predicted.average()
    assert "for the levels of shrink=" in repr(estimate(average, rows, rows="fixed"))
    assert "in clusters, by franchise" in repr(estimate(average, rows))
    clustered = estimate(average, rows, clusters=Team.franchise)
    assert estimate(average, rows).standard_error == clustered.standard_error
    assert "in clusters" not in repr(estimate(average, rows.find("Yankees")))
    assert (estimate(average, rows, by=Team.franchise)["standard_error"] > 0).all()


@pytest.mark.slow
def test_an_average_prediction_of_a_shrunk_model_covers_the_populations_mean():
    random, group, are_covered = np.random.default_rng(0), np.repeat(np.arange(12), 20), []
    for _ in range(400):
        x = random.normal(size=240)
        y = 1 + 0.5 * x + random.normal(size=12)[group] + random.normal(size=240)
        model = fit("y", ["x"], {"x": x, "y": y, "g": group}, shrink="g")
        low, high = estimate(model.predicted.average(), model.rows).interval()
        are_covered.append(low < 1 < high)
    assert 0.92 < np.mean(are_covered) < 0.98
