"""A model's predictions beside what happened, on rows that it may not have seen."""

from typing import TypeVar

import numpy as np
from attrs import evolve

from frozenrope.models.arguments import AnyFormula, AnyTable, in_memory, subject_of_data
from frozenrope.models.complete import complete_rows, no_rows_error
from frozenrope.models.formula import Formula
from frozenrope.models.predicting import Predictor
from frozenrope.models.scores import ChanceScore, Score, residual_table
from frozenrope.numeric.families import BINOMIAL
from frozenrope.reading.frames import frame_table
from frozenrope.tables.nodes import Apply, column_names, numbers
from frozenrope.tables.scan import Scan
from frozenrope.tables.stat import Stat
from frozenrope.tables.table import Table

R = TypeVar("R")


def actual_of(formula: Formula[R]) -> Stat[R]:
    y, trials = formula.response, formula.sizes
    if formula.family == BINOMIAL and trials is not None:
        return Stat(
            Apply((y.node, trials.node), "/"),
            y.subject or trials.subject,
            formula.left_side,
            style="rate",
        )
    return Stat(y.node, y.subject, y.name, y.heading, y.style, y.tightness)


def score_of(formula: AnyFormula, predictor: Predictor, data: object) -> Score:
    scored = evolve(formula, weights=None, clusters=None, by=())
    for term in (*scored.figures, *scored.keys):
        term.require_subject(subject_of_data(data))
    table = _table_of(data, scored, predictor)
    found = complete_rows(scored, table)
    rows, actual = found.rows, actual_of(formula)
    if not len(rows):
        raise no_rows_error(scored, len(table), [table])
    labels, predicted = rows.kind.label(rows._store), predictor.averages(found.values)
    residuals = residual_table(labels, numbers(actual.node, found.values), predicted, actual.style)
    is_chance, trials = formula.family == BINOMIAL, np.ones(len(rows))
    if is_chance and formula.sizes is not None:
        trials = numbers(formula.sizes.node, found.values).copy()
    kind = ChanceScore if is_chance else Score
    return kind(actual.name, residuals, len(found.table) - len(rows), trials)


def _table_of(data: object, formula: AnyFormula, predictor: Predictor) -> AnyTable:
    """A frame's totals are set aside as ever, but its cells are read as the fitted ones were."""
    if isinstance(data, Table | Scan):
        table = in_memory(data, formula.nodes)
    else:
        table = frame_table(
            data, column_names(*formula.nodes), remembered=predictor.basis.notations
        )
    return evolve(table, store=predictor.as_fitted(table._store))
