"""From stats and a table to a model."""

from typing import Any, Literal, TypeAlias, TypeVar, overload

import polars as pl
import toolz
from attrs import evolve

from frozenrope.core.errors import FrozenropeError
from frozenrope.models.arguments import AnyTerm, Untyped, understood
from frozenrope.models.formula import Formula, Terms
from frozenrope.models.model import Model, design_of_model
from frozenrope.numeric import influence
from frozenrope.numeric.inference import Fit
from frozenrope.numeric.inputs import Sample
from frozenrope.numeric.regression import regress
from frozenrope.numeric.summary import Moments, summarise
from frozenrope.tables.expression import labels
from frozenrope.tables.records import Row, SetAside
from frozenrope.tables.scan import Scan
from frozenrope.tables.stat import Condition, Stat, Term
from frozenrope.tables.table import Table

R = TypeVar("R")

Errors: TypeAlias = Literal["classical", "HC1", "HC3"]
ROBUST = {"HC1": influence.hc1, "HC3": influence.hc3}


@overload
def fit(  # type: ignore[overload-overlap]  # where both match, R is Row
    y: Stat[R] | Condition[R],
    on: Terms[Term[R]],
    data: Table[R],
    *,
    intercept: bool = True,
    weights: Stat[R] | Sample | None = None,
    errors: Errors = "classical",
    clusters: Term[R] | None = None,
) -> Model[R]: ...
@overload
def fit(
    y: Stat[Row] | Condition[Row] | str,
    on: Terms[Term[Row] | str],
    data: Untyped,
    *,
    intercept: bool = True,
    weights: Stat[Row] | str | Sample | None = None,
    errors: Errors = "classical",
    clusters: Term[Row] | str | None = None,
) -> Model[Row]: ...
def fit(
    y: object,
    on: object,
    data: object,
    *,
    intercept: bool = True,
    weights: AnyTerm | str | Sample | None = None,
    errors: Errors = "classical",
    clusters: object = None,
) -> Model[Any]:
    """Least squares of `y` on some terms. Incomplete rows are left out and counted.

    A term is a stat, a label (a term for each level), a condition, or a product with a label in
    it. `weights` are precision weights. `errors` asks for robust standard errors, and `clusters`
    for clustered ones.

    >>> data = {"a": [1, 0, 1, 2], "b": [0, 1, 1, 1], "y": [2, 3, 5, 7]}
    >>> fit("y", on=["a", "b"], data=data).predict({"b": 10, "a": 1})
    32.0
    """
    if errors != "classical" and (errors not in ROBUST or clusters is not None):
        raise FrozenropeError(
            f"errors={errors!r}: give errors='HC1', errors='HC3' or clusters=..., and only one."
        )
    formula, table, _ = understood(y, on, data, intercept, weights, clusters)
    model = fitted(formula, table)
    if errors == "classical" and formula.clusters is None:
        return model
    white = influence.whiten(design_of_model(model), model.solution)
    if formula.clusters is None:
        return evolve(model, sandwich=ROBUST[errors](white))
    numbered = labels(formula.clusters.node, model.rows.frame).rank("dense").to_numpy() - 1
    return evolve(model, sandwich=influence.clustered(white, numbered, formula.clusters.name))


def fitted(formula: Formula[R], data: Table[R] | Scan) -> Model[R]:
    if isinstance(data, Scan):
        return _scanned(formula, data)
    formula = formula.with_levels([data.frame])
    design = formula.rows(data.frame).design
    if not design.n:
        raise formula.no_rows_error(len(data), data.frame)
    return _model(regress(design), formula, data, len(data), data.notes, data.set_aside)


def _scanned(formula: Formula[R], scan: Scan) -> Model[R]:
    """One pass adds up the batches' summaries. Labels need a pass before it, for their levels."""
    formula = formula.with_levels(batch.frame for batch in scan.batches(formula.column_names))
    moments, total, frame = Moments(), 0, pl.DataFrame()
    notes: list[str] = []
    set_aside: list[SetAside] = []
    for batch in scan.batches(formula.column_names):
        frame = batch.frame
        moments += summarise(formula.rows(frame).design)
        total += len(batch)
        notes += batch.notes
        set_aside += batch.set_aside
    if not moments.n:
        raise formula.no_rows_error(total, frame)
    result = moments.fit(intercept=formula.intercept)
    return _model(result, formula, scan, total, tuple(toolz.unique(notes)), tuple(set_aside))


def _model(
    result: Fit,
    formula: Formula[R],
    data: Table[R] | Scan,
    total: int,
    notes: tuple[str, ...],
    set_aside: tuple[SetAside, ...],
) -> Model[R]:
    return Model(
        predictors=result.predictors,
        has_intercept=result.has_intercept,
        solution=result.solution,
        log_weights=result.log_weights,
        formula=formula,
        data=data,
        rows_dropped=total - result.n,
        notes=notes,
        set_aside=set_aside,
    )
