"""Cross-validation: score each part of the rows by a model that was fitted to all the others.

In this file a fold is one of those parts, and not the `Fold` that summarises a table.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from attrs import evolve, field, frozen

from frozenrope.core import Block, FitError, FrozenropeError, counted, counting_off, listed, show
from frozenrope.models.fitted.fit import fit_to_cases
from frozenrope.models.prediction.scores import AnyScore, Score, concatenate_weights
from frozenrope.models.terms.arguments import AnyFormula, AnyTable, Problem
from frozenrope.models.terms.complete_cases import CompleteCases, complete_cases
from frozenrope.models.terms.levels import levels_of
from frozenrope.models.terms.special_terms import factors_of
from frozenrope.numeric import Indices, Mask, whole_number
from frozenrope.tables.expressions import Scope
from frozenrope.tables.folds import as_calculated, may_leak
from frozenrope.tables.rows import Row, RowSet
from frozenrope.tables.verbs import (
    Table,
    in_memory,
    require_distinct_names,
    rows_in,
    rows_table,
    stacked,
    taken,
)

DEFAULT_FOLDS = 10  # the usual choice


@frozen(eq=False, repr=False)
class CrossValidation(Score):
    """The score of all the held-out predictions together, from `cross_validate`.

    It is a `Score`, and prints its overall measures above those of each held-out part.

    Attributes:
        folds: A table with a row for each held-out part: its key, its `n` and its own measures.

    Examples:
        >>> recent = teams(2017, 2019)
        >>> held_out = cross_validate(Team.runs, on=[Team.ops], data=recent, by=Team.season)
        >>> held_out.folds["rmse"].round(1)
        array([27.6, 20.5, 23.7])
    """

    folds: Table[Row] = field(kw_only=True)

    @classmethod
    def _combine(cls, scores: Sequence[Score], rows_dropped: int, folds: Table[Row]) -> Self:
        residuals = stacked([score.residuals for score in scores])
        trials = np.concatenate([score.trials for score in scores])
        weights = concatenate_weights([score.weights for score in scores])
        return cls(scores[0].response, residuals, rows_dropped, trials, weights, folds=folds)

    def _blocks(self) -> Sequence[Block]:
        return [*super()._blocks(), *self.folds._blocks()]


class Partition(NamedTuple):
    """The rows, divided into folds."""

    fold_of_row: Indices
    keys: pl.DataFrame  # a row for each fold
    key_names: list[str]


def run_cross_validation(problem: Problem, folds: int | None, seed: int) -> object:
    """Return the cross-validated score, in the class that the formula's family uses."""
    formula = problem.formula
    cases = complete_cases(evolve(problem, data=in_memory(problem.data, formula.nodes)))
    assert isinstance(cases.data, Table) and cases.is_complete is not None  # it is in memory
    table = taken(cases.data, cases.is_complete)
    _require_no_leak(formula, rows_in(table))
    partition = _partition(cases, folds, seed)
    title = listed(partition.key_names)

    def score_fold(fold: int) -> AnyScore:
        try:
            return _score_held_out(cases, table, partition.fold_of_row == fold)
        except FrozenropeError as error:
            key = listed(map(show, partition.keys.row(fold)))
            raise type(error)(f"With {title} {key} held out: {error}") from None

    scores = list(map(score_fold, counting_off(range(partition.keys.height), "fold")))
    measures = [{"n": score.n, **score._measures()} for score in scores]
    require_distinct_names([*partition.key_names, *measures[0]])
    cells = dict(zip(partition.key_names, partition.keys, strict=True)) | {
        name: [of_fold[name] for of_fold in measures] for name in measures[0]
    }
    unscored = cases.n - sum(score.n for score in scores)
    note = (
        f"Left out {counted(unscored, 'row')} with a level that occurs in only one {title}, since "
        "it can't be predicted from the others."
    )
    provenance = evolve(cases.provenance, covers=(f"each {title} held out",))
    notes = [note] if unscored else []
    by_fold = rows_table(cells, provenance=provenance.noting(notes))
    return formula.family.cross_validation._combine(scores, cases.rows_dropped + unscored, by_fold)


def _partition(cases: CompleteCases, folds: int | None, seed: int) -> Partition:
    """Return each row's fold.

    Without `by`, the rows are dealt at random. With it, each group is a fold, or the groups are
    dealt at random if `folds` is given.
    """
    by = cases.formula.by
    if not by:
        return _deal(np.arange(cases.n), DEFAULT_FOLDS if folds is None else folds, seed)
    groups = levels_of(by, cases.batches)
    names = [term.name for term in by]
    if len(groups) < 2:
        raise FitError(
            f"Cross-validation takes 2 groups or more; {listed(names)} has {len(groups)}."
        )
    group_of_row = groups.codes(cases.in_one_batch())
    if folds is None:
        return Partition(group_of_row, groups.keys, names)
    return _deal(group_of_row, folds, seed)


def _deal(group_of_row: Indices, folds: int, seed: int) -> Partition:
    """Return the partition that shuffling the groups, and dealing them out in turn, gives."""
    count = int(group_of_row.max()) + 1
    if whole_number(folds, "folds", 2) > count:
        raise FitError(
            f"{folds} folds need at least {folds} rows or groups, and there are {count}."
        )
    order = np.random.default_rng(whole_number(seed, "seed", 0)).permutation(count)
    fold_of_row = np.asarray(order[group_of_row] % folds, np.intp)
    return Partition(fold_of_row, pl.DataFrame({"fold": range(1, folds + 1)}), ["fold"])


def _score_held_out(cases: CompleteCases, table: AnyTable, is_held_out: Mask) -> AnyScore:
    """Fit the other rows, and score those held-out rows whose levels that fit has seen."""
    formula = cases.formula
    # Robust errors change no prediction, so they are skipped. Scaled ones may, through a penalty.
    errors = None if formula.is_robust else formula.errors
    values = cases.in_one_batch().take(~is_held_out)
    training = evolve(
        cases,
        formula=evolve(formula, by=(), errors=errors, clusters=()),
        data=table,
        is_complete=~is_held_out,
        batches=[values],
        n=values.height,
    )
    model = fit_to_cases(training)
    held_out = taken(table, is_held_out)
    rows = Scope(rows_in(held_out))
    can_predict = model._basis.has_known_levels(rows)
    if model._basis.outcomes:
        can_predict &= ~model._basis.outcomes.are_unseen(rows)
    # If it can predict none, scoring them all raises the error that names the level.
    return model._score(taken(held_out, can_predict) if can_predict.any() else held_out)


def _require_no_leak(formula: AnyFormula, rows: RowSet) -> None:
    """Raise an error if a held-out row's own response could reach the fit through some term."""
    response, scope = formula.response._node, Scope(rows)
    for term in (*formula.factors, *factors_of(*formula.shrink)):
        written_out = as_calculated(term._node, rows), as_calculated(response, rows)
        if may_leak(term._node, response, scope) or may_leak(*written_out, scope):
            raise FrozenropeError(
                f"{term.name} may be made from each row's own {formula.response.name}, which "
                "would leak into the held-out score; use a lag, or give the key in shrink=."
            )
