"""Powers of the year are nearly collinear. They give the centred powers' answer, or are refused."""

import numpy as np
import pytest
from pytest import approx

import frozenrope as fr
from frozenrope import Team, fit


def powers(x, degree):
    return [x, *(x**power for power in range(2, degree + 1))]


def test_a_shrunk_cubic_has_lmertests_errors():
    rows = fr.teams(1990, 2024)
    model = fit(Team.runs_per_game, powers(Team.year, 3), rows, shrink=[Team.franchise])
    # From lmerTest, with the year centred at 2007.
    assert model.contrast(Team.year, 2024, 2000).standard_error == approx(0.0516, abs=1e-4)
    assert list(model.confidence_interval({Team.year: 2010})) == approx([4.438, 4.611], abs=1e-3)
    assert model[Team.year**3].degrees_of_freedom == approx(995.5, abs=0.5)


@pytest.mark.parametrize(
    "options", [{}, {"family": "poisson", "exposure": Team.games}], ids=["normal", "poisson"]
)
def test_a_shrunk_parabola_for_each_league_is_the_same_centred_or_not(options):
    rows = fr.teams(2015, 2024)

    def interval(x):
        terms = [Team.league, x, x**2, Team.league * x, Team.league * x**2]
        model = fit(Team.home_runs, terms, rows, shrink=[Team.franchise], **options)
        return list(model.confidence_interval(rows[0]))

    assert interval(Team.year) == approx(interval(Team.year - 2020), rel=1e-4)


@pytest.mark.parametrize(("first", "degree"), [(2010, 3), (1980, 4), (1950, 4)])
def test_the_marginal_effect_is_the_polynomials_derivative(first, degree):
    rows = fr.teams(first, 2019)
    years = Team.year(rows)
    curve = np.polynomial.Polynomial.fit(years, Team.runs_per_game(rows), degree)
    effect, centred = (
        fit(Team.runs_per_game, powers(x, degree), rows).marginal_effect(Team.year)
        for x in (Team.year, Team.year - 2000)
    )
    assert effect.standard_error == approx(centred.standard_error, rel=0.005)
    assert effect.estimate == approx(curve.deriv()(years).mean(), abs=effect.standard_error / 200)


def test_what_rounding_would_spoil_is_refused():
    terms = powers(Team.year, 4)
    with pytest.raises(fr.FitError, match=r"(?i)centre"):
        fit(Team.runs_per_game, terms, fr.teams(2010, 2019), shrink=[Team.franchise])
    with pytest.raises(fr.FrozenropeError, match="swamp a derivative"):
        fit(Team.runs_per_game, terms, fr.teams(2010, 2019)).marginal_effect(Team.year)
