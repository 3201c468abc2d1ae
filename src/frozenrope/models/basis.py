"""What a model learns from its rows, and the columns of numbers that it makes of any rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Never

import numpy as np
import toolz
from attrs import evolve, frozen

from frozenrope.core import FitError, FrozenropeError, Value
from frozenrope.models.arguments import AnyFormula, AnyTerm
from frozenrope.models.complete_cases import Gathered
from frozenrope.models.formula import Spline, factors_of
from frozenrope.models.levels import LevelSet, levels_of
from frozenrope.numeric import (
    BASELINE,
    INTERCEPT,
    Array,
    Design,
    Levels,
    Mask,
    Regressor,
    knots_of,
    natural_basis,
)
from frozenrope.reading import Notation
from frozenrope.tables import (
    Condition,
    GroupFigures,
    Interaction,
    Label,
    Scope,
    Table,
    Term,
    group_figures,
    rows_in,
)

MOST_CROSSED = 1_000_000


@frozen(eq=False, repr=False)
class Expansion(Value):
    """One term, and the levels of its labels that have coefficients."""

    term: Term[Never]
    cells: LevelSet | None = None

    @property
    def factors(self) -> Sequence[Term[Never]]:
        return self.term.factors if isinstance(self.term, Interaction) else [self.term]

    def names(self) -> list[str]:
        """A name for each coefficient: each level in turn, for each of the splines' columns."""
        if len(self.factors) == 1 and not isinstance(self.term, Label | Spline):
            return [self.term.name]
        count = 1 if self.cells is None else len(self.cells)

        def words(factor: Term[Never]) -> list[list[str]]:
            if isinstance(factor, Spline):
                return [[f"{factor.name}[{i + 1}]"] * count for i in range(factor.df)]
            own = [factor.name] * count
            if self.cells is not None and isinstance(factor, Label):
                own = [
                    f"{factor.name} = {w}"
                    for w in self.cells.words(self.cells.labels.index(factor))
                ]
            is_bracketed = len(self.factors) > 1 and isinstance(factor, Label | Condition)
            return [[f"({each})" for each in own] if is_bracketed else own]

        return [
            " * ".join(parts)
            for column in product(*map(words, self.factors))
            for parts in zip(*column, strict=True)
        ]


@frozen(eq=False, repr=False)
class Basis(Value):
    expansions: tuple[Expansion, ...]
    names: tuple[str, ...]
    intercept: bool
    knots: tuple[tuple[Term[Never], tuple[float, ...]], ...]
    fitted_levels: tuple[LevelSet, ...]  # any other level is an error
    shrunk: tuple[tuple[str, LevelSet], ...]
    group_figures: tuple[GroupFigures, ...]
    notations: tuple[Notation, ...]

    def design(self, rows: Scope) -> Design:
        """The terms' columns on these rows, with a response of zeros."""
        curves = {term: natural_basis(rows.numbers(term.node), knots) for term, knots in self.knots}

        def predictors(expansion: Expansion) -> Iterator[Regressor]:
            numeric = [each for each in expansion.factors if not isinstance(each, Label)]
            choices = [curves[f] if f in curves else [rows.numbers(f.node)] for f in numeric]
            cells = expansion.cells
            codes = None if cells is None else cells.codes(rows)
            for columns in product(*choices):
                values = reduce(np.multiply, columns) if columns else None
                if cells is not None and codes is not None:
                    yield Levels(expansion.term.name, codes, len(cells), values)
                elif values is not None:
                    yield values

        columns = tuple(each for expansion in self.expansions for each in predictors(expansion))
        return Design(self.names, columns, np.zeros(rows.height), intercept=self.intercept)

    def shrunk_levels(self, rows: Scope) -> tuple[Levels, ...]:
        return tuple(Levels(name, cells.codes(rows), len(cells)) for name, cells in self.shrunk)

    def have_levels(self, rows: Scope) -> Mask:
        """Which rows have a known level of every label. One that is shrunk may be new."""
        fitted = [cells.codes(rows) != BASELINE for cells in self.fitted_levels]
        shrunk = [(c.codes(rows) != BASELINE) | c.are_unseen(rows) for _, c in self.shrunk]
        return np.asarray(np.all([np.ones(rows.height, bool), *fitted, *shrunk], axis=0))


def basis_of(rows: Gathered) -> Basis:
    formula, batches = rows.formula, rows.batches
    labels = [each for each in formula.factors if isinstance(each, Label)]
    levels: dict[AnyTerm, LevelSet] = {
        each: _varying(levels_of([each], batches)) for each in labels
    }
    expansions, crossed = _expansions(formula, levels, rows)
    splines = [each for each in formula.factors if isinstance(each, Spline)]

    def knots(term: Spline[Never]) -> tuple[float, ...]:
        values = np.concatenate([each.numbers(term.node) for each in batches])
        return knots_of(values, term.df, term.of.name)

    if len(set(formula.shrink)) < len(formula.shrink):
        raise FitError("A label is given twice in shrink=; drop one.")
    whole = Scope(rows_in(rows.data)) if isinstance(rows.data, Table) else None
    return Basis(
        expansions,
        _distinct_names(expansions),
        formula.intercept,
        tuple((term, knots(term)) for term in splines),
        (*levels.values(), *crossed),
        tuple(
            (term.name, _varying(levels_of(factors_of(term), batches))) for term in formula.shrink
        ),
        group_figures(whole, *formula.nodes) if whole else (),
        rows.notations,
    )


def design_of(formula: AnyFormula, basis: Basis, rows: Scope) -> Design:
    """The whole problem on some complete rows."""

    def optional(term: AnyTerm | None) -> Array | None:
        return None if term is None else rows.numbers(term.node)

    return evolve(
        basis.design(rows),
        response=rows.numbers(formula.response.node),
        weights=optional(formula.weights),
        sizes=optional(formula.sizes),
    )


def _expansions(
    formula: AnyFormula, levels: Mapping[AnyTerm, LevelSet], rows: Gathered
) -> tuple[tuple[Expansion, ...], list[LevelSet]]:
    """A label's first level is its baseline, and has no term, when the model spans it already."""
    spanned = {frozenset(factors_of(term)) for term in formula.on}
    has_constant, expansions, crossed = formula.intercept, [], []
    for term in formula.on:
        factors = factors_of(term)
        labels = [each for each in factors if isinstance(each, Label)]
        has_baseline = [frozenset(factors) - {label} in spanned for label in labels]
        if not labels:
            expansions.append(Expansion(term))
        elif any(has_baseline):
            expansions.append(Expansion(term, _crossed(term, labels, levels, has_baseline)))
        else:
            cells = levels[labels[0]] if len(labels) == 1 else levels_of(labels, rows.batches)
            crossed += [cells] if len(labels) > 1 else []
            if labels == factors:  # all of these levels add up to a constant
                cells = evolve(cells, keys=cells.keys[1:]) if has_constant else cells
                has_constant = True
            expansions.append(Expansion(term, cells))
    return tuple(expansions), crossed


def _crossed(
    term: AnyTerm,
    labels: Sequence[AnyTerm],
    levels: Mapping[AnyTerm, LevelSet],
    has_baseline: Sequence[bool],
) -> LevelSet:
    keys = [levels[label].keys.to_series() for label in labels]
    kept = [
        each[1:] if is_spanned else each
        for each, is_spanned in zip(keys, has_baseline, strict=True)
    ]
    if math.prod(map(len, kept)) > MOST_CROSSED:
        raise FitError(
            f"{term.name} would make over {MOST_CROSSED:,} terms; group its levels, "
            "or fit each on its own with fit_each."
        )
    frames = [each.to_frame(f"key {i}") for i, each in enumerate(kept)]
    return LevelSet(
        tuple(labels),
        reduce(lambda a, b: a.join(b, how="cross", maintain_order="left_right"), frames),
    )


def _varying(cells: LevelSet) -> LevelSet:
    if len(cells) == 1:
        raise FitError(
            f"{cells.labels[0].name} is always {cells.words(0)[0]}, "
            "so it has no effect to estimate."
        )
    return cells


def _distinct_names(expansions: Sequence[Expansion]) -> tuple[str, ...]:
    named = [(name, each.term) for each in expansions for name in each.names()]
    names = tuple(name for name, _ in named)
    if len({INTERCEPT, *names}) > len(names):
        return names
    by_name = toolz.groupby(lambda each: each[0], named)
    name, alike = next((n, each) for n, each in by_name.items() if len(each) > 1 or n == INTERCEPT)
    if len(alike) > 1 and len({term for _, term in alike}) == 1:
        raise FitError(
            f"{alike[0][1].name} is given twice, and so is collinear with itself; drop one."
        )
    raise FrozenropeError(f"Two terms are called {name!r}; rename one with .named(...).")
