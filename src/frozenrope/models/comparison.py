"""Models side by side: a ranking, and the F test of nested ones."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from attrs import evolve, frozen

from frozenrope.core.display import Block, show
from frozenrope.core.errors import FrozenropeError, listed
from frozenrope.core.value import Value
from frozenrope.models.model import Model, design_of_model, require_models
from frozenrope.numeric.design import Design
from frozenrope.numeric.inference import ratio
from frozenrope.numeric.influence import whiten
from frozenrope.numeric.solver import norm
from frozenrope.tables.records import Row
from frozenrope.tables.table import Table, rows_table

R = TypeVar("R")

SPANNED = 1e-7  # what may be left of a smaller model's unit column, outside the larger model


@frozen(eq=False, repr=False)
class FTest(Value):
    """Whether a larger model's extra terms explain more than chance would."""

    f_statistic: float
    p_value: float
    extra_terms: int
    degrees_of_freedom: int

    def _blocks(self) -> Sequence[Block]:
        return [
            f"F {show(self.f_statistic)} on {self.extra_terms} and {self.degrees_of_freedom:,} "
            f"degrees of freedom, p {show(self.p_value, 'p')}"
        ]


def compare(models: Iterable[Model[R]]) -> Table[Row]:
    """Models of one response on the same rows, best first by AIC."""
    given = list(models) if isinstance(models, Iterable) else []
    if not given or not all(isinstance(each, Model) for each in given):
        raise FrozenropeError("compare takes a list of models from fit.")
    _require_same_rows([design_of_model(model) for model in given])
    ranked = sorted(given, key=lambda model: -math.inf if math.isnan(model.aic) else model.aic)
    measures = ("r_squared", "adjusted_r_squared", "residual_standard_error", "aic", "bic")
    table = rows_table(
        {"model": [model.formula.right_side for model in ranked]}
        | {name: [getattr(model, name) for model in ranked] for name in measures},
        {"aic": "decimal", "bic": "decimal"},
    )
    return evolve(table, covers=(f"models of {ranked[0].formula.response.name}, best first",))


def f_test(smaller: Model[R], larger: Model[R]) -> FTest:
    """The classical F test between nested models. OPS is nested in OBP and SLG."""
    from scipy.special import fdtrc

    require_models("f_test", smaller, larger)
    small, large = sorted([smaller, larger], key=lambda model: len(model.terms))
    if small.sandwich or large.sandwich:
        raise FrozenropeError("This F test assumes classical errors; fit both models with those.")
    designs = design_of_model(small), design_of_model(large)
    _require_same_rows(designs)
    inner, outer = whiten(designs[0], small.solution), whiten(designs[1], large.solution)
    outside = inner.rows - outer.rows @ (outer.rows.T @ inner.rows)
    extra = len(large.terms) - len(small.terms)
    if not extra or (norm(outside.T) > SPANNED).any():
        raise FrozenropeError(
            f"{small.formula.title} is not nested in {large.formula.title}; "
            "rank them with compare instead."
        )
    gain = norm(outer.rows.T @ inner.residuals)
    f = float(ratio(gain, large.solution.residual_standard_error)) ** 2 / extra
    freedom = large.degrees_of_freedom
    return FTest(f, float(fdtrc(extra, freedom, f)), extra, freedom)


def _require_same_rows(designs: Sequence[Design]) -> None:
    first = designs[0]
    if len({design.n for design in designs}) > 1:
        raise FrozenropeError(
            f"The models have {listed(f'{design.n:,}' for design in designs)} rows; keep only "
            "the rows that are complete for all, with .where(~stat.is_missing())."
        )
    for design in designs:
        same_weights = np.array_equal(design.root_weights, first.root_weights)
        if not (same_weights and np.array_equal(design.response, first.response)):
            raise FrozenropeError(
                "The models differ in response, weights, rows or their order, "
                "so they can't be compared."
            )
