"""What every regression reports of its coefficients: standard errors, tests and intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from attrs import field, frozen

from frozenrope.core import Block, FrozenropeError, Grid, Value, counted, listed, nearest, show
from frozenrope.numeric.design.inputs import Array
from frozenrope.numeric.design.linear_algebra import ratio
from frozenrope.numeric.design.matrix import Design
from frozenrope.numeric.inference.delta_method import robust_row_errors
from frozenrope.numeric.inference.intervals import IntervalMethod
from frozenrope.numeric.inference.student_t import (
    critical_value,
    critical_values,
    tail_of,
    two_sided_p_value,
)
from frozenrope.numeric.results.estimate import Estimate

N = TypeVar("N", covariant=True)

DEFAULT_LEVEL = 0.95
MIN_REPORTED_VIF = 100  # at which overlap makes a standard error ten times as large
MAX_COVARIANCE_TERMS = 5_000  # whose covariance matrix takes 200 MB


@frozen(eq=False, repr=False)
class Interval(Value, Generic[N]):
    """The two ends of an interval, which unpack as `low, high`.

    The ends are numbers for one figure, arrays for many rows, or stats if a model was asked for an
    interval with nothing to predict at.

    Attributes:
        low: The lower end.
        high: The upper end.

    Examples:
        >>> low, high = estimate(Team.runs.average(), teams(2014)).interval()
        >>> round(low), round(high)
        (638, 680)
    """

    low: N
    high: N

    def __iter__(self) -> Iterator[N]:
        return iter((self.low, self.high))


@frozen(eq=False, repr=False)
class Coefficient(Value):
    """One estimate with its standard error, and the test of whether it is zero.

    `model[term]`, `estimate`, `marginal_effect` and `contrast` all give one. It prints as one row
    of a model's summary, with its interval and any notes. A figure that is undefined is NaN, and
    prints as a dash.

    Attributes:
        name: The name of the term, or of whatever else was estimated.
        estimate: The figure itself.
        standard_error: How far the estimate would typically be from the truth.
        t: The estimate over its standard error.
        p_value: The chance of an estimate at least this far from 0, either way, if the truth were
            0.
        degrees_of_freedom: Those of Student's t for the test and the interval. They are infinite
            where the normal distribution is used.
        level: The confidence level of the interval that it prints.
        notes: Sentences that say what the interval allows for, and anything else to bear in mind.

    Examples:
        >>> slope = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))[Team.ops]
        >>> slope.name, round(slope.estimate), round(slope.standard_error)
        ('OPS', 1993, 38)
    """

    name: str
    estimate: float
    standard_error: float
    t: float
    p_value: float
    degrees_of_freedom: float
    level: float = field(default=DEFAULT_LEVEL, kw_only=True)  # of the interval that it prints
    notes: tuple[str, ...] = field(default=(), kw_only=True, eq=False)
    _method: IntervalMethod | None = field(default=None, kw_only=True)  # None is ± t errors
    _lines_above: tuple[str, ...] = field(default=(), kw_only=True, eq=False)
    _lines_below: tuple[str, ...] = field(default=(), kw_only=True, eq=False)

    @property
    def z(self) -> float:
        """The same as `t`, under the name that it has when the degrees of freedom are infinite.

        Examples:
            >>> playoffs = fit(Team.made_playoffs, on=[Team.wins], data=teams(2010, 2019))
            >>> round(playoffs[Team.wins].z, 1)
            6.2
        """
        return self.t

    def interval(self, level: float | None = None) -> Interval[float]:
        """Return the confidence interval: the range of true values that agree with the data.

        Args:
            level: The confidence level, between 0 and 1. By default it is this estimate's `level`.

        Raises:
            FrozenropeError: If `level` is not between 0 and 1.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> [round(end) for end in model[Team.ops].interval(0.9)]
            [1930, 2055]
        """
        level = self.level if level is None else level
        if self._method is not None:
            low, high = self._method.limits(level)
            return Interval(low.item(), high.item())
        half_width = critical_value(level, self.degrees_of_freedom) * self.standard_error
        return Interval(self.estimate - half_width, self.estimate + half_width)

    def _blocks(self) -> Sequence[Block]:
        return [*self._lines_above, _coefficient_grid([self]), *self._lines_below]


@frozen(eq=False, repr=False, kw_only=True)
class Inference(Value):
    """The base of every regression, with its coefficients and their errors and tests.

    A figure for each coefficient comes in a tuple, in the order of `terms`, so the intercept's is
    first. A figure that is undefined is NaN, and prints as a dash.

    Attributes:
        coefficients: The estimate for each of `terms`.
        standard_errors: How far each coefficient would typically be from the truth.
        covariance: The coefficients' covariance matrix, as a read-only array. It is refused for
            over 5,000 terms.
        t_values: Each coefficient over its standard error. They are NaN if the response never
            varies.
        p_values: The two-sided p-value of each coefficient, for the hypothesis that it is truly 0.
    """

    _estimate: Estimate

    @property
    def terms(self) -> tuple[str, ...]:
        """The coefficients' names, with "intercept" first if the fit has one.

        Every tuple of figures for the coefficients is in this order.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
            >>> model.terms
            ('intercept', 'OPS', 'league = NL')
        """
        return self._estimate.terms

    @property
    def has_intercept(self) -> bool:
        """Whether the fit has an intercept, as it does unless `intercept=False` was passed.

        Examples:
            >>> least_squares([1, 2, 3], [2, 4, 7], intercept=False).has_intercept
            False
        """
        return self._estimate.has_intercept

    @property
    def predictors(self) -> tuple[str, ...]:
        """The names of the terms other than the intercept.

        Examples:
            >>> model = fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2010, 2019))
            >>> model.predictors
            ('OBP', 'SLG')
        """
        return self.terms[self._predictor_terms]

    @property
    def n(self) -> int:
        """The number of rows that were fitted.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> model.n
            300
        """
        return int(self._estimate.solution.n)

    @property
    def degrees_of_freedom(self) -> int:
        """The number of rows less the number of coefficients (the residual degrees of freedom).

        With a smooth or a ridge, `effective_terms` is rounded and subtracted instead. With robust
        errors or `shrink=`, each test may have its own degrees of freedom, which its `Coefficient`
        gives.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> model.degrees_of_freedom
            298
        """
        return self.n - (round(self.effective_terms) if self._is_penalised else len(self.terms))

    @property
    def effective_terms(self) -> float:
        """The number of coefficients, where one that is shrunk counts as only a part of one.

        This is the whole model's effective degrees of freedom. If nothing is shrunk or smoothed, it
        is simply the number of `terms`.

        Examples:
            >>> rates = ridge(Team.avg, Team.obp, Team.slg, Team.ops)
            >>> round(fit(Team.runs, on=[rates], data=teams(2014)).effective_terms, 1)
            3.6
        """
        return self._estimate.effective_terms

    @cached_property
    def coefficients(self) -> tuple[float, ...]:
        """The estimate for each of `terms`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2010, 2019))
            >>> [round(coefficient) for coefficient in model.coefficients]
            [-775, 2214, 1905]
        """
        return tuple(self._estimate.solution.coefficients[: len(self.terms)].tolist())

    @property
    def intercept(self) -> float:
        """The intercept, or 0 for a fit without one.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.intercept)
            -740
        """
        return self.coefficients[0] if self.has_intercept else 0.0

    @cached_property
    def standard_errors(self) -> tuple[float, ...]:
        """How far each coefficient would typically be from the truth, in the order of `terms`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2010, 2019))
            >>> [round(error) for error in model.standard_errors]
            [37, 165, 74]
        """
        errors = self._estimate.term_errors
        if self._is_penalised:  # a ridge that is shrunk to nothing says nothing of its stats
            errors = np.where(self._estimate.solution.unscaled_errors > 0, errors, np.nan)
        return tuple(errors[: len(self.terms)].tolist())

    @cached_property
    def covariance(self) -> Array:
        """The coefficients' covariance matrix, as a read-only array in the order of `terms`.

        It is robust or clustered if the standard errors are, and its diagonal holds their squares.

        Raises:
            FrozenropeError: If there are over 5,000 terms, whose matrix would be too large to hold.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> model.covariance.round()
            array([[  758., -1039.],
                   [-1039.,  1428.]])
        """
        if len(self.terms) > MAX_COVARIANCE_TERMS:
            raise FrozenropeError(
                f"The covariance of {len(self.terms):,} terms is too large to hold; use estimate."
            )
        contrasts = self._estimate.solution.term_contrasts(range(len(self.terms)))
        matrix = self._estimate.covariance.contrast_covariance(contrasts)
        is_defined = ~np.isnan(self.standard_errors)
        matrix[~np.outer(is_defined, is_defined)] = np.nan
        matrix.flags.writeable = False
        return matrix

    @cached_property
    def t_values(self) -> tuple[float, ...]:
        """Each coefficient over its standard error. They are NaN if the response never varies.

        Examples:
            >>> model = fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2010, 2019))
            >>> [round(t, 1) for t in model.t_values]
            [-20.7, 13.4, 25.8]
        """
        if not self._estimate.scale and math.isnan(self._estimate.solution.r_squared):
            return (math.nan,) * len(self.terms)
        return tuple(ratio(np.array(self.coefficients), np.array(self.standard_errors)).tolist())

    @cached_property
    def p_values(self) -> tuple[float, ...]:
        """The two-sided p-value of each coefficient, for the hypothesis that it is truly 0.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
            >>> round(model.p_values[2], 3)
            0.014
        """
        return tuple(two_sided_p_value(np.array(self.t_values), self._term_dfs).tolist())

    @property
    def estimates(self) -> tuple[Coefficient, ...]:
        """Every term as a `Coefficient`, with its standard error and its test.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops, Team.league], data=teams(2010, 2019))
            >>> [term.name for term in model.estimates if term.p_value < 0.01]
            ['intercept', 'OPS']
        """
        return tuple(self._coefficients(range(len(self.terms))))

    def confidence_intervals(self, level: float = 0.95) -> tuple[Interval[float], ...]:
        """Return the confidence interval of each coefficient, in the order of `terms`.

        Args:
            level: The confidence level, between 0 and 1.

        Raises:
            FrozenropeError: If `level` is not between 0 and 1.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> [(round(low), round(high)) for low, high in model.confidence_intervals()]
            [(-794, -686), (1918, 2067)]
        """
        half_widths = critical_values(level, self._term_dfs) * self.standard_errors
        return tuple(
            Interval(centre - half_width, centre + half_width)
            for centre, half_width in zip(self.coefficients, half_widths.tolist(), strict=True)
        )

    @property
    def vif(self) -> tuple[float, ...]:
        """How much each predictor overlaps with the others (its variance inflation factor).

        The factors are in the order of `predictors`. 1 means no overlap, and 100 means that the
        overlap makes the coefficient's standard error 10 times as large. The printed summary names
        any term over 100, except the parts of a spline, which overlap by design.

        Examples:
            >>> model = fit(Team.runs, on=[Team.obp, Team.slg], data=teams(2010, 2019))
            >>> [round(factor, 1) for factor in model.vif]
            [2.1, 2.1]
        """
        return tuple(self._estimate.solution.vifs[self._predictor_terms].tolist())

    @property
    def log_likelihood(self) -> float:
        """The log of how likely the fitted rows are under the model, where higher is better.

        For a least-squares model with `shrink=`, it is the restricted (REML) log likelihood.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.log_likelihood, 1)
            -1379.8
        """
        return self._estimate.goodness.log_likelihood

    @property
    def aic(self) -> float:
        """Akaike's information criterion, by which lower is better among models of the same rows.

        It is twice the number of parameters, less twice the log likelihood. The parameters are the
        coefficients, any spreads and their correlations, and a negative binomial's θ. The residual
        variance is not counted, so for least squares the figure is 2 below R's. With a smooth or a
        ridge, the count is `effective_terms`, unless the model has `shrink=` too. It is NaN for an
        exact fit, and for a model of chances or counts that has `shrink=` and scaled errors.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.aic, 1)
            2763.6
        """
        return 2 * self._parameter_count - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, by which lower is better.

        It counts parameters as `aic` does, but charges log n for each in place of 2, and so favours
        smaller models.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(model.bic, 1)
            2771.0
        """
        return math.log(self.n) * self._parameter_count - 2 * self.log_likelihood

    __iter__ = None  # or else Python would try fit[0], fit[1] and so on

    def __getitem__(self, term: str) -> Coefficient:
        """Return a coefficient by its name."""
        return self._coefficient(index_of_term(term, self.terms))

    @property
    def _is_penalised(self) -> bool:
        """Whether the model has a smooth or a ridge."""
        return bool(self._estimate.penalties.effective_dfs)

    @property
    def _predictor_terms(self) -> slice:
        return slice(1 if self.has_intercept else 0, len(self.terms))

    @property
    def _parameter_count(self) -> float:
        """The parameters that AIC counts: as lme4 does with random effects, and else as mgcv."""
        penalties = self._estimate.penalties
        extra = self._estimate.likelihood.extra_parameters
        if not penalties.random_effects:
            return self.effective_terms + extra
        # A label with k effects has k (k + 1) / 2 variances and covariances.
        covariances = sum(len(effect.correlations) + 1 for effect in penalties.random_effects) / 2
        return len(self.terms) + covariances + len(penalties.effective_dfs) + extra

    @cached_property
    def _term_dfs(self) -> Array:
        return self._estimate.term_dfs(np.arange(len(self.terms)))

    def _coefficient(self, term: int) -> Coefficient:
        return self._coefficients([term])[0]

    def _coefficients(self, terms: Sequence[int]) -> list[Coefficient]:
        dfs = self._estimate.term_dfs(np.array(terms, np.intp))
        p_values = two_sided_p_value(np.array([self.t_values[i] for i in terms]), dfs)
        return [
            Coefficient(
                self.terms[i],
                self.coefficients[i],
                self.standard_errors[i],
                self.t_values[i],
                p,
                df,
            )
            for i, p, df in zip(terms, p_values.tolist(), dfs.tolist(), strict=True)
        ]

    def _eta_limits(
        self, rows: Design, level: float, extra_error: Callable[[Estimate], Array | float]
    ) -> tuple[Array, Array]:
        """Return the low and high limits of each row's linear predictor.

        `extra_error` gives any error besides the coefficients', such as a new row's own scatter.
        """
        fit = self._estimate

        def values_and_errors(estimate: Estimate) -> tuple[Array, Array]:
            errors = estimate.covariance.fitted_errors(rows, fit.solution.origin)
            return estimate.solution.fitted(rows), np.hypot(errors, extra_error(estimate))

        df: Array | float
        if fit.sandwich:
            errors, df = robust_row_errors(fit, rows, extra_error(fit))
        else:
            errors, df = fit.errors_and_df(values_and_errors)
        centres = fit.solution.fitted(rows)
        half_widths = critical_values(level, df) * errors
        return centres - half_widths, centres + half_widths

    # The rest print the summary. Subclasses override the parts that they add to.

    def _blocks(self) -> Sequence[Block]:
        coefficients = self._coefficients(self._printed_terms())
        sandwich = self._estimate.sandwich
        shows_df = bool(sandwich and sandwich.small_sample)
        return [
            *self._heading(),
            *([_coefficient_grid(coefficients, shows_df)] if coefficients else []),
            *self._penalty_lines(),
            *self._fit_lines(),
            *self._robust_lines(),
            *self._overlap_lines(),
        ]

    def _heading(self) -> Sequence[Block]:
        return [f"y on {listed(self.predictors) or 'a constant'}: {counted(self.n, 'row')}"]

    def _printed_terms(self) -> Sequence[int]:
        return range(len(self.terms))

    def _spline_terms(self) -> Collection[str]:
        """Return the names of splines' columns, whose VIF is high by design."""
        return ()

    def _penalty_lines(self) -> Sequence[Block]:
        """Return the lines for smooths and ridges, which print their size."""
        return []

    def _fit_lines(self) -> Sequence[Block]:
        """Return the lines under the coefficients that say how good the fit is."""
        return []

    def _robust_lines(self) -> Sequence[Block]:
        """Return a line that names any robust method, and one for the errors that it can't give."""
        sandwich = self._estimate.sandwich
        if sandwich is None:
            return []
        lines = [f"Standard errors: {', '.join(filter(None, [sandwich.name, sandwich.detail]))}."]
        errors = zip(self.terms, self.standard_errors, strict=True)
        undefined = [name for name, error in errors if math.isnan(error)]
        if undefined:
            lines.append(f"No error for {listed(undefined, most=4)}. {sandwich.why_undefined}")
        return lines

    def _overlap_lines(self) -> Sequence[Block]:
        """Return a line that names any terms with a high variance inflation factor."""
        vif = dict(zip(self.predictors, self.vif, strict=True))
        splines = self._spline_terms()
        names = (self.terms[i] for i in self._printed_terms() if self.terms[i] not in splines)
        high = [f"{name} {vif[name]:,.0f}" for name in names if vif.get(name, 0) > MIN_REPORTED_VIF]
        return [f"These terms overlap heavily (VIF): {listed(high)}."] if high else []


def index_of_term(name: str, terms: Sequence[str]) -> int:
    """Return a term's position. Letter case is ignored, unless that would match two terms."""
    if name in terms:
        return terms.index(name)
    wanted = str(name).strip().casefold()
    matches = [i for i, term in enumerate(terms) if term.casefold() == wanted]
    if len(matches) != 1:
        raise FrozenropeError(f"There is no term {name!r}. {nearest(str(name), terms)}")
    return matches[0]


def _coefficient_grid(coefficients: Sequence[Coefficient], shows_df: bool = False) -> Grid:
    def row(c: Coefficient) -> list[str]:
        df = [show(c.degrees_of_freedom, "decimal")] if shows_df else []
        test = show(c.t, "decimal"), *df, show(c.p_value, "p")
        return [c.name, show(c.estimate), show(c.standard_error), *test, *map(show, c.interval())]

    statistic = "z" if all(c.degrees_of_freedom == math.inf for c in coefficients) else "t"
    tail = tail_of(coefficients[0].level)
    ends = (f"{100 * share:.10g}%" for share in (tail, 1 - tail))
    headers = [
        "term",
        "estimate",
        "std error",
        statistic,
        *(["df"] if shows_df else []),
        "p",
        *ends,
    ]
    return Grid(headers, list(map(row, coefficients)))
