"""Chances, counts, curves and large labels, against statsmodels and R."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats

import frozenrope as fr
from frozenrope import Batter, FitError, FrozenropeError, Team, category, column, fit, spline

RANDOM = np.random.default_rng(0)
N = 400
FRAME = pd.DataFrame(
    {
        "x": RANDOM.normal(size=N),
        "far": 2000 + RANDOM.normal(size=N),
        "g": RANDOM.choice(list("abc"), N),
        "club": RANDOM.integers(25, size=N),
        "size": RANDOM.integers(1, 30, N),
    }
)
SCORE = 0.8 * FRAME.x - 0.5 * (FRAME.far - 2000) + (FRAME.g == "b") - 0.5
FRAME["won"] = (RANDOM.logistic(size=N) < SCORE).astype(int)
FRAME["hits"] = RANDOM.binomial(FRAME["size"], 1 / (1 + np.exp(-SCORE + RANDOM.normal(size=N))))
ON = [category("g"), "x", "far"]
KINDS = {
    "chance": ("won", {"family": "binomial"}, "won", {"family": sm.families.Binomial()}),
    "trials": (
        "hits",
        {"trials": "size"},
        "hits + I(size - hits)",
        {"family": sm.families.Binomial()},
    ),
    "count": (
        "hits",
        {"family": "poisson", "exposure": "size"},
        "hits",
        {"family": sm.families.Poisson(), "exposure": FRAME["size"]},
    ),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


def close(ours, theirs, rtol=1e-8):
    np.testing.assert_allclose(ours, theirs, rtol=rtol, atol=1e-12)


def ours(kind, on=ON, data=FRAME, **more):
    y, options, _, _ = KINDS[kind]
    return fit(y, on, data, **options, **more)


def theirs(kind, on="g + x + far", **more):
    _, _, y, options = KINDS[kind]
    return smf.glm(f"{y} ~ {on}", FRAME, **options).fit(tol=1e-14, **more)


@each_kind
def test_against_statsmodels(kind):
    a, b = ours(kind, errors="classical"), theirs(kind)
    close([a.coefficients, a.standard_errors, a.z_values], [b.params, b.bse, b.tvalues])
    close(a.p_values, b.pvalues, 1e-6)
    close(
        [a.deviance, a.null_deviance, a.aic, a.dispersion],
        [b.deviance, b.null_deviance, b.aic, b.pearson_chi2 / b.df_resid],
    )
    close([[*each] for each in a.confidence_intervals()], b.conf_int())
    limits = b.get_prediction(FRAME, exposure=KINDS[kind][3].get("exposure")).summary_frame()
    close(a.predict(FRAME), limits["mean"])
    close([*a.confidence_interval(FRAME)], limits[["mean_ci_lower", "mean_ci_upper"]].T)
    close(a.residuals["leverage"], b.get_hat_matrix_diag(), 1e-7)
    assert pickle.loads(pickle.dumps(a)) == a


@each_kind
def test_other_errors(kind):
    plain = theirs(kind)
    close(
        ours(kind, errors="scaled").standard_errors,
        plain.bse * math.sqrt(plain.pearson_chi2 / plain.df_resid),
    )
    assert ours(kind) == ours(kind, errors="classical" if kind == "chance" else "scaled")
    close(
        ours(kind, errors="HC1").standard_errors,
        theirs(kind, cov_type="HC0").bse * math.sqrt(N / (N - 5)),
        1e-6,
    )
    close(
        ours(kind, clusters="club", errors="CR1").standard_errors,
        theirs(kind, cov_type="cluster", cov_kwds={"groups": FRAME.club}).bse,
        1e-6,
    )


@each_kind
def test_nested_models_and_ranking(kind):
    small, large = (ours(kind, on, errors="classical") for on in (["x"], ON))
    test, fall = (
        fr.likelihood_ratio_test(small, large),
        theirs(kind, "x").deviance - theirs(kind).deviance,
    )
    close([test.statistic, test.p_value, test.extra_terms], [fall, stats.chi2.sf(fall, 3), 3], 1e-6)
    assert fr.compare([small, large])[0]["model"] == "g, x and far"
    with pytest.raises(FrozenropeError, match="not nested"):
        fr.likelihood_ratio_test(ours(kind, [column("x") ** 2]), ours(kind))


@each_kind
def test_groups_folds_and_resamples(kind):
    y, options, _, _ = KINDS[kind]
    fits = fr.fit_each(y, ["x"], FRAME, by="g", **options)
    alone = ours(kind, ["x"], FRAME[FRAME.g == "b"])
    close(
        [fits.coefficients[1][n] for n in ("x", "x se")],
        [alone["x"].estimate, alone["x"].standard_error],
    )
    held_out = fr.cross_validate(y, ["x"], FRAME, by="g", **options)
    close(
        held_out.residuals["fitted"][-(FRAME.g == "c").sum() :],
        ours(kind, ["x"], FRAME[FRAME.g != "c"]).predict(FRAME[FRAME.g == "c"]),
    )
    draws = np.random.default_rng(3).integers(N, size=(5, N), dtype=np.uint32)
    close(
        fr.bootstrap(ours(kind), resamples=5, seed=3).draws,
        [ours(kind, data=FRAME.iloc[rows]).coefficients for rows in draws],
        1e-7,
    )


def test_scores_of_chances():
    model = ours("chance")
    score, p, y = model.score(FRAME), model.predict(FRAME), FRAME.won.to_numpy()
    pairs = stats.mannwhitneyu(p[y == 1], p[y == 0]).statistic / (y.sum() * (N - y.sum()))
    close(
        [score.log_loss, score.brier_score, score.auc],
        [-np.log(np.where(y, p, 1 - p)).mean(), ((p - y) ** 2).mean(), pairs],
    )
    close(model.odds_ratios[1:], np.exp(theirs("chance").params[1:]))


def test_a_rate_ratio_of_two_groups_is_the_ratio_of_their_rates():
    rows = {"n": [2, 4, 9, 15], "games": [1, 2, 1, 3], "x": [0, 0, 1, 1]}
    model = fit("n", ["x"], rows, family="poisson", exposure="games")
    close(model.rate_ratios, [6 / 3, (24 / 4) / (6 / 3)])


def test_long_fits_start_from_a_few_rows_and_end_in_the_same_place():
    random = np.random.default_rng(1)
    rows = random.normal(size=(60_000, 3))
    won = random.logistic(size=len(rows)) < rows @ [1, -2, 0.5]
    a = fit("y", list("abc"), dict(zip("abcy", [*rows.T, won], strict=True)), family="binomial")
    b = sm.Logit(won, sm.add_constant(rows)).fit(disp=False, tol=1e-13)
    close([a.coefficients, a.standard_errors], [b.params, b.bse])


X = [1, 2, 3, 4, 5, 6]
NOISE = [3, 1, 4, 1, 5, 9]
SLIPS = {
    "separated perfectly by x:": lambda: fit(column("x") > 3, ["x"], {"x": X}),
    "by x: that picks": lambda: fit(
        "y", ["x"], {"x": [1, 2, 3, 3, 4, 5], "y": [0, 0, 0, 1, 1, 1]}, family="binomial"
    ),
    "by a and b": lambda: fit(
        column("a") > column("b"), ["a", "b"], FRAME.assign(a=FRAME.x, b=FRAME.far - 2000)
    ),
    "by g = c": lambda: ours("chance", data=FRAME.assign(won=FRAME.won * (FRAME.g != "c"))),
    "by g:": lambda: ours("count", data=FRAME.assign(hits=FRAME.hits * (FRAME.g != "a"))),
    "same in every row": lambda: fit(column("x") > 0, ["x"], {"x": X}),
    "family='binomial'.*family='normal'": lambda: fit("y", ["x"], {"x": X, "y": [True, False] * 3}),
    "0 or 1": lambda: fit("x", [], {"x": X}, family="binomial"),
    "more than n, and row 0": lambda: fit("y", [], {"n": X, "y": NOISE}, trials="n"),
    "whole number": lambda: fit(column("x") / 4, [], {"x": X}, family="poisson"),
    "exposure= goes with": lambda: fit("x", [], {"x": X}, exposure="x"),
    "needs a value for size": lambda: ours("count", ["x"]).predict({"x": 1}),
    "likelihood_ratio_test": lambda: fr.f_test(ours("chance", []), ours("chance")),
    "different values of x": lambda: fit("y", [spline("x", 6)], {"x": X, "y": NOISE}),
}


@pytest.mark.parametrize("message", SLIPS)
def test_slips_name_their_cause(message):
    with pytest.raises(FrozenropeError, match=message):
        SLIPS[message]()


@pytest.mark.parametrize("far", [1e3, 1e7, 1e12])
def test_a_far_off_row_is_no_separation(far):
    rows = {"x": X, "y": [0, 1, 0, 0, 1, 1]}
    more = {"x": [*X, far], "y": [*rows["y"], 1]}
    close(*(fit("y", ["x"], each, family="binomial").coefficients for each in (more, rows)))


def test_the_straight_line_is_still_there():
    assert fit(column("x") > 3, ["x"], {"x": X}, family="normal").line == pytest.approx(
        (9 / 35, -0.4)
    )


def test_playoffs_on_wins():
    model = fit(Team.made_playoffs, [Team.wins], fr.teams(1996, 2025, exclude=[2020]))
    close(
        [*model.coefficients, *model.standard_errors],
        [-46.7356468, 0.529692186, 4.04819265, 0.0458983874],
        1e-6,
    )
    assert round(model.predict({Team.wins: 88}), 6) == 0.469355


def test_strikeouts_vary_more_than_trials_allow():
    rows = fr.batters(2024).where(Batter.plate_appearances >= 100)
    scaled, plain = (
        fit(Batter.strikeouts, [Batter.age], rows, trials=Batter.plate_appearances, errors=e)
        for e in (None, "classical")
    )
    assert (
        round(scaled.dispersion, 2),
        round(scaled.p_values[1], 2),
        round(plain.p_values[1], 4),
    ) == (7.95, 0.19, 0.0002)


def test_home_runs(reference):
    balls, angle = (
        fr.read_table(reference / "savant/balls_in_play_2021_2023.parquet"),
        column("launch_angle"),
    )
    model = fit("HR", ["launch_speed", angle, angle**2], balls, family="binomial")
    close(
        [model.n, *model.coefficients, model.deviance],
        [245_228, -70.9220721, 0.412237150, 1.89307740, -0.0303200926, 29864.6005],
        1e-7,
    )


def test_rs_own_examples(reference):
    breaks, claims = (
        fr.read_table(reference / f"r/{name}.csv") for name in ("warpbreaks", "Insurance")
    )
    quasi = fit("breaks", [category("wool"), category("tension")], breaks, family="poisson")
    close(
        [quasi["wool = B"].estimate, quasi["wool = B"].standard_error, quasi.deviance],
        [-0.2059884426, 0.10646089437, 210.3918888],
        1e-5,
    )
    exposed = fit(
        "Claims",
        [*map(category, ["District", "Group", "Age"])],
        claims,
        family="poisson",
        exposure="Holders",
        errors="classical",
    )
    close(
        [exposed["District = 4"].estimate, exposed.deviance, exposed.aic],
        [0.23420532798, 51.42003275, 388.741554],
    )


REGULARS = fr.batters(1990, 2024).where(Batter.plate_appearances >= 100)


def ageing(*on, **options):
    return fit(Batter.woba, on, REGULARS, weights=Batter.plate_appearances, **options)


def test_a_spline_has_rs_knots_and_keeps_them():
    curve = ageing(spline(Batter.age, 4))
    close(
        [curve.predict({Batter.age: age}) for age in (21, 27, 50)],
        [0.32757674, 0.33049736, 0.33230690],
        1e-7,
    )
    close(curve.predict(REGULARS[:3]), curve.predict(REGULARS)[:3])


def test_splines_multiply():
    table = FRAME.assign(y=FRAME.x * (FRAME.far - 2000) + (FRAME.g == "b") * FRAME.x)
    a, b, g = spline("x", 3), spline("far", 2), category("g")
    model = fit("y", [a, b, a * b, g, g * a], table)
    assert len(model.terms) == 1 + 3 + 2 + 6 + 2 + 6
    assert model.predict({"x": 9, "far": 2002, "g": "b"}) == pytest.approx(27)


def test_a_term_for_every_player():
    model = ageing(Batter.age, Batter.age**2, Batter.player)
    age, square = model[Batter.age], model[Batter.age**2]
    close(
        [model.n, age.estimate, age.standard_error, square.estimate],
        [15_044, 0.01730925323, 0.000891209486, -0.000320803870],
    )
    assert len(repr(model).splitlines()) < 14
    with pytest.raises(FitError, match="year is collinear with the intercept, player and age"):
        ageing(Batter.player, Batter.age, Batter.year)


@pytest.mark.parametrize(
    "options",
    [{}, {"errors": "HC1"}, {"errors": "HC3"}, {"clusters": "club"}, {"family": "poisson"}],
)
@pytest.mark.parametrize("intercept", [True, False])
def test_a_large_label_gives_what_its_columns_would(options, intercept, monkeypatch):
    table = FRAME.assign(who=np.arange(N) % 60, hits=FRAME.hits + 1)

    def figures():
        model = fit(
            "hits",
            ["x", category("who"), category("g"), "far"],
            table,
            weights="size",
            intercept=intercept,
            **options,
        )
        whole = [model.r_squared, model.f_statistic] if isinstance(model, fr.Model) else []
        return [
            *model.coefficients,
            *model.standard_errors,
            *model.vif,
            *whole,
            model.aic,
            *model.confidence_interval(table[:9]).low,
            *model.residuals["cooks_distance"],
        ]

    eliminated = figures()
    monkeypatch.setattr("frozenrope.numeric.least_squares.solve.MAX_DENSE_COEFFICIENTS", 100)
    close(eliminated, figures(), 1e-7)


def test_resamples_that_lack_some_of_many_levels():
    table = FRAME.assign(who=np.arange(N) % 100)
    result = fr.bootstrap(fit("hits", ["x", category("who")], table), resamples=4, seed=3)
    draws = np.random.default_rng(3).integers(N, size=(4, N), dtype=np.uint32)
    close(
        result.draws[:, 1],
        [smf.ols("hits ~ x + C(who)", table.iloc[rows]).fit().params.x for rows in draws],
    )


def test_models_of_different_exposures_are_not_nested():
    rows, runs = fr.teams(2019, 2020), fr.Team.runs
    plain = fr.fit(runs, [], rows, family="poisson")
    exposed = fr.fit(runs, [fr.Team.ops], rows, family="poisson", exposure=fr.Team.games)
    with pytest.raises(fr.FrozenropeError, match="not nested"):
        fr.likelihood_ratio_test(plain, exposed)
