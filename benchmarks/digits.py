"""Correct digits on NIST's linear sets, under each library's default settings."""

import os
import warnings
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

from tests.nist import LINEAR, digits, linear


def nist():
    folder = os.environ.get("FROZENROPE_REFERENCE_DATA")
    if not folder:
        print("\nNIST digits are skipped: FROZENROPE_REFERENCE_DATA is not set.")
        return
    print(
        "\n| Set | frozenrope | its standard errors | statsmodels | NumPy `lstsq` | scikit-learn |"
    )
    for name in LINEAR:
        case = linear(Path(folder), name)
        ours = case.fit()
        with warnings.catch_warnings(action="ignore"):
            scores = [
                digits(each, case.coefficients) for each in (ours.coefficients, *_peers(case))
            ]
        errors = digits(ours.standard_errors, case.standard_errors)
        cells = [f"{score:.1f}" for score in scores]
        cells.insert(1, f"{errors:.1f}" if any(case.standard_errors) else "exactly 0")
        print(f"| {name} | {' | '.join(cells)} |")


def _peers(case):
    x = np.hstack([case.x ** (k + 1) for k in range(case.degree)])
    matrix = sm.add_constant(x) if case.intercept else x
    learned = LinearRegression(fit_intercept=case.intercept).fit(x, case.y)
    return (
        sm.OLS(case.y, matrix).fit().params,
        np.linalg.lstsq(matrix, case.y)[0],
        [*[learned.intercept_] * case.intercept, *learned.coef_],
    )
