"""Learn a model's `Basis` from its complete rows: its levels, its knots and its smooths' curves.

Labels use treatment coding, by R's rule. In each term, a label's first level is its reference and
has no column if the model also has that term without the label, or if the user named a reference
for it in a product. A term of labels alone adds up to a constant, so it drops its first level if
the model already has a constant. Otherwise every level has a column.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from operator import mul
from typing import Any, Never

import numpy as np
import toolz
from attrs import evolve

from frozenrope.core import FitError, FrozenropeError
from frozenrope.models.terms.arguments import AnyFormula, AnyTerm
from frozenrope.models.terms.basis import Basis, ExpandedTerm, RandomEffect, SmoothTerm
from frozenrope.models.terms.complete_cases import CompleteCases
from frozenrope.models.terms.levels import LevelSet, levels_of, union_of_levels
from frozenrope.models.terms.random_terms import random_terms
from frozenrope.models.terms.special_terms import (
    Ridge,
    Smooth,
    Spline,
    factor_set,
    factors_of,
    has_reference,
)
from frozenrope.numeric import (
    INITIAL_BASIS_SIZE,
    INTERCEPT,
    Array,
    checked_design,
    marginal_basis,
    quantile_knots,
    solve,
    spline_averages,
)
from frozenrope.tables.expressions import Scope
from frozenrope.tables.stats import Label, Quantity, Stat

MAX_CROSSED_LEVELS = 1_000_000  # of a product of labels; more is surely a slip, and slow to refuse
# In standard deviations. The year passes even over two seasons. Ten times further out, a level's
# intercept and slope are so closely correlated that the intervals lose their digits.
MAX_SLOPE_DISTANCE = 1e4
MAX_INITIAL_SMOOTH_SIZE = 2_000  # B-splines, over all its levels; the solve is cubic in this


def learn_basis(cases: CompleteCases) -> Basis:
    """Return the basis for a formula's terms on its complete rows."""
    formula = cases.formula
    labels = [factor for factor in formula.factors if isinstance(factor, Label)]
    levels: dict[AnyTerm, LevelSet] = {
        label: _varying_levels(_with_its_reference(label, labels), label, cases) for label in labels
    }
    if isinstance(formula.response, Label):
        levels = {
            label: _with_full_reference(levels[label], _with_its_reference(label, labels), cases)
            for label in labels
        }
    plain = [term for term in formula.on if term not in formula.bundles]
    ridges = [term for term in formula.bundles if isinstance(term, Ridge)]
    smooths = []
    for term in formula.bundles:
        if term not in ridges:
            smooths.append(_learn_smooth(term, plain, cases))
            plain += smooths[-1].straight
    if formula.bundles and not (formula.intercept or any(isinstance(t, Label) for t in plain)):
        raise FitError(
            f"{formula.bundles[0].name} is centred on zero, so the model needs an intercept, or a "
            "label among its terms."
        )
    terms = [*plain, *(stat for ridge in ridges for stat in ridge.stats)]
    expansions, combinations = _expand_terms(terms, levels, cases)
    random_effects = _learn_random_effects(cases)
    response = formula.response
    return Basis(
        expansions=expansions,
        names=_distinct_names(expansions),
        intercept=formula.intercept,
        knots=tuple(
            (factor, quantile_knots(_values_of(factor, cases), factor.df, factor.of.name))
            for factor in formula.factors
            if isinstance(factor, Spline)
        ),
        fitted_levels=(*levels.values(), *combinations),
        ridges=tuple(ridges),
        smooths=tuple(smooths),
        random_effects=random_effects,
        windows=cases.windows,
        notations=cases.notations,
        outcomes=_varying_levels(response, response, cases)
        if isinstance(response, Label)
        else None,
    )


def _values_of(term: AnyTerm, cases: CompleteCases) -> Array:
    return np.concatenate([batch.numbers(term._node) for batch in cases.batches])


def _varying_levels(with_reference: Label[Never], label: AnyTerm, cases: CompleteCases) -> LevelSet:
    """Return a label's levels with the reference first, or raise an error if it has only one."""
    return _require_several(levels_of([label], cases.batches)).reference_first(with_reference)


def _with_full_reference(levels: LevelSet, label: Label[Never], cases: CompleteCases) -> LevelSet:
    """Return a label's levels, led by one in which every outcome of the response happens.

    If the reference lacked an outcome, every other level's coefficient for it would be infinite.
    Their weak priors would then add up to a strong one on the reference.
    """
    if len(levels) == 2:  # there is only one coefficient, whichever comes first
        return levels
    outcomes = levels_of([cases.formula.response], cases.batches)
    happens = np.zeros((len(levels), len(outcomes)), bool)
    for batch in cases.batches:
        happens[levels.codes(batch), outcomes.codes(batch)] = True
    is_full = np.asarray(happens.all(axis=1))
    first = int(is_full.argmax())
    if is_full[0] or not (is_full.any() or cases.formula.intercept):
        return levels
    if not is_full.any():
        raise FitError(
            f"No level of {label.name} has every outcome, so none can be the reference. "
            "Group some levels or outcomes, or pass intercept=False."
        )
    if has_reference(label):
        raise FitError(
            f"Some outcome never happens where {label.name} is {levels.level_names(0)[0]}, so that "
            f"can't be the reference; choose another, such as {levels.level_names(0)[first]}."
        )
    order = [first, *(i for i in range(len(levels)) if i != first)]
    return evolve(levels, keys=levels.keys[order])


def _require_several(levels: LevelSet) -> LevelSet:
    if len(levels) == 1:
        raise FitError(
            f"{levels.labels[0].name} is always {levels.level_names(0)[0]}, "
            "so it has no effect to estimate."
        )
    return levels


def _with_its_reference(label: Label[Never], labels: Sequence[Label[Never]]) -> Label[Never]:
    """Return the label with the reference level that it is given anywhere in the model."""
    chosen = [other for other in labels if other._node == label._node and has_reference(other)]
    if len(chosen) > 1:
        raise FrozenropeError(f"{label.name} is given two references; choose one.")
    return chosen[0] if chosen else label


def _learn_random_effects(cases: CompleteCases) -> tuple[RandomEffect, ...]:
    @cache
    def levels(labels: tuple[AnyTerm, ...], against: AnyTerm | None) -> LevelSet:
        sides = [labels] if against is None else [labels, (against,)]
        return _require_several(union_of_levels([levels_of(side, cases.batches) for side in sides]))

    effects = tuple(
        RandomEffect(term.term, levels(term.labels, term.against), term.slope, term.against)
        for term in random_terms(cases.formula.shrink)
    )
    for of_label in toolz.partitionby(lambda effect: effect.group, effects):
        slopes = [effect.slope for effect in of_label if effect.slope is not None]
        if slopes:
            columns = {slope.name: _values_of(slope, cases) for slope in slopes}
            solve(checked_design(columns, np.zeros(cases.n)))  # which names any that are collinear
            for name, values in columns.items():
                _require_near_zero(name, values)
    return effects


def _require_near_zero(name: str, values: Array) -> None:
    """Raise an error if a stat with a slope for each level is too far from zero."""
    if abs(values.mean()) > MAX_SLOPE_DISTANCE * values.std():
        raise FitError(
            f"{name} is too far from zero, beside how little it varies, for each level to have a "
            f"slope on it. Subtract {values.mean():.0f} from it, which changes no prediction."
        )


def _learn_smooth(term: AnyTerm, plain: Sequence[AnyTerm], cases: CompleteCases) -> SmoothTerm:
    """Return the basis for a smooth, which may be multiplied by stats and labels."""
    factors = factors_of(term)
    multipliers = [factor for factor in factors if isinstance(factor, Label | Quantity)]
    if any(map(has_reference, multipliers)):
        raise FrozenropeError(f"{term.name} has a curve for every level, so it takes no reference.")
    smooth, *rest = (factor for factor in factors if factor not in multipliers)
    if rest or not isinstance(smooth, Smooth):
        raise FrozenropeError(
            f"{term.name} can't be fitted. A smooth can be multiplied only by plain stats and "
            "labels, and a ridge can't be multiplied at all."
        )
    values = [_values_of(stat, cases) for stat in smooth.stats]
    weights = np.concatenate([knot_weights(cases.formula, batch) for batch in cases.batches])
    margins = tuple(
        marginal_basis(x, weights, INITIAL_BASIS_SIZE[len(values)], stat.name)
        for x, stat in zip(values, smooth.stats, strict=True)
    )
    labels = [factor for factor in multipliers if isinstance(factor, Label)]
    learned = SmoothTerm(
        term=term,
        margins=margins,
        averages=spline_averages(margins, values),
        cells=levels_of(labels, cases.batches) if labels else None,
        straight=_straight_parts(smooth, multipliers, plain, cases),
    )
    if learned.size > MAX_INITIAL_SMOOTH_SIZE:
        raise FitError(
            f"{term.name} has too many levels for a smooth at each; group them, or use fit_each."
        )
    return learned


def knot_weights(formula: AnyFormula, rows: Scope) -> Array:
    """Return how much each row counts in placing knots: its weight times its trials or exposure."""
    terms = (term for term in (formula.weights, formula.sizes) if term is not None)
    return math.prod((rows.numbers(term._node) for term in terms), start=np.ones(rows.height))


def _straight_parts(
    smooth: Smooth[Any],
    multipliers: Sequence[AnyTerm],
    plain: Sequence[AnyTerm],
    cases: CompleteCases,
) -> tuple[AnyTerm, ...]:
    """Return the unpenalised terms that a smooth needs, less those among the `plain` ones.

    They are x for a curve, and x, z and xz for a surface, each times the smooth's multipliers,
    and the product of the multipliers alone.
    """

    def centred(stat: Stat[Any]) -> Stat[Any]:
        return (stat - float(_values_of(stat, cases).mean())).named(f"{stat.name} (straight part)")

    plain_factors = factors_of(*plain)
    lines: list[AnyTerm] = [x if x in plain_factors else centred(x) for x in smooth.stats]
    if len(lines) == 2:
        x, z = smooth.stats
        written = [term for term in (x * z, z * x) if term in plain_factors]
        lines.append(written[0] if written else centred(x) * centred(z))
    products = [[*multipliers, line] for line in lines]
    if multipliers:
        products.insert(0, list(multipliers))

    # For labels g and h, the terms g·x and h·x each add up to x, so together they are collinear.
    # With x as a term itself, each label drops its reference level, and they are not.
    if any(isinstance(factor, Label) for factor in multipliers):
        interactions = [set(factors_of(term)) for term in plain if len(factors_of(term)) > 1]
        products += [
            [line]
            for line in lines
            if any(line in other and other != {*multipliers, line} for other in interactions)
        ]
    present = set(map(factor_set, plain))
    terms = (reduce(mul, factors) for factors in products if factor_set(*factors) not in present)
    return tuple(term for term in terms if term not in plain)


def _expand_terms(
    terms: Sequence[AnyTerm], levels: Mapping[AnyTerm, LevelSet], cases: CompleteCases
) -> tuple[tuple[ExpandedTerm, ...], list[LevelSet]]:
    """Return each term with the levels that have columns.

    Also return the combinations of labels that occur, for each product that has a column only for
    those. A new row with any other combination can't be predicted.
    """
    present = set(map(factor_set, terms))
    has_constant = cases.formula.intercept
    expansions, combinations = [], []
    for term in terms:
        factors = factors_of(term)
        labels = [factor for factor in factors if isinstance(factor, Label)]
        drops_reference = [
            factor_set(term) - factor_set(label) in present
            or (len(factors) > 1 and has_reference(label))
            for label in labels
        ]
        if not labels:
            cells = None
        elif any(drops_reference):
            cells = _all_combinations(term, labels, levels, drops_reference)
        else:
            cells = levels[labels[0]] if len(labels) == 1 else levels_of(labels, cases.batches)
            if len(labels) > 1:
                combinations.append(cells)
            if (
                labels == factors
            ):  # these levels add up to a constant, and a model may have only one
                cells = evolve(cells, keys=cells.keys[1:]) if has_constant else cells
                has_constant = True
        expansions.append(ExpandedTerm(term, cells))
    return tuple(expansions), combinations


def _all_combinations(
    term: AnyTerm,
    labels: Sequence[AnyTerm],
    levels: Mapping[AnyTerm, LevelSet],
    drops_reference: Sequence[bool],
) -> LevelSet:
    """Return every combination of the labels' levels, without some labels' reference levels."""
    kept = [
        levels[label].keys.to_series()[1 if is_dropped else 0 :]
        for label, is_dropped in zip(labels, drops_reference, strict=True)
    ]
    if math.prod(map(len, kept)) > MAX_CROSSED_LEVELS:
        raise FitError(
            f"{term.name} would make over {MAX_CROSSED_LEVELS:,} terms; group its levels, "
            "or fit each on its own with fit_each."
        )
    frames = [keys.to_frame(f"key {i}") for i, keys in enumerate(kept)]
    crossed = reduce(lambda a, b: a.join(b, how="cross", maintain_order="left_right"), frames)
    return LevelSet(tuple(labels), crossed)


def _distinct_names(expansions: Sequence[ExpandedTerm]) -> tuple[str, ...]:
    """Return every column's name, or raise an error if two are the same."""
    named = [(name, expansion.term) for expansion in expansions for name in expansion.names()]
    names = tuple(name for name, _ in named)
    counts = Counter([INTERCEPT, *names])
    if counts.total() == len(counts):
        return names
    repeated = next(name for name in names if counts[name] > 1)
    terms = [term for name, term in named if name == repeated]
    if len(terms) > 1 and len(set(terms)) == 1:
        raise FitError(
            f"{terms[0].name} is given twice, and so is collinear with itself; drop one."
        )
    raise FrozenropeError(f"Two terms are called {repeated!r}; rename one with .named(...).")
