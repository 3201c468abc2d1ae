"""From complete rows to an estimate, by the estimator that the formula calls for."""

from attrs import evolve, frozen

from frozenrope.models.arguments import AnyFormula
from frozenrope.models.basis import Basis, basis_of, design_of
from frozenrope.models.complete import Gathered, Streamed
from frozenrope.models.formula import factors_of
from frozenrope.models.levels import cells_of
from frozenrope.numeric import influence
from frozenrope.numeric.design import Design, Levels, Observations, Stream
from frozenrope.numeric.estimate import Estimate, Sandwich
from frozenrope.numeric.families import Counting
from frozenrope.numeric.laplace import laplace_likelihood
from frozenrope.numeric.newton import greatest_likelihood
from frozenrope.numeric.precision import is_wide
from frozenrope.numeric.regression import least_squares_of
from frozenrope.numeric.shrinkage import restricted_likelihood
from frozenrope.tables.store import Store


@frozen(eq=False)
class Learned:
    rows: Gathered
    basis: Basis


@frozen(eq=False)
class Designed:
    learned: Learned
    design: Observations
    values: Store | None  # of all the rows, unless they are a stream


@frozen(eq=False)
class Estimated:
    learned: Learned
    estimate: Estimate


def learned(rows: Gathered) -> Learned:
    return Learned(rows, basis_of(rows))


def designed(step: Learned) -> Designed:
    rows, formula = step.rows, step.rows.formula

    def design(values: Store) -> Design:
        return design_of(formula, step.basis, values)

    if isinstance(rows.batches, Streamed) and not (formula.shrink or _is_robust(formula)):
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
        return Estimated(step.learned, plain_estimate(formula, design))
    if formula.shrink:
        estimate = _shrunk(formula, design, step.learned.basis.shrunk_levels(values))
    else:
        estimate = plain_estimate(formula, design)
    if _is_robust(formula):
        estimate = evolve(estimate, sandwich=_sandwich(formula, design, estimate, values))
    return Estimated(step.learned, estimate)


def plain_estimate(formula: AnyFormula, design: Observations) -> Estimate:
    if isinstance(formula.family, Counting):
        return greatest_likelihood(design, formula.family, formula.errors == "scaled")
    return least_squares_of(design)


def _shrunk(formula: AnyFormula, design: Design, labels: tuple[Levels, ...]) -> Estimate:
    if isinstance(formula.family, Counting):
        # These families have no scale of their own to take up the weights' units.
        weights = None if design.weights is None else design.weights / design.weights.mean()
        return laplace_likelihood(evolve(design, weights=weights), labels, formula.family)
    return restricted_likelihood(design, labels)


def _is_robust(formula: AnyFormula) -> bool:
    return formula.clusters is not None or formula.errors in ("HC1", "HC3")


def _sandwich(formula: AnyFormula, design: Design, estimate: Estimate, values: Store) -> Sandwich:
    rows = influence.influence_of(design, estimate)
    if formula.clusters is None:
        return influence.hc1(rows) if formula.errors == "HC1" else influence.hc3(rows)
    cells = cells_of(factors_of(formula.clusters), [values])
    return influence.clustered(rows, Levels(formula.clusters.name, cells.codes(values), len(cells)))
