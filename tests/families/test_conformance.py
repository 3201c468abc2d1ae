"""Every family, in every form, against R's answers. See scripts/conformance.R."""

import csv
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats

import frozenrope as fr
from frozenrope.api import fitting
from frozenrope.families import FAMILIES
from frozenrope.numeric.design import smooth_basis
from tests.families.conformance_data import RESPONSES, ROWS, TERMS, N
from tests.families.gamma import Gamma

with (Path(__file__).parent / "conformance.csv").open() as file:
    ANSWERS = {tuple(row[:3]): list(map(float, row[3:])) for row in csv.reader(file)}
LINKS = {"normal": (float, float), "binomial": (special.logit, special.expit)}


@pytest.fixture(autouse=True)
def _with_gamma(monkeypatch):
    monkeypatch.setattr(fitting, "FAMILIES", (*FAMILIES, Gamma()))


def forms(*kinds):
    found = [(n, k, w) for n in RESPONSES for k in kinds for w in ("equal", "weighted")]
    return pytest.mark.parametrize("form", found, ids=" ".join)


def fitted(form, rows=ROWS, **more):
    name, kind, weights = form
    y, options = RESPONSES[name]
    options = options | TERMS[kind] | {"weights": "w" if weights == "weighted" else None} | more
    return fr.fit(y, data=rows, family=name.split()[0], **options)


def at(form):
    return {"x": 0.5} | ({"size": 10} if "exposure" in RESPONSES[form[0]][1] else {})


def link_of(form):
    size = at(form).get("size", 1)
    of_counts = (lambda mean: math.log(mean / size), lambda eta: size * math.exp(eta))
    return LINKS.get(form[0].split()[0], of_counts)


def test_no_family_is_left_out():
    checked = {"multinomial", *(name.split()[0] for name in RESPONSES)}
    assert checked == {family.name for family in fitting.FAMILIES}


@forms("plain", "shrunk")
def test_coefficients_likelihood_and_predictions(form):
    model, (to_eta, to_mean) = fitted(form, errors="classical"), link_of(form)
    a, b, *errors, likelihood, eta_error = ANSWERS[form][:6]
    spreads, close = ANSWERS[form][6:], 5e-6 if form[1] == "plain" else 2e-3
    is_shrunk_gamma = form[0] == "gamma" and spreads
    if is_shrunk_gamma:  # glmmTMB's φ is the likeliest, and ours is Pearson's, as in `glm`
        close = 3e-2
    assert model.coefficients == pytest.approx([a, b], rel=close)
    assert model.standard_errors == pytest.approx(errors, rel=close)
    assert [model.spread("g") for _ in spreads] == pytest.approx(spreads, rel=close)
    if not (is_shrunk_gamma and form[2] == "weighted"):  # R has no such likelihood
        assert model.log_likelihood == pytest.approx(
            likelihood, abs=0.2 if is_shrunk_gamma else 2e-3
        )
    parameters = 2 + len(spreads) + form[0].startswith(("negative", "gamma"))
    assert model.aic == pytest.approx(2 * parameters - 2 * model.log_likelihood)

    assert model.predict(at(form)) == pytest.approx(to_mean(a + b / 2), rel=close)
    if spreads:
        of_new_level = stats.norm(a + b / 2, *spreads).expect(to_mean, lb=a - 12, ub=a + 12)
        assert model.predict(at(form) | {"g": -1}) == pytest.approx(of_new_level, rel=2 * close)
    low, high = map(to_eta, model.confidence_interval(at(form)))
    freedom = math.inf if form[0] not in ("normal", "gamma") else 12 if spreads else N - 2
    reach = stats.t.ppf(0.975, freedom) * eta_error
    right = a + b / 2 + np.array([-reach, reach])
    assert [low, high] == pytest.approx(right, abs=10 * close * reach)


@forms("smooth")
def test_a_smooth(form, monkeypatch):
    """The bases differ, so the curves agree only to a part of their error."""
    monkeypatch.setattr(smooth_basis, "MAX_BASIS_USAGE", 1)  # R's basis never grows
    model, (to_eta, _) = fitted(form, errors="classical"), link_of(form)
    mean, error, size = ANSWERS[form]
    low, high = map(to_eta, model.confidence_interval(at(form)))
    assert to_eta(model.predict(at(form))) == pytest.approx(to_eta(mean), abs=0.8 * error)
    assert (high - low) / 2 / 1.96 == pytest.approx(error, rel=0.15)
    assert model.effective_terms == pytest.approx(size, rel=0.15)


@forms("plain", "shrunk", "smooth")
def test_a_model_is_a_value_whatever_the_order_of_its_rows(form):
    model, shuffled = fitted(form), fitted(form, ROWS.sort_by("level"))
    assert pickle.loads(pickle.dumps(model)) == model
    assert shuffled.predict(ROWS) == pytest.approx(model.predict(ROWS), rel=1e-4, abs=1e-5)
    assert model.score(ROWS).residuals["fitted"] == pytest.approx(model.predicted(ROWS))
    assert model.title in repr(model)


@forms("shrunk", "smooth")
def test_counts_allow_for_their_dispersion(form):
    usual, classical = fitted(form), fitted(form, errors="classical")
    widths = [
        np.ptp([*model.confidence_interval({**at(form), "g": 0})]) for model in (usual, classical)
    ]
    is_scaled = form[0] in ("binomial sized", "poisson", "poisson sized")
    assert ("scaled by dispersion" in repr(usual)) == (is_scaled or form[0] == "gamma")
    assert widths[0] > 1.1 * widths[1] or not is_scaled


@forms("plain")
@pytest.mark.parametrize(
    "options", [{"errors": "HC1"}, {"errors": "HC2"}, {"clusters": "g"}], ids=str
)
def test_robust_errors_leave_a_new_rows_scatter_as_it_is(form, options):
    usual, robust = (fitted(form, **more).prediction_interval(ROWS) for more in ({}, options))
    width = np.mean(usual.high - usual.low)
    assert robust.low.mean() == pytest.approx(usual.low.mean(), abs=0.03 * width)
    assert robust.high.mean() == pytest.approx(usual.high.mean(), abs=0.08 * width)


def test_a_likelihood_that_has_its_own_dispersion_is_not_scaled_again():
    small, large = (fr.fit("time", on, ROWS, family="gamma") for on in ([], ["x"]))
    rise = large.log_likelihood - small.log_likelihood
    assert fr.likelihood_ratio_test(small, large).statistic == pytest.approx(2 * rise)
    assert "qaic" not in fr.compare([small, large]).columns


@pytest.mark.parametrize("weights", [None, "w"])
def test_several_outcomes(weights):
    """A weight counts its row so many times."""
    model = fr.fit(fr.category("kind"), "x", ROWS, weights=weights)
    times = ROWS["w"].astype(int) if weights else 1
    x, kind = (np.repeat(ROWS[name], times) for name in ("x", "kind"))
    theirs = sm.MNLogit(kind, sm.add_constant(x)).fit(disp=False, tol=1e-12)
    assert model.coefficients == pytest.approx(theirs.params.T.ravel())
    assert model.covariance == pytest.approx(theirs.cov_params(), rel=1e-5)
    assert [model.log_likelihood, model.aic] == pytest.approx([theirs.llf, theirs.aic])
    assert model.null_deviance == pytest.approx(-2 * theirs.llnull)
    chances = [model.predict({"x": 0.5}, outcome) for outcome in model.outcomes]
    assert chances == pytest.approx(theirs.predict([[1, 0.5]])[0])
    assert pickle.loads(pickle.dumps(model)) == model


def draws_of(simulated, draws):
    """A row of each row's values for each draw."""
    rows = ROWS.with_columns(row=range(N))
    found = fr.simulate(y=simulated.first(), data=rows, by="row", draws=draws)
    return found["y"].reshape(draws, N)


@forms("plain", "shrunk", "smooth")
@pytest.mark.slow
def test_draws_fall_within_the_prediction_interval(form):
    model = fitted(form)
    draws, (low, high) = draws_of(model.simulated, 400), model.prediction_interval(ROWS, 0.8)
    assert np.mean((low < draws) & (draws < high)) < 0.815
    assert np.mean((low <= draws) & (draws <= high)) > 0.785
    assert draws.mean() == pytest.approx(model.predict(ROWS).mean(), abs=0.03 * draws.std())


@pytest.mark.parametrize("name", [*RESPONSES, "multinomial"])
@pytest.mark.slow
def test_simulating_and_refitting_recovers_the_truth(name):
    """A refit differs by the drawn coefficients' error, and by its own."""
    y, options = RESPONSES.get(name, ("kind", {}))
    step = fr.fit(y, "x", family=name.split()[0], **options)
    model, sizes = step(ROWS), ROWS["size"] if "trials" in options else 1
    others = {column: ROWS[column] for column in ("x", "size")}
    refits = [
        step(
            fr.from_frame(
                others | {y: draw if name in ("normal", "gamma") else np.rint(draw * sizes)}
            )
        )
        for draw in draws_of(model.simulated, 200)
    ]
    gaps = (
        np.array([own.coefficients for own in refits]) - model.coefficients
    ) / model.standard_errors
    assert abs(gaps.mean(axis=0)).max() < 0.5  # the means are unbiased, and so not their logarithms
    assert gaps.std(axis=0) == pytest.approx(np.full(gaps.shape[1], math.sqrt(2)), rel=0.17)
    for measure in ["theta"] if "negative" in name else ["dispersion", "residual_standard_error"]:
        if np.isfinite(truth := getattr(model, measure, math.nan)):
            assert np.mean([getattr(own, measure) for own in refits]) == pytest.approx(
                truth, rel=0.06
            )
