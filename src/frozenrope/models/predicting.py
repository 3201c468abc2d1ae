"""A model's prediction as a function of any rows, and as a node of a stat's formula."""

from collections.abc import Hashable
from typing import Never

import numpy as np
import polars as pl
from attrs import field, frozen

from frozenrope.core.errors import FrozenropeError
from frozenrope.core.value import Value
from frozenrope.models.basis import Basis
from frozenrope.models.formula import factors_of
from frozenrope.models.seen import Seen, as_seen
from frozenrope.numeric.design import BASELINE, Design
from frozenrope.numeric.estimate import Estimate
from frozenrope.numeric.inputs import Array
from frozenrope.numeric.penalised import with_labels
from frozenrope.reading.converting import reread
from frozenrope.tables.across import OfSeason
from frozenrope.tables.columns import folded
from frozenrope.tables.keys import as_strings
from frozenrope.tables.nodes import Column, Node, cells, column_node, numbers, rewritten
from frozenrope.tables.stat import Label, Term
from frozenrope.tables.store import Mark, Store

NO_LEVEL = "\x00"  # stands for a shrunk label that is not given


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
        return as_seen(self.in_notation(rows), self.seen)

    def in_notation(self, rows: Store) -> Store:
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
        rows, keys = self.predictor.in_notation(rows), self.predictor.keys
        values: dict[Hashable, pl.Series] = {
            term.node: cells(node, rows) if term in keys else pl.Series(numbers(node, rows))
            for term, node in zip(self.predictor.inputs, self.operands, strict=True)
        }
        return self.predictor.averages(
            Store(pl.DataFrame(), rows.height, margin=tuple(values.items()))
        )


def prediction_of(predictor: Predictor) -> Prediction:
    return Prediction(tuple(term.node for term in predictor.inputs), predictor)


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
