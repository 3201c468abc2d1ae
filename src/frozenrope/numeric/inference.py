"""What a solution says: standard errors, tests, intervals and measures of fit."""

import math
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np
from attrs import frozen

from frozenrope.core.display import Block, Grid, show
from frozenrope.core.errors import FrozenropeError, counted, listed, nearest
from frozenrope.core.value import Value
from frozenrope.numeric.inputs import Array, Vector
from frozenrope.numeric.simple import Line
from frozenrope.numeric.solver import Solution, norm

N = TypeVar("N", float, Vector)

INTERCEPT = "intercept"
HIGH_VIF = 100


@frozen(eq=False, repr=False)
class Interval(Value, Generic[N]):
    """Two ends, which unpack as `low, high`."""

    low: N
    high: N

    def __iter__(self) -> Iterator[N]:
        return iter((self.low, self.high))


@frozen(eq=False, repr=False)
class Coefficient(Value):
    """One term's estimate, and the test of whether it is zero."""

    name: str
    estimate: float
    standard_error: float
    t: float
    p_value: float
    degrees_of_freedom: int

    def interval(self, level: float = 0.95) -> Interval[float]:
        """The confidence interval."""
        reach = critical_t(level, self.degrees_of_freedom) * self.standard_error
        return Interval(self.estimate - reach, self.estimate + reach)

    def _blocks(self) -> Sequence[Block]:
        return [_grid([self])]


@frozen(eq=False, repr=False)
class Sandwich(Value):
    """Errors estimated from the residuals. `factor`·`factor`ᵀ is the covariance of the effects."""

    name: str
    factor: Array
    degrees_of_freedom: int


@frozen(eq=False, repr=False, kw_only=True)
class Fit(Value):
    """What every regression reports. Tuples have the intercept first, and NaN means undefined."""

    predictors: tuple[str, ...]
    has_intercept: bool
    solution: Solution
    log_weights: float = 0.0
    sandwich: Sandwich | None = None

    @property
    def terms(self) -> tuple[str, ...]:
        """The coefficients' names."""
        return (INTERCEPT,) * self.has_intercept + self.predictors

    @property
    def n(self) -> int:
        """How many rows were fitted."""
        return int(self.solution.n)

    @property
    def degrees_of_freedom(self) -> int:
        """Rows less coefficients."""
        return self.n - len(self.terms)

    @property
    def coefficients(self) -> tuple[float, ...]:
        return tuple(self.solution.coefficients.tolist())

    @property
    def intercept(self) -> float:
        """The intercept, or 0 for a fit without one."""
        return self.coefficients[0] if self.has_intercept else 0.0

    @property
    def line(self) -> Line:
        """(gradient, intercept), where there is one predictor."""
        if len(self.predictors) != 1:
            raise FrozenropeError(
                f"A line has one predictor and this fit has {len(self.predictors)}; "
                "use .coefficients."
            )
        return Line(self.coefficients[-1], self.intercept)

    @property
    def standard_errors(self) -> tuple[float, ...]:
        return tuple(self._errors_along(self.solution.whitener).tolist())

    @property
    def t_values(self) -> tuple[float, ...]:
        """Each coefficient over its standard error; undefined when y is constant."""
        if math.isnan(self.r_squared):
            return (math.nan,) * len(self.terms)
        return tuple(ratio(self.solution.coefficients, np.array(self.standard_errors)).tolist())

    @property
    def p_values(self) -> tuple[float, ...]:
        """Two-sided, from Student's t."""
        from scipy.special import stdtr

        return tuple((2 * stdtr(self._test_freedom, -np.abs(self.t_values))).tolist())

    @property
    def estimates(self) -> tuple[Coefficient, ...]:
        """Every coefficient with its test."""
        columns = self.terms, self.coefficients, self.standard_errors, self.t_values, self.p_values
        return tuple(Coefficient(*row, self._test_freedom) for row in zip(*columns, strict=True))

    def confidence_intervals(self, level: float = 0.95) -> tuple[Interval[float], ...]:
        """An interval for each coefficient."""
        return tuple(each.interval(level) for each in self.estimates)

    @property
    def residual_standard_error(self) -> float:
        return float(self.solution.residual_standard_error)

    @property
    def r_squared(self) -> float:
        """The share of variance explained; about zero, not the average, without an intercept."""
        return float(self.solution.r_squared(self.has_intercept))

    @property
    def adjusted_r_squared(self) -> float:
        scale = (self.n - self.has_intercept) / (self.degrees_of_freedom or math.nan)
        return 1 - scale * (1 - self.r_squared)

    @property
    def f_statistic(self) -> float:
        """The Wald test that every coefficient but the intercept is zero."""
        count, effects = len(self.predictors), self.solution.effects[self.has_intercept :]
        if self.sandwich is None:
            size = float(ratio(norm(effects), self.solution.residual_standard_error))
            return size * size / (count or math.nan)
        factor = self.sandwich.factor[self.has_intercept :]
        if not (count and np.isfinite(factor).all()) or np.linalg.matrix_rank(factor) < count:
            return math.nan
        return float(np.sum(np.linalg.lstsq(factor, effects)[0] ** 2) / count)

    @property
    def f_p_value(self) -> float:
        from scipy.special import fdtrc

        return float(fdtrc(len(self.predictors), self._test_freedom, self.f_statistic))

    @property
    def log_likelihood(self) -> float:
        length = float(self.solution.residual_norm)
        if not length:
            return math.nan
        per_row = math.log(2 * math.pi / self.n) + 2 * math.log(length) + 1
        return (self.log_weights - self.n * per_row) / 2

    @property
    def aic(self) -> float:
        """Akaike's criterion. Like statsmodels, and unlike R, it counts only the coefficients."""
        return 2 * len(self.terms) - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return math.log(self.n) * len(self.terms) - 2 * self.log_likelihood

    @property
    def vif(self) -> tuple[float, ...]:
        """Each predictor's variance inflation factor, in the order of `predictors`."""
        inflation = (self.solution.spreads * norm(self.solution.whitener)) ** 2
        return tuple(inflation[self.has_intercept :].tolist())

    __iter__ = None  # or else Python would try fit[0], fit[1] and so on

    def __getitem__(self, term: str) -> Coefficient:
        """A coefficient by its name."""
        return self.estimates[position_of(term, self.terms)]

    @property
    def _test_freedom(self) -> int:
        return (self.sandwich or self).degrees_of_freedom

    def _errors_along(self, directions: Array) -> Array:
        """The standard error of each row's combination of the effects."""
        if self.sandwich is None:
            return self.solution.residual_standard_error * norm(directions)
        return norm(directions @ self.sandwich.factor)

    def _band(self, matrix: Array, level: float, weight: Array | float) -> tuple[Array, Array]:
        """Limits for new observations of this weight. An infinite weight gives the line's own."""
        if np.any(weight <= 0):
            raise FrozenropeError(f"weight must be above 0, not {weight!r}.")
        of_line = self._errors_along(matrix @ self.solution.whitener)
        spread = np.hypot(of_line, self.residual_standard_error / np.sqrt(weight))
        reach = critical_t(level, self._test_freedom) * spread
        centre = matrix @ self.solution.coefficients
        return centre - reach, centre + reach

    def _heading(self) -> Sequence[Block]:
        return [f"y on {listed(self.predictors) or 'a constant'}: {counted(self.n, 'row')}"]

    def _blocks(self) -> Sequence[Block]:
        inflated = [
            f"{name} {vif:,.0f}"
            for name, vif in zip(self.predictors, self.vif, strict=True)
            if vif > HIGH_VIF
        ]
        return [
            *self._heading(),
            _grid(self.estimates),
            f"R² {show(self.r_squared)}, adjusted {show(self.adjusted_r_squared)}; "
            f"residual standard error {show(self.residual_standard_error)}",
            f"F {show(self.f_statistic)} on {len(self.predictors)} and {self._test_freedom:,} "
            f"degrees of freedom, p {show(self.f_p_value, 'p')}; "
            f"AIC {show(self.aic)}, BIC {show(self.bic)}",
            *([f"Standard errors: {self.sandwich.name}."] if self.sandwich else []),
            *([f"These terms overlap heavily (VIF): {listed(inflated)}."] if inflated else []),
        ]


@np.errstate(all="ignore")
def ratio(top: Array, bottom: Array) -> Array:
    """Division in which 0 / 0 is quietly NaN."""
    return np.asarray(top / bottom)


def position_of(name: str, terms: Sequence[str]) -> int:
    """Where a term is, whatever its letter case."""
    alike = [i for i, term in enumerate(terms) if term.casefold() == str(name).strip().casefold()]
    if name not in terms and len(alike) != 1:
        raise FrozenropeError(f"There is no term {name!r}. {nearest(str(name), terms)}")
    return terms.index(name) if name in terms else alike[0]


def tail_of(level: float) -> float:
    """The probability beyond each end of an interval."""
    if not 0 < level < 1:
        raise FrozenropeError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    return (1 - level) / 2


def critical_t(level: float, degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(degrees_of_freedom, tail_of(level)))


def _grid(estimates: Sequence[Coefficient]) -> Grid:
    def row(c: Coefficient) -> list[str]:
        test = show(c.t, "decimal"), show(c.p_value, "p")
        return [c.name, show(c.estimate), show(c.standard_error), *test, *map(show, c.interval())]

    headers = ["term", "estimate", "std error", "t", "p", "2.5%", "97.5%"]
    return Grid(headers, [row(each) for each in estimates])
