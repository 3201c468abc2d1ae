"""Each row's change in a prediction, which `marginal_effect` and `contrast` then average."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from frozenrope.core import FrozenropeError, listed, show
from frozenrope.models.prediction.counterfactuals import Counterfactual, Counterfactuals, UnusedStat
from frozenrope.models.prediction.predictor import prediction_of
from frozenrope.models.terms.arguments import AnyFormula, AnyTerm, table_from
from frozenrope.models.terms.special_terms import Spline, factors_of
from frozenrope.numeric import Array, finite_number
from frozenrope.reading import Conventions
from frozenrope.tables.expressions import Apply, Node, Scope, column_names
from frozenrope.tables.rows import Key
from frozenrope.tables.stats import Quantity, Stat
from frozenrope.tables.verbs import rows_in

# A central difference over ±h has an error of about h² from the curve, and ε / h from rounding.
# With h in standard deviations, those balance near here, and leave about 10 digits.
RELATIVE_STEP = 1e-5
# A logarithm bends far more near zero, so for a stat of one sign h is at most this share of it.
MAX_STEP_OVER_VALUE = 1e-4
MIN_STEP_OVER_VALUE = 1e-13  # so that x + h always differs from x
MAX_VIF = 1e17  # with more, no h is sure to leave two digits


class Change(NamedTuple):
    formula: Node
    name: str
    counterfactual: Counterfactual  # one of those that it compares


def effect_of(model: Counterfactuals, stat: AnyTerm, step: float | None) -> Change:
    """Return the change in the prediction for a step in a stat, or with no step the derivative.

    A stat that is only ever 0 or 1 can't rise by 1 from 1, and so goes from 0 to 1.
    """
    if not isinstance(stat, Quantity):
        raise FrozenropeError(
            f"{stat.name} is a label, not a number, so it has no marginal effect; to compare two "
            "of its levels, use contrast."
        )
    if step is not None:
        step = finite_number(step, "step")
    values = _fitted_values(model, stat)
    if step in (None, 1) and set(np.unique(values)) == {0, 1}:
        return contrast_of(model, stat, 1, 0)._replace(name=f"{stat.name}: 0 to 1")
    _require_not_also_a_label(model, stat)
    if step is None:
        return _derivative(model, stat, _difference_step(stat, values, _relative_step(model)))
    raised = model.at({stat: stat + step})
    change = Apply((raised.prediction, prediction_of(model.predictor)), "-")
    return Change(change, (stat + step).name, raised)


def contrast_of(model: Counterfactuals, term: AnyTerm, a: Key, b: Key) -> Change:
    """Return the prediction at one value of a term, less that at another."""
    at_a, at_b = model.at({term: a}), model.at({term: b})
    return Change(_difference(at_a, at_b), f"{term.name}: {show(a)} against {show(b)}", at_a)


def row_counts(formula: AnyFormula, data: object, conventions: Conventions) -> Stat[Any] | None:
    """Return how many rows each stands for: its trials times its weight, if the data have them."""

    def is_in_data(term: AnyTerm) -> bool:
        try:
            Scope(rows_in(table_from(data, [term._node], conventions))).numbers(term._node)
        except FrozenropeError:
            return False
        return True

    terms = [term for term in (formula.trials, formula.weights) if term is not None]
    stats: list[Stat[Any]] = [
        Stat(term._node, term._subject, term.name) for term in terms if is_in_data(term)
    ]
    return reduce(mul, stats) if stats else None


def notes_on_other_terms(
    stat: AnyTerm, counterfactual: Counterfactual, formula: AnyFormula
) -> list[str]:
    """Return notes of the terms that followed a stat, and of those that might have but didn't."""

    def names(terms: Sequence[AnyTerm]) -> str:
        factors = (*formula.factors, *factors_of(*formula.shrink))
        written = (term for term in terms if term in factors or term is formula.exposure)
        return listed(t.name for t in written if not (isinstance(t, Spline) and t.of == stat))

    moved, kept = names(counterfactual.moved), names(counterfactual.kept)
    notes = (
        [f"These terms were kept fixed, though they share stats with {stat.name}: {kept}."]
        if kept
        else []
    )
    if moved:
        remedy = "To keep a term as it is, put it in holding=[...]."
        notes.append(f"These terms change along with {stat.name}: {moved}. {remedy}")
    return notes


def _require_not_also_a_label(model: Counterfactuals, stat: AnyTerm) -> None:
    """Raise an error if one formula is both a number and a label, as a year and a season may be.

    The model has one value for the two, so the number can't change while the label stays.
    """
    predictor = model.predictor
    labels = {label._node for label in predictor.key_inputs}
    for number in (term for term in predictor.numeric_inputs if term._node in labels):
        if set(column_names(number._node)) & set(column_names(stat._node)):
            raise FrozenropeError(
                f"{stat.name} is both a number and a label in this model, so one can't change "
                "while the other stays. Make the label with bins(..., 1) instead."
            )


def _derivative(model: Counterfactuals, stat: Quantity[Any], h: Stat[Any]) -> Change:
    """Return the derivative by a central difference.

    It leaves out the jump of a term like x > 0.
    """
    try:
        above, below = (model.at({stat: stat + by}, ignores_jumps=True) for by in (h, -h))
    except UnusedStat:
        model.at({stat: stat})  # which refuses it in the same words, if no term uses it at all
        raise FrozenropeError(
            f"The prediction changes with {stat.name} only in jumps, so it has no derivative; "
            "give a step, as in step=1."
        ) from None
    width = (stat + h) - (stat + -h)  # which is 2h, but for the rounding of those sums
    slope = Apply((_difference(above, below), width._node), "/")
    return Change(slope, stat.name, above)


def _difference(first: Counterfactual, second: Counterfactual) -> Node:
    return Apply((first.prediction, second.prediction), "-")


def _fitted_values(model: Counterfactuals, stat: AnyTerm) -> Array:
    """Return a stat's known values on the fitted rows, or none if they lack its columns."""
    rows = rows_in(model.fitted_rows())
    if not set(column_names(stat._node)) <= set(rows.names):
        return np.zeros(0)
    values = model.predictor.as_fitted(Scope(rows)).numbers(stat._node)
    return values[~np.isnan(values)]


def _relative_step(model: Counterfactuals) -> float:
    """Return h in standard deviations, which is the cube root of a prediction's rounding error.

    Nearly collinear terms, such as powers of the year, cancel. That multiplies the error by √VIF.
    """
    vif = model.predictor.estimate.solution.largest_vif
    if vif > MAX_VIF:
        raise FrozenropeError(
            "The terms are so nearly collinear that rounding would swamp a derivative. Centre "
            "them, as in (year - 2000) ** 2, or give a step, as in step=1."
        )
    return RELATIVE_STEP * math.cbrt(math.sqrt(vif))


def _difference_step(stat: Quantity[Any], values: Array, relative_step: float) -> Stat[Any]:
    """Return each row's h for a central difference, given the stat's values on the fitted rows."""
    low, high = np.quantile(values, [0.16, 0.84]) if len(values) else (0, 0)
    # The quantiles come first, because one wild value would inflate the standard deviation.
    scale = (high - low) / 2 or (values.std() or abs(values).max() if len(values) else 0) or 1
    size = abs(1 * stat)
    step = 0 * size + float(relative_step * scale)
    if len(values) and (values.min() > 0 or values.max() < 0):
        step = step.clip(high=MAX_STEP_OVER_VALUE * size.clip(low=float(abs(values).min())))
    return step.clip(low=MIN_STEP_OVER_VALUE * size)
