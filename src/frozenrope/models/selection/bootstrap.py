"""The nonparametric bootstrap: percentile intervals from refits to rows drawn with replacement.

Resamples of a small table vary too little, much as z is too small beside t. So with few rows the
intervals use Hesterberg's expanded percentiles, whose tail probability is Φ(−√(n / df) · t), where
t is Student's critical value.

A coefficient of a large table may still rest on a few rows, as a rare level's does. Its percentiles
can't reach beyond those rows, however they are expanded. So it has Hesterberg's t interval with the
bootstrap's standard error, on the Bell-McCaffrey degrees of freedom of its HC2 error. If it rests
on one row, it has no interval.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from attrs import evolve, frozen

from frozenrope.core import Block, FitError, FrozenropeError, Value, counted
from frozenrope.models.fitted.fitted_model import Fitted, require_models
from frozenrope.models.results import TermEstimate
from frozenrope.numeric import (
    Array,
    Interval,
    bootstrap_coefficients,
    critical_value,
    index_of_term,
    tail_of,
    whole_number,
)
from frozenrope.tables.rows import Cell
from frozenrope.tables.stats import Term
from frozenrope.tables.verbs import Table, of_results, rows_table

R = TypeVar("R")

MAX_RESAMPLES = 1_000_000  # a hundred times more than any interval needs
MAX_DRAWN_COEFFICIENTS = 50_000_000  # resamples times terms; so many take 400 MB

MIN_DF_FOR_PLAIN_PERCENTILES = 80  # from here, a plain 95% interval covers 93% or better
# A coefficient rests on few rows if its own df is under this, and under this share of the model's.
# An ordinary slope's is about a third of the model's.
MIN_OWN_DF = 20
MIN_SHARE_OF_DF = 0.2

RESTS_ON_ONE_ROW = "A dash marks a coefficient that rests on one row, which resampling can't vary."


@frozen(eq=False, repr=False)
class Bootstrap(Value):
    """A model's coefficients over many resamples of its rows, from `bootstrap`.

    `result[term]` is one coefficient's interval, by its stat or its name. The result prints as a
    table of the coefficients, with their standard errors and intervals.

    Attributes:
        terms: The coefficients' names.
        coefficients: The original model's coefficients.
        draws: An array with a row for each resample and a column for each term. Where a label has
            many levels, a level that a resample didn't draw is NaN.
        level: The confidence level of the intervals.
        resamples_dropped: How many resamples determined no fit, and were left out.

    Examples:
        >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
        >>> bootstrap(model, resamples=1000).draws.shape
        (1000, 2)
    """

    terms: tuple[str, ...]
    coefficients: tuple[float, ...]
    draws: Array  # a row for each resample; NaN for a large label's levels that it didn't draw
    level: float
    resamples_dropped: int
    _tail: float  # the share of the draws beyond each end of an interval
    # By term: its own degrees of freedom if it rests on few rows, NaN if on one, or else infinity.
    _dfs: Array

    @property
    def intervals(self) -> tuple[Interval[float], ...]:
        """The interval of each coefficient, in the order of `terms`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> [round(end, -1) for end in bootstrap(model, resamples=1000).intervals[1]]
            [1920.0, 2060.0]
        """
        return tuple(map(self._interval, range(len(self.terms))))

    @property
    def standard_errors(self) -> tuple[float, ...]:
        """The standard deviation of each coefficient over the resamples, in the order of `terms`.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> round(bootstrap(model, resamples=1000).standard_errors[1], -1)
            40.0
        """
        by_term = map(self._known_draws, range(len(self.terms)))
        return tuple(float(draws.std(ddof=1)) if len(draws) > 1 else np.nan for draws in by_term)

    def __getitem__(self, term: Term[R] | str) -> Interval[float]:
        name = term if isinstance(term, str) else term.name
        return self._interval(index_of_term(name, self.terms))

    def coefficient_table(self) -> Table[TermEstimate]:
        """Return the coefficients as a table, with their bootstrap errors and intervals.

        Examples:
            >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
            >>> bootstrap(model, resamples=1000).coefficient_table().columns
            ('term', 'estimate', 'standard_error', 'low', 'high')
        """
        low, high = zip(*self.intervals, strict=True)
        cells: dict[str, Sequence[Cell]] = {
            "term": self.terms,
            "estimate": self.coefficients,
            "standard_error": self.standard_errors,
            "low": low,
            "high": high,
        }
        return of_results(TermEstimate, rows_table(cells))

    def _known_draws(self, term: int) -> Array:
        draws: Array = self.draws[:, term]
        return draws[:0] if np.isnan(self._dfs[term]) else draws[~np.isnan(draws)]

    def _interval(self, term: int) -> Interval[float]:
        draws = self._known_draws(term)
        if len(draws) < 2:
            return Interval(np.nan, np.nan)
        if np.isfinite(df := float(self._dfs[term])):
            error = float(draws.std(ddof=1) * np.sqrt((df + 1) / df))
            centre, half_width = self.coefficients[term], critical_value(self.level, df) * error
            return Interval(centre - half_width, centre + half_width)
        return Interval(*np.quantile(draws, [self._tail, 1 - self._tail]).tolist())

    def _blocks(self) -> Sequence[Block]:
        dropped = (
            f"Dropped {counted(self.resamples_dropped, 'resample')} on which the model could not "
            "be fitted."
        )
        return [
            f"{100 * self.level:g}% intervals from {counted(len(self.draws), 'resample')}",
            *self.coefficient_table()._blocks()[1:],
            *([dropped] if self.resamples_dropped else []),
            *([RESTS_ON_ONE_ROW] if np.isnan(self._dfs).any() else []),
        ]


def bootstrap(
    model: Fitted[R], *, resamples: int = 10_000, seed: int = 0, level: float = 0.95
) -> Bootstrap:
    """Return intervals for a model's coefficients, from refits to rows drawn with replacement.

    These percentile intervals don't assume that the rows scatter normally, or equally. A resample
    that determines no fit is dropped and counted.

    Resamples of a small table vary too little. So if the model has under 80 residual degrees of
    freedom (rows less coefficients), the intervals are widened by Hesterberg's expanded
    percentiles. A coefficient that rests on only a few rows, as a rare level's does, has a t
    interval from the resamples' standard deviation instead. One that rests on one row has none.

    Args:
        model: A model from `fit`.
        resamples: How many times to draw the rows and refit, from 2 to a million. Resamples times
            terms can be at most 50 million.
        seed: The seed of the random draws. The same seed gives the same result.
        level: The confidence level, between 0 and 1.

    Raises:
        FrozenropeError: If the model has `clusters` or `shrink`, whose groups would be ignored by
            drawing rows singly. If it has a smooth or a ridge, or is a model of several outcomes.
        FitError: If most resamples determine no fit.

    Examples:
        >>> model = fit(Team.runs, on=[Team.ops], data=teams(2010, 2019))
        >>> [round(end, -1) for end in bootstrap(model, resamples=1000)[Team.ops]]
        [1920.0, 2060.0]
    """
    require_models("bootstrap", model)
    formula = model._formula
    if formula.clusters or formula.shrink:
        ignored = "the levels that shrink= groups them in" if formula.shrink else "the clusters"
        raise FrozenropeError(f"The bootstrap draws single rows, which would ignore {ignored}.")
    if formula.bundles:
        raise FrozenropeError(
            f"The bootstrap can't refit {formula.bundles[0].name}. Use the model's own intervals, "
            "which already allow for the penalty."
        )
    tail_of(level)  # so that a wrong level is refused before the refits
    count = whole_number(resamples, "resamples", 2)
    most = min(MAX_RESAMPLES, MAX_DRAWN_COEFFICIENTS // len(model.terms))
    if count > most:
        raise FrozenropeError(f"resamples can be at most {most:,} for this model.")
    seed = whole_number(seed, "seed", 0)
    refit = formula.family.coefficients
    draws = bootstrap_coefficients(model._design(), model._estimate, refit, count, seed)
    if len(draws) < max(2, count / 2) or not model.degrees_of_freedom:
        raise FitError(
            "The model could not be fitted on most resamples; it needs more rows, or fewer terms."
        )
    tail = _percentile_tail(level, model.n, model.degrees_of_freedom)
    dropped = count - len(draws)
    dfs = _few_dfs(model)
    # A far-off row outweighs the others, but they still determine the fit when it isn't drawn.
    is_always_fitted = ~np.isnan(draws).any(axis=0) & (not dropped)
    dfs = np.where(np.isnan(dfs) & is_always_fitted, np.inf, dfs)
    return Bootstrap(model.terms, model.coefficients, draws, level, dropped, tail, dfs)


def _few_dfs(model: Fitted[R]) -> Array:
    """Return each coefficient's HC2 degrees of freedom where they are few, or else infinity."""
    sandwich = model._formula.family.sandwich(model._design(), model._estimate, "HC2", [])
    dfs = evolve(model._estimate, sandwich=sandwich).term_dfs(np.arange(len(model.terms)))
    enough = min(MIN_OWN_DF, MIN_SHARE_OF_DF * model.degrees_of_freedom)
    return np.where(dfs >= enough, np.inf, dfs)


def _percentile_tail(level: float, n: int, df: int) -> float:
    """Return the share of the resamples to leave beyond each end of an interval."""
    from scipy.special import ndtr

    if df >= MIN_DF_FOR_PLAIN_PERCENTILES:
        return tail_of(level)
    return float(ndtr(-np.sqrt(n / df) * critical_value(level, df)))
