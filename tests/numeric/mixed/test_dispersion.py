"""When a shrunk model of counts has a dispersion, and what it is."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import frozenrope as fr


def test_large_counts_that_scatter_less_than_a_poissons_have_a_dispersion_under_one():
    random = np.random.default_rng(0)
    g = np.repeat(np.arange(10), 40)
    # A binomial's variance is 1 - p times its mean.
    counts = random.binomial(random.integers(40, 120, 10)[g], 0.7)
    model = fr.fit("y", [], {"y": counts, "g": g}, family="poisson", shrink="g")
    assert model.dispersion == approx(0.3, rel=0.2)


def test_small_counts_are_never_taken_to_scatter_less_than_a_poissons():
    """Pearson's figure runs low where each row says little, and would narrow every interval."""
    random = np.random.default_rng(0)
    g = np.repeat(np.arange(10), 40)
    counts = random.binomial(random.integers(1, 5, 10)[g], 0.7)
    model = fr.fit("y", [], {"y": counts, "g": g}, family="poisson", shrink="g")
    assert model.dispersion == 1


def test_where_nearly_every_level_is_one_row_the_effect_is_the_only_dispersion():
    random = np.random.default_rng(0)
    g = np.arange(100) % 96
    rows = {"y": random.poisson(30 * random.lognormal(0, 0.5, 100)), "g": g}
    usual, classical = (
        fr.fit("y", [], rows, family="poisson", shrink="g", errors=errors)
        for errors in (None, "classical")
    )
    assert usual.spread("g") == approx(classical.spread("g"))
    assert "scaled by dispersion" not in repr(usual)


def test_scaled_tests_beside_a_smooth_lose_a_degree_of_freedom_for_each_unshrunk_term():
    """Those terms are the intercept, x, and the smooth's straight part."""
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 20))
    rows = {"x": x, "z": z, "y": random.poisson(10 * np.exp(x / 5 + np.sin(2 * z)))}
    slope = fr.fit("y", ["x", fr.smooth("z")], rows, family="poisson")["x"]
    assert slope.p_value == approx(2 * stats.t.sf(abs(slope.t), 20 - 3))


@pytest.mark.parametrize("term", [fr.smooth("x"), fr.ridge("x", "z")], ids=["smooth", "ridge"])
def test_a_penalised_dispersion_is_pearsons_over_the_rows_less_the_effective_terms(term):
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 40))
    y = 3 * random.poisson(10 * np.exp(np.sin(x)))
    rows = {"x": x, "z": z, "y": y}

    model = fr.fit("y", term, rows, family="poisson")

    means = model.predict(rows)
    pearson = np.sum((y - means) ** 2 / means)
    assert model.dispersion == approx(pearson / (40 - model.effective_terms), rel=1e-3)


@pytest.mark.parametrize("unit", [1e-8, 0.01, 1e4])
def test_the_unit_of_the_weights_changes_nothing_when_errors_are_scaled(unit):
    random = np.random.default_rng(0)
    g, x, weights = np.repeat(range(30), 10), random.normal(size=300), random.uniform(1, 2, 300)
    rows = {"g": g, "x": x, "y": random.poisson(np.exp(x / 3 + random.normal(0, 0.5, 30)[g]))}

    def figures(weights):
        model = fr.fit("y", "x", rows, family="poisson", shrink="g", weights=weights)
        return [model.spread("g"), model["x"].estimate, model["x"].standard_error]

    assert figures(unit * weights) == approx(figures(weights), rel=1e-6)


def test_a_shrunk_model_with_scaled_errors_has_no_likelihood():
    random = np.random.default_rng(0)
    g = np.repeat(np.arange(20), 20)
    means = np.exp(3 + random.normal(0, 0.5, 20)[g] + random.normal(0, 0.3, 400))
    rows = {"y": random.poisson(means), "g": g, "x": random.normal(size=400)}
    scaled = fr.fit("y", [], rows, family="poisson", shrink="g")
    larger = fr.fit("y", "x", rows, family="poisson", shrink="g")
    classical = fr.fit("y", "x", rows, family="poisson", shrink="g", errors="classical")
    assert np.isnan([scaled.log_likelihood, scaled.aic, scaled.bic]).all()
    assert "AIC" not in repr(scaled)
    assert "AIC" in repr(classical)
    assert fr.compare([scaled, larger]).columns == ("model", "deviance", "qaic")
    with pytest.raises(fr.FrozenropeError, match='errors="classical"'):
        fr.compare([scaled, classical])
