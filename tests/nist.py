"""Reading NIST's reference sets, for the tests and the benchmarks."""

import math
import re
from typing import NamedTuple

import numpy as np

from frozenrope import least_squares, polynomial_regression

LINEAR = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
LINEAR += [f"Wampler{i}" for i in range(1, 6)]
UNIVARIATE = ["Lew", "Lottery", "Mavro", "Michelso", "PiDigits"] + [
    f"NumAcc{i}" for i in range(1, 5)
]


class Linear(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    intercept: bool
    coefficients: list[float]
    standard_errors: list[float]

    @property
    def degree(self):
        return len(self.coefficients) - self.intercept if self.x.shape[1] == 1 else 1

    def fit(self):
        if self.degree > 1:
            return polynomial_regression(self.x[:, 0], self.y, self.degree)
        return least_squares(self.x, self.y, intercept=self.intercept)


def linear(folder, name):
    text = (folder / "nist" / "linear" / f"{name}.dat").read_text()
    indexes, estimates, errors = zip(
        *re.findall(r"^\s+B(\d+)\s+(\S+)\s+(\S+)", text, re.M), strict=True
    )
    data = np.loadtxt(text.splitlines()[60:])
    return Linear(
        data[:, 1:], data[:, 0], indexes[0] == "0", [*map(float, estimates)], [*map(float, errors)]
    )


def univariate(folder, name):
    """The values, their certified mean and their certified standard deviation."""
    text = (folder / "nist" / "univariate" / f"{name}.dat").read_text()
    mean, deviation = (float(re.search(rf"\b{label}:\s+(\S+)", text)[1]) for label in ("ybar", "s"))
    return [float(word) for word in re.split(r"-{5,}", text)[-1].split()], mean, deviation


def digits(found, certified):
    """Correct digits in the worst figure, from 0 to the 15 that are certified. Zeros have none."""
    worst = max(
        (abs(f - c) / abs(c) for f, c in zip(found, certified, strict=True) if c), default=0
    )
    return 0.0 if math.isnan(sum(found)) else max(0.0, -math.log10(max(worst, 1e-15)))
