"""Every family, in every form, against R's glm, lme4 and mgcv. See scripts/conformance.R."""

import csv
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from attrs import frozen
from scipy import special, stats

import frozenrope as fr
from frozenrope.families import FAMILIES
from frozenrope.families.counting import Counting
from frozenrope.families.poisson import Poisson
from frozenrope.numeric import Design
from frozenrope.numeric.likelihoods import LOG
from tests.models.conformance_data import RESPONSES, ROWS, TERMS, N

with (Path(__file__).parent / "conformance.csv").open() as file:
    ANSWERS = {tuple(row[:3]): list(map(float, row[3:])) for row in csv.reader(file)}
LINKS = {"normal": (float, float), "binomial": (special.logit, special.expit)}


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
    assert {name.split()[0] for name in RESPONSES} == {family.name for family in FAMILIES}


@forms("plain", "shrunk")
def test_coefficients_likelihood_and_predictions(form):
    model, (to_eta, to_mean) = fitted(form, errors="classical"), link_of(form)
    a, b, *errors, likelihood, eta_error = ANSWERS[form][:6]
    spreads, close = ANSWERS[form][6:], 5e-6 if form[1] == "plain" else 2e-3
    assert model.coefficients == pytest.approx([a, b], rel=close)
    assert model.standard_errors == pytest.approx(errors, rel=close)
    assert [model.spread("g") for _ in spreads] == pytest.approx(spreads, rel=close)
    assert model.log_likelihood == pytest.approx(likelihood, abs=2e-3)
    assert model.aic == pytest.approx(2 * (2 + len(spreads)) - 2 * likelihood, abs=4e-3)
    assert model.predict(at(form)) == pytest.approx(to_mean(a + b / 2), rel=close)
    low, high = map(to_eta, model.confidence_interval(at(form)))
    freedom = math.inf if form[0] != "normal" else 12 if spreads else N - 2
    reach = stats.t.ppf(0.975, freedom) * eta_error
    assert [low, high] == pytest.approx(
        a + b / 2 + np.array([-reach, reach]), abs=10 * close * reach
    )


@forms("smooth")
def test_a_smooth(form):
    """The bases differ, so the curves agree only to a part of their error."""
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
    assert ("scaled by dispersion" in repr(usual)) == is_scaled
    assert widths[0] > 1.1 * widths[1] or not is_scaled


def test_a_link_need_not_be_canonical():
    @frozen
    class Geometric(Poisson):
        link = LOG

        def variances(self, expected, rows):
            return expected + expected**2

        def log_likelihoods(self, eta, rows):
            return stats.geom.logpmf(rows.response + 1, 1 / (1 + self.expected(eta, rows)))

        def best_log_likelihoods(self, rows):
            return stats.geom.logpmf(rows.response + 1, 1 / (1 + rows.response))

        def log_arrangements(self, rows):
            return np.zeros(rows.n)

    x, y, size = ROWS["x"], ROWS["runs"], ROWS["size"]
    ours = Counting.estimate(Geometric(), Design(("x",), (x,), y, sizes=size), "classical")
    family = sm.families.NegativeBinomial(alpha=1)
    theirs = sm.GLM(y, sm.add_constant(x), family, exposure=size).fit(tol=1e-13)
    assert ours.solution.coefficients == pytest.approx(theirs.params, rel=1e-6)
    assert ours.solution.unit_errors == pytest.approx(theirs.bse, rel=1e-6)
    assert [ours.log_likelihood, ours.deviance, ours.null_deviance] == pytest.approx(
        [theirs.llf, theirs.deviance, theirs.null_deviance]
    )
