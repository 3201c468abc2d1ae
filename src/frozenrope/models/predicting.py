"""A model's prediction as a function of any rows, and as a node of a stat's formula."""

from collections.abc import Hashable
from typing import Never

import numpy as np
import polars as pl
from attrs import field, frozen
from toolz import merge

from frozenrope.core.errors import FrozenropeError
from frozenrope.core.value import Value
from frozenrope.models.basis import Basis
from frozenrope.models.formula import factors_of
from frozenrope.numeric.design import BASELINE, Design
from frozenrope.numeric.estimate import Estimate
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.penalised import with_labels
from frozenrope.reading.converting import reread
from frozenrope.tables.across import OfSeason, needs_other_rows
from frozenrope.tables.columns import folded
from frozenrope.tables.keys import as_strings, comparable
from frozenrope.tables.nodes import (
    Column,
    Node,
    cells,
    column_names,
    column_node,
    numbers,
    rewritten,
)
from frozenrope.tables.stat import Label, Term
from frozenrope.tables.store import Mark, Store

AT = "\x00at"
NO_LEVEL = "\x00"  # stands for a shrunk label that is not given


@frozen(eq=False, repr=False)
class Seen(Value):
    """The values that a stat which looks at other rows had in the fit, beside what it looked at."""

    window: Node
    inputs: pl.DataFrame
    values: pl.Series

    @staticmethod
    def of(window: Node, rows: Store) -> "Seen":
        roles = rows.roles
        whose = [roles.identity, roles.order, roles.year] if roles.identity else []
        names = dict.fromkeys([*column_names(window), *filter(None, whose)])
        inputs = pl.DataFrame([rows.column(name).alias(name) for name in names])
        is_first = inputs.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        return Seen(window, inputs.filter(is_first), cells(window, rows).filter(is_first))

    def on(self, rows: Store) -> dict[Hashable, pl.Series]:
        """The same values again, if every one of these rows was among the fit's."""
        if not {*map(folded, self.inputs.columns)} <= {*map(folded, rows.names)}:
            return {}
        pairs = (comparable(rows.column(each.name).alias(each.name), each) for each in self.inputs)
        given, fitted = (pl.DataFrame(side) for side in zip(*pairs, strict=True))
        at = given.join(
            fitted.with_row_index(AT),
            on=given.columns,
            how="left",
            nulls_equal=True,
            maintain_order="left",
        )[AT]
        return {} if at.has_nulls() else {self.window: self.values.gather(at)}


@frozen(eq=False, repr=False)
class Predictor(Value):
    """All that a prediction needs of a model."""

    basis: Basis
    estimate: Estimate
    exposure: Term[Never] | None
    seen: tuple[Seen, ...] = ()

    @property
    def keys(self) -> list[Term[Never]]:
        """The terms whose values are levels."""
        of_terms = [
            f for each in self.basis.expansions for f in each.factors if isinstance(f, Label)
        ]
        return [*of_terms, *(label for _, each in self.basis.shrunk for label in each.labels)]

    @property
    def inputs(self) -> list[Term[Never]]:
        factors = factors_of(*(each.term for each in self.basis.expansions))
        exposure = [] if self.exposure is None else [self.exposure]
        return list(dict.fromkeys([*factors, *self.keys, *exposure]))

    def design(self, rows: Store) -> Design:
        for each in self.basis.fitted_levels:
            each.require_fitted(rows)
        return with_labels(self.basis.design(rows), self.basis.shrunk_levels(rows))

    def averages(self, rows: Store) -> Array:
        return self.on_scale(self.estimate.solution.fitted(self.design(rows)), rows)

    def on_scale(self, scores: Array, rows: Store) -> Array:
        """Scores as averages of the response; NaN for a row that lacks a level."""
        averages = self.estimate.family.average(scores)
        if self.exposure is not None:
            averages = averages * numbers(self.exposure.node, rows)
        return np.where(self.basis.have_levels(rows), averages, np.nan)

    def unseen_spread(self, rows: Store, of_one_row: bool) -> Array:
        """How far each row's score may be off because a shrunk level of it is new.

        With no level given, one row is a new level's, but the average is of all the levels.
        """
        variance = np.zeros(rows.height)
        for (_, levels), shrinkage in zip(self.basis.shrunk, self.estimate.shrunk, strict=True):
            is_new = levels.codes(rows) == BASELINE
            if not of_one_row:
                is_new &= (
                    as_strings(cells(levels.labels[0].node, rows)).ne_missing(NO_LEVEL).to_numpy()
                )
            variance += np.where(is_new, shrinkage.spread**2, 0)
        return np.asarray(np.sqrt(variance))

    def as_fitted(self, rows: Store) -> Store:
        """The rows as the fit would have had them, whichever others they come with."""
        read = self._in_notation(rows)
        return read.marked(merge(each.on(read) for each in self.seen)) if self.seen else read

    def _in_notation(self, rows: Store) -> Store:
        """The rows, with each column read as the fitted one was, and not on its own evidence."""
        fitted = {folded(each.column): each for each in self.basis.notations}
        pairs = ((own, fitted.get(folded(own.column))) for own in rows.notations)
        columns = [
            reread(rows.frame[own.column], own, ours)
            for own, ours in pairs
            if ours and own != ours and own.column in rows.names
        ]
        return rows.with_columns(columns) if columns else rows


@frozen
class Prediction(Node):
    """Its operands stand for the predictor's inputs, in order."""

    predictor: Predictor = field(hash=False)

    def numbers(self, rows: Store) -> Array:
        rows, keys = self.predictor.as_fitted(rows), self.predictor.keys
        values: dict[Hashable, pl.Series] = {
            term.node: cells(node, rows) if term in keys else pl.Series(numbers(node, rows))
            for term, node in zip(self.predictor.inputs, self.operands, strict=True)
        }
        return self.predictor.averages(
            Store(pl.DataFrame(), rows.height, margin=tuple(values.items()))
        )


@frozen
class PredictionAcross(Prediction):
    """One whose terms look at other rows, and which is therefore fixed as a whole."""

    looks_across_rows = True

    def of_record(self, record: object) -> float:
        raise needs_other_rows("one record", "predict for the whole table")


def prediction_of(predictor: Predictor) -> Prediction:
    kind = PredictionAcross if predictor.seen else Prediction
    return kind(tuple(term.node for term in predictor.inputs), predictor)


def of_single_seasons(prediction: Prediction) -> Node:
    """A prediction from the first seasons of pairs, as one from seasons on their own."""

    def rule(node: Node) -> Node | None:
        if isinstance(node, OfSeason) and node.mark == Mark.NOW:
            return node.window
        if isinstance(node, Column) and node.name.startswith("now."):
            return column_node(node.name.removeprefix("now."))
        if isinstance(node, OfSeason | Column):
            raise FrozenropeError(
                "A forecast needs a model of .next on .now alone, "
                "and this one uses more of the pair."
            )
        return None

    return rewritten(prediction, rule)
