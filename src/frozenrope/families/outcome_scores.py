"""How well a model of several outcomes predicts them."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl
import toolz
from attrs import frozen

from frozenrope.core import Block, FrozenropeError, Value, nearest, show
from frozenrope.families.binomial import ChanceScore
from frozenrope.models import joined_weights, labelled_residuals, score_lines
from frozenrope.numeric import Array, Indices
from frozenrope.reading import is_column
from frozenrope.tables.rows import Key, Row, as_key
from frozenrope.tables.verbs import Table


@frozen(eq=False, repr=False)
class OutcomeScore(Value):
    """How well a model's chances predict some outcomes, each row counted by its weight."""

    response: str
    outcomes: tuple[Key, ...]
    rows_dropped: int
    _rows: pl.Series  # their labels
    _actual: Indices
    _chances: Array  # a row for each outcome
    _weights: Array | None

    @property
    def n(self) -> int:
        return len(self._actual)

    @property
    def log_loss(self) -> float:
        """The average of minus the log of the chance that was given to what happened."""
        return float(np.average(-np.log(self._given), weights=self._weights))

    @property
    def brier_score(self) -> float:
        """The average of a row's squared gaps between each chance and its outcome, as 0 or 1."""
        squares = 1 - 2 * self._given + np.square(self._chances).sum(axis=0)
        return float(np.average(squares, weights=self._weights))

    @property
    def _given(self) -> Array:
        return np.maximum(self._chances[self._actual, np.arange(self.n)], np.finfo(float).tiny)

    def _of_outcome(self, outcome: Key) -> ChanceScore:
        at = position_of(outcome, self.outcomes)
        happened = np.asarray(self._actual == at, float)
        residuals = labelled_residuals(self._rows, happened, self._chances[at], "rate")
        name = f"{self.response} = {show(self.outcomes[at])}"
        return ChanceScore(name, residuals, self.rows_dropped, np.ones(self.n), self._weights)

    def _figures(self) -> dict[str, float]:
        return {"log_loss": self.log_loss, "brier_score": self.brier_score}

    def _blocks(self) -> Sequence[Block]:
        is_weighted = self._weights is not None
        return score_lines(self.response, self.n, is_weighted, self._figures(), self.rows_dropped)


@frozen(eq=False, repr=False)
class OutcomeCrossValidation(OutcomeScore):
    """The score of all the held-out predictions together, and in `folds` of each group's."""

    folds: Table[Row]

    @classmethod
    def _of(cls, scores: Sequence[OutcomeScore], rows_dropped: int, folds: Table[Row]) -> Self:
        """An outcome that a fold's fit never saw had no chance in it."""
        outcomes = tuple(toolz.unique(toolz.concat(score.outcomes for score in scores)))
        places = [np.array(list(map(outcomes.index, score.outcomes))) for score in scores]
        both, identity = list(zip(places, scores, strict=True)), np.eye(len(outcomes))
        return cls(
            scores[0].response,
            outcomes,
            rows_dropped,
            pl.concat(score._rows for score in scores),
            np.concatenate([at[score._actual] for at, score in both]),
            np.hstack([identity[:, at] @ score._chances for at, score in both]),
            joined_weights([score._weights for score in scores]),
            folds,
        )

    def _blocks(self) -> Sequence[Block]:
        return [*super()._blocks(), *self.folds._blocks()]


def position_of(outcome: object, outcomes: Sequence[Key]) -> int:
    if is_column(outcome) or (key := as_key(outcome)) not in outcomes:
        known = map(show, outcomes)
        raise FrozenropeError(
            f"There is no outcome {outcome!r:.40}. {nearest(show(outcome), known)}"
        )
    return outcomes.index(key)
