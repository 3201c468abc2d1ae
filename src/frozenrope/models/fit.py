"""A fit as a pipeline: gather complete rows, learn from them, build the design, estimate."""

from typing import Any

import toolz
from attrs import evolve, frozen

from frozenrope.models.arguments import AnyFormula, AnyTerm, Problem
from frozenrope.models.basis import Basis, basis_of, design_of
from frozenrope.models.complete_cases import Gathered, Streamed, gathered
from frozenrope.models.formula import factors_of
from frozenrope.models.levels import levels_of
from frozenrope.models.results import Fitted
from frozenrope.numeric import (
    Design,
    Estimate,
    Levels,
    Observations,
    Sandwich,
    Stream,
    clustered,
    hc1,
    hc3,
    influence_of,
    is_wide,
    on_one_thread,
)
from frozenrope.tables.expressions import Scope


def fitted(problem: Problem) -> Fitted[Any]:
    """Find the complete rows, learn their levels and knots, build the design, and estimate."""
    return toolz.pipe(problem, gathered, learned, designed, estimated, _as_model)


def _as_model(step: "Estimated") -> Fitted[Any]:
    rows, formula = step.learned.rows, step.learned.rows.formula
    family = formula.family
    kind: type[Fitted[Any]] = family.shrunk_model if formula.shrink else family.plain_model
    return kind(
        estimate=step.estimate,
        formula=formula,
        basis=step.learned.basis,
        data=rows.data,
        conventions=rows.conventions,
        is_complete=rows.is_complete,
        provenance=rows.provenance,
        rows_dropped=rows.rows_dropped,
    )


@frozen(eq=False)
class Learned:
    rows: Gathered
    basis: Basis


@frozen(eq=False)
class Designed:
    learned: Learned
    design: Observations
    values: Scope | None  # of all the rows, unless they are a stream


@frozen(eq=False)
class Estimated:
    learned: Learned
    estimate: Estimate


def learned(rows: Gathered) -> Learned:
    return Learned(rows, basis_of(rows))


def designed(step: Learned) -> Designed:
    rows, formula = step.rows, step.rows.formula

    def design(values: Scope) -> Design:
        return design_of(formula, step.basis, values)

    if isinstance(rows.batches, Streamed) and not (
        formula.shrink or formula.bundles or formula.is_robust
    ):
        head = design(next(each for each in rows.batches if each.height))
        if not is_wide(head):
            parts = Stream(
                head, rows.n, lambda: (design(each) for each in rows.batches if each.height)
            )
            return Designed(step, parts, None)
    values = rows.at_once()
    return Designed(step, design(values), values)


def estimated(step: Designed) -> Estimated:
    formula, design, values = step.learned.rows.formula, step.design, step.values
    if values is None or not isinstance(design, Design):
        return Estimated(step.learned, formula.family.estimate(design, formula.errors))
    if formula.shrink or formula.bundles:
        effects = step.learned.basis.effects(values)
        with on_one_thread():
            estimate = formula.family.shrunk_estimate(design, effects, formula.errors)
    else:
        estimate = formula.family.estimate(design, formula.errors)
    if formula.is_robust:
        estimate = evolve(estimate, sandwich=_sandwich(formula, design, estimate, values))
    return Estimated(step.learned, estimate)


def _sandwich(formula: AnyFormula, design: Design, estimate: Estimate, values: Scope) -> Sandwich:
    def clusters(term: AnyTerm) -> Levels:
        cells = levels_of(factors_of(term), [values])
        return Levels(term.name, cells.codes(values), len(cells))

    rows = influence_of(design, estimate)
    if formula.clusters:
        return clustered(rows, list(map(clusters, formula.clusters)))
    return hc1(rows) if formula.errors == "HC1" else hc3(rows)
