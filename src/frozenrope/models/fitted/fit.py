"""A fit as a pipeline: find the complete rows, learn from them, build the design, and estimate."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import toolz
from attrs import evolve

from frozenrope.models.fitted.table_model import TableModel
from frozenrope.models.terms.arguments import AnyFormula, AnyTerm, Problem
from frozenrope.models.terms.basis import Basis, design_of
from frozenrope.models.terms.complete_cases import CompleteCases, StreamedCases, complete_cases
from frozenrope.models.terms.learning import knot_weights, learn_basis
from frozenrope.models.terms.levels import levels_of
from frozenrope.models.terms.special_terms import factors_of
from frozenrope.numeric import (
    AnyDesign,
    Design,
    Estimate,
    Indicators,
    StreamedDesign,
    WarmStart,
    has_large_label,
)
from frozenrope.reading import snapshot_of
from frozenrope.tables.expressions import Scope

MAX_SMOOTH_COEFFICIENTS = 2_500  # to which a model's smooths may grow; a solve then takes a second


class Learned(NamedTuple):
    cases: CompleteCases
    basis: Basis


class Designed(NamedTuple):
    cases: CompleteCases
    basis: Basis
    design: AnyDesign
    values: Scope | None  # of all the rows, unless they are streamed


class Estimated(NamedTuple):
    cases: CompleteCases
    basis: Basis
    estimate: Estimate


def fit_model(problem: Problem) -> TableModel[Any]:
    """Return the model that a formula gives on its data."""
    model = fit_to_cases(complete_cases(problem))
    if problem.frame is None:
        return model
    return evolve(model, frame=snapshot_of(problem.frame))


def fit_to_cases(cases: CompleteCases) -> TableModel[Any]:
    return toolz.pipe(cases, _learn, _build_design, _estimate, _as_model)


def _learn(cases: CompleteCases) -> Learned:
    return Learned(cases, learn_basis(cases))


def _build_design(learned: Learned) -> Designed:
    """Return the design in memory, or as a stream if the rows are and the fit can work on one."""
    cases, basis = learned
    formula = cases.formula
    needs_all_rows = formula.shrink or formula.bundles or formula.is_robust or basis.outcomes

    def batch_designs() -> Iterator[Design]:
        return (design_of(formula, basis, batch) for batch in cases.batches if batch.height)

    if isinstance(cases.batches, StreamedCases) and not needs_all_rows:
        head = next(batch_designs())
        if not has_large_label(head):
            return Designed(cases, basis, StreamedDesign(head, cases.n, batch_designs), None)
    values = cases.in_one_batch()
    return Designed(cases, basis, design_of(formula, basis, values), values)


def _estimate(designed: Designed) -> Estimated:
    cases, basis, design, values = designed
    formula, family = cases.formula, cases.formula.family
    if values is None or not isinstance(design, Design):
        return Estimated(cases, basis, family.estimate(design, formula.errors))
    if formula.shrink or formula.bundles:
        basis, estimate = _estimate_penalised(formula, basis, design, values)
    else:
        estimate = family.estimate(design, formula.errors)
    if formula.is_robust:
        ways = [_clusters_of(term, values) for term in formula.clusters]
        sandwich = family.sandwich(design, estimate, formula.errors, ways)
        estimate = evolve(estimate, sandwich=sandwich)
    return Estimated(cases, basis, evolve(estimate, terms=basis.terms))


def _as_model(estimated: Estimated) -> TableModel[Any]:
    cases, basis, estimate = estimated
    family = cases.formula.family
    kind: type[TableModel[Any]] = (
        family.shrunk_model if cases.formula.shrink else family.plain_model
    )
    return kind(
        estimate=estimate,
        formula=cases.formula,
        basis=basis,
        data=cases.data,
        conventions=cases.conventions,
        is_complete=cases.is_complete,
        provenance=cases.provenance,
        rows_dropped=cases.rows_dropped,
    )


def _estimate_penalised(
    formula: AnyFormula, basis: Basis, design: Design, values: Scope
) -> tuple[Basis, Estimate]:
    """Fit a penalised model. Try a fine basis for any curve whose residuals show a pattern.

    That fit is kept only if some such curve bends more than its coarse basis could have.
    """
    basis, estimate = _estimate_growing(formula, basis, design, values)
    if basis.outcomes is not None or all(len(smooth.margins) > 1 for smooth in basis.smooths):
        return basis, estimate
    eta = estimate.linear_predictor(basis.penalised_terms(values).appended_to(design))
    working = estimate.likelihood.working_problem(eta, design)
    weights, room = knot_weights(formula, values), _room_for_each_smooth(basis)
    smooths = tuple(s.refined(working, values, weights, s.size + room) for s in basis.smooths)
    refined = [i for i, smooth in enumerate(smooths) if smooth is not basis.smooths[i]]
    if not refined:
        return basis, estimate
    fine_basis, fine = _estimate_growing(formula, evolve(basis, smooths=smooths), design, values)
    dfs = {i: fine.penalties.basis_usage[i][0] * fine_basis.smooths[i].size for i in refined}
    is_needed = any(df > basis.smooths[i].size for i, df in dfs.items())
    return (fine_basis, fine) if is_needed else (basis, estimate)


def _room_for_each_smooth(basis: Basis) -> int:
    """Return how many more B-splines each smooth may have."""
    linear_predictors = 1 if basis.outcomes is None else len(basis.outcomes) - 1
    in_use = sum(smooth.size for smooth in basis.smooths)
    return (MAX_SMOOTH_COEFFICIENTS // linear_predictors - in_use) // max(len(basis.smooths), 1)


def _estimate_growing(
    formula: AnyFormula,
    basis: Basis,
    design: Design,
    values: Scope,
    warm_start: WarmStart | None = None,
) -> tuple[Basis, Estimate]:
    """Fit a penalised model, and fit it again while some smooth needs a larger basis."""
    terms = evolve(basis.penalised_terms(values), warm_start=warm_start)
    estimate = formula.family.penalised_estimate(design, terms, formula.errors)
    weights, room = knot_weights(formula, values), _room_for_each_smooth(basis)
    smooths = tuple(
        smooth.grown(usage, values, weights, smooth.size + room)
        for smooth, usage in zip(basis.smooths, estimate.penalties.basis_usage, strict=True)
    )
    if all(new is old for new, old in zip(smooths, basis.smooths, strict=True)):
        return basis, estimate
    eta = estimate.linear_predictor(terms.appended_to(design))
    warm_start = WarmStart(np.array(estimate.penalties.parameters), eta)
    return _estimate_growing(formula, evolve(basis, smooths=smooths), design, values, warm_start)


def _clusters_of(term: AnyTerm, values: Scope) -> Indicators:
    levels = levels_of(factors_of(term), [values])
    return Indicators(term.name, levels.codes(values), len(levels))
