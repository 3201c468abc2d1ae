"""`estimate` with the rows as a sample, against SciPy, statsmodels and published examples."""

import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import frozenrope as fr
from frozenrope import Batter, FrozenropeError, Team, category, column, count, estimate, fit

X, Y, G = column("x"), column("y"), category("g")


def test_an_average_and_a_pooled_rate():
    rows = fr.teams(2014)
    assert tuple(estimate(Team.runs.average(), rows).interval()) == approx((637.6995, 679.7005))
    pooled = estimate(Team.avg.pooled(), rows)
    assert pooled.standard_error == approx(0.00199989, rel=3e-6)
    assert "rows as a random sample" in repr(pooled)
    weighted = estimate(Team.avg.average(weights=Team.at_bats), rows)
    assert tuple(weighted.interval()) == approx(tuple(pooled.interval()))


def test_a_difference_of_groups_is_welchs_and_of_stats_is_paired():
    rows = fr.teams(2014)
    al, nl = (Team.league.eq(league) for league in ("AL", "NL"))
    found = estimate(Team.runs.average().where(al) - Team.runs.average().where(nl), rows)
    welch = stats.ttest_ind(Team.runs(rows.where(al)), Team.runs(rows.where(nl)), equal_var=False)
    assert (found.p_value, found.degrees_of_freedom) == approx((welch.pvalue, welch.df))
    assert tuple(found.interval(0.9)) == approx(welch.confidence_interval(0.9))

    found = estimate(Team.hits.average() - Team.strikeouts.average(), rows)
    paired = stats.ttest_rel(Team.hits(rows), Team.strikeouts(rows))
    assert tuple(found.interval()) == approx(paired.confidence_interval())


@pytest.mark.parametrize("made, n", [(0, 10), (1, 12), (7, 20), (5, 5), (0, 1)])
def test_a_share_has_wilsons_interval_however_it_is_written(made, n):
    rows = fr.from_frame({"x": [1] * made + [0] * (n - made)})
    right = proportion_confint(made, n, method="wilson")
    folds = [(X > 0).share(), (X > 0).count() / count(), *([X.average()] if n > 1 else [])]
    for fold in folds:
        assert tuple(estimate(fold, rows).interval()) == approx(right, abs=1e-12)
    assert tuple(estimate(100 * folds[0], rows).interval()) == approx(
        100 * np.array(right), abs=1e-9
    )


@pytest.mark.parametrize("a, m, b, n", [(56, 70, 48, 80), (0, 10, 0, 20), (10, 10, 0, 10)])
def test_a_difference_of_shares_has_newcombes_interval(a, m, b, n):
    made = [1] * a + [0] * (m - a) + [1] * b + [0] * (n - b)
    share = (X > 0).share()
    difference = share.where(G.eq("a")) - share.where(G.eq("b"))
    found = estimate(difference, {"x": made, "g": ["a"] * m + ["b"] * n})
    assert tuple(found.interval()) == approx(
        confint_proportions_2indep(a, m, b, n, method="newcomb")
    )
    assert pickle.loads(pickle.dumps(found)) == found


def test_rows_that_show_no_error_get_none():
    found = estimate(X.average(), {"x": [3, 3, 3, 5, 2, 7], "g": list("aaabcc")}, by="g")
    assert np.isnan(found["low"]).tolist() == [True, True, False]
    assert any("one row" in note for note in found.notes)


def test_a_traded_player_is_in_the_sample_of_each_of_his_teams():
    rows = fr.batters(2024)
    by_team = estimate(Batter.avg.pooled(), rows, by=Batter.team).where(column("team").eq("NYA"))
    alone = estimate(
        Batter.avg.pooled(), fr.batters(2024, stints=True).where(Batter.team.eq("NYA"))
    )
    assert (by_team["low"][0], by_team["high"][0]) == approx(tuple(alone.interval()))


@pytest.mark.parametrize(
    "fold, options, words",
    [
        (Team.runs.total(), {}, "describes exactly these rows"),
        (Team.runs.average(), {"rows": "fixed"}, "describes exactly these rows"),
        (Team.runs.median(), {}, "takes averages"),
        (abs(Team.runs.average()), {}, "takes averages"),
        (Team.runs.average(), {"rows": "all"}, "'sample' or 'fixed'"),
        (Team.runs.average(), {"level": 95}, "between 0 and 1"),
    ],
)
def test_what_has_no_error_is_refused(fold, options, words):
    with pytest.raises(FrozenropeError, match=words):
        estimate(fold, **options)


def test_an_average_of_predictions_adds_the_sampling_of_its_rows():
    model = fit(Team.runs, [Team.ops], fr.teams(2010, 2019))
    rows, average = fr.teams(2024), model.predicted.average()
    fixed = estimate(average, rows, rows="fixed")
    of_rows = stats.sem(model.predicted(rows))
    for fold in (average, model.predicted.total() / count()):
        assert estimate(fold, rows).standard_error == approx(
            np.hypot(fixed.standard_error, of_rows)
        )
    assert estimate(model.predicted.total(), rows).standard_error == approx(
        30 * fixed.standard_error
    )
    assert np.isnan(estimate(average, rows[:1]).standard_error)
    assert "doesn't include luck" in repr(fixed)


def test_a_chance_stays_between_0_and_1_as_in_its_confidence_interval():
    model = fit(Team.made_playoffs, [Team.wins], fr.teams(2010, 2019))
    rows = fr.teams(2024).sort_by(Team.name)
    found = estimate(model.predicted.total(), rows, by=Team.name)
    low, high = model.confidence_interval(rows)
    assert found["low"] == approx(low)
    assert found["high"] == approx(high)
    misses = estimate((1 - model.predicted).total(), rows, by=Team.name)
    assert misses["low"] == approx(1 - high)
    sampled = estimate(model.predicted.average(), fr.teams(2022, 2024), by=Team.franchise)
    assert sampled["low"].min() >= 0
    assert sampled["high"].max() <= 1


def test_the_level_is_kept_without_by():
    found = fr.pipe(fr.teams(2014), estimate(Team.runs.average(), level=0.5))
    runs = Team.runs(fr.teams(2014))
    assert tuple(found.interval()) == approx(
        stats.t.interval(0.5, 29, runs.mean(), stats.sem(runs))
    )
    assert "25%" in repr(found)


def test_a_blank_total_is_explained_first():
    rows = fr.teams(2016, 2017)
    model = fit(Team.wins, [Team.payroll], rows)
    total = model.predicted.total()
    for result in (
        estimate(total, rows),
        estimate(total, rows, by=Team.year),
        rows.summarise(total),
    ):
        assert repr(result).startswith("A total is blank")
        assert "model.rows" in "".join(result.notes)
    assert "Left out 30 rows from" in repr(estimate(model.predicted.average(), rows))


def test_any_use_of_the_response_is_refused():
    rows = fr.teams(2014)
    model = fit(Team.win_percentage, [Team.run_differential], rows)
    for luck in (Team.wins - model.predicted * Team.games, Team.losses + model.predicted):
        with pytest.raises(FrozenropeError, match="observed response"):
            estimate(luck.total(), rows, by=Team.name)
    assert estimate((model.predicted * (Team.losses + Team.wins)).total(), rows).t > 10
    on_base = fit(Team.obp, [Team.strikeouts], rows)
    with pytest.raises(FrozenropeError, match="observed response"):
        estimate((Team.hits - on_base.predicted * Team.at_bats).total(), rows)


def test_a_small_group_less_all_is_as_uncertain_as_it_less_the_rest():
    rows = {"x": np.random.default_rng(0).normal(size=60), "n": np.arange(60)}
    average = X.average()
    for size in (3, 10):
        few = column("n") < size
        less_all = estimate(average.where(few) - average, rows)
        less_rest = estimate(average.where(few) - average.where(~few), rows)
        assert less_all.p_value == approx(less_rest.p_value, rel=0.1)
    assert np.isnan(estimate(average.where(column("n").eq(0)) - average, rows).standard_error)


def test_a_ratio_of_shares_has_one_interval_however_it_is_written():
    rows = {"x": [1] * 2 + [0] * 18 + [1] * 7 + [0] * 13, "g": [0] * 20 + [1] * 20}
    a, b = ((X > 0).share().where(G.eq(g)) for g in (0, 1))
    (a_low, a_high), (b_low, b_high) = (proportion_confint(k, 20, method="wilson") for k in (2, 7))
    low = 2 / 7 / np.exp(np.hypot(np.log(0.1 / a_low), np.log(b_high / 0.35)))
    high = 2 / 7 * np.exp(np.hypot(np.log(a_high / 0.1), np.log(0.35 / b_low)))
    for fold, right in [
        (a / b, (low, high)),
        (b / a, (1 / high, 1 / low)),
        (fr.log(a / b), np.log([low, high])),
        ((a - b) / b, (low - 1, high - 1)),
    ]:
        assert tuple(estimate(fold, rows).interval()) == approx(right)


def test_a_clustered_average_has_the_error_of_a_regression_on_a_constant():
    rows = fr.teams(2010, 2019)
    clusters = np.unique(Team.franchise(rows), return_inverse=True)[1]
    reference = sm.OLS(Team.wins(rows), np.ones(300)).fit(
        cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True
    )
    answer = estimate(Team.wins.average(), rows, clusters=Team.franchise)
    assert tuple(answer.interval()) == approx(reference.conf_int()[0])
    assert fr.pipe(rows, estimate(Team.wins.average(), clusters="franchise")) == answer


def test_repeated_players_get_a_note_whose_remedy_gives_the_error_of_their_careers():
    seasons, rate = fr.batters(2015, 2019), fr.Batter.walk_rate.pooled()
    assert "clusters='player_id'" in estimate(rate, seasons).notes[-1]
    assert "clusters" not in str(estimate(rate, seasons, by=fr.Batter.season))
    of_careers = estimate(rate, seasons.total_by(fr.Batter.player))
    clustered = estimate(rate, seasons, clusters="player_id")
    assert clustered.standard_error == approx(of_careers.standard_error)


def test_a_clustered_shares_interval_covers_the_truth():
    random, players = np.random.default_rng(0), np.repeat(range(25), 12)
    covered = []
    for _ in range(400):
        hits = random.random(300) < random.beta(2, 8, 25)[players]
        rows = {"player": players, "hit": hits * 1}
        low, high = estimate(fr.column("hit").eq(1).share(), rows, clusters="player").interval()
        assert 0 < low < high < 1
        covered.append(low < 0.2 < high)
    assert np.mean(covered) == approx(0.95, abs=0.03)


def test_clusters_are_refused_for_rows_that_are_not_a_sample():
    rows = fr.teams(2010, 2019)
    model = fit(Team.runs, Team.ops, rows)
    with pytest.raises(fr.FrozenropeError, match="Give clusters= to fit"):
        estimate(model.predicted.total(), rows, clusters=Team.franchise)


def test_an_average_of_the_same_rows_is_not_taken_for_a_constant():
    rows = fr.teams(2019)
    above = (Team.runs - Team.runs.average().over()).named("above")
    with pytest.raises(FrozenropeError, match="subtract two folds"):
        estimate(above.average(), rows, by=Team.league)
    al = rows.with_columns(above).where(Team.league.eq("AL"))
    assert estimate(above.average(), al).standard_error == approx(stats.sem(Team.runs(al)))
