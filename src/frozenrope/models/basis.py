"""What a model learns from its rows, and the columns of numbers that it makes of any rows."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import product
from operator import mul
from typing import Any, Never

import numpy as np
import toolz
from attrs import evolve, frozen

from frozenrope.core import FitError, FrozenropeError, Value
from frozenrope.models.arguments import AnyFormula, AnyTerm
from frozenrope.models.complete_cases import Gathered
from frozenrope.models.formula import (
    Ridge,
    Smooth,
    Spline,
    factors_of,
    has_reference,
    parts_of,
    random_terms,
)
from frozenrope.models.levels import LevelSet, levels_of
from frozenrope.numeric import (
    BASELINE,
    INTERCEPT,
    Array,
    Bands,
    Design,
    Effects,
    Levels,
    Margin,
    Mask,
    Regressor,
    bands_of,
    checked_design,
    knots_of,
    margin_of,
    natural_basis,
    solve,
    spline_averages,
)
from frozenrope.reading import Notation
from frozenrope.tables.expressions import Scope
from frozenrope.tables.folds import FittedWindows
from frozenrope.tables.stats import Condition, Interaction, Label, Quantity, Stat, Term

MOST_CROSSED, MOST_CURVED = 1_000_000, 2_000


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
class Curves(Value):
    """A smooth, alone or times stats and labels. Its straight parts are among the plain terms."""

    term: Term[Never]
    margins: tuple[Margin, ...]
    averages: Array  # of its B-splines, so that it is centred as its straight parts are
    cells: LevelSet | None
    straight: tuple[Term[Never], ...]  # those that were added for it

    def bands(self, rows: Scope) -> Bands:
        factors = factors_of(self.term)
        (smooth,) = (each for each in factors if isinstance(each, Smooth))
        stats = [rows.numbers(each.node) for each in factors if isinstance(each, Quantity)]
        codes = np.zeros(rows.height, np.intp) if self.cells is None else self.cells.codes(rows)
        by = Levels(
            "", codes, len(self.cells or [0]), reduce(np.multiply, stats) if stats else None
        )
        return bands_of(
            self.term.name,
            self.margins,
            [rows.numbers(e.node) for e in smooth.stats],
            by,
            self.averages,
        )


@frozen(eq=False, repr=False)
class RandomEffect(Value):
    """Each level's intercept, or its slope on a stat."""

    term: Term[Never]
    levels: LevelSet
    slope: Term[Never] | None
    is_left_out: bool = False  # of a prediction, which is then for the average level

    def values(self, rows: Scope) -> Array | None:
        return None if self.slope is None else rows.numbers(self.slope.node)


@frozen(eq=False, repr=False)
class Basis(Value):
    expansions: tuple[Expansion, ...]
    names: tuple[str, ...]
    intercept: bool
    knots: tuple[tuple[Term[Never], tuple[float, ...]], ...]
    fitted_levels: tuple[LevelSet, ...]  # any other level is an error
    ridges: tuple[Ridge[Never], ...]  # their stats are the last of the expansions
    smooths: tuple[Curves, ...]
    shrunk: tuple[RandomEffect, ...]  # each label's intercept, and then its slopes
    windows: FittedWindows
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

    def straight_names(self, smooth: Curves) -> list[str]:
        """The terms that were added for a smooth, but for its label's own levels."""
        own = (each for each in self.expansions if each.term in smooth.straight)
        return [name for each in own if not isinstance(each.term, Label) for name in each.names()]

    @property
    def smooth_terms(self) -> tuple[str, ...]:
        return tuple(name for each in self.smooths for name in self.straight_names(each))

    def effects(self, rows: Scope) -> Effects:
        """What is shrunk, on these rows."""

        def group(effects: Sequence[RandomEffect]) -> tuple[Levels, ...]:
            levels = effects[0].levels
            if effects[0].is_left_out:
                return (Levels("", np.full(rows.height, BASELINE), len(levels)),) * len(effects)
            codes = levels.codes(rows)
            return tuple(Levels(e.term.name, codes, len(levels), e.values(rows)) for e in effects)

        return Effects(
            tuple(len(each.stats) for each in self.ridges),
            tuple(each.bands(rows) for each in self.smooths),
            tuple(map(group, toolz.partitionby(lambda each: each.levels.labels, self.shrunk))),
        )

    def have_levels(self, rows: Scope) -> Mask:
        """Which rows have a known level of every label. One that is shrunk may be new."""
        fitted = [cells.codes(rows) != BASELINE for cells in self.fitted_levels]
        shrunk = [each.levels.are_given(rows) for each in self.shrunk if not each.is_left_out]
        return np.asarray(np.all([np.ones(rows.height, bool), *fitted, *shrunk], axis=0))


def basis_of(rows: Gathered) -> Basis:
    formula, batches = rows.formula, rows.batches
    labels = [each for each in formula.factors if isinstance(each, Label)]
    levels: dict[AnyTerm, LevelSet] = {
        label: _varying(levels_of([label], batches)).reference_first(_chosen(label, labels))
        for label in labels
    }

    def values(term: AnyTerm) -> Array:
        return np.concatenate([each.numbers(term.node) for each in batches])

    plain, ridges, smooths = [t for t in formula.on if t not in formula.bundles], [], []
    for term in formula.bundles:
        if isinstance(term, Ridge):
            ridges.append(term)
        else:
            smooths.append(_curves(term, plain, values, rows))
            plain += smooths[-1].straight
    if formula.bundles and not (formula.intercept or any(isinstance(t, Label) for t in plain)):
        raise FitError(
            f"{formula.bundles[0].name} is centred, so it needs the intercept or a label."
        )
    on = (*plain, *(each for term in ridges for each in term.stats))
    expansions, crossed = _expansions(evolve(formula, on=on), levels, rows)
    splines = [each for each in formula.factors if isinstance(each, Spline)]

    def knots(term: Spline[Never]) -> tuple[float, ...]:
        return knots_of(values(term), term.df, term.of.name)

    @cache
    def shrunk(labels: tuple[AnyTerm, ...]) -> LevelSet:
        return _varying(levels_of(labels, batches))

    effects = [
        RandomEffect(e.term, shrunk(e.labels), e.slope) for e in random_terms(formula.shrink)
    ]
    for group in toolz.partitionby(lambda each: each.levels.labels, effects):
        if slopes := [each.slope for each in group if each.slope is not None]:
            columns = {each.name: values(each) for each in slopes}
            solve(checked_design(columns, np.zeros(rows.n)))  # which names any that are collinear
    return Basis(
        expansions,
        _distinct_names(expansions),
        formula.intercept,
        tuple((term, knots(term)) for term in splines),
        (*levels.values(), *crossed),
        tuple(ridges),
        tuple(smooths),
        tuple(effects),
        rows.windows,
        rows.notations,
    )


def _curves(
    term: AnyTerm, plain: Sequence[AnyTerm], values: Callable[[AnyTerm], Array], rows: Gathered
) -> Curves:
    """With the straight parts of the smooth that the plain terms don't have already."""
    factors = factors_of(term)
    others = [each for each in factors if isinstance(each, Label | Quantity)]
    if any(map(has_reference, others)):
        raise FrozenropeError(f"{term.name} has a curve for every level, so it takes no reference.")
    smooth, *rest = (each for each in factors if each not in others)
    if rest or not isinstance(smooth, Smooth):
        raise FrozenropeError(
            f"{term.name} can't be fitted: only a smooth multiplies, with stats and labels."
        )
    margins = tuple(margin_of(values(each), len(smooth.stats), each.name) for each in smooth.stats)
    labels = [each for each in others if isinstance(each, Label)]
    cells = levels_of(labels, rows.batches) if labels else None
    if len(cells or [0]) * math.prod(len(each.shapes) for each in margins) > MOST_CURVED:
        raise FitError(
            f"{term.name} has too many levels for a smooth at each; group them, or use fit_each."
        )

    def centred(stat: Stat[Any]) -> Stat[Any]:
        return (stat - float(values(stat).mean())).named(f"{stat.name} (straight part)")

    lines: list[AnyTerm] = [e if e in factors_of(*plain) else centred(e) for e in smooth.stats]
    if len(lines) == 2:
        x, z = smooth.stats
        given = [each for each in (x * z, z * x) if each in factors_of(*plain)]
        lines += given[:1] or [centred(x) * centred(z)]
    parts: list[list[AnyTerm]] = [[*others, each] for each in lines]
    parts = [[*others], *parts] if others else parts
    # Beside another label's lines, this one's are differences from a line that both share.
    crossed = [set(factors_of(each)) for each in plain if len(factors_of(each)) > 1]
    parts += [[e] for e in lines if labels and any(e in f and f != {*others, e} for f in crossed)]
    have = set(map(parts_of, plain))
    straight = (reduce(mul, part) for part in parts if parts_of(*part) not in have)
    averages = spline_averages(margins, list(map(values, smooth.stats)))
    return Curves(
        term, margins, averages, cells, tuple(each for each in straight if each not in plain)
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


def _chosen(label: Label[Never], labels: Sequence[Label[Never]]) -> Label[Never]:
    """The label with the reference that it is given anywhere in the model."""
    chosen = [other for other in labels if other.node == label.node and has_reference(other)]
    if len(chosen) > 1:
        raise FrozenropeError(f"{label.name} is given two references; choose one.")
    return next(iter(chosen), label)


def _expansions(
    formula: AnyFormula, levels: Mapping[AnyTerm, LevelSet], rows: Gathered
) -> tuple[tuple[Expansion, ...], list[LevelSet]]:
    """A label's first level is its reference, and has no term if the model spans it already."""
    spanned = set(map(parts_of, formula.on))
    has_constant, expansions, crossed = formula.intercept, [], []
    for term in formula.on:
        factors = factors_of(term)
        labels = [each for each in factors if isinstance(each, Label)]
        has_baseline = [
            parts_of(term) - parts_of(label) in spanned
            or (len(factors) > 1 and has_reference(label))
            for label in labels
        ]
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
