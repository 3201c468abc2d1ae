import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import frozenrope as fr
from tests import nist

FITS = {
    "least_squares": fr.least_squares,
    "polynomial": lambda xs, ys, **options: fr.polynomial_regression(xs, ys, 1, **options),
    "Moments": lambda xs, ys, **options: fr.Moments.of(xs, ys, **options).fit(),
    "fit": lambda xs, ys, **options: fr.fit("y", ["x"], {"x": xs, "y": ys}, **options),
}
LINES = {name: lambda xs, ys, fit=fit: fit(xs, ys).line for name, fit in FITS.items()}
LINES["linear_regression"] = fr.linear_regression
each_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
each_line = pytest.mark.parametrize("line", LINES.values(), ids=LINES)


@each_line
@pytest.mark.parametrize("copies", [1, 20_000])
def test_exact_lines(line, copies):
    def of(xs, ys):
        return line(np.tile(xs, copies), np.tile(ys, copies))

    assert of([1, 2, 3], [12, 11, 10]) == (-1, 13)
    assert of([1, 2, 4], [0.1] * 3) == (0, 0.1)
    assert of([1, 2], [3, 5]) == (2, 1)
    assert of(4e9 + np.arange(4), [0, 2, 4, 6]) == (2, -8e9)
    for flat in ([0.1] * 3, [0.3, 0.1 + 0.2, 0.3], [0] * 3):
        with pytest.raises(fr.FitError, match="constant"):
            of(flat, [1, 2, 4])


@each_line
def test_one_point_is_too_few(line):
    with pytest.raises(fr.FitError, match="at least 2"):
        line([1], [2])


@each_fit
def test_what_is_undefined_is_nan_and_prints_as_a_dash(fit):
    two, flat = fit([1, 2], [3, 5]), fit([1, 2, 4], [0.1] * 3)
    assert all(
        map(math.isnan, [*two.standard_errors, *two.p_values, *flat.p_values, flat.r_squared])
    )
    assert "nan" not in f"{two}{flat}"


@each_fit
def test_weights(fit):
    assert fit([0, 1, 2], [0, 0, 3], weights=[1, 1, 4]).line == (12 / 7, -4 / 7)
    dropped = fit([0, 1, 2, 9], [0, 0, 3, 9], weights=[1, 1, 4, 0])
    assert (dropped.n, dropped.line) == (3, (12 / 7, -4 / 7))
    with pytest.raises(fr.FrozenropeError, match=r"position 1.*negative"):
        fit([0, 1, 2], [0, 0, 3], weights=[1, -1, 4])


@each_fit
def test_units_change_no_test(fit):
    xs, ys = np.array([1, 2, 3, 5, 8.0]), [2, 1, 4, 4, 9]
    assert fit(xs * 1e-8, ys).p_values == pytest.approx(fit(xs, ys).p_values, rel=1e-12)


def test_unlike_scales():
    rows = [[5e7, 0.32], [1e8, 0.34], [1.5e8, 0.31], [2e8, 0.33]]
    found = fr.least_squares(rows, [645, 690, 635, 680]).coefficients
    assert found[1:] == pytest.approx((1e-7, 2000), rel=1e-12, abs=0)


@pytest.mark.parametrize("n", [50, 50_000])
def test_collinear_columns_are_named(n):
    a, b, c = np.random.default_rng(0).normal(size=(3, n))
    frame = pd.DataFrame({"obp": a, "age": c, "slg": b, "ops": a + b})
    with pytest.raises(fr.FitError, match="ops is collinear with obp and slg,"):
        fr.least_squares(frame, a * c)
    assert "VIF" in repr(fr.least_squares(frame.assign(ops=frame.ops.round(3)), a * c))


@pytest.mark.parametrize("name", nist.LINEAR)
def test_nist(reference, name):
    case = nist.linear(reference, name)
    result = case.fit()
    assert nist.digits(result.coefficients, case.coefficients) >= 13
    assert nist.digits(result.standard_errors, case.standard_errors) >= 10


def test_an_ill_conditioned_polynomial_is_exact():
    years = range(1990, 2026)
    truth = (7, -3, 2, -1, 1)
    ys = [sum(c * year**k for k, c in enumerate(truth)) for year in years]
    curve = fr.polynomial_regression(years, ys, 4)
    assert curve.coefficients == truth
    assert curve.at(2) == 17


@pytest.mark.parametrize("offset", [0, 10, 1e3, 4e9])
@pytest.mark.parametrize("overlap", [0, 1e5])
def test_long_inputs_keep_their_digits(offset, overlap):
    random = np.random.default_rng(1)
    shared, x, z, noise = random.normal(size=(4, 70_001))
    rows = np.column_stack([x + overlap * shared, z + overlap * shared]).round(1) + offset
    ys = 5 + rows @ [2, -3] + noise
    exact = fr.Moments.of(rows, ys).fit()
    found = fr.least_squares(rows, ys)
    assert found.coefficients[1:] == pytest.approx(exact.coefficients[1:], rel=1e-10)
    assert found.standard_errors == pytest.approx(exact.standard_errors, rel=1e-9)
    xs = rows[:, 0].copy()
    assert fr.linear_regression(xs, ys) == pytest.approx(
        fr.Moments.of(xs, ys).fit().line, rel=1e-10
    )


@pytest.mark.parametrize("n", [40, 40_000])
@pytest.mark.parametrize("intercept", [True, False])
def test_against_statsmodels(n, intercept):
    random = np.random.default_rng(2)
    rows, weights = random.normal(3, 1, (n, 4)), random.uniform(1, 4, n)
    ys = 2 + rows @ [1, 2, 3, 4] + random.normal(size=n)
    matrix = sm.add_constant(rows) if intercept else rows
    ours = fr.least_squares(rows, ys, intercept=intercept, weights=weights)
    theirs = sm.WLS(ys, matrix, weights).fit()
    assert (*ours.coefficients, *ours.standard_errors, ours.r_squared, ours.aic) == pytest.approx(
        (*theirs.params, *theirs.bse, theirs.rsquared, theirs.aic), rel=1e-9
    )
    limits = theirs.get_prediction(matrix[:3], weights=2).conf_int(obs=True)
    np.testing.assert_allclose([*ours.prediction_interval(rows[:3], weight=2)], limits.T, rtol=1e-9)
    np.testing.assert_allclose(ours.residuals(rows, ys), theirs.resid, atol=1e-9)


def test_a_frames_columns_are_matched_by_name():
    result = fr.least_squares(pd.DataFrame({"a": [1, 0, 1, 2], "b": [0, 1, 1, 1]}), [2, 3, 5, 7])
    assert result.predict(pd.DataFrame({"b": [10], "a": [1]})).tolist() == [32]
    assert result.predict([{"b": 10, "a": 1}]) == result.predict({"b": 10, "a": 1}) == [32]
    with pytest.raises(fr.FrozenropeError, match="a and b"):
        result.predict(pd.DataFrame({"b": [10], "c": [1]}))


def test_a_line_is_a_tuple():
    line = fr.Line(2.0, 1.0)
    assert line == (2, 1)
    assert [line.at(x) for x in (3, np.float32(3), np.array(3), Fraction(3))] == [7.0] * 4
    assert not line.at([1]).flags.writeable


def test_rows_that_have_names_are_matched_by_them():
    model = fr.least_squares(pd.DataFrame({"a": [1, 0, 1, 2], "b": [0, 1, 1, 1]}), [3, 4, 6, 8])
    new = pd.DataFrame({"b": [10], "a": [1]})
    for rows in [new.iloc[0]], new.itertuples(index=False):
        assert model.predict(rows) == pytest.approx([33])
