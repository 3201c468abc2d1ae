"""A counterfactual prediction: one with some of the model's inputs replaced."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

import polars as pl
from attrs import evolve, frozen

from frozenrope.core import FrozenropeError, listed, nearest, show
from frozenrope.models.prediction.inverses import solve_for
from frozenrope.models.prediction.new_rows import read_as_fitted
from frozenrope.models.prediction.predictor import Prediction, Predictor
from frozenrope.models.prediction.substitution import Rewritten, Substitution
from frozenrope.models.terms.arguments import AnyTable, AnyTerm
from frozenrope.reading import is_column
from frozenrope.tables.expressions import (
    Member,
    Named,
    Node,
    Product,
    Scope,
    canonical,
    column_names,
    column_node,
    constant,
    key_frame,
    rewrite_formula,
    unnamed,
    walk,
)
from frozenrope.tables.folds import as_calculated
from frozenrope.tables.rows import Key, RowSet, Subject, as_key, as_labels, is_among, series_of_keys
from frozenrope.tables.stats import Fold, Label, Term
from frozenrope.tables.verbs import rows_in

NewValues: TypeAlias = Mapping[AnyTerm, Key | AnyTerm]


@frozen(eq=False, repr=False)
class OnRowsAtHand(Node):
    """A window that is no part of the model, and so is computed as it would be anywhere else."""

    is_of_whole_row = True

    def cells(self, scope: Scope) -> pl.Series:
        return scope.with_window_rule(None).keys(self.operands[0])


class Counterfactual(NamedTuple):
    prediction: Prediction
    moved: list[AnyTerm]  # the inputs that are calculated from those that were replaced
    kept: list[AnyTerm]  # those that share a column with one, and yet stay as they were


@frozen(eq=False)
class Counterfactuals:
    """What a model needs in order to say what it would predict if some stats were different."""

    predictor: Predictor
    subject: Subject
    fitted_rows: Callable[[], AnyTable]  # a scan is read again for these, so only if need be
    held: Sequence[AnyTerm] = ()  # terms that don't follow a change
    table: RowSet | None = None  # the one that was fitted, which knows how its columns were made

    def at(self, values: NewValues, ignores_jumps: bool = False) -> Counterfactual:
        """Return the prediction with each value in place of its stat, throughout the row."""
        if not values:
            raise FrozenropeError("Give a value for one stat or more, as {stat: value}.")
        self._require_held_are_used()
        by_term = {term: self._replacements(term, values) for term in values}
        replacements = {stat: new for of_term in by_term.values() for stat, new in of_term.items()}
        substitution = evolve(self._substitution(replacements), ignores_jumps=ignores_jumps)
        inputs = self._rewrite_inputs(substitution)
        for term, of_term in by_term.items():
            self._require_followed(term, set(map(canonical, of_term)), inputs)

        replaced = {(canonical(term._node), isinstance(term, Label)) for term in values}
        moved = [
            term
            for term, rewritten in inputs.items()
            if rewritten.replaced
            and (canonical(term._node), isinstance(term, Label)) not in replaced
        ]
        operands = tuple(rewritten.formula for rewritten in inputs.values())
        columns = set(column_names(*(term._node for term in values)))
        kept = [
            term
            for term, rewritten in inputs.items()
            if not (rewritten.replaced or term._node.has_windows)
            and columns & set(column_names(term._node))
        ]
        self._require_no_stored_formula(inputs, list(values))
        return Counterfactual(Prediction(operands, self.predictor), moved, kept)

    def _require_no_stored_formula(
        self, inputs: Iterable[AnyTerm], changed: Sequence[AnyTerm]
    ) -> None:
        """Raise an error if a term reads a stored column that was made from a changed stat.

        Such a column can't follow the change, so the answer would have only part of the effect.
        """
        if self.table is None:
            return
        spoken_for = set(column_names(*(term._node for term in (*changed, *self.held))))
        read = set(column_names(*(term._node for term in inputs)))
        for name, term in product(sorted(read - spoken_for), changed):
            if as_calculated(column_node(name), self.table).columns & term._node.columns:
                raise FrozenropeError(
                    f"The column {name} was calculated from {term.name}, but it is stored, so it "
                    "can't change along with it. Fit the model with its formula in place of its "
                    f"name. Or to keep it as it is, pass holding=[{name!r}], or in predicted_at "
                    f"add {name!r}: column({name!r})."
                )

    def _substitution(self, replacements: Mapping[Node, Node]) -> Substitution:
        return Substitution(replacements, [term._node for term in self.held], self.subject)

    def _rewrite_inputs(self, substitution: Substitution) -> dict[AnyTerm, Rewritten]:
        keys = self.predictor.key_inputs if substitution.ignores_jumps else []
        return {
            term: Rewritten(term._node) if term in keys else substitution.rewrite(term._node)
            for term in self.predictor.inputs
        }

    def _replacements(self, term: AnyTerm, values: NewValues) -> dict[Node, Node]:
        """Return what must be replaced, and by what, to give a term its new value."""
        value = values[term]
        if any(canonical(term._node) == canonical(held._node) for held in self.held):
            raise FrozenropeError(f"{term.name} can't be both changed and held.")
        if isinstance(value, Term):
            value._require_subject(self.subject)
        else:
            _require_one_value(term, value)
        spoken_for = [other._node for other in (*values, *self.held)]
        labels = _underlying_labels(term)
        if labels and self._inputs_that_use(labels, besides=list(values)):
            return self._levels_that_give(term, value, labels)
        if isinstance(value, Term):
            return _with_its_column(term, self._with_own_windows(value._node), spoken_for)
        is_key = any(term._node == key._node for key in self.predictor.key_inputs)
        if is_key or isinstance(term, Label):
            _require_level(term, value, self.fitted_rows())
        cells = series_of_keys([as_key(value)])
        (cell,) = read_as_fitted(cells, term, unnamed(term._node), self.predictor)
        return _with_its_column(term, constant(cell), spoken_for)

    def _inputs_that_use(self, labels: Sequence[Node], besides: Sequence[AnyTerm]) -> list[AnyTerm]:
        """Return the inputs that read some labels, other than through these or the held terms."""
        held = [term._node for term in (*besides, *self.held)]
        unchanged = {label: label for label in labels if label not in held}
        inputs = self._rewrite_inputs(Substitution(unchanged, held, self.subject))
        return [term for term, rewritten in inputs.items() if rewritten.replaced]

    def _levels_that_give(
        self, term: AnyTerm, value: Key | AnyTerm, labels: Sequence[Node]
    ) -> dict[Node, Node]:
        """Return the one level of each label at which a function of them has this value.

        If there are two leagues, a team that is not in the NL is in the AL. So the terms that use
        the league can follow a change in `league.eq("NL")`.
        """
        rows = Scope(rows_in(self.fitted_rows()))
        levels = pl.DataFrame()
        if not isinstance(value, Term) and set(column_names(*labels)) <= set(rows.rows.names):
            _require_level(term, value, self.fitted_rows())
            has_value = is_among(rows.cells(term._node), [as_key(value)])
            levels = key_frame(labels, rows).filter(has_value).unique()
        if levels.height != 1:
            users = listed(user.name for user in self._inputs_that_use(labels, [term]))
            raise FrozenropeError(
                f"{describe_values({term: value})} doesn't say what {users} would be. Use contrast "
                "on two levels of the label itself, or keep such terms as they are with holding=."
            )
        return dict(zip(labels, map(constant, levels.row(0)), strict=True))

    def _with_own_windows(self, value: Node) -> Node:
        """Return a new value, whose windows are left to the model only if its terms have them."""
        of_model = set(walk(*(term._node for term in self.predictor.inputs)))

        def set_apart(node: Node) -> Node | None:
            if node in of_model or node.belongs_to_model:
                return node
            has_models_window = any(part.looks_across_rows for part in of_model & set(walk(node)))
            is_apart = isinstance(node, Named) and not has_models_window
            return OnRowsAtHand((node,)) if is_apart else None

        return rewrite_formula(value, set_apart)

    def _require_held_are_used(self) -> None:
        for term in self.held:
            inputs = self._rewrite_inputs(Substitution({term._node: term._node}, (), self.subject))
            if not any(rewritten.replaced for rewritten in inputs.values()):
                raise self._unused_error(term)

    def _require_followed(
        self, term: AnyTerm, stats: set[Node], inputs: Mapping[AnyTerm, Rewritten]
    ) -> None:
        """Raise an error if the model doesn't use a term, or uses it where it can't be replaced."""
        for model_input, rewritten in inputs.items():
            if rewritten.blocked & stats:
                raise FrozenropeError(
                    f"{model_input.name} may depend on {term.name}, but can't be recomputed when "
                    "that changes. To keep it as it is, put it in holding=[...], or in "
                    "predicted_at map it to itself, as in {term: term}."
                )
        if not any(rewritten.replaced & stats for rewritten in inputs.values()):
            raise self._unused_error(term)

    def _unused_error(self, term: AnyTerm) -> FrozenropeError:
        names = listed(model_input.name for model_input in self.predictor.inputs)
        if any(term.name == model_input.name for model_input in self.predictor.inputs):
            return UnusedStat(
                f"The model's {term.name} has the same name as this stat, but a different formula. "
                "To mean the model's, give its name in quotes."
            )
        return UnusedStat(f"The model does not use {term.name}; it uses {names or 'nothing'}.")


class UnusedStat(FrozenropeError):
    """The error for a change in a stat that no term of the model would follow."""


def describe_values(values: NewValues) -> str:
    return listed(
        f"{term.name} = {value.name if isinstance(value, Term) else show(value)}"
        for term, value in values.items()
    )


def _with_its_column(term: AnyTerm, value: Node, spoken_for: Sequence[Node]) -> dict[Node, Node]:
    """Return a term's replacement, and its column's if it is that column on another scale.

    So a value for age − 27 gives age² too, and one for innings gives ERA. A column that is
    `spoken_for` has a value of its own, or is held.
    """
    columns = column_names(term._node)
    if len(columns) != 1 or term._node.has_windows or value == term._node:
        return {term._node: value}
    column = column_node(columns[0])
    solution = None if column in spoken_for else solve_for(column, term._node, value)
    return {term._node: value} | ({} if solution is None else {column: solution})


def _underlying_labels(term: AnyTerm) -> Sequence[Node]:
    """Return the labels of a product of labels, or of a test of their levels, or else none."""
    node = unnamed(term._node)
    if isinstance(node, Product):
        return node.operands
    labels = [part.operands[0] for part in walk(node) if isinstance(part, Member)]
    rest = rewrite_formula(node, lambda part: constant(0) if isinstance(part, Member) else None)
    return [] if column_names(rest) else list(dict.fromkeys(labels))


def _require_one_value(term: AnyTerm, value: object) -> None:
    is_one_value = not (value is None or is_column(value) or isinstance(value, Fold))
    if not is_one_value or value in (math.inf, -math.inf) or value != value:
        hint = "; for a fold, write .over()" if isinstance(value, Fold) else ""
        raise FrozenropeError(f"{term.name} takes one value or a stat, not {value!r:.40}{hint}.")


def _require_level(label: AnyTerm, value: object, rows: AnyTable) -> None:
    """Raise an error unless some fitted row has this level. A misspelt one would have no effect."""
    if not set(label._node.columns) <= set(rows.columns):
        return  # the model doesn't use the label, and that is the error to give
    levels = key_frame([label._node], Scope(rows_in(rows))).to_series().unique().drop_nulls().sort()
    if not is_among(levels, [as_key(value)]).any():
        known = map(show, as_labels(levels))
        raise FrozenropeError(
            f"No fitted row has {label.name} {show(value)}. {nearest(show(value), known)}"
        )
