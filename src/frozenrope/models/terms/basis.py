"""A model's basis: all that it learned from its rows in order to build a design matrix.

That is each label's levels, each spline's knots and each smooth's curves. The model keeps them, so
that new rows get the same columns as the fitted ones. `learning.py` makes a basis.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Never

import numpy as np
import toolz
from attrs import evolve, frozen

from frozenrope.core import Value
from frozenrope.models.terms.arguments import AnyFormula, AnyTerm
from frozenrope.models.terms.levels import LevelSet
from frozenrope.models.terms.special_terms import Ridge, Smooth, Spline, factors_of
from frozenrope.numeric import (
    FINE_BASIS_SIZE,
    INTERCEPT,
    NO_COLUMN,
    Array,
    Design,
    IndicatorDifference,
    Indicators,
    Indices,
    LevelColumns,
    MarginalBasis,
    Mask,
    PenalisedTerms,
    Regressor,
    SmoothColumns,
    has_finer_pattern,
    marginal_basis,
    natural_spline_basis,
    next_basis_sizes,
    smooth_columns,
    spline_averages,
)
from frozenrope.reading import Notation
from frozenrope.tables.expressions import Scope
from frozenrope.tables.folds import FittedWindows
from frozenrope.tables.stats import Condition, Interaction, Label, Quantity, Stat, Term

MIN_ROWS_PER_SPLINE = 4  # a smooth's basis grows no further, since so few rows can't use more


@frozen(eq=False, repr=False)
class ExpandedTerm(Value):
    """One fixed-effect term, with the levels of its labels that have coefficients.

    It has a column for each of those levels, for each combination of its splines' columns.
    """

    term: Term[Never]
    cells: LevelSet | None = None

    @property
    def factors(self) -> Sequence[Term[Never]]:
        return self.term._factors if isinstance(self.term, Interaction) else [self.term]

    def names(self) -> list[str]:
        """Return a name for each coefficient. The level varies fastest."""
        if len(self.factors) == 1 and not isinstance(self.term, Label | Spline):
            return [self.term.name]
        return [
            " * ".join(parts)
            for column in product(*map(self._names_of_factor, self.factors))
            for parts in zip(*column, strict=True)
        ]

    def regressors(
        self, rows: Scope, splines: Mapping[Term[Never], list[Array]]
    ) -> list[Regressor]:
        """Return the term's columns on some rows, given each spline's."""
        choices = [
            splines[factor] if factor in splines else [rows.numbers(factor._node)]
            for factor in self.factors
            if not isinstance(factor, Label)
        ]
        products = [reduce(np.multiply, columns) for columns in product(*choices) if columns]
        if self.cells is None:
            return list(products)
        codes = self.cells.codes(rows)
        entries: Sequence[Array | None] = products or [None]
        return [Indicators(self.term.name, codes, len(self.cells), values) for values in entries]

    def _names_of_factor(self, factor: Term[Never]) -> list[list[str]]:
        """Return, for each of a factor's columns, its part of the name at each level."""
        levels = 1 if self.cells is None else len(self.cells)
        if isinstance(factor, Spline):
            return [[f"{factor.name}[{i + 1}]"] * levels for i in range(factor.df)]
        names = [factor.name] * levels
        if self.cells is not None and isinstance(factor, Label):
            values = self.cells.level_names(self.cells.labels.index(factor))
            names = [f"{factor.name} = {value}" for value in values]
        if len(self.factors) > 1 and isinstance(factor, Label | Condition):
            return [[f"({name})" for name in names]]
        return [names]


@frozen(eq=False, repr=False)
class SmoothTerm(Value):
    """A smooth, alone or times stats and labels.

    Its straight parts have no penalty, so they are among the model's fixed-effect terms.
    """

    term: Term[Never]
    margins: tuple[MarginalBasis, ...]
    averages: Array  # of its B-splines on the fitted rows, by which it is centred
    cells: LevelSet | None  # the levels that each have a curve
    straight: tuple[Term[Never], ...]  # the fixed-effect terms that were added for it

    @property
    def variables(self) -> tuple[Stat[Never], ...]:
        """The one or two stats that it is a smooth of."""
        (smooth,) = (factor for factor in factors_of(self.term) if isinstance(factor, Smooth))
        return smooth.stats

    @property
    def size(self) -> int:
        """The number of its B-splines."""
        return self._curve_count * math.prod(margin.size for margin in self.margins)

    def columns(self, rows: Scope) -> SmoothColumns:
        """Return its penalised columns on some rows."""
        stats = [rows.numbers(f._node) for f in factors_of(self.term) if isinstance(f, Quantity)]
        codes = np.zeros(rows.height, np.intp) if self.cells is None else self.cells.codes(rows)
        by = Indicators("", codes, self._curve_count, reduce(np.multiply, stats) if stats else None)
        values = [rows.numbers(variable._node) for variable in self.variables]
        return smooth_columns(self.term.name, self.margins, values, by, self.averages)

    def grown(
        self, usages: Sequence[float], rows: Scope, weights: Array, max_size: int
    ) -> "SmoothTerm":
        """Return the smooth with a larger basis if a fit used nearly all of this one, or itself."""
        return self._resized(next_basis_sizes(self.margins, usages), rows, weights, max_size)

    def refined(self, working: Design, rows: Scope, weights: Array, max_size: int) -> "SmoothTerm":
        """Return a curve with a fine basis if the working residuals call for one, or itself."""
        margin, *others = self.margins
        most = min(max_size, rows.height // MIN_ROWS_PER_SPLINE) // self._curve_count
        size = min(FINE_BASIS_SIZE, most)
        if others or size <= margin.requested_size:
            return self
        values = rows.numbers(self.variables[0]._node)
        if not has_finer_pattern(margin, values, working.response, working.row_weights):
            return self
        return self._resized([size], rows, weights, max_size)

    def _resized(
        self, sizes: Sequence[int], rows: Scope, weights: Array, max_size: int
    ) -> "SmoothTerm":
        if sizes == [margin.requested_size for margin in self.margins]:
            return self
        values = [rows.numbers(variable._node) for variable in self.variables]
        margins = tuple(
            marginal_basis(x, weights, size, variable.name)
            for x, size, variable in zip(values, sizes, self.variables, strict=True)
        )
        larger = evolve(self, margins=margins, averages=spline_averages(margins, values))
        is_allowed = self.size < larger.size <= min(max_size, rows.height // MIN_ROWS_PER_SPLINE)
        return larger if is_allowed else self

    @property
    def _curve_count(self) -> int:
        return 1 if self.cells is None else len(self.cells)


@frozen(eq=False, repr=False)
class RandomEffect(Value):
    """A random intercept for each level of a label, or a random slope on a stat."""

    term: Term[Never]
    levels: LevelSet
    slope: Term[Never] | None
    against: Term[Never] | None = None  # the second label of a `versus`
    is_left_out: bool = False  # of a prediction, which is then for the average level

    @property
    def group(self) -> Hashable:
        """What a label's intercept and slopes have in common."""
        return self.levels.labels, self.against

    @property
    def sides(self) -> list[LevelSet]:
        """The levels under their own labels, and for a `versus` under its second label too."""
        others = [] if self.against is None else [evolve(self.levels, labels=(self.against,))]
        return [self.levels, *others]

    def codes(self, rows: Scope) -> list[Indices]:
        """Return each row's level, for each side."""
        no_level = np.full(rows.height, NO_COLUMN)
        return [no_level if self.is_left_out else side.codes(rows) for side in self.sides]

    def columns(self, rows: Scope, codes: Sequence[Indices], count: int) -> LevelColumns:
        """Return the effect's columns for `count` levels, from each side's codes."""
        values = None if self.slope is None or self.is_left_out else rows.numbers(self.slope._node)
        sides = [Indicators(self.term.name, side, count, values) for side in codes]
        if len(sides) == 1:
            return sides[0]
        return IndicatorDifference(self.term.name, count, (sides[0], sides[1]))


@frozen(eq=False, repr=False, kw_only=True)
class Basis(Value):
    """All that is needed to build a model's design matrix for any rows."""

    expansions: tuple[ExpandedTerm, ...]  # the fixed effects, and last any ridges' stats
    names: tuple[str, ...]  # of their columns
    intercept: bool
    knots: tuple[tuple[Term[Never], tuple[float, ...]], ...]  # of each spline
    fitted_levels: tuple[LevelSet, ...]  # of the fixed effects, for which a new level is an error
    ridges: tuple[Ridge[Never], ...]
    smooths: tuple[SmoothTerm, ...]
    random_effects: tuple[RandomEffect, ...]  # each label's intercept, and then its slopes
    windows: FittedWindows  # the values that any window functions had in the fitted groups
    notations: tuple[Notation, ...]  # how the fitted columns' text was read
    outcomes: LevelSet | None  # of a response that is a label

    @property
    def columns(self) -> tuple[str, ...]:
        """The name of each column of the design."""
        return (INTERCEPT, *self.names) if self.intercept else self.names

    @property
    def terms(self) -> tuple[str, ...]:
        """The coefficients' names. With several outcomes, each but the first has its own set."""
        if self.outcomes is None:
            return self.columns
        outcomes = self.outcomes.level_names(0)[1:]
        return tuple(f"{outcome}: {name}" for outcome in outcomes for name in self.columns)

    @property
    def random_effects_by_label(self) -> list[tuple[RandomEffect, ...]]:
        return list(toolz.partitionby(lambda effect: effect.group, self.random_effects))

    @property
    def smooth_terms(self) -> tuple[str, ...]:
        """The names of every smooth's straight parts."""
        return tuple(name for smooth in self.smooths for name in self.straight_names(smooth))

    def straight_names(self, smooth: SmoothTerm) -> list[str]:
        """Return the names of the columns that were added for a smooth, except a label's levels."""
        return [
            name
            for expansion in self.expansions
            if expansion.term in smooth.straight and not isinstance(expansion.term, Label)
            for name in expansion.names()
        ]

    def design(self, rows: Scope) -> Design:
        """Return the fixed effects' and ridges' columns on some rows, with a response of zeros."""
        splines = {
            term: natural_spline_basis(rows.numbers(term._node), knots)
            for term, knots in self.knots
        }
        regressors = tuple(x for term in self.expansions for x in term.regressors(rows, splines))
        return Design(self.names, regressors, np.zeros(rows.height), intercept=self.intercept)

    def penalised_terms(self, rows: Scope) -> PenalisedTerms:
        """Return the smooths' and the random effects' columns on some rows."""

        def label_columns(effects: Sequence[RandomEffect]) -> tuple[LevelColumns, ...]:
            codes = effects[0].codes(rows)
            return tuple(effect.columns(rows, codes, len(effect.levels)) for effect in effects)

        return PenalisedTerms(
            tuple(len(ridge.stats) for ridge in self.ridges),
            tuple(smooth.columns(rows) for smooth in self.smooths),
            tuple(map(label_columns, self.random_effects_by_label)),
        )

    def has_known_levels(self, rows: Scope) -> Mask:
        """Return which rows have a usable level of every label. A random effect's may be new."""
        fixed = [levels.codes(rows) != NO_COLUMN for levels in self.fitted_levels]
        random = [
            side.are_known(rows)
            for effect in self.random_effects
            if not effect.is_left_out
            for side in effect.sides
        ]
        return np.asarray(np.all([np.ones(rows.height, bool), *fixed, *random], axis=0))


def design_of(formula: AnyFormula, basis: Basis, rows: Scope) -> Design:
    """Return the design for some complete rows, with their response, weights and sizes."""

    def optional_numbers(term: AnyTerm | None) -> Array | None:
        return None if term is None else rows.numbers(term._node)

    if basis.outcomes:
        response = basis.outcomes.codes(rows).astype(float)
    else:
        response = rows.numbers(formula.response._node)
    return evolve(
        basis.design(rows),
        response=response,
        weights=optional_numbers(formula.weights),
        sizes=optional_numbers(formula.sizes),
    )
